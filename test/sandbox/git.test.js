import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSandboxEnvironment } from "./support.js";

const profile = "git";

async function createRepository(options) {
  const environment = await createSandboxEnvironment(options);
  const { write, runGit } = environment;
  write("README", "first\n");
  runGit("add", "-A");
  runGit("commit", "-qm", "First");
  chmodSync(write(".git/hooks/pre-commit", "#!/bin/sh\necho hook ran; cat ~/notes.txt 2>/dev/null; true\n"), 0o755);
  write(join(environment.home, "notes.txt"), "private\n");
  return environment;
}

const listCommittedChanges = (runGit, revision = "HEAD") =>
  runGit("show", "--name-status", "--format=", revision).trim().split("\n");

test("add and commit run a confined hook, and record neither hidden files nor their removal", async () => {
  const files = { "test/fixture.key": "committed\n", "private/report": "denied\n", "private.txt": "denied\n" };
  const { runSandboxed, listSucceeding, runGit, write } = await createRepository({
    files,
    permissions: { deny: ["Read(/private/**)", "Read(/private.txt)"] },
  });
  write(".env", "secret\n");
  write("new.txt", "new\n");
  const result = await runSandboxed("echo second > README && git add -A && git commit -qam Second", { profile });
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining("hook ran") });
  expect(result.stderr).not.toContain("private\n");
  expect(listCommittedChanges(runGit)).toEqual(["M\tREADME", "A\tnew.txt"]);
  expect(await runSandboxed("echo third > README && git stash -q && git stash pop -q", { profile })).toMatchObject({
    code: 0,
  });
  expect(
    await listSucceeding(["grep committed test/fixture.key", "grep -r denied private.txt private", "git add -f .env"], {
      profile,
    }),
  ).toEqual([]);
  expect(runGit("status", "--porcelain")).toBe(" M README\n?? .env\n");
});

test("switch and stash work, also when they create a protected file", async () => {
  const { runSandboxed, runGit, write, read } = await createRepository();
  runGit("switch", "-qc", "feature");
  write(".vscode/settings.json", "{}");
  runGit("add", "-A");
  runGit("commit", "-qnm", "Add settings");
  runGit("switch", "-q", "main");
  const command = "echo changed > README && git stash -q && git switch -q feature && git stash pop -q";
  expect(await runSandboxed(command, { profile })).toMatchObject({ code: 0, stderr: "" });
  expect([read("README"), read(".vscode/settings.json")]).toEqual(["changed\n", "{}"]);
});

test("clean and stash skip the placeholder of a missing settings directory", async () => {
  const { runSandboxed, runGit, project } = await createRepository();
  const commands = ["clean -fd", "clean -fdx", "clean -fdX", "stash -u", "stash -a", "add -A", "stash"];
  const script = commands.map((command) => `touch new.txt && git ${command}`).join(" && ");
  expect(await runSandboxed(`test -d .permd && ${script}`, { profile })).toMatchObject({ code: 0 });
  expect(runGit("stash", "show", "--name-only")).toBe("new.txt\n");
  expect([runGit("status", "--porcelain"), existsSync(join(project, ".permd"))]).toEqual(["", false]);
});

test("git's configuration and hooks stay protected", async () => {
  const { listSucceeding, project } = await createRepository();
  const blocked = [
    "git config core.pager cat",
    "echo x > .git/hooks/post-commit",
    "mv .git/hooks .git/old",
    "mv .git moved",
  ];
  expect(await listSucceeding([...blocked, "git tag v1"], { profile })).toEqual(["git tag v1"]);
  await listSucceeding(["echo .. > .git/commondir"], { profile });
  expect(existsSync(join(project, ".git/commondir"))).toBe(false);
  expect(await listSucceeding(["git tag v2", "git log", "git status"])).toEqual(["git log", "git status"]);
});

