// Plans the root-owned files that hook an agent for every user, in an order that is safe to apply.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { DAEMON_PATH } from "../../files/daemon-environment.ts";
import { findNodesAtPath, getStringValue, parseJsonTree } from "../../files/json/document.ts";
import { FileError, readText } from "../../files/json/read.ts";
import { appendItems, removeItems, removeKey, setValue } from "../../files/json/text-edits.ts";
import { listSelfAndAncestors } from "../../files/paths.ts";
import { describeWriteAccess } from "../../files/policy-files.ts";
import { AGENT_NAMES, type AgentName } from "../agents.ts";
import { type FileChange, hasContentChange, planJsonChange, planOwnedFileChange } from "./changes.ts";
import { addCodexHooks, removeCodexHooks } from "./codex-requirements.ts";
import { findProgram } from "./find-program.ts";
import { addHooks, isEmptyHookFile, removeHooks, removeIfEmpty } from "./hook-list.ts";
import { generateOpencodePlugin } from "./opencode-plugin.ts";
import { getCopiedProgram, planRuntimeCopy, planRuntimeRemoval } from "./runtime-copy.ts";
import { buildScriptCommand, generateHookScript } from "./script.ts";
import { getSystemScriptPath, SYSTEM_PLUGIN_FILE, SYSTEM_RUNTIME_DIRECTORY, SYSTEM_TARGETS } from "./system-targets.ts";
import { INSTALL_TARGETS } from "./targets.ts";

/**
 * A package manager upgrades these in place. A Node at any other path may be unreadable to other users, or be removed
 * by an upgrade.
 */
const STABLE_NODE_PATHS = ["/usr/bin/node", "/usr/local/bin/node"];
const PLUGIN_URL = pathToFileURL(SYSTEM_PLUGIN_FILE).href;

const isOwnedByRootOnly = (path: string) => !listSelfAndAncestors(path).some((entry) => describeWriteAccess(entry));

export function planSystemInstall(agent: AgentName): FileChange[] {
  const { execPath } = process;
  const isNodeStable = STABLE_NODE_PATHS.includes(execPath) && isOwnedByRootOnly(execPath);
  const curl = findProgram("curl", { PATH: DAEMON_PATH });
  const programs = {
    node: isNodeStable ? execPath : join(SYSTEM_RUNTIME_DIRECTORY, "node"),
    permd: getCopiedProgram(SYSTEM_RUNTIME_DIRECTORY),
    curl: curl && isOwnedByRootOnly(curl) ? curl : undefined,
  };
  const script = getSystemScriptPath(agent);
  return [
    planRuntimeCopy(SYSTEM_RUNTIME_DIRECTORY, isNodeStable ? undefined : execPath),
    planOwnedFileChange(script, generateHookScript(agent, "system", programs)),
    ...(agent === "opencode" ? [planOwnedFileChange(SYSTEM_PLUGIN_FILE, generateOpencodePlugin(script))] : []),
    planManagedFileChange(agent, (text) => addSystemHooks(text, agent)),
  ].filter(hasContentChange);
}

export function planSystemUninstall(agent: AgentName): FileChange[] {
  const change = planManagedFileChange(agent, (text) => removeSystemHooks(text, agent));
  const isLastAgent = AGENT_NAMES.every((other) => other === agent || !existsSync(getSystemScriptPath(other)));
  const isEmptied = hasContentChange(change) && isBlankFile(change.after ?? "");
  return [
    isEmptied ? planOwnedFileChange(change.file, undefined) : change,
    ...(agent === "opencode" ? [planOwnedFileChange(SYSTEM_PLUGIN_FILE, undefined)] : []),
    planOwnedFileChange(getSystemScriptPath(agent), undefined),
    ...(isLastAgent ? [planRuntimeRemoval(SYSTEM_RUNTIME_DIRECTORY)] : []),
  ].filter(hasContentChange);
}

const isBlankFile = (text: string) => /^\s*(?:\{\s*\}\s*)?$/.test(text) || isEmptyHookFile(text);

/** Describes each way in which a user could modify the agent's system hook. */
export function findWritableSystemFiles(agent: AgentName): string[] {
  const paths = [SYSTEM_TARGETS[agent].file, getSystemScriptPath(agent), getCopiedProgram(SYSTEM_RUNTIME_DIRECTORY)];
  return [...new Set(paths.flatMap(listSelfAndAncestors))].flatMap((path) => describeWriteAccess(path) ?? []);
}

function planManagedFileChange(agent: AgentName, transform: (text: string) => string): FileChange {
  const { file } = SYSTEM_TARGETS[agent];
  if (!file.endsWith(".toml")) return planJsonChange(file, transform);
  try {
    const before = readText(file);
    return planOwnedFileChange(file, transform(before ?? "") || (before === undefined ? undefined : ""));
  } catch (error) {
    throw error instanceof FileError ? error : new FileError(file, getErrorMessage(error));
  }
}

/** Returns `text` unchanged if its hooks are up to date. */
export function addSystemHooks(text: string, agent: AgentName): string {
  const { hookList } = INSTALL_TARGETS[agent];
  if (!hookList) return listPlugins(text).includes(PLUGIN_URL) ? text : appendItems(text, ["plugin"], [PLUGIN_URL]);
  const script = getSystemScriptPath(agent);
  const command = buildScriptCommand(agent, script, "--system ");
  if (agent === "codex") return addCodexHooks(text, hookList, command);
  const updatedText = addHooks(text, agent, hookList, command, script);
  return hasPinnedSetting(updatedText, agent) ? updatedText : setPinnedSetting(updatedText, agent);
}

export function hasPinnedSetting(text: string, agent: AgentName): boolean {
  const { pinnedSetting } = SYSTEM_TARGETS[agent];
  return (
    !pinnedSetting || findNodesAtPath(parseJsonTree(text), pinnedSetting.path).at(-1)?.value === pinnedSetting.value
  );
}

function setPinnedSetting(text: string, agent: AgentName): string {
  const { pinnedSetting } = SYSTEM_TARGETS[agent];
  return pinnedSetting ? setValue(text, pinnedSetting.path, pinnedSetting.value) : text;
}

export function removeSystemHooks(text: string, agent: AgentName): string {
  const { hookList } = INSTALL_TARGETS[agent];
  if (agent === "codex") return removeCodexHooks(text);
  if (!hookList && !listPlugins(text).includes(PLUGIN_URL)) return text;
  if (!hookList)
    return removeIfEmpty(
      removeItems(text, ["plugin"], (item) => getStringValue(item) === PLUGIN_URL),
      ["plugin"],
    );
  const updatedText = removeHooks(text, agent, hookList);
  const path = SYSTEM_TARGETS[agent].pinnedSetting?.path;
  if (!path || updatedText === text || !hasPinnedSetting(text, agent)) return updatedText;
  const unpinnedText = removeKey(updatedText, path);
  return path.length > 1 ? removeIfEmpty(unpinnedText, path.slice(0, -1)) : unpinnedText;
}

function listPlugins(text: string): (string | undefined)[] {
  return findNodesAtPath(parseJsonTree(text), ["plugin"]).at(-1)?.children?.map(getStringValue) ?? [];
}
