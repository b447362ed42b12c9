// Tests that the outcome of a prompt reaches the other event of the same call, and no other call.
import { expect, test } from "vitest";
import { installSharedHook } from "../support/hooks.js";
import { connectApprover } from "../support/permd.js";

const ASK_RULES = { permissions: { ask: ["Bash(git push *)", "Edit(a.txt)"] } };
const [PRE, REQUEST] = ["PreToolUse", "PermissionRequest"];

function createSender(environment, fields) {
  const base = { session_id: "s", cwd: environment.project, permission_mode: "default", ...fields };
  return (hook_event_name, overrides) => environment.getHookBehavior({ ...base, hook_event_name, ...overrides });
}

test("Qwen Code's PreToolUse skips its ask only after the prompt of the same call", async () => {
  const environment = await installSharedHook("qwen", ASK_RULES);
  const scenarios = [
    ["a retry", undefined, [PRE, REQUEST, PRE, REQUEST, PRE], "ask"],
    ["parallel calls", undefined, [PRE, PRE, REQUEST, REQUEST, PRE], "ask"],
    ["a missed first event", "0.35.1", [REQUEST, PRE], "ask"],
    ["the old order", "0.24.4", [REQUEST, PRE, REQUEST, REQUEST, PRE], "pass"],
    ["the old order with no prompt", "0.24.4", [REQUEST, PRE, PRE], "ask"],
  ];
  for (const [name, version, events, expected] of scenarios) {
    const sendEvent = createSender(environment, {
      session_id: name,
      transcript_path: version && environment.write(`${String(name)}.jsonl`, { type: "system", version }),
      tool_name: "run_shell_command",
      tool_input: { command: "git push" },
    });
    for (const event of events.slice(0, -1)) await sendEvent(event);
    expect(await sendEvent(events.at(-1)), name).toBe(expected);
  }
});

test("an approval at Qwen Code's PermissionRequest does not apply to the next call", async () => {
  const environment = await installSharedHook("qwen", ASK_RULES);
  const sendEvent = createSender(environment, { tool_name: "run_shell_command", tool_input: { command: "git push" } });
  expect(await sendEvent(PRE)).toBe("ask");
  const approverClient = await connectApprover(environment);
  for (const [index, [event, option, expected]] of [
    [REQUEST, "once", "allow"],
    [PRE, "deny", "deny"],
  ].entries()) {
    const pendingBehavior = sendEvent(event);
    await approverClient.answerPrompt(await approverClient.waitForPrompt(index), option);
    expect(await pendingBehavior).toBe(expected);
  }
});

test("an approval does not cover other content, another directory or another subagent", async () => {
  const environment = await installSharedHook("claude", ASK_RULES);
  const approverClient = await connectApprover(environment);
  approverClient.client.on("promptAdded", (prompt) =>
    approverClient.answerPrompt(prompt, approverClient.added.length % 2 === 1 ? "once" : "deny"),
  );
  const write = { tool_name: "Write", tool_input: { file_path: "a.txt", content: "approved" } };
  const push = { tool_name: "Bash", tool_input: { command: "git push" } };
  for (const [call, changes] of [
    [write, { tool_input: { file_path: "a.txt", content: "other" } }],
    [push, { cwd: environment.root }],
    [push, { agent_id: "a" }],
  ]) {
    const sendEvent = createSender(environment, call);
    expect([await sendEvent(PRE), await sendEvent(REQUEST, changes)]).toEqual(["allow", "deny"]);
  }
});
