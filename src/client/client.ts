// A client that survives daemon restarts: it reconnects and restores its sessions and registrations.
import type { NotificationName, Params, RequestName, Result } from "../../protocol/methods.ts";
import type { Topic } from "../../protocol/methods/events.ts";
import type { Change } from "../../protocol/sessions.ts";
import { ErrorCode, hasErrorCode, PermdError } from "../../protocol/wire/errors.ts";
import { ListenerRegistry } from "../util/listener-registry.ts";
import { handleDaemonRequest, type HostModel } from "./classifier.ts";
import type { Connection, Requester, RequestOptions } from "./connection.ts";
import { openDaemon, type OpenOptions } from "./open.ts";
import { type SessionOptions, toCreateSessionParams } from "./session-options.ts";
import type { ChildParams } from "./host/session-root.ts";
import { Session } from "./session.ts";

const RECONNECT_INTERVAL_MS = 250;

export type ClientEvents = { [Name in NotificationName]: Params<Name> } & {
  /** The connection to the daemon closed; its pending prompts no longer exist. */
  disconnected: undefined;
  /** Sessions, subscriptions and the approver registration are restored. Displayed state may be stale. */
  reconnected: undefined;
};

/** Connects to the user's daemon, starting it if necessary. */
export async function connect(options: OpenOptions = {}): Promise<Client> {
  const client = new Client(options);
  await client.ready();
  return client;
}

export class Client implements Requester {
  private connection: Connection | undefined;
  private pendingConnection: Promise<Connection> | undefined;
  private isClosed = false;
  private reconnectTimer: NodeJS.Timeout | undefined;
  private hostModel: HostModel | undefined;
  private readonly sessions = new Set<Session>();
  private readonly registrations = new Map<string, (daemon: Requester) => Promise<unknown>>();
  private readonly listeners = new ListenerRegistry();
  private readonly options: OpenOptions;

  /** Connects on first use. */
  constructor(options: OpenOptions = {}) {
    this.options = options;
  }

  async ready(): Promise<void> {
    await this.getConnection();
  }

  /**
   * Sends any request. If the connection closes first, the request is retried once on a new connection (except
   * `shutdown`).
   */
  request<Name extends RequestName>(method: Name, params: Params<Name>, options?: RequestOptions) {
    return this.runWithReconnect(
      (daemon): Promise<Result<Name>> => daemon.request(method, params, options),
      method !== "shutdown",
    );
  }

  /**
   * Creates a session. After a daemon restart it is restored, including later changes to its rules, mode and
   * directories.
   */
  async createSession(options: SessionOptions & { parent?: Session | string | undefined }): Promise<Session> {
    const { parent, ...sessionOptions } = options;
    const parentSession = [...this.sessions].find((session) => session === parent || session.id === parent);
    const params = toCreateSessionParams({
      ...sessionOptions,
      parent: typeof parent === "object" ? parent.id : parent,
    });
    const host = {
      run: this.runWithReconnect.bind(this),
      removeSession: (session: Session) => this.sessions.delete(session),
      createChild: (childParent: Session, childParams: ChildParams) =>
        this.createSession({ ...childParams, parent: childParent }),
    };
    const session = await Session.create(host, params, parentSession);
    this.sessions.add(session);
    return session;
  }

  /** Returns a function that removes the listener. */
  on<Name extends keyof ClientEvents>(event: Name, listener: (params: ClientEvents[Name]) => void): () => void {
    return this.listeners.addListener(event, listener);
  }

  /** Replaces the topics that this client is subscribed to. */
  subscribe(topics: Topic[]): Promise<void> {
    return this.addRegistration("subscribe", (daemon) => daemon.request("subscribe", { topics }));
  }

  /** Registers as an approver. Listen for `promptAdded` first: pending prompts are delivered immediately. */
  registerApprover(params: Params<"registerApprover"> = {}): Promise<void> {
    return this.addRegistration("approver", (daemon) => daemon.request("registerApprover", params));
  }

