// Mutable analysis state of one command: its parsed arguments and the findings so far.
// Invariant: after `requireRule`, the category stays `needsRule`.
import type {
  Argument,
  CommandOutput,
  FileUse,
  Invocation,
  NestedCommand,
  PackageScriptUse,
  Risk,
} from "../effects/invocation.ts";
import { formatExcerpt, joinArguments, stripArgumentPrefix } from "./argument.ts";
import type { ParsedArguments, ParsedFlag, SuggestionKind } from "./parsed-arguments.ts";

const DEDUPLICATION_THRESHOLD = 16;

/** Bounds the cost of `hasFlag` for long flag lists, so that table entries can call it once per operand. */
function deduplicateFlags(flags: ParsedFlag[]): ParsedFlag[] {
  if (flags.length <= DEDUPLICATION_THRESHOLD) return flags;
  return [...new Map(flags.map((flag) => [`${flag.subcommandDepth} ${flag.definition?.name}`, flag])).values()];
}

export class ProgramCall<Parsed extends ParsedArguments = ParsedArguments> {
  category: Invocation["category"];
  reason: string | undefined;
  readonly files: FileUse[] = [];
  /** The subset of `files` that comes from operands. */
  readonly operandFiles: FileUse[] = [];
  readonly urls: Argument[] = [];
  readonly nestedCommands: NestedCommand[] = [];
  readonly packageScripts: PackageScriptUse[] = [];
  readonly risks: Risk[] = [];
  readonly directories: Argument[] = [];
  repository: Invocation["repository"];
  output: CommandOutput | undefined;
  /** The form of the suggested rule, or the words that precede its wildcard. */
  suggestion: SuggestionKind | undefined | string[];
  /** Flags that are ignored when allow rules are matched. */
  readonly scopeFlags: ParsedFlag[] = [];
  /** Words whose role cannot be determined. They only matter if the command would otherwise need no rule. */
  readonly ambiguousWords: Argument[] = [];
  /** The command last passed to `addNestedCommand`, and the index of its first word. */
  innerCommand: { words: Argument[]; wordIndex: number } | undefined;
  /** The command being inspected: 0 for the program, 1 for its first subcommand, and so on. */
  subcommandDepth: number;
  /** Whether `requireRule` was called, because of a flag, an operand or the program's path. */
  isRuleForced = false;
  private readonly distinctFlags: ParsedFlag[];
  /** The program's base name. */
  readonly name: string;
  readonly words: Argument[];
  readonly parsed: Parsed;
  /** Whether standard input is a pipe or a file. */
  readonly hasRedirectedStdin: boolean;

  constructor(name: string, words: Argument[], parsed: Parsed, hasRedirectedStdin: boolean) {
    this.name = name;
    this.words = words;
    this.parsed = parsed;
    this.hasRedirectedStdin = hasRedirectedStdin;
    const { command } = parsed.grammar;
    this.category = command.category ?? "needsRule";
    this.reason = command.reason;
    this.suggestion = command.suggestion;
    this.subcommandDepth = parsed.subcommands.length;
    this.distinctFlags = deduplicateFlags(parsed.flags);
  }

  get operands(): Argument[] {
    return this.parsed.operands;
  }

  /** Returns, in order, the flags with any of `aliases` that are shared or belong to the command being inspected. */
  getFlags(...aliases: string[]): ParsedFlag[] {
    return this.parsed.flags.filter((flag) => this.matchesAlias(flag, aliases));
  }

  hasFlag(...aliases: string[]): boolean {
    for (const flag of this.distinctFlags) if (this.matchesAlias(flag, aliases)) return true;
    return false;
  }

  getFlagValues(...aliases: string[]): Argument[] {
    const values: Argument[] = [];
    for (const flag of this.parsed.flags) if (this.matchesAlias(flag, aliases)) values.push(...flag.values);
    return values;
  }

