// Computes what an undo must do to turn the current state into that of a checkpoint.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CheckpointChange } from "../../protocol/methods/checkpoints.ts";
import { mapCooperatively, runTaskCooperatively } from "../util/scheduler.ts";
import { isIgnoreFile } from "./candidate-paths.ts";
import { createAncestorCheck, getFileStats } from "./file-stats.ts";
import { type Capture, captureProject, type Project } from "./capture.ts";
import {
  compareRepositories,
  getChangeStatus,
  listRepositoryChanges,
  type RepositoryPlan,
} from "./compare-repository.ts";
import {
  type ByteString,
  getParent,
  joinBytePath,
  joinRecords,
  runGit,
  runGitForBytes,
  splitRecords,
  toText,
} from "./git.ts";
import { type FileState, getDefaultMode, isSelfOrDescendant, type Omission, type ProjectState } from "./state.ts";
import type { Store } from "./store.ts";

export interface TreeEntry {
  gitMode: string;
  objectId: string;
  /** The permission bits. */
  mode: number;
}

export interface FileChange {
  path: ByteString;
  /** The entry in the checkpoint. */
  target: TreeEntry | undefined;
  current: TreeEntry | undefined;
}

export interface UndoPlan {
  current: Capture;
  files: FileChange[];
  repositories: RepositoryPlan[];
  skipped: Omission[];
}

export const SYMLINK_MODE = "120000";

export async function planUndo(
  project: Project,
  target: ProjectState,
  current: Capture,
  paths?: readonly ByteString[],
): Promise<UndoPlan> {
  const { root, store } = project;
  const isSelected = (path: ByteString) => paths?.some((selected) => isSelfOrDescendant(path, selected)) ?? true;
  const listFileChanges = async () =>
    (await compareFiles(store, target.files, current.state.files)).filter(({ path }) => isSelected(path));
  let files = await listFileChanges();
  // A file that has become ignored is absent from `current`, which must include every file that the undo overwrites.
  const hasRealAncestors = createAncestorCheck(root);
  const forcedPaths = await filterCooperatively(
    files.filter((change) => !change.current).map(({ path }) => path),
    (path) => hasRealAncestors(path) && getFileStats(root, path)?.isDirectory() === false,
  );
  if (forcedPaths.length > 0) {
    current = await captureProject(project, { forcedPaths });
    files = await listFileChanges();
  }

  const newRepositories = current.state.repositories
    .filter(({ directory }) => directory && !target.repositories.some((each) => each.directory === directory))
    .map(({ directory }): Omission => [directory.slice(0, -1), "new-repository"])
    .filter(([directory]) => !files.some((change) => change.target && isSelfOrDescendant(change.path, directory)));
  const omitted = [...target.files.omitted, ...current.state.files.omitted, ...newRepositories];
  const skipped = new Map(omitted.filter(([path]) => isSelected(path)));
  const addedPaths = files.filter((change) => !change.target).map(({ path }) => path);
  const ignoredPaths = await findIgnoredPaths(store, target.files, addedPaths);
  files = files.filter(
    ({ path }) => !ignoredPaths.has(path) && !omitted.some(([omittedPath]) => isSelfOrDescendant(path, omittedPath)),
  );
  const removedPaths = new Set(files.filter((change) => !change.target).map(({ path }) => path));
  files = await filterCooperatively(files, (change) => {
    if (change.current || !isObstructed(root, change.path, removedPaths)) return true;
    skipped.set(change.path, "obstructed");
    return false;
  });
  const repositories = await compareRepositories(project, target, current.state, paths && isSelected);
  return { current, files, repositories, skipped: [...skipped] };
}

async function filterCooperatively<Item>(items: Item[], predicate: (item: Item) => boolean): Promise<Item[]> {
  const results = await runTaskCooperatively(mapCooperatively(items, predicate));
  return items.filter((_, index) => results[index]);
}

export function listChanges({ files, repositories }: UndoPlan): CheckpointChange[] {
  return [
    ...files.map(
      ({ path, target, current }): CheckpointChange => ({
        kind: "file",
        name: toText(path),
        status: getChangeStatus(target, current),
      }),
    ),
    ...repositories.flatMap(listRepositoryChanges),
  ];
}

