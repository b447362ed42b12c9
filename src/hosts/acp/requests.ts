// Handles the agent's permission requests through the daemon.
// Invariants: each request is answered or forwarded to the editor exactly once; an allow covers a single call, which
// must be identified with certainty; on any error the request is forwarded to the editor.
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import type { Client } from "../../client/client.ts";
import { checkHostCall } from "../../client/host/check.ts";
import type { HostEvent, HostResponse } from "../../client/host/response.ts";
import type { JsonObject } from "../../text/json.ts";
import { raceWithAbort } from "../../util/timeout.ts";
import { toJsonObject, toJsonObjects } from "./reports.ts";
import type { AcpSessionTracker } from "./session-tracker.ts";
import { randomUUID } from "node:crypto";

/** The timeout for the daemon, excluding any wait for a classifier or an approver. */
const DAEMON_TIMEOUT_MS = 10_000;
const CLASSIFIER_TIMEOUT_MS = 60_000;
const MAX_TIMER_MS = 2 ** 31 - 1;
const CANCELLED_RESULT = { outcome: { outcome: "cancelled" } };
const ABOUT_TO_PROMPT_EVENT: HostEvent = { prompt: "about-to-prompt", isFollowUpEvent: false };
const PASS_RESPONSE: HostResponse = { behavior: "pass", reason: "" };

interface InFlightRequest {
  id: unknown;
  sessionId: unknown;
  abortController: AbortController;
}

/**
 * Whether a message is a permission request that permd can answer. A numeric `id` must be a safe integer to be echoed
 * exactly.
 */
export function isPermissionRequest({ id, method }: JsonObject): boolean {
  return method === "session/request_permission" && (typeof id === "string" || Number.isSafeInteger(id));
}

export class PermissionRequestHandler {
  readonly #inFlightRequests = new Set<InFlightRequest>();
  private readonly client: Client;
  private readonly sessionTracker: AcpSessionTracker;
  private readonly logMessage: (message: string) => void;

  constructor(client: Client, sessionTracker: AcpSessionTracker, logMessage: (message: string) => void) {
    this.client = client;
    this.sessionTracker = sessionTracker;
    this.logMessage = logMessage;
  }

  /** Resolves to the result of `request`, or undefined if the editor must answer. Calls `onWait` before a long wait. */
  async resolveRequest(request: JsonObject, onWait: () => void): Promise<JsonObject | undefined> {
    const params = toJsonObject(request.params);
    const inFlight = { id: request.id, sessionId: params.sessionId, abortController: new AbortController() };
    const { abortController } = inFlight;
    const startTimeout = (durationMs: number) =>
      setTimeout(
        () => abortController.abort(new Error("the daemon does not answer")),
        Math.min(durationMs, MAX_TIMER_MS),
      );
    let timer = startTimeout(DAEMON_TIMEOUT_MS);
    const extendTimeout = (durationMs: number) => {
      clearTimeout(timer);
      timer = startTimeout(durationMs + DAEMON_TIMEOUT_MS);
      onWait();
    };
    this.#inFlightRequests.add(inFlight);
    try {
      const response = await raceWithAbort(
        this.#decideRequest(params, abortController.signal, extendTimeout),
        abortController.signal,
      );
      if (response.behavior === "deny") this.logMessage(response.reason);
      return toAcpResult(response, params);
    } catch (error) {
      if (abortController.signal.reason === CANCELLED_RESULT) return CANCELLED_RESULT;
      this.logMessage(
        `The call could not be checked, so the request is forwarded to the editor: ${getErrorMessage(error)}`,
      );
      return undefined;
    } finally {
      clearTimeout(timer);
      this.#inFlightRequests.delete(inFlight);
    }
  }

  /** Cancels the matching requests. The editor cannot, because it has not received them. */
  cancelRequests(shouldCancel: (inFlight: InFlightRequest) => boolean): void {
    for (const inFlight of this.#inFlightRequests)
      if (shouldCancel(inFlight)) inFlight.abortController.abort(CANCELLED_RESULT);
  }

  async #decideRequest(
    params: JsonObject,
    signal: AbortSignal,
    onWait: (durationMs: number) => void,
  ): Promise<HostResponse> {
    const identified = await this.sessionTracker.identifyRequest(params, () => onWait(0));
    if (!identified) return PASS_RESPONSE;
    const { call } = identified;
    const session = await identified.session.getDaemonSession();
    const { mode, task } = identified.session;
    const canAllow = identified.isCertain && findAllowOptionId(params) !== undefined;
    // Unless `canAllow`, only a deny matters: preview first, so that no other verdict is logged or sent to an approver.
    if (!canAllow && (await session.request("previewPermission", call, { signal })).behavior !== "deny")
      return PASS_RESPONSE;

    const waitToken = randomUUID();
    const removeListener = this.client.on("checkWaiting", (wait) => {
      if (wait.waitToken === waitToken) onWait(wait.timeoutMs + (wait.needsClassifier ? CLASSIFIER_TIMEOUT_MS : 0));
    });
    const { response } = await checkHostCall(
      (checkParams) => session.check(checkParams, { signal }),
      { event: ABOUT_TO_PROMPT_EVENT, hostCall: { call, mode }, enforcedMode: identified.session.enforcedMode },
      { task: mode === "auto" ? task : undefined, canWait: canAllow, timeoutMs: MAX_TIMER_MS, waitToken },
    ).finally(removeListener);
    return response.behavior === "allow" && !canAllow ? PASS_RESPONSE : response;
  }
}

function getOptionIdsByKind({ options }: JsonObject, expectedKind: string): string[] {
  return toJsonObjects(options).flatMap(({ kind, optionId }) =>
    kind === expectedKind && typeof optionId === "string" ? [optionId] : [],
  );
}

/** Returns the id of the only `allow_once` option. If there are several, the user must choose. */
function findAllowOptionId(params: JsonObject): string | undefined {
  const [firstId, secondId] = getOptionIdsByKind(params, "allow_once");
  return secondId === undefined ? firstId : undefined;
}

/** Never selects an `always` option: the agent would store it and stop sending requests. */
function toAcpResult({ behavior, reason }: HostResponse, params: JsonObject): JsonObject | undefined {
  if (behavior !== "allow" && behavior !== "deny") return undefined;
  const optionId = behavior === "allow" ? findAllowOptionId(params) : getOptionIdsByKind(params, "reject_once")[0];
  const result = optionId === undefined ? CANCELLED_RESULT : { outcome: { outcome: "selected", optionId } };
  return { ...result, _meta: { permd: { reason } } };
}
