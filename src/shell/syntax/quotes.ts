import type { WordPart } from "./ast.ts";
import { addText, collectNestedCommands, createOpaqueNode } from "./nodes.ts";
import type { Quoting, Scanner } from "./scanner.ts";

const QUOTED_TEXT = /[^"$`\\]+/y;
/** Includes escapes in the match for speed, since a generated script may contain 100,000 of them. */
const DOCUMENT_TEXT = /[^$`\\]*(?:\\[^\n][^$`\\]*){0,1000}/y;
const DOCUMENT_ESCAPE = /\\([$`\\])/g;

/** Reads a backslash escape. If `escapable` is set, the backslash is preserved before any character not in it. */
export function readEscape(scanner: Scanner, parts: WordPart[], escapable?: string): void {
  const code = scanner.text.codePointAt(++scanner.position);
  const next = code === undefined ? "" : String.fromCodePoint(code);
  scanner.position += next.length;
  // Bash sometimes drops a trailing backslash, and zsh always does.
  if (next === "") scanner.markUnparsed("a trailing backslash");
  addText(parts, next !== "" && (escapable?.includes(next) ?? true) ? next : `\\${next}`, true);
}

export function readSingleQuoted(scanner: Scanner): string {
  const start = scanner.position;
  const end = scanner.text.indexOf("'", start + 1);
  scanner.position = end < 0 ? scanner.text.length : end + 1;
  if (end < 0) scanner.markUnparsed("an unclosed quote", start);
  return scanner.text.slice(start + 1, end < 0 ? undefined : end);
}

export function readDoubleQuoted(scanner: Scanner, parts: WordPart[]): void {
  const start = scanner.position++;
  if (scanner.peek() === '"') addText(parts, "", true);
  readQuotedText(scanner, parts, "double");
  if (!scanner.consume('"')) scanner.markUnparsed("an unclosed quote", start);
}

function readQuotedText(scanner: Scanner, parts: WordPart[], quoting: Quoting): void {
  const inQuotes = quoting === "double";
  for (;;) {
    const text = inQuotes
      ? scanner.consumeWhile(QUOTED_TEXT)
      : scanner.consumeMatch(DOCUMENT_TEXT).replace(DOCUMENT_ESCAPE, "$1");
    if (text !== "") addText(parts, text, true);
    const next = scanner.peek();
    if (next === "" || (inQuotes && next === '"')) return;
    if (next === "\\") readEscape(scanner, parts, inQuotes ? '$`\\"' : "$`\\");
    else if (next === "$" || next === "`") scanner.readers.readExpansion(scanner, parts, quoting);
  }
}

/** Parses `text` with here-document expansion rules. `start` is its offset in the scanner's text. */
export function parseExpandableText(scanner: Scanner, text: string, start: number): WordPart[] {
  const innerScanner = scanner.createInnerScanner(text, start);
  const parts: WordPart[] = [];
  readQuotedText(innerScanner, parts, "nested");
  return innerScanner.parseIssue ? [{ ...innerScanner.parseIssue, nested: collectNestedCommands(parts) }] : parts;
}

const CLOSING_BRACKETS = { "(": ")", "[": "]" };
const ENCLOSED_TEXT = /[^()[\]'"$`\\]+/y;

/** Reads arithmetic, a subscript or a pattern, from after its opening bracket to after the closing one. */
export function readEnclosed(scanner: Scanner, opening: keyof typeof CLOSING_BRACKETS): WordPart[] {
  const start = scanner.position;
  const parts: WordPart[] = [];
  for (let depth = 1; depth > 0;) {
    scanner.consumeWhile(ENCLOSED_TEXT);
    const next = scanner.peek();
    const currentPosition = scanner.position;
    if (next === "") {
      scanner.markUnparsed("an unclosed bracket", start);
      break;
    }
    if (next === "\\") readEscape(scanner, parts);
    else if (next === '"') readDoubleQuoted(scanner, parts);
    else if (next === "$" || next === "`") scanner.readers.readExpansion(scanner, parts, "nested");
    else if (next === "'") {
      // In this context, single quotes escape brackets, but not substitutions.
      for (const part of parseExpandableText(scanner, readSingleQuoted(scanner), currentPosition + 1)) parts.push(part);
    } else {
      scanner.position++;
      depth += Number(next === opening) - Number(next === CLOSING_BRACKETS[opening]);
    }
  }
  return parts;
}

const ANSI_TEXT = /[^'\\]+/y;
const ANSI_NUMBER = /[0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}/y;
const ANSI_LETTERS = new Map(
  Object.entries({ a: "\x07", b: "\b", e: "\x1b", E: "\x1b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }),
);

/**
 * Returns the character for the escape after a backslash, or undefined if it is shell-dependent or not a complete
 * character.
 */
function readAnsiEscape(scanner: Scanner): string | undefined {
  const number = scanner.consumeMatch(ANSI_NUMBER);
  if (number === "") {
    const letter = scanner.text.charAt(scanner.position);
    scanner.position += letter.length;
    // Before any other character, bash retains the backslash and zsh removes it.
    return ANSI_LETTERS.get(letter) ?? (letter !== "" && `\\'"?`.includes(letter) ? letter : undefined);
  }
  const code = /^\d/.test(number) ? Number.parseInt(number, 8) : Number.parseInt(number.slice(1), 16);
  const isText = code > 0x9f && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) && /^u/i.test(number);
  return isText || (code > 1 && code < 0x7f) ? String.fromCodePoint(code) : undefined;
}

/** A NUL escape at the end of a word, which every shell treats alike, as in `read -d $'\0'`. */
const FINAL_NUL = /\\(?:0{1,3}|x00?)(?='(?:[ \t\n;|&)]|$))/y;

/** Reads `$'…'` from its opening quote. */
export function readAnsiQuoted(scanner: Scanner, start: number): WordPart {
  let text = "";
  let isKnown = true;
  scanner.position++;
  for (;;) {
    scanner.budget.countSteps(4);
    text += scanner.consumeMatch(ANSI_TEXT);
    scanner.consumeMatch(FINAL_NUL);
    if (scanner.text.charAt(scanner.position) !== "\\") break;
    scanner.position++;
    const character = readAnsiEscape(scanner);
    if (character === undefined) isKnown = false;
    else text += character;
  }
  if (!scanner.consume("'")) scanner.markUnparsed("an unclosed quote", start);
  return isKnown
    ? { kind: "text", text, quoted: true }
    : createOpaqueNode(scanner.getSpanFrom(start), "a byte escape", [], false);
}
