// Wraps lines into rows. Invariants: all screen text passes through this module; control and invisible characters are
// escaped; no text is dropped; and no row exceeds the requested width.
// Ink's wrapping is not used: it cannot handle megabytes of text, and does not expose the rows.
import stringWidth from "string-width";
import { escapeControlCharacters } from "../../text/escape-control.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { Line, TextSpan } from "./page.ts";

export type Row = TextSpan[];

const PRINTABLE_ASCII_PATTERN = /^[ -~]*$/;
/**
 * Wrap units: runs of printable ASCII in code; words in prose, where closing punctuation stays with the preceding
 * character.
 */
const CODE_UNIT_PATTERN = /[ -~]+|./gsu;
const PROSE_UNIT_PATTERN = /[!-~\p{sc=Latin}\p{sc=Cyrillic}«»„“”…↑↓←→]+[，。？）：、]?|.[，。？）：、」]?/gsu;
const MAX_CACHED_WIDTHS = 10_000;
const widthCache = new BoundedCache<string, number>(MAX_CACHED_WIDTHS);

/** Returns an upper bound on the width of `text` in terminal columns: a combining mark counts as one column. */
export function getDisplayWidth(text: string): number {
  if (PRINTABLE_ASCII_PATTERN.test(text)) return text.length;
  let total = 0;
  for (const character of text) total += widthCache.getOrCompute(character, () => Math.max(1, stringWidth(character)));
  return total;
}

export function wrapLine({ spans, gutter, isCode }: Line, width: number): Row[] {
  const indent = getDisplayWidth(gutter?.text ?? "");
  const continuationPrefix = { text: (isCode && indent > 1 ? "↪ " : "").padStart(indent), style: "dim" } as const;
  const availableWidth = Math.max(2, width - indent);
  let row: Row = gutter ? [{ ...gutter }] : [];
  let usedWidth = 0;
  const rows = [row];
  const appendSpan = (span: TextSpan) => {
    const spanWidth = getDisplayWidth(span.text);
    if (usedWidth + spanWidth > availableWidth) {
      rows.push((row = [{ ...continuationPrefix }]));
      usedWidth = 0;
    }
    const lastSpan = row.at(-1);
    if (lastSpan && usedWidth > 0 && lastSpan.style === span.style && !span.hasCursor) lastSpan.text += span.text;
    else row.push(span);
    usedWidth += spanWidth;
  };
  for (const span of spans) {
    for (const unit of splitIntoWrapUnits(span, isCode ? CODE_UNIT_PATTERN : PROSE_UNIT_PATTERN)) {
      // In prose, the line break replaces a space at the end of a full row.
      if (!isCode && unit.text === " " && usedWidth === availableWidth) continue;
      if (unit.hasCursor || getDisplayWidth(unit.text) <= (isCode ? availableWidth - usedWidth : availableWidth))
        appendSpan(unit);
      else for (const text of unit.text) appendSpan({ text, style: unit.style });
    }
  }
  return rows;
}

function* splitIntoWrapUnits({ text, style, hasCursor, wrapsAsUnit }: TextSpan, pattern: RegExp): Iterable<TextSpan> {
  for (const [unit] of text.matchAll(wrapsAsUnit ? /.+/gsu : pattern)) {
    const displayText = unit === "\t" ? "→ " : escapeControlCharacters(unit);
    const isEscaped = displayText !== unit && style !== "marked";
    yield { text: displayText, style: isEscaped ? (unit === "\t" ? "dim" : "escaped") : style, hasCursor };
  }
}

/** Returns `row` followed by a row of carets under its marked spans, if it has any. Used when color is disabled. */
export function addCaretRow(row: Row): Row[] {
  if (!row.some(({ style }) => style === "marked")) return [row];
  const carets = row.map(({ text, style }) => (style === "marked" ? "^" : " ").repeat(stringWidth(text)));
  return [row, [{ text: carets.join("") }]];
}
