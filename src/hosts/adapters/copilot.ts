import { join } from "node:path";
import type { ToolCall } from "../../../protocol/decision.ts";
import { SANDBOX_ESCALATION_MESSAGE } from "../../text/escalations.ts";
import { isJsonObject, type JsonObject, parseJson } from "../../text/json.ts";
import { readConfigValue } from "../install/config-files.ts";
import type { Adapter, HookEvent } from "./adapter.ts";
import { getOptionalString, requireJsonObject, requireString } from "./fields.ts";
import { listMcpNameCandidates, parsePatchCall } from "./tools.ts";

const preToolUseEvent: HookEvent = {
  prompt: "on-demand",
  isFollowUpEvent: false,
  canRewrite: true,
  formatReply: ({ behavior, reason, updatedInput: modifiedArgs }) =>
    behavior === "pass"
      ? modifiedArgs && { modifiedArgs }
      : { permissionDecision: behavior, permissionDecisionReason: reason, modifiedArgs },
};

/** Sent before Copilot evaluates its own rules, so it does not imply that a prompt follows. */
const permissionRequestEvent: HookEvent = {
  prompt: "other-event",
  isFollowUpEvent: true,
  formatReply: ({ behavior, reason }) =>
    behavior === "allow" || behavior === "deny" ? { behavior, message: reason } : undefined,
};

/** A hook configured as `PreToolUse` receives snake case fields; a `preToolUse` payload has no event name. */
const EVENTS = new Map<unknown, HookEvent>([
  [undefined, preToolUseEvent],
  ["preToolUse", preToolUseEvent],
  ["PreToolUse", preToolUseEvent],
  ["permissionRequest", permissionRequestEvent],
  ["PermissionRequest", permissionRequestEvent],
]);

export const copilotAdapter: Adapter = {
  allowSkipsPrompt: true,
  defaultEvent: preToolUseEvent,
  findEvent: (payload) => EVENTS.get(payload.hookName ?? payload.hook_event_name),
  // A `sessionEnd` payload has no event name either.
  parseLifecycleEvent: ({ sessionId, toolName, reason }) =>
    toolName === undefined && typeof reason === "string"
      ? { type: "end", session: getOptionalString(sessionId) }
      : undefined,
  parseCall(payload) {
    const name = requireString(payload.toolName ?? payload.tool_name, "toolName");
    const cwd = requireString(payload.cwd, "cwd");
    const call = parseToolCall(name, payload.toolArgs ?? payload.toolInput ?? payload.tool_input);
    return {
      session: requireString(payload.sessionId ?? payload.session_id, "sessionId"),
      // The session's directory, which changes if the session is resumed in another one.
      project: cwd,
      mode: undefined,
      call: { ...call, cwd },
      escalation: call.input.requestSandboxBypass ? SANDBOX_ESCALATION_MESSAGE : undefined,
      toolNameCandidates: listMcpNameCandidates(name, name.includes("/") ? "/" : "-"),
    };
  },
  getSandboxSupport({ context, commandLine }) {
    const hasOwnSandbox =
      / --sandbox(?: |$)/.test(commandLine) ||
      readConfigValue(join(context.configFolder, "settings.json"), ["sandbox", "enabled"]) === true;
    // An old version or another hook may discard the rewritten command, and the payload reveals neither.
    return hasOwnSandbox ? undefined : { mayLoseWrapper: true };
  },
};

function parseToolCall(name: string, args: unknown): ToolCall {
  if (name === "apply_patch") {
    const parsed = typeof args === "string" ? (parseJson(args) ?? args) : args;
    return parsePatchCall(requireString(isJsonObject(parsed) ? (parsed.input ?? parsed.patch) : parsed, "the patch"));
  }
  const input = requireJsonObject(args, "toolArgs");
  return { toolName: normalizeToolName(name, input), input };
}

function normalizeToolName(name: string, input: JsonObject): string {
  if (name === "str_replace_editor") return input.command === "view" ? "Read" : "Edit";
  return name === "rg" ? "Grep" : name;
}
