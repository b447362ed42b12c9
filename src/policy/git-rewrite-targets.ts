// The model of a change that git makes to the work tree.
import type { RunEffect } from "../effects/effects.ts";
import { hasWord } from "../effects/run-arguments.ts";
import { getRootTree } from "../files/git/changes.ts";
import { DIRECTORY_MODE, type GitIndex, type TreeEntry } from "../files/git/index-file.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { RevisionResolver } from "./git-revision-resolver.ts";

/** git applies the diff from `base` to `target`. Without `base`, it overwrites the work tree with `target`. */
export interface Rewrite {
  base?: TreeEntry | undefined;
  /** Undefined if the target tree is unknown. */
  target: TreeEntry | undefined;
  /** Limits the rewrite to the matching files. By default, it applies to every file. */
  pathspecs?: readonly string[];
  /** Whether files that are missing from `target` are kept instead of removed. */
  keepsOtherFiles?: boolean;
  /** Whether conflicts are resolved in favor of `target`, as with `merge -X theirs`, which discards local changes. */
  winsConflicts?: boolean;
  /** Whether the rewrite is one of several possible results. */
  isUncertain?: boolean;
  /** Whether the rewrite lasts only until a stopped rebase continues. */
  isTemporary?: boolean;
}

export interface RewritingCommand {
  run: RunEffect;
  /** The commands that may have changed the same repository earlier in the call. */
  earlierRuns: readonly RunEffect[];
  root: string;
  /** The real working directory of git. */
  directory: string;
  resolver: RevisionResolver;
  headTree: TreeEntry;
  index: GitIndex | undefined;
  indexTree: TreeEntry;
  indexMtimeMs: number;
  /** Whether the pathspecs of `rewrite` select `path`, which is relative to `root`. */
  isSelected: (rewrite: Rewrite, path: string) => boolean;
  /** Whether `path` exists, relative to git's working directory. */
  hasEntry: (path: string) => boolean;
  /** Returns the trimmed text of a file in the git directory. */
  readGitFile: (name: string) => string | undefined;
}

export const EMPTY_TREE: TreeEntry = { mode: DIRECTORY_MODE, id: undefined, children: new Map() };

/** Returns a rewrite to each commit that `revisions` may refer to. */
export function* listTargetRewrites(
  { resolver, headTree }: RewritingCommand,
  revisions: readonly string[],
  fields: Omit<Rewrite, "target">,
): CooperativeTask<Rewrite[]> {
  const namedCommits = resolver.resolveCommits(revisions);
  const { commits, isComplete } = namedCommits
    ? { commits: namedCommits, isComplete: true }
    : yield* resolver.listAllCommits([]);
  if (!isComplete) return [{ ...fields, target: undefined }];
  const isUncertain = !namedCommits || commits.filter(({ tree }) => tree !== headTree.id).length > 1;
  return commits.map((commit) => ({ ...fields, target: getRootTree(commit), isUncertain }));
}

/** Returns the last sentences of a verdict's reason: "git would `action`", and how to avoid that. */
export function formatRewriteAdvice(action: string, rewrite: Rewrite, { run, earlierRuns }: RewritingCommand): string {
  if (rewrite.isTemporary) return `If the rebase stops early, git would ${action}. Merge instead, or ask the user.`;
  if (hasWord(run, /\0/) && (rewrite.isUncertain || !rewrite.target || rewrite.pathspecs))
    return `Depending on a computed argument, git may ${action}. Write the argument out.`;
  if (!rewrite.target)
    return `permd cannot resolve the revision, so git may ${action}. Use a commit id, or ask the user.`;
  if (rewrite.isUncertain && earlierRuns.length > 0)
    return `git may ${action}. Run this command in a separate call, or ask the user.`;
  const advice = rewrite.pathspecs ? "Name the other files, or ask the user." : "Ask the user to run this command.";
  return `git ${rewrite.isUncertain ? "may" : "would"} ${action}. ${advice}`;
}
