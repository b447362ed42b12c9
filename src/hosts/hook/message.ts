// One hook message from an agent, and the formatting of its reply.
// Invariant: the reply is never `ask` where the agent cannot prompt, because the agent would then run the call.
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import type { HostResponse, SandboxSupport } from "../../client/host/response.ts";
import { isJsonObject, type JsonObject, parseJson } from "../../text/json.ts";
import type {
  Adapter,
  HookCall,
  HookContext,
  HookEvent,
  HookResponse,
  LifecycleEvent,
  SandboxQuery,
} from "../adapters/adapter.ts";
import { removeUnusedCwdFields } from "../adapters/tools.ts";
import { type AgentName, AGENTS } from "../agents.ts";

/** Set by system-wide hook scripts, so that an error denies the call: a project could cause one to weaken a deny. */
export const SYSTEM_HOOK_VARIABLE = "PERMD_SYSTEM_HOOK";

export class HookMessage {
  readonly agent: AgentName;
  readonly event: HookEvent;
  /** Set if the message is about the session, not about a tool call. */
  readonly lifecycleEvent: LifecycleEvent | undefined;
  readonly #adapter: Adapter;
  readonly #payload: JsonObject | undefined;
  readonly context: HookContext;
  /** The call's input with every field that the agent sent. Set by `parseCall`. */
  #agentInput: JsonObject | undefined;

  constructor(agent: AgentName, text: string, context: HookContext) {
    this.context = context;
    const parsed = parseJson(text);
    this.#payload = isJsonObject(parsed) ? parsed : undefined;
    // Cursor also runs the hooks in Claude Code's settings, with payloads of its own.
    this.agent = agent === "claude" && this.#payload?.cursor_version !== undefined ? "cursor" : agent;
    this.#adapter = AGENTS[this.agent].adapter;
    this.event = (this.#payload && this.#adapter.findEvent(this.#payload)) ?? this.#adapter.defaultEvent;
    this.lifecycleEvent = this.#payload && this.#adapter.parseLifecycleEvent(this.#payload);
  }

  parseCall(): HookCall {
    if (!this.#payload) throw new Error("the hook's input is not a JSON object");
    if (!this.#adapter.findEvent(this.#payload)) throw new Error("the hook's event is not one that permd handles");
    const hookCall = this.#adapter.parseCall(this.#payload, this.context);
    this.#agentInput = hookCall.call.input;
    return { ...hookCall, call: removeUnusedCwdFields(hookCall.call, this.#adapter.cwdField) };
  }

  async getSandboxSupport(query: Pick<SandboxQuery, "project" | "commandLine">): Promise<SandboxSupport | undefined> {
    return this.#adapter.getSandboxSupport?.({ ...query, payload: this.#payload ?? {}, context: this.context });
  }

  /** Returns the hook's stdout. */
  async formatReply(hostResponse: HostResponse): Promise<string> {
    const { behavior, reason, newMode, isModePrecaution, isRecoverable, updatedCommand } = hostResponse;
    // An agent may add the output of a lifecycle hook to the model's context.
    if (this.lifecycleEvent) return "";
    const mayBeIgnored = this.event.mayIgnoreAsk === true && !isModePrecaution && !isRecoverable;
    const updatedInput = updatedCommand === undefined ? undefined : { ...this.#agentInput, command: updatedCommand };
    const response: HookResponse =
      behavior === "ask" && (mayBeIgnored || (await this.#isPromptUnavailable()))
        ? { behavior: "deny", reason: `permd: ${reason} ${this.#formatDenialReason()}` }
        : { behavior, reason: `permd: ${reason}`, newMode, updatedCommand, updatedInput };
    const output = this.event.formatReply(response);
    return output ? `${JSON.stringify(output)}\n` : "";
  }

  formatErrorReply(error: unknown): Promise<string> {
    const cause = getErrorMessage(error).replace(/\.$/, "");
    const behavior = process.env[SYSTEM_HOOK_VARIABLE] ? "deny" : "ask";
    return this.formatReply({ behavior, reason: `This call could not be checked: ${cause}.` });
  }

  async #isPromptUnavailable(): Promise<boolean> {
    return this.event.prompt === "unsupported" || (await this.#adapter.isHeadless?.(this.context)) === true;
  }

  #formatDenialReason(): string {
    return `${AGENTS[this.agent].title} cannot prompt here and no approver answered, so the call is denied; nobody has refused it. Tell the user.`;
  }
}
