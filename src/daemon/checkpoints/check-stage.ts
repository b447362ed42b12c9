// The stage of a check that takes a checkpoint. Invariant: an allow that requires a checkpoint is never returned
// without one.
import type { Verdict } from "../../../protocol/decision.ts";
import { selectChangedFiles } from "../../checkpoints/changed-files.ts";
import { isWithin } from "../../files/lexical-paths.ts";
import { evaluateCallAsync } from "../evaluate.ts";
import type { CheckedCall, CheckpointService } from "./checkpoint-service.ts";

export type CheckpointedVerdict = Verdict & { checkpointId?: string | undefined };

const MAX_NAMED_PATHS = 5;

/** An ask gets a checkpoint too, even if `dontAsk` denies it: a host can approve the call without notifying permd. */
export function needsCheckpoint({ dataLoss }: Verdict): boolean {
  return dataLoss !== undefined && dataLoss.directories.length > 0;
}

/** Returns `verdict` with the id of a new checkpoint, or the verdict that applies without one. */
export async function applyCheckpoint(
  service: CheckpointService,
  checkedCall: CheckedCall,
  verdict: Verdict,
): Promise<CheckpointedVerdict> {
  const { directories, paths = [], requiresCheckpoint } = verdict.dataLoss ?? {};
  const outcome = await service.createForCall(checkedCall, "destructive", directories, paths);
  const { checkpointId, omittedPaths } = "error" in outcome ? { checkpointId: undefined, omittedPaths: [] } : outcome;
  const affectedPaths = (await findAffectedPaths(checkedCall, omittedPaths)) ?? paths;
  const lostPaths = omittedPaths.filter((omitted) =>
    affectedPaths.some((path) => isWithin(omitted, path) || isWithin(path, omitted)),
  );
  const omission = lostPaths.length > 0 ? `a checkpoint cannot hold ${formatPaths(lostPaths)}` : undefined;
  const checkpointFailure = "error" in outcome ? outcome.error : omission;
  if (checkpointFailure === undefined) {
    const mayLoseOmittedPaths = omittedPaths.length > 0 && paths.length === 0;
    const note = mayLoseOmittedPaths ? ` The checkpoint leaves out ${formatPaths(omittedPaths)}.` : "";
    return { ...appendToReason(verdict, note), checkpointId };
  }
  if (verdict.behavior === "allow" && !requiresCheckpoint) {
    const note = ` \`permd undo\` cannot reverse this call: ${checkpointFailure}.`;
    return { ...appendToReason(verdict, note), checkpointId };
  }
  return {
    ...(await evaluateCallAsync(checkedCall.call, { ...checkedCall.snapshot, checkpointFailure })),
    checkpointId,
  };
}

/** `git reset --hard` has no path operand, so re-evaluate the call with the modified files among `omittedPaths`. */
async function findAffectedPaths({ call, snapshot }: CheckedCall, omittedPaths: readonly string[]) {
  const omittedChangedFiles = selectChangedFiles(omittedPaths);
  if (omittedChangedFiles.length === 0) return undefined;
  return (await evaluateCallAsync(call, { ...snapshot, omittedChangedFiles })).dataLoss?.paths;
}

function appendToReason(verdict: Verdict, note: string): Verdict {
  const { reason } = verdict;
  return reason.message.endsWith(note)
    ? verdict
    : { ...verdict, reason: { ...reason, message: reason.message + note } };
}

function formatPaths(paths: readonly string[]): string {
  const remainingCount = paths.length - MAX_NAMED_PATHS;
  return paths.slice(0, MAX_NAMED_PATHS).join(", ") + (remainingCount > 0 ? ` and ${remainingCount} more` : "");
}
