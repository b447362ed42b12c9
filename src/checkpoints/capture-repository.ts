// Records a repository's index, refs and stashes, and copies the objects that no remote has, which `git gc` could prune.
// Invariant: the repository is only read.
import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type ByteString, type GitContext, joinRecords, runGit, splitRecords, toText, waitForAll } from "./git.ts";
import { captureIndex } from "./index-listing.ts";
import type { RepositoryLocation } from "./repository-location.ts";
import type { RepositoryCache, RepositoryState } from "./state.ts";
import { createRandomName, type Store } from "./store.ts";

const MERGE_FILES = ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
/** Each pack omits the objects of the previous packs. At this length, a complete pack starts a new chain. */
const MAX_PACK_CHAIN_LENGTH = 50;

export interface RepositoryCaptureOptions {
  location: RepositoryLocation;
  directory: ByteString;
  home: string;
  previous: RepositoryCache | undefined;
}

/** Changes whenever one of `paths`, or a file below it, is written, replaced or removed. */
function getSignature(paths: readonly string[]): string {
  const describePath = (path: string): string => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return `${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`;
    return readdirSync(path)
      .map((name) => `${name}=${describePath(join(path, name))}`)
      .join();
  };
  return hash("sha1", paths.map(describePath).join(";"));
}

export async function captureRepository(store: Store, options: RepositoryCaptureOptions): Promise<RepositoryCache> {
  const { location, directory, home, previous } = options;
  const { gitDirectory, commonDirectory } = location;
  const git = { ...location, home };
  const configDirectory = join(process.env.XDG_CONFIG_HOME || join(home, ".config"), "git");
  // Signatures are computed before the reads, so that a concurrent change is detected by the next capture.
  const signatures = {
    index: getSignature([join(gitDirectory, "index")]),
    refs: getSignature([
      ...["HEAD", "reftable", ...MERGE_FILES].map((name) => join(gitDirectory, name)),
      ...["refs/heads", "refs/tags", "refs/stash", "logs/refs/stash", "packed-refs", "reftable"].map((name) =>
        join(commonDirectory, name),
      ),
    ]),
    config: getSignature([
      ...["config", "info/exclude"].map((name) => join(commonDirectory, name)),
      ...["config", "ignore"].map((name) => join(configDirectory, name)),
      join(home, ".gitconfig"),
      ...(previous?.excludeFiles ?? []),
    ]),
  };
  const getReusable = (name: keyof typeof signatures) =>
    previous?.signatures[name] === signatures[name] ? previous : undefined;

  const excludeFiles = getReusable("config")?.excludeFiles ?? (await findExcludeFiles(git, configDirectory));
  if (previous && getReusable("refs") && getReusable("index")) return { ...previous, signatures, excludeFiles };
  const [refState, { indexListing, stagedIds }] = await waitForAll([
    getReusable("refs")?.state ?? readRefs(git),
    captureIndex(store, git),
  ]);
  const state: RepositoryState = { ...refState, directory, indexListing };
  const objectIds = new Set([
    ...(state.head.startsWith("refs/") ? [] : [state.head]),
    ...state.refs.map(([, objectId]) => objectId),
    ...state.stashes.map(({ commitId }) => commitId),
    ...stagedIds,
  ]);
  const { packs, packedIds } = await packUnpushedObjects(store, git, objectIds, previous);
  return { state, signatures, excludeFiles, packs, packedIds };
}

async function readRefs(git: GitContext): Promise<Omit<RepositoryState, "directory" | "indexListing">> {
  const [refOutput, branch] = await waitForAll([
    runGit(git, ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags", "refs/stash"]),
    runGit(git, ["symbolic-ref", "--quiet", "HEAD"], { expectedExitCode: 1 }),
  ]);
  const allRefs = splitRecords(refOutput, "\n").map(splitAtSpace);
  const refs = allRefs.filter(([name]) => name !== "refs/stash");
  const stashArguments = ["log", "-g", "-z", "--no-notes", "--encoding=none", "--format=%H %gs", "refs/stash", "--"];
  const stashOutput = refs.length < allRefs.length ? await runGit(git, stashArguments) : "";
  return {
    head: (branch || (await runGit(git, ["rev-parse", "HEAD"]))).replace(/\n$/, ""),
    refs,
    stashes: splitRecords(stashOutput)
      .map(splitAtSpace)
      .map(([commitId, message]) => ({ commitId, message })),
    mergeFiles: MERGE_FILES.filter((name) => existsSync(join(git.gitDirectory, name))).map((name) => [
      name,
      readFileSync(join(git.gitDirectory, name), "latin1"),
    ]),
  };
}

function splitAtSpace(line: ByteString): [ByteString, ByteString] {
  const index = line.indexOf(" ");
  return [line.slice(0, index), line.slice(index + 1)];
}

async function findExcludeFiles(git: GitContext & RepositoryLocation, configDirectory: string): Promise<string[]> {
  const output = await runGit(git, ["config", "-z", "--path", "core.excludesFile"], { expectedExitCode: 1 });
  const globalFile = resolve(git.workTree, toText(splitRecords(output)[0] ?? "") || join(configDirectory, "ignore"));
  return [globalFile, join(git.commonDirectory, "info/exclude")].filter(
    (file) => statSync(file, { throwIfNoEntry: false })?.isFile() && /^[^#\s]/m.test(readFileSync(file, "latin1")),
  );
}

async function packUnpushedObjects(
  store: Store,
  git: GitContext,
  objectIds: ReadonlySet<string>,
  previous: RepositoryCache | undefined,
): Promise<Pick<RepositoryCache, "packs" | "packedIds">> {
  const base = previous && previous.packs.length < MAX_PACK_CHAIN_LENGTH ? previous : { packs: [], packedIds: [] };
  const newIds = [...objectIds.difference(new Set(base.packedIds))];
  if (newIds.length === 0) return base;

  const remoteIds = splitRecords(await runGit(git, ["for-each-ref", "--format=%(objectname)", "refs/remotes"]), "\n");
  const excludedIds = [...remoteIds, ...base.packedIds].map((objectId) => `^${objectId}`);
  const [name, outputFile] = [`pack-${createRandomName()}`, store.createTemporaryPath()];
  try {
    // With a file name instead of `--stdout`, git would create its temporary file in the user's repository.
    const args = ["pack-objects", "--revs", "--quiet", "--stdout", "--window=0", "--missing=allow-any"];
    await runGit(git, args, { input: joinRecords([...newIds, ...excludedIds], "\n"), outputFile });
    await rename(outputFile, store.getPath("attachments", name));
    return { packs: [...base.packs, name], packedIds: [...objectIds] };
  } catch (error) {
    await rm(outputFile, { force: true });
    // An object in `base.packedIds` may have been pruned since.
    if (base.packedIds.length > 0) return packUnpushedObjects(store, git, objectIds, undefined);
    throw error;
  }
}
