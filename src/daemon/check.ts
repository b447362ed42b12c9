// The stages of `checkPermission`: evaluate, take a checkpoint, classify, record, and wait for an approver.
import type { ToolCall, Verdict } from "../../protocol/decision.ts";
import type { Params } from "../../protocol/methods.ts";
import type { CheckResult } from "../../protocol/methods/checks.ts";
import { NodeFileSystem } from "../files/node-file-system.ts";
import type { Snapshot } from "../policy/snapshot.ts";
import { selectToolName } from "../policy/tool-name.ts";
import { runWithDeferredParsing } from "../settings/deferred-parsing.ts";
import { TIME_QUANTUM_MS, yieldToEventLoop } from "../util/scheduler.ts";
import { evaluateAuditPolicy } from "./audit/audit-policy.ts";
import { createDecisionEntry } from "./audit/entries.ts";
import { applyCheckpoint, needsCheckpoint } from "./checkpoints/check-stage.ts";
import { isEligibleForClassifier } from "./classifier/verdicts.ts";
import type { Daemon } from "./daemon.ts";
import { evaluateCallAsync } from "./evaluate.ts";
import type { RequestContext } from "./methods/handler.ts";
import type { SandboxedCheck } from "./sandbox/check-stage.ts";
import { filterPromptOptions } from "./sessions/prompt-options.ts";

const DEFAULT_WAIT_TIMEOUT_MS = 10 * 60_000;

type CheckParams = Params<"checkPermission">;

export async function checkPermission(
  params: CheckParams,
  { daemon, peer, onCancel }: RequestContext,
): Promise<CheckResult> {
  const {
    sessionId,
    wait,
    waitConditions,
    waitToken,
    timeoutMs,
    onTimeout,
    keepsMode,
    callId,
    subagent,
    task,
    toolNameCandidates,
    canRewrite,
    isRecheck,
    hostDenyRules,
    ...callParams
  } = params;
  const session = daemon.sessions.get(sessionId);
  const startTime = performance.now();
  const resolved = await runWithDeferredParsing(() => session.resolveState());
  // Loading large settings blocks the event loop, so yield to the requests that it delayed.
  if (performance.now() - startTime > TIME_QUANTUM_MS) await yieldToEventLoop();
  let { snapshot } = resolved;
  let call = resolveToolName(callParams, toolNameCandidates, snapshot);
  const { sandboxStage } = daemon;
  const sandboxedCheck =
    snapshot.sandboxSettings && (await sandboxStage.prepareCheck(session, snapshot, call, { canRewrite, isRecheck }));
  if (sandboxedCheck) call = sandboxedCheck.call;
  /** Takes the checkpoint and wraps the command. A failure turns an allow into an ask, so call this before waiting. */
  const applyProtections = async (verdict: CheckResult): Promise<CheckResult> => {
    const check = { session, snapshot, call };
    const denial = verdict.sandboxSegments && (await findHostDenial(daemon, check, hostDenyRules));
    if (denial) return denial;
    const result = needsCheckpoint(verdict) ? await applyCheckpoint(daemon.checkpoints, check, verdict) : verdict;
    return sandboxedCheck ? sandboxStage.applySegments({ ...sandboxedCheck, ...check }, result) : result;
  };
  let verdict = await applyProtections(await evaluateCallAsync(call, snapshot, resolved.settings.realDirectory));

  const waitTimeoutMs = wait ? getWaitTimeout(daemon, verdict, { timeoutMs, waitConditions }) : undefined;
  if (waitTimeoutMs !== undefined) await daemon.prompts.approverReconnection;
  const waitsForApprover = waitTimeoutMs !== undefined && daemon.prompts.approvers.size > 0;
  if (waitsForApprover && waitConditions?.escalation) {
    call = { ...call, escalation: waitConditions.escalation };
    verdict = await applyProtections(await evaluateCallAsync(call, snapshot));
  }
  const needsClassifier = isEligibleForClassifier(snapshot, verdict);
  if (waitToken !== undefined && (waitsForApprover || needsClassifier)) {
    peer.notify("checkWaiting", { waitToken, needsClassifier, timeoutMs: waitsForApprover ? waitTimeoutMs : 0 });
  }
  if (needsClassifier) {
    ({ snapshot, verdict } = await daemon.classifier.classifyCall(
      { session, call, task },
      { snapshot, verdict },
      onCancel,
    ));
    // Take the checkpoint again: the project may have changed while the classifier ran.
    verdict = await applyProtections(verdict);
  }

  const ifEnforced =
    resolved.settings.auditFiles.length > 0 ? await evaluateAuditPolicy(resolved, call, verdict) : undefined;
  verdict = filterPromptOptions(verdict, session, { keepsMode });
  const requestId =
    verdict.behavior === "ask" ? daemon.prompts.issueRequestId({ session, call, snapshot, callId }) : undefined;
  const result: CheckResult = { ...verdict, requestId };
  const isRepeat = (callId !== undefined && daemon.callBehaviors.get(callId) === verdict.behavior) || undefined;
  if (callId !== undefined) daemon.callBehaviors.set(callId, verdict.behavior);
  daemon.audit.recordEntry(
    Object.assign(createDecisionEntry(session, snapshot, call, result, ifEnforced), { callId, isRepeat }),
  );
  if (waitTimeoutMs === undefined || requestId === undefined) return result;

  // Look the session up again: a long evaluation yields to other clients, which may have closed it.
  const request = {
    requestId,
    session: daemon.sessions.get(sessionId),
    snapshot,
    call,
    verdict,
    keepsMode,
    callId,
    subagent,
  };
  let answer = await daemon.prompts.waitForAnswer(request, {
    timeoutMs: waitTimeoutMs,
    maxTimeoutMs: timeoutMs ?? DEFAULT_WAIT_TIMEOUT_MS,
    onTimeout,
    onCancel,
  });
  // The rules may have changed during the wait, which can change the segments that run in the sandbox.
  if (sandboxedCheck) answer = await sandboxStage.applySegments({ ...sandboxedCheck, snapshot, call }, answer);
  if (keepsMode || answer.reason.code !== "user-allowed") return answer;
  const { mode } = session.getSnapshot();
  return mode === snapshot.mode ? answer : { ...answer, newMode: mode };
}

