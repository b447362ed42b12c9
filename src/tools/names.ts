// The tools of the supported agents, each with one canonical name.

export type ToolKind =
  | "shell"
  | "foreignShell"
  | "read"
  | "search"
  | "glob"
  | "list"
  | "write"
  | "delete"
  | "fetch"
  | "agent"
  | "skill"
  | "harmless"
  | "question"
  | "mcp"
  | "other";

/** Each row has a tool's kind, its canonical name and the aliases that agents use. */
const TOOLS: [kind: ToolKind, canonicalName: string, ...aliases: string[]][] = [
  ["shell", "Bash", "run_shell_command", "Shell", "ShellTool"],
  ["shell", "Monitor"],
  ["foreignShell", "PowerShell"],
  ["read", "Read", "read_file", "ReadFile", "ReadFileTool", "view", "view_image", "NotebookRead"],
  ["search", "Grep", "grep_search", "search_file_content", "SearchFiles", "SearchText", "GrepTool"],
  ["glob", "Glob", "FindFiles", "GlobTool"],
  ["list", "LS", "list_directory", "list_dir", "ListFiles", "ListFilesTool", "ReadFolder", "LSTool"],
  ["write", "Edit", "replace", "edit_file", "EditFile", "EditTool"],
  ["write", "Write", "write_file", "WriteFile", "WriteFileTool", "create"],
  ["write", "MultiEdit"],
  ["write", "NotebookEdit", "notebook_edit"],
  ["delete", "Delete", "delete_file"],
  ["fetch", "WebFetch", "web_fetch", "WebFetchTool"],
  ["agent", "Agent", "Task", "TaskTool", "invoke_agent", "spawn_agent"],
  ["skill", "Skill", "SkillTool", "activate_skill"],
  ["harmless", "TodoWrite", "todo_write", "write_todos", "TodoWriteTool", "update_plan"],
  ["harmless", "TodoRead", "todo_read"],
  ["harmless", "EnterPlanMode", "enter_plan_mode"],
  ["harmless", "TaskCreate", "task_create"],
  ["harmless", "TaskGet", "task_get"],
  ["harmless", "TaskList", "task_list"],
  ["harmless", "TaskUpdate", "task_update"],
  ["harmless", "TaskOutput", "task_output"],
  ["harmless", "TaskStop", "task_stop"],
  ["harmless", "BashOutput"],
  ["harmless", "KillShell", "KillBash"],
  ["harmless", "ToolSearch", "tool_search"],
  ["question", "AskUserQuestion", "ask_user_question", "ask_user"],
  ["question", "ExitPlanMode", "exit_plan_mode", "ExitPlanModeTool"],
  ["other", "WebSearch", "web_search", "google_web_search", "WebSearchTool"],
  ["other", "LSP"],
  ["other", "SaveMemory", "save_memory"],
  ["other", "SlashCommand"],
  ["other", "Artifact"],
  ["other", "Exec"],
];

export const KNOWN_TOOLS: readonly string[] = TOOLS.map(([, canonicalName]) => canonicalName);

const KINDS_BY_NAME = new Map(TOOLS.map(([kind, canonicalName]) => [canonicalName, kind]));
const NAMES_BY_ALIAS = new Map(
  TOOLS.flatMap(([, canonicalName, ...aliases]) => [canonicalName, ...aliases].map((name) => [name, canonicalName])),
);
const NAMES_BY_LOWERCASE_ALIAS = new Map(
  [...NAMES_BY_ALIAS].map(([name, canonicalName]) => [name.toLowerCase(), canonicalName]),
);

/** Returns `Bash` for `run_shell_command` or `bash`. Unknown and MCP names are returned unchanged. */
export function getCanonicalToolName(name: string): string {
  return NAMES_BY_ALIAS.get(name) ?? NAMES_BY_LOWERCASE_ALIAS.get(name.toLowerCase()) ?? name;
}

/** Whether `name` is a known name or alias, case-sensitively: true for `Grep` and `grep_search`, false for `grep`. */
export function isExactToolName(name: string): boolean {
  return NAMES_BY_ALIAS.has(name);
}

export function getToolKind(canonicalName: string): ToolKind {
  return KINDS_BY_NAME.get(canonicalName) ?? (splitMcpName(canonicalName) ? "mcp" : "other");
}

/** Whether `name` is a known tool name or alias in any letter case, or an MCP tool name. */
export function isToolName(name: string): boolean {
  return isExactToolName(getCanonicalToolName(name)) || getToolKind(name) === "mcp";
}

/** The parts of `mcp__server__tool` or `mcp__server`; undefined for any other name. */
export function splitMcpName(name: string): { server: string; tool: string | undefined } | undefined {
  const [, server, tool] = /^mcp__(.+?)(?:__(.*))?$/is.exec(name) ?? [];
  return server === undefined ? undefined : { server, tool };
}
