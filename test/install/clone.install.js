// Follows docs/install.md from a clone, and then removes the clone, the global package and Node in turn.
import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCommandOverrides, parseHookReply, PAYLOADS_DIRECTORY } from "../support/hooks.js";
import { createEnvironmentWithoutCompiler, REPOSITORY_ROOT } from "./support.js";

test.each([
  ["a copy", ["--install-links"]],
  ["a link", []],
])("hooks installed from %s of a clone still work without the clone and its Node", async (_, flags) => {
  const environment = createEnvironmentWithoutCompiler();
  const { root, home, runProgram } = environment;
  const [clone, prefix] = [join(root, "clone"), join(root, "old-node")];
  await runProgram("git", ["clone", "--quiet", REPOSITORY_ROOT, clone]);
  await environment.npm(["ci"], clone);
  await environment.npm(["install", "--global", "--prefix", prefix, ...flags, "."], clone);
  // As with nvm, the global packages are in the directory of one Node version.
  copyFileSync(process.execPath, join(prefix, "bin/node"));
  const runPermd = (args) => runProgram(join(prefix, "bin/node"), [join(prefix, "bin/permd"), ...args]);
  environment.write("../bin/claude", "");
  await runPermd(["init", "--yes", "--no-sandbox"]);
  await runPermd(["stop"]);

  const [{ command }] = JSON.parse(environment.read(join(home, ".claude/settings.json"))).hooks.PreToolUse[0].hooks;
  const payloadText = readFileSync(new URL("claude-Bash.json", PAYLOADS_DIRECTORY), "utf8");
  const payload = JSON.parse(payloadText.replaceAll("{project}", environment.project));
  async function expectWorkingHook() {
    for (const [text, behavior] of Object.entries({ "git add -A": "allow", "cat ~/.ssh/id_rsa": "deny" })) {
      const input = JSON.stringify({ ...payload, ...createCommandOverrides(text) });
      expect(parseHookReply(await runProgram("sh", ["-c", command], { input })).behavior).toBe(behavior);
    }
    await environment.killDaemon();
  }

  rmSync(clone, { recursive: true });
  await expectWorkingHook();
  if (flags.length > 0) await runPermd(["doctor"]);
  rmSync(prefix, { recursive: true });
  await expectWorkingHook();

  await runProgram("node", [join(home, ".permd/runtime/dist/permd.cjs"), "uninstall"]);
  expect(existsSync(join(home, ".permd/runtime"))).toBe(false);
  expect(environment.read(join(home, ".claude/settings.json"))).not.toContain("permd");
});
