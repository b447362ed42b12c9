// The SQLite database that holds the daemon's state across restarts.
// Invariant: a write that has returned survives the termination of the process.
import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync, type SQLInputValue, type SQLOutputValue, type StatementSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { FileError, toFileError } from "./json/read.ts";
import { PERMD_DIRECTORY_NAME } from "./permd-directory.ts";
import { tryOrUndefined } from "./symlinks.ts";

const FORMAT_VERSION = 1;
const BUSY_TIMEOUT_MS = 1000;
/** SQLITE_CORRUPT and SQLITE_NOTADB, as the low byte of an extended result code. */
const CORRUPTION_CODES = [11, 26];

const SCHEMA = `
  PRAGMA journal_mode = WAL;
  BEGIN IMMEDIATE;
  CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    parent TEXT REFERENCES sessions (id) ON DELETE CASCADE,
    is_ended INTEGER NOT NULL,
    last_used_at INTEGER NOT NULL,
    state TEXT NOT NULL
  ) STRICT;
  CREATE INDEX IF NOT EXISTS sessions_by_parent ON sessions (parent);
  CREATE INDEX IF NOT EXISTS sessions_by_last_use ON sessions (last_used_at);
  CREATE TABLE IF NOT EXISTS settings_files (path TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT;
  PRAGMA user_version = ${FORMAT_VERSION};
  COMMIT;`;

export type Row = Record<string, SQLOutputValue>;

export const getStateDirectory = (home: string) => join(home, PERMD_DIRECTORY_NAME, "state");

const readFormatVersion = (database: DatabaseSync) => database.prepare("PRAGMA user_version").get()?.user_version;

/** Opens the file on first use, and creates it on the first write. */
export class StateDatabase {
  readonly path: string;
  /** Called when a file that was in use has been deleted or found corrupt, so that its rows can be written again. */
  onDataLoss: (() => void) | undefined;
  readonly #backupPath: string;
  #lastError: FileError | undefined;
  #connection: { database: DatabaseSync; inode: number; statements: Map<string, StatementSync> } | undefined;

  constructor(home: string) {
    this.path = join(getStateDirectory(home), "state.sqlite");
    this.#backupPath = `${this.path}.corrupt`;
  }

  /** The error of the last failed statement, or else a notice that a corrupt file was renamed to `#backupPath`. */
  get error(): FileError | undefined {
    const backupPath = this.#backupPath;
    if (this.#lastError || !existsSync(backupPath)) return this.#lastError;
    return new FileError(this.path, `was corrupt and is now ${backupPath}, so earlier sessions have lost their rules`);
  }

  /** Returns no rows if the file cannot be read. */
  readRows(sql: string, ...values: SQLInputValue[]): Row[] {
    const rows = this.readRowsOrError(sql, ...values);
    return rows instanceof FileError ? [] : rows;
  }

  readRowsOrError(sql: string, ...values: SQLInputValue[]): Row[] | FileError {
    const rows = this.#execute(sql, values, "read");
    return rows instanceof FileError ? (tryOrUndefined(() => this.#readImmutable(sql, values)) ?? rows) : rows;
  }

  /** Returns the error if the file cannot be written. */
  write(sql: string, ...values: SQLInputValue[]): FileError | undefined {
    const rows = this.#execute(sql, values, "saved");
    return rows instanceof FileError ? rows : undefined;
  }

  close(): void {
    this.#connection?.database.close();
    this.#connection = undefined;
  }

  #execute(sql: string, values: SQLInputValue[], action: "read" | "saved", canRetry = true): Row[] | FileError {
    try {
      const inode = statSync(this.path, { throwIfNoEntry: false })?.ino;
      if (this.#connection && inode !== this.#connection.inode) {
        this.close();
        this.onDataLoss?.();
      }
      if (inode === undefined && action === "read") return [];
      const { database, statements } = (this.#connection ??= this.#openConnection());
      const statement = statements.get(sql) ?? database.prepare(sql);
      statements.set(sql, statement);
      const rows = statement.all(...values);
      if (action === "saved") this.#lastError = undefined;
      return rows;
    } catch (error) {
      const isCorrupt =
        error instanceof Error && "errcode" in error && CORRUPTION_CODES.includes(Number(error.errcode) & 0xff);
      if (isCorrupt && canRetry && this.#moveCorruptFile()) return this.#execute(sql, values, action, false);
      return (this.#lastError = toFileError(error, this.path, action));
    }
  }

  /** A fallback for a full or read-only disk, where a normal connection cannot create the write-ahead log's index. */
  #readImmutable(sql: string, values: SQLInputValue[]): Row[] | undefined {
    // An immutable connection ignores the rows in the write-ahead log.
    if (statSync(`${this.path}-wal`, { throwIfNoEntry: false })?.size) return undefined;
    using database = new DatabaseSync(`${pathToFileURL(this.path).href}?immutable=1`, { readOnly: true });
    const version = readFormatVersion(database);
    if (version === 0) return [];
    return version === FORMAT_VERSION ? database.prepare(sql).all(...values) : undefined;
  }

  #openConnection() {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    // SQLite would create the file as 0644. Its journal files inherit this file's mode.
    if (!statSync(this.path, { throwIfNoEntry: false })) closeSync(openSync(this.path, "a", 0o600));
    const database = new DatabaseSync(this.path, { timeout: BUSY_TIMEOUT_MS });
    try {
      const version = readFormatVersion(database);
      if (version !== 0 && version !== FORMAT_VERSION) throw new FileError(this.path, "was written by a later permd");
      database.exec("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON");
      if (version === 0) database.exec(SCHEMA);
      return { database, inode: statSync(this.path).ino, statements: new Map<string, StatementSync>() };
    } catch (error) {
      database.close();
      throw error;
    }
  }

  #moveCorruptFile(): boolean {
    try {
      this.close();
      renameSync(this.path, this.#backupPath);
      for (const suffix of ["-wal", "-shm"]) rmSync(this.path + suffix, { force: true });
    } catch {
      return false;
    }
    this.onDataLoss?.();
    return true;
  }
}
