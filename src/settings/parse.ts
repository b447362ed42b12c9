// Parses a settings file's text into its content and warnings.
import { basename, dirname } from "node:path";
import type { Node } from "jsonc-parser";
import { findNodesAtPath, getStringValue, type JsonMember, listMembers, parseObject } from "../files/json/document.ts";
import { FileError } from "../files/json/read.ts";
import { isDirectoryName, isUsablePath } from "../files/paths.ts";
import { PERMD_DIRECTORY_NAME } from "../files/permd-directory.ts";
import { type CooperativeTask, runTaskSync } from "../util/scheduler.ts";
import type { FileScope, GlobalSettings, ParsedSettings } from "./content.ts";
import { type KeyReader, PERMISSION_KEY_READERS, readRules } from "./parse-permissions.ts";
import { readSandbox } from "./parse-sandbox.ts";
import { quoteForWarning, SettingsReader } from "./reader.ts";

/** Parsing is synchronous, and its duration depends on the number of values and lines more than on the byte count. */
export const MAX_VALUES_AND_LINES = 60_000;

const LEGACY_KEYS = [
  ["tools", "core"],
  ["tools", "exclude"],
  ["tools", "allowed"],
  ["permissions", "permissionMode"],
];

/** Maps keys that users of other agents commonly write to the corresponding `permissions` key. */
const KEY_SUGGESTIONS = new Map<string, string>([
  ["allowed", "allow"],
  ["allowedTools", "allow"],
  ["autoApprovedTools", "allow"],
  ...`denied denies denyList denyRules deniedTools block blocked blockList blacklist disallow disallowed disallowedTools
    excludeTools forbid forbidden never reject`
    .split(/\s+/)
    .map((key) => [key, "deny"] as const),
  ["tools.allowed", "allow"],
  ["tools.exclude", "deny"],
  ["tools.core", "tools"],
  ["mode", "defaultMode"],
  ["permissionMode", "defaultMode"],
]);

/** At the top level of another agent's file these keys have a different meaning, so they produce no warning. */
const AGENT_KEYS = new Set(["tools", "plugins", "mcpServers", "mode"]);

