// Handles an agent's hook message through the daemon's ordinary client protocol.
import type { CheckResult } from "../../../protocol/methods/checks.ts";
import type { SessionInfo } from "../../../protocol/sessions.ts";
import type { Requester } from "../../client/connection.ts";
import { checkHostCall, type HostCheck } from "../../client/host/check.ts";
import {
  type HostCallContext,
  type HostResponse,
  type PromptOutcome,
  toHostResponse,
} from "../../client/host/response.ts";
import { runWithTimeout, TimeoutError } from "../../util/timeout.ts";
import type { HookCall, HookEvent } from "../adapters/adapter.ts";
import { readLatestUserRequest } from "../adapters/transcript.ts";
import { AGENTS } from "../agents.ts";
import { CallTracker } from "./call-tracker.ts";
import type { CallRecorder } from "./last-calls.ts";
import type { HookMessage } from "./message.ts";
import { PromptOutcomeCache } from "./prompt-outcomes.ts";
import { CONCURRENT_PROMPT_TIMEOUT_SECONDS, getHookTimeouts } from "./request.ts";
import { SandboxSupportResolver } from "./sandbox-support.ts";
import { applyLifecycleEvent, openHookSession } from "./session.ts";

const UNWRAPPED_VERDICT = {
  behavior: "ask",
  reason: { code: "sandbox", message: "This command would run outside permd's sandbox, because its check timed out." },
} as const;

export interface HookHandlerOptions {
  /** The total timeout for the classifier and the approver. The default is shorter than the hook's request timeout. */
  checkTimeoutMs?: number;
  recordCall?: CallRecorder;
}

export class HookHandler {
  readonly #promptOutcomes = new PromptOutcomeCache();
  readonly #sandboxSupport: SandboxSupportResolver;
  readonly #callTracker: CallTracker;
  private readonly daemon: Requester;
  private readonly options: HookHandlerOptions;

  constructor(daemon: Requester, options: HookHandlerOptions = {}) {
    this.daemon = daemon;
    this.options = options;
    this.#callTracker = new CallTracker(daemon);
    this.#sandboxSupport = new SandboxSupportResolver(daemon);
  }

  /** Returns the hook's stdout. An error is also converted to a reply. */
  async handleMessage(message: HookMessage, signal: AbortSignal): Promise<string> {
    try {
      const { lifecycleEvent } = message;
      if (!lifecycleEvent) return await message.formatReply(await this.#createResponse(message, signal));
      if (lifecycleEvent.type === "call-end") await this.#callTracker.reportCallEnd(lifecycleEvent);
      else if (lifecycleEvent.type === "turn-end") await this.#callTracker.reportTurnEnd(lifecycleEvent);
      else await applyLifecycleEvent(this.daemon, message, lifecycleEvent);
      return "";
    } catch (error) {
      return message.formatErrorReply(error);
    }
  }

  async #createResponse(message: HookMessage, signal: AbortSignal): Promise<HostResponse> {
    const { event } = message;
    const hostCall = message.parseCall();
    this.options.recordCall?.(message.agent, message.context.configFolder);
    const session = await openHookSession(this.daemon, message, hostCall);
    const { sessionId } = session;
    const { previousOutcome, storeOutcome } = await this.#promptOutcomes.pairEvent(sessionId, hostCall, event);
    const trackedCall = this.#callTracker.trackEvent(sessionId, hostCall, event);
    const hasConcurrentPrompt =
      message.context.canWaitForPrompt && (await event.hasConcurrentPrompt?.(message.context));
    const context: HostCallContext = {
      event,
      hostCall: { ...hostCall, callId: trackedCall.callId },
      hasConcurrentPrompt,
      previousOutcome,
      isHostModeDisabled: isHostModeDisabled(session, hostCall, event),
      enforcedMode: session.enforcedMode,
      sandboxSupport: session.sandboxEnabled
        ? await this.#sandboxSupport.resolveSupport(message, session, hostCall)
        : undefined,
    };
    const timeouts = hasConcurrentPrompt
      ? CONCURRENT_PROMPT_TIMEOUT_SECONDS
      : getHookTimeouts(AGENTS[message.agent].adapter);
    const { result, response } = await this.#checkCall(session, hostCall, context, timeouts, signal);
    storeOutcome?.(toPromptOutcome(result, event), response.updatedCommand);
    trackedCall.expectNextEvent(response.updatedCommand);
    return response;
  }

  /** After `checkTimeoutMs`, returns the verdict of the rules alone. */
  async #checkCall(
    { sessionId, mode }: SessionInfo,
    hookCall: HookCall,
    context: HostCallContext,
    timeouts: { approver: number; check: number },
    disconnectSignal: AbortSignal,
  ): Promise<HostCheck> {
    const { call, toolNameCandidates, transcript, subagent } = hookCall;
    const options = {
      // Only the classifier uses the task.
      task: transcript && mode === "auto" ? await readLatestUserRequest(transcript) : undefined,
      timeoutMs: timeouts.approver * 1000,
      keepsMode: !context.event.canSetMode || subagent !== undefined,
    };
    const checkWithSignal = (signal: AbortSignal) =>
      checkHostCall(
        (params) => this.daemon.request("checkPermission", { sessionId, ...params }, { signal }),
        context,
        options,
      );
    try {
      return await runWithTimeout(
        this.options.checkTimeoutMs ?? timeouts.check * 1000,
        checkWithSignal,
        disconnectSignal,
      );
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
      const canRewrite = context.sandboxSupport && true;
      const preview = await this.daemon.request("previewPermission", {
        sessionId,
        ...call,
        toolNameCandidates,
        canRewrite,
      });
      // A preview returns no sandbox wrapper, so a verdict that relies on the sandbox becomes an ask.
      const verdict = preview.sandboxProfile ? { ...preview, ...UNWRAPPED_VERDICT } : preview;
      return { result: { ...verdict, outcome: "timeout" }, response: toHostResponse(verdict, context) };
    }
  }
}

/**
 * Whether settings disable the agent's mode. An unreported mode counts as `bypassPermissions` at `on-demand` events.
 */
function isHostModeDisabled({ disabledModes }: SessionInfo, { mode }: HookCall, { prompt }: HookEvent): boolean {
  const assumedMode = mode ?? (prompt === "on-demand" ? "bypassPermissions" : "default");
  return prompt !== "about-to-prompt" && disabledModes.includes(assumedMode);
}

function toPromptOutcome({ behavior, reason, outcome }: CheckResult, { prompt }: HookEvent): PromptOutcome | undefined {
  if (reason.code === "user-allowed") return "approved";
  const wasSentToApprover = outcome !== undefined && outcome !== "no-approver";
  return behavior === "ask" && (wasSentToApprover || prompt === "about-to-prompt") ? "delegated" : undefined;
}
