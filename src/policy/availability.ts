// Determines which tools, MCP tools and plugin hooks are enabled in a session.
import type { ToolCall } from "../../protocol/decision.ts";
import { RuleSet } from "../rules/rule-set.ts";
import { getCanonicalToolName, splitMcpName } from "../tools/names.ts";
import type { Snapshot } from "./snapshot.ts";

type MemberLists = Snapshot["pluginAllowlists"];

const toolMatchers = new WeakMap<readonly string[], RuleSet>();

/**
 * An entry enables only the tool that it names, unlike the rule `Edit`, which also covers `Write`. MCP entries match as
 * rules.
 */
function includesTool(list: readonly string[], tool: string): boolean {
  if (list.some((entry) => entry === "*" || getCanonicalToolName(entry.replace(/\(.*/s, "").trim()) === tool))
    return true;
  if (!splitMcpName(tool)) return false;
  let matcher = toolMatchers.get(list);
  if (!matcher) {
    matcher = RuleSet.fromAllowRules(list);
    toolMatchers.set(list, matcher);
  }
  return matcher.matchTool("allow", tool) !== undefined;
}

const enabledCommandRules = new WeakMap<readonly string[], RuleSet | undefined>();

/** If `list` contains the shell only with a prefix, as in `Bash(git)`, returns allow rules for those prefixes. */
function getEnabledCommandRules(list: readonly string[]): RuleSet | undefined {
  if (enabledCommandRules.has(list)) return enabledCommandRules.get(list);
  const prefixes = list.flatMap((entry) => {
    const [, name = "", specifier = ""] = /^([^(]*)(?:\((.*)\))?$/s.exec(entry.trim()) ?? [];
    return name === "*" || getCanonicalToolName(name.trim()) === "Bash"
      ? [specifier.trim().replace(/[ :]?\*$/, "")]
      : [];
  });
  const isLimited = prefixes.length > 0 && !prefixes.includes("");
  const limit = isLimited ? RuleSet.fromAllowRules(prefixes.map((prefix) => `Bash(${prefix} *)`)) : undefined;
  enabledCommandRules.set(list, limit);
  return limit;
}

/** Unanalyzable code has empty `commandForms`, so it fails every tool list that has a prefix such as `Bash(git)`. */
export function isWithinCommandLimits(commandForms: readonly string[], { toolAllowlists }: Snapshot): boolean {
  return toolAllowlists.every((list) => {
    const limit = getEnabledCommandRules(list);
    return !limit || limit.matchAllowedCommand(commandForms) !== undefined;
  });
}

function isInAllLists(lists: MemberLists, owner: string, member: string): boolean {
  return lists.every(
    (list) => Object.hasOwn(list, owner) && list[owner]?.some((entry) => entry === "*" || entry === member),
  );
}

export function isInToolLists(tool: string, { toolAllowlists }: Snapshot): boolean {
  return toolAllowlists.every((list) => includesTool(list, tool));
}

export function isListedMcpTool(tool: string, { mcpServerAllowlists }: Snapshot): boolean {
  const parts = mcpServerAllowlists.length > 0 ? splitMcpName(tool) : undefined;
  return !parts || isInAllLists(mcpServerAllowlists, parts.server, parts.tool ?? "");
}

export function isListedHook(origin: ToolCall["origin"], { pluginAllowlists }: Snapshot): boolean {
  return !origin || isInAllLists(pluginAllowlists, origin.plugin, origin.hook);
}

/** Whether a host should offer the tool to its model: false if every call of it would be denied. */
export function isToolEnabled(toolName: string, snapshot: Snapshot): boolean {
  const tool = getCanonicalToolName(toolName);
  const isDenied = snapshot.layers.some(({ rules }) => rules.matchTool("deny", tool));
  return !isDenied && isInToolLists(tool, snapshot) && isListedMcpTool(tool, snapshot);
}
