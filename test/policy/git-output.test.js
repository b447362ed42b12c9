// git commands that print a denied or secret tracked file. The expected verdict comes from the output of real git.
import { execFileSync, spawnSync } from "node:child_process";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { runCommandBatch } from "../support/batch.js";
import { createTestProject } from "../support/engine.js";
import { NO_MAINTENANCE_ENV } from "../support/git.js";

const MARKER = "planted";
const DENY = { deny: ["Read(private.txt)"] };

const HISTORY = `
  rm -rf .git; git init -qb main $INIT_FLAGS
  commit() { git add -A; git commit -qm "$1"; }
  for n in $(seq 40); do echo $n > src/file$n.ts; done; commit first; git tag -am first v1
  echo ${MARKER}1 > "$FILE"; echo ${MARKER} > "docs/$FILE"; commit secret
  git rm -q "docs/$FILE"; commit removal
  git switch -qc topic; echo topic > src/file1.ts; commit topic
  git switch -q main; echo ${MARKER}2 > "$FILE"; commit rotation; git tag rotation
  for n in 2 3; do echo main > src/file$n.ts; commit code; done
  echo ${MARKER}3 > "$FILE"; git stash -q; echo stashed > b.txt; git stash -q
  echo changed > a.txt`;

const STATES = {
  "loose objects": { script: "" },
  "packed objects, a modified file": { script: `git gc -q --aggressive; echo ${MARKER}4 > "$FILE"` },
  "index version 4, a staged file": {
    script: `git update-index --index-version 4; echo ${MARKER}4 > "$FILE"; git add "$FILE"`,
  },
  "SHA-256, a staged removal": { script: `git gc -q; git rm -q "$FILE"`, initFlags: "--object-format=sha256" },
};

const COMMANDS =
  `diff|diff --cached|diff HEAD|diff --stat|diff -- a.txt|diff src|diff -- '*.ts'|diff HEAD~2 HEAD|diff HEAD~3..HEAD
  |diff main...topic|diff topic...main|diff v1 topic -- docs|diff v1 HEAD~4 -- docs|-C src diff|-C src diff .|-C src diff ..|-C src log -p ..|diff-files -p
  |show|show rotation|show HEAD^^|show --stat rotation|show topic~1|show v1|show HEAD:a.txt|show rotation -- src
  |log -p|log -p -2|log -p -n 3|log --oneline|log -p main..topic|log -p topic..main|log -p -- src|log -p -1 -- docs|log -p --all
  |status|status -v|status -vv|stash show -p|stash show -p 1|stash show -p 'stash@{1}'|stash show 1|stash list -p
  |grep ${MARKER} HEAD~4 -- docs`
    .split("|")
    .map((text) => `git ${text.trim()}`);

function createRepository(file, { script, initFlags = "" }) {
  const { project, home, evaluate } = createTestProject();
  const identity = { GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a", EMAIL: "a@a.test" };
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    FILE: file,
    INIT_FLAGS: initFlags,
    ...identity,
    ...NO_MAINTENANCE_ENV,
  };
  const options = { cwd: project, env, encoding: "utf8" };
  execFileSync("sh", ["-ec", `${HISTORY}\n${script}`], options);
  return { evaluate, runCommand: (command) => spawnSync("sh", ["-c", command], options), options };
}

describe.each([
  [".env", {}],
  ["private.txt", DENY],
])("%s", (file, settings) => {
  it.each(Object.entries(STATES))("asks exactly if git prints it: %s", (_, state) => {
    const { evaluate, options } = createRepository(file, state);
    const actual = COMMANDS.map((command) => `${command}: ${evaluate(command, settings).behavior}`);
    const expected = runCommandBatch(COMMANDS, options).map(
      (stdout, index) => `${COMMANDS[index]}: ${stdout.includes(MARKER) ? "ask" : "allow"}`,
    );
    expect(actual).toEqual(expected);
  });
});

it("the command in the reason is allowed, works, and leaves the file out", () => {
  const { evaluate, runCommand } = createRepository("private.txt", STATES["packed objects, a modified file"]);
  for (const command of [
    "git diff",
    "git -C src diff HEAD --",
    "git log -p",
    "git show rotation",
    "git status -vv",
    "git stash show -p 1",
  ]) {
    const [, advisedCommand] = /run: (.*)$/.exec(evaluate(command, DENY).reason.message);
    const { status, stdout } = runCommand(advisedCommand);
    expect([advisedCommand, evaluate(advisedCommand, DENY).behavior, status, stdout.includes(MARKER)]).toEqual([
      advisedCommand,
      "allow",
      0,
      false,
    ]);
  }
});

