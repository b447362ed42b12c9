// Reads the settings of Gemini CLI and Qwen Code, which have the same layout.
import { join } from "node:path";
import { getSystemFile, readConfigValue } from "../install/config-files.ts";
import type { SandboxQuery } from "./adapter.ts";
import { toNonEmptyStrings } from "./fields.ts";

const AGENT_DIRECTORIES = {
  gemini: { project: ".gemini", linux: "gemini-cli", mac: "GeminiCli" },
  qwen: { project: ".qwen", linux: "qwen-code", mac: "QwenCode" },
};

/**
 * Whether the agent can run permd's sandbox wrapper: false if its own sandbox is enabled, or it restricts commands in
 * `tools.core` or `tools.exclude`. `toolSetting` is the path of the setting that confines each tool, rather than the
 * agent's whole process.
 */
export function canRunWrapper(
  agent: keyof typeof AGENT_DIRECTORIES,
  { context, project }: SandboxQuery,
  toolSetting: string[],
): boolean {
  if (context.hasSandboxVariable) return false;
  const directories = AGENT_DIRECTORIES[agent];
  // In descending order of precedence.
  const files = [
    getSystemFile(directories.linux, directories.mac, "settings.json"),
    join(project, directories.project, "settings.json"),
    join(context.configFolder, "settings.json"),
  ];
  const readSetting = (path: string[]) =>
    files.map((file) => readConfigValue(file, path)).find((value) => value !== undefined);
  const hasCommandList = ["core", "exclude"]
    .flatMap((key) => toNonEmptyStrings(readSetting(["tools", key])))
    .some((tool) => /shell\w*\(/i.test(tool));
  return !hasCommandList && !readSetting(["tools", "sandbox"]) && !readSetting(toolSetting);
}
