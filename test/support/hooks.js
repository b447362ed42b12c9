// Sends agent payloads through the hook script that `permd install` writes.
import { readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { planRuntimeCopy } from "../../src/hosts/install/runtime-copy.ts";
import { CLI_PATH, createTestEnvironment } from "./permd.js";
import { createSharedEnvironment } from "./shared-environment.js";

export const PAYLOADS_DIRECTORY = new URL("../fixtures/payloads/", import.meta.url);

/** Parses a hook's output, in any agent's format, into a behavior (`allow`, `ask`, `deny` or `pass`) and a reason. */
export function parseHookReply(stdout) {
  const reply = JSON.parse(stdout.trim() || "{}");
  const output = reply.hookSpecificOutput?.decision ?? reply.hookSpecificOutput ?? reply;
  const behavior = output.permissionDecision ?? output.behavior ?? reply.decision ?? output.permission;
  return {
    behavior: behavior ?? (reply.systemMessage ? "ask" : "pass"),
    reason:
      output.permissionDecisionReason ??
      output.message ??
      output.reason ??
      output.agent_message ??
      output.systemMessage,
  };
}

let runtimeStamp;

/** Gives `home` an up-to-date runtime that is only a symlink, so that `permd install` does not copy 12 MB. */
export function linkRuntime({ home, write }) {
  const directory = join(home, ".permd/runtime");
  write(join(directory, "version.txt"), (runtimeStamp ??= planRuntimeCopy(directory).after));
  symlinkSync(dirname(CLI_PATH), join(directory, "dist"));
}

async function runInstall(environment, agent) {
  linkRuntime(environment);
  expect(await environment.runInProcess(["install", agent])).toMatchObject({ code: 0 });
}

/** Creates a test environment with the hook for `agent` installed, and `settings` as the user settings. */
export async function installHook(agent, settings = {}, env = {}) {
  const environment = createTestEnvironment(env);
  await runInstall(environment, agent);
  return createHookRunner(environment, agent, settings);
}

/** Like `installHook`, in a shared environment: the daemon is already running, so the hook uses curl. */
export async function installSharedHook(agent, settings = {}) {
  const environment = createSharedEnvironment();
  await environment.setUpHomeOnce(agent, () => runInstall(environment, agent));
  return createHookRunner(environment, agent, settings);
}

function createHookRunner(environment, agent, settings) {
  const writeUserSettings = (value) => environment.write(join(environment.home, ".permd/settings.json"), value);
  writeUserSettings(settings);

  /** Loads a recorded payload, and applies `overrides` to its top-level fields. */
  function loadPayload(name, overrides) {
    const text = readFileSync(new URL(`${agent}-${name}.json`, PAYLOADS_DIRECTORY), "utf8");
    return { ...JSON.parse(text.replaceAll("{project}", environment.project)), ...overrides };
  }

  function startHook(payload, options) {
    const child = environment.spawnProgram("/bin/sh", [join(environment.home, `.permd/hooks/${agent}.sh`)], options);
    child.stdin.end(typeof payload === "string" ? payload : JSON.stringify(payload));
    return child;
  }

  async function runHook(payload, options) {
    const { code, stdout, stderr } = await startHook(payload, options).done;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return parseHookReply(stdout);
  }

  const getHookBehavior = async (payload, options) => (await runHook(payload, options)).behavior;
  return { ...environment, writeUserSettings, loadPayload, startHook, runHook, getHookBehavior };
}

/** Returns the overrides that make a Claude-style payload run `command`. */
export const createCommandOverrides = (command, mode = "default") => ({
  tool_input: { command },
  permission_mode: mode,
});

/** Returns a function that runs the installed hook with a Claude-style event. A string `call` is a shell command. */
export const createEventSender = (environment) => (eventName, call, overrides) => {
  const reply = environment.runHook({
    hook_event_name: eventName,
    session_id: "one",
    cwd: environment.project,
    permission_mode: "default",
    ...(typeof call === "string" ? { tool_name: "Bash", tool_input: { command: call } } : call),
    ...overrides,
  });
  // A hook that still waits when the test ends is killed.
  reply.catch(() => {});
  return reply;
};
