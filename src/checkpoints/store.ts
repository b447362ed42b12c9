// The private store of one project: a bare git repository for file contents, and one JSON record per checkpoint.
// Invariants: every file appears by an atomic rename, and a record is written after the files it refers to. A killed
// process or a full disk therefore leaves only unreferenced files, and two processes need no lock.
import { hash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hasErrorCode } from "../../protocol/wire/errors.ts";
import type { GitContext } from "./git.ts";
import type { CaptureCache, CheckpointRecord } from "./state.ts";

/** The format version is a directory, so that two versions of permd never read each other's files. */
const FORMAT_DIRECTORY = "v1";
const SUBDIRECTORIES = ["objects", "refs", "info", "records", "attachments", "temporary"];
const INITIAL_FILES = {
  config:
    "[core]\nrepositoryformatversion = 0\ncompression = 1\nprotectNTFS = false\n[index]\nversion = 4\nskipHash = true\n",
  // Overrides the project's .gitattributes, so that the stored bytes are the file's.
  "info/attributes": "* -text -eol -filter -ident -working-tree-encoding !diff\n",
  // The home directory, or the target of a symlinked ~/.permd, may be in a repository.
  ".gitignore": "*\n",
  // Written last: it marks the store as complete.
  HEAD: "ref: refs/heads/unused\n",
};
const CACHE_FILE = "cache.json";

export const createRandomName = (): string => randomBytes(4).toString("hex");
export const getStoresDirectory = (checkpointDirectory: string): string => join(checkpointDirectory, FORMAT_DIRECTORY);
export const getStoreDirectory = (checkpointDirectory: string, root: string): string =>
  join(getStoresDirectory(checkpointDirectory), hash("sha256", root).slice(0, 32));

export async function listDirectory(directory: string): Promise<string[]> {
  return readdir(directory).catch((error: unknown) => {
    if (hasErrorCode(error, "ENOENT", "ENOTDIR")) return [];
    throw error;
  });
}

export class Store {
  readonly directory: string;
  readonly git: GitContext;

  constructor(directory: string) {
    this.directory = directory;
    this.git = { gitDirectory: directory };
  }

  getPath(...segments: string[]): string {
    return join(this.directory, ...segments);
  }

  createTemporaryPath(): string {
    return this.getPath("temporary", createRandomName());
  }

  async initialize(): Promise<void> {
    if (existsSync(this.getPath("HEAD"))) return;
    await mkdir(dirname(this.directory), { recursive: true, mode: 0o700 });
    for (const name of SUBDIRECTORIES) await mkdir(this.getPath(name), { recursive: true, mode: 0o700 });
    for (const [name, content] of Object.entries(INITIAL_FILES)) await this.saveFile(name, content);
  }

  async saveFile(name: string, content: string | Buffer): Promise<void> {
    const temporaryPath = this.createTemporaryPath();
    try {
      await writeFile(temporaryPath, content, { mode: 0o600 });
      await rename(temporaryPath, this.getPath(name));
    } catch (error) {
      await rm(temporaryPath, { force: true });
      throw error;
    }
  }

  async withTemporaryDirectory<Value>(callback: (directory: string) => Promise<Value>): Promise<Value> {
    const directory = this.createTemporaryPath();
    await mkdir(directory);
    return callback(directory).finally(() => rm(directory, { recursive: true, force: true }));
  }

  readCache(): Promise<CaptureCache | undefined> {
    return this.#readJson<CaptureCache>(CACHE_FILE);
  }

  saveCache(cache: CaptureCache): Promise<void> {
    return this.saveFile(CACHE_FILE, JSON.stringify(cache));
  }

  deleteCache(): Promise<void> {
    return rm(this.getPath(CACHE_FILE), { force: true });
  }

  /** Record names start with their creation time, so that the latest is found without reading the others. */
  async listRecordNames(): Promise<string[]> {
    return (await listDirectory(this.getPath("records"))).toSorted().toReversed();
  }

  readRecord(name: string): Promise<CheckpointRecord | undefined> {
    return this.#readJson<CheckpointRecord>(`records/${name}`);
  }

  /** Newest first. */
  async listRecords(): Promise<[name: string, record: CheckpointRecord][]> {
    const records: [string, CheckpointRecord][] = [];
    for (const name of await this.listRecordNames()) {
      const record = await this.readRecord(name);
      if (record) records.push([name, record]);
    }
    return records;
  }

  /** Returns undefined for a missing file, and for one that a power failure truncated. */
  async #readJson<Value>(name: string): Promise<Value | undefined> {
    try {
      return JSON.parse(await readFile(this.getPath(name), "utf8")) as Value;
    } catch (error) {
      if (error instanceof SyntaxError || hasErrorCode(error, "ENOENT")) return undefined;
      throw error;
    }
  }
}
