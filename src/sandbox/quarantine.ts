// Stores the protected paths that appeared during a sandboxed command, since the user may have created them.
// Invariant: a path is removed from the project only after its quarantine copy is complete. No copy is ever deleted.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import type { QuarantinedPath } from "../../protocol/sandbox.ts";
import { getBasename } from "../files/lexical-paths.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { getSandboxStateDirectory } from "./cache-directory.ts";

const MAX_LISTED_PATHS = 100;
/** The file with this suffix next to an entry's directory contains the original path. */
const ORIGIN_SUFFIX = ".origin";

const getQuarantineDirectory = (home: string) => `${getSandboxStateDirectory(home)}/quarantine`;

/** A partial copy must not be listed, because the user might move it back over the original. */
function copyOrCleanUp(path: string, destination: string): void {
  try {
    cpSync(path, destination, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  } catch (error) {
    rmSync(destination, { recursive: true, force: true });
    throw error;
  }
}

/** Returns the new path. If `path` can be copied but not removed, all or part of the original remains. */
export function moveToQuarantine(path: string, home: string): string {
  const quarantine = getQuarantineDirectory(home);
  mkdirSync(quarantine, { recursive: true, mode: 0o700 });
  const directory = mkdtempSync(`${quarantine}/${new Date().toISOString().slice(0, 19).replaceAll(":", "")}-`);
  const destination = `${directory}/${getBasename(path)}`;
  try {
    renameSync(path, destination);
  } catch {
    // The project is on another file system.
    copyOrCleanUp(path, destination);
    tryOrUndefined(() => rmSync(path, { recursive: true }));
  }
  tryOrUndefined(() => writeFileSync(directory + ORIGIN_SUFFIX, path));
  return destination;
}

/** Newest first. */
export function listQuarantinedPaths(home: string): QuarantinedPath[] {
  const quarantine = getQuarantineDirectory(home);
  const listPaths = (directory: string) =>
    (tryOrUndefined(() => readdirSync(directory)) ?? []).map((name) => `${directory}/${name}`);
  const readOrigin = (directory: string) => tryOrUndefined(() => readFileSync(directory + ORIGIN_SUFFIX, "utf8"));
  return listPaths(quarantine)
    .toSorted()
    .toReversed()
    .values()
    .flatMap((directory) => listPaths(directory).map((path) => ({ path, origin: readOrigin(directory) })))
    .take(MAX_LISTED_PATHS)
    .toArray();
}
