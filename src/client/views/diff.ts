// Computes the lines that an edit removes and adds. Invariant: every changed line is in the result, however large the
// input.
import { diffArrays } from "diff";
import { parsePatchHeader } from "../../text/patch.ts";

export interface DiffLine {
  /** A `heading` names a file of a patch. A `gap` separates two edits, or replaces omitted unchanged lines. */
  kind: "added" | "removed" | "same" | "heading" | "gap";
  /** Unescaped text from the agent, without the diff sign: escape its control characters before displaying it. */
  text: string;
}

export interface Edit {
  before: string;
  after: string;
}

/**
 * Shared by all edits of a call. After it expires, an edit is shown as all old lines removed and all new lines added.
 */
const DIFF_TIMEOUT_MS = 100;
/** In a diff with more lines, `markWhitespace` marks only trailing whitespace. */
const MAX_COMPARED_LINES = 20_000;
const CONTEXT_LINE_COUNT = 3;
const GAP: DiffLine = { kind: "gap", text: "" };

export const DIFF_SIGNS = { added: "+", removed: "-", same: " ", heading: " ", gap: "⋮" } as const;

export function diffEdits(edits: readonly Edit[]): DiffLine[] {
  const deadline = Date.now() + DIFF_TIMEOUT_MS;
  return edits.flatMap((edit, index) => (index === 0 ? diffEdit(edit, deadline) : [GAP, ...diffEdit(edit, deadline)]));
}

/**
 * Parses a unified diff, or the format of `apply_patch`. The latter omits the content of deleted and overwritten files,
 * so `currentTexts` supplies it by path.
 */
export function parsePatchDiff(patch: string, currentTexts?: ReadonlyMap<string, string | undefined>): DiffLine[] {
  return splitLines(patch, true).flatMap((line): DiffLine[] => {
    const header = parsePatchHeader(line);
    const kind = (["added", "removed", "same"] as const).find((name) => line.startsWith(DIFF_SIGNS[name]));
    if (kind && !header) return [{ kind, text: line.slice(1) }];
    const currentText = header && header.action !== "Update File" ? currentTexts?.get(header.path) : undefined;
    return [{ kind: "heading", text: line }, ...toDiffLines("removed", splitLines(currentText ?? "", true))];
  });
}

/**
 * Shows a space as `·` and a tab as `→` at the end of a changed line, and throughout a line whose removed and added
 * versions differ only in whitespace.
 */
export function markWhitespace(lines: readonly DiffLine[]): DiffLine[] {
  const isChanged = ({ kind }: DiffLine) => kind === "added" || kind === "removed";
  const comparedLines = lines.length <= MAX_COMPARED_LINES ? lines.filter(isChanged) : [];
  const groups = Map.groupBy(comparedLines, ({ text }) => text.replace(/\s+/g, "")).values();
  const differsIn = (group: DiffLine[], key: keyof DiffLine) => group.some((line) => line[key] !== group[0]?.[key]);
  const reformattedLines = new Set(
    groups.flatMap((group) => (differsIn(group, "kind") && differsIn(group, "text") ? group : [])),
  );
  return lines.map((line) => {
    const { kind, text } = line;
    const index = reformattedLines.has(line) ? 0 : text.trimEnd().length;
    if (index === text.length || !isChanged(line)) return line;
    return { kind, text: text.slice(0, index) + text.slice(index).replaceAll(" ", "·").replaceAll("\t", "→") };
  });
}

function diffEdit({ before, after }: Edit, deadline: number): DiffLine[] {
  // A final newline that only one side has is a change, and shows as an empty line.
  const hasMatchingFinalNewline = [before, after].every((text) => text === "" || text.endsWith("\n"));
  const [oldLines, newLines] = [
    splitLines(before, hasMatchingFinalNewline),
    splitLines(after, hasMatchingFinalNewline),
  ];
  const timeout = deadline - Date.now();
  const changes = timeout > 0 && oldLines.length > 0 ? diffArrays(oldLines, newLines, { timeout }) : undefined;
  if (!changes) return toDiffLines("removed", oldLines).concat(toDiffLines("added", newLines));
  return changes.flatMap(({ added, removed, value }, index) => {
    if (added || removed) return toDiffLines(added ? "added" : "removed", value);
    const leadingLineCount = index === 0 ? 0 : CONTEXT_LINE_COUNT;
    const trailingLineCount = index === changes.length - 1 ? 0 : CONTEXT_LINE_COUNT;
    if (value.length <= leadingLineCount + trailingLineCount + CONTEXT_LINE_COUNT) return toDiffLines("same", value);
    return [
      ...toDiffLines("same", value.slice(0, leadingLineCount)),
      GAP,
      ...toDiffLines("same", value.slice(value.length - trailingLineCount)),
    ];
  });
}

function splitLines(text: string, shouldDropFinalNewline: boolean): string[] {
  if (text === "") return [];
  return (shouldDropFinalNewline && text.endsWith("\n") ? text.slice(0, -1) : text).split("\n");
}

function toDiffLines(kind: DiffLine["kind"], texts: string[]): DiffLine[] {
  return texts.map((text) => ({ kind, text }));
}
