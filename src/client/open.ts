// Opens a connection to the user's daemon, starting or replacing it if necessary.
import type { Status } from "../../protocol/methods/daemon.ts";
import { ErrorCode, hasErrorCode, PermdError } from "../../protocol/wire/errors.ts";
import { isOlderVersion, PROTOCOL_VERSION, VERSION } from "../../protocol/wire/version.ts";
import { isProcessConfined } from "../files/processes.ts";
import { connectToDaemon, type Environment, getSocketIdentity, getSocketPath } from "../files/socket.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { Connection } from "./connection.ts";
import { HungDaemonError, runUnlessHung } from "./hung-daemon.ts";
import { startDaemon, startSuccessor } from "./start.ts";

export interface OpenOptions {
  /** Supplies `HOME` and `PERMD_SOCKET`. Default: `process.env`. */
  env?: Environment | undefined;
  /** Whether to start the daemon when none runs. Default: true. */
  start?: boolean | undefined;
  /** The argv that runs permd. Default: this package's own bin. */
  command?: readonly string[] | undefined;
}

export interface DaemonConnection {
  connection: Connection;
  status: Status;
  socketIdentity: string;
}

/** Connects to the running daemon, of any version. Returns undefined if none is running. Throws if it hangs. */
export async function findDaemon(env: Environment = process.env): Promise<DaemonConnection | undefined> {
  const path = getSocketPath(env);
  // Read the identity before connecting, so that a hang never terminates a daemon that started afterwards.
  const socketIdentity = tryOrUndefined(() => getSocketIdentity(path)) ?? "";
  const socket = await runUnlessHung(path, socketIdentity, (signal) => connectToDaemon(env, signal));
  if (!socket) return undefined;
  const connection = new Connection(socket);
  const getStatus = () =>
    runUnlessHung(path, socketIdentity, async (signal) => {
      // Probe on a new socket if requests are queued; otherwise a busy daemon would appear hung.
      const probeSocket = connection.hasBacklog && (await connectToDaemon(env, signal));
      if (!probeSocket) return connection.request("status", {});
      return new Connection(probeSocket).request("status", {}, { signal }).finally(() => probeSocket.destroy());
    });
  try {
    const status = await getStatus();
    connection.onStall = () =>
      getStatus().catch((error: unknown) => {
        if (!(error instanceof HungDaemonError)) return;
        tryOrUndefined(() => error.terminateDaemon());
        connection.close();
      });
    return { connection, status, socketIdentity };
  } catch (error) {
    connection.close();
    if (error instanceof HungDaemonError) throw error;
    // The daemon was shutting down.
    if (hasErrorCode(error, ErrorCode.unavailable)) return undefined;
    if (!hasErrorCode(error, ErrorCode.methodNotFound)) throw error;
    throw new PermdError(
      ErrorCode.versionMismatch,
      `The process listening at ${getSocketPath(env)} does not implement the permd protocol.`,
    );
  }
}

/** Whether this process should replace the daemon: it is older, or it runs in a sandbox and this process does not. */
export function shouldReplaceDaemon({ version, isConfined }: Status): boolean {
  if (isOlderVersion(version, VERSION)) return true;
  return isConfined === true && !isOlderVersion(VERSION, version) && !isProcessConfined("self");
}

/**
 * Connects to a daemon with a matching protocol version. `serveArguments` are passed to `permd serve` if it has to be
 * started.
 */
export async function openDaemon(options: OpenOptions = {}, serveArguments: string[] = []): Promise<DaemonConnection> {
  const { env = process.env, start = true, command } = options;
  const startOptions = { env, command, serveArguments };
  const findResponsiveDaemon = () =>
    findDaemon(env).catch((error: unknown) => {
      if (!start || !(error instanceof HungDaemonError)) throw error;
      return void error.terminateDaemon();
    });
  let daemon = await findResponsiveDaemon();
  if (daemon && shouldReplaceDaemon(daemon.status)) {
    daemon.connection.close();
    await startSuccessor(startOptions, daemon.socketIdentity);
    daemon = await findResponsiveDaemon();
  }
  if (!daemon && start) daemon = await startDaemon(startOptions, findResponsiveDaemon);
  if (!daemon) throw new PermdError(ErrorCode.unavailable, `permd is not running at ${getSocketPath(env)}.`);
  const mismatch = describeVersionMismatch(daemon.status);
  if (!mismatch) return daemon;
  daemon.connection.close();
  throw new PermdError(ErrorCode.versionMismatch, mismatch);
}

export function describeVersionMismatch({ version, protocolVersion }: Status): string | undefined {
  if (protocolVersion === PROTOCOL_VERSION) return undefined;
  return `The running daemon (permd ${version}) speaks protocol version ${protocolVersion}, and this client version ${PROTOCOL_VERSION}. Run \`permd stop\` to have it replaced.`;
}
