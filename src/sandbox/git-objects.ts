// Hides the committed versions of hidden files, and leaves the rest of the repository readable for `git describe`.
// Loose objects are masked one by one. The packs are replaced by a read-only copy that lacks those versions.
// Invariant: the copy has only objects that the real packs have, so `git prune-packed` cannot lose an object.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync } from "node:fs";
import { joinRecords, runGit, splitRecords, toText } from "../checkpoints/git.ts";
import { IDS_OFFSET } from "../files/git/objects.ts";
import { getRelativePath, isWithin } from "../files/lexical-paths.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import type { SandboxProfile } from "../policy/sandbox/profile.ts";
import { BoundedCache } from "../util/bounded-cache.ts";
import { getProjectCacheDirectory } from "./cache-directory.ts";
import { createTrackedPathPredicate } from "./git-stand-ins.ts";
import type { Mount } from "./mount-plan.ts";
import { getEntryStats, type ScannedPath } from "./scan.ts";

export const MAX_COPIED_PACK_BYTES = 256 << 20;
export const MAX_MASKED_OBJECTS = 500;
const MAX_UNUSED_COPY_MS = 3_600_000;
/** At least one of these files changes whenever a blob is staged, committed or fetched. */
const STATE_FILES = ["index", "logs/HEAD", "reftable/tables.list", "FETCH_HEAD"];

const blobIdCache = new BoundedCache<string, { state: string; ids: string[] }>(50);

export async function createObjectMounts(
  profile: SandboxProfile,
  scan: ReadonlyMap<string, ScannedPath>,
): Promise<Mount[]> {
  const { workTree, gitDirectories } = profile.roots;
  const [gitDirectory] = gitDirectories;
  // git itself needs every object to commit or stash.
  if (profile.kind === "git" || workTree === undefined || gitDirectory === undefined) return [];
  const hiddenEntries = [...scan.values()].filter(
    ({ path, access, cause }) =>
      access === "none" && (cause === "rule" || cause === "secret") && isWithin(path, workTree),
  );
  const objectsDirectory = `${gitDirectories.at(-1)}/objects`;
  if (hiddenEntries.length === 0 || profile.getAccess(objectsDirectory, true).access === "none") return [];
  const hiddenPaths = hiddenEntries.map(({ path }) => getRelativePath(workTree, path) || ".").sort();
  try {
    return await maskObjects(profile, gitDirectory, objectsDirectory, hiddenPaths);
  } catch {
    const isTracked = createTrackedPathPredicate(profile);
    const hidesTrackedPathByRule = hiddenEntries.some(
      ({ path, type, cause }) => cause === "rule" && isTracked(path, type === "directory"),
    );
    return hidesTrackedPathByRule ? [{ path: objectsDirectory, isDirectory: true, access: "none" }] : [];
  }
}

/** Rejects if a limit is exceeded, or git fails. */
async function maskObjects(
  profile: SandboxProfile,
  gitDirectory: string,
  objectsDirectory: string,
  hiddenPaths: readonly string[],
): Promise<Mount[]> {
  const packDirectory = `${objectsDirectory}/pack`;
  const packFiles = (tryOrUndefined(() => readdirSync(packDirectory)) ?? []).map((name) => `${packDirectory}/${name}`);
  const packBytes = packFiles.reduce((sum, path) => sum + (getEntryStats(path)?.size ?? 0), 0);
  if (packBytes > MAX_COPIED_PACK_BYTES) throw new RangeError("the packs exceed MAX_COPIED_PACK_BYTES");
  const hiddenIds = await listBlobIds(gitDirectory, hiddenPaths);
  if (hiddenIds.length === 0) return [];
  const mounts = hiddenIds
    .map(
      (id): Mount => ({
        path: `${objectsDirectory}/${id.slice(0, 2)}/${id.slice(2)}`,
        isDirectory: false,
        access: "none",
      }),
    )
    .filter(({ path }) => getEntryStats(path)?.isFile());
  if (mounts.length > MAX_MASKED_OBJECTS) throw new RangeError("the loose objects exceed MAX_MASKED_OBJECTS");
  const indexFiles = packFiles.filter((path) => path.endsWith(".idx"));
  if (indexFiles.length === 0) return mounts;
  const source = await copyPacks(`${getProjectCacheDirectory(profile)}/packs`, gitDirectory, indexFiles, hiddenIds);
  if (source === undefined) return mounts;
  if (process.platform !== "linux") throw new Error("only bubblewrap can replace a directory");
  return [...mounts, { path: packDirectory, source, isDirectory: true, access: "read" }];
}

