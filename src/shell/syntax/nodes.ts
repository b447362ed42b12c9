import type { Span } from "../../../protocol/decision.ts";
import type { OpaqueNode, Statement, WordPart } from "./ast.ts";

export function createOpaqueNode(
  span: Span,
  description: string,
  nested: Statement[],
  mayRunUnanalyzedCode: boolean,
): OpaqueNode {
  return { kind: "opaque", span, description, nested, mayRunUnanalyzedCode };
}

export function addText(parts: WordPart[], text: string, quoted: boolean): void {
  const last = parts.at(-1);
  if (last?.kind === "text" && last.quoted === quoted) last.text += text;
  else parts.push({ kind: "text", text, quoted });
}

/** Returns the concatenated text of `parts`, or undefined if any part is not text. */
export function getLiteralText(parts: WordPart[]): string | undefined {
  let text = "";
  for (const part of parts) {
    if (part.kind !== "text") return undefined;
    text += part.text;
  }
  return text;
}

export function getUnquotedText(part: WordPart | undefined): string {
  return part?.kind === "text" && !part.quoted ? part.text : "";
}

/** Collects the statements that expanding `parts` runs. An opaque part is included whole, since it may hide code. */
export function collectNestedCommands(parts: WordPart[], statements: Statement[] = []): Statement[] {
  for (const part of parts) {
    if (part.kind === "substitution") statements.push(part.body);
    else if (part.kind === "opaque") statements.push(part);
    else if (part.kind === "parameter")
      for (const operand of part.operands) collectNestedCommands(operand.parts, statements);
  }
  return statements;
}
