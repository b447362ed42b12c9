import { expect, onTestFinished, test, vi } from "vitest";
import { PromptQueue } from "../../src/daemon/prompts/prompt-queue.ts";

test.each([
  [[], 15_000],
  [[10_000], 40_000],
  [[10_000, 39_000, 59_000], 60_000],
])("after holdPrompt calls at %j ms, the prompt times out at %i ms", async (holdTimes, expectedTime) => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => vi.useRealTimers());
  const queue = new PromptQueue({ recordEntry() {} });
  queue.approvers.set({ notify() {} }, undefined);
  const snapshot = {};
  const session = { id: "session", getSnapshot: () => snapshot };
  const result = queue.waitForAnswer(
    { requestId: "request", session, snapshot, call: { toolName: "Bash" }, verdict: { behavior: "ask", reason: {} } },
    { timeoutMs: 15_000, maxTimeoutMs: 60_000, onCancel() {} },
  );
  for (const time of holdTimes) setTimeout(() => queue.holdPrompt("request"), time);
  vi.runAllTimers();
  expect([Date.now(), (await result).outcome]).toEqual([expectedTime, "timeout"]);
});
