// Tracks each prompt from its creation to its answer.
// Invariants: a request id is single-use and valid only for its session; a rejected answer changes nothing; every
// pending prompt is resolved exactly once, and approvers are notified; and only a user's answer or the rules resolve it
// to allow.
import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Decision, ToolCall } from "../../../protocol/decision.ts";
import type { CheckResult, Outcome } from "../../../protocol/methods/checks.ts";
import type { Prompt } from "../../../protocol/methods/prompts.ts";
import { ErrorCode, PermdError } from "../../../protocol/wire/errors.ts";
import { type CooperativeTask, mapCooperatively } from "../../util/scheduler.ts";
import type { AuditLog } from "../audit/log.ts";
import { applyCheckpoint, type CheckpointedVerdict, needsCheckpoint } from "../checkpoints/check-stage.ts";
import type { CheckpointService } from "../checkpoints/checkpoint-service.ts";
import { isEligibleForClassifier } from "../classifier/verdicts.ts";
import { evaluateCallAsync } from "../evaluate.ts";
import type { Peer } from "../peer.ts";
import { addPlanModeExit, filterPromptOptions } from "../sessions/prompt-options.ts";
import type { Session } from "../sessions/session.ts";
import { ApproverRecord } from "./approver-record.ts";
import {
  createAnsweredVerdict,
  createCancelledVerdict,
  createTimeoutVerdict,
  describePrompt,
  isExitPlanModeCall,
  type PendingPrompt,
  type PromptContext,
} from "./pending-prompt.ts";
import { RequestIdRegistry } from "./request-ids.ts";
import { assertModeNotRelaxed, assertOptionStillOffered } from "./stale-options.ts";

export const MAX_PENDING_PROMPTS = 1000;
export const MAX_PENDING_PROMPTS_PER_SESSION = 100;
export const MAX_PENDING_PROMPTS_SIZE = 48 * 1024 * 1024;

const HOLD_DURATION_MS = 30_000;

export interface WaitOptions {
  timeoutMs: number;
  /** The limit up to which `holdPrompt` can extend the timeout. Default: `timeoutMs`. */
  maxTimeoutMs?: number | undefined;
  onTimeout: "deny" | "ask" | undefined;
  onCancel: (listener: () => void) => void;
}

interface QueueEntry extends PendingPrompt {
  timer: NodeJS.Timeout;
  /** The latest possible `expiresAt`. */
  deadline: number;
  resolve(result: CheckResult): void;
}

export class PromptQueue {
  /** Maps each approver to its locale. */
  readonly approvers = new Map<Peer, string | undefined>();
  /** Keyed by request id, in order of arrival. */
  private readonly pendingPrompts = new Map<string, QueueEntry>();
  /** Ids of the prompts that the host displays itself, which are not in `pendingPrompts`. */
  private readonly requestIds = new RequestIdRegistry();
  private readonly reevaluationQueue = new Set<QueueEntry>();
  private isReevaluating = false;
  private readonly approverRecord: ApproverRecord | undefined;
  private readonly audit: AuditLog;
  private readonly checkpoints: CheckpointService;

  constructor(audit: AuditLog, checkpoints: CheckpointService, socket: string | undefined) {
    this.approverRecord = socket === undefined ? undefined : new ApproverRecord(socket);
    this.audit = audit;
    this.checkpoints = checkpoints;
  }

  get size(): number {
    return this.pendingPrompts.size;
  }

  /** Defined after a restart, until the previous daemon's approver reconnects or the reconnection timeout expires. */
  get approverReconnection(): Promise<void> | undefined {
    return this.approverRecord?.reconnection;
  }

  issueRequestId({
    session,
    call,
    snapshot,
    callId,
  }: Pick<PromptContext, "session" | "call" | "snapshot" | "callId">): string {
    return this.requestIds.issueId({
      sessionId: session.id,
      mode: snapshot.mode,
      isExitPlanMode: isExitPlanModeCall(call),
      callId,
    });
  }

  /** A session's prompts include those of its subagents. */
  listPrompts(session: Session | undefined, locale: string | undefined): Prompt[] {
    const entries = [...this.pendingPrompts.values()].filter(
      (entry) => !session || entry.session.isSelfOrDescendantOf(session),
    );
    return entries.map((entry) => describePrompt(entry, locale));
  }

  *addApprover(peer: Peer, locale: string | undefined): CooperativeTask<void> {
    const isNew = !this.approvers.has(peer);
    this.approvers.set(peer, locale);
    if (!isNew) return;
    this.approverRecord?.recordConnection();
    yield* mapCooperatively([...this.pendingPrompts.values()], (entry) => {
      if (this.pendingPrompts.has(entry.requestId)) peer.notify("promptAdded", describePrompt(entry, locale));
    });
  }

  removeApprover(peer: Peer): void {
    if (!this.approvers.delete(peer) || this.approvers.size > 0) return;
    this.approverRecord?.scheduleRemoval();
    for (const entry of this.pendingPrompts.values())
      if (!entry.isClaimed) this.resolvePrompt(entry, "no-approver", entry.verdict);
  }

