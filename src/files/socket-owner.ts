// Identifies the process that listens on a socket, so that a client can kill a hung daemon.
// Invariant: a pid is used only if its start time and the socket's identity match the record.
import { getProcessStatus, type ProcessStatus } from "./processes.ts";
import { readRecord, writeRecord } from "./socket-records.ts";
import { tryOrUndefined } from "./symlinks.ts";

/** Ignores write errors, such as a full disk: a hung daemon is then replaced without being killed. */
export function recordSocketOwner(socket: string, identity: string | undefined): void {
  const value = [process.pid, identity, getProcessStatus(process.pid)?.startTime].join("\n");
  tryOrUndefined(() => writeRecord(socket, "pid", value));
}

export function findSocketOwner(socket: string, identity: string): (ProcessStatus & { pid: number }) | undefined {
  const [pidText, recordedIdentity, startTime] = tryOrUndefined(() => readRecord(socket, "pid"))?.split("\n") ?? [];
  const pid = Number(pidText);
  const status = recordedIdentity === identity && pid > 0 ? getProcessStatus(pid) : undefined;
  return status && status.startTime === startTime ? { ...status, pid } : undefined;
}
