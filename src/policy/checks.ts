// The individual policy checks other than the guards. `evaluate-effect.ts` defines their precedence.
import type { Behavior } from "../../protocol/decision.ts";
import { type Effect, isPathEffect, type PathEffect } from "../effects/effects.ts";
import type { RuleMatch } from "../rules/matcher.ts";
import { findAllowRule, getCommandForms } from "./allow-rules.ts";
import { isInToolLists, isListedHook, isListedMcpTool, isWithinCommandLimits } from "./availability.ts";
import { formatCommandReason } from "./command-reason.ts";
import { createEffectVerdict, type EffectVerdict } from "./effect-verdict.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { formatAction, formatRuleReference } from "./format-reason.ts";
import { checkHardGuards, checkSoftGuards } from "./guards.ts";
import { findRestrictionRule } from "./restrictions.ts";
import { isInAnyDirectory, isInPlanDirectory, isInSafeZone, isPlanFile } from "./working-directories.ts";

const HARMLESS_REASONS = {
  readOnly: "changes nothing",
  edits: "changes only the files that it names",
  wrapper: "only starts another command",
};
const PLAN_FILE_VERDICT = createEffectVerdict("allow", "plan-file", "This is the session's plan file.");
const RULE_OUTCOMES = { allow: "is allowed by", ask: "needs approval because of", deny: "is denied by" };

export function createRuleVerdict(
  behavior: Behavior,
  rule: RuleMatch,
  effect: Effect,
  context: EvaluationContext,
): EffectVerdict {
  const advice = effect.kind === "write" && effect.gitExclusionAdvice ? ` ${effect.gitExclusionAdvice}` : "";
  const message = `${formatAction(effect, context)} ${RULE_OUTCOMES[behavior]} ${formatRuleReference(rule)}.${advice}`;
  return createEffectVerdict(behavior, `${behavior}-rule`, message, rule);
}

export function checkDenyRules(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  // Paths found by a recursive traversal are handled by `checkHardGuards`, so that the user can still approve the call.
  const rule =
    isPathEffect(effect) && effect.discoveredBy === "traversal"
      ? undefined
      : findRestrictionRule("deny", effect, context);
  return rule && createRuleVerdict("deny", rule, effect, context);
}

export function checkToolEnabled(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const { tool, call, snapshot } = context;
  if (effect.kind !== "tool")
    return snapshot.toolAllowlists.length > 0 ? checkCommandEnabled(effect, context) : undefined;
  if (!isInToolLists(tool, snapshot))
    return createEffectVerdict("deny", "tool-disabled", `The tool ${tool} is not enabled in this session.`);
  if (!isListedMcpTool(tool, snapshot))
    return createEffectVerdict("deny", "not-listed", `The tool ${tool} is not listed under permissions.mcpServers.`);
  if (!isListedHook(call.origin, snapshot)) {
    return createEffectVerdict(
      "deny",
      "not-listed",
      `The hook ${call.origin?.hook} of the plugin ${call.origin?.plugin} is not listed under permissions.plugins.`,
    );
  }
  const brokenPolicy = snapshot.brokenSettings.find((broken) => broken.isPolicy);
  if (!brokenPolicy) return undefined;
  const message = `Every call is denied until an administrator repairs the policy. ${brokenPolicy.cause ?? brokenPolicy.file}`;
  return createEffectVerdict("deny", "broken-settings", message);
}

function checkCommandEnabled(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const isCommand =
    effect.kind === "run"
      ? !effect.isRestrictionOnly && effect.invocation.category !== "wrapper"
      : effect.kind === "opaque" && effect.mayRunUnanalyzedCode;
  if (!isCommand || isWithinCommandLimits(effect.kind === "run" ? getCommandForms(effect) : [], context.snapshot))
    return undefined;
  return createEffectVerdict(
    "deny",
    "tool-disabled",
    `${formatAction(effect, context)} is not among the commands that this session enables.`,
  );
}

export function checkMainCheckoutWrite(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const { snapshot, fileSystem } = context;
  const { worktree } = snapshot;
  if (effect.kind !== "write" || !worktree || !isInAnyDirectory(effect.realPath, [worktree.mainCheckout], fileSystem))
    return undefined;
  const isInSessionDirectory = isInAnyDirectory(
    effect.realPath,
    [worktree.root, ...snapshot.additionalDirectories, ...snapshot.internalPaths],
    fileSystem,
  );
  if (isInSessionDirectory || isPlanFile(effect, snapshot, fileSystem) || effect.command?.invocation.repository)
    return undefined;
  return createEffectVerdict(
    "deny",
    "worktree",
    `${formatAction(effect, context)} would change the main checkout. Change the file in the worktree ${worktree.root} instead.`,
  );
}

