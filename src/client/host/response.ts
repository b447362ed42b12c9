// Maps a verdict to the response to a host, the agent that requests the check. Hooks, SDK callbacks and the ACP proxy
// all use this mapping. A wrapper is a command rewritten to run in permd's sandbox.
import type { Finding, Mode, ReasonCode, ToolCall, Verdict } from "../../../protocol/decision.ts";
import type { CheckResult } from "../../../protocol/methods/checks.ts";

/** The response to the host. `pass` leaves the decision to the host's own permission logic. */
export interface HostResponse {
  behavior: "allow" | "ask" | "deny" | "pass";
  reason: string;
  /** The mode that the user selected when answering the prompt. */
  newMode?: Mode | undefined;
  /** No rule or guard restricts the call: it asks only because the host may be in a mode that settings disable. */
  isModePrecaution?: boolean;
  /** The only reason to ask is a data loss that a checkpoint can restore, so the host may ignore this ask. */
  isRecoverable?: boolean;
  /** The command that the host must run instead, unless the call is denied. */
  updatedCommand?: string | undefined;
}

/** What a host that can run a command in permd's sandbox reports about itself. */
export interface SandboxSupport {
  /** The host's own deny rules for commands, for permd to apply: the host cannot match them against a wrapper. */
  denyRules?: string[] | undefined;
  /**
   * Another hook may replace the wrapper, so only a follow-up event, which has the final command, may allow the call.
   */
  mayLoseWrapper?: boolean | undefined;
}

/** The point in the host's own permission logic at which it consults permd. */
export interface HostEvent {
  /**
   * How the user can be prompted at this event.
   * `on-demand`: the response can request a prompt.
   * `about-to-prompt`: the host prompts unless the response decides the call.
   * `other-event`: only another event of the same call can request a prompt.
   * `unsupported`: no prompt is possible.
   */
  prompt: "on-demand" | "about-to-prompt" | "other-event" | "unsupported";
  /** The host may already have sent another event for the same call. */
  isFollowUpEvent: boolean;
  /** An allow at the call's first event does not skip the host's prompt. */
  ignoresEarlierAllow?: boolean;
  /** The host may run the call although the response requests a prompt. */
  mayIgnoreAsk?: boolean;
  /** The response can replace the command of a shell call. */
  canRewrite?: boolean;
  /** The response can switch the host's mode. */
  canSetMode?: boolean;
  /** The host delegates the whole decision, so it has no reason of its own to prompt for a call that permd allows. */
  delegatesDecision?: boolean;
}

export interface HostCall {
  call: ToolCall;
  /** Undefined if the host does not report its mode. */
  mode: Mode | undefined;
  /** The possible MCP names of a tool whose name joins server and tool ambiguously. */
  toolNameCandidates?: string[];
  /** Describes an extra privilege that the host requests, such as leaving its sandbox. Only the user can approve it. */
  escalation?: string | undefined;
  /** Identifies the call: every event of one call has the same id. */
  callId?: string | undefined;
  subagentLabel?: string | undefined;
}

/** `approved`: an approver allowed the call. `delegated`: the host's own prompt decides it. */
export type PromptOutcome = "approved" | "delegated";

export interface HostCallContext {
  event: HostEvent;
  hostCall: HostCall;
  /** The host may be running in a mode that settings disable. */
  isHostModeDisabled?: boolean;
  /** The session's mode, if it is stricter than the host's. permd must then enforce it, because the host does not. */
  enforcedMode?: Mode | undefined;
  /** The host shows its own prompt during this event, and takes whichever answer comes first. */
  hasConcurrentPrompt?: boolean | undefined;
  /** The outcome of the prompt at the call's first event. */
  previousOutcome?: PromptOutcome | undefined;
  /** Set if the sandbox is enabled, and this event or an earlier one of the call can rewrite its command. */
  sandboxSupport?: SandboxSupport | undefined;
}

/** Invariant: an allow that relies on the sandbox is given only where the host runs the wrapper. */
export function toHostResponse(result: CheckResult, context: HostCallContext): HostResponse {
  const response = selectResponse(result, context);
  const updatedCommand = result.updatedInput?.command;
  if (typeof updatedCommand !== "string" || response.behavior === "deny") return response;
  const { sandboxSupport, enforcedMode, isHostModeDisabled } = context;
  const isConfined = result.sandboxProfile !== undefined && result.sandboxProfile !== "deny-only";
  if (response.behavior !== "allow" || !isConfined || !sandboxSupport?.mayLoseWrapper)
    return { ...response, updatedCommand };
  // A host whose mode permd overrides would run the call without a follow-up event, so ask instead of passing.
  return { ...response, behavior: enforcedMode || isHostModeDisabled ? "ask" : "pass", updatedCommand };
}

