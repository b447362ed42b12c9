import type { Command } from "commander";
import type { Behavior, Scope, Update } from "../../../protocol/decision.ts";
import type { ListedRule, SessionInfo } from "../../../protocol/sessions.ts";
import { BEHAVIORS } from "../../../protocol/wire/behaviors.ts";
import type { Requester } from "../../client/connection.ts";
import { createRuleRemoval, listUnloadedRules } from "../../client/views/rules.ts";
import { getRuleIdentity } from "../../text/rule-identity.ts";
import { applyUpdates, getUserLocale, splitRuleLists, withSession } from "../daemon-connection.ts";
import { defineLintCommand } from "../lint.ts";
import { FILE_SCOPES, JSON_OPTION, SESSION_FLAGS } from "../options.ts";
import {
  describeSource,
  printError,
  printJson,
  printLine,
  printTable,
  printWarnings,
  styleBehavior,
  styleDim,
} from "../output.ts";

interface Options {
  json?: boolean;
  all?: boolean;
  session?: string;
  scope?: Exclude<Scope, "policy">;
}

type DeclaredRule = Pick<ListedRule, "rule" | "behavior" | "source">;

const STATUS_NOTES = { active: "", waiting: "[waits for `permd trust`] ", overridden: "[set aside by policy] " };

export function defineCommand(command: Command): void {
  const createScopeOption = (description: string) =>
    command.createOption("--scope <scope>", description).choices([...FILE_SCOPES, "session"]);
  command.description("List, add, remove and lint rules");
  command
    .command("list", { isDefault: true })
    .description("List the rules that apply here, with their sources")
    .option(SESSION_FLAGS, "a session's rules")
    .option(...JSON_OPTION)
    .action(listRules);
  command
    .command("add")
    .description("Add rules")
    .addArgument(command.createArgument("<behavior>", "the list to add to").choices(BEHAVIORS))
    .argument("<rule...>", "such as 'Bash(npm test *)' or 'Read(.env)'")
    .option(SESSION_FLAGS, "add them to a session")
    .addOption(createScopeOption("where to save them; default: local, or session with --session"))
    .action(addRules);
  command
    .command("remove")
    .description("Remove rules")
    .addArgument(command.createArgument("<behavior>", "the list to remove from").choices(BEHAVIORS))
    .argument("<rule...>", "as `permd rules list` shows it")
    .option(SESSION_FLAGS, "look in a session too")
    .addOption(createScopeOption("where to remove them; needed only if a rule is in several scopes"))
    .option("--all", "also remove the duplicates of an ask or deny rule")
    .action(removeRules);
  defineLintCommand(command.command("lint"));
}

function listRules({ session: sessionName, json }: Options): Promise<void> {
  return withSession(sessionName, async (daemon, { sessionId, warnings }) => {
    const result = await daemon.request("listRules", { sessionId, locale: getUserLocale() });
    if (json) return printJson({ ...result, warnings });
    printWarnings(warnings);
    if (result.rules.length === 0) return printLine("No rules. Add one with: permd rules add allow 'Bash(npm test *)'");
    const sourceLabels = result.rules.map(({ source }) => describeSource({ ...source, line: undefined }));
    for (const sourceLabel of new Set(sourceLabels)) {
      printLine(styleDim(sourceLabel));
      const rules = result.rules.filter((_, index) => sourceLabels[index] === sourceLabel);
      printTable(
        rules.map((rule) => [
          "",
          styleBehavior(rule.behavior),
          rule.rule,
          styleDim(STATUS_NOTES[rule.status] + rule.description),
        ]),
      );
    }
  });
}

function addRules(behavior: Behavior, values: string[], options: Options): Promise<void> {
  const destination = options.scope ?? (options.session === undefined ? "local" : "session");
  return withTargetSession(options, async (daemon, session) => {
    const rules = [...new Set(await splitRuleLists(daemon, [values]))];
    if (rules.length === 0) throw new Error("The rule is empty.");
    const updates = rules.map((rule): Update => ({ type: "addRules", behavior, rules: [rule], destination }));
    const { effective = [] } = await applyUpdates(daemon, session, updates);
    const destinationLabel =
      destination === "session" ? `session ${session.sessionId}` : session.saveFiles[destination];
    for (const rule of rules) {
      const isNew = effective.some((update) => "rules" in update && update.rules.includes(rule));
      printLine(
        isNew
          ? `Added ${behavior} rule ${rule} to ${destinationLabel}`
          : `The ${behavior} rule ${rule} is already in ${destinationLabel}`,
      );
      const { description, warning } = await daemon.request("previewRule", { rule, behavior, locale: getUserLocale() });
      printLine("  ", styleDim(description));
      if (warning) printError(`warning: ${warning}`);
    }
  });
}

