// Tests that a session's restrictions still apply after a resume, and when the state store fails.
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { createCommandOverrides, installHook } from "../support/hooks.js";
import { addWorktree } from "../support/worktree.js";

/** Starts an agent's session with one call. `applyUpdate` changes the session that was created last. */
async function startAgentSession(agent, settings) {
  const environment = await installHook(agent, settings);
  const getBehavior = (command, fields) =>
    environment.getHookBehavior(environment.loadPayload("Bash", { ...createCommandOverrides(command), ...fields }), {
      env: { CLAUDE_PROJECT_DIR: environment.project },
    });
  await getBehavior("pwd");
  const client = await environment.connectClient();
  async function applyUpdate(update) {
    const { sessionId } = (await client.request("listSessions", {})).sessions.at(-1);
    const updates = [{ ...update, destination: "session" }];
    await client.request("applyDecision", { sessionId, decision: { behavior: "allow", updates } });
  }
  const addDenyRule = (rule) => applyUpdate({ type: "addRules", behavior: "deny", rules: [rule] });
  const databasePath = join(environment.home, ".permd/state/state.sqlite");
  return { ...environment, getBehavior, applyUpdate, addDenyRule, databasePath };
}

function executeSql(path, sql) {
  using database = new DatabaseSync(path, { timeout: 5000 });
  database.exec(sql);
}

test("the restrictions of a worktree's or a subagent's own session survive the end event", async () => {
  const session = await startAgentSession("claude");
  const worktree = addWorktree(session, "../feature");
  const origins = [
    { cwd: worktree, session_root_dir: worktree },
    { agent_id: "a", permission_mode: "acceptEdits" },
  ];
  for (const origin of origins) {
    await session.getBehavior("ls", origin);
    await session.addDenyRule("Bash(ls)");
  }
  await session.killDaemon();
  await session.getBehavior("", { hook_event_name: "SessionEnd" });
  for (const origin of origins) expect(await session.getBehavior("ls", origin)).toBe("deny");
  expect(await session.getBehavior("ls")).toBe("allow");
});

test("a mode set through permd survives a resume whose start event reports no mode", async () => {
  const session = await startAgentSession("codex");
  await session.applyUpdate({ type: "setMode", mode: "plan" });
  for (const hook_event_name of ["SessionEnd", "SessionStart"])
    await session.getBehavior("", { hook_event_name, permission_mode: undefined });
  expect(await session.getBehavior("echo a > a.txt")).toBe("deny");
});

test("nothing is allowed while the store is unreadable, and its restrictions apply again afterwards", async () => {
  const session = await startAgentSession("claude", { permissions: { deny: ["Bash(id)"] } });
  await session.addDenyRule("Bash(ls)");
  await session.runInProcess(["stop"]);
  executeSql(session.databasePath, "PRAGMA user_version = 2");
  expect(await session.getBehavior("ls")).toBe("ask");
  expect(await session.getBehavior("ls", { agent_id: "a", permission_mode: "plan" })).toBe("ask");
  expect(await session.getBehavior("id")).toBe("deny");
  executeSql(session.databasePath, "PRAGMA user_version = 1");
  expect([await session.getBehavior("ls"), await session.getBehavior("pwd")]).toEqual(["deny", "allow"]);
});

test("a corrupt row affects only its own session", async () => {
  const session = await startAgentSession("claude", { permissions: { deny: ["Bash(id)"] } });
  await session.runInProcess(["stop"]);
  executeSql(session.databasePath, "UPDATE sessions SET state = '{'");
  expect([await session.getBehavior("ls"), await session.getBehavior("id")]).toEqual(["ask", "deny"]);
  expect(await session.getBehavior("ls", { session_id: "other" })).toBe("allow");
});

test("sessions in memory are stored again after the store is deleted or corrupted", async () => {
  const session = await startAgentSession("claude");
  const path = session.databasePath;
  await session.addDenyRule("Bash(ls)");
  const deleteStore = () => rmSync(join(path, ".."), { recursive: true });
  const corruptStore = () => {
    writeFileSync(`${path}.new`, readFileSync(path).fill("x"));
    renameSync(`${path}.new`, path);
    rmSync(`${path}-wal`);
  };
  for (const damageStore of [deleteStore, corruptStore]) {
    damageStore();
    await session.runInProcess(["stop"]);
    expect(await session.getBehavior("ls"), damageStore.name).toBe("deny");
  }
  expect((await session.runInProcess(["doctor"])).stdout).toContain("was corrupt");
});
