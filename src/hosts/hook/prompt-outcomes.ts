// Agents send up to two events for one call. This cache passes the prompt outcome from the first to the second.
// Invariants: an outcome is used at most once, and only by the other event of an identical call; a second event stores
// nothing; every first event deletes the outcome of an earlier, identical call.
import type { PromptOutcome } from "../../client/host/response.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { HookCall, HookEvent } from "../adapters/adapter.ts";
import { hash } from "node:crypto";

const MAX_ENTRIES = 1000;
const ENTRY_TTL_MS = 30 * 60_000;

interface FirstEvent {
  outcome: PromptOutcome | undefined;
  /** The follow-up event arrived first. */
  isReversed: boolean;
  /** The digest of each input field. Set if `outcome` is `approved`. */
  fieldDigests?: Map<string, string> | undefined;
}

export interface EventPairing {
  previousOutcome?: PromptOutcome | undefined;
  /** Defined if another event of the call may follow. If the reply had `updatedCommand`, that event contains it. */
  storeOutcome?: (outcome: PromptOutcome | undefined, updatedCommand?: string) => void;
}

export class PromptOutcomeCache {
  readonly #firstEvents = new BoundedCache<string, FirstEvent>(MAX_ENTRIES, ENTRY_TTL_MS);
  /** The ids of sessions that have sent both events of a call in the normal order. */
  readonly #normalOrderSessions = new BoundedCache<string, true>(MAX_ENTRIES);

  async pairEvent(sessionId: string, hookCall: HookCall, event: HookEvent): Promise<EventPairing> {
    if (event.isOnlyEventOfCall) return {};
    const key = this.#firstEvents.size === 0 ? undefined : createCallKey(sessionId, hookCall);
    const firstEvent = key === undefined ? undefined : this.#firstEvents.take(key);
    const mayBeReversed = hookCall.maySendEventsOutOfOrder !== undefined && !this.#normalOrderSessions.get(sessionId);
    if (firstEvent && (event.isFollowUpEvent ? !firstEvent.isReversed : firstEvent.isReversed && mayBeReversed)) {
      if (event.isFollowUpEvent && mayBeReversed) this.#normalOrderSessions.set(sessionId, true);
      return { previousOutcome: hasChangedField(firstEvent, hookCall) ? undefined : firstEvent.outcome };
    }
    const isReversed = event.isFollowUpEvent;
    if (isReversed && !(mayBeReversed && (await hookCall.maySendEventsOutOfOrder?.()))) return {};
    return {
      storeOutcome: (outcome, updatedCommand) => {
        // While the order is unknown, an event with no outcome is stored too: it shows which event came first.
        if (!outcome && (isReversed || !mayBeReversed)) return;
        const nextCall = applyUpdatedCommand(hookCall, updatedCommand);
        const fieldDigests = outcome === "approved" ? digestFields(nextCall) : undefined;
        this.#firstEvents.set(createCallKey(sessionId, nextCall), { outcome, isReversed, fieldDigests });
      },
    };
  }
}

export function applyUpdatedCommand(hookCall: HookCall, command: string | undefined): HookCall {
  const { call } = hookCall;
  return command === undefined ? hookCall : { ...hookCall, call: { ...call, input: { ...call.input, command } } };
}

const digestValue = (value: unknown) => hash("sha256", JSON.stringify([value]), "base64");

function digestFields({ call }: HookCall): Map<string, string> {
  const fields = Object.entries(call.input).filter(([field]) => field !== "description");
  return new Map(fields.map(([field, value]) => [field, digestValue(value)]));
}

/** An approval applies only to the same input, including a write's content. Compares only shared fields. */
function hasChangedField({ fieldDigests }: FirstEvent, hookCall: HookCall): boolean {
  if (!fieldDigests) return false;
  return digestFields(hookCall)
    .entries()
    .some(([field, digest]) => (fieldDigests.get(field) ?? digest) !== digest);
}

/** Hashes only the fields that identify the call: the two events share no id, and their descriptive fields differ. */
export function createCallKey(sessionId: string, { mode, call, toolNameCandidates, subagent }: HookCall): string {
  const { input, toolName, cwd } = call;
  const isMcp = Boolean(toolNameCandidates?.length) || toolName.startsWith("mcp__");
  const primaryInput = isMcp ? undefined : (input.command ?? input.file_path ?? input.path);
  // Copilot CLI reports every write as `edit` at its second event.
  const normalizedToolName = toolName
    .toLowerCase()
    .replace(/[^a-z\d]/g, "")
    .replace(/^(?:create|write)$/, "edit");
  const subject = primaryInput === undefined ? input : [primaryInput, input.directory, input.workdir];
  return digestValue([sessionId, subagent, mode, cwd, normalizedToolName, subject]);
}
