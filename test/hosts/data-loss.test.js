// A destructive call reaches the user through the hook, even if the agent itself would not prompt.
import { expect, test } from "vitest";
import { createCommandOverrides, installSharedHook } from "../support/hooks.js";

test.each([
  ["claude", "Bash", "bypassPermissions", "ask"],
  ["qwen", "run_shell_command", "yolo", "ask"],
  ["gemini", "run_shell_command", undefined, "ask"],
  // Codex cannot prompt at this event.
  ["codex", "Bash", "bypassPermissions", "deny"],
])("%s receives the data loss as the reason", async (agent, payloadName, mode, expectedBehavior) => {
  const { runHook, loadPayload } = await installSharedHook(agent, { permissions: { allow: ["Bash(git *)"] } });
  const { behavior, reason } = await runHook(
    loadPayload(payloadName, createCommandOverrides("git push --force origin main", mode)),
  );
  expect(behavior).toBe(expectedBehavior);
  expect(reason).toContain("would lose commits on the remote. This cannot be undone.");
});

test.each([
  ["codex", "pass"],
  ["cursor", "ask"],
])("%s is not denied a checkpointed data loss, unless another restriction applies", async (agent, expected) => {
  const environment = await installSharedHook(agent, { permissions: { ask: ["Bash(make)"] } });
  const { project: cwd } = environment;
  for (const path of ["a.txt", ".env"]) environment.write(path, "A=1");
  const getBehavior = (command) =>
    environment.getHookBehavior(
      agent === "codex"
        ? environment.loadPayload("Bash", createCommandOverrides(command))
        : { hook_event_name: "beforeShellExecution", conversation_id: "c", workspace_roots: [cwd], cwd, command },
    );
  expect(await getBehavior("rm a.txt && frobnicate")).toBe("pass");
  expect(await getBehavior("git reset --hard && frobnicate")).toBe(expected);
  for (const command of ["make", "cat .env", "git push --force"])
    expect(await getBehavior(`rm a.txt; ${command}`), command).toBe("deny");
});

test("a checkpointed removal is deferred to Claude Code, unless a wildcard rule would approve the loss", async () => {
  const environment = await installSharedHook("claude", { permissions: { allow: ["Bash(git *)", "Bash(find *)"] } });
  environment.write("a.txt", "text");
  const getBehavior = (command, mode) =>
    environment.getHookBehavior(environment.loadPayload("Bash", createCommandOverrides(command, mode)));
  expect([await getBehavior("rm a.txt", "acceptEdits"), await getBehavior("rm a.txt", "dontAsk")]).toEqual([
    "pass",
    "pass",
  ]);
  expect(environment.readAuditLog().at(-1).checkpointId).toEqual(expect.any(String));
  expect([await getBehavior("git reset --hard"), await getBehavior("find . -name a.txt -delete")]).toEqual([
    "ask",
    "ask",
  ]);
  expect(await getBehavior("git reset --hard", "dontAsk")).toBe("deny");
});
