// Reads commits, trees and tags from a repository's loose objects and packs. Running git would block the daemon,
// and could execute programs that the repository configures.
import { constants, inflateSync } from "node:zlib";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { FileSystem } from "../file-system.ts";
import { joinPath } from "../lexical-paths.ts";
import { tryOrUndefined } from "../symlinks.ts";
import { readVarint } from "./varint.ts";

export interface GitObject {
  type: string;
  data: Buffer;
}

const MAX_OBJECT_BYTES = 8 << 20;
const MAX_CACHED_OBJECT_BYTES = 1 << 15;
const MAX_DELTA_DEPTH = 250;
const MAX_PACKS = 200;
const PACKED_TYPES = [undefined, "commit", "tree", "blob", "tag"];
const OFFSET_DELTA = 6;
const REFERENCE_DELTA = 7;
const PACK_HEADER_BYTES = 64;
const BLOCK_BYTES = 1 << 15;
const MAX_CACHED_BLOCKS = 512;
const INDEX_MAGIC = "ff744f6300000002";
const FANOUT_OFFSET = 8;
export const IDS_OFFSET = FANOUT_OFFSET + 256 * 4;
const LARGE_OFFSET_FLAG = 0x80000000;

/** Keyed by pack path and offset. Entries cannot become stale, because a pack's name is the hash of its content. */
const packedObjectCache = new BoundedCache<string, GitObject>(512);

/** `chunkSize` is the size of each output buffer that zlib allocates. */
const inflate = (bytes: Buffer, chunkSize = constants.Z_DEFAULT_CHUNK) =>
  inflateSync(bytes, { chunkSize, maxOutputLength: MAX_OBJECT_BYTES, finishFlush: constants.Z_SYNC_FLUSH });

/** See "Deltified representation" in gitformat-pack(5). */
function applyDelta(base: Buffer, delta: Buffer): Buffer {
  let position = 0;
  const readByte = () => delta.readUInt8(position++);
  const readSparseInteger = (mask: number, byteCount: number) => {
    let value = 0;
    for (let index = 0; index < byteCount; index++) if (mask & (1 << index)) value += readByte() * 256 ** index;
    return value;
  };
  // Skip the sizes of the base and of the result.
  for (let sizeCount = 0; sizeCount < 2;) if (readByte() < 0x80) sizeCount++;
  const chunks: Buffer[] = [];
  for (let byteCount = 0; position < delta.length; byteCount += chunks.at(-1)?.length ?? 0) {
    if (byteCount > MAX_OBJECT_BYTES) throw new RangeError("the delta's result exceeds MAX_OBJECT_BYTES");
    const instruction = readByte();
    if (instruction < 0x80) chunks.push(delta.subarray(position, (position += instruction)));
    else {
      const start = readSparseInteger(instruction, 4);
      chunks.push(base.subarray(start, start + (readSparseInteger(instruction >> 4, 3) || 0x10000)));
    }
  }
  return Buffer.concat(chunks);
}

export class ObjectStore {
  readonly #fileSystem: FileSystem;
  readonly #directories: string[];
  /** The paths of the packs, without `.pack` or `.idx`. */
  #packs: string[] | undefined;
  /** Blocks of `.pack` and `.idx` files, keyed by offset and path. */
  readonly #blocks = new BoundedCache<string, Buffer | undefined>(MAX_CACHED_BLOCKS);
  readonly idBytes: number;

