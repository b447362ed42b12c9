import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { selectChangedFiles } from "../../src/checkpoints/changed-files.ts";
import { MAX_CHECKPOINT_FILE_BYTES } from "../../src/checkpoints/limits.ts";
import { ProjectCheckpoints } from "../../src/checkpoints/project-checkpoints.ts";
import { pruneStore, RETENTION_LIMITS } from "../../src/checkpoints/prune.ts";
import { Store } from "../../src/checkpoints/store.ts";
import { createTestProject } from "../support/engine.js";
import { createProject, createScriptRunner, GIT_STATE_SCRIPT, readFiles, WORK_SCRIPT } from "./support.js";

const COMMIT_SCRIPT = "git init -q -b main; echo a > a; git add -A; git commit -qm first";

test.for([
  [
    "pruned commits, stashes and staged content",
    WORK_SCRIPT,
    "git stash clear; git tag -d v1; git branch -D topic; git reset --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now",
  ],
  [
    "the order of stashes",
    WORK_SCRIPT,
    "id=$(git rev-parse 'stash@{1}'); git stash drop 'stash@{1}'; git stash store -m 'On main: stash 2' $id",
  ],
  ["a repository with no commit", "git init -q; echo a > a; git add a; echo b > a", "git rm -qf a; git prune"],
  [
    "a merge with conflicts",
    `${COMMIT_SCRIPT}; git switch -qc b; echo b > a; git commit -qam b; git switch -q main; echo c > a; git commit -qam c; git merge b || echo resolved > a`,
    "git merge --abort || git reset --hard",
  ],
  ["a split index", `${COMMIT_SCRIPT}; git update-index --split-index; echo b > a; git add a`, "git reset --hard"],
  ["index flags", `${COMMIT_SCRIPT}; git update-index --skip-worktree a; echo b > a`, "rm a; git read-tree --empty"],
  [
    "SHA-256 object ids",
    "git init -q --object-format=sha256; echo a > a; git add a; git commit -qm a; echo b > a; git add a",
    "git reset --hard; git prune",
  ],
  [
    "a nested repository",
    `${COMMIT_SCRIPT}; mkdir lib; cd lib; ${COMMIT_SCRIPT}; echo b > a; git add a; echo c > c`,
    "cd lib; git reset --hard; git clean -f",
  ],
  ["many files", `${COMMIT_SCRIPT}; mkdir d; for n in {1..250}; do echo $n > d/$n; done; ln -s a l`, "rm -r d l"],
  ["a change of permissions alone", `${COMMIT_SCRIPT}; chmod 600 a`, "chmod 640 a"],
  ["an edit that keeps size and time", COMMIT_SCRIPT, "touch -r a .git/time; echo b > a; touch -r .git/time a"],
])("undo restores %s", async ([, setUpScript, command]) => {
  const { createCheckpoint, runScript, readState, undo } = createProject(setUpScript);
  const expected = readState();
  await createCheckpoint();
  runScript(command);
  await undo();
  expect(readState()).toEqual(expected);
  runScript("git fsck --no-dangling");
});

test("a project needs no git repository, and may be empty", async () => {
  const { root, createCheckpoint, runScript, undo } = createProject(":");
  const { checkpointId } = await createCheckpoint();
  runScript("mkdir d; echo a > d/a");
  await createCheckpoint();
  runScript("rm -r d");
  await undo();
  expect(readFiles(root)).toEqual({ "d/a": expect.stringMatching(/ a\n$/) });
  await undo({ checkpointId });
  expect(runScript("ls -A")).toBe("");
});

test("a checkpoint leaves the repository unchanged, and neither it nor an undo runs a configured program", async () => {
  const { root, home, createCheckpoint, runScript, undo } = createProject();
  runScript(`printf '#!/bin/sh\\necho "$0" >> ~/executed\\n' > ~/program; chmod +x ~/program; echo '* filter=f diff=f' >> .gitattributes
    for hook in post-index-change reference-transaction post-checkout; do ln -s ~/program .git/hooks/$hook; done
    for key in core.fsmonitor core.pager filter.f.clean filter.f.smudge diff.external diff.f.textconv; do
      git config $key ~/program; git config --global $key ~/program; done`);
  const gitFiles = readFiles(join(root, ".git"));
  await createCheckpoint();
  expect(readFiles(join(root, ".git"))).toEqual(gitFiles);
  runScript("rm -r src .git/index .git/refs/heads/topic .git/refs/stash .git/logs/refs/stash");
  const { changes } = await undo();
  expect(new Set(changes.map(({ kind }) => kind))).toEqual(new Set(["file", "index", "branch", "stash"]));
  expect(existsSync(join(home, "executed"))).toBe(false);
});

