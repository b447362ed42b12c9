// Tests that a session keeps its project's rules wherever the agent moves.
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCommandOverrides, installSharedHook } from "../support/hooks.js";
import { connectApprover } from "../support/permd.js";
import { addWorktree } from "../support/worktree.js";

const RULES = { permissions: { deny: ["Edit(/private/**)", "Read(./notes.txt)", "Bash(make deploy)"] } };

test("Codex's cwd is where a command runs, and never changes the session's project", async () => {
  const environment = await installSharedHook("codex");
  const { root, project } = environment;
  environment.write(".permd/settings.json", RULES);
  const checkCommand = (command, cwd, options, session_id = "first") =>
    environment.getHookBehavior(
      environment.loadPayload("Bash", { ...createCommandOverrides(command), cwd, session_id }),
      options,
    );
  expect(await checkCommand("make deploy", root)).toBe("deny");
  expect(await checkCommand("cat project/notes.txt", root)).toBe("deny");
  expect(await checkCommand("cat notes.txt", root)).toBe("pass");
  await checkCommand("ls src", project);
  expect(environment.readAuditLog().at(-1)).toMatchObject({ event: "decision", behavior: "allow" });

  // A shell profile can change the directory of the hook's process.
  const start = { hook_event_name: "SessionStart", session_id: "second", cwd: project };
  expect(await environment.startHook(start, { cwd: root }).done).toMatchObject({ code: 0, stdout: "" });
  expect(await checkCommand("make deploy", root, { cwd: root }, "second")).toBe("deny");
  await environment.runHook({ ...start, cwd: root }, { cwd: root });
  expect(await checkCommand("make deploy", root, { cwd: root }, "second")).toBe("pass");
});

test("path rules apply in a worktree, and no other session root becomes the safe zone", async () => {
  const environment = await installSharedHook("claude");
  const { root, project } = environment;
  environment.write(".permd/settings.json", RULES);
  const [nested, sibling] = [".claude/worktrees/a", "../b"].map((path) => addWorktree(environment, path));
  const other = join(root, "other");
  environment.write(join(other, ".permd/settings.json"), { permissions: { deny: ["Edit(/locked/**)"] } });
  const checkWrite = (file_path, fields) =>
    environment.getHookBehavior(
      environment.loadPayload("Write", { permission_mode: "acceptEdits", tool_input: { file_path }, ...fields }),
      { env: { CLAUDE_PROJECT_DIR: project } },
    );
  const moveTo = (directory) => ({ cwd: directory, session_root_dir: directory });
  const cases = [
    [`${nested}/private/a`, moveTo(nested), "deny"],
    [`${nested}/src/a`, moveTo(nested), "allow"],
    [`${project}/private/a`, moveTo(nested), "deny"],
    [`${sibling}/private/a`, moveTo(sibling), "deny"],
    [`${sibling}/src/a`, moveTo(sibling), "allow"],
    [`${sibling}/private/a`, { cwd: sibling, agent_id: "a" }, "deny"],
    [`${sibling}/private/a`, { cwd: sibling }, "deny"],
    [`${sibling}/src/a`, { cwd: sibling }, "pass"],
    [`${project}/src/a`, { cwd: sibling }, "allow"],
    [`${nested}/private/a`, {}, "deny"],
    [`${other}/locked/a`, moveTo(other), "deny"],
    [`${other}/a`, moveTo(other), "pass"],
    [`${project}/src/a`, moveTo(project), "allow"],
  ];
  for (const [path, fields, expected] of cases)
    expect(await checkWrite(path, fields), JSON.stringify([path, fields])).toBe(expected);
});

test("a session that starts in a worktree, or in a nested repository, gains no other safe zone", async () => {
  const environment = await installSharedHook("claude");
  const [first, second] = ["../first", "../second"].map((path) => addWorktree(environment, path));
  const other = join(environment.write("../other/a", ""), "..");
  const nested = join(environment.write("nested/.git/HEAD", "ref: refs/heads/main\n"), "../..");
  const checkWrite = (project, root) =>
    environment.getHookBehavior(
      environment.loadPayload("Write", {
        permission_mode: "acceptEdits",
        tool_input: { file_path: join(root, "a") },
        cwd: root,
        session_root_dir: root,
      }),
      { env: { CLAUDE_PROJECT_DIR: project } },
    );
  expect(await checkWrite(first, second)).toBe("allow");
  expect(await checkWrite(first, other)).toBe("pass");
  expect(await checkWrite(nested, second)).toBe("pass");
});

test("an answer in another directory is saved in the session's own project", async () => {
  const environment = await installSharedHook("claude");
  const other = join(environment.root, "other");
  environment.write(join(other, ".permd/settings.json"), { permissions: { deny: ["Bash(make clean)"] } });
  const checkCommand = (command, fields) =>
    environment.getHookBehavior(
      environment.loadPayload("Bash", {
        ...createCommandOverrides(command),
        cwd: other,
        session_root_dir: other,
        ...fields,
      }),
      { env: { CLAUDE_PROJECT_DIR: environment.project } },
    );
  const approver = await connectApprover(environment);
  const behavior = checkCommand("frobnicate", { hook_event_name: "PermissionRequest" });
  await approver.answerPrompt(await approver.waitForPrompt(), "always");
  expect(await behavior).toBe("allow");
  expect(environment.read(".permd/settings.local.json")).toContain("frobnicate");
  expect([await checkCommand("frobnicate"), await checkCommand("make clean")]).toEqual(["allow", "deny"]);
});

test("a session's deny rules and chosen mode still apply in a worktree", async () => {
  const environment = await installSharedHook("claude");
  const worktree = addWorktree(environment, "../feature");
  const checkCommand = (command, directory) =>
    environment.getHookBehavior(
      environment.loadPayload("Bash", {
        ...createCommandOverrides(command, "bypassPermissions"),
        cwd: directory,
        session_root_dir: directory,
      }),
      { env: { CLAUDE_PROJECT_DIR: environment.project } },
    );
  await checkCommand("ls", environment.project);
  const client = await environment.connectClient();
  const [{ sessionId }] = (await client.request("listSessions", {})).sessions;
  const applyUpdate = (update) =>
    client.request("applyDecision", {
      sessionId,
      decision: { behavior: "allow", updates: [{ ...update, destination: "session" }] },
    });
  expect(await checkCommand("make", worktree)).toBe("allow");
  await applyUpdate({ type: "addRules", behavior: "deny", rules: ["Bash(make)"] });
  expect(await checkCommand("make", worktree)).toBe("deny");
  await applyUpdate({ type: "setMode", mode: "plan" });
  expect(await checkCommand("echo a > a.txt", worktree)).toBe("deny");
});

test("a skill's inline command is denied by a deny rule or an unanswered ask, and otherwise deferred to Claude Code", async () => {
  const environment = await installSharedHook("claude", {
    permissions: { deny: ["Bash(rm *)"], ask: ["Bash(git push)"] },
  });
  const createPayload = (command) =>
    environment.loadPayload("Bash", { ...createCommandOverrides(command), hook_event_name: "PreSkillShellCommand" });
  const { stdout } = await environment.startHook(createPayload("rm a")).done;
  expect(JSON.parse(stdout).hookSpecificOutput).toMatchObject({
    hookEventName: "PreSkillShellCommand",
    permissionDecision: "deny",
  });
  for (const [command, expected] of Object.entries({ "git push": "deny", make: "pass", ls: "pass" }))
    expect(await environment.getHookBehavior(createPayload(command)), command).toBe(expected);
});
