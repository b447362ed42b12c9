// Reads the directories that the user has marked as trusted in an agent.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Environment, getHomeDirectory } from "../../files/socket.ts";
import { isJsonObject } from "../../text/json.ts";
import { readConfigValue } from "./config-files.ts";

export type TrustReader = (configDirectory: string, env: Environment) => string[];

function readMatchingKeys(file: string, path: string[], isMatch: (value: unknown) => boolean): string[] {
  const table = readConfigValue(file, path);
  return Object.entries(isJsonObject(table) ? table : {}).flatMap(([directory, value]) =>
    isMatch(value) ? [directory] : [],
  );
}

export const readClaudeTrustedDirectories: TrustReader = (configDirectory, env) =>
  readMatchingKeys(
    join(env.CLAUDE_CONFIG_DIR ? configDirectory : getHomeDirectory(env), ".claude.json"),
    ["projects"],
    (project) => isJsonObject(project) && project.hasTrustDialogAccepted === true,
  );

/** For Gemini CLI and Qwen Code. `TRUST_PARENT` is applied only to the listed directory, not to its parent. */
export const readGeminiStyleTrustedDirectories: TrustReader = (configDirectory) =>
  readMatchingKeys(
    join(configDirectory, "trustedFolders.json"),
    [],
    (level) => level === "TRUST_FOLDER" || level === "TRUST_PARENT",
  );

export const readCodexTrustedDirectories: TrustReader = (configDirectory) =>
  readMatchingKeys(
    join(configDirectory, "config.toml"),
    ["projects"],
    (project) => isJsonObject(project) && project.trust_level === "trusted",
  );

export function canImportTrust(directory: string, env: Environment): boolean {
  return directory.startsWith("/") && directory !== "/" && directory !== getHomeDirectory(env) && existsSync(directory);
}
