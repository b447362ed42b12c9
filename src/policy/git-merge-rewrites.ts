// Describes the changes that `git merge`, `rebase`, `cherry-pick` and `revert` apply to the work tree.
import type { RunEffect } from "../effects/effects.ts";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { getFlagValue, hasFlag, hasWord } from "../effects/run-arguments.ts";
import { diffCommit, diffTrees, getRootTree, mergeTrees } from "../files/git/changes.ts";
import type { TreeEntry } from "../files/git/index-file.ts";
import { findMergeBases } from "../files/git/merge-bases.ts";
import { type Commit, REVISION_RANGE, type RevisionReader } from "../files/git/revisions.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import { EMPTY_TREE, listTargetRewrites, type Rewrite, type RewritingCommand } from "./git-rewrite-targets.ts";

/** The maximum number of commit combinations that are simulated. Above it, the revision is treated as unknown. */
const MAX_MERGES = 32;
const MAX_FORK_POINTS = 100;
/** Matches an editor that may drop commits from the list of an interactive rebase. */
const CUSTOM_EDITOR = /(?:EDITOR|\.editor)=(?!(?::|true|cat)$)/i;

/** Each list contains the possible values of one argument of `git rebase --onto NEW_BASE UPSTREAM BRANCH`. */
interface Rebase {
  /** Undefined for `--root`. */
  upstreams: readonly string[] | undefined;
  branches?: readonly string[] | undefined;
  newBases?: readonly string[] | undefined;
  usesForkPoint: boolean;
}

function hasFlagValue({ invocation }: RunEffect, namePattern: RegExp, expectedValue: string): boolean {
  return invocation.canonical.flags.some(({ name, value }) => namePattern.test(name) && value === expectedValue);
}

const usesOursStrategy = (run: RunEffect) => hasFlagValue(run, /^(?:-s|--strategy)$/, "ours");

function getParentTree({ parents }: Commit, reader: RevisionReader, parentIndex = 0): TreeEntry {
  return getRootTree(reader.readCommit(parents[parentIndex])) ?? EMPTY_TREE;
}

/** For an unknown revision: returns the change of every commit that is not reachable from `excluded`. */
function* listUnknownChanges(
  { resolver, headTree }: RewritingCommand,
  excluded: readonly Commit[],
): CooperativeTask<Rewrite[]> {
  const { reader } = resolver;
  const { commits, isComplete } = yield* resolver.listAllCommits(excluded);
  if (!isComplete) return [{ base: headTree, target: undefined }];
  return commits.map((commit) => ({
    base: getParentTree(commit, reader),
    target: getRootTree(commit),
    isUncertain: true,
  }));
}

/** Returns the change from each merge base of `commit` and `others` to `target`. */
function* listDivergentChanges(
  reader: RevisionReader,
  commit: Commit,
  others: readonly Commit[],
  target: Commit,
): CooperativeTask<Rewrite[]> {
  const bases = yield* findMergeBases(reader, commit, others);
  if (bases?.length === 0) return [{ base: EMPTY_TREE, target: getRootTree(target) }];
  return (bases ?? [commit]).map((base) => ({
    base: getRootTree(base),
    target: getRootTree(target),
    isUncertain: bases?.length !== 1,
  }));
}

function* resolveOperand({ resolver, run }: RewritingCommand, operand: string): CooperativeTask<Commit[] | undefined> {
  return resolver.resolveCommits(yield* resolver.expandOperand(operand, run));
}

function listCurrentHead({ resolver }: RewritingCommand): Commit[] {
  return resolver.resolveCommits(["HEAD"]) ?? [];
}

export function* listMergeRewrites(
  command: RewritingCommand,
  revisions: readonly string[],
): CooperativeTask<Rewrite[]> {
  const { run, resolver } = command;
  const commits = resolver.resolveCommits(revisions);
  if (commits?.length === 0 || usesOursStrategy(run)) return [];
  const heads = yield* resolveOperand(command, "HEAD");
  const rewrites: Rewrite[] = [];
  if (!commits || !heads || commits.length * heads.length > MAX_MERGES)
    rewrites.push(...(yield* listUnknownChanges(command, listCurrentHead(command))));
  else if (heads.length === 0) return yield* listTargetRewrites(command, revisions, { base: EMPTY_TREE });
  else
    for (const head of heads)
      for (const commit of commits)
        rewrites.push(...(yield* listDivergentChanges(resolver.reader, head, [commit], commit)));
  const winsConflicts = hasFlagValue(run, /^-X$/, "theirs");
  return rewrites.map((rewrite) => ({ ...rewrite, winsConflicts }));
}

/** Returns the first commit of `branch` at which a conflict or `--exec` may stop the rebase before its end. */
function* findRebaseStop(
  { run, resolver: { reader } }: RewritingCommand,
  branch: Commit,
  upstream: Commit,
  { base, target }: Rewrite,
): CooperativeTask<Commit | undefined> {
  const upstreamPaths = new Set(yield* diffTrees(reader.objects, base, target, undefined));
  const { commits } = yield* reader.walkHistory([branch.id], [upstream.id]);
  for (const commit of commits.slice(1).toReversed()) {
    const paths = (yield* diffCommit(reader, commit, false, undefined)) ?? [];
    if (hasFlag(run, "-x") || !upstreamPaths.isDisjointFrom(new Set(paths))) return commit;
  }
  return undefined;
}

