// Fits a page to the viewport. Invariant: the number of rows scrolled out of view is always displayed.
import { terminalMessages } from "../../text/messages/terminal.ts";
import { BLANK_LINE, type Line, type Page, type Pane } from "./page.ts";
import { ScrollState } from "./scroll.ts";
import { addCaretRow, getDisplayWidth, type Row, wrapLine } from "./wrap.ts";

export interface Viewport {
  width: number;
  height: number;
  hasColor: boolean;
  locale: string | undefined;
}

export interface Block {
  rows: Row[];
  isBoxed?: boolean | undefined;
}

interface WrappedLines {
  width: number;
  rows: Row[];
  /** The index in `rows` of each line's first row. */
  lineStartRows: number[];
}

/** Space that a box adds: two rows of border, and four columns of border and padding. */
const BOX_OVERHEAD = { rows: 2, columns: 4 };
const MIN_VIEWPORT = { width: 30, height: 10 };
/** One content row plus the scroll indicator. */
const MIN_PANE_HEIGHT = 2;
/** Blank lines are kept only if each pane can have at least this height. */
const PREFERRED_PANE_HEIGHT = 8;
const wrapCache = new WeakMap<readonly Line[], WrappedLines>();

/** Returns undefined if `viewport` is too small. */
export function layOutPage(page: Page, viewport: Viewport): Block[] | undefined {
  if (viewport.width < MIN_VIEWPORT.width || viewport.height < MIN_VIEWPORT.height) return undefined;
  const pageWithoutBlanks = page.filter((part) => part !== BLANK_LINE);
  // As a last resort, make every line a pane, so that a long line such as a very long tool name can be clipped.
  const pageAsPanes = pageWithoutBlanks.map((part) =>
    "lines" in part ? part : { lines: [part], scroll: new ScrollState(), focus: 0 },
  );
  return (
    fitPage(page, viewport, PREFERRED_PANE_HEIGHT) ??
    fitPage(pageWithoutBlanks, viewport, MIN_PANE_HEIGHT) ??
    fitPage(pageAsPanes, viewport, MIN_PANE_HEIGHT)
  );
}

export function getCursorPosition(blocks: readonly Block[]): { x: number; y: number } | undefined {
  let top = 0;
  for (const { rows, isBoxed } of blocks) {
    const inset = isBoxed ? { x: BOX_OVERHEAD.columns / 2, y: BOX_OVERHEAD.rows / 2 } : { x: 0, y: 0 };
    for (const [index, row] of rows.entries()) {
      const cursorSpanIndex = row.findIndex(({ hasCursor }) => hasCursor);
      const textsBeforeCursor = row.slice(0, cursorSpanIndex).map(({ text }) => text);
      if (cursorSpanIndex >= 0)
        return { x: inset.x + getDisplayWidth(textsBeforeCursor.join("")), y: top + inset.y + index };
    }
    top += rows.length + 2 * inset.y;
  }
  return undefined;
}

function fitPage(page: Page, viewport: Viewport, minPaneHeight: number): Block[] | undefined {
  const panes = page.filter((part) => "lines" in part).map((pane) => ({ pane, ...wrapPaneLines(pane, viewport) }));
  const fixedRowCounts = page.map((part) =>
    "lines" in part ? (part.isBoxed ? BOX_OVERHEAD.rows : 0) : wrapLine(part, viewport.width).length,
  );
  let remainingHeight = fixedRowCounts.reduce((remaining, count) => remaining - count, viewport.height);
  const blocks = new Map<Line | Pane, Block>();
  // Allocate to the shortest pane first, so that its unused height goes to the others.
  for (const [index, { pane, ...content }] of panes.sort((a, b) => a.rows.length - b.rows.length).entries()) {
    const height = Math.min(content.rows.length, Math.floor(remainingHeight / (panes.length - index)));
    if (height < Math.min(content.rows.length, minPaneHeight)) return undefined;
    const rows = getVisibleRows(pane, content, height, viewport.locale);
    if (rows.length > height) return undefined;
    blocks.set(pane, { rows, isBoxed: pane.isBoxed });
    remainingHeight -= height;
  }
  if (remainingHeight < 0) return undefined;
  return page.flatMap((part) =>
    "lines" in part ? (blocks.get(part) ?? []) : { rows: wrapLine(part, viewport.width) },
  );
}

function wrapPaneLines({ lines, isBoxed }: Pane, viewport: Viewport): WrappedLines {
  const width = viewport.width - (isBoxed ? BOX_OVERHEAD.columns : 0);
  const cached = wrapCache.get(lines);
  if (cached?.width === width) return cached;
  const result: WrappedLines = { width, rows: [], lineStartRows: [] };
  for (const line of lines) {
    result.lineStartRows.push(result.rows.length);
    for (const row of wrapLine(line, width)) result.rows.push(...(viewport.hasColor ? [row] : addCaretRow(row)));
  }
  wrapCache.set(lines, result);
  return result;
}

function getVisibleRows(pane: Pane, content: WrappedLines, height: number, locale: string | undefined): Row[] {
  const { rows, width } = content;
  const { scroll } = pane;
  if (rows.length <= height) return rows;
  const translate = terminalMessages(locale);
  const renderScrollIndicator = (aboveCount: number, belowCount: number) => {
    const parts = [
      aboveCount > 0 && translate("above", { count: aboveCount }),
      belowCount > 0 && translate("below", { count: belowCount }),
      pane.focus === undefined && translate("scroll"),
    ];
    return wrapLine({ spans: [{ text: parts.filter(Boolean).join(" · "), style: "warning" }] }, width);
  };
  scroll.height = Math.max(1, height - renderScrollIndicator(rows.length, rows.length).length);
  const top = Math.max(0, Math.min(getPreferredScrollTop(pane, content), rows.length - scroll.height));
  scroll.top = top;
  return [...rows.slice(top, top + scroll.height), ...renderScrollIndicator(top, rows.length - top - scroll.height)];
}

function getPreferredScrollTop(
  { scroll: { top, height }, focus }: Pane,
  { rows, lineStartRows }: WrappedLines,
): number {
  if (focus === undefined) {
    if (top !== undefined) return top;
    // Scroll to the first `marked` row, so that padding in a command cannot hide the part that needs approval.
    const markedRowIndex = rows.findIndex((row) => row.some(({ style }) => style === "marked"));
    return markedRowIndex < height - 1 ? 0 : markedRowIndex - Math.floor((height - 1) / 2);
  }
  const cursorRowIndex = rows.findIndex((row) => row.some(({ hasCursor }) => hasCursor));
  const [first, end] =
    cursorRowIndex >= 0
      ? [cursorRowIndex, cursorRowIndex + 1]
      : [lineStartRows[focus] ?? 0, lineStartRows[focus + 1] ?? rows.length];
  return Math.min(first, Math.max(top ?? 0, end - height));
}
