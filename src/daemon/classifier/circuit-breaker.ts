// Pauses the classifier for a session, so that the user is prompted, after repeated model failures or denials.
import type { ModelReply } from "./reply.ts";

const MAX_CONSECUTIVE_COUNT = 3;
/** Catches an agent that resets the consecutive count by making harmless calls between denied ones. */
const MAX_TOTAL_DENIALS = 20;
const FAILURE_PAUSE_MS = 60_000;
const DENIAL_PAUSE_MS = 5 * 60_000;

export class CircuitBreaker {
  private consecutiveFailureCount = 0;
  private consecutiveDenialCount = 0;
  private totalDenialCount = 0;
  private pause = { until: 0, cause: "" };

  /** The reason that the classifier is paused, or undefined if it is not paused. */
  get pauseReason(): string | undefined {
    const remainingSeconds = Math.ceil((this.pause.until - Date.now()) / 1000);
    return remainingSeconds > 0
      ? `the user decides for the next ${remainingSeconds} s, after ${this.pause.cause}`
      : undefined;
  }

  /** Call once per model request, even if several checks share the request. `errorMessage` is undefined on success. */
  recordRequest(errorMessage: string | undefined): void {
    this.consecutiveFailureCount = errorMessage === undefined ? 0 : this.consecutiveFailureCount + 1;
    if (this.consecutiveFailureCount < MAX_CONSECUTIVE_COUNT) return;
    this.startPause(FAILURE_PAUSE_MS, `${this.consecutiveFailureCount} failures in a row (the last: ${errorMessage})`);
  }

  /** Call once per check, so that a repeated denied call is counted and a prefetch is not. */
  recordVerdict(verdict: ModelReply["verdict"]): void {
    if (verdict !== "deny") {
      this.consecutiveDenialCount = 0;
      return;
    }
    this.consecutiveDenialCount++;
    this.totalDenialCount++;
    if (this.consecutiveDenialCount < MAX_CONSECUTIVE_COUNT && this.totalDenialCount < MAX_TOTAL_DENIALS) return;
    const cause =
      this.totalDenialCount < MAX_TOTAL_DENIALS
        ? `${MAX_CONSECUTIVE_COUNT} denials in a row`
        : `${MAX_TOTAL_DENIALS} denials`;
    this.startPause(DENIAL_PAUSE_MS, cause);
    this.consecutiveDenialCount = 0;
    this.totalDenialCount = 0;
  }

  private startPause(durationMs: number, cause: string): void {
    const until = Date.now() + durationMs;
    if (until > this.pause.until) this.pause = { until, cause };
  }
}
