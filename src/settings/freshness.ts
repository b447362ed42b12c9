// Cheap checks that cached file system state is still valid. They run on every permission check.
import { lstatSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { FileError, getErrorCode, readText, toFileError } from "../files/json/read.ts";

/** Returns true if the cached state is still valid. */
export type FreshnessCheck = () => boolean;

/** A path's stats, or the error code; undefined if the path does not exist. */
type StatResult = Stats | string | undefined;

const STAT_OPTIONS = { throwIfNoEntry: false } as const;

export function getFileStats(path: string): StatResult {
  try {
    return statSync(path, STAT_OPTIONS);
  } catch (error) {
    return getErrorCode(error) === "ENOTDIR" ? undefined : getErrorCode(error);
  }
}

/** Like `getFileStats`, but returns a dangling symlink's own stats. Only a symlink costs a second system call. */
function getTargetOrSymlinkStats(path: string): StatResult {
  try {
    const stats = lstatSync(path, STAT_OPTIONS);
    return stats?.isSymbolicLink() ? (getFileStats(path) ?? stats) : stats;
  } catch {
    return getFileStats(path);
  }
}

/** Throws if `file` or its directory is a dangling symlink: the settings are then unavailable rather than absent. */
function assertNoDanglingSymlink(file: string): void {
  for (const path of [file, dirname(file)]) {
    const stats = getTargetOrSymlinkStats(path);
    if (typeof stats === "object" && stats.isSymbolicLink())
      throw new FileError(file, `cannot be read: the target of the symlink ${path} does not exist`);
  }
}

function isSameStatResult(a: StatResult, b: StatResult): boolean {
  if (typeof a !== "object" || typeof b !== "object") return a === b;
  return a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino && a.dev === b.dev;
}

/**
 * Timestamps have limited resolution, so a second write within `resolutionMs` of the first may leave `stats` unchanged.
 */
function isWithinTimestampResolution(stats: StatResult): boolean {
  if (typeof stats !== "object") return false;
  const resolutionMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
  return Math.abs(Date.now() - stats.ctimeMs) < resolutionMs;
}

/** Returns `readValue()`, and appends a check to `freshnessChecks` that it still returns the same value. */
export function trackValue<T>(freshnessChecks: FreshnessCheck[], readValue: () => T): T {
  const initialValue = readValue();
  freshnessChecks.push(() => readValue() === initialValue);
  return initialValue;
}

/** Caches a file's text, and rereads it only when it may have changed. */
export class CachedTextFile {
  #stats: StatResult;
  #shouldReread = true;
  #text: string | FileError | undefined;
  readonly file: string;

  constructor(file: string) {
    this.file = file;
  }

  /** Returns undefined if the file is missing. A repeated error returns the same FileError object. */
  getText(): string | FileError | undefined {
    const stats = getTargetOrSymlinkStats(this.file);
    if (!this.#shouldReread && isSameStatResult(stats, this.#stats)) return this.#text;
    this.#stats = stats;
    this.#shouldReread = isWithinTimestampResolution(stats);
    try {
      const text = readText(this.file);
      if (text === undefined) assertNoDanglingSymlink(this.file);
      // Keeping the old string lets callers compare by identity.
      if (text !== this.#text) this.#text = text;
    } catch (error) {
      const fileError = toFileError(error, this.file, "read");
      if (!(this.#text instanceof FileError && this.#text.message === fileError.message)) this.#text = fileError;
      // Some errors, such as file descriptor exhaustion, clear without any change to the file.
      this.#shouldReread ||= fileError.problem.startsWith("cannot be read");
    }
    return this.#text;
  }
}
