// Relays messages between one console page and the daemon. Each bridge has its own connection, so the page is an
// approver until the bridge closes.
// Invariants: only CONSOLE_METHODS are forwarded to the daemon, and a page's request never starts a stopped daemon.
import { setTimeout as sleep } from "node:timers/promises";
import type { Params, RequestName } from "../../protocol/methods.ts";
import { ErrorCode, getErrorMessage, hasErrorCode, PermdError } from "../../protocol/wire/errors.ts";
import type { Connection } from "../client/connection.ts";
import { CONSOLE_METHODS, createHostEvent, isMessage, type SendMessage } from "./wire.ts";

const RETRY_DELAY_MS = 500;

export class Bridge {
  private connection: Connection | undefined;
  private isClosed = false;
  private readonly createdSessionIds = new Set<string>();
  private readonly openConnection: () => Promise<Connection>;
  private readonly sendToPage: SendMessage;

  /** `openConnection` is retried every `RETRY_DELAY_MS` while there is no connection. */
  constructor(openConnection: () => Promise<Connection>, sendToPage: SendMessage) {
    this.openConnection = openConnection;
    this.sendToPage = sendToPage;
    void this.runReconnectLoop();
  }

  /** Handles a request from the page. The daemon validates its params. */
  async receiveMessage(message: unknown): Promise<void> {
    if (!isMessage(message) || typeof message.id !== "number") return;
    const { id, method, params = {} } = message;
    try {
      this.postMessage({ id, result: await this.forwardRequest(method, params) });
    } catch (error) {
      const code = error instanceof PermdError ? error.code : ErrorCode.internalError;
      this.postMessage({ id, error: { code, message: getErrorMessage(error) } });
    }
  }

  /** Closes the sessions that the page created, and disconnects. */
  async close(): Promise<void> {
    const { connection } = this;
    this.isClosed = true;
    if (!connection) return;
    const closeRequests = [...this.createdSessionIds].map((sessionId) =>
      connection.request("closeSession", { sessionId }),
    );
    await Promise.race([Promise.allSettled(closeRequests), sleep(RETRY_DELAY_MS, undefined, { ref: false })]);
    connection.close();
  }

  private async forwardRequest(name: string | undefined, params: unknown): Promise<unknown> {
    const method = CONSOLE_METHODS.find((allowedMethod) => allowedMethod === name);
    if (!method) throw new PermdError(ErrorCode.methodNotFound, "This method is not available to the console.");
    if (!this.connection) throw new PermdError(ErrorCode.unavailable, "The daemon is not running.");
    if (method !== "createSession") return this.connection.request(method, params as Params<RequestName>);
    // Forward only `cwd` and `agent`: with `key`, the page could get an agent's session, which `close` would then
    // close.
    const { cwd, agent } = params as Params<"createSession">;
    const session = await this.connection.request(method, { cwd, agent });
    this.createdSessionIds.add(session.sessionId);
    return session;
  }

  private async runReconnectLoop(): Promise<void> {
    let lastReportedDetail: string | undefined;
    while (!this.isClosed) {
      let detail = "";
      try {
        await this.relayNotifications(await this.openConnection());
        lastReportedDetail = undefined;
      } catch (error) {
        if (!hasErrorCode(error, ErrorCode.unavailable)) detail = getErrorMessage(error);
      }
      if (detail !== lastReportedDetail)
        this.postMessage(createHostEvent("console/disconnected", { cause: "daemon", detail }));
      lastReportedDetail = detail;
      await sleep(RETRY_DELAY_MS, undefined, { ref: false });
    }
  }

  private async relayNotifications(connection: Connection): Promise<void> {
    if (this.isClosed) return connection.close();
    this.connection = connection;
    connection.onNotification = (method, params) => this.postMessage({ method, params });
    this.postMessage(createHostEvent("console/connected"));
    await connection.closed;
    this.connection = undefined;
    this.createdSessionIds.clear();
  }

  private readonly postMessage: SendMessage = (message) => {
    if (!this.isClosed) this.sendToPage(message);
  };
}
