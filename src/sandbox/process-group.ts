// The processes of one sandboxed command, which may outlive it as background jobs.
import { readFileSync } from "node:fs";
import { tryOrUndefined } from "../files/symlinks.ts";

/** With `hasPidNamespace`, `id` is the namespace's init process, which exits shortly after its last child. */
export function isProcessGroupRunning(id: number, hasPidNamespace: boolean): boolean {
  const children = hasPidNamespace
    ? tryOrUndefined(() => readFileSync(`/proc/${id}/task/${id}/children`, "utf8"))
    : undefined;
  return children === undefined ? signalProcessGroup(id, 0) : children !== "";
}

/** bubblewrap reports the leader's id before the leader has created the group, so the leader is killed separately. */
export function killProcessGroup(id: number): void {
  if (id > 1) tryOrUndefined(() => process.kill(id, "SIGKILL"));
  signalProcessGroup(id, "SIGKILL");
}

/** Returns whether the group exists. */
function signalProcessGroup(id: number, signal: NodeJS.Signals | 0): boolean {
  return Number.isInteger(id) && id > 1 && tryOrUndefined(() => process.kill(-id, signal)) === true;
}