  waitForAnswer(request: PromptContext, options: WaitOptions): CheckResult | Promise<CheckResult> {
    const { requestId, session, verdict } = request;
    if (this.approvers.size === 0) return { ...verdict, requestId, outcome: "no-approver" };
    const size = getSerializedLength(request.call);
    if (!this.hasCapacity(session, size)) return { ...verdict, requestId, outcome: "limit" };
    this.requestIds.consumeId(requestId, session.id);

    const { timeoutMs, maxTimeoutMs = timeoutMs, onTimeout = "deny" } = options;
    return new Promise((resolve) => {
      const createdAt = Date.now();
      const handleTimeout = () => {
        const isHeld = entry.expiresAt > createdAt + timeoutMs;
        const remainingMs = entry.isClaimed ? 100 : isHeld ? entry.expiresAt - Date.now() : 0;
        if (remainingMs > 0) return void (entry.timer = setTimeout(handleTimeout, remainingMs));
        const timeoutVerdict = createTimeoutVerdict(entry.verdict, entry.expiresAt - createdAt);
        this.resolvePrompt(entry, "timeout", onTimeout === "ask" ? entry.verdict : timeoutVerdict);
      };
      const timer = setTimeout(handleTimeout, timeoutMs);
      const timestamps = { createdAt, expiresAt: createdAt + timeoutMs, deadline: createdAt + maxTimeoutMs };
      const entry: QueueEntry = {
        ...request,
        ...timestamps,
        initialOptions: verdict.options ?? [],
        size,
        isClaimed: false,
        timer,
        resolve,
      };
      this.pendingPrompts.set(requestId, entry);
      for (const [peer, locale] of this.approvers) peer.notify("promptAdded", describePrompt(entry, locale));
      options.onCancel(() =>
        this.resolvePrompt(entry, "cancelled", createCancelledVerdict(verdict, "The call was cancelled.")),
      );
      if (session.getSnapshot() !== request.snapshot) this.scheduleReevaluation();
    });
  }

  getPrompt(requestId: string): QueueEntry {
    const entry = this.pendingPrompts.get(requestId);
    if (!entry) throw createStaleRequestError();
    return entry;
  }

  holdPrompt(requestId: string): void {
    const entry = this.getPrompt(requestId);
    const expiresAt = Math.min(entry.deadline, Date.now() + HOLD_DURATION_MS);
    if (expiresAt <= entry.expiresAt) return;
    entry.expiresAt = expiresAt;
    this.notifyPromptChanged(entry);
  }

  async answerPrompt(requestId: string, session: Session, decision: Decision): Promise<void> {
    const entry = this.pendingPrompts.get(requestId);
    if (entry?.session === session) return this.answerPendingPrompt(entry, decision);
    const issuedRequest = this.requestIds.consumeId(requestId, session.id);
    if (!issuedRequest) throw createStaleRequestError();
    try {
      assertModeNotRelaxed(decision, issuedRequest.mode, session.getSnapshot().mode);
      await session.applyDecision(issuedRequest.isExitPlanMode ? addPlanModeExit(decision, session) : decision, {
        isPromptAnswer: true,
      });
    } catch (error) {
      this.requestIds.addId(requestId, issuedRequest);
      throw error;
    }
    this.recordAnswer(
      { requestId, callId: issuedRequest.callId, session, snapshot: session.getSnapshot() },
      "answered",
      decision,
      decision,
    );
  }

  /** Schedules re-evaluation of all pending calls, in order of arrival. Called after rules or a mode change. */
  scheduleReevaluation(): void {
    for (const entry of this.pendingPrompts.values()) this.reevaluationQueue.add(entry);
    if (!this.isReevaluating && this.reevaluationQueue.size > 0) void this.reevaluatePrompts();
  }

  /** Resolves the prompts of `callId` with their `ask` verdict, because the host has already decided the call. */
  withdrawCallPrompts(callId: string, outcome: Outcome): void {
    for (const entry of this.pendingPrompts.values())
      if (entry.callId === callId) this.resolvePrompt(entry, outcome, entry.verdict);
  }

  cancelSessionPrompts(sessionId: string): void {
    for (const entry of this.listSessionEntries(sessionId)) {
      this.resolvePrompt(
        entry,
        "cancelled",
        createCancelledVerdict(entry.verdict, "The session was closed while the call waited."),
      );
    }
  }

