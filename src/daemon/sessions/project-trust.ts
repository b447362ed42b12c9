// Grants or revokes trust for the project that contains a directory.
import { resolve } from "node:path";
import type { Change, TrustParams, TrustResult } from "../../../protocol/sessions.ts";
import { PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import { assessGrant, updateProjectTrust } from "../../settings/grants.ts";
import type { SettingsStore } from "../../settings/store.ts";
import { Workspace } from "../../settings/workspace.ts";
import { throwSaveError } from "./errors.ts";
import { validateWorkspacePaths } from "./params.ts";

export async function setProjectTrust(
  { folder: directory, trusted, onlyIfRoot, furtherSettingsDirs = [], ...params }: TrustParams,
  store: SettingsStore,
  sessionWorkspaces: ReadonlySet<Workspace>,
  emit: (change: Change) => void,
): Promise<TrustResult> {
  const settingsDirs = [
    ...(params.settingsDirs ?? store.getGlobalSettings().settingsDirs ?? [PERMD_DIRECTORY_NAME]),
    ...furtherSettingsDirs,
  ];
  validateWorkspacePaths(directory, settingsDirs);
  const workspace = new Workspace(store, { cwd: resolve(directory), settingsDirs, isTrustedByHost: false });
  try {
    const settings = workspace.getSettings();
    const project = settings.project.sharedRoot;
    if (onlyIfRoot && project !== settings.workspacePaths.cwd)
      return { project, trusted: settings.trust.getRecord().trusted, grants: settings.grants };
    // Running sessions may read other settings directories of the same project.
    const otherSettings = [...sessionWorkspaces]
      .filter((otherWorkspace) => otherWorkspace.cachedProjectRoot === settings.project.root)
      .map((otherWorkspace) => otherWorkspace.getSettings());
    const grants = await updateProjectTrust(settings, otherSettings, trusted).catch(throwSaveError);
    emit({ type: "trustChanged", project, trusted });
    const { saved: savedKeys } = settings.trust.getRecord();
    const savedGrants = grants.filter((grant) => savedKeys.has(assessGrant(grant, settings.workspacePaths).key));
    return { project, trusted, grants, savedGrants };
  } finally {
    workspace.dispose();
  }
}
