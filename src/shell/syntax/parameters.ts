import { createArithmeticNode } from "./arithmetic.ts";
import type { Parameter, Word, WordPart } from "./ast.ts";
import { addText, collectNestedCommands, createOpaqueNode, getLiteralText } from "./nodes.ts";
import {
  parseExpandableText,
  readAnsiQuoted,
  readDoubleQuoted,
  readEnclosed,
  readEscape,
  readSingleQuoted,
} from "./quotes.ts";
import type { Scanner } from "./scanner.ts";
import { expandTildes, markInnerTildesOpaque } from "./tildes.ts";
import { readProcessSubstitution } from "./words.ts";

const NAME = /\w+/y;
const SPECIAL_NAMES = ["@", "*", "#", "?", "$", "!", "-"];
const DEFAULT_OPERATORS = [":-", ":+", ":=", ":?", "-", "+", "=", "?"] as const;
const PATTERN_OPERATORS = ["##", "#", "%%", "%", "//", "/", "^^", "^", ",,", ","];
// A negative subscript or length, or a number such as `08`, can fail. Bash then discards the rest of the line and
// continues.
const NUMBER = String.raw`(?:0|[1-9]\d{0,8})`;
const LITERAL_SUBSCRIPT = new RegExp(String.raw`\[(?:[@*]|${NUMBER})\]`, "y");
/** A slice at literal offsets (`${x:1:2}`), or a quoting or case transformation (`${x@Q}`). */
const LITERAL_EDIT = new RegExp(
  String.raw`(?::(?:${NUMBER}| +-?${NUMBER}|\(-${NUMBER}\)|(?=:))(?:: *${NUMBER})?|@[QULu])(?=\})`,
  "y",
);
/** Matches the rest of `${!prefix*}` or `${!array[@]}`. */
const LIST_OF_NAMES = /!\w+(?:\[[@*]\]|[@*])\}/y;
const OPERAND_TEXT = /[^}'"$`\\<>]+/y;

/** Reads the parameter name after a `$`. Returns "" if there is none. */
export function readParameterName(scanner: Scanner, inBraces: boolean): string {
  const next = scanner.peek();
  if (!inBraces && next >= "0" && next <= "9") return scanner.text.charAt(scanner.position++);
  return scanner.consumeWhile(NAME) || (scanner.consumeOneOf(SPECIAL_NAMES) ?? "");
}

/** Reads `${…}` from after its opening brace. */
export function readBracedParameter(scanner: Scanner, start: number, quoted: boolean): WordPart {
  if (scanner.consumeMatch(LIST_OF_NAMES))
    return createOpaqueNode(scanner.getSpanFrom(start), "a list of names", [], false);
  // zsh's flags and the `${ command; }` of newer shells can run anything.
  if ("(~| \t\n".includes(scanner.peek()))
    return readOpaqueExpansion(scanner, start, "an expansion of another shell", true);
  if (!scanner.isAt("!}") && scanner.consume("!"))
    return readOpaqueExpansion(scanner, start, "an indirect expansion", true);

  const isLength = !scanner.isAt("#}") && scanner.consume("#");
  const name = readParameterName(scanner, true);
  if (name === "" || /^\d+[A-Za-z_]/.test(name))
    return readOpaqueExpansion(scanner, start, "a bad substitution", false);
  if (name === "$" && `'"({[`.includes(scanner.peek())) scanner.markUnparsed("an expansion in place of a name", start);
  const literalSubscript = /^[A-Za-z_]/.test(name) ? scanner.consumeMatch(LITERAL_SUBSCRIPT) : "";
  if (scanner.consume("[")) {
    const subscript = readEnclosed(scanner, "[");
    if (scanner.isAt("@P")) scanner.markUnparsed("a prompt expansion", start);
    return createArithmeticNode(
      scanner,
      start,
      "a subscript",
      subscript.concat(readOperand(scanner, true, false).parts),
    );
  }

  const parameter: Parameter = { kind: "parameter", name, quoted, operands: [] };
  if (isLength || literalSubscript) parameter.operator = isLength ? "length" : "edit";
  if (literalSubscript === "[@]") parameter.expandsAllElements = true;
  if (scanner.consume("}")) return parameter;
  return isLength
    ? readOpaqueExpansion(scanner, start, "a bad substitution", false)
    : readOperation(scanner, start, parameter);
}

