// Lint checks for rules that another rule duplicates, overrides or makes redundant.
import type { Behavior, Source } from "../../../protocol/decision.ts";
import type { CooperativeTask } from "../../util/scheduler.ts";
import { normalizeCommandLine } from "../command-pattern.ts";
import type { RuleEntry } from "../matcher.ts";
import type { Rule } from "../parse.ts";
import type { ParsedEntry } from "../ranking.ts";
import { RuleList } from "../rule-list.ts";
import { splitTrailingWildcard } from "../text-pattern.ts";
import { findCoveringEntries, makesRuleRedundant } from "./coverage.ts";
import { createRemovalFix, type LintFinding, sanitizeRuleText } from "./finding.ts";

/** Returns a key that is equal for two rules with the same `behavior` that match the same calls. */
function getEquivalenceKey(rule: Rule, behavior: Behavior): string {
  switch (rule.kind) {
    case "tool":
      return `tool ${rule.tool.toLowerCase()} ${rule.command?.sourceText ?? ""}`;
    case "command": {
      const normalizedText = normalizeCommandLine(rule.command.sourceText);
      return behavior === "allow" && rule.command.allowsTrailingWords
        ? `prefix ${splitTrailingWildcard(normalizedText).body}`
        : `command ${normalizedText}`;
    }
    case "host":
      return `host ${rule.host} ${rule.hasPortOrPath}`;
    default:
      return `${rule.kind} ${rule.tool} ${rule.specifier}`;
  }
}

const isSameSource = (a: Source, b: Source): boolean => a.scope === b.scope && a.file === b.file;

/** Ordered from the broadest scope to the narrowest. */
const SCOPES: readonly Source["scope"][] = ["policy", "user", "project", "local", "session"];
const getScopeRank = ({ source }: RuleEntry): number => SCOPES.indexOf(source.scope);

/** Whether `other` is active wherever `entry` is, on this machine. */
const isAlwaysActiveWith = (other: RuleEntry, entry: RuleEntry): boolean =>
  isSameSource(other.source, entry.source) || getScopeRank(other) < getScopeRank(entry);

/**
 * A project rule cannot be replaced by a rule in another file, because other users of the project may lack that file.
 */
const canReplaceEntry = (other: RuleEntry, entry: RuleEntry): boolean =>
  isSameSource(other.source, entry.source) ||
  (entry.source.scope !== "project" && getScopeRank(other) < getScopeRank(entry));

function formatEntryReference(other: RuleEntry, { source }: RuleEntry): string {
  const { file, line, scope } = other.source;
  const location = isSameSource(other.source, source) ? "" : ` in ${file ?? `the ${scope} settings`}`;
  return `${sanitizeRuleText(other.text)}${location}${line === undefined ? "" : ` on line ${line}`}`;
}

/** No removal across files: the other file may change or be untrusted. */
const createSameSourceRemovalFix = (other: RuleEntry, entry: RuleEntry) =>
  isSameSource(other.source, entry.source) ? createRemovalFix(entry) : {};

function createDuplicateFinding(entry: RuleEntry, equivalentEntry: RuleEntry): LintFinding {
  const message = `${sanitizeRuleText(entry.text)} repeats ${formatEntryReference(equivalentEntry, entry)}.`;
  const finding: LintFinding = { entry, code: "duplicate", message, advice: "Remove it." };
  if (!isSameSource(equivalentEntry.source, entry.source)) return finding;
  return { ...finding, advice: "Remove this entry, as `permd rules lint --fix` does.", fix: { action: "remove" } };
}

function createOverriddenFinding(entry: RuleEntry, other: RuleEntry): LintFinding {
  const message = `${sanitizeRuleText(entry.text)} never takes effect: the ${other.behavior} rule ${formatEntryReference(other, entry)} comes first.`;
  const advice = `Remove it, or narrow the ${other.behavior} rule.`;
  return { entry, code: "shadowed", message, advice, ...createSameSourceRemovalFix(other, entry) };
}

