import { BoundedCache } from "../util/bounded-cache.ts";
import { type CooperativeTask, runTaskSync } from "../util/scheduler.ts";
import type { DirectoryEntry, FileFilter, FileSystem } from "./file-system.ts";
import { type GitIndex, parseGitIndex, parseGitlinks } from "./git/index-file.ts";
import { filterListing, getCachedListing, isOldEnoughToCache, isSameVersion } from "./listing-cache.ts";
import { type EntryType, getEntryType, NO_THROW_IF_MISSING, SymlinkResolver, tryOrUndefined } from "./symlinks.ts";
import { closeSync, existsSync, opendirSync, openSync, readdirSync, readFileSync, readSync, statSync } from "node:fs";
import type { Dirent, Stats } from "node:fs";

/** The maximum number of directory entries that one permission check may visit. */
export const WALK_BUDGET = 1_200_000;
/** The budget cost of opening a directory, in entries. */
const DIRECTORY_COST = 8;
/** The largest directory that `listEntries` reads, because it cannot yield to the event loop. */
export const MAX_ENTRIES_AT_ONCE = 25_000;
/** A directory's `stat` size grows with its entry count; this size corresponds to a few thousand entries. */
const LARGE_DIRECTORY_BYTES = 1 << 17;
/** A caller that cannot yield reads a directory up to this size in one call, which is several times faster. */
const MAX_SINGLE_READ_BYTES = 1 << 19;
const ENTRIES_PER_READ = 1000;
const MAX_TEXT_BYTES = 1 << 20;
const MAX_INDEX_BYTES = 32 << 20;
const MAX_CACHED_FILES = 256;
const MAX_CACHED_INDEXES = 4;
/** The maximum number of directories that `getCachedEntries` reads in one permission check. */
export const MAX_CACHED_DIRECTORIES = 64;
const NO_ENTRIES: readonly DirectoryEntry[] = [];
const MAX_CACHED_TEXT_BYTES = 1 << 15;

/** Caches a value derived from a file or directory across checks, while its ctime, inode and device are unchanged. */
class StatValidatedCache<Value> {
  private readonly cache: BoundedCache<string, { stats: Stats; value: Value }>;
  private readonly type: EntryType;
  private readonly readValue: (path: string) => Value;
  private readonly maxBytes: number;
  private readonly maxCachedBytes: number;

  constructor(
    type: EntryType,
    readValue: (path: string) => Value,
    maxBytes: number,
    maxCachedBytes = maxBytes,
    capacity = MAX_CACHED_FILES,
  ) {
    this.cache = new BoundedCache(capacity);
    this.type = type;
    this.readValue = readValue;
    this.maxBytes = maxBytes;
    this.maxCachedBytes = maxCachedBytes;
  }

  /** Returns undefined if `path` does not exist, and null if it has another type, is too large or is unreadable. */
  getValue(path: string, stats: Stats | undefined): Value | undefined | null {
    if (!stats) return undefined;
    if (!(this.type === "file" ? stats.isFile() : stats.isDirectory()) || stats.size > this.maxBytes) return null;
    const { stats: cachedStats, value: cachedValue } = this.cache.get(path) ?? {};
    if (cachedStats && isSameVersion(cachedStats, stats)) return cachedValue;
    const isCacheable = stats.size <= this.maxCachedBytes && isOldEnoughToCache(stats);
    const value = tryOrUndefined(() => this.readValue(path)) ?? null;
    if (value !== null && isCacheable) this.cache.set(path, { stats, value });
    return value;
  }
}

const toDirectoryEntry = (entry: Dirent): DirectoryEntry => ({ name: entry.name, type: getEntryType(entry) });
const readDirectory = (path: string) => readdirSync(path, { withFileTypes: true }).map(toDirectoryEntry);

const textCache = new StatValidatedCache(
  "file",
  (path) => readFileSync(path, "utf8"),
  MAX_TEXT_BYTES,
  MAX_CACHED_TEXT_BYTES,
);
const gitlinkCache = new StatValidatedCache("file", (path) => parseGitlinks(readFileSync(path)), MAX_INDEX_BYTES);
const indexCache = new StatValidatedCache(
  "file",
  (path) => parseGitIndex(readFileSync(path)),
  MAX_INDEX_BYTES,
  MAX_INDEX_BYTES,
  MAX_CACHED_INDEXES,
);
const directoryCache = new StatValidatedCache(
  "directory",
  (path) => readDirectory(path).filter(({ type }) => type !== "file"),
  LARGE_DIRECTORY_BYTES,
);

/** Reads at most `maxEntries + 1` entries. Slower than `readdirSync`, but can yield. */
function* readLargeDirectory(path: string, maxEntries: number): CooperativeTask<DirectoryEntry[]> {
  const entries: DirectoryEntry[] = [];
  const directory = tryOrUndefined(() => opendirSync(path, { bufferSize: ENTRIES_PER_READ }));
  try {
    for (let entry = directory?.readSync(); entry && entries.length <= maxEntries; entry = directory?.readSync()) {
      if (entries.push(toDirectoryEntry(entry)) % ENTRIES_PER_READ === 0) yield;
    }
  } finally {
    directory?.closeSync();
  }
  return entries;
}