/** JSON has no comments, so people write them as keys. */
const COMMENT_KEY = /^(?:[_$#/]|comments?$|description$|notes?$)/i;
const RULE_START = /^(?:(?:Bash|Read|Edit|Write|WebFetch)\(|mcp__)/;

const GLOBAL_KEY_READERS = new Map<string, KeyReader>(
  Object.entries({
    settingsDirs: readSettingsDirs,
    userSettingsFiles: readUserSettingsFiles,
    agentFolders: readAgentDirectories,
    sandbox: readSandbox,
    classifier: readClassifier,
    approverTimeoutMs: readApproverTimeout,
  } satisfies Record<keyof GlobalSettings, KeyReader>),
);

/**
 * Returns undefined if `text` has only whitespace and comments. Throws a FileError if its restrictions cannot be read
 * reliably.
 */
export function parseSettings(file: string, scope: FileScope, text: string): ParsedSettings | undefined {
  return runTaskSync(parseSettingsCooperatively(file, scope, text));
}

export function* parseSettingsCooperatively(
  file: string,
  scope: FileScope,
  text: string,
): CooperativeTask<ParsedSettings | undefined> {
  if (
    text.length > MAX_VALUES_AND_LINES &&
    text.split(/[,[{\n]/, MAX_VALUES_AND_LINES + 1).length > MAX_VALUES_AND_LINES
  )
    throw new FileError(file, `is over the limit of ${MAX_VALUES_AND_LINES} values and lines`);
  const root = parseObject(file, text);
  if (!root) return undefined;
  yield;
  const reader = new SettingsReader(file, scope, text);
  for (const member of reader.readMembers(root)) {
    const { key, property } = member;
    // Several agents configure their own sandbox under the same key.
    if (key === "sandbox" && !isPermdSettingsFile(reader)) continue;
    const readGlobal = GLOBAL_KEY_READERS.get(key);
    if (key === "permissions") yield* readPermissions(reader, member);
    else if (key === "enforcement") readEnforcement(reader, member);
    else if (!readGlobal) warnAboutUnknownKey(reader, member);
    else if (scope === "user" || scope === "policy") readGlobal(reader, member);
    else reader.addWarning("ignored-key", property, () => `${key} counts only in user or policy settings`);
  }
  for (const path of LEGACY_KEYS) {
    for (const node of findNodesAtPath(root, path).filter(
      ({ type, children }) => type !== "array" || children?.length,
    )) {
      reader.addWarning("legacy-key", node, () => `the old key ${path.join(".")} has no effect; run \`permd migrate\``);
    }
  }
  return reader.content;
}

function* readPermissions(reader: SettingsReader, { value }: JsonMember): CooperativeTask<void> {
  if (value.type !== "object") throw reader.createError(value, `"permissions" must be an object: { "allow": […] }`);
  for (const member of reader.readMembers(value)) {
    const { key, property } = member;
    const readKey = PERMISSION_KEY_READERS.get(key);
    if (readKey) yield* readKey(reader, member) ?? [];
    else if (key !== "permissionMode" && !readMistypedRestrictions(reader, member)) {
      const suggestion = suggestPermissionKey(key);
      const hasRestrictions = !COMMENT_KEY.test(key) && readNestedRestrictions(reader, member.value);
      const formatProblem = () =>
        `${quoteForWarning(key)} under permissions has no ${hasRestrictions ? "other " : ""}effect${formatSuggestion(suggestion)}`;
      if (!suggestion && COMMENT_KEY.test(key)) reader.addWarning("unknown-key", property, formatProblem);
      else reader.reportMisspelling("unknown-key", property, formatProblem);
    }
  }
}

function readEnforcement(reader: SettingsReader, { key, property, value }: JsonMember): void {
  if (reader.scope !== "policy")
    return reader.addWarning("ignored-key", property, () => `${key} counts only in policy settings`);
  reader.content.isAuditOnly = value.value === "audit";
  if (value.value !== "audit" && value.value !== "enforce")
    reader.reportMisspelling("bad-value", value, () => `${key} must be "audit" or "enforce"`);
}

/** Whether `node` contains a rule string or a key of `permissions`, at any depth. */
function containsPermissions(node: Node): boolean {
  if (node.type === "string") return RULE_START.test(getStringValue(node) ?? "");
  return node.type === "array"
    ? (node.children ?? []).some(containsPermissions)
    : listMembers(node).some(({ key, value }) => PERMISSION_KEY_READERS.has(key) || containsPermissions(value));
}

function isPermdSettingsFile({ scope, file }: SettingsReader): boolean {
  return scope === "policy" || basename(dirname(file)) === PERMD_DIRECTORY_NAME;
}

/** Reads a list under a key such as `Deny` or `denied` as restrictions. Returns whether `member` is such a list. */
function readMistypedRestrictions(reader: SettingsReader, member: JsonMember): boolean {
  const behavior = findPermissionKey(member.key);
  if ((behavior !== "deny" && behavior !== "ask") || member.key === "task") return false;
  reader.reportMisspelling(
    "unknown-key",
    member.property,
    () => `${quoteForWarning(member.key)} is read as permissions: { ${behavior} }; write it that way`,
  );
  runTaskSync(readRules(reader, member, behavior));
  return true;
}

/** Reads the deny and ask lists in `node` and in its `permissions` member. Returns whether there are any. */
function readNestedRestrictions(reader: SettingsReader, node: Node): boolean {
  const lists = listMembers(node)
    .flatMap((member) => (member.key === "permissions" ? listMembers(member.value) : member))
    .filter(({ value }) => value.type === "array");
  return lists.filter((member) => readMistypedRestrictions(reader, member)).length > 0;
}

/** In another agent's file, warns only about a key that resembles a permd key or contains a `deny` list. */
function warnAboutUnknownKey(reader: SettingsReader, member: JsonMember): void {
  const { key, property, value } = member;
  const isPermdFile = isPermdSettingsFile(reader);
  if (key === "$schema" || (key === "tools" && value.type === "object") || (!isPermdFile && AGENT_KEYS.has(key)))
    return;
  const containsRules = listMembers(value).some((inner) => inner.key === "deny" && inner.value.type === "array");
  const suggestion =
    findSimilarKey(key, ["permissions", "enforcement", ...GLOBAL_KEY_READERS.keys()]) ?? suggestPermissionKey(key);
  if (!(isPermdFile || suggestion || containsRules)) return;
  if (value.type === "array" && readMistypedRestrictions(reader, member)) return;
  const isMisspelt = reader.scope === "policy" && (suggestion !== undefined || containsPermissions(value));
  if (isMisspelt) {
    const formatProblem = () => `${quoteForWarning(key)} is not a setting${formatSuggestion(suggestion)}`;
    return reader.reportMisspelling("unknown-key", property, formatProblem);
  }
  const hasRestrictions = (isPermdFile || suggestion !== undefined) && readNestedRestrictions(reader, value);
  reader.addWarning(
    "unknown-key",
    property,
    () => `${quoteForWarning(key)} has no ${hasRestrictions ? "other " : ""}effect${formatSuggestion(suggestion)}`,
  );
}

function findPermissionKey(key: string): string | undefined {
  const name = key.normalize("NFKC").replace(/^permissions\./i, "");
  const alias = KEY_SUGGESTIONS.keys().find((candidate) => candidate.toLowerCase() === normalizeKey(name));
  return KEY_SUGGESTIONS.get(alias ?? "") ?? findSimilarKey(name, [...PERMISSION_KEY_READERS.keys()]);
}

function suggestPermissionKey(key: string): string | undefined {
  const suggestion = findPermissionKey(key);
  return suggestion && `permissions: { ${suggestion} }`;
}

const normalizeKey = (key: string) => key.toLowerCase().replace(/[\s_-]/g, "");
const formatSuggestion = (suggestion: string | undefined) => (suggestion ? `; did you mean ${suggestion}?` : "");

/** Returns the entry of `knownKeys` that differs from `key` only by case, separators, or one edit or transposition. */
function findSimilarKey(key: string, knownKeys: readonly string[]): string | undefined {
  const normalizedKey = normalizeKey(key);
  return knownKeys.find((candidate) => {
    const normalizedCandidate = candidate.toLowerCase();
    const mismatchIndex = Array.from(normalizedCandidate).findIndex((letter, index) => letter !== normalizedKey[index]);
    if (mismatchIndex < 0) return normalizedKey.length <= normalizedCandidate.length + 1;
    const matchesSuffix = (keyOffset: number, candidateOffset: number) =>
      normalizedKey.slice(mismatchIndex + keyOffset) === normalizedCandidate.slice(mismatchIndex + candidateOffset);
    const isTransposition =
      normalizedKey[mismatchIndex] === normalizedCandidate[mismatchIndex + 1] &&
      normalizedKey[mismatchIndex + 1] === normalizedCandidate[mismatchIndex] &&
      matchesSuffix(2, 2);
    return isTransposition || matchesSuffix(1, 1) || matchesSuffix(1, 0) || matchesSuffix(0, 1);
  });
}

function readSettingsDirs(reader: SettingsReader, member: JsonMember): void {
  const names = reader.readStrings(member, "bad-value", isDirectoryName)?.map(({ value }) => value);
  if (names?.length) reader.content.global.settingsDirs = names;
}

function readAbsolutePaths(reader: SettingsReader, member: JsonMember): string[] | undefined {
  const paths = reader.readStrings(member, "bad-value", (path) => path.startsWith("/") && isUsablePath(path));
  return paths?.map(({ value }) => value);
}

function readUserSettingsFiles(reader: SettingsReader, member: JsonMember): void {
  const files = readAbsolutePaths(reader, member);
  if (files) reader.content.global.userSettingsFiles = files;
}

function readAgentDirectories(reader: SettingsReader, { key, value }: JsonMember): void {
  if (value.type !== "object")
    reader.addWarning("bad-value", value, () => `${key} is ignored: it must be an object of lists`);
  else
    reader.content.global.agentFolders = Object.fromEntries(
      reader.readMembers(value).map((member) => [member.key, readAbsolutePaths(reader, member) ?? []]),
    );
}

function readClassifier(reader: SettingsReader, { value }: JsonMember): void {
  const fields = new Map(reader.readMembers(value).map((member) => [member.key, member.value]));
  const [baseUrl, model, apiKeyFile] = ["baseUrl", "model", "apiKeyFile"].map((key) => getStringValue(fields.get(key)));
  const timeoutMs = parseTimeoutMs(fields.get("timeoutMs")?.value) || undefined;
  if (!baseUrl || !model || !/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    reader.addWarning(
      "bad-value",
      value,
      () => "classifier is ignored: it needs a model, and a baseUrl that starts with http",
    );
    return;
  }
  const classifier = { baseUrl, model, ...(apiKeyFile && { apiKeyFile }), ...(timeoutMs && { timeoutMs }) };
  reader.content.global.classifier = classifier;
  for (const [key, node] of fields) {
    if (Object.hasOwn(classifier, key)) continue;
    reader.addWarning(
      "bad-value",
      node,
      () => `${quoteForWarning(key)} under classifier is ignored: its name or value is wrong`,
    );
  }
}

function readApproverTimeout(reader: SettingsReader, { key, value }: JsonMember): void {
  const timeout = parseTimeoutMs(value.value);
  if (timeout === undefined)
    reader.addWarning("bad-value", value, () => `${key} is ignored: it must be a whole number`);
  else reader.content.global.approverTimeoutMs = timeout;
}

/** Accepts only a non-negative integer below 2^31, the limit of `setTimeout`. */
function parseTimeoutMs(value: unknown): number | undefined {
  return typeof value === "number" && Number.isInteger(value) && value >= 0 && value < 2 ** 31 ? value : undefined;
}
