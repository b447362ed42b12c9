// Describes how a git command rewrites the work tree, as trees that replace it or are merged into it.
import type { RunEffect } from "../effects/effects.ts";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { getFlagValue, hasFlag, hasWord } from "../effects/run-arguments.ts";
import { getRootTree } from "../files/git/changes.ts";
import { findSetting } from "../files/git/config.ts";
import { getStashPathspecs } from "../programs/table/development/git/file-selection.ts";
import { splitOperands } from "../programs/table/development/git/printed-content.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import { listBisectRewrites } from "./git-bisect-rewrites.ts";
import { listMergeRewrites, listPickRewrites, listRebaseRewrites } from "./git-merge-rewrites.ts";
import { EMPTY_TREE, listTargetRewrites, type Rewrite, type RewritingCommand } from "./git-rewrite-targets.ts";

const REWRITING_SUBCOMMAND =
  /^(?:stash|reset|restore|revert|cherry-pick|checkout|switch|merge|rebase|pull|read-tree|checkout-index|bisect|sparse-checkout|rm|mv)$/;
/** These change no file, except for `--continue`, whose result was checked when the operation started. */
const UNCHECKED_FLAG = /^--(?:continue|quit|edit-todo|show-current-patch|dry-run)$/;
/** A pathspec with magic, except for `:/text`, which is also a revision. */
const MAGIC_PATHSPEC = /^:(?:[(!^]|\/$)/;

export function mayRewriteWorkTree({ gitWorkingDirectories, invocation: { category, canonical } }: RunEffect): boolean {
  return (
    gitWorkingDirectories !== undefined && category !== "readOnly" && REWRITING_SUBCOMMAND.test(canonical.path[1] ?? "")
  );
}

/** Whether the pathspecs come from a file or an interactive selection, so that any file may be selected. */
const hasUnknownPathspecs = (run: RunEffect) => hasFlag(run, "--pathspec-from-file") || hasFlag(run, "-p");

/** An earlier `git commit` moves uncommitted changes into HEAD, so a later branch switch can remove them. */
function listCommittedVersions({ earlierRuns, indexTree }: RewritingCommand): Omit<Rewrite, "target">[] {
  const listRuns = (name: string) => earlierRuns.filter(({ invocation }) => invocation.canonical.path[1] === name);
  const commits = listRuns("commit");
  if (commits.length === 0) return [];
  const selections = [...listRuns("add"), ...commits].flatMap((run) => {
    const { operands } = run.invocation.canonical;
    const selectsAll = ["-a", "-A", "-u"].some((flag) => hasFlag(run, flag));
    return operands.length > 0 || selectsAll ? { pathspecs: operands } : [];
  });
  return [{ base: indexTree }, ...selections];
}

function* listSwitchRewrites(command: RewritingCommand, revisions: string[]): CooperativeTask<Rewrite[]> {
  const { run, headTree } = command;
  const rewrites = yield* listTargetRewrites(command, revisions, { base: hasFlag(run, "-f") ? undefined : headTree });
  const versions = listCommittedVersions(command);
  return rewrites.flatMap((rewrite) => [
    rewrite,
    ...(rewrite.target?.id === headTree.id ? [] : versions).map((version) => ({
      ...rewrite,
      base: undefined,
      ...version,
    })),
  ]);
}

function* listCheckoutRewrites(command: RewritingCommand): CooperativeTask<Rewrite[]> {
  const { run, resolver, headTree } = command;
  const { path, operands: allOperands } = run.invocation.canonical;
  const isSwitch = path[1] === "switch";
  if (isSwitch && hasFlag(run, "--orphan"))
    return [{ base: hasFlag(run, "-f") ? undefined : headTree, target: EMPTY_TREE }];
  const { operands, pathspecs: explicitPathspecs } = splitOperands(run);
  const [name] = isSwitch ? allOperands : operands;
  // Without readable refs, any name may be a branch.
  const isPath = (text: string) =>
    MAGIC_PATHSPEC.test(text) || (!isSwitch && !resolver.reader.refs.isComplete && command.hasEntry(text));
  const revisions = name === undefined || isPath(name) ? [] : yield* resolver.expandCheckoutOperand(name, run);
  const commits = resolver.resolveCommits(revisions);
  if (isSwitch)
    return name === undefined && !hasFlag(run, "-f")
      ? []
      : yield* listSwitchRewrites(command, name === undefined ? ["HEAD"] : revisions);
  const rewrites: Rewrite[] = [];
  const keepsOtherFiles = !hasWord(run, /^--no-overlay$/);
  // A ref that an earlier command creates may not exist.
  const isRevision =
    name !== undefined && (name.includes(UNKNOWN_TEXT) ? commits?.length : resolver.reader.resolveCommit(name));
  const mayBePathspec =
    !isRevision && (name === undefined || (!explicitPathspecs && !hasFlag(run, "-b") && !hasFlag(run, "-B")));
  if (mayBePathspec && (allOperands.length > 0 || hasUnknownPathspecs(run)))
    rewrites.push(...(yield* listIndexRewrites(command, { pathspecs: allOperands, keepsOtherFiles })));
  if (allOperands.length === 0 && hasFlag(run, "-f")) rewrites.push(...(yield* listHeadRewrites(command, {})));
  if (commits?.length === 0) return rewrites;
  const pathspecs = allOperands.slice(1);
  const commitRewrites =
    pathspecs.length > 0 || hasUnknownPathspecs(run)
      ? yield* listTargetRewrites(command, revisions, { pathspecs, keepsOtherFiles })
      : yield* listSwitchRewrites(command, revisions);
  return [...rewrites, ...commitRewrites];
}

function* listOperandRewrites(command: RewritingCommand, operand: string, fields: Omit<Rewrite, "target">) {
  return yield* listTargetRewrites(command, yield* command.resolver.expandOperand(operand, command.run), fields);
}

function* listHeadRewrites(command: RewritingCommand, fields: Omit<Rewrite, "target">): CooperativeTask<Rewrite[]> {
  return command.resolver.reader.refs.isComplete
    ? yield* listOperandRewrites(command, "HEAD", fields)
    : [{ ...fields, target: command.headTree }];
}

/** For a checkout from the index, into which an earlier command may have read another commit. */
function* listIndexRewrites(command: RewritingCommand, fields: Omit<Rewrite, "target">): CooperativeTask<Rewrite[]> {
  const rewrites: Rewrite[] = [{ ...fields, target: command.indexTree }];
  for (const run of command.earlierRuns) {
    for (const source of listIndexSources(run))
      rewrites.push(...(yield* listOperandRewrites({ ...command, run }, source, fields)));
  }
  return rewrites;
}

/** Returns the operands that may be a revision whose files `run` copies to the index. */
function listIndexSources(run: RunEffect): string[] {
  const { path, operands } = run.invocation.canonical;
  if (path[1] === "restore") return hasFlag(run, "-S") ? [getFlagValue(run, "-s") ?? "HEAD"] : [];
  if (path[1] === "reset") return hasFlag(run, "--soft") ? [] : ["HEAD", ...splitOperands(run).operands.slice(0, 1)];
  return path[1] === "read-tree" ? operands : [];
}

function* listStashRewrites(command: RewritingCommand): CooperativeTask<Rewrite[]> {
  const { run, resolver, earlierRuns, headTree, indexTree } = command;
  const { reader } = resolver;
  const { path, operands } = run.invocation.canonical;
  const [, , action = "push"] = path;
  if (action === "push") {
    const pathspecs = getStashPathspecs(run);
    if (hasFlag(run, "-S")) return [{ base: indexTree, target: headTree, pathspecs }];
    return hasFlag(run, "-k") && !hasFlag(run, "--no-keep-index")
      ? [{ target: indexTree, pathspecs }]
      : yield* listHeadRewrites(command, { pathspecs });
  }
  if (!/^(?:pop|apply|branch)$/.test(action)) return [];
  const name = (operands[action === "branch" ? 1 : 0] ?? "0").replace(/^\d+$/, "stash@{$&}");
  // An earlier `git stash` pushes a new entry, unless there is nothing to save.
  const pushCount = earlierRuns.filter(({ invocation }) =>
    /^git stash(?: push)?$/.test(invocation.canonical.path.join(" ")),
  ).length;
  const namedStashes = resolver.resolveCommits([name]);
  const stashes = namedStashes ?? reader.readReflog("refs/stash").flatMap((id) => reader.readCommit(id) ?? []);
  const isUncertain = !namedStashes || pushCount > 0;
  return stashes.flatMap((stash) => {
    const [base, , untrackedTree = EMPTY_TREE] = stash.parents.map((id) => getRootTree(reader.readCommit(id)));
    return [
      { base: action === "branch" ? headTree : (base ?? headTree), target: getRootTree(stash), isUncertain },
      { base: EMPTY_TREE, target: untrackedTree, isUncertain },
    ];
  });
}

function* listPullRewrites(command: RewritingCommand): CooperativeTask<Rewrite[]> {
  const { run, resolver } = command;
  const revisions = yield* resolver.expandFetchOperands(run);
  const setting =
    (hasFlag(run, "-r") ? (getFlagValue(run, "-r") ?? "true") : undefined) ??
    findSetting(resolver.settings, `branch.${resolver.reader.readCurrentBranch()}.rebase`) ??
    findSetting(resolver.settings, "pull.rebase");
  const rebases =
    !hasFlag(run, "--no-rebase") && !hasFlag(run, "--ff-only") && !/^(?:false|no|off|0)$/i.test(setting ?? "false");
  return rebases
    ? yield* listRebaseRewrites(command, { upstreams: revisions, usesForkPoint: true })
    : yield* listMergeRewrites(command, revisions);
}

function* listRebaseCommandRewrites(command: RewritingCommand): CooperativeTask<Rewrite[]> {
  const { run, resolver } = command;
  const { operands } = run.invocation.canonical;
  const isRoot = hasFlag(run, "--root");
  const [upstream, branch] = isRoot ? [undefined, operands[0]] : operands;
  const onto = getFlagValue(run, "--onto");
  return yield* listRebaseRewrites(command, {
    upstreams: isRoot ? undefined : yield* resolver.expandOperand(upstream ?? "@{upstream}", run),
    branches: branch === undefined ? undefined : yield* resolver.expandCheckoutOperand(branch, run),
    newBases: onto === undefined ? undefined : yield* resolver.expandOperand(onto, run),
    usesForkPoint: upstream === undefined ? !hasWord(run, /^--no-fork-point$/) : hasWord(run, /^--fork-point$/),
  });
}

/** For `--abort` and `--skip`, which discard the changes of the operation in progress. */
function* listCancelRewrites(command: RewritingCommand): CooperativeTask<Rewrite[]> {
  const { run, resolver, headTree, indexTree, readGitFile } = command;
  const isAbort = hasFlag(run, "--abort");
  if (run.invocation.canonical.path[1] !== "rebase") {
    const start = isAbort ? readGitFile("sequencer/head") : undefined;
    if (start) return yield* listTargetRewrites(command, [start], { base: indexTree });
    const isInProgress = ["MERGE", "CHERRY_PICK", "REVERT"].some((name) =>
      resolver.reader.resolveCommit(`${name}_HEAD`),
    );
    return isInProgress ? [{ base: indexTree, target: headTree }] : [];
  }
  const start = readGitFile("rebase-merge/orig-head") ?? readGitFile("rebase-apply/orig-head");
  return start ? yield* listTargetRewrites(command, [isAbort ? start : "HEAD"], {}) : [];
}

/** In cone mode, git keeps the files of the root and of the named directories. Other patterns are not evaluated. */
function listSparseRewrites(run: RunEffect): Rewrite[] {
  const { path, operands } = run.invocation.canonical;
  const [action = "", ...directories] = [...path.slice(2), ...operands];
  if (!/^(?:set|init)$/.test(action)) return [];
  const pathspecs = hasWord(run, /^--no-cone$/) ? [] : [":/*/*", ...directories.map((directory) => `:!${directory}`)];
  return [{ target: EMPTY_TREE, pathspecs, isUncertain: true }];
}

export function* listRewrites(command: RewritingCommand): CooperativeTask<Rewrite[]> {
  const { run, resolver, headTree } = command;
  const { path, flags, operands } = run.invocation.canonical;
  if (hasFlag(run, "--abort") || hasFlag(run, "--skip")) return yield* listCancelRewrites(command);
  if (operands.length === 0 && flags.some(({ name }) => UNCHECKED_FLAG.test(name))) return [];
  switch (path[1]) {
    case "stash":
      return yield* listStashRewrites(command);
    case "reset": {
      const isHard = hasFlag(run, "--hard");
      if (!isHard && !hasFlag(run, "--keep") && !hasFlag(run, "--merge")) return [];
      const fields = isHard ? {} : { base: hasFlag(run, "--merge") ? command.indexTree : headTree };
      return operands[0] === undefined || operands[0] === "HEAD"
        ? yield* listHeadRewrites(command, fields)
        : yield* listOperandRewrites(command, operands[0], fields);
    }
    case "restore": {
      if ((operands.length === 0 && !hasUnknownPathspecs(run)) || (hasFlag(run, "-S") && !hasFlag(run, "-W")))
        return [];
      const source = getFlagValue(run, "-s");
      const fields = { pathspecs: operands };
      if (source !== undefined) return yield* listOperandRewrites(command, source, fields);
      return yield* (hasFlag(run, "-S") ? listHeadRewrites : listIndexRewrites)(command, fields);
    }
    case "read-tree": {
      const source = operands.at(-1);
      return source !== undefined && hasWord(run, /^-[a-z]*u/) ? yield* listOperandRewrites(command, source, {}) : [];
    }
    case "checkout-index":
      return hasWord(run, /^--(?:prefix|temp)/) ? [] : yield* listIndexRewrites(command, { pathspecs: operands });
    case "bisect":
      return yield* listBisectRewrites(command);
    case "sparse-checkout":
      return listSparseRewrites(run);
    case "rm":
    case "mv": {
      const pathspecs = path[1] === "mv" ? operands.slice(0, -1) : operands;
      const removesFiles =
        (pathspecs.length > 0 || hasUnknownPathspecs(run)) && !hasFlag(run, "--cached") && !hasFlag(run, "-n");
      // An unknown operand is already reported as an access to an unknown path.
      return removesFiles && !hasWord(run, /\0/) ? [{ target: EMPTY_TREE, pathspecs }] : [];
    }
    case "revert":
    case "cherry-pick":
      return yield* listPickRewrites(command);
    case "merge": {
      const revisions: string[] = [];
      for (const operand of operands.length > 0 ? operands : ["@{upstream}"])
        revisions.push(...(yield* resolver.expandOperand(operand, run)));
      return yield* listMergeRewrites(command, revisions);
    }
    case "pull":
      return yield* listPullRewrites(command);
    case "rebase":
      return yield* listRebaseCommandRewrites(command);
    default:
      return yield* listCheckoutRewrites(command);
  }
}
