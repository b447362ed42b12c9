// Tests what `permd doctor`, `install` and `trust` report about an installed hook.
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENT_NAMES, AGENTS } from "../../src/hosts/agents.ts";
import { getHookTimeouts, HOOK_TIMEOUT_SECONDS } from "../../src/hosts/hook/request.ts";
import { findDisablingSettings } from "../../src/hosts/install/disabling-settings.ts";
import { installHook } from "../support/hooks.js";
import { createTestEnvironment } from "../support/permd.js";

async function getHookCheck(environment) {
  const { code, stdout } = await environment.runInProcess(["doctor", "--json"], { env: { PATH: "/nowhere" } });
  return { code, ...JSON.parse(stdout).checks.find(({ topic }) => topic === "hooks") };
}

test.each([
  ["claude", { ".claude/settings.json": '\uFEFF{ "disableAllHooks": true, /* off */ }' }, 1],
  ["claude", { "src/.claude/settings.local.json": { disableAllHooks: true } }, 1],
  ["claude", { "../home/.claude/settings.json": { disableAllHooks: true } }, 1],
  ["claude", { "../.claude/settings.json": { disableAllHooks: true } }, 0],
  [
    "claude",
    { ".claude/settings.json": { disableAllHooks: true }, ".claude/settings.local.json": { disableAllHooks: false } },
    0,
  ],
  ["codex", { ".codex/config.toml": "features.hooks = false\r\n" }, 1],
  ["codex", { ".codex/config.toml": "[features]\nhooks = true\n" }, 0],
  ["gemini", { ".gemini/settings.json": { hooksConfig: { disabled: ["permd"] } } }, 1],
  ["gemini", { ".gemini/settings.json": { hooksConfig: { disabled: ["other"] } } }, 0],
  ["qwen", { ".env": 'export QWEN_CODE_SAFE_MODE="true"\n' }, 1],
  ["qwen", { ".env": "QWEN_CODE_SAFE_MODE=0\n" }, 0],
  ["qwen", { "../home/.qwen/settings.json": { hooks: { disabled: ["permd"] } } }, 1],
  ["copilot", { ".github/copilot/settings.json": { disableAllHooks: true } }, 1],
])("%s with %j has %i disabling settings", (agent, files, expectedCount) => {
  const { write, env, project } = createTestEnvironment();
  for (const [path, content] of Object.entries(files)) write(path, content);
  expect(findDisablingSettings(agent, env, join(project, "src"))).toHaveLength(expectedCount);
});

test("an agent is protected after its first hook call, across restarts, until the project disables hooks", async () => {
  const environment = await installHook("claude");
  expect(await getHookCheck(environment)).toMatchObject({
    code: 0,
    status: "warn",
    message: expect.stringContaining("never"),
  });
  await environment.runHook(environment.loadPayload("Bash"));
  await environment.killDaemon();
  const message = expect.stringMatching(/is protected\. Last call: \d{4}-\d\d-\d\d \d\d:\d\d:\d\d\./);
  expect(await getHookCheck(environment)).toMatchObject({ code: 0, status: "ok", message });
  expect((await environment.runInProcess(["trust"])).stdout).not.toContain("To do");

  const file = environment.write(".claude/settings.json", { disableAllHooks: true });
  expect(await getHookCheck(environment)).toMatchObject({ code: 1, status: "fail" });
  for (const args of [["doctor"], ["trust"], ["install", "claude"]])
    expect((await environment.runInProcess(args)).stdout).toContain(`disableAllHooks in ${file}`);
});

test("Codex is not protected while it does not trust the hooks, even after a call", async () => {
  const environment = await installHook("codex");
  await environment.runHook(environment.loadPayload("Bash"));
  expect(await getHookCheck(environment)).toMatchObject({ status: "warn", fix: expect.stringContaining("/hooks") });
  const key = `${environment.home}/.codex/hooks.json:pre_tool_use:0:0`;
  environment.write(join(environment.home, ".codex/config.toml"), `[hooks.state."${key}"]\nenabled = false\n`);
  expect(await getHookCheck(environment)).toMatchObject({ code: 1, status: "fail" });
});

test("a disabling field in permd's own hook entry is reported as a failure", async () => {
  const environment = await installHook("qwen");
  const file = join(environment.home, ".qwen/settings.json");
  environment.write(file, environment.read(file).replace('"type"', '"enabled": false, "type"'));
  expect(await getHookCheck(environment)).toMatchObject({ code: 1, message: expect.stringContaining('"enabled"') });
});

test.each(AGENT_NAMES)("every timeout for %s ends before the agent abandons the hook", (agent) => {
  const { adapter } = AGENTS[agent];
  const { approver, check, fallback } = getHookTimeouts(adapter);
  expect(approver).toBeLessThan(check);
  expect(check).toBeLessThan(fallback);
  expect(fallback + HOOK_TIMEOUT_SECONDS.idle).toBeLessThan(adapter.deadlineSeconds ?? HOOK_TIMEOUT_SECONDS.agent);
});