export async function compareFiles(store: Store, target: FileState, current: FileState): Promise<FileChange[]> {
  const [targetModes, currentModes] = [new Map(target.modes), new Map(current.modes)];
  const createEntry = (state: FileState, path: ByteString, gitMode = "", objectId = ""): TreeEntry | undefined => {
    if (gitMode === "000000") return undefined;
    const mode = (state === target ? targetModes : currentModes).get(path);
    return { gitMode, objectId, mode: mode ?? getDefaultMode(state.defaultMode, gitMode === "100755") };
  };
  const changes = new Map<ByteString, FileChange>();
  if (target.treeId !== current.treeId) {
    const output = await runGit(store.git, ["diff-tree", "-r", "-z", "--no-renames", target.treeId, current.treeId]);
    const matches = output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g);
    await runTaskCooperatively(
      mapCooperatively(matches, ([, targetMode, currentMode, targetId, currentId, path = ""]) =>
        changes.set(path, {
          path,
          target: createEntry(target, path, targetMode, targetId),
          current: createEntry(current, path, currentMode, currentId),
        }),
      ),
    );
  }
  const isModeChanged = (path: ByteString) => !changes.has(path) && targetModes.get(path) !== currentModes.get(path);
  const modePaths = new Set([...targetModes.keys(), ...currentModes.keys()].filter(isModeChanged));
  if (modePaths.size > 0) {
    for (const { path, gitMode, objectId } of await listTree(store, target.treeId, (each) => modePaths.has(each))) {
      const [targetEntry, currentEntry] = [target, current].map((state) => createEntry(state, path, gitMode, objectId));
      if (!isDeepStrictEqual(targetEntry, currentEntry))
        changes.set(path, { path, target: targetEntry, current: currentEntry });
    }
  }
  return [...changes.values()];
}

async function listTree(store: Store, treeId: string, shouldInclude: (path: ByteString) => boolean) {
  const records = splitRecords(await runGit(store.git, ["ls-tree", "-r", "-z", treeId]));
  const getPath = (record: ByteString) => record.slice(record.indexOf("\t") + 1);
  return (await filterCooperatively(records, (record) => shouldInclude(getPath(record)))).map((record) => {
    const [gitMode = "", , objectId = ""] = record.split(/[ \t]/, 3);
    return { path: getPath(record), gitMode, objectId };
  });
}

/**
 * Returns the `paths` that the checkpoint's `.gitignore` files match. Their absence from the checkpoint does not show
 * that they are new, so an undo must not remove them.
 */
async function findIgnoredPaths(store: Store, state: FileState, paths: ByteString[]): Promise<Set<ByteString>> {
  if (paths.length === 0) return new Set();
  const ignoreFiles = await listTree(store, state.treeId, isIgnoreFile);
  return store.withTemporaryDirectory(async (workTree) => {
    for (const { path, objectId } of ignoreFiles) {
      mkdirSync(joinBytePath(workTree, getParent(path)), { recursive: true });
      writeFileSync(joinBytePath(workTree, path), await runGitForBytes(store.git, ["cat-file", "blob", objectId]));
    }
    const excludesFile = join(workTree, ".git-excludes");
    writeFileSync(excludesFile, state.excludePatterns, "latin1");
    const git = { ...store.git, workTree, settings: [`core.excludesFile=${excludesFile}`] };
    // The prefix keeps a name that starts with a colon from being read as pathspec magic.
    const input = joinRecords(paths.map((path) => `./${path}`));
    const output = await runGit(git, ["check-ignore", "--no-index", "-z", "--stdin"], { input, expectedExitCode: 1 });
    return new Set(splitRecords(output).map((path) => path.slice(2)));
  });
}

/** Whether creating `path` would have to replace a file that no checkpoint contains. */
function isObstructed(root: string, path: ByteString, removedPaths: ReadonlySet<ByteString>): boolean {
  for (let index = path.indexOf("/"); index > 0; index = path.indexOf("/", index + 1)) {
    const stats = getFileStats(root, path.slice(0, index));
    if (!stats) return false;
    if (!stats.isDirectory()) return !removedPaths.has(path.slice(0, index));
  }
  const hasRemainingFile = (entry: ByteString): boolean => {
    const stats = getFileStats(root, entry);
    if (!stats?.isDirectory()) return stats !== undefined && !removedPaths.has(entry);
    return readdirSync(joinBytePath(root, entry), "latin1").some((name) => hasRemainingFile(`${entry}/${name}`));
  };
  return hasRemainingFile(path);
}
