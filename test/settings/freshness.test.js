import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { collectNotifications, createBashCall, waitUntil } from "../support/permd.js";
import {
  checkBehavior,
  getSessionInfo,
  getWarningCodes,
  LOCAL_SETTINGS_PATH,
  PROJECT_SETTINGS_PATH,
  saveAllowRule,
  USER_SETTINGS_PATH,
} from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const createDenySettings = (program) => ({ permissions: { deny: [`Bash(${program} *)`] } });
const ALLOW_AND_DENY_SETTINGS = { permissions: { allow: ["Bash(make *)"], deny: ["Bash(ls *)"] } };

it("applies deny rules to the first check after startup", async () => {
  const environment = createSharedEnvironment();
  environment.write(USER_SETTINGS_PATH, createDenySettings("ls"));
  expect((await environment.run(["check", "--", "ls"])).code).toBe(1);
});

it("applies each file rewrite, even of the same size, to the next check of every session", async () => {
  const environment = createSharedEnvironment();
  environment.write("src/a.txt", "");
  const sessions = [
    await environment.createSession(),
    await environment.createSession({ cwd: join(environment.project, "src") }),
  ];
  for (let round = 0; round < 40; round++) {
    environment.write(PROJECT_SETTINGS_PATH, createDenySettings(round % 2 ? "ls" : "wc"));
    for (const session of sessions) expect(await checkBehavior(session, "ls")).toBe(round % 2 ? "deny" : "allow");
  }
});

it("applies each rewrite of a large file to concurrent checks, and keeps its rules if it becomes invalid", async () => {
  const environment = createSharedEnvironment();
  const writeLargeSettings = (program, suffix = "") =>
    environment.write(PROJECT_SETTINGS_PATH, JSON.stringify(createDenySettings(program)) + " ".repeat(60_000) + suffix);
  writeLargeSettings("ls");
  const sessions = await Promise.all([environment.createSession(), environment.createSession()]);
  const checkSessions = () => Promise.all(sessions.map((session) => checkBehavior(session, "ls")));
  expect(await checkSessions()).toEqual(["deny", "deny"]);
  writeLargeSettings("wc");
  expect(await checkSessions()).toEqual(["allow", "allow"]);
  writeLargeSettings("ls");
  expect(await checkSessions()).toEqual(["deny", "deny"]);
  writeLargeSettings("wc", "}");
  expect(await checkSessions()).toEqual(["deny", "deny"]);
  expect(await getWarningCodes(sessions[0])).toContain("broken-file");
});

it("reloads settings when a symlink's target changes", async () => {
  const environment = createSharedEnvironment();
  const [firstFile, secondFile] = ["ls", "wc"].map((name) =>
    environment.write(`../${name}/settings.json`, createDenySettings(name)),
  );
  const symlink = join(environment.project, ".permd");
  fs.symlinkSync(join(firstFile, ".."), symlink);
  const session = await environment.createSession();
  expect(await checkBehavior(session, "ls")).toBe("deny");
  fs.unlinkSync(symlink);
  fs.symlinkSync(join(secondFile, ".."), symlink);
  expect(await checkBehavior(session, "ls")).toBe("allow");
});

it("notifies clients when a file is created, edited, deleted and recreated", async () => {
  const environment = createSharedEnvironment();
  const client = await environment.connectClient();
  const changes = collectNotifications(client, "settingsChanged");
  const session = await client.createSession({ cwd: environment.project });
  const waitForRuleChange = (list, program) =>
    waitUntil(() => changes.find((change) => change[list].some(({ rule }) => rule === `Bash(${program} *)`)));
  const file = environment.write(PROJECT_SETTINGS_PATH, createDenySettings("one"));
  expect(await waitForRuleChange("added", "one")).toMatchObject({ file, scope: "project", sessionIds: [session.id] });
  environment.write(PROJECT_SETTINGS_PATH, createDenySettings("two"));
  await waitForRuleChange("added", "two");
  fs.rmSync(join(file, ".."), { recursive: true });
  await waitForRuleChange("removed", "two");
  environment.write(PROJECT_SETTINGS_PATH, createDenySettings("three"));
  await waitForRuleChange("added", "three");
  fs.rmSync(join(file, ".."), { recursive: true });
  environment.write(PROJECT_SETTINGS_PATH, createDenySettings("four"));
  await waitForRuleChange("added", "four");
});

