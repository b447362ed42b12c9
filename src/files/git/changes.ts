// Lists the paths that differ between trees, the index and the work tree.
import { createHash } from "node:crypto";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { FileSystem } from "../file-system.ts";
import { isWithin } from "../lexical-paths.ts";
import { DIRECTORY_MODE, isRegularFile, isSymlink, type TreeEntry } from "./index-file.ts";
import type { ObjectStore } from "./objects.ts";
import { type Commit, MAX_WALKED_COMMITS, type RevisionReader } from "./revisions.ts";

const MAX_TREE_DEPTH = 100;
/** The limit for one `diffTrees` call. */
const MAX_COMPARED_ENTRIES = 1_000_000;
const MAX_SMALL_DIFF_PATHS = 100;
const MAX_CACHED_PATHS = 10_000;
const MAX_PARSED_TREES = 64;

/** The results of complete diffs, keyed by the ids of both trees. */
const changedPathCache = new BoundedCache<string, readonly string[]>(2 * MAX_WALKED_COMMITS);
/** The results of diffs with a `DiffScope`. They are cheap to recompute, so they must not evict complete diffs. */
const scopedPathCache = new BoundedCache<string, readonly string[]>(2 * MAX_WALKED_COMMITS);
/** The results of the latest diffs with more than MAX_SMALL_DIFF_PATHS paths, as between two branches. */
const largePathCache = new BoundedCache<string, readonly string[]>(8);
/** Keyed by tree id, so that looking up each file of a directory parses the directory only once. */
const parsedTreeCaches = new WeakMap<ObjectStore, BoundedCache<string, Map<string, TreeEntry> | undefined>>();

export const getRootTree = (commit: Commit | undefined): TreeEntry | undefined =>
  commit && { mode: DIRECTORY_MODE, id: commit.tree };

/** Returns an empty map if `entry` is not a directory, and undefined if its tree object cannot be read. */
function readChildren(
  objects: ObjectStore | undefined,
  entry: TreeEntry | undefined,
): Map<string, TreeEntry> | undefined {
  if (entry?.mode !== DIRECTORY_MODE) return new Map();
  if (entry.children || entry.id === undefined || !objects) return entry.children;
  return parsedTreeCaches
    .getOrInsertComputed(objects, () => new BoundedCache(MAX_PARSED_TREES))
    .getOrCompute(entry.id, (id) => parseTree(objects, id));
}

function parseTree(objects: ObjectStore, id: string): Map<string, TreeEntry> | undefined {
  const data = objects.readObject(id)?.data;
  if (!data) return undefined;
  const children = new Map<string, TreeEntry>();
  for (let start = 0; start < data.length;) {
    const modeEnd = data.indexOf(0x20, start);
    const nameEnd = data.indexOf(0, start);
    if (modeEnd < 0 || nameEnd < 0) return undefined;
    const mode = Number.parseInt(data.toString("latin1", start, modeEnd), 8);
    start = nameEnd + 1 + objects.idBytes;
    children.set(data.toString("utf8", modeEnd + 1, nameEnd), { mode, id: data.toString("hex", nameEnd + 1, start) });
  }
  return children;
}

/** Without `objects`, `tree` must be the root of an index. */
export function findTreeEntry(objects: ObjectStore | undefined, tree: TreeEntry, path: string): TreeEntry | undefined {
  const findChild = (entry: TreeEntry | undefined, name: string) => readChildren(objects, entry)?.get(name);
  return path.split("/").reduce(findChild, tree);
}

/** Lowercase root-relative paths. A diff may skip any directory that neither contains one nor is inside one. */
export type DiffScope = readonly string[] | undefined;

function isInScope(directory: string, scope: DiffScope): boolean {
  const path = directory.toLowerCase();
  return scope?.some((scopePath) => isWithin(path, scopePath) || isWithin(scopePath, path)) ?? true;
}

