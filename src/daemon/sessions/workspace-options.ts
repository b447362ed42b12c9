// Determines which settings a new session reads, and whether its host trusts them.
import { resolve } from "node:path";
import type { CreateSessionParams } from "../../../protocol/sessions.ts";
import type { Project } from "../../settings/project.ts";
import type { SettingsStore } from "../../settings/store.ts";
import { Workspace, type WorkspaceOptions } from "../../settings/workspace.ts";
import { validatePath } from "./decision.ts";
import { validateWorkspacePaths } from "./params.ts";
import type { Session } from "./session.ts";

export function getWorkspaceOptions(
  store: SettingsStore,
  params: CreateSessionParams,
  parent: Session | undefined,
): WorkspaceOptions {
  validateWorkspacePaths(params.cwd, params.settingsDirs);
  const cwd = resolve(params.cwd);
  const settingsDirs = params.settingsDirs ?? parent?.workspace.options.settingsDirs;
  return { cwd, settingsDirs, isTrustedByHost: params.trusted ?? shouldInheritTrust(store, cwd, parent) };
}

/** Host trust covers the parent's project and its worktrees, but not another clone that a subagent works in. */
function shouldInheritTrust(store: SettingsStore, cwd: string, parent: Session | undefined): boolean {
  if (!parent?.workspace.options.isTrustedByHost) return false;
  if (cwd === parent.workspace.options.cwd) return true;
  return findProject(store, cwd, parent).sharedRoot === parent.resolveState().settings.project.sharedRoot;
}

/** Returns the project that `session` would have if its working directory were `cwd`. */
export function findProject(store: SettingsStore, cwd: string, session: Session): Project {
  validatePath("cwd", cwd);
  const workspace = new Workspace(store, { ...session.workspace.options, cwd: resolve(cwd) });
  const { project } = workspace.getSettings();
  workspace.dispose();
  return project;
}
