// Normalizes the tool calls that several agents share: shell commands, patches and MCP tools.
import type { ToolCall } from "../../../protocol/decision.ts";
import { parsePatchPaths } from "../../text/patch.ts";

const MAX_NAME_PARTS = 16;
export const SHELL_TOOL_PATTERN = /^(?:bash|shell|run_shell_command|monitor)$/i;
const CWD_FIELDS = ["directory", "dir_path", "workdir", "working_directory", "cwd"];

/**
 * A model can add any field to an input, so remove all working directory fields of a shell call except `cwdField`,
 * which the agent uses.
 */
export function removeUnusedCwdFields(call: ToolCall, cwdField: string | undefined): ToolCall {
  if (!SHELL_TOOL_PATTERN.test(call.toolName)) return call;
  const retainedEntries = Object.entries(call.input).filter(
    ([field]) => field === cwdField || !CWD_FIELDS.includes(field),
  );
  return { ...call, input: Object.fromEntries(retainedEntries) };
}

/** Converts a patch in the `apply_patch` format to an Edit call on the files that its headers name. */
export function parsePatchCall(patch: string): ToolCall {
  const { writes, updated, moved } = parsePatchPaths(patch);
  if (writes.length === 0) throw new Error("the patch names no file");
  return { toolName: "Edit", input: { patch, paths: updated }, effects: { writes, reads: moved } };
}

export function formatMcpName(server: string, tool: string): string {
  return `mcp__${server}__${tool}`;
}

/** Lists the MCP name for each split of `name` at `separator`, which server and tool names may also contain. */
export function listMcpNameCandidates(name: string, separator: string): string[] {
  const parts = name.split(separator);
  if (parts.length > MAX_NAME_PARTS) throw new Error("the tool's name has too many parts");
  return parts
    .slice(1)
    .map((_, index) =>
      formatMcpName(parts.slice(0, index + 1).join(separator), parts.slice(index + 1).join(separator)),
    );
}
