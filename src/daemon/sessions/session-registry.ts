// All sessions of the daemon. An unknown id is an error; it never creates a new session, which would have fewer rules.
// A session with a `key` is stored in the database. It is evicted when idle, and reloaded under the same id on use.
import { EventEmitter } from "node:events";
import { resolve } from "node:path";
import type { Change, CreateSessionParams, TrustParams, TrustResult } from "../../../protocol/sessions.ts";
import { INTERNAL_AGENT_NAME } from "../../../protocol/wire/agents.ts";
import { FileError } from "../../files/json/read.ts";
import { getStateDirectory, type StateDatabase } from "../../files/state-database.ts";
import type { GlobalSettings } from "../../settings/content.ts";
import { RefCountedPool } from "../../settings/pool.ts";
import { quoteForWarning } from "../../settings/reader.ts";
import { describeReload, type OnReload } from "../../settings/settings-file.ts";
import { forbidDeferral } from "../../settings/deferred-parsing.ts";
import { SettingsStore } from "../../settings/store.ts";
import { getTrustDirectory } from "../../settings/trust.ts";
import { Workspace, type WorkspaceOptions } from "../../settings/workspace.ts";
import { Conversations, hasKeyPrefix } from "./conversations.ts";
import { SessionError } from "./errors.ts";
import { assertParamRuleLimits } from "./params.ts";
import { setProjectTrust } from "./project-trust.ts";
import { SessionStore, type StoredSession } from "./session-store.ts";
import { Session } from "./session.ts";
import { createSessionState, removeSessionGrants, restoreRestrictions, type SessionState } from "./state.ts";
import { findProject, getWorkspaceOptions } from "./workspace-options.ts";

export const MAX_SESSIONS = 20_000;
export const MAX_SUBAGENT_DEPTH = 16;
/** Stored sessions beyond this number are evicted from memory, the least recently used first. */
export const MAX_LOADED_STORED_SESSIONS = 200;
const EVICTION_DELAY_MS = 20;
const MINUTE_MS = 60_000;
const EVICTION_TIMEOUT_MS = 30 * MINUTE_MS;
/** `listRecent` includes the evicted sessions that were used within this period. */
const RECENT_USE_PERIOD_MS = 24 * 60 * MINUTE_MS;
/** An agent may exit without ending its session. A one-week timeout keeps session rules across a weekend. */
const KEYED_SESSION_IDLE_TIMEOUT_MS = 7 * 24 * 60 * MINUTE_MS;
const IDLE_CHECK_INTERVAL_MS = 10 * MINUTE_MS;
/** Sessions beyond `MAX_SESSIONS` that are reserved for permd's own commands, so that the user can diagnose a leak. */
const RESERVED_SESSION_COUNT = 100;

export interface SessionRegistryOptions {
  home: string;
  /** In descending order of precedence. */
  policyFiles: readonly string[];
  dropInDirectory?: string;
  /** Paths that agents may not write, in addition to settings and trust files: the audit log and the socket. */
  permdPaths: readonly string[];
  /** If omitted, no state is stored. */
  database?: StateDatabase;
  /** The daemon has one client, whose sessions no other daemon may load. */
  isPrivate?: boolean;
  /** `busy`: a prompt is pending, or a sandboxed command runs. `subscribed`: a client subscribes to the session. */
  getUsage?: (session: Session) => "busy" | "subscribed" | undefined;
}

interface SessionEntry {
  session: Session;
  children: Set<SessionEntry>;
  parent: SessionEntry | undefined;
  lastUsedAt: number;
}

type CloseCause = Extract<Change, { type: "sessionClosed" }>["cause"];

export class SessionRegistry extends EventEmitter<{ change: [Change]; evict: [sessionId: string] }> {
  readonly #entriesById = new Map<string, SessionEntry>();
  /** The loaded sessions that are stored. */
  readonly #storedEntries = new Set<SessionEntry>();
  readonly #idByKey = new Map<string, string>();
  readonly #workspaces = new RefCountedPool<Workspace>(0, (workspace) => workspace.dispose());
  readonly #store: SettingsStore;
  readonly policyLoader: SettingsStore["policyLoader"];
  readonly #sessionStore: SessionStore | undefined;
  readonly #conversations: Conversations;
  readonly #getUsage: SessionRegistryOptions["getUsage"];
  readonly #permdPaths: readonly string[];
  readonly #idleTimer = setInterval(() => this.#closeIdleSessions(), IDLE_CHECK_INTERVAL_MS).unref();
  #evictionTimer: NodeJS.Timeout | undefined;
  readonly #emit = (change: Change) => void this.emit("change", change);

