// Finds the rules that match a superset of another rule's matches. The query is a witness string: the other rule's
// text, with each wildcard replaced by a character that only a wildcard matches.
import { UNKNOWN_TEXT } from "../../effects/invocation.ts";
import { describeLiteralCommand } from "../../programs/describe.ts";
import type { CommandPattern } from "../command-pattern.ts";
import type { Anchors, RuleEntry } from "../matcher.ts";
import type { Rule } from "../parse.ts";
import { ANY_DEPTH, getLiteralName, type PathPattern } from "../path-pattern.ts";
import type { ParsedEntry, RankedRule } from "../ranking.ts";
import type { RuleList } from "../rule-list.ts";
import { isExact, WILDCARD } from "../text-pattern.ts";

/** Anchor directories that no rule can name, so that a finding is valid in every project. */
const SYNTHETIC_DIRECTORIES = { root: "", home: "/\0home", project: "/\0project", cwd: "/\0project/\0cwd" };
const ANCHORS: Anchors = {
  home: [SYNTHETIC_DIRECTORIES.home],
  project: [SYNTHETIC_DIRECTORIES.project],
  cwd: [SYNTHETIC_DIRECTORIES.cwd],
};

const createWitness = (text: string): string => text.replaceAll("*", UNKNOWN_TEXT);
function findCoveringCommandRules(command: CommandPattern, list: RuleList): RankedRule[] {
  if (command.isCompound) return [];
  const findMatches = (words: readonly string[]): RankedRule[] => {
    const commandForms = [words.join(" ")];
    if (!list.isRestriction) return list.commandAllowRules.findMatches(commandForms);
    return list.commandRestrictions.findMatches({ commandForms, canonical: describeLiteralCommand(words).canonical });
  };
  const words = command.words.map((word) => word.replaceAll(WILDCARD, UNKNOWN_TEXT));
  const baseMatches = findMatches(words);
  if (!command.allowsTrailingWords || baseMatches.length === 0) return baseMatches;
  const extendedMatches = new Set(findMatches([...words, UNKNOWN_TEXT]).map(({ entry }) => entry));
  return baseMatches.filter(({ entry }) => extendedMatches.has(entry));
}

/** Returns the rules that match the directory containing all matches of `path`. */
function findCoveringPathRules({ access, tool, path }: Extract<Rule, { kind: "path" }>, list: RuleList): RankedRule[] {
  if (path.parentCount > 0) return [];
  const names = path.segments.map(getLiteralName);
  const literalPrefix = names.includes(undefined) ? names.slice(0, names.indexOf(undefined)) : names;
  const childSegments = literalPrefix.length < names.length && !list.isRestriction ? [UNKNOWN_TEXT] : [];
  const directory = [SYNTHETIC_DIRECTORIES[path.anchor], ...literalPrefix, ...childSegments].join("/") || "/";
  return list.getPathRules(access).findMatches({ access, tool, path: directory }, ANCHORS);
}

/**
 * Returns the entries of `list` that may cover `rule`. Allow rules must also be confirmed with `makesRuleRedundant`.
 */
export function findCoveringEntries(rule: Rule, list: RuleList): RuleEntry[] {
  const subject = rule.kind === "subject" ? createWitness(rule.specifier) : undefined;
  const matches = [...(list.tools?.findMatches(createWitness(rule.tool), subject) ?? [])];
  if (rule.kind === "command") matches.push(...findCoveringCommandRules(rule.command, list));
  if (rule.kind === "path") matches.push(...findCoveringPathRules(rule, list));
  if (rule.kind === "host") matches.push(...list.hosts.findMatches(createWitness(rule.host)));
  return matches.filter(({ allowsArbitraryCode }) => !allowsArbitraryCode).map(({ entry }) => entry);
}

function isWholeDirectory({ segments }: PathPattern): boolean {
  const prefixSegments = segments.at(-1) === ANY_DEPTH ? segments.slice(0, -1) : segments;
  return prefixSegments.every((segment) => getLiteralName(segment) !== undefined);
}

/**
 * An exact rule can override a guard or approve what a wildcard cannot: a secret file, an expansion or a nested
 * command.
 */
function hasExactOnlyEffect(rule: Rule): boolean {
  if (rule.kind === "path") return rule.path.segments.slice(rule.path.isUnanchored ? 1 : 0).every(getLiteralName);
  if (rule.kind !== "command" || !isExact(rule.command)) return false;
  const { files, nested, risks } = describeLiteralCommand(rule.command.words);
  return files.length + nested.length + risks.length > 0 || /[$`({]/.test(rule.command.sourceText);
}

/** A strict ordering by breadth, so that two rules that cover each other are not both reported as redundant. */
function isBroader({ rule, entry }: ParsedEntry, other: ParsedEntry): boolean {
  const getPatternSize = (candidate: Rule): number => {
    if (candidate.kind === "command")
      return candidate.command.pieces.join("").length - (isExact(candidate.command) ? 0 : 0.5);
    if (candidate.kind === "path") return candidate.path.segments.length;
    if (candidate.kind === "tool") return candidate.tool.replaceAll("*", "").length - Number.MAX_SAFE_INTEGER;
    return (candidate.kind === "host" ? candidate.host : candidate.specifier).replaceAll("*", "").length;
  };
  const order = getPatternSize(rule) - getPatternSize(other.rule);
  return order < 0 || (order === 0 && entry.text < other.entry.text);
}

/**
 * Whether the allow rule `coveringRule`, a result of `findCoveringEntries`, makes the allow rule `coveredRule`
 * redundant.
 */
export function makesRuleRedundant(coveringRule: ParsedEntry, coveredRule: ParsedEntry): boolean {
  const { rule } = coveredRule;
  // Other agents that read the same file need a `Write` rule in addition to `Edit`.
  if (coveringRule.rule.tool !== rule.tool && !/^mcp__/i.test(rule.tool)) return false;
  if (coveringRule.rule.kind === "path" && !isWholeDirectory(coveringRule.rule.path)) return false;
  return isBroader(coveringRule, coveredRule) && !hasExactOnlyEffect(rule);
}
