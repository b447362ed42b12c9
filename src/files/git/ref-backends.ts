// Reads the refs and reflogs of one git directory, in each of git's two storage formats.
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { FileSystem } from "../file-system.ts";
import { joinPath } from "../lexical-paths.ts";
import { tryOrUndefined } from "../symlinks.ts";
import { parseReftable, type ReflogEntry, type Reftable } from "./reftable.ts";

export interface RefBackend {
  /** False after a file was found damaged or too large. A ref that was not found may then exist. */
  readonly isComplete: boolean;
  /** Returns text that starts with an object id or with `ref: TARGET`. */
  readRef(ref: string): string | undefined;
  /** Returns the full names of the refs below `directory`, such as `refs/heads`. */
  listRefs(directory: string): string[];
  /** Newest first. */
  readReflog(ref: string): ReflogEntry[];
}

export const MAX_REFTABLE_BYTES = 1 << 20;
/** Refs that are stored as plain files in both formats. */
const PSEUDO_REF = /^(?:FETCH|MERGE)_HEAD$/;

/** Keyed by path, size and modification time. */
const tableCache = new BoundedCache<string, Reftable | undefined>(32);

export class FileRefBackend implements RefBackend {
  isComplete = true;
  readonly #fileSystem: FileSystem;
  readonly #directory: string;
  #packedRefsText: string | undefined;
  readonly #packedRefIds = new Map<string, string | undefined>();

  constructor(fileSystem: FileSystem, gitDirectory: string) {
    this.#fileSystem = fileSystem;
    this.#directory = gitDirectory;
  }

  readRef(ref: string): string | undefined {
    const text = this.#fileSystem.readText(joinPath(this.#directory, ref));
    if (text || !ref.startsWith("refs/")) return text ?? undefined;
    return this.#packedRefIds.getOrInsertComputed(ref, () => this.#findPackedRef(ref));
  }

  listRefs(directory: string): string[] {
    const lines = [...this.#readPackedRefs().matchAll(new RegExp(`^(\\w+) (${directory}/\\S+)`, "gm"))];
    // Searching the text again for each listed ref would take quadratic time.
    for (const [, id = "", ref = ""] of lines) this.#packedRefIds.set(ref, id);
    return [...new Set([...this.#listLooseRefs(directory), ...lines.map(([, , ref = ""]) => ref)])];
  }

  readReflog(ref: string): ReflogEntry[] {
    const lines = this.#readLargeText(`logs/${ref}`).matchAll(/^\w+ (\w+)[^\t\n]*\t?([^\n]*)/gm);
    return Array.from(lines, ([, id = "", message = ""]) => ({ id, message })).reverse();
  }

  #findPackedRef(ref: string): string | undefined {
    const text = this.#readPackedRefs();
    const end = text.indexOf(` ${ref}\n`);
    return end < 0 ? undefined : text.slice(text.lastIndexOf("\n", end) + 1, end);
  }

  #readPackedRefs(): string {
    return (this.#packedRefsText ??= this.#readLargeText("packed-refs"));
  }

  #listLooseRefs(directory: string): string[] {
    const entries = this.#fileSystem.listEntries(joinPath(this.#directory, directory));
    if (!entries) this.isComplete = false;
    return (entries ?? []).flatMap(({ name, type }) =>
      type === "directory" ? this.#listLooseRefs(`${directory}/${name}`) : `${directory}/${name}`,
    );
  }

  /** In a large or old repository, `packed-refs` and reflogs exceed the size limit of `readText`. */
  #readLargeText(name: string): string {
    const path = joinPath(this.#directory, name);
    const bytes = this.#fileSystem.readBytes(path);
    if (bytes === null && this.#fileSystem.getType(path) !== "directory") this.isComplete = false;
    return bytes?.toString() ?? "";
  }
}

export class ReftableBackend implements RefBackend {
  readonly isComplete: boolean;
  readonly #fileSystem: FileSystem;
  readonly #directory: string;
  /** Oldest first. */
  readonly #tables: Reftable[];

  constructor(fileSystem: FileSystem, gitDirectory: string) {
    this.#fileSystem = fileSystem;
    this.#directory = gitDirectory;
    const tables = readTables(fileSystem, joinPath(gitDirectory, "reftable"));
    this.#tables = tables ?? [];
    this.isComplete = tables !== undefined;
  }

  readRef(ref: string): string | undefined {
    if (PSEUDO_REF.test(ref)) return this.#fileSystem.readText(joinPath(this.#directory, ref)) ?? undefined;
    return this.#tables.findLast(({ refs }) => refs.has(ref))?.refs.get(ref) ?? undefined;
  }

  listRefs(directory: string): string[] {
    const names = new Set(this.#tables.flatMap(({ refs }) => [...refs.keys()]));
    return [...names].filter((ref) => ref.startsWith(`${directory}/`) && this.readRef(ref) !== undefined);
  }

  readReflog(ref: string): ReflogEntry[] {
    const entries = new Map(this.#tables.flatMap(({ reflogs }) => [...(reflogs.get(ref) ?? [])]));
    return [...entries.keys()].sort().flatMap((key) => entries.get(key) ?? []);
  }
}

/** Undefined if a table is missing or damaged, or if the tables' total size exceeds MAX_REFTABLE_BYTES. */
function readTables(fileSystem: FileSystem, directory: string): Reftable[] | undefined {
  const listing = fileSystem.readText(joinPath(directory, "tables.list"));
  if (typeof listing !== "string") return undefined;
  const tables: Reftable[] = [];
  let totalBytes = 0;
  for (const path of listing.match(/.+/g)?.map((name) => joinPath(directory, name)) ?? []) {
    const stats = fileSystem.readTargetStats(path);
    if (!stats || (totalBytes += stats.size) > MAX_REFTABLE_BYTES) return undefined;
    const table = tableCache.getOrCompute(`${stats.size} ${stats.mtimeMs} ${path}`, () => {
      const bytes = fileSystem.readBytes(path);
      return bytes ? tryOrUndefined(() => parseReftable(bytes)) : undefined;
    });
    if (!table) return undefined;
    tables.push(table);
  }
  return tables;
}
