// Entry point of the shell analysis: converts command text to effects.
import { type Effect, isPathEffect } from "../effects/effects.ts";
import type { FileSystem } from "../files/file-system.ts";
import type { UserDirectories } from "../files/git/repository.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import { AnalysisLimitError, AnalysisPass, TOP_LEVEL_CONTEXT } from "./analysis-pass.ts";
import { ListingCache } from "./listings.ts";
import type { Location } from "./location.ts";
import { checkRewrittenConfigFiles } from "./project-config.ts";
import { createShellState } from "./state.ts";
import { analyzeSequence, analyzeStatement } from "./statements.ts";
import type { Statement } from "./syntax/ast.ts";
import { parseShell } from "./syntax/parse.ts";
import { type RecordedWrite, WriteLog } from "./write-log.ts";

/** Commands up to this length do not yield before a pass, so that ordinary calls are answered in arrival order. */
const LONG_COMMAND_LENGTH = 2000;
const MAX_PASSES = 4;

interface AnalysisInput {
  tree: Statement;
  isLong: boolean;
  location: Location;
  user: UserDirectories;
  fileSystem: FileSystem;
}

export function* analyzeShellCommand(
  text: string,
  location: Location,
  user: UserDirectories,
  fileSystem: FileSystem,
): CooperativeTask<Effect[]> {
  const input = { tree: parseShell(text), isLong: text.length > LONG_COMMAND_LENGTH, location, user, fileSystem };
  const { effects, hasDefaultValues } = yield* runAnalysisPasses(input, false);
  if (!hasDefaultValues || effects.some(isLimitEffect)) return effects;
  // `cat "${file:-.env}"` is opaque, but rules and guards also check the effects that result from the default value.
  const defaultValueEffects = (yield* runAnalysisPasses(input, true)).effects;
  const seenKeys = new Set(effects.map(getEffectKey));
  for (const effect of defaultValueEffects) {
    if (seenKeys.has(getEffectKey(effect))) continue;
    if (isPathEffect(effect) && !effect.isRestrictionOnly) effect.isFromParameterDefault = true;
    effect.isRestrictionOnly = true;
    effects.push(effect);
  }
  return effects;
}

const isLimitEffect = (effect: Effect) => effect.kind === "opaque" && effect.exceedsLimit;

function getEffectKey(effect: Effect): string {
  if (isPathEffect(effect))
    return `${effect.span?.start} ${effect.access} ${effect.removesAllEntries} ${effect.walk !== undefined} ${effect.lexicalPath} ${effect.realPath}`;
  if (effect.kind === "run") return `run ${effect.text}`;
  return effect.kind === "fetch" ? `fetch ${effect.host}` : `${effect.kind} ${"reason" in effect && effect.reason}`;
}

/**
 * Repeats the analysis when a pass finds information that earlier commands depend on: a write that may precede them, or
 * a listing too long to complete synchronously.
 */
function* runAnalysisPasses(
  { tree, isLong, location, user, fileSystem }: AnalysisInput,
  usesDefaultValues: boolean,
): CooperativeTask<AnalysisPass> {
  const listings = new ListingCache(fileSystem);
  let previousPassWrites: RecordedWrite[] = [];
  for (let passCount = 1; ; passCount++) {
    if (isLong || usesDefaultValues) yield;
    const pass = new AnalysisPass(fileSystem, user, new WriteLog(previousPassWrites), listings, analyzeStatement);
    if (usesDefaultValues) pass.defaultValues = new Map();
    const { effects } = pass;
    try {
      const state = createShellState(location);
      if (tree.kind === "sequence") yield* analyzeSequence(tree, state, TOP_LEVEL_CONTEXT, pass);
      else analyzeStatement(tree, state, TOP_LEVEL_CONTEXT, pass);
    } catch (error) {
      if (!(error instanceof AnalysisLimitError)) throw error;
      effects.push({ kind: "opaque", reason: error.message, exceedsLimit: true });
      return pass;
    }
    checkRewrittenConfigFiles(effects, fileSystem);
    if (listings.skippedPaths.size > 0)
      effects.push({
        kind: "opaque",
        reason: "it matches too many paths to check individually",
        skippedPaths: [...listings.skippedPaths.values()],
        isRestrictionOnly: true,
      });
    const unorderedWrites = pass.writeLog.writes.filter((write) => write.mayRunOutOfOrder);
    const hasNewWrites = unorderedWrites.length > previousPassWrites.length;
    if (!(hasNewWrites || listings.hasPendingTasks)) return pass;
    if (passCount === MAX_PASSES) {
      effects.push({ kind: "opaque", reason: "what it reads depends on what it writes" });
      return pass;
    }
    if (hasNewWrites) previousPassWrites = unorderedWrites;
    yield* listings.finishPendingTasks();
  }
}