function readOperation(scanner: Scanner, start: number, parameter: Parameter): WordPart {
  const { quoted } = parameter;
  const operator = scanner.consumeOneOf(DEFAULT_OPERATORS);
  if (operator) {
    const isElement = parameter.operator === "edit";
    if (isElement && operator.endsWith("="))
      return readOpaqueExpansion(scanner, start, "an assignment to an array", false);
    return { ...parameter, operator: isElement ? "edit" : operator, operands: [readOperand(scanner, quoted, false)] };
  }
  if (scanner.consumeOneOf(PATTERN_OPERATORS)) {
    return { ...parameter, operator: "edit", operands: [readOperand(scanner, quoted, true)] };
  }
  if (scanner.consumeMatch(LITERAL_EDIT) && scanner.consume("}")) return { ...parameter, operator: "edit" };
  if (scanner.consume(":"))
    return createArithmeticNode(scanner, start, "a computed slice", readOperand(scanner, true, false).parts);
  const isPrompt = scanner.isAt("@P");
  return readOpaqueExpansion(scanner, start, isPrompt ? "a prompt expansion" : "an unknown expansion", isPrompt);
}

function readOpaqueExpansion(
  scanner: Scanner,
  start: number,
  description: string,
  mayRunUnanalyzedCode: boolean,
): WordPart {
  const { parts } = readOperand(scanner, true, false);
  return createOpaqueNode(scanner.getSpanFrom(start), description, collectNestedCommands(parts), mayRunUnanalyzedCode);
}

/** Reads up to the closing brace and consumes it. */
function readOperand(scanner: Scanner, quoted: boolean, isPattern: boolean): Word {
  const start = scanner.position;
  const parts: WordPart[] = [];
  for (;;) {
    const text = scanner.consumeWhile(OPERAND_TEXT);
    if (text !== "") addText(parts, text, quoted);
    // Without quotes, zsh pairs nested braces, and applies the glob qualifiers of a default value.
    if (!quoted && (isPattern ? /\{/ : /[{(]/).test(text))
      scanner.markUnparsed("an unquoted bracket in an expansion", start);
    const next = scanner.peek();
    if (next === "" || next === "}") break;
    if (next === "\\") readEscape(scanner, parts, quoted && !isPattern ? '$`\\"}' : undefined);
    else if (next === "'") readSingleQuotedOperand(scanner, parts, quoted, isPattern);
    else if (next === '"') readDoubleQuotedOperand(scanner, parts, quoted && !isPattern);
    else if (next === "<" || next === ">") {
      if (!readProcessSubstitution(scanner, parts)) addText(parts, scanner.text.charAt(scanner.position++), quoted);
    } else if (scanner.isAt("$'")) parts.push(readAnsiOperand(scanner, isPattern));
    else if (scanner.isAt('$"')) {
      scanner.consume("$");
      scanner.markUnparsed("nested quotes in an expansion", start);
    } else scanner.readers.readExpansion(scanner, parts, quoted ? "nested" : "none");
  }
  const word = { span: scanner.getSpanFrom(start), parts };
  if (!scanner.consume("}")) scanner.markUnparsed("an unclosed expansion", start);
  return markInnerTildesOpaque(expandTildes(word, false));
}

/** Inside double quotes, single quotes escape a brace. Whether they escape a substitution depends on the operator. */
function readSingleQuotedOperand(scanner: Scanner, parts: WordPart[], quoted: boolean, isPattern: boolean): void {
  const start = scanner.position;
  const text = readSingleQuoted(scanner);
  if (!quoted) addText(parts, text, true);
  else if (!/[$`"\\}]/.test(text)) addText(parts, isPattern ? text : `'${text}'`, true);
  else {
    const nested = collectNestedCommands(parseExpandableText(scanner, text, start + 1));
    parts.push(
      createOpaqueNode(scanner.getSpanFrom(start), "nested quotes in an expansion", nested, /["\\]/.test(text)),
    );
  }
}

/** Bash may remove inner double quotes before it expands, so that `"${x:-"$\(m)"}"` runs `m`. */
function readDoubleQuotedOperand(scanner: Scanner, parts: WordPart[], isStripped: boolean): void {
  const start = scanner.position;
  const followsExpansion = parts.at(-1)?.kind === "parameter";
  readDoubleQuoted(scanner, parts);
  if (!isStripped) return;
  const source = scanner.getTextFrom(start);
  const mayExtendVariableName = followsExpansion || (source.includes("$") && !scanner.isAt("}"));
  if (mayExtendVariableName || /[\\`]|\$"/.test(source)) scanner.markUnparsed("nested quotes in an expansion", start);
}

/** Bash may expand the result of `$'…'` in an operand, so only a whitespace pattern (`${x//$'\n'/ }`) is literal. */
function readAnsiOperand(scanner: Scanner, isPattern: boolean): WordPart {
  const start = scanner.position;
  scanner.consume("$");
  scanner.peek();
  const part = readAnsiQuoted(scanner, start);
  const text = getLiteralText([part]) ?? "$";
  if (/[$`'"\\}(]/.test(text)) scanner.markUnparsed("nested quotes in an expansion", start);
  if (isPattern && /^\s+$/.test(text)) return part;
  return createOpaqueNode(scanner.getSpanFrom(start), "nested quotes in an expansion", [], false);
}
