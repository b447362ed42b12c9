// Splits a command-line list of rules, such as `Read,Bash(echo a,b) Edit`.
// Invariant: an ambiguous list is rejected, never treated as one rule that matches nothing.
import { isToolName } from "../tools/names.ts";
import { sanitizeRuleText } from "./lint/finding.ts";

export type SplitRulesResult = { ok: true; rules: string[] } | { ok: false; problem: string };

/** Comma-separated items, each as an array of words. */
type ListItems = string[][];

const ESCAPE_OR_CHARACTER = /\\.|./gs;
const WITH_SPECIFIER = /^[\w.:-]+ *\(.*\)$/s;
const CAPITALISED = /^[A-Z]\w*$/;

const isToolRule = (word: string) => WITH_SPECIFIER.test(word) || isToolName(word);
/** Excludes lowercase aliases such as `grep` and `view`, which are also program names. */
const isUnambiguousToolRule = (word: string) =>
  WITH_SPECIFIER.test(word) || (isToolName(word) && /^[A-Z]|_/.test(word));

/** `values` are consecutive command-line arguments. */
export function splitRules(values: readonly string[]): SplitRulesResult {
  const rules: string[] = [];
  for (const value of values) {
    const split = splitValue(value);
    if (!split.ok) return split;
    rules.push(...split.rules);
  }
  const isAmbiguousWord = (value: string) => /^[^\s,(]+$/.test(value) && !isToolName(value) && !CAPITALISED.test(value);
  if (values.length > 1 && values.some(isAmbiguousWord)) {
    return createFailure(
      values.join(" "),
      "may be one command or several rules. Write each as 'Tool' or 'Bash(command)'.",
    );
  }
  return { ok: true, rules };
}

function createFailure(text: string, problem: string): SplitRulesResult {
  return { ok: false, problem: `"${sanitizeRuleText(text)}" ${problem}` };
}

function splitValue(value: string): SplitRulesResult {
  // A rule may have unbalanced quotes, as in `Bash(echo it's)`, so split both with and without quote handling.
  const [items, alternativeItems] = [splitItems(value, true), splitItems(value, false)].filter(
    (candidateItems) => candidateItems !== undefined,
  );
  if (!items && !/\)\s*,|\)\s+[\w.:-]+\(|\)\s+[A-Z]|^[^(]*,/.test(value)) return { ok: true, rules: [value.trim()] };
  if (!items || (alternativeItems && JSON.stringify(alternativeItems) !== JSON.stringify(items))) {
    return createFailure(
      value,
      "does not show where each rule ends. Put \\ before a parenthesis that is part of a command.",
    );
  }
  const rules: string[] = [];
  for (const pieces of items) {
    const itemText = pieces.join("").trim();
    const words = pieces.map((piece) => piece.trim()).filter(Boolean);
    const isList =
      words.every(isToolRule) || words.every((word) => isUnambiguousToolRule(word) || CAPITALISED.test(word));
    if (isList || words.length === 1) rules.push(...words);
    else if (isUnambiguousToolRule(words[0] ?? "") || words.some((word) => WITH_SPECIFIER.test(word))) {
      return createFailure(
        itemText,
        "is neither one rule nor a list of them. Write Tool(specifier), with commas between rules.",
      );
    } else rules.push(itemText);
  }
  return { ok: true, rules };
}

/** Splits at commas and whitespace outside parentheses. Returns undefined if parentheses or quotes are unbalanced. */
function splitItems(value: string, respectsQuotes: boolean): ListItems | undefined {
  const items: ListItems = [];
  let words: string[] = [];
  let word = "";
  let depth = 0;
  let openQuote: string | undefined;
  for (const [character] of value.matchAll(ESCAPE_OR_CHARACTER)) {
    if (openQuote) openQuote = character === openQuote ? undefined : openQuote;
    else if (respectsQuotes && (character === '"' || character === "'")) openQuote = character;
    else if (depth === 0 && character === ",") {
      items.push([...words, word]);
      [words, word] = [[], ""];
      continue;
    } else {
      if (depth === 0 && /\s/.test(word.at(-1) ?? "") && !/[\s(]/.test(character)) {
        words.push(word);
        word = "";
      }
      if (character === "(") depth++;
      if (character === ")" && --depth < 0) return undefined;
    }
    word += character;
  }
  return depth === 0 && !openQuote ? [...items, [...words, word]] : undefined;
}