describe("settings file errors", () => {
  it.each(["", '{"permissions": {"allow": [', '{"permissions": {"deny": "Read"}}'])(
    "a file that becomes %j keeps its restrictions, is reported, and is not overwritten",
    async (text) => {
      const environment = createSharedEnvironment();
      environment.write(LOCAL_SETTINGS_PATH, ALLOW_AND_DENY_SETTINGS);
      const session = await environment.createSession({ trusted: true });
      const file = environment.write(LOCAL_SETTINGS_PATH, text);
      expect([await checkBehavior(session, "ls"), await checkBehavior(session, "pwd")]).toEqual(["deny", "allow"]);
      expect((await getSessionInfo(session)).warnings).toMatchObject([{ code: "broken-file", file, line: 1 }]);
      await expect(saveAllowRule(session, "Bash(a)")).rejects.toThrow("nothing is saved until it is fixed");
      expect(environment.read(LOCAL_SETTINGS_PATH)).toBe(text);
      environment.write(LOCAL_SETTINGS_PATH, {});
      expect([await checkBehavior(session, "ls"), await getWarningCodes(session)]).toEqual(["allow", []]);
    },
  );

  it("a partially written file keeps its allow rules, and an emptied file loses them after a delay", async () => {
    const environment = createSharedEnvironment();
    environment.write(PROJECT_SETTINGS_PATH, ALLOW_AND_DENY_SETTINGS);
    const session = await environment.createSession({ trusted: true });
    environment.write(PROJECT_SETTINGS_PATH, "{");
    expect(await checkBehavior(session, "make")).toBe("allow");
    environment.write(PROJECT_SETTINGS_PATH, "");
    await waitUntil(async () => (await checkBehavior(session, "make")) === "ask");
    expect(await checkBehavior(session, "ls")).toBe("deny");
  });

  it("a deleted file loses its allow rules immediately and its restrictions after a grace period", async () => {
    const environment = createSharedEnvironment();
    const directory = join(environment.write("../plain/.permd/settings.json", ALLOW_AND_DENY_SETTINGS), "..");
    environment.write("../plain/sub/a.txt", "");
    const session = await environment.createSession({ cwd: join(environment.root, "plain/sub"), trusted: true });
    const deletedAt = Date.now();
    fs.rmSync(directory, { recursive: true });
    expect(await checkBehavior(session, "make")).toBe("ask");
    await waitUntil(async () => (await checkBehavior(session, "ls")) === "allow");
    expect(Date.now() - deletedAt).toBeGreaterThan(900);
  });

  it("an invalid rule is reported, with a stronger warning for a deny rule, and the other rules load", async () => {
    const environment = createSharedEnvironment();
    const lines = [
      '{"permissions": {',
      '"allow": ["Bash(oops", "Bash(make *)"],',
      '"deny": ["Read(x", "Bash(ls *)"]}}',
    ];
    const file = environment.write(PROJECT_SETTINGS_PATH, lines.join("\n"));
    const session = await environment.createSession({ trusted: true });
    expect([await checkBehavior(session, "make"), await checkBehavior(session, "ls")]).toEqual(["allow", "deny"]);
    expect(session.info.warnings).toMatchObject([
      { code: "bad-rule", file, line: 2, message: expect.stringContaining("Bash(oops") },
      {
        code: "bad-restriction",
        file,
        line: 3,
        message: expect.stringContaining('"Read(x" is mistyped, and is read as "Read(x)"'),
      },
    ]);
  });

  it("a dangling settings symlink stops approvals until its target exists", async () => {
    const environment = createSharedEnvironment();
    const session = await environment.createSession();
    expect(await checkBehavior(session, "pwd")).toBe("allow");
    const directory = dirname(environment.write(".permd/other.json", {}));
    fs.symlinkSync("missing.json", join(directory, "settings.json"));
    expect((await session.check(createBashCall("pwd"))).reason.code).toBe("broken-settings");
    environment.write(".permd/missing.json", { permissions: { deny: ["Bash(ls *)"] } });
    expect([await checkBehavior(session, "pwd"), await checkBehavior(session, "ls")]).toEqual(["allow", "deny"]);
  });

  it("rules under an unknown key produce a warning that names the key", async () => {
    const environment = createSharedEnvironment();
    environment.write(PROJECT_SETTINGS_PATH, { permissions: { denied: ["Bash(ls *)"] } });
    const { info } = await environment.createSession();
    expect(info.warnings).toMatchObject([{ code: "unknown-key", message: expect.stringContaining('"denied"') }]);
  });

  it.each([
    ["is not valid JSON", (file) => fs.writeFileSync(file, "{")],
    ["is not a regular file", (file) => execFileSync("mkfifo", [file])],
    ["is not a regular file", (file) => fs.symlinkSync("/dev/zero", file)],
    ["is not a regular file", (file) => fs.mkdirSync(file)],
    ["links form a loop", (file) => fs.symlinkSync(file, file)],
    ["is not UTF-8", (file) => fs.writeFileSync(file, "\uFEFF{}", "utf16le")],
    ["over the limit of 2 MiB", (file) => fs.writeFileSync(file, `{}${" ".repeat(3 << 20)}`)],
  ])("nothing is approved while a file that never loaded %s (%#)", async (problem, createFile) => {
    const environment = createSharedEnvironment();
    fs.mkdirSync(join(environment.project, ".permd"));
    createFile(join(environment.project, PROJECT_SETTINGS_PATH));
    const session = await environment.createSession();
    expect(session.info.warnings[0].message).toContain(problem);
    expect(await session.check(createBashCall("pwd"))).toMatchObject({
      behavior: "ask",
      reason: { code: "broken-settings" },
    });
  });

  it("a new, empty file has no rules and accepts saved rules", async () => {
    const environment = createSharedEnvironment();
    environment.write(LOCAL_SETTINGS_PATH, "");
    const session = await environment.createSession();
    expect(await checkBehavior(session, "pwd")).toBe("allow");
    await saveAllowRule(session, "Bash(make)");
    expect(await checkBehavior(session, "make")).toBe("allow");
  });
});

