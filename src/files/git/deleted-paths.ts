// Finds the paths that `git ls-files` prints although they are deleted from the work tree.
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { FileSystem } from "../file-system.ts";
import { getRelativePath, isWithin, joinPath } from "../lexical-paths.ts";
import type { GitIndex } from "./index-file.ts";
import { findRepository } from "./repository.ts";

/** Names that a shell or `xargs` may split or expand into other paths, or that a program may parse as a flag. */
const AMBIGUOUS_NAME = /^[-@+]|[\s"'\\*?[]/;
const ITEMS_PER_YIELD = 100;

const ambiguousPathCache = new WeakMap<GitIndex, string[]>();

function* listAmbiguousPaths(gitIndex: GitIndex): CooperativeTask<string[]> {
  const paths: string[] = [];
  const directories = [{ prefix: "", children: gitIndex.root.children, isAmbiguous: false }];
  // The loop also visits the directories that it appends.
  for (const [index, directory] of directories.entries()) {
    for (const [name, { children }] of directory.children ?? []) {
      const isAmbiguous = directory.isAmbiguous || AMBIGUOUS_NAME.test(name);
      if (children) directories.push({ prefix: `${directory.prefix}${name}/`, children, isAmbiguous });
      else if (isAmbiguous) paths.push(directory.prefix + name);
    }
    if ((index + 1) % ITEMS_PER_YIELD === 0) yield;
  }
  ambiguousPathCache.set(gitIndex, paths);
  return paths;
}

/**
 * Returns the index entries below `realDirectory`, relative to it, that have an ambiguous name and are not on the disk.
 * Undefined if the index cannot be read.
 */
export function* listDeletedAmbiguousPaths(
  fileSystem: FileSystem,
  realDirectory: string,
): CooperativeTask<string[] | undefined> {
  const { root, gitDirectory = "" } = findRepository(fileSystem, realDirectory) ?? {};
  if (root === undefined) return [];
  const gitIndex = fileSystem.readGitIndex(joinPath(gitDirectory, "index"));
  if (!gitIndex) return gitIndex === null ? undefined : [];
  const deletedPaths: string[] = [];
  for (const [index, path] of (ambiguousPathCache.get(gitIndex) ?? (yield* listAmbiguousPaths(gitIndex))).entries()) {
    const realPath = joinPath(root, path);
    if (isWithin(realPath, realDirectory) && !/^(?:file|link)$/.test(fileSystem.getType(realPath) ?? ""))
      deletedPaths.push(getRelativePath(realDirectory, realPath));
    if ((index + 1) % ITEMS_PER_YIELD === 0) yield;
  }
  return deletedPaths;
}
