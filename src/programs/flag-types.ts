// The kinds of flags and operands that a program table entry can declare.

/** How the program interprets an operand or a flag's value. */
export type ArgumentRole =
  /** Free text, which may be unknown. */
  | "text"
  /** Text that determines the program's behavior, so its value must be known. */
  | "name"
  /** A file whose content is used. `-` is standard input. */
  | "read"
  /** As `read`, but none of the content is printed. */
  | "digest"
  /** A path of which only names and metadata are used. */
  | "list"
  /** A path of which only the existence is tested. */
  | "probe"
  | "write"
  /** As `write`, but `-` is standard output. */
  | "output"
  | "remove"
  /** A git pathspec or `REV:path` whose content is printed. */
  | "pathspec"
  | "url"
  /** A directory that the program changes to before it does anything else. */
  | "directory"
  /** This word and all following words are a nested command. */
  | "command";

/** The effect of a flag, other than assigning a role to its value. */
export type FlagEffect =
  /** No effect on permissions. Its value is free text. */
  | "harmless"
  /** Harmless, and ignored when allow rules are matched: `git --no-pager`. */
  | "scope"
  /** Both `scope` and `directory`: `git -C`. */
  | "scopeDirectory"
  /** The flag makes a command that otherwise needs a rule read-only: `tar --list`. */
  | "readOnly"
  /** The command needs a rule. Listing the flag lets deny rules match all of its aliases. */
  | "needsRule"
  /** As `needsRule`, and the suggested rule is exact: `git push --force`. */
  | "risky"
  /** As `needsRule`, and its value is a file that is read, such as a list of further files: `sort --files0-from`. */
  | "guardedRead"
  /** The program runs code that is not in the command line, such as a plugin or a configuration file. */
  | "runsCode"
  /** As `runsCode`, and its value is a file that is read: `awk --exec`. */
  | "codeFile"
  /** As `runsCode`, and its value is a command line, which is also evaluated: `rg --pre`. */
  | "script"
  /** The program prints credentials or the environment: `ps -E`. */
  | "secret";

export type FlagKind = FlagEffect | Exclude<ArgumentRole, "text">;

/**
 * Whitespace-separated flags, by kind. `|` separates the aliases of one flag; the first is its canonical name.
 *
 * `-n|--number`: no value
 * `-o|--output=`: a value, attached or in the next word
 * `--color=?`: an optional value, which must be attached
 * `--contains=*`: an optional value, attached or in the next word unless that starts with a dash
 * `--arg==`: two values; the role applies to the second
 * `-exec=;`: all words up to `;`
 * `-n|-NUM=`: `-5` means `-n 5`
 *
 * If an alias is listed twice, the later definition overrides the earlier one.
 */
export type FlagTable = Partial<Record<FlagKind, string>>;

/**
 * `plain`: `-abc` bundles, `-ovalue`, `-o=value`, `--name=value` and `--`, as in most Rust, Go and Node tools.
 * `getopt`: as `plain`, but long flags may be abbreviated and the value in `-o=x` is `=x`.
 * `portable`: as `getopt`, for a program whose BSD version reads all words after the first operand as operands.
 * `singleDash`: no bundles, and `-name` is `--name`, as in Go's own tools.
 * `none`: every word is an operand.
 */
export type FlagStyle = "plain" | "getopt" | "portable" | "singleDash" | "none";

export interface FlagDefinition {
  name: string;
  aliases: string[];
  kind: FlagKind;
  arity: "nothing" | "value" | "attachedValue" | "optionalValue" | "twoValues" | "words";
  /** Whether subcommands inherit the flag. */
  isInheritedBySubcommands: boolean;
}
