// The policy engine's only interface to the file system. An instance serves one permission check, so its caches need no
// invalidation.
import type { CooperativeTask } from "../util/scheduler.ts";
import type { GitIndex } from "./git/index-file.ts";
import { getBasename, joinPath } from "./lexical-paths.ts";
import type { EntryType } from "./symlinks.ts";

export type { EntryType };

export interface DirectoryEntry {
  name: string;
  type: EntryType;
}

/** Lets a listing omit regular files that are not hidden. */
export interface FileFilter {
  /** Filters with the same id give the same results, which may be cached across checks. */
  id: number;
  isRelevant(realPath: string): boolean;
}

export interface FileSystem {
  /**
   * Resolves `path` against `directory`, following all symlinks, including dangling ones. Nonexistent segments are left
   * unchanged.
   */
  resolveRealPath(path: string, directory?: string): string;
  /** The parent of `path` must be a real path. A symlink in the last segment is not followed. */
  getType(path: string): EntryType | undefined;
  /** Returns the symlink's unresolved target. */
  readSymlink(path: string): string | undefined;
  /** Follows symlinks. */
  readTargetStats(path: string): { size: number; mtimeMs: number } | undefined;
  canEnter(directory: string): boolean;
  /**
   * Empty if `realDirectory` is not a readable directory; undefined if its entries cannot be determined or the entry
   * budget is exhausted.
   */
  listEntries(realDirectory: string): readonly DirectoryEntry[] | undefined;
  /** Like `listEntries`, but yields while reading a very large directory instead of returning undefined. */
  listEntriesCooperatively(
    realDirectory: string,
    filter?: FileFilter,
  ): CooperativeTask<readonly DirectoryEntry[] | undefined>;
  /**
   * Returns subdirectories and symlinks, as the same array while `directory` is unchanged. Empty for a very large
   * directory, or after MAX_CACHED_DIRECTORIES in one check.
   */
  getCachedEntries(directory: string): readonly DirectoryEntry[];
  /**
   * Reads a small regular file, such as a git config. Undefined if it is missing, null if it cannot be read completely.
   */
  readText(path: string): string | undefined | null;
  /** Like `readText`, for binary files such as the git index. */
  readBytes(path: string): Buffer | undefined | null;
  /** Reads up to `length` bytes of a regular file. Undefined if it cannot be read. */
  readByteRange(path: string, offset: number, length: number): Buffer | undefined;
  /** Undefined and null are as for `readText`. Returns the same object while the index is cached. */
  readGitIndex(indexPath: string): GitIndex | undefined | null;
  /** Returns the paths of the nested repositories in a git index. Undefined and null are as for `readText`. */
  readGitlinks(indexPath: string): readonly string[] | undefined | null;
}

/** Resolves a path as `rm` and `find` do: a final symlink is not followed unless the path ends in a slash. */
export function resolveEntryPath(text: string, directory: string, fileSystem: FileSystem): string {
  const name = getBasename(text);
  if (name === "" || name === "." || name === "..") return fileSystem.resolveRealPath(text, directory);
  return joinPath(fileSystem.resolveRealPath(text.slice(0, -name.length), directory), name);
}