/** Removes every duplicate of an allow rule, but only one entry of an ask or deny rule unless `options.all` is set. */
function removeRules(behavior: Behavior, values: string[], options: Options): Promise<void> {
  return withTargetSession(options, async (daemon, session) => {
    const rulesBefore = await listDeclaredRules(daemon, session);
    // Prefer an exact match: a single rule may look like a list, or be too malformed to split.
    const isEachValueOneRule = values.every(
      (value) => findMatchingRules(rulesBefore, behavior, value, options.scope).length > 0,
    );
    const rules = isEachValueOneRule ? values : await splitRuleLists(daemon, [values]);
    const targets = rules.map((rule) => requireRuleInOneScope(rulesBefore, behavior, rule, options.scope));
    const removesAll = options.all === true || behavior === "allow";
    const createRemovalUpdate = (target: DeclaredRule): Update =>
      removesAll
        ? { type: "removeRules", behavior, rules: [target.rule], destination: target.source.scope }
        : createRuleRemoval(target);
    await applyUpdates(daemon, session, targets.map(createRemovalUpdate));
    const rulesAfter = await listDeclaredRules(daemon, session);
    for (const { rule, source } of targets) {
      const remainingRules = findMatchingRules(rulesAfter, behavior, rule, source.scope);
      const removedCount = findMatchingRules(rulesBefore, behavior, rule, source.scope).length - remainingRules.length;
      const [remainingRule] = remainingRules;
      if (remainingRule && (removesAll || removedCount === 0))
        throw new Error(`${rule} is still in ${describeSource(remainingRule.source)}. Remove it there by hand.`);
      printLine(`Removed ${behavior} rule ${rule} from ${source.file ?? "the session"}`);
      if (remainingRule)
        printLine(
          `  Its duplicate ${remainingRule.rule} still applies, from ${describeSource(remainingRule.source)}. --all removes every entry.`,
        );
      else if (removedCount > 1) printLine(`  It had ${removedCount} entries, and none is left.`);
    }
  });
}

/** Includes malformed rules, which `listRules` omits because they fail to load. */
async function listDeclaredRules(daemon: Requester, { sessionId }: SessionInfo): Promise<DeclaredRule[]> {
  const { rules } = await daemon.request("listRules", { sessionId });
  const { findings } = await daemon.request("lintRules", { sessionId });
  return [...rules, ...listUnloadedRules(findings, rules)];
}

function withTargetSession(
  options: Options,
  callback: (daemon: Requester, session: SessionInfo) => Promise<void>,
): Promise<void> {
  if (options.scope === "session" && options.session === undefined) throw new Error("--scope session needs --session.");
  return withSession(options.session, callback);
}

function findMatchingRules(
  rules: DeclaredRule[],
  behavior: Behavior,
  text: string,
  scope: Scope | undefined,
): DeclaredRule[] {
  return rules.filter(
    (rule) =>
      rule.behavior === behavior &&
      getRuleIdentity(rule.rule) === getRuleIdentity(text) &&
      (!scope || rule.source.scope === scope),
  );
}

function requireRuleInOneScope(
  rules: DeclaredRule[],
  behavior: Behavior,
  text: string,
  scope: Scope | undefined,
): DeclaredRule {
  const matches = findMatchingRules(rules, behavior, text, scope);
  const scopes = [...new Set(matches.map(({ source }) => source.scope))];
  if (!matches[0])
    throw new Error(`There is no ${behavior} rule ${text} in ${scope ?? "any"} scope. See \`permd rules\`.`);
  if (scopes.length > 1) throw new Error(`${text} is in several scopes (${scopes.join(", ")}). Choose with --scope.`);
  return matches.find(({ rule }) => rule === text.trim()) ?? matches[0];
}
