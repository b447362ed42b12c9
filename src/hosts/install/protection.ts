// Determines whether an agent's installed hook protects a directory.
// Invariant: an agent counts as protected only if no setting disables its hook, and the hook has received a call.
import { statSync } from "node:fs";
import { type Environment, getHomeDirectory } from "../../files/socket.ts";
import { getConfigDirectory } from "../agents.ts";
import { readLastCallTime } from "../hook/last-calls.ts";
import { getCodexHookState } from "./codex-trust.ts";
import { type HookEntry, listHookEntries } from "./config-files.ts";
import { findDisablingSettings } from "./disabling-settings.ts";
import { isScriptInvocation } from "./script.ts";
import type { HookStatus } from "./status.ts";
import { INSTALL_TARGETS } from "./targets.ts";

export interface HookProtection {
  /** The settings that disable the hook, each with its fix as the last sentence. */
  disablingSettings: string[];
  /** The agent skips the hook until the user trusts it in the agent. */
  isAwaitingTrust: boolean;
  /** In epoch milliseconds. */
  lastCallTime: number | undefined;
  /** The hook has received a call since its script was written. */
  isConfirmed: boolean;
}

export function getHookProtection(
  { agent, file, script, isSystem }: HookStatus,
  env: Environment,
  cwd: string,
): HookProtection {
  const entries = (INSTALL_TARGETS[agent].hookList?.events ?? [])
    .flatMap((event) => listHookEntries(file, event))
    .filter(({ handler: { command } }) => typeof command === "string" && isScriptInvocation(command, script));
  const codexStates = agent === "codex" && !isSystem ? entries.map((entry) => getCodexHookState(file, entry)) : [];
  const lastCallTime = readLastCallTime(getHomeDirectory(env), agent, getConfigDirectory(agent, env));
  const installTime = statSync(script, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  return {
    disablingSettings: [
      ...findDisablingSettings(agent, env, cwd, isSystem),
      ...entries.flatMap((entry) => findDisablingFields(file, entry)),
      ...(codexStates.includes("disabled")
        ? ["permd's hooks are switched off. Enable them with /hooks in Codex."]
        : []),
    ],
    isAwaitingTrust: codexStates.includes("untrusted"),
    lastCallTime,
    isConfirmed: lastCallTime !== undefined && lastCallTime >= installTime,
  };
}

/** `permd install` keeps the fields that the user adds to its entry. An `async` hook cannot block a call. */
function findDisablingFields(file: string, { event, handler }: HookEntry): string[] {
  return Object.entries({ enabled: false, async: true })
    .filter(([field, value]) => handler[field] === value)
    .map(([field, value]) => `"${field}": ${value} in ${file} turns the ${event} hook off. Remove it.`);
}
