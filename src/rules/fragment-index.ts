// An n-gram index that finds the items that could match a text, in time independent of the item count. Each item is
// keyed by the rarest n-gram that all its matches contain, and a query looks up every n-gram of its text.
// Invariant: results may include false positives, but never false negatives.
import { type CooperativeTask, LazyResult, mapCooperatively } from "../util/scheduler.ts";

/** Up to this many items, a linear scan is faster than an index. */
const MAX_UNINDEXED_ITEMS = 12;
/**
 * The rolling hash shifts four bits per character, so it covers the last eight characters; its low 16 bits cover the
 * last four.
 */
const LONG_NGRAM_LENGTH = 8;
const SHORT_NGRAM_LENGTH = 4;
const SHORT_MASK = 0xffff;
const HASH_MULTIPLIER = 0x9e3779b1 | 0;

const updateRollingHash = (hash: number, code: number): number => (hash << 4) ^ Math.imul(code, HASH_MULTIPLIER);

export class FragmentIndex<Item> {
  /** The items that have no key. Computing this value also fills `#buckets`. */
  readonly #unindexedItems: LazyResult<readonly Item[]>;
  readonly #buckets = new Map<number, Item[]>();
  /** One bit per used key, so that most n-gram lookups cost a single array read. */
  #keyBitmap: Int32Array | undefined;
  #shift = 0;

  /** `getFragments` returns substrings that occur in every text that the item matches. */
  constructor(items: readonly Item[], getFragments: (item: Item) => readonly string[]) {
    this.#unindexedItems = new LazyResult(this.#addItems(items, getFragments));
  }

  /** Builds the index eagerly. Otherwise, the first query builds it. */
  *buildIndex(): CooperativeTask<void> {
    yield* this.#unindexedItems.compute();
  }

  *#addItems(
    items: readonly Item[],
    getFragments: (item: Item) => readonly string[],
  ): CooperativeTask<readonly Item[]> {
    if (items.length <= MAX_UNINDEXED_ITEMS) return items;
    const bits = Math.min(20, Math.ceil(Math.log2(items.length)) + 8);
    const keyBitmap = new Int32Array(2 ** (bits - 5));
    const counts = new Uint16Array(2 ** bits);
    this.#shift = 32 - bits;
    this.#keyBitmap = keyBitmap;
    const unindexedItems: Item[] = [];
    yield* mapCooperatively(items, (item) => {
      const key = this.#findRarestKey(getFragments(item), counts);
      if (key === undefined) unindexedItems.push(item);
      else this.#addItem(item, key, keyBitmap);
    });
    return unindexedItems;
  }

  #getSlot(key: number): number {
    return Math.imul(key, HASH_MULTIPLIER) >>> this.#shift;
  }

  /**
   * Returns the least frequent n-gram so far. Ties select the last one, because rules differ most in their suffixes.
   */
  #findRarestKey(fragments: readonly string[], counts: Uint16Array): number | undefined {
    let rarestKey: number | undefined;
    let lowestCount = Number.POSITIVE_INFINITY;
    for (const fragment of fragments) {
      const ngramLength = fragment.length >= LONG_NGRAM_LENGTH ? LONG_NGRAM_LENGTH : SHORT_NGRAM_LENGTH;
      for (let index = 0, hash = 0; index < fragment.length; index++) {
        hash = updateRollingHash(hash, fragment.charCodeAt(index));
        if (index < ngramLength - 1) continue;
        const key = ngramLength === LONG_NGRAM_LENGTH ? hash : hash & SHORT_MASK;
        const slot = this.#getSlot(key);
        const count = counts[slot] ?? 0;
        counts[slot] = count + 1;
        if (count > lowestCount) continue;
        rarestKey = key;
        lowestCount = count;
      }
    }
    return rarestKey;
  }

  #addItem(item: Item, key: number, keyBitmap: Int32Array): void {
    const slot = this.#getSlot(key);
    keyBitmap[slot >>> 5] = (keyBitmap[slot >>> 5] ?? 0) | (1 << slot);
    const bucket = this.#buckets.get(key);
    if (bucket) bucket.push(item);
    else this.#buckets.set(key, [item]);
  }

  findCandidates(text: string): readonly Item[] {
    const unindexedItems = this.#unindexedItems.value;
    const keyBitmap = this.#keyBitmap;
    if (!keyBitmap) return unindexedItems;
    let buckets: Set<Item[]> | undefined;
    const probeKey = (key: number): void => {
      const slot = this.#getSlot(key);
      const bucket = (keyBitmap[slot >>> 5] ?? 0) & (1 << slot) ? this.#buckets.get(key) : undefined;
      if (bucket) buckets = (buckets ?? new Set()).add(bucket);
    };
    for (let index = 0, hash = 0; index < text.length; index++) {
      hash = updateRollingHash(hash, text.charCodeAt(index));
      probeKey(hash);
      probeKey(hash & SHORT_MASK);
    }
    return buckets ? unindexedItems.concat(...buckets) : unindexedItems;
  }
}
