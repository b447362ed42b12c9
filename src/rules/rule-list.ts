// The rules of one behavior. Each index is built lazily, on the first query that needs it.
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Behavior } from "../../protocol/decision.ts";
import { CommandAllowRules, CommandRestrictions } from "./command-rules.ts";
import type { PathQuery, RuleEntry } from "./matcher.ts";
import { parseRule, parseRuleCached } from "./parse.ts";
import { getRestrictionPatterns, PathRules } from "./path-rules.ts";
import type { ParsedEntry } from "./ranking.ts";
import { getEnforcedRules } from "./repair.ts";
import { HostRules, ToolRules } from "./tool-rules.ts";

/** Lists of suggested rules are at most this long, so parsing of longer lists is not memoized. */
const MAX_MEMOIZED_LIST_LENGTH = 10;

export class RuleList {
  readonly entries: RuleEntry[] = [];
  readonly isRestriction: boolean;
  readonly #getHome: () => string;
  #readRules: PathRules | undefined;
  #writeRules: PathRules | undefined;
  readonly #parsed: ParsedEntry[] = [];
  /** How many entries have been parsed. */
  #parsedCount = 0;
  #tools: ToolRules | undefined | null;
  #hosts: HostRules | undefined;
  #commandAllowRules: CommandAllowRules | undefined;
  #commandRestrictions: CommandRestrictions | undefined;

  constructor(behavior: Behavior, home?: string) {
    this.#getHome = () => home ?? resolve(homedir());
    this.isRestriction = behavior !== "allow";
  }

  *buildIndex(): Generator<void> {
    while (this.#parseUpTo(this.#parsedCount + 1)) yield;
    for (const rule of this.isRestriction ? this.#parsed : []) {
      getRestrictionPatterns(rule);
      yield;
    }
    const indexBuilders = [
      () => (this.isRestriction ? this.commandRestrictions : this.commandAllowRules),
      () => this.getPathRules("read"),
      () => this.getPathRules("write"),
      () => this.tools,
      () => this.hosts,
    ];
    for (const build of indexBuilders) {
      yield;
      build();
    }
    yield* this.getPathRules("read").buildIndex();
    yield* this.getPathRules("write").buildIndex();
    yield* (this.isRestriction ? this.commandRestrictions : this.commandAllowRules).buildIndex();
  }

  get #rules(): ParsedEntry[] {
    this.#parseUpTo(this.entries.length);
    return this.#parsed;
  }

  /** Parses the entries before index `end`. Returns whether any remain. */
  #parseUpTo(end: number): boolean {
    const { entries } = this;
    for (const entry of entries.slice(this.#parsedCount, end)) {
      for (const text of this.isRestriction ? getEnforcedRules(entry.text.trim()) : [entry.text]) {
        const parsed = entries.length > MAX_MEMOIZED_LIST_LENGTH ? parseRule(text) : parseRuleCached(text);
        if (parsed.ok) this.#parsed.push({ entry, rule: parsed.rule });
      }
      this.#parsedCount++;
    }
    return this.#parsedCount < entries.length;
  }

  /** Null if the list has no whole-tool or subject rules, which is the common case. */
  get tools(): ToolRules | null {
    if (this.#tools !== undefined) return this.#tools;
    const rules = this.#rules.filter(({ rule }) => rule.kind === "tool" || rule.kind === "subject");
    return (this.#tools = rules.length > 0 ? new ToolRules(rules, this.isRestriction) : null);
  }

  get hosts(): HostRules {
    return (this.#hosts ??= new HostRules(this.#rules, this.isRestriction));
  }

  get commandAllowRules(): CommandAllowRules {
    return (this.#commandAllowRules ??= new CommandAllowRules(this.#rules, this.#getHome));
  }

  get commandRestrictions(): CommandRestrictions {
    return (this.#commandRestrictions ??= new CommandRestrictions(this.#rules, this.#getHome));
  }

  getPathRules(access: PathQuery["access"]): PathRules {
    return access === "read"
      ? (this.#readRules ??= new PathRules(this.#rules, access, this.isRestriction))
      : (this.#writeRules ??= new PathRules(this.#rules, access, this.isRestriction));
  }
}
