// Builds the options of a prompt. An option that stores a rule, mode or directory is offered only if it would allow the
// current call.
import type { Decision, Mode, PromptOption } from "../../protocol/decision.ts";
import { type Effect, isPathEffect } from "../effects/effects.ts";
import { isWithin } from "../files/lexical-paths.ts";
import { formatCommandLineRule, formatPathRule } from "../rules/format-rule.ts";
import { RuleSet } from "../rules/rule-set.ts";
import { containsSecret } from "../programs/secrets.ts";
import { BoundedCache } from "../util/bounded-cache.ts";
import type { EffectVerdict } from "./effect-verdict.ts";
import { evaluateUnrestrictedEffect } from "./evaluate-effect.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { addOptionLabels, type UnlabelledOption } from "./labels.ts";
import { findProjectDirectory } from "./project-directory.ts";
import { containsHomeDirectory, getEffectDirectory, suggestAllowRule } from "./suggestions.ts";
import { isInSafeZone } from "./working-directories.ts";

/** An effect that needs approval. */
export interface UnapprovedEffect extends EffectVerdict {
  effect: Effect;
}

const MAX_RULES = 10;
const MAX_DIRECTORIES = 3;
const MAX_SAVED_RULE_LENGTH = 300;
/**
 * Reason codes that a new allow rule can override. An exact rule also overrides `tampering`, but is never suggested for
 * it.
 */
const OVERRIDABLE_REASON_CODES = new Set(["no-rule", "sandbox", "secret", "protected-file", "destructive"]);

/** Cached because the same few rules are suggested repeatedly. */
const ruleSetCache = new BoundedCache<string, RuleSet>(500);

export function createPromptOptions(
  unapprovedEffects: readonly UnapprovedEffect[],
  context: EvaluationContext,
): PromptOption[] {
  const options = createApprovalOptions(unapprovedEffects, context);
  options.push({ id: "deny", decision: { behavior: "deny" } });
  return addOptionLabels(options, context.snapshot.locale);
}

function createApprovalOptions(
  unapprovedEffects: readonly UnapprovedEffect[],
  context: EvaluationContext,
): UnlabelledOption[] {
  const createModeDecision = (mode: Mode): Decision => ({ behavior: "allow", newPermissionMode: mode });
  if (context.tool === "ExitPlanMode") {
    return [
      { id: "once", decision: createModeDecision("default") },
      { id: "acceptEdits", decision: createModeDecision("acceptEdits") },
    ];
  }
  const options: UnlabelledOption[] = [{ id: "once", decision: { behavior: "allow" } }];
  const { rules, isPersistable } = suggestAllowRules(unapprovedEffects, context) ?? {};
  if (rules) {
    const createAddRulesDecision = (destination: "local" | "session"): Decision => ({
      behavior: "allow",
      updates: [{ type: "addRules", behavior: "allow", rules, destination }],
    });
    if (isPersistable) options.push({ id: "always", decision: createAddRulesDecision("local") });
    options.push({ id: "session", decision: createAddRulesDecision("session") });
  }
  const hasOnlyWrites = unapprovedEffects.every(({ effect }) => effect.kind === "write");
  if (
    hasOnlyWrites &&
    context.snapshot.mode === "default" &&
    areAllEffectsAllowed(unapprovedEffects, context.applySnapshotChanges({ mode: "acceptEdits" }))
  ) {
    options.push({ id: "acceptEdits", decision: createModeDecision("acceptEdits") });
  }
  const directory = createDirectoryOption(unapprovedEffects, context);
  return directory ? [...options, directory] : options;
}

function filterUnapprovedEffects(
  unapprovedEffects: readonly UnapprovedEffect[],
  context: EvaluationContext,
): UnapprovedEffect[] {
  return unapprovedEffects.filter((item) => !isEffectAllowed(item, context));
}

function isEffectAllowed({ effect, reason }: UnapprovedEffect, context: EvaluationContext): boolean {
  return OVERRIDABLE_REASON_CODES.has(reason.code) && evaluateUnrestrictedEffect(effect, context)?.behavior === "allow";
}

export function areAllEffectsAllowed(
  unapprovedEffects: readonly UnapprovedEffect[],
  context: EvaluationContext,
): boolean {
  return unapprovedEffects.every((item) => isEffectAllowed(item, context));
}

function addAllowRules(rules: readonly string[], context: EvaluationContext): EvaluationContext {
  return context.addAllowRules(ruleSetCache.getOrCompute(rules.join("\0"), () => RuleSet.fromAllowRules(rules)));
}

