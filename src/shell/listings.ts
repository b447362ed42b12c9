// Resolves a listing, such as the output of `find`, to concrete paths by reading the file system.
import type { SkippedPaths } from "../effects/effects.ts";
import type { Argument, Listing } from "../effects/invocation.ts";
import { type EntryType, type FileSystem, resolveEntryPath } from "../files/file-system.ts";
import { listDeletedAmbiguousPaths } from "../files/git/deleted-paths.ts";
import { MAX_PATHS, toGlobWalk } from "../files/glob.ts";
import { joinPath } from "../files/lexical-paths.ts";
import type { WalkOptions } from "../files/walk-options.ts";
import { walkTree } from "../files/walk.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { Location } from "./location.ts";
import type { WriteLog } from "./write-log.ts";

type ListedPaths = readonly string[] | undefined;

/** Describes a listing of more than MAX_PATHS paths. */
export interface ListingSummary {
  /** Every path that is not a regular file with a plain name, and a sample of those that are. */
  paths: readonly string[];
  /** The remaining paths are the files that `walk` selects under these directories. */
  roots: readonly string[];
  walk: WalkOptions;
  /** The working directories that `paths` and `roots` are relative to. */
  directories: readonly string[];
}

export interface ListingResult {
  paths?: ListedPaths;
  summary?: ListingSummary;
}

interface ListingRoot {
  root: string;
  realRoot: string;
  /** For `find`, a root that resolves to a directory may itself be a symlink. */
  isSymlink: boolean;
}

/** Per pass. A step reads up to ten directories, or visits a few hundred entries. */
const MAX_SYNCHRONOUS_STEPS = 12;
export const MAX_SUMMARIZED_PATHS = 200_000;
/** A path that no program, including `xargs`, parses as a flag, a pattern or several words. */
const PLAIN_PATH = /^(?![-@+])[^\s"'\\=:*?]+$/;

/**
 * Caches listing results. A long directory walk is deferred and finished cooperatively, and the next pass uses its
 * result.
 */
export class ListingCache {
  /** The globs and listings that exceeded the limit on checked paths. */
  readonly skippedPaths = new Map<string, SkippedPaths>();
  /** The unknown arguments that represent a summarized listing. Arguments derived from them have no entry. */
  summaries: Map<Argument, ListingSummary> | undefined;
  private readonly results = new Map<string, ListingResult>();
  private readonly pendingTasks = new Map<string, CooperativeTask<ListingResult>>();
  private stepCount = 0;
  private readonly fileSystem: FileSystem;

  constructor(fileSystem: FileSystem) {
    this.fileSystem = fileSystem;
  }

  /**
   * `command` is part of the cache key. Returns undefined if the paths cannot be determined or the walk is still
   * pending.
   */
  getResult(listing: Listing, command: string, location: Location, writeLog: WriteLog): ListingResult | undefined {
    const roots = listing.roots.map((root) =>
      root.kind === "known" ? [root.text] : root.kind === "paths" ? root.paths : undefined,
    );
    if (listing.printsUnlistedText || !location.isKnown || roots.includes(undefined)) return undefined;
    const resolvedRoots = location.directories.flatMap((directory) =>
      (roots.length === 0 ? [""] : roots.flatMap((paths) => paths ?? [])).map((root) => ({
        root,
        realRoot: this.fileSystem.resolveRealPath(root, directory),
        isSymlink: this.fileSystem.getType(resolveEntryPath(root, directory, this.fileSystem)) === "link",
      })),
    );
    if (resolvedRoots.some(({ realRoot }) => writeLog.affectsPath(realRoot))) return undefined;
    const key = JSON.stringify([command, resolvedRoots, location.directories]);
    if (this.results.has(key) || this.pendingTasks.has(key)) return this.results.get(key);
    const task = this.listPaths(listing, resolvedRoots, location);
    while (this.stepCount++ < MAX_SYNCHRONOUS_STEPS) {
      const step = task.next();
      if (step.done) return this.results.set(key, step.value).get(key);
    }
    return void this.pendingTasks.set(key, task);
  }

  /** Records that `argument` represents the unchanged paths of `summary`, and returns `argument`. */
  attachSummary(argument: Argument, summary: ListingSummary | undefined): Argument {
    if (summary) (this.summaries ??= new Map()).set(argument, summary);
    return argument;
  }

  /** Records that the matches of the glob `pattern` were not enumerated. If it is undefined, any path may match. */
  markGlobSkipped(pattern: string | undefined, { directories }: Location): undefined {
    const { root = "/", walk } = (pattern === undefined ? undefined : toGlobWalk(pattern)) ?? {};
    for (const directory of directories) {
      const realRoot = this.fileSystem.resolveRealPath(root, directory);
      this.skippedPaths.set(`${realRoot}\0${walk && pattern}`, walk ? { root: realRoot, walk } : { root: realRoot });
    }
  }

  get hasPendingTasks(): boolean {
    return this.pendingTasks.size > 0;
  }

  *finishPendingTasks(): CooperativeTask<void> {
    for (const [key, task] of this.pendingTasks) {
      this.results.set(key, yield* task);
      yield;
    }
    this.pendingTasks.clear();
    this.stepCount = 0;
  }

  private *listPaths(
    { walk, isRelativeToRoot, separator }: Listing,
    resolvedRoots: readonly ListingRoot[],
    { directories }: Location,
  ): CooperativeTask<ListingResult> {
    const paths: string[] = [];
    const irregularPaths: string[] = [];
    const walkedRoots: string[] = [];
    const canSummarize =
      directories.length === 1 && resolvedRoots.every(({ root }) => !isRelativeToRoot || root === "" || root === ".");
    const addPath = (path: string, isRegular = false) => {
      if (!isRegular || !PLAIN_PATH.test(path)) irregularPaths.push(path);
      return (
        paths.push(path) <= (canSummarize ? MAX_SUMMARIZED_PATHS : MAX_PATHS) && irregularPaths.length <= MAX_PATHS
      );
    };
    let isComplete = true;
    for (const { root, realRoot, isSymlink } of resolvedRoots) {
      const type = this.fileSystem.getType(realRoot);
      const prefix = isRelativeToRoot || root === "" ? "" : root.replace(/\/?$/, "/");
      const deletedPaths = walk.includesTracked ? yield* listDeletedAmbiguousPaths(this.fileSystem, realRoot) : [];
      if (!deletedPaths?.every((path) => addPath(path === "" ? root : prefix + path))) return {};
      if (type !== "directory") {
        addPath(root);
        continue;
      }
      const isSelected = isSymlink || (walk.shouldSelect?.(/([^/]*)\/*$/.exec(root)?.[1] ?? root, "", type) ?? true);
      if (prefix !== "" && isSelected) addPath(root);
      walkedRoots.push(root || ".");
      const visitEntry = (path: string, realPath: string, entryType: EntryType) =>
        addPath(prefix + path, entryType === "file" && realPath === joinPath(realRoot, path));
      isComplete = yield* walkTree(this.fileSystem, realRoot, walk, { visitEntry });
      if (!isComplete) break;
    }
    const isOverLimit = !isComplete || paths.length > MAX_PATHS;
    for (const { realRoot } of isOverLimit ? resolvedRoots : [])
      this.skippedPaths.set(String(this.skippedPaths.size), { root: realRoot, walk });
    if (!isComplete || (separator === "line" && irregularPaths.some((path) => path.includes("\n")))) return {};
    if (!isOverLimit) return { paths };
    return { summary: { paths: [...irregularPaths, ...paths.slice(-2)], roots: walkedRoots, walk, directories } };
  }
}
