// Connects to the daemon through `permd serve --stdio`.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { Duplex, Readable, Writable } from "node:stream";
import { type ExtensionContext, workspace } from "vscode";
import { ErrorCode, hasErrorCode, PermdError } from "../../../protocol/wire/errors.ts";
import { Connection } from "../../client/connection.ts";
import { describeVersionMismatch } from "../../client/open.ts";
import { connectToDaemon } from "../../files/socket.ts";
import { findNodeRuntime } from "./node-runtime.ts";

export class DaemonConnector {
  private canStartDaemon = true;
  private startError: unknown;
  private readonly context: ExtensionContext;

  constructor(context: ExtensionContext) {
    this.context = context;
  }

  /** Lets the next connection start the daemon. Call only on a user action, so as not to undo `permd stop`. */
  allowStart(): void {
    this.canStartDaemon = true;
    this.startError = undefined;
  }

  readonly openConnection = async (): Promise<Connection> => {
    if (this.startError) throw this.startError;
    if (!this.canStartDaemon) await requireRunningDaemon();
    try {
      const connection = await connectViaRelay(await this.spawnRelay());
      this.canStartDaemon = false;
      return connection;
    } catch (error) {
      if (this.canStartDaemon) this.startError = error;
      throw error;
    }
  };

  private async spawnRelay(): Promise<ChildProcessWithoutNullStreams> {
    const configuredPath = workspace.getConfiguration("permd").get<string>("path");
    try {
      return await spawnRelayProcess(configuredPath || "permd");
    } catch (error) {
      if (configuredPath || !hasErrorCode(error, "ENOENT")) throw error;
      return spawnRelayProcess(await findNodeRuntime(), [this.context.asAbsolutePath("permd/dist/permd.cjs")]);
    }
  }
}

async function requireRunningDaemon(): Promise<void> {
  const socket = await connectToDaemon(process.env);
  if (!socket) throw new PermdError(ErrorCode.unavailable, "The daemon is not running.");
  socket.destroy();
}

async function spawnRelayProcess(program: string, scriptArgs: string[] = []): Promise<ChildProcessWithoutNullStreams> {
  // With `/` as the cwd, a relative PATH entry cannot resolve to a program in the open project.
  const child = spawn(program, [...scriptArgs, "serve", "--stdio"], {
    cwd: "/",
    env: { ...process.env, ELECTRON_RUN_AS_NODE: "1" },
  });
  await once(child, "spawn");
  return child;
}

async function connectViaRelay(child: ChildProcessWithoutNullStreams): Promise<Connection> {
  let stderrText = "";
  child.stderr.on("data", (chunk) => (stderrText += chunk));
  const childClosed = once(child, "close");
  const stream = Duplex.fromWeb({ readable: Readable.toWeb(child.stdout), writable: Writable.toWeb(child.stdin) });
  const connection = new Connection(stream);
  void childClosed.then(() => connection.close());
  void connection.closed.then(() => child.kill());
  const status = await connection.request("status", {}).catch(async () => {
    connection.close();
    await childClosed;
    throw new Error(stderrText.trim() || "`permd serve --stdio` exited immediately.");
  });
  const mismatchMessage = describeVersionMismatch(status);
  if (!mismatchMessage) return connection;
  connection.close();
  throw new Error(mismatchMessage);
}