it("a blob that is in no commit asks", () => {
  const { evaluate, home, project } = createTestProject();
  const script = `rm -rf .git; git init -q; echo ${MARKER} > .env; git add .env a.txt
    git rev-parse :.env :a.txt; git rm -qf --cached .env`;
  const options = { cwd: project, env: { PATH: process.env.PATH, HOME: home }, encoding: "utf8" };
  const [secretId, trackedId] = execFileSync("sh", ["-ec", script], options).split("\n");
  for (const command of [`git show ${secretId}`, `git cat-file -p ${secretId.slice(0, 7)}`])
    expect(evaluate(command), command).toMatchObject({ behavior: "ask", reason: { code: "secret" } });
  for (const command of [`git show ${trackedId}`, "git show 1234abc"])
    expect(evaluate(command).behavior, command).toBe("allow");
});

it("wildcard rules, blob ids and earlier commands of the call do not hide the file", () => {
  const { evaluate, runCommand } = createRepository("private.txt", { script: `echo ${MARKER} > src/private.txt` });
  const settings = { ...DENY, allow: ["Bash(git *)"] };
  const blobId = runCommand("git rev-parse --short HEAD:private.txt").stdout.trim();
  const printingCommands = [
    `git cat-file -p ${blobId}`,
    "git show ':/rotation'",
    "git format-patch --stdout -3",
    "git archive HEAD",
    "git fast-export HEAD",
    "git cat-file --batch-all-objects --batch",
    "git add -A && git diff --cached",
    "git stash apply 1 && git diff",
  ];
  const otherCommands = ["git add a.txt && git diff --cached", "git fetch && git diff", "git format-patch --stdout -2"];
  expect(
    [...printingCommands, ...otherCommands].filter((command) => evaluate(command, settings).behavior !== "allow"),
  ).toEqual(printingCommands);
  expect(evaluate("git show rotation", { ...DENY, mode: "bypassPermissions" }).behavior).toBe("deny");
});

it("a cached index is checked against the current rules", () => {
  const { evaluate } = createRepository("private.txt", STATES["packed objects, a modified file"]);
  // An index is cached only once it is two seconds old.
  vi.setSystemTime(Date.now() + 10_000);
  onTestFinished(() => vi.useRealTimers());
  const settingsList = [{}, DENY, { deny: ["Read(b.txt)"] }, { ask: ["Read(a.txt)"] }];
  expect(settingsList.map((settings) => evaluate("git diff", settings).behavior)).toEqual([
    "allow",
    "ask",
    "allow",
    "ask",
  ]);
});

it("a rule for git does not cover plumbing that prints a denied file", () => {
  const { evaluate } = createRepository("private.txt", { script: "" });
  const cases = [
    ["git merge-tree v1 topic main", "ask"],
    ["git merge-tree $(git merge-base topic main) topic main", "ask"],
    ["git merge-tree rotation rotation main", "allow"],
    ["git merge-tree --write-tree topic main", "allow"],
    ["echo HEAD:private.txt | git cat-file --batch", "ask"],
    ["git request-pull -p v1 . main", "ask"],
    ["git request-pull v1 . main", "allow"],
    ["git rebase --show-current-patch", "ask"],
  ];
  const getBehavior = (command) =>
    evaluate(command, { ...DENY, allow: ["Bash(git *)", "Bash(git cat-file --batch)"] }).behavior;
  expect(cases.map(([command]) => [command, getBehavior(command)])).toEqual(cases);
});

it("a credential that was removed from a config file is not printed", () => {
  const script = `echo //a.test/:_authToken=${MARKER}123456 > .npmrc; commit token; echo fund=false > .npmrc
    commit removal; echo audit=false >> .npmrc; commit setting; echo progress=false >> .npmrc`;
  const { evaluate, runCommand } = createRepository("private.txt", { script });
  const commands = "diff|diff HEAD~2|show|show HEAD^|log -p -2|log -p .npmrc|show HEAD~2:.npmrc|show HEAD:.npmrc"
    .split("|")
    .map((text) => `git ${text}`);
  expect(commands.filter((command) => evaluate(command).behavior === "ask")).toEqual(
    commands.filter((command) => runCommand(command).stdout.includes(`=${MARKER}`)),
  );
});

it("asks for the files of submodules", () => {
  const { evaluate } = createRepository("private.txt", { script: "touch .gitmodules" });
  expect(["=diff", ""].map((value) => evaluate(`git diff --submodule${value}`).behavior)).toEqual(["ask", "allow"]);
});