/** Returns the ids of all staged and committed versions of the files at or below `paths`. */
async function listBlobIds(gitDirectory: string, paths: readonly string[]): Promise<string[]> {
  const key = JSON.stringify([gitDirectory, paths]);
  const state = STATE_FILES.map((name) => getEntryStats(`${gitDirectory}/${name}`)?.ctimeMs).join();
  const cached = blobIdCache.get(key);
  if (cached?.state === state) return cached.ids;
  const selection = ["--all", "--reflog", "--indexed-objects", "--full-history", "--missing=allow-any"];
  const pathspecs = paths.map((path) => `:(top,literal)${path === "." ? "" : path}`);
  const output = await runGit({ gitDirectory }, [
    "rev-list",
    "--objects",
    "--filter=object:type=blob",
    "--filter-provided-objects",
    ...selection,
    "--",
    ...pathspecs,
  ]);
  // The pathspecs do not apply to the objects of the index.
  const ids = splitRecords(toText(output), "\n").flatMap((line) => {
    const [, id, path] = /^(\w+) (.+)/s.exec(line) ?? [];
    return id && paths.some((root) => root === "." || isWithin(`/${path}`, `/${root}`)) ? [id] : [];
  });
  blobIdCache.set(key, { state, ids: ids.sort() });
  return ids;
}

/** Returns the directory of the copy, or undefined if no pack has one of `hiddenIds`. */
async function copyPacks(
  cacheDirectory: string,
  gitDirectory: string,
  indexFiles: readonly string[],
  hiddenIds: readonly string[],
): Promise<string | undefined> {
  // A pack's name is the hash of its content.
  const directory = `${cacheDirectory}/${hash("sha256", JSON.stringify([indexFiles, hiddenIds]))}`;
  if (!existsSync(directory)) {
    const packedIds = new Set(indexFiles.flatMap((path) => readPackedIds(path, hiddenIds[0]?.length ?? 0)));
    const visibleIds = packedIds.difference(new Set(hiddenIds));
    mkdirSync(cacheDirectory, { recursive: true, mode: 0o700 });
    removeUnusedCopies(cacheDirectory);
    const temporaryDirectory = mkdtempSync(`${directory}-`);
    if (visibleIds.size < packedIds.size) await writePack(gitDirectory, [...visibleIds], temporaryDirectory);
    // A concurrent command may have finished the same copy first.
    tryOrUndefined(() => renameSync(temporaryDirectory, directory));
  }
  utimesSync(directory, new Date(), new Date());
  return readdirSync(directory).length > 0 ? directory : undefined;
}

/** Uses `--stdout`: otherwise `pack-objects` writes to the repository, and its rename fails across file systems. */
async function writePack(gitDirectory: string, ids: readonly string[], directory: string): Promise<void> {
  const outputFile = `${directory}/pack-filtered.pack`;
  const args = ["pack-objects", "--quiet", "--stdout", "--window=0", "--delta-base-offset"];
  await runGit({ gitDirectory }, args, { input: joinRecords(ids, "\n"), outputFile });
  await runGit({ gitDirectory }, ["index-pack", outputFile]);
}

function readPackedIds(indexFile: string, idLength: number): string[] {
  const index = readFileSync(indexFile);
  return Array.from({ length: index.readUInt32BE(IDS_OFFSET - 4) }, (_, position) => {
    const start = IDS_OFFSET + (position * idLength) / 2;
    return index.toString("hex", start, start + idLength / 2);
  });
}

function removeUnusedCopies(cacheDirectory: string): void {
  for (const name of readdirSync(cacheDirectory)) {
    const path = `${cacheDirectory}/${name}`;
    if (Date.now() - (getEntryStats(path)?.mtimeMs ?? Date.now()) > MAX_UNUSED_COPY_MS)
      rmSync(path, { recursive: true, force: true });
  }
}
