// The agents that permd can hook, and their configuration directories.
import { join, resolve } from "node:path";
import { type Environment, getHomeDirectory } from "../files/socket.ts";
import type { Adapter } from "./adapters/adapter.ts";
import { claudeAdapter } from "./adapters/claude.ts";
import { codexAdapter } from "./adapters/codex.ts";
import { copilotAdapter } from "./adapters/copilot.ts";
import { cursorAdapter } from "./adapters/cursor.ts";
import { geminiAdapter } from "./adapters/gemini.ts";
import { opencodeAdapter } from "./adapters/opencode.ts";
import { qwenAdapter } from "./adapters/qwen.ts";

export const AGENT_NAMES = ["claude", "codex", "gemini", "qwen", "copilot", "cursor", "opencode"] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

interface AgentDefinition {
  title: string;
  adapter: Adapter;
  /** The default configuration directory, relative to the home directory. */
  configDirectory: string;
  /** The environment variable that overrides `configDirectory`, and the subpath appended to its value. */
  envOverride?: [variable: string, subpath: string];
}

export const AGENTS: Record<AgentName, AgentDefinition> = {
  claude: {
    title: "Claude Code",
    adapter: claudeAdapter,
    configDirectory: ".claude",
    envOverride: ["CLAUDE_CONFIG_DIR", ""],
  },
  codex: { title: "Codex", adapter: codexAdapter, configDirectory: ".codex", envOverride: ["CODEX_HOME", ""] },
  gemini: {
    title: "Gemini CLI",
    adapter: geminiAdapter,
    configDirectory: ".gemini",
    envOverride: ["GEMINI_CLI_HOME", ".gemini"],
  },
  qwen: { title: "Qwen Code", adapter: qwenAdapter, configDirectory: ".qwen", envOverride: ["QWEN_HOME", ""] },
  copilot: {
    title: "Copilot CLI",
    adapter: copilotAdapter,
    configDirectory: ".copilot",
    envOverride: ["COPILOT_HOME", ""],
  },
  cursor: { title: "Cursor", adapter: cursorAdapter, configDirectory: ".cursor" },
  opencode: {
    title: "OpenCode",
    adapter: opencodeAdapter,
    configDirectory: ".config/opencode",
    envOverride: ["XDG_CONFIG_HOME", "opencode"],
  },
};

export function parseAgentName(name: string): AgentName | undefined {
  return AGENT_NAMES.find((agentName) => agentName === name);
}

export function hasCustomConfigDirectory(agent: AgentName, env: Environment): boolean {
  return getConfigDirectory(agent, env) !== join(getHomeDirectory(env), AGENTS[agent].configDirectory);
}

export function getConfigDirectory(agent: AgentName, env: Environment): string {
  const { configDirectory, envOverride } = AGENTS[agent];
  const overrideValue = envOverride && env[envOverride[0]];
  return overrideValue ? resolve(overrideValue, envOverride[1]) : join(getHomeDirectory(env), configDirectory);
}
