// All edits to JSON files, permd's or an agent's, go through this module. An edit applies to the file's current
// content, under a lock. A file that does not parse is never overwritten.
import { constants, type Stats } from "node:fs";
import { access, mkdir, rename, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { yieldToEventLoop } from "../../util/scheduler.ts";
import { resolveRealPath } from "../paths.ts";
import { parseObject } from "./document.ts";
import { type LockFile, withLock } from "./lock.ts";
import { assertFileSize, FileError, getErrorCode, readText, toFileError } from "./read.ts";

/** How long an editor may leave a file empty or missing while it saves. */
export const EDITOR_SAVE_GRACE_MS = 1000;
const MAX_ATTEMPTS = 20;

type TextTransform = (text: string) => string | Promise<string>;

/**
 * Replaces the content of `file` (empty if missing) with the result of `transform`; see `text-edits.ts`. `transform`
 * may be called more than once. Symlinks, mode and owner are preserved. Resolves to whether the content changed;
 * rejects with a FileError.
 */
export async function editJsonFile(file: string, transform: TextTransform): Promise<boolean> {
  try {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const target = resolveRealPath(file);
      await mkdir(dirname(target), { recursive: true });
      const outcome = await withLock(target, (lockFile) => tryReplaceFile(file, target, lockFile, transform));
      if (outcome !== "conflict") return outcome === "saved";
      await sleep(EDITOR_SAVE_GRACE_MS / 10);
    }
    throw new FileError(file, "cannot be saved: another program keeps changing it");
  } catch (error) {
    throw toFileError(error, file, "saved");
  }
}

async function tryReplaceFile(file: string, target: string, lockFile: LockFile, transform: TextTransform) {
  const originalText = readText(file);
  const stats = originalText === undefined ? undefined : await stat(target).catch(() => undefined);
  if (originalText === "" && stats && Math.abs(Date.now() - stats.mtimeMs) < EDITOR_SAVE_GRACE_MS) return "conflict";
  parseObject(file, originalText ?? "");
  // Yield between steps, because each one parses a possibly large file.
  await yieldToEventLoop();
  const updatedText = await transform(originalText ?? "");
  if (updatedText === (originalText ?? "")) return "unchanged";
  assertFileSize(file, Buffer.byteLength(updatedText));
  await yieldToEventLoop();
  parseObject(file, updatedText);

  if (stats) await copyOwnerAndMode(target, stats, lockFile);
  await lockFile.handle.writeFile(updatedText);
  await lockFile.handle.sync();
  // Detect concurrent writes by editors, which do not acquire the lock.
  if (readText(file) !== originalText) return "conflict";
  try {
    await rename(lockFile.path, target);
    return "saved";
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return "conflict";
    throw error;
  }
}

async function copyOwnerAndMode(target: string, { mode, uid, gid }: Stats, { handle }: LockFile): Promise<void> {
  // Check write access, because `rename` would silently replace a read-only file.
  await access(target, constants.W_OK);
  // Only root may change the owner. For other users `chown` fails and they become the owner, as with an editor.
  await handle.chown(uid, gid).catch(() => {});
  await handle.chmod(mode & 0o7777);
}
