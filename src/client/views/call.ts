// The view model of a tool call. Invariant: every input field appears in `command`, `diff` or `fields`.
import type { Finding, ToolCall } from "../../../protocol/decision.ts";
import type { ReplacedFile } from "../../../protocol/methods/prompts.ts";
import { findFileWrite, findPatch } from "../../text/file-write.ts";
import { isJsonObject } from "../../text/json.ts";
import { parsePatchPaths } from "../../text/patch.ts";
import { type CommandSegment, splitCommandByVerdict } from "./command.ts";
import { diffEdits, type DiffLine, type Edit, markWhitespace, parsePatchDiff } from "./diff.ts";

/** What the diff cannot show about a file. `kind` is a key of `diffMessages`. */
export interface FileNote {
  path: string;
  kind: NonNullable<ReplacedFile["withheld"]> | "created" | "createdEmpty" | "emptied" | "unchanged";
}

export interface CallView {
  command: CommandSegment[];
  diff: DiffLine[];
  notes: FileNote[];
  /** The remaining fields of the call, such as its path or URL. */
  fields: { name: string; value: string }[];
}

type ToolInput = ToolCall["input"];

const EDIT_FIELDS = [
  ["old_string", "new_string"],
  ["old_str", "new_str"],
  ["oldString", "newString"],
] as const;
const PATH_FIELDS = ["file_path", "filePath", "notebook_path"];
const PRIMARY_FIELDS = ["command", ...PATH_FIELDS, "url", "pattern", "path", "subagent_type", "skill"];
const MAX_SUMMARY_LENGTH = 60;

/** `files` are the files that the call overwrites or deletes. If omitted, every line of a write is shown as added. */
export function createCallView(
  call: ToolCall,
  findings: readonly Finding[],
  files: readonly ReplacedFile[] = [],
): CallView {
  const { input, via, origin, effects } = call;
  const { diff = [], diffFields = [] } = extractDiff(input, files) ?? {};
  const command = typeof input.command === "string" && !diffFields.includes("command") ? input.command : "";
  const remainingEntries = Object.entries(input).filter(
    ([name]) => !diffFields.includes(name) && !(command && name === "command"),
  );
  const fields = [...remainingEntries, ...Object.entries({ via, origin, effects })]
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ name, value: typeof value === "string" ? value : JSON.stringify(value) }));
  const notes = files.flatMap((file) => describeReplacedFile(file, findFileWrite(input)?.content));
  return { command: splitCommandByVerdict(command, findings), diff: markWhitespace(diff), notes, fields };
}

/** Whether the diff of this call depends on the current content of files. */
export function mayReplaceFiles({ input }: ToolCall): boolean {
  return (findFileWrite(input) ?? findPatch(input)) !== undefined;
}

export function getPrimaryInput({ input }: ToolCall): string | undefined {
  return PRIMARY_FIELDS.map((name) => input[name]).find((value) => typeof value === "string");
}

/**
 * Formats a short label for a list or a notification. It omits too much to be used in an approval prompt. A path is
 * relative to `project`, and is truncated at the start to keep the file name.
 */
export function formatCallSummary(call: ToolCall, project?: string): string {
  const { toolName, input } = call;
  const patchedPaths = parsePatchPaths(findPatch(input)?.patch ?? "").writes;
  const text = patchedPaths[0] ?? getPrimaryInput(call);
  if (text === undefined) return toolName;
  if (patchedPaths.length === 0 && ![...PATH_FIELDS, "path"].some((name) => input[name] === text))
    return `${toolName}(${text.length > MAX_SUMMARY_LENGTH ? `${text.slice(0, MAX_SUMMARY_LENGTH)}…` : text})`;
  const path = project && text.startsWith(`${project}/`) ? text.slice(project.length + 1) : text;
  const suffix = patchedPaths.length > 1 ? ` +${patchedPaths.length - 1}` : "";
  return `${toolName}(${path.length > MAX_SUMMARY_LENGTH ? `…${path.slice(-MAX_SUMMARY_LENGTH)}` : path}${suffix})`;
}

/** `content` is undefined for a patch, whose headers state what happens to each file. */
function describeReplacedFile({ path, text, withheld }: ReplacedFile, content: string | undefined): FileNote[] {
  if (withheld) return [{ path, kind: withheld }];
  if (content === undefined) return [];
  if (text === undefined) return [{ path, kind: content === "" ? "createdEmpty" : "created" }];
  if (text === content) return [{ path, kind: "unchanged" }];
  return content === "" ? [{ path, kind: "emptied" }] : [];
}

function extractDiff(
  input: ToolInput,
  files: readonly ReplacedFile[],
): { diff: DiffLine[]; diffFields: string[] } | undefined {
  const edit = parseEdit(input);
  if (edit) return { diff: diffEdits([edit]), diffFields: edit.fields };
  if (Array.isArray(input.edits)) {
    const edits = input.edits.flatMap((item: unknown) => parseEdit(item) ?? []);
    // If an edit has further properties, such as `replace_all`, `edits` is also listed as a field.
    const isFullyInDiff = edits.length === input.edits.length && input.edits.every(hasOnlyOldAndNewString);
    return { diff: diffEdits(edits), diffFields: isFullyInDiff ? ["edits"] : [] };
  }
  const currentTexts = new Map(files.map(({ path, text }) => [path, text]));
  const fileWrite = findFileWrite(input);
  if (fileWrite) {
    const diff = diffEdits([{ before: currentTexts.get(fileWrite.path) ?? "", after: fileWrite.content }]);
    return { diff, diffFields: diff.length > 0 ? [fileWrite.field] : [] };
  }
  if (typeof input.new_source === "string" && input.new_source !== "")
    return { diff: diffEdits([{ before: "", after: input.new_source }]), diffFields: ["new_source"] };
  const patch = findPatch(input);
  return patch && { diff: parsePatchDiff(patch.patch, currentTexts), diffFields: [patch.field] };
}

function parseEdit(value: unknown): (Edit & { fields: string[] }) | undefined {
  if (!isJsonObject(value)) return undefined;
  for (const [oldField, newField] of EDIT_FIELDS) {
    const [before, after] = [value[oldField], value[newField]];
    if (typeof before === "string" && typeof after === "string") return { before, after, fields: [oldField, newField] };
  }
  return undefined;
}

function hasOnlyOldAndNewString(edit: object): boolean {
  return Object.values(edit).filter((value) => value !== false).length === 2;
}
