// A screen's content before layout. Text may be untrusted: `wrapLine` escapes it.
import type { ScrollState } from "./scroll.ts";

export type Style = "bold" | "dim" | "accent" | "marked" | "added" | "removed" | "warning" | "error" | "escaped";

export interface TextSpan {
  text: string;
  style?: Style | undefined;
  /** The terminal cursor is positioned on this span's first character. */
  hasCursor?: boolean;
  /** The span wraps as a unit, unless it is wider than a row. */
  wrapsAsUnit?: boolean;
}

export interface Line {
  spans: TextSpan[];
  /** Prefix of the first row. Continuation rows are indented by its width. */
  gutter?: TextSpan;
  /** Code wraps at the viewport edge instead of between words, and its continuation rows are marked. */
  isCode?: boolean;
}

/** A scrollable region. Panes share the height that fixed lines leave, and show how many rows are out of view. */
export interface Pane {
  lines: readonly Line[];
  scroll: ScrollState;
  /** Index of the line to keep in view. If undefined, the user controls scrolling. */
  focus?: number;
  isBoxed?: boolean;
}

export type Page = (Line | Pane)[];

export const BLANK_LINE: Line = { spans: [] };

export function createLine(text: string, style?: Style): Line {
  return { spans: [{ text, style }] };
}

export function createIndentedLine(text: string, style?: Style): Line {
  return { ...createLine(text, style), gutter: { text: "  " } };
}

/** Returns one line, or none if `text` is empty or undefined. */
export function createOptionalLine(text: string | undefined, style?: Style): Line[] {
  return text ? [createLine(text, style)] : [];
}

/** Splits `spans` into lines at newlines. A newline in a span that is not split here is displayed escaped. */
export function splitSpansIntoLines(spans: readonly TextSpan[]): TextSpan[][] {
  let currentLine: TextSpan[] = [];
  const lines = [currentLine];
  for (const { text, style } of spans) {
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) lines.push((currentLine = []));
      currentLine.push({ text: part, style });
    }
  }
  return lines;
}
