// Bounds the stores in age, count and size.
import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { joinRecords, runGit } from "./git.ts";
import { MAX_CHECKPOINT_AGE_DAYS, MAX_CHECKPOINT_COUNT, MAX_STORE_BYTES } from "./limits.ts";
import type { CheckpointRecord } from "./state.ts";
import { listDirectory, type Store } from "./store.ts";

export interface RetentionLimits {
  maxAgeMs: number;
  maxCount: number;
  maxBytes: number;
  /** Newer unreferenced files are kept: another process may be about to refer to them. */
  gracePeriodMs: number;
}

export const RETENTION_LIMITS: RetentionLimits = {
  maxAgeMs: MAX_CHECKPOINT_AGE_DAYS * 24 * 3_600_000,
  maxCount: MAX_CHECKPOINT_COUNT,
  maxBytes: MAX_STORE_BYTES,
  gracePeriodMs: 10 * 60_000,
};

type NamedRecord = [name: string, record: CheckpointRecord];

const getModificationTime = async (path: string) => (await lstat(path).catch(() => undefined))?.mtimeMs ?? 0;

export async function pruneStore(store: Store, limits = RETENTION_LIMITS): Promise<void> {
  const records = await store.listRecords();
  const oldestTime = Date.now() - limits.maxAgeMs;
  const counts = new Map<string, number>();
  let retained = records.filter(([, { trigger, createdAt }]) => {
    counts.set(trigger, (counts.get(trigger) ?? 0) + 1);
    return (counts.get(trigger) ?? 0) <= limits.maxCount && Date.parse(createdAt) > oldestTime;
  });
  const lastUseTime = await getModificationTime(store.getPath("temporary"));
  if (retained.length === 0 && lastUseTime < Date.now() - limits.gracePeriodMs) {
    // Without HEAD and the cache, a partly removed store is initialized again.
    await store.deleteCache();
    await rm(store.getPath("HEAD"), { force: true });
    return rm(store.directory, { recursive: true, force: true });
  }
  await deleteUnretained(store, records, retained, limits);
  // Space is freed only after the grace period, so one pass drops at most half, and never the latest.
  if (retained.length > 1 && (await measureDirectory(store.directory)) > limits.maxBytes) {
    retained = retained.slice(0, Math.ceil(retained.length / 2));
    await deleteUnretained(store, records, retained, limits);
  }
}

async function deleteUnretained(
  store: Store,
  records: NamedRecord[],
  retained: NamedRecord[],
  { gracePeriodMs }: RetentionLimits,
): Promise<void> {
  for (const record of records)
    if (!retained.includes(record)) await rm(store.getPath("records", record[0]), { force: true });
  const cache = await store.readCache();
  const currentRecords = (await store.listRecords()).map(([, record]) => record);
  const attachments = new Set([
    cache?.files.indexName,
    ...(cache?.repositories.flatMap(({ state, packs }) => [state.indexListing, ...packs]) ?? []),
    ...currentRecords.flatMap(({ state }) => state.repositories.map(({ indexListing }) => indexListing)),
    ...currentRecords.flatMap(({ packs }) => packs.flatMap(([, names]) => names)),
  ]);
  const expiryTime = Date.now() - gracePeriodMs;
  for (const directory of ["attachments", "temporary"]) {
    for (const name of await listDirectory(store.getPath(directory))) {
      const path = store.getPath(directory, name);
      const changeTime = (await lstat(path).catch(() => undefined))?.ctimeMs ?? 0;
      if (!attachments.has(name) && changeTime <= expiryTime) await rm(path, { recursive: true, force: true });
    }
  }

  // git keeps the objects that are reachable from a ref. Writing the refs only here saves a write for each checkpoint.
  const treeIds = new Set(
    [cache?.files.state, ...currentRecords.map(({ state }) => state.files)].flatMap((files) => files?.treeId ?? []),
  );
  const packedRefs = [...treeIds].toSorted().map((treeId) => `${treeId} refs/trees/${treeId}`);
  await store.saveFile("packed-refs", joinRecords(packedRefs, "\n"));
  const expiry = gracePeriodMs > 0 ? `${Math.ceil(gracePeriodMs / 1000)}.seconds.ago` : "now";
  const git = { ...store.git, settings: ["pack.threads=1", "repack.writeBitmaps=false"] };
  await runGit(git, ["repack", "-A", "-d", "-q", "-n", "--window=0", `--unpack-unreachable=${expiry}`]);
  await runGit(git, ["prune", `--expire=${expiry}`]);
}

async function measureDirectory(directory: string): Promise<number> {
  let byteCount = 0;
  for (const name of await readdir(directory, { recursive: true }))
    byteCount += (await lstat(join(directory, name)).catch(() => undefined))?.size ?? 0;
  return byteCount;
}
