import type { ToolCall } from "../../../protocol/decision.ts";
import type { HostResponse } from "../../client/host/response.ts";
import { SANDBOX_ESCALATION_MESSAGE } from "../../text/escalations.ts";
import type { JsonObject } from "../../text/json.ts";
import type { Adapter, HookEvent } from "./adapter.ts";
import { getOptionalString, requireJsonObject, requireString, toNonEmptyStrings } from "./fields.ts";
import { formatMcpName } from "./tools.ts";

/** Always returns an object, because Cursor treats empty output as a hook failure. */
function formatReply({ behavior, reason }: HostResponse): object {
  return behavior === "pass" ? {} : { permission: behavior, user_message: reason, agent_message: reason };
}

/** In Auto-review, which the payload does not report, Cursor runs a call whose hook replied `ask`. */
const promptingEvent: HookEvent = { prompt: "on-demand", mayIgnoreAsk: true, isFollowUpEvent: false, formatReply };
const nonPromptingEvent: HookEvent = { prompt: "unsupported", isFollowUpEvent: false, formatReply };
/**
 * `preToolUse` for a tool that also has a dedicated event. Only the dedicated event has enough data to allow the call.
 */
const denyOnlyEvent: HookEvent = {
  prompt: "other-event",
  isFollowUpEvent: false,
  formatReply: (response) => (response.behavior === "deny" ? formatReply(response) : {}),
};

const IGNORED_EVENT_PATTERN = /^(?:postToolUse(?:Failure)?|stop|beforeSubmitPrompt)$/;

export const cursorAdapter: Adapter = {
  cwdField: "working_directory",
  projectVariable: "CURSOR_PROJECT_DIR",
  defaultEvent: nonPromptingEvent,
  findEvent({ hook_event_name: event, tool_name: tool }) {
    if (event === "beforeShellExecution" || event === "beforeMCPExecution") return promptingEvent;
    if (event === "preToolUse")
      return /^(?:Shell$|MCP:)/.test(getOptionalString(tool) ?? "") ? denyOnlyEvent : nonPromptingEvent;
    return event === "beforeReadFile" ? nonPromptingEvent : undefined;
  },
  parseLifecycleEvent({ hook_event_name: event, conversation_id: conversation, session_id: session }) {
    if (event === "sessionEnd") return { type: "end", session: getOptionalString(conversation ?? session) };
    // Cursor also runs permd's Claude Code hooks for these events. With no `session`, the event is a no-op.
    return IGNORED_EVENT_PATTERN.test(String(event)) ? { type: "turn-end", session: undefined } : undefined;
  },
  parseCall(payload, context) {
    const [project = context.project, ...directories] = toNonEmptyStrings(payload.workspace_roots);
    return {
      session: requireString(payload.conversation_id, "conversation_id"),
      project,
      directories,
      mode: undefined,
      call: { ...parseToolCall(payload), cwd: getOptionalString(payload.cwd) },
      escalation: payload.sandbox === false ? SANDBOX_ESCALATION_MESSAGE : undefined,
    };
  },
};

function parseToolCall(payload: JsonObject): ToolCall {
  if (payload.hook_event_name === "beforeShellExecution") {
    return { toolName: "Bash", input: { command: requireString(payload.command, "command") } };
  }
  if (payload.hook_event_name === "beforeReadFile") {
    return { toolName: "Read", input: { file_path: requireString(payload.file_path, "file_path") } };
  }
  const tool = requireString(payload.tool_name, "tool_name");
  const input = requireJsonObject(payload.tool_input, "tool_input");
  if (payload.hook_event_name === "preToolUse") return { toolName: tool, input };
  return { toolName: formatMcpName(requireString(payload.mcp_server_name, "mcp_server_name"), tool), input };
}
