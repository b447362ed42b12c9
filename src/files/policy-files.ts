// Where the system policy is, how its files are ordered and hashed, and who can modify them.
import { createHash } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { getErrorCode, toFileError } from "./json/read.ts";
import { tryOrUndefined } from "./symlinks.ts";

export const SYSTEM_POLICY_FILE = "/etc/permd/settings.json";
export const SYSTEM_DROP_IN_DIRECTORY = "/etc/permd/settings.d";

const [GROUP_WRITE_BIT, OTHER_WRITE_BIT, STICKY_BIT] = [0o020, 0o002, 0o1000];

/** Lists the `*.json` files in `directory`, sorted by name. Throws a FileError if it exists but cannot be listed. */
export function listDropInFiles(directory: string): string[] {
  try {
    const names = readdirSync(directory).filter((name) => /^[^.].*\.json$/is.test(name));
    return names.sort().map((name) => join(directory, name));
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return [];
    throw toFileError(error, directory, "read");
  }
}

/** Equals `cat FILE... | sha256sum`. Returns undefined if there is no text. */
export function hashPolicyTexts(texts: readonly (string | undefined)[]): string | undefined {
  return texts.some((text) => text !== undefined)
    ? createHash("sha256").update(texts.join("")).digest("hex")
    : undefined;
}

interface WriteAccessOptions {
  /** A user besides root who may own `path`. */
  trustedUid?: number | undefined;
  /** Others may add entries to a sticky directory, as long as they cannot replace existing ones. */
  allowsStickyDirectory?: boolean;
}

/** Describes how an untrusted user can modify `path`. Returns undefined if none can, or if `path` is missing. */
export function describeWriteAccess(
  path: string,
  { trustedUid, allowsStickyDirectory }: WriteAccessOptions = {},
): string | undefined {
  const stats = tryOrUndefined(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  const { uid, gid, mode } = stats;
  // In a user namespace, root's files have the overflow uid, so also trust the owner of `/`.
  if (uid !== 0 && uid !== trustedUid && uid !== statSync("/").uid) return `${path} belongs to uid ${uid}`;
  if (allowsStickyDirectory && stats.isDirectory() && mode & STICKY_BIT) return undefined;
  if (mode & OTHER_WRITE_BIT) return `${path} is writable by every user`;
  // Accept write access for the user's private group: systems with such groups default to a umask of 002.
  const isPrivateGroup = uid !== 0 && uid === trustedUid && gid === uid;
  return mode & GROUP_WRITE_BIT && !isPrivateGroup ? `${path} is writable by group ${gid}` : undefined;
}
