// Finds the agents' own settings that disable permd's hooks. A project can set most of them, often even if untrusted.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CLAUDE_MANAGED_SETTINGS_FILE } from "../../client/host/claude-sandbox.ts";
import { listSelfAndAncestors } from "../../files/paths.ts";
import { type Environment, getHomeDirectory } from "../../files/socket.ts";
import { type AgentName, getConfigDirectory } from "../agents.ts";
import { getSystemFile, readConfigValue } from "./config-files.ts";
import { isHookCommand } from "./script.ts";
import { HOOK_NAME } from "./targets.ts";

/** Project files override user files, and system files override both. In each list, a later file wins. */
interface DisablingSetting {
  path: string[];
  /** Matches the value that disables all hooks. If undefined, the setting lists disabled hooks, merged across files. */
  value?: boolean | RegExp;
  /** Relative to the agent's configuration directory. */
  userFiles?: string[];
  projectFiles?: string[];
  systemFiles?: string[];
}

const CLAUDE_FILES = {
  userFiles: ["settings.json"],
  projectFiles: [".claude/settings.json", ".claude/settings.local.json"],
  systemFiles: [CLAUDE_MANAGED_SETTINGS_FILE],
};
const CODEX_FILES = {
  userFiles: ["config.toml"],
  projectFiles: [".codex/config.toml"],
  systemFiles: ["/etc/codex/managed_config.toml"],
};
const GEMINI_FILES = {
  userFiles: ["settings.json"],
  projectFiles: [".gemini/settings.json"],
  systemFiles: [getSystemFile("gemini-cli", "GeminiCli", "settings.json")],
};
const QWEN_FILES = {
  userFiles: ["settings.json"],
  systemFiles: [getSystemFile("qwen-code", "QwenCode", "settings.json")],
};
const TRUE_PATTERN = /^\s*(?:1|true|yes|on)\s*$/i;
const DISABLE_ALL_HOOKS = { path: ["disableAllHooks"], value: true };

const DISABLING_SETTINGS: Partial<Record<AgentName, DisablingSetting[]>> = {
  claude: [
    { ...DISABLE_ALL_HOOKS, ...CLAUDE_FILES },
    { path: ["allowManagedHooksOnly"], value: true, systemFiles: CLAUDE_FILES.systemFiles },
  ],
  codex: [
    { path: ["features", "hooks"], value: false, ...CODEX_FILES },
    { path: ["features", "codex_hooks"], value: false, ...CODEX_FILES },
    { path: ["allow_managed_hooks_only"], value: true, systemFiles: ["/etc/codex/requirements.toml"] },
  ],
  gemini: [
    { path: ["hooksConfig", "enabled"], value: false, ...GEMINI_FILES },
    { path: ["hooksConfig", "disabled"], ...GEMINI_FILES },
  ],
  qwen: [
    { ...DISABLE_ALL_HOOKS, ...QWEN_FILES, projectFiles: [".qwen/settings.json"] },
    ...["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"].flatMap((variable) => [
      { path: ["env", variable], value: TRUE_PATTERN, ...QWEN_FILES, projectFiles: [".qwen/settings.json"] },
      { path: [variable], value: TRUE_PATTERN, userFiles: [".env"], projectFiles: [".env", ".qwen/.env"] },
    ]),
    // No `projectFiles`: a project's list disables only that project's hooks.
    { path: ["hooks", "disabled"], ...QWEN_FILES },
  ],
  copilot: [
    { ...DISABLE_ALL_HOOKS, userFiles: ["hooks/permd.json"] },
    {
      ...DISABLE_ALL_HOOKS,
      userFiles: ["config.json", "settings.json"],
      projectFiles: [
        ...CLAUDE_FILES.projectFiles,
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
      ],
    },
  ],
};

/** For these agents, only managed settings can disable a managed hook. */
const SYSTEM_DISABLING_SETTINGS: typeof DISABLING_SETTINGS = {
  claude: [{ ...DISABLE_ALL_HOOKS, systemFiles: CLAUDE_FILES.systemFiles }],
  codex: [],
  copilot: [],
};

/** Describes each setting that disables the hooks of `agent` if started in `cwd` or an ancestor in its repository. */
export function findDisablingSettings(
  agent: AgentName,
  env: Environment,
  cwd: string,
  isSystemHook: boolean,
): string[] {
  const settings = (isSystemHook ? SYSTEM_DISABLING_SETTINGS[agent] : undefined) ?? DISABLING_SETTINGS[agent] ?? [];
  const messages = listProjectDirectories(cwd, getHomeDirectory(env)).flatMap((directory) =>
    settings.flatMap((setting) => {
      const { path, userFiles = [], projectFiles = [], systemFiles = [] } = setting;
      const files = [
        ...userFiles.map((file) => join(getConfigDirectory(agent, env), file)),
        ...projectFiles.map((file) => join(directory, file)),
        ...systemFiles,
      ];
      return filterDisablingFiles(agent, setting, files).map(
        (file) => `${path.join(".")} in ${file} turns the hooks off, so permd's rules do not apply. Remove it.`,
      );
    }),
  );
  return [...new Set(messages)];
}

function filterDisablingFiles(agent: AgentName, { path, value }: DisablingSetting, files: string[]): string[] {
  if (value === undefined) {
    const isPermdHook = (item: unknown) =>
      item === HOOK_NAME || (typeof item === "string" && isHookCommand(item, agent));
    return files.filter((file) => [readConfigValue(file, path)].flat().some(isPermdHook));
  }
  const decidingFile = files.findLast((file) => readConfigValue(file, path) !== undefined);
  if (decidingFile === undefined) return [];
  const actualValue = readConfigValue(decidingFile, path);
  const isDisabling =
    value instanceof RegExp ? typeof actualValue === "string" && value.test(actualValue) : actualValue === value;
  return isDisabling ? [decidingFile] : [];
}

/** Returns `cwd` and its ancestors up to the repository's root, or only `cwd` outside a repository. */
function listProjectDirectories(cwd: string, home: string): string[] {
  const directories = listSelfAndAncestors(cwd);
  const rootIndex = directories.findIndex((directory) => directory !== home && existsSync(join(directory, ".git")));
  return directories.slice(0, Math.max(rootIndex, 0) + 1);
}
