// The hook's HTTP request to the daemon: the agent's payload is the body, and its context is in a header.
// The installed script's first attempt sends it with curl; the second attempt, the fallback, sends it with Node.
import type { IncomingHttpHeaders } from "node:http";
import type { Adapter, HookContext } from "../adapters/adapter.ts";

/** Increment the version in this path when the request or reply format changes. */
export const HOOK_PATH = "/v2/hook/";
/** In the URL, precedes the version of permd that wrote the script. An older daemon refuses the request. */
export const VERSION_QUERY = "?version=";
/** The header's value is a `HookContext` as JSON. */
export const CONTEXT_HEADER = "permd-context";

/**
 * Nested timeouts: `attempt` exceeds `check`, which exceeds `approver`; `agent` covers two attempts and a daemon
 * `start`.
 */
export const HOOK_TIMEOUT_SECONDS = { idle: 5, approver: 60, check: 65, attempt: 70, start: 20, agent: 180 } as const;

/** Overrides `HOOK_TIMEOUT_SECONDS` while the agent's own prompt is open, because waiting then delays nothing. */
export const CONCURRENT_PROMPT_TIMEOUT_SECONDS = {
  approver: 86_400,
  check: 86_405,
  attempt: 86_410,
  agent: 86_500,
} as const;

/**
 * Returns the timeouts in seconds for `adapter`'s agent. `fallback` limits the whole second attempt. The margins below
 * `deadlineSeconds` leave time for a failed first attempt.
 */
export function getHookTimeouts({ deadlineSeconds = Infinity }: Adapter) {
  const { approver, check, attempt, start } = HOOK_TIMEOUT_SECONDS;
  return {
    approver: Math.min(approver, deadlineSeconds - 20),
    check: Math.min(check, deadlineSeconds - 15),
    fallback: Math.min(start + attempt, deadlineSeconds - 12),
  };
}

/**
 * The second attempt's exit code if the first consumed the payload. The event is then unknown, so only a deny is safe.
 */
export const PAYLOAD_LOST_EXIT_CODE = 75;

export function createContextHeaders(context: HookContext): Record<string, string> {
  const escapeCharacter = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return { [CONTEXT_HEADER]: JSON.stringify(context).replace(/[^ -~]/g, escapeCharacter) };
}

export function parseContextHeader(headers: IncomingHttpHeaders): HookContext {
  // Node reads a header as Latin-1, and the script writes UTF-8.
  const { pid, cwd, project, configFolder, hasSandboxVariable, canWaitForPrompt } = JSON.parse(
    Buffer.from(String(headers[CONTEXT_HEADER]), "latin1").toString(),
  );
  return {
    pid: Number(pid),
    cwd: String(cwd),
    project: project ? String(project) : undefined,
    configFolder: String(configFolder),
    hasSandboxVariable: Boolean(hasSandboxVariable),
    canWaitForPrompt: canWaitForPrompt === true,
  };
}
