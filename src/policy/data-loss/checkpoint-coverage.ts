// Determines whether a checkpoint of a directory contains the entries that a command removes from it.
import type { FileSystem } from "../../files/file-system.ts";
import {
  getAncestorIgnoreState,
  getDirectoryIgnoreState,
  getIgnoreStatus,
  type IgnoreState,
  mayBeTracked,
} from "../../files/git/ignore-files.ts";
import { getBasename, getDirname, getRelativePath, joinPath } from "../../files/lexical-paths.ts";
import type { WalkOptions } from "../../files/walk-options.ts";
import { walkTree } from "../../files/walk.ts";
import type { CooperativeTask } from "../../util/scheduler.ts";
import { isBuildOutputName, isIgnoredOutputName } from "./locations.ts";

/**
 * `checkpointed`: a checkpoint contains the entry.
 * `disposable`: it is build output or a lock file.
 * `ignored` (by git) and `history` (within `.git`): no checkpoint contains it.
 * `unknown`: the ignore files or the directory could not be read completely.
 */
export type Coverage = "checkpointed" | "disposable" | "ignored" | "history" | "unknown";

export interface CoverageResult {
  coverage: Coverage;
  /** The entry that determines `coverage`. */
  path: string;
}

export class CheckpointCoverage {
  private readonly ignoreStates = new Map<string, IgnoreState>();
  private readonly directoryCoverages = new Map<string, Coverage>();
  private readonly fileSystem: FileSystem;
  private readonly root: string;

  constructor(fileSystem: FileSystem, root: string) {
    this.fileSystem = fileSystem;
    this.root = root;
  }

  /** Returns the coverage of the entry at `path` itself, without its descendants. */
  getEntryCoverage(path: string, isDirectory = this.fileSystem.getType(path) === "directory"): Coverage {
    if (path === this.root) return "checkpointed";
    const parent = getDirname(path);
    const parentCoverage = this.directoryCoverages.getOrInsertComputed(parent, () =>
      this.getEntryCoverage(parent, true),
    );
    const name = getBasename(path);
    if (parentCoverage === "history") return name.endsWith(".lock") ? "disposable" : "history";
    if (parentCoverage === "ignored") return isIgnoredOutputName(name) ? "disposable" : "ignored";
    if (parentCoverage !== "checkpointed") return parentCoverage;
    if (name.toLowerCase() === ".git") return "history";
    const ignoreState = this.getIgnoreState(parent);
    const isIgnored = getIgnoreStatus(ignoreState, path, isDirectory) === "ignored";
    const isOutput = isIgnored ? isIgnoredOutputName(name) : isBuildOutputName(name);
    if (!isIgnored && !isOutput) return ignoreState.isUncertain ? "unknown" : "checkpointed";
    // `mayBeTracked` is always true if the git index cannot be searched, so it is used only for build output names.
    if (isOutput)
      return !isIgnored && mayBeTracked(this.fileSystem, ignoreState, path, isDirectory)
        ? "checkpointed"
        : "disposable";
    return "ignored";
  }

  /** Returns the least recoverable coverage among `path` and the descendants that `walk` selects. */
  *scanRemoval(path: string, walk: WalkOptions | undefined): CooperativeTask<CoverageResult> {
    const type = this.fileSystem.getType(path);
    const coverage = this.getEntryCoverage(path, type === "directory");
    // A checkpoint contains each file that the call names, even if an ignore file matches it.
    if (coverage === "unknown" && type !== "directory") return { coverage: "checkpointed", path };
    const isOmitted = coverage === "ignored" || coverage === "history";
    // A removal that is not recursive fails on a directory with entries.
    if ((type === undefined && isOmitted) || (type === "directory" && !walk)) return { coverage: "disposable", path };
    if (!walk || type !== "directory" || coverage === "disposable" || coverage === "unknown") return { coverage, path };
    if (coverage === "history" && !walk.shouldSelect) return { coverage, path };
    let result: CoverageResult = { coverage: walk.shouldSelect || isOmitted ? "disposable" : "checkpointed", path };
    const isComplete = yield* walkTree(this.fileSystem, path, walk, {
      visitEntry: (_, entryPath, entryType) => {
        const entryCoverage = this.getEntryCoverage(entryPath, entryType === "directory");
        // An ignored directory is no loss in itself; its files are visited separately.
        if (entryCoverage === "disposable" || (entryCoverage === "ignored" && entryType === "directory")) return true;
        result = { coverage: entryCoverage, path: entryCoverage === "checkpointed" ? path : entryPath };
        return entryCoverage === "checkpointed";
      },
      shouldEnter: (_, entryPath) => this.getEntryCoverage(entryPath, true) !== "disposable",
    });
    return isComplete || result.coverage === "ignored" || result.coverage === "history"
      ? result
      : { coverage: "unknown", path };
  }

  getRelativePath(path: string): string {
    return getRelativePath(this.root, path) || ".";
  }

  private getIgnoreState(directory: string): IgnoreState {
    return this.ignoreStates.getOrInsertComputed(directory, () => {
      const entries = [".gitignore", ".git"].flatMap((name) => {
        const type = this.fileSystem.getType(joinPath(directory, name));
        return type ? [{ name, type }] : [];
      });
      const parentState =
        directory === this.root ? this.getInitialIgnoreState() : this.getIgnoreState(getDirname(directory));
      return getDirectoryIgnoreState(this.fileSystem, directory, entries, parentState);
    });
  }

  /** A checkpoint honors `.gitignore` in a project with no repository too. */
  private getInitialIgnoreState(): IgnoreState {
    const state = getAncestorIgnoreState(this.fileSystem, this.root);
    return { ...state, repository: state.repository ?? { root: this.root, gitDirectory: joinPath(this.root, ".git") } };
  }
}
