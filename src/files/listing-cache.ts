// Caches directory listings across checks, without the files that the scan's `FileFilter` rejects. A repeated scan of
// an unchanged tree then costs one `stat` per directory.
import type { Stats } from "node:fs";
import { BoundedCache } from "../util/bounded-cache.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { DirectoryEntry, FileFilter } from "./file-system.ts";
import { joinPath } from "./lexical-paths.ts";

const MAX_CACHED_LISTINGS = 50_000;
const MAX_ENTRIES_PER_LISTING = 1000;
const ENTRIES_PER_YIELD = 200;
/** A more recently changed file is not cached, because it could change again within the timestamp granularity. */
const MIN_CACHEABLE_AGE_MS = 2000;

export type FileVersion = Pick<Stats, "ctimeMs" | "ino" | "dev">;

export interface FilteredListing extends FileVersion {
  entries: readonly DirectoryEntry[];
  /** The number of entries before filtering. */
  entryCount: number;
}

export const isSameVersion = (a: FileVersion, b: FileVersion) =>
  a.ctimeMs === b.ctimeMs && a.ino === b.ino && a.dev === b.dev;

/** Call this before reading the content that `stats` describes. */
export const isOldEnoughToCache = (stats: Stats) => Date.now() - stats.ctimeMs > MIN_CACHEABLE_AGE_MS;

const listings = new BoundedCache<string, FilteredListing>(MAX_CACHED_LISTINGS);

export function getCachedListing(directory: string, stats: Stats, { id }: FileFilter): FilteredListing | undefined {
  const listing = listings.get(id + directory);
  return listing && isSameVersion(listing, stats) ? listing : undefined;
}

/** Keeps hidden files, since a walk reads ignore files. Caches the result if `version` is given. */
export function* filterListing(
  directory: string,
  allEntries: readonly DirectoryEntry[],
  filter: FileFilter,
  version: FileVersion | undefined,
): CooperativeTask<readonly DirectoryEntry[]> {
  const entries: DirectoryEntry[] = [];
  let entryCount = 0;
  for (const entry of allEntries) {
    const { name, type } = entry;
    if (type !== "file" || name.startsWith(".") || filter.isRelevant(joinPath(directory, name))) entries.push(entry);
    if (++entryCount % ENTRIES_PER_YIELD === 0) yield;
  }
  // An empty listing may result from a transient error, such as EMFILE, so it is not cached.
  if (version && entryCount > 0 && entries.length <= MAX_ENTRIES_PER_LISTING) {
    const { ctimeMs, ino, dev } = version;
    listings.set(filter.id + directory, { ctimeMs, ino, dev, entries, entryCount });
  }
  return entries;
}
