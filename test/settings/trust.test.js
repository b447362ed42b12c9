import fs from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createBashCall, createTestEnvironment } from "../support/permd.js";
import {
  checkBehavior,
  createReadCall,
  getSessionInfo,
  getWarningCodes,
  LOCAL_SETTINGS_PATH,
  PROJECT_SETTINGS_PATH,
  saveAllowRule,
  setMode,
  setTrust,
  USER_SETTINGS_PATH,
} from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const listUntrustedGrants = async (session) => (await getSessionInfo(session)).trust.waiting.map(({ value }) => value);

it.each([PROJECT_SETTINGS_PATH, LOCAL_SETTINGS_PATH])(
  "the grants in a clone's %s require trust, while its deny rules apply",
  async (path) => {
    const environment = createSharedEnvironment();
    const permissions = { allow: ["Bash(make *)"], deny: ["Bash(ls *)"], additionalDirectories: ["~"] };
    environment.write(path, {
      settingsDirs: [".x"],
      permissions: { ...permissions, defaultMode: "bypassPermissions" },
    });
    const session = await environment.createSession();
    expect(await session.check(createBashCall("make"))).toMatchObject({
      behavior: "ask",
      reason: { message: expect.stringContaining("trust") },
    });
    expect(await checkBehavior(session, "ls")).toBe("deny");
    expect(await listUntrustedGrants(session)).toEqual(["Bash(make *)", "~", "bypassPermissions"]);
    expect(await getWarningCodes(session)).toEqual(["ignored-key", "untrusted"]);

    const before = fs.readdirSync(environment.project, { recursive: true });
    expect((await setTrust(environment, true)).grants).toHaveLength(3);
    expect(fs.readdirSync(environment.project, { recursive: true })).toEqual(before);
    expect(await getSessionInfo(session)).toMatchObject({ mode: "default", trust: { trusted: true, waiting: [] } });
    expect([await checkBehavior(session, "make"), (await environment.createSession()).info.mode]).toEqual([
      "allow",
      "bypassPermissions",
    ]);
    await setTrust(environment, false);
    expect(await checkBehavior(session, "make")).toBe("ask");
  },
);

it("applies a saved rule immediately and after a restart, without trusting the file's other rules", async () => {
  const environment = createTestEnvironment();
  environment.write(LOCAL_SETTINGS_PATH, { permissions: { allow: ["Bash(shipped)", "Bash(both)"] } });
  const session = await environment.createSession();
  for (const rule of ["Bash(mine)", "Bash(both)"]) await saveAllowRule(session, rule);
  await environment.killDaemon();
  const restartedSession = await environment.createSession();
  const verdicts = await Promise.all(
    ["mine", "both", "shipped"].map((command) => checkBehavior(restartedSession, command)),
  );
  expect(verdicts).toEqual(["allow", "allow", "ask"]);
});

it("applies narrow grants added after trust, and requires trust again for broad ones", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { allow: ["WebSearch"] } });
  await setTrust(environment, true);
  const session = await environment.createSession();
  const allow = ["WebSearch", "Bash(make *)", "Bash", "Edit(//**)"];
  environment.write(PROJECT_SETTINGS_PATH, {
    permissions: { allow, additionalDirectories: ["docs", "../other"], defaultMode: "auto" },
  });
  expect(await listUntrustedGrants(session)).toEqual(["Bash", "Edit(//**)", "../other", "auto"]);
  expect([await checkBehavior(session, "make"), await checkBehavior(session, "cargo build")]).toEqual(["allow", "ask"]);
  await setTrust(environment, true);
  expect(await listUntrustedGrants(session)).toEqual([]);
});

it("requires trust again for new rules that match outside the project or override the tampering guard", async () => {
  const environment = createSharedEnvironment();
  await setTrust(environment, true);
  const broadRules = [
    ["Edit(//tmp/**)", "Edit(../**)", "Edit(/../x)", "Read(~/.ssh/id_rsa)", "mcp__a", "mcp__a__*"],
    ["Edit(/.permd/settings.json)", "Write(.mcp.json)", "Bash(permd trust)", "Bash(echo {} >.claude/settings.json)"],
  ].flat();
  const narrowRules = [
    "mcp__a__b",
    "Edit(src/**)",
    `Edit(/${environment.project}/a/**)`,
    "Read(.mcp.json)",
    "Bash(npm test)",
  ];
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { allow: [...broadRules, ...narrowRules] } });
  const session = await environment.createSession();
  expect([await listUntrustedGrants(session), await checkBehavior(session, "permd trust")]).toEqual([
    broadRules,
    "ask",
  ]);
  await saveAllowRule(session, "Read(//data/**)");
  expect(await checkBehavior(session, createReadCall("/data/a"))).toBe("allow");
  await setTrust(environment, true);
  expect(await listUntrustedGrants(session)).toEqual([]);
});

it("also reviews a host's settings directory when --settings-dir is passed", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { allow: ["WebSearch"] } });
  environment.write(".wave/settings.json", { permissions: { allow: ["Bash"] } });
  expect((await environment.runInProcess(["trust", "--settings-dir", ".wave"])).stdout).toMatch(/WebSearch[^]*Bash/);
  expect(await checkBehavior(await environment.createSession({ settingsDirs: [".wave"] }), "make")).toBe("allow");
});

it("requires trust again for an additional directory whose symlink target changed", async () => {
  const environment = createSharedEnvironment();
  const [, secret] = ["../shared/a.txt", "../private/a.txt"].map((path) => environment.write(path, ""));
  const symlink = join(environment.project, "lib");
  fs.symlinkSync("../shared", symlink);
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { additionalDirectories: ["lib"] } });
  await setTrust(environment, true);
  const session = await environment.createSession();
  expect(await checkBehavior(session, createReadCall("lib/a.txt"))).toBe("allow");
  fs.unlinkSync(symlink);
  fs.symlinkSync("../private", symlink);
  expect(await checkBehavior(session, createReadCall(secret))).toBe("ask");
});

it("lets an untrusted project set a stricter mode, but not relax the user's mode", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { defaultMode: "plan" } });
  const session = await environment.createSession();
  expect(session.info.mode).toBe("plan");
  environment.write(USER_SETTINGS_PATH, { permissions: { defaultMode: "dontAsk" } });
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { defaultMode: "default" } });
  expect((await environment.createSession()).info.mode).toBe("dontAsk");
});

it("does not let a project widen the user's list of tools", async () => {
  const environment = createSharedEnvironment();
  environment.write(USER_SETTINGS_PATH, { permissions: { tools: ["Read"] } });
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { tools: ["Read", "Bash"] } });
  expect(await checkBehavior(await environment.createSession({ trusted: true }), "pwd")).toBe("deny");
});

it("stops applying a project's bypassPermissions in plan mode when trust is revoked", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { defaultMode: "bypassPermissions" } });
  await setTrust(environment, true);
  const session = await environment.createSession();
  await setMode(session, "plan");
  expect(await checkBehavior(session, "make")).toBe("allow");
  await setTrust(environment, false);
  expect(await checkBehavior(session, "make")).toBe("ask");
});

it("neither applies nor overwrites a trust record with a newer format version", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { allow: ["Bash(make *)"] } });
  await setTrust(environment, true);
  const directory = join(environment.home, ".permd/trust");
  environment.write(join(directory, fs.readdirSync(directory)[0]), { version: 2, trusted: true });
  const session = await environment.createSession();
  expect([await checkBehavior(session, "make"), await getWarningCodes(session)]).toEqual([
    "ask",
    ["broken-file", "untrusted"],
  ]);
  await expect(setTrust(environment, true)).rejects.toThrow("a later permd");
});
