import { findAllMatches } from "../../text/matches.ts";
import { checkCountedParentheses, createArithmeticNode, readArithmetic } from "./arithmetic.ts";
import type { Statement, WordPart } from "./ast.ts";
import { addText, collectNestedCommands, createOpaqueNode } from "./nodes.ts";
import { readBracedParameter, readParameterName } from "./parameters.ts";
import { readAnsiQuoted, readDoubleQuoted, readEnclosed } from "./quotes.ts";
import type { Quoting, Scanner } from "./scanner.ts";

const BACKTICK_TEXT = /[^`\\]+/y;
const ZSH_PARAMETER = /[~=^+]+(?:\w+|[@*?#$!-])|[~=^][~=^+]*|#(?:\w+|[@*?#$-])|(?!\p{ASCII})\p{L}+/uy;
/** The count of the modifier `:F:count:` is arithmetic. */
const ZSH_REPEAT_MODIFIER = /:(?:[gwf]|\\\n)*F(?![A-Za-z][\w./-]*(?:[\s"]|$))/g;
const lastRepeatModifierOffsets = new WeakMap<Scanner, number>();

/** Reads the expansion that starts with `$` or a backtick. */
export function readExpansion(scanner: Scanner, parts: WordPart[], quoting: Quoting): void {
  const { budget, position: start } = scanner;
  budget.nodes.increment();
  budget.increaseDepth();
  const part = scanner.consume("$") ? readDollar(scanner, start, quoting) : readBackticks(scanner, quoting);
  budget.depth--;
  if (part.kind !== "text") parts.push(part);
  else if (part.quoted || !hasUnquotedExpansion(scanner, parts)) addText(parts, part.text, part.quoted);
  else parts.push(createOpaqueNode(scanner.getSpanFrom(start), "a lone `$` after an expansion", [], false));
  if (quoting === "double" && !scanner.text.startsWith("$(", start) && scanner.getTextFrom(start).includes('"')) {
    scanner.lastNestedQuoteStart = start;
  }
}

/** A lone `$` prevents bash from splitting the expansions before it, so `$x$` is one word. */
function hasUnquotedExpansion({ budget }: Scanner, parts: WordPart[]): boolean {
  budget.countSteps(parts.length);
  return parts.some((part) => (part.kind === "parameter" || part.kind === "substitution") && !part.quoted);
}

function readDollar(scanner: Scanner, start: number, quoting: Quoting): WordPart {
  const quoted = quoting !== "none";
  const next = scanner.peek();
  if (next === "(") return readArithmetic(scanner, start) ?? readSubstitution(scanner, start, quoted);
  if (scanner.consume("{")) return readBracedParameter(scanner, start, quoted);
  if (scanner.consume("[")) return createArithmeticNode(scanner, start, "arithmetic", readEnclosed(scanner, "["));
  if (next === "'" && !quoted) return readAnsiQuoted(scanner, start);
  if (next === '"' && !quoted) {
    const parts: WordPart[] = [];
    readDoubleQuoted(scanner, parts);
    return createOpaqueNode(scanner.getSpanFrom(start), "a translated string", collectNestedCommands(parts), false);
  }
  if (scanner.consumeMatch(ZSH_PARAMETER))
    return createOpaqueNode(scanner.getSpanFrom(start), "a zsh expansion", [], next === "~" || scanner.isAt("["));

  const name = readParameterName(scanner, false);
  if (name === "") return { kind: "text", text: "$", quoted };
  if (scanner.peek() === "[" && /^[^1-9]/.test(name))
    return createArithmeticNode(scanner, start, "a zsh subscript", []);
  // In `"$$(…)"` bash scans `(…)` as a command substitution, although it does not run it.
  if (name === "$" && (scanner.isAt("(") || scanner.isAt("{"))) scanner.markUnparsed("an ambiguous `$$`", start);
  if (mayHaveRepeatModifier(scanner)) return createArithmeticNode(scanner, start, "a zsh modifier", []);
  return { kind: "parameter", name, quoted, isUnbraced: true, operands: [] };
}

/** An earlier modifier such as `:s/a/b/` may contain any text, so every later `:F` counts. */
function mayHaveRepeatModifier(scanner: Scanner): boolean {
  if (scanner.peek() !== ":") return false;
  const findLastOffset = () => findAllMatches(scanner.text, ZSH_REPEAT_MODIFIER).at(-1)?.index ?? -1;
  return lastRepeatModifierOffsets.getOrInsertComputed(scanner, findLastOffset) >= scanner.position;
}

function readSubstitution(scanner: Scanner, start: number, quoted: boolean): WordPart {
  scanner.consume("(");
  const opensLikeArithmetic = scanner.isAt("(");
  const body = scanner.readers.readCommands(scanner, true);
  if (opensLikeArithmetic) checkCountedParentheses(scanner, start);
  return { kind: "substitution", body, quoted };
}

/** On a line of its own between backticks, `<file` may print the file. */
function isBareInputRedirection(statement: Statement): boolean {
  return statement.kind === "simple" && statement.words.length === 0 && statement.redirections[0]?.kind === "read";
}

/** Bash finds the closing backtick regardless of quotes, removes one level of escapes, and parses the result again. */
function readBackticks(scanner: Scanner, quoting: Quoting): WordPart {
  const start = scanner.position++;
  let text = scanner.consumeWhile(BACKTICK_TEXT);
  while (scanner.consume("\\")) {
    const next = scanner.text.charAt(scanner.position);
    scanner.position += next.length;
    if (next === '"' && quoting === "nested") scanner.markUnparsed("an escaped quote in backticks", start);
    const isEscape = "$`\\".includes(next) || (next === '"' && quoting === "double");
    text += (isEscape ? next : `\\${next}`) + scanner.consumeWhile(BACKTICK_TEXT);
  }
  if (!scanner.consume("`")) scanner.markUnparsed("an unclosed backtick", start);
  const body = scanner.readers.readCommands(scanner.createInnerScanner(text, start + 1), false);
  if (body.kind === "sequence" && body.statements.some(isBareInputRedirection)) {
    return createOpaqueNode(scanner.getSpanFrom(start), "a bare `<` among other commands", [body], false);
  }
  return { kind: "substitution", body, quoted: quoting !== "none" };
}
