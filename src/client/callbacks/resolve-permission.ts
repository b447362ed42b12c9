// Resolves a tool call to allow or deny, for agent SDKs whose callbacks cannot return "ask".
// Invariants: an allow comes from the daemon or the user; an error or an abort results in a deny; nothing throws.
import type { Decision, Mode, PromptOption, ToolCall } from "../../../protocol/decision.ts";
import type { CheckResult } from "../../../protocol/methods/checks.ts";
import type { SessionInfo } from "../../../protocol/sessions.ts";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { raceWithAbort } from "../../util/timeout.ts";
import { describePromptMode } from "../agent-mode.ts";
import { checkHostCall } from "../host/check.ts";
import type { HostCall, HostEvent, SandboxSupport } from "../host/response.ts";
import type { Session } from "../session.ts";

const HOST_PROMPT_MESSAGE = "The agent requires approval for this call in its current mode.";

export interface PromptRequest {
  call: ToolCall;
  /** The reason for the prompt. */
  message: string;
  options: PromptOption[];
  /** Aborts when the agent no longer needs an answer. */
  signal: AbortSignal;
}

/** An option's `decision`, or a custom decision. Claude reads the answers to `AskUserQuestion` from `updatedInput`. */
export type PromptAnswer = Decision & { updatedInput?: Record<string, unknown> };

export interface CallbackOptions {
  /** Prompts the user when no approver answers. If omitted, such a call is denied. */
  prompt?: ((request: PromptRequest) => PromptAnswer | Promise<PromptAnswer>) | undefined;
  /** The timeout for an approver's answer. Default: ten minutes. */
  timeoutMs?: number | undefined;
  /** Aborting it denies all pending and future calls. */
  signal?: AbortSignal | undefined;
}

export interface PermissionQuery {
  /** If `hostCall.mode` is set, it is reported to the session as the agent's mode. */
  hostCall: HostCall;
  event: Pick<HostEvent, "isFollowUpEvent" | "delegatesDecision">;
  /** Defined if the agent runs the resolution's `updatedInput`. */
  getSandboxSupport?: (info: SessionInfo) => SandboxSupport | undefined;
  signal?: AbortSignal | undefined;
}

export type PermissionResolution =
  | { behavior: "deny"; message: string }
  | { behavior: "allow"; message?: string; newMode?: Mode; updatedInput?: Record<string, unknown> };

/** Runs `operation` until any of `signals` aborts. On an error or abort, returns `createDenyResult(message)`. */
export async function runOrDeny<Value>(
  signals: (AbortSignal | undefined)[],
  operation: (signal: AbortSignal) => Promise<Value>,
  createDenyResult: (message: string) => Value,
): Promise<Value> {
  const signal = AbortSignal.any(signals.filter((candidate) => candidate !== undefined));
  try {
    signal.throwIfAborted();
    return await raceWithAbort(operation(signal), signal);
  } catch (error) {
    return createDenyResult(
      signal.aborted ? "The call was cancelled." : `The call could not be checked: ${getErrorMessage(error)}`,
    );
  }
}

export function resolvePermission(
  session: Session,
  query: PermissionQuery,
  options: CallbackOptions,
): Promise<PermissionResolution> {
  return runOrDeny(
    [query.signal, options.signal],
    (signal) => decidePermission(session, query, { ...options, signal }),
    createDenial,
  );
}

type OptionsWithSignal = CallbackOptions & { signal: AbortSignal };

async function decidePermission(
  session: Session,
  query: PermissionQuery,
  options: OptionsWithSignal,
): Promise<PermissionResolution> {
  const { prompt, timeoutMs, signal } = options;
  const { hostCall } = query;
  if (hostCall.mode) await session.reportHostMode(describePromptMode(hostCall.mode));
  const sessionBeforeCheck = await session.request("getSession", {});
  const sandboxSupport = query.getSandboxSupport?.(sessionBeforeCheck);
  const escalation = hostCall.escalation ?? getInheritedBypassReason(session.info, sessionBeforeCheck);
  const { result, response } = await checkHostCall(
    (params) => session.check(params, { signal }),
    {
      event: { ...query.event, prompt: "about-to-prompt", canSetMode: true, canRewrite: true },
      hostCall: { ...hostCall, escalation },
      enforcedMode: sessionBeforeCheck.enforcedMode,
      // No hook runs after this callback, so none can replace the sandbox wrapper.
      sandboxSupport: sandboxSupport && { ...sandboxSupport, mayLoseWrapper: false },
    },
    { timeoutMs, ignoresApproverTimeout: true, onTimeout: prompt ? "ask" : "deny" },
  );
  if (result.behavior === "deny") return createDenial(result.reason.message);
  if (response.behavior === "allow")
    return { behavior: "allow", newMode: response.newMode, updatedInput: result.updatedInput };
  if (result.behavior === "allow") {
    // `response` defers to the agent's own prompt, but an SDK has none. Check again with an escalation, which asks.
    return decidePermission(session, { ...query, hostCall: { ...hostCall, escalation: HOST_PROMPT_MESSAGE } }, options);
  }
  const resolution = await promptViaHost(
    session,
    { call: { ...hostCall.call, escalation }, sandboxSupport },
    result,
    options,
  );
  if (resolution.behavior === "deny") return resolution;
  const { mode: newMode } = await session.request("getSession", {});
  return newMode === sessionBeforeCheck.mode ? resolution : { ...resolution, newMode };
}

/**
 * Returns an escalation reason if the session got `bypassPermissions` only from `defaultMode`, which may be another
 * agent's setting.
 */
function getInheritedBypassReason(initialInfo: SessionInfo, currentInfo: SessionInfo): string | undefined {
  if (initialInfo.mode !== "bypassPermissions" || initialInfo.ownMode !== undefined) return undefined;
  if (currentInfo.mode === "plan") return "The agent is in plan mode.";
  return currentInfo.mode === initialInfo.mode && !currentInfo.ownMode
    ? "The agent has not reported that its mode is bypassPermissions."
    : undefined;
}

async function promptViaHost(
  session: Session,
  { call, sandboxSupport }: { call: ToolCall; sandboxSupport: SandboxSupport | undefined },
  result: CheckResult,
  options: OptionsWithSignal,
): Promise<PermissionResolution> {
  const { prompt, signal } = options;
  const { message } = result.reason;
  if (!prompt) return createDenial(`${message} Nobody could be asked, so the call is denied; nobody has refused it.`);
  const { updatedInput, ...decision } = await prompt({ call, message, options: result.options ?? [], signal });
  signal.throwIfAborted();
  await session.apply(decision, result.requestId);
  if (decision.behavior !== "allow") return createDenial(decision.message || "The user refused this call.");

  // Check again: the rules may have changed while the prompt was open, and `updatedInput` may differ from the input.
  const finalCall = { ...call, input: updatedInput ?? call.input };
  // A changed command needs a new sandbox wrapper, which only a full check returns.
  const verdict: CheckResult = await (sandboxSupport && updatedInput
    ? session.check({ ...finalCall, canRewrite: true, hostDenyRules: sandboxSupport.denyRules }, { signal })
    : session.request("previewPermission", { ...finalCall, canRewrite: sandboxSupport && true }));
  if (verdict.behavior === "deny") return createDenial(verdict.reason.message);
  return {
    behavior: "allow",
    message: decision.message,
    updatedInput: verdict.updatedInput ?? updatedInput ?? result.updatedInput,
  };
}

function createDenial(message: string): PermissionResolution {
  return { behavior: "deny", message };
}
