// How the prompts of a hooked agent reach an approver.
import { expect, test } from "vitest";
import { createCommandOverrides, installSharedHook } from "../support/hooks.js";
import { connectApprover, waitUntil } from "../support/permd.js";

const ASK_PUSH = { permissions: { ask: ["Bash(git push *)"] } };

test("guard verdicts are returned to the agent, and its own dialogs are not intercepted", async () => {
  const environment = await installSharedHook("claude");
  expect(await environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides("cat .env")))).toBe(
    "ask",
  );
  expect(
    await environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides("cat .env", "dontAsk"))),
  ).toBe("deny");
  expect(
    await environment.getHookBehavior(
      environment.loadPayload("Bash", createCommandOverrides("rm -rf ~", "bypassPermissions")),
    ),
  ).toBe("deny");
  const approverClient = await connectApprover(environment);
  for (const name of ["Bash", "Bash.PermissionRequest"]) {
    expect(await environment.getHookBehavior(environment.loadPayload(name, { tool_name: "ExitPlanMode" }))).toBe(
      "pass",
    );
  }
  expect(approverClient.added).toEqual([]);
});

test("a subagent shares the session's allow rules, and its prompts reach the approver", async () => {
  const environment = await installSharedHook("claude");
  const approverClient = await connectApprover(environment);
  const subagent = { ...createCommandOverrides("make all"), agent_id: "a", agent_type: "Explore" };
  expect(await environment.getHookBehavior(environment.loadPayload("Bash", subagent))).toBe("pass");
  const pendingBehavior = environment.getHookBehavior(environment.loadPayload("Bash.PermissionRequest", subagent));
  await approverClient.answerPrompt(await approverClient.waitForPrompt(), "session");
  expect(await pendingBehavior).toBe("allow");
  expect(await environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides("make all")))).toBe(
    "allow",
  );
});

test.each([
  ["claude", "Bash", "Bash.PermissionRequest"],
  ["qwen", "run_shell_command", "run_shell_command.PermissionRequest"],
  ["qwen", "run_shell_command.PermissionRequest", "run_shell_command"],
])("%s prompts an approver once for each call, over both events", async (agent, firstEvent, secondEvent) => {
  const environment = await installSharedHook(agent, ASK_PUSH);
  const approverClient = await connectApprover(environment);
  const sendHookEvent = (name) =>
    environment.getHookBehavior(
      environment.loadPayload(name, { ...createCommandOverrides("git push"), session_id: "s" }),
    );
  for (const [index, option] of ["once", "once", "deny"].entries()) {
    const pendingBehavior = sendHookEvent(firstEvent);
    await approverClient.answerPrompt(await approverClient.waitForPrompt(index), option);
    expect(await pendingBehavior).toBe(option === "once" ? "allow" : "deny");
    if (index === 0) expect(await sendHookEvent(secondEvent)).toBe("allow");
  }
  expect(approverClient.added).toHaveLength(3);
});

test("an unanswered prompt falls back to Claude Code's dialog, while the approver can still answer", async () => {
  const environment = await installSharedHook("claude", { ...ASK_PUSH, approverTimeoutMs: 50 });
  const approverClient = await connectApprover(environment);
  expect(await environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides("git push")))).toBe(
    "ask",
  );
  expect(
    await environment.getHookBehavior(
      environment.loadPayload("Bash.PermissionRequest", createCommandOverrides("git push")),
    ),
  ).toBe("pass");
  await waitUntil(() => approverClient.settled.length > 1);
  expect(approverClient.added).toHaveLength(2);
});

test("if the agent cannot prompt, a timeout is a deny that states that no user refused", async () => {
  const environment = await installSharedHook("codex", { ...ASK_PUSH, approverTimeoutMs: 50 });
  await connectApprover(environment);
  const reason = expect.stringMatching(/timed out.*nobody has refused/);
  expect(await environment.runHook(environment.loadPayload("Bash", createCommandOverrides("git push")))).toEqual({
    behavior: "deny",
    reason,
  });
});

test("approving a command does not approve a later request to run it outside the sandbox", async () => {
  const environment = await installSharedHook("codex", ASK_PUSH);
  const approverClient = await connectApprover(environment);
  const sendHookEvent = (name) =>
    environment.getHookBehavior(
      environment.loadPayload(name, { ...createCommandOverrides("git push"), session_id: "s" }),
    );
  const pendingBehavior = sendHookEvent("Bash");
  await approverClient.answerPrompt(await approverClient.waitForPrompt(), "once");
  expect([await pendingBehavior, await sendHookEvent("Bash.PermissionRequest")]).toEqual(["pass", "pass"]);
});

