// The rules of one source. A set is immutable, so sessions can share it.
import type { Behavior } from "../../protocol/decision.ts";
import type { RunEffect, UnknownProgram } from "../effects/effects.ts";
import { countAlternatives } from "./braces.ts";
import type { CommandPattern } from "./command-pattern.ts";
import type {
  Anchors,
  CommandQuery,
  CompoundQuery,
  ListDirectory,
  PathQuery,
  Restriction,
  RuleEntry,
  RuleMatch,
  RuleMatcher,
} from "./matcher.ts";
import { selectMostSpecific } from "./ranking.ts";
import { RuleList } from "./rule-list.ts";

/**
 * Rules up to this total length, after brace expansion, take only a few milliseconds to index and are indexed lazily.
 */
const MAX_LAZY_INDEX_LENGTH = 50_000;

export class RuleSet implements RuleMatcher {
  readonly indexingTask: Iterable<void> | undefined;
  readonly #lists: Record<Behavior, RuleList | undefined> = { allow: undefined, ask: undefined, deny: undefined };

  /**
   * Allow rules that do not parse are skipped; `parseRule` reports the reason.
   * `home` is the value of `~` and `$HOME` in Bash rules, by default the current user's home directory.
   */
  constructor(entries: readonly RuleEntry[], home?: string) {
    for (const entry of entries) {
      const behavior = entry.isUnclear ? "ask" : entry.behavior;
      (this.#lists[behavior] ??= new RuleList(behavior, home)).entries.push(entry);
    }
    const length = entries.reduce((sum, { text }) => sum + text.length * (1 + countAlternatives(text)), 0);
    this.indexingTask = length > MAX_LAZY_INDEX_LENGTH ? this.#buildIndex() : undefined;
  }

  *#buildIndex(): Generator<void> {
    for (const list of Object.values(this.#lists)) if (list) yield* list.buildIndex();
  }

  /** Creates a set of session-scoped allow rules with no source file. */
  static fromAllowRules(texts: readonly string[]): RuleSet {
    return new RuleSet(texts.map((text) => ({ text, behavior: "allow", source: { scope: "session" } })));
  }

  hasRules(behavior: Behavior): boolean {
    return this.#lists[behavior] !== undefined;
  }

  hasPathRules(behavior: Behavior, access: PathQuery["access"]): boolean {
    return this.#lists[behavior]?.getPathRules(access).isEmpty === false;
  }

  matchTool(behavior: Behavior, tool: string, subject?: string): RuleMatch | undefined {
    return selectMostSpecific(this.#lists[behavior]?.tools?.findMatches(tool, subject));
  }

  matchPath(behavior: Behavior, query: PathQuery, anchors: Anchors): RuleMatch | undefined {
    return selectMostSpecific(this.#lists[behavior]?.getPathRules(query.access).findMatches(query, anchors));
  }

  mayMatchBelow(behavior: Behavior, query: PathQuery, anchors: Anchors): boolean {
    return this.#lists[behavior]?.getPathRules(query.access).mayMatchBelow(query, anchors) ?? false;
  }

  findRuleSymlinks(
    behavior: Restriction,
    access: PathQuery["access"],
    anchors: Anchors,
    listDirectory: ListDirectory,
  ): string[] {
    return this.#lists[behavior]?.getPathRules(access).findRuleSymlinks(anchors, listDirectory) ?? [];
  }

  matchHost(behavior: Behavior, host: string): RuleMatch | undefined {
    return selectMostSpecific(this.#lists[behavior]?.hosts.findMatches(host));
  }

  matchAllowedCommand(
    commandForms: readonly string[],
    isEligible?: (pattern: CommandPattern) => boolean,
  ): RuleMatch | undefined {
    return selectMostSpecific(this.#lists.allow?.commandAllowRules.findMatches(commandForms, isEligible));
  }

  matchRestrictedCommand(behavior: Restriction, query: CommandQuery): RuleMatch | undefined {
    return selectMostSpecific(this.#lists[behavior]?.commandRestrictions.findMatches(query));
  }

  findCompletableDenyRule(query: CommandQuery): RuleMatch | undefined {
    return selectMostSpecific(this.#lists.deny?.commandRestrictions.findCompletableRules(query));
  }

  matchCommandLine(behavior: Behavior, line: string): RuleMatch | undefined {
    const list = this.#lists[behavior];
    return selectMostSpecific(
      (behavior === "allow" ? list?.commandAllowRules : list?.commandRestrictions)?.findLineMatches(line),
    );
  }

  matchCompoundCommand(behavior: Restriction, run: RunEffect, query: CompoundQuery): RuleMatch | undefined {
    return selectMostSpecific(this.#lists[behavior]?.commandRestrictions.findCompoundMatches(run, query));
  }

  findAnyCommandDenyRule(program?: UnknownProgram): RuleMatch | undefined {
    if (program) return selectMostSpecific(this.#lists.deny?.commandRestrictions.findUnknownProgramMatches(program));
    const representativeRule = this.#lists.deny?.commandRestrictions.representativeRule;
    return representativeRule && selectMostSpecific([representativeRule]);
  }
}
