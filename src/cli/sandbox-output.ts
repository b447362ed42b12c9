import type { SandboxDescription, SandboxStatus } from "../../protocol/methods/sandbox.ts";
import { printLine, printTable, styleDim } from "./output.ts";

const MAX_LISTED_PATHS = 12;

export function describeSandboxStatus({ enabled, required, error, cachesAreReadOnly }: SandboxStatus): string {
  if (error !== undefined)
    return `The sandbox is ${enabled ? "enabled but not active, so commands ask" : "off, and cannot run here"}: ${error}.`;
  if (!enabled) return "The sandbox is off. It passes its self-test.";
  const cacheNote = cachesAreReadOnly
    ? " Shared caches are read-only in it: overlays need bubblewrap 0.11 and Linux 5.11."
    : "";
  return `The sandbox is on${required ? ", as a policy requires" : ""}. It passes its self-test.${cacheNote}`;
}

export const QUARANTINE_FIX = "Move back those that you created, and delete the others.";

export function printQuarantinedPaths({ quarantined }: SandboxStatus): void {
  if (!quarantined) return;
  printLine(`These protected paths appeared during a sandboxed command and were moved. ${QUARANTINE_FIX}`);
  printTable(quarantined.map(({ path, origin = "" }) => ["", origin, styleDim("is now"), path]));
}

export function printSandboxDescription({ profile, writable, readOnly, caches, hidden }: SandboxDescription): void {
  const isConfined = profile !== "deny-only";
  const formatPaths = (paths: string[]) =>
    paths.slice(0, MAX_LISTED_PATHS).join(", ") +
    (paths.length > MAX_LISTED_PATHS ? ` and ${paths.length - MAX_LISTED_PATHS} more` : "");
  const isInWritablePath = (path: string) => writable.some((directory) => path.startsWith(`${directory}/`));
  const sortProjectFirst = (paths: string[]) =>
    paths.toSorted((a, b) => Number(isInWritablePath(b)) - Number(isInWritablePath(a)));
  const rows = Object.entries({
    profile,
    writes: formatPaths(isConfined ? [...writable, "temporary files"] : writable),
    "read-only": formatPaths(sortProjectFirst(readOnly)),
    caches: formatPaths(caches),
    hidden: formatPaths([...(isConfined ? ["everything else"] : []), ...sortProjectFirst(hidden)]),
    network: isConfined ? "its own loopback, and hosts that a WebFetch rule allows" : "open",
  });
  printTable(rows.filter(([, text]) => text).map(([label, text]) => ["", styleDim(label), text]));
}
