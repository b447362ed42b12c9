// Reads the keys under `permissions`. An invalid value produces a warning, and the other values still load.
import { getNodeValue, type Node } from "jsonc-parser";
import type { Behavior, Mode } from "../../protocol/decision.ts";
import type { Warning } from "../../protocol/sessions.ts";
import type { Permissions } from "../../protocol/settings.ts";
import { MODES } from "../../protocol/wire/modes.ts";
import { getStringValue, type JsonMember } from "../files/json/document.ts";
import { isUsablePath } from "../files/paths.ts";
import type { Restriction, RuleEntry } from "../rules/matcher.ts";
import { parseRuleOutline } from "../rules/parse.ts";
import { interpretRule } from "../rules/repair.ts";
import { type CooperativeTask, mapCooperatively } from "../util/scheduler.ts";
import { type ListsByName, MAX_DIRECTORIES } from "./content.ts";
import { quoteForWarning, type SettingsReader } from "./reader.ts";
import { findExceededRuleLimit, findRuleProblem, formatToolTypoWarning } from "./rules.ts";

export type KeyReader = (reader: SettingsReader, member: JsonMember) => void | CooperativeTask<void>;

export const PERMISSION_KEY_READERS = new Map<string, KeyReader>(
  Object.entries({
    allow: (reader, member) => readRules(reader, member, "allow"),
    ask: (reader, member) => readRules(reader, member, "ask"),
    deny: (reader, member) => readRules(reader, member, "deny"),
    additionalDirectories: readDirectories,
    defaultMode: readDefaultMode,
    tools: readTools,
    disableBypassPermissionsMode: (reader, member) => readModeSwitch(reader, member, "bypassPermissions"),
    disableAutoMode: (reader, member) => readModeSwitch(reader, member, "auto"),
    allowManagedPermissionRulesOnly: readManagedOnly,
    plugins: (reader, member) => readListsByName(reader, member, reader.content.pluginAllowlists),
    mcpServers: (reader, member) => readListsByName(reader, member, reader.content.mcpServerAllowlists),
  } satisfies Record<keyof Permissions, KeyReader>),
);

export function* readRules(reader: SettingsReader, { value }: JsonMember, behavior: Behavior): CooperativeTask<void> {
  if (value.type !== "array") {
    if (behavior !== "allow") throw reader.createError(value, `"${behavior}" must be a list of rules`);
    reader.addWarning("bad-value", value, () => `"allow" is ignored: it must be a list of rules`);
    return;
  }
  const items = value.children ?? [];
  const limit = findExceededRuleLimit([
    ...reader.content.rules.map(({ text }) => text),
    ...items.map((item) => getStringValue(item) ?? ""),
  ]);
  if (limit) throw reader.createError(value, `is over the limit of ${limit}`);
  yield* mapCooperatively(items, (item) =>
    behavior === "allow" ? readAllowRule(reader, item) : readRestriction(reader, item, behavior),
  );
}

function readAllowRule(reader: SettingsReader, item: Node): void {
  const text = getStringValue(item)?.trim();
  const addWarning = (message: string) =>
    reader.addWarning("bad-rule", item, () => `the allow rule ${text ? quoteForWarning(text) : "here"} ${message}`);
  const problem = text === undefined ? "a rule is a string" : findRuleProblem(text, "allow");
  if (text === undefined || problem) return addWarning(`is ignored: ${problem}`);
  reader.content.rules.push({ text, behavior: "allow", source: reader.getSource(item) });
  if (/[\u00A0\u202F\u200B]/.test(text))
    addWarning("holds a no-break or invisible space, which an ordinary space does not match");
}

