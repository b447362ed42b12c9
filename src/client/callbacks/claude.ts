// Callbacks for the Claude Agent SDK. The SDK calls `canUseTool` only where it would prompt, so a PreToolUse hook is
// needed to stop calls that Claude would auto-approve. Only the hook receives the mode and the working directory.
import type { Behavior, Mode } from "../../../protocol/decision.ts";
import type { SessionInfo } from "../../../protocol/sessions.ts";
import { MODES } from "../../../protocol/wire/modes.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import { describeHookMode } from "../agent-mode.ts";
import { checkHostCall } from "../host/check.ts";
import { type ClaudePaths, normalizeClaudeCall, SKILL_COMMAND_EVENT } from "../host/claude-call.ts";
import { readClaudeSandboxSupport } from "../host/claude-sandbox.ts";
import type { HostCall, HostCallContext, HostEvent, HostResponse } from "../host/response.ts";
import { selectCallSession } from "../host/session-root.ts";
import type { Session } from "../session.ts";
import { type CallbackOptions, resolvePermission, runOrDeny } from "./resolve-permission.ts";
import { homedir } from "node:os";
import { join } from "node:path";

const MAX_CACHED_CALLS = 1000;
const MAX_CHILD_SESSIONS = 100;
const PRE_TOOL_USE_EVENT: HostEvent = { prompt: "on-demand", isFollowUpEvent: false, canRewrite: true };

type HookEventName = "PreToolUse" | "PreSkillShellCommand";
type ToolInput = Record<string, unknown>;

export interface ClaudeToolOptions {
  signal?: AbortSignal;
  toolUseID?: string;
  matchedAskRule?: unknown;
  autoModeUnchecked?: boolean;
}

export type ClaudePermissionResult =
  | { behavior: "deny"; message: string }
  | {
      behavior: "allow";
      updatedInput: ToolInput;
      updatedPermissions?: { type: "setMode"; mode: Mode; destination: "session" }[];
    };

export interface ClaudeHookInput {
  hook_event_name: string;
  cwd: string;
  session_root_dir?: string;
  permission_mode?: string;
  agent_id?: string;
  transcript_path?: string;
  tool_name?: string;
  tool_input?: unknown;
}

export interface ClaudeHookOutput {
  hookSpecificOutput?: {
    hookEventName: HookEventName;
    permissionDecision?: Behavior;
    permissionDecisionReason?: string;
    updatedInput?: ToolInput;
  };
}

export interface ClaudeCallbackOptions extends CallbackOptions {
  /**
   * Whether permd may wrap commands in its sandbox. Pass false if the query enables Claude's own sandbox, or has
   * another hook that changes a command.
   */
  canRewrite?: boolean | undefined;
}

/** The data of a call that the hook stores for `canUseTool`, which does not receive it from the SDK. */
interface HookRecord {
  origin: CallOrigin;
  callId: string;
  callSession: Session;
  /** The agent's original command. `updatedCommand` is the wrapped command that the hook returned. */
  command: unknown;
  updatedCommand: string | undefined;
}

/** The fields of the hook's input that say where, and in which mode, a call is made. */
type CallOrigin = Omit<ClaudeHookInput, "tool_name" | "tool_input">;

type HookCallback = (
  input: ClaudeHookInput,
  toolUseID?: string,
  options?: { signal: AbortSignal },
) => Promise<ClaudeHookOutput>;

export interface ClaudeCallbacks {
  canUseTool: (toolName: string, input: ToolInput, options?: ClaudeToolOptions) => Promise<ClaudePermissionResult>;
  hooks: Record<HookEventName, { hooks: HookCallback[]; onFailure: "block" }[]>;
}

