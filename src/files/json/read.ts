import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";

export const MAX_FILE_BYTES = 2 * 1024 * 1024;

/** A file error with a user-facing message. */
export class FileError extends Error {
  readonly file: string;
  readonly problem: string;
  readonly line: number | undefined;

  constructor(file: string, problem: string, line?: number) {
    super(`${file}${line === undefined ? "" : `:${line}`}: ${problem}`);
    this.file = file;
    this.problem = problem;
    this.line = line;
  }
}

const ERROR_DESCRIPTIONS = new Map([
  ["ENOSPC", "the disk is full"],
  ["EDQUOT", "the disk quota is used up"],
  ["EFBIG", "the limit on file size is reached"],
  ["EROFS", "the file system is read-only"],
  ["EACCES", "permission is denied"],
  ["EPERM", "permission is denied"],
  ["ELOOP", "its symbolic links form a loop"],
  ["ENOTDIR", "a part of its path is not a directory"],
  ["EEXIST", "a part of its path is not a directory"],
]);

export function getErrorCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

export function toFileError(error: unknown, file: string, action: "read" | "saved"): FileError {
  if (error instanceof FileError) return error;
  const cause = ERROR_DESCRIPTIONS.get(getErrorCode(error)) ?? getErrorMessage(error);
  return new FileError(file, `cannot be ${action}: ${cause}`);
}

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/**
 * Returns the content of `file`, including any byte-order mark, or undefined if it does not exist. Throws a FileError.
 */
export function readText(file: string): string | undefined {
  let descriptor: number | undefined;
  try {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new FileError(file, "is not a regular file");
    assertFileSize(file, stats.size);
    return utf8.decode(readFileSync(descriptor));
  } catch (error) {
    const code = getErrorCode(error);
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") throw new FileError(file, "is not UTF-8 text; save it as UTF-8");
    throw toFileError(error, file, "read");
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function assertFileSize(file: string, bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new FileError(file, `is over the limit of ${MAX_FILE_BYTES / 1024 / 1024} MiB`);
}