function readRestriction(reader: SettingsReader, item: Node, behavior: Restriction): void {
  const text = item.children?.length ? JSON.stringify(getNodeValue(item)) : getStringValue(item)?.trim();
  const addWarning = (code: Warning["code"], formatMessage: () => string) =>
    reader.addWarning(
      code,
      item,
      () => `the ${behavior} rule ${text ? quoteForWarning(text) : "here"} ${formatMessage()}`,
    );
  if (!text) return addWarning("bad-restriction", () => "IS NOT IN FORCE: a rule is a string that is not empty");
  const entry: RuleEntry = { text, behavior, source: reader.getSource(item) };
  reader.content.rules.push(entry);
  const interpretation = interpretRule(text);
  const mayNameUnknownTool = interpretation.kind === "repaired" || !text.includes("(");
  const typoWarning = mayNameUnknownTool && formatToolTypoWarning(parseRuleOutline(text));
  if (typoWarning) addWarning("unknown-tool", () => typoWarning);
  else if (interpretation.kind === "repaired")
    addWarning(
      "bad-restriction",
      () => `is mistyped, and is read as ${interpretation.rules.map(quoteForWarning).join(", ")}`,
    );
  if (interpretation.kind !== "unclear") return;
  entry.isUnclear = true;
  const tools = interpretation.rules.includes("*") ? "any tool" : interpretation.rules.join(", ");
  addWarning(
    "bad-restriction",
    () => `is not valid, so each use of ${tools} needs approval: ${interpretation.problem}`,
  );
}

function readDirectories(reader: SettingsReader, member: JsonMember): void {
  const allDirectories = [
    ...reader.content.directories,
    ...(reader.readStrings(member, "bad-value", isUsablePath) ?? []),
  ];
  reader.content.directories = allDirectories.slice(0, MAX_DIRECTORIES);
  if (allDirectories.length <= MAX_DIRECTORIES) return;
  reader.addWarning("bad-value", member.value, () => `only the first ${MAX_DIRECTORIES} additional directories count`);
}

function readDefaultMode(reader: SettingsReader, { value }: JsonMember): void {
  const modeName = getStringValue(value);
  // Claude Code also calls the default mode `manual`.
  const mode = modeName === "manual" ? "default" : MODES.find((candidate) => candidate === modeName);
  reader.content.defaultMode = { value: mode ?? "default", source: reader.getSource(value) };
  if (mode) return;
  const quotedName = modeName === undefined ? "" : ` ${quoteForWarning(modeName)}`;
  reader.addWarning(
    "bad-value",
    value,
    () => `defaultMode${quotedName} is taken as "default": use one of ${MODES.join(", ")}`,
  );
}

function readTools(reader: SettingsReader, member: JsonMember): void {
  if (member.value.type !== "array") throw reader.createError(member.value, `"tools" must be a list of tool names`);
  const tools = reader.readStrings(member, "bad-restriction") ?? [];
  reader.content.toolAllowlists.push(tools.map(({ value }) => value.trim()));
}

/** An invalid value is treated as true, because these switches restrict. */
function isSwitchedOn(reader: SettingsReader, { key, value }: JsonMember): boolean {
  if (value.type !== "boolean" && value.value !== "disable") {
    reader.addWarning("bad-value", value, () => `${key} is taken as true: use true or false`);
  }
  return value.value !== false;
}

function readModeSwitch(reader: SettingsReader, member: JsonMember, mode: Mode): void {
  if (isSwitchedOn(reader, member)) reader.content.disabledModes.push(mode);
}

function readManagedOnly(reader: SettingsReader, member: JsonMember): void {
  if (reader.scope === "policy") reader.content.managedRulesOnly ||= isSwitchedOn(reader, member);
  else reader.addWarning("ignored-key", member.property, () => `${member.key} counts only in policy settings`);
}

function readListsByName(reader: SettingsReader, { key, value }: JsonMember, lists: ListsByName[]): void {
  if (value.type !== "object") throw reader.createError(value, `"${key}" must be an object of lists`);
  const byName: Record<string, string[]> = Object.create(null);
  for (const member of reader.readMembers(value)) {
    const items =
      member.value.value === "*" ? ["*"] : reader.readStrings(member, "bad-value")?.map((item) => item.value);
    byName[member.key] = [...(byName[member.key] ?? []), ...(items ?? [])];
  }
  lists.push(byName);
}
