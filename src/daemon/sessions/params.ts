// Validates and interprets the createSession parameters beyond their schema.
import type { Update } from "../../../protocol/decision.ts";
import type { CreateSessionParams, Warning } from "../../../protocol/sessions.ts";
import { isDirectoryName } from "../../files/paths.ts";
import { PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { getFileStats } from "../../settings/freshness.ts";
import { quoteForWarning } from "../../settings/reader.ts";
import { parseRuleOutline } from "../../rules/parse.ts";
import { findRuleProblem, formatToolTypoWarning } from "../../settings/rules.ts";
import { type CooperativeTask, runTaskCooperatively, runTaskSync, yieldToEventLoop } from "../../util/scheduler.ts";
import { validatePath, validateRule } from "./decision.ts";
import { SessionError } from "./errors.ts";
import { assertRuleLimits } from "./overrides.ts";

export const MAX_SETTINGS_DIRS = 16;

interface ParsedParams {
  updates: Update[];
  warnings: Warning[];
}

/** The results of `prepareSessionParams`. */
const preparedParams = new WeakMap<CreateSessionParams, { grants: ParsedParams; restrictions: ParsedParams }>();

/** Validates the rules of `params` in advance, because session creation cannot yield to the event loop. */
export async function prepareSessionParams(params: CreateSessionParams): Promise<void> {
  assertParamRuleLimits(params);
  await yieldToEventLoop();
  const grants = await runTaskCooperatively(parseGrantsCooperatively(params));
  const restrictions = await runTaskCooperatively(parseRestrictionsCooperatively(params));
  preparedParams.set(params, { grants, restrictions });
  await yieldToEventLoop();
}

export const listParamRules = ({ allow = [], ask = [], deny = [] }: CreateSessionParams) => allow.concat(ask, deny);

export function assertParamRuleLimits(params: CreateSessionParams): void {
  if (!preparedParams.has(params)) assertRuleLimits(listParamRules(params).map((rule) => rule.trim()));
}

export function validateWorkspacePaths(cwd: string, settingsDirs: readonly string[] = []): void {
  validatePath("cwd", cwd);
  const stats = getFileStats(cwd);
  if (typeof stats === "object" && !stats.isDirectory())
    throw new SessionError("invalid", `${quoteForWarning(cwd)} is a file.`);
  // A non-UTF-8 name is decoded with U+FFFD, so the directory and its settings files would not be found.
  if (!stats && cwd.includes("\ufffd"))
    throw new SessionError("invalid", `The name of ${quoteForWarning(cwd)} is not UTF-8.`);
  if (settingsDirs.length > MAX_SETTINGS_DIRS || !settingsDirs.every(isDirectoryName)) {
    throw new SessionError(
      "invalid",
      `settingsDirs takes up to ${MAX_SETTINGS_DIRS} directory names, such as "${PERMD_DIRECTORY_NAME}".`,
    );
  }
}

/**
 * Converts the parameters that a repeated call with the same `key` may change into updates. Throws on an invalid rule.
 */
export function parseRepeatableParams(params: CreateSessionParams): ParsedParams {
  return preparedParams.get(params)?.restrictions ?? runTaskSync(parseRestrictionsCooperatively(params));
}

function* parseRestrictionsCooperatively(params: CreateSessionParams): CooperativeTask<ParsedParams> {
  const { mode, planFile } = params;
  if (planFile !== undefined) validatePath("planFile", planFile);
  const updates: Update[] = mode ? [{ type: "setMode", mode, destination: "session" }] : [];
  const warnings: Warning[] = [];
  for (const behavior of ["deny", "ask"] as const) {
    const rules = params[behavior]?.map((rule) => rule.trim()) ?? [];
    for (const rule of rules) {
      validateRule(behavior, rule);
      const typoWarning = formatToolTypoWarning(parseRuleOutline(rule));
      if (typoWarning)
        warnings.push({ code: "unknown-tool", message: `The rule ${quoteForWarning(rule)} ${typoWarning}` });
      yield;
    }
    if (rules.length > 0) updates.push({ type: "addRules", behavior, rules, destination: "session" });
  }
  return { updates, warnings };
}

/** Rejects a repeated call that requests a restriction which can only be set at session creation. */
export function validateRepeatedParams(
  { parent, tools, settingsDirs, trusted }: CreateSessionParams,
  currentSnapshot: Snapshot,
  currentParentId: string | undefined,
  isTrustedByHost: boolean,
): void {
  const differences = Object.entries({
    parent: parent !== undefined && parent !== currentParentId,
    tools: tools && !currentSnapshot.toolAllowlists.some((list) => list.every((tool) => tools.includes(tool))),
    settingsDirs: settingsDirs?.some((name) => !currentSnapshot.settingsDirs.includes(name)),
    trusted: trusted === false && isTrustedByHost,
  });
  const [name] = differences.find(([, differs]) => differs) ?? [];
  if (name === undefined) return;
  throw new SessionError(
    "invalid",
    `This key's session was created with another "${name}". Close it, or use a new key.`,
  );
}

/** An invalid allow rule only produces a warning: ignoring it can only cause more prompts. */
export function parseInitialGrants(params: CreateSessionParams): ParsedParams {
  return preparedParams.get(params)?.grants ?? runTaskSync(parseGrantsCooperatively(params));
}

function* parseGrantsCooperatively(params: CreateSessionParams): CooperativeTask<ParsedParams> {
  const { allow = [], additionalDirectories: directories = [], internalPaths = [] } = params;
  for (const path of directories) validatePath("additional directory", path);
  for (const path of internalPaths) validatePath("internal path", path);
  const rules: string[] = [];
  const warnings: Warning[] = [];
  for (const rule of allow) {
    const problem = findRuleProblem(rule, "allow");
    if (problem)
      warnings.push({ code: "bad-rule", message: `The allow rule ${quoteForWarning(rule)} is ignored. ${problem}` });
    else rules.push(rule.trim());
    yield;
  }
  const updates: Update[] = [
    { type: "addRules", behavior: "allow", rules, destination: "session" },
    { type: "addDirectories", directories, destination: "session" },
  ];
  return { updates, warnings };
}