/** Tries a wildcard rule for each effect, then an exact rule, and finally a rule for the whole command line. */
function suggestAllowRules(
  unapprovedEffects: readonly UnapprovedEffect[],
  context: EvaluationContext,
): { rules: string[]; isPersistable: boolean } | undefined {
  if (
    context.snapshot.managedRulesOnly ||
    !unapprovedEffects.every(({ reason }) => OVERRIDABLE_REASON_CODES.has(reason.code))
  )
    return undefined;
  let rules: string[] = [];
  let remainingEffects = unapprovedEffects;
  for (const isExact of [false, true]) {
    const candidateRules = [...rules];
    for (const item of remainingEffects) {
      const rule =
        candidateRules.length > MAX_RULES ? undefined : suggestAllowRule(item.effect, item, context, isExact);
      if (rule && !candidateRules.includes(rule)) candidateRules.push(rule);
    }
    if (candidateRules.length === rules.length || candidateRules.length > MAX_RULES) continue;
    const stillUnapproved = filterUnapprovedEffects(remainingEffects, addAllowRules(candidateRules, context));
    if (stillUnapproved.length === 0)
      return { rules: candidateRules, isPersistable: canPersistRules(candidateRules, unapprovedEffects, context) };
    const stillUnapprovedSet = new Set(stillUnapproved);
    const approvedEffects = remainingEffects.filter((item) => !stillUnapprovedSet.has(item));
    rules = [
      ...new Set([
        ...rules,
        ...approvedEffects.flatMap((item) => suggestAllowRule(item.effect, item, context, isExact) ?? []),
      ]),
    ];
    remainingEffects = stillUnapproved;
  }
  const lineRule = context.commandLine === undefined ? undefined : formatCommandLineRule(context.commandLine);
  if (!lineRule || !areAllEffectsAllowed(remainingEffects, addAllowRules([lineRule], context))) return undefined;
  return {
    rules: [...rules, lineRule],
    isPersistable: !/;/.test(lineRule) && canPersistRules([...rules, lineRule], unapprovedEffects, context),
  };
}

/** A rule that contains a secret or a whole script may be stored for the session, but never written to a file. */
function canPersistRules(
  rules: readonly string[],
  unapprovedEffects: readonly UnapprovedEffect[],
  { commandLine }: EvaluationContext,
): boolean {
  const hasHereDocument = ({ effect: { kind, span } }: UnapprovedEffect) =>
    kind === "run" && commandLine?.slice(span?.start, span?.end).includes("<<");
  const includesHereDocument =
    unapprovedEffects.some(hasHereDocument) && rules.some((rule) => rule.startsWith("Bash(") && !rule.endsWith("*)"));
  return !includesHereDocument && rules.every(canPersistRule);
}

export function canPersistRule(rule: string): boolean {
  return rule.length <= MAX_SAVED_RULE_LENGTH && !rule.includes("\n") && !containsSecret(rule);
}

function createDirectoryOption(
  unapprovedEffects: readonly UnapprovedEffect[],
  context: EvaluationContext,
): UnlabelledOption | undefined {
  const { snapshot, fileSystem } = context;
  const pathEffects = unapprovedEffects.map(({ effect }) => effect);
  if (
    !pathEffects.every(isPathEffect) ||
    pathEffects.some((path) => path.certainty !== "certain" || isInSafeZone(path, snapshot, fileSystem))
  )
    return undefined;
  const allDirectories = [
    ...new Set(pathEffects.map((path) => findProjectDirectory(getEffectDirectory(path, context), context))),
  ].sort();
  const directories = allDirectories.reduce<string[]>(
    (outermostDirectories, directory) =>
      outermostDirectories.length > MAX_DIRECTORIES ||
      outermostDirectories.some((ancestor) => isWithin(directory, ancestor))
        ? outermostDirectories
        : [...outermostDirectories, directory],
    [],
  );
  const [firstDirectory] = directories;
  const hasWrites = pathEffects.some((path) => path.kind === "write");
  if (
    !firstDirectory ||
    directories.length > (hasWrites ? 1 : MAX_DIRECTORIES) ||
    directories.some((directory) => containsHomeDirectory(directory, context))
  )
    return undefined;
  if (snapshot.managedRulesOnly) return undefined;
  const editRule = hasWrites
    ? formatPathRule("write", firstDirectory, "tree", { home: snapshot.home, project: snapshot.projectRoot })
    : undefined;
  const extendedContext = context.applySnapshotChanges({
    additionalDirectories: [...snapshot.additionalDirectories, ...directories],
  });
  if (!areAllEffectsAllowed(unapprovedEffects, editRule ? addAllowRules([editRule], extendedContext) : extendedContext))
    return undefined;
  const decision: Decision = hasWrites
    ? { behavior: "allow", newAdditionalDirectory: firstDirectory }
    : { behavior: "allow", updates: [{ type: "addDirectories", directories, destination: "session" }] };
  return { id: "directory", decision };
}
