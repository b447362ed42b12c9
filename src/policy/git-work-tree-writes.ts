// Adds a write for each settings file or restricted file that a git command rewrites without naming it.
import { listEarlierEffects } from "../effects/command-order.ts";
import type { Effect, PathEffect, RunEffect } from "../effects/effects.ts";
import { getRootTree } from "../files/git/changes.ts";
import { joinPath } from "../files/lexical-paths.ts";
import { createPathspecFilter } from "../programs/table/development/git/printed-content.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { listRestrictedWrites, mayRestrictWritesBelow } from "./git-restricted-writes.ts";
import { RevisionResolver } from "./git-revision-resolver.ts";
import { EMPTY_TREE, type Rewrite, type RewritingCommand } from "./git-rewrite-targets.ts";
import { listRewrites } from "./git-rewrites.ts";
import { findSettingsRevert, listRestrictingFiles } from "./git-settings-reverts.ts";
import { findCommandRepository } from "./git-unnamed-changes.ts";

function listEarlierRuns(
  run: RunEffect,
  effects: readonly Effect[],
  gitDirectory: string,
  { fileSystem }: EvaluationContext,
): RunEffect[] {
  return listEarlierEffects(effects, effects.indexOf(run), run).filter(
    (effect): effect is RunEffect =>
      effect.kind === "run" &&
      effect.invocation.category === "needsRule" &&
      (effect.gitWorkingDirectories ?? []).some(
        (directory) =>
          findCommandRepository(effect, fileSystem.resolveRealPath("", directory), fileSystem)?.gitDirectory ===
          gitDirectory,
      ),
  );
}

function* listWritesInDirectory(
  run: RunEffect,
  directory: string,
  effects: readonly Effect[],
  context: EvaluationContext,
): CooperativeTask<PathEffect[]> {
  const { fileSystem } = context;
  const { root, gitDirectory } = findCommandRepository(run, directory, fileSystem) ?? {};
  if (root === undefined || gitDirectory === undefined) return [];
  const restrictingFiles = listRestrictingFiles(root, context);
  const hasWriteRules = mayRestrictWritesBelow(root, context);
  if (restrictingFiles.length === 0 && !hasWriteRules) return [];

  const resolver = new RevisionResolver({ root, gitDirectory }, context);
  const earlierRuns = listEarlierRuns(run, effects, gitDirectory, context);
  resolver.addConfigChanges([...earlierRuns, run]);
  yield* resolver.addRefChanges(earlierRuns);
  const indexPath = joinPath(gitDirectory, "index");
  const index = fileSystem.readGitIndex(indexPath) ?? undefined;
  // If HEAD cannot be read, the index approximates it, and vice versa.
  const headTree = getRootTree(resolver.reader.resolveCommit("HEAD")) ?? index?.root ?? EMPTY_TREE;
  const filters = new Map<Rewrite["pathspecs"], (path: string) => boolean>();
  const command: RewritingCommand = {
    run,
    earlierRuns,
    root,
    directory,
    resolver,
    headTree,
    index,
    indexTree: index?.root ?? headTree,
    indexMtimeMs: fileSystem.readTargetStats(indexPath)?.mtimeMs ?? 0,
    hasEntry: (path) => fileSystem.getType(fileSystem.resolveRealPath(path, directory)) !== undefined,
    readGitFile: (name) => fileSystem.readText(joinPath(gitDirectory, name))?.trim(),
    isSelected: ({ pathspecs }, path) =>
      filters.getOrInsertComputed(pathspecs, () => createPathspecFilter(pathspecs ?? [], root, directory))(path),
  };
  const rewrites = yield* listRewrites(command);
  const writes = hasWriteRules ? yield* listRestrictedWrites(rewrites, command, context) : [];
  for (const file of restrictingFiles) {
    const revert = yield* findSettingsRevert(file, rewrites, command);
    if (revert) writes.push(revert);
  }
  return writes;
}

/** `run` is one of `effects`, and satisfies `mayRewriteWorkTree`. */
export function* listWorkTreeWrites(
  run: RunEffect,
  effects: readonly Effect[],
  context: EvaluationContext,
): CooperativeTask<PathEffect[]> {
  const writes: PathEffect[] = [];
  for (const directory of run.gitWorkingDirectories ?? [])
    writes.push(
      ...(yield* listWritesInDirectory(run, context.fileSystem.resolveRealPath("", directory), effects, context)),
    );
  return writes;
}
