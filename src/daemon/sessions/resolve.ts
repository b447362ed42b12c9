// Combines a session's overrides, settings and parent into the snapshot that the policy engine evaluates against.
// A subagent inherits every restriction of its parent, regardless of its own directory, settings or parameters.
import type { Mode } from "../../../protocol/decision.ts";
import type { CreateSessionParams, SessionInfo } from "../../../protocol/sessions.ts";
import { expandPath, resolveRealPath } from "../../files/paths.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { selectStricterMode } from "../../settings/modes.ts";
import type { ResolvedSettings } from "../../settings/workspace.ts";
import { isStricterMode, resolveOwnMode } from "./host-mode.ts";
import { createRuleLayer, type SessionRuleGroup } from "./layers.ts";
import { resolveSubagentMode } from "./mode.ts";
import { SESSION_SOURCE, type SessionOverrides } from "./overrides.ts";
import { anchorRestrictionsAtWorktree } from "./worktree-rules.ts";

/** Options that are fixed at session creation. */
export interface SessionConfig
  extends Pick<CreateSessionParams, "cwd" | "tools" | "internalPaths" | "locale" | "role"> {
  permdPaths: readonly string[];
  /** The source of the initial bypassPermissions mode. Undefined if the session started in another mode. */
  bypassBy?: "host" | "settings" | undefined;
  /** The most permissive mode that settings may set for the session. */
  defaultModeLimit?: Mode | undefined;
}

export interface ResolvedSession {
  settings: ResolvedSettings;
  overrides: SessionOverrides;
  parent: ResolvedSession | undefined;
  snapshot: Snapshot;
  groups: SessionRuleGroup[];
  directories: SessionInfo["directories"];
  disabledModes: Mode[];
  /** Undefined if the mode comes from the parent session or `defaultMode`. */
  ownMode: Mode | undefined;
  /** permd imposes a stricter mode than the agent's own on this session or an ancestor. */
  isModeEnforced: boolean;
  /** The mode that the session would have if no modes were disabled. */
  requestedMode: Mode;
  /** The `defaultMode` from settings, capped by `defaultModeLimit`. */
  defaultMode: Mode;
  /** The cwds of ancestor sessions that count as working directories of this session. */
  ancestorDirectories: string[];
  /**
   * The layers of `snapshot` that `applyRole` added: the ask and deny rules of the directory that the agent moved to.
   */
  roleLayers?: Snapshot["layers"];
}

export function resolveSession(
  config: SessionConfig,
  overrides: SessionOverrides,
  settings: ResolvedSettings,
  parent: ResolvedSession | undefined,
): ResolvedSession {
  const parentSnapshot = parent?.snapshot;
  const expandSessionPath = (path: string) => expandPath(path, settings.workspacePaths);
  const disabledModes = mergeUnique(settings.disabledModes, parent?.disabledModes);
  const defaultMode = selectStricterMode(settings.defaultMode, config.defaultModeLimit ?? settings.defaultMode);
  const ownMode = resolveOwnMode(overrides, settings);
  const hostMode = overrides.host?.mode;
  const requestedMode = parentSnapshot ? resolveSubagentMode(parentSnapshot.mode, ownMode) : (ownMode ?? defaultMode);
  const isModeEnforced =
    parent?.isModeEnforced === true || Boolean(hostMode && ownMode && isStricterMode(ownMode, hostMode));
  const ancestorDirectories = getAncestorDirectories(settings, parent);
  const groups = collectRuleGroups(overrides, settings, parent);
  const directories = collectDirectories(overrides, settings, parent);
  const createLayers = (isAwaitingTrust: boolean) =>
    groups
      .filter((group) => group.isAwaitingTrust === isAwaitingTrust)
      .map((group) => createRuleLayer(group, { managedRulesOnly: settings.managedRulesOnly }));

  const snapshot: Snapshot = {
    mode: disabledModes.includes(requestedMode) ? "default" : requestedMode,
    createdInBypass:
      !isModeEnforced &&
      !disabledModes.includes("bypassPermissions") &&
      retainsBypass(config, ownMode, defaultMode, parentSnapshot),
    convertsAskToDeny:
      [ownMode, hostMode, parentSnapshot?.mode].includes("dontAsk") || parentSnapshot?.convertsAskToDeny === true,
    sandbox: parentSnapshot?.sandbox === "strict" ? "strict" : (overrides.sandbox ?? parentSnapshot?.sandbox ?? "off"),
    sandboxSettings: settings.sandbox,
    locale: config.locale ?? parentSnapshot?.locale ?? "en",
    home: settings.workspacePaths.home,
    cwd: config.cwd,
    xdgConfigHome: resolveXdgConfigHome(),
    projectRoot: settings.project.root,
    worktree: settings.project.worktree ?? parentSnapshot?.worktree,
    additionalDirectories: mergeUnique(
      directories.map(({ path }) => path),
      ancestorDirectories,
    ),
    internalPaths: mergeUnique(config.internalPaths?.map(expandSessionPath), parentSnapshot?.internalPaths),
    planFile: overrides.planFile === undefined ? parentSnapshot?.planFile : expandSessionPath(overrides.planFile),
    layers: createLayers(false),
    managedRulesOnly: settings.managedRulesOnly,
    toolAllowlists: mergeUnique(
      settings.toolAllowlists,
      config.tools && [config.tools],
      parentSnapshot?.toolAllowlists,
    ),
    pluginAllowlists: mergeUnique(settings.pluginAllowlists, parentSnapshot?.pluginAllowlists),
    mcpServerAllowlists: mergeUnique(settings.mcpServerAllowlists, parentSnapshot?.mcpServerAllowlists),
    settingsDirs: mergeUnique(settings.settingsDirs, parentSnapshot?.settingsDirs),
    agentFolders: settings.workspacePaths.agentFolders,
    permdOwnedPaths: mergeUnique(
      config.permdPaths,
      settings.files.map(({ path }) => path),
      parentSnapshot?.permdOwnedPaths,
    ),
    brokenSettings: mergeUnique(settings.broken, parentSnapshot?.brokenSettings),
    missingDirectory: settings.realDirectory === undefined ? config.cwd : parentSnapshot?.missingDirectory,
    storeReadError: overrides.storeReadError ?? parentSnapshot?.storeReadError,
  };
  if (settings.pendingGrants.length > 0) {
    snapshot.untrusted = {
      layers: createLayers(true),
      additionalDirectories: settings.pendingGrants
        .filter(({ kind }) => kind === "directory")
        .map(({ value }) => expandSessionPath(value)),
      mode:
        ownMode || parentSnapshot || disabledModes.some((mode) => mode === settings.pendingMode)
          ? undefined
          : settings.pendingMode,
    };
  }
  return {
    settings,
    overrides,
    parent,
    snapshot,
    groups,
    directories,
    disabledModes,
    ownMode,
    isModeEnforced,
    requestedMode,
    defaultMode,
    ancestorDirectories,
  };
}