test("an unchanged project adds no checkpoint, and the label names the last call", async () => {
  const { checkpoints, createCheckpoint, runScript } = createProject(COMMIT_SCRIPT);
  const { checkpointId } = await createCheckpoint("npm test", "sandbox");
  runScript("touch a; git status");
  await createCheckpoint("rm a");
  await createCheckpoint("npm test", "sandbox");
  expect(await checkpoints.listCheckpoints()).toMatchObject([{ checkpointId, command: "rm a" }]);
});

test("undo selects the latest checkpoint that differs, within the given paths", async () => {
  const { root, createCheckpoint, runScript, undo } = createProject(`${COMMIT_SCRIPT}; echo b > b; echo c > bc`);
  const { checkpointId } = await createCheckpoint();
  runScript("rm b bc");
  await createCheckpoint();
  runScript("echo edited > a");
  expect(await undo({ paths: [join(root, "b")] })).toMatchObject({ checkpoint: { checkpointId }, changeCount: 1 });
  expect(runScript("cat *")).toBe("edited\nb\n");
});

test.for([
  [".gitignore", "rm .gitignore"],
  [".git/info/exclude", ": > .git/info/exclude"],
])("undo keeps a file that %s ignored at the checkpoint", async ([ignoreFile, command]) => {
  const { createCheckpoint, runScript, undo } = createProject(
    `${COMMIT_SCRIPT}; echo data > ${ignoreFile}; mkdir data; echo kept > data/x`,
  );
  await createCheckpoint();
  runScript(`rm a; ${command}`);
  await undo();
  expect(runScript("cat a data/x")).toBe("a\nkept\n");
});

test("an undo that overwrites a file that is now ignored can be undone", async () => {
  const { createCheckpoint, runScript, undo } = createProject(`${COMMIT_SCRIPT}; echo old > b`);
  await createCheckpoint();
  runScript("echo b > .gitignore; echo new > b");
  await undo();
  expect(runScript("cat b")).toBe("old\n");
  await undo();
  expect(runScript("cat b")).toBe("new\n");
});

test("a tracked file is still captured when it becomes ignored, and when it is recreated", async () => {
  const { createCheckpoint, runScript, undo } = createProject(`mkdir d; echo x > d/x; ${COMMIT_SCRIPT}`);
  for (const script of [":", "echo x > d/.gitignore", "rm d/x", "echo edited > d/x"]) {
    runScript(script);
    await createCheckpoint();
  }
  runScript("git checkout -- .");
  await undo();
  expect(runScript("cat d/x")).toBe("edited\n");
});

test("undo keeps a repository that was created since", async () => {
  const { createCheckpoint, runScript, undo } = createProject(COMMIT_SCRIPT);
  await createCheckpoint();
  runScript(`rm a; mkdir lib; cd lib; ${COMMIT_SCRIPT}`);
  expect(await undo()).toMatchObject({ changeCount: 1, skipped: [{ path: "lib", reason: "new-repository" }] });
});

test("a call's target is captured even if only a global pattern ignores it", async () => {
  const { root, checkpoints, runScript, undo } = createProject(
    `${COMMIT_SCRIPT}; echo notes > ~/ignore; git config --global core.excludesFile '~/ignore'; mkdir notes; echo x > notes/x`,
  );
  await checkpoints.createCheckpoint({ trigger: "destructive", command: "rm" }, [join(root, "notes")]);
  runScript("rm -r notes");
  await undo();
  expect(runScript("cat notes/x")).toBe("x\n");
});

test("an ignored file that a call overwrites is captured", async () => {
  const { root, checkpoints, runScript, undo } = createProject();
  await checkpoints.createCheckpoint({ trigger: "destructive", command: "cp" }, [`${root}/ignored/cache`]);
  runScript("echo replaced > ignored/cache; echo new > ignored/new");
  await undo();
  expect(runScript("cat ignored/*")).toBe("cache\nnew\n");
  await undo();
  expect(runScript("cat ignored/*")).toBe("replaced\nnew\n");
});

test("undo neither writes through an ignored symlink nor replaces a directory of ignored files", async () => {
  const { home, createCheckpoint, runScript, undo } = createProject(
    `${COMMIT_SCRIPT}; mkdir d; echo x > d/x; echo f > f`,
  );
  await createCheckpoint();
  runScript("rm -r d f; ln -s ~ d; mkdir f; echo kept > f/log; printf 'd\\nlog\\n' > .gitignore");
  expect((await undo()).skipped).toEqual(["d/x", "f"].map((path) => ({ path, reason: "obstructed" })));
  expect([existsSync(join(home, "x")), runScript("cat f/log")]).toEqual([false, "kept\n"]);
});

