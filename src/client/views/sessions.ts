import type { Source } from "../../../protocol/decision.ts";
import type { SessionInfo } from "../../../protocol/sessions.ts";
import { INTERNAL_AGENT_NAME } from "../../../protocol/wire/agents.ts";

export { INTERNAL_AGENT_NAME };

export function filterAgentSessions(sessions: readonly SessionInfo[]): SessionInfo[] {
  return sessions.filter(({ agent }) => agent !== INTERNAL_AGENT_NAME);
}

/** Returns the latest top-level agent session whose project contains `directory`, or else the latest in any project. */
export function findNearestSession(
  sessions: readonly SessionInfo[],
  directory: string | undefined,
): SessionInfo | undefined {
  const topLevelSessions = filterAgentSessions(sessions).filter(({ parent }) => !parent);
  return (
    topLevelSessions.findLast(({ project }) => `${directory}/`.startsWith(`${project}/`)) ?? topLevelSessions.at(-1)
  );
}

type Selection = Pick<SessionInfo, "sessionId" | "project">;

interface SessionCandidates {
  sessions: readonly SessionInfo[];
  previewSessions: readonly SessionInfo[];
  /** The directory in which the user interface was started. */
  directory: string | undefined;
  home: string | undefined;
}

/** Selects the session whose mode is shown. Prefers an agent's session to a temporary preview session. */
export function selectAgentSession(
  selection: Selection | undefined,
  { sessions, previewSessions, directory }: SessionCandidates,
): SessionInfo | undefined {
  const selectedSession = sessions.find(({ sessionId }) => sessionId === selection?.sessionId);
  return selectedSession ?? findNearestSession(sessions, selection?.project ?? directory) ?? previewSessions[0];
}

/** Selects the session whose settings are edited. With `selection`, the result is always in `selection.project`. */
export function selectProjectSession(
  selection: Selection | undefined,
  candidates: SessionCandidates,
): SessionInfo | undefined {
  const { sessions, previewSessions, home } = candidates;
  const project = selection?.project ?? previewSessions.find((session) => session.project !== home)?.project;
  if (project === undefined) return selectAgentSession(undefined, candidates);
  const projectSessions = [...previewSessions, ...sessions].filter((session) => session.project === project);
  return (
    projectSessions.find(({ sessionId }) => sessionId === selection?.sessionId) ??
    projectSessions.findLast(({ parent }) => !parent)
  );
}

/** Returns the reason why entries from this source cannot be deleted through `session`, or undefined if they can. */
export function getReadOnlyReason({ scope, file }: Source, session: SessionInfo): "managed" | "inherited" | undefined {
  if (scope === "policy") return "managed";
  if (scope === "user" || file === undefined) return undefined;
  const root = file.split("/").slice(0, -2).join("/") || "/";
  return [session.project, session.mainCheckout].includes(root) ? undefined : "inherited";
}