export function checkPlanModeWrite(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const { snapshot, fileSystem } = context;
  if (
    effect.kind !== "write" ||
    effect.packageScript ||
    snapshot.mode !== "plan" ||
    context.isBypassActive ||
    isPlanFile(effect, snapshot, fileSystem)
  )
    return undefined;
  const advice = snapshot.planFile ? `Write your plan to ${snapshot.planFile}` : "Present your plan";
  // Prefer the reason of a guard or ask rule, because it would apply in every mode.
  const modeIndependentVerdict =
    checkHardGuards(effect, context) ?? checkAskRules(effect, context) ?? checkSoftGuards(effect, context);
  if (modeIndependentVerdict)
    return {
      behavior: "deny",
      reason: {
        ...modeIndependentVerdict.reason,
        message: `Writes are denied in plan mode. ${modeIndependentVerdict.reason.message}`,
      },
    };
  if (isInPlanDirectory(effect, context.call, fileSystem)) return PLAN_FILE_VERDICT;
  return createEffectVerdict(
    "deny",
    "plan-mode",
    `${formatAction(effect, context)} is denied in plan mode. ${advice}, and ask to leave plan mode.`,
  );
}

export function checkUserInputRequired(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  return effect.kind === "tool" && context.toolKind === "question"
    ? createEffectVerdict("ask", "needs-user", `${context.tool} needs the user's answer.`)
    : undefined;
}

export function checkEscalation(effect: Effect, { call }: EvaluationContext): EffectVerdict | undefined {
  return effect.kind === "tool" && call.escalation
    ? createEffectVerdict("ask", "escalation", call.escalation)
    : undefined;
}

export function checkAskRules(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  if (effect.kind === "opaque" && effect.possibleRestriction === "ask")
    return createEffectVerdict(
      "ask",
      "ask-rule",
      `${formatApprovalMessage(effect, context)} ${effect.advice ?? ""}`.trimEnd(),
    );
  const rule = findRestrictionRule("ask", effect, context);
  return rule && createRuleVerdict("ask", rule, effect, context);
}

export function checkBypass(context: EvaluationContext): EffectVerdict | undefined {
  return context.isBypassActive
    ? createEffectVerdict("allow", "bypass", "Permission prompts are bypassed in this session.")
    : undefined;
}

export function checkAllowRules(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const isReadOnly =
    effect.kind === "read" || effect.kind === "fetch" || context.toolKind === "agent" || context.tool === "WebSearch";
  const rule = context.snapshot.mode !== "plan" || isReadOnly ? findAllowRule(effect, context) : undefined;
  return rule && createRuleVerdict("allow", rule, effect, context);
}

export function checkBuiltInAllow(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  if (isPathEffect(effect)) return checkBuiltInPathAllow(effect, context);
  if (effect.kind === "tool" && (context.toolKind === "harmless" || context.toolKind === "skill")) {
    return createEffectVerdict(
      "allow",
      "harmless-tool",
      `The tool ${context.tool} changes nothing outside the session.`,
    );
  }
  if (effect.kind !== "run" || effect.invocation.category === "needsRule") return undefined;
  return createEffectVerdict(
    "allow",
    "read-only",
    `${formatAction(effect, context)} ${HARMLESS_REASONS[effect.invocation.category]}.`,
  );
}

function checkBuiltInPathAllow(effect: PathEffect, context: EvaluationContext): EffectVerdict | undefined {
  const { snapshot, fileSystem } = context;
  if (isPlanFile(effect, snapshot, fileSystem)) return PLAN_FILE_VERDICT;
  if (!isInSafeZone(effect, snapshot, fileSystem)) return undefined;
  if (effect.kind === "read")
    return createEffectVerdict(
      "allow",
      "safe-zone",
      `${formatAction(effect, context)} stays inside the working directories.`,
    );
  // This also covers removals by `rm`, whose `run` effect still needs an allow rule.
  const acceptsEdits = snapshot.mode === "acceptEdits" || snapshot.mode === "auto";
  return acceptsEdits
    ? createEffectVerdict(
        "allow",
        "accept-edits",
        `${formatAction(effect, context)} is an edit inside the working directories.`,
      )
    : undefined;
}

export function checkSandbox(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const { sandbox: sandboxMode, mode } = context.snapshot;
  if (context.toolKind !== "shell" || sandboxMode === "off" || mode === "plan") return undefined;
  if (sandboxMode === "strict")
    return createEffectVerdict("ask", "sandbox", `${formatApprovalMessage(effect, context)} The sandbox is strict.`);
  return context.call.input.dangerouslyDisableSandbox
    ? undefined
    : createEffectVerdict("allow", "sandbox", "The command runs inside the host's sandbox.");
}

export function createNoRuleVerdict(effect: Effect, context: EvaluationContext): EffectVerdict {
  return createEffectVerdict("ask", "no-rule", formatApprovalMessage(effect, context));
}

function formatApprovalMessage(effect: Effect, context: EvaluationContext): string {
  return `${formatAction(effect, context)} needs approval: ${formatApprovalReason(effect, context)}.`;
}

function formatApprovalReason(effect: Effect, context: EvaluationContext): string {
  if (effect.kind === "opaque") return effect.reason;
  if (isPathEffect(effect)) {
    if (effect.certainty === "unknown") return "the path is not known until the command runs";
    if (effect.certainty === "guessed") return "the resolved path is not known until the command runs";
    return isInSafeZone(effect, context.snapshot, context.fileSystem)
      ? "no rule allows this edit"
      : "it is outside the working directories";
  }
  if (effect.kind === "run") return formatCommandReason(effect, context);
  return context.snapshot.mode === "plan" ? "plan mode allows only reading" : "no rule allows it";
}
