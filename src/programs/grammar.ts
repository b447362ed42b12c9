// Compiles a program table entry into lookup maps on first use.
import { splitOnWhitespace } from "./argument.ts";
import type { CommandEntry } from "./entry.ts";
import type { FlagDefinition, FlagKind, FlagStyle, FlagTable } from "./flag-types.ts";

const ARITY_BY_SUFFIX = new Map<string, FlagDefinition["arity"]>([
  ["", "nothing"],
  ["=", "value"],
  ["=?", "attachedValue"],
  ["=*", "optionalValue"],
  ["==", "twoValues"],
  ["=;", "words"],
]);

export function parseFlagDefinitions(flags: FlagTable | undefined, isInheritedBySubcommands = false): FlagDefinition[] {
  return Object.entries(flags ?? {}).flatMap(([kind, flagList]) =>
    splitOnWhitespace(flagList).map((flag) => {
      const [names = ""] = flag.split("=", 1);
      const aliases = names.split("|");
      const arity = ARITY_BY_SUFFIX.get(flag.slice(names.length));
      if (!arity) throw new Error(`The flag ${flag} in the program table is malformed`);
      // Object.entries widens the keys of FlagTable to string.
      return { name: aliases[0] ?? names, aliases, kind: kind as FlagKind, arity, isInheritedBySubcommands };
    }),
  );
}

export class Grammar {
  readonly command: CommandEntry;
  readonly style: FlagStyle;
  readonly flagsEndAfter: number;
  private readonly flags = new Map<string, FlagDefinition>();
  private readonly sharedFlags: FlagDefinition[];
  private readonly subcommands = new Map<
    string,
    { name: string; command: CommandEntry; grammar: Grammar | undefined }
  >();
  private fallbackGrammar: Grammar | undefined;

  constructor(command: CommandEntry, parent?: Grammar) {
    this.command = command;
    this.style = command.style ?? parent?.style ?? "plain";
    const startsCommand = typeof command.operands === "string" && command.operands.includes("command");
    this.flagsEndAfter = command.flagsEndAfter ?? (startsCommand ? 1 : Infinity);
    this.sharedFlags = [...(parent?.sharedFlags ?? []), ...parseFlagDefinitions(command.sharedFlags, true)];
    for (const flag of [...this.sharedFlags, ...parseFlagDefinitions(command.flags)]) {
      for (const alias of flag.aliases) this.flags.set(alias, flag);
    }
    for (const [key, subcommand] of Object.entries(command.subcommands ?? {})) {
      if (key === "*") continue;
      const names = key.split("|");
      const entry = { name: names[0] ?? key, command: subcommand, grammar: undefined };
      for (const name of names) this.subcommands.set(name, entry);
    }
  }

  getFlag(alias: string): FlagDefinition | undefined {
    return this.flags.get(alias);
  }

  /**
   * Whether `name` is one flag, not a bundle such as `-abc`. Without listed flags, a bundle has at most 4 letters.
   */
  isSingleFlag(name: string): boolean {
    if (this.style === "singleDash") return true;
    return this.flags.size === 0 ? name.length > "-abcd".length : name.length > 2 && this.flags.has(name);
  }

  /** Returns the flag that has `alias`, or, in styles that allow abbreviations, the only flag that starts with it. */
  resolveLongFlag(alias: string): FlagDefinition | undefined {
    const exactMatch = this.flags.get(alias);
    if (exactMatch || (this.style !== "getopt" && this.style !== "portable")) return exactMatch;
    let prefixMatch: FlagDefinition | undefined;
    for (const [candidate, flag] of this.flags) {
      if (!candidate.startsWith(alias)) continue;
      if (prefixMatch && prefixMatch !== flag) return undefined;
      prefixMatch = flag;
    }
    return prefixMatch;
  }

  getSubcommand(word: string): { name: string; grammar: Grammar } | undefined {
    const entry = this.subcommands.get(word);
    if (!entry) return undefined;
    entry.grammar ??= new Grammar(entry.command, this);
    return { name: entry.name, grammar: entry.grammar };
  }

  /** Returns the name of the only subcommand that starts with `word`, if the entry sets `allowsAbbreviation`. */
  expandAbbreviation(word: string): string | undefined {
    if (!this.command.allowsAbbreviation) return undefined;
    const names = new Set<string>();
    for (const [alias, { name }] of this.subcommands) if (alias.startsWith(word)) names.add(name);
    return names.size === 1 ? [...names][0] : undefined;
  }

  /** Returns the grammar for an unlisted subcommand, or `undefined` if an unlisted word is an operand. */
  getFallbackGrammar(): Grammar | undefined {
    const fallback = this.command.subcommands?.["*"];
    if (!fallback && this.command.operands !== undefined) return undefined;
    this.fallbackGrammar ??= new Grammar(fallback ?? {}, this);
    return this.fallbackGrammar;
  }
}
