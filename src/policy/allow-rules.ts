// Allow-rule lookup. An allow rule matches strictly: it covers a command and its operands. It covers a nested command
// or an unanalyzable word only if the rule text contains that word literally.
import {
  type Effect,
  type OpaqueEffect,
  type PathEffect,
  refersToDirectory,
  type RunEffect,
} from "../effects/effects.ts";
import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";
import type { RuleMatch } from "../rules/matcher.ts";
import { getCommandPattern, parseRule } from "../rules/parse.ts";
import { RuleSet } from "../rules/rule-set.ts";
import { WILDCARD } from "../rules/text-pattern.ts";
import { isHarmlessAssignment } from "../shell/environment.ts";
import { listEquivalentCommands, usesOnlyWorkingDirectories } from "./equivalent-commands.ts";
import type { AllowMatch, EvaluationContext } from "./evaluation-context.ts";
import { findHostRule, findLoopbackAllowRule } from "./loopback-requests.ts";
import { areWildcardsConfinedToOperands } from "./operand-wildcards.ts";
import { createPathQuery, getGoverningTool } from "./restrictions.ts";

const SYSTEM_PROGRAM_PATH = /^\/(?:usr\/)?bin\/[^/]+$/;
const MAKE_TARGET = /^\w[\w:+-]*$/;

/** Returns the most specific allow rule that covers `effect`. */
export function findAllowRule(effect: Effect, context: EvaluationContext): RuleMatch | undefined {
  if (!context.hasRules("allow")) return undefined;
  const effectRule = findEffectAllowRule(effect, context);
  return effectRule?.specificity === "exact"
    ? effectRule
    : (context.findCommandLineRule("allow") ?? effectRule ?? context.layeredRules.findToolRule("allow", context.tool));
}

function findEffectAllowRule(effect: Effect, context: EvaluationContext): RuleMatch | undefined {
  switch (effect.kind) {
    case "tool":
      return context.layeredRules.findToolRule("allow", context.tool, effect.subject);
    case "run":
      return (
        findAllowMatch(effect, context)?.rule ??
        findLoopbackAllowRule(effect, context) ??
        context.layeredRules.findToolRule("allow", "Bash")
      );
    case "read":
    case "write":
      return findPathAllowRule(effect, context);
    case "fetch":
      return findHostRule("allow", effect.host, context) ?? context.layeredRules.findToolRule("allow", "WebFetch");
    case "opaque":
      return findOpaqueAllowRule(effect, context);
  }
}

function findPathAllowRule(effect: PathEffect, context: EvaluationContext): RuleMatch | undefined {
  const commandMatch =
    effect.command && effect.certainty !== "unknown" ? findAllowMatch(effect.command, context)?.rule : undefined;
  if (commandMatch?.specificity === "exact") return commandMatch;
  const findRuleAtPath = (path: string) => context.findPathRule("allow", createPathQuery(effect, context, path));
  const pathMatch =
    effect.certainty === "certain" && context.hasPathRules("allow", effect.kind)
      ? (findRuleAtPath(effect.realPath) ?? findDirectoryAllowRule(effect, context, findRuleAtPath))
      : undefined;
  // A rule for a directory's direct children does not cover deeper descendants.
  const isRecursive = pathMatch && effect.walk && context.fileSystem.getType(effect.realPath) === "directory";
  const coversDescendants =
    !isRecursive || findRuleAtPath(`${effect.realPath}/${UNKNOWN_TEXT}/${UNKNOWN_TEXT}`) !== undefined;
  return (
    (coversDescendants ? pathMatch : undefined) ??
    commandMatch ??
    context.layeredRules.findToolRule("allow", getGoverningTool(effect, context))
  );
}

/** A rule that covers all entries of a directory also allows listing, searching and creating the directory. */
function findDirectoryAllowRule(
  effect: PathEffect,
  context: EvaluationContext,
  findRuleAtPath: (path: string) => RuleMatch | undefined,
) {
  return effect.access !== "remove" && refersToDirectory(effect, context.fileSystem)
    ? findRuleAtPath(`${effect.realPath}/${UNKNOWN_TEXT}`)
    : undefined;
}

function findOpaqueAllowRule(
  { command, cause, mayRunUnanalyzedCode, isCoveredByCommandRule }: OpaqueEffect,
  context: EvaluationContext,
): RuleMatch | undefined {
  if (command && isCoveredByCommandRule) return findAllowMatch(command, context)?.rule;
  for (let run = command; run; run = run.parent?.command) {
    const allowMatch = findAllowMatch(run, context);
    if (!allowMatch) continue;
    if (
      cause
        ? matchesWordLiterally(allowMatch, cause)
        : allowMatch.rule.specificity === "exact" && !mayRunUnanalyzedCode && hasOnlyKnownWords(command)
    )
      return allowMatch.rule;
  }
  return undefined;
}

function hasOnlyKnownWords(run: RunEffect | undefined): boolean {
  return run?.words.every((word) => word.kind !== "unknown") === true;
}

export function findAllowMatch(run: RunEffect, context: EvaluationContext): AllowMatch | undefined {
  return context.allowMatches.getOrCompute(
    run,
    () =>
      findDirectAllowMatch(run, context) ?? findMakeTargetsMatch(run, context) ?? findInheritedAllowMatch(run, context),
  );
}

