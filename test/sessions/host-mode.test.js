// A mode set through permd applies until the user changes it, or the agent's own mode changes.
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeCallbacks } from "../../src/client/index.ts";
import { createCommandOverrides, installHook, installSharedHook } from "../support/hooks.js";
import { createTestEnvironment } from "../support/permd.js";

async function installClaudeHook(settings, install = installSharedHook) {
  const environment = await install("claude", settings);
  const getBehavior = (command, mode, overrides) =>
    environment.getHookBehavior(
      environment.loadPayload("Bash", { ...createCommandOverrides(command, mode), ...overrides }),
    );
  return { ...environment, getBehavior };
}

test("plan mode applies to an agent in bypassPermissions and its subagents, across a restart, until its mode changes", async () => {
  const { runInProcess, getBehavior, killDaemon } = await installClaudeHook({}, installHook);
  expect(await getBehavior("touch a", "bypassPermissions")).toBe("allow");
  await killDaemon();
  expect((await runInProcess(["mode", "plan"])).stdout).toContain("now in plan mode");
  await killDaemon();
  expect(await getBehavior("rm -rf src", "bypassPermissions")).toBe("deny");
  expect(await getBehavior("make", "bypassPermissions")).toBe("ask");
  expect(await getBehavior("touch a", "acceptEdits", { agent_id: "subagent" })).toBe("deny");
  expect(await getBehavior("touch a", "acceptEdits")).toBe("allow");
  expect((await runInProcess(["mode"])).stdout).toBe("acceptEdits\n");
});

test("a mode that the agent cannot follow is refused, and every other one takes effect", async () => {
  const { runInProcess, getBehavior } = await installClaudeHook();
  expect(await getBehavior("touch a")).toBe("pass");
  expect(await runInProcess(["mode", "bypassPermissions", "--yes"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Switch the mode in the agent"),
  });
  for (const [mode, expected] of Object.entries({ acceptEdits: "allow", dontAsk: "deny", default: "pass" })) {
    await runInProcess(["mode", mode]);
    expect([mode, await getBehavior("touch a")]).toEqual([mode, expected]);
  }
});

test("a defaultMode of plan or dontAsk applies to hooked agents, unless it is another agent's setting", async () => {
  const environment = await installClaudeHook({ permissions: { defaultMode: "plan" } });
  const { getBehavior, writeUserSettings } = environment;
  expect(await getBehavior("touch a")).toBe("deny");
  expect(await getBehavior("touch a", "acceptEdits")).toBe("allow");
  writeUserSettings({ permissions: { defaultMode: "dontAsk" } });
  expect(await getBehavior("make", "bypassPermissions", { session_id: "second" })).toBe("deny");
  writeUserSettings({ settingsDirs: [".permd", ".wave"] });
  environment.write(join(environment.home, ".wave/settings.json"), { permissions: { defaultMode: "plan" } });
  expect(await getBehavior("touch a", "default", { session_id: "third" })).toBe("pass");
});

test("a mode set through permd applies to an SDK session, also after a restart", async () => {
  const environment = createTestEnvironment();
  const session = await environment.createSession();
  const [onHookEvent] = claudeCallbacks(session).hooks.PreToolUse[0].hooks;
  const getBehavior = async (mode) => {
    const input = { hook_event_name: "PreToolUse", cwd: environment.project, tool_name: "Bash" };
    const output = await onHookEvent({ ...input, ...createCommandOverrides("touch a", mode) });
    return output.hookSpecificOutput?.permissionDecision;
  };
  expect(await getBehavior("bypassPermissions")).toBe("allow");
  await environment.runInProcess(["mode", "plan"]);
  expect(await getBehavior("bypassPermissions")).toBe("deny");
  await environment.killDaemon();
  expect(await getBehavior("bypassPermissions")).toBe("deny");
  expect(await getBehavior("acceptEdits")).toBe("allow");
});
