// Scans the directory of a recursive access for restricted or secret files, so that a call needs approval only if it
// accesses such a file.
import { type Effect, isPathEffect, type OpaqueEffect, type PathEffect } from "../effects/effects.ts";
import type { EntryType } from "../files/file-system.ts";
import { getRelativePath, isWithin, joinPath } from "../files/lexical-paths.ts";
import { walkTree } from "../files/walk.ts";
import { createKnownArgument } from "../programs/argument.ts";
import { describeCommand } from "../programs/describe.ts";
import type { Restriction } from "../rules/matcher.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { formatEffectPath } from "./format-reason.ts";
import { addGitOutputEffects } from "./git-output.ts";
import { mayRewriteWorkTree } from "./git-rewrites.ts";
import { listUntrackedRemovals } from "./git-untracked-removals.ts";
import { listWorkTreeWrites } from "./git-work-tree-writes.ts";
import { isAutoExecutedPath, isInDependencyDirectory, isSettingsFile } from "./guarded-paths.ts";
import { createPathQuery } from "./restrictions.ts";
import { createScanFilter } from "./scan-filter.ts";
import { hasSecretContent } from "./secret-files.ts";
import { checkSkippedPaths } from "./skipped-paths.ts";

/** After this many restricted or guarded descendants, the scan stops and counts as incomplete. */
const MAX_DESCENDANT_EFFECTS = 100;
const MAX_DENIED_DESCENDANTS = 3;
/** If `unfinishedDirectories` is longer than this, the whole root of an incomplete scan is treated as unchecked. */
const MAX_UNFINISHED_DIRECTORIES = 500;

/** Returns `effects`, each followed by effects for its descendants that a rule or guard applies to. */
export function* expandRecursiveEffects(callEffects: Effect[], context: EvaluationContext): CooperativeTask<Effect[]> {
  const effects = callEffects.some(isGitCommand) ? yield* addGitEffects(callEffects, context) : callEffects;
  if (!effects.some(needsExpansion)) return effects;
  const expandedEffects: Effect[] = [];
  const scannedWalks = new Map<string, PathEffect["walk"]>();
  for (const effect of effects) {
    expandedEffects.push(
      effect.kind === "opaque" && effect.skippedPaths ? yield* checkSkippedPaths(effect, effects, context) : effect,
    );
    if (!isPathEffect(effect) || !effect.walk || effect.certainty === "unknown") continue;
    const key = `${effect.access} ${effect.realPath} ${effect.copiedFrom}`;
    if (
      scannedWalks.get(key) === effect.walk ||
      context.fileSystem.getType(effect.copiedFrom ?? effect.realPath) !== "directory"
    )
      continue;
    if (scannedWalks.size > 0) yield;
    scannedWalks.set(key, effect.walk);
    expandedEffects.push(...(yield* scanDescendants(effect, context)));
  }
  return expandedEffects;
}

/** Adds the files that git commands print, revert or remove without naming them. */
function* addGitEffects(effects: Effect[], context: EvaluationContext): CooperativeTask<Effect[]> {
  let allEffects = yield* addGitOutputEffects(effects, context);
  for (const effect of effects) {
    if (effect.kind !== "run") continue;
    if (mayRewriteWorkTree(effect))
      allEffects = [...allEffects, ...(yield* listWorkTreeWrites(effect, effects, context))];
    for (const { scan, settingsRemovals } of listUntrackedRemovals(effect, context))
      allEffects = [...allEffects, ...settingsRemovals, ...(yield* scanDescendants(scan, context))];
  }
  return allEffects;
}

function isGitCommand(effect: Effect): boolean {
  return effect.kind === "run" && effect.gitWorkingDirectories !== undefined;
}

function needsExpansion(effect: Effect): boolean {
  return effect.kind === "opaque"
    ? effect.skippedPaths !== undefined
    : isPathEffect(effect) && effect.walk !== undefined;
}