function mergeUnique<T>(...lists: (readonly T[] | undefined)[]): T[] {
  return [...new Set(lists.flatMap((list) => list ?? []))];
}

/** Bypass that came from a settings file ends when the file no longer sets it or is no longer trusted. */
function retainsBypass(
  { bypassBy }: SessionConfig,
  ownMode: Mode | undefined,
  defaultMode: Mode,
  parentSnapshot: Snapshot | undefined,
): boolean {
  if (parentSnapshot)
    return parentSnapshot.createdInBypass && (ownMode === undefined || ownMode === parentSnapshot.mode);
  return bypassBy === "host" || (bypassBy === "settings" && defaultMode === "bypassPermissions");
}

/** Returns no directories for a subagent in a separate worktree, which isolates it from its parent's files. */
function getAncestorDirectories(
  { project, workspacePaths: paths }: ResolvedSettings,
  parent: ResolvedSession | undefined,
): string[] {
  if (!parent || (project.worktree && project.worktree.root !== parent.snapshot.worktree?.root)) return [];
  return [parent.settings.workspacePaths.cwd, ...parent.ancestorDirectories].filter(
    (directory) => directory !== paths.cwd,
  );
}

function collectRuleGroups(
  overrides: SessionOverrides,
  settings: ResolvedSettings,
  parent: ResolvedSession | undefined,
): SessionRuleGroup[] {
  const getScope = (group: SessionRuleGroup) => group.entries[0]?.source.scope;
  const inheritedGroups =
    parent?.groups.filter((group) => getScope(group) === "session" && group.cwd === undefined) ?? [];
  const groups: SessionRuleGroup[] = [
    ...settings.ruleGroups.filter((group) => getScope(group) === "policy"),
    ...(overrides.rules.length > 0 ? [{ entries: overrides.rules, isAwaitingTrust: false }] : []),
    ...inheritedGroups,
    ...settings.ruleGroups.filter((group) => getScope(group) !== "policy"),
  ];
  if (!parent) return groups;
  if (parent.settings === settings) return [...groups, ...parent.groups.filter((group) => group.cwd !== undefined)];
  const { cwd, projectRoot } = parent.snapshot;
  const anchorAtParent = (group: SessionRuleGroup) => ({
    ...group,
    cwd: group.cwd ?? cwd,
    projectRoot: group.projectRoot ?? projectRoot,
  });
  const parentGroups = parent.groups.map(anchorAtParent);
  return [...groups, ...parentGroups, ...anchorRestrictionsAtWorktree(parentGroups, parent.snapshot, settings.project)];
}

function collectDirectories(
  overrides: SessionOverrides,
  settings: ResolvedSettings,
  parent: ResolvedSession | undefined,
): SessionInfo["directories"] {
  const configuredDirectories = [
    ...settings.directories,
    ...overrides.directories.map((text) => ({ written: text, source: SESSION_SOURCE })),
  ];
  const allDirectories = [
    ...configuredDirectories.map((directory) => ({
      ...directory,
      path: expandPath(directory.written, settings.workspacePaths),
    })),
    ...(parent?.directories ?? []),
  ];
  // De-duplicate by lexical path, not real path, because a symlink's target may change.
  const seenPaths = new Set([settings.workspacePaths.cwd]);
  return allDirectories.filter(({ path }) => !seenPaths.has(path) && seenPaths.add(path));
}

/** The XDG specification ignores a relative path. */
function resolveXdgConfigHome(): string | undefined {
  const directory = process.env.XDG_CONFIG_HOME;
  return directory?.startsWith("/") ? resolveRealPath(directory) : undefined;
}
