import { lstatSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { hasErrorCode } from "../../protocol/wire/errors.ts";
import { type ByteString, getParent, joinBytePath, toByteString } from "./git.ts";

export function getFileStats(root: string, path: ByteString): Stats | undefined {
  try {
    return lstatSync(joinBytePath(root, path), { throwIfNoEntry: false });
  } catch (error) {
    if (hasErrorCode(error, "ENOTDIR", "EACCES", "ELOOP", "ENAMETOOLONG")) return undefined;
    throw error;
  }
}

/** Returns a test of whether every ancestor of a path is a directory, and not a symlink to one. */
export function createAncestorCheck(root: string): (path: ByteString) => boolean {
  const results = new Map<ByteString, boolean>([["", true]]);
  const hasRealAncestors = (path: ByteString): boolean =>
    results.getOrInsertComputed(
      getParent(path),
      (parent) => hasRealAncestors(parent) && getFileStats(root, parent)?.isDirectory() === true,
    );
  return hasRealAncestors;
}
/**
 * On a case-insensitive file system, a rename from `a` to `A` must not count as two files: removing one removes both.
 */
export function isCaseInsensitive(root: string): boolean {
  const name = basename(root);
  const variant = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  const [stats, variantStats] = [name, variant].map((each) => getFileStats(dirname(root), toByteString(each)));
  return variant !== name && variantStats !== undefined && variantStats.ino === stats?.ino;
}
