// The schema of the table of destructive forms. See docs/adding-a-program.md.
import type { DestructiveKind } from "../../effects/destructive-form.ts";

export interface FormDefinition {
  kind: DestructiveKind;
  description: string;
  /** Patterns separated by `;`. `pattern.ts` describes their syntax. */
  patterns: string;
}

/** The language of the inline statements in a program's arguments and standard input. */
export type StatementLanguage = "sql" | "mongo" | "redis" | "admin" | "code" | "http";

export interface DestructiveEntry {
  /** Space-separated program names. A final `*` matches a suffix that starts with `.`, `_` or a digit: `python*`. */
  names: string;
  /** The argument patterns that lose data. Every matching form is reported. */
  forms?: FormDefinition[];
  /**
   * How its subcommands are checked for destructive verbs.
   * `general`: the default check, which also applies to a program that no table lists.
   * `service`: the program manages remote or stored resources, so verbs such as `rm` and `revoke` count too.
   * `tasks`: its operands name project tasks.
   * `script`: its first operand is a script, which is treated as a program with no entry.
   */
  verbCheckMode?: "general" | "service" | "tasks" | "script";
  /** The data that is lost if a destructive verb matches, as a noun phrase. */
  description?: string;
  /** Patterns of commands in which no verb counts as destructive. */
  harmlessPatterns?: string;
  /** Patterns whose last term is a flag. The flag's value is a shell command that runs on another host. */
  remoteCommands?: string;
  /** The languages of the statements in its arguments or input. */
  embeddedLanguages?: StatementLanguage[];
  /** Commands that the tests evaluate in `bypassPermissions`. Those in `destructive` must report a data loss. */
  examples: { destructive: string[]; harmless?: string[] };
}

export function defineForm(kind: DestructiveKind, description: string, patterns = ""): FormDefinition {
  return { kind, description, patterns };
}

export function defineIrreversibleForm(description: string, patterns = ""): FormDefinition {
  return { kind: "irreversible", description, patterns };
}
