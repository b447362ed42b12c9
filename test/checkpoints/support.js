// A real git project with its own checkpoint store.
import { execFileSync } from "node:child_process";
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { ProjectCheckpoints } from "../../src/checkpoints/project-checkpoints.ts";
import { Store } from "../../src/checkpoints/store.ts";
import { NO_MAINTENANCE_ENV } from "../support/git.js";

/** Uncommitted work of every kind that a checkpoint captures. */
export const WORK_SCRIPT = String.raw`
git init -q -b main
mkdir -p src/deep docs
printf '* text=auto eol=lf\n*.id ident\n' > .gitattributes
printf 'ignored/\n*.log\n' > .gitignore
for name in src/a src/b src/deep/c docs/d run.sh tracked.log; do echo "$name" > "$name"; done
git add -Af && git commit -qm first && git tag v1
echo second >> src/a && git commit -qam second
git switch -qc topic && echo topic > topic && git add topic && git commit -qm topic && git switch -q main
for n in 1 2 3; do echo "stash $n" >> docs/d && git stash -q -m "stash $n"; done
echo staged >> src/a && git add src/a && echo unstaged >> src/a
echo only-staged > new && git add new && echo changed > new
echo planned > planned && git add -N planned
git rm -q --cached src/b && rm src/deep/c && echo edited >> tracked.log
printf 'one\r\ntwo\r\n' > crlf.txt && printf '$Id: kept $' > a.id && printf '\0\377' > binary
chmod +x run.sh && echo private > private && chmod 600 private
ln -s src/a link && ln -s missing dangling
echo x > "$(printf 'latin-\351')" && echo x > "$(printf 'new\nline')" && echo x > ':(é) *'
mkdir ignored && echo cache > ignored/cache
`;

export function createScriptRunner(cwd, home) {
  const identity = { NAME: "Test", EMAIL: "test@example.com" };
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1", ...NO_MAINTENANCE_ENV };
  for (const [field, value] of Object.entries(identity))
    Object.assign(env, { [`GIT_AUTHOR_${field}`]: value, [`GIT_COMMITTER_${field}`]: value });
  return (script) => execFileSync("bash", ["-ec", script], { cwd, env, encoding: "latin1", stdio: "pipe" });
}

/** Maps each file below `directory` to its mode and content. */
export function readFiles(directory, excludedNames = [".git"]) {
  const files = {};
  const visit = (prefix) => {
    for (const name of readdirSync(Buffer.from(`${directory}/${prefix}`, "latin1"), "latin1")) {
      if (excludedNames.includes(name)) continue;
      const path = Buffer.from(`${directory}/${prefix}${name}`, "latin1");
      const stats = lstatSync(path);
      if (stats.isDirectory()) visit(`${prefix}${name}/`);
      else if (stats.isSymbolicLink()) files[prefix + name] = `-> ${readlinkSync(path)}`;
      else files[prefix + name] = `${stats.mode.toString(8)} ${readFileSync(path, "latin1")}`;
    }
  };
  visit("");
  return files;
}

export const GIT_STATE_SCRIPT = `git symbolic-ref -q HEAD || git rev-parse HEAD
git for-each-ref; git stash list --format='%H %gs'; git ls-files -sv; git status --porcelain -uall`;

/** Call it inside a test. */
export function createProject(script = WORK_SCRIPT) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "permd-")));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  const [root, home] = [join(directory, "project"), join(directory, "home")];
  for (const path of [root, home]) mkdirSync(path);
  const runScript = createScriptRunner(root, home);
  runScript(script);
  const store = new Store(join(home, "store"));
  const checkpoints = new ProjectCheckpoints({ root, home, store });
  return {
    root,
    home,
    store,
    checkpoints,
    runScript,
    createCheckpoint: (command = "rm", trigger = "destructive") => checkpoints.createCheckpoint({ trigger, command }),
    undo: (selection = {}) => checkpoints.restoreCheckpoint(selection),
    readState: () => ({ files: readFiles(root), git: runScript(GIT_STATE_SCRIPT) }),
  };
}
