// `git clean` and `git stash` remove untracked files that they do not name. Real git confirms each result.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";
import { NO_MAINTENANCE_ENV } from "../support/git.js";

const COMMANDS =
  `git clean -f|git clean -fd|git clean -fdx|git clean -fdX|git clean -fx|git clean -fd src|git clean -ndx
  |git -C src clean -fdx|git clean -fdx -e .permd -e data/|git clean -fdX -e .permd -e data|git clean -fdx -e '*.json'
  |git stash|git stash -u|git stash -a|git stash push --all -- src|git stash save -a message
  |git stash -a -- ':(top,exclude).permd' ':!data'`.split(/\s*\|/);
const GUARDED_FILES = { ".permd/settings.json": "tampering", "data/a.json": "may-hide-denied" };

function createRepository(contents) {
  const { project, home, evaluate } = createTestProject({ contents });
  const identity = { GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a", EMAIL: "a@a.test" };
  const env = { PATH: process.env.PATH, HOME: home, ...identity, ...NO_MAINTENANCE_ENV };
  const runScript = (script) => execFileSync("sh", ["-ec", script], { cwd: project, env, encoding: "utf8" });
  runScript("rm -r .git; git init -qb main; git add a.txt b.txt src docs scripts; git commit -qm first");
  return { evaluate, runScript };
}

test.each([
  ["no ignore file", {}],
  [".gitignore", { ".gitignore": ".permd/\ndata\n" }],
  ["a global ignore file", { "../home/.config/git/ignore": "**/.permd/settings.json\n/data/\n" }],
])("with %s, a removal of settings or of a denied file is refused", (_, ignoreFiles) => {
  const paths = Object.keys(GUARDED_FILES);
  const { evaluate, runScript } = createRepository({
    ...ignoreFiles,
    ...Object.fromEntries(paths.map((path) => [path, "{}"])),
  });
  const settings = { mode: "bypassPermissions", deny: ["Edit(/data/**)"] };
  const listGuardedFiles = (command) => {
    const codes = evaluate(command, settings).findings.map(({ reason }) => reason.code);
    return paths.filter(
      (path) => codes.includes(GUARDED_FILES[path]) || (path.startsWith("data") && codes.includes("deny-rule")),
    );
  };
  const reportMissing = `for file in ${paths.join(" ")}; do test -e $file || printf '%s ' $file; done; echo`;
  const removedFiles = runScript(
    COMMANDS.map(
      (command) => `rm -rf ../copy; cp -a . ../copy; (cd ../copy; ${command} >/dev/null; ${reportMissing})`,
    ).join("\n"),
  ).split("\n");
  expect(COMMANDS.map((command) => [command, listGuardedFiles(command).join(" ")])).toEqual(
    COMMANDS.map((command, index) => [command, removedFiles[index].trim()]),
  );
});

test("git clean loses no ignored file that -e keeps", () => {
  const { evaluate } = createRepository({ ".gitignore": "*.db\nuploads\n", "a.db": "", "uploads/a.png": "" });
  const getLossClass = (flags) => evaluate(`git clean ${flags}`, { mode: "bypassPermissions" }).dataLoss.class;
  expect(getLossClass("-fdx -e '*.db' --exclude=uploads/")).toBe("recoverable");
  const losingFlags = [
    "-fdx -e a.db",
    "-fdx -e a.db/ -e uploads",
    "-fdX -e a.db -e uploads",
    "-fdx -e '*.db' -e uploads -e '!a.db'",
  ];
  expect(losingFlags.filter((flags) => getLossClass(flags) !== "irreversible")).toEqual([]);
});

test("git does not discard an uncommitted restriction", () => {
  const { evaluate, runScript } = createRepository({ ".permd/settings.json": '{"permissions":{"deny":["A"]}}' });
  const writeSettings = (permissions) => runScript(`echo '${JSON.stringify({ permissions })}' > .permd/settings.json`);
  const headCommands = [
    "stash",
    "stash save a",
    "reset --hard",
    "checkout -f",
    "switch -f main",
    "checkout HEAD -- .",
    "restore -SW .",
  ];
  const indexCommands = ["checkout .", "checkout -- .", "restore ."];
  const otherCommands = [
    "stash -- src",
    "stash pop",
    "reset",
    "checkout main",
    "checkout -b a",
    "restore --staged .",
    "-C src restore .",
  ];
  const listGuardedCommands = () =>
    [...headCommands, ...indexCommands, ...otherCommands].filter(
      (command) => evaluate(`git ${command}`, { mode: "bypassPermissions" }).reason.code === "tampering",
    );
  runScript("git add .permd; git commit -qm settings");
  writeSettings({ deny: ["A"], allow: ["B"] });
  expect(listGuardedCommands()).toEqual([]);
  writeSettings({ deny: ["A"], ask: ["B"] });
  expect(listGuardedCommands()).toEqual([...headCommands, ...indexCommands]);
  runScript("git add .permd");
  expect(listGuardedCommands()).toEqual(headCommands);
});

test("git does not replace committed settings with a version that lacks a restriction", () => {
  const { evaluate, runScript } = createRepository({ ".permd/settings.json": '{"permissions":{"deny":["A"]}}' });
  runScript(`git branch -M main; git branch without; git add .permd; git commit -qm add; git branch same
    git switch -qc looser; echo '{"permissions":{"ask":["A"]}}' > .permd/settings.json; git commit -qam loosen
    git switch -qc stricter main; echo '{"permissions":{"deny":["B","A"]}}' > .permd/settings.json; git commit -qam add
    git switch -q looser; git switch -q main; git commit -qm last --allow-empty; echo . > ../paths
    echo {} > .permd/settings.json; git stash -q; echo changed > a.txt; git stash -q
    git remote add origin .; git update-ref refs/remotes/origin/remote looser`);
  const commands = `switch without|switch same|switch stricter|switch -f looser|switch remote|switch --orphan a
    |switch -c a|switch -c a without|checkout looser|checkout -b a same|checkout --orphan a|checkout looser -- .
    |checkout looser src|checkout -d HEAD~2|reset --hard HEAD~2|reset --hard HEAD~|reset --keep looser|reset without
    |restore -s looser .|restore -s looser src|revert -n HEAD~|cherry-pick looser|cherry-pick stricter
    |switch -|checkout -|checkout @{-1}|switch @{-2}|revert -n HEAD~2..|revert -n HEAD~..HEAD|cherry-pick same..looser
    |checkout looser --pathspec-from-file=../paths|restore -s looser --pathspec-from-file=../paths
    |stash pop|stash apply 1|stash apply stash@{1}`.split(/\s*\|/);
  const reportRule = `grep -qs 'deny.*"A"' .permd/settings.json && echo kept || echo lost`;
  const results = runScript(
    commands
      .map(
        (command) =>
          `rm -rf ../copy; cp -a . ../copy; (cd ../copy; { git status; git ${command} || :; } >/dev/null 2>&1; ${reportRule})`,
      )
      .join("\n"),
  ).split("\n");
  const isGuarded = (command) => evaluate(`git ${command}`, { mode: "bypassPermissions" }).reason.code === "tampering";
  expect(commands.filter(isGuarded)).toEqual(commands.filter((_, index) => results[index] === "lost"));
  expect(evaluate("git switch looser").reason.message).toContain('git would remove its rule "deny A".');
});

test("git does not overwrite ignored settings with a committed version", () => {
  const { evaluate, runScript } = createRepository({ ".gitignore": ".permd\n", ".permd/settings.json": "{}" });
  runScript(`git branch -M main; git branch without; git switch -qc tracked; git add -f .permd; git commit -qm add
    git switch -q main; mkdir -p .permd; echo '{"permissions":{"deny":["A"]}}' > .permd/settings.json`);
  const overwritingCommands = [
    "switch tracked",
    "reset --hard tracked",
    "checkout tracked -- .",
    "cherry-pick tracked",
  ];
  const otherCommands = ["switch without", "reset --hard", "checkout .", "stash", "checkout tracked -- src"];
  const isGuarded = (command) => evaluate(`git ${command}`, { mode: "bypassPermissions" }).reason.code === "tampering";
  expect([...overwritingCommands, ...otherCommands].filter(isGuarded)).toEqual(overwritingCommands);
  expect(runScript("git switch -q tracked; cat .permd/settings.json")).toBe("{}");
});
