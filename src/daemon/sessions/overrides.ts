// The session state that updates can change. The object is immutable: an update returns a new object, or the same
// object if nothing changed.
import type { Behavior, Mode, Sandbox, Update } from "../../../protocol/decision.ts";
import type { HostMode } from "../../../protocol/sessions.ts";
import { expandPath, resolveRealPath } from "../../files/paths.ts";
import type { RuleEntry } from "../../rules/matcher.ts";
import { MAX_DIRECTORIES } from "../../settings/content.ts";
import { findExceededRuleLimit } from "../../settings/rules.ts";
import type { WorkspacePaths } from "../../settings/workspace-paths.ts";
import { getRuleIdentity } from "../../text/rule-identity.ts";
import { SessionError } from "./errors.ts";

export const SESSION_SOURCE = { scope: "session" } as const;

export interface SessionOverrides {
  /** If undefined, the mode comes from `host`, the parent session or `defaultMode`. */
  mode: Mode | undefined;
  /** The latest report of the agent's own mode. */
  host?: HostMode | undefined;
  /** The `defaultMode` that no longer applies, because the agent's mode has changed since. */
  dismissedDefaultMode?: Mode | undefined;
  rules: readonly RuleEntry[];
  /** Additional directories, before path expansion. */
  directories: readonly string[];
  sandbox: Sandbox | undefined;
  planFile: string | undefined;
  /** Why the stored state of the session's key cannot be read. While it is set, no call is allowed. */
  storeReadError?: string | undefined;
}

/** `isWithinRuleLimits` skips the check of the rule limits, for a caller that has already made it. */
export function applySessionUpdate(
  overrides: SessionOverrides,
  update: Update,
  paths: WorkspacePaths,
  isWithinRuleLimits = false,
): SessionOverrides {
  if (update.type === "setMode")
    return overrides.mode === update.mode ? overrides : { ...overrides, mode: update.mode };
  if ("rules" in update) {
    const updateRules = update.type === "addRules" ? addRules : removeRules;
    const rules = updateRules(
      overrides.rules,
      update.behavior,
      new Map(update.rules.map((rule) => [getRuleIdentity(rule), rule])),
    );
    if (!isWithinRuleLimits && rules.length > overrides.rules.length) assertRuleLimits(rules.map(({ text }) => text));
    return rules.length === overrides.rules.length ? overrides : { ...overrides, rules };
  }

  if (update.directories.length === 0) return overrides;
  const getDirectoryKey = (directory: string) => resolveRealPath(expandPath(directory, paths));
  const directoriesByRealPath = new Map(
    overrides.directories.map((directory) => [getDirectoryKey(directory), directory]),
  );
  for (const directory of update.directories) {
    const directoryKey = getDirectoryKey(directory);
    if (update.type === "removeDirectories") directoriesByRealPath.delete(directoryKey);
    else if (!directoriesByRealPath.has(directoryKey)) directoriesByRealPath.set(directoryKey, directory);
    if (directoriesByRealPath.size > MAX_DIRECTORIES) {
      throw new SessionError("limit", `A session holds at most ${MAX_DIRECTORIES} directories.`);
    }
  }
  const directories = [...directoriesByRealPath.values()];
  const isUnchanged =
    directories.length === overrides.directories.length &&
    directories.every((directory, index) => directory === overrides.directories[index]);
  return isUnchanged ? overrides : { ...overrides, directories };
}

export function assertRuleLimits(rules: readonly string[]): void {
  const exceededLimit = findExceededRuleLimit(rules);
  if (exceededLimit) throw new SessionError("limit", `A session or a file holds at most ${exceededLimit}.`);
}

type RuleTextsByIdentity = Map<string, string>;

function addRules(rules: readonly RuleEntry[], behavior: Behavior, texts: RuleTextsByIdentity): RuleEntry[] {
  for (const rule of rules) if (rule.behavior === behavior) texts.delete(getRuleIdentity(rule.text));
  return [...rules, ...Array.from(texts.values(), (text) => ({ text, behavior, source: SESSION_SOURCE }))];
}

function removeRules(rules: readonly RuleEntry[], behavior: Behavior, texts: RuleTextsByIdentity): RuleEntry[] {
  return rules.filter((rule) => rule.behavior !== behavior || !texts.has(getRuleIdentity(rule.text)));
}
