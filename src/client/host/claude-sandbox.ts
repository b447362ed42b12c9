// Reads the settings of Claude Code that determine whether it runs permd's sandbox wrapper unchanged.
import { join } from "node:path";
import { getNodeValue } from "jsonc-parser";
import { readJsonNodes } from "../../files/json/values.ts";
import { isJsonObject, type JsonObject } from "../../text/json.ts";
import type { ClaudePaths } from "./claude-call.ts";
import type { SandboxSupport } from "./response.ts";

export const CLAUDE_MANAGED_SETTINGS_FILE = join(
  process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code",
  "managed-settings.json",
);
const PERMD_HOOK_PATTERN = /\/(?:\.|etc\/)permd\/hooks\/|\bpermd hook /;
/** Matches a hook's matcher that only lists tool names. Any other matcher is a regular expression. */
const NAME_LIST_PATTERN = /^[\w|, -]+$/;

/** `flagSettings` is the value of `--settings`. Returns undefined if Claude Code's own sandbox is enabled. */
export function readClaudeSandboxSupport(
  { configDirectory, project }: ClaudePaths,
  flagSettings?: unknown,
): SandboxSupport | undefined {
  // In ascending order of precedence.
  const settings = [
    readJsonValue(join(configDirectory, "settings.json")),
    readJsonValue(join(project, ".claude/settings.json")),
    readJsonValue(join(project, ".claude/settings.local.json")),
    flagSettings,
    readJsonValue(CLAUDE_MANAGED_SETTINGS_FILE),
  ];
  if (selectValues(settings, "sandbox", "enabled").at(-1) === true) return undefined;
  const hookGroups = selectValues([...settings, ...readPluginHooks(configDirectory, settings)], "hooks", "PreToolUse");
  return {
    denyRules: selectValues(settings, "permissions", "deny")
      .filter((rule) => typeof rule === "string")
      .filter((rule) => /^Bash\(.+\)$/s.test(rule)),
    mayLoseWrapper: hookGroups.filter(isJsonObject).some(hasOtherShellHook),
  };
}

function readJsonValue(file: string): unknown {
  const [root] = readJsonNodes(file, []);
  return root && getNodeValue(root);
}

/** Returns the values at `path` in each of `roots`, with arrays flattened. */
function selectValues(roots: unknown[], ...path: string[]): unknown[] {
  return path.reduce((values, key) => values.filter(isJsonObject).flatMap((value) => value[key] ?? []), roots);
}

function readPluginHooks(configDirectory: string, settings: unknown[]): unknown[] {
  const pluginNames = selectValues(settings, "enabledPlugins")
    .filter(isJsonObject)
    .flatMap((plugins) => Object.keys(plugins).filter((name) => plugins[name]));
  if (pluginNames.length === 0) return [];
  const registry = readJsonValue(join(configDirectory, "plugins/installed_plugins.json"));
  return pluginNames
    .flatMap((name) => selectValues([registry], "plugins", name, "installPath"))
    .filter((directory) => typeof directory === "string")
    .map((directory) => readJsonValue(join(directory, "hooks/hooks.json")));
}

/** Claude Code runs hooks in parallel, and applies the `updatedInput` of the last one to finish. */
function hasOtherShellHook({ matcher, hooks }: JsonObject): boolean {
  if (typeof matcher === "string" && NAME_LIST_PATTERN.test(matcher) && !/Bash|Monitor/.test(matcher)) return false;
  return [hooks].flat().some((handler) => isJsonObject(handler) && !PERMD_HOOK_PATTERN.test(String(handler.command)));
}
