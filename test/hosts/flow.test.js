// Tests which verdicts the hook returns to the agent, and which calls it defers to the agent's own permission flow.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createCommandOverrides, installSharedHook } from "../support/hooks.js";

const ASK_PUSH = { permissions: { ask: ["Bash(git push *)"] } };

test("with no matching rule the hook defers to the agent, using the agent's mode rather than defaultMode", async () => {
  const environment = await installSharedHook("claude", { permissions: { defaultMode: "bypassPermissions" } });
  const checkMake = (mode, name = "Bash") =>
    environment.getHookBehavior(environment.loadPayload(name, createCommandOverrides("make", mode)));
  for (const mode of ["default", "acceptEdits", "plan", "dontAsk", "auto", "new"])
    expect(await checkMake(mode)).toBe("pass");
  expect(await environment.getHookBehavior(environment.loadPayload("Bash", { permission_mode: undefined }))).toBe(
    "pass",
  );
  expect(await checkMake("bypassPermissions")).toBe("allow");
  expect(await checkMake("bypassPermissions", "Bash.PermissionRequest")).toBe("pass");
});

test("a classifier that gives no verdict makes the agent ask", async () => {
  const environment = await installSharedHook("claude");
  const server = createServer((_, response) => response.writeHead(500).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  environment.writeUserSettings({ classifier: { baseUrl: `http://127.0.0.1:${server.address().port}`, model: "m" } });
  expect(
    await environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides("make", "auto"))),
  ).toBe("ask");
  expect(JSON.stringify(environment.readAuditLog())).toContain("classifier-failed");
});

test("a session that started in bypass approves nothing after the agent leaves that mode", async () => {
  const environment = await installSharedHook("claude");
  expect(
    await environment.getHookBehavior(
      environment.loadPayload("Bash", createCommandOverrides("make", "bypassPermissions")),
    ),
  ).toBe("allow");
  expect(
    await environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides("make", "plan"))),
  ).toBe("pass");
});

test("a bypass mode disabled by settings is not honoured, and allowed calls still run", async () => {
  const settings = { permissions: { disableBypassPermissionsMode: "disable" } };
  const [claude, codex] = [await installSharedHook("claude", settings), await installSharedHook("codex", settings)];
  expect(
    await claude.getHookBehavior(claude.loadPayload("Bash", createCommandOverrides("make", "bypassPermissions"))),
  ).toBe("ask");
  expect(await claude.getHookBehavior(claude.loadPayload("Bash", createCommandOverrides("make")))).toBe("pass");
  expect(
    await codex.getHookBehavior(codex.loadPayload("Bash", createCommandOverrides("make", "bypassPermissions"))),
  ).toBe("deny");
  expect(
    await codex.getHookBehavior(codex.loadPayload("Bash", createCommandOverrides("cat a.txt", "bypassPermissions"))),
  ).toBe("pass");
});

test("plan mode defers writes to the agent's plan and memory files to the agent", async () => {
  const environment = await installSharedHook("claude");
  environment.write(".claude/settings.json", { plansDirectory: "./docs/plans" });
  const checkWrite = (file_path) =>
    environment.getHookBehavior(
      environment.loadPayload("Write", { permission_mode: "plan", tool_input: { file_path } }),
    );
  expect(await checkWrite(join(environment.home, ".claude/plans/a.md"))).toBe("pass");
  expect(await checkWrite(join(environment.home, ".claude/projects/p/memory/MEMORY.md"))).toBe("pass");
  expect(await checkWrite(join(environment.project, "docs/plans/a.md"))).toBe("pass");
  expect(
    await environment.getHookBehavior(
      environment.loadPayload("Bash", createCommandOverrides("echo x >> ~/.claude/plans/b.md", "plan")),
    ),
  ).toBe("pass");
  expect(await checkWrite(join(environment.home, ".claude/plans/../CLAUDE.md"))).toBe("deny");
  expect(
    await environment.getHookBehavior(
      environment.loadPayload("Bash", createCommandOverrides("echo x > a.txt", "plan")),
    ),
  ).toBe("pass");
  expect(
    await environment.getHookBehavior(
      environment.loadPayload("Bash.PermissionRequest", createCommandOverrides("echo x > a.txt", "plan")),
    ),
  ).toBe("deny");
  expect(
    await environment.getHookBehavior(
      environment.loadPayload("Bash", createCommandOverrides("echo x > .claude/settings.json", "plan")),
    ),
  ).toBe("deny");
  expect(await checkWrite(join(environment.project, "README.md"))).toBe("deny");
});

