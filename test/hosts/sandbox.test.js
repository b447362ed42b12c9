// Tests that a hook relies on the sandbox only where the agent runs the wrapper.
import { join } from "node:path";
import { expect, test } from "vitest";
import { installHook, installSharedHook, parseHookReply } from "../support/hooks.js";
import { connectApprover } from "../support/permd.js";
import { requirePrograms } from "../support/require-programs.js";

const COMMAND = "python3 build.py";
const OUTSIDE_COMMAND = `# permd: outside sandbox\n${COMMAND}`;
const WRAPPER = expect.stringMatching(/^\/bin\/sh \/tmp\/permd-sandbox-\w+\/run \w+ 'python3 build\.py'$/);
const PASS_RESPONSE = { behavior: "pass", input: undefined };

const createCodexTranscript = (type, turnId = "turn") =>
  `${JSON.stringify({ type: "turn_context", payload: { turn_id: turnId, sandbox_policy: { type } } })}\n`;

/** For each agent: its recorded payload, the overrides that set its input, and a transcript that permits a rewrite. */
const AGENTS = {
  claude: { payload: "Bash", createOverrides: (input) => ({ tool_input: input }) },
  codex: {
    payload: "Bash",
    createOverrides: (input) => ({ tool_input: input, turn_id: "turn" }),
    transcript: createCodexTranscript("danger-full-access"),
  },
  gemini: { payload: "run_shell_command", createOverrides: (input) => ({ tool_input: input }) },
  qwen: {
    payload: "run_shell_command",
    createOverrides: (input) => ({ tool_input: input }),
    transcript: '{"version":"0.35.1"}\n',
  },
  copilot: { payload: "bash", createOverrides: (input) => ({ toolArgs: input }) },
  opencode: { payload: "bash", createOverrides: (args) => ({ output: { args }, canRewrite: true }) },
};

async function setUpHook(agent, permissions = {}, install = installSharedHook) {
  requirePrograms("bwrap");
  const hook = await install(agent, { sandbox: { enabled: true }, permissions });
  const { payload, createOverrides, transcript = "" } = AGENTS[agent];
  const transcriptPath = hook.write(join(hook.root, "transcript.jsonl"), transcript);
  async function sendCall(input, overrides, options) {
    const fields = { permission_mode: "default", transcript_path: transcriptPath, ...createOverrides(input) };
    const { stdout } = await hook.startHook(hook.loadPayload(payload, { ...fields, ...overrides }), options).done;
    const { hookSpecificOutput: output, modifiedArgs, command } = JSON.parse(stdout.trim() || "{}");
    const updatedInput = output?.updatedInput ?? output?.tool_input ?? modifiedArgs;
    return { behavior: parseHookReply(stdout).behavior, input: command ? { ...input, command } : updatedInput };
  }
  const sendFollowUp = async (input) => (await sendCall(input, { hook_event_name: "PermissionRequest" })).behavior;
  return { ...hook, sendCall, sendFollowUp };
}

test.each(Object.keys(AGENTS))("%s gets a wrapper, with its other fields unchanged", async (agent) => {
  const { sendCall, writeUserSettings } = await setUpHook(agent, { deny: ["Bash(python3 denied.py)"] });
  const input = { command: COMMAND, description: "build", cwd: "unused" };
  const behavior = agent === "copilot" ? "pass" : "allow";
  expect(await sendCall(input)).toEqual({ behavior, input: { ...input, command: WRAPPER } });
  expect(await sendCall({ command: "python3 denied.py" })).toEqual({ behavior: "deny", input: undefined });
  writeUserSettings({});
  expect(await sendCall(input)).toEqual(PASS_RESPONSE);
});

test.each([
  ["claude", ".claude/settings.json", { sandbox: { enabled: true } }],
  ["codex", "transcript.jsonl", createCodexTranscript("workspace-write")],
  ["codex", "transcript.jsonl", createCodexTranscript("danger-full-access", "earlier-turn")],
  ["gemini", ".gemini/settings.json", { security: { toolSandboxing: true } }],
  ["gemini", ".gemini/settings.json", { tools: { core: ["run_shell_command(python3)"] } }],
  ["qwen", ".qwen/settings.json", { tools: { executionSandbox: { filesystem: "read-only", network: "closed" } } }],
  ["qwen", "transcript.jsonl", '{"version":"0.24.4"}\n'],
  ["copilot", ".copilot/settings.json", { sandbox: { enabled: true } }],
  ["opencode", ".config/opencode/opencode.json", { permission: { bash: { "*": "deny", "python3 *": "allow" } } }],
])("%s gets the same reply as with the sandbox disabled if %s has %j", async (agent, file, content) => {
  const { sendCall, write, home, root } = await setUpHook(agent);
  write(join(file === "transcript.jsonl" ? root : home, file), content);
  expect(await sendCall({ command: COMMAND })).toEqual(PASS_RESPONSE);
});

test("an agent inside its own sandbox gets no wrapper, from either implementation of the hook", async () => {
  const { sendCall } = await setUpHook("gemini", {}, installHook);
  // The first call starts the daemon through Node, and the second uses curl.
  for (let attempt = 0; attempt < 2; attempt++)
    expect(await sendCall({ command: COMMAND }, {}, { env: { SANDBOX: "sandbox-exec" } })).toEqual(PASS_RESPONSE);
});