  constructor(fileSystem: FileSystem, objectsDirectory: string, idBytes: number) {
    this.#fileSystem = fileSystem;
    this.idBytes = idBytes;
    const alternates = fileSystem.readText(joinPath(objectsDirectory, "info/alternates"))?.match(/^[^#\n].*/gm) ?? [];
    this.#directories = [
      objectsDirectory,
      ...alternates.slice(0, 8).map((path) => fileSystem.resolveRealPath(path, objectsDirectory)),
    ];
  }

  /** Undefined if the object is missing, damaged or too large. */
  readObject(id: string): GitObject | undefined {
    return tryOrUndefined(() => this.#readObject(id, 0));
  }

  /** Returns the full id of an object that starts with the hexadecimal `prefix`. */
  expandId(prefix: string): string | undefined {
    const fanout = prefix.slice(0, 2);
    const looseEntry = this.#directories
      .flatMap((directory) => this.#fileSystem.listEntries(joinPath(directory, fanout)) ?? [])
      .find(({ name }) => name.startsWith(prefix.slice(2)));
    return looseEntry ? fanout + looseEntry.name : tryOrUndefined(() => this.#findPacked(prefix)?.id);
  }

  #readObject(id: string, depth: number): GitObject | undefined {
    for (const directory of this.#directories) {
      const path = `${directory}/${id.slice(0, 2)}/${id.slice(2)}`;
      const compressed = this.#fileSystem.readByteRange(path, 0, MAX_OBJECT_BYTES);
      if (!compressed) continue;
      const bytes = inflate(compressed);
      return { type: bytes.toString("latin1", 0, bytes.indexOf(" ")), data: bytes.subarray(bytes.indexOf(0) + 1) };
    }
    const location = this.#findPacked(id);
    return location && this.#readPacked(location.pack, location.offset, depth);
  }

  /** Reads through `#blocks`, because commits are small and adjacent, and each file read costs four system calls. */
  #readPackRange(path: string, offset: number, length: number): Buffer | undefined {
    const start = offset % BLOCK_BYTES;
    if (start + length > BLOCK_BYTES) return this.#fileSystem.readByteRange(path, offset, length);
    const readBlock = () => this.#fileSystem.readByteRange(path, offset - start, BLOCK_BYTES);
    return this.#blocks.getOrCompute(`${offset - start} ${path}`, readBlock)?.subarray(start, start + length);
  }

  #findPacked(prefix: string): { id: string; pack: string; offset: number } | undefined {
    this.#packs ??= this.#directories
      .flatMap((directory) =>
        (this.#fileSystem.listEntries(joinPath(directory, "pack")) ?? [])
          .filter(({ name }) => name.endsWith(".idx"))
          .map(({ name }) => `${directory}/pack/${name.slice(0, -4)}`),
      )
      .slice(0, MAX_PACKS);
    for (const pack of this.#packs) {
      const entry = this.#searchPackIndex(`${pack}.idx`, prefix);
      if (entry) return { ...entry, pack };
    }
    return undefined;
  }

  #searchPackIndex(path: string, prefix: string): { id: string; offset: number } | undefined {
    const { idBytes } = this;
    const readRange = (offset: number, length: number) => this.#readPackRange(path, offset, length) ?? Buffer.alloc(0);
    const header = readRange(0, IDS_OFFSET);
    if (header.toString("hex", 0, FANOUT_OFFSET) !== INDEX_MAGIC) return undefined;
    const countIdsUpTo = (byte: number) => (byte < 0 ? 0 : header.readUInt32BE(FANOUT_OFFSET + 4 * byte));
    const firstByte = Number.parseInt(prefix.slice(0, 2), 16);
    const firstIndex = countIdsUpTo(firstByte - 1);
    const ids = readRange(IDS_OFFSET + firstIndex * idBytes, (countIdsUpTo(firstByte) - firstIndex) * idBytes);
    const prefixBytes = Buffer.from(prefix, "hex");
    for (let start = ids.indexOf(prefixBytes); start >= 0; start = ids.indexOf(prefixBytes, start + 1)) {
      const id = ids.toString("hex", start, start + idBytes);
      if (start % idBytes !== 0 || !id.startsWith(prefix)) continue;
      const objectCount = countIdsUpTo(255);
      const offsetsStart = IDS_OFFSET + objectCount * (idBytes + 4);
      const offset = readRange(offsetsStart + 4 * (firstIndex + start / idBytes), 4).readUInt32BE();
      if (offset < LARGE_OFFSET_FLAG) return { id, offset };
      const largeOffset = readRange(offsetsStart + 4 * objectCount + 8 * (offset - LARGE_OFFSET_FLAG), 8);
      return { id, offset: Number(largeOffset.readBigUInt64BE()) };
    }
    return undefined;
  }

  #readPacked(pack: string, offset: number, depth: number): GitObject | undefined {
    const key = `${offset} ${pack}`;
    const object = packedObjectCache.get(key) ?? this.#decodePacked(pack, offset, depth);
    if (object && object.data.length <= MAX_CACHED_OBJECT_BYTES) packedObjectCache.set(key, object);
    return object;
  }

  #decodePacked(pack: string, offset: number, depth: number): GitObject | undefined {
    const header = this.#readPackRange(`${pack}.pack`, offset, PACK_HEADER_BYTES);
    if (!header || depth > MAX_DELTA_DEPTH) return undefined;
    let position = 0;
    let byte = header.readUInt8(position++);
    const typeCode = (byte >> 4) & 7;
    let size = byte & 0xf;
    for (let shift = 4; byte & 0x80; shift += 7) size += ((byte = header.readUInt8(position++)) & 0x7f) * 2 ** shift;
    if (size > MAX_OBJECT_BYTES) return undefined;
    let base: GitObject | undefined;
    if (typeCode === OFFSET_DELTA) {
      const distance = readVarint(header, position);
      position = distance.end;
      base = this.#readPacked(pack, offset - distance.value, depth + 1);
    } else if (typeCode === REFERENCE_DELTA)
      base = this.#readObject(header.toString("hex", position, (position += this.idBytes)), depth + 1);
    const type = base?.type ?? PACKED_TYPES[typeCode];
    // The compressed size is not stored. Deflate adds at most an eighth, and inflation stops at the end of its stream.
    const compressed = this.#readPackRange(`${pack}.pack`, offset + position, size + (size >> 3) + 128);
    const data = compressed && inflate(compressed, size + constants.Z_MIN_CHUNK);
    if (type === undefined || data?.length !== size) return undefined;
    return { type, data: base ? applyDelta(base.data, data) : data };
  }
}
