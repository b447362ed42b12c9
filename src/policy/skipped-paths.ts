// Checks a glob or listing with too many paths to analyze individually: whether a deny or ask rule may match any.
import { type Effect, isPathEffect, type OpaqueEffect, type SkippedPaths } from "../effects/effects.ts";
import type { EntryType } from "../files/file-system.ts";
import { joinPath } from "../files/lexical-paths.ts";
import { walkTree } from "../files/walk.ts";
import type { PathQuery, Restriction } from "../rules/matcher.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";

type Access = Pick<PathQuery, "access" | "tool">;

const READ_ACCESS: Access = { access: "read", tool: "Read" };
const WRITE_ACCESSES: Access[] = [
  { access: "write", tool: "Write" },
  { access: "write", tool: "Delete" },
];

function mayWriteUnknownPath(effect: Effect): boolean {
  if (effect.kind !== "run") return effect.kind === "write" && effect.certainty === "unknown";
  const { category } = effect.invocation;
  return category !== "readOnly" && category !== "wrapper" && effect.words.some(({ kind }) => kind === "unknown");
}

/** `isRecursive`: the command may also access the descendants of each path. */
function* mayIncludeRestrictedPath(
  { root, walk }: SkippedPaths,
  behavior: Restriction,
  accesses: Access[],
  isRecursive: boolean,
  context: EvaluationContext,
): CooperativeTask<boolean> {
  const { fileSystem } = context;
  const isRestricted = (path: string) => accesses.some((access) => context.findPathRule(behavior, { ...access, path }));
  const mayMatchBelow = (path: string) =>
    accesses.some((access) => context.mayMatchBelow(behavior, { ...access, path }));
  if (!walk || isRestricted(root)) return mayMatchBelow(root) || isRestricted(root);
  const selectedDirectories: string[] = [];
  let hasRestrictedPath = false;
  const visitEntry = (path: string, realPath: string, type: EntryType) => {
    const lexicalPath = joinPath(root, path);
    // The listing does not follow a symlink, but the command that receives its path does.
    const target = type === "link" ? fileSystem.resolveRealPath(realPath) : realPath;
    hasRestrictedPath = isRestricted(target) || (lexicalPath !== target && isRestricted(lexicalPath));
    const isDirectory = type === "directory" || (type === "link" && fileSystem.getType(target) === "directory");
    if (isRecursive && isDirectory && mayMatchBelow(target)) selectedDirectories.push(target);
    return !hasRestrictedPath;
  };
  if (!(yield* walkTree(fileSystem, root, walk, { visitEntry }))) return hasRestrictedPath || mayMatchBelow(root);
  const scannedDirectories = new Set<string>();
  for (const directory of selectedDirectories) {
    if (scannedDirectories.has(directory)) continue;
    const isComplete = yield* walkTree(
      fileSystem,
      directory,
      {},
      {
        visitEntry: (_, realPath) => !isRestricted(realPath),
        shouldEnter: (_, realPath) => scannedDirectories.add(realPath) && mayMatchBelow(realPath),
      },
    );
    if (!isComplete) return true;
  }
  return false;
}

/** Returns `effect` with `possibleRestriction` set to the strictest restriction on its skipped paths. */
export function* checkSkippedPaths(
  effect: OpaqueEffect,
  callEffects: readonly Effect[],
  context: EvaluationContext,
): CooperativeTask<OpaqueEffect> {
  const mayWrite = callEffects.some(mayWriteUnknownPath);
  const isRecursive =
    mayWrite || callEffects.some((other) => isPathEffect(other) && other.certainty === "unknown" && other.walk);
  for (const behavior of ["deny", "ask"] as const) {
    const accesses = [READ_ACCESS, ...(mayWrite ? WRITE_ACCESSES : [])].filter(({ access }) =>
      context.hasPathRules(behavior, access),
    );
    for (const skipped of accesses.length > 0 ? (effect.skippedPaths ?? []) : []) {
      if (yield* mayIncludeRestrictedPath(skipped, behavior, accesses, isRecursive, context))
        return {
          ...effect,
          reason: `${effect.reason}, and a rule may apply to one of them`,
          possibleRestriction: behavior,
        };
    }
  }
  return effect;
}
