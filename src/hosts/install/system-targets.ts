// Where each agent reads the hooks that an administrator manages, and how a user can still disable them.
import { join } from "node:path";
import { CLAUDE_MANAGED_SETTINGS_FILE } from "../../client/host/claude-sandbox.ts";
import type { AgentName } from "../agents.ts";
import { getSystemFile } from "./config-files.ts";

interface SystemTarget {
  file: string;
  /** A managed setting that prevents a user or a project from disabling all hooks. */
  pinnedSetting?: { path: string[]; value: boolean };
  /** Describes how the hook can still be disabled. Shown after installation. */
  limitation?: string;
}

export const SYSTEM_RUNTIME_DIRECTORY = "/opt/permd-runtime";
const SYSTEM_HOOK_DIRECTORY = "/etc/permd/hooks";
export const SYSTEM_PLUGIN_FILE = join(SYSTEM_HOOK_DIRECTORY, "opencode.js");

export const getSystemScriptPath = (agent: AgentName) => join(SYSTEM_HOOK_DIRECTORY, `${agent}.sh`);

export const SYSTEM_TARGETS: Record<AgentName, SystemTarget> = {
  claude: { file: CLAUDE_MANAGED_SETTINGS_FILE },
  codex: { file: "/etc/codex/requirements.toml" },
  gemini: {
    file: getSystemFile("gemini-cli", "GeminiCli", "settings.json"),
    pinnedSetting: { path: ["hooksConfig", "enabled"], value: true },
    limitation: "A user or a trusted project can still list the hook in hooksConfig.disabled.",
  },
  qwen: {
    file: getSystemFile("qwen-code", "QwenCode", "settings.json"),
    pinnedSetting: { path: ["disableAllHooks"], value: false },
    limitation: "A user can still list the hook in hooks.disabled, and safe mode, which a project can set, skips it.",
  },
  copilot: { file: "/etc/github-copilot/policy.d/permd.json" },
  cursor: { file: getSystemFile("cursor", "Cursor", "hooks.json") },
  opencode: {
    file: getSystemFile("opencode", "opencode", "opencode.json"),
    limitation: "It has no enforced hooks: a user can start it without plugins.",
  },
};
