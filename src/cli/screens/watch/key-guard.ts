// Prevents a key press intended for one prompt from answering the next.
import type { Key } from "../keys.ts";

/** Keys are ignored for this long after a prompt is shown. Exceeds a double press and the key-repeat delay. */
const PAUSE_MS = 700;
/** Each key during the pause, except Up and Down, extends it to at least this long from now. */
const KEY_DEBOUNCE_MS = 300;
/** A prompt shown this soon after the previous prompt's removal is locked: the user may have missed the change. */
const LOCK_WINDOW_MS = 5000;

export class KeyGuard {
  private isPaused = false;
  private timer: NodeJS.Timeout | undefined;
  private pauseEndTime = 0;
  private isLocked = false;
  private lockWindowEndTime = 0;
  private readonly redraw: () => void;

  constructor(redraw: () => void) {
    this.redraw = redraw;
  }

  /** `pause` ends after a timeout; `held` (locked) ends only when the user presses Up or Down. */
  get state(): "pause" | "held" | "open" {
    return this.isPaused ? "pause" : this.isLocked ? "held" : "open";
  }

  /** Call when the displayed prompt is removed by anything other than a key press on this screen. */
  handlePromptRemoved(): void {
    // Skip the lock window for a prompt removed during its pause: the user cannot have been about to answer it.
    if (!this.isPaused || this.isLocked) this.lockWindowEndTime = performance.now() + LOCK_WINDOW_MS;
    this.isLocked = false;
  }

  handlePromptShown(): void {
    this.isLocked ||= performance.now() < this.lockWindowEndTime;
    this.isPaused = true;
    clearTimeout(this.timer);
    this.redraw();
    // Start the pause after drawing, which is slow for a large call.
    setImmediate(() => this.extendPause(PAUSE_MS));
  }

  /** Returns whether the key may act on the prompt. A rejected key may extend the pause or release the lock. */
  acceptKey({ name }: Key): boolean {
    const isArrow = name === "up" || name === "down";
    if (this.isPaused) {
      if (!isArrow) this.extendPause(KEY_DEBOUNCE_MS);
      return false;
    }
    if (!this.isLocked) return true;
    if (isArrow) [this.isLocked, this.lockWindowEndTime] = [false, 0];
    return false;
  }

  /**
   * Extends an active lock window: a user who keeps typing at the idle screen has not noticed that the prompt was
   * removed.
   */
  recordIdleKey(): void {
    if (performance.now() < this.lockWindowEndTime) this.lockWindowEndTime = performance.now() + LOCK_WINDOW_MS;
  }

  private extendPause(durationMs: number): void {
    this.isPaused = true;
    this.pauseEndTime = Math.max(this.pauseEndTime, performance.now() + durationMs);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.isPaused = false;
      this.redraw();
    }, this.pauseEndTime - performance.now()).unref();
  }
}
