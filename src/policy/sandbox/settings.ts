import type { SandboxSettings } from "../../../protocol/sandbox.ts";

/** The settings of a sandbox that is enabled. */
export interface EnabledSandboxSettings {
  /** The policy enables the sandbox, so `excludedCommands` is the policy's list only. */
  isEnforcedByPolicy: boolean;
  /** `Bash(…)` rules for the commands that run outside the sandbox. */
  excludedCommands: readonly string[];
}

/** `files` is ordered from the highest scope to the lowest. Returns undefined if the sandbox is disabled. */
export function mergeSandboxSettings(
  files: readonly { isPolicy: boolean; sandbox: SandboxSettings | undefined }[],
): EnabledSandboxSettings | undefined {
  const decidingFile = files.find(({ sandbox }) => sandbox?.enabled !== undefined);
  if (!decidingFile?.sandbox?.enabled) return undefined;
  const isEnforcedByPolicy = decidingFile.isPolicy;
  const excludedCommands = files
    .filter(({ isPolicy }) => isPolicy || !isEnforcedByPolicy)
    .flatMap(({ sandbox }) => sandbox?.excludedCommands ?? []);
  return { isEnforcedByPolicy, excludedCommands };
}
