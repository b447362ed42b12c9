// The stages of a check that involve the sandbox: recognizing a wrapper, taking a checkpoint, and wrapping the command.
// Invariant: an allow that relies on the sandbox is returned only together with the wrapped command.
import { isDeepStrictEqual } from "node:util";
import type { SandboxSegment, ToolCall, Verdict } from "../../../protocol/decision.ts";
import type { Params } from "../../../protocol/methods.ts";
import type { CheckResult } from "../../../protocol/methods/checks.ts";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import type { EvaluatedCall } from "../../policy/evaluation-context.ts";
import { unwrapCommand } from "../../policy/sandbox/wrapper.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { getCanonicalToolName, getToolKind } from "../../tools/names.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { CheckpointService } from "../checkpoints/checkpoint-service.ts";
import { evaluateCallAsync } from "../evaluate.ts";
import type { SandboxService } from "./service.ts";
import type { Session } from "../sessions/session.ts";

const MAX_REWRITES = 500;

/** The original of a rewritten command, and the parts of it that were wrapped. */
interface Rewrite {
  sessionId: string;
  command: string;
  segments: SandboxSegment[];
}

export interface SandboxedCheck {
  session: Session;
  snapshot: Snapshot;
  /** The call as the agent wrote it. */
  call: EvaluatedCall;
  /** The command as the host sent it, which may be an earlier rewrite of `call`. */
  hostCommand: string;
  /** Set if the host cannot rewrite, but `hostCommand` already runs these parts in the sandbox. */
  wrappedSegments?: SandboxSegment[];
}

export class SandboxStage {
  readonly #rewrites = new BoundedCache<string, Rewrite>(MAX_REWRITES);
  readonly #sandbox: SandboxService;
  readonly #checkpoints: CheckpointService;

  constructor(sandbox: SandboxService, checkpoints: CheckpointService) {
    this.#sandbox = sandbox;
    this.#checkpoints = checkpoints;
  }

  /** Returns undefined if the sandbox does not apply to `call`. Some hosts check a rewritten command a second time. */
  async prepareCheck(
    session: Session,
    snapshot: Snapshot,
    call: ToolCall,
    { canRewrite, isRecheck }: Pick<Params<"checkPermission">, "canRewrite" | "isRecheck">,
  ): Promise<SandboxedCheck | undefined> {
    const hostCommand = call.input.command;
    if (typeof hostCommand !== "string" || getToolKind(getCanonicalToolName(call.toolName)) !== "shell")
      return undefined;
    // Several sessions may check the same call, for example one for an SDK callback and one for an installed hook.
    const rewrite = this.#rewrites.get(hostCommand);
    if (!canRewrite && rewrite?.sessionId !== session.id) return undefined;
    const isFinal = !canRewrite || isRecheck === true;
    const sandboxState = {
      failure: await this.#sandbox.getSelfTestError(),
      hasRunningCommands: this.#sandbox.hasRunningCommands(session),
    };
    const command = rewrite?.command ?? (isFinal ? undefined : unwrapCommand(hostCommand)) ?? hostCommand;
    const input: ToolCall["input"] = { ...call.input, command };
    // permd's wrapper sandboxes the command even if the host's own sandbox is disabled.
    if (isFinal && rewrite) delete input.dangerouslyDisableSandbox;
    const originalCall = { ...call, input, sandboxState };
    return {
      session,
      snapshot,
      call: originalCall,
      hostCommand,
      wrappedSegments: isFinal ? (rewrite?.segments ?? []) : undefined,
    };
  }

  /** Adds a checkpoint and `updatedInput` to `result`, or returns the verdict that applies without them. */
  async applySegments(check: SandboxedCheck, verdict: CheckResult): Promise<CheckResult> {
    const result = { ...verdict, updatedInput: undefined };
    return result.behavior === "deny" ? result : this.#rewriteCommand(check, await this.#addCheckpoint(check, result));
  }

  async #addCheckpoint(check: SandboxedCheck, verdict: CheckResult): Promise<CheckResult> {
    if (!verdict.sandboxSegments?.some(({ profile, mayWrite }) => mayWrite && profile !== "deny-only")) return verdict;
    const outcome = await this.#checkpoints.createForSandbox(check);
    // The sandbox approves a writing command only after a checkpoint, so re-evaluate the call with the failure.
    if ("error" in outcome)
      return evaluateCallAsync(check.call, { ...check.snapshot, checkpointFailure: outcome.error });
    return { ...verdict, checkpointId: verdict.checkpointId ?? outcome.checkpointId };
  }

  async #rewriteCommand(check: SandboxedCheck, result: CheckResult): Promise<CheckResult> {
    const { session, call, hostCommand, wrappedSegments } = check;
    const { sandboxSegments: segments = [] } = result;
    if (result.behavior === "deny") return result;
    if (wrappedSegments) {
      const isCurrent = segments.length === 0 || isDeepStrictEqual(segments, wrappedSegments);
      const failure =
        wrappedSegments.length > 0
          ? "the rules have changed since it was wrapped"
          : "the agent did not apply its wrapper";
      return isCurrent ? result : this.#evaluateFailure(check, failure);
    }
    const command = String(call.input.command);
    let text = command;
    try {
      for (const { span, profile } of segments.toSorted((first, second) => second.span.start - first.span.start)) {
        const wrapper = await this.#sandbox.wrapCommand({
          session,
          profile,
          command: command.slice(span.start, span.end),
        });
        text = text.slice(0, span.start) + wrapper + text.slice(span.end);
      }
    } catch (error) {
      return this.#evaluateFailure(check, getErrorMessage(error).replace(/\.$/, ""));
    }
    if (text === hostCommand) return result;
    if (segments.length > 0) this.#rewrites.set(text, { sessionId: session.id, command, segments });
    return { ...result, updatedInput: { ...call.input, command: text } };
  }

  /** Records `failure` in the call, so that a later evaluation of its prompt gives the same verdict. */
  #evaluateFailure({ call, snapshot }: SandboxedCheck, failure: string): Verdict | Promise<Verdict> {
    call.sandboxState = { hasRunningCommands: false, failure };
    return evaluateCallAsync(call, snapshot);
  }
}
