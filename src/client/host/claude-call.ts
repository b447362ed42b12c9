// Converts a Claude Code tool call to permd's form, for both the installed hook and the SDK callbacks.
import { join, resolve } from "node:path";
import { readJsonStrings } from "../../files/json/values.ts";
import { SANDBOX_ESCALATION_MESSAGE } from "../../text/escalations.ts";
import type { HostCall, HostEvent } from "./response.ts";

/** The event before a skill's inline shell command, for which Claude Code sends no PreToolUse and shows no prompt. */
export const SKILL_COMMAND_EVENT: HostEvent = { prompt: "unsupported", isFollowUpEvent: false };

export interface ClaudePaths {
  configDirectory: string;
  project: string;
}

export function normalizeClaudeCall<Call extends HostCall>(hostCall: Call, paths: ClaudePaths): Call {
  const { toolName, input } = hostCall.call;
  const leavesSandbox = Boolean(input.dangerouslyDisableSandbox) || toolName === "SandboxNetworkAccess";
  return {
    ...hostCall,
    call: {
      ...hostCall.call,
      input: toolName === "Grep" ? { ...input, output_mode: input.output_mode ?? "files_with_matches" } : input,
      planDirectories: hostCall.mode === "plan" ? listPlanDirectories(paths) : undefined,
    },
    escalation: leavesSandbox ? SANDBOX_ESCALATION_MESSAGE : hostCall.escalation,
  };
}

/** Returns the directories of Claude Code's plans and memory, which it writes to even in plan mode. */
function listPlanDirectories({ configDirectory, project }: ClaudePaths): string[] {
  const settingsFiles = [
    join(configDirectory, "settings.json"),
    join(project, ".claude/settings.json"),
    join(project, ".claude/settings.local.json"),
  ];
  return [
    ...["plans", "projects", "agent-memory"].map((name) => join(configDirectory, name)),
    ...settingsFiles
      .flatMap((file) => readJsonStrings(file, ["plansDirectory"]))
      .map((directory) => resolve(project, directory)),
  ];
}
