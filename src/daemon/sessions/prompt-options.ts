// Adapts prompt options and decisions to the modes that the session may switch to.
import type { Decision, Mode, PromptOption, Verdict } from "../../../protocol/decision.ts";
import { addOptionLabels } from "../../policy/labels.ts";
import { isModeAllowedForSubagent } from "./mode.ts";
import type { Session } from "./session.ts";

function canSwitchToMode(mode: Mode | undefined, { parent }: Session): boolean {
  return mode === undefined || !parent || isModeAllowedForSubagent(parent.getSnapshot().mode, mode);
}

/**
 * Removes the options that set an unavailable mode. `once` is kept without its mode change, so that a subagent's plan
 * can be approved while its parent is still in plan mode.
 */
export function filterPromptOptions(
  verdict: Verdict,
  session: Session,
  { keepsMode = false }: { keepsMode?: boolean | undefined } = {},
): Verdict {
  const isApplicable = ({ decision: { newPermissionMode: mode } }: PromptOption) =>
    keepsMode ? mode === undefined : canSwitchToMode(mode, session);
  if (!verdict.options || verdict.options.every(isApplicable)) return verdict;
  const choices = verdict.options.flatMap((option) => {
    if (isApplicable(option)) return [option];
    return option.id === "once" ? [{ ...option, decision: { behavior: option.decision.behavior } }] : [];
  });
  return { ...verdict, options: addOptionLabels(choices, session.getSnapshot().locale) };
}

/** Approving a plan switches from `plan` to `default` if `decision` sets no mode. */
export function addPlanModeExit(decision: Decision, session: Session): Decision {
  const setsMode = decision.newPermissionMode ?? decision.updates?.some(({ type }) => type === "setMode");
  const shouldExitPlanMode = decision.behavior === "allow" && !setsMode && session.getSnapshot().mode === "plan";
  return shouldExitPlanMode && canSwitchToMode("default", session)
    ? { ...decision, newPermissionMode: "default" }
    : decision;
}
