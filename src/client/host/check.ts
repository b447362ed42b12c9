// Checks a host's tool call with one request, which includes any wait for the classifier and for an approver.
import type { CheckResult } from "../../../protocol/methods/checks.ts";
import type { SessionRequest } from "../session.ts";
import { type HostCallContext, type HostResponse, listUnpromptedCodes, toHostResponse } from "./response.ts";

type CheckParams = SessionRequest<"checkPermission">;

export interface HostCheckOptions extends Pick<CheckParams, "task" | "timeoutMs" | "onTimeout" | "keepsMode"> {
  /** False if this event must not wait for an approver. */
  canWait?: boolean;
  /** Wait for `timeoutMs` even if the `approverTimeoutMs` setting is shorter. */
  ignoresApproverTimeout?: boolean;
  /** Identifies this check in the `checkWaiting` notification. */
  waitToken?: string;
}

export interface HostCheck {
  result: CheckResult;
  response: HostResponse;
}

export async function checkHostCall(
  sendCheck: (params: CheckParams) => Promise<CheckResult>,
  context: HostCallContext,
  { canWait = true, ignoresApproverTimeout, waitToken, ...params }: HostCheckOptions = {},
): Promise<HostCheck> {
  const { event, hostCall, sandboxSupport } = context;
  const { call, escalation, toolNameCandidates } = hostCall;
  const skippedCodes = canWait ? listUnpromptedCodes(context) : undefined;
  // If the host is not about to prompt, `escalation` causes no ask. It is only shown if an approver is asked anyway.
  const isEscalated = event.prompt === "about-to-prompt";
  const result = await sendCheck({
    ...call,
    escalation: isEscalated ? escalation : undefined,
    toolNameCandidates,
    ...(sandboxSupport && { canRewrite: true, isRecheck: !event.canRewrite, hostDenyRules: sandboxSupport.denyRules }),
    callId: hostCall.callId,
    subagent: hostCall.subagentLabel,
    wait: skippedCodes !== undefined,
    waitConditions: {
      skippedCodes,
      escalation: isEscalated ? undefined : escalation,
      hasConcurrentPrompt: context.hasConcurrentPrompt,
      usesApproverTimeout: !ignoresApproverTimeout,
    },
    waitToken,
    onTimeout: event.prompt === "unsupported" ? "deny" : "ask",
    keepsMode: !event.canSetMode,
    ...params,
  });
  return { result, response: { ...toHostResponse(result, context), newMode: result.newMode } };
}
