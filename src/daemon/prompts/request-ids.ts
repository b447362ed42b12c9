import type { Mode } from "../../../protocol/decision.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import { randomUUID } from "node:crypto";

/** Hosts need not report their user's answer, so old ids are evicted. At least this many recent ids remain valid. */
export const MIN_RETAINED_REQUEST_IDS = 20_000;

/** The state stored for a prompt that the host displays. */
export interface IssuedRequest {
  sessionId: string;
  /** The session's mode when the id was issued. */
  mode: Mode;
  isExitPlanMode: boolean;
  callId?: string | undefined;
}

/** The request ids that can still be answered. Each is random and bound to one session. */
export class RequestIdRegistry {
  readonly #requests = new BoundedCache<string, IssuedRequest>(2 * MIN_RETAINED_REQUEST_IDS);

  issueId(request: IssuedRequest): string {
    const requestId = randomUUID();
    this.addId(requestId, request);
    return requestId;
  }

  addId(requestId: string, request: IssuedRequest): void {
    this.#requests.set(requestId, request);
  }

  /**
   * Removes `requestId` and returns its request. Returns undefined if the id is unknown or belongs to another session.
   */
  consumeId(requestId: string, sessionId: string): IssuedRequest | undefined {
    return this.#requests.get(requestId)?.sessionId === sessionId ? this.#requests.take(requestId) : undefined;
  }
}
