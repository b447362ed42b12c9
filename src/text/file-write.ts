// Finds the file contents that a tool's input replaces. Agents give these fields different names.
import type { JsonObject } from "./json.ts";

const PATH_FIELDS = ["file_path", "filePath", "path"];
const CONTENT_FIELDS = ["content", "file_text", "contents"];
const PATCH_FIELDS = ["patch", "patchText", "command", "input"];

const findStringField = (input: JsonObject, names: string[]) => names.find((name) => typeof input[name] === "string");

/** Describes a write of a whole file. `field` is the name of the input field that contains `content`. */
export function findFileWrite(input: JsonObject): { path: string; content: string; field: string } | undefined {
  const [pathField, field] = [findStringField(input, PATH_FIELDS), findStringField(input, CONTENT_FIELDS)];
  return pathField && field ? { path: String(input[pathField]), content: String(input[field]), field } : undefined;
}

export function findPatch(input: JsonObject): { patch: string; field: string } | undefined {
  for (const field of PATCH_FIELDS) {
    const patch = input[field];
    if (typeof patch === "string" && (field.startsWith("patch") || patch.startsWith("*** Begin Patch")))
      return { patch, field };
  }
  return undefined;
}
