// Converts an agent's tool call report to a `ToolCall`.
// Invariant: `isCertain` is true only if the call comes from the tool's own input or diff, and the agent requests no
// extra privilege. Titles, notes and locations are display data: they can cause a deny, never an allow.
import type { ToolCall } from "../../../protocol/decision.ts";
import type { JsonObject } from "../../text/json.ts";
import { quoteShellWord } from "../../text/shell-quote.ts";
import { toNonEmptyStrings } from "../adapters/fields.ts";
import { removeUnusedCwdFields, SHELL_TOOL_PATTERN } from "../adapters/tools.ts";
import type { ToolCallReport } from "./reports.ts";

export interface IdentifiedCall {
  call: ToolCall;
  isCertain: boolean;
}

const CWD_CHANGE_PATTERN = /\b(?:cd|chdir|pushd|popd|source|eval)\b|(?:^|[\n;&|{])[ \t]?(?:\.|z)\s/;
const EDIT_TOOL_PATTERN = /^(?:edit|write|write_file|replace|multiedit|notebook_?edit)$/i;
/**
 * The input fields that add no privilege to a shell call. Any other may, as `dangerouslyDisableSandbox`,
 * `sandbox_permissions` and `env` do.
 */
const UNPRIVILEGED_SHELL_FIELDS = new Set(["command", "description", "timeout", "is_background", "run_in_background"]);
/**
 * The agents whose request may be an unmarked sandbox escalation: Codex prompts only when its sandbox blocks a call,
 * and Gemini CLI does not report whether a command would extend its sandbox.
 */
const HIDDEN_ESCALATION_AGENTS = { shell: /codex|gemini/i, edit: /codex/i };
/** The `search` kind may only list file names, so it maps to `LS`. */
const TOOLS_BY_KIND = new Map<unknown, string>([
  ["read", "Read"],
  ["search", "LS"],
  ["delete", "Delete"],
  ["move", "Edit"],
]);

export interface AgentContext {
  /** The name that the agent reported. */
  agent: string;
  /** The agent's shell may keep its working directory between commands, and may have left the session's `cwd`. */
  mayHaveChangedCwd: boolean;
}

/** Whether the call is a command that could change its shell's working directory. */
export function mayChangeCwd({ input, title }: ToolCallReport): boolean {
  return toNonEmptyStrings(input?.command ?? title).some((command) => CWD_CHANGE_PATTERN.test(command));
}

/** Returns undefined if `report` has too little information to identify the call. */
export function identifyToolCall(report: ToolCallReport, agentContext: AgentContext): IdentifiedCall | undefined {
  const identified = identifyCallByInput(report, agentContext);
  const { changedPaths = [] } = report;
  if (changedPaths.length === 0 || identified?.call.effects) return identified;
  // A diff shows a write, whatever the tool's name or kind.
  if (!identified) return markUncertain(identifyEditCall(report));
  // With `effects`, an unknown tool is judged by its writes alone. Only an MCP tool still needs its own approval.
  const isCertain = identified.isCertain && identified.call.toolName.startsWith("mcp__");
  return { call: { ...identified.call, effects: { writes: changedPaths } }, isCertain };
}

function identifyCallByInput(report: ToolCallReport, agentContext: AgentContext): IdentifiedCall | undefined {
  const { name, kind, input } = report;
  if (name?.startsWith("mcp__")) return { call: { toolName: name, input: input ?? {} }, isCertain: true };
  const isShell = name === undefined ? kind === "execute" : SHELL_TOOL_PATTERN.test(name);
  if (isShell) return identifyShellCall(report, agentContext);
  // The protocol requires neither a name nor a kind.
  const isUnlabelled = name === undefined && (kind ?? "other") === "other";
  if ((kind === "execute" || isUnlabelled) && input?.command !== undefined)
    return markUncertain(identifyShellCall(report, agentContext));
  if (kind === "edit" && !HIDDEN_ESCALATION_AGENTS.edit.test(agentContext.agent)) return identifyEditCall(report);
  if (kind === "edit" || (isUnlabelled && report.changedPaths?.length)) return markUncertain(identifyEditCall(report));
  if (name !== undefined && input) return { call: { toolName: name, input }, isCertain: true };
  return identifyCallByKind(report);
}

function markUncertain(identified: IdentifiedCall | undefined): IdentifiedCall | undefined {
  return identified && { ...identified, isCertain: false };
}

function identifyShellCall(
  { name, title, input = {}, annotatedDirectory }: ToolCallReport,
  agentContext: AgentContext,
): IdentifiedCall | undefined {
  const command = Array.isArray(input.command)
    ? toNonEmptyStrings(input.command).map(quoteShellWord).join(" ")
    : input.command;
  const toolName = name !== undefined && SHELL_TOOL_PATTERN.test(name) ? name : "Bash";
  if (typeof command !== "string") {
    if (title === undefined) return undefined;
    return { call: { toolName, input: { command: title, workdir: annotatedDirectory }, cwd: null }, isCertain: false };
  }
  const { workdir, otherInput, startsInProject } = extractWorkdir(name, input, agentContext);
  const isUnprivileged = Object.entries(otherInput).every(
    ([field, value]) => UNPRIVILEGED_SHELL_FIELDS.has(field) || !value,
  );
  const cwd = startsInProject ? undefined : null;
  return {
    call: removeUnusedCwdFields({ toolName, input: { ...otherInput, command, workdir }, cwd }, "workdir"),
    isCertain: isUnprivileged && command === input.command && !HIDDEN_ESCALATION_AGENTS.shell.test(agentContext.agent),
  };
}

/** A model can add any field to `input`, so take the working directory only from the field that this agent uses. */
function extractWorkdir(name: string | undefined, input: JsonObject, { agent, mayHaveChangedCwd }: AgentContext) {
  if (name === "run_shell_command" || name === "monitor") {
    const { directory, ...otherInput } = input;
    return { workdir: directory, otherInput, startsInProject: true };
  }
  if (name !== undefined && /claude/i.test(agent))
    return { workdir: undefined, otherInput: input, startsInProject: !mayHaveChangedCwd };
  const { cwd, workdir, ...otherInput } = input;
  // OpenCode's complete input has either `workdir` or `cwd`.
  if (/opencode/i.test(agent)) return { workdir, otherInput, startsInProject: Boolean(workdir ?? cwd) };
  const isAmbiguous = Boolean(cwd && workdir) && cwd !== workdir;
  return {
    workdir: isAmbiguous ? undefined : (cwd ?? workdir),
    otherInput,
    startsInProject: !isAmbiguous && !mayHaveChangedCwd,
  };
}

function identifyEditCall({
  name,
  input = {},
  changedPaths = [],
  locations = [],
  createdPaths = [],
}: ToolCallReport): IdentifiedCall | undefined {
  const inputPaths = getInputPaths(input);
  const paths = [...new Set([...changedPaths, ...inputPaths, ...locations])];
  if (paths.length === 0) return undefined;
  const isWholeFileWrite =
    paths.every((path) => createdPaths.includes(path)) || (paths.length === 1 && input.content !== undefined);
  const toolName = name ?? (isWholeFileWrite ? "Write" : "Edit");
  const isCertain = changedPaths.length > 0 || (inputPaths.length > 0 && EDIT_TOOL_PATTERN.test(toolName));
  // Set `effects`, because permd extracts no paths from the input of an unknown tool.
  return { call: { toolName, input: { ...input, paths }, effects: { writes: paths } }, isCertain };
}

function identifyCallByKind({ name, kind, input = {}, locations = [] }: ToolCallReport): IdentifiedCall | undefined {
  if (kind === "fetch" && typeof input.url === "string") {
    return { call: { toolName: "WebFetch", input }, isCertain: true };
  }
  const inputPaths = getInputPaths(input);
  const paths = [...new Set([...inputPaths, ...locations])];
  const toolName = TOOLS_BY_KIND.get(kind);
  if (toolName === undefined || paths.length === 0) {
    return name === undefined ? undefined : { call: { toolName: name, input }, isCertain: false };
  }
  const isCertain = inputPaths.length > 0 && (kind === "read" || kind === "delete");
  return { call: { toolName, input: { ...input, paths } }, isCertain };
}

function getInputPaths(input: JsonObject): string[] {
  return [input.file_path, input.filePath, input.notebook_path, input.path, input.paths].flatMap(toNonEmptyStrings);
}
