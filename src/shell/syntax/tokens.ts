import type { Span } from "../../../protocol/decision.ts";
import type { OpaqueNode, Redirection, Statement, Word } from "./ast.ts";

/** The text that replaces a construct in the skeleton (see parse.ts). Keywords and operators appear unchanged. */
export const COMMAND_PLACEHOLDER = "c";
export const LOOP_HEADER_PLACEHOLDER = "for v in w ;";
export const CASE_HEADER_PLACEHOLDER = "case w in";
export const PATTERNS_PLACEHOLDER = "w )";

/** One token of a skeleton, with the data that the skeleton omits. */
export interface Token {
  /** The token's text in the skeleton. */
  text: string;
  span: Span;
  /** The statement that a `COMMAND_PLACEHOLDER` represents. */
  statement: Statement | undefined;
  /** The list of a loop, or the subject or patterns of a `case`. */
  words: Word[] | undefined;
  /** A loop's variable name, or an opaque node if its header is unsupported. */
  variable: string | OpaqueNode | undefined;
  /** On a command's first token: whether `!` negates the pipeline that it begins. */
  isNegated: boolean;
  /** On a compound command's first token: the function whose body the command is. */
  definition: { name: string; span: Span } | undefined;
  /** On a compound command's last token. */
  redirections: Redirection[] | undefined;
}
