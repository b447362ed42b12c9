// Helpers that connect a CLI command to the daemon and resolve its target session.
import type { Update } from "../../protocol/decision.ts";
import type { SessionInfo } from "../../protocol/sessions.ts";
import type { Requester } from "../client/connection.ts";
import { openDaemon, type OpenOptions } from "../client/open.ts";
import { filterAgentSessions, INTERNAL_AGENT_NAME } from "../client/views/sessions.ts";
import { connectToDaemon } from "../files/socket.ts";
import { printWarnings } from "./output.ts";

/** Runs `callback` on one connection, then closes it. Starts the daemon unless `options.start` is false. */
export async function withDaemon<Value>(
  callback: (daemon: Requester) => Promise<Value>,
  options?: OpenOptions,
): Promise<Value> {
  const { connection } = await openDaemon(options);
  try {
    return await callback(connection);
  } finally {
    connection.close();
  }
}

/** Like `withDaemon`, but returns undefined instead of starting the daemon. */
export async function withDaemonIfRunning<Value>(
  callback: (daemon: Requester) => Promise<Value>,
): Promise<Value | undefined> {
  const socket = await connectToDaemon(process.env);
  socket?.destroy();
  return socket && withDaemon(callback, { start: false });
}

/** Runs `callback` on the session that `sessionName` (`--session`) identifies, or on a temporary session in the cwd. */
export function withSession<Value>(
  sessionName: string | undefined,
  callback: (daemon: Requester, session: SessionInfo) => Promise<Value>,
): Promise<Value> {
  return withDaemon(async (daemon) => {
    if (sessionName !== undefined) return callback(daemon, await findSession(daemon, sessionName));
    const params = { cwd: process.cwd(), agent: INTERNAL_AGENT_NAME, locale: getUserLocale() };
    const session = await daemon.request("createSession", params);
    printWarnings(session.warnings.filter(({ code }) => code === "legacy-key"));
    try {
      return await callback(daemon, session);
    } finally {
      await daemon.request("closeSession", { sessionId: session.sessionId });
    }
  });
}

/** Finds a session by id, id prefix or key. Throws unless exactly one matches. */
export async function findSession(daemon: Requester, sessionName: string): Promise<SessionInfo> {
  const exactMatch = await daemon.request("getSession", { sessionId: sessionName }).catch(() => undefined);
  if (exactMatch) return exactMatch;
  const { sessions } = await daemon.request("listSessions", {});
  const matches = sessions.filter(
    ({ sessionId, key }) => sessionName && (key === sessionName || sessionId.startsWith(sessionName)),
  );
  return requireSingleMatch(matches, `session "${sessionName}"`, "permd sessions");
}

/**
 * Runs `callback` on the session that `sessionName` (`--session`) identifies, or on the only top-level agent session in
 * this project.
 * If there are none or several, it uses a temporary session and passes `isLive` as false.
 */
export function withLiveSession<Value>(
  sessionName: string | undefined,
  callback: (daemon: Requester, session: SessionInfo, isLive: boolean) => Promise<Value>,
): Promise<Value> {
  return withSession(sessionName, async (daemon, session) => {
    if (sessionName !== undefined) return callback(daemon, session, true);
    const { sessions } = await daemon.request("listSessions", {});
    const [firstSession, secondSession] = filterAgentSessions(sessions).filter(
      ({ project, parent }) => project === session.project && !parent,
    );
    return firstSession && !secondSession ? callback(daemon, firstSession, true) : callback(daemon, session, false);
  });
}

export function requireSingleMatch<Item>(matches: Item[], description: string, listingCommand: string): Item {
  const [first, second] = matches;
  if (first && !second) return first;
  throw new Error(`There is ${first ? "more than one" : "no"} ${description}. See \`${listingCommand}\`.`);
}

export function getUserLocale(): string | undefined {
  return process.env.LC_ALL || process.env.LC_MESSAGES || process.env.LANG || undefined;
}

/** Splits `lists` into individual rules. Each list consists of adjacent command-line arguments. */
export async function splitRuleLists(daemon: Requester, lists: readonly string[][]): Promise<string[]> {
  const results = await Promise.all(lists.map((values) => daemon.request("splitRules", { values })));
  return results.flatMap(({ rules }) => rules);
}

export function applyUpdates(daemon: Requester, { sessionId }: SessionInfo, updates: Update[]) {
  return daemon.request("applyDecision", { sessionId, decision: { behavior: "allow", updates } });
}
