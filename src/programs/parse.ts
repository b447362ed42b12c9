// The argument parser for all programs. It classifies words as subcommands, flags and operands, and applies no policy.
// Invariants: every word is classified, parsing takes linear time, and an operand that could be a flag is also added to
// `possibleFlagWords`.
import type { Argument } from "../effects/invocation.ts";
import { getArgumentSuffix, getKnownPrefix, mayArgumentMatch, mayBeFlag } from "./argument.ts";
import type { FlagDefinition } from "./flag-types.ts";
import type { Grammar } from "./grammar.ts";
import type { ParsedArguments } from "./parsed-arguments.ts";

export interface ParsedCommand extends ParsedArguments {
  /** The program's grammar, then each subcommand's. */
  grammars: Grammar[];
  /** The last of `grammars`. */
  grammar: Grammar;
}

/** Above this flag count, bundles such as `-abc` are not split, because each letter allocates a `ParsedFlag`. */
const MAX_FLAG_COUNT = 1000;

class ArgumentParser {
  private index = 1;
  private hasFlagParsingEnded = false;
  readonly parsed: ParsedCommand;
  private readonly words: Argument[];

  constructor(words: Argument[], grammar: Grammar) {
    this.words = words;
    this.parsed = {
      grammars: [grammar],
      grammar,
      subcommands: [],
      subcommandsEnd: 1,
      hasUnlistedSubcommand: false,
      unknownSubcommand: undefined,
      flags: [],
      operands: [],
      operandWordIndexes: [],
      doubleDashIndex: undefined,
      possibleFlagWords: [],
      trailingCommand: undefined,
    };
  }

  parseWords(): ParsedCommand {
    for (let word = this.consumeWord(); word; word = this.consumeWord()) {
      if (this.hasFlagParsingEnded || this.parsed.grammar.style === "none") this.readOperand(word);
      else if (word.kind === "known" && word.text === "--") this.stopFlagParsing();
      else if (!this.readFlags(word)) {
        if (mayBeFlag(word)) this.parsed.possibleFlagWords.push(word);
        this.readOperand(word);
      }
    }
    return this.parsed;
  }

  private consumeWord(): Argument | undefined {
    return this.index < this.words.length ? this.words[this.index++] : undefined;
  }

  private stopFlagParsing(): void {
    this.hasFlagParsingEnded = true;
    this.parsed.doubleDashIndex = this.parsed.operands.length;
  }

  private readOperand(word: Argument): void {
    const { parsed } = this;
    if (parsed.operands.length === 0 && parsed.grammar.command.subcommands && this.readSubcommand(word)) return;
    parsed.operands.push(word);
    parsed.operandWordIndexes.push(this.index - 1);
    if (parsed.operands.length >= parsed.grammar.flagsEndAfter) this.hasFlagParsingEnded = true;
  }

  private readSubcommand(word: Argument): boolean {
    const { parsed } = this;
    const mayBeOperand = parsed.grammar.command.operands !== undefined;
    if (this.hasFlagParsingEnded && mayBeOperand) return false;
    if (word.kind !== "known") {
      parsed.unknownSubcommand = word;
      return false;
    }
    const exactMatch = parsed.grammar.getSubcommand(word.text);
    const subcommand = exactMatch ?? parsed.grammar.getSubcommand(parsed.grammar.expandAbbreviation(word.text) ?? "");
    if (!subcommand && this.readUnlistedValue(word)) return true;
    const grammar = subcommand?.grammar ?? parsed.grammar.getFallbackGrammar();
    if (!grammar) return false;
    parsed.hasUnlistedSubcommand ||= !exactMatch;
    parsed.subcommands.push(subcommand?.name ?? word.text);
    parsed.subcommandsEnd = this.index;
    parsed.grammars.push(grammar);
    parsed.grammar = grammar;
    // Some programs still parse a subcommand's flags after a `--` that precedes the subcommand.
    parsed.doubleDashIndex = undefined;
    this.hasFlagParsingEnded = false;
    return true;
  }

  /**
   * Treats `word` as the value of the preceding unlisted flag, so that deny rules match `push` in `git --new-flag value
   * push`.
   */
  private readUnlistedValue(word: Argument): boolean {
    const flag = this.parsed.flags.at(-1);
    if (!flag || flag.definition || flag.values.length > 0 || flag.end !== this.index - 1) return false;
    const nextText = this.words[this.index]?.text ?? "";
    if (!this.parsed.grammar.getSubcommand(nextText) && !this.parsed.grammar.getFlag(nextText)) return false;
    flag.values.push(word);
    flag.end = this.index;
    return true;
  }

