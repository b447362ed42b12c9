// The part of a session that is stored: everything except what settings files and the parent session supply.
import { randomUUID } from "node:crypto";
import type { Mode } from "../../../protocol/decision.ts";
import type { CreateSessionParams, Warning } from "../../../protocol/sessions.ts";
import { FileError } from "../../files/json/read.ts";
import { selectStricterMode } from "../../settings/modes.ts";
import type { Workspace, WorkspaceOptions } from "../../settings/workspace.ts";
import { applyHostMode, isStricterMode } from "./host-mode.ts";
import { applySessionUpdate, type SessionOverrides } from "./overrides.ts";
import { parseInitialGrants, parseRepeatableParams } from "./params.ts";
import type { SessionConfig } from "./resolve.ts";

export interface SessionState {
  id: string;
  key: string | undefined;
  agent: string | undefined;
  createdAt: number;
  /** The `mode` parameter of the createSession call. */
  initialMode: Mode | undefined;
  workspace: WorkspaceOptions;
  config: Omit<SessionConfig, "permdPaths">;
  overrides: SessionOverrides;
  /** Warnings about the createSession parameters. */
  warnings: readonly Warning[];
}

/**
 * `previous` is the state of an ended session with the same key, or the error from reading that state. The new session
 * inherits its restrictions.
 */
export function createSessionState(
  params: CreateSessionParams,
  workspace: Workspace,
  previous: SessionState | FileError | undefined,
): SessionState {
  const { key, agent, tools, internalPaths, locale, sandbox, planFile, defaultModeLimit, host } = params;
  const settings = workspace.getSettings();
  const grants = parseInitialGrants(params);
  const restrictions = parseRepeatableParams(params);
  const ended = previous instanceof FileError ? undefined : previous?.overrides;
  const inherited: SessionOverrides = {
    mode: ended?.mode,
    host: params.mode && !host ? undefined : (ended?.host ?? host),
    rules: ended?.rules ?? [],
    storeReadError: previous instanceof FileError ? previous.message : undefined,
    directories: [],
    sandbox,
    planFile,
  };
  // `assertParamRuleLimits` has counted the rules of `params`.
  const isWithinRuleLimits = inherited.rules.length === 0;
  const overrides = [...restrictions.updates, ...grants.updates].reduce(
    (current, update) => applySessionUpdate(current, update, settings.workspacePaths, isWithinRuleLimits),
    host ? applyHostMode(inherited, host, undefined) : inherited,
  );
  const explicitMode = params.mode ?? host?.mode;
  const mode = explicitMode ?? selectStricterMode(settings.defaultMode, defaultModeLimit ?? settings.defaultMode);
  const startsInBypass = mode === "bypassPermissions" && !settings.disabledModes.includes(mode);
  const bypassBy = startsInBypass ? (explicitMode ? "host" : "settings") : undefined;
  return {
    id: randomUUID(),
    key,
    agent,
    createdAt: Date.now(),
    initialMode: params.mode,
    workspace: workspace.options,
    config: { cwd: workspace.options.cwd, tools, internalPaths, locale, role: params.role, bypassBy, defaultModeLimit },
    overrides,
    warnings: [...grants.warnings, ...restrictions.warnings],
  };
}

/** Returns `state` with only its restrictions, or undefined if it has none. */
export function removeSessionGrants(state: SessionState): SessionState | undefined {
  const { host, mode: ownMode } = state.overrides;
  const rules = state.overrides.rules.filter(({ behavior }) => behavior !== "allow");
  const mode = host && ownMode && isStricterMode(ownMode, host.mode) ? ownMode : undefined;
  if (rules.length === 0 && !mode) return undefined;
  const overrides = { ...state.overrides, rules, mode, directories: [], host: mode && host };
  return { ...state, overrides };
}

/** Clears `storeReadError`, and adds the restrictions of `storedState`, which has become readable. */
export function restoreRestrictions(
  overrides: SessionOverrides,
  storedState: SessionState | undefined,
): SessionOverrides {
  const stored = storedState && removeSessionGrants(storedState)?.overrides;
  const storedMode = stored?.host?.mode === overrides.host?.mode ? stored?.mode : undefined;
  const rules = [...(stored?.rules ?? []), ...overrides.rules];
  return {
    ...overrides,
    rules: [...new Map(rules.map((rule) => [`${rule.behavior} ${rule.text}`, rule])).values()],
    mode: overrides.mode ?? storedMode,
    storeReadError: undefined,
  };
}