test("the session directory is the project root, regardless of the shell's cwd", async () => {
  const environment = await installSharedHook("claude", { permissions: { deny: ["Read(./private.txt)"] } });
  const options = { env: { CLAUDE_PROJECT_DIR: environment.project } };
  const checkFromRoot = (command) =>
    environment.getHookBehavior(
      environment.loadPayload("Bash", { ...createCommandOverrides(command), cwd: environment.root }),
      options,
    );
  expect(await checkFromRoot("cat project/private.txt")).toBe("deny");
  expect(await checkFromRoot("cat project/a.txt")).toBe("allow");
  expect(await checkFromRoot("cat a.txt")).toBe("pass");
});

test("no rule approves leaving the sandbox", async () => {
  const environment = await installSharedHook("claude", { permissions: { allow: ["Bash"], deny: ["Bash(rm *)"] } });
  const checkUnsandboxed = (name, command) =>
    environment.getHookBehavior(
      environment.loadPayload(name, { tool_input: { command, dangerouslyDisableSandbox: true } }),
    );
  expect([await checkUnsandboxed("Bash", "ls"), await checkUnsandboxed("Bash.PermissionRequest", "ls")]).toEqual([
    "pass",
    "pass",
  ]);
  expect(await checkUnsandboxed("Bash", "rm a")).toBe("deny");
  const dontAskPayload = { permission_mode: "dontAsk", tool_input: { command: "ls", dangerouslyDisableSandbox: true } };
  expect(await environment.getHookBehavior(environment.loadPayload("Bash.PermissionRequest", dontAskPayload))).toBe(
    "deny",
  );
});

test("Claude Code's Grep prints only file names unless output_mode is content", async () => {
  const environment = await installSharedHook("claude");
  environment.write("server.key", "x");
  const checkGrep = (inputFields) =>
    environment.getHookBehavior(
      environment.loadPayload("Read", { tool_name: "Grep", tool_input: { pattern: "x", ...inputFields } }),
    );
  expect([await checkGrep(), await checkGrep({ output_mode: "content" })]).toEqual(["allow", "ask"]);
});

test("Qwen Code is not made to prompt again after its own prompt", async () => {
  const environment = await installSharedHook("qwen", ASK_PUSH);
  const sendHookEvent = (name) =>
    environment.getHookBehavior(
      environment.loadPayload(name, { ...createCommandOverrides("git push"), session_id: "s" }),
    );
  expect(await sendHookEvent("run_shell_command.PermissionRequest")).toBe("ask");
  expect([await sendHookEvent("run_shell_command"), await sendHookEvent("run_shell_command")]).toEqual(["pass", "ask"]);
});

test.each([
  ["claude", "Bash", undefined],
  ["qwen", "run_shell_command", "directory"],
  ["gemini", "run_shell_command", "dir_path"],
])("%s's command cwd comes only from the field that the agent uses", async (agent, name, cwdField) => {
  const environment = await installSharedHook(agent, { permissions: { deny: ["Read(/private.txt)"] } });
  for (const field of ["directory", "dir_path", "workdir", "working_directory", "cwd"]) {
    const tool_input = { command: "cat private.txt", [field]: join(environment.project, "src") };
    expect(await environment.getHookBehavior(environment.loadPayload(name, { tool_input })), field).toBe(
      field === cwdField ? "allow" : "deny",
    );
  }
});

test("a prompt for editing a file is not reused for reading it", async () => {
  const environment = await installSharedHook("qwen", { permissions: { ask: ["Read(notes.txt)"] } });
  const call = {
    session_id: "s",
    permission_mode: "default",
    tool_input: { file_path: join(environment.project, "notes.txt") },
  };
  await environment.runHook(environment.loadPayload("edit", { ...call, hook_event_name: "PermissionRequest" }));
  expect(await environment.getHookBehavior(environment.loadPayload("read_file", call))).toBe("ask");
});

test.each(["session_id", "cwd"])("deny rules still apply to a payload without %s", async (field) => {
  const environment = await installSharedHook("claude");
  environment.write(".permd/settings.json", { permissions: { deny: ["Read(./private.txt)"] } });
  const sendHookEvent = (command) =>
    environment.getHookBehavior(
      environment.loadPayload("Bash", { ...createCommandOverrides(command), [field]: undefined }),
    );
  expect([await sendHookEvent("cat private.txt"), await sendHookEvent("make")]).toEqual(["deny", "pass"]);
});

test("a Copilot CLI session resumed in another project uses that project's rules", async () => {
  const environment = await installSharedHook("copilot");
  environment.write(join(environment.root, "other/.permd/settings.json"), { permissions: { deny: ["Bash(touch *)"] } });
  expect(await environment.getHookBehavior(environment.loadPayload("bash"))).toBe("pass");
  expect(
    await environment.getHookBehavior(environment.loadPayload("bash", { cwd: join(environment.root, "other") })),
  ).toBe("deny");
});

