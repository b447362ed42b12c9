// The location of the audit log, and the fields that every writer adds to its lines.
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { PERMD_DIRECTORY_NAME } from "./permd-directory.ts";
import { RotatingFile } from "./rotating-file.ts";
import { tryOrUndefined } from "./symlinks.ts";

export const AUDIT_FORMAT_VERSION = 1 as const;

export function getLogDirectory(home: string): string {
  return join(home, PERMD_DIRECTORY_NAME, "log");
}

export function openAuditFile(home: string): RotatingFile {
  return new RotatingFile(join(getLogDirectory(home), "audit.jsonl"));
}

/** `user` is the user name, or the uid if no account has that uid. */
export function getWriterIdentity(): { user: string; host: string } {
  return { user: tryOrUndefined(() => userInfo().username) ?? String(process.getuid?.()), host: hostname() };
}
