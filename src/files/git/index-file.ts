// Parses a git index. See gitformat-index(5).
import { readVarint } from "./varint.ts";

/** A file or directory of a tree or of the index. */
export interface TreeEntry {
  mode: number;
  /** Undefined for a conflict, and for a directory of the index that has changed since its tree was last written. */
  id: string | undefined;
  /** Set for a directory of the index. The children of any other directory are stored in the tree object `id`. */
  children?: Map<string, TreeEntry>;
  skipsWorkTree?: boolean;
  /** For a file of the index: its stat data when it last had this content. `size` is truncated to 32 bits. */
  size?: number;
  mtimeMs?: number;
}

export interface GitIndex {
  root: TreeEntry;
  /** The regular files, by path. */
  files: Map<string, TreeEntry>;
}

export const DIRECTORY_MODE = 0o040000;
const FILE_TYPE_MASK = 0o170000;
const REGULAR_FILE_MODE = 0o100000;
const SYMLINK_MODE = 0o120000;
const STAGE_MASK = 0x3000;
const SKIP_WORK_TREE_FLAG = 0x4000;
const GITLINK_MODE = 0o160000;
const GITLINK_MODE_BYTES = Buffer.from([0, 0, 0xe0, 0]);
const HEADER_BYTES = 12;
const MTIME_OFFSET = 8;
const MODE_OFFSET = 24;
const SIZE_OFFSET = 36;
const STAT_BYTES = 40;
const EXTENDED_FLAG = 0x4000;
const NAME_LENGTH_MASK = 0xfff;
/**
 * SHA-1 and SHA-256. The index does not record its hash algorithm, but the name lengths are consistent with only one.
 */
const OBJECT_ID_SIZES = [20, 32];

export const isRegularFile = (entry: TreeEntry | undefined) =>
  ((entry?.mode ?? 0) & FILE_TYPE_MASK) === REGULAR_FILE_MODE;

export const isSymlink = (entry: TreeEntry | undefined) => entry?.mode === SYMLINK_MODE;

interface ParsedIndex {
  entries: [path: string, entry: TreeEntry][];
  idBytes: number;
  extensionsOffset: number;
}

function parseEntries(index: Buffer, shouldKeep: (mode: number) => boolean): ParsedIndex | null {
  return OBJECT_ID_SIZES.reduce<ParsedIndex | null>(
    (parsed, idBytes) => parsed ?? parseIndexEntries(index, idBytes, shouldKeep),
    null,
  );
}

/** Returns the paths of the nested repositories, or null if `index` cannot be parsed. */
export function parseGitlinks(index: Buffer): string[] | null {
  if (!index.includes(GITLINK_MODE_BYTES)) return [];
  return parseEntries(index, (mode) => mode === GITLINK_MODE)?.entries.map(([path]) => path) ?? null;
}

/** Returns null if `index` cannot be parsed, or is split. */
export function parseGitIndex(index: Buffer): GitIndex | null {
  const parsed = parseEntries(index, () => true);
  if (!parsed) return null;
  const root = createDirectory();
  for (const [path, entry] of parsed.entries) {
    // A sparse index has entries for whole directories, with a trailing slash.
    const names = path.split("/").filter(Boolean);
    const name = names.pop() ?? "";
    let directory: TreeEntry | undefined = root;
    for (const parentName of names) directory = directory?.children?.getOrInsertComputed(parentName, createDirectory);
    directory?.children?.set(name, entry);
  }
  for (let start = parsed.extensionsOffset; start + 8 + parsed.idBytes <= index.length;) {
    const signature = index.toString("latin1", start, start + 4);
    const data = index.subarray(start + 8, (start += 8 + index.readUInt32BE(start + 4)));
    if (signature === "link") return null;
    if (signature === "TREE") applyCachedTree(data, 0, parsed.idBytes, () => root);
  }
  return { root, files: new Map(parsed.entries.filter(([, entry]) => isRegularFile(entry))) };
}

function createDirectory(): TreeEntry {
  return { mode: DIRECTORY_MODE, id: undefined, children: new Map() };
}

/** Sets the ids of unchanged directories, so that a comparison skips them. Returns the end offset of the record. */
function applyCachedTree(
  data: Buffer,
  start: number,
  idBytes: number,
  getDirectory: (name: string) => TreeEntry | undefined,
): number {
  const nameEnd = data.indexOf(0, start);
  let end = data.indexOf("\n", nameEnd) + 1;
  if (nameEnd < 0 || end === 0) throw new RangeError("the TREE extension of the index is truncated");
  const [entryCount = -1, subtreeCount = 0] = data
    .toString("latin1", nameEnd + 1, end)
    .split(" ")
    .map(Number);
  const directory = getDirectory(data.toString("utf8", start, nameEnd));
  const id = entryCount < 0 ? undefined : data.toString("hex", end, (end += idBytes));
  if (directory?.children) directory.id = id;
  for (let count = 0; count < subtreeCount; count++)
    end = applyCachedTree(data, end, idBytes, (name) => directory?.children?.get(name));
  return end;
}

function parseIndexEntries(index: Buffer, idBytes: number, shouldKeep: (mode: number) => boolean): ParsedIndex | null {
  if (index.length < HEADER_BYTES) return null;
  const isCompressed = index.readUInt32BE(4) === 4;
  const entries: ParsedIndex["entries"] = [];
  let name = "";
  let start = HEADER_BYTES;
  for (let remainingCount = index.readUInt32BE(8); remainingCount > 0; remainingCount--) {
    const flagsOffset = start + STAT_BYTES + idBytes;
    if (flagsOffset + 2 > index.length) return null;
    const flags = index.readUInt16BE(flagsOffset);
    let nameOffset = flagsOffset + (flags & EXTENDED_FLAG ? 4 : 2);
    // Version 4 uses prefix compression: a name starts with the number of bytes to strip from the previous name.
    let stripLength = name.length;
    if (isCompressed) ({ value: stripLength, end: nameOffset } = readVarint(index, nameOffset));
    const end = index.indexOf(0, nameOffset);
    if (end < 0) return null;
    name = name.slice(0, name.length - stripLength) + index.toString("latin1", nameOffset, end);
    if (Math.min(name.length, NAME_LENGTH_MASK) !== (flags & NAME_LENGTH_MASK)) return null;
    const mode = index.readUInt32BE(start + MODE_OFFSET);
    if (shouldKeep(mode)) {
      const id = flags & STAGE_MASK ? undefined : index.toString("hex", start + STAT_BYTES, flagsOffset);
      const skipsWorkTree =
        (flags & EXTENDED_FLAG) !== 0 && (index.readUInt16BE(flagsOffset + 2) & SKIP_WORK_TREE_FLAG) !== 0;
      const size = index.readUInt32BE(start + SIZE_OFFSET);
      const mtimeMs =
        index.readUInt32BE(start + MTIME_OFFSET) * 1000 + index.readUInt32BE(start + MTIME_OFFSET + 4) / 1e6;
      entries.push([Buffer.from(name, "latin1").toString(), { mode, id, skipsWorkTree, size, mtimeMs }]);
    }
    start = isCompressed ? end + 1 : start + ((end - start + 8) & ~7);
  }
  return { entries, idBytes, extensionsOffset: start };
}