test("an OpenCode plugin that cannot rewrite gets no allow that relies on the sandbox", async () => {
  const { sendCall } = await setUpHook("opencode");
  expect(await sendCall({ command: COMMAND }, { canRewrite: undefined })).toEqual(PASS_RESPONSE);
});

test.each([
  ["claude", ".claude/settings.json", { permissions: { deny: ["Bash(python3 build.py *)"] } }],
  ["codex", ".codex/rules/default.rules", 'prefix_rule(pattern = ["python3", "build.py"], decision = "forbidden")\n'],
  [
    "gemini",
    ".gemini/policies/rules.toml",
    '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "python3 build.py"\ndecision = "deny"\npriority = 1\n',
  ],
  ["opencode", ".config/opencode/opencode.json", { permission: { bash: { "python3 build.py*": "deny" } } }],
])("a deny rule in the files of %s applies to a command that would be wrapped", async (agent, file, content) => {
  const { sendCall, write, home, readAuditLog } = await setUpHook(agent);
  write(join(home, file), content);
  expect(await sendCall({ command: COMMAND })).toEqual({ behavior: "deny", input: undefined });
  expect(readAuditLog().at(-1).reason.message).toContain("The rule is the agent's own.");
  expect((await sendCall({ command: "python3 other.py" })).behavior).toBe("allow");
});

test("commands are still sandboxed if an agent's rule file does not parse", async () => {
  const { sendCall, write, home } = await setUpHook("gemini");
  write(join(home, ".gemini/policies/rules.toml"), "[[rule");
  expect(await sendCall({ command: COMMAND })).toEqual({ behavior: "allow", input: { command: WRAPPER } });
});

test("a follow-up event allows a wrapper, but never the unwrapped command", async () => {
  const { sendCall, sendFollowUp, writeUserSettings } = await setUpHook("claude");
  expect(await sendFollowUp((await sendCall({ command: COMMAND })).input)).toBe("allow");
  expect(await sendFollowUp({ command: COMMAND })).toBe("ask");
  expect(await sendFollowUp({ command: "/bin/sh /tmp/permd-sandbox-other/run 0123 'ls'" })).toBe("deny");
  expect(await sendCall({ command: COMMAND }, { hook_event_name: "PreSkillShellCommand" })).toEqual(PASS_RESPONSE);

  writeUserSettings({ sandbox: { enabled: true }, permissions: { allow: [`Bash(${COMMAND})`] } });
  expect(await sendCall({ command: OUTSIDE_COMMAND })).toEqual({ behavior: "ask", input: undefined });
  expect(await sendFollowUp({ command: OUTSIDE_COMMAND })).toBe("ask");
});

test("ask and pass replies also include the wrapper", async () => {
  const { sendCall } = await setUpHook("claude", { ask: [`Bash(${COMMAND})`] });
  expect(await sendCall({ command: COMMAND })).toEqual({ behavior: "ask", input: { command: WRAPPER } });
  const input = { command: expect.stringContaining("/run ") };
  expect(await sendCall({ command: "npm install lodash" })).toEqual({ behavior: "pass", input });
});

test("if another hook may replace the wrapper, only the follow-up event allows", async () => {
  const { sendCall, sendFollowUp, write, home } = await setUpHook("claude");
  const installPath = join(home, "plugin");
  write(".claude/settings.json", { enabledPlugins: { "name@market": true } });
  write(join(home, ".claude/plugins/installed_plugins.json"), { plugins: { "name@market": [{ installPath }] } });
  const writePluginHook = (matcher) =>
    write(join(installPath, "hooks/hooks.json"), {
      hooks: { PreToolUse: [{ matcher, hooks: [{ command: "true" }] }] },
    });
  writePluginHook("Edit|Write");
  expect((await sendCall({ command: COMMAND })).behavior).toBe("allow");
  writePluginHook("Bash");
  const reply = await sendCall({ command: COMMAND });
  expect(reply).toEqual({ behavior: "pass", input: { command: WRAPPER } });
  expect(await sendFollowUp(reply.input)).toBe("allow");
});

test("an approver is asked once for both events, and the CLI shows the original command and its profile", async () => {
  const hook = await setUpHook("qwen", { ask: [`Bash(${COMMAND})`] });
  const approver = await connectApprover(hook);
  const reply = hook.sendCall({ command: COMMAND });
  const prompt = await approver.waitForPrompt();
  expect((await hook.runInProcess(["pending"])).stdout).toContain(
    `${COMMAND}\nSandbox: only denied files are hidden\n`,
  );
  await approver.answerPrompt(prompt, "once");
  expect(await hook.sendFollowUp((await reply).input)).toBe("allow");
  expect(approver.added).toHaveLength(1);
  const { stdout: log } = await hook.runInProcess(["log"]);
  expect(log).toContain(`[Bash(${COMMAND}); profile: deny-only; answered: allow]`);
  expect(log).not.toContain("permd-sandbox");
});
