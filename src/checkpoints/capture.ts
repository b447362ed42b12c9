// Records the current state of a project, and turns it into a checkpoint.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { captureFiles } from "./capture-files.ts";
import { type FileCaptureOptions, getExcludeFlags, type IgnoreRules } from "./candidate-paths.ts";
import { captureRepository } from "./capture-repository.ts";
import { type ByteString, runGit, splitRecords, toText, waitForAll } from "./git.ts";
import { locateRepository } from "./repository-location.ts";
import type { CaptureCache, CheckpointLabel, CheckpointRecord, RepositoryCache } from "./state.ts";
import { createRandomName, type Store } from "./store.ts";

export interface Project {
  /** A real path. */
  root: string;
  home: string;
  store: Store;
}

export type Capture = Pick<CheckpointRecord, "state" | "packs">;
type CaptureOptions = Pick<FileCaptureOptions, "forcedPaths" | "targetPaths">;

/** A file that is removed or truncated while git reads it fails that attempt. */
const MAX_ATTEMPTS = 3;

export async function captureProject(project: Project, options: CaptureOptions = {}): Promise<Capture> {
  const { store } = project;
  await store.initialize();
  for (let attempt = 1; ; attempt++) {
    try {
      const previous = await store.readCache();
      const cache = await updateCache(project, previous, options);
      if (!isDeepStrictEqual(cache, previous)) await store.saveCache(cache);
      if (previous && previous.files.indexName !== cache.files.indexName)
        await rm(store.getPath("attachments", previous.files.indexName), { force: true });
      return {
        state: { files: cache.files.state, repositories: cache.repositories.map(({ state }) => state) },
        packs: cache.repositories.map(({ state, packs }) => [state.directory, packs]),
      };
    } catch (error) {
      const isTransient = error instanceof Error && /^git update-index|ENOENT/.test(error.message);
      if (!isTransient || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}

async function updateCache(
  project: Project,
  previous: CaptureCache | undefined,
  options: CaptureOptions,
): Promise<CaptureCache> {
  const knownDirectories = ["", ...(previous?.files.nestedRepositories ?? [])];
  const knownRepositories = captureRepositories(project, knownDirectories, previous);
  const ignoreRules = knownRepositories.then((repositories) => getIgnoreRules(project, repositories, previous));
  const [repositories, , files] = await waitForAll([
    knownRepositories,
    ignoreRules,
    captureFiles(project.store, { ...options, root: project.root, previous: previous?.files, ignoreRules }),
  ]);
  const hasNewRepository = files.nestedRepositories.some((directory) => !knownDirectories.includes(directory));
  return hasNewRepository ? updateCache(project, { files, repositories }, options) : { files, repositories };
}

async function captureRepositories(
  { root, home, store }: Project,
  directories: readonly ByteString[],
  cache: CaptureCache | undefined,
): Promise<RepositoryCache[]> {
  const repositories: RepositoryCache[] = [];
  for (const directory of directories) {
    const location = locateRepository(join(root, toText(directory)));
    const previous = cache?.repositories.find(({ state }) => state.directory === directory);
    if (location) repositories.push(await captureRepository(store, { location, directory, home, previous }));
  }
  return repositories;
}

function getIgnoreRules(
  project: Project,
  repositories: RepositoryCache[],
  previous: CaptureCache | undefined,
): IgnoreRules {
  const hasChanged = (select: (cache: RepositoryCache) => string) =>
    !isDeepStrictEqual(repositories.map(select), previous?.repositories.map(select));
  const listTrackedIgnored = async ({ state: { directory }, excludeFiles }: RepositoryCache) => {
    const location = locateRepository(join(project.root, toText(directory)));
    const args = ["ls-files", "-zci", ...getExcludeFlags(excludeFiles)];
    const output = location ? await runGit({ ...location, home: project.home }, args) : "";
    return splitRecords(output).map((path) => directory + path);
  };
  return {
    excludeFiles: repositories.find(({ state }) => state.directory === "")?.excludeFiles ?? [],
    hasConfigChanged: hasChanged(({ signatures }) => signatures.config),
    hasIndexChanged: hasChanged(({ state }) => state.indexListing),
    listTrackedIgnoredPaths: async () => (await waitForAll(repositories.map(listTrackedIgnored))).flat(),
  };
}

/**
 * If the latest checkpoint has the same state, its call changed nothing, so that checkpoint is relabelled instead of
 * duplicated. A `sandbox` label does not replace another trigger's label, whose call may still be waiting for approval.
 */
export async function saveCheckpoint(
  store: Store,
  capture: Capture,
  label: CheckpointLabel,
): Promise<CheckpointRecord> {
  const [latestName] = await store.listRecordNames();
  const latest = latestName === undefined ? undefined : await store.readRecord(latestName);
  const createdAt = new Date().toISOString();
  const isRepeated = latest !== undefined && isDeepStrictEqual(latest.state, capture.state);
  const keepsLabel = isRepeated && label.trigger === "sandbox" && latest.trigger !== "sandbox";
  const checkpointId = isRepeated ? latest.checkpointId : createRandomName();
  const record = keepsLabel ? { ...latest, createdAt } : { checkpointId, createdAt, ...label, ...capture };
  // The sequence number keeps the order if the clock is set back.
  const sequenceNumber = Math.max(Date.now(), Number.parseInt(latestName ?? "0", 10) + 1 || 0);
  const name = isRepeated ? latestName : `${sequenceNumber}-${checkpointId}.json`;
  await store.saveFile(`records/${name}`, JSON.stringify(record));
  return record;
}
