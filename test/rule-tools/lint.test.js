import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  checkBehavior,
  LOCAL_SETTINGS_PATH,
  PROJECT_SETTINGS_PATH,
  saveAllowRule,
  USER_SETTINGS_PATH,
} from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { readPermissions, runJsonCommand } from "./support.js";

const SETTINGS_WITH_FINDINGS = `{
  "permissions": {
    "allow": [
      "Bash(npm test *)", // the one to keep
      "Bash(npm test *)", // a duplicate
      "Bash(done)",
      "Bash(curl -u me:hunter22 a.test)",
      "Bash(python *)",
      "Bash(make"
    ],
    "deny": ["Bash(git push *", "Read($HOME/notes/**)", "Bash(git push *)"]
  }
}
`;

test("findings include the file and line, mask secrets, and cause exit code 1", async () => {
  const environment = createSharedEnvironment();
  const file = environment.write(USER_SETTINGS_PATH, SETTINGS_WITH_FINDINGS);
  const { code, findings, warnings } = await runJsonCommand(environment, ["rules", "lint"]);
  expect(findings.map(({ line, code }) => [line, code])).toEqual([
    [5, "duplicate"],
    [6, "shell-fragment"],
    [7, "secret"],
    [8, "broad"],
    [9, "malformed"],
    [11, "malformed"],
    [11, "dead"],
  ]);
  expect([code, warnings, findings[0].file]).toEqual([1, [], file]);
  const { stdout } = await environment.runInProcess(["rules", "lint"]);
  expect(stdout).toContain(`${file}:5: duplicate:`);
  expect(stdout + JSON.stringify(findings)).not.toContain("hunter22");
});

test("--fix removes a duplicate, repairs only restrictions, and keeps comments", async () => {
  const environment = createSharedEnvironment();
  environment.write(USER_SETTINGS_PATH, SETTINGS_WITH_FINDINGS);
  const { code, findings } = await runJsonCommand(environment, ["rules", "lint", "--fix"]);
  expect(environment.read(USER_SETTINGS_PATH)).toBe(`{
  "permissions": {
    "allow": [
      "Bash(npm test *)", // the one to keep
      // a duplicate
      "Bash(python *)",
      "Bash(make"
    ],
    "deny": ["Bash(git push *)", "Read(~/notes/**)"]
  }
}
`);
  expect([code, findings.map((finding) => finding.code)]).toEqual([1, ["broad", "malformed"]]);
  expect((await runJsonCommand(environment, ["rules", "lint", "--fix"])).fixed).toEqual([]);
});

test("clean rules pass, and a file that does not parse fails without being modified", async () => {
  const environment = createSharedEnvironment();
  environment.write(PROJECT_SETTINGS_PATH, { permissions: { allow: ["Bash(npm test *)"], deny: ["Read(.env)"] } });
  expect(await environment.runInProcess(["rules", "lint"])).toMatchObject({
    code: 0,
    stdout: "2 rules, 0 findings.\n",
  });
  environment.write(LOCAL_SETTINGS_PATH, '{\n"permissions": {,}');
  const { code, stderr } = await environment.runInProcess(["rules", "lint", "--fix"]);
  expect([code, environment.read(LOCAL_SETTINGS_PATH)]).toEqual([1, '{\n"permissions": {,}']);
  expect(stderr).toContain("settings.local.json:2");
});

test("--fix trusts nothing, and keeps a saved rule that only an untrusted rule covers", async () => {
  const environment = createSharedEnvironment();
  environment.write(LOCAL_SETTINGS_PATH, { permissions: { allow: ["Bash(make *)", "Bash(make *)"] } });
  const session = await environment.createSession();
  await saveAllowRule(session, "Bash(make test *)");
  await environment.runInProcess(["rules", "lint", "--fix"]);
  expect(readPermissions(environment, LOCAL_SETTINGS_PATH).allow).toEqual(["Bash(make *)", "Bash(make test *)"]);
  expect([await checkBehavior(session, "make test"), await checkBehavior(session, "make install")]).toEqual([
    "allow",
    "ask",
  ]);
});

test("--fix does not write through a symlink that leaves an untrusted project", async () => {
  const environment = createSharedEnvironment();
  const outsideFile = environment.write("../other.json", { permissions: { allow: ["Bash(done)"] } });
  environment.write(".permd/keep", "");
  symlinkSync(outsideFile, join(environment.project, PROJECT_SETTINGS_PATH));
  expect((await environment.runInProcess(["rules", "lint", "--fix"])).code).toBe(2);
  expect(readPermissions(environment, outsideFile).allow).toEqual(["Bash(done)"]);
  expect(existsSync(join(environment.home, ".permd/trust"))).toBe(false);
});

test("a session's own rules are linted too, and offered no fix", async () => {
  const session = await createSharedEnvironment().createSession({ allow: ["Bash(fi)"] });
  expect((await session.request("lintRules", {})).findings).toEqual([
    expect.not.objectContaining({ fix: expect.anything() }),
  ]);
});
