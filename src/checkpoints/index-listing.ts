// A repository's index as text. Unlike the index file, it does not change when git only refreshes stat data.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, utimes } from "node:fs/promises";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { mapCooperatively, runTaskCooperatively } from "../util/scheduler.ts";
import {
  type ByteString,
  type GitContext,
  joinRecords,
  runGit,
  runGitForBytes,
  splitRecords,
  toBytes,
  waitForAll,
} from "./git.ts";
import type { Store } from "./store.ts";

/** For each path: `<flag> <mode> <object id> <stage>`, once for each stage, and possibly `INTENT_TO_ADD`. */
export type IndexEntries = Map<ByteString, string[]>;

export const INTENT_TO_ADD = "intent-to-add";
const EMPTY_OBJECT_IDS = ["sha1", "sha256"].map((algorithm) => ({
  blobId: hash(algorithm, "blob 0\0"),
  treeId: hash(algorithm, "tree 0\0"),
}));

export interface IndexCapture {
  /** The name of the listing's file in the store's `attachments` directory. */
  indexListing: string;
  /** The blobs that may be in no commit. */
  stagedIds: string[];
}

async function listStagedBlobs(git: GitContext, base: string, ...flags: string[]) {
  const output = await runGit(git, ["diff-index", "-z", "--cached", "--raw", "--no-renames", ...flags, base, "--"]);
  const matches = output.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g);
  return Array.from(matches, ([, gitMode = "", objectId = "", status, path = ""]) => ({
    gitMode,
    objectId,
    status,
    path,
  })).filter(({ gitMode, status }) => status === "U" || /^1[02]/.test(gitMode));
}

export async function captureIndex(store: Store, git: GitContext): Promise<IndexCapture> {
  const [entries, changesSinceHead] = await waitForAll([
    runGitForBytes(git, ["ls-files", "-z", "--stage", "-v"]),
    // Fails on a branch with no commit.
    listStagedBlobs(git, "HEAD").catch(() => undefined),
  ]);
  const idLength = entries.toString("latin1", 0, 100).split(" ")[2]?.length;
  const emptyIds = EMPTY_OBJECT_IDS.find(({ blobId }) => blobId.length === idLength);
  if (!emptyIds) return { indexListing: await saveListing(store, entries), stagedIds: [] };
  const base = changesSinceHead ? "HEAD" : emptyIds.treeId;
  const changes = changesSinceHead ?? (await listStagedBlobs(git, base));
  const stagedIds = changes.filter(({ status }) => status !== "U").map(({ objectId }) => objectId);
  if (stagedIds.length < changes.length) {
    const unmergedEntries = await runGit(git, ["ls-files", "-z", "--unmerged"]);
    for (const [, objectId = ""] of unmergedEntries.matchAll(/(?:^|\0)1[02]\d{4} (\w+) /g)) stagedIds.push(objectId);
  }

  // A path from `git add -N` is listed like an empty file, except that `--ita-invisible-in-index` omits it.
  const intendedPaths = new Set(changes.filter(({ objectId }) => objectId === emptyIds.blobId).map(({ path }) => path));
  if (intendedPaths.size > 0)
    for (const { path } of await listStagedBlobs(git, base, "--ita-invisible-in-index")) intendedPaths.delete(path);
  const markers = toBytes(joinRecords([...intendedPaths].map((path) => `${INTENT_TO_ADD}\t${path}`)));
  return { indexListing: await saveListing(store, Buffer.concat([entries, markers])), stagedIds };
}

async function saveListing(store: Store, listing: Buffer): Promise<string> {
  const name = `listing-${hash("sha1", listing)}`;
  const path = store.getPath("attachments", name);
  // A fresh modification time protects an existing attachment from pruning until its record is written.
  if (existsSync(path)) await utimes(path, new Date(), new Date());
  else await store.saveFile(`attachments/${name}`, await promisify(gzip)(listing, { level: 1 }));
  return name;
}

export async function readIndexListing(store: Store, name: string): Promise<IndexEntries> {
  const listing = await promisify(gunzip)(await readFile(store.getPath("attachments", name)));
  const entries: IndexEntries = new Map();
  await runTaskCooperatively(
    mapCooperatively(splitRecords(listing.toString("latin1")), (record) => {
      const tabIndex = record.indexOf("\t");
      entries.getOrInsert(record.slice(tabIndex + 1), []).push(record.slice(0, tabIndex));
    }),
  );
  return entries;
}
