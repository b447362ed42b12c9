// A file that tells the next daemon to wait for an approver: a daemon's first check arrives before approvers reconnect.
import { readRecord, writeRecord } from "../../files/socket-records.ts";
import { tryOrUndefined } from "../../files/symlinks.ts";

export const APPROVER_RECONNECTION_TIMEOUT_MS = 4000;
/** Exceeds the duration of a shutdown, which disconnects the approvers but must keep the record. */
const REMOVAL_DELAY_MS = 3000;

export class ApproverRecord {
  /** Resolves when an approver connects or the reconnection timeout expires. Undefined if none is expected. */
  reconnection: Promise<void> | undefined;
  private resolveReconnection: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly socket: string;

  constructor(socket: string) {
    this.socket = socket;
    if (!tryOrUndefined(() => readRecord(socket, "approver"))) return;
    ({ promise: this.reconnection, resolve: this.resolveReconnection } = Promise.withResolvers<void>());
    this.scheduleRemoval(APPROVER_RECONNECTION_TIMEOUT_MS);
  }

  recordConnection(): void {
    this.updateRecord("connected");
  }

  scheduleRemoval(delayMs = REMOVAL_DELAY_MS): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.updateRecord(undefined), delayMs).unref();
  }

  private updateRecord(value: string | undefined): void {
    clearTimeout(this.timer);
    this.reconnection = undefined;
    this.resolveReconnection?.();
    tryOrUndefined(() => writeRecord(this.socket, "approver", value));
  }
}
