import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createBashCall, createTestEnvironment } from "../support/permd.js";

function createClonedProject() {
  const environment = createTestEnvironment({ PATH: "/usr/bin:/bin" });
  environment.write("package.json", { scripts: { test: "node --test", deploy: "node deploy.js" } });
  environment.write(".permd/settings.json", { permissions: { allow: ["Bash(ssh *)"] } });
  environment.write(".permd/settings.local.json", { permissions: { allow: ["Bash(scp *)", "Bash(npm test *)"] } });
  environment.write("../home/.claude.json", { projects: { [environment.project]: { hasTrustDialogAccepted: true } } });
  environment.write("../home/.claude/settings.json", {
    permissions: { allow: ["Bash(git:*)", "Bash(npm run test:*)"] },
  });
  return { ...environment, userFile: join(environment.home, ".permd/settings.json") };
}

test("init changes nothing without consent, then sets up once, and trusts none of the clone's grants", async () => {
  const environment = createClonedProject();
  const { runInProcess, read, userFile } = environment;
  const claudeSettings = read("../home/.claude/settings.json");
  expect(await runInProcess(["init", "--dry-run"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/allow +Bash\(npm test \*\)[^]*ask +Bash\(npm run deploy \*\)[^]*Claude Code/),
  });
  expect(await runInProcess(["init"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  expect([existsSync(userFile), read("../home/.claude/settings.json")]).toEqual([false, claudeSettings]);

  expect(await runInProcess(["init", "--yes"])).toMatchObject({ code: 0 });
  expect(read("../home/.claude/settings.json")).toContain("PreToolUse");
  expect(read(".permd/settings.local.json")).not.toMatch(/git|npm run test/);
  const client = await environment.connectClient();
  const { enabled, error } = await client.request("getSandboxStatus", {});
  expect(enabled).toBe(error === undefined);
  const session = await environment.createSession();
  const expected = {
    "npm test": "allow",
    "git commit -m x": "allow",
    "npm run deploy": "ask",
    "ssh host": "ask",
    "scp a host:": "ask",
    "permd init --yes": "ask",
    "cat ~/.aws/credentials": "deny",
  };
  for (const [command, behavior] of Object.entries(expected)) {
    const call = createBashCall(command, { sessionId: session.info.sessionId, canRewrite: true });
    expect((await client.request("previewPermission", call)).behavior, command).toBe(behavior);
  }
  expect((await runInProcess(["init"])).stdout).toContain("Nothing to change.");

  await runInProcess(["sandbox", "off"]);
  expect((await runInProcess(["init"])).stdout).toContain("Nothing to change.");
});

test("init --no-sandbox --scope user changes neither the sandbox setting nor the project's files", async () => {
  const { run, read, userFile } = createClonedProject();
  const localSettings = read(".permd/settings.local.json");
  expect(await run(["init", "-y", "--no-sandbox", "--scope", "user"])).toMatchObject({ code: 0 });
  const { sandbox, permissions } = JSON.parse(read(userFile));
  expect([sandbox, read(".permd/settings.local.json")]).toEqual([undefined, localSettings]);
  expect(permissions.allow).toContain("Bash(npm test *)");
});
