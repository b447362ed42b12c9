// Finds what the policy files in audit mode would have changed about a decision.
import type { DecisionEntry } from "../../../protocol/audit.ts";
import type { ToolCall, Verdict } from "../../../protocol/decision.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { isEligibleForClassifier } from "../classifier/verdicts.ts";
import { evaluateCallAsync } from "../evaluate.ts";
import { applyOverrides } from "../rule-tools/simulation.ts";
import type { ResolvedSession } from "../sessions/resolve.ts";

const enforcedSnapshots = new WeakMap<ResolvedSession, Snapshot>();

/** Returns the verdict that `call` would get if those files were enforced, or undefined if it is unchanged. */
export async function evaluateAuditPolicy(
  resolved: ResolvedSession,
  call: ToolCall,
  actualVerdict: Verdict,
): Promise<DecisionEntry["ifEnforced"]> {
  const snapshot = enforcedSnapshots.getOrInsertComputed(resolved, createEnforcedSnapshot);
  const verdict = await evaluateCallAsync(call, snapshot);
  const { behavior, reason } = verdict;
  if (behavior === actualVerdict.behavior) return undefined;
  // The difference may come from the classifier or a checkpoint, and not from the policy.
  const baseline = await evaluateCallAsync(call, resolved.snapshot);
  const isUnchanged =
    behavior === baseline.behavior &&
    isEligibleForClassifier(snapshot, verdict) === isEligibleForClassifier(resolved.snapshot, baseline);
  return isUnchanged ? undefined : { behavior, reason };
}

function createEnforcedSnapshot(resolved: ResolvedSession): Snapshot {
  const { settings } = resolved;
  const files = [...settings.auditFiles, ...settings.files];
  return applyOverrides(
    { ...resolved, settings: { ...settings, files } },
    { files: { list: files, isTrusted: () => false } },
  );
}
