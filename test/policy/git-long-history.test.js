// Restricted files that were deleted before the commits that permd checks.
import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { MAX_WALKED_COMMITS } from "../../src/files/git/revisions.ts";
import { runCommandBatch } from "../support/batch.js";
import { createTestProject } from "../support/engine.js";
import { NO_MAINTENANCE_ENV } from "../support/git.js";

const MARKER = "planted";
const OLD_TIME = Date.parse("2010-01-01") / 1000;
const RECENT_TIME = Math.floor(Date.now() / 1000) - 3600;

const formatFile = (path, text) => `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;
const formatCommit = (branch, time, message, changes) =>
  `commit refs/heads/${branch}\ncommitter a <a@a.test> ${time} +0000\ndata ${message.length}\n${message}\n${changes}\n`;

function createHistory() {
  const secretPaths = [".env", "lib/.env", "conf.d/.env", "old/private.txt"];
  const oldFiles = [
    ...secretPaths.map((path) => formatFile(path, `KEY=${MARKER}\n`)),
    formatFile(".npmrc", `//a.test/:_authToken=${MARKER}123456\n`),
    formatFile("lib/a.ts", "a\n"),
  ];
  const removals = secretPaths.map((path) => `D ${path}\n`).join("") + formatFile(".npmrc", "fund=false\n");
  const formatEdit = (time, index) =>
    formatCommit("main", time + index, "code", formatFile("src/a.ts", `${time + index}\n`));
  return [
    formatCommit("main", OLD_TIME, "import", oldFiles.join("")),
    "reset refs/tags/v1\nfrom refs/heads/main\n\n",
    formatCommit("main", OLD_TIME + 1, "removal", removals),
    formatCommit("stale", OLD_TIME + 2, "stale", `from refs/heads/main\n${formatFile("b.ts", "b\n")}`),
    ...Array.from({ length: MAX_WALKED_COMMITS + 10 }, (_, index) => formatEdit(OLD_TIME + 10, index)),
    "reset refs/remotes/origin/main\nfrom refs/heads/main\n\n",
    formatCommit("main", RECENT_TIME, "recent", formatFile("lib/a.ts", "b\n") + formatFile("gone.ts", "a\n")),
    formatCommit("main", RECENT_TIME, "recent", "D gone.ts\n"),
    ...[1, 2, 3].map((index) => formatEdit(RECENT_TIME, index)),
  ].join("");
}

const { project, home, evaluate } = createTestProject();
const options = { cwd: project, env: { PATH: process.env.PATH, HOME: home, ...NO_MAINTENANCE_ENV } };
const SETUP = `rm -rf .git; git init -qb main; git fast-import --quiet; git reset -q --hard; touch conf.d
  git remote add origin ../origin; git branch -qu origin/main`;
execFileSync("sh", ["-ec", SETUP], { ...options, input: createHistory() });

const PRINTING_COMMANDS = [
  "git log -p",
  "git log -p -1 --grep=import",
  `git log -p -2 -S ${MARKER}`,
  "git log -p -1 --until=2010-01-01T00:00:00Z",
  "git log -p -1 --diff-filter=D -- lib",
  `git log -p -9 --skip=${MAX_WALKED_COMMITS + 10}`,
  "git log -p -3 -- lib",
  "git log -p -9 ':!src'",
  "git log -p --since=2009-12-01",
  "git log -p --since=40.years.ago",
  "git log -p --since='Dec 1 2009'",
  "git log -p --all -1 --grep=removal",
  "git log -p -- conf.d",
  "git log -p -- .npmrc",
  "git diff v1 -- conf.d",
  "git show ':/import'",
  "git show 'HEAD^{/removal}'",
  "git show 'HEAD^{/import}:.npmrc'",
  "git diff 'v1^{tree}' HEAD",
  "git show $(git rev-list --max-parents=0 HEAD)",
  "git diff $(git merge-base v1 HEAD)",
  "git diff $(git rev-parse v1) HEAD",
  "git tag first v1 && git show first",
  "git tag second ':/import' && git show second",
];

const BOUNDED_COMMANDS = [
  "git diff",
  "git show",
  "git log --oneline --grep=import",
  "git log -p -5",
  "git log -p -5 --no-merges --first-parent",
  "git log -p -3 -- src",
  "git log -p -1 -- lib",
  "git log -p -3 -- '*.ts'",
  "git log -p -3 ':(exclude).env'",
  "git log -p -- src/a.ts gone.ts",
  "git log -p --since=2.weeks",
  "git log -p --all --since='3 days ago' --author=a",
  "git log -p --since=2020-01-01 -- lib",
  "git log -p --grep=code HEAD~20..",
  "git log -p @{u}..",
  "git diff @{upstream}",
  "git diff main...stale",
  "git diff no-such-branch",
  `git show HEAD~${MAX_WALKED_COMMITS + 5}`,
  "git show 'HEAD^{/code}' -- src/a.ts",
  "git diff $(git merge-base origin/main HEAD)",
  'base=$(git merge-base main stale); git diff "$base"..stale',
  "git show $(git branch --show-current)",
  'for f in src/*.ts lib/*.ts; do git diff "$f"; done',
  "git branch copy HEAD~1 && git show copy",
];

const isAllowed = (command) => evaluate(command, { allow: ["Bash(git *)"] }).behavior === "allow";

it("asks for output that may contain a restricted file", () => expect(PRINTING_COMMANDS.filter(isAllowed)).toEqual([]));
it.each(BOUNDED_COMMANDS)("allows %s", (command) => {
  const { behavior, reason } = evaluate(command, { allow: ["Bash(git *)"] });
  expect(behavior, reason.message).toBe("allow");
});

it("git prints a restricted file for exactly the commands that ask", () => {
  const commands = [...PRINTING_COMMANDS, ...BOUNDED_COMMANDS];
  const outputs = runCommandBatch(commands, options);
  expect(commands.filter((_, index) => outputs[index].includes(MARKER))).toEqual(PRINTING_COMMANDS);
});

it.each([
  ["git checkout v1 && git show", "ask"],
  ["git checkout stale && git show HEAD^", "ask"],
  ["git restore --source=v1 . && git diff", "ask"],
  ["git log -p --follow src/a.ts", "ask"],
  ["git commit -am x && git show HEAD", "allow"],
  ["git fetch && git diff main...origin/main", "ask"],
  ["git switch -c topic && git diff main", "allow"],
  ["git checkout main && git pull && git log -p -3", "ask"],
  ["git restore src && git stash pop && git diff", "allow"],
])("%s: %s", (command, behavior) => {
  const allow = ["Bash(git *)", "Bash(git restore *)"];
  expect(evaluate(command, { allow }).behavior).toBe(behavior);
});

it.each([
  ["Read(private.txt)", "", "deny"],
  ["Read(./old/**)", "", "deny"],
  ["Read(./old/**)", "-- lib", "allow"],
  ["Read(~/.ssh/**)", "", "allow"],
])("in bypass mode, %s and a filtered log of %j: %s", (rule, pathspecs, behavior) => {
  const settings = { mode: "bypassPermissions", deny: [rule] };
  expect(evaluate(`git log -p -1 --grep=import ${pathspecs}`, settings).behavior).toBe(behavior);
});

it.each([{}, { deny: ["Read(private.txt)"] }, { ask: ["Read(private.txt)"] }])(
  "the reason gives a command that is allowed: %j",
  (settings) => {
    const [, command] = /run `(.*?)`/.exec(evaluate("git log -p -1 --grep=import", settings).reason.message);
    expect([command, evaluate(command, settings).behavior]).toEqual(["git log -1 --grep=import", "allow"]);
  },
);
