import { checkCountedParentheses, createArithmeticNode } from "./arithmetic.ts";
import type { Word, WordPart } from "./ast.ts";
import { expandBraces } from "./braces.ts";
import { addText, collectNestedCommands, createOpaqueNode, getUnquotedText } from "./nodes.ts";
import { readDoubleQuoted, readEnclosed, readEscape, readSingleQuoted } from "./quotes.ts";
import type { Scanner } from "./scanner.ts";
import { expandArgumentTildes, expandTildes } from "./tildes.ts";

const UNQUOTED_TEXT = /[^ \t\n;&|()<>'"$`\\]+/y;
/** Matches the rest of a word if it contains no character that is special to the readers below. */
const PLAIN_ARGUMENT = /(?!=)[\w%*+,./:=?@^-]+(?![^ \t\n;&|)])/y;
const PLAIN_NAME = /[\w%*+,./:?@^-]+(?![^ \t\n;&|)])/y;
const WORD_TERMINATORS = " \t\n;&|()<>";

export function isAtProcessSubstitution(scanner: Scanner): boolean {
  const next = scanner.peek();
  return (next === "<" || next === ">") && scanner.isAt(`${next}(`);
}

export function isAtWord(scanner: Scanner): boolean {
  return !WORD_TERMINATORS.includes(scanner.peek()) || isAtProcessSubstitution(scanner);
}

/** Consumes the next word if, like a keyword, it has no quotes or expansions, and `isAccepted` returns true for it. */
export function consumeBareWord(scanner: Scanner, isAccepted: (text: string) => boolean): string | undefined {
  const start = scanner.position;
  const text = scanner.consumeWhile(UNQUOTED_TEXT);
  if (text !== "" && isAccepted(text) && !isAtWord(scanner)) return text;
  scanner.position = start;
  return undefined;
}

/**
 * Fast path for most words of a simple command. If `isCommandName` is true, `=` is excluded because it would form an
 * assignment.
 */
export function consumePlainWord(scanner: Scanner, isCommandName: boolean): Word | undefined {
  const start = scanner.position;
  const text = scanner.consumeMatch(isCommandName ? PLAIN_NAME : PLAIN_ARGUMENT);
  if (text === "") return undefined;
  scanner.budget.words.increment();
  return { span: scanner.getSpanFrom(start), parts: [{ kind: "text", text, quoted: false }] };
}

export function consumeKeyword(scanner: Scanner, keyword: string): boolean {
  return consumeBareWord(scanner, (text) => text === keyword) !== undefined;
}

export function readProcessSubstitution(scanner: Scanner, parts: WordPart[]): boolean {
  const start = scanner.position;
  if (!scanner.consumeOneOf(["<(", ">("])) return false;
  const opensLikeArithmetic = scanner.isAt("(");
  scanner.budget.increaseDepth();
  const body = scanner.readers.readCommands(scanner, true);
  scanner.budget.depth--;
  if (opensLikeArithmetic) checkCountedParentheses(scanner, start);
  parts.push(createOpaqueNode(scanner.getSpanFrom(start), "process substitution", [body], false));
  return true;
}

/** Reads text, quotes and expansions up to a blank, an operator or a parenthesis. */
export function readWordParts(scanner: Scanner, parts: WordPart[]): void {
  for (;;) {
    const text = scanner.consumeWhile(UNQUOTED_TEXT);
    if (text !== "") addText(parts, text, false);
    const next = scanner.peek();
    if (next === "'") addText(parts, readSingleQuoted(scanner), true);
    else if (next === '"') readDoubleQuoted(scanner, parts);
    else if (next === "\\") readEscape(scanner, parts);
    else if (next === "$" || next === "`") scanner.readers.readExpansion(scanner, parts, "none");
    else if ((next !== "<" && next !== ">") || !readProcessSubstitution(scanner, parts)) return;
  }
}

/** Reads a word, leaving its braces and tildes as text. */
export function readRawWord(scanner: Scanner): Word {
  const start = scanner.position;
  const parts: WordPart[] = [];
  scanner.budget.words.increment();
  readWordParts(scanner, parts);
  while (scanner.peek() === "(") {
    scanner.budget.increaseDepth();
    parts.push(scanner.text[scanner.position - 1] === "=" ? readArray(scanner) : readPatternGroup(scanner));
    scanner.budget.depth--;
    readWordParts(scanner, parts);
  }
  return { span: scanner.getSpanFrom(start), parts };
}

/** Reads a word that is neither split nor brace-expanded: an operand of `case`, `[[` or `<<<`. */
export function readSingleWord(scanner: Scanner): Word {
  return expandTildes(readRawWord(scanner), false);
}

/** Reads a command's name or argument, an item of a `for` list, or a file to redirect to. */
export function readWord(scanner: Scanner): Word {
  const start = scanner.position;
  const word = readRawWord(scanner);
  // Brace expansion treats the inner quotes of "`a "{b,c}"`" as the end of the outer ones.
  if (scanner.lastNestedQuoteStart >= start && /(?<!\$)\{/.test(scanner.getTextFrom(start))) {
    scanner.markUnparsed("braces among nested quotes", start);
  }
  const first = getUnquotedText(word.parts[0]);
  if (first[0] === "=" && first[1] !== "=" && (first.length > 1 || word.parts.length > 1)) {
    return {
      span: word.span,
      parts: [createOpaqueNode(word.span, "zsh's `=command`", collectNestedCommands(word.parts), false)],
    };
  }
  return expandBraces(word, scanner.budget) ?? expandArgumentTildes(word);
}

function readArray(scanner: Scanner): WordPart {
  const start = scanner.position++;
  // Without a name before the `=`, the word is zsh's `=(command)`.
  if (!/[\w\]+]/.test(scanner.text.charAt(start - 2))) scanner.markUnparsed("a misplaced parenthesis", start);
  const parts: WordPart[] = [];
  while (scanner.skipBlanks() === "\n" || isAtWord(scanner)) {
    if (scanner.consume("\n")) continue;
    for (const part of scanner.consume("[") ? readEnclosed(scanner, "[") : []) parts.push(part);
    for (const part of readRawWord(scanner).parts) parts.push(part);
  }
  if (!scanner.consume(")")) scanner.markUnparsed("an unclosed array", start);
  return createArithmeticNode(scanner, start, "an array", parts);
}

/** Reads a bash extended glob or zsh glob qualifiers. The qualifiers `e` and `+` run code. */
function readPatternGroup(scanner: Scanner): WordPart {
  const start = scanner.position++;
  const previousCharacter = scanner.text.charAt(start - 1);
  const nested = collectNestedCommands(readEnclosed(scanner, "("));
  const groupText = scanner.getTextFrom(start + 1);
  const mayRunUnanalyzedCode =
    /^#|(?<!\$)\(/.test(groupText) || (!"@!+".includes(previousCharacter) && /[e+]/.test(groupText));
  const description = "?*+@!".includes(previousCharacter) ? "an extended glob" : "a parenthesis in a word";
  return createOpaqueNode(scanner.getSpanFrom(start), description, nested, mayRunUnanalyzedCode);
}