export class NodeFileSystem extends SymlinkResolver implements FileSystem {
  private buffers: Map<string, Buffer | undefined | null> | undefined;
  private directories: Map<string, readonly DirectoryEntry[]> | undefined;
  private texts: Map<string, string | undefined | null> | undefined;
  private budget: number;

  /** `realDirectory` is a directory that the caller has just verified to be a real path. */
  constructor(budget = WALK_BUDGET, realDirectory?: string) {
    super(realDirectory);
    this.budget = budget;
  }

  canEnter(directory: string): boolean {
    return existsSync(`${directory}/.`);
  }

  listEntries(realDirectory: string): readonly DirectoryEntry[] | undefined {
    return runTaskSync(
      this.listEntriesCooperatively(realDirectory, undefined, MAX_ENTRIES_AT_ONCE, MAX_SINGLE_READ_BYTES),
    );
  }

  *listEntriesCooperatively(
    realDirectory: string,
    filter?: FileFilter,
    maxEntries = WALK_BUDGET,
    maxSingleReadBytes = LARGE_DIRECTORY_BYTES,
  ): CooperativeTask<readonly DirectoryEntry[] | undefined> {
    if (this.budget < 0) return undefined;
    const stats = tryOrUndefined(() => statSync(realDirectory, NO_THROW_IF_MISSING));
    const cachedListing = filter && stats && getCachedListing(realDirectory, stats, filter);
    if (cachedListing) {
      // Charge the same as without the cache, so that the verdict is the same.
      this.budget -= DIRECTORY_COST + cachedListing.entryCount;
      return this.budget < 0 ? undefined : cachedListing.entries;
    }
    const cacheableVersion = stats && isOldEnoughToCache(stats) ? stats : undefined;
    const isLarge = (stats?.size ?? 0) > maxSingleReadBytes;
    const entries = isLarge
      ? yield* readLargeDirectory(realDirectory, Math.min(maxEntries, this.budget))
      : (tryOrUndefined(() => readDirectory(realDirectory)) ?? []);
    this.budget -= DIRECTORY_COST + entries.length;
    // A name that is not valid UTF-8 cannot be looked up after decoding, so the entry cannot be resolved.
    const hasUndecodableName = entries.some(({ name, type }) => type !== "file" && name.includes("\ufffd"));
    if (this.budget < 0 || entries.length > maxEntries || hasUndecodableName) return undefined;
    return filter ? yield* filterListing(realDirectory, entries, filter, cacheableVersion) : entries;
  }

  getCachedEntries(directory: string): readonly DirectoryEntry[] {
    this.directories ??= new Map();
    const cachedEntries = this.directories.get(directory);
    if (cachedEntries || this.directories.size >= MAX_CACHED_DIRECTORIES) return cachedEntries ?? NO_ENTRIES;
    const entries = directoryCache.getValue(directory, this.readTargetStats(directory)) ?? NO_ENTRIES;
    this.directories.set(directory, entries);
    return entries;
  }

  readText(path: string): string | undefined | null {
    this.texts ??= new Map();
    if (!this.texts.has(path)) this.texts.set(path, textCache.getValue(path, this.readTargetStats(path)));
    return this.texts.get(path);
  }

  readGitlinks(indexPath: string): readonly string[] | undefined | null {
    return gitlinkCache.getValue(indexPath, this.readTargetStats(indexPath));
  }

  readGitIndex(indexPath: string): GitIndex | undefined | null {
    return indexCache.getValue(indexPath, this.readTargetStats(indexPath));
  }

  readByteRange(path: string, offset: number, length: number): Buffer | undefined {
    const stats = this.readTargetStats(path);
    if (!stats?.isFile()) return undefined;
    return tryOrUndefined(() => {
      const buffer = Buffer.allocUnsafe(Math.min(length, stats.size - offset, MAX_INDEX_BYTES));
      const descriptor = openSync(path, "r");
      try {
        return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, offset));
      } finally {
        closeSync(descriptor);
      }
    });
  }

  readBytes(path: string): Buffer | undefined | null {
    this.buffers ??= new Map();
    if (!this.buffers.has(path)) {
      const stats = this.readTargetStats(path);
      const isReadable = stats?.isFile() && stats.size <= MAX_INDEX_BYTES;
      this.buffers.set(path, stats && ((isReadable && tryOrUndefined(() => readFileSync(path))) || null));
    }
    const bytes = this.buffers.get(path);
    // Charge every call to the budget, at one entry per 16 KiB, because callers scan the whole buffer.
    this.budget -= (bytes?.length ?? 0) >> 14;
    return bytes;
  }

  readTargetStats(path: string): Stats | undefined {
    const stats = this.readStats(path);
    return stats?.isSymbolicLink() ? tryOrUndefined(() => statSync(path, NO_THROW_IF_MISSING)) : stats;
  }
}
