// Stores which project settings the user has accepted, under the home directory, where the project cannot modify it.
// An unreadable record, or one for an earlier project at the same path, is treated as untrusted.
import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { findNodesAtPath, getStringValue, parseObject } from "../files/json/document.ts";
import { editJsonFile } from "../files/json/edit-file.ts";
import { FileError, toFileError } from "../files/json/read.ts";
import { PERMD_DIRECTORY_NAME } from "../files/permd-directory.ts";
import { resolveRealPath } from "../files/paths.ts";
import { CachedTextFile, getFileStats } from "./freshness.ts";
import { type ProjectIdentity, ProjectInstance } from "./project-identity.ts";

const FORMAT_VERSION = 1;

/** `reviewed` and `saved` contain the keys of grants: project settings that widen access, such as allow rules. */
export interface TrustRecord {
  trusted: boolean;
  /** The broad grants that existed when the project was trusted. */
  reviewed: ReadonlySet<string>;
  /** The grants that the user saved through permd. */
  saved: ReadonlySet<string>;
  identity?: ProjectIdentity;
  /** For a record without `identity`, as 0.2.0 wrote it: its modification time. */
  legacyWriteTimeMs?: number;
  /** The record belongs to an earlier project at this path. */
  isReplaced?: boolean;
  loadError?: FileError;
}

const UNTRUSTED_RECORD: TrustRecord = { trusted: false, reviewed: new Set(), saved: new Set() };
const REPLACED_RECORD: TrustRecord = { ...UNTRUSTED_RECORD, isReplaced: true };

export const getTrustDirectory = (home: string) => join(home, PERMD_DIRECTORY_NAME, "trust");

export class ProjectTrust {
  readonly #cachedFile: CachedTextFile;
  #text: string | FileError | undefined;
  #record = UNTRUSTED_RECORD;
  #instance: ProjectInstance | undefined;
  readonly #home: string;
  /** The keys that a legacy record covers without listing them. The next update stores them as reviewed. */
  readonly implicitlyReviewed = new Set<string>();
  readonly project: string;

  constructor(home: string, project: string) {
    this.#home = home;
    this.project = project;
    const name = createHash("sha256").update(project).digest("hex").slice(0, 32);
    this.#cachedFile = new CachedTextFile(join(getTrustDirectory(home), `${name}.json`));
  }

  /** Returns the same object until the record changes. */
  getRecord(): TrustRecord {
    const text = this.#cachedFile.getText();
    if (text === this.#text) return this.#checkIdentity(this.#record);
    this.#text = text;
    try {
      if (text instanceof FileError) throw text;
      this.#record = this.#parseRecord(text ?? "");
    } catch (error) {
      this.#record = { ...UNTRUSTED_RECORD, loadError: toFileError(error, this.#cachedFile.file, "read") };
    }
    return this.#checkIdentity(this.#record);
  }

  async updateRecord(getChanges: (record: TrustRecord) => Partial<TrustRecord>): Promise<void> {
    const { file } = this.#cachedFile;
    await mkdir(dirname(file), { recursive: true, mode: 0o700 }).catch((error: unknown) => {
      throw toFileError(error, file, "saved");
    });
    await editJsonFile(file, (text) => {
      const stored = this.#checkIdentity(this.#parseRecord(text));
      const isLegacy = stored.legacyWriteTimeMs !== undefined && stored.trusted;
      const before = isLegacy ? { ...stored, reviewed: this.implicitlyReviewed.union(stored.reviewed) } : stored;
      const { trusted, reviewed, saved } = { ...before, ...getChanges(before) };
      const record = {
        version: FORMAT_VERSION,
        project: this.project,
        identity: this.#getInstance().getIdentity(),
        trusted,
      };
      return `${JSON.stringify({ ...record, reviewed: [...reviewed], saved: [...saved] }, null, 2)}\n`;
    });
  }

  #getInstance(): ProjectInstance {
    return (this.#instance ??= new ProjectInstance(resolveRealPath(this.#home), this.project));
  }

  #checkIdentity(record: TrustRecord): TrustRecord {
    const { identity, legacyWriteTimeMs } = record;
    const isSameProject = identity
      ? this.#getInstance().hasIdentity(identity)
      : legacyWriteTimeMs === undefined || this.#getInstance().existedAt(legacyWriteTimeMs);
    return isSameProject ? record : REPLACED_RECORD;
  }

  #parseRecord(text: string): TrustRecord {
    const { file } = this.#cachedFile;
    const root = parseObject(file, text);
    if (!root) return UNTRUSTED_RECORD;
    const getField = (key: string) => findNodesAtPath(root, [key]).at(-1);
    if (getField("version")?.value !== FORMAT_VERSION) throw new FileError(file, "was written by a later permd");
    const readKeySet = (key: string) => new Set(getField(key)?.children?.flatMap((item) => getStringValue(item) ?? []));
    const readIdentityField = (key: string) => {
      const value: unknown = findNodesAtPath(root, ["identity", key]).at(-1)?.value;
      return typeof value === "number" ? value : undefined;
    };
    const stats = getFileStats(file);
    return {
      ...(getField("identity")
        ? { identity: { directory: readIdentityField("directory"), repository: readIdentityField("repository") } }
        : { legacyWriteTimeMs: typeof stats === "object" ? stats.mtimeMs : 0 }),
      trusted: getField("trusted")?.value === true,
      reviewed: readKeySet("reviewed"),
      saved: readKeySet("saved"),
    };
  }
}
