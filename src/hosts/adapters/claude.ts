import { resolve } from "node:path";
import { normalizeClaudeCall, SKILL_COMMAND_EVENT } from "../../client/host/claude-call.ts";
import { readClaudeSandboxSupport } from "../../client/host/claude-sandbox.ts";
import { parseJson } from "../../text/json.ts";
import { readConfigValue } from "../install/config-files.ts";
import type { Adapter, HookContext } from "./adapter.ts";
import { createEventPair, formatPreToolUseReply, parseEnvelope, parseLifecycleEvent } from "./claude-style.ts";
import { getOptionalString } from "./fields.ts";
import { findAncestor } from "./processes.ts";

export const claudeAdapter: Adapter = {
  allowSkipsPrompt: true,
  projectVariable: "CLAUDE_PROJECT_DIR",
  ...createEventPair(
    { prompt: "on-demand", isFollowUpEvent: false, canRewrite: true, formatReply: formatPreToolUseReply },
    { canSetMode: true, hasConcurrentPrompt },
    {
      PreSkillShellCommand: {
        ...SKILL_COMMAND_EVENT,
        isOnlyEventOfCall: true,
        formatReply: (response) =>
          response.behavior === "deny" ? formatPreToolUseReply(response, "PreSkillShellCommand") : undefined,
      },
    },
  ),
  parseLifecycleEvent,
  parseCall(payload, context) {
    const envelope = { ...parseEnvelope(payload, context), sessionRoot: getOptionalString(payload.session_root_dir) };
    const project = context.project ?? envelope.call.cwd ?? context.cwd;
    return normalizeClaudeCall(envelope, { configDirectory: context.configFolder, project });
  },
  getSandboxSupport: ({ context, project, commandLine }) =>
    readClaudeSandboxSupport(
      { configDirectory: context.configFolder, project },
      readFlagSettings(commandLine, project),
    ),
};

/** The value of `--settings` is JSON text or the path of a file. */
function readFlagSettings(commandLine: string, project: string): unknown {
  const [, text, file] = / --settings[= ](?:(\{.*?\})(?= [^\s,}\]"]|\s*$)|(\S+))/s.exec(commandLine) ?? [];
  return file === undefined ? parseJson(text ?? "") : readConfigValue(resolve(project, file), []);
}

/** With `--print`, Claude Code prompts only if a client, such as the editor extension, passes a prompt tool. */
async function hasConcurrentPrompt({ pid }: HookContext): Promise<boolean> {
  const { commandLine = "" } = (await findAncestor(pid, /^(?:\S*node )?\S*claude\S*(?: |$)/)) ?? {};
  return !/ (?:-p|--print)(?: |$)/.test(commandLine) || commandLine.includes(" --permission-prompt-tool");
}
