import type { DecisionEntry } from "../../../protocol/audit.ts";
import type { Decision, Mode, PromptOption, Reason, ToolCall } from "../../../protocol/decision.ts";
import type { CheckResult } from "../../../protocol/methods/checks.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { containsSecret } from "../../programs/secrets.ts";
import type { Session } from "../sessions/session.ts";
import { MAX_TEXT_LENGTH, toLoggedCall } from "./redact.ts";
import { stripWrittenText } from "./written-text.ts";

const EXACT_COMMAND_RULE = /^Bash\(.*(?<! \*)\)$/s;

export function createDecisionEntry(
  session: Session,
  snapshot: Snapshot,
  call: ToolCall,
  result: CheckResult,
  ifEnforced?: DecisionEntry["ifEnforced"],
) {
  const { behavior, reason, requestId, options } = result;
  // Reasons and rules contain the command without its quotes and here-document delimiters, which masking relies on. For
  // a sensitive command, the log therefore omits the command from the reason, and omits exact-command rules.
  const isSensitive = isSensitiveCommand(call.input.command) || call.effects?.commands?.some(isSensitiveCommand);
  const toLoggedReason = (original: Reason) =>
    isSensitive ? { ...original, message: original.message.replace(/`[^]*`/, "`…`") } : original;
  return {
    event: "decision" as const,
    sessionId: session.id,
    agent: session.agent,
    project: snapshot.projectRoot,
    cwd: snapshot.cwd,
    mode: snapshot.mode,
    requestedMode: getRequestedMode(session) ?? snapshot.mode,
    call: toLoggedCall(call),
    behavior,
    reason: toLoggedReason(reason),
    ifEnforced: ifEnforced && { ...ifEnforced, reason: toLoggedReason(ifEnforced.reason) },
    requestId,
    sandboxProfile: result.sandboxProfile,
    checkpointId: result.checkpointId,
    suggested: options && getSuggestedRules(options).filter((rule) => !isSensitive || !EXACT_COMMAND_RULE.test(rule)),
  };
}

/** Returns the agent's own mode, or else the mode set for the session or its nearest ancestor. */
function getRequestedMode({ state: { overrides, initialMode }, parent }: Session): Mode | undefined {
  return overrides.host?.mode ?? overrides.mode ?? initialMode ?? (parent && getRequestedMode(parent));
}

function isSensitiveCommand(command: unknown): boolean {
  if (typeof command !== "string") return false;
  if (command.length > MAX_TEXT_LENGTH || command.includes("<<")) return true;
  return containsSecret(command) || stripWrittenText(command, { isTruncated: false }) !== command;
}

/**
 * Returns the allow rules of the `always` option only: rules of other options can contain a secret or a whole script.
 */
export function getSuggestedRules(options: PromptOption[]): string[] {
  const alwaysOption = options.find(({ id }) => id === "always");
  return alwaysOption ? getAllowRules(alwaysOption.decision) : [];
}

function getAllowRules({ newPermissionRule, updates = [] }: Decision): string[] {
  const rules = newPermissionRule === undefined ? [] : [newPermissionRule];
  for (const update of updates)
    if (update.type === "addRules" && update.behavior === "allow") rules.push(...update.rules);
  return rules;
}
