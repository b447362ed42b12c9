import type { Argument } from "../../effects/invocation.ts";
import { createKnownArgument, createUnknownArgument } from "../argument.ts";
import type { ProgramCall } from "../program-call.ts";

/** The side effects of a sed or awk script. An `undefined` item is a value that is computed at run time. */
export interface ScriptFindings {
  reads: (string | undefined)[];
  writes: (string | undefined)[];
  /** Environment variables that the script reads. */
  variables: (string | undefined)[];
  /** Shell commands that the script runs. */
  commands: (string | undefined)[];
  /** Whether the script deletes or replaces lines without selecting them by text or line number. */
  discardsInput?: boolean;
  /** A reason clause, set if the script runs a command or cannot be parsed. */
  codeExecutionReason?: string;
}

/**
 * Paths that are not reported as file accesses. A write to `/dev/stdin` is reported, because it changes the redirected
 * file.
 */
const STREAMS = { read: /^\/dev\/(?:stdin|null)$/, write: /^\/dev\/(?:stdout|stderr|null)$/ };

/** Bounds the inspection time, because script inspection cannot yield to the event loop. */
export const MAX_SCRIPT_LENGTH = 64 * 1024;

/**
 * Returns whether the total length of `fragments` is at most `MAX_SCRIPT_LENGTH`. If not, adds a `exceedsLimit` risk to
 * `call`.
 */
export function checkScriptLength(call: ProgramCall, fragments: readonly Argument[]): boolean {
  if (fragments.reduce((sum, { text }) => sum + text.length, 0) <= MAX_SCRIPT_LENGTH) return true;
  call.addRisk("exceedsLimit", `its script is over ${MAX_SCRIPT_LENGTH} characters`);
  return false;
}

export function createEmptyFindings(): ScriptFindings {
  return { reads: [], writes: [], variables: [], commands: [] };
}

export function reportFiles(
  call: ProgramCall,
  access: "read" | "write",
  names: (string | undefined)[],
  script: Argument,
): void {
  for (const name of new Set(names)) {
    if (name === undefined) call.files.push({ access, path: createUnknownArgument(script) });
    else if (!STREAMS[access].test(name))
      call.files.push({ access, path: createKnownArgument(name, script), truncatesFile: access === "write" });
  }
}

/** Runs `inspect` on `fragments`, joined with newlines as the program does, and adds the findings to `call`. */
export function inspectInlineScript(
  call: ProgramCall,
  fragments: Argument[],
  inspect: (script: string) => ScriptFindings,
): ScriptFindings {
  const [firstFragment] = fragments;
  if (!firstFragment || !checkScriptLength(call, fragments)) return createEmptyFindings();
  const unknownFragment = fragments.find((fragment) => fragment.kind !== "known");
  if (unknownFragment) {
    call.addRisk("runsCode", "its script is not known, and could run a command", unknownFragment);
    return createEmptyFindings();
  }
  const findings = inspect(fragments.map(({ text }) => text).join("\n"));
  reportFiles(call, "read", findings.reads, firstFragment);
  reportFiles(call, "write", findings.writes, firstFragment);
  if (findings.codeExecutionReason) call.addRisk("runsCode", findings.codeExecutionReason, firstFragment);
  for (const text of new Set(findings.commands))
    call.addNestedScript([
      text === undefined ? createUnknownArgument(firstFragment) : createKnownArgument(text, firstFragment),
    ]);
  return findings;
}
