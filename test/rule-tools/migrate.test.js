import { expect, test } from "vitest";
import {
  checkBehavior,
  createEditCall,
  createReadCall,
  getWarningCodes,
  LOCAL_SETTINGS_PATH,
  PROJECT_SETTINGS_PATH,
  setTrust,
  USER_SETTINGS_PATH,
} from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { readPermissions, runJsonCommand } from "./support.js";

const LEGACY_SETTINGS = `{
  // the team's settings
  "tools": {
    "core": ["read_file", "run_shell_command(git)", "run_shell_command(npm)"],
    "exclude": [
      // never
      "run_shell_command(git push)"
    ],
    "allowed": ["run_shell_command(npm test)"] // quick
  },
  "permissions": {
    "permissionMode": "plan",
    "deny": ["Read(.env)"]
  }
}
`;

test("legacy keys are converted, preserving their meaning and comments", async () => {
  const environment = createSharedEnvironment();
  environment.write(USER_SETTINGS_PATH, LEGACY_SETTINGS);
  const session = await environment.createSession({ mode: "default" });
  expect([await checkBehavior(session, "npm test"), await checkBehavior(session, "git push")]).toEqual(["ask", "ask"]);

  expect((await environment.runInProcess(["migrate", "--yes"])).code).toBe(0);
  const text = environment.read(USER_SETTINGS_PATH);
  expect(text.match(/\/\/.*/g)).toEqual(["// the team's settings", "// never", "// quick"]);
  expect(JSON.parse(text.replace(/\/\/.*/g, ""))).toEqual({
    permissions: {
      deny: ["Read(.env)", "Bash(git push *)"],
      tools: ["Read", "Bash(git)", "Bash(npm)"],
      allow: ["Bash(npm test *)"],
      defaultMode: "plan",
    },
  });
  const calls = [
    "npm test -- -u",
    "git push origin",
    "git commit -m x",
    createEditCall("a.txt"),
    createReadCall("/etc/hosts"),
  ];
  expect(await Promise.all(calls.map((call) => checkBehavior(session, call)))).toEqual([
    "allow",
    "deny",
    "ask",
    "deny",
    "ask",
  ]);
  expect(await getWarningCodes(session)).toEqual([]);
  expect((await environment.runInProcess(["migrate", "--yes"])).stdout).toBe("No settings here use old keys.\n");
  expect(environment.read(USER_SETTINGS_PATH)).toBe(text);
});

test("without --yes or a terminal, and with --dry-run, nothing changes", async () => {
  const environment = createSharedEnvironment({ LANG: "zh_CN.UTF-8" });
  environment.write(PROJECT_SETTINGS_PATH, LEGACY_SETTINGS);
  expect(await environment.runInProcess(["migrate"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--yes"),
  });
  const { code, stdout } = await environment.runInProcess(["migrate", "--dry-run"]);
  expect([code, environment.read(PROJECT_SETTINGS_PATH)]).toEqual([0, LEGACY_SETTINGS]);
  expect(stdout).toMatch(/旧字段[^]*run_shell_command\(git push\) +→ deny: Bash\(git push \*\)/);
});

test("every scope is migrated, and a project's grants still require trust", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, { tools: { allowed: ["ShellTool(make)"], exclude: ["web_fetch"] } });
  environment.write(LOCAL_SETTINGS_PATH, { permissions: { permissionMode: "bypassPermissions" } });
  const { files, waiting } = await runJsonCommand(environment, ["migrate", "--yes"]);
  expect(files.map(({ scope }) => scope)).toEqual(["local", "project"]);
  expect(waiting.map(({ value }) => value)).toEqual(["Bash(make *)", "bypassPermissions"]);
  const session = await environment.createSession();
  expect([session.info.mode, await checkBehavior(session, "make")]).toEqual(["default", "ask"]);
  await setTrust(environment, true);
  expect(await checkBehavior(session, "make")).toBe("allow");
});

test("unconvertible values are kept, and current keys do not become more permissive", async () => {
  const environment = createSharedEnvironment();
  const permissions = { tools: ["Read", "Edit"], defaultMode: "plan", permissionMode: "acceptEdits" };
  environment.write(USER_SETTINGS_PATH, {
    tools: { core: ["read_file", "Bash"], exclude: ["Bash(rm", 7], allowed: "x", theme: 1 },
    permissions,
  });
  await environment.runInProcess(["migrate", "--yes"]);
  expect(JSON.parse(environment.read(USER_SETTINGS_PATH)).tools).toEqual({
    exclude: ["Bash(rm", 7],
    allowed: "x",
    theme: 1,
  });
  expect(readPermissions(environment, USER_SETTINGS_PATH)).toEqual({ tools: ["Read"], defaultMode: "plan" });
});

test("a file that does not parse is reported, and the others are migrated", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, '{ "tools": { "exclude": [ }');
  environment.write(USER_SETTINGS_PATH, { tools: { exclude: ["WebFetch"] } });
  const { code, stderr } = await environment.runInProcess(["migrate", "--yes"]);
  expect([code, readPermissions(environment, USER_SETTINGS_PATH)]).toEqual([2, { deny: ["WebFetch"] }]);
  expect(stderr).toContain(`${PROJECT_SETTINGS_PATH}:1`);
});

test("other commands warn on stderr, and keep their JSON output valid", async () => {
  const environment = createSharedEnvironment();
  environment.write(USER_SETTINGS_PATH, LEGACY_SETTINGS);
  const { stderr, suggestions } = await runJsonCommand(environment, ["suggest"]);
  expect([suggestions, stderr]).toEqual([[], expect.stringContaining("permd migrate")]);
});

test("tools.core enables a tool under any of its names", async () => {
  const environment = createSharedEnvironment();
  environment.write(USER_SETTINGS_PATH, { tools: { core: ["read_file", "list_dir"] } });
  await environment.runInProcess(["migrate", "--yes"]);
  const session = await environment.createSession();
  const calls = [createReadCall("a.txt"), { toolName: "list_directory", input: { path: "." } }, "ls"];
  expect(await Promise.all(calls.map((call) => checkBehavior(session, call)))).toEqual(["allow", "allow", "deny"]);
});
