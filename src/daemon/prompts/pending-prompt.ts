// A pending prompt, and the verdicts returned to its caller when it is resolved.
import type { Decision, PromptOption, Reason, ToolCall, Verdict } from "../../../protocol/decision.ts";
import type { Prompt } from "../../../protocol/methods/prompts.ts";
import { addOptionLabels } from "../../policy/labels.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { getCanonicalToolName } from "../../tools/names.ts";
import type { CheckpointedVerdict } from "../checkpoints/check-stage.ts";
import type { Session } from "../sessions/session.ts";

export interface PromptContext {
  requestId: string;
  session: Session;
  call: ToolCall;
  /** The snapshot that `verdict` was evaluated against. */
  snapshot: Snapshot;
  verdict: CheckpointedVerdict;
  /** The host cannot change its mode, so no option may set a mode. */
  keepsMode: boolean | undefined;
  callId?: string | undefined;
  subagent?: string | undefined;
}

export interface PendingPrompt extends PromptContext {
  /** The options at the time the prompt was created. */
  initialOptions: readonly PromptOption[];
  createdAt: number;
  expiresAt: number;
  /** The length of `call` serialized as JSON. */
  size: number;
  /** True while an answer is being saved. Only cancellation can resolve the prompt in the meantime. */
  isClaimed: boolean;
}

export const isExitPlanModeCall = ({ toolName }: ToolCall) => getCanonicalToolName(toolName) === "ExitPlanMode";

export function describePrompt(pendingPrompt: PendingPrompt, locale: string | undefined): Prompt {
  const { requestId, session, snapshot, verdict, subagent } = pendingPrompt;
  // Approvers pass the call on to `previewPermission`, which rejects the internal field `sandboxState`.
  const { sandboxState: _, ...call } = pendingPrompt.call as ToolCall & { sandboxState?: unknown };
  const options = locale !== undefined && verdict.options && addOptionLabels(verdict.options, locale);
  return {
    requestId,
    sessionId: session.id,
    agent: session.agent,
    subagent,
    project: snapshot.projectRoot,
    cwd: snapshot.cwd,
    mode: snapshot.mode,
    createdAt: new Date(pendingPrompt.createdAt).toISOString(),
    expiresAt: new Date(pendingPrompt.expiresAt).toISOString(),
    call,
    verdict: options ? { ...verdict, options } : verdict,
  };
}

export function createAnsweredVerdict(
  { findings, sandboxProfile, sandboxSegments }: Verdict,
  { behavior, message }: Decision,
): Verdict {
  const reason: Reason =
    behavior === "allow"
      ? { code: "user-allowed", message: message || "The user allowed this call." }
      : { code: "user-denied", message: `The user refused this call${message ? `, and says: ${message}` : "."}` };
  return { behavior, reason, findings, ...(behavior === "allow" && { sandboxProfile, sandboxSegments }) };
}

export function createTimeoutVerdict({ findings, reason }: Verdict, timeoutMs: number): Verdict {
  const message = `This call needs approval, and the prompt timed out after ${timeoutMs / 1000} s with no answer; nobody has refused it. ${reason.message}`;
  return { behavior: "deny", reason: { code: "timeout", message }, findings };
}

export function createCancelledVerdict({ findings }: Verdict, message: string): Verdict {
  return { behavior: "deny", reason: { code: "cancelled", message }, findings };
}
