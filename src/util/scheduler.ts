// Cooperative scheduling: long-running work yields, so that the daemon keeps serving other clients.
import { setImmediate } from "node:timers/promises";

/** A request is read in one event-loop iteration and served in the next, after the callbacks already queued there. */
const EVENT_LOOP_TURNS_PER_REQUEST = 3;

/** Suspends a long-running task until pending requests have been served. */
export async function yieldToEventLoop(): Promise<void> {
  for (let turn = 0; turn < EVENT_LOOP_TURNS_PER_REQUEST; turn++) await setImmediate();
}

/** A generator that yields periodically, so that long-running work does not block other clients. */
export type CooperativeTask<Result> = Generator<void, Result, void>;

export function runTaskSync<Result>(task: CooperativeTask<Result>): Result {
  for (;;) {
    const step = task.next();
    if (step.done) return step.value;
  }
}

const ITEMS_PER_YIELD = 10;

export function* mapCooperatively<Item, Result>(
  items: Iterable<Item>,
  map: (item: Item) => Result,
  itemsPerYield = ITEMS_PER_YIELD,
): CooperativeTask<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    if (results.push(map(item)) % itemsPerYield === 0) yield;
  }
  return results;
}

/** How long a task may block the event loop before it yields to other clients. */
export const TIME_QUANTUM_MS = 15;

/** Like `runTaskSync`, but yields to the event loop after each TIME_QUANTUM_MS, in which case it returns a promise. */
export function runTaskCooperatively<Result>(task: CooperativeTask<Result>): Result | Promise<Result> {
  const deadline = performance.now() + TIME_QUANTUM_MS;
  for (;;) {
    const step = task.next();
    if (step.done) return step.value;
    if (performance.now() > deadline) return yieldToEventLoop().then(() => runTaskCooperatively(task));
  }
}

/** The result of a task that runs once: cooperatively through `compute`, or synchronously on reading `value`. */
export class LazyResult<Result> {
  readonly #task: CooperativeTask<Result>;
  #lastStep: { value: Result } | undefined;

  constructor(task: CooperativeTask<Result>) {
    this.#task = task;
  }

  *compute(): CooperativeTask<Result> {
    while (!this.#lastStep) {
      const step = this.#task.next();
      if (step.done) this.#lastStep = step;
      else yield;
    }
    return this.#lastStep.value;
  }

  get value(): Result {
    return this.#lastStep ? this.#lastStep.value : runTaskSync(this.compute());
  }
}
