// Computes the allow rule to suggest for a command that needs one.
import { type Argument, type Invocation, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { createKnownArgument } from "./argument.ts";
import { mayBeFlagValue, type ParsedCommand } from "./parse.ts";
import type { ProgramCall } from "./program-call.ts";

type Suggestion = Invocation["suggestion"];

const SUBCOMMAND_PATTERN = /^[a-z][a-z0-9]*(?:[-:_][a-z0-9]+)*$/;
const MAX_SUBCOMMAND_LENGTH = 40;
/** Subcommands whose operands are arguments. Any other word may be a group of subcommands. */
const ACTION_SUBCOMMAND =
  /^(?:add|build|check|describe|diff|explain|fmt|format|generate|get|help|info|init|install|lint|list|logs?|new|search|show|status|test|validate|view)$/;

export function isSubcommandLike({ text }: Argument): boolean {
  return text.length <= MAX_SUBCOMMAND_LENGTH && SUBCOMMAND_PATTERN.test(text);
}

/** Returns the number of words up to the last probable subcommand of an unlisted program. */
function countSubcommandWords({ words: [, first, second] }: ProgramCall): number {
  return first && second && !ACTION_SUBCOMMAND.test(first.text) && isSubcommandLike(second) ? 3 : 2;
}

/**
 * Returns the first `end` words as allow rules match them: without scope flags, and with `program` as the first word.
 */
export function getRuleWords(call: ProgramCall, program: string, end: number): Argument[] {
  const words = call.words.slice(0, end);
  words[0] = createKnownArgument(program);
  if (call.scopeFlags.length === 0) return words;
  const scopeFlagIndexes = new Set<number>();
  for (const flag of call.scopeFlags) {
    if (!flag.isBundled) for (let index = flag.start; index < flag.end; index++) scopeFlagIndexes.add(index);
  }
  return words.filter((_, index) => !scopeFlagIndexes.has(index));
}

/**
 * Returns the first `end` words as a rule prefix. Returns `exact` if a word is unknown, or if the last word may be an
 * unlisted flag's value, because the wildcard would then cover any subcommand.
 */
export function getRulePrefix(call: ProgramCall, program: string, end: number): string[] | "exact" {
  if (mayBeFlagValue(call.parsed, end - 1)) return "exact";
  const words = getRuleWords(call, program, end);
  return words.every((word) => word.kind === "known") ? words.map((word) => word.text) : "exact";
}

/** Appends the suggestion for `inner` to the runner's prefix: `uv run` and `pytest` give `uv run pytest`. */
function suggestRunnerRule(
  call: ProgramCall<ParsedCommand>,
  program: string,
  inner: Invocation | undefined,
): Suggestion {
  if (!call.innerCommand || !inner || typeof inner.suggestion === "string") return "exact";
  const { wordIndex, words } = call.innerCommand;
  const runnerPrefix = getRulePrefix(call, program, wordIndex + 1);
  // The rule must match the original words, so it cannot omit the inner command's scope flags.
  const innerWords = inner.suggestion.slice(1);
  const matchesWord = (text: string, actualText = "") =>
    text.endsWith(UNKNOWN_TEXT) ? actualText.startsWith(text.slice(0, -1)) : actualText === text;
  const matchesOriginalWords = innerWords.every((text, index) => matchesWord(text, words[index + 1]?.text));
  return runnerPrefix === "exact" || !matchesOriginalWords ? "exact" : [...runnerPrefix, ...innerWords];
}

/** `program` is the first word of the rule, and `inner` describes the command that `call` starts. */
export function suggestCommandRule(
  call: ProgramCall<ParsedCommand>,
  program: string,
  inner: Invocation | undefined,
): Suggestion {
  if (call.risks.some(({ kind }) => kind !== "unknownArgument")) return "exact";
  const { grammar, subcommands, subcommandsEnd, operandWordIndexes } = call.parsed;
  const { category = "needsRule" } = grammar.command;
  const strategy = call.suggestion ?? (category !== "needsRule" && subcommands.length === 0 ? "paths" : "prefix");
  if (Array.isArray(strategy) || strategy === "exact") return strategy;
  if (strategy === "paths") return call.category === "needsRule" ? "exact" : "paths";
  if (call.innerCommand) return suggestRunnerRule(call, program, inner);
  if (strategy === "withSubcommands") return getRulePrefix(call, program, countSubcommandWords(call));
  if (strategy === "withOperand")
    return operandWordIndexes[0] === undefined ? "exact" : getRulePrefix(call, program, operandWordIndexes[0] + 1);
  // If a subcommand is expected but missing, a wildcard would cover every subcommand.
  return grammar.command.subcommands ? "exact" : getRulePrefix(call, program, subcommandsEnd);
}
