// The data that one effect would lose, and the summary of all losses of a call.
import type { DataLoss } from "../../../protocol/decision.ts";
import type { Effect, RunEffect } from "../../effects/effects.ts";
import { getDirname } from "../../files/lexical-paths.ts";

export interface EffectLoss {
  /** `recoverable` only if a checkpoint is known to contain the data. */
  class: DataLoss["class"];
  description: string;
  /** The directory whose checkpoint contains the data. */
  directory?: string | undefined;
  path?: string | undefined;
  /** The text that a wildcard rule must contain. Undefined for an ordinary edit, which any approval covers. */
  triggers: readonly string[] | undefined;
  isTriggeredByStdin?: boolean | undefined;
}

const MAX_DESCRIPTIONS = 3;
const MAX_PATHS = 100;

/** Keyed by effect, because each prompt option re-evaluates the same effects in a new context. */
const lossesByEffect = new WeakMap<Effect, readonly EffectLoss[]>();
const destructiveCommands = new WeakSet<RunEffect>();

export function getOwningCommand(effect: Effect): RunEffect | undefined {
  if (effect.kind === "tool") return undefined;
  return effect.kind === "run" ? effect : effect.command;
}

export function recordLosses(effect: Effect, losses: readonly EffectLoss[]): void {
  if (losses.length === 0) return;
  lossesByEffect.set(effect, losses);
  if (losses.every(({ triggers }) => !triggers)) return;
  for (let run = getOwningCommand(effect); run; run = run.parent?.command) destructiveCommands.add(run);
}

export function getLosses(effect: Effect): readonly EffectLoss[] | undefined {
  return lossesByEffect.get(effect);
}

/** Whether `run`, or a command that it starts, loses data in a way that needs consent. */
export function isDestructiveCommand(run: RunEffect): boolean {
  return destructiveCommands.has(run);
}

export function formatLossDescription(losses: readonly EffectLoss[]): string {
  const sortedLosses = losses.toSorted((a, b) => Number(a.class === "recoverable") - Number(b.class === "recoverable"));
  const descriptions = [...new Set(sortedLosses.map(({ description }) => description))];
  const omittedCount = descriptions.length - MAX_DESCRIPTIONS;
  return descriptions.slice(0, MAX_DESCRIPTIONS).join("; ") + (omittedCount > 0 ? `; and ${omittedCount} more` : "");
}

export function summarizeLosses(
  losses: readonly EffectLoss[],
  requiresCheckpoint: boolean,
  canTakeCheckpoint: boolean,
): DataLoss {
  const listUnique = (values: (string | undefined)[]) => [...new Set(values)].filter((value) => value !== undefined);
  const checkpointableLosses = canTakeCheckpoint ? losses : [];
  const paths = listUnique(checkpointableLosses.map(({ path }) => path));
  return {
    class: canTakeCheckpoint && losses.every((loss) => loss.class === "recoverable") ? "recoverable" : "irreversible",
    description: formatLossDescription(losses),
    directories: listUnique(checkpointableLosses.map(({ directory }) => directory)),
    paths: paths.length > MAX_PATHS ? listUnique(paths.map(getDirname)) : paths,
    requiresCheckpoint: requiresCheckpoint && canTakeCheckpoint,
  };
}
