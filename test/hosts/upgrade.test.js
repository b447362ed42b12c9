// Tests the hooks that permd 0.2.0 installed against this version.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../src/hosts/install/find-program.ts";
import { createCommandOverrides, installHook } from "../support/hooks.js";
import { CLI_PATH } from "../support/permd.js";

test.each([
  ["claude", ".claude/settings.json"],
  ["codex", ".codex/hooks.json"],
])("%s's hook from 0.2.0 gets verdicts through Node and curl, and install updates it", async (agent, hookFile) => {
  const environment = await installHook(agent);
  const { home, socket, env, root } = environment;
  function installFixture(name, path, overrides) {
    const values = {
      home,
      socket,
      node: process.execPath,
      permd: CLI_PATH,
      curl: findProgram("curl", env),
      ...overrides,
    };
    const template = readFileSync(new URL(`../fixtures/hooks-0.2.0/${name}`, import.meta.url), "utf8");
    environment.write(
      join(home, path),
      template.replaceAll(/\{(home|socket|node|permd|curl)\}/g, (_, key) => values[key]),
    );
  }
  const currentEntries = JSON.parse(environment.read(join(home, hookFile)));
  environment.write(".permd/settings.json", { permissions: { deny: ["Bash(touch *)"] } });
  const checkCommand = (command) =>
    environment.getHookBehavior(environment.loadPayload("Bash", { ...createCommandOverrides(command), cwd: root }), {
      env: { CLAUDE_PROJECT_DIR: environment.project },
    });

  installFixture(`${agent}.json`, hookFile);
  installFixture(`${agent}.sh`, `.permd/hooks/${agent}.sh`);
  // No daemon runs yet, so this call goes through Node.
  expect(await checkCommand("touch a")).toBe("deny");
  expect((await environment.runInProcess(["doctor"])).stdout).toContain(`permd install ${agent}`);
  installFixture(`${agent}.sh`, `.permd/hooks/${agent}.sh`, { node: "/bin/false" });
  expect([await checkCommand("touch a"), await checkCommand("make")]).toEqual(["deny", "pass"]);

  await environment.runInProcess(["install", agent]);
  expect(JSON.parse(environment.read(join(home, hookFile)))).toEqual(currentEntries);
});
