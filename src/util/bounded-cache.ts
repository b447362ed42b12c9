const MAX_MEMO_KEY_LENGTH = 500;
const ENTRIES_PER_EVICTION = 128;

/** A map that stores at most `capacity` entries, and optionally expires each after `ttlMs`. */
export class BoundedCache<Key, Value> {
  /** In insertion order. */
  readonly #entries = new Map<Key, { value: Value; expiresAt: number | undefined }>();
  readonly #capacity: number;
  readonly #ttlMs: number | undefined;

  constructor(capacity: number, ttlMs?: number) {
    this.#capacity = capacity;
    this.#ttlMs = ttlMs;
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: Key): Value | undefined {
    const entry = this.#entries.get(key);
    return entry?.expiresAt !== undefined && entry.expiresAt <= Date.now() ? undefined : entry?.value;
  }

  set(key: Key, value: Value): void {
    this.#entries.delete(key);
    this.#entries.set(key, { value, expiresAt: this.#ttlMs && Date.now() + this.#ttlMs });
    if (this.#entries.size <= this.#capacity) return;
    // A large cache evicts a batch: finding a Map's first key is linear in the number of keys deleted before it.
    for (const oldKey of this.#entries.keys().take(1 + Math.floor(this.#capacity / ENTRIES_PER_EVICTION)))
      this.#entries.delete(oldKey);
  }

  /** Removes `key` and returns its value. */
  take(key: Key): Value | undefined {
    const value = this.get(key);
    this.#entries.delete(key);
    return value;
  }

  /** Memoizes the pure function `compute`. A long string key is not stored, which bounds the cache's memory. */
  getOrCompute(key: Key, compute: (key: Key) => Value): Value {
    if (typeof key === "string" && key.length > MAX_MEMO_KEY_LENGTH) return compute(key);
    const cachedValue = this.get(key);
    if (cachedValue !== undefined) return cachedValue;
    const value = compute(key);
    this.set(key, value);
    return value;
  }
}
