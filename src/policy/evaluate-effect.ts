// Evaluates one effect against the checks in precedence order. The first check that applies determines the verdict.
import { type Effect, isPathEffect } from "../effects/effects.ts";
import {
  checkAllowRules,
  checkAskRules,
  checkBuiltInAllow,
  checkBypass,
  checkDenyRules,
  checkEscalation,
  checkMainCheckoutWrite,
  checkPlanModeWrite,
  checkSandbox,
  checkToolEnabled,
  checkUserInputRequired,
  createNoRuleVerdict,
} from "./checks.ts";
import { checkDataLoss } from "./data-loss/consent.ts";
import type { EffectVerdict } from "./effect-verdict.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { checkHardGuards, checkSoftGuards } from "./guards.ts";

/** Returns undefined for a restriction-only effect that no restriction matches. */
export function evaluateEffect(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const restrictionVerdict =
    checkDenyRules(effect, context) ??
    checkToolEnabled(effect, context) ??
    checkMainCheckoutWrite(effect, context) ??
    checkPlanModeWrite(effect, context) ??
    checkHardGuards(effect, context) ??
    checkUserInputRequired(effect, context) ??
    checkAskRules(effect, context) ??
    checkEscalation(effect, context);
  return restrictionVerdict ?? evaluateUnrestrictedEffect(effect, context);
}

/** Runs the checks that follow the restrictions. A new allow rule or directory affects only these checks. */
export function evaluateUnrestrictedEffect(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  return checkDataLoss(effect, checkApproval(effect, context), context);
}

function checkApproval(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  if (effect.isRestrictionOnly)
    return isPathEffect(effect) && effect.isFromParameterDefault && !context.isBypassActive
      ? checkSoftGuards(effect, context)
      : undefined;
  return (
    checkBypass(context) ??
    checkSoftGuards(effect, context) ??
    checkAllowRules(effect, context) ??
    checkBuiltInAllow(effect, context) ??
    checkSandbox(effect, context) ??
    createNoRuleVerdict(effect, context)
  );
}
