// Converts a command's file uses to effects.
import type { PathEffect, RunEffect } from "../effects/effects.ts";
import type { Argument, FileUse } from "../effects/invocation.ts";
import { createKnownArgument, CWD_ARGUMENT } from "../programs/argument.ts";
import { AnalysisLimitError, type AnalysisPass, type ExecutionContext, MAX_EFFECTS } from "./analysis-pass.ts";
import { type PathUse, resolveCopyDestinations } from "./copy-destinations.ts";
import { getFullyListedDirectories, getFullyListedDirectory } from "./full-listings.ts";
import type { Location } from "./location.ts";
import { createPathEffects } from "./path-effects.ts";
import type { RecordedWrite } from "./write-log.ts";

export function addFileUses(
  uses: readonly FileUse[],
  command: RunEffect | undefined,
  location: Location,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  // Refuse before resolving any path: each path takes a system call, and a statement cannot yield.
  if (uses.length > MAX_EFFECTS) throw new AnalysisLimitError(`it names more than ${MAX_EFFECTS} paths`);
  const writes: RecordedWrite[] = [];
  for (const use of uses) {
    for (const { effect, createsSymlinks, origins = [], isDirectoryCopy = false } of resolveFileUse(
      use,
      command,
      location,
      pass,
    )) {
      effect.command = command;
      effect.span ??= command?.span;
      pass.addEffect(effect, context);
      const createsEntry =
        effect.access === "write" && (createsSymlinks || effect.walk || !pass.fileSystem.getType(effect.realPath));
      if (!createsEntry || context.isRemote) continue;
      const mayRunOutOfOrder = context.mayRunOutOfOrder === true || pass.hasBackgroundJob;
      writes.push({
        realPath: effect.realPath,
        span: use.path.span,
        createsSymlinks,
        origins,
        isDirectoryCopy,
        mayRunOutOfOrder,
      });
    }
  }
  for (const write of writes) pass.writeLog.writes.push(write);
}

function resolveFileUse(
  use: FileUse,
  command: RunEffect | undefined,
  location: Location,
  pass: AnalysisPass,
): PathUse[] {
  if (use.sources && use.path.kind !== "unknown") {
    // `cp` and `mv` create a symlink only if the source contains one; `ln` always creates a link.
    const createsSymlinks = command?.invocation.category !== "edits";
    return resolveCopyDestinations(use, use.sources, createsSymlinks, location, pass);
  }
  const access = use.access === "probe" ? "list" : use.access;
  const { walk } = use;
  const pathEffects = createPathEffects(
    access,
    use.path,
    location,
    pass,
    walk !== undefined,
    use.changesDirectoryEntry,
  );
  const effects = use.mayBeRevision
    ? pathEffects.filter(({ realPath }) => pass.fileSystem.getType(realPath))
    : pathEffects;
  for (const effect of effects) {
    effect.walk = walk;
    effect.printsNoContent = use.printsNoContent || use.access === "probe";
    effect.isDirectory = use.isDirectory;
    if (use.truncatesFile) effect.truncatesFile = true;
    effect.mayReplaceDirectory = walk !== undefined || use.isRepositoryPath || use.createsSymlinks;
  }
  // An unknown flag may be `-r`.
  const isUnfiltered = walk
    ? !walk.shouldSelect
    : command?.invocation.canonical.mayHaveUnknownFlags && !use.isRepositoryPath;
  if (access === "remove" && isUnfiltered) markFullRemovals(use.path, effects, walk !== undefined, location, pass);
  // These effects come first, so that the prompt reports them as its reason.
  if (access === "remove" && use.path.fullListings && command)
    effects.unshift(...createListingRemovalEffects(use, command, location, pass));
  return effects.map((effect) => ({ effect, createsSymlinks: use.createsSymlinks === true }));
}

function markFullRemovals(
  path: Argument,
  effects: PathEffect[],
  isRecursive: boolean,
  location: Location,
  pass: AnalysisPass,
): void {
  for (const effect of effects)
    effect.removesAllEntries = effect.certainty !== "unknown" && effect.discoveredBy === undefined;
  if (!isRecursive) return;
  for (const directory of getFullyListedDirectories(path))
    effects.push(...createFullRemovalEffects(createKnownArgument(directory, path), location, pass));
}

/** Returns effects for the directories whose entries are all removed through a loop or a listing. */
function createListingRemovalEffects(
  { path, walk }: FileUse,
  { invocation }: RunEffect,
  location: Location,
  pass: AnalysisPass,
) {
  // A loop that renames or archives each entry loses no data.
  if (walk?.shouldSelect || invocation.files.some(({ access }) => access === "read")) return [];
  return (path.fullListings ?? []).flatMap(({ pattern, directories, isRecursive }) => {
    const directory = getFullyListedDirectory(pattern);
    if (directory === undefined || !(walk || (isRecursive && invocation.canonical.path[0] === "rm"))) return [];
    const sources = directories.map((source) => pass.fileSystem.resolveRealPath(source));
    return createFullRemovalEffects(createKnownArgument(directory, path), location, pass).filter(({ realPath }) =>
      sources.includes(realPath),
    );
  });
}

/**
 * Tells the guards that every entry of `directories` is removed, although the other effects name the entries
 * individually.
 */
export function addFullRemovalEffects(
  directories: readonly Argument[],
  location: Location,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  for (const directory of directories.length > 0 ? directories : [CWD_ARGUMENT]) {
    if (directory.kind === "known")
      for (const effect of createFullRemovalEffects(directory, location, pass)) pass.addEffect(effect, context);
  }
}

function createFullRemovalEffects(directory: Argument, location: Location, pass: AnalysisPass): PathEffect[] {
  return createPathEffects("remove", directory, location, pass).map((effect) => ({
    ...effect,
    removesAllEntries: true,
    mayReplaceDirectory: true,
    isRestrictionOnly: true,
  }));
}
