// Records the data that each effect of a call would lose. It runs before the checks, because it may scan directories.
import type { Effect } from "../../effects/effects.ts";
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { findCommandLosses } from "./command-losses.ts";
import { type EffectLoss, recordLosses } from "./effect-loss.ts";
import { PathLossFinder } from "./path-losses.ts";

const EFFECTS_PER_YIELD = 20;

export function mayLoseData(effect: Effect): boolean {
  if (effect.kind === "run") return effect.invocation.destructiveForms !== undefined;
  // `rm directory/*` has an effect per entry; its restriction-only effect on `directory` exists only for the guards.
  return effect.kind === "write" && !(effect.isRestrictionOnly && effect.removesAllEntries && !effect.walk);
}

/** Returns the losses of all `effects`. */
export function* findLosses(effects: readonly Effect[], context: EvaluationContext): CooperativeTask<EffectLoss[]> {
  const pathLossFinder = new PathLossFinder(effects, context);
  const allLosses: EffectLoss[] = [];
  for (const [index, effect] of effects.filter(mayLoseData).entries()) {
    if ((index + 1) % EFFECTS_PER_YIELD === 0) yield;
    const pathLoss = effect.kind === "write" ? yield* pathLossFinder.findLoss(effect) : undefined;
    const losses = effect.kind === "run" ? yield* findCommandLosses(effect, pathLossFinder, context) : [];
    if (pathLoss) losses.push(pathLoss);
    recordLosses(effect, losses);
    allLosses.push(...losses);
  }
  return allLosses;
}
