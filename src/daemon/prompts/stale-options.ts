// Rejects a prompt option that is no longer valid because the session's mode or rules changed after it was offered.
import { isDeepStrictEqual } from "node:util";
import type { Decision, Mode } from "../../../protocol/decision.ts";
import { ErrorCode, PermdError } from "../../../protocol/wire/errors.ts";
import { selectStricterMode } from "../../settings/modes.ts";
import type { PendingPrompt } from "./pending-prompt.ts";

export function assertOptionStillOffered(answer: Decision, { initialOptions, verdict }: PendingPrompt): void {
  const chosenDecision = { ...answer };
  delete chosenDecision.message;
  const isChosen = ({ decision }: { decision: Decision }) => isDeepStrictEqual(decision, chosenDecision);
  const hasUpdates = Object.keys(chosenDecision).length > 1;
  if (hasUpdates && initialOptions.some(isChosen) && verdict.options?.some(isChosen) === false)
    throw createStaleOptionError();
}

/** An answer to an earlier prompt must not undo a later switch to a stricter mode. */
export function assertModeNotRelaxed(
  { newPermissionMode: requestedMode }: Decision,
  promptMode: Mode,
  currentMode: Mode,
): void {
  const isMorePermissive = (mode: Mode) => selectStricterMode(mode, currentMode) !== mode;
  if (requestedMode && isMorePermissive(promptMode) && isMorePermissive(requestedMode)) throw createStaleOptionError();
}

function createStaleOptionError(): PermdError {
  const message = "The mode or the rules have changed, and that option is no longer offered. Choose another.";
  return new PermdError(ErrorCode.refused, message);
}