export function resolveToolName(call: ToolCall, candidates: string[] | undefined, snapshot: Snapshot): ToolCall {
  return candidates?.length ? selectToolName(call, candidates, snapshot, new NodeFileSystem()) : call;
}

/** Returns the verdict if one of the host's own `denyRules` matches the call. */
async function findHostDenial(
  daemon: Daemon,
  { session, snapshot, call }: Pick<SandboxedCheck, "session" | "snapshot" | "call">,
  denyRules: string[] = [],
): Promise<Verdict | undefined> {
  if (denyRules.length === 0) return undefined;
  const params = { cwd: snapshot.cwd, parent: session.id, deny: denyRules };
  const verdict = await evaluateCallAsync(
    call,
    daemon.withTemporarySession(params, (child) => child.getSnapshot()),
  );
  if (verdict.behavior !== "deny" || verdict.reason.rule === undefined) return undefined;
  return {
    ...verdict,
    reason: { ...verdict.reason, message: `${verdict.reason.message} The rule is the agent's own.` },
  };
}

/** Returns how long `verdict` may wait for an approver, or undefined if it must not wait. */
function getWaitTimeout(
  daemon: Daemon,
  { behavior, reason }: Verdict,
  { timeoutMs = DEFAULT_WAIT_TIMEOUT_MS, waitConditions }: Pick<CheckParams, "timeoutMs" | "waitConditions">,
): number | undefined {
  if (behavior !== "ask" || waitConditions?.skippedCodes?.includes(reason.code)) return undefined;
  if (!waitConditions?.usesApproverTimeout) return timeoutMs;
  // An `approverTimeoutMs` of 0 means that a host with `usesApproverTimeout` never waits.
  return (
    Math.min(timeoutMs, daemon.getApproverTimeoutMs(waitConditions.hasConcurrentPrompt ? timeoutMs : undefined)) ||
    undefined
  );
}
