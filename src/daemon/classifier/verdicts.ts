// Builds the verdict returned to the caller from a classifier result.
import type { Behavior, Reason, Verdict } from "../../../protocol/decision.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { createCancelledVerdict } from "../prompts/pending-prompt.ts";
import type { ClassifierResult } from "./query-model.ts";

/** A call is eligible if no rule or guard restricts any of its effects, and a checkpoint can undo any data loss. */
export function isEligibleForClassifier(
  { mode }: Snapshot,
  { behavior, reason, findings, dataLoss }: Verdict,
): boolean {
  if (mode !== "auto" || behavior !== "ask") return false;
  if (reason.code === "no-rule") return true;
  const isUnrestricted = ({ behavior, reason: { code } }: Verdict["findings"][number]) =>
    behavior === "allow" || code === "no-rule" || code === "destructive";
  return reason.code === "destructive" && dataLoss?.class === "recoverable" && findings.every(isUnrestricted);
}

export function applyClassifierResult(askVerdict: Verdict, { verdict, reason }: ClassifierResult): Verdict {
  const reasonSuffix = reason ? `: "${reason}"` : ".";
  switch (verdict) {
    case "approve":
      return createFinalVerdict(askVerdict, "allow", {
        code: "classifier-approved",
        message: `The classifier approved this call${reasonSuffix}`,
      });
    case "deny":
      return createFinalVerdict(askVerdict, "deny", {
        code: "classifier-denied",
        message: `The classifier denied this call${reasonSuffix} Do not work around this: take a safer way, or ask the user.`,
      });
    case "uncertain":
      return appendReason(askVerdict, {
        code: "classifier-uncertain",
        message: `The classifier is uncertain${reasonSuffix}`,
      });
    case "failed":
      return appendReason(askVerdict, {
        code: "classifier-failed",
        message: `The classifier gave no verdict: ${ensureTrailingPeriod(reason)}`,
      });
    case "cancelled":
      return createCancelledVerdict(askVerdict, `The classifier was stopped: ${ensureTrailingPeriod(reason)}`);
  }
}

export function createSkippedVerdict(askVerdict: Verdict, skipReason: string): Verdict {
  return appendReason(askVerdict, {
    code: "classifier-skipped",
    message: `The classifier was not asked: ${ensureTrailingPeriod(skipReason)}`,
  });
}

function createFinalVerdict(
  { findings, dataLoss, sandboxProfile, sandboxSegments }: Verdict,
  behavior: Behavior,
  reason: Reason,
): Verdict {
  const updateFinding = (finding: Verdict["findings"][number]) => ({ ...finding, behavior, reason });
  return {
    behavior,
    reason,
    findings: findings.map((finding) => (finding.behavior === "ask" ? updateFinding(finding) : finding)),
    ...(behavior === "allow" && { dataLoss, sandboxProfile, sandboxSegments }),
  };
}

function appendReason(askVerdict: Verdict, { code, message }: Reason): Verdict {
  return { ...askVerdict, reason: { code, message: `${askVerdict.reason.message} ${message}` } };
}

function ensureTrailingPeriod(clause: string): string {
  return clause.endsWith(".") ? clause : `${clause}.`;
}
