// Detects which agents are installed, and whether their hooks are functional.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { parseObject } from "../../files/json/document.ts";
import { readText } from "../../files/json/read.ts";
import type { Environment } from "../../files/socket.ts";
import { tryOrUndefined } from "../../files/symlinks.ts";
import { AGENT_NAMES, type AgentName, AGENTS, getConfigDirectory } from "../agents.ts";
import { HOOK_PATH } from "../hook/request.ts";
import { findProgram } from "./find-program.ts";
import { addHooks, listHookedEvents } from "./hook-list.ts";
import { generateOpencodePlugin, isPermdPlugin } from "./opencode-plugin.ts";
import { buildHookCommand, extractProgramPath, getScriptPath } from "./script.ts";
import { addSystemHooks, findWritableSystemFiles, removeSystemHooks } from "./system-plan.ts";
import { getSystemScriptPath, SYSTEM_TARGETS } from "./system-targets.ts";
import { INSTALL_TARGETS } from "./targets.ts";

export interface HookStatus {
  agent: AgentName;
  title: string;
  /** The agent's configuration directory exists, or its program is on PATH. */
  isAgentDetected: boolean;
  /** The agent's configuration file for the hook. It may not exist. */
  file: string;
  /** The script that the hook runs. */
  script: string;
  /** The hook is in the agent's managed settings. */
  isSystem: boolean;
  isInstalled: boolean;
  /** `permd install` would change the hook's entries. */
  isOutdated?: boolean;
  /** Problems with the installed hook, each with its fix. */
  problems: string[];
}

export function listHookStatuses(env: Environment): HookStatus[] {
  return AGENT_NAMES.map((agent) => getHookStatus(agent, env));
}

/** Returns the status of the system hook if there is one, and otherwise that of the user's. */
export function getHookStatus(agent: AgentName, env: Environment): HookStatus {
  const userStatus = getUserHookStatus(agent, env);
  if (!hasSystemHook(agent)) return userStatus;
  const [{ file }, script] = [SYSTEM_TARGETS[agent], getSystemScriptPath(agent)];
  const text = readText(file) ?? "";
  const isCurrent = tryOrUndefined(() => addSystemHooks(text, agent)) === text;
  const problems = [
    ...[
      ...(isCurrent ? [] : [`The hooks in ${file} are outdated or were changed`]),
      ...findScriptErrors(script, {}),
    ].map((error) => `${error}. Run \`sudo permd install --system ${agent}\`.`),
    ...findWritableSystemFiles(agent).map((access) => `${access}. Let only root write to it.`),
  ];
  return {
    ...userStatus,
    file,
    script,
    isSystem: true,
    isInstalled: true,
    isOutdated: userStatus.isInstalled,
    problems,
  };
}

export function hasSystemHook(agent: AgentName): boolean {
  const text = tryOrUndefined(() => readText(SYSTEM_TARGETS[agent].file));
  return text !== undefined && (tryOrUndefined(() => removeSystemHooks(text, agent)) ?? text) !== text;
}

export function getUserHookStatus(agent: AgentName, env: Environment): HookStatus {
  const { hookList, programs } = INSTALL_TARGETS[agent];
  const file = getHookFilePath(agent, env);
  const isAgentDetected = existsSync(getConfigDirectory(agent, env)) || programs.some((name) => findProgram(name, env));
  const script = tryOrUndefined(() => getScriptPath(agent, env)) ?? "";
  const status = { agent, title: AGENTS[agent].title, isAgentDetected, file, script, isSystem: false };
  try {
    const text = readText(file);
    if (hookList) parseObject(file, text ?? "");
    const installedEvents = hookList ? listHookedEvents(text ?? "", agent, getScriptPath(agent, env)) : [];
    if (hookList ? installedEvents.length === 0 : !isPermdPlugin(text ?? ""))
      return { ...status, isInstalled: false, problems: [] };
    const missingEvents = hookList?.events.filter((event) => !installedEvents.includes(event)) ?? [];
    const installErrors = [
      ...missingEvents.map((event) => `${file} has no ${event} hook`),
      ...findScriptErrors(script, env),
    ];
    const problems = installErrors.map((installError) => `${installError}. Run \`permd install ${agent}\`.`);
    return { ...status, isInstalled: true, isOutdated: isHookOutdated(agent, env, text ?? ""), problems };
  } catch (error) {
    return { ...status, isInstalled: false, problems: [getErrorMessage(error)] };
  }
}

export function hasScript(agent: AgentName, env: Environment): boolean {
  return existsSync(getScriptPath(agent, env));
}

export function getHookFilePath(agent: AgentName, env: Environment): string {
  return join(getConfigDirectory(agent, env), INSTALL_TARGETS[agent].file);
}

function findScriptErrors(path: string, env: Environment): string[] {
  const script = readText(path);
  if (script === undefined) return [`${path} is missing, so every call is denied`];
  if (!script.includes(HOOK_PATH)) return [`${path} was written by another version of permd`];
  const programsWithFallbacks = [
    [extractProgramPath(script, "node"), findProgram("node", env)],
    [extractProgramPath(script, "permd"), extractProgramPath(script, "copy")],
  ];
  return programsWithFallbacks.flatMap((programs) =>
    programs.some((program) => program && existsSync(program))
      ? []
      : `${path} needs ${programs[0]}, which does not exist`,
  );
}

function isHookOutdated(agent: AgentName, env: Environment, text: string): boolean {
  const { hookList } = INSTALL_TARGETS[agent];
  const script = getScriptPath(agent, env);
  return (
    text !==
    (hookList ? addHooks(text, agent, hookList, buildHookCommand(agent, env), script) : generateOpencodePlugin(script))
  );
}
