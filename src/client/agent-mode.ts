// Describes an agent's own mode to the daemon, with the other modes that the host can make the agent follow.
import type { Mode } from "../../protocol/decision.ts";
import type { HostMode } from "../../protocol/sessions.ts";
import { MODES } from "../../protocol/wire/modes.ts";

/**
 * A hook receives every call, so it can enforce any stricter mode. If `canSkipPrompt`, its allow also replaces the
 * agent's prompt, which `acceptEdits` and `auto` need. A hook cannot relax the agent's `plan` or `dontAsk`.
 */
export function describeHookMode(mode: Mode, canSkipPrompt: boolean): HostMode {
  const stricterModes = MODES.slice(0, MODES.indexOf(mode));
  const canRelax = canSkipPrompt && mode !== "plan" && mode !== "dontAsk";
  const isFollowed = (other: Mode) =>
    stricterModes.includes(other) || (canRelax && (other === "acceptEdits" || other === "auto"));
  return { mode, followedModes: MODES.filter(isFollowed) };
}

/** A host that replaces the agent's prompt receives only the calls that the agent's own mode does not decide. */
export function describePromptMode(mode: Mode): HostMode {
  if (mode === "default") return { mode };
  return { mode, followedModes: mode === "plan" || mode === "dontAsk" ? [] : MODES.slice(MODES.indexOf(mode)) };
}
