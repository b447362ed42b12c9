// Parses one file of git's reftable format. Its index blocks and restart points are not used.
import { inflateSync } from "node:zlib";
import { readVarint } from "./varint.ts";

export interface ReflogEntry {
  /** The ref's value after the update. */
  id: string;
  message: string;
}

/** A null value deletes the record with the same key in an older table. */
export interface Reftable {
  /** Keyed by ref name. A value is an object id or `ref: TARGET`, as in a loose ref. */
  refs: Map<string, string | null>;
  /** Keyed by ref name, then by a key that sorts the newest entry first. */
  reflogs: Map<string, Map<string, ReflogEntry | null>>;
}

const HEADER_BYTES_BY_VERSION = [undefined, 24, 28];
/** The footer is the header, five 8-byte positions and a checksum. The fourth position locates the first log block. */
const FOOTER = { extraBytes: 44, logPositionOffset: 24 };
/** A type character and a 24-bit length. */
const BLOCK_HEADER_BYTES = 4;
const [REF_BLOCK, LOG_BLOCK] = Buffer.from("rg");
const VALUE_TYPE = { deletion: 0, peeledTag: 2, symbolicRef: 3 };
/** A log key is the ref name, a NUL byte and an 8-byte index. */
const LOG_KEY_SUFFIX_BYTES = 9;
const MAX_INFLATED_BYTES = 16 << 20;

/** Reads the records of one block. Keys are decoded as latin1, because shared prefix lengths count bytes. */
class RecordReader {
  readonly #records: Buffer;
  #offset = 0;
  #key = "";

  /** `block` starts with its first record, and ends with 3 bytes for each restart point and their 2-byte count. */
  constructor(block: Buffer) {
    this.#records = block.subarray(0, -2 - 3 * block.readUInt16BE(block.length - 2));
  }

  get hasRecord(): boolean {
    return this.#offset < this.#records.length;
  }

  readInteger(): number {
    const { value, end } = readVarint(this.#records, this.#offset);
    this.#offset = end;
    return value;
  }

  readString(byteCount: number, encoding: BufferEncoding): string {
    if (this.#offset + byteCount > this.#records.length) throw new RangeError("a reftable record exceeds its block");
    return this.#records.toString(encoding, this.#offset, (this.#offset += byteCount));
  }

  readSizedString(): string {
    return this.readString(this.readInteger(), "utf8");
  }

  readKey(): { key: string; valueType: number } {
    const prefixLength = this.readInteger();
    const suffixLengthAndType = this.readInteger();
    this.#key = this.#key.slice(0, prefixLength) + this.readString(suffixLengthAndType >>> 3, "latin1");
    return { key: this.#key, valueType: suffixLengthAndType & 7 };
  }
}

const decodeName = (key: string) => (/[^ -~]/.test(key) ? Buffer.from(key, "latin1").toString() : key);

function addRefRecords(reader: RecordReader, idBytes: number, { refs }: Reftable): void {
  while (reader.hasRecord) {
    const { key, valueType } = reader.readKey();
    reader.readInteger(); // The update index.
    if (valueType === VALUE_TYPE.deletion) refs.set(decodeName(key), null);
    else if (valueType === VALUE_TYPE.symbolicRef) refs.set(decodeName(key), `ref: ${reader.readSizedString()}`);
    else refs.set(decodeName(key), reader.readString(idBytes, "hex"));
    if (valueType === VALUE_TYPE.peeledTag) reader.readString(idBytes, "hex");
  }
}

function readReflogEntry(reader: RecordReader, idBytes: number): ReflogEntry | null {
  const id = reader.readString(2 * idBytes, "hex").slice(2 * idBytes);
  // Skip the committer's name, email address, time and time zone.
  reader.readSizedString();
  reader.readSizedString();
  reader.readInteger();
  reader.readString(2, "hex");
  const message = reader.readSizedString().trimEnd();
  // git marks an empty reflog with an entry that has no id and no message.
  return message === "" && /^0+$/.test(id) ? null : { id, message };
}

function addLogRecords(reader: RecordReader, idBytes: number, { reflogs }: Reftable): void {
  while (reader.hasRecord) {
    const { key, valueType } = reader.readKey();
    reflogs
      .getOrInsertComputed(decodeName(key.slice(0, -LOG_KEY_SUFFIX_BYTES)), () => new Map())
      .set(
        key.slice(-LOG_KEY_SUFFIX_BYTES),
        valueType === VALUE_TYPE.deletion ? null : readReflogEntry(reader, idBytes),
      );
  }
}

/** Throws if `bytes` is damaged, or has an unknown version. */
export function parseReftable(bytes: Buffer): Reftable {
  const headerBytes = HEADER_BYTES_BY_VERSION[bytes.readUInt8(4)] ?? 0;
  const footer = bytes.subarray(-headerBytes - FOOTER.extraBytes);
  if (headerBytes === 0 || footer.toString("latin1", 0, 4) !== "REFT") throw new Error("the reftable has no footer");
  const idBytes = bytes.toString("latin1", 24, headerBytes) === "s256" ? 32 : 20;
  const table: Reftable = { refs: new Map(), reflogs: new Map() };

  let offset = headerBytes;
  while (bytes[offset] === REF_BLOCK) {
    // The first block's length includes the file's header.
    const end = (offset === headerBytes ? 0 : offset) + bytes.readUIntBE(offset + 1, 3);
    addRefRecords(new RecordReader(bytes.subarray(offset + BLOCK_HEADER_BYTES, end)), idBytes, table);
    for (offset = end; bytes[offset] === 0;) offset++;
  }

  offset = Number(footer.readBigUInt64BE(headerBytes + FOOTER.logPositionOffset)) || headerBytes;
  for (let remainingBytes = MAX_INFLATED_BYTES; bytes[offset] === LOG_BLOCK;) {
    const compressed = bytes.subarray(offset + BLOCK_HEADER_BYTES);
    // The types of `inflateSync` omit the result that `info` selects.
    const { buffer, engine } = inflateSync(compressed, { info: true, maxOutputLength: remainingBytes }) as unknown as {
      buffer: Buffer;
      engine: { bytesWritten: number };
    };
    addLogRecords(new RecordReader(buffer), idBytes, table);
    remainingBytes -= buffer.length;
    offset += BLOCK_HEADER_BYTES + engine.bytesWritten;
  }
  return table;
}
