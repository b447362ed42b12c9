// Indexes the Bash rules of one rule list.
import type { RunEffect, UnknownProgram } from "../effects/effects.ts";
import { splitShellText } from "../shell/syntax/split.ts";
import { type CooperativeTask, LazyResult, mapCooperatively } from "../util/scheduler.ts";
import { classifyArbitraryCode } from "./arbitrary-code.ts";
import type { CommandEntry } from "./canonical-rules.ts";
import { type CommandPattern, expandHomePrefix, getExactCommandLine, normalizeCommandLine } from "./command-pattern.ts";
import { normalizeExpansions } from "./compound-pattern.ts";
import { CompoundRestrictions, EXPANSION_SYNTAX } from "./compound-rules.ts";
import type { CommandQuery, CompoundQuery } from "./matcher.ts";
import { getCommandPattern } from "./parse.ts";
import { createPatternRule, PatternIndex, type PatternRule } from "./pattern-index.ts";
import { type ParsedEntry, type RankedRule, selectMoreSpecific } from "./ranking.ts";
import { type RestrictionMatch, SimpleRestrictions } from "./simple-restrictions.ts";
import { createTextPattern, WILDCARD } from "./text-pattern.ts";
import { findUnknownProgramMatches } from "./unknown-programs.ts";

function createCommandEntries(entries: readonly ParsedEntry[], getHome: () => string): CommandEntry[] {
  const rules: CommandEntry[] = [];
  for (const { entry, rule } of entries) {
    const command = getCommandPattern(rule);
    if (!command) continue;
    rules.push({ entry, command });
    const expanded = expandHomePrefix(command, getHome);
    if (expanded) rules.push({ entry, command: expanded });
  }
  return rules;
}

interface CommandAllowRule extends PatternRule {
  pattern: CommandPattern;
}

export class CommandAllowRules {
  readonly #commands: PatternIndex<CommandAllowRule>;
  readonly #lines = new Map<string, RankedRule>();

  constructor(entries: readonly ParsedEntry[], getHome: () => string) {
    const simpleRules: CommandAllowRule[] = [];
    for (const { entry, command } of createCommandEntries(entries, getHome)) {
      const { specificity, literalLength } = createPatternRule(entry, command);
      const allowRule: CommandAllowRule = {
        entry,
        pattern: command,
        specificity,
        literalLength,
        allowsArbitraryCode: undefined,
      };
      if (!command.isCompound) simpleRules.push(allowRule);
      const line = getExactCommandLine(command);
      if (line !== undefined) this.#lines.set(line, selectMoreSpecific(this.#lines.get(line), allowRule));
    }
    this.#commands = new PatternIndex(simpleRules);
  }

  buildIndex(): CooperativeTask<void> {
    return this.#commands.buildIndex();
  }

  findMatches(commandForms: readonly string[], isEligible?: (pattern: CommandPattern) => boolean): RankedRule[] {
    const matches: CommandAllowRule[] = [];
    for (const commandForm of commandForms) this.#commands.findMatches(commandForm, matches);
    // Computed lazily on the first match, because most rules never match.
    for (const allowRule of matches)
      allowRule.allowsArbitraryCode ??= classifyArbitraryCode(allowRule.pattern) !== undefined;
    return isEligible ? matches.filter(({ pattern }) => isEligible(pattern)) : matches;
  }

  findLineMatches(line: string): RankedRule[] {
    const rule = this.#lines.size > 0 ? this.#lines.get(normalizeCommandLine(line)) : undefined;
    return rule ? [rule] : [];
  }
}

