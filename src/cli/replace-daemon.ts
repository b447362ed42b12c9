// Replaces a daemon that is older or runs inside a sandbox. The predecessor finishes the calls that it has accepted.
import { setTimeout as sleep } from "node:timers/promises";
import type { Requester } from "../../protocol/requester.ts";
import type { CreateSessionParams } from "../../protocol/sessions.ts";
import { isOlderVersion } from "../../protocol/wire/version.ts";
import type { DaemonConnection } from "../client/open.ts";
import { parseAgentName } from "../hosts/agents.ts";

const FIRST_VERSION_WITH_SESSION_STORE = "0.3.0";
const POLL_INTERVAL_MS = 200;

/**
 * Returns the sessions created by hooks that have session rules or directories, if the old daemon's version does not
 * persist them. Other clients restore their own sessions.
 */
export async function exportSessions({ connection, status }: DaemonConnection): Promise<CreateSessionParams[]> {
  if (!isOlderVersion(status.version, FIRST_VERSION_WITH_SESSION_STORE)) return [];
  const { sessions } = await connection.request("listSessions", {}).catch(() => ({ sessions: [] }));
  const exportedSessions: CreateSessionParams[] = [];
  for (const { sessionId, agent = "", key, cwd, mode, directories } of sessions) {
    if (!parseAgentName(agent) || !key?.startsWith(`${agent}:`)) continue;
    const { rules } = await connection.request("listRules", { sessionId }).catch(() => ({ rules: [] }));
    const sessionRules = rules.filter(({ source }) => source.scope === "session");
    const additionalDirectories = directories
      .filter(({ source }) => source.scope === "session")
      .map(({ path }) => path);
    if (sessionRules.length + additionalDirectories.length === 0) continue;
    const [allow, ask, deny] = ["allow", "ask", "deny"].map((behavior) =>
      sessionRules.filter((rule) => rule.behavior === behavior).map(({ rule }) => rule),
    );
    // Before 0.3.0, the key of a Codex session ended with its directory.
    const currentKey = agent === "codex" ? key.replace(/:\/.*/s, "") : key;
    exportedSessions.push({ agent, key: currentKey, cwd, mode, allow, ask, deny, additionalDirectories });
  }
  return exportedSessions;
}

/** Does not yield to the event loop, so that no connection is served before all `sessions` exist. */
export async function importSessions(daemon: Requester, sessions: readonly CreateSessionParams[]): Promise<void> {
  await Promise.allSettled(sessions.map((params) => daemon.request("createSession", params)));
}

/** Waits until `predecessor` has no pending prompt, and then makes its remaining clients reconnect to `daemon`. */
export async function drainPredecessor(predecessor: DaemonConnection, daemon: Requester): Promise<void> {
  const { connection } = predecessor;
  try {
    let status = await connection.request("status", {});
    for (; status.pending > 0; status = await connection.request("status", {})) await sleep(POLL_INTERVAL_MS);
    // The predecessor may have accepted ask or deny rules since the first export.
    const sessions = await exportSessions(predecessor);
    await importSessions(
      daemon,
      sessions.map((params) => ({ ...params, mode: undefined })),
    );
    // With no other client, the predecessor exits after its last hook call, which `shutdown` could interrupt.
    if (status.clients > 1) await connection.request("shutdown", {});
  } catch {
    // The predecessor has already stopped.
  } finally {
    connection.close();
  }
}
