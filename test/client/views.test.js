import { EventEmitter } from "node:events";
import { readdirSync } from "node:fs";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { createDecision, getSuggestedRules } from "../../src/client/views/answers.ts";
import { createCallView, formatCallSummary } from "../../src/client/views/call.ts";
import { splitCommandByVerdict } from "../../src/client/views/command.ts";
import { DIFF_SIGNS } from "../../src/client/views/diff.ts";
import { inferTools } from "../../src/client/views/input-tools.ts";
import { formatSettledLabel, listApprovalLimits } from "../../src/client/views/labels.ts";
import { LiveModel } from "../../src/client/views/live.ts";
import { listUnloadedRules } from "../../src/client/views/rules.ts";
import { connectApprover, createBashCall, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const createView = (input, currentText) =>
  createCallView({ toolName: "Tool", input }, [], currentText && [{ path: "f", text: currentText }]);
const getDiffLines = (...args) => createView(...args).diff.map(({ kind, text }) => DIFF_SIGNS[kind] + text);
const createNumberedLines = (count, prefix) => Array.from({ length: count }, (_, index) => prefix + index).join("\n");

test("marks a command by the strictest finding over each part", () => {
  const createFinding = (behavior, start, end) => ({ behavior, span: { start, end } });
  const findings = [
    createFinding("allow", 0, 2),
    createFinding("ask", 4, 17),
    createFinding("deny", 11, 15),
    createFinding("ask", 4, 8),
  ];
  expect(splitCommandByVerdict("ls; make $(rm x)", [...findings, { behavior: "ask" }])).toEqual([
    { text: "ls; ", mark: undefined },
    { text: "make $(", mark: "ask" },
    { text: "rm x", mark: "deny" },
    { text: ")", mark: "ask" },
  ]);
});

test("diffs each kind of edit", () => {
  const edit = { old_string: "a\nb", new_string: "a\nc" };
  expect(getDiffLines(edit)).toEqual([" a", "-b", "+c"]);
  expect(getDiffLines({ edits: [edit, { old_string: "x", new_string: "" }] })).toEqual([" a", "-b", "+c", "⋮", "-x"]);
  expect(getDiffLines({ old_string: "a\n", new_string: "a" })).toEqual([" a", "-"]);
  expect(getDiffLines({ file_path: "f", content: "a\n" })).toEqual(["+a"]);
  expect(getDiffLines({ file_path: "f", content: "" }, "a\n")).toEqual(["-a"]);
  expect(
    getDiffLines({ file_path: "f", content: `${createNumberedLines(9, "")}\nz` }, createNumberedLines(9, "")),
  ).toEqual(["⋮", " 6", " 7", " 8", "+z"]);
  expect(getDiffLines({ command: "*** Begin Patch\n-a\n+b\n" })).toEqual([" *** Begin Patch", "-a", "+b"]);
});

test("the diff of a 300,000-line rewrite includes every line", () => {
  const lines = getDiffLines({
    old_string: createNumberedLines(300_000, "old line "),
    new_string: createNumberedLines(300_000, "new line "),
  });
  expect(lines).toHaveLength(600_000);
});

test("lists input that is not part of the command or diff as fields", () => {
  const edits = [{ old_string: "a", new_string: "b", replace_all: true }];
  expect(createView({ file_path: "f", edits }).fields).toEqual([
    { name: "file_path", value: "f" },
    { name: "edits", value: JSON.stringify(edits) },
  ]);
  expect(createView({ command: "ls", timeout: 5 }).fields).toEqual([{ name: "timeout", value: "5" }]);
});

test("a summary keeps the file name of a long path", () => {
  const formatSummary = (input) => formatCallSummary({ toolName: "Edit", input }, "/shop");
  expect(formatSummary({ file_path: "/shop/src/a.ts" })).toBe("Edit(src/a.ts)");
  expect(formatSummary({ file_path: `/${"deep/".repeat(30)}a.ts` })).toMatch(/^Edit\(….{55}\/a\.ts\)$/);
  expect(formatSummary({ patch: "*** Delete File: a.ts\n*** Add File: b.ts" })).toBe("Edit(a.ts +1)");
});

test.each([
  ["ls", "Bash"],
  ["cat .env", "Bash"],
  ["./build.sh --all", "Bash"],
  [".env", "Read Edit"],
  ["~/.ssh/id_rsa", "Read Edit"],
  ["./build.sh", "Bash Read Edit"],
  ["~/My Notes/a.txt", "Bash Read Edit"],
  ["notes/Bob's report - final.txt", "Bash Read Edit"],
  ["app/routes/$id.tsx", "Bash Read Edit"],
  ["Makefile", "Bash Read Edit"],
  ["cat src/a.txt", "Bash"],
  ["./build.sh --fast", "Bash"],
  ["DIR=a/b make", "Bash"],
  ["https://example.com/?a=1&b=2", "WebFetch"],
])("%s is the input of %s", (text, tools) => {
  expect(inferTools(text).join(" ")).toBe(tools);
});

test("the approval limit of each agent is listed once", () => {
  const sessions = ["gemini:a", "claude:b", "copilot:c", "gemini:d"].map((key) => ({ key }));
  expect(listApprovalLimits(sessions, "en").map((text) => text.split(" ")[0])).toEqual(["Gemini", "Copilot"]);
});

test("a malformed rule is added to the listed rules only if it is not among them", () => {
  const findings = ["allow", "deny"].map((behavior) => ({ code: "malformed", rule: "Bash(a", behavior, file: "f" }));
  const listedRules = [{ rule: "Bash(a", behavior: "deny", source: { file: "f" } }];
  expect(listUnloadedRules(findings, listedRules)).toMatchObject([{ behavior: "allow" }]);
});

test("an edited rule keeps the suggested rule's destination", () => {
  const update = { type: "addRules", behavior: "allow", rules: ["Bash(a *)", "Bash(b *)"], destination: "local" };
  const option = { decision: { behavior: "allow", updates: [update] } };
  expect(getSuggestedRules(option)).toEqual(update.rules);
  expect(createDecision(option, { rules: [" Bash(a) ", ""] }).updates).toEqual([{ ...update, rules: ["Bash(a)"] }]);
  expect(createDecision({ decision: { behavior: "deny" } }, { instruction: " " })).toStrictEqual({ behavior: "deny" });
});

test("a LiveModel created after a prompt loads it, and removes it once it is resolved", async () => {
  const environment = createSharedEnvironment();
  const approverClient = await connectApprover(environment);
  const answer = (await environment.createSession()).check(createBashCall("make", { wait: true }));
  const prompt = await approverClient.waitForPrompt();
  const model = new LiveModel(approverClient.client);
  await model.loadPrompts();
  expect(model.getState().prompts).toEqual([prompt]);
  await approverClient.answerPrompt(prompt, "deny");
  await answer;
  await waitUntil(() => model.getState().prompts.length === 0);
  expect(model.getState().settledPrompts[0]).toMatchObject({ prompt, settlement: { behavior: "deny" } });
});

test("a prompt that is lost with the connection is listed with that outcome", () => {
  const channel = new EventEmitter();
  const model = new LiveModel(channel);
  channel.emit("promptAdded", { requestId: "a", call: createBashCall("make") });
  channel.emit("disconnected");
  expect(model.getState().settledPrompts.map((settled) => formatSettledLabel(settled, "en"))).toEqual([
    "The daemon stopped before an answer: Bash(make)",
  ]);
});

test("the views and messages bundle for a browser", async () => {
  const directories = ["src/client/views", "src/text/messages"];
  const entryPoints = directories.flatMap((directory) => readdirSync(directory).map((name) => `${directory}/${name}`));
  const { errors } = await build({ entryPoints, bundle: true, platform: "browser", write: false, outdir: "unused" });
  expect(errors).toEqual([]);
});
