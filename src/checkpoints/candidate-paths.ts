// Finds the paths that a capture must examine: those that are new, changed, removed or newly ignored.
import { join, relative } from "node:path";
import { getFileStats } from "./file-stats.ts";
import {
  type ByteString,
  type GitContext,
  joinRecords,
  runGit,
  splitRecords,
  toByteString,
  toText,
  waitForAll,
} from "./git.ts";
import { MAX_CHECKPOINT_FILE_BYTES } from "./limits.ts";
import { locateRepository } from "./repository-location.ts";
import type { FileCache } from "./state.ts";

export interface IgnoreRules {
  /** The user's global ignore file and the repository's `info/exclude`, if they contain a pattern. */
  excludeFiles: readonly string[];
  /** Both flags compare with the previous capture. */
  hasConfigChanged: boolean;
  hasIndexChanged: boolean;
  /** The files that the user's repositories track although an ignore rule matches them. */
  listTrackedIgnoredPaths(): Promise<ByteString[]>;
}

export interface FileCaptureOptions {
  root: string;
  previous: FileCache | undefined;
  /** Resolves while the tracked files are being compared. */
  ignoreRules: Promise<IgnoreRules>;
  /** Files to capture even if they are ignored. */
  forcedPaths?: readonly ByteString[] | undefined;
  /**
   * The real paths that a call names. The engine assumes that such a file is captured even if ignored, and that only
   * `.gitignore` files exclude entries of such a directory.
   */
  targetPaths?: readonly string[] | undefined;
}

/** Above this path count, one git process costs less than a synchronous `lstat` of each path. */
const MAX_SCANNED_PATHS = 500;
const EMPTY_BLOB_ID = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
/** git does not list the files of a nested repository unless the index has an entry below it. */
const PLACEHOLDER_NAME = ".permd-placeholder";

export const isIgnoreFile = (path: ByteString): boolean => path === ".gitignore" || path.endsWith("/.gitignore");

export const getExcludeFlags = (excludeFiles: readonly string[]): string[] => [
  "--exclude-per-directory=.gitignore",
  ...excludeFiles.map((file) => `--exclude-from=${file}`),
];

/** Lists the paths whose index entries may be outdated. */
export async function listCandidates(git: GitContext, options: FileCaptureOptions) {
  const { root, previous, forcedPaths = [], targetPaths = [] } = options;
  const listPaths = async (...args: string[]) => splitRecords(await runGit(git, args));
  const listUntracked = (excludeFiles: readonly string[]) =>
    listPaths("ls-files", "-z", "--others", ...getExcludeFlags(excludeFiles));
  // The exclude files rarely change, so the listing does not wait for them.
  const [modifiedPaths, earlyListing, rules] = await waitForAll([
    previous ? listPaths("diff-files", "-z", "--name-only") : [],
    previous && listUntracked(previous.excludeFiles).catch(() => undefined),
    options.ignoreRules,
  ]);
  const repeatListing = () => listUntracked(rules.excludeFiles);
  const listing = (rules.hasConfigChanged ? undefined : earlyListing) ?? (await repeatListing());
  const { untrackedPaths, placeholders, ...nested } = await expandRepositories(git, options, listing, repeatListing);
  const paths = new Set([...modifiedPaths, ...untrackedPaths, ...placeholders]);
  for (const [path, ctimeMs] of previous?.recentFiles ?? [])
    if (getFileStats(root, path)?.ctimeMs !== ctimeMs) paths.add(path);

  const hasNewRules = !previous || rules.hasConfigChanged || paths.values().some(isIgnoreFile);
  // If a tracked, ignored file is removed from the private index, no listing reports it when it is recreated.
  const isRemovedFromIndex = (path: ByteString) => {
    const stats = getFileStats(root, path);
    return !stats || stats.isDirectory() || stats.size > MAX_CHECKPOINT_FILE_BYTES;
  };
  const trackedIgnoredPaths =
    hasNewRules ||
    rules.hasIndexChanged ||
    modifiedPaths.length > MAX_SCANNED_PATHS ||
    modifiedPaths.some(isRemovedFromIndex)
      ? await rules.listTrackedIgnoredPaths()
      : previous.missingTrackedPaths;
  const retainedPaths = new Set([...trackedIgnoredPaths, ...forcedPaths]);
  for (const path of targetPaths.map((targetPath) => toByteString(relative(root, targetPath))))
    if (getFileStats(root, path)?.isDirectory() === false) retainedPaths.add(path);
  if (rules.excludeFiles.length > 0 && targetPaths.length > 0) {
    const pathspecs = targetPaths.map((path) => `:(literal)${path}`);
    for (const path of await listPaths("ls-files", "-zco", ...getExcludeFlags([]), "--", ...pathspecs))
      if (!path.endsWith("/")) retainedPaths.add(path);
  }
  const ignoredEntries =
    previous && hasNewRules ? await listPaths("ls-files", "-zci", ...getExcludeFlags(rules.excludeFiles)) : [];
  const ignoredPaths = ignoredEntries.filter((path) => !retainedPaths.has(path));
  for (const path of ignoredPaths) paths.delete(path);
  for (const path of retainedPaths) if (getFileStats(root, path)) paths.add(path);
  return { paths, ignoredPaths, trackedIgnoredPaths, ...nested };
}

/** Replaces each nested repository in `listing`, which git lists as `directory/`, with its files. */
async function expandRepositories(
  git: GitContext,
  { root, previous }: FileCaptureOptions,
  listing: ByteString[],
  listUntracked: () => Promise<ByteString[]>,
) {
  const repositories = new Set(previous?.nestedRepositories);
  const [worktrees, expanded] = [new Set<ByteString>(), new Set<ByteString>()];
  const getPlaceholders = () => [...expanded].map((directory) => directory + PLACEHOLDER_NAME);
  for (;;) {
    const directories = listing.filter((path) => path.endsWith("/") && !worktrees.has(path) && !expanded.has(path));
    for (const directory of directories) {
      const location = locateRepository(join(root, toText(directory)));
      (location && location.gitDirectory !== location.commonDirectory ? worktrees : expanded).add(directory);
    }
    if (!directories.some((directory) => expanded.has(directory))) break;
    const input = joinRecords(getPlaceholders().map((path) => `100644 ${EMPTY_BLOB_ID}\t${path}`));
    await runGit(git, ["update-index", "-z", "--index-info"], { input });
    listing = await listUntracked();
  }
  return {
    untrackedPaths: listing.filter((path) => !path.endsWith("/")),
    placeholders: getPlaceholders(),
    nestedRepositories: [...repositories.union(expanded)].toSorted(),
    worktrees: [...worktrees].map((directory) => directory.slice(0, -1)),
  };
}