test.each(["../linked", ".claude/worktrees/linked"])("commit works in the worktree %s", async (path) => {
  const { runSandboxed, listSucceeding, runGit, client, project } = await createRepository();
  runGit("worktree", "add", "-q", path);
  const cwd = join(project, path);
  const options = { profile, cwd, session: await client.createSession({ cwd }) };
  expect(await runSandboxed("echo x > new.txt && git add . && git commit -qm Linked", options)).toMatchObject({
    code: 0,
    stderr: "hook ran\n",
  });
  expect(listCommittedChanges(runGit, "linked")).toEqual(["A\tnew.txt"]);
  const blocked = [
    `echo x > ${project}/README`,
    "echo x > .git",
    `echo x > ${project}/.git/worktrees/linked/commondir`,
  ];
  expect(await listSucceeding(blocked, options)).toEqual([]);
  expect(await listSucceeding([blocked[0], "touch file"], { ...options, profile: "deny-only" })).toEqual([
    "touch file",
  ]);
});

test("a session in a subdirectory commits without losing the rest of the work tree", async () => {
  const { runSandboxed, runGit, client, project } = await createRepository({ files: { "app/file": "first\n" } });
  const cwd = join(project, "app");
  await runSandboxed("echo second > file && git commit -qam Second", {
    profile,
    cwd,
    session: await client.createSession({ cwd }),
  });
  expect(listCommittedChanges(runGit)).toEqual(["M\tapp/file"]);
});

test("edits to a hidden tracked file are neither committed nor lost", async () => {
  const { runSandboxed, runGit, write, read } = await createRepository({
    files: { "a.key": "first\n", "b.key": "first\n" },
  });
  write("a.key", "other\n");
  write("b.key", "longer edit\n");
  await runSandboxed("echo second > README; git add -A; git commit -qam Second; git stash; git checkout -- .", {
    profile,
  });
  expect(listCommittedChanges(runGit)).toEqual(["M\tREADME"]);
  expect([read("a.key"), read("b.key")]).toEqual(["other\n", "longer edit\n"]);
  expect(runGit("status", "--porcelain")).toBe(" M a.key\n M b.key\n");
});

test.each(["loose", "packed"])("code cannot read %s versions of hidden files, and git still works", async (storage) => {
  const { listSucceeding, runGit, write } = await createRepository({
    files: { "private/report": "old\n", ".env": "secret\n" },
    permissions: { deny: ["Read(/private/**)"] },
  });
  write("private/report", "new\n");
  write("README", "second\n");
  runGit("rm", "-q", "--cached", ".env");
  runGit("commit", "-qnam", "Second");
  runGit("tag", "-am", "Version", "v1");
  if (storage === "packed") runGit("gc", "--quiet");
  write("private/staged", "staged\n");
  runGit("add", "private/staged");
  const denied = ["HEAD:private/report", "HEAD~:private/report", ":private/staged"].map((name) => `git show ${name}`);
  const secret = "git show HEAD~:.env";
  const working = ["git describe --dirty", "git status", "git log", "git diff HEAD~ -- README"];
  const commands = [...denied, secret, ...working];
  expect(await listSucceeding(commands)).toEqual(working);
  const tag = "git tag -am Version v2";
  expect(await listSucceeding([...commands, tag], { profile: "deny-only" })).toEqual([secret, ...working, tag]);
  await listSucceeding(["git gc --prune=now", "git prune-packed", "git prune"], { profile: "deny-only" });
  runGit("fsck", "--full");
  expect(runGit("show", "v2:private/report", ":private/staged")).toBe("new\nstaged\n");
});

test("confined git does not report a hidden tracked file as changed", async () => {
  const { runUnseen, runGit, write } = await createRepository({
    files: { "test/fixture.key": "committed\n", "private/report": "denied\n" },
    permissions: { deny: ["Read(/private/**)"] },
  });
  runGit("tag", "-am", "Version", "v1");
  expect(await runUnseen("git describe --dirty")).toMatchObject({ stdout: "v1\n", stderr: "" });
  write("README", "second\n");
  expect(await runUnseen("git status --short && git diff --numstat")).toMatchObject({
    stdout: " M README\n1\t1\tREADME\n",
    stderr: "",
  });
});
