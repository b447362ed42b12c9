import type { Behavior, Reason, ReasonCode } from "../../protocol/decision.ts";
import type { RuleMatch } from "../rules/matcher.ts";

/** The verdict on one effect. */
export interface EffectVerdict {
  behavior: Behavior;
  reason: Reason;
  /** The effect is destructive, and is allowed only if a checkpoint is taken first. */
  requiresCheckpoint?: boolean;
}

export function createEffectVerdict(
  behavior: Behavior,
  code: ReasonCode,
  message: string,
  rule?: RuleMatch,
): EffectVerdict {
  return { behavior, reason: rule ? { code, message, rule: rule.text, source: rule.source } : { code, message } };
}

const WEIGHTS = { allow: 0, ask: 10, deny: 20 };

/** For equal behaviors, the more informative reason ranks higher: a rule, a guard, a data loss, `no-rule`. */
function getVerdictWeight({ behavior, reason }: EffectVerdict): number {
  const weight = WEIGHTS[behavior];
  if (reason.code === "no-rule" || reason.code === "safe-zone") return weight;
  if (reason.code === "read-only" || reason.code === "escalation") return weight + 1;
  if (reason.code === "destructive" || reason.code === "sandbox") return weight + 1.5;
  return weight + (reason.code.endsWith("-rule") ? 3 : 2);
}

/** Returns `first` if the weights are equal. */
export function selectStricterVerdict<Candidate extends EffectVerdict>(first: Candidate, second: Candidate): Candidate {
  return getVerdictWeight(second) > getVerdictWeight(first) ? second : first;
}
