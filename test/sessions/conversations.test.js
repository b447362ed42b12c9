// A conversation that continues in another project.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeHookMode } from "../../src/client/agent-mode.ts";
import { SessionRegistry } from "../../src/daemon/sessions/session-registry.ts";
import { StateDatabase } from "../../src/files/state-database.ts";
import { createTemporaryDirectory } from "../support/temporary-directories.js";

const addRule = (behavior, rule) => ({ type: "addRules", behavior, rules: [rule] });

function createConversation() {
  const root = createTemporaryDirectory();
  const home = join(root, "home");
  for (const name of ["home", "first", "second"]) mkdirSync(join(root, name));
  let sessions, database;
  const stop = () => {
    sessions?.dispose();
    database?.close();
  };
  const restart = () => {
    stop();
    database = new StateDatabase(home);
    sessions = new SessionRegistry({ home, policyFiles: [], permdPaths: [], database });
  };
  restart();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => {
    stop();
    vi.useRealTimers();
  });
  function openSession(project, { mode = "default", conversation = "agent:1", ...params } = {}) {
    vi.advanceTimersByTime(1000);
    const cwd = join(root, project);
    const host = describeHookMode(mode, true);
    return sessions.create({ cwd, key: `${conversation}:${cwd}`, conversation, host, ...params });
  }
  return { root, openSession, restart, end: () => sessions.end("agent:1") };
}

const applyUpdates = (session, ...updates) =>
  session.applyDecision({
    behavior: "allow",
    updates: updates.map((update) => ({ ...update, destination: "session" })),
  });
const listRules = (session) => session.state.overrides.rules.map(({ behavior, text }) => `${behavior} ${text}`);

const TRANSITIONS = [[[]], [["end"]], [["restart"]], [["end", "restart"]]];

test.each(TRANSITIONS)("the next project's session inherits restrictions but not grants, after %j", async (steps) => {
  const conversation = createConversation();
  const { root, openSession } = conversation;
  await applyUpdates(
    openSession("first"),
    addRule("deny", "Read(./keys/**)"),
    addRule("deny", "Read(.env)"),
    addRule("ask", "Edit(/src/**)"),
    addRule("allow", "Bash(make)"),
    { type: "addDirectories", directories: [join(root, "home")] },
    { type: "setMode", mode: "plan" },
  );
  for (const step of steps) conversation[step]();
  const session = openSession("second");
  expect(listRules(session)).toEqual([
    "deny Read(./keys/**)",
    "deny Read(.env)",
    `deny Read(/${root}/first/keys/**)`,
    "ask Edit(/src/**)",
    `ask Edit(/${root}/first/src/**)`,
  ]);
  expect([session.getSnapshot().mode, session.state.overrides.directories]).toEqual(["plan", []]);
  expect(listRules(openSession("second", { conversation: "agent:10" }))).toEqual([]);
});

test.each(TRANSITIONS)(
  "an older session inherits a new rule, and a removed rule is not restored, after %j",
  async (steps) => {
    const conversation = createConversation();
    const { openSession } = conversation;
    await applyUpdates(openSession("first"), addRule("deny", "Bash(ls)"));
    await applyUpdates(openSession("second"), addRule("deny", "Bash(id)"), {
      ...addRule("deny", "Bash(ls)"),
      type: "removeRules",
    });
    for (const step of steps) conversation[step]();
    expect(listRules(openSession("second"))).toEqual(["deny Bash(id)"]);
    expect(listRules(openSession("first"))).toEqual(["deny Bash(ls)", "deny Bash(id)"]);
  },
);

test.each([
  ["acceptEdits", "default", "default"],
  ["plan", "acceptEdits", "acceptEdits"],
])("the mode %s is not inherited if the agent reports %s", async (mode, reportedMode, expectedMode) => {
  const { openSession } = createConversation();
  await applyUpdates(openSession("first"), { type: "setMode", mode });
  expect(openSession("second", { mode: reportedMode }).getSnapshot().mode).toBe(expectedMode);
});

test("a mode is inherited if the first call is a subagent's, which reports no mode", async () => {
  const { openSession } = createConversation();
  await applyUpdates(openSession("first"), { type: "setMode", mode: "plan" });
  openSession("second", { host: undefined });
  expect(openSession("second").getSnapshot().mode).toBe("plan");
});
