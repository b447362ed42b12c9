// Determines which accesses the sandbox blocked. The kernel does not report a refused path, so paths are taken from the
// command's error output, and reported only if the profile blocks them.
import { posix } from "node:path";
import type { SandboxViolation } from "../../protocol/sandbox.ts";
import { getDirname } from "../files/lexical-paths.ts";
import { expandPath, resolveRealPath } from "../files/paths.ts";
import { createPathViolation } from "../policy/sandbox/explain.ts";
import type { SandboxProfile } from "../policy/sandbox/profile.ts";
import { OUTSIDE_SANDBOX_MARKER } from "../policy/sandbox/wrapper.ts";
import { escapeControlCharacters } from "../text/escape-control.ts";
import { findMount, type MountPlan } from "./mount-plan.ts";
import { describePath, getEntryStats, type ScannedPath } from "./scan.ts";

const MAX_VIOLATIONS = 10;
const MAX_CANDIDATES = 500;
/** The error texts that a blocked access produces. */
export const ACCESS_ERROR =
  /permission denied|read-?only file ?system|resource busy|no such file|not permitted|cannot find|unsupported file type|connection refused|could not connect|couldn't connect|\bE(?:ACCES|ROFS|BUSY|NOENT|PERM|CONNREFUSED)\b/i;
const WRITE_ERROR = /read-?only file ?system|resource busy|\bE(?:ROFS|BUSY)\b/i;
const CONNECTION_ERROR = /connection refused|could(?: not|n't) connect|\bECONNREFUSED\b/i;
const OUTSIDE_PATH = /(?<![\w./])(?:~|\.\.)?\/[^\s'"`;&|()<>,]+/g;
const QUOTED_TEXT = /['"‘`]([^'"’`]+)['"’`]/g;
const PATH_LIKE_WORD = /[^\s'"‘’`:,()[\]]*[/.][^\s'"‘’`:,()[\]]*[^\s'"‘’`:,()[\].]/g;

export function findPathViolations(
  profile: SandboxProfile,
  plan: MountPlan,
  cwd: string,
  errorLines: readonly string[],
): SandboxViolation[] {
  const mounts = new Map(plan.mounts.map((mount) => [mount.path, mount]));
  const violations = new Map<string, SandboxViolation>();
  const candidates = errorLines.flatMap((line) => {
    const words = [
      ...Array.from(line.matchAll(QUOTED_TEXT), ([, text = ""]) => text),
      ...(line.match(PATH_LIKE_WORD) ?? []),
    ];
    // A shell's message starts with the shell's own path.
    return words
      .filter((word) => !word.includes("\0") && !(line.startsWith(`${word}: `) && words.length > 1))
      .map((word) => ({ word, line }));
  });
  for (const { word, line } of candidates.slice(0, MAX_CANDIDATES)) {
    const path = resolveRealPath(posix.resolve(cwd, word));
    const mount = findMount(mounts, path);
    const access = mount?.source ? "none" : (mount?.access ?? plan.defaultAccess);
    const stats = getEntryStats(path);
    const kind = WRITE_ERROR.test(line) ? "write" : "read";
    const isBlocked =
      kind === "write"
        ? (!mount?.source || (mount.path === "/tmp" && getDirname(path) !== "/tmp")) &&
          (access === "none" || access === "read") &&
          getEntryStats(getDirname(path)) !== undefined
        : access === "none" &&
          stats !== undefined &&
          (!mount?.source || !getEntryStats(mount.source + path.slice(mount.path.length)));
    if (!isBlocked || /^\/(?:dev|proc)\//.test(path)) continue;
    const entry = describePath(profile, path) ?? { path, type: undefined, ...profile.getAccess(path, false) };
    if (entry.type === "channel")
      violations.set(path, {
        kind: "read",
        subject: path,
        message: `Connecting to ${path}: it belongs to a process outside the sandbox.`,
      });
    else violations.set(path, createPathViolation(kind, entry, profile));
  }
  return [...violations.values()].slice(0, MAX_VIOLATIONS);
}

/** Returns the paths in `command` that a rule restricts. They may be outside the scanned directories. */
export function listNamedRestrictedPaths(profile: SandboxProfile, command: string, cwd: string): ScannedPath[] {
  const words = [...new Set(command.match(OUTSIDE_PATH))].slice(0, MAX_CANDIDATES);
  return words
    .flatMap(
      (word) => describePath(profile, resolveRealPath(expandPath(word, { cwd, home: profile.roots.home }))) ?? [],
    )
    .filter(({ cause, access }) => cause === "rule" && (profile.kind === "deny-only" || access === "none"));
}

export function hasLoopbackError(errorLines: readonly string[]): boolean {
  return errorLines.some((line) => CONNECTION_ERROR.test(line));
}

/** Returns the text for the agent, which is empty if there is nothing to report. */
export function formatReport(violations: readonly SandboxViolation[], mayNeedHostLoopback: boolean): string {
  const lines = violations
    .slice(0, MAX_VIOLATIONS)
    .map(
      ({ message, suggestedRule }) =>
        `  ${message}${suggestedRule ? ` The allow rule ${suggestedRule} would permit it.` : ""}`,
    );
  if (lines.length > 0) lines.unshift("permd: The sandbox blocked this:");
  if (violations.some(({ quarantinePath }) => quarantinePath !== undefined))
    lines.push(
      "permd: The user may have created a file that was moved. Tell them that `permd sandbox` lists such files.",
    );
  if (mayNeedHostLoopback)
    lines.push("permd: In the sandbox, localhost has only the servers that this session started in it.");
  if (lines.length === 0) return "";
  lines.push(
    `permd: To ask the user to run the command outside the sandbox, repeat it with this first line: ${OUTSIDE_SANDBOX_MARKER}`,
  );
  return `${lines.map(escapeControlCharacters).join("\n")}\n`;
}
