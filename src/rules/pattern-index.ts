import type { CooperativeTask } from "../util/scheduler.ts";
import { FragmentIndex } from "./fragment-index.ts";
import { MAX_SEARCHED_TEXT } from "./limits.ts";
import type { RuleEntry } from "./matcher.ts";
import type { RankedRule } from "./ranking.ts";
import { getLiteralLength, isExact, matchesText, type TextPattern } from "./text-pattern.ts";

export interface PatternRule extends RankedRule {
  pattern: TextPattern;
}

export function createPatternRule(entry: RuleEntry, pattern: TextPattern): PatternRule {
  return {
    entry,
    pattern,
    specificity: isExact(pattern) ? "exact" : "pattern",
    literalLength: getLiteralLength(pattern),
  };
}

/** Marks both ends of `text`, so that even `ls *` is long enough to be indexed. */
export const addBoundaryMarkers = (text: string): string => `\n\n${text} `;

export function getPiecesWithBoundaries({ pieces }: TextPattern): string[] {
  return pieces.map((piece, index) => `${index === 0 ? "\n\n" : ""}${piece}${index === pieces.length - 1 ? " " : ""}`);
}

/** Limits the characters that one query searches, regardless of rule count and command length. */
export class SearchBudget {
  #remainingCharacters = MAX_SEARCHED_TEXT;

  /** Returns undefined once the budget is exhausted. */
  matchPattern(pattern: TextPattern, text: string): boolean | undefined {
    const head = pattern.pieces[0] ?? "";
    if (head !== "" && head.charCodeAt(0) !== text.charCodeAt(0)) return false;
    const needsSearch = pattern.pieces.length > (pattern.allowsTrailingWords ? 1 : 2) && text.startsWith(head);
    if (needsSearch) this.#remainingCharacters -= text.length;
    return needsSearch && this.#remainingCharacters < 0 ? undefined : matchesText(pattern, text);
  }
}

/** Rules with text patterns, searchable by a text. */
export class PatternIndex<Item extends PatternRule = PatternRule> {
  readonly #index: FragmentIndex<Item>;

  constructor(rules: readonly Item[]) {
    this.#index = new FragmentIndex(rules, ({ pattern }) => getPiecesWithBoundaries(pattern));
  }

  buildIndex(): CooperativeTask<void> {
    return this.#index.buildIndex();
  }

  /** Once the search budget is exhausted, fails closed: restrictions match and allow rules do not. */
  findMatches(text: string, matches: Item[] = []): Item[] {
    const budget = new SearchBudget();
    for (const rule of this.#index.findCandidates(addBoundaryMarkers(text))) {
      if (budget.matchPattern(rule.pattern, text) ?? rule.entry.behavior !== "allow") matches.push(rule);
    }
    return matches;
  }
}
