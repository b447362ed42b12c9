// Determines which files git and ripgrep ignore. The result must under-approximate: a file wrongly treated as
// ignored would be read without a check.
import ignore, { type Ignore } from "ignore";
import type { DirectoryEntry, FileSystem } from "../file-system.ts";
import { getDirname, getRelativePath, isWithin, joinPath } from "../lexical-paths.ts";
import { findSetting } from "./config.ts";
import {
  findRepository,
  getUserConfigDirectory,
  readEffectiveSettings,
  type Repository,
  resolveCommonDirectory,
  type UserDirectories,
} from "./repository.ts";

/** The ignore files that apply in one directory. */
export interface IgnoreState {
  /** Outside a repository, `.gitignore` has no effect. */
  repository: Repository | undefined;
  files: readonly { directory: string; patterns: Ignore }[];
  patternCount: number;
  /** An ignore file could not be evaluated, so any path may be unignored. */
  isUncertain: boolean;
}

/** For search tools, these take precedence over `.gitignore` and can unignore a file. */
const OVERRIDING_FILES = [".ignore", ".rgignore", ".fdignore"];
export const MAX_IGNORE_FILE_LENGTH = 50_000;
export const MAX_WILDCARDS_IN_A_LINE = 6;
/** The total for all ignore files that apply in one directory. */
export const MAX_IGNORE_PATTERNS = 1000;
const NO_FILES = { files: [], patternCount: 0, isUncertain: false };

function loadIgnoreFiles(
  fileSystem: FileSystem,
  directory: string,
  hasEntry: (name: string) => boolean,
  parentState: IgnoreState,
): IgnoreState {
  const readIgnoreFile = (name: string) =>
    hasEntry(name) ? fileSystem.readText(joinPath(directory, name)) : undefined;
  const mayUnignore = (text: string | undefined | null) => text === null || /^!/m.test(text ?? "");
  if (parentState.isUncertain || OVERRIDING_FILES.some((name) => mayUnignore(readIgnoreFile(name))))
    return { ...parentState, isUncertain: true };
  const repository = hasEntry(".git") ? findRepository(fileSystem, directory) : undefined;
  const state = repository?.root === directory ? { repository, ...NO_FILES } : parentState;
  return addPatterns(state, directory, state.repository && readIgnoreFile(".gitignore"));
}

/** `text` is undefined if the ignore file is missing, and null if it cannot be read. */
function addPatterns(state: IgnoreState, directory: string, text: string | undefined | null): IgnoreState {
  if (text === undefined) return state;
  if (text === null || text.length > MAX_IGNORE_FILE_LENGTH) return { ...state, isUncertain: true };
  const lines = text.split(/\r?\n/).filter((line) => line !== "" && !line.startsWith("#"));
  const patternCount = state.patternCount + lines.length;
  if (patternCount > MAX_IGNORE_PATTERNS) return { ...state, isUncertain: true };
  if (lines.some((line) => line.split(/\*+/).length > MAX_WILDCARDS_IN_A_LINE)) return { ...state, isUncertain: true };
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);
  return { ...state, patternCount, files: [...state.files, { directory, patterns }] };
}

/** Returns the ignore state that `root` inherits from its ancestors. */
export function getAncestorIgnoreState(fileSystem: FileSystem, root: string): IgnoreState {
  const repository = findRepository(fileSystem, root);
  const repositoryRoot = repository?.root ?? root;
  const directories: string[] = [];
  for (let directory = root; directory !== repositoryRoot && isWithin(directory, repositoryRoot);)
    directories.unshift((directory = getDirname(directory)));
  const ignoreState = directories.reduce<IgnoreState>(
    (parentState, directory) =>
      loadIgnoreFiles(
        fileSystem,
        directory,
        (name) => fileSystem.getType(joinPath(directory, name)) !== undefined,
        parentState,
      ),
    { repository, ...NO_FILES },
  );
  // An explicitly named directory is searched even if it is ignored.
  return getIgnoreStatus(ignoreState, root, true) === "ignored" ? { ...ignoreState, files: [] } : ignoreState;
}

