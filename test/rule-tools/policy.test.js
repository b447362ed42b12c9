import { createHash } from "node:crypto";
import { chmodSync, existsSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canMount, createMountNamespace } from "../support/mount-namespace.js";
import { createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const DRAFT = {
  enforcement: "audit",
  permissions: { deny: ["Bash(ls *)"], allow: ["Bash(make *)"], disableBypassPermissionsMode: true },
};
const hashText = (text) => createHash("sha256").update(text).digest("hex");

test("a policy in audit mode changes no verdict, and the log says what it would change", async () => {
  const environment = createTestEnvironment();
  const file = environment.write("../policy.json", DRAFT);
  environment.start(["serve", "--policy", file]);
  await waitUntil(() => existsSync(environment.socket));
  const session = await environment.createSession();
  const bypassSession = await environment.createSession({ mode: "bypassPermissions" });
  const runChecks = async () => {
    for (const command of ["ls", "make", "pwd"]) await session.check(createBashCall(command));
    await bypassSession.check(createBashCall("cargo test"));
    return environment
      .readAuditLog()
      .filter(({ event }) => event === "decision")
      .slice(-4);
  };
  const summarize = ({ behavior, ifEnforced }) => [behavior, ifEnforced?.behavior].join();

  expect((await runChecks()).map(summarize)).toEqual(["allow,deny", "ask,allow", "allow,", "allow,ask"]);
  const identity = { user: userInfo().username, host: hostname(), policyHash: hashText(JSON.stringify(DRAFT)) };
  for (const entry of environment.readAuditLog()) expect(entry).toMatchObject(identity);
  const { stdout } = await environment.runInProcess(["log", "--would-change"]);
  expect(stdout.trim().split("\n")).toHaveLength(3);
  expect(stdout).toContain("if enforced: deny, Bash(ls *)");

  environment.write(file, { ...DRAFT, enforcement: "enforce" });
  const entries = await runChecks();
  expect(entries.map(summarize)).toEqual(["deny,", "allow,", "allow,", "ask,"]);
  expect(entries[3]).toMatchObject({
    mode: "default",
    requestedMode: "bypassPermissions",
    policyHash: hashText(environment.read(file)),
  });
});

test("test, lint and replay check a policy that is not in force", async () => {
  const environment = createSharedEnvironment();
  const { runInProcess, write } = environment;
  await (await environment.createSession()).check(createBashCall("ls"));
  write("draft.json", DRAFT);
  write("misspelt.json", { permission: DRAFT.permissions });
  write("broad.json", { permissions: { allow: ["Bash(python *)"] } });
  write("calls.txt", "deny ls\nallow make test\n");
  const getExitCodes = (...args) =>
    Promise.all(
      ["draft", "misspelt", "broad", "missing"].map(
        async (name) => (await runInProcess([...args, "--policy", `${name}.json`])).code,
      ),
    );
  expect(await getExitCodes("test", "calls.txt")).toEqual([0, 2, 1, 2]);
  expect(await getExitCodes("rules", "lint")).toEqual([0, 1, 1, 2]);
  const { stdout } = await runInProcess(["replay", "--policy", "broad.json", "--policy", "draft.json"]);
  expect(stdout).toMatch(/allow → deny .* ls.*\n1 of 1 decision would change/);
  expect(await runInProcess(["check", "--", "ls"])).toMatchObject({ code: 0 });
});

test.runIf(canMount)("doctor --require-policy fails unless that policy is in force and agents are hooked", async () => {
  const environment = createTestEnvironment({ PATH: "/usr/bin:/bin" });
  const { run, write, toOuterPath } = await createMountNamespace(environment);
  const texts = ["{}\n", '{"permissions":{"deny":["Bash(ls *)"]}}\n'];
  const hash = hashText(texts.join(""));
  const expectFailures = async (args, expected) => {
    const { code, stdout } = await run(["doctor", "--json", ...args]);
    const failures = JSON.parse(stdout).checks.filter(({ status }) => status === "fail");
    expect(failures.map(({ message }) => message)).toEqual(expected.map((text) => expect.stringContaining(text)));
    expect(code).toBe(expected.length > 0 ? 1 : 0);
  };
  const requirement = ["--require-policy", hash];
  await expectFailures(requirement, ["No policy"]);
  expect(await run(["policy", "hash"])).toMatchObject({ code: 1, stdout: "" });

  write("/etc/permd/settings.json", texts[0]);
  await expectFailures(requirement, [hashText(texts[0])]);
  write("/etc/permd/settings.d/10-team.json", texts[1]);
  await expectFailures(requirement, []);
  for (const files of [[], ["/etc/permd/settings.json", "/etc/permd/settings.d/10-team.json"]])
    expect(await run(["policy", "hash", ...files])).toMatchObject({ code: 0, stdout: `${hash}\n` });

  environment.write(join(environment.home, ".claude/settings.json"), {});
  await expectFailures([], []);
  await expectFailures(requirement, ["Claude Code is not hooked"]);

  chmodSync(toOuterPath("/etc/permd/settings.json"), 0o666);
  await expectFailures([], ["writable by every user"]);
  write("/etc/permd/settings.json", { permission: {} });
  await expectFailures([], ["did you mean permissions?"]);
  expect(await run(["doctor", "--require-policy", ""])).toMatchObject({ code: 2 });
});
