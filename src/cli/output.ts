// All command output goes through this module. Invariant: control characters are escaped before they reach the
// terminal.
import type { Behavior, Source } from "../../protocol/decision.ts";
import type { Warning } from "../../protocol/sessions.ts";
import { hasErrorCode } from "../../protocol/wire/errors.ts";
import { escapeControlCharacters, escapeMultilineText, toPrintableJson } from "../text/escape-control.ts";

export const ExitCode = { allow: 0, deny: 1, failed: 1, error: 2, ask: 3 } as const;

const ANSI_STYLE_CODES = { allow: 32, ask: 33, deny: 31, bold: 1, dim: 2 } as const;

/** Plain text, or text in a style. */
export type OutputSpan = string | { text: string; style: keyof typeof ANSI_STYLE_CODES };

export const styleDim = (text: string): OutputSpan => ({ text, style: "dim" });
export const styleBold = (text: string): OutputSpan => ({ text, style: "bold" });
export const styleBehavior = (behavior: Behavior): OutputSpan => ({ text: behavior.padEnd(5), style: behavior });

export function isColorEnabled(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== "0" : process.stdout.isTTY && TERM !== "dumb";
}

function renderSpan(span: OutputSpan): string {
  if (typeof span === "string") return escapeControlCharacters(span);
  return isColorEnabled()
    ? `\x1b[${ANSI_STYLE_CODES[span.style]}m${escapeControlCharacters(span.text)}\x1b[0m`
    : escapeControlCharacters(span.text);
}

function writeLine(line: string): void {
  if (process.stdout.listenerCount("error") === 0) process.stdout.on("error", exitOnOutputError);
  process.stdout.write(`${line}\n`);
}

function exitOnOutputError(error: Error): void {
  // A reader such as `head` may close the pipe early.
  if (hasErrorCode(error, "EPIPE")) process.exit();
  printError(`The output could not be written: ${error.message}`);
  process.exit(ExitCode.error);
}

export function printLine(...spans: OutputSpan[]): void {
  writeLine(spans.map(renderSpan).join(""));
}

export function printJson(value: unknown): void {
  writeLine(toPrintableJson(value, 2));
}

export function printJsonLine(value: unknown): void {
  writeLine(toPrintableJson(value));
}

/** Aligns the columns. Cells longer than 48 characters do not count toward a column's width. */
export function printTable(rows: OutputSpan[][]): void {
  const getSpanWidth = (span: OutputSpan) =>
    escapeControlCharacters(typeof span === "string" ? span : span.text).length;
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) {
      if (getSpanWidth(cell) <= 48) widths[column] = Math.max(widths[column] ?? 0, getSpanWidth(cell));
    }
  }
  for (const row of rows) {
    const getPadding = (cell: OutputSpan, column: number) =>
      " ".repeat(Math.max(0, (widths[column] ?? 0) - getSpanWidth(cell)) + 2);
    printLine(...row.flatMap((cell, column) => (column < row.length - 1 ? [cell, getPadding(cell, column)] : [cell])));
  }
}

export function printError(message: string): void {
  process.stderr.write(`permd: ${escapeMultilineText(message)}\n`);
}

/** The parent of a long-running process may close its stderr. */
export function ignoreStderrErrors(): void {
  process.stderr.on("error", () => {});
}

const printedWarnings = new Set<string>();

/** Prints each distinct message once per process. */
export function printWarnings(warnings: readonly Warning[]): void {
  for (const { message } of warnings) {
    if (!printedWarnings.has(message)) printError(`warning: ${escapeControlCharacters(message)}`);
    printedWarnings.add(message);
  }
}

/** Formats a source as, for example, `project: /repo/.permd/settings.json:4`. */
export function describeSource({ scope, file, line }: Source): string {
  return file ? `${scope}: ${file}${line ? `:${line}` : ""}` : scope;
}

/** Returns `YYYY-MM-DD HH:MM:SS` in the local time zone. `time` is an ISO string or epoch milliseconds. */
export const formatLocalTime = (time: string | number): string => new Date(time).toLocaleString("sv");

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