function* scanDescendants(effect: PathEffect, context: EvaluationContext): CooperativeTask<Effect[]> {
  const { walk = {}, copiedFrom, access } = effect;
  const { projectRoot } = context.snapshot;
  const mayMatchBelow = (behavior: Restriction, path: string) =>
    context.mayMatchBelow(behavior, createPathQuery(effect, context, path));
  const mayRestrictDescendants = (behavior: Restriction, lexicalPath: string, realPath: string) =>
    access !== "list" &&
    (mayMatchBelow(behavior, realPath) || (lexicalPath !== realPath && mayMatchBelow(behavior, lexicalPath)));
  // A traversal that follows symlinks may access any restricted path.
  const mayEscapeDirectory = walk.followsSymlinks === true && access !== "list";
  const behaviors = (["deny", "ask"] as const).filter(
    (behavior) =>
      context.hasPathRules(behavior, effect.kind) &&
      (mayEscapeDirectory || mayRestrictDescendants(behavior, effect.lexicalPath, effect.realPath)),
  );
  const isDependency =
    isWithin(effect.realPath, projectRoot) && isInDependencyDirectory(getRelativePath(projectRoot, effect.realPath));
  const mayPrintSecrets = access === "read" && !effect.printsNoContent && !context.isBypassActive && !isDependency;
  // Scanning `/` takes many seconds, and it always contains secrets.
  const assumesSecrets = mayPrintSecrets && effect.realPath === "/" && walk.maxDepth === undefined;
  const shouldCheckSecrets = mayPrintSecrets && !assumesSecrets;
  const needsFullScan = walk.followsSymlinks === true || copiedFrom !== undefined;
  const descendantEffects: Effect[] = assumesSecrets ? [createRootSearchEffect(effect)] : [];
  if (behaviors.length === 0 && !shouldCheckSecrets && !needsFullScan) return descendantEffects;

  let deniedCount = 0;
  const isGuarded = (path: string, realPath: string, type: EntryType) =>
    copiedFrom === undefined
      ? shouldCheckSecrets &&
        type !== "directory" &&
        hasSecretContent(realPath, context.snapshot, context.fileSystem, { isUnnamed: true }) &&
        !isInDependencyDirectory(path)
      : (isSettingsFile(realPath, context.snapshot) || isAutoExecutedPath(realPath, context.snapshot)) &&
        !isInDependencyDirectory(path.replace(/(^|\/)\.git\b/, "$1"));
  const matchesRestriction = (behavior: Restriction, path: string) =>
    context.findPathRule(behavior, createPathQuery(effect, context, path)) !== undefined;
  const visitEntry = (path: string, entryRealPath: string, type: EntryType) => {
    // The target of a symlink is not accessed unless the symlink is followed.
    if (type === "link" && !walk.followsSymlinks && access === "read") return true;
    const lexicalPath = joinPath(effect.lexicalPath, path);
    const realPath =
      copiedFrom === undefined ? entryRealPath : context.fileSystem.resolveRealPath(path, effect.realPath);
    const isOutsideRoot =
      needsFullScan && (type === "link" || copiedFrom !== undefined) && !isWithin(realPath, effect.realPath);
    const isAccessed = type !== "directory" || access !== "read";
    const behavior = isAccessed
      ? behaviors.find(
          (candidate) =>
            matchesRestriction(candidate, realPath) ||
            (lexicalPath !== realPath && matchesRestriction(candidate, lexicalPath)),
        )
      : undefined;
    if (behavior || isOutsideRoot || isGuarded(path, realPath, type))
      descendantEffects.push({
        ...effect,
        lexicalPath,
        realPath,
        walk: undefined,
        removesAllEntries: false,
        mayReplaceDirectory: effect.mayReplaceDirectory && copiedFrom !== undefined,
        discoveredBy: "traversal",
      });
    if (behavior === "deny") deniedCount++;
    return deniedCount < MAX_DENIED_DESCENDANTS && descendantEffects.length < MAX_DESCENDANT_EFFECTS;
  };
  const shouldEnter = (path: string, realPath: string) =>
    needsFullScan ||
    (shouldCheckSecrets && !isInDependencyDirectory(path)) ||
    behaviors.some((behavior) => mayRestrictDescendants(behavior, joinPath(effect.lexicalPath, path), realPath));
  const unfinishedDirectories: string[] = [];
  const isComplete = yield* walkTree(context.fileSystem, copiedFrom ?? effect.realPath, walk, {
    filter: needsFullScan ? undefined : createScanFilter(effect, behaviors, context),
    visitEntry,
    shouldEnter,
    skipDirectory: (path, realPath) => unfinishedDirectories.push(realPath, joinPath(effect.lexicalPath, path)),
  });
  if (isComplete || deniedCount > 0) return descendantEffects;
  const exclusions = new Map<string, boolean>();
  const isExcludedName = (pattern: string) =>
    exclusions.getOrInsertComputed(pattern, () =>
      [false, true].every((isDirectory) => excludesName(effect, pattern, isDirectory)),
    );
  const mayMatchUnchecked = (candidate: Restriction, paths: string[]) =>
    paths.some((path) =>
      context.mayMatchBelow(candidate, { ...createPathQuery(effect, context, path), isExcludedName }),
    );
  const uncheckedPaths =
    unfinishedDirectories.length > MAX_UNFINISHED_DIRECTORIES
      ? [effect.realPath, effect.lexicalPath]
      : unfinishedDirectories;
  const behavior = behaviors.find((candidate) => needsFullScan || mayMatchUnchecked(candidate, uncheckedPaths));
  const possibleRestriction = behavior ?? (shouldCheckSecrets ? "secret" : undefined);
  if (possibleRestriction || needsFullScan)
    descendantEffects.push(createIncompleteScanEffect(effect, possibleRestriction, context));
  return descendantEffects;
}

/** Whether the command has the flag that excludes entries named `pattern`. A path rule matches directories too. */
function excludesName({ walk, command }: PathEffect, pattern: string, isDirectory: boolean): boolean {
  const exclusion = walk?.getExclusionArguments?.(pattern, isDirectory);
  const [program] = command?.words ?? [];
  if (!exclusion || !program || walk?.shouldSelect?.(pattern, pattern, "file") !== false) return false;
  const [expected] = describeCommand([program, ...exclusion.map((text) => createKnownArgument(text))]).canonical.flags;
  const flags = command?.invocation.canonical.flags ?? [];
  const index = flags.findLastIndex(({ name, value }) => name === expected?.name && value === expected.value);
  // A later inclusion flag may override the exclusion.
  const isInclusion = ({ name, value }: (typeof flags)[number]) =>
    /include|glob|^-g$/.test(name) && !value?.startsWith("!");
  return index >= 0 && !flags.slice(index).some(isInclusion);
}

function createRootSearchEffect({ span, command }: PathEffect): OpaqueEffect {
  return { kind: "opaque", reason: "it searches the whole file system", possibleRestriction: "secret", span, command };
}

function createIncompleteScanEffect(
  effect: PathEffect,
  possibleRestriction: OpaqueEffect["possibleRestriction"],
  context: EvaluationContext,
): OpaqueEffect {
  const targetDescriptions = {
    deny: "denied files",
    ask: "files that need approval",
    secret: "secret files",
    symlinks: "symlinks with outside targets",
  };
  const reason = `the scan of directory ${formatEffectPath(effect, context)} reached its limit before all entries were checked for ${targetDescriptions[possibleRestriction ?? "symlinks"]}`;
  return { kind: "opaque", reason, possibleRestriction, span: effect.span, command: effect.command };
}