test("a file over the size limit is listed as omitted, and an undo does not change it", async () => {
  const growScript = (name) => `truncate -s ${MAX_CHECKPOINT_FILE_BYTES + 1} ${name}`;
  const { root, createCheckpoint, runScript, undo } = createProject(`${COMMIT_SCRIPT}; ${growScript("large")}`);
  expect((await createCheckpoint()).omitted).toEqual([{ path: "large", reason: "too-large" }]);
  runScript(`echo small > large; ${growScript("a")}; touch new`);
  expect(await undo()).toMatchObject({ changes: [{ name: "new" }], skipped: [{ path: "large" }, { path: "a" }] });
  expect(["large", "a"].map((name) => statSync(join(root, name)).size)).toEqual([6, MAX_CHECKPOINT_FILE_BYTES + 1]);
});

test("an undo in one worktree does not change another worktree", async () => {
  const { root, home, runScript, createCheckpoint } = createProject(
    `${COMMIT_SCRIPT}; git worktree add -q tree; git branch old`,
  );
  expect((await createCheckpoint()).omitted).toEqual([{ path: "tree", reason: "worktree" }]);
  const worktree = join(root, "tree");
  const checkpoints = new ProjectCheckpoints({ root: worktree, home, store: new Store(join(home, "other")) });
  const runInWorktree = createScriptRunner(worktree, home);
  runInWorktree("echo b > a; git commit -qam b; echo staged > a; git add a");
  await checkpoints.createCheckpoint({ trigger: "destructive", command: "git reset" });
  runScript("echo c > a; git commit -qam c; echo d > a; git stash -q; git branch new");
  const expected = runInWorktree(GIT_STATE_SCRIPT);
  runInWorktree("git reset --hard HEAD~; git branch -D old");
  await checkpoints.restoreCheckpoint({});
  expect(runInWorktree(GIT_STATE_SCRIPT)).toBe(expected);
});

test("a store within the project is not captured", async () => {
  const { root, home } = createProject(COMMIT_SCRIPT);
  const checkpoints = new ProjectCheckpoints({ root, home, store: new Store(join(root, "store")) });
  const label = { trigger: "sandbox", command: "x" };
  const { checkpointId } = await checkpoints.createCheckpoint(label);
  expect(await checkpoints.createCheckpoint(label)).toMatchObject({ checkpointId });
});

test("two processes can use one store at once", async () => {
  const { root, home, store, checkpoints, runScript, readState, undo } = createProject();
  const instances = [checkpoints, checkpoints, new ProjectCheckpoints({ root, home, store })];
  const expected = readState();
  const created = await Promise.all(
    instances.map((each) => each.createCheckpoint({ trigger: "sandbox", command: "x" })),
  );
  for (const { checkpointId } of created) {
    runScript("git reset --hard; git clean -fd");
    await undo({ checkpointId });
    expect(readState()).toEqual(expected);
  }
});

test("pruning applies the limits of count, size and age, and keeps the rest restorable", async () => {
  const { store, checkpoints, createCheckpoint, runScript, undo } = createProject(COMMIT_SCRIPT);
  const listCommands = async () => (await checkpoints.listCheckpoints()).map(({ command }) => command);
  const prune = (limits) => pruneStore(store, { ...RETENTION_LIMITS, gracePeriodMs: 0, ...limits });
  const hasContent = (text) =>
    runScript(`git --git-dir ~/store cat-file -e $(echo ${text} | git hash-object --stdin) && echo y || :`) !== "";
  for (const text of ["0", "1", "2", "3"]) {
    runScript(`echo ${text} > a; git add a`);
    await createCheckpoint(text, text === "0" ? "destructive" : "sandbox");
  }
  await prune({ maxCount: 2 });
  expect([await listCommands(), hasContent("1"), hasContent("2")]).toEqual([["3", "2", "0"], false, true]);
  await undo({ checkpointId: (await checkpoints.listCheckpoints())[2].checkpointId });
  expect(runScript("cat a; git show :a")).toBe("0\n0\n");
  await prune({ maxBytes: 1 });
  expect(await listCommands()).toHaveLength(2);
  await prune({ maxAgeMs: 0, gracePeriodMs: -1000 });
  expect(existsSync(store.directory)).toBe(false);
});

test("selectChangedFiles returns the tracked files whose stat data differs from the index", () => {
  const { project, home } = createTestProject();
  const script =
    "rm -r .git; git init -q; git add a.txt b.txt README.md; echo more >> a.txt; touch -t 200101010000 b.txt";
  createScriptRunner(project, home)(script);
  const paths = ["a.txt", "b.txt", "README.md", "file.json"].map((name) => join(project, name));
  expect(selectChangedFiles(paths)).toEqual(paths.slice(0, 2));
});
