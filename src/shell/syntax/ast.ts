// The validated AST. Anything that the parser cannot represent reliably is an `opaque` node, never a guess.
import type { Span } from "../../../protocol/decision.ts";

export interface OpaqueNode {
  kind: "opaque";
  span: Span;
  /** A noun phrase: "arithmetic", "process substitution", "an unclosed quote". */
  description: string;
  /** The commands that could still be parsed inside the node, so that deny rules apply to them. */
  nested: Statement[];
  /** Whether the node may run commands that `nested` lacks: a failed parse, `${x@P}`, `${!x}`. */
  mayRunUnanalyzedCode: boolean;
  /** Parsing was aborted, by a limit or an internal error. */
  exceedsLimit?: boolean;
}

export interface Parameter {
  kind: "parameter";
  /** A variable's name, a position's digits, or one of `@ * # ? $ ! -`. */
  name: string;
  quoted: boolean;
  /** Written without braces. */
  isUnbraced?: boolean;
  /** `length` is `${#x}`; `edit` is any trim, replacement, change of case or slice at literal offsets. */
  operator?: "length" | "edit" | "-" | ":-" | "+" | ":+" | "=" | ":=" | "?" | ":?";
  /** `${list[@]}`: any number of words, even in quotes. */
  expandsAllElements?: boolean;
  /** The words after the operator. */
  operands: Word[];
}

export type WordPart =
  /** Text after quote removal. Only unquoted text can be a glob. */
  | { kind: "text"; text: string; quoted: boolean }
  /** A `~` that the shell expands to the user's own home. `~user`, `~+` and `~-` are opaque. */
  | { kind: "home" }
  | Parameter
  | { kind: "substitution"; body: Statement; quoted: boolean }
  /**
   * `alternatives` lists the results of a small brace expansion, or the likely expansion of `~name`. If `isLiteral` is
   * set, bash and zsh both yield exactly these words.
   */
  | (OpaqueNode & { alternatives?: Word[]; isLiteral?: boolean });

export interface Word {
  span: Span;
  parts: WordPart[];
}

/** Copying or closing a descriptor (`2>&1`, `>&-`) accesses no file, and has the kind `descriptor`. */
export interface Redirection {
  span: Span;
  /** `text` is a here-document or a here-string: `target` is its body, with every part quoted. */
  kind: "read" | "write" | "readWrite" | "text" | "descriptor";
  /** The descriptor that is redirected: 0 for standard input, 1 for `>` and `&>`. */
  descriptor: number;
  target: Word;
  /** The operator is `>>` or `&>>`. */
  isAppend: boolean;
}

export interface Assignment {
  span: Span;
  name: string;
  append: boolean;
  /** A subscript or an array literal adds an opaque part to the value. */
  value: Word;
}

/** `[ … ]`, `export`, `local`, `declare` and `unset` are simple commands like any other. */
export interface SimpleCommand {
  kind: "simple";
  span: Span;
  sourceText: string;
  assignments: Assignment[];
  words: Word[];
  redirections: Redirection[];
  /** The command follows `time -p`. zsh expands its words but then fails to find a program named `-p`. */
  isSkippedInZsh?: boolean;
}

export type Statement =
  | SimpleCommand
  | OpaqueNode
  /** Commands joined by `;` or newlines, or a `{ … }` group. It may be empty. */
  | { kind: "sequence"; statements: Statement[] }
  /** `first && a || b …`, flat so that a long chain needs no recursion. */
  | { kind: "chain"; first: Statement; rest: { operator: "&&" | "||"; statement: Statement }[] }
  /** Two or more stages. The `time` keyword is not represented in the AST. */
  | { kind: "pipeline"; stages: Statement[] }
  | { kind: "not" | "subshell" | "background"; body: Statement }
  /** A compound command with redirections of its own. */
  | { kind: "redirected"; body: Statement; redirections: Redirection[] }
  /** `elif` is an `if` in `otherwise`. */
  | { kind: "if"; condition: Statement; body: Statement; otherwise?: Statement }
  /** `while` and `until`. */
  | { kind: "while"; condition: Statement; body: Statement }
  /** `for x do` has the list `"$@"`. */
  | { kind: "for"; span: Span; name: string; list: Word[]; body: Statement }
  | { kind: "case"; subject: Word; branches: { patterns: Word[]; body: Statement }[] }
  | { kind: "function"; span: Span; name: string; body: Statement }
  /**
   * `[[ … ]]`. `files` are the operands of file tests, `numbers` those of numeric comparisons such as `-eq`, and
   * `texts` all others.
   */
  | { kind: "test"; span: Span; files: Word[]; numbers: Word[]; texts: Word[] };