/** Models a rebase as `branch` plus the change from its merge base with `upstreams` to `newBase`. */
function* listReplayRewrites(
  command: RewritingCommand,
  branch: Commit,
  upstreams: readonly Commit[],
  newBase: Commit,
  switchesBranch: boolean,
): CooperativeTask<Rewrite[]> {
  const {
    run,
    resolver: { reader },
    headTree,
  } = command;
  const [upstream] = upstreams;
  function* listBaseChanges(commit: Commit): CooperativeTask<Rewrite[]> {
    if (hasFlag(run, "--keep-base")) return [];
    return upstream
      ? yield* listDivergentChanges(reader, commit, upstreams, newBase)
      : [{ base: EMPTY_TREE, target: getRootTree(newBase) }];
  }
  /** Returns the change from HEAD to the state after `commit` has been replayed. */
  function* createReplay(commit: Commit): CooperativeTask<Rewrite> {
    const [change] = yield* listBaseChanges(commit);
    return {
      base: headTree,
      target: yield* mergeTrees(reader.objects, [change?.base, getRootTree(commit), change?.target]),
    };
  }
  const changes = yield* listBaseChanges(branch);
  const stop = upstream && changes[0] && (yield* findRebaseStop(command, branch, upstream, changes[0]));
  const winsConflicts = hasFlagValue(run, /^-X$/, "ours");
  const hasCustomEditor = hasWord(run, CUSTOM_EDITOR) || run.environment.some(({ text }) => CUSTOM_EDITOR.test(text));
  const mayDropCommits = usesOursStrategy(run) || (hasFlag(run, "-i") && hasCustomEditor);
  return [
    ...changes.map((change) => ({ ...change, winsConflicts })),
    // If an earlier command moved HEAD, its changes to the work tree are checked with that command.
    ...(switchesBranch && branch.tree !== headTree.id ? [yield* createReplay(branch)] : []),
    ...(mayDropCommits ? [{ base: headTree, target: getRootTree(newBase), isUncertain: true }] : []),
    ...(stop ? [{ ...(yield* createReplay(stop)), isTemporary: true }] : []),
  ];
}

export function* listRebaseRewrites(command: RewritingCommand, rebase: Rebase): CooperativeTask<Rewrite[]> {
  const { resolver, headTree } = command;
  const { reader } = resolver;
  const upstreams = resolver.resolveCommits(rebase.upstreams ?? []);
  if (rebase.upstreams && upstreams?.length === 0) return [];
  const branches = rebase.branches ? resolver.resolveCommits(rebase.branches) : yield* resolveOperand(command, "HEAD");
  const newBases = resolver.resolveCommits(rebase.newBases ?? []);
  if (
    !upstreams ||
    !branches ||
    !newBases ||
    branches.length * (upstreams.length || 1) * (newBases.length || 1) > MAX_MERGES
  ) {
    // With `--onto`, any of the branch's own commits may be dropped.
    const replacements = yield* listTargetRewrites(command, [rebase.branches ?? [], rebase.newBases ?? []].flat(), {
      base: headTree,
    });
    const changes = yield* listUnknownChanges(command, listCurrentHead(command));
    return [...replacements, ...changes].map((rewrite) => ({ ...rewrite, isUncertain: true }));
  }
  // `--fork-point` drops the commits that are reachable from the upstream's reflog.
  const forkPoints = (rebase.usesForkPoint ? (rebase.upstreams ?? []) : [])
    .flatMap((revision) => reader.listFormerTargets(revision).slice(0, MAX_FORK_POINTS))
    .flatMap((id) => reader.readCommit(id) ?? []);
  const switchesBranch = rebase.branches !== undefined;
  const rewrites: Rewrite[] = [];
  for (const branch of branches)
    for (const upstream of rebase.upstreams ? upstreams : [undefined])
      for (const newBase of rebase.newBases || !upstream ? newBases : [upstream])
        rewrites.push(
          ...(yield* listReplayRewrites(
            command,
            branch,
            upstream ? [upstream, ...forkPoints] : [],
            newBase,
            switchesBranch,
          )),
        );
  return rewrites;
}

/** Returns the change that a commit or a range of commits makes, or undefined if `operand` is unknown. */
function* listOperandChanges(command: RewritingCommand, operand: string): CooperativeTask<Rewrite[] | undefined> {
  const {
    run,
    resolver: { reader },
  } = command;
  const [, from, dots, to = operand] = REVISION_RANGE.exec(operand) ?? [];
  const targets = yield* resolveOperand(command, to.replace(/\^!$/, "") || "HEAD");
  if (from === undefined) {
    const mainline = Number(getFlagValue(run, "-m")) || 1;
    return targets?.map((commit) => ({
      base: getParentTree(commit, reader, mainline - 1),
      target: getRootTree(commit),
    }));
  }
  const starts = yield* resolveOperand(command, from || "HEAD");
  if (!targets || !starts || dots === "..." || starts.length * targets.length > MAX_MERGES) return undefined;
  const rewrites: Rewrite[] = [];
  for (const start of starts)
    for (const target of targets) rewrites.push(...(yield* listDivergentChanges(reader, start, [target], target)));
  return rewrites;
}

export function* listPickRewrites(command: RewritingCommand): CooperativeTask<Rewrite[]> {
  const { run } = command;
  const { path, operands } = run.invocation.canonical;
  let rewrites: Rewrite[] = [];
  for (const operand of hasWord(run, /^--stdin$/) ? [UNKNOWN_TEXT] : operands) {
    const changes = yield* listOperandChanges(command, operand);
    rewrites = rewrites.concat(changes ?? (yield* listUnknownChanges(command, [])));
    if (!changes) break;
  }
  const winsConflicts = hasFlagValue(run, /^-X$/, "theirs");
  return rewrites.map((rewrite) => {
    const { base, target } = rewrite;
    return { ...rewrite, winsConflicts, ...(path[1] === "revert" && target && { base: target, target: base }) };
  });
}