export function getDirectoryIgnoreState(
  fileSystem: FileSystem,
  directory: string,
  entries: readonly DirectoryEntry[],
  parentState: IgnoreState,
): IgnoreState {
  const hiddenEntries = entries.filter((entry) => entry.name.startsWith("."));
  return hiddenEntries.length === 0
    ? parentState
    : loadIgnoreFiles(fileSystem, directory, (name) => hiddenEntries.some((entry) => entry.name === name), parentState);
}

export function getIgnoreStatus(
  { files, isUncertain }: IgnoreState,
  path: string,
  isDirectory: boolean,
): "ignored" | "unignored" | undefined {
  if (isUncertain) return "unignored";
  for (const { directory, patterns } of files.toReversed()) {
    const { ignored, unignored } = patterns.test(getRelativePath(directory, path) + (isDirectory ? "/" : ""));
    if (ignored || unignored) return ignored ? "ignored" : "unignored";
  }
  return undefined;
}

function findGlobalIgnoreFile(fileSystem: FileSystem, repository: Repository, user: UserDirectories): string {
  const configuredPath = findSetting(readEffectiveSettings(fileSystem, repository, user), "core.excludesfile");
  return configuredPath?.replace(/^~/, () => user.home) ?? `${getUserConfigDirectory(user)}/ignore`;
}

/**
 * Returns a predicate for whether git ignores a path in the work tree, counting `info/exclude` and the user's global
 * ignore file. The predicate returns undefined instead of false if `user` is missing or a file cannot be evaluated.
 */
export function createIgnorePredicate(
  fileSystem: FileSystem,
  repository: Repository & { root: string },
  user: UserDirectories | undefined,
): (path: string, isDirectory: boolean) => boolean | undefined {
  const { root, gitDirectory } = repository;
  const loadExcludeFiles = () => {
    const globalFiles = user ? [findGlobalIgnoreFile(fileSystem, repository, user)] : [];
    return [
      ...globalFiles,
      joinPath(resolveCommonDirectory(fileSystem, gitDirectory), "info/exclude"),
    ].reduce<IgnoreState>(
      (state, file) => addPatterns(state, root, fileSystem.readText(fileSystem.resolveRealPath(file, root))),
      { repository, ...NO_FILES },
    );
  };
  const states = new Map<string, IgnoreState>();
  const getState = (directory: string): IgnoreState =>
    states.getOrInsertComputed(directory, () => {
      const parentState = directory === root ? loadExcludeFiles() : getState(getDirname(directory));
      return addPatterns(parentState, directory, fileSystem.readText(joinPath(directory, ".gitignore")));
    });
  // git does not enter an ignored directory, so no pattern can unignore its entries.
  const isIgnored = (path: string, isDirectory: boolean): boolean =>
    path !== root &&
    (isIgnored(getDirname(path), true) || getIgnoreStatus(getState(getDirname(path)), path, isDirectory) === "ignored");
  return (path, isDirectory) =>
    isIgnored(path, isDirectory) || (!user || getState(getDirname(path)).isUncertain ? undefined : false);
}

/**
 * git uses tracked files even if they are ignored. An unsplit index before version 4 stores full NUL-terminated paths,
 * so a substring search suffices.
 */
export function mayBeTracked(
  fileSystem: FileSystem,
  { repository }: IgnoreState,
  path: string,
  isDirectory: boolean,
): boolean {
  const index =
    repository?.root === undefined ? null : fileSystem.readBytes(joinPath(repository.gitDirectory, "index"));
  if (index === undefined) return false;
  const hasFullPaths = index !== null && index.length > 8 && index.readUInt32BE(4) < 4 && !index.includes("link\0\0");
  return !hasFullPaths || index.includes(getRelativePath(repository?.root ?? "/", path) + (isDirectory ? "/" : "\0"));
}
