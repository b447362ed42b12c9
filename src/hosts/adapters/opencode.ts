// OpenCode has no command hooks. permd's plugin forwards OpenCode's arguments with `directory` added. To a
// `permission.asked` event the plugin also adds the `input` and `output` of the corresponding tool call.
// `session.ended` is the plugin's own event.
import type { ToolCall } from "../../../protocol/decision.ts";
import type { HostResponse } from "../../client/host/response.ts";
import type { JsonObject } from "../../text/json.ts";
import type { Adapter, HookCall, HookEvent } from "./adapter.ts";
import { getOptionalString, requireJsonObject, requireString } from "./fields.ts";
import { listMcpNameCandidates, parsePatchCall } from "./tools.ts";

/** Built-in tools whose names look like `server_tool`. */
const BUILT_IN_TOOLS = new Set(["apply_patch", "plan_enter", "plan_exit", "external_directory", "doom_loop"]);
/** Escalation reasons for OpenCode's own guards, which prompt about something other than the call itself. */
const GUARD_ESCALATIONS = new Map<unknown, string>([
  ["external_directory", "OpenCode asks because the call accesses a path outside the project."],
  ["doom_loop", "OpenCode asks because the agent keeps repeating the call."],
]);
const TOOL_NAME_ALIASES = new Map([
  ["list", "LS"],
  ["question", "AskUserQuestion"],
]);

const formatReply = ({ behavior, reason, updatedCommand: command }: HostResponse) =>
  behavior !== "pass" ? { behavior, message: reason, command } : command === undefined ? undefined : { command };
const EVENTS = {
  before: { prompt: "unsupported", isFollowUpEvent: false, canRewrite: true, formatReply },
  asked: { prompt: "about-to-prompt", isFollowUpEvent: true, formatReply },
} satisfies Record<string, HookEvent>;

export const opencodeAdapter: Adapter = {
  cwdField: "workdir",
  defaultEvent: EVENTS.before,
  findEvent: ({ type }) =>
    type === undefined ? EVENTS.before : type === "permission.asked" ? EVENTS.asked : undefined,
  parseLifecycleEvent: ({ type, sessionID }) =>
    type === "session.ended" ? { type: "end", session: getOptionalString(sessionID) } : undefined,
  parseCall(payload) {
    const permissionRequest =
      payload.type === undefined ? undefined : requireJsonObject(payload.properties, "properties");
    const parsedCall =
      permissionRequest && payload.input === undefined
        ? parsePermissionRequest(permissionRequest)
        : parseToolCall(payload);
    return {
      ...parsedCall,
      project: getOptionalString(payload.directory),
      mode: undefined,
      escalation: GUARD_ESCALATIONS.get(permissionRequest?.permission),
    };
  },
  // An installed plugin may be older than the daemon, and ignore `command` in the reply.
  getSandboxSupport: ({ payload }) => (payload.canRewrite === true ? {} : undefined),
};

type ParsedCall = Pick<HookCall, "session" | "call" | "toolNameCandidates">;

function parseToolCall(payload: JsonObject): ParsedCall {
  const { tool, sessionID } = requireJsonObject(payload.input, "input");
  const name = requireString(tool, "input.tool");
  const input = requireJsonObject(requireJsonObject(payload.output, "output").args, "output.args");
  const call: ToolCall =
    name === "apply_patch" || name === "patch"
      ? parsePatchCall(requireString(input.patchText, "patchText"))
      : { toolName: TOOL_NAME_ALIASES.get(name) ?? name, input };
  const toolNameCandidates = BUILT_IN_TOOLS.has(name) ? [] : listMcpNameCandidates(name, "_");
  return { session: requireString(sessionID, "sessionID"), call, toolNameCandidates };
}

/** The permission request does not include a command's `workdir`, so `cwd` is unknown. */
function parsePermissionRequest({ sessionID, permission, metadata = {} }: JsonObject): ParsedCall {
  const call = {
    toolName: requireString(permission, "permission"),
    input: requireJsonObject(metadata, "metadata"),
    cwd: null,
  };
  return { session: requireString(sessionID, "sessionID"), call };
}