function createRedundantFinding(entry: RuleEntry, other: RuleEntry): LintFinding {
  const message = `${sanitizeRuleText(entry.text)} adds nothing to ${formatEntryReference(other, entry)}.`;
  return { entry, code: "shadowed", message, advice: "Remove it.", ...createSameSourceRemovalFix(other, entry) };
}

const STRICTER_BEHAVIORS: Record<Behavior, readonly Behavior[]> = { allow: ["deny", "ask"], ask: ["deny"], deny: [] };

class OverlapDetector {
  readonly duplicates: LintFinding[] = [];
  /** Excludes duplicates of an entry in the same file. */
  readonly distinctEntries = new Map<RuleEntry, ParsedEntry>();
  readonly #entriesByKey = new Map<string, RuleEntry[]>();
  readonly #lists: Partial<Record<Behavior, RuleList>> = {};

  addRule(parsed: ParsedEntry): void {
    const { entry, rule } = parsed;
    const key = `${entry.behavior} ${getEquivalenceKey(rule, entry.behavior)}`;
    const equivalentEntries = this.#entriesByKey.get(key) ?? [];
    const sameFileEntry = equivalentEntries.find(({ source }) => isSameSource(source, entry.source));
    const equivalentEntry = sameFileEntry ?? equivalentEntries.find((other) => canReplaceEntry(other, entry));
    if (equivalentEntry) this.duplicates.push(createDuplicateFinding(entry, equivalentEntry));
    if (sameFileEntry) return;
    this.#entriesByKey.set(key, [...equivalentEntries, entry]);
    this.distinctEntries.set(entry, parsed);
    (this.#lists[entry.behavior] ??= new RuleList(entry.behavior)).entries.push(entry);
  }

  *buildIndex(): CooperativeTask<void> {
    for (const list of Object.values(this.#lists)) yield* list.buildIndex();
  }

  #findCoveringEntries(rule: Rule, behavior: Behavior): RuleEntry[] {
    const list = this.#lists[behavior];
    return list ? findCoveringEntries(rule, list) : [];
  }

  checkShadowing(parsed: ParsedEntry): LintFinding | undefined {
    const { entry, rule } = parsed;
    // A bare word is both a tool rule and a command rule, and one of the two may still take effect.
    const isToolAndCommand = rule.kind === "tool" && rule.command !== undefined;
    for (const behavior of STRICTER_BEHAVIORS[entry.behavior]) {
      const equivalentEntries = this.#entriesByKey.get(`${behavior} ${getEquivalenceKey(rule, behavior)}`) ?? [];
      const coveringEntries = isToolAndCommand
        ? equivalentEntries
        : [...equivalentEntries, ...this.#findCoveringEntries(rule, behavior)];
      const stricterEntry = coveringEntries.find((other) => isAlwaysActiveWith(other, entry));
      if (stricterEntry) return createOverriddenFinding(entry, stricterEntry);
    }
    if (entry.behavior !== "allow" || isToolAndCommand) return undefined;
    const broaderEntry = this.#findCoveringEntries(rule, "allow").find((other) => {
      const coveringRule = this.distinctEntries.get(other);
      return (
        coveringRule && other !== entry && canReplaceEntry(other, entry) && makesRuleRedundant(coveringRule, parsed)
      );
    });
    return broaderEntry && createRedundantFinding(entry, broaderEntry);
  }
}

export function* findOverlaps(rules: readonly ParsedEntry[]): CooperativeTask<LintFinding[]> {
  const detector = new OverlapDetector();
  for (const parsed of rules.toSorted((a, b) => getScopeRank(a.entry) - getScopeRank(b.entry))) {
    detector.addRule(parsed);
    yield;
  }
  yield* detector.buildIndex();
  const findings = [...detector.duplicates];
  const duplicateEntries = new Set(findings.map(({ entry }) => entry));
  for (const parsed of detector.distinctEntries.values()) {
    const finding = duplicateEntries.has(parsed.entry) ? undefined : detector.checkShadowing(parsed);
    if (finding) findings.push(finding);
    yield;
  }
  return findings;
}
