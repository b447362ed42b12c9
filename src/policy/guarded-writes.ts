// Detects writes to settings files and automatically executed files, including writes through symlinks.
import { matchesEitherPath, type PathEffect } from "../effects/effects.ts";
import { findHooksDirectory } from "../files/git/repository.ts";
import { getBasename, getRelativePath, isWithin } from "../files/lexical-paths.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { isAutoExecutedPath, isSettingsDirectory, isSettingsFile } from "./guarded-paths.ts";

/** These files are often symlinks into a dotfiles repository, where the targets have different names. */
const SYMLINKED_SETTINGS_FILES = [
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".codex/config.toml",
  ".codex/hooks.json",
  ".gemini/settings.json",
  ".qwen/settings.json",
  ".cursor/hooks.json",
];
const SYMLINKED_STARTUP_FILES = [
  ".bashrc",
  ".bash_profile",
  ".profile",
  ".zshrc",
  ".zshenv",
  ".zprofile",
  ".gitconfig",
];

function isSymlinkTarget(
  names: readonly string[],
  directory: string,
  { realPath }: PathEffect,
  { fileSystem }: EvaluationContext,
): boolean {
  return names.some((name) => fileSystem.resolveRealPath(name, directory) === realPath);
}

export function modifiesSettings(effect: PathEffect, context: EvaluationContext): boolean {
  const { snapshot } = context;
  const { permdOwnedPaths, home, projectRoot } = snapshot;
  const isSettings = (path: string) =>
    isSettingsFile(path, snapshot) || (effect.mayReplaceDirectory === true && isSettingsDirectory(path, snapshot));
  if (matchesEitherPath(effect, isSettings)) return true;
  if (
    /\.(?:jsonc?|toml)$/.test(effect.realPath) &&
    [home, projectRoot].some((directory) => isSymlinkTarget(SYMLINKED_SETTINGS_FILES, directory, effect, context))
  )
    return true;
  return permdOwnedPaths.some((path) =>
    [path, context.fileSystem.resolveRealPath(path)].some(
      (permdPath) => isWithin(effect.realPath, permdPath) || isRemovedRecursively(permdPath, effect, context),
    ),
  );
}

function isRemovedRecursively(
  path: string,
  { access, walk, realPath }: PathEffect,
  { fileSystem }: EvaluationContext,
): boolean {
  if (access !== "remove" || !walk || !isWithin(path, realPath) || !fileSystem.getType(path)) return false;
  return walk.shouldSelect?.(getBasename(path), getRelativePath(realPath, path), "file") ?? true;
}

export function modifiesAutoExecutedFile(effect: PathEffect, context: EvaluationContext): boolean {
  const { home, cwd } = context.snapshot;
  if (matchesEitherPath(effect, (path) => isAutoExecutedPath(path, context.snapshot))) return true;
  if (
    context.fileSystem.getType(effect.realPath) === "file" &&
    isSymlinkTarget(SYMLINKED_STARTUP_FILES, home, effect, context)
  )
    return true;
  const hooksDirectory = findHooksDirectory(context.fileSystem, context.fileSystem.resolveRealPath("", cwd), home);
  return hooksDirectory !== undefined && isWithin(effect.realPath, hooksDirectory);
}
