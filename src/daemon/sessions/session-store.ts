// Stores keyed sessions, so that they survive eviction from memory and a restart of the daemon.
import { FileError } from "../../files/json/read.ts";
import type { Row, StateDatabase } from "../../files/state-database.ts";
import { tryOrUndefined } from "../../files/symlinks.ts";
import { containsSecret } from "../../programs/secrets.ts";
import { SESSION_SOURCE } from "./overrides.ts";
import type { SessionState } from "./state.ts";

export interface StoredSession {
  state: SessionState;
  parentId: string | undefined;
  /** The agent ended the session. Only its restrictions remain, for a later session with the same key. */
  isEnded: boolean;
  lastUsedAt: number;
}

const KEY_PREFIX_CONDITION = "(key = ? OR (key >= ? AND key < ?))";
const getKeyBounds = (key: string) => [key, `${key}:`, `${key};`];

export class SessionStore {
  readonly #database: StateDatabase;

  constructor(database: StateDatabase) {
    this.#database = database;
  }

  findById(id: string): StoredSession | undefined {
    const session = this.#readSession("id", id);
    return session instanceof FileError ? undefined : session;
  }

  /** Returns an error if it is unknown whether a session with `key` is stored, or what its state is. */
  findByKey(key: string): StoredSession | FileError | undefined {
    return this.#readSession("key", key);
  }

  /** Lists the ids of the open sessions whose key is `key` or starts with `key` and a colon. */
  listIdsByKeyPrefix(key: string): string[] {
    const sql = `SELECT id FROM sessions WHERE NOT is_ended AND ${KEY_PREFIX_CONDITION}`;
    return this.#database.readRows(sql, ...getKeyBounds(key)).map(({ id }) => String(id));
  }

  /**
   * Lists the sessions, including ended ones, whose key is `key` or starts with `key` and a colon. Skips corrupt rows.
   */
  listByKeyPrefix(key: string): StoredSession[] | FileError {
    const rows = this.#database.readRowsOrError(
      `SELECT * FROM sessions WHERE ${KEY_PREFIX_CONDITION}`,
      ...getKeyBounds(key),
    );
    return rows instanceof FileError ? rows : rows.flatMap((row) => tryOrUndefined(() => parseRow(row)) ?? []);
  }

  /** Lists the ids of up to `limit` open sessions that were used after `time`, the most recently used first. */
  listRecentIds(time: number, limit: number): string[] {
    const sql = "SELECT id FROM sessions WHERE last_used_at > ? AND NOT is_ended ORDER BY last_used_at DESC LIMIT ?";
    return this.#database.readRows(sql, time, limit).map(({ id }) => String(id));
  }

  /** Returns the error if the session could not be stored. An allow rule that contains a secret is omitted. */
  saveSession({ state, parentId, isEnded, lastUsedAt }: StoredSession): FileError | undefined {
    const rules = state.overrides.rules
      .filter(({ behavior, text }) => behavior !== "allow" || !containsSecret(text))
      .map(({ behavior, text }) => ({ behavior, text }));
    // Replacing the row of an ended session, which has another id, also deletes the rows of its subagents.
    return this.#database.write(
      `INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
       SET parent = excluded.parent, is_ended = excluded.is_ended,
       last_used_at = excluded.last_used_at, state = excluded.state`,
      state.id,
      state.key ?? null,
      parentId ?? null,
      Number(isEnded),
      lastUsedAt,
      JSON.stringify({ ...state, overrides: { ...state.overrides, rules } }),
    );
  }

  recordLastUse(id: string, time: number): void {
    this.#database.write("UPDATE sessions SET last_used_at = max(last_used_at, ?) WHERE id = ?", time, id);
  }

  /** Also deletes the session's subagents. */
  deleteSession(id: string): void {
    this.#database.write("DELETE FROM sessions WHERE id = ?", id);
  }

  deleteSessionsUnusedSince(time: number): void {
    const hasExpiredRows = this.#database.readRows("SELECT 1 FROM sessions WHERE last_used_at < ? LIMIT 1", time)[0];
    if (hasExpiredRows) this.#database.write("DELETE FROM sessions WHERE last_used_at < ?", time);
  }

  #readSession(column: "id" | "key", value: string): StoredSession | FileError | undefined {
    const rows = this.#database.readRowsOrError(`SELECT * FROM sessions WHERE ${column} = ?`, value);
    if (rows instanceof FileError) return rows;
    const [row] = rows;
    return row && (tryOrUndefined(() => parseRow(row)) ?? new FileError(this.#database.path, "has a corrupt row"));
  }
}

function parseRow(row: Row): StoredSession {
  const state: SessionState = JSON.parse(String(row.state));
  const rules = state.overrides.rules.map((rule) => ({ ...rule, source: SESSION_SOURCE }));
  return {
    state: { ...state, overrides: { ...state.overrides, rules } },
    parentId: row.parent === null ? undefined : String(row.parent),
    isEnded: row.is_ended === 1,
    lastUsedAt: Number(row.last_used_at),
  };
}
