// Finds or creates the daemon session that corresponds to the agent's session.
import type { Mode } from "../../../protocol/decision.ts";
import type { CreateSessionParams, SessionInfo } from "../../../protocol/sessions.ts";
import { describeHookMode } from "../../client/agent-mode.ts";
import type { Requester } from "../../client/connection.ts";
import { selectCallSession } from "../../client/host/session-root.ts";
import type { HookCall, LifecycleEvent } from "../adapters/adapter.ts";
import { type AgentName, AGENTS } from "../agents.ts";
import type { HookMessage } from "./message.ts";

const describeAgentMode = (agent: AgentName, mode: Mode = "default") =>
  describeHookMode(mode, AGENTS[agent].adapter.allowSkipsPrompt === true);

export async function openHookSession(
  daemon: Requester,
  { agent, context }: HookMessage,
  hookCall: HookCall,
): Promise<SessionInfo> {
  const { call, project, sessionRoot } = hookCall;
  const conversation = [agent, hookCall.session].join(":");
  const params: CreateSessionParams = {
    agent,
    // If the agent reports no project, the session keeps the directory of its first event.
    key: project ? `${conversation}:${project}` : conversation,
    conversation,
    cwd: project ?? sessionRoot ?? call.cwd ?? context.cwd,
    host: describeAgentMode(agent, hookCall.mode),
    additionalDirectories: hookCall.directories,
  };
  const isSubagent = hookCall.subagent !== undefined;
  const session = await (isSubagent
    ? openSubagentSession(daemon, agent, params)
    : daemon.request("createSession", params));
  return selectCallSession(session, session.cwd, { call, sessionRoot, isSubagent }, (parent, child) => {
    // Prefix the parent's key, so that `endSession` for the agent's key also ends the child.
    const key = [parent.key, child.role, child.cwd].join(":");
    return daemon.request("createSession", { ...params, ...child, key, parent: parent.sessionId });
  });
}

/** A subagent shares its parent's session. If its mode differs it gets a child session, so the parent's mode is kept. */
async function openSubagentSession(
  daemon: Requester,
  agent: AgentName,
  { host, ...params }: CreateSessionParams,
): Promise<SessionInfo> {
  let parent = await daemon.request("createSession", { ...params, defaultModeLimit: "default" });
  if (!parent.host) parent = await daemon.request("createSession", { ...params, host: describeAgentMode(agent) });
  if (host?.mode === parent.host?.mode) return parent;
  const key = `${params.key}:subagent:${host?.mode}`;
  return daemon.request("createSession", { ...params, host, key, parent: parent.sessionId });
}

/** Handles a session's start or end. The start sets the directory of a session whose calls report no project. */
export async function applyLifecycleEvent(
  daemon: Requester,
  { agent, context }: HookMessage,
  { type, session, cwd, mode }: LifecycleEvent,
): Promise<void> {
  if (session === undefined) return;
  const key = `${agent}:${session}`;
  if (type === "end") await daemon.request("endSession", { key });
  else if (cwd !== undefined && context.project === undefined) {
    const host = mode && describeAgentMode(agent, mode);
    const params = { agent, key, cwd, host, defaultModeLimit: "default" } as const;
    if ((await daemon.request("createSession", params)).cwd === cwd) return;
    // The user resumed the session in another directory, and its end was not reported.
    await daemon.request("endSession", { key });
    await daemon.request("createSession", params);
  }
}
