import { expect, test } from "vitest";
import { mockModelReply, setUpAutoMode } from "../support/model.js";
import { createBashCall } from "../support/permd.js";
import {
  checkBehavior,
  LOCAL_SETTINGS_PATH,
  PROJECT_SETTINGS_PATH,
  saveAllowRule,
  USER_SETTINGS_PATH,
} from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { checkCommands, runJsonCommand } from "./support.js";

const summarizeChanges = ({ changes }) =>
  changes.map(({ entry, count, before, after }) => [entry.call.input.command, count, before.behavior, after.behavior]);

test("suggest ranks rules by prompts avoided, excluding calls that are now allowed or that the user denied", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession();
  await checkCommands(session, "npm install a", "npm install b", "npm install b", "cargo build", "npm run lint", "ls");
  await checkCommands(session, "npm run build", "npm run build", "git push origin a", "git push origin a");
  const { requestId } = await session.check(createBashCall("git push origin b"));
  await session.apply({ behavior: "deny" }, requestId);
  await saveAllowRule(session, "Bash(cargo build *)");

  const { suggestions, ...counts } = await runJsonCommand(environment, ["suggest"]);
  expect(counts).toMatchObject({ prompts: 10, settled: 1, refused: 1 });
  expect(suggestions.map(({ rules, saved }) => [...rules, saved])).toEqual([
    ["Bash(npm install *)", 3],
    ["Bash(npm run build *)", 2],
    ["Bash(npm run lint *)", 1],
  ]);
  expect(suggestions[0].command).toBe("permd rules add allow 'Bash(npm install *)'");
});

test("suggest makes no rule for a call that was refused in the agent's own dialog", async () => {
  const environment = createSharedEnvironment();
  const client = await environment.connectClient();
  const session = await client.createSession({ cwd: environment.project });
  await session.check({ toolName: "Bash", input: { command: "npm install a" }, callId: "refused" });
  await client.request("reportExecution", { callId: "refused", hasRun: false });
  expect(await client.request("suggestRules", { sessionId: session.id })).toMatchObject({
    refused: 1,
    suggestions: [],
  });
});

test("suggest makes no rule from masked text, an irreversible command or another project's prompts", async () => {
  const environment = createSharedEnvironment();
  environment.write("inner/.git/HEAD", "");
  await checkCommands(await environment.createSession({ cwd: `${environment.project}/inner` }), "npm install a");
  await checkCommands(await environment.createSession(), "curl -u me:hunter22 a.test", "git push --force origin a");
  expect(await runJsonCommand(environment, ["suggest"])).toMatchObject({ prompts: 2, suggestions: [] });
});

test("replay shows only the proposal's effect, and changes neither the log nor the session", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession();
  await checkCommands(session, "make a", "make a", "cargo build", "cat notes.txt", "curl -u me:hunter22 a.test");
  await saveAllowRule(session, "Bash(cargo build)");
  const readDecisions = () => environment.readAuditLog().filter(({ event }) => event !== "change");
  const initialDecisions = readDecisions();

  const result = await runJsonCommand(environment, ["replay", "--allow", "Bash(make *)", "--deny", "Read(notes.txt)"]);
  expect(summarizeChanges(result)).toEqual([
    ["cat notes.txt", 1, "allow", "deny"],
    ["make a", 2, "ask", "allow"],
  ]);
  expect([result.replayed, result.skipped.map(({ cause }) => cause)]).toEqual([4, ["masked or cut"]]);
  expect(readDecisions()).toEqual(initialDecisions);
  expect(await checkBehavior(session, "make a")).toBe("ask");
});

test("replay adds a settings file or replaces a scope with it, using the mode of each decision", async () => {
  const environment = createSharedEnvironment();
  environment.write(USER_SETTINGS_PATH, { permissions: { deny: ["Bash(make *)"] } });
  const session = await environment.createSession({ mode: "dontAsk" });
  await checkCommands(session, "cargo build");
  await session.close();
  await checkCommands(await environment.createSession(), "make a");
  environment.write("new.json", { permissions: { allow: ["Bash(cargo *)"] } });
  const addedChange = ["cargo build", 1, "deny", "allow"];
  expect(summarizeChanges(await runJsonCommand(environment, ["replay", "new.json"]))).toEqual([addedChange]);
  expect(summarizeChanges(await runJsonCommand(environment, ["replay", "new.json", "--replace", "user"]))).toEqual([
    ["make a", 1, "deny", "ask"],
    addedChange,
  ]);
  for (const args of [[], ["gone.json"], ["--deny", "Bash(x"]])
    expect((await environment.run(["replay", ...args])).code).toBe(2);
});

test("replay keeps the classifier's logged verdict for a call that no rule decides", async () => {
  const { environment, model, session } = await setUpAutoMode(({ raw }) =>
    mockModelReply(raw.includes("make evil") ? "deny" : "approve"),
  );
  await checkCommands(session, "make good", "make evil");
  const initialRequestCount = model.requests.length;
  const getReplayChanges = async (...proposal) =>
    summarizeChanges(await runJsonCommand(environment, ["replay", ...proposal]));
  expect(await getReplayChanges("--allow", "Bash(cargo *)")).toEqual([]);
  expect(await getReplayChanges("--allow", "Bash(make *)")).toEqual([["make evil", 1, "deny", "allow"]]);
  expect(await getReplayChanges("--ask", "Bash(make good)")).toEqual([["make good", 1, "allow", "ask"]]);
  expect(model.requests).toHaveLength(initialRequestCount);
});

const CALLS = `# the team's expectations
allow  npm test
deny   Read(.env)
ask    make
allow  TodoWrite
ask    {"toolName": "Bash", "input": {"command": "ls\\nmake"}}

mode   acceptEdits
allow  Edit(src/a.ts)
`;

test("test evaluates only the shared settings, from any directory of the project", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { allow: ["Bash(npm test)"], deny: ["Read(./.env)"] } });
  environment.write(USER_SETTINGS_PATH, {
    settingsDirs: [".other"],
    permissions: { allow: ["Bash(make)"], defaultMode: "plan" },
  });
  environment.write(LOCAL_SETTINGS_PATH, { permissions: { deny: ["Bash(npm *)"] } });
  const file = environment.write("sub/calls.txt", `\uFEFF${CALLS.replaceAll("\n", "\r\n")}`);
  const result = await environment.runInProcess(["test", file], { cwd: `${environment.project}/sub` });
  expect(result).toEqual({ code: 0, stdout: "6 passed, 0 failed.\n", stderr: "" });

  environment.write(PROJECT_SETTINGS_PATH, {
    permissions: { allow: ["Bash(npm test)", "Bash(make)"], deny: ["Read(./.env)"] },
  });
  const { code, stdout } = await environment.runInProcess(["test", "sub/calls.txt"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("sub/calls.txt:4: expected ask, got allow: make\n")]);
  environment.write(PROJECT_SETTINGS_PATH, "{,");
  expect((await environment.run(["test", file])).code).toBe(2);
});

test.each([
  ["allow ls\nalow ls\ndeny\nmode fast", /calls:2: a line starts[^]*calls:3: a command[^]*calls:4: the mode/],
  ["deny Read(.env", /calls:1: the line must end/],
  ['\nask {"toolName": 1}', /calls:2: "toolName" must be string/],
  ["deny git\u00A0push", /calls:1: it holds a no-break/],
  ["# nothing", /holds no calls/],
])("test rejects the file %j", async (text, message) => {
  const environment = createSharedEnvironment();
  environment.write("calls", text);
  expect(await environment.runInProcess(["test", "calls"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
