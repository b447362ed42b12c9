// Records a project's files as a git tree. A private index caches their stat data, so that only changed files are read.
import { accessSync, constants, existsSync, readFileSync, type Stats } from "node:fs";
import { link, rename, rm } from "node:fs/promises";
import { mapCooperatively, runTaskCooperatively } from "../util/scheduler.ts";
import { type FileCaptureOptions, listCandidates } from "./candidate-paths.ts";
import { createAncestorCheck, getFileStats, isCaseInsensitive } from "./file-stats.ts";
import { type ByteString, CheckpointError, type GitContext, joinBytePath, joinRecords, runGit } from "./git.ts";
import { MAX_CAPTURED_BYTES, MAX_CAPTURED_FILES, MAX_CHECKPOINT_FILE_BYTES } from "./limits.ts";
import { type FileCache, getDefaultMode, type Omission } from "./state.ts";
import { createRandomName, type Store } from "./store.ts";

interface CapturedFile {
  path: ByteString;
  stats: Stats;
}

const RECENT_CHANGE_MS = 1500;
const MAX_RECENT_FILES = 200;
/**
 * From this file count, each batch is written as one pack. git's duplicate detection is quadratic in the batch size.
 */
const MIN_PACKED_FILES = 200;
const FILES_PER_BATCH = 5000;

export async function captureFiles(store: Store, options: FileCaptureOptions): Promise<FileCache> {
  // git replaces an index instead of modifying it, so a hard link is a private copy.
  const indexFile = store.createTemporaryPath();
  const cachedIndex = options.previous && store.getPath("attachments", options.previous.indexName);
  const hasIndex =
    cachedIndex !== undefined &&
    (await link(cachedIndex, indexFile).then(
      () => true,
      () => false,
    ));
  try {
    const git = {
      ...store.git,
      workTree: options.root,
      indexFile,
      settings: [`core.ignoreCase=${isCaseInsensitive(options.root)}`],
    };
    return await updateIndex(store, git, hasIndex ? options : { ...options, previous: undefined });
  } finally {
    await rm(indexFile, { force: true });
  }
}

async function updateIndex(
  store: Store,
  git: GitContext & { indexFile: string },
  options: FileCaptureOptions,
): Promise<FileCache> {
  const { root, previous } = options;
  const startTime = Date.now();
  const { paths, ignoredPaths, trackedIgnoredPaths, nestedRepositories, worktrees } = await listCandidates(
    git,
    options,
  );
  if (paths.size > MAX_CAPTURED_FILES) throw new CheckpointError(`${root} has more than ${MAX_CAPTURED_FILES} files`);
  const { files, absentPaths, omitted } = await classifyPaths(root, paths);
  if (files.reduce((sum, { stats }) => sum + stats.size, 0) > MAX_CAPTURED_BYTES)
    throw new CheckpointError(
      `${root} has more than ${MAX_CAPTURED_BYTES / 2 ** 30} GiB of files that are not ignored`,
    );

  const capturedPaths = trackedIgnoredPaths.length > 0 ? new Set(files.map(({ path }) => path)) : undefined;
  const missingTrackedPaths = trackedIgnoredPaths.filter((path) => !capturedPaths?.has(path));
  const wasOmitted = new Set(previous?.state.omitted.map(([path]) => path));
  const removedPaths = [
    ...absentPaths,
    ...ignoredPaths,
    ...omitted.map(([path]) => path).filter((path) => !wasOmitted.has(path)),
  ];
  omitted.push(...worktrees.map((path): Omission => [path, "worktree"]));
  omitted.sort(([a], [b]) => (a < b ? -1 : 1));
  const { excludeFiles } = await options.ignoreRules;
  const excludePatterns = excludeFiles.map((file) => readFileSync(file, "latin1")).join("\n");
  if (previous && files.length === 0 && removedPaths.length === 0)
    return {
      ...previous,
      excludeFiles,
      missingTrackedPaths,
      nestedRepositories,
      state: { ...previous.state, omitted, excludePatterns },
    };

  if (removedPaths.length > 0)
    await runGit(git, ["update-index", "--force-remove", "-z", "--stdin"], { input: joinRecords(removedPaths) });
  const settings = [...(git.settings ?? []), ...(files.length >= MIN_PACKED_FILES ? ["core.bigFileThreshold=1"] : [])];
  for (let start = 0; start < files.length; start += FILES_PER_BATCH) {
    const input = joinRecords(files.slice(start, start + FILES_PER_BATCH).map(({ path }) => path));
    await runGit({ ...git, settings }, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
  }
  const treeId = (await runGit(git, ["write-tree", "--missing-ok"])).trim();
  const indexName = `index-${createRandomName()}`;
  if (existsSync(git.indexFile)) await rename(git.indexFile, store.getPath("attachments", indexName));

  const recentFiles = files.filter(({ stats }) => stats.ctimeMs > startTime - RECENT_CHANGE_MS);
  return {
    state: { treeId, ...collectModes(files, removedPaths.concat([...paths]), previous), omitted, excludePatterns },
    indexName,
    excludeFiles,
    recentFiles: recentFiles.slice(-MAX_RECENT_FILES).map(({ path, stats }) => [path, stats.ctimeMs]),
    missingTrackedPaths,
    nestedRepositories,
  };
}

async function classifyPaths(root: string, paths: ReadonlySet<ByteString>) {
  const files: CapturedFile[] = [];
  const absentPaths: ByteString[] = [];
  const omitted: Omission[] = [];
  const hasRealAncestors = createAncestorCheck(root);
  await runTaskCooperatively(
    mapCooperatively(paths, (path) => {
      const stats = hasRealAncestors(path) ? getFileStats(root, path) : undefined;
      if (!stats?.isFile() && !stats?.isSymbolicLink()) absentPaths.push(path);
      else if (stats.size > MAX_CHECKPOINT_FILE_BYTES) omitted.push([path, "too-large"]);
      else if (stats.isFile() && !isReadable(joinBytePath(root, path))) omitted.push([path, "unreadable"]);
      else files.push({ path, stats });
    }),
  );
  return { files, absentPaths, omitted };
}

function isReadable(path: Buffer): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

function collectModes(files: CapturedFile[], outdatedPaths: ByteString[], previous: FileCache | undefined) {
  const regularFiles = files.filter(({ stats }) => stats.isFile());
  const groupWritableCount = regularFiles.filter(({ stats }) => stats.mode & 0o020).length;
  const defaultMode = previous?.state.defaultMode ?? (groupWritableCount > regularFiles.length / 2 ? 0o664 : 0o644);
  const modes = new Map(previous?.state.modes);
  if (modes.size > 0) for (const path of outdatedPaths) modes.delete(path);
  for (const { path, stats } of regularFiles) {
    const mode = stats.mode & 0o7777;
    if (mode !== getDefaultMode(defaultMode, (mode & 0o100) !== 0)) modes.set(path, mode);
  }
  return { defaultMode, modes: [...modes].toSorted(([a], [b]) => (a < b ? -1 : 1)) };
}
