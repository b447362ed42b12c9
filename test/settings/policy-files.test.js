import { createHash } from "node:crypto";
import { chmodSync, chownSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { evaluateAuditPolicy } from "../../src/daemon/audit/audit-policy.ts";
import { evaluateCallAsync } from "../../src/daemon/evaluate.ts";
import { SessionRegistry } from "../../src/daemon/sessions/session-registry.ts";
import { loadEngine } from "../../src/policy/decide.ts";
import { createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";

await loadEngine();

const DENY_MAKE = { permissions: { deny: ["Bash(make *)"] } };

function createPolicyEnvironment() {
  const { root, home, project, write } = createTestEnvironment();
  const directory = join(root, "etc");
  const [policyFiles, dropInDirectory] = [[join(directory, "settings.json")], join(directory, "settings.d")];
  const sessions = new SessionRegistry({ home, policyFiles, dropInDirectory, permdPaths: [] });
  onTestFinished(() => sessions.dispose());
  const session = sessions.create({ cwd: project, allow: ["Bash(make *)"] });
  const check = (command) => evaluateCallAsync(createBashCall(command), session.getSnapshot());
  return {
    root,
    directory,
    project,
    write,
    sessions,
    session,
    check,
    getHash: () => sessions.policyLoader.getPolicy().hash,
    getBehaviors: (...commands) => Promise.all(commands.map(async (command) => (await check(command)).behavior)),
    writePolicy: (name, content) => {
      const file = write(join(directory, name), content);
      for (const path of [directory, join(file, ".."), file]) chmodSync(path, 0o755);
      return file;
    },
  };
}

describe("settings.d", () => {
  test("applies files as they appear and disappear, and only those named *.json", async () => {
    const { writePolicy, getBehaviors } = createPolicyEnvironment();
    expect(await getBehaviors("make")).toEqual(["allow"]);
    for (const name of ["a.json.dpkg-old", ".#a.json", "a.json~"]) writePolicy(`settings.d/${name}`, "{");
    const file = writePolicy("settings.d/a.json", DENY_MAKE);
    writePolicy("settings.json", { permissions: { ask: ["Bash(ls *)"] } });
    expect(await getBehaviors("make", "ls", "pwd")).toEqual(["deny", "ask", "allow"]);
    rmSync(file);
    await waitUntil(async () => (await getBehaviors("make"))[0] === "allow");
  });

  test("gives a later name precedence, and hashes the files in order", () => {
    const { writePolicy, session, getHash } = createPolicyEnvironment();
    expect(getHash()).toBeUndefined();
    const texts = ['\uFEFF{"sandbox":{"enabled":false}}\r\n', "// none\n", '{"sandbox":{"enabled":true}}'];
    ["settings.json", "settings.d/10.json", "settings.d/20.json"].forEach((name, index) =>
      writePolicy(name, texts[index]),
    );
    expect(session.getSnapshot().sandboxSettings).toMatchObject({ isEnforcedByPolicy: true });
    expect(getHash()).toBe(createHash("sha256").update(texts.join("")).digest("hex"));
  });
});

describe("a policy with an unknown key or value", () => {
  test.each([
    { permission: DENY_MAKE.permissions },
    { Permissions: { disableAutoMode: true } },
    { rules: { deny: ["Bash(make *)"] } },
    { blocklist: ["Bash(make *)"] },
    { disableBypassPermissionsMode: true },
    { permissions: { forbid: ["Bash(make *)"] } },
    { permissions: { disableBypassPermissionMode: true } },
    { sandbx: { enabled: true } },
    { sandbox: { enable: true } },
    { sandbox: { enabled: "true" } },
    { enforcment: "audit" },
    { enforcement: "log" },
  ])("%j denies every call, even after a valid version", async (policy) => {
    const { writePolicy, check, getBehaviors } = createPolicyEnvironment();
    writePolicy("settings.json", {});
    expect(await getBehaviors("make")).toEqual(["allow"]);
    const file = writePolicy("settings.json", policy);
    expect(await check("ls")).toMatchObject({ behavior: "deny", reason: { message: expect.stringContaining(file) } });
    writePolicy("settings.json", {});
    expect(await getBehaviors("make")).toEqual(["allow"]);
  });

  test("is accepted if its only unknown keys are annotations", async () => {
    const { writePolicy, getBehaviors } = createPolicyEnvironment();
    const permissions = { _comment: "x", ...DENY_MAKE.permissions };
    writePolicy("settings.json", { $schema: "x", owner: { team: "security" }, version: 3, permissions });
    expect(await getBehaviors("make", "pwd")).toEqual(["deny", "allow"]);
  });
});

describe("a policy that others can modify", () => {
  test.each([
    ["settings.json", 0o646],
    ["settings.d/a.json", 0o666],
    ["settings.d", 0o1777],
    [".", 0o777],
    ["..", 0o777],
  ])("%s with mode %d denies every call until it is corrected", async (path, mode) => {
    const { writePolicy, directory, check, getBehaviors } = createPolicyEnvironment();
    for (const name of ["settings.json", "settings.d/a.json"]) writePolicy(name, { enforcement: "audit" });
    expect(await getBehaviors("make")).toEqual(["allow"]);
    chmodSync(join(directory, path), mode);
    expect((await check("pwd")).reason.message).toContain(`${join(directory, path)} is writable by every user`);
    chmodSync(join(directory, path), 0o755);
    expect(await getBehaviors("make")).toEqual(["allow"]);
  });

  test("includes a symlink into a writable directory", async () => {
    const { writePolicy, directory, getBehaviors } = createPolicyEnvironment();
    symlinkSync(writePolicy("shared/policy.json", {}), join(directory, "settings.json"));
    expect(await getBehaviors("pwd")).toEqual(["allow"]);
    chmodSync(join(directory, "shared"), 0o777);
    expect(await getBehaviors("pwd")).toEqual(["deny"]);
  });

  test.runIf(process.getuid() === 0)("includes a file of another user, or of a group", async () => {
    const { writePolicy, check } = createPolicyEnvironment();
    const file = writePolicy("settings.json", {});
    chmodSync(file, 0o664);
    expect((await check("pwd")).reason.message).toContain("is writable by group");
    chownSync(file, 61_001, 0);
    expect((await check("pwd")).reason.message).toContain("belongs to uid 61001");
  });
});

test("an unrelated policy in audit mode reports no change for a session with a role or a defaultModeLimit", async () => {
  const { root, project, write, sessions, session, writePolicy } = createPolicyEnvironment();
  writePolicy("settings.json", { enforcement: "audit", permissions: { deny: ["Bash(ls *)"] } });
  write(join(root, "other/.permd/settings.json"), DENY_MAKE);
  write(".permd/settings.json", { permissions: { defaultMode: "bypassPermissions" } });
  const getBehaviors = async (params, command) => {
    const [resolved, call] = [sessions.create(params).resolveState(), createBashCall(command)];
    const verdict = await evaluateCallAsync(call, resolved.snapshot);
    return [verdict.behavior, (await evaluateAuditPolicy(resolved, call, verdict))?.behavior];
  };
  const roleParams = { cwd: join(root, "other"), parent: session.id, role: "restrictions" };
  const limitedParams = { cwd: project, trusted: true, defaultModeLimit: "default" };
  expect(await getBehaviors(roleParams, "make")).toEqual(["deny", undefined]);
  expect(await getBehaviors(limitedParams, "make")).toEqual(["ask", undefined]);
  expect(await getBehaviors(roleParams, "ls")).toEqual(["allow", "deny"]);
});
