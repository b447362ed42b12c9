// The daemon's Unix socket: acquires the path, recreates the socket if it is deleted, and routes connections by
// protocol.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type FSWatcher, rmSync, watch } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { dirname } from "node:path";
import { recordSocketOwner } from "../../files/socket-owner.ts";
import { writeRecord } from "../../files/socket-records.ts";
import { type Environment, getSocketIdentity, getSocketPath, prepareSocketDirectory } from "../../files/socket.ts";
import { acquireSocketPath, getSiblingPath } from "./socket-lock.ts";

const HTTP_PREFIX = "POST ";
/** Longer than a recursive removal of the socket directory takes, and shorter than the startup of another daemon. */
const RESTORE_DELAY_MS = 30;

export interface ListenerEvents {
  onRpc(socket: Socket): void;
  /** Called for a connection that starts with `POST `. The socket is paused, and no data has been consumed. */
  onHttp(socket: Socket): void;
  /** Called when the socket directory was deleted or another daemon owns the path, so no new client can connect. */
  onSocketLost(): void;
}

export class SocketListener {
  private readonly path: string;
  private binding: { server: Server; identity: string | undefined } | undefined;
  private watcher: FSWatcher | undefined;
  private restoreTimer: NodeJS.Timeout | undefined;
  private readonly env: Environment;
  private readonly events: ListenerEvents;

  constructor(env: Environment, events: ListenerEvents) {
    this.env = env;
    this.events = events;
    this.path = getSocketPath(env);
  }

  /** Returns false if another daemon owns the socket, unless that socket has `replacedIdentity`. */
  async start(replacedIdentity?: string): Promise<boolean> {
    prepareSocketDirectory(this.env);
    if (!(await this.bindSocket(replacedIdentity))) return false;
    try {
      this.watcher = watch(dirname(this.path), () => this.scheduleRestore()).on("error", () => this.scheduleRestore());
    } catch {
      // The file watch limit is reached. If the socket is deleted, the next client starts a new daemon.
    }
    return true;
  }

  close(): void {
    this.watcher?.close();
    clearTimeout(this.restoreTimer);
    if (this.isPathOwner()) {
      writeRecord(this.path, "pid", undefined);
      rmSync(this.path, { force: true });
    }
    this.binding?.server.close();
    this.binding = undefined;
  }

  private isPathOwner(): boolean {
    return this.binding !== undefined && getSocketIdentity(this.path) === this.binding.identity;
  }

  private async bindSocket(replacedIdentity?: string): Promise<boolean> {
    const temporaryPath = getSiblingPath(this.path, randomUUID());
    const server = createServer({ allowHalfOpen: true }, (socket) => this.routeConnection(socket));
    const umask = process.umask(0o177);
    server.listen(temporaryPath);
    process.umask(umask);
    await once(server, "listening");
    // Running out of file descriptors fails one accept, and must not terminate the daemon.
    server.on("error", () => {});
    let isAcquired = false;
    try {
      const identity = getSocketIdentity(temporaryPath);
      isAcquired = await acquireSocketPath(temporaryPath, this.path, replacedIdentity);
      if (!isAcquired) return false;
      this.binding = { server, identity };
      recordSocketOwner(this.path, identity);
      return true;
    } finally {
      rmSync(temporaryPath, { force: true });
      if (!isAcquired) server.close();
    }
  }

  private scheduleRestore(): void {
    this.restoreTimer ??= setTimeout(() => void this.restoreSocket(), RESTORE_DELAY_MS);
  }

  private async restoreSocket(): Promise<void> {
    const previousBinding = this.binding;
    try {
      if (this.isPathOwner()) return;
      if (await this.bindSocket()) return void previousBinding?.server.close();
    } catch {
      // The socket directory was deleted.
    } finally {
      this.restoreTimer = undefined;
    }
    this.close();
    this.events.onSocketLost();
  }

  private routeConnection(socket: Socket): void {
    let receivedBytes = Buffer.alloc(0);
    const destroySocket = () => socket.destroy();
    const detectProtocol = (chunk: Buffer) => {
      receivedBytes = Buffer.concat([receivedBytes, chunk]);
      const prefix = receivedBytes.toString("latin1", 0, HTTP_PREFIX.length);
      if (prefix !== HTTP_PREFIX && HTTP_PREFIX.startsWith(prefix)) return;
      socket.off("data", detectProtocol).off("end", destroySocket).pause().unshift(receivedBytes);
      if (prefix === HTTP_PREFIX) this.events.onHttp(socket);
      else this.events.onRpc(socket);
    };
    socket.on("data", detectProtocol).on("end", destroySocket).on("error", destroySocket);
  }
}
