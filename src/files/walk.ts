import type { CooperativeTask } from "../util/scheduler.ts";
import type { DirectoryEntry, EntryType, FileFilter, FileSystem } from "./file-system.ts";
import {
  getAncestorIgnoreState,
  getDirectoryIgnoreState,
  getIgnoreStatus,
  type IgnoreState,
  mayBeTracked,
} from "./git/ignore-files.ts";
import { isWithin, joinPath } from "./lexical-paths.ts";
import type { WalkOptions } from "./walk-options.ts";

export interface Visitor {
  /** The walk may skip the files for which `filter.isRelevant` is false. */
  filter?: FileFilter | undefined;
  /** Called for each entry that the walk selects. `path` is relative to the root. Returning false ends the walk. */
  visitEntry(path: string, realPath: string, type: EntryType): boolean;
  /** Whether to descend into this subdirectory. */
  shouldEnter?(path: string, realPath: string): boolean;
  /** If the walk ends early, called for each directory that it has not finished. */
  skipDirectory?(path: string, realPath: string): void;
}

interface PendingDirectory {
  path: string;
  realPath: string;
  depth: number;
  ignoreState: IgnoreState | undefined;
  parent?: PendingDirectory;
}

const ENTRIES_PER_YIELD = 500;
const DIRECTORIES_PER_YIELD = 10;
/** Testing a name against this many ignore patterns costs about as much as all other processing of one entry. */
const PATTERNS_PER_ENTRY = 16;

/**
 * Visits the entries that a recursive command would access under `root`, a real path. Returns whether the traversal was
 * complete. A followed symlink is visited with type "link" and `realPath` set to its target.
 */
export function* walkTree(
  fileSystem: FileSystem,
  root: string,
  walk: WalkOptions,
  visitor: Visitor,
): CooperativeTask<boolean> {
  const stack: PendingDirectory[] = [
    {
      path: "",
      realPath: root,
      depth: 0,
      ignoreState: walk.skipsIgnored ? getAncestorIgnoreState(fileSystem, root) : undefined,
    },
  ];
  const abortWalk = (current: PendingDirectory) => {
    for (const { path, realPath } of [current, ...stack]) visitor.skipDirectory?.(path, realPath);
    return false;
  };
  const isUnbounded = walk.followsSymlinks === true && walk.maxDepth === undefined;
  let costSinceYield = 0;
  let directoryCount = 0;
  for (let directory = stack.pop(); directory; directory = stack.pop()) {
    if (directory.depth >= (walk.maxDepth ?? Infinity)) continue;
    const entries = yield* fileSystem.listEntriesCooperatively(directory.realPath, visitor.filter);
    if (!entries) return abortWalk(directory);
    if (walk.skipsNestedRepositories && directory.depth > 0 && isSeparateRepository(fileSystem, directory, entries))
      continue;
    const ignoreState =
      directory.ignoreState && getDirectoryIgnoreState(fileSystem, directory.realPath, entries, directory.ignoreState);
    if (++directoryCount % DIRECTORIES_PER_YIELD === 0) yield;
    const cost = 1 + (ignoreState?.patternCount ?? 0) / PATTERNS_PER_ENTRY;
    for (const { name, type } of entries) {
      costSinceYield += cost;
      if (costSinceYield >= ENTRIES_PER_YIELD) {
        costSinceYield = 0;
        yield;
      }
      const path = directory.path === "" ? name : `${directory.path}/${name}`;
      const entryPath = joinPath(directory.realPath, name);
      const isFollowed = type === "link" && walk.followsSymlinks;
      const realPath = isFollowed ? fileSystem.resolveRealPath(name, directory.realPath) : entryPath;
      const realType = isFollowed ? (fileSystem.getType(realPath) ?? type) : type;
      const isDirectory = realType === "directory";
      // Search tools do not treat a dotfile as hidden if an ignore file unignores it (`!.env`).
      const isUnhidden =
        ignoreState &&
        walk.unignoredHiddenFilters &&
        name.startsWith(".") &&
        getIgnoreStatus(ignoreState, entryPath, isDirectory) === "unignored";
      const filter = (isUnhidden && walk.unignoredHiddenFilters) || walk;
      const isSelected = filter.shouldSelect?.(name, path, realType) ?? true;
      // Skip a symlink cycle, as `find` and `grep` do, even if it passes outside `root`.
      const isLoop =
        (isFollowed && isWithin(directory.realPath, realPath) && isWithin(realPath, root)) ||
        (isDirectory && isUnbounded && isBeingWalked(realPath, directory));
      const isEntered = isDirectory && !isLoop && (filter.shouldEnter?.(name, path) ?? true);
      if (!(isSelected || isEntered)) continue;
      if (ignoreState && getIgnoreStatus(ignoreState, entryPath, isDirectory) === "ignored") {
        const isIncluded =
          walk.overridesIgnore?.(name, path) ||
          (walk.includesTracked && mayBeTracked(fileSystem, ignoreState, entryPath, isDirectory));
        if (!isIncluded) continue;
      }
      if ((isSelected || isFollowed) && !visitor.visitEntry(path, realPath, type)) return abortWalk(directory);
      if (isEntered && (visitor.shouldEnter?.(path, realPath) ?? true))
        stack.push({ path, realPath, depth: directory.depth + 1, ignoreState, parent: directory });
    }
  }
  return true;
}

function isBeingWalked(realPath: string, directory: PendingDirectory | undefined): boolean {
  return directory !== undefined && (directory.realPath === realPath || isBeingWalked(realPath, directory.parent));
}

function isSeparateRepository(
  fileSystem: FileSystem,
  { realPath, ignoreState }: PendingDirectory,
  entries: readonly DirectoryEntry[],
): boolean {
  if (!ignoreState || !entries.some(({ name }) => name === ".git")) return false;
  // The index stores a submodule like a file, so check both forms.
  return (
    !mayBeTracked(fileSystem, ignoreState, realPath, true) && !mayBeTracked(fileSystem, ignoreState, realPath, false)
  );
}