function selectResponse(verdict: CheckResult, context: HostCallContext): HostResponse {
  const { behavior, reason } = verdict;
  const { event, hostCall, previousOutcome, isHostModeDisabled, enforcedMode } = context;
  const passResponse = { behavior: "pass", reason: reason.message } as const;
  if (behavior === "allow")
    return shouldSkipHostPrompt(verdict, context) ? { ...passResponse, behavior } : passResponse;
  // `needs-user`: the tool only shows the host's own dialog. `ran`: the host's own prompt has approved the call.
  if (reason.code === "needs-user" || verdict.outcome === "ran") return passResponse;
  if (behavior === "ask" && previousOutcome === "approved" && !hostCall.escalation) {
    return { behavior: "allow", reason: "The user allowed this call." };
  }
  if (behavior === "ask" && (previousOutcome || event.prompt === "other-event")) return passResponse;
  if (enforcedMode && reason.code !== "escalation") return { behavior, reason: reason.message };
  if (isCheckpointedLoss(verdict) && !isHostModeDisabled && !event.delegatesDecision) {
    // No allow rule covers a plain removal, so the host's own permission logic decides it, as for any edit.
    if (event.prompt !== "about-to-prompt" && (isPlainRemoval(verdict) || hostCall.mode === "plan"))
      return passResponse;
    // The ask would become a deny, so a host that cannot prompt could never remove a file.
    if (behavior === "ask" && event.prompt === "unsupported") return passResponse;
    if (behavior === "ask" && event.mayIgnoreAsk) return { ...passResponse, behavior, isRecoverable: true };
  }
  const isDelegatedToHost =
    reason.code === "escalation"
      ? behavior === "ask"
      : isCommandInPlanMode(verdict) && (event.prompt !== "about-to-prompt" || behavior === "ask");
  if (reason.code !== "no-rule" && !isDelegatedToHost) return { ...passResponse, behavior };
  return isHostModeDisabled
    ? { behavior, reason: `${reason.message} Settings forbid running it unasked.`, isModePrecaution: true }
    : passResponse;
}

/**
 * Returns the reason codes of asks that must not wait for an approver, because the host neither prompts for them nor
 * denies them at this event. Returns undefined if no ask may wait.
 */
export function listUnpromptedCodes(context: HostCallContext): ReasonCode[] | undefined {
  const { event, previousOutcome, isHostModeDisabled } = context;
  const isDecidedEarlier = context.hasConcurrentPrompt ? previousOutcome === "approved" : previousOutcome !== undefined;
  if (isDecidedEarlier || event.prompt === "other-event") return undefined;
  if (event.prompt === "about-to-prompt" || isHostModeDisabled) return ["needs-user"];
  return context.enforcedMode ? ["needs-user", "escalation"] : ["needs-user", "no-rule", "escalation"];
}

function shouldSkipHostPrompt(
  { reason: { code }, outcome }: CheckResult,
  { event, hostCall }: HostCallContext,
): boolean {
  if (code === "user-allowed" || event.delegatesDecision) return true;
  if (hostCall.escalation || (hostCall.toolNameCandidates?.length ?? 0) > 1 || code === "plan-file") return false;
  // A rule or mode change allowed the call during its prompt, and approvers already show it as allowed.
  if (outcome === "covered") return true;
  // If the host prompts although its mode allows the call, it has its own reason, so keep the prompt.
  const isPrompting = event.prompt === "about-to-prompt";
  if (code === "bypass") return hostCall.mode === "bypassPermissions" && !isPrompting;
  if (code === "accept-edits") return !isPrompting;
  // Also keep the prompt if the host shows it despite the classifier's approval at the first event.
  return code !== "classifier-approved" || !(isPrompting && event.isFollowUpEvent && !event.ignoresEarlierAllow);
}

/**
 * Whether only plan mode blocks this shell command. Such a command is delegated to the host, because only the host
 * knows what its plan mode permits: a host started in `bypassPermissions` runs every command. A deny still applies if
 * the host is about to prompt.
 */
function isCommandInPlanMode({ reason, findings }: Verdict): boolean {
  const isUnrestrictedOutsidePlanMode = ({ behavior, reason: { code } }: Finding) =>
    behavior === "allow" || code === "plan-mode" || code === "no-rule";
  return (
    reason.code === "plan-mode" && findings.some(({ span }) => span) && findings.every(isUnrestrictedOutsidePlanMode)
  );
}

/** Whether the only reason to restrict the call is a data loss that its checkpoint can restore. */
function isCheckpointedLoss({ reason, findings, dataLoss, checkpointId }: CheckResult): boolean {
  if (reason.code !== "destructive") return false;
  const hasNoOtherPromptReason = findings.every(
    (finding) => finding.behavior === "allow" || ["destructive", "no-rule"].includes(finding.reason.code),
  );
  return hasNoOtherPromptReason && dataLoss?.class === "recoverable" && checkpointId !== undefined;
}

/** Whether the loss is only the removal of files, by a command that no allow rule covers. */
function isPlainRemoval({ findings }: Verdict): boolean {
  return (
    findings.some(({ kind, reason }) => kind === "run" && reason.code === "no-rule") &&
    findings.every(
      ({ kind, reason: { code } }) => code !== "allow-rule" && (code !== "destructive" || kind === "write"),
    )
  );
}