/** Creates the `canUseTool` and `hooks` options for one `query()`. */
export function claudeCallbacks(session: Session, options: ClaudeCallbackOptions = {}): ClaudeCallbacks {
  const hookRecordsByToolUseId = new BoundedCache<string | undefined, HookRecord>(MAX_CACHED_CALLS);
  const childSessions = new BoundedCache<string, Session>(MAX_CHILD_SESSIONS);

  /** Reports Claude's mode to the daemon, and returns the session for the call's directory. */
  async function openCallSession({ call, mode }: HostCall, origin: CallOrigin): Promise<Session> {
    const isSubagent = origin.agent_id !== undefined;
    // A subagent may have its own mode, which must not be applied to the session that other calls share.
    const host = mode && !isSubagent ? describeHookMode(mode, true) : undefined;
    if (host) await session.reportHostMode(host);
    const location = { call, sessionRoot: origin.session_root_dir, isSubagent };
    return selectCallSession(session, session.info.cwd, location, async (parent, params) => {
      const key = [parent.id, params.role, params.cwd].join(":");
      const child = childSessions.get(key) ?? (await parent.createChild(params));
      childSessions.set(key, child);
      if (host) await child.reportHostMode(host);
      return child;
    });
  }

  function getSandboxSupport(info: SessionInfo, { call }: HostCall, origin: CallOrigin | undefined) {
    const isApplicable = info.sandboxEnabled && options.canRewrite !== false && typeof call.input.command === "string";
    return isApplicable ? readClaudeSandboxSupport(getClaudePaths(session, origin)) : undefined;
  }

  const onHookEvent: HookCallback = async (input, toolUseID, details) => {
    const { tool_name: toolName = "", tool_input: toolInput, ...origin } = input;
    const { hook_event_name: eventName } = origin;
    if (eventName !== "PreToolUse" && eventName !== "PreSkillShellCommand") return {};
    return runOrDeny(
      [details?.signal, options.signal],
      async (signal) => {
        // The daemon validates `toolInput`.
        const callId = crypto.randomUUID();
        const hostCall = { ...createHostCall(session, toolName, toolInput as ToolInput, origin), callId };
        const callSession = await openCallSession(hostCall, origin);
        const info = await callSession.request("getSession", {});
        const sandboxSupport = eventName === "PreToolUse" ? getSandboxSupport(info, hostCall, origin) : undefined;
        const { mode, call } = hostCall;
        const context = {
          event: eventName === "PreToolUse" ? PRE_TOOL_USE_EVENT : SKILL_COMMAND_EVENT,
          hostCall,
          isHostModeDisabled: mode !== undefined && info.disabledModes.includes(mode),
          enforcedMode: info.enforcedMode,
          sandboxSupport,
        };
        const { behavior, reason, updatedCommand } = await checkHookCall(callSession, context, { ...options, signal });
        if (toolUseID)
          hookRecordsByToolUseId.set(toolUseID, {
            origin,
            callId,
            callSession,
            command: call.input.command,
            updatedCommand,
          });
        const output = behavior === "pass" ? {} : createHookOutput(eventName, behavior, reason);
        if (updatedCommand === undefined) return output;
        const updatedInput = { ...call.input, command: updatedCommand };
        return { hookSpecificOutput: { hookEventName: eventName, ...output.hookSpecificOutput, updatedInput } };
      },
      (message) => createHookOutput(eventName, "deny", message),
    );
  };

  const canUseTool: ClaudeCallbacks["canUseTool"] = async (toolName, agentInput, details = {}) => {
    const {
      origin,
      callSession = session,
      command,
      updatedCommand,
      callId,
    } = hookRecordsByToolUseId.get(details.toolUseID) ?? {};
    // Unwrap the command, so that the user is asked about the original. The check wraps it again.
    const isWrapped = updatedCommand !== undefined && agentInput.command === updatedCommand;
    const input = isWrapped ? { ...agentInput, command } : agentInput;
    const { call, escalation = getEscalationReason(details) } = createHostCall(session, toolName, input, origin);
    // The hook has already switched the session to Claude's mode.
    const hostCall = { call, escalation, callId, mode: undefined };
    const event = { isFollowUpEvent: origin !== undefined };
    const query = {
      hostCall,
      event,
      signal: details.signal,
      getSandboxSupport: (info: SessionInfo) => getSandboxSupport(info, hostCall, origin),
    };
    const resolution = await resolvePermission(callSession, query, options);
    if (resolution.behavior === "deny") return resolution;
    const { updatedInput = input, newMode } = resolution;
    if (!newMode) return { behavior: "allow", updatedInput };
    const updatedPermissions = [{ type: "setMode", mode: newMode, destination: "session" } as const];
    return { behavior: "allow", updatedInput, updatedPermissions };
  };

  const createMatchers = () => [{ hooks: [onHookEvent], onFailure: "block" as const }];
  return { canUseTool, hooks: { PreToolUse: createMatchers(), PreSkillShellCommand: createMatchers() } };
}

function createHostCall(
  session: Session,
  toolName: string,
  input: ToolInput,
  origin: CallOrigin | undefined,
): HostCall {
  const mode = MODES.find((candidate) => candidate === origin?.permission_mode);
  // A subagent shares the session, whose mode is the main agent's, so permd cannot enforce the subagent's plan mode.
  const escalation = origin?.agent_id && mode === "plan" ? "The subagent is in plan mode." : undefined;
  const call = { toolName, input, cwd: origin?.cwd ?? null };
  return normalizeClaudeCall({ call, mode, escalation }, getClaudePaths(session, origin));
}

function getClaudePaths(session: Session, origin: CallOrigin | undefined): ClaudePaths {
  // A query can have its own configuration directory. Its transcript is `<directory>/projects/<project>/<id>.jsonl`.
  const configDirectory =
    origin?.transcript_path?.match(/^(.+)\/projects\/[^/]+\/[^/]+$/)?.[1] ??
    (process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"));
  return { configDirectory, project: session.info.cwd };
}

function getEscalationReason({ matchedAskRule, autoModeUnchecked }: ClaudeToolOptions): string | undefined {
  if (matchedAskRule) return "One of Claude's own ask rules matches the call.";
  return autoModeUnchecked ? "Claude's auto mode could not check the call." : undefined;
}

/**
 * At PreToolUse, an `ask` makes Claude call `canUseTool`, which is where the call waits for an approver. A skill's
 * command has no such prompt, so its `ask` is resolved here.
 */
async function checkHookCall(
  session: Session,
  context: HostCallContext,
  options: CallbackOptions & { signal: AbortSignal },
): Promise<HostResponse> {
  const { event, hostCall } = context;
  const { response } = await checkHostCall((params) => session.check(params, { signal: options.signal }), context, {
    canWait: false,
  });
  if (response.behavior !== "ask" || event === PRE_TOOL_USE_EVENT) return response;
  const query = { hostCall: { ...hostCall, mode: undefined }, event: { isFollowUpEvent: true } };
  const resolution = await resolvePermission(session, query, options);
  if (resolution.behavior === "deny") return { behavior: "deny", reason: resolution.message };
  // Claude would run the original command, which the user did not approve.
  if (resolution.updatedInput) return { behavior: "deny", reason: "The command of a skill cannot be changed." };
  return { ...response, behavior: "pass" };
}

function createHookOutput(
  hookEventName: HookEventName,
  permissionDecision: Behavior,
  permissionDecisionReason: string,
): ClaudeHookOutput {
  return { hookSpecificOutput: { hookEventName, permissionDecision, permissionDecisionReason } };
}