  /** Returns the value of the last matching flag, which is the one that most programs use. */
  getLastFlagValue(...aliases: string[]): Argument | undefined {
    return this.parsed.flags.findLast((flag) => this.matchesAlias(flag, aliases))?.values[0];
  }

  /** Whether every flag of the command matches one of `aliases`. */
  hasOnlyFlags(...aliases: string[]): boolean {
    return this.distinctFlags.every((flag) => this.matchesAlias(flag, aliases));
  }

  private matchesAlias({ definition, subcommandDepth }: ParsedFlag, aliases: string[]): boolean {
    if (!definition || (subcommandDepth !== this.subcommandDepth && !definition.isInheritedBySubcommands)) return false;
    for (const alias of definition.aliases) if (aliases.includes(alias)) return true;
    return false;
  }

  /** Sets `category`, unless `requireRule` was called before. */
  setCategory(category: Exclude<Invocation["category"], "needsRule">): void {
    if (!this.isRuleForced) this.category = category;
  }

  requireRule(reason: string, suggestion?: "exact"): void {
    if (!this.isRuleForced) this.reason = reason;
    this.isRuleForced = true;
    this.category = "needsRule";
    if (suggestion) this.suggestion = suggestion;
  }

  /** Records a risk. Only the first risk of each `kind` is stored. */
  addRisk(kind: Risk["kind"], reason: string, word?: Argument): void {
    if (!this.risks.some((risk) => risk.kind === kind)) this.risks.push({ kind, reason, span: word?.span });
    if (kind !== "unknownArgument" && kind !== "secret") this.requireRule(reason);
  }

  reportUnknownArgument(word: Argument, possibleMeaning: string): void {
    if (this.risks.some(({ kind }) => kind === "unknownArgument")) return;
    const subject = word.kind === "paths" ? formatExcerpt(word.text) : "an unknown value";
    this.addRisk("unknownArgument", `${subject} could be ${possibleMeaning}`, word);
  }

  /** Assigns `details` to every item of `operandFiles`. */
  updateOperandFiles(details: Partial<FileUse>): void {
    for (const file of this.operandFiles) Object.assign(file, details);
  }

  /**
   * Adds `words`, joined with spaces, as a nested shell script. An allow rule for the script does not cover this
   * command.
   */
  addNestedScript(words: Argument[], { isRemote = false }: { isRemote?: boolean | undefined } = {}): void {
    if (words.length > 0)
      this.nestedCommands.push({ kind: "script", script: joinArguments(words), isTransparentWrapper: false, isRemote });
  }

  /** Adds the text after `prefixPattern` in each of `words` as a nested shell script, as in `ProxyCommand=…`. */
  addNestedScriptsAfterPrefix(prefixPattern: RegExp, words: Argument[]): void {
    for (const script of words.flatMap((word) => stripArgumentPrefix(word, prefixPattern) ?? []))
      this.addNestedScript([script]);
  }

  /**
   * Adds the nested command that starts at `wordIndex`. If this command is a `wrapper`, an allow rule for the nested
   * command covers both.
   */
  addNestedCommand(wordIndex: number, words = this.words.slice(wordIndex)): NestedCommand | undefined {
    if (words.length === 0) return undefined;
    const { category, isRemote } = this.parsed.grammar.command;
    const nested: NestedCommand = { kind: "command", words, isTransparentWrapper: category === "wrapper" };
    if (isRemote) nested.isRemote = true;
    this.nestedCommands.push(nested);
    this.innerCommand = { words, wordIndex };
    return nested;
  }

  /** Adds words or a script that may not be a command at all, so that only deny and ask rules apply. */
  addSpeculativeCommand(
    source: { kind: "command"; words: Argument[] } | { kind: "script"; script: Argument },
  ): NestedCommand {
    const nested = { ...source, isTransparentWrapper: false, isRemote: true, isSpeculativeCommand: true };
    this.nestedCommands.push(nested);
    return nested;
  }
}
