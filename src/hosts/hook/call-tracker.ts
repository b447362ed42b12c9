// Gives the events of one call the same `callId`, and reports to the daemon whether the call ran.
import { randomUUID } from "node:crypto";
import type { Requester } from "../../client/connection.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { HookCall, HookEvent, LifecycleEvent } from "../adapters/adapter.ts";
import { applyUpdatedCommand, createCallKey } from "./prompt-outcomes.ts";

const MAX_ENTRIES = 1000;

export interface TrackedCall {
  callId: string;
  /** Records this event for pairing. If the reply had `updatedCommand`, the call's next event contains that command. */
  expectNextEvent(updatedCommand: string | undefined): void;
}

export class CallTracker {
  /** The calls that have sent one event, by `createCallKey`. */
  readonly #firstEvents = new BoundedCache<string, { callId: string; isFollowUpEvent: boolean }>(MAX_ENTRIES);
  /** Keyed by session and `toolUseId`, which cannot serve as `callId` because some model providers reuse ids. */
  readonly #callIdsByToolUse = new BoundedCache<string, string>(MAX_ENTRIES);
  /** The calls that showed the agent's own prompt in this turn and have not run, by the agent's session id. */
  readonly #promptedCallIds = new BoundedCache<string, Set<string>>(MAX_ENTRIES);
  readonly #daemon: Requester;

  constructor(daemon: Requester) {
    this.#daemon = daemon;
  }

  trackEvent(sessionId: string, hookCall: HookCall, event: HookEvent): TrackedCall {
    const { session, toolUseId, subagent, maySendEventsOutOfOrder } = hookCall;
    const { isFollowUpEvent, isOnlyEventOfCall } = event;
    const mayBeSecondEvent = isFollowUpEvent || maySendEventsOutOfOrder !== undefined;
    const firstEvent = mayBeSecondEvent ? this.#firstEvents.take(createCallKey(sessionId, hookCall)) : undefined;
    const isSecondEvent = firstEvent !== undefined && firstEvent.isFollowUpEvent !== isFollowUpEvent;
    const callId = isSecondEvent ? firstEvent.callId : randomUUID();
    if (toolUseId !== undefined) this.#callIdsByToolUse.set(`${session}\0${toolUseId}`, callId);
    // Skip a subagent's call: it may still run after the turn ends.
    if (event.hasConcurrentPrompt && subagent === undefined)
      this.#promptedCallIds.getOrCompute(session, () => new Set()).add(callId);
    return {
      callId,
      expectNextEvent: (updatedCommand) => {
        if (isSecondEvent || isOnlyEventOfCall) return;
        const key = createCallKey(sessionId, applyUpdatedCommand(hookCall, updatedCommand));
        this.#firstEvents.set(key, { callId, isFollowUpEvent });
      },
    };
  }

  async reportCallEnd({ session = "", toolUseId }: LifecycleEvent): Promise<void> {
    const callId = this.#callIdsByToolUse.take(`${session}\0${toolUseId}`);
    if (callId === undefined) return;
    this.#promptedCallIds.get(session)?.delete(callId);
    await this.#daemon.request("reportExecution", { callId, hasRun: true });
  }

  async reportTurnEnd({ session = "" }: LifecycleEvent): Promise<void> {
    for (const callId of this.#promptedCallIds.take(session) ?? [])
      await this.#daemon.request("reportExecution", { callId, hasRun: false });
  }
}
