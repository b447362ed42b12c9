// The daemon serves every agent, whatever the environment of the client that starts it, and is replaced if it hangs.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { getProcessStatus } from "../../src/files/processes.ts";
import { readRecord, writeRecord } from "../../src/files/socket-records.ts";
import { createCommandOverrides, installHook } from "../support/hooks.js";
import { CLI_PATH, createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const isLinux = process.platform === "linux";
const DENY_SETTINGS = { permissions: { deny: ["Bash(pwd)"] } };
const getStatus = async (environment) => JSON.parse((await environment.runInProcess(["status", "--json"])).stdout);
const createPayload = (environment) => environment.loadPayload("Bash", createCommandOverrides("pwd"));

describe("the client that starts the daemon", () => {
  test.each([
    ["the default socket", { PERMD_SOCKET: undefined }],
    ["PERMD_SOCKET", {}],
  ])("does not change its home directory, with %s", async (_, env) => {
    const environment = await installHook("claude", DENY_SETTINGS, env);
    await environment.killDaemon();
    const options = { env: { HOME: join(environment.root, "other-home") } };
    expect(await environment.getHookBehavior(createPayload(environment), options)).toBe("deny");
    const { socket } = await getStatus(environment);
    await environment.killDaemon();
    const { code } = await environment.run(["check", "--", "pwd"], { env: { ...options.env, PERMD_SOCKET: socket } });
    expect([code, existsSync(options.env.HOME)]).toEqual([1, false]);
  });

  test.runIf(isLinux)("passes neither its environment variables nor its umask to the daemon", async () => {
    const environment = createTestEnvironment({ API_TOKEN: "starter-secret" });
    const script = 'umask 000; "$0" "$1" rules add allow "Bash(make)"';
    expect((await environment.spawnProgram("/bin/sh", ["-c", script, process.execPath, CLI_PATH]).done).code).toBe(0);
    const { pid } = await getStatus(environment);
    expect(readFileSync(`/proc/${pid}/environ`, "utf8")).not.toContain("starter-secret");
    const writablePaths = [environment.home, environment.project]
      .map((directory) => join(directory, ".permd"))
      .flatMap((directory) =>
        [".", ...readdirSync(directory, { recursive: true })].map((name) => join(directory, name)),
      )
      .filter((path) => statSync(path).mode & 0o022);
    expect(writablePaths).toEqual([]);
  });

  test.runIf(isLinux)("does not hide projects from other clients if it runs in a sandbox", async () => {
    const environment = await installHook("claude");
    await environment.killDaemon();
    environment.write(".permd/settings.json", DENY_SETTINGS);
    const sandboxArguments = ["--dev-bind", "/", "/", "--tmpfs", environment.project, "--chdir", "/"];
    const command = [process.execPath, CLI_PATH, "check", "--", "ls"];
    await environment.spawnProgram("bwrap", [...sandboxArguments, ...command]).done;
    const { pid, isConfined } = await getStatus(environment);
    expect(isConfined).toBe(true);
    expect(await environment.getHookBehavior(createPayload(environment))).toBe("deny");
    const status = await getStatus(environment);
    expect([status.isConfined, status.pid === pid]).toEqual([false, false]);
  });
});

test("no call is allowed while the daemon cannot access the session's directory", async () => {
  const environment = createSharedEnvironment();
  const cwd = join(environment.root, "hidden");
  const session = await environment.createSession({ cwd, allow: ["Bash(pwd)"] });
  const bypassSession = await environment.createSession({ cwd, mode: "bypassPermissions" });
  const reason = { code: "broken-settings", message: expect.stringContaining(`cannot see the session's directory`) };
  expect(await session.check(createBashCall("pwd"))).toMatchObject({ behavior: "ask", reason });
  expect(await bypassSession.check(createBashCall("pwd"))).toMatchObject({ behavior: "deny", reason });
  mkdirSync(cwd);
  expect((await session.check(createBashCall("pwd"))).behavior).toBe("allow");
});

describe("a suspended daemon", () => {
  async function suspendDaemon(environment) {
    const { pid } = await getStatus(environment);
    process.kill(pid, "SIGSTOP");
    return pid;
  }

  test("is replaced by a hook and by a connected client, and killed by `stop`", async () => {
    const environment = await installHook("claude", DENY_SETTINGS);
    const session = await environment.createSession({ deny: ["Bash(ls)"] });
    const pids = [await suspendDaemon(environment)];
    expect(await environment.getHookBehavior(createPayload(environment))).toBe("deny");
    await session.request("getSession", {});
    pids.push(await suspendDaemon(environment));
    expect((await session.check(createBashCall("ls"))).behavior).toBe("deny");
    pids.push(await suspendDaemon(environment));
    expect(await environment.run(["status"])).toMatchObject({ code: 2, stderr: expect.stringContaining("permd stop") });
    expect(await environment.run(["stop"])).toMatchObject({ code: 0, stdout: expect.stringContaining(`${pids[2]}`) });
    await waitUntil(() => pids.every((pid) => !getProcessStatus(pid)?.isSuspended));
    expect(existsSync(environment.socket)).toBe(false);
  });

  test("is not confused with another process that has its recorded pid", async () => {
    const environment = createTestEnvironment();
    const daemon = environment.start(["serve"]);
    await waitUntil(() => daemon.output.stderr.includes("Listening"));
    const otherProcess = environment.spawnProgram("sleep", ["60"]);
    const record = readRecord(environment.socket, "pid");
    writeRecord(environment.socket, "pid", record.replace(/^\d+/, otherProcess.pid));
    daemon.kill("SIGSTOP");
    expect((await environment.run(["check", "--", "pwd"])).code).toBe(0);
    expect([otherProcess.exitCode, otherProcess.signalCode]).toEqual([null, null]);
    daemon.kill("SIGCONT");
    expect((await daemon.done).code).toBe(0);
    expect((await getStatus(environment)).running).toBe(true);
  });
});
