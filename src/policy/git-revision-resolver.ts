// Determines the commits that a revision may refer to once the earlier commands of its call have run.
// Commits that are not fetched yet are not considered.
import type { RunEffect } from "../effects/effects.ts";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { getFlagValue, hasFlag, hasWord } from "../effects/run-arguments.ts";
import { findSetting, type GitSetting } from "../files/git/config.ts";
import { findMergeBases } from "../files/git/merge-bases.ts";
import { guessRemoteBranches, listTrackingRefs } from "../files/git/remote-branches.ts";
import { readEffectiveSettings, type Repository } from "../files/git/repository.ts";
import { type Commit, MAX_WALKED_COMMITS, REVISION_RANGE, RevisionReader } from "../files/git/revisions.ts";
import { splitOperands } from "../programs/table/development/git/printed-content.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";

const REF_CHANGING_SUBCOMMAND = /^(?:checkout|switch|reset|branch|tag|update-ref|symbolic-ref|fetch|push)$/;
/** Matches a word that names the config key of a branch's upstream. */
const UPSTREAM_KEY = /\bbranch\..+\.(?:merge|remote)(?:=|$)/is;
/** If more ref-changing commands than this precede a command, each of its revisions is treated as unknown. */
const MAX_REF_CHANGES = 50;
/** The limit on `listAllCommits` walks in one tool call. Above it, an unknown revision may be any tree. */
export const MAX_HISTORY_WALKS = 10;
const REVISION_NAME = /^(?:(?!@\{)[^~^])*/;
const UPSTREAM = /^[^~^:]*@\{u(?:pstream)?\}/i;

const walkCounts = new WeakMap<EvaluationContext, number>();

/** Whether `name`, which may contain computed text, may be that of the ref with the short name `shortName`. */
function mayNameRef(name: string, shortName: string): boolean {
  const prefixLength = name.indexOf(UNKNOWN_TEXT);
  if (prefixLength < 0) return name === shortName;
  const prefix = name.slice(0, prefixLength);
  return shortName.startsWith(prefix) || prefix.startsWith("refs") || "refs".startsWith(prefix);
}

export class RevisionResolver {
  readonly reader: RevisionReader;
  /** The revisions at which earlier commands may have pointed each name. */
  readonly #aliases = new Map<string, string[]>();
  /** The revisions that earlier commands may have made the upstream of a branch. */
  readonly #newUpstreams = new Set<string>();
  #hasUnknownRefs = false;
  #hasFetched = false;
  #hasSwitched = false;
  #settings: GitSetting[] | undefined;
  readonly #repository: Repository & { root: string };
  readonly #context: EvaluationContext;

  constructor(repository: Repository & { root: string }, context: EvaluationContext) {
    this.reader = new RevisionReader(context.fileSystem, repository.gitDirectory);
    this.#repository = repository;
    this.#context = context;
  }

  get settings(): GitSetting[] {
    return (this.#settings ??= readEffectiveSettings(
      this.#context.fileSystem,
      this.#repository,
      this.#context.snapshot,
    ));
  }

  /** Makes each upstream unknown if one of `runs` may set it with `git config` or `-c`. */
  addConfigChanges(runs: readonly RunEffect[]): void {
    if (runs.some((run) => hasWord(run, UPSTREAM_KEY))) this.#newUpstreams.add(UNKNOWN_TEXT);
  }

  /** Records the refs that `runs` move. Each command may fail, so a name also keeps its former targets. */
  *addRefChanges(runs: readonly RunEffect[]): CooperativeTask<void> {
    const changes = runs.filter(({ invocation }) => REF_CHANGING_SUBCOMMAND.test(invocation.canonical.path[1] ?? ""));
    this.#hasUnknownRefs = changes.length > MAX_REF_CHANGES;
    for (const run of this.#hasUnknownRefs ? [] : changes) yield yield* this.#addRefChange(run);
  }

  /** Returns the commits of `revisions`, omitting those that git rejects. Undefined if a revision is unknown. */
  resolveCommits(revisions: readonly string[]): Commit[] | undefined {
    const { reader } = this;
    const commits = new Map<string, Commit>();
    for (const revision of revisions) {
      const commit = reader.resolveCommit(revision);
      if (commit) commits.set(commit.id, commit);
      else if (!this.#isRejected(revision)) return undefined;
    }
    return [...commits.values()];
  }

  /** Returns the revisions that `operand` of `run` may resolve to. */
  *expandOperand(operand: string, run: RunEffect): CooperativeTask<string[]> {
    if (this.#hasUnknownRefs) return [UNKNOWN_TEXT];
    // Where git expects one commit, `A...B` is the merge base. A path such as `app/[...slug]` has no such ends.
    const [, from = "", dots, to = ""] = REVISION_RANGE.exec(operand) ?? [];
    if (dots === "..." && [from, to].every((end) => this.resolveCommits(this.#expandName(end || "HEAD"))?.length !== 0))
      return (yield* this.#expandMergeBase(from || "HEAD", to || "HEAD")) ?? [UNKNOWN_TEXT];
    return (yield* this.#expandQuery(operand, run)).flatMap((revision) => this.#expandName(revision));
  }

  /** As `expandOperand`, for `git switch` and `git checkout`, which prefer a local branch, then a remote branch. */
  *expandCheckoutOperand(operand: string, run: RunEffect): CooperativeTask<string[]> {
    const { reader } = this;
    const isSwitch = run.invocation.canonical.path[1] === "switch";
    const takesOnlyBranch = isSwitch && !["-d", "-c", "-C"].some((flag) => hasFlag(run, flag));
    return (yield* this.expandOperand(operand, run)).flatMap((name) => {
      if (name.includes(UNKNOWN_TEXT)) return takesOnlyBranch ? this.#listAllBranches() : name;
      if (reader.resolveCommit(`refs/heads/${name}`)) return `refs/heads/${name}`;
      return reader.isMissing(name)
        ? guessRemoteBranches(name, reader, this.settings, this.#context.commandLine)
        : name;
    });
  }

  /** Returns the local revisions that correspond to the source of `refspec` in `git fetch` or `git pull`. */
  *expandRefspec(remote: string, refspec: string, run: RunEffect): CooperativeTask<string[]> {
    const sources = (yield* this.#expandQuery(refspec, run)).map((text) => text.replace(/^\+|:.*/gs, "") || "HEAD");
    if (remote.includes(UNKNOWN_TEXT)) return [UNKNOWN_TEXT];
    if (this.#isOwnRepository(remote, run)) return sources.flatMap((source) => this.#expandName(source));
    return sources.flatMap((source) => {
      if (source.includes(UNKNOWN_TEXT) || /^[\da-f]{40,64}$/.test(source)) return source;
      const name = source.replace(/^refs\/(?:heads|tags)\//, "");
      const trackingRefs = listTrackingRefs(name, this.settings).filter((each) => each.remote === remote.toLowerCase());
      return [`refs/tags/${name}`, ...trackingRefs.map(({ ref }) => ref)];
    });
  }

  /** Returns the revisions that `git fetch` or `git pull` marks for merging. */
  *expandFetchOperands(run: RunEffect): CooperativeTask<string[]> {
    const [remote, ...refspecs] = run.invocation.canonical.operands;
    if (remote === undefined || refspecs.length === 0) return yield* this.expandOperand("@{upstream}", run);
    const revisions: string[] = [];
    for (const refspec of refspecs) revisions.push(...(yield* this.expandRefspec(remote, refspec, run)));
    return revisions;
  }

  /** Returns the latest commits of all refs and reflogs that are not reachable from `excluded`. */
  *listAllCommits(excluded: readonly Commit[]): ReturnType<RevisionReader["walkHistory"]> {
    const walkCount = (walkCounts.get(this.#context) ?? 0) + 1;
    walkCounts.set(this.#context, walkCount);
    if (walkCount > MAX_HISTORY_WALKS) return { commits: [], isComplete: false };
    return yield* this.reader.walkAllHistory(excluded.map(({ id }) => id));
  }

  #isRejected(revision: string): boolean {
    // git also rejects an ancestor of a root commit, and the upstream of a branch that has none.
    const name = revision.replace(/(?:[~^]\d{0,3})+$/, "");
    return UPSTREAM.test(revision) || this.reader.isMissing(revision) || this.reader.resolveCommit(name) !== undefined;
  }

  #isOwnRepository(remote: string, run: RunEffect): boolean {
    const { root, gitDirectory } = this.#repository;
    const path = (findSetting(this.settings, `remote.${remote}.url`) ?? remote).replace(/^file:\/\//, "");
    return [root, ...(run.gitWorkingDirectories ?? [])].some((directory) =>
      [root, gitDirectory].includes(this.#context.fileSystem.resolveRealPath(path, directory)),
    );
  }

  #listAllBranches(): string[] {
    const refs = [...this.reader.refs.listRefs("refs/heads"), ...this.reader.refs.listRefs("refs/remotes")];
    const revisions = [...new Set([...refs, ...[...this.#aliases.values()].flat()])];
    return revisions.length > MAX_WALKED_COMMITS || !this.reader.refs.isComplete ? [UNKNOWN_TEXT] : revisions;
  }

  /** Replaces the output of a query, such as `$(git merge-base a b)`, with its possible values. */
  *#expandQuery(operand: string, run: RunEffect): CooperativeTask<string[]> {
    const [word, ...otherWords] = run.words.filter(({ text }) => text === operand);
    const query = word?.kind === "unknown" && otherWords.length === 0 ? word.revisionQuery : undefined;
    if (!query || query.directory !== run.gitWorkingDirectories?.join()) return [operand];
    const formatOperand = (value: string) => operand.replace(UNKNOWN_TEXT, () => value);
    if (query.kind === "branch") {
      const names = [this.reader.readCurrentBranch() ?? "HEAD", ...(this.#aliases.get("HEAD") ?? [])];
      return names.map((name) => formatOperand(name.replace(/^refs\/heads\//, "")));
    }
    const [first = "", second] = query.revisions;
    const values = second === undefined ? this.#expandName(first) : yield* this.#expandMergeBase(first, second);
    return values?.map(formatOperand) ?? [operand];
  }

  /** Returns the ids of the merge bases, or undefined if they are unknown. */
  *#expandMergeBase(first: string, second: string): CooperativeTask<string[] | undefined> {
    const revisions = [first, second].flatMap((revision) => this.#expandName(revision));
    const [commit, other] = (revisions.length === 2 && this.resolveCommits(revisions)) || [];
    const bases = commit && (yield* findMergeBases(this.reader, commit, [other ?? commit]));
    return bases?.map(({ id }) => id);
  }

  #expandName(revision: string): string[] {
    const [, previousCount, previousSuffix = ""] = /^(?:-$|@\{-(\d+)\}(.*))/s.exec(revision) ?? [];
    if (revision === "-" || previousCount) {
      const previous = this.reader.readPreviousCheckout(Number(previousCount ?? 1));
      const heads = this.#aliases.has("HEAD") ? this.#expandName("HEAD") : [];
      const isReflogOutdated = revision === "-" && this.#hasSwitched;
      return [...heads, ...(previous === undefined || isReflogOutdated ? [] : [previous])].map(
        (name) => name + previousSuffix,
      );
    }
    const [name = ""] = REVISION_NAME.exec(revision) ?? [];
    const suffix = revision.slice(name.length);
    const key = name === "" || name === "@" ? "HEAD" : name.replace(/^refs\/(?:heads|tags|remotes)\//, "");
    const aliases = [...this.#aliases].flatMap(([alias, targets]) => (mayNameRef(alias, key) ? targets : []));
    const targets = [...new Set(aliases)].map((target) =>
      // `@{upstream}` takes a branch's short name.
      (suffix.startsWith("@{") ? target.replace(/^refs\/heads\//, "") : target).concat(suffix),
    );
    const upstreams = UPSTREAM.test(revision) ? [...this.#newUpstreams] : [];
    if (key === "FETCH_HEAD" && this.#hasFetched) return targets;
    return [revision, ...targets, ...upstreams.map((upstream) => revision.replace(UPSTREAM, () => upstream))];
  }

  #addAlias(name: string, revisions: readonly string[]): void {
    const key = name.replace(/^refs\/(?:heads|tags|remotes)\//, "");
    const targets = [...new Set([...(this.#aliases.get(key) ?? []), ...revisions])];
    this.#aliases.set(key, targets.length > MAX_WALKED_COMMITS ? [UNKNOWN_TEXT] : targets);
    const branch = this.reader.readCurrentBranch();
    if (key !== "HEAD" && branch !== undefined && mayNameRef(key, branch)) this.#addAlias("HEAD", revisions);
  }

  *#addRefChange(run: RunEffect): CooperativeTask<void> {
    const { path, flags } = run.invocation.canonical;
    const { operands, pathspecs = [] } = splitOperands(run);
    const [first, second] = operands;
    switch (path[1]) {
      case "fetch":
        this.#addAlias("FETCH_HEAD", yield* this.expandFetchOperands(run));
        this.#hasFetched = true;
        for (const refspec of operands.slice(1).filter((text) => text.includes(":")))
          this.#addAlias(refspec.replace(/.*:/s, ""), yield* this.expandRefspec(first ?? "", refspec, run));
        return;
      case "push":
        if (first === undefined || !this.#isOwnRepository(first, run)) return;
        for (const refspec of operands.slice(1).filter((text) => /[^+]:/.test(text)))
          this.#addAlias(refspec.replace(/.*:/s, ""), yield* this.expandRefspec(first, refspec, run));
        return;
      case "checkout":
      case "switch": {
        if (pathspecs.length > 0 || second !== undefined) return;
        const targets = yield* this.expandCheckoutOperand(first ?? "HEAD", run);
        if (targets.length === 0) return;
        for (const { name, value } of flags) if (/^-[bBcC]$/.test(name) && value) this.#addAlias(value, targets);
        this.#addAlias("HEAD", targets);
        this.#hasSwitched = true;
        return;
      }
      case "reset":
        if (first !== undefined && second === undefined && pathspecs.length === 0)
          this.#addAlias("HEAD", yield* this.expandOperand(first, run));
        return;
      default: {
        const upstream = path[1] === "branch" ? getFlagValue(run, "-u") : undefined;
        if (upstream !== undefined) {
          for (const revision of yield* this.expandOperand(upstream, run)) this.#newUpstreams.add(revision);
          return;
        }
        if (first === undefined || hasFlag(run, "-d") || hasFlag(run, "-D")) return;
        const isRename = path[1] === "branch" && flags.some(({ name }) => /^-[mMcC]$/.test(name));
        const [name, target = "HEAD"] = isRename ? operands.toReversed() : operands;
        this.#addAlias(name ?? first, yield* this.expandOperand(target, run));
      }
    }
  }
}
