// Applies the `role` of a session whose directory the agent chose.
// Invariant: that directory becomes a working directory only if it is in another worktree of the parent's repository.
import type { CreateSessionParams } from "../../../protocol/sessions.ts";
import type { Project } from "../../settings/project.ts";
import { createRuleLayer } from "./layers.ts";
import type { ResolvedSession } from "./resolve.ts";

const restrictedParentCache = new WeakMap<ResolvedSession, ResolvedSession>();

/** Returns `session` itself, or its parent with the restrictions of `session` added. */
export function applyRole(session: ResolvedSession, role: CreateSessionParams["role"]): ResolvedSession {
  const { parent, settings } = session;
  if (!parent || (role === "root" && isOtherWorktree(settings.project, parent.settings.project))) return session;
  return restrictedParentCache.getOrInsertComputed(session, () => addRestrictions(parent, session));
}

function isOtherWorktree({ worktree }: Project, parent: Project): boolean {
  if (!worktree || worktree.root === parent.checkout) return false;
  return worktree.mainCheckout === (parent.worktree?.mainCheckout ?? parent.checkout);
}

function addRestrictions(parent: ResolvedSession, { groups, snapshot }: ResolvedSession): ResolvedSession {
  const restrictionGroups = groups
    .map((group) => ({
      entries: group.entries.filter(({ behavior }) => behavior !== "allow"),
      cwd: group.cwd ?? snapshot.cwd,
      projectRoot: group.projectRoot ?? snapshot.projectRoot,
      isAwaitingTrust: false,
    }))
    .filter(({ entries }) => entries.length > 0);
  const restrictionLayers = restrictionGroups.map((group) => createRuleLayer(group, { managedRulesOnly: false }));
  // Each of these fields of `snapshot` already includes the parent's value.
  const { toolAllowlists, pluginAllowlists, mcpServerAllowlists, permdOwnedPaths, brokenSettings, missingDirectory } =
    snapshot;
  return {
    ...parent,
    groups: [...parent.groups, ...restrictionGroups],
    roleLayers: [...(parent.roleLayers ?? []), ...restrictionLayers],
    snapshot: {
      ...parent.snapshot,
      layers: [...parent.snapshot.layers, ...restrictionLayers],
      toolAllowlists,
      pluginAllowlists,
      mcpServerAllowlists,
      permdOwnedPaths,
      brokenSettings,
      missingDirectory,
    },
  };
}
