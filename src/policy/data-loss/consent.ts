// The last policy check: a destructive effect needs a rule that names it or, if it is recoverable, a checkpoint.
// Invariant: this check never makes a verdict less strict.
import type { Effect, RunEffect } from "../../effects/effects.ts";
import type { CommandPattern } from "../../rules/command-pattern.ts";
import type { RuleMatch } from "../../rules/matcher.ts";
import { isExact } from "../../rules/text-pattern.ts";
import { findAllowRule, getAllowableForms } from "../allow-rules.ts";
import { checkBypass, checkSandbox, createRuleVerdict } from "../checks.ts";
import { createEffectVerdict, type EffectVerdict } from "../effect-verdict.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { formatAction } from "../format-reason.ts";
import { areWildcardsConfinedToOperands } from "../operand-wildcards.ts";
import { type EffectLoss, formatLossDescription, getLosses, getOwningCommand } from "./effect-loss.ts";

/** `verdict` is the result of the other checks; undefined for a restriction-only effect, which needs no approval. */
export function checkDataLoss(
  effect: Effect,
  verdict: EffectVerdict | undefined,
  context: EvaluationContext,
): EffectVerdict | undefined {
  const losses = getLosses(effect);
  if (!losses || (verdict && verdict.behavior !== "allow" && verdict.reason.code !== "no-rule")) return verdict;
  const rules = losses.map((loss) => findConsentingRule(effect, loss, context));
  const unnamedLosses = losses.filter((_, index) => !rules[index]);
  if (unnamedLosses.length === 0)
    return verdict ?? checkBypass(context) ?? (rules[0] && createRuleVerdict("allow", rules[0], effect, context));
  const needsConsent = unnamedLosses.some(({ triggers }) => triggers);
  const toolWideVerdict = verdict?.behavior === "ask" ? undefined : findToolWideApproval(effect, context);
  if (!needsConsent && !toolWideVerdict) return verdict;
  const isRecoverable = unnamedLosses.every((loss) => loss.class === "recoverable");
  if (toolWideVerdict && isRecoverable && context.snapshot.checkpointFailure === undefined)
    return { ...(verdict ?? toolWideVerdict), requiresCheckpoint: true };
  return createEffectVerdict("ask", "destructive", formatLossMessage(effect, losses, context));
}

/** Returns an approval that covers every call of the tool: bypass, a whole-tool rule or a sandbox. */
function findToolWideApproval(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const toolRule = context.layeredRules.findToolRule("allow", context.toolKind === "shell" ? "Bash" : context.tool);
  const verdict =
    checkBypass(context) ??
    (toolRule && createRuleVerdict("allow", toolRule, effect, context)) ??
    checkSandbox(effect, context);
  return verdict?.behavior === "allow" ? verdict : undefined;
}

/**
 * `trigger` is the flag or verb that makes a command destructive. A flag must be a whole word of `text`; a verb may be
 * part of one, as in `aws ec2 delete-*`.
 */
function containsTrigger(text: string, trigger: string): boolean {
  if (trigger === "") return false;
  const isFlag = trigger.startsWith("-");
  const wordCharacter = isFlag ? /[\w-]/ : /[a-z\d]/i;
  // `docker run --rm *` does not name `rm`.
  const ruleText = isFlag ? text : text.replace(/ --[\w-]+/g, " ");
  for (let index = ruleText.indexOf(trigger); index >= 0; index = ruleText.indexOf(trigger, index + 1)) {
    const [before = " ", after = " "] = [ruleText[index - 1], ruleText[index + trigger.length]];
    if (!wordCharacter.test(before) && !wordCharacter.test(after)) return true;
  }
  return false;
}

function findConsentingRule(effect: Effect, loss: EffectLoss, context: EvaluationContext): RuleMatch | undefined {
  if (!context.hasRules("allow")) return undefined;
  const lineRule = context.findCommandLineRule("allow");
  // The rule `Bash(psql)` matches `psql` exactly, but as a rule for a line it does not match `psql <<EOF`.
  if (lineRule || loss.isTriggeredByStdin) return lineRule;
  const { triggers } = loss;
  const namesTriggers = (text: string) => triggers?.every((trigger) => containsTrigger(text, trigger)) ?? true;
  const pathRule = effect.kind === "write" ? findAllowRule(effect, context) : undefined;
  const isPathRule = pathRule && pathRule.specificity !== "tool" && !pathRule.text.startsWith("Bash(");
  if (isPathRule && (pathRule.specificity === "exact" || namesTriggers(pathRule.text))) return pathRule;
  for (let run = getOwningCommand(effect); run; run = run.parent?.command) {
    const rule = findNamingCommandRule(run, effect, namesTriggers, context);
    if (rule) return rule;
  }
  return undefined;
}

function findNamingCommandRule(
  run: RunEffect,
  effect: Effect,
  namesTriggers: (text: string) => boolean,
  context: EvaluationContext,
): RuleMatch | undefined {
  // `Bash(npm run db:reset *)` consents to the loss that the script causes, although its triggers differ.
  const scriptForms = effect.packageScript && !run.packageScript ? run.invocation.destructiveForms : undefined;
  const isEligible = (pattern: CommandPattern) => {
    const text = pattern.words.join(" ");
    const namesScript = scriptForms?.some(({ triggers }) => triggers.every((word) => containsTrigger(text, word)));
    return (
      (isExact(pattern) || namesScript === true || namesTriggers(text)) &&
      areWildcardsConfinedToOperands(pattern, run, context.fileSystem)
    );
  };
  const commandForms = getAllowableForms(run, context);
  return context.layeredRules.findRule("allow", ({ rules }) => rules.matchAllowedCommand(commandForms, isEligible));
}

function formatLossMessage(effect: Effect, losses: readonly EffectLoss[], context: EvaluationContext): string {
  const { checkpointFailure } = context.snapshot;
  const action = formatAction(getOwningCommand(effect) ?? effect, context);
  let consequence = "`permd undo` can restore it from a checkpoint.";
  if (losses.some((loss) => loss.class === "irreversible")) consequence = "This cannot be undone.";
  else if (checkpointFailure !== undefined)
    consequence = `This cannot be undone, because no checkpoint could be taken: ${checkpointFailure}.`;
  return `${action} would lose ${formatLossDescription(losses)}. ${consequence}`;
}