  private async answerPendingPrompt(entry: QueueEntry, decision: Decision): Promise<void> {
    if (entry.isClaimed) throw createStaleRequestError();
    entry.isClaimed = true;
    try {
      // Re-evaluate first, because a deny rule may have just been added.
      await this.refreshVerdict(entry);
      if (!this.pendingPrompts.has(entry.requestId)) throw createStaleRequestError();
      if (entry.verdict.behavior === "deny" && decision.behavior === "allow") {
        this.resolvePrompt(entry, "covered", entry.verdict);
        throw new PermdError(ErrorCode.staleRequest, `The call is now denied. ${entry.verdict.reason.message}`);
      }
      assertOptionStillOffered(decision, entry);
      await entry.session.applyDecision(
        isExitPlanModeCall(entry.call) ? addPlanModeExit(decision, entry.session) : decision,
        { isPromptAnswer: true },
      );
    } catch (error) {
      entry.isClaimed = false;
      if (this.approvers.size === 0) this.resolvePrompt(entry, "no-approver", entry.verdict);
      this.scheduleReevaluation();
      throw error;
    }
    const answer: CheckpointedVerdict = createAnsweredVerdict(entry.verdict, decision);
    // The project may have changed during the wait. The call is allowed even if this checkpoint fails.
    if (decision.behavior === "allow" && needsCheckpoint(entry.verdict)) {
      const { checkpointId } = await applyCheckpoint(this.checkpoints, entry, entry.verdict);
      answer.checkpointId = checkpointId ?? entry.verdict.checkpointId;
    }
    this.resolvePrompt(entry, "answered", answer, decision);
  }

  private async reevaluatePrompts(): Promise<void> {
    this.isReevaluating = true;
    for (const entry of this.reevaluationQueue) {
      await setImmediate();
      if (!this.reevaluationQueue.delete(entry) || entry.isClaimed) continue;
      await this.refreshVerdict(entry);
      if (entry.verdict.behavior !== "ask" && !entry.isClaimed) this.resolvePrompt(entry, "covered", entry.verdict);
    }
    this.isReevaluating = false;
  }

  private async refreshVerdict(entry: QueueEntry): Promise<void> {
    const snapshot = entry.session.getSnapshot();
    if (snapshot === entry.snapshot) return;
    let verdict = await evaluateCallAsync(entry.call, snapshot);
    if (needsCheckpoint(verdict)) verdict = await applyCheckpoint(this.checkpoints, { ...entry, snapshot }, verdict);
    verdict = filterPromptOptions(verdict, entry.session, { keepsMode: entry.keepsMode });
    // Keep the classifier's reason: the prompt remains pending for the user and is not classified again.
    const isClassified =
      entry.verdict.reason.code.startsWith("classifier-") && isEligibleForClassifier(snapshot, verdict);
    const previousVerdict = entry.verdict;
    Object.assign(entry, { verdict: isClassified ? { ...verdict, reason: entry.verdict.reason } : verdict, snapshot });
    const isStillPending = verdict.behavior === "ask" && this.pendingPrompts.has(entry.requestId);
    if (isStillPending && !isDeepStrictEqual(previousVerdict, entry.verdict)) this.notifyPromptChanged(entry);
  }

  private notifyPromptChanged(entry: QueueEntry): void {
    for (const [peer, locale] of this.approvers) peer.notify("promptChanged", describePrompt(entry, locale));
  }

  private resolvePrompt(entry: QueueEntry, outcome: Outcome, verdict: CheckpointedVerdict, decision?: Decision): void {
    const { requestId, session } = entry;
    const { behavior } = verdict;
    if (!this.pendingPrompts.delete(requestId)) return;
    clearTimeout(entry.timer);
    this.reevaluationQueue.delete(entry);
    this.recordAnswer(entry, outcome, verdict, decision);
    for (const peer of this.approvers.keys()) {
      peer.notify("promptSettled", { requestId, sessionId: session.id, outcome, behavior });
    }
    // If the host now prompts by itself, issue a new id so that an approver's late answer is rejected.
    entry.resolve({ ...verdict, outcome, requestId: behavior === "ask" ? this.issueRequestId(entry) : requestId });
  }

  private recordAnswer(
    { requestId, callId, session, snapshot }: Pick<PromptContext, "requestId" | "callId" | "session" | "snapshot">,
    outcome: Outcome,
    { behavior, checkpointId }: Pick<CheckpointedVerdict, "behavior" | "checkpointId">,
    decision: Decision | undefined,
  ): void {
    const sessionFields = { sessionId: session.id, agent: session.agent, project: snapshot.projectRoot };
    this.audit.recordEntry({
      event: "answer",
      ...sessionFields,
      requestId,
      callId,
      outcome,
      behavior,
      decision,
      checkpointId,
    });
  }

  listSessionEntries(sessionId: string): QueueEntry[] {
    return [...this.pendingPrompts.values()].filter(({ session }) => session.id === sessionId);
  }

  private hasCapacity(session: Session, size: number): boolean {
    const totalSize = [...this.pendingPrompts.values()].reduce((sum, entry) => sum + entry.size, size);
    const isCountLimitReached =
      this.pendingPrompts.size >= MAX_PENDING_PROMPTS ||
      this.listSessionEntries(session.id).length >= MAX_PENDING_PROMPTS_PER_SESSION;
    return !isCountLimitReached && totalSize <= MAX_PENDING_PROMPTS_SIZE;
  }
}

function getSerializedLength(call: ToolCall): number {
  try {
    return JSON.stringify(call).length;
  } catch {
    // The call is nested too deeply to serialize, so it cannot be sent to an approver.
    return Number.POSITIVE_INFINITY;
  }
}

function createStaleRequestError(): PermdError {
  return new PermdError(
    ErrorCode.staleRequest,
    "This session has no open request with that id: it was already answered, or has timed out or been cancelled. Nothing was changed.",
  );
}
