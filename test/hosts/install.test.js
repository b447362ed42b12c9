import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { AGENT_NAMES } from "../../src/hosts/agents.ts";
import { getHookStatus, listHookStatuses } from "../../src/hosts/install/status.ts";
import { linkRuntime, parseHookReply } from "../support/hooks.js";
import { createBashCall, createTestEnvironment } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const NO_AGENTS_ENV = { PATH: "/nowhere" };
const USER_SETTINGS_TEXT = `{
\t// mine
\t"model": "x",
\t"hooks": {
\t\t"PreToolUse": [
\t\t\t{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "mine.sh" }] } // kept
\t\t]
\t},
\t"last": 1
}
`;

function createEnvironmentWithRuntime(env) {
  const environment = createSharedEnvironment(env);
  linkRuntime(environment);
  return environment;
}

test("install preserves the rest of the file, is idempotent, and is reverted by uninstall", async () => {
  const environment = createTestEnvironment();
  const realPath = environment.write(join(environment.root, "dotfiles/claude.json"), USER_SETTINGS_TEXT);
  const symlinkPath = join(environment.home, ".claude/settings.json");
  chmodSync(realPath, 0o600);
  mkdirSync(join(environment.home, ".claude"));
  symlinkSync(realPath, symlinkPath);

  expect(await environment.run(["install", "claude"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Restart"),
  });
  const installedText = environment.read(realPath);
  expect(installedText).toMatch(/\/\/ mine[^]*mine\.sh[^]*\/\/ kept[^]*claude\.sh[^]*PermissionRequest[^]*"last"/);
  expect([lstatSync(symlinkPath).isSymbolicLink(), statSync(realPath).mode & 0o777]).toEqual([true, 0o600]);
  expect((await environment.run(["install", "claude"])).stdout).toContain("already installed");
  expect(environment.read(realPath)).toBe(installedText);

  await environment.run(["uninstall", "claude"]);
  expect(environment.read(realPath)).toBe(USER_SETTINGS_TEXT);
  expect((await environment.run(["uninstall", "claude"])).stdout).toContain("not installed");
});

test("every agent can be installed and uninstalled, and reports its status", async () => {
  const environment = createTestEnvironment(NO_AGENTS_ENV);
  const listInstalledAgents = () =>
    listHookStatuses(environment.env).flatMap(({ agent, isInstalled }) => (isInstalled ? [agent] : []));
  expect((await environment.runInProcess(["install", ...AGENT_NAMES])).stdout).toContain("/hooks, and trust");
  expect(listInstalledAgents()).toEqual(AGENT_NAMES);
  expect(listHookStatuses(environment.env).flatMap(({ problems }) => problems)).toEqual([]);
  expect(JSON.parse(environment.read(join(environment.home, ".permd/settings.json")))).toEqual({
    settingsDirs: [".permd", ".claude", ".qwen"],
  });
  await environment.runInProcess(["uninstall"]);
  expect(listInstalledAgents()).toEqual([]);
  expect(readdirSync(join(environment.home, ".permd/hooks"))).toEqual([]);
  expect(readdirSync(join(environment.home, ".copilot/hooks"))).toEqual([]);
  expect(JSON.parse(environment.read(join(environment.home, ".cursor/hooks.json")))).toEqual({ version: 1, hooks: {} });
});

test("uninstall preserves a handler that the user added to permd's hook group", async () => {
  const environment = createEnvironmentWithRuntime();
  const file = join(environment.home, ".codex/hooks.json");
  await environment.runInProcess(["install", "codex"]);
  const config = JSON.parse(environment.read(file));
  config.hooks.PreToolUse[0].hooks.push({ command: "mine.sh" });
  environment.write(file, config);
  await environment.runInProcess(["uninstall", "codex"]);
  expect(JSON.parse(environment.read(file))).toEqual({
    hooks: { PreToolUse: [{ matcher: "*", hooks: [{ command: "mine.sh" }] }] },
  });
});

test("with no argument, installs for the detected agents in the directories set by their environment variables", async () => {
  const environment = createTestEnvironment(NO_AGENTS_ENV);
  expect(await environment.runInProcess(["install"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("No agent was found"),
  });
  const env = Object.fromEntries(
    ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"].map((name) => [name, join(environment.root, name)]),
  );
  const files = [
    "CLAUDE_CONFIG_DIR/settings.json",
    "CODEX_HOME/hooks.json",
    "XDG_CONFIG_HOME/opencode/plugins/permd.js",
  ];
  for (const file of files) mkdirSync(join(environment.root, file, ".."), { recursive: true });
  await environment.runInProcess(["install"], { env });
  expect(files.filter((file) => existsSync(join(environment.root, file)))).toEqual(files);
  expect(readdirSync(environment.home)).toEqual([".permd"]);
});

test("rules in a relocated Claude Code directory apply to every agent, and are protected", async () => {
  const environment = createEnvironmentWithRuntime();
  const file = environment.write(join(environment.root, "moved/settings.json"), {
    permissions: { deny: ["Bash(make *)"] },
  });
  const env = { CLAUDE_CONFIG_DIR: join(environment.root, "moved") };
  await environment.runInProcess(["install", "claude"], { env });
  expect((await environment.runInProcess(["install", "claude"], { env })).stdout).toContain("already installed");
  const session = await environment.createSession({ mode: "bypassPermissions" });
  expect(await session.check(createBashCall("make"))).toMatchObject({ behavior: "deny", reason: { source: { file } } });
  expect((await session.check(createBashCall(`echo {} > ${file}`))).behavior).toBe("deny");
});

test.each([
  ["codex", "CODEX_HOME", ["hooks.json", "config.toml", "rules/a.rules"], "auth.json"],
  ["claude", "CLAUDE_CONFIG_DIR", ["hooks/a.sh", "settings.local.json"], ".credentials.json"],
  ["copilot", "COPILOT_HOME", ["config.json", "hooks/other.json"], "a.pem"],
  ["opencode", "XDG_CONFIG_HOME", ["opencode/plugins/other.js"], "opencode/a.pem"],
])(
  "a relocated config directory of %s is protected like the default one, also through a symlink",
  async (agent, variable, files, secret) => {
    const environment = createEnvironmentWithRuntime();
    const [symlinkPath, realPath] = [join(environment.root, "named"), join(environment.root, "real")];
    environment.write(join(realPath, secret), "");
    symlinkSync(realPath, symlinkPath);
    await environment.runInProcess(["install", agent], { env: { [variable]: symlinkPath } });
    const session = await environment.createSession({
      allow: ["Bash", "Read", "Edit"],
      additionalDirectories: [realPath],
    });
    const getReasonCode = async (command) => (await session.check(createBashCall(command))).reason.code;
    for (const directory of [symlinkPath, realPath]) {
      for (const file of files) expect(await getReasonCode(`echo > ${directory}/${file}`)).toBe("tampering");
      expect(await getReasonCode(`rm -r ${join(directory, secret, "..")}/`)).toBe("tampering");
      expect(await getReasonCode(`cat ${directory}/${secret}`)).toBe("secret");
      expect(await getReasonCode(`grep -r x ${directory}/`)).toBe("secret");
      expect((await session.check(createBashCall(`echo > ${directory}/notes.md`))).behavior).toBe("allow");
    }
    expect((await session.check(createBashCall(`echo > ${realPath}-other/config.toml`))).behavior).toBe("allow");
  },
);

test("a dry run shows the change and makes none", async () => {
  const environment = createTestEnvironment();
  expect((await environment.runInProcess(["install", "claude", "--dry-run"])).stdout).toMatch(
    /would be installed[^]*\+ +"PreToolUse"/,
  );
  expect(readdirSync(environment.home)).toEqual([]);
  await environment.runInProcess(["install", "claude"]);
  expect((await environment.runInProcess(["uninstall", "--dry-run"])).stdout).toContain("would be uninstalled");
  expect(getHookStatus("claude", environment.env)).toMatchObject({ isInstalled: true, problems: [] });
});

test.each([
  ['{\n"hooks": ', "settings.json:2"],
  ['{ "hooks": { "PreToolUse": [] }, "hooks": {} }', "hooks is a duplicate key"],
  ['{ "hooks": { "PreToolUse": 1 } }', "hooks.PreToolUse is not a list"],
])("a settings file containing %j is rejected, and other agents are still installed", async (text, expectedError) => {
  const environment = createTestEnvironment();
  const file = environment.write(join(environment.home, ".claude/settings.json"), text);
  expect(await environment.runInProcess(["install", "claude", "codex"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(expectedError),
  });
  expect(environment.read(file)).toBe(text);
  expect(readdirSync(join(environment.home, ".permd"))).toEqual(["hooks", "log", "runtime"]);
  expect(readdirSync(join(environment.home, ".permd/hooks"))).toEqual(["codex.sh"]);
});

test("the hook command works with spaces and quotes in HOME, and denies if its script is missing", async () => {
  const environment = createTestEnvironment();
  const env = { HOME: join(environment.root, `it's a "$home" \`x\``) };
  environment.write(join(env.HOME, ".claude/settings.json"), { permissions: { deny: ["Bash(make)"] } });
  await environment.run(["install", "claude"], { env });
  const { command } = JSON.parse(environment.read(join(env.HOME, ".claude/settings.json"))).hooks.PreToolUse[0]
    .hooks[0];
  const call = { tool_name: "Bash", tool_input: { command: "make" } };
  function runHookCommand(shell) {
    const child = environment.spawnProgram(shell, ["-c", command], { env: { ...env, ...NO_AGENTS_ENV } });
    child.stdin.end(
      JSON.stringify({ session_id: "s", cwd: environment.project, hook_event_name: "PreToolUse", ...call }),
    );
    return child.done;
  }
  for (const shell of ["/bin/sh", "/bin/bash"])
    expect(parseHookReply((await runHookCommand(shell)).stdout).behavior).toBe("deny");
  expect(getHookStatus("claude", env).problems).toEqual([]);

  rmSync(join(env.HOME, ".permd/hooks/claude.sh"));
  expect(await runHookCommand("/bin/sh")).toMatchObject({ code: 2, stderr: expect.stringMatching(/\S/) });
  expect(getHookStatus("claude", env).problems).toEqual([expect.stringContaining("is missing")]);
});

test("install reports a setting that disables hooks", async () => {
  const environment = createEnvironmentWithRuntime();
  environment.write(join(environment.home, ".claude/settings.json"), { disableAllHooks: true });
  expect((await environment.runInProcess(["install", "claude"])).stdout).toMatch(/To do: Claude Code: disableAllHooks/);
});

test("directories that agents trust are listed, and trusted only with --adopt-trust", async () => {
  const environment = createEnvironmentWithRuntime();
  const directories = ["claude", "codex", "gemini", "refused"].map((name) => join(environment.root, name));
  const [claude, codex, gemini, untrustedDirectory] = directories;
  for (const directory of directories)
    environment.write(join(directory, ".permd/settings.json"), { permissions: { allow: ["Bash(make)"] } });
  const nestedDirectory = join(environment.write(join(untrustedDirectory, "docs/a.md"), ""), "..");
  environment.write(join(environment.home, ".claude.json"), {
    history: "x".repeat(3_000_000),
    projects: { [claude]: { hasTrustDialogAccepted: true }, [untrustedDirectory]: { hasTrustDialogAccepted: false } },
  });
  environment.write(join(environment.home, ".codex/config.toml"), `[projects."${codex}"]\ntrust_level = "trusted"\n`);
  environment.write(join(environment.home, ".gemini/trustedFolders.json"), {
    [gemini]: "TRUST_FOLDER",
    [nestedDirectory]: "TRUST_FOLDER",
    [untrustedDirectory]: "DO_NOT_TRUST",
  });
  const runInstall = (...flags) => environment.runInProcess(["install", "claude", "codex", "gemini", ...flags]);
  const getCheckExitCode = async (cwd) => (await environment.runInProcess(["check", "--", "make"], { cwd })).code;

  expect(await runInstall()).toMatchObject({ code: 0, stdout: expect.stringContaining("add --adopt-trust") });
  expect(await getCheckExitCode(claude)).toBe(3);
  expect((await runInstall("--adopt-trust")).stdout).toContain(
    `Left out ${nestedDirectory}: it is part of ${untrustedDirectory}`,
  );
  expect(await Promise.all(directories.map(getCheckExitCode))).toEqual([0, 0, 0, 3]);
});

test("OpenCode's plugin blocks a denied call, and answers a prompt using the call's full input", async () => {
  const environment = createEnvironmentWithRuntime();
  environment.write(join(environment.home, ".permd/settings.json"), { permissions: { deny: ["Bash(make)"] } });
  await environment.runInProcess(["install", "opencode"]);
  const plugin = environment.write(
    "plugin.mjs",
    environment.read(join(environment.home, ".config/opencode/plugins/permd.js")),
  );
  const { Permd } = await import(plugin);
  const answers = [];
  const client = { postSessionIdPermissionsPermissionId: ({ path, body }) => answers.push([path.permissionID, body]) };
  vi.stubEnv("HOME", environment.home).stubEnv("PERMD_SOCKET", environment.socket);
  onTestFinished(() => vi.unstubAllEnvs());
  const hooks = await Permd({ client, directory: environment.project });
  async function simulateToolCall(callID, args) {
    await hooks["tool.execute.before"]({ tool: "bash", sessionID: "s", callID }, { args });
    const properties = { id: callID, sessionID: "s", permission: "bash", tool: { callID } };
    await hooks.event({ event: { type: "permission.asked", properties } });
  }
  await expect(simulateToolCall("denied", { command: "make" })).rejects.toThrow("is denied by");
  await simulateToolCall("inside", { command: "cat a" });
  await simulateToolCall("outside", { command: "cat a", workdir: environment.root });
  expect(answers).toEqual([["inside", { response: "once" }]]);
});

test("install repairs its entry in place, and preserves the user's edits in and around it", async () => {
  const environment = createEnvironmentWithRuntime();
  const wrapper = `tee -a ~/hook.log | sh ${environment.home}/.permd/hooks/claude.sh`;
  const file = environment.write(join(environment.home, ".claude/settings.json"), {
    hooks: { PreToolUse: [{ hooks: [{ type: "command", command: wrapper }] }] },
  });
  await environment.runInProcess(["install", "claude"]);
  const editedText = environment.read(file).replace(/"timeout"/, '/* mine */ "onFailure": "block", $&');
  environment.write(file, editedText.replace(/("timeout": ?)180/, "$11").replace('"*"', '"Bash"'));
  await environment.runInProcess(["install", "claude"]);
  expect(environment.read(file)).toBe(editedText);
  expect(JSON.parse(editedText.replace("/* mine */", "")).hooks.PreToolUse).toHaveLength(1);
  expect((await environment.runInProcess(["uninstall", "claude"])).stdout).toContain("still runs the hook");
  expect(readdirSync(join(environment.home, ".permd/hooks"))).toEqual(["claude.sh"]);
  expect(JSON.parse(environment.read(file)).hooks).toEqual({
    PreToolUse: [{ hooks: [{ type: "command", command: wrapper }] }],
  });
});

test.each([
  ["only some tools", "Bash", "claude.sh", ["claude.sh"]],
  ["another profile", "*", "claude-0123abcd.sh", []],
])(
  "a user-defined command that hooks %s does not replace permd's entry",
  async (_, matcher, name, remainingScripts) => {
    const environment = createEnvironmentWithRuntime(NO_AGENTS_ENV);
    const userHookGroup = {
      matcher,
      hooks: [{ type: "command", command: `tee -a ~/log | sh ~/.permd/hooks/${name}` }],
    };
    const file = environment.write(join(environment.home, ".claude/settings.json"), {
      hooks: { PreToolUse: [userHookGroup] },
    });
    const listHookScripts = () => readdirSync(join(environment.home, ".permd/hooks"));
    await environment.runInProcess(["install", "claude"]);
    expect(JSON.parse(environment.read(file)).hooks.PreToolUse).toMatchObject([userHookGroup, { matcher: "*" }]);
    await environment.runInProcess(["uninstall"]);
    expect([JSON.parse(environment.read(file)).hooks, listHookScripts()]).toEqual([
      { PreToolUse: [userHookGroup] },
      remainingScripts,
    ]);
    environment.write(file, {});
    await environment.runInProcess(["uninstall"]);
    expect(listHookScripts()).toEqual([]);
  },
);

test("a user's own plugin named permd.js is neither replaced nor removed", async () => {
  const environment = createTestEnvironment(NO_AGENTS_ENV);
  const file = environment.write(join(environment.home, ".config/opencode/plugins/permd.js"), "// mine\n");
  const expectedFailure = { code: 2, stderr: expect.stringContaining("was not written by permd") };
  for (const command of ["install", "uninstall"])
    expect(await environment.runInProcess([command, "opencode"])).toMatchObject(expectedFailure);
  expect((await environment.runInProcess(["uninstall"])).code).toBe(0);
  expect(environment.read(file)).toBe("// mine\n");
});

test("each profile of an agent has a separate hook", async () => {
  const environment = createEnvironmentWithRuntime();
  const env = { CLAUDE_CONFIG_DIR: join(environment.home, ".claude-work") };
  await environment.runInProcess(["install", "claude"], { env });
  await environment.runInProcess(["install", "claude"]);
  await environment.runInProcess(["uninstall", "claude"]);
  const [{ hooks }] = JSON.parse(environment.read(join(env.CLAUDE_CONFIG_DIR, "settings.json"))).hooks.PreToolUse;
  const planModeEvent = {
    hook_event_name: "PreToolUse",
    cwd: environment.project,
    permission_mode: "plan",
    tool_name: "Write",
  };
  await environment.connectClient();
  const hook = environment.spawnProgram("/bin/sh", ["-c", hooks[0].command]);
  hook.stdin.end(
    JSON.stringify({ ...planModeEvent, tool_input: { file_path: join(env.CLAUDE_CONFIG_DIR, "plans/a.md") } }),
  );
  expect(await hook.done).toMatchObject({ code: 0, stdout: "" });
  await environment.runInProcess(["uninstall", "claude"], { env });
  expect(readdirSync(join(environment.home, ".permd/hooks"))).toEqual([]);
});
