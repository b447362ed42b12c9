import { appendFileSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { applyUpdates, createAddRulesUpdate, createReadCall, setMode } from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { checkCommands } from "./support.js";

const parseEntries = (stdout) =>
  stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const getSubject = ({ call }) => call.input.command ?? call.input.file_path;

test("each filter narrows the log, which prints oldest first", async () => {
  const environment = createSharedEnvironment();
  environment.write("../other/.git/HEAD", "");
  const first = await environment.createSession({ agent: "claude", deny: ["Bash(rm *)"] });
  const second = await environment.createSession({ agent: "codex", key: "two", cwd: `${environment.root}/other` });
  await checkCommands(first, "ls", "rm x", "make");
  await second.check(createReadCall("a.txt"));
  const cases = [
    [[], ["ls", "rm x", "make", "a.txt"]],
    [
      ["-n", "2"],
      ["make", "a.txt"],
    ],
    [["--verdict", "deny"], ["rm x"]],
    [["--agent", "codex"], ["a.txt"]],
    [["--session", "two"], ["a.txt"]],
    [["--session", first.id.slice(0, 8), "--grep", "MAKE"], ["make"]],
    [["--tool", "read_file", "--since", "1h"], ["a.txt"]],
    [["--project"], ["ls", "rm x", "make"]],
    [["--until", "2020-01-01"], []],
  ];
  for (const [args, expected] of cases) {
    const { stdout } = await environment.runInProcess(["log", ...args, "--json"]);
    expect(parseEntries(stdout).map(getSubject), args.join(" ")).toEqual(expected);
  }
  expect(await environment.runInProcess(["log", "--since", "soon"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("2h"),
  });
  expect(await environment.runInProcess(["log", "--since", "2027-02-31"])).toMatchObject({ code: 2 });
});

test("a prompt shows its answer, and control characters are escaped", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession();
  const { requestId } = await session.check(createBashCall("make \x1b[2J\u202e"));
  await session.apply({ behavior: "deny" }, requestId);
  expect((await environment.runInProcess(["log"])).stdout).toMatch(
    /ask .* make \\x1b\[2J\\u\{202e\} .*answered: deny\]\n$/,
  );
});

test("pagination spans rotated files, and skips truncated and invalid lines", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession();
  await checkCommands(session, "ls");
  const [templateEntry] = environment.readAuditLog().filter(({ event }) => event === "decision");
  const commands = Array.from({ length: 2500 }, (_, index) => `echo ${index} ${"é".repeat(index % 300)}`);
  const lines = commands.map((command) => `${JSON.stringify({ ...templateEntry, call: createBashCall(command) })}\n`);
  const invalidLines = [
    "null\n",
    "\n",
    `${"x".repeat(600_000)}\n`,
    `${JSON.stringify({ ...templateEntry, call: 1 })}\n`,
    '{"v":2}\n',
  ];
  appendFileSync(environment.auditFile, [...lines.slice(0, 1200), ...invalidLines, lines[0].slice(0, 50)].join(""));
  renameSync(environment.auditFile, `${environment.auditFile}.1`);
  environment.write(environment.auditFile, lines.slice(1200).join(""));
  const { stdout } = await environment.runInProcess(["log", "--json", "-n", "5000"]);
  expect(parseEntries(stdout).map(getSubject)).toEqual(["ls", ...commands]);
});

test("--follow prints each new decision once, also after a restart", async () => {
  const environment = createTestEnvironment();
  const session = await environment.createSession();
  await checkCommands(session, "make 1");
  const { output } = environment.start(["log", "--follow", "--json", "--verdict", "ask"]);
  await waitUntil(() => output.stdout.includes("make 1"));
  await checkCommands(session, "ls", "make 2");
  await waitUntil(() => output.stdout.includes("make 2"));
  await environment.runInProcess(["stop"]);
  await checkCommands(session, "make 3");
  await waitUntil(() => output.stdout.includes("make 3"));
  expect(parseEntries(output.stdout).map(getSubject)).toEqual(["make 1", "make 2", "make 3"]);
});

test("--all prints a description of each change", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession({ agent: "claude" });
  await applyUpdates(session, createAddRulesUpdate("session", "deny", "Bash(make *)"));
  await setMode(session, "plan");
  await session.close();
  const { stdout } = await environment.runInProcess(["log", "--all"]);
  expect(Array.from(stdout.matchAll(/change session \S+ +(.*)/g), ([, description]) => description)).toEqual([
    `of claude began in ${environment.project}, in default mode`,
    "+deny Bash(make *)",
    "mode plan",
    "ended (closed)",
  ]);
});
