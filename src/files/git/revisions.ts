// Resolves the common forms of gitrevisions(7), and walks the history.
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { FileSystem } from "../file-system.ts";
import { joinPath } from "../lexical-paths.ts";
import { readGitSettings } from "./config.ts";
import { ObjectStore } from "./objects.ts";
import { MAX_INDIRECTIONS, RefStore } from "./refs.ts";
import { resolveCommonDirectory } from "./repository.ts";

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  time: number;
}

export interface WalkLimits {
  maxCount?: number | undefined;
  /** In epoch seconds. The walk does not visit older commits or their ancestors. */
  minTime?: number | undefined;
  /** Decides whether a commit is listed, and which of its parents are followed. */
  simplify?: ((commit: Commit) => CooperativeTask<{ isListed: boolean; parents: string[] }>) | undefined;
}

export const MAX_WALKED_COMMITS = 500;
/** Includes the commits that a range excludes, whose trees are not read. */
const MAX_VISITED_COMMITS = 2000;
const REF_PREFIXES = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];
const REVISION = /^([^~^:{]+?)(?:@\{(\d+)\})?((?:[~^]\d*)*)(?:\^\{(?:commit)?\})?$/;
/** Splits a range into its first end, its dots and its second end. An omitted end is empty. */
export const REVISION_RANGE = /^(.*?)(\.{2,3})(.*)$/s;
const UPSTREAM_PREFIX = /^([^~^:{]*)@\{u(?:pstream)?\}/i;
/** Names that git may resolve although no ref has them: unknown text, `git describe` output, a worktree's ref. */
const SPECIAL_NAME = /\0|-g[\da-f]{4,}$|^(?:main-worktree|worktrees|refs\/(?:bisect|worktree|rewritten))\//;

const commitCache = new BoundedCache<string, Commit>(MAX_VISITED_COMMITS + MAX_WALKED_COMMITS);

export class RevisionReader {
  readonly objects: ObjectStore;
  readonly refs: RefStore;
  readonly #fileSystem: FileSystem;
  readonly #commonDirectory: string;
  #branches: string[] | undefined;

  constructor(fileSystem: FileSystem, gitDirectory: string) {
    this.#fileSystem = fileSystem;
    this.#commonDirectory = resolveCommonDirectory(fileSystem, gitDirectory);
    const configText = fileSystem.readText(joinPath(this.#commonDirectory, "config")) ?? "";
    const isSha256 = /objectformat\s*=\s*sha256/i.test(configText);
    this.refs = new RefStore(fileSystem, gitDirectory);
    this.objects = new ObjectStore(fileSystem, joinPath(this.#commonDirectory, "objects"), isSha256 ? 32 : 20);
  }

  /** Returns the commit `id`, or the commit that the annotated tag `id` points to. */
  readCommit(id: string | undefined, depth = 0): Commit | undefined {
    if (id === undefined || depth > MAX_INDIRECTIONS) return undefined;
    const cacheKey = id + this.#commonDirectory;
    const cachedCommit = commitCache.get(cacheKey);
    const object = cachedCommit ? undefined : this.objects.readObject(id);
    if (!object) return cachedCommit;
    const header = object.data.toString("latin1", 0, object.data.indexOf("\n\n"));
    if (object.type === "tag") return this.readCommit(/^object (\w+)/.exec(header)?.[1], depth + 1);
    const tree = /^tree (\w+)/.exec(header)?.[1];
    if (object.type !== "commit" || tree === undefined) return undefined;
    const parents = header.match(/(?<=^parent )\w+/gm) ?? [];
    const commit = { id, tree, parents, time: Number(/^committer .* (\d+) \S+$/m.exec(header)?.[1] ?? 0) };
    commitCache.set(cacheKey, commit);
    return commit;
  }

  /** Undefined if `revision` is not a commit, or has an unsupported form. */
  resolveCommit(revision: string): Commit | undefined {
    const [, name, reflogIndex, suffixes = ""] = REVISION.exec(this.#expandUpstream(revision)) ?? [];
    if (name === undefined || name.includes("..")) return undefined;
    let commit = this.readCommit(this.#resolveName(name, reflogIndex));
    for (const [, operator, digits] of suffixes.matchAll(/([~^])(\d*)/g)) {
      const count = digits ? Number(digits) : 1;
      if (count > MAX_VISITED_COMMITS) return undefined;
      if (operator === "^" && count > 0) commit = this.readCommit(commit?.parents[count - 1]);
      else for (let step = 0; step < count; step++) commit = this.readCommit(commit?.parents[0]);
    }
    return commit;
  }

  /** Whether `revision` has a supported form but names no object, so that git rejects it too. */
  isMissing(revision: string): boolean {
    const [, name, reflogIndex] = REVISION.exec(this.#expandUpstream(revision)) ?? [];
    if (name === undefined || SPECIAL_NAME.test(name)) return false;
    return this.#resolveName(name, reflogIndex) === undefined && this.refs.isComplete;
  }

  /** Returns the ids in the reflog of `ref`, newest first. */
  readReflog(ref: string): string[] {
    return this.refs.readReflog(ref).map(({ id }) => id);
  }

  /** Returns the reflog of the ref that `revision` names, newest first. */
  listFormerTargets(revision: string): string[] {
    const name = this.#expandUpstream(revision);
    return name.includes("..") ? [] : REF_PREFIXES.flatMap((prefix) => this.readReflog(prefix + name));
  }

  /** Returns the branch name or commit id that `@{-count}` refers to. */
  readPreviousCheckout(count: number): string | undefined {
    const messages = this.refs.readReflog("HEAD").map(({ message }) => message);
    return messages.flatMap((message) => /^checkout: moving from (\S+)/.exec(message)?.[1] ?? [])[count - 1];
  }

  /** Undefined if HEAD is detached. */
  readCurrentBranch(): string | undefined {
    return /^refs\/heads\/(.+)/.exec(this.refs.readSymbolicRef("HEAD") ?? "")?.[1];
  }

  listBranches(): string[] {
    return (this.#branches ??= this.refs.listRefs("refs/heads").map((ref) => ref.slice("refs/heads/".length)));
  }

  /** Like `walkHistory`, from all refs and the reflogs of HEAD and the stash. */
  *walkAllHistory(excludedIds: readonly string[]): ReturnType<RevisionReader["walkHistory"]> {
    const targets = yield* this.refs.listTargets();
    const ids = new Set([...targets, ...this.readReflog("HEAD"), ...this.readReflog("refs/stash")]);
    const { commits, isComplete } = yield* this.walkHistory([...ids], excludedIds);
    return { commits, isComplete: isComplete && this.refs.isComplete };
  }

  /**
   * Lists up to `maxCount` commits that are reachable from `includedIds` but not from `excludedIds`, newest first.
   * `isComplete` is false if MAX_WALKED_COMMITS or MAX_VISITED_COMMITS ended the walk.
   */
  *walkHistory(
    includedIds: readonly string[],
    excludedIds: readonly string[],
    { maxCount = Infinity, minTime = -Infinity, simplify }: WalkLimits = {},
  ): CooperativeTask<{ commits: Commit[]; isComplete: boolean }> {
    const excluded = new Set(excludedIds);
    const seen = new Set<string>();
    const queue: Commit[] = [];
    const enqueue = (id: string) => {
      const commit = seen.has(id) ? undefined : this.readCommit(id);
      seen.add(id);
      if (commit && commit.time >= minTime)
        queue.splice(queue.findLastIndex(({ time }) => time >= commit.time) + 1, 0, commit);
    };
    for (const id of [...excludedIds, ...includedIds].slice(0, MAX_VISITED_COMMITS)) yield enqueue(id);
    const visited = new Map<string, Commit>();
    const excludeParents = (commit: Commit | undefined) => {
      for (const id of commit?.parents ?? []) {
        if (excluded.has(id)) continue;
        excluded.add(id);
        excludeParents(visited.get(id));
      }
    };
    const listedCommits: Commit[] = [];
    let includedCount = 0;
    const maxListedCount = excludedIds.length > 0 ? Infinity : maxCount;
    const hasIncludedCommit = () => queue.some(({ id }) => !excluded.has(id));
    // An excluded commit with the same timestamp may be a descendant of one that is already included.
    let lastIncludedTime = Infinity;
    for (let commit = queue[0]; commit && listedCommits.length < maxListedCount; commit = queue[0]) {
      if (visited.size >= MAX_VISITED_COMMITS || includedCount >= MAX_WALKED_COMMITS) break;
      if (commit.time < lastIncludedTime && !hasIncludedCommit()) break;
      queue.shift();
      visited.set(commit.id, commit);
      let { parents } = commit;
      if (excluded.has(commit.id)) excludeParents(commit);
      else {
        lastIncludedTime = commit.time;
        includedCount++;
        const simplified = simplify && (yield* simplify(commit));
        if (simplified?.isListed !== false) listedCommits.push(commit);
        parents = simplified?.parents ?? parents;
      }
      yield parents.forEach(enqueue);
    }
    const commits = listedCommits.filter(({ id }) => !excluded.has(id)).slice(0, maxCount);
    const isComplete =
      excludedIds.length + includedIds.length <= MAX_VISITED_COMMITS &&
      (commits.length === maxCount || !hasIncludedCommit());
    return { commits, isComplete };
  }

  /** Returns commit ids that include the merge base of one or two revisions, or undefined if they are not known. */
  *listMergeBases(revisions: readonly string[]): CooperativeTask<string[] | undefined> {
    const [first, second] = [revisions[0], revisions.at(-1)].map((revision) => this.resolveCommit(revision ?? ""));
    const ids = first && second && (yield* this.listBoundary([second.id], [first.id]));
    return ids?.length ? ids : undefined;
  }

  /** Returns the commits at which the history of `includedIds` joins that of `excludedIds`, or undefined at a limit. */
  *listBoundary(includedIds: readonly string[], excludedIds: readonly string[]): CooperativeTask<string[] | undefined> {
    const { commits, isComplete } = yield* this.walkHistory(includedIds, excludedIds);
    const ids = new Set([...includedIds, ...commits.flatMap(({ parents }) => parents)]);
    for (const { id } of commits) ids.delete(id);
    return isComplete ? [...ids] : undefined;
  }

  #resolveName(name: string, reflogIndex: string | undefined): string | undefined {
    const refs =
      name === "@" ? ["HEAD"] : [...REF_PREFIXES.map((prefix) => prefix + name), `refs/remotes/${name}/HEAD`];
    const refId = refs
      .values()
      .map((ref) => (reflogIndex === undefined ? this.refs.resolveRef(ref) : this.readReflog(ref)[Number(reflogIndex)]))
      .find((id) => id !== undefined);
    return refId ?? (/^[\da-f]{4,64}$/i.test(name) ? this.objects.expandId(name.toLowerCase()) : undefined);
  }

  /** Replaces a leading `BRANCH@{upstream}` with its ref, if the remote has the default refspec. */
  #expandUpstream(revision: string): string {
    const [prefix, name = ""] = UPSTREAM_PREFIX.exec(revision) ?? [];
    if (prefix === undefined) return revision;
    const branch = /^(?:HEAD|@)?$/.test(name) ? this.readCurrentBranch() : name;
    const settings = readGitSettings(this.#fileSystem, [joinPath(this.#commonDirectory, "config")], "/");
    const getValue = (expectedKey: string) => settings.find(([key]) => key === expectedKey.toLowerCase())?.[1];
    const remote = getValue(`branch.${branch}.remote`);
    const ref = getValue(`branch.${branch}.merge`);
    const refspec = getValue(`remote.${remote}.fetch`);
    if (!ref || (remote !== "." && !refspec?.includes(`:refs/remotes/${remote}/`))) return revision;
    const trackingRef = remote === "." ? ref : ref.replace("refs/heads/", () => `refs/remotes/${remote}/`);
    return /^refs\/[^\s"]+$/.test(trackingRef) ? trackingRef + revision.slice(prefix.length) : revision;
  }
}
