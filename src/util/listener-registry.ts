/** Listeners by event name, for code that also runs in a browser, which has no node:events. */
export class ListenerRegistry {
  readonly #listenersByEvent = new Map<string, Set<(params: never) => void>>();

  /** Returns a function that removes the listener. */
  addListener(event: string, listener: (params: never) => void): () => void {
    const listeners = this.#listenersByEvent.get(event) ?? new Set();
    this.#listenersByEvent.set(event, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  /** `schedule` receives a callback that invokes one listener. The default invokes it synchronously. */
  emitEvent(event: string, params?: unknown, schedule = (call: () => void) => call()): void {
    for (const listener of this.#listenersByEvent.get(event) ?? []) schedule(() => listener(params as never));
  }
}