function findDirectAllowMatch(command: RunEffect, context: EvaluationContext): AllowMatch | undefined {
  const [program] = command.words;
  const commandForms = getAllowableForms(command, context);
  const rule = context.layeredRules.findRule("allow", ({ rules }) =>
    rules.matchAllowedCommand(commandForms, (pattern) =>
      areWildcardsConfinedToOperands(pattern, command, context.fileSystem),
    ),
  );
  if (!rule || !program || !preservesQuotedWords(rule, command)) return undefined;
  // Rules match words joined by spaces, so `A="1 make" rm x` must not match as `A=1 make …`.
  const hasSpaces = command.environment.some(({ text }) => /\s/.test(text)) || /\s/.test(program.text);
  const allowMatch = { rule, command };
  if (!hasSpaces) return allowMatch;
  const isFalseMatch = /\s/.test(program.text)
    ? rule.specificity !== "exact"
    : !matchesWordLiterally(allowMatch, program);
  return isFalseMatch ? undefined : allowMatch;
}

/** `make lint test` is allowed if `make lint` and `make test` both are. */
function findMakeTargetsMatch(command: RunEffect, context: EvaluationContext): AllowMatch | undefined {
  const { words, environment } = command;
  if (words[0]?.text !== "make" || words.length < 3 || environment.length > 0) return undefined;
  if (!words.every(({ kind, text }) => kind === "known" && MAKE_TARGET.test(text))) return undefined;
  const targetRules = words
    .slice(1)
    .map(({ text }) =>
      context.layeredRules.findRule("allow", ({ rules }) => rules.matchAllowedCommand([`make ${text}`])),
    );
  const [rule] = targetRules;
  return rule && targetRules.every(Boolean) ? { rule, command } : undefined;
}

/** `Bash(rm "old src")` must not match `rm old src`, although both have the same text after quote removal. */
function preservesQuotedWords({ text }: RuleMatch, { words, environment }: RunEffect): boolean {
  const parsed = /["'\\]/.test(text) ? parseRule(text) : undefined;
  const ruleWords = (parsed?.ok ? getCommandPattern(parsed.rule)?.words : undefined) ?? [];
  const isOneWord = (word: string) => [...environment, ...words].some((argument) => argument.text.includes(word));
  return ruleWords.every(
    (word) => !word.includes(" ") || word.includes(WILDCARD) || /^[~$]/.test(word) || isOneWord(word),
  );
}

/**
 * A rule for the parent command covers a nested command that it names literally. A runner rule such as `Bash(uv run *)`
 * also covers ordinary nested commands, but never a removal, a shell, inline code or a network client.
 */
function findInheritedAllowMatch(
  { parent, words, invocation, span }: RunEffect,
  context: EvaluationContext,
): AllowMatch | undefined {
  const allowMatch = parent && findAllowMatch(parent.command, context);
  if (!allowMatch || !words[0]) return undefined;
  const isOrdinaryRunnerTarget = parent.isCommandRunner && Array.isArray(invocation.suggestion);
  return isOrdinaryRunnerTarget ||
    matchesWordLiterally(allowMatch, words[0]) ||
    matchesScriptLiterally(allowMatch, span)
    ? allowMatch
    : undefined;
}

/** Whether the rule contains the whole word at `span`, from which a script was parsed, as in `-c core.pager=./x`. */
function matchesScriptLiterally(allowMatch: AllowMatch, span: RunEffect["span"]): boolean {
  const word = span && allowMatch.command.words.find((candidate) => candidate.span === span);
  return word?.kind === "known" && allowMatch.rule.text.includes(word.text) && matchesWordLiterally(allowMatch, word);
}

/** Whether the rule matches `word` literally instead of through a wildcard. */
function matchesWordLiterally({ rule, command }: AllowMatch, word: Argument): boolean {
  if (rule.specificity === "exact") return true;
  const maskedForms = getCommandForms(command, word, listEquivalentCommands(command));
  return new RuleSet([rule]).matchAllowedCommand(maskedForms) === undefined;
}

/** Returns the forms of a command that an allow rule may match. */
export function getAllowableForms(run: RunEffect, context: EvaluationContext): string[] {
  const equivalentCommands = listEquivalentCommands(run);
  const hasEquivalents = equivalentCommands.length > 0 && usesOnlyWorkingDirectories(run, context);
  return getCommandForms(run, undefined, hasEquivalents ? equivalentCommands : []);
}

/** Returns the forms of a command and of `equivalentCommands`, with `maskedWord` replaced by UNKNOWN_TEXT. */
export function getCommandForms(
  { words, text, environment, invocation }: RunEffect,
  maskedWord?: Argument,
  equivalentCommands: readonly Argument[][] = [],
): string[] {
  const getWordText = (word: Argument) => (word === maskedWord ? UNKNOWN_TEXT : word.text);
  const commandText = maskedWord ? words.map(getWordText).join(" ") : text;
  const forms = [commandText, ...equivalentCommands.map((command) => command.map(getWordText).join(" "))];
  if (commandText.startsWith("/") && SYSTEM_PROGRAM_PATH.test(words[0]?.text ?? ""))
    forms.push(commandText.slice(commandText.indexOf("bin/") + 4));
  const unscopedWords = invocation.wordsWithoutScopeFlags;
  if (unscopedWords)
    forms.push(unscopedWords.map((text) => (text === maskedWord?.text ? UNKNOWN_TEXT : text)).join(" "));
  if (environment.length === 0) return forms;
  const significantAssignments = environment.filter(({ text }) => !isHarmlessAssignment(text));
  const prefixes = [environment, significantAssignments].map((assignments) =>
    assignments.map((assignment) => `${getWordText(assignment)} `).join(""),
  );
  return [...new Set(prefixes)].flatMap((prefix) => forms.map((form) => prefix + form));
}
