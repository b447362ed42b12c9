// Selects the denied or secret files among those that a git command prints.
import type { Effect } from "../effects/effects.ts";
import { isModified } from "../files/git/changes.ts";
import type { GitIndex } from "../files/git/index-file.ts";
import { isWithin, joinPath } from "../files/lexical-paths.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import type { PrintedPaths } from "./git-changes.ts";
import { isInDependencyDirectory } from "./guarded-paths.ts";
import { hasSecretContent, isSecretConfigText, mayHaveSecretContent } from "./secret-files.ts";

type Access = "read" | "write";

const MAX_REPORTED_FILES = 20;
const PATHS_PER_YIELD = 200;

/** Caches the tracked paths that may be restricted or secret. An entry is valid while `dependencies` are unchanged. */
const candidateCaches: Record<Access, WeakMap<GitIndex, { dependencies: unknown[]; paths: string[] }>> = {
  read: new WeakMap(),
  write: new WeakMap(),
};

/** Returns the behaviors, of `deny` and `ask`, that have path rules for `access`. */
export function listRestrictions(context: EvaluationContext, access: Access = "read") {
  return (["deny", "ask"] as const).filter((behavior) => context.hasPathRules(behavior, access));
}

export function findRestriction(realPath: string, context: EvaluationContext, access: Access = "read") {
  const query = { access, tool: access === "read" ? "Read" : "Write", path: realPath };
  return listRestrictions(context, access).find((behavior) => context.findPathRule(behavior, query));
}

export function* listTrackedCandidates(
  index: GitIndex,
  root: string,
  context: EvaluationContext,
  access: Access,
): CooperativeTask<string[]> {
  const { snapshot } = context;
  const ruleDependencies = listRestrictions(context, access).flatMap((behavior) => [
    JSON.stringify(context.getRuleSymlinks(behavior, access)),
    ...[snapshot.cwd, snapshot.projectRoot].flatMap((directory) => context.getPathVariants(directory)),
    ...context.layeredRules.getLayers(behavior).flatMap(({ rules, projectRoot }) => [rules, projectRoot]),
  ]);
  const dependencies = [root, snapshot.home, JSON.stringify(snapshot.agentFolders), ...ruleDependencies];
  const cached = candidateCaches[access].get(index);
  const isCacheValid =
    cached?.dependencies.length === dependencies.length &&
    cached.dependencies.every((value, position) => value === dependencies[position]);
  if (isCacheValid) return cached.paths;
  const paths: string[] = [];
  let pathCount = 0;
  for (const path of index.files.keys()) {
    if (++pathCount % PATHS_PER_YIELD === 0) yield;
    const realPath = joinPath(root, path);
    if ((access === "read" && mayHaveSecretContent(realPath, snapshot)) || findRestriction(realPath, context, access))
      paths.push(path);
  }
  candidateCaches[access].set(index, { dependencies, paths });
  return paths;
}

/** Returns the restricted or secret printed paths. `hasSecretInGitHistory`: only an earlier version is secret. */
export function* selectRestrictedPaths(
  { root, earlierEffects }: { root: string; earlierEffects: readonly Effect[] },
  printed: PrintedPaths,
  index: GitIndex | undefined,
  isSelected: (path: string) => boolean,
  context: EvaluationContext,
): CooperativeTask<{ path: string; hasSecretInGitHistory: boolean }[]> {
  const { fileSystem, snapshot } = context;
  const writtenPaths = earlierEffects.flatMap((effect) => (effect.kind === "write" ? effect.realPath : []));
  const isPrinted = (path: string, realPath: string) => {
    const entry = index?.files.get(path);
    if (printed.paths.has(path) || printed.trackedFiles === "all" || !entry) return true;
    return (
      writtenPaths.some((writtenPath) => isWithin(realPath, writtenPath)) || isModified(fileSystem, realPath, entry)
    );
  };
  const trackedPaths =
    index && printed.trackedFiles !== "none" ? yield* listTrackedCandidates(index, root, context, "read") : [];
  const deniedPaths = new Set<string>();
  const otherPaths = new Set<string>();
  const formerSecretPaths = new Set<string>();
  let pathCount = 0;
  for (const path of [...printed.paths, ...trackedPaths]) {
    if (++pathCount % PATHS_PER_YIELD === 0) yield;
    const realPath = joinPath(root, path);
    const behavior = findRestriction(realPath, context);
    const mayBeSecret =
      !context.isBypassActive && mayHaveSecretContent(realPath, snapshot) && !isInDependencyDirectory(path);
    if ((!behavior && !mayBeSecret) || !isSelected(path) || !isPrinted(path, realPath)) continue;
    if (!behavior && !hasSecretContent(realPath, snapshot, fileSystem, { isUnnamed: true })) {
      // A patch also prints a credential that has since been removed from the file.
      if (yield* printed.hasVersion(path, (text) => isSecretConfigText(realPath, text))) formerSecretPaths.add(path);
      continue;
    }
    (behavior === "deny" ? deniedPaths : otherPaths).add(path);
    if (deniedPaths.size >= MAX_REPORTED_FILES) break;
  }
  return [...deniedPaths, ...otherPaths, ...formerSecretPaths]
    .slice(0, MAX_REPORTED_FILES)
    .map((path) => ({ path, hasSecretInGitHistory: formerSecretPaths.has(path) }));
}
