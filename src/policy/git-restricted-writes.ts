// Finds the files under an `Edit` deny or ask rule that a git command changes without naming them.
import type { PathEffect } from "../effects/effects.ts";
import { diffTrees, findTreeEntry, hasIndexedStats, isModified } from "../files/git/changes.ts";
import { isRegularFile, type TreeEntry } from "../files/git/index-file.ts";
import { joinPath } from "../files/lexical-paths.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { getDiffScope } from "./git-output.ts";
import { findRestriction, listRestrictions, listTrackedCandidates } from "./git-restricted-paths.ts";
import { EMPTY_TREE, formatRewriteAdvice, type Rewrite, type RewritingCommand } from "./git-rewrite-targets.ts";
import { createUnnamedChange } from "./git-unnamed-changes.ts";

/** Applies to deny and ask rules separately. */
const MAX_REPORTED_FILES = 5;
const PATHS_PER_YIELD = 100;

export function mayRestrictWritesBelow(root: string, context: EvaluationContext): boolean {
  return listRestrictions(context, "write").some((behavior) =>
    context.mayMatchBelow(behavior, { access: "write", tool: "Write", path: root }),
  );
}

export function* listRestrictedWrites(
  rewrites: readonly Rewrite[],
  command: RewritingCommand,
  context: EvaluationContext,
): CooperativeTask<PathEffect[]> {
  const { run, root, directory, index, indexMtimeMs, indexTree, resolver, isSelected } = command;
  const { fileSystem } = context;
  const { objects } = resolver.reader;
  const findEntry = (tree: TreeEntry, path: string) => findTreeEntry(objects, tree, path);

  /** Whether the work tree's file differs from `entry`. */
  const differsFromWorkTree = (path: string, entry: TreeEntry | undefined) => {
    const realPath = joinPath(root, path);
    if (!entry) return fileSystem.getType(realPath) !== undefined;
    const indexEntry = findEntry(indexTree, path);
    if (!isRegularFile(entry) || (indexEntry && hasIndexedStats(fileSystem, realPath, indexEntry, indexMtimeMs)))
      return indexEntry?.id !== entry.id;
    return isModified(fileSystem, realPath, entry);
  };
  const isChanged = (path: string, { base, target, keepsOtherFiles }: Rewrite) => {
    const indexEntry = findEntry(indexTree, path);
    if (indexEntry?.skipsWorkTree) return false;
    if (!target) return true;
    const entry = findEntry(target, path);
    if (!entry && (keepsOtherFiles || !indexEntry)) return false;
    if (!base) return differsFromWorkTree(path, entry);
    // A conflicted entry has no id.
    return [findEntry(base, path), indexEntry].every((version) =>
      version?.id ? version.id !== entry?.id : version !== entry,
    );
  };

  let trackedPaths: readonly string[] | undefined;
  function* listTrackedPaths(): CooperativeTask<readonly string[]> {
    return (trackedPaths ??= index
      ? yield* listTrackedCandidates(index, root, context, "write")
      : ((yield* diffTrees(objects, undefined, indexTree, undefined)) ?? []));
  }
  /** Over-approximates the restricted paths that the rewrite changes and `previous` does not; undefined if unknown. */
  function* listCandidates({ base, target, pathspecs }: Rewrite, previous: Rewrite | undefined) {
    if (target === EMPTY_TREE) return yield* listTrackedPaths();
    // The possible targets of one revision are adjacent commits, so a diff against the previous target is small.
    const previousTarget = previous?.base === base && previous?.pathspecs === pathspecs ? previous?.target : undefined;
    const scope = getDiffScope(pathspecs ?? [], root, directory);
    const paths = target && (yield* diffTrees(objects, previousTarget ?? base ?? indexTree, target, scope, true));
    return base || previousTarget || !paths ? paths : [...paths, ...(yield* listTrackedPaths())];
  }

  const writes = { deny: new Map<string, PathEffect>(), ask: new Map<string, PathEffect>() };
  const sortedRewrites = rewrites
    .filter(({ isTemporary }) => !isTemporary)
    .toSorted((a, b) => Number(a.isUncertain ?? false) - Number(b.isUncertain ?? false));
  let pathCount = 0;
  for (const [rewriteIndex, candidate] of sortedRewrites.entries()) {
    const paths = yield* listCandidates(candidate, sortedRewrites[rewriteIndex - 1]);
    yield;
    const rewrite = paths ? candidate : { ...candidate, target: undefined };
    for (const path of paths ?? (yield* listTrackedPaths())) {
      if (++pathCount % PATHS_PER_YIELD === 0) yield;
      const behavior = isSelected(rewrite, path) && findRestriction(joinPath(root, path), context, "write");
      if (!behavior || writes[behavior].has(path) || writes[behavior].size >= MAX_REPORTED_FILES) continue;
      if (!isChanged(path, rewrite)) continue;
      const write = createUnnamedChange(
        "write",
        joinPath(root, path),
        run,
        formatRewriteAdvice("change it", rewrite, command),
      );
      // As for a file that `rm -r` reaches, a person may approve the call in spite of a deny rule.
      write.discoveredBy = "traversal";
      writes[behavior].set(path, write);
    }
    if (writes.deny.size > 0) break;
  }
  return [...writes.deny.values(), ...writes.ask.values()];
}
