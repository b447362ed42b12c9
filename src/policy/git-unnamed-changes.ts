// Describes changes that a git command makes to files that its arguments do not name.
import { createPathEffect, type PathEffect, type RunEffect } from "../effects/effects.ts";
import { type FileSystem, resolveEntryPath } from "../files/file-system.ts";
import { findRepository, type Repository, resolveGitDirectory } from "../files/git/repository.ts";
import { isWithin } from "../files/lexical-paths.ts";
import type { EvaluationContext } from "./evaluation-context.ts";

/** Returns the repository that `run` uses in the real directory `directory`. */
export function findCommandRepository(
  run: RunEffect,
  directory: string,
  fileSystem: FileSystem,
): Repository | undefined {
  const { repository, canonical } = run.invocation;
  const gitPath = repository?.gitDirectory?.text;
  const found =
    gitPath === undefined
      ? findRepository(fileSystem, directory)
      : {
          root: directory,
          gitDirectory: resolveGitDirectory(fileSystem, fileSystem.resolveRealPath(gitPath, directory)),
        };
  const workTree = canonical.flags.findLast(({ name }) => name === "--work-tree")?.value;
  return found && workTree !== undefined ? { ...found, root: fileSystem.resolveRealPath(workTree, directory) } : found;
}

/** Returns the existing active settings files below `root`, and the targets of those that are symlinks. */
export function listSettingsFiles(root: string, { snapshot, fileSystem }: EvaluationContext): string[] {
  return snapshot.permdOwnedPaths
    .map((path) => resolveEntryPath(path, "/", fileSystem))
    .flatMap((path) => (fileSystem.getType(path) === "link" ? [path, fileSystem.resolveRealPath(path)] : path))
    .filter((path) => isWithin(path, root) && /^(?:file|link)$/.test(fileSystem.getType(path) ?? ""));
}

/**
 * Creates a change to `path` by `run`, to which only deny rules, ask rules and hard guards apply. `advice` is appended
 * to the verdict's reason.
 */
export function createUnnamedChange(
  access: "write" | "remove",
  path: string,
  run: RunEffect,
  advice?: string,
): PathEffect {
  return {
    ...createPathEffect(access, { lexicalPath: path, realPath: path, certainty: "certain" }, run.span),
    command: run,
    isRestrictionOnly: true,
    packageScript: run.packageScript,
    gitExclusionAdvice: advice,
  };
}