  /** Parses `word` as one or more flags. Returns false if the known prefix of `word` does not identify the flags. */
  private readFlags(word: Argument): boolean {
    const text = getKnownPrefix(word);
    if (text.length < 2 || text[0] !== "-" || (word.kind === "unknown" && word.maySplit)) return false;
    const { grammar } = this.parsed;
    const equalsIndex = text.indexOf("=");
    const name = equalsIndex < 0 ? text : text.slice(0, equalsIndex);
    const isLong = text[1] === "-" || grammar.isSingleFlag(name);
    if (!isLong) return this.readNumericFlag(word) || this.readBundle(word, text);
    if (equalsIndex < 0 && word.kind !== "known") return false;
    const definition =
      grammar.resolveLongFlag(name) ??
      (grammar.style === "singleDash" ? grammar.getFlag(toggleDashPrefix(name)) : undefined);
    this.addFlag(word, name, definition, equalsIndex < 0 ? undefined : getArgumentSuffix(word, equalsIndex + 1), false);
    return true;
  }

  private readNumericFlag(word: Argument): boolean {
    const definition = word.text.charAt(1) <= "9" ? this.parsed.grammar.getFlag("-NUM") : undefined;
    if (!definition || word.kind !== "known" || !/^-\d+$/.test(word.text)) return false;
    this.addFlag(word, word.text, definition, getArgumentSuffix(word, 1), false);
    return true;
  }

  private readBundle(word: Argument, text: string): boolean {
    const { grammar, flags } = this.parsed;
    const initialFlagCount = flags.length;
    for (let characterIndex = 1; characterIndex < text.length; characterIndex++) {
      const name = text.length === 2 ? text : `-${text[characterIndex]}`;
      const definition = grammar.getFlag(name);
      const hasEquals = text[characterIndex + 1] === "=" && (grammar.style === "plain" || !definition);
      if (!hasEquals && (!definition || definition.arity === "nothing")) {
        if (flags.length >= MAX_FLAG_COUNT && text.length > 2) return this.addUnparsedBundle(word, characterIndex);
        this.addFlag(word, name, definition, undefined, text.length > 2);
        continue;
      }
      const offset = characterIndex + (hasEquals ? 2 : 1);
      // If the unknown value in `-m"$x"` is empty, the next word becomes the value.
      const mayBeEmpty = word.kind === "unknown" ? !word.isNonEmpty : word.kind === "paths";
      if (mayBeEmpty && offset === text.length && !hasEquals) break;
      const attachedValue = hasEquals || offset < text.length ? getArgumentSuffix(word, offset) : undefined;
      this.addFlag(word, name, definition, attachedValue, characterIndex > 1);
      return true;
    }
    if (word.kind === "known") return true;
    flags.length = initialFlagCount;
    return false;
  }

  private addUnparsedBundle(word: Argument, offset: number): true {
    this.addFlag(word, `-${word.text.slice(offset)}`, undefined, undefined, true);
    this.parsed.possibleFlagWords.push(word);
    return true;
  }

  private addFlag(
    word: Argument,
    originalName: string,
    definition: FlagDefinition | undefined,
    attachedValue: Argument | undefined,
    isBundled: boolean,
  ): void {
    const { parsed } = this;
    const start = this.index - 1;
    const values = attachedValue ? [attachedValue] : [];
    while (values.length < this.getExpectedValueCount(definition)) {
      const value = this.consumeWord();
      if (!value) break;
      if (value.kind === "unknown" && (value.maySplit || (definition?.arity === "optionalValue" && value.mayBeFlag))) {
        parsed.possibleFlagWords.push(value);
      }
      if (definition?.arity === "words" && this.isValueListTerminator(value, values.at(-1))) break;
      values.push(value);
    }
    const name = definition?.name ?? originalName;
    const subcommandDepth = parsed.subcommands.length;
    parsed.flags.push({ name, definition, values, word, subcommandDepth, start, end: this.index, isBundled });
    if (definition?.kind === "command" && values.length > 0) {
      parsed.trailingCommand = { words: [...values, ...this.words.slice(this.index)], wordIndex: this.index - 1 };
      this.index = this.words.length;
    }
  }

  private isValueListTerminator(word: Argument, previous: Argument | undefined): boolean {
    // An unknown word may be the terminating `;`, in which case the following words are flags.
    if (word.kind !== "known" && mayArgumentMatch(word, /^[\0;+{}]*$/)) this.parsed.possibleFlagWords.push(word);
    if (word.kind !== "known") return false;
    return (
      word.text === ";" || (word.text === "+" && previous?.text === "{}" && this.parsed.grammar.style === "singleDash")
    );
  }

  private getExpectedValueCount(definition: FlagDefinition | undefined): number {
    switch (definition?.arity) {
      case "value":
        return 1;
      case "twoValues":
        return 2;
      case "words":
        return Infinity;
      case "optionalValue":
        return this.words[this.index]?.text.startsWith("-") ? 0 : 1;
      default:
        return 0;
    }
  }
}

function toggleDashPrefix(name: string): string {
  return name.startsWith("--") ? name.slice(1) : `-${name}`;
}

/** Whether the word at `wordIndex` follows an unlisted flag, and so may be that flag's value. */
export function mayBeFlagValue({ flags }: ParsedArguments, wordIndex: number): boolean {
  return flags.some(({ definition, values, end }) => !definition && values.length === 0 && end === wordIndex);
}

/** `words[0]` is the program's name. */
export function parseArguments(words: Argument[], grammar: Grammar): ParsedCommand {
  return new ArgumentParser(words, grammar).parseWords();
}
