// Parses bash text to a validated AST in three steps:
// 1. The lexer reads words, quotes and redirections, and reduces the text to a skeleton such as `c | c && c ;`.
// 2. tree-sitter-bash parses the skeleton. The result is cached, since a few skeletons cover most commands.
// 3. The tokens are inserted into the skeleton tree, which must account for each of them.
// Invariant: an AST without an opaque node matches what bash 5.2 runs. Anything ambiguous becomes an opaque node.
import { buildAst } from "./assemble.ts";
import type { Statement } from "./ast.ts";
import { readExpansion } from "./expansions.ts";
import { parseSkeleton } from "./grammar.ts";
import { Lexer } from "./lexer.ts";
import { MAX_COMMAND_LENGTH, ParseBudget, ParseLimitError } from "./limits.ts";
import { collectNestedCommands, createOpaqueNode } from "./nodes.ts";
import { type RecursiveReaders, Scanner } from "./scanner.ts";
import { SkeletonError } from "./skeleton-tree.ts";
import type { Token } from "./tokens.ts";

export { loadShellGrammar } from "./grammar.ts";

/** NUL truncates the text, and bash uses the other two characters as internal quoting markers. */
// oxlint-disable-next-line no-control-regex -- the pattern must match control characters
const UNSUPPORTED_CHARACTER = /[\0\x01\x7f]/;

/** Returns every command and redirection in `tokens` as a flat list, for error recovery. */
function recoverStatements(tokens: Token[]): Statement[] {
  const statements: Statement[] = [];
  for (const { statement, variable, words = [], redirections } of tokens) {
    if (statement) statements.push(statement);
    if (typeof variable === "object") statements.push(variable);
    for (const word of words) collectNestedCommands(word.parts, statements);
    if (redirections) statements.push({ kind: "redirected", body: { kind: "sequence", statements: [] }, redirections });
  }
  return statements;
}

function readStatement(scanner: Scanner, lexer: Lexer): Statement {
  const start = scanner.position;
  lexer.readTokens();
  let skeleton = "";
  for (const token of lexer.tokens) skeleton += `${token.text} `;
  try {
    return buildAst(parseSkeleton(skeleton, scanner.budget), lexer.tokens);
  } catch (error) {
    if (!(error instanceof SkeletonError)) throw error;
    return createOpaqueNode(scanner.getSpanFrom(start), "a syntax error", recoverStatements(lexer.tokens), true);
  }
}

function wrapWithParseIssue({ parseIssue }: Scanner, statement: Statement): Statement {
  return parseIssue ? { ...parseIssue, nested: [statement] } : statement;
}

const readers: RecursiveReaders = {
  readExpansion,
  readCommands(scanner, inParentheses) {
    const statement = readStatement(scanner, new Lexer(scanner, inParentheses));
    return inParentheses ? statement : wrapWithParseIssue(scanner, statement);
  },
};

/** Never throws: text that cannot be parsed becomes an opaque node. `loadShellGrammar` must have finished. */
export function parseShell(text: string): Statement {
  const span = { start: 0, end: text.length };
  const createAbortedNode = (description: string, nested: Statement[]) => ({
    ...createOpaqueNode(span, description, nested, true),
    exceedsLimit: true,
  });
  if (text.length > MAX_COMMAND_LENGTH) return createAbortedNode(`more than ${MAX_COMMAND_LENGTH} characters`, []);
  const scanner = new Scanner(text, span, new ParseBudget(), readers);
  const lexer = new Lexer(scanner, false);
  // A lone surrogate has no UTF-8 encoding.
  if (UNSUPPORTED_CHARACTER.test(text) || !text.isWellFormed())
    scanner.parseIssue = createOpaqueNode(span, "a control character", [], true);
  try {
    return wrapWithParseIssue(scanner, readStatement(scanner, lexer));
  } catch (error) {
    const description =
      error instanceof ParseLimitError ? error.message : `a failure of the shell parser (${String(error)})`;
    return createAbortedNode(description, recoverStatements(lexer.tokens));
  }
}