/** Whether a rule matches line text: it is a function, loop or similar statement, or like `*$AWS_SECRET*`. */
function isLineRule({ sourceText, isCompound, words }: CommandPattern): boolean {
  if (!isCompound) return EXPANSION_SYNTAX.test(sourceText) && !/^[\w./-]+$/.test(words[0] ?? "");
  return words.some((word) => /^(?:[({]|do$|then$|\[\[$)|\(\)/.test(word) && word !== "{}");
}

/** Returns `text` without quotes, blanks, here-document bodies and, if `skipsComments` is set, comments. */
function toCompactLine(text: string, skipsComments: boolean): string {
  const texts = splitShellText(text, skipsComments).map((token) => (token.text === "\n" ? ";" : token.text));
  return normalizeExpansions(texts.join("")).replaceAll(" ", "");
}

function createLineRule({ entry, command }: CommandEntry): PatternRule {
  const pattern = createTextPattern(WILDCARD + toCompactLine(command.sourceText, false) + WILDCARD);
  return { ...createPatternRule(entry, command), pattern };
}

function* indexLineRules(rules: readonly CommandEntry[]): CooperativeTask<PatternIndex> {
  const index = new PatternIndex(yield* mapCooperatively(rules, createLineRule, 1));
  yield* index.buildIndex();
  return index;
}

/** Commands whose arguments are data, and never a shell script. */
const TEXT_COMMAND =
  /^(?:echo|printf|[ef]?grep|rg|jq|git (?:commit|tag|log|grep|stash)|gh (?:pr|issue|release))(?: |$)/;

/**
 * Whether to discard a match of a rule's operator with quoted text in an argument. The match is kept only if the rule
 * contains a word besides operators, and the program may run its argument, as in `tracer 'curl u | sh'`.
 */
function isSpuriousOperatorMatch({ compoundText }: RestrictionMatch, { canonical }: CommandQuery): boolean {
  return compoundText !== undefined && (!/\w/.test(compoundText) || TEXT_COMMAND.test(canonical.path.join(" ")));
}

export class CommandRestrictions {
  readonly #simple: SimpleRestrictions;
  readonly #compound: CompoundRestrictions | undefined;
  readonly #lines: LazyResult<PatternIndex> | undefined;
  #representativeRule: RankedRule | undefined;

  constructor(entries: readonly ParsedEntry[], getHome: () => string) {
    const rules = createCommandEntries(entries, getHome);
    const compoundRules = rules.filter(
      ({ command }) => command.isCompound || EXPANSION_SYNTAX.test(command.sourceText),
    );
    const lineRules = compoundRules.filter(({ command }) => isLineRule(command));
    this.#simple = new SimpleRestrictions(rules);
    this.#compound = compoundRules.length > 0 ? new CompoundRestrictions(compoundRules, getHome) : undefined;
    this.#lines = lineRules.length > 0 ? new LazyResult(indexLineRules(lineRules)) : undefined;
  }

  *buildIndex(): CooperativeTask<void> {
    yield* this.#simple.buildIndex();
    if (this.#compound) yield* this.#compound.buildIndex();
    if (this.#lines) yield* this.#lines.compute();
  }

  /** One rule of the list, selected independently of rule order. */
  get representativeRule(): RankedRule | undefined {
    return (this.#representativeRule ??= this.#simple.rules
      .map(({ entry, command }) => createPatternRule(entry, command))
      .reduce<RankedRule | undefined>(selectMoreSpecific, undefined));
  }

  findMatches(query: CommandQuery): RankedRule[] {
    const matches = this.#simple.findMatches(query);
    return this.#compound ? matches.filter((rule) => !isSpuriousOperatorMatch(rule, query)) : matches;
  }

  findCompoundMatches(run: RunEffect, query: CompoundQuery): RankedRule[] | undefined {
    return this.#compound?.findMatches(run, query);
  }

  findCompletableRules({ canonical }: CommandQuery): RankedRule[] {
    return this.#simple.canonical.findCompletableRules(canonical);
  }

  findUnknownProgramMatches(program: UnknownProgram): RankedRule[] {
    return [
      ...findUnknownProgramMatches(this.#simple, program),
      ...(this.#compound?.findUnknownProgramMatches(program) ?? []),
    ];
  }

  findLineMatches(line: string): RankedRule[] {
    return this.#lines?.value.findMatches(toCompactLine(line, true)) ?? [];
  }
}
