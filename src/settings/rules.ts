import type { Behavior } from "../../protocol/decision.ts";
import { countAlternatives } from "../rules/braces.ts";
import { MAX_ALTERNATIVES, MAX_RULE_LENGTH } from "../rules/limits.ts";
import {
  ALLOW_EXCEPTION_PROBLEM,
  isPathToolRule,
  type ParseResult,
  parseRuleOutline,
  type RuleOutline,
} from "../rules/parse.ts";
import { interpretRule, suggestToolName } from "../rules/repair.ts";

/**
 * Limits per file or per session. Rule parsing is synchronous, and its duration grows with each of these quantities.
 */
export const MAX_RULES = 20_000;
export const MAX_RULE_WORDS = 120_000;
export const MAX_RULE_CHARACTERS = 2_000_000;
const MAX_SYNCHRONOUS_CHARACTERS = 50_000;

/** Whether validating `rules` and applying them would together block other clients for too long. */
export function isLargeRuleList(rules: readonly string[]): boolean {
  return rules.reduce((length, rule) => length + rule.length, 0) > MAX_SYNCHRONOUS_CHARACTERS;
}

const WORD_PATTERN = /[^\s/|&;<>'"\\]+|[|&;<>'"\\]/g;

function countWords(text: string): number {
  let count = 0;
  while (WORD_PATTERN.test(text)) count++;
  return count;
}

/**
 * Describes the limit that `rules` exceed in total, if any. A rule over `MAX_RULE_LENGTH` is never parsed, so its text
 * is not counted.
 */
export function findExceededRuleLimit(rules: readonly string[]): string | undefined {
  if (rules.length > MAX_RULES) return `${MAX_RULES} rules`;
  let [wordCount, characterCount] = [0, 0];
  for (const text of rules) {
    if (text.length > MAX_RULE_LENGTH) continue;
    const alternativeCount = text.includes("{") && isPathToolRule(text) ? countAlternatives(text) : 0;
    const copyCount = alternativeCount > MAX_ALTERNATIVES ? 1 : 1 + alternativeCount;
    wordCount += copyCount * countWords(text);
    characterCount += copyCount * text.length;
    if (wordCount > MAX_RULE_WORDS) return `${MAX_RULE_WORDS} words in rules`;
    if (characterCount > MAX_RULE_CHARACTERS) return `${MAX_RULE_CHARACTERS} characters in rules`;
  }
  return undefined;
}

/** Returns the reason that `text` cannot be added to the `behavior` list, if any. */
export function findRuleProblem(text: string, behavior: Behavior): string | undefined {
  const parsed = parseRuleOutline(text);
  if (!parsed.ok) return parsed.problem;
  if (behavior === "allow") return parsed.rule.kind === "exception" ? ALLOW_EXCEPTION_PROBLEM : undefined;
  const interpretation = interpretRule(text.trim());
  return interpretation.kind === "unclear" ? interpretation.problem : undefined;
}

/** Returns the end of a warning if the rule's tool name looks like a typo of a known tool. */
export function formatToolTypoWarning(parsed: ParseResult<RuleOutline>): string | undefined {
  const suggestedTool = parsed.ok ? suggestToolName(parsed.rule) : undefined;
  return suggestedTool && `names no known tool; did you mean ${suggestedTool}?`;
}
