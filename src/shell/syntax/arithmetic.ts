import type { OpaqueNode, WordPart } from "./ast.ts";
import { collectNestedCommands, createOpaqueNode } from "./nodes.ts";
import { readEnclosed } from "./quotes.ts";
import type { Scanner } from "./scanner.ts";

/** Bash also evaluates the values of variables in arithmetic, and runs `m` if a value is `a[$(m)]`. */
const COMMAND_IN_SUBSCRIPT = /\[(?<=(?<!\\)[A-Za-z_]\d{0,3}\[)[^[\]\s]{0,20}(?:\$\\?\(|`)/;
const hasSubscriptCommandByScanner = new WeakMap<Scanner, boolean>();

/**
 * Creates an opaque node for a construct that bash evaluates as arithmetic. It spans from `start` to the scanner
 * position.
 */
export function createArithmeticNode(
  scanner: Scanner,
  start: number,
  description: string,
  parts: WordPart[],
): OpaqueNode {
  const mayRunUnanalyzedCode = hasSubscriptCommandByScanner.get(scanner) ?? COMMAND_IN_SUBSCRIPT.test(scanner.text);
  hasSubscriptCommandByScanner.set(scanner, mayRunUnanalyzedCode);
  return createOpaqueNode(scanner.getSpanFrom(start), description, collectNestedCommands(parts), mayRunUnanalyzedCode);
}

/** Reads `((…))`. Consumes nothing if the text is not arithmetic, as in `((a) | b)`, which opens two subshells. */
export function readArithmetic(scanner: Scanner, start: number): OpaqueNode | undefined {
  const openingPosition = scanner.position;
  if (!scanner.consume("((")) return undefined;
  const parts = readEnclosed(scanner, "(");
  if (!scanner.consume(")")) {
    checkCountedParentheses(scanner, openingPosition);
    scanner.position = openingPosition;
    return undefined;
  }
  if (!isUnambiguousArithmetic(scanner.getTextFrom(openingPosition)))
    scanner.markUnparsed("ambiguous double parentheses", start);
  return createArithmeticNode(scanner, start, "arithmetic", parts);
}

/** Bash runs `$((…))` as a command if its content unbalances bash's parenthesis count. */
function isUnambiguousArithmetic(source: string): boolean {
  if (/\s#/.test(source)) return false;
  if (/\$\(|`/.test(source) && /case\s|<</.test(source.replaceAll("<<<", ""))) return false;
  let depth = 0;
  for (let index = 2; index < source.length - 2 && depth >= 0; index++) {
    depth += Number(source[index] === "(") - Number(source[index] === ")");
  }
  return depth === 0;
}

/** For commands that start with `((`, bash finds the end by counting parentheses and ignores their syntax. */
export function checkCountedParentheses(scanner: Scanner, start: number): void {
  if (/[#\n]|<<|case|\$[{']/.test(scanner.getTextFrom(start)))
    scanner.markUnparsed("ambiguous double parentheses", start);
}