test("a session resumed in another project keeps its deny rules", async () => {
  const environment = await installSharedHook("copilot");
  await environment.getHookBehavior(environment.loadPayload("bash"));
  const client = await environment.connectClient();
  const { sessions } = await client.request("listSessions", {});
  const { sessionId } = sessions.findLast(({ cwd }) => cwd === environment.project);
  const updates = [{ type: "addRules", behavior: "deny", rules: ["Bash(touch *)"], destination: "session" }];
  await client.request("applyDecision", { sessionId, decision: { behavior: "allow", updates } });
  expect(await environment.getHookBehavior(environment.loadPayload("bash", { cwd: environment.home }))).toBe("deny");
});

test("a subagent inherits its parent's plan mode until the parent leaves it", async () => {
  const environment = await installSharedHook("claude");
  const checkWrite = (permission_mode, agent_id) =>
    environment.getHookBehavior(
      environment.loadPayload("Write", { permission_mode, agent_id, tool_input: { file_path: "a.txt" } }),
    );
  expect([await checkWrite("plan"), await checkWrite("acceptEdits", "a")]).toEqual(["deny", "deny"]);
  expect([await checkWrite("default"), await checkWrite("acceptEdits", "a")]).toEqual(["pass", "allow"]);
  expect([await checkWrite("plan", "a"), await checkWrite("default")]).toEqual(["deny", "pass"]);
});

test("a guard's prompt for a call that leaves the sandbox gives both reasons", async () => {
  const environment = await installSharedHook("codex");
  const { reason } = await environment.runHook(
    environment.loadPayload("Bash.PermissionRequest", createCommandOverrides("rm -rf /")),
  );
  expect(reason).toMatch(/could remove all.*outside the agent's sandbox/);
});

test("no rule approves Copilot CLI's request to leave its sandbox", async () => {
  const environment = await installSharedHook("copilot", { permissions: { allow: ["Bash(make)"] } });
  const sendHookEvent = (toolArgs) =>
    environment.getHookBehavior(environment.loadPayload("bash", { toolArgs: { command: "make", ...toolArgs } }));
  expect([await sendHookEvent({}), await sendHookEvent({ requestSandboxBypass: true })]).toEqual(["allow", "pass"]);
});

test("path rules apply to a patch that Codex applies from its shell", async () => {
  const environment = await installSharedHook("codex", { permissions: { deny: ["Edit(/locked/**)"] } });
  const createPatch = (path) => `*** Begin Patch\n*** Delete File: ${path}\n*** End Patch`;
  const sendHookEvent = (command) =>
    environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides(command)));
  expect(await sendHookEvent(`echo hi; apply_patch <<'E'\n${createPatch("locked/x")}\nE`)).toBe("deny");
  expect(await sendHookEvent(`cd locked && apply_patch '${createPatch("x")}'`)).toBe("deny");
  expect(await sendHookEvent(`cat <<'E' | apply_patch\n${createPatch(".codex/hooks.json")}\nE`)).toBe("deny");
  expect(await sendHookEvent(`apply_patch <<'E'\n${createPatch("src/x")}\nE`)).toBe("pass");
});

test("Gemini CLI's read_many_files is evaluated from each pattern's base directory, case-insensitively", async () => {
  const environment = await installSharedHook("gemini", { permissions: { deny: ["Read(/private/*.txt)"] } });
  for (const file of ["private/a.txt", "private/b.md", "src/c.txt"]) environment.write(file, "");
  const checkReadMany = (...include) =>
    environment.getHookBehavior(
      environment.loadPayload("read_file", { tool_name: "read_many_files", tool_input: { include } }),
    );
  const matchingPatterns = [
    "private/*.txt",
    `${environment.project}/private/**`,
    "src/../private/*.TXT",
    "*/../private/*",
    "{src,/x}/*",
  ];
  for (const pattern of matchingPatterns) expect(await checkReadMany("src/*.md", pattern), pattern).toBe("ask");
  expect([await checkReadMany("src/**/*.txt"), await checkReadMany("private/*.{md,js}", "src/*.js")]).toEqual([
    "allow",
    "allow",
  ]);
  for (const pattern of ["..{,}/elsewhere/a", ".{.,x}/elsewhere/a"])
    expect(await checkReadMany(pattern), pattern).not.toBe("allow");
  expect(await checkReadMany(`${environment.root}/elsewhere/*`)).toBe("pass");
  expect(await checkReadMany("app/[...slug]/page.tsx", "report (1).txt")).toBe("allow");
  expect([await checkReadMany("private/a (1).txt"), await checkReadMany("private/[id].txt")]).toEqual(["deny", "deny"]);
});

test("the first subagent to call does not set the mode of the others", async () => {
  const environment = await installSharedHook("claude");
  const checkWrite = (permission_mode, agent_id) =>
    environment.getHookBehavior(
      environment.loadPayload("Write", { permission_mode, agent_id, tool_input: { file_path: "a.txt" } }),
    );
  expect([await checkWrite("plan", "a"), await checkWrite("acceptEdits", "b")]).toEqual(["deny", "allow"]);
});
