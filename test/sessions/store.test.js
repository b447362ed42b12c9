import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { openDaemon } from "../../src/client/open.ts";
import { MAX_LOADED_STORED_SESSIONS } from "../../src/daemon/sessions/session-registry.ts";
import { createCommandOverrides, installHook } from "../support/hooks.js";
import { CLI_PATH, connectApprover, createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";

const addRules = (daemon, sessionId, behavior, ...rules) =>
  daemon.request("applyDecision", {
    sessionId,
    decision: { behavior: "allow", updates: [{ type: "addRules", behavior, rules, destination: "session" }] },
  });
const listRules = async (daemon, sessionId) =>
  (await daemon.request("listRules", { sessionId })).rules.map(({ rule }) => rule);
const getDatabasePath = ({ home }) => join(home, ".permd/state/state.sqlite");

test("kill -9 during session changes loses no acknowledged restriction", async () => {
  const environment = createTestEnvironment();
  const acknowledgedRules = [];
  for (let round = 0; round <= 3; round++) {
    const { connection, status } = await openDaemon({ env: environment.env, command: [process.execPath, CLI_PATH] });
    const { sessionId } = await connection.request("createSession", { cwd: environment.project, key: "k" });
    expect(await listRules(connection, sessionId)).toEqual(expect.arrayContaining(acknowledgedRules));
    const killCount = acknowledgedRules.length + 5 + round * 7;
    const addUntilKilled = async (writer) => {
      for (let index = 0; ; index++) {
        const rule = `Bash(tool-${round}-${writer}-${index})`;
        await addRules(connection, sessionId, "deny", rule);
        if (acknowledgedRules.push(rule) === killCount) process.kill(status.pid, "SIGKILL");
      }
    };
    await Promise.allSettled([0, 1, 2, 3].map(addUntilKilled));
    expect(acknowledgedRules.length).toBeGreaterThanOrEqual(killCount);
  }
});

test("`permd stop` keeps keyed sessions, the policy file and the restrictions of an emptied settings file", async () => {
  const environment = createTestEnvironment();
  const { project: cwd, root } = environment;
  environment.write("policy.json", { permissions: { deny: ["Bash(pwd)"] } });
  environment.write(".permd/settings.json", { permissions: { deny: ["Bash(ls)"] } });
  await environment.runInProcess(["serve", "--stdio", "--policy", "policy.json"]);
  const client = await environment.connectClient();
  const params = { cwd, key: "k", mode: "plan", tools: ["Bash"], additionalDirectories: [root], ask: ["Bash(id)"] };
  const { sessionId } = await client.request("createSession", params);
  const child = await client.request("createSession", { cwd, key: "child", parent: sessionId });
  const secret = "ghp_aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA2";
  const { effective: _, ...info } = await addRules(client, sessionId, "allow", "Bash(make)", `Bash(login ${secret})`);
  environment.write(".permd/settings.json", "");
  expect((await environment.runInProcess(["stop"])).stdout).toContain("--clear-policy");

  expect(await client.request("getSession", { sessionId })).toEqual({ ...info, warnings: [expect.anything()] });
  expect(await listRules(client, child.sessionId)).toEqual(["Bash(pwd)", "Bash(id)", "Bash(make)", "Bash(ls)"]);
  expect((await client.request("listTools", { sessionId })).enabled).toEqual(["Bash"]);
  const stateDirectory = join(getDatabasePath(environment), "..");
  for (const name of readdirSync(stateDirectory))
    expect(readFileSync(join(stateDirectory, name), "latin1")).not.toContain(secret);

  environment.write(".permd/settings.json", "{}");
  await client.request("closeSession", { sessionId: child.sessionId });
  await environment.runInProcess(["stop", "--clear-policy"]);
  expect(await listRules(client, sessionId)).toEqual(["Bash(id)", "Bash(make)"]);
  expect((await client.request("listSessions", {})).sessions.map(({ key }) => key)).toEqual(["k"]);
});

test("an agent's end event ends its session, and a resumed one has its restrictions but not its grants", async () => {
  const environment = await installHook("claude");
  const getBehavior = (command) =>
    environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides(command)));
  await getBehavior("pwd");
  const client = await environment.connectClient();
  const [{ sessionId }] = (await client.request("listSessions", {})).sessions;
  await addRules(client, sessionId, "deny", "Bash(ls)");
  await addRules(client, sessionId, "allow", "Bash(make)");
  expect(await getBehavior("make")).toBe("allow");
  await environment.runHook(environment.loadPayload("Bash", { hook_event_name: "SessionEnd" }));
  expect((await client.request("listSessions", {})).sessions).toEqual([]);
  expect([await getBehavior("ls"), await getBehavior("make")]).toEqual(["deny", "pass"]);
  await expect(client.request("getSession", { sessionId })).rejects.toThrow("There is no session");
});

test("excess sessions are evicted to the store, unless a prompt is waiting", async () => {
  const environment = createTestEnvironment();
  const approver = await connectApprover(environment);
  const { client } = approver;
  const createSession = (key) =>
    client.request("createSession", { cwd: environment.project, key, deny: [`Bash(${key})`] });
  const [idle, waiting] = [await createSession("idle"), await createSession("waiting")];
  const check = client.request("checkPermission", {
    sessionId: waiting.sessionId,
    ...createBashCall("make"),
    wait: true,
  });
  const prompt = await approver.waitForPrompt();
  await Promise.all(Array.from({ length: MAX_LOADED_STORED_SESSIONS + 20 }, (_, index) => createSession(`s${index}`)));
  await waitUntil(async () => (await client.request("status", {})).sessions === MAX_LOADED_STORED_SESSIONS);
  expect((await client.request("listSessions", {})).sessions.map(({ key }) => key)).not.toContain("idle");
  await approver.answerPrompt(prompt, "once");
  expect((await check).behavior).toBe("allow");
  expect(await listRules(client, idle.sessionId)).toEqual(["Bash(idle)"]);
});

test("a corrupt store is renamed, and one of a later version is reported and left unchanged", async () => {
  const environment = createTestEnvironment();
  const path = environment.write(getDatabasePath(environment), "not a database ".repeat(100));
  const client = await environment.connectClient();
  const params = { cwd: environment.project, key: "k" };
  await addRules(client, (await client.request("createSession", params)).sessionId, "deny", "Bash(ls)");
  expect((await environment.runInProcess(["doctor"])).stdout).toContain("was corrupt");
  await environment.killDaemon();

  for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
  const database = new DatabaseSync(path);
  database.exec("PRAGMA user_version = 2");
  database.close();
  const content = readFileSync(path);
  const { sessionId, warnings } = await client.request("createSession", params);
  expect(warnings).toMatchObject([{ message: expect.stringContaining("a later permd") }]);
  await expect(addRules(client, sessionId, "deny", "Bash(pwd)")).rejects.toThrow("holds until the daemon stops");
  expect(await listRules(client, sessionId)).toEqual(["Bash(pwd)"]);
  expect(readFileSync(path)).toEqual(content);
});
