// Plans the file changes that install or uninstall an agent's hook, in an order that is safe to apply.
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { getPermdCommand } from "../../client/start.ts";
import { findNodesAtPath, getStringValue, parseJsonTree } from "../../files/json/document.ts";
import { FileError } from "../../files/json/read.ts";
import { appendItems } from "../../files/json/text-edits.ts";
import { PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import { type Environment, getHomeDirectory } from "../../files/socket.ts";
import { tryOrUndefined } from "../../files/symlinks.ts";
import { type AgentName, getConfigDirectory, hasCustomConfigDirectory } from "../agents.ts";
import { type FileChange, hasContentChange, planJsonChange, planOwnedFileChange } from "./changes.ts";
import { findProgram } from "./find-program.ts";
import { addHooks, isEmptyHookFile, isScriptReferenced, removeHooks } from "./hook-list.ts";
import { generateOpencodePlugin, isPermdPlugin } from "./opencode-plugin.ts";
import { getCopiedProgram, planRuntimeCopy, planRuntimeRemoval } from "./runtime-copy.ts";
import { buildHookCommand, generateHookScript, getScriptPath } from "./script.ts";
import { getHookFilePath, hasSystemHook } from "./status.ts";
import { INSTALL_TARGETS } from "./targets.ts";
import { canImportTrust } from "./trusted-directories.ts";

interface RequiredListItem {
  path: string[];
  item: string;
  /** The effective value of the setting while it is missing or empty. */
  defaultItems?: string[];
}

const getRuntimeDirectory = (env: Environment) => join(getHomeDirectory(env), PERMD_DIRECTORY_NAME, "runtime");

export function planInstall(agent: AgentName, env: Environment): FileChange[] {
  const { hookList } = INSTALL_TARGETS[agent];
  const [node = "", permd = ""] = getPermdCommand();
  const [script, file] = [getScriptPath(agent, env), getHookFilePath(agent, env)];
  const settingsPath = join(getHomeDirectory(env), PERMD_DIRECTORY_NAME, "settings.json");
  const requiredItems = getRequiredListItems(agent, env);
  const settingsChanges =
    requiredItems.length > 0 ? [planJsonChange(settingsPath, (text) => requiredItems.reduce(addListItem, text))] : [];
  // Remove the user's hook if there is a system hook; otherwise each call would be checked and prompted for twice.
  if (hasSystemHook(agent)) return [...settingsChanges, ...planUninstall(agent, env)].filter(hasContentChange);
  const permdCopy = getCopiedProgram(getRuntimeDirectory(env));
  return [
    planRuntimeCopy(getRuntimeDirectory(env)),
    planOwnedFileChange(
      script,
      generateHookScript(agent, env, { node, permd, permdCopy, curl: findProgram("curl", env) }),
    ),
    ...settingsChanges,
    hookList
      ? planJsonChange(file, (text) => addHooks(text, agent, hookList, buildHookCommand(agent, env), script))
      : planPluginChange(file, generateOpencodePlugin(script)),
  ].filter(hasContentChange);
}

/**
 * Returns the list items that the user's settings need, so that the agent's rules are loaded and its files are
 * protected.
 */
function getRequiredListItems(agent: AgentName, env: Environment): RequiredListItem[] {
  const { rulesDirectory } = INSTALL_TARGETS[agent];
  const requiredItems: RequiredListItem[] = [];
  if (rulesDirectory)
    requiredItems.push({ path: ["settingsDirs"], item: rulesDirectory, defaultItems: [PERMD_DIRECTORY_NAME] });
  if (!hasCustomConfigDirectory(agent, env)) return requiredItems;
  if (rulesDirectory) requiredItems.push({ path: ["userSettingsFiles"], item: getHookFilePath(agent, env) });
  return [...requiredItems, { path: ["agentFolders", agent], item: getConfigDirectory(agent, env) }];
}

/** Keeps `settingsDirs`: other agents may now depend on the deny rules in this agent's files. */
export function planUninstall(agent: AgentName, env: Environment): FileChange[] {
  const [change, script] = [planHookRemoval(agent, getHookFilePath(agent, env)), getScriptPath(agent, env)];
  // Keep the script if a user-written command still runs it; that command would otherwise deny every call.
  const isScriptNeeded = INSTALL_TARGETS[agent].hookList && isScriptReferenced(change.after ?? "", script);
  if (isScriptNeeded) return [change].filter(hasContentChange);
  const isLastScript = tryOrUndefined(() => readdirSync(dirname(script)))?.every((name) => name === basename(script));
  const runtimeChanges = isLastScript ? [planRuntimeRemoval(getRuntimeDirectory(env))] : [];
  return [change, planOwnedFileChange(script, undefined), ...runtimeChanges].filter(hasContentChange);
}

/** A hook file named `permd.json` is deleted, unless the user has added to it. */
function planHookRemoval(agent: AgentName, file: string): FileChange {
  const { hookList } = INSTALL_TARGETS[agent];
  if (!hookList) return planPluginChange(file, undefined);
  const change = planJsonChange(file, (text) => removeHooks(text, agent, hookList));
  return basename(file) === "permd.json" && isEmptyHookFile(change.after ?? "")
    ? planOwnedFileChange(file, undefined)
    : change;
}

function planPluginChange(file: string, text: string | undefined): FileChange {
  const change = planOwnedFileChange(file, text);
  if (change.before === undefined || isPermdPlugin(change.before)) return change;
  throw new FileError(file, "was not written by permd, and is left as it is. Rename it, and try again");
}

export function listAgentTrustedDirectories(agent: AgentName, env: Environment): string[] {
  const directories = INSTALL_TARGETS[agent].readTrustedDirectories?.(getConfigDirectory(agent, env), env) ?? [];
  return directories.filter((directory) => canImportTrust(directory, env));
}

function addListItem(text: string, { path, item, defaultItems = [] }: RequiredListItem): string {
  const existingItems = findNodesAtPath(parseJsonTree(text), path).at(-1)?.children?.map(getStringValue) ?? [];
  return existingItems.includes(item)
    ? text
    : appendItems(text, path, existingItems.length === 0 ? [...defaultItems, item] : [item]);
}