/** Returns the regular files that differ, or undefined if a tree cannot be read. A missing tree is empty. */
export function* diffTrees(
  objects: ObjectStore,
  oldTree: TreeEntry | undefined,
  newTree: TreeEntry | undefined,
  scope: DiffScope,
  includesSymlinks = false,
): CooperativeTask<readonly string[] | undefined> {
  const isListed = (entry: TreeEntry | undefined) => isRegularFile(entry) || (includesSymlinks && isSymlink(entry));
  const isCacheable = [oldTree, newTree].every((tree) => !tree?.children);
  const treeIds = `${oldTree?.id} ${newTree?.id} ${includesSymlinks}`;
  const [cache, cacheKey] = scope ? [scopedPathCache, `${treeIds} ${scope.join("\0")}`] : [changedPathCache, treeIds];
  const cachedPaths =
    isCacheable && (changedPathCache.get(treeIds) ?? cache.get(cacheKey) ?? largePathCache.get(cacheKey));
  if (cachedPaths) return cachedPaths;
  const paths: string[] = [];
  const pending = [{ prefix: "", depth: 0, oldTree, newTree }];
  let entryCount = 0;
  for (let item = pending.pop(); item; item = pending.pop()) {
    const oldChildren = readChildren(objects, item.oldTree);
    const newChildren = readChildren(objects, item.newTree);
    if (!oldChildren || !newChildren || item.depth > MAX_TREE_DEPTH || entryCount > MAX_COMPARED_ENTRIES)
      return undefined;
    for (const name of new Set(oldChildren.keys()).union(newChildren)) {
      entryCount++;
      const [before, after] = [oldChildren.get(name), newChildren.get(name)];
      if (before?.id !== undefined && before.id === after?.id) continue;
      if (isListed(before) || isListed(after)) paths.push(item.prefix + name);
      if ((before?.mode === DIRECTORY_MODE || after?.mode === DIRECTORY_MODE) && isInScope(item.prefix + name, scope))
        pending.push({ prefix: `${item.prefix}${name}/`, depth: item.depth + 1, oldTree: before, newTree: after });
    }
    yield;
  }
  if (isCacheable && paths.length <= MAX_CACHED_PATHS)
    (paths.length > MAX_SMALL_DIFF_PATHS ? largePathCache : cache).set(cacheKey, paths);
  return paths;
}

/** Merges whole files. If both sides changed a file, or a tree cannot be read, the result is the `ours` entry. */
export function* mergeTrees(
  objects: ObjectStore,
  versions: readonly [base: TreeEntry | undefined, ours: TreeEntry | undefined, theirs: TreeEntry | undefined],
  depth = 0,
): CooperativeTask<TreeEntry | undefined> {
  const [base, ours, theirs] = versions;
  if (base?.id === ours?.id) return theirs;
  const hasDirectory = ours?.mode === DIRECTORY_MODE || (!ours && theirs?.mode === DIRECTORY_MODE);
  if (base?.id === theirs?.id || !hasDirectory || depth > MAX_TREE_DEPTH) return ours;
  const [baseChildren, ourChildren, theirChildren] = versions.map((entry) => readChildren(objects, entry));
  if (!baseChildren || !ourChildren || !theirChildren) return ours;
  const children = new Map<string, TreeEntry>();
  for (const name of new Set(ourChildren.keys()).union(theirChildren)) {
    const child = yield* mergeTrees(
      objects,
      [baseChildren.get(name), ourChildren.get(name), theirChildren.get(name)],
      depth + 1,
    );
    if (child) children.set(name, child);
  }
  yield;
  return { mode: DIRECTORY_MODE, id: undefined, children };
}

/** Returns the files that `commit` changes. Without `comparesEachParent`, only those that differ from all parents. */
export function* diffCommit(
  reader: RevisionReader,
  commit: Commit,
  comparesEachParent: boolean,
  scope: DiffScope,
): CooperativeTask<Iterable<string> | undefined> {
  let changedPaths: Set<string> | undefined;
  // The parent of a shallow clone's oldest commit is missing, and git then shows all of its files too.
  for (const parent of commit.parents.length > 0 ? commit.parents : [undefined]) {
    const paths = yield* diffTrees(reader.objects, getRootTree(reader.readCommit(parent)), getRootTree(commit), scope);
    if (!paths) return undefined;
    const parentPaths = new Set(paths);
    changedPaths = changedPaths?.[comparesEachParent ? "union" : "intersection"](parentPaths) ?? parentPaths;
  }
  return changedPaths;
}

/** Whether the stat data of the file at `path` shows that it has not changed since git recorded it in the index. */
export function hasIndexedStats(fileSystem: FileSystem, path: string, entry: TreeEntry, indexMtimeMs: number): boolean {
  const { size, mtimeMs = 0 } = entry;
  const stats = fileSystem.readTargetStats(path);
  // A file that is as new as the index may have changed again within the timestamp's resolution.
  if (!stats || entry.id === undefined || mtimeMs >= indexMtimeMs) return false;
  return size === stats.size % 2 ** 32 && Math.abs(mtimeMs - stats.mtimeMs) < 0.01;
}

/** Whether the file at `path` differs from its index entry. A file that git converts on checkout always differs. */
export function isModified(fileSystem: FileSystem, path: string, { id, skipsWorkTree }: TreeEntry): boolean {
  if (skipsWorkTree) return false;
  const bytes = fileSystem.readBytes(path);
  if (!bytes || id === undefined) return true;
  const hash = createHash(id.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") !== id;
}