  async unregisterApprover(): Promise<void> {
    this.registrations.delete("approver");
    await this.request("unregisterApprover", {});
  }

  /**
   * Registers a classifier model for this client's sessions in auto mode. An endpoint in the user's settings takes
   * precedence.
   */
  registerClassifier(hostModel: HostModel): Promise<void> {
    const { model, timeoutMs } = hostModel;
    this.hostModel = hostModel;
    return this.addRegistration("classifier", (daemon) => daemon.request("registerClassifier", { model, timeoutMs }));
  }

  async unregisterClassifier(): Promise<void> {
    this.registrations.delete("classifier");
    await this.request("unregisterClassifier", {});
  }

  /** Disconnects. Sessions remain in the daemon until they are closed or expire. */
  close(): void {
    this.isClosed = true;
    clearTimeout(this.reconnectTimer);
    this.connection?.close();
  }

  /** Runs `register` now and after every reconnection. */
  private async addRegistration(name: string, register: (daemon: Requester) => Promise<unknown>): Promise<void> {
    await this.runWithReconnect(register);
    this.registrations.set(name, register);
  }

  private async runWithReconnect<Value>(
    operation: (daemon: Requester) => Promise<Value>,
    canRetry = true,
  ): Promise<Value> {
    const connection = await this.getConnection();
    try {
      return await operation(connection);
    } catch (error) {
      if (!canRetry || !hasErrorCode(error, ErrorCode.unavailable)) throw error;
      return operation(await this.getConnection());
    }
  }

  private getConnection(start = this.options.start): Connection | Promise<Connection> {
    if (this.isClosed) throw createClosedError();
    if (this.connection?.isOpen) return this.connection;
    // The pending attempt may have `start` set to false, so retry if it fails.
    if (this.pendingConnection) return this.pendingConnection.catch(() => this.getConnection(start));
    this.pendingConnection = this.openConnection(start).finally(() => (this.pendingConnection = undefined));
    return this.pendingConnection;
  }

  private async openConnection(start: boolean | undefined): Promise<Connection> {
    const { connection } = await openDaemon({ ...this.options, start });
    connection.onNotification = (method, params) => this.handleNotification(method, params);
    connection.onRequest = (method, params, signal) => handleDaemonRequest(this.hostModel, method, params, signal);
    try {
      // A session that cannot be restored reports the error on its next request.
      for (const session of this.sessions) await session.resume(connection).catch(() => {});
      for (const register of this.registrations.values()) await register(connection);
      if (this.isClosed) throw createClosedError();
    } catch (error) {
      connection.close();
      throw error;
    }
    const isFirstConnection = !this.connection;
    this.connection = connection;
    void connection.closed.then(() => this.handleDisconnect());
    if (!isFirstConnection) this.emitEvent("reconnected", undefined);
    return connection;
  }

  private handleDisconnect(): void {
    if (this.isClosed) return;
    this.emitEvent("disconnected", undefined);
    if (this.registrations.size > 0) this.scheduleReconnect();
  }

  /** Polls until a daemon is running. Never starts one, because that would undo `permd stop`. */
  private scheduleReconnect(): void {
    clearTimeout(this.reconnectTimer);
    this.reconnectTimer = setTimeout(async () => {
      try {
        await this.getConnection(false);
      } catch {
        if (!this.isClosed) this.scheduleReconnect();
      }
    }, RECONNECT_INTERVAL_MS);
  }

  private handleNotification(method: string, params: unknown): void {
    if (method === "sessionChanged") for (const session of this.sessions) session.handleChange(params as Change);
    this.emitEvent(method, params);
  }

  /**
   * Calls listeners in microtasks, so that a listener's exception does not interrupt the processing of incoming
   * messages.
   */
  private emitEvent(event: string, params: unknown): void {
    this.listeners.emitEvent(event, params, queueMicrotask);
  }
}

function createClosedError(): PermdError {
  return new PermdError(ErrorCode.unavailable, "The client is closed.");
}
