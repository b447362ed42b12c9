// Small files next to the socket that pass state from one daemon to its clients and its successor.
// Invariant: a record that another user could have written is never used.
import { lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { isOwnedByCurrentUser } from "./socket.ts";

/**
 * `policy`: the `--policy` path.
 * `home`: the home directory.
 * `pid`: the process that listens on the socket.
 * `approver`: present while an approver is connected.
 */
const RECORD_NAMES = ["policy", "home", "pid", "approver"] as const;
type RecordName = (typeof RECORD_NAMES)[number];

const getHeader = (name: RecordName) => `permd-${name} 1\n`;

export const listRecordPaths = (socket: string) => RECORD_NAMES.map((name) => `${socket}.${name}`);

/** Returns undefined if there is no record, and an empty string if it is invalid. */
export function readRecord(socket: string, name: RecordName): string | undefined {
  const path = `${socket}.${name}`;
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const text = stats.isFile() && isOwnedByCurrentUser(stats) ? readFileSync(path, "utf8") : "";
  return text.startsWith(getHeader(name)) ? text.slice(getHeader(name).length) : "";
}

/** An undefined `value` deletes the record. */
export function writeRecord(socket: string, name: RecordName, value: string | undefined): void {
  const path = `${socket}.${name}`;
  if (value === undefined) return rmSync(path, { force: true });
  const temporaryPath = `${path}.${process.pid}`;
  rmSync(temporaryPath, { force: true });
  writeFileSync(temporaryPath, getHeader(name) + value, { flag: "wx", mode: 0o600 });
  renameSync(temporaryPath, path);
}
