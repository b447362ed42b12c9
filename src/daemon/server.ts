// A running daemon: its state, its connections and its shutdown sequence.
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { ToolCall, Verdict } from "../../protocol/decision.ts";
import type { Requester } from "../../protocol/requester.ts";
import { type Environment, getHomeDirectory, getSocketPath } from "../files/socket.ts";
import { loadEngine } from "../policy/decide.ts";
import { Daemon } from "./daemon.ts";
import { evaluateInSession } from "./evaluate.ts";
import type { Channel } from "./transport/channel.ts";
import { createInProcessClient } from "./transport/in-process-client.ts";
import { SocketListener } from "./transport/listener.ts";
import { serveRpc } from "./transport/rpc.ts";

/** How long pending requests may take to finish during shutdown. */
const SHUTDOWN_GRACE_MS = 2000;

export interface ServerOptions {
  env: Environment;
  policyFile?: string | undefined;
  /** A client in a sandbox started the daemon. */
  isConfined?: boolean;
  /** The identity of a running daemon's socket that this daemon takes over. */
  replacedIdentity?: string | undefined;
  /** Handles a connection that starts with `POST `. The socket is paused, and no data has been consumed. */
  serveHttp?: (socket: Socket, daemon: Requester) => void;
}

export class Server {
  /** Resolves once the daemon has stopped. */
  readonly stopped: Promise<void>;
  /** A client inside this process. */
  readonly client: Requester;
  private readonly daemon: Daemon;
  private readonly channels = new Set<Channel>();
  private readonly hookSockets = new Set<Socket>();
  private listener: SocketListener | undefined;
  private isStopping = false;
  private onIdle = () => {};
  private resolveStopped = () => {};

  /** Listens on the user's socket. Returns undefined if another daemon owns it. */
  static async startShared(options: ServerOptions): Promise<Server | undefined> {
    const enginePromise = loadEngine();
    const server = new Server(options, getSocketPath(options.env));
    await enginePromise;
    if (await server.listen(options)) return server;
    server.stop();
    await server.stopped;
    return undefined;
  }

  /** Serves one client, and stops when it disconnects. */
  static async startPrivate(options: ServerOptions, input: Readable, output: Writable): Promise<Server> {
    await loadEngine();
    const server = new Server(options, undefined);
    server.acceptConnection(input, output);
    server.stopWhenIdle();
    return server;
  }

  private constructor({ env, policyFile, isConfined }: ServerOptions, socket: string | undefined) {
    this.daemon = new Daemon({
      home: getHomeDirectory(env),
      socket,
      policyFile,
      isConfined,
      onShutdown: () => this.stop(),
    });
    this.client = createInProcessClient(this.daemon);
    this.stopped = new Promise<void>((resolve) => (this.resolveStopped = resolve)).then(() => this.daemon.close());
  }

  /** The time since the latest request, or since startup if there was none. */
  get idleTimeMs(): number {
    return performance.now() - this.daemon.lastRequestTime;
  }

  /** Evaluates `call` with no transport, checkpoint or audit entry. Used by the benchmark and the warm-up. */
  evaluateCall(sessionId: string, call: ToolCall): Verdict | Promise<Verdict> {
    return evaluateInSession(this.daemon.sessions.get(sessionId), call);
  }

  stop(): void {
    if (this.isStopping) return;
    this.isStopping = true;
    this.listener?.close();
    for (const peer of this.daemon.prompts.approvers.keys()) this.daemon.prompts.removeApprover(peer);
    for (const channel of this.channels) channel.closeGracefully();
    this.runWhenIdle(this.resolveStopped);
    void sleep(SHUTDOWN_GRACE_MS, undefined, { ref: false }).then(this.resolveStopped);
  }

  private listen({ env, serveHttp, replacedIdentity }: ServerOptions): Promise<boolean> {
    this.listener = new SocketListener(env, {
      onRpc: (socket) => (this.isStopping ? socket.destroy() : this.acceptConnection(socket, socket)),
      onHttp: (socket) => {
        if (!serveHttp || this.isStopping) return void socket.destroy();
        this.hookSockets.add(socket.once("close", () => this.removeConnection(this.hookSockets, socket)));
        serveHttp(socket, this.client);
      },
      // Keep serving connected clients, so that they keep their sessions.
      onSocketLost: () => this.stopWhenIdle(),
    });
    return this.listener.start(replacedIdentity);
  }

  private acceptConnection(input: Readable, output: Writable): void {
    const channel: Channel = serveRpc(this.daemon, input, output, () => this.removeConnection(this.channels, channel));
    this.channels.add(channel);
  }

  private removeConnection<Connection>(connections: Set<Connection>, connection: Connection): void {
    connections.delete(connection);
    this.runWhenIdle(this.onIdle);
  }

  private stopWhenIdle(): void {
    if (!this.isStopping) this.runWhenIdle(() => this.stop());
  }

  private runWhenIdle(action: () => void): void {
    this.onIdle = action;
    if (this.channels.size + this.hookSockets.size === 0) action();
  }
}
