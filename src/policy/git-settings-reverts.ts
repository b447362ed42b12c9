// Finds the settings files from which a git command removes deny or ask rules without naming the file.
import type { PathEffect } from "../effects/effects.ts";
import { findTreeEntry } from "../files/git/changes.ts";
import { isSymlink, type TreeEntry } from "../files/git/index-file.ts";
import { findNodesAtPath, getStringValue, parseJsonTree } from "../files/json/document.ts";
import { getRelativePath } from "../files/lexical-paths.ts";
import { formatExcerpt } from "../programs/argument.ts";
import { getRuleIdentity } from "../text/rule-identity.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { formatRewriteAdvice, type Rewrite, type RewritingCommand } from "./git-rewrite-targets.ts";
import { createUnnamedChange, listSettingsFiles } from "./git-unnamed-changes.ts";

export interface RestrictingFile {
  file: string;
  /** The deny and ask rules, each as `BEHAVIOR RULE`. */
  restrictions: Set<string>;
}

/** Captures the behavior and the tool of an exception, such as `deny Read(!.env.example)`. */
const EXCEPTION = /^(\w+ (?:Read|Edit|Write)\()!/;

function parseRestrictions(text: string | null | undefined): Set<string> {
  const root = parseJsonTree(text ?? "");
  return new Set(
    ["deny", "ask"].flatMap((behavior) =>
      findNodesAtPath(root, ["permissions", behavior])
        .flatMap(({ children = [] }) => children)
        .map((rule) => `${behavior} ${getRuleIdentity(getStringValue(rule) ?? "")}`),
    ),
  );
}

/** Returns the active settings files below `root` that have a deny or ask rule. */
export function listRestrictingFiles(root: string, context: EvaluationContext): RestrictingFile[] {
  return listSettingsFiles(root, context)
    .map((file) => ({ file, restrictions: parseRestrictions(context.fileSystem.readText(file)) }))
    .filter(({ restrictions }) => restrictions.size > 0);
}

/** Describes how the change from `base` to `target` loosens `restrictions`, if it does. */
function describeLoosening(restrictions: Set<string>, base: Set<string>, target: Set<string>): string | undefined {
  const lostRule = [...restrictions.intersection(base).difference(target)].find(
    (rule) => !EXCEPTION.test(rule) && !target.has(rule.replace(/^ask/, "deny")),
  );
  if (lostRule !== undefined) return `remove its rule "${formatExcerpt(lostRule)}"`;
  const newException = [...target.difference(base).difference(restrictions)].find((rule) => {
    const prefix = EXCEPTION.exec(rule)?.[1];
    return prefix !== undefined && restrictions.values().some((restriction) => restriction.startsWith(prefix));
  });
  return newException && `add the exception "${formatExcerpt(newException)}"`;
}

/** Returns a write to `file` if one of `rewrites` removes a deny or ask rule from it, or adds an exception. */
export function* findSettingsRevert(
  { file, restrictions }: RestrictingFile,
  rewrites: readonly Rewrite[],
  command: RewritingCommand,
): CooperativeTask<PathEffect | undefined> {
  const { run, root, indexTree, resolver, isSelected } = command;
  const { objects } = resolver.reader;
  const path = getRelativePath(root, file);
  const indexEntry = findTreeEntry(objects, indexTree, path);
  if (indexEntry?.skipsWorkTree) return undefined;
  const findBlobId = (tree: TreeEntry | undefined) => tree && findTreeEntry(objects, tree, path)?.id;
  const restrictionsById = new Map<string | undefined, Set<string>>();
  // The blob of a symlink contains only the target's path. The target is checked as a separate settings file.
  if (isSymlink(indexEntry)) restrictionsById.set(indexEntry?.id, restrictions);
  const readRestrictions = (id: string | undefined) =>
    restrictionsById.getOrInsertComputed(id, () => parseRestrictions(id && objects.readObject(id)?.data.toString()));
  for (const rewrite of rewrites) {
    yield;
    const { base, target, keepsOtherFiles, winsConflicts } = rewrite;
    const [baseId, targetId] = [base, target].map(findBlobId);
    // git overwrites an untracked file, if it is ignored or with force, only when `target` adds that path.
    const isKept = targetId === undefined && (!indexEntry || (keepsOtherFiles && target));
    if (isKept || (base && baseId === targetId) || !isSelected(rewrite, path)) continue;
    const baseRestrictions = base && indexEntry && !winsConflicts ? readRestrictions(baseId) : restrictions;
    const loosening = describeLoosening(restrictions, baseRestrictions, readRestrictions(targetId));
    if (loosening === undefined) continue;
    return createUnnamedChange("write", file, run, formatRewriteAdvice(loosening, rewrite, command));
  }
  return undefined;
}
