// Reads the files that a pending call overwrites or deletes.
// Invariant: the content of a secret file, or of a file that matches an ask or deny Read rule, is never returned.
import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { ReasonCode } from "../../../protocol/decision.ts";
import type { ReplacedFile } from "../../../protocol/methods/prompts.ts";
import { hasErrorCode } from "../../../protocol/wire/errors.ts";
import { findFileWrite, findPatch } from "../../text/file-write.ts";
import { parsePatchPaths } from "../../text/patch.ts";
import { evaluateCallAsync } from "../evaluate.ts";
import type { PendingPrompt } from "./pending-prompt.ts";

/** The limit for all files of one call. */
export const MAX_REPLACED_BYTES = 5 * 1024 * 1024;
const UNRESTRICTED_CODES: readonly ReasonCode[] = ["no-rule", "safe-zone", "allow-rule", "plan-file"];

export async function readReplacedFiles(prompt: PendingPrompt): Promise<ReplacedFile[]> {
  const { input } = prompt.call;
  const fileWrite = findFileWrite(input);
  const paths = fileWrite ? [fileWrite.path] : parsePatchPaths(findPatch(input)?.patch ?? "").replaced;
  const files: ReplacedFile[] = [];
  let remainingBytes = MAX_REPLACED_BYTES;
  for (const path of new Set(paths)) {
    const content = await readContent(prompt, path, remainingBytes).catch((error: unknown) =>
      hasErrorCode(error, "ENOENT") ? {} : { withheld: "unreadable" as const },
    );
    const file: ReplacedFile = { path, ...content };
    remainingBytes -= Buffer.byteLength(file.text ?? "");
    files.push(file);
  }
  return files;
}

async function readContent(
  { call, snapshot }: PendingPrompt,
  path: string,
  maxBytes: number,
): Promise<Omit<ReplacedFile, "path">> {
  const expandedPath = path.replace(/^~(?=\/)/, () => snapshot.home);
  const absolutePath = resolve(snapshot.cwd, call.cwd ?? "", expandedPath);
  const stats = await stat(absolutePath);
  if (!stats.isFile()) return { withheld: "unreadable" };
  const readCall = { toolName: "Read", input: { file_path: absolutePath } };
  const { reason } = await evaluateCallAsync(readCall, { ...snapshot, mode: "default" });
  if (!UNRESTRICTED_CODES.includes(reason.code)) return { withheld: "secret" };
  if (stats.size > maxBytes) return { withheld: "too-large" };
  const bytes = await readFile(absolutePath);
  return isUtf8(bytes) && !bytes.includes(0) ? { text: bytes.toString() } : { withheld: "binary" };
}
