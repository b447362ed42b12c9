// Selects which of several matching rules is reported, independently of rule order.
import type { RuleEntry, RuleMatch } from "./matcher.ts";
import type { Rule } from "./parse.ts";
import type { PathPattern } from "./path-pattern.ts";

export interface ParsedEntry {
  entry: RuleEntry;
  rule: Rule;
  restrictionPatterns?: readonly PathPattern[];
}

export interface RankedRule {
  entry: RuleEntry;
  specificity: RuleMatch["specificity"];
  /** The length of the rule's literal text; longer is more specific. */
  literalLength: number;
  allowsArbitraryCode?: boolean | undefined;
}

const SPECIFICITY_ORDER = { exact: 0, pattern: 1, tool: 2 };

const getTieBreakKey = ({ entry: { text, source } }: RankedRule): string =>
  `${text}\0${source.scope}${source.file}${source.line}`;

export function selectMoreSpecific<Item extends RankedRule>(best: Item | undefined, next: Item): Item {
  if (!best) return next;
  const order =
    Number(next.allowsArbitraryCode ?? false) - Number(best.allowsArbitraryCode ?? false) ||
    SPECIFICITY_ORDER[next.specificity] - SPECIFICITY_ORDER[best.specificity] ||
    best.literalLength - next.literalLength;
  return order < 0 || (order === 0 && getTieBreakKey(next) < getTieBreakKey(best)) ? next : best;
}

export function selectMostSpecific(items: readonly RankedRule[] | undefined): RuleMatch | undefined {
  const best = items?.length ? items.reduce(selectMoreSpecific) : undefined;
  if (!best) return undefined;
  const { text, behavior, source, isUnclear } = best.entry;
  return {
    text,
    behavior,
    source,
    isUnclear,
    specificity: best.specificity,
    allowsArbitraryCode: best.allowsArbitraryCode ?? false,
  };
}
