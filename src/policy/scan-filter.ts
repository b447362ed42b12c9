// Selects the files that a scan has to examine, by their paths alone, so that the selection can be cached.
import type { PathEffect } from "../effects/effects.ts";
import type { FileFilter } from "../files/file-system.ts";
import { getRelativePath, joinPath } from "../files/lexical-paths.ts";
import type { Restriction, RuleMatcher } from "../rules/matcher.ts";
import { BoundedCache } from "../util/bounded-cache.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { createPathQuery } from "./restrictions.ts";
import { mayHaveSecretContent } from "./secret-files.ts";

const MAX_FILTER_IDS = 32;

let nextId = 0;
const matcherIds = new WeakMap<RuleMatcher, number>();
const filterIds = new BoundedCache<string, number>(MAX_FILTER_IDS);

/** Selects the files under `effect` that may contain a secret, or that a rule with one of `behaviors` matches. */
export function createScanFilter(
  effect: PathEffect,
  behaviors: readonly Restriction[],
  context: EvaluationContext,
): FileFilter {
  const { lexicalPath, realPath } = effect;
  const isRestricted = (path: string) =>
    behaviors.some((behavior) => context.findPathRule(behavior, createPathQuery(effect, context, path)));
  const isRelevant = (path: string) =>
    mayHaveSecretContent(path, context.snapshot) ||
    isRestricted(path) ||
    (lexicalPath !== realPath && isRestricted(joinPath(lexicalPath, getRelativePath(realPath, path))));
  const key = JSON.stringify(listFilterInputs(effect, behaviors, context));
  const id = filterIds.get(key) ?? nextId++;
  filterIds.set(key, id);
  return { id, isRelevant };
}

/** Returns the inputs of `isRelevant` other than the file's path, for use as a cache key. */
function listFilterInputs(
  effect: PathEffect,
  behaviors: readonly Restriction[],
  context: EvaluationContext,
): unknown[] {
  const { home, cwd, projectRoot, settingsDirs, agentFolders } = context.snapshot;
  const ruleInputs = behaviors.map((behavior) => [
    behavior,
    createPathQuery(effect, context, ""),
    context.getRuleSymlinks(behavior, effect.kind),
    [home, cwd].map((anchor) => context.getPathVariants(anchor)),
    context.layeredRules
      .getLayers(behavior)
      .map((layer) => [
        matcherIds.getOrInsertComputed(layer.rules, () => nextId++),
        context.getPathVariants(layer.projectRoot ?? projectRoot),
      ]),
  ]);
  const aliasedRoot = effect.lexicalPath !== effect.realPath && [effect.lexicalPath, effect.realPath];
  return [home, settingsDirs, agentFolders, aliasedRoot, ruleInputs];
}
