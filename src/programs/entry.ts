// The schema of the program table. See docs/adding-a-program.md.
import type { Argument, CommandOutput, ConfigFileCheck, Invocation } from "../effects/invocation.ts";
import type { FlagStyle, FlagTable } from "./flag-types.ts";
import type { SuggestionKind } from "./parsed-arguments.ts";
import type { ProgramCall } from "./program-call.ts";

/** A constant, or a function that computes the value after the flags are parsed. */
export type Computed<Value> = Value | ((call: ProgramCall) => Value);

/** A program, or one of its subcommands. */
export interface CommandEntry {
  /** The category when only harmless flags are passed. The default is `needsRule`; subcommands do not inherit it. */
  category?: Invocation["category"];
  /** The reason that the command needs a rule, as a clause: "it runs the project's code". */
  reason?: string;
  /** The flag syntax, which subcommands inherit. The default is `plain`. */
  style?: FlagStyle;
  /** Flags of this command only. If it has subcommands, these flags must precede the subcommand. */
  flags?: FlagTable;
  /** Flags that are also accepted between and after its subcommands. */
  sharedFlags?: FlagTable;
  /** Flag parsing stops after this number of operands. A `command` operand implies 1. */
  flagsEndAfter?: number;
  /**
   * Space-separated operand roles, of which one may repeat: `text read...`, `read... write`. Missing operands are
   * accepted. An operand without a role makes the command need a rule.
   */
  operands?: Computed<string>;
  /** Whether `.` is used when there is no operand for the repeating role. */
  defaultsToCwd?: Computed<boolean>;
  /**
   * Keyed by `name|alias`. An unlisted word selects the `*` entry. Without that entry, the word is an operand if
   * `operands` is set, or else a subcommand that needs a rule.
   */
  subcommands?: Record<string, CommandEntry>;
  /**
   * Whether a subcommand may be abbreviated to a unique prefix, in which case it needs a rule. If true, list every
   * subcommand.
   */
  allowsAbbreviation?: boolean;
  /** The canonical subcommand path that deny and ask rules match: `container rm` for docker's `rm`. */
  aliasOf?: string;
  /** Whether its `command` operand runs on another host or in a container. */
  isRemote?: boolean;
  /** The kind of standard output. `input` and `inputLines` apply only if the command accesses no file. */
  output?: Exclude<CommandOutput["kind"], "text" | "listing" | "gitPath">;
  /**
   * The form of the suggested rule.
   * `prefix`: the words up to the last subcommand.
   * `withOperand`: up to the first operand (`npm run build`).
   * `withSubcommands`: also the second operand, if the first looks like a command group (`supabase db diff`).
   * `exact`: the whole command. `paths`: one rule per file that the command accesses.
   *
   * The default is `paths` for a program that has no subcommands and needs no rule, and otherwise `prefix`. A `prefix`
   * that ends in a nested command is followed by the suggestion for that command.
   */
  suggestion?: SuggestionKind;
  /**
   * Custom analysis that the other fields cannot express. Runs after the roles are applied: first for the program, then
   * for each subcommand.
   */
  inspect?: (call: ProgramCall) => void;
}

export interface ProgramEntry extends CommandEntry {
  /** Space-separated program names. Deny rules treat each name as a separate program. */
  names: string;
  /**
   * Flags that only print information when they are the sole argument. The default is `--version --help` if the program
   * needs no rule.
   */
  infoFlags?: string;
  /** Flags that only print help when they are the sole argument of a listed subcommand. */
  subcommandHelpFlags?: string;
  /** Rewrites non-standard syntax, such as `tar xf a.tar`, into a form that the parser supports. */
  normalizeArguments?: (words: Argument[]) => Argument[];
  /** The command is read-only only if none of these project files matches its `unsafePattern`. */
  configFiles?: Computed<readonly ConfigFileCheck[]>;
  /** A sentence for the generated documentation that states the restrictions enforced by `inspect`. */
  note?: string;
  /** Shell commands that the tests evaluate with no rules in a temporary project. */
  examples: {
    approved?: string[];
    /** Approved in `acceptEdits` mode, and not otherwise. */
    edits?: string[];
    /** Not approved, even in `acceptEdits` mode. */
    asks: string[];
  };
}