it("finds the enclosing project when the session's directory is moved and replaced by a symlink", async () => {
  const environment = createSharedEnvironment();
  environment.write("../mono/.permd/settings.json", createDenySettings("ls"));
  const session = await environment.createSession();
  expect(await checkBehavior(session, "ls")).toBe("allow");
  fs.renameSync(environment.project, join(environment.root, "mono/app"));
  fs.symlinkSync(join(environment.root, "mono/app"), environment.project);
  expect(await checkBehavior(session, "ls")).toBe("deny");
});

it("keeps an additional directory that a symlink resolved to, after the symlink's target changes", async () => {
  const environment = createSharedEnvironment();
  const [a, b] = ["a", "b"].map((name) => join(environment.write(`../${name}/f`, ""), ".."));
  const symlink = join(environment.root, "link");
  fs.symlinkSync(a, symlink);
  environment.write(USER_SETTINGS_PATH, { permissions: { additionalDirectories: [symlink, a] } });
  const session = await environment.createSession();
  expect((await getSessionInfo(session)).directories).toHaveLength(1);
  fs.unlinkSync(symlink);
  fs.symlinkSync(b, symlink);
  expect(await checkBehavior(session, `cat ${a}/f ${b}/f`)).toBe("allow");
  expect((await getSessionInfo(session)).directories).toHaveLength(2);
});

it("detects creation and removal of a symlink that matches a deny rule immediately", async () => {
  const environment = createSharedEnvironment();
  environment.write("store/dev.cfg", "");
  const session = await environment.createSession({ deny: ["Read(.env)"] });
  // A directory listing is cached only after the directory has been unmodified for a while.
  await new Promise((resolve) => setTimeout(resolve, 2100));
  expect(await checkBehavior(session, "cat store/dev.cfg")).toBe("allow");
  fs.symlinkSync("store/dev.cfg", join(environment.project, ".env"));
  expect(await checkBehavior(session, "cat store/dev.cfg")).toBe("deny");
  fs.unlinkSync(join(environment.project, ".env"));
  expect(await checkBehavior(session, "cat store/dev.cfg")).toBe("allow");
});
