// The part of an undo plan that concerns a repository's index, refs and stashes.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CheckpointChange } from "../../protocol/methods/checkpoints.ts";
import { mapCooperatively, runTaskCooperatively } from "../util/scheduler.ts";
import type { Project } from "./capture.ts";
import { type ByteString, runGit, toText } from "./git.ts";
import { readIndexListing } from "./index-listing.ts";
import { locateRepository, type RepositoryLocation } from "./repository-location.ts";
import type { ProjectState, RepositoryState, Stash } from "./state.ts";

export interface Difference<Value> {
  name: ByteString;
  target: Value | undefined;
  current: Value | undefined;
}

export interface RepositoryPlan {
  location: RepositoryLocation;
  directory: ByteString;
  index: Difference<string[]>[];
  refs: Difference<string>[];
  mergeFiles: Difference<ByteString>[];
  head?: { target: ByteString; current: ByteString } | undefined;
  stashes?: { target: Stash[]; current: Stash[] } | undefined;
}

async function compareMaps<Value>(
  target: ReadonlyMap<ByteString, Value>,
  current: ReadonlyMap<ByteString, Value>,
): Promise<Difference<Value>[]> {
  const differences: Difference<Value>[] = [];
  const names = [...target.keys(), ...current.keys().filter((name) => !target.has(name))];
  await runTaskCooperatively(
    mapCooperatively(names, (name) => {
      const difference = { name, target: target.get(name), current: current.get(name) };
      if (!isDeepStrictEqual(difference.target, difference.current)) differences.push(difference);
    }),
  );
  return differences;
}

/** With `isSelected`, only the index entries of the selected paths are compared. */
export async function compareRepositories(
  { root, home, store }: Project,
  targetState: ProjectState,
  currentState: ProjectState,
  isSelected: ((path: ByteString) => boolean) | undefined,
): Promise<RepositoryPlan[]> {
  const plans: RepositoryPlan[] = [];
  for (const target of targetState.repositories) {
    const { directory } = target;
    const current = currentState.repositories.find((each) => each.directory === directory);
    const location = locateRepository(join(root, toText(directory)));
    if (!current || !location || isDeepStrictEqual(target, current)) continue;
    const index =
      target.indexListing === current.indexListing
        ? []
        : await compareMaps(
            await readIndexListing(store, target.indexListing),
            await readIndexListing(store, current.indexListing),
          );
    const refPlan = isSelected ? { refs: [], mergeFiles: [] } : await compareRefs(location, home, target, current);
    const selectedIndex = index.filter(({ name }) => isSelected?.(directory + name) ?? true);
    plans.push({ location, directory, index: selectedIndex, ...refPlan });
  }
  return plans;
}

const isInStashes = (stash: Stash, stashes: Stash[]) => stashes.some(({ commitId }) => commitId === stash.commitId);

/**
 * Worktrees share refs and stashes. An undo therefore moves no branch that another worktree has checked out. If other
 * worktrees exist, it resets only this worktree's branches, and otherwise only recreates missing refs and stashes.
 */
async function compareRefs(
  location: RepositoryLocation,
  home: string,
  target: RepositoryState,
  current: RepositoryState,
): Promise<Pick<RepositoryPlan, "refs" | "mergeFiles" | "head" | "stashes">> {
  const worktreeList = await runGit({ ...location, home }, ["worktree", "list", "--porcelain"]);
  const isShared = worktreeList.trim().includes("\n\n");
  const otherBranches = Array.from(worktreeList.matchAll(/^branch (.*)$/gm), ([, name]) => name).filter(
    (name) => name !== current.head,
  );
  const refs = (await compareMaps(new Map(target.refs), new Map(current.refs))).filter((difference) => {
    const { name } = difference;
    // A new tag was probably fetched.
    if (name.startsWith("refs/tags/") && !difference.target) return false;
    if (otherBranches.includes(name)) return false;
    return !isShared || !difference.current || name === target.head || name === current.head;
  });
  const missingStashes = target.stashes.filter((stash) => !isInStashes(stash, current.stashes));
  const stashes = isShared ? [...missingStashes, ...current.stashes] : target.stashes;
  const movesHead = target.head !== current.head && !otherBranches.includes(target.head);
  return {
    refs: refs.filter(
      ({ name, target: objectId }) => objectId || movesHead || name !== current.head || name === target.head,
    ),
    mergeFiles: await compareMaps(new Map(target.mergeFiles), new Map(current.mergeFiles)),
    head: movesHead ? { target: target.head, current: current.head } : undefined,
    stashes: isDeepStrictEqual(stashes, current.stashes) ? undefined : { target: stashes, current: current.stashes },
  };
}

export function getChangeStatus(target: unknown, current: unknown): CheckpointChange["status"] {
  if (target === undefined) return "added";
  return current === undefined ? "deleted" : "modified";
}

export function listRepositoryChanges(plan: RepositoryPlan): CheckpointChange[] {
  const { directory, index, refs, mergeFiles, head, stashes } = plan;
  const repository = directory === "" ? undefined : toText(directory.slice(0, -1));
  const createChange = (kind: CheckpointChange["kind"], name: ByteString, target: unknown, current: unknown) => ({
    kind,
    name: toText(kind === "index" ? directory + name : name.replace(/^refs\/(?:heads|tags)\//, "")),
    status: getChangeStatus(target, current),
    repository,
  });
  const listMissing = (from: Stash[] = [], other: Stash[] = []) => from.filter((stash) => !isInStashes(stash, other));
  const stashChanges = [
    ...listMissing(stashes?.target, stashes?.current).map((each) =>
      createChange("stash", each.message, each, undefined),
    ),
    ...listMissing(stashes?.current, stashes?.target).map((each) =>
      createChange("stash", each.message, undefined, each),
    ),
  ];
  // The stash lists differ only in order or in duplicates.
  if (stashes && stashChanges.length === 0) stashChanges.push(createChange("stash", "list", stashes, stashes));
  return [
    ...(head ? [createChange("head", head.target, head.target, head.current)] : []),
    ...refs.map(({ name, target, current }) =>
      createChange(name.startsWith("refs/tags/") ? "tag" : "branch", name, target, current),
    ),
    ...stashChanges,
    ...mergeFiles.map(({ name, target, current }) => createChange("merge", name, target, current)),
    ...index.map(({ name, target, current }) => createChange("index", name, target, current)),
  ];
}
