import type { ToolCall } from "../../../protocol/decision.ts";
import { isJsonObject, type JsonObject } from "../../text/json.ts";
import type { Adapter, HookEvent } from "./adapter.ts";
import { parseEnvelope, parseLifecycleEvent } from "./claude-style.ts";
import { requireString, toNonEmptyStrings } from "./fields.ts";
import { canRunWrapper } from "./gemini-style.ts";
import { findAncestor } from "./processes.ts";
import { formatMcpName } from "./tools.ts";

const WILDCARD_PATTERN = /[*?[{]|[@!+]\(/;
/** Matches a `..` that is or may expand to a whole path segment, or a glob alternative that starts with `/` or `~`. */
const PATH_TRAVERSAL_PATTERN = /(?:^|[/{},(|)])\.\.(?:$|[/{},(|)])|[{,(|]\.[},|)]|[{,(|][/~]/;
/** Matches a file name glob that has the same meaning as the `glob` of a Grep call. */
const SIMPLE_NAME_PATTERN = /^(?:[\w.*?-]|\{[\w.,*-]+\})+$/;

const beforeToolEvent: HookEvent = {
  prompt: "on-demand",
  isFollowUpEvent: false,
  canRewrite: true,
  formatReply({ behavior, reason, updatedInput }) {
    const rewrite = updatedInput && { hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: updatedInput } };
    if (behavior === "pass") return rewrite;
    // Gemini CLI's prompt displays `systemMessage`, not `reason`.
    return { decision: behavior, reason, systemMessage: behavior === "ask" ? reason : undefined, ...rewrite };
  },
};

export const geminiAdapter: Adapter = {
  cwdField: "dir_path",
  projectVariable: "GEMINI_PROJECT_DIR",
  defaultEvent: beforeToolEvent,
  findEvent: (payload) => (payload.hook_event_name === "BeforeTool" ? beforeToolEvent : undefined),
  parseLifecycleEvent,
  parseCall(payload, context) {
    const envelope = parseEnvelope(payload, context);
    return { ...envelope, call: { ...envelope.call, ...translateToolCall(envelope.call, payload) } };
  },
  getSandboxSupport: (query) => (canRunWrapper("gemini", query, ["security", "toolSandboxing"]) ? {} : undefined),
  async isHeadless({ pid }) {
    const agent = await findAncestor(pid, /(?:^|\/)gemini(?:\.m?js)?(?: |$)/);
    return agent !== undefined && (!agent.hasTerminalInput || / (?:-p|--prompt)(?:[ =]|$)/.test(agent.commandLine));
  },
};

function translateToolCall({ toolName, input }: ToolCall, { mcp_context: mcp }: JsonObject): Partial<ToolCall> {
  if (isJsonObject(mcp)) {
    return {
      toolName: formatMcpName(requireString(mcp.server_name, "server_name"), requireString(mcp.tool_name, "tool_name")),
    };
  }
  if (toolName === "web_fetch") return { effects: { urls: toNonEmptyStrings(input.prompt).flatMap(extractUrls) } };
  return toolName === "read_many_files" ? toSearchCall(toNonEmptyStrings(input.include ?? input.paths)) : {};
}

/**
 * Gemini CLI parses each word verbatim as a URL. Also return each URL without surrounding punctuation, as the model may
 * have intended.
 */
function extractUrls(text: string): string[] {
  const words = text.split(/\s+/).filter((word) => word.includes("://"));
  const trimmedUrls = words.map((word) => /(?:https?|file):\/\/.*[\w/]/i.exec(word)?.[0] ?? word);
  return [...new Set([...words.filter((word) => URL.canParse(word)), ...trimmedUrls])];
}

/** Models `read_many_files` as a Grep call, since both expose the content of the files that `patterns` match. */
function toSearchCall(patterns: string[]): Partial<ToolCall> {
  const globs = patterns.filter((pattern) => WILDCARD_PATTERN.test(pattern));
  // Brackets may be literal characters of a file name.
  const reads = patterns.filter((pattern) => !/[*?]/.test(pattern));
  if (globs.length === 0) return { toolName: "Grep", input: { paths: reads } };
  const paths = [...new Set(globs.map(getGlobBaseDirectory))];
  const names = globs.map((glob) => glob.slice(glob.lastIndexOf("/") + 1));
  const glob = names.every((name) => SIMPLE_NAME_PATTERN.test(name))
    ? names.map(toCaseInsensitiveGlob).join(",")
    : undefined;
  return { toolName: "Grep", input: { paths, glob }, effects: { reads } };
}

function getGlobBaseDirectory(glob: string): string {
  const baseDirectory = glob.slice(0, glob.lastIndexOf("/", glob.search(WILDCARD_PATTERN)) + 1);
  return PATH_TRAVERSAL_PATTERN.test(glob.slice(baseDirectory.length)) ? "/" : baseDirectory || ".";
}

const toCaseInsensitiveGlob = (name: string) =>
  name.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
