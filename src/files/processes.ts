// Reads the status of running processes.
import { execFileSync } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";

export interface ProcessStatus {
  /** Distinguishes the process from others that had or will have its pid. */
  startTime: string;
  /** The process was stopped by a signal. */
  isSuspended: boolean;
}

/** Returns undefined if there is no process with `pid`, or it cannot be identified. */
export function getProcessStatus(pid: number): ProcessStatus | undefined {
  try {
    if (process.platform === "linux") {
      // The /proc of another PID namespace describes other processes than those that `process.kill` would signal.
      if (readlinkSync("/proc/self") !== String(process.pid)) return undefined;
      const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
      // Split after the parenthesized command name, which may contain any character. `fields[0]` is field 3 in proc(5).
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return { startTime: String(fields[19]), isSuspended: fields[0] === "T" };
    }
    const options = { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" } } as const;
    const output = execFileSync("/bin/ps", ["-o", "state=", "-o", "lstart=", "-p", String(pid)], options).trim();
    return { startTime: output.replace(/^\S+\s+/, ""), isSuspended: output.startsWith("T") };
  } catch {
    return undefined;
  }
}

/** Whether the process has `no_new_privs`, which bubblewrap, Landlock and seccomp sandboxes all set. */
export function isProcessConfined(pid: number | "self"): boolean {
  try {
    return /^NoNewPrivs:\s*1$/m.test(readFileSync(`/proc/${pid}/status`, "latin1"));
  } catch {
    return false;
  }
}