test("a prompt is cancelled when the agent kills the hook", async () => {
  const environment = await installSharedHook("claude", { ...ASK_PUSH, approverTimeoutMs: 60_000 });
  const approverClient = await connectApprover(environment);
  const hook = environment.startHook(environment.loadPayload("Bash", createCommandOverrides("git push")), {
    detached: true,
  });
  await approverClient.waitForPrompt();
  process.kill(-Number(hook.pid), "SIGKILL");
  expect(await waitUntil(() => approverClient.settled[0])).toMatchObject({ outcome: "cancelled" });
});

test.each(["bypassPermissions", "dontAsk", "plan"])(
  "a subagent in %s leaves its parent's prompt waiting",
  async (mode) => {
    const environment = await installSharedHook("claude", { permissions: { deny: ["Bash(rm *)"] } });
    const approverClient = await connectApprover(environment);
    const pendingBehavior = environment.getHookBehavior(
      environment.loadPayload("Bash", createCommandOverrides("cat .env > copy")),
    );
    const prompt = await approverClient.waitForPrompt();
    const checkAsSubagent = (command) =>
      environment.getHookBehavior(
        environment.loadPayload("Bash", { ...createCommandOverrides(command, mode), agent_id: "a" }),
      );
    expect([await checkAsSubagent("ls"), await checkAsSubagent("rm a")]).toEqual(["allow", "deny"]);
    await approverClient.answerPrompt(prompt, "once");
    expect(await pendingBehavior).toBe("allow");
  },
);

test.each(["make", "npm publish"])(
  "the prompt states that %s runs outside the sandbox, and no allow rule resolves it",
  async (command) => {
    const environment = await installSharedHook("codex", { permissions: { allow: ["Bash(make)"] } });
    const approverClient = await connectApprover(environment);
    const pendingBehavior = environment.getHookBehavior(
      environment.loadPayload("Bash.PermissionRequest", createCommandOverrides(command)),
    );
    const prompt = await approverClient.waitForPrompt();
    expect(prompt.verdict.reason).toMatchObject({ code: "escalation", message: expect.stringContaining("sandbox") });
    expect(prompt.verdict.options.map(({ id }) => id)).toEqual(["once", "deny"]);
    const decision = { behavior: "allow", newPermissionRule: "Bash" };
    await approverClient.client.request("applyDecision", { sessionId: prompt.sessionId, decision });
    await approverClient.answerPrompt(prompt, "deny");
    expect(await pendingBehavior).toBe("deny");
  },
);

test("a switch to acceptEdits is returned to Claude Code, and not offered for agents that cannot receive it", async () => {
  const results = [];
  for (const [agent, name] of [
    ["claude", "Write"],
    ["qwen", "write_file"],
  ]) {
    const environment = await installSharedHook(agent);
    const approverClient = await connectApprover(environment);
    const changes = { hook_event_name: "PermissionRequest", permission_mode: "default" };
    const hook = environment.startHook(
      environment.loadPayload(name, { ...changes, tool_input: { file_path: "a.txt" } }),
    );
    const prompt = await approverClient.waitForPrompt();
    const isOffered = prompt.verdict.options.some(({ id }) => id === "acceptEdits");
    await approverClient.answerPrompt(prompt, isOffered ? "acceptEdits" : "once");
    results.push([isOffered, JSON.parse((await hook.done).stdout).hookSpecificOutput.decision.updatedPermissions]);
  }
  expect(results).toEqual([
    [true, [{ type: "setMode", mode: "acceptEdits", destination: "session" }]],
    [false, undefined],
  ]);
});

test("a prompt caused by an ask rule also states that the call runs outside the sandbox", async () => {
  const environment = await installSharedHook("claude", ASK_PUSH);
  const approverClient = await connectApprover(environment);
  const pendingBehavior = environment.getHookBehavior(
    environment.loadPayload("Bash", { tool_input: { command: "git push", dangerouslyDisableSandbox: true } }),
  );
  const prompt = await approverClient.waitForPrompt();
  expect(prompt.verdict.reason.message).toMatch(/git push \*.*outside the agent's sandbox/);
  await approverClient.answerPrompt(prompt, "once");
  expect(await pendingBehavior).toBe("allow");
});
