// Detects a daemon that accepts connections but does not respond, and frees its socket for a new one.
import { rmSync } from "node:fs";
import { ErrorCode, hasErrorCode, PermdError } from "../../protocol/wire/errors.ts";
import { findSocketOwner } from "../files/socket-owner.ts";
import { writeRecord } from "../files/socket-records.ts";
import { getSocketIdentity } from "../files/socket.ts";
import { raceWithAbort } from "../util/timeout.ts";

const POLL_INTERVAL_MS = 250;
/** Counted in polls, not in elapsed time, so that a client that was itself suspended reports no false hang. */
const MAX_POLL_COUNT = 40;

export class HungDaemonError extends PermdError {
  readonly #socket: string;
  readonly #identity: string;

  constructor(socket: string, identity: string) {
    super(ErrorCode.unavailable, `The daemon at ${socket} does not answer. Run: permd stop`);
    this.#socket = socket;
    this.#identity = identity;
  }

  /**
   * Kills the daemon and returns its pid. If its process cannot be identified, only removes its socket: the daemon then
   * exits when it resumes and finds that another owns the socket path.
   */
  terminateDaemon(): number | undefined {
    const pid = findSocketOwner(this.#socket, this.#identity)?.pid;
    try {
      if (pid !== undefined) process.kill(pid, "SIGKILL");
    } catch (error) {
      if (!hasErrorCode(error, "ESRCH")) throw error;
    }
    if (getSocketIdentity(this.#socket) !== this.#identity) return pid;
    writeRecord(this.#socket, "pid", undefined);
    rmSync(this.#socket, { force: true });
    return pid;
  }
}

/** Rejects with a `HungDaemonError` if the daemon is suspended, or `operation` takes more than 10 s. */
export async function runUnlessHung<Value>(
  socket: string,
  identity: string,
  operation: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const controller = new AbortController();
  let pollCount = 0;
  const timer = setInterval(() => {
    if (++pollCount >= MAX_POLL_COUNT || findSocketOwner(socket, identity)?.isSuspended)
      controller.abort(new HungDaemonError(socket, identity));
  }, POLL_INTERVAL_MS);
  try {
    return await raceWithAbort(operation(controller.signal), controller.signal);
  } finally {
    clearInterval(timer);
  }
}