  constructor({
    home,
    policyFiles,
    dropInDirectory,
    permdPaths,
    database,
    isPrivate,
    getUsage,
  }: SessionRegistryOptions) {
    super();
    // Deferred, because a reload is often detected while a snapshot is being built.
    const onReload: OnReload = (...reload) => queueMicrotask(() => this.#emitReload(...reload));
    const files = policyFiles.map((file) => resolve(file));
    this.#store = new SettingsStore(resolve(home), { files, dropInDirectory }, onReload, database);
    this.policyLoader = this.#store.policyLoader;
    this.#sessionStore = database && !isPrivate ? new SessionStore(database) : undefined;
    this.#sessionStore?.deleteSessionsUnusedSince(Date.now() - KEYED_SESSION_IDLE_TIMEOUT_MS);
    if (database) database.onDataLoss = () => this.#storedEntries.forEach(({ session }) => session.storeState());
    this.#conversations = new Conversations({
      store: this.#sessionStore,
      listLoadedSessions: () => this.#entriesById.values().map(toSessionUse),
      findProjectRoot: (cwd, session) => findProject(this.#store, cwd, session).root,
    });
    this.#getUsage = getUsage;
    const globalPaths = [...files, this.#store.userFile.path];
    this.#permdPaths = [...permdPaths, getTrustDirectory(home), getStateDirectory(home), ...globalPaths];
  }

  /** `isInternal` marks a short-lived session of one of permd's own commands. */
  create(params: CreateSessionParams, { isInternal = params.agent === INTERNAL_AGENT_NAME } = {}): Session {
    const { key, conversation, parent } = params;
    if (key === undefined || conversation === undefined || parent !== undefined) return this.#open(params, isInternal);
    return this.#conversations.continueUnderKey(conversation, key, () => this.#open(params, isInternal));
  }

  #open(params: CreateSessionParams, isInternal: boolean): Session {
    assertParamRuleLimits(params);
    const { key } = params;
    const loadedId = key === undefined ? undefined : this.#idByKey.get(key);
    const stored = key === undefined || loadedId ? undefined : this.#sessionStore?.findByKey(key);
    const existingId = loadedId ?? (stored instanceof FileError || stored?.isEnded ? undefined : stored?.state.id);
    if (existingId !== undefined) {
      forbidDeferral();
      const existingSession = this.get(existingId);
      existingSession.applyRepeatedParams(params, (cwd) => findProject(this.#store, cwd, existingSession).root);
      return existingSession;
    }

    const parent = params.parent === undefined ? undefined : this.#touchEntry(params.parent);
    this.#assertCapacity(parent, isInternal);
    const options = getWorkspaceOptions(this.#store, params, parent?.session);
    const previous = stored instanceof FileError ? stored : stored?.state;
    const entry = this.#addEntry(options, parent, (workspace) => createSessionState(params, workspace, previous));
    forbidDeferral();
    const { session } = entry;
    const { cwd, mode } = session.getSnapshot();
    session.storeState();
    this.#evictExcessSessions();
    const { allow, ask, deny, tools, additionalDirectories, trusted } = params;
    const loggedParams = { parent: params.parent, allow, ask, deny, tools, additionalDirectories, trusted };
    this.#emit({ type: "sessionCreated", sessionId: session.id, cwd, mode, agent: session.agent, ...loggedParams });
    return session;
  }

  get(id: string): Session {
    return this.#touchEntry(id).session;
  }

  /** The number of sessions in memory. */
  get size(): number {
    return this.#entriesById.size;
  }

  /** Lists the sessions in memory. */
  list(): Session[] {
    return Array.from(this.#entriesById.values(), ({ session }) => session);
  }

  /** Loads the recently used sessions that fit into memory, and lists all loaded sessions in order of creation. */
  listRecent(): Session[] {
    const ids = this.#sessionStore?.listRecentIds(Date.now() - RECENT_USE_PERIOD_MS, MAX_LOADED_STORED_SESSIONS) ?? [];
    for (const id of ids) if (this.#storedEntries.size < MAX_LOADED_STORED_SESSIONS) this.#findEntry(id);
    return this.list().sort((a, b) => a.createdAt - b.createdAt);
  }

  /** Closes the session's subagents too. */
  close(id: string): void {
    this.#closeEntry(this.#touchEntry(id), "closed");
  }

  /**
   * Closes the sessions whose key is `key` or starts with `key` and a colon. Their restrictions remain in the database,
   * because the agent can resume the conversation.
   */
  end(key: string): void {
    const loadedIds = [...this.#idByKey].flatMap(([other, id]) => (hasKeyPrefix(other, key) ? [id] : []));
    const storedIds = this.#sessionStore?.listIdsByKeyPrefix(key) ?? [];
    const entries = [...new Set([...loadedIds, ...storedIds])].flatMap((id) => this.#findEntry(id) ?? []);
    // Children first: closing a parent deletes their rows.
    for (const entry of entries.sort((a, b) => getDepth(b) - getDepth(a))) this.#endEntry(entry);
  }

  setProjectTrust(params: TrustParams): Promise<TrustResult> {
    const workspaces = new Set(this.list().map(({ workspace }) => workspace));
    return setProjectTrust(params, this.#store, workspaces, this.#emit);
  }

  /**
   * Returns the current top-level settings, such as `classifier` and `approverTimeoutMs`, from the policy and user
   * scopes.
   */
  getGlobalSettings(): GlobalSettings {
    return this.#store.getGlobalSettings();
  }

  dispose(): void {
    this.removeAllListeners();
    for (const entry of this.#entriesById.values()) this.#evictEntry(entry);
    clearInterval(this.#idleTimer);
    clearTimeout(this.#evictionTimer);
    this.#store.dispose();
  }

  #touchEntry(id: string): SessionEntry {
    const loadedEntry = this.#entriesById.get(id);
    const entry = loadedEntry ?? this.#findEntry(id);
    if (!entry)
      throw new SessionError("unknown-session", `There is no session ${quoteForWarning(id)}. It may have been closed.`);
    if (entry.session.state.overrides.storeReadError !== undefined) entry.session.storeState();
    const now = Date.now();
    for (let ancestor: SessionEntry | undefined = entry; ancestor; ancestor = ancestor.parent)
      ancestor.lastUsedAt = now;
    if (!loadedEntry) {
      this.#sessionStore?.recordLastUse(id, now);
      this.#evictExcessSessions();
    }
    return entry;
  }

  /** Loads the session from the store if it is not in memory. */
  #findEntry(id: string): SessionEntry | undefined {
    const loadedEntry = this.#entriesById.get(id);
    const stored = loadedEntry ? undefined : this.#sessionStore?.findById(id);
    return stored?.isEnded === false ? this.#loadEntry(stored) : loadedEntry;
  }

  #loadEntry({ state, parentId, lastUsedAt }: StoredSession): SessionEntry | undefined {
    const parent = parentId === undefined ? undefined : this.#findEntry(parentId);
    if (parentId !== undefined && !parent) return undefined;
    return Object.assign(
      this.#addEntry(state.workspace, parent, () => state),
      { lastUsedAt },
    );
  }

  #assertCapacity(parent: SessionEntry | undefined, isInternal: boolean): void {
    if (this.#entriesById.size >= MAX_SESSIONS + (isInternal ? RESERVED_SESSION_COUNT : 0)) {
      throw new SessionError("limit", `permd holds at most ${MAX_SESSIONS} sessions. Close some first.`);
    }
    if (getDepth(parent) > MAX_SUBAGENT_DEPTH)
      throw new SessionError("limit", `Subagents nest at most ${MAX_SUBAGENT_DEPTH} deep.`);
  }

  #addEntry(
    options: WorkspaceOptions,
    parent: SessionEntry | undefined,
    getState: (workspace: Workspace) => SessionState,
  ): SessionEntry {
    const workspace = this.#workspaces.acquire(getWorkspaceKey(options), () => new Workspace(this.#store, options));
    let session: Session;
    try {
      session = new Session(getState(workspace), {
        workspace,
        parent: parent?.session,
        permdPaths: this.#permdPaths,
        emit: this.#emit,
        store: () => this.#storeEntry(entry),
      });
    } catch (error) {
      this.#workspaces.release(getWorkspaceKey(options));
      throw error;
    }
    const entry: SessionEntry = { session, parent, children: new Set(), lastUsedAt: Date.now() };
    this.#entriesById.set(session.id, entry);
    parent?.children.add(entry);
    if (session.key === undefined) return entry;
    this.#idByKey.set(session.key, session.id);
    // A subagent cannot be restored without its parent.
    if (this.#sessionStore && (!parent || this.#storedEntries.has(parent))) this.#storedEntries.add(entry);
    return entry;
  }

  #storeEntry(entry: SessionEntry): FileError | undefined {
    if (!this.#storedEntries.has(entry)) return undefined;
    const { session, lastUsedAt } = entry;
    const { overrides } = session.state;
    // Saving now would replace the row that could not be read.
    if (overrides.storeReadError !== undefined) {
      const stored = this.#sessionStore?.findByKey(String(session.key));
      if (stored instanceof FileError) return stored;
      session.setOverrides(restoreRestrictions(overrides, stored?.state));
    }
    const parentId = session.parent?.id;
    return this.#sessionStore?.saveSession({ state: session.state, parentId, isEnded: false, lastUsedAt });
  }

  /**
   * Updates the last-use time. Rewrites the state only after a failed write: a successor daemon may have changed it.
   */
  #refreshRow(entry: SessionEntry): void {
    if (!entry.session.isEvictable) entry.session.storeState();
    else if (this.#storedEntries.has(entry)) this.#sessionStore?.recordLastUse(entry.session.id, entry.lastUsedAt);
  }

  /** If the session's restrictions cannot be stored, it remains open with only those restrictions. */
  #endEntry(entry: SessionEntry): void {
    const state = this.#storedEntries.has(entry) ? removeSessionGrants(entry.session.state) : undefined;
    if (state) {
      const stored = { state, parentId: undefined, isEnded: true, lastUsedAt: entry.lastUsedAt };
      if (state.overrides.storeReadError !== undefined || this.#sessionStore?.saveSession(stored))
        return entry.session.setOverrides(state.overrides);
      this.#storedEntries.delete(entry);
    }
    this.#closeEntry(entry, "closed");
  }

  #closeEntry(entry: SessionEntry, cause: CloseCause): void {
    const { session, children } = entry;
    for (const child of children) this.#closeEntry(child, "parent");
    if (this.#storedEntries.has(entry)) this.#sessionStore?.deleteSession(session.id);
    this.#removeEntry(entry);
    this.#emit({ type: "sessionClosed", sessionId: session.id, cause });
  }

  #evictEntry(entry: SessionEntry): void {
    this.#refreshRow(entry);
    for (const child of entry.children) this.#evictEntry(child);
    this.#removeEntry(entry);
    this.emit("evict", entry.session.id);
  }

  #removeEntry(entry: SessionEntry): void {
    const { session, parent } = entry;
    parent?.children.delete(entry);
    this.#entriesById.delete(session.id);
    this.#storedEntries.delete(entry);
    if (session.key !== undefined) this.#idByKey.delete(session.key);
    this.#workspaces.release(getWorkspaceKey(session.workspace.options));
  }

  #isEvictable(entry: SessionEntry, keepsSubscribed: boolean): boolean {
    if (!this.#storedEntries.has(entry) || !entry.session.isEvictable) return false;
    const usage = this.#getUsage?.(entry.session);
    if (usage === "busy" || (usage === "subscribed" && keepsSubscribed)) return false;
    return entry.children.values().every((child) => this.#isEvictable(child, keepsSubscribed));
  }

  /** Deferred, because the current request still uses its session. */
  #evictExcessSessions(): void {
    if (this.#storedEntries.size <= MAX_LOADED_STORED_SESSIONS) return;
    this.#evictionTimer ??= setTimeout(() => {
      this.#evictionTimer = undefined;
      const entries = [...this.#storedEntries].sort((a, b) => a.lastUsedAt - b.lastUsedAt);
      for (const entry of entries)
        if (this.#storedEntries.size > MAX_LOADED_STORED_SESSIONS && this.#isEvictable(entry, false))
          this.#evictEntry(entry);
    }, EVICTION_DELAY_MS).unref();
  }

  #closeIdleSessions(): void {
    const now = Date.now();
    for (const entry of this.#entriesById.values()) {
      const { session, lastUsedAt } = entry;
      if (session.key !== undefined && now - lastUsedAt > KEYED_SESSION_IDLE_TIMEOUT_MS)
        this.#closeEntry(entry, "idle");
      else if (now - lastUsedAt > EVICTION_TIMEOUT_MS && this.#isEvictable(entry, true)) this.#evictEntry(entry);
      else this.#refreshRow(entry);
    }
    this.#sessionStore?.deleteSessionsUnusedSince(now - KEYED_SESSION_IDLE_TIMEOUT_MS);
  }

  #emitReload(...[file, before, after]: Parameters<OnReload>): void {
    const readsFile = (session: Session | undefined): boolean =>
      session !== undefined && (session.workspace.usesFile(file.path) || readsFile(session.parent));
    const sessionIds = this.list()
      .filter(readsFile)
      .map(({ id }) => id);
    const { path, scope } = file;
    // Reload the policy first, so that the audit entry of this change has the new policy hash.
    if (scope === "policy") this.policyLoader.getPolicy();
    this.#emit({ type: "settingsReloaded", file: path, scope, sessionIds, ...describeReload(before, after) });
  }
}

const getWorkspaceKey = ({ cwd, settingsDirs, isTrustedByHost }: WorkspaceOptions) =>
  JSON.stringify([cwd, settingsDirs, isTrustedByHost]);

const toSessionUse = ({ session, lastUsedAt }: SessionEntry) => ({ state: session.state, lastUsedAt });

const getDepth = (entry: SessionEntry | undefined): number => (entry ? getDepth(entry.parent) + 1 : 0);
