// Canonicalizes deny and ask rules with the program table, so that flags match in any order and under any alias.
// Invariant: a canonical form retains every word of its rule. If canonicalization would drop a word, the rule matches
// as text only.
import { type CanonicalCommand, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { describeLiteralCommand } from "../programs/describe.ts";
import { type CommandPattern, endsInWildcard, getPatternProgram } from "./command-pattern.ts";
import { FragmentIndex } from "./fragment-index.ts";
import type { RuleEntry } from "./matcher.ts";
import { addBoundaryMarkers, createPatternRule, getPiecesWithBoundaries, SearchBudget } from "./pattern-index.ts";
import type { RankedRule } from "./ranking.ts";
import { createTextPattern, isExact, matchesText, type TextPattern, WILDCARD } from "./text-pattern.ts";

export interface CommandEntry {
  entry: RuleEntry;
  command: CommandPattern;
}

interface CanonicalForm extends RankedRule {
  /** The program, its subcommands and its operands. */
  positional: TextPattern;
  flags: { name: TextPattern; value: TextPattern | undefined }[];
  /** The command must not have flags that the rule lacks. */
  isExactFlagSet: boolean;
}

const getPositionalText = ({ path, operands }: CanonicalCommand): string => [...path, ...operands].join(" ");

function createCanonicalForm(
  { entry, command }: CommandEntry,
  words: readonly string[],
  allowsTrailingWords: boolean,
): CanonicalForm[] {
  const { canonical } = describeLiteralCommand(words);
  const { path, flags, operands } = canonical;
  const valueCount = flags.filter(({ value }) => value !== undefined).length;
  if (path.length + operands.length + flags.length + valueCount < words.length) return [];
  const text = getPositionalText(canonical);
  const hasTrailingWildcard = text.endsWith(` ${WILDCARD}`);
  const { specificity, literalLength } = createPatternRule(entry, command);
  return [
    {
      entry,
      specificity,
      literalLength,
      positional: createTextPattern(
        hasTrailingWildcard ? text.slice(0, -2) : text,
        allowsTrailingWords || hasTrailingWildcard,
      ),
      flags: flags.map(({ name, value }) => ({
        name: createTextPattern(name),
        value: value === undefined ? undefined : createTextPattern(value),
      })),
      isExactFlagSet: isExact(command),
    },
  ];
}

function createCanonicalForms(rule: CommandEntry): CanonicalForm[] {
  const { words, allowsTrailingWords } = rule.command;
  const originalForms = createCanonicalForm(rule, words, endsInWildcard(rule.command));
  const lastWord = words.at(-1) ?? "";
  if (allowsTrailingWords || !lastWord.endsWith(WILDCARD) || /^-*$/.test(lastWord.slice(0, -1))) return originalForms;
  // Also canonicalize `rm -rf*` as `rm -rf *`, so that the program table can parse the last word.
  return [...originalForms, ...createCanonicalForm(rule, words.with(-1, lastWord.slice(0, -1)), true)];
}

function hasFlags(form: CanonicalForm, { flags }: CanonicalCommand): boolean {
  return form.flags.every((expected) =>
    flags.some(
      ({ name, value }) =>
        matchesText(expected.name, name) && (!expected.value || matchesText(expected.value, value ?? "")),
    ),
  );
}

function hasOtherFlags(form: CanonicalForm, { flags }: CanonicalCommand): boolean {
  return flags.some(({ name }) => !form.flags.some((expected) => matchesText(expected.name, name)));
}

/** Whether the rule has more words after `path`, which an unknown subcommand could supply. */
function extendsSubcommandPath({ positional: { pieces } }: CanonicalForm, path: string): boolean {
  const [head = ""] = pieces;
  return head.startsWith(`${path} `) || (pieces.length > 1 && `${path} `.startsWith(head));
}

interface ProgramRules {
  /** Rules that have not been canonicalized yet. */
  pendingRules: CommandEntry[];
  forms: CanonicalForm[];
  index: FragmentIndex<CanonicalForm> | undefined;
}

function canonicalizeNextRule({ pendingRules, forms }: ProgramRules): void {
  const rule = pendingRules.pop();
  if (rule) forms.push(...createCanonicalForms(rule));
}

function ensureIndex(program: ProgramRules): FragmentIndex<CanonicalForm> {
  while (program.pendingRules.length > 0) canonicalizeNextRule(program);
  return (program.index ??= new FragmentIndex(program.forms, ({ positional, flags }) => [
    ...getPiecesWithBoundaries(positional),
    ...flags.flatMap(({ name, value }) => [...name.pieces, ...(value?.pieces ?? [])]),
  ]));
}

export class CanonicalRules {
  readonly #programs = new Map<string, ProgramRules>();
  /** Rules whose program is a wildcard, such as `* publish *`. */
  readonly #anyProgramRules: CommandEntry[] = [];

  constructor(rules: readonly CommandEntry[]) {
    for (const rule of rules) {
      if (rule.command.isCompound) continue;
      const name = getPatternProgram(rule.command)?.toLowerCase();
      if (rule.command.words[0] === WILDCARD) this.#anyProgramRules.push(rule);
      if (name === undefined) continue;
      const program = this.#programs.get(name) ?? { pendingRules: [], forms: [], index: undefined };
      this.#programs.set(name, program);
      program.pendingRules.push(rule);
    }
  }

  /** Indexes all rules eagerly. Otherwise, a program's rules are indexed on the first query for that program. */
  *buildIndex(): Generator<void> {
    for (const program of this.#programs.values()) {
      while (program.pendingRules.length > 0) yield canonicalizeNextRule(program);
      yield* ensureIndex(program).buildIndex();
    }
  }

  #getProgramRules({ path }: CanonicalCommand): ProgramRules | undefined {
    const program = this.#programs.get(path[0]?.toLowerCase() ?? "");
    if (program) ensureIndex(program);
    return program;
  }

  findMatches(canonical: CanonicalCommand): RankedRule[] {
    const index = this.#getProgramRules(canonical)?.index;
    if (!index) return [];
    const positional = getPositionalText(canonical);
    const flagText = canonical.flags.map(({ name, value = "" }) => `${name} ${value}`).join(" ");
    const budget = new SearchBudget();
    return index
      .findCandidates(addBoundaryMarkers(positional) + flagText)
      .filter(
        (form) =>
          (budget.matchPattern(form.positional, positional) ?? true) &&
          hasFlags(form, canonical) &&
          !(form.isExactFlagSet && hasOtherFlags(form, canonical)),
      );
  }

  /** Returns the rules that could match, depending on the value of an unknown subcommand or flag. */
  findCompletableRules(canonical: CanonicalCommand): RankedRule[] {
    const { hasUnknownSubcommand, mayHaveUnknownFlags } = canonical;
    if (!hasUnknownSubcommand && !mayHaveUnknownFlags) return [];
    const path = canonical.path.join(" ");
    const operands = canonical.operands.filter((operand) => !operand.includes(UNKNOWN_TEXT));
    const texts = [getPositionalText(canonical), getPositionalText({ ...canonical, operands })];
    const budget = new SearchBudget();
    const forms = (this.#getProgramRules(canonical)?.forms ?? []).filter((form) =>
      hasUnknownSubcommand && extendsSubcommandPath(form, path)
        ? mayHaveUnknownFlags || hasFlags(form, canonical)
        : mayHaveUnknownFlags &&
          form.flags.length > 0 &&
          texts.some((text) => budget.matchPattern(form.positional, text) ?? true),
    );
    const anyProgramMatches = this.#anyProgramRules.filter(({ command: { words } }) =>
      words[1]?.startsWith("-") ? mayHaveUnknownFlags : hasUnknownSubcommand,
    );
    return [...forms, ...anyProgramMatches.map(({ entry, command }) => createPatternRule(entry, command))];
  }
}
