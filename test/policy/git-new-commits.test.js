// git output that the repository's present files and refs do not show. Real git confirms each printed file.
import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { runCommandBatch } from "../support/batch.js";
import { createTestProject } from "../support/engine.js";
import { NO_MAINTENANCE_ENV } from "../support/git.js";

const ALLOW = ["Bash(git *)", "Bash(gh *)"];
const SETUP = `rm -rf .git; git init -qb main
  commit() { git add -A; git commit -qm "$1"; }
  commit first`;

function createRepository(script) {
  const { project, home, evaluate } = createTestProject();
  const identity = { GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a", EMAIL: "a@a.test" };
  const env = { PATH: process.env.PATH, HOME: home, ...identity, ...NO_MAINTENANCE_ENV };
  const options = { cwd: project, env, encoding: "utf8" };
  execFileSync("sh", ["-ec", `${SETUP}\n${script}`], options);
  return { evaluate, options };
}

const splitLines = (text) => text.split("\n").map((line) => line.trim());

it("commits that the call fetches or creates are not approved unchecked", () => {
  const { evaluate } = createRepository(`git clone -q . ../outside/origin; git remote add origin ../outside/origin
    git fetch -q; git branch -qu origin/main; git switch -qc topic; echo topic > a.txt; commit topic`);
  const uncheckedCommands = splitLines(`git fetch && git diff origin/main
    git fetch && git diff HEAD...origin/main
    git fetch && git log -p ..origin/main
    git fetch && git log -p --all
    git fetch && git diff main@{u} -- src
    git fetch && git show origin/main:.npmrc
    git fetch && git grep x origin/main:config
    git fetch && git show $(git rev-parse origin/main)
    git fetch origin topic && git show FETCH_HEAD
    git fetch origin main:main && git show main
    git fetch origin 1234abcd && git show 1234abcd
    git fetch --tags && git show v2
    git fetch && git merge origin/main && git show
    git fetch && git rebase && git log -p -1
    git fetch && git switch other && git diff main
    git fetch && git reset origin/main && git diff
    git remote update && git diff origin/main
    git remote add -f fork ../fork && git diff fork/main
    git pull && git show
    git pull; git diff ORIG_HEAD
    git am a.txt && git show
    gh pr checkout 1 && git diff main
    git clone ../outside/origin copy && git -C copy show
    git clone ../outside/origin copy && cd copy && git log -p
    while true; do git show origin/main; git fetch; done`);
  const checkedCommands = splitLines(`git fetch && git diff
    git fetch && git show
    git fetch && git diff main
    git fetch && git diff origin/main...HEAD
    git fetch && git diff --merge-base origin/main
    git fetch && git diff $(git merge-base origin/main HEAD)
    git fetch && git log -p origin/main..
    git fetch && git diff --stat origin/main
    git fetch && git diff origin/main -- a.txt src/new.ts
    git fetch && git show origin/main:a.txt
    git fetch && git switch main && git show
    git diff origin/main && git fetch
    git pull && git diff
    git pull && git log --oneline
    git pull && git show --stat
    git commit -am x && git show`);
  const commands = [...uncheckedCommands, ...checkedCommands];
  const bypass = { mode: "bypassPermissions" };
  const listStopped = (settings) => commands.filter((command) => evaluate(command, settings).behavior !== "allow");
  expect(listStopped({ allow: ALLOW })).toEqual(uncheckedCommands);
  expect(evaluate("git pull && git show", { allow: ALLOW }).reason.message).toContain("separate calls");
  expect(evaluate("git pull && git show", { ...bypass, deny: ["Read(private.txt)"] }).behavior).toBe("deny");
  expect(evaluate("git pull && git show", bypass).behavior).toBe("allow");
});

it("an untracked file that the call stashes counts as printed", () => {
  const { evaluate } = createRepository("echo planted > .env");
  const commands = [
    "git stash -u && git stash show -pu",
    "git stash -u && git show stash^3",
    "git stash save -u message && git stash show -pu",
    "git stash -u && git diff",
  ];
  expect(commands.map((command) => evaluate(command, { allow: ALLOW }).behavior)).toEqual([
    "ask",
    "ask",
    "ask",
    "allow",
  ]);
});

it("a deleted directory is checked, even if a file now has its path", () => {
  const { evaluate, options } = createRepository(`git tag empty; mkdir config app.js old
    for name in config app.js old; do echo planted > $name/.env; done; commit directories; git tag directories
    git rm -qr config app.js old; echo 1 > config; echo 1 > app.js; commit files; echo 2 > config; commit change`);
  const commands = splitLines(`git log -p config
    git log -p -- app.js
    git log -p -1 config
    git log -p a.txt
    git show HEAD^ -- config
    git show -- config
    git diff directories -- config
    git diff HEAD^ config
    git diff config
    git diff directories:old directories:src
    git diff HEAD^:config HEAD:config
    git grep plant directories:config
    git grep plant directories -- config`);
  const outputs = runCommandBatch(commands, options);
  expect(commands.filter((command) => evaluate(command).behavior !== "allow")).toEqual(
    commands.filter((_, index) => outputs[index].includes("planted")),
  );
});

it("git ls-files also lists a deleted file, whose name may split into other paths", () => {
  const { evaluate, options } =
    createRepository(`echo planted > ../outside/notes.txt; name="old/x $(cd ../outside; pwd)"
    mkdir -p "$name"; touch "$name/notes.txt" "src/gone file.ts"; commit names; rm -r old "src/gone file.ts"`);
  const commands = splitLines(`git ls-files | xargs cat
    git ls-files old | xargs cat
    for f in $(git ls-files); do cat "$f"; done
    git ls-files -z | xargs -0 cat
    git ls-files src | xargs cat`);
  const outputs = runCommandBatch(commands, options);
  expect(outputs.map((output) => output.includes("planted"))).toEqual([true, true, true, false, false]);
  expect(commands.map((command) => evaluate(command).behavior)).toEqual(["ask", "ask", "ask", "allow", "allow"]);
});

it("a literal pathspec finds a secret at any depth below it, but not in a sibling directory", () => {
  const { evaluate, options } = createRepository(`mkdir -p Apps/web/config Apps/website lib
    echo MARKER > Apps/web/config/.env; echo a > Apps/website/a.txt; echo a > lib/a.txt; commit second
    git rm -q Apps/web/config/.env; commit third; git gc -q`);
  const pathspecs = ["Apps", "Apps/web", "./Apps/web/config/", "lib Apps/web", "lib/../Apps", "lib", "Apps/website"];
  for (const command of [...pathspecs.map((text) => `git log -p -- ${text}`), "git -C Apps log -p -2 -- web"]) {
    const printsSecret = execFileSync("sh", ["-c", command], options).includes("MARKER");
    expect(evaluate(command).behavior, command).toBe(printsSecret ? "ask" : "allow");
  }
});
