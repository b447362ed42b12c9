// Reconciles the mode that the agent reports with a mode that is set through permd or by `defaultMode`.
// Invariant: permd's mode applies until the user changes it, or the agent's own mode changes.
import { basename, dirname } from "node:path";
import type { Mode } from "../../../protocol/decision.ts";
import type { HostMode } from "../../../protocol/sessions.ts";
import { listUnavailableModes } from "../../../protocol/wire/modes.ts";
import { PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import { selectStricterMode } from "../../settings/modes.ts";
import type { ResolvedSettings } from "../../settings/workspace.ts";
import type { SessionOverrides } from "./overrides.ts";

export const isStricterMode = (mode: Mode, otherMode: Mode) => selectStricterMode(otherMode, mode) !== otherMode;

/** Whether the host can make its agent behave as in `mode`. */
export function canHostFollow(host: HostMode | undefined, mode: Mode): boolean {
  return !listUnavailableModes({ disabledModes: [], host }).includes(mode);
}

export function formatUnfollowedModeMessage(mode: Mode, hostMode: Mode): string {
  return `The agent is in ${hostMode} mode, and permd cannot make it follow ${mode} mode. Switch the mode in the agent.`;
}

/** Returns `defaultMode` if it is `plan` or `dontAsk` and comes from permd's own settings, not from another agent's. */
export function getRestrictiveDefaultMode({ defaultMode, files }: ResolvedSettings): Mode | undefined {
  if (!isStricterMode(defaultMode, "default")) return undefined;
  const isOwnSetting = files.some(
    ({ path, scope, state }) =>
      state.content.defaultMode?.value === defaultMode &&
      (scope === "policy" || basename(dirname(path)) === PERMD_DIRECTORY_NAME),
  );
  return isOwnSetting ? defaultMode : undefined;
}

/** Returns the session's own mode, or undefined if the mode comes from its parent or `defaultMode`. */
export function resolveOwnMode(overrides: SessionOverrides, settings: ResolvedSettings): Mode | undefined {
  const { mode, host, dismissedDefaultMode } = overrides;
  if (mode || !host) return mode;
  const defaultMode = getRestrictiveDefaultMode(settings);
  const isDefaultApplied = defaultMode && defaultMode !== dismissedDefaultMode && canHostFollow(host, defaultMode);
  return isDefaultApplied ? selectStricterMode(host.mode, defaultMode) : host.mode;
}

/** Records the agent's mode. If it differs, clears the mode set through permd and dismisses `defaultMode`. */
export function applyHostMode(
  overrides: SessionOverrides,
  host: HostMode,
  defaultMode: Mode | undefined,
): SessionOverrides {
  const previous = overrides.host;
  if (previous?.mode !== host.mode) return { ...overrides, host, mode: undefined, dismissedDefaultMode: defaultMode };
  return previous.followedModes?.join() === host.followedModes?.join() ? overrides : { ...overrides, host };
}
