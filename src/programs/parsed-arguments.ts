// The result of parsing a command's arguments against its table entry.
import type { Argument, Invocation } from "../effects/invocation.ts";
import type { FlagDefinition } from "./flag-types.ts";

/** The form of the allow rule to suggest for a command. `CommandEntry.suggestion` describes each. */
export type SuggestionKind = "prefix" | "withOperand" | "withSubcommands" | "exact" | "paths";

export interface ParsedFlag {
  /** The canonical name, or the original text if the flag is not listed. */
  name: string;
  definition: FlagDefinition | undefined;
  values: Argument[];
  word: Argument;
  /** The number of subcommands that precede the flag. */
  subcommandDepth: number;
  /** The flag and its values occupy the word indexes from `start` to `end`, exclusive. */
  start: number;
  end: number;
  /** Whether `word` also contains another flag, as in `-abc`. */
  isBundled: boolean;
}

/** What an `inspect` callback can read of the table entry that applies to a command. */
export interface ActiveGrammar {
  command: { category?: Invocation["category"]; reason?: string; isRemote?: boolean; suggestion?: SuggestionKind };
  getFlag(alias: string): FlagDefinition | undefined;
}

export interface ParsedArguments {
  grammar: ActiveGrammar;
  subcommands: string[];
  /** The index of the word after the last subcommand. */
  subcommandsEnd: number;
  /** Whether a subcommand is unlisted or abbreviated. */
  hasUnlistedSubcommand: boolean;
  /** An unknown word in the position of a subcommand. */
  unknownSubcommand: Argument | undefined;
  flags: ParsedFlag[];
  operands: Argument[];
  /** The word index of each operand. */
  operandWordIndexes: number[];
  /** The index in `operands` of the first operand after `--`. */
  doubleDashIndex: number | undefined;
  /** Unknown words that could be flags. */
  possibleFlagWords: Argument[];
  /** The words from the value of a `command` flag to the end, and the index of the word that contains that value. */
  trailingCommand: { words: Argument[]; wordIndex: number } | undefined;
}
