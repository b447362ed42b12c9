// Applies the file changes of an undo plan.
// Invariant: all content is extracted before the project is changed, and each file is replaced by a rename. An
// interrupted undo therefore leaves every file complete, and can be completed by repeating it.
import { chmod, copyFile, mkdir, readlink, rename, rm, rmdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { hasErrorCode } from "../../protocol/wire/errors.ts";
import { getFileStats } from "./file-stats.ts";
import type { Project } from "./capture.ts";
import { type FileChange, SYMLINK_MODE, type TreeEntry } from "./compare.ts";
import { type ByteString, getParent, joinBytePath, joinRecords, runGit } from "./git.ts";
import { createRandomName } from "./store.ts";

interface ExtractedFile {
  path: ByteString;
  entry: TreeEntry;
  extractedPath: string;
}

/** Writes the checkpoint's version of each changed file to `directory`, under a numeric name. */
export async function extractFiles(
  { store }: Project,
  changes: FileChange[],
  directory: string,
): Promise<ExtractedFile[]> {
  const files = changes.flatMap(({ path, target }, index) =>
    target ? [{ path, entry: target, name: String(index).padStart(9, "0") }] : [],
  );
  if (files.length === 0) return [];
  const git = { ...store.git, workTree: directory, indexFile: join(directory, "index") };
  const input = joinRecords(files.map(({ entry, name }) => `${entry.gitMode} ${entry.objectId}\t${name}`));
  await runGit(git, ["update-index", "-z", "--index-info"], { input });
  await runGit(git, ["checkout-index", "--all"]);
  return files.map(({ path, entry, name }) => ({ path, entry, extractedPath: join(directory, name) }));
}

export async function restoreFiles(root: string, changes: FileChange[], files: ExtractedFile[]): Promise<void> {
  for (const { path, target } of changes) {
    if (target) continue;
    await rm(joinBytePath(root, path), { force: true });
    await removeEmptyAncestors(root, path);
  }
  for (const file of files) {
    const destination = joinBytePath(root, file.path);
    await mkdir(joinBytePath(root, getParent(file.path)), { recursive: true });
    // The plan has verified that a directory at `destination` contains no file.
    if (getFileStats(root, file.path)?.isDirectory()) await rm(destination, { recursive: true });
    if (file.entry.gitMode !== SYMLINK_MODE) await chmod(file.extractedPath, file.entry.mode);
    await rename(file.extractedPath, destination).catch((error: unknown) => {
      if (!hasErrorCode(error, "EXDEV")) throw error;
      return copyAcrossDevices(root, file);
    });
  }
}

async function removeEmptyAncestors(root: string, path: ByteString): Promise<void> {
  try {
    for (let parent = getParent(path); parent !== ""; parent = getParent(parent))
      await rmdir(joinBytePath(root, parent));
  } catch {
    // The first directory that is not empty ends the loop.
  }
}

async function copyAcrossDevices(root: string, { path, entry, extractedPath }: ExtractedFile): Promise<void> {
  const temporaryPath = joinBytePath(root, `${getParent(path)}/.permd-undo-${createRandomName()}`);
  try {
    if (entry.gitMode === SYMLINK_MODE) await symlink(await readlink(extractedPath, "buffer"), temporaryPath);
    else await copyFile(extractedPath, temporaryPath);
    await rename(temporaryPath, joinBytePath(root, path));
  } finally {
    await rm(temporaryPath, { force: true });
  }
}
