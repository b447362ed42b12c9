// The hook messages that Claude Code introduced, and that Codex, Qwen Code and Gemini CLI follow.
import type { Mode } from "../../../protocol/decision.ts";
import type { HostResponse } from "../../client/host/response.ts";
import type { JsonObject } from "../../text/json.ts";
import type { HookCall, HookContext, HookEvent, HookResponse, LifecycleEvent } from "./adapter.ts";
import { getOptionalString, requireJsonObject, requireString } from "./fields.ts";

const MODES_BY_NAME = new Map<unknown, Mode>([
  ["acceptEdits", "acceptEdits"],
  ["auto_edit", "acceptEdits"],
  ["auto-edit", "acceptEdits"],
  ["autoEdit", "acceptEdits"],
  ["plan", "plan"],
  ["auto", "auto"],
  ["dontAsk", "dontAsk"],
  ["bypassPermissions", "bypassPermissions"],
  ["yolo", "bypassPermissions"],
]);

export function parseAgentMode(name: string): Mode {
  return MODES_BY_NAME.get(name) ?? "default";
}

function parsePayloadMode(payload: JsonObject): Mode | undefined {
  const mode = getOptionalString(payload.permission_mode);
  return mode === undefined ? undefined : parseAgentMode(mode);
}

const LIFECYCLE_TYPES = new Map<unknown, LifecycleEvent["type"]>([
  ["SessionStart", "start"],
  ["SessionEnd", "end"],
  ["Stop", "turn-end"],
  // An interrupted turn sends no Stop, so the next user prompt also ends it.
  ["UserPromptSubmit", "turn-end"],
  ["PostToolUse", "call-end"],
  ["PostToolUseFailure", "call-end"],
]);

export function parseLifecycleEvent(payload: JsonObject): LifecycleEvent | undefined {
  const type = LIFECYCLE_TYPES.get(payload.hook_event_name);
  if (!type) return undefined;
  return {
    type,
    toolUseId: getOptionalString(payload.tool_use_id),
    session: getOptionalString(payload.session_id),
    cwd: getOptionalString(payload.cwd),
    mode: parsePayloadMode(payload),
  };
}

/**
 * Parses the fields common to these agents. A missing optional field is treated as unknown, so that deny rules still
 * apply.
 */
export function parseEnvelope(payload: JsonObject, context: HookContext): HookCall {
  const subagent = getOptionalString(payload.agent_id);
  return {
    session: getOptionalString(payload.session_id) ?? context.cwd,
    subagent,
    subagentLabel:
      subagent && [getOptionalString(payload.agent_type)?.slice(0, 40), subagent.slice(-8)].join(" ").trim(),
    toolUseId: getOptionalString(payload.tool_use_id),
    project: context.project,
    mode: parsePayloadMode(payload),
    transcript: getOptionalString(payload.transcript_path),
    call: {
      toolName: requireString(payload.tool_name, "tool_name"),
      input: requireJsonObject(payload.tool_input ?? {}, "tool_input"),
      cwd: getOptionalString(payload.cwd) ?? null,
    },
  };
}

export function formatPreToolUseReply(
  { behavior, reason, updatedInput }: HookResponse,
  hookEventName = "PreToolUse",
): object | undefined {
  if (behavior === "pass") return updatedInput && { hookSpecificOutput: { hookEventName, updatedInput } };
  return {
    hookSpecificOutput: { hookEventName, permissionDecision: behavior, permissionDecisionReason: reason, updatedInput },
  };
}

function formatPermissionRequestReply({ behavior, reason, newMode }: HostResponse): object | undefined {
  if (behavior === "pass") return undefined;
  if (behavior === "ask") return { systemMessage: reason };
  const updatedPermissions = newMode && [{ type: "setMode", mode: newMode, destination: "session" }];
  const decision = behavior === "allow" ? { behavior, updatedPermissions } : { behavior, message: reason };
  return { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
}

/** Creates the adapter members that distinguish PreToolUse from PermissionRequest, and from `otherEvents`. */
export function createEventPair(
  preToolUse: HookEvent,
  requestFields: Pick<HookEvent, "canSetMode" | "ignoresEarlierAllow" | "hasConcurrentPrompt"> = {},
  otherEvents: Record<string, HookEvent> = {},
) {
  const events = new Map<unknown, HookEvent>([
    ["PreToolUse", preToolUse],
    [
      "PermissionRequest",
      { prompt: "about-to-prompt", isFollowUpEvent: true, ...requestFields, formatReply: formatPermissionRequestReply },
    ],
    ...Object.entries(otherEvents),
  ]);
  return { defaultEvent: preToolUse, findEvent: (payload: JsonObject) => events.get(payload.hook_event_name) };
}
