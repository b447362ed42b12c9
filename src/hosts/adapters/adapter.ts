// The adapter interface. An adapter converts one agent's hook messages to and from permd's types, and makes no
// decisions.
import type { HostCall, HostEvent, HostResponse, SandboxSupport } from "../../client/host/response.ts";
import type { JsonObject } from "../../text/json.ts";

export interface HookEvent extends HostEvent {
  /** The agent sends no other event for the call. */
  isOnlyEventOfCall?: boolean;
  /** Defined if the agent's own prompt may be open during this event. Resolves to true if the prompt is open. */
  hasConcurrentPrompt?: (context: HookContext) => Promise<boolean>;
  /** Returns the hook's JSON output, or undefined for no output. */
  formatReply(response: HookResponse): object | undefined;
}

export interface HookResponse extends HostResponse {
  /** The agent's whole input, with `updatedCommand`. */
  updatedInput?: JsonObject | undefined;
}

/** The data from which an adapter decides whether its agent can run a command wrapped in permd's sandbox. */
export interface SandboxQuery {
  payload: JsonObject;
  context: HookContext;
  /** The directory in which the agent's session started. */
  project: string;
  /** The agent's command line, if it has a flag for settings, a sandbox or deny rules; otherwise empty. */
  commandLine: string;
}

export interface HookCall extends HostCall {
  /** The agent's own id for the session. */
  session: string;
  /** The id of the subagent that makes the call. A subagent may have its own mode. */
  subagent?: string | undefined;
  /** The agent's own id for the call. */
  toolUseId?: string | undefined;
  /** The directory that the agent was started in, if reported. */
  project: string | undefined;
  /** The session's current root directory, for agents that can change it. */
  sessionRoot?: string | undefined;
  /**
   * Defined if some releases of the agent send the follow-up event first. Resolves to whether the running release may.
   */
  maySendEventsOutOfOrder?: () => Promise<boolean>;
  /** The agent's additional working directories. */
  directories?: string[];
  /** The file in which the agent records the conversation. */
  transcript?: string | undefined;
}

/** The start or the end of an agent's session, the end of a turn, or the end of a call that ran. */
export interface LifecycleEvent {
  type: "start" | "end" | "turn-end" | "call-end";
  toolUseId?: string | undefined;
  /** The agent's own id for the session. */
  session: string | undefined;
  /** The session's directory. */
  cwd?: string | undefined;
  mode?: HostCall["mode"];
}

/** Data from the hook's process that is not in the payload. */
export interface HookContext {
  pid: number;
  cwd: string;
  /** The value of the adapter's `projectVariable`. */
  project: string | undefined;
  /** The agent's configuration directory. */
  configFolder: string;
  /** The hook's process waits as long as the agent's own prompt is open. Unset by the hook scripts of permd 0.2.0. */
  canWaitForPrompt?: boolean;
  /** The value of `SANDBOX` is not empty. Gemini CLI and Qwen Code set it inside their sandbox. */
  hasSandboxVariable?: boolean;
}

export interface Adapter {
  /** The environment variable in which the agent passes its project directory to hooks. */
  projectVariable?: string;
  /** The field of a shell call's input that sets its working directory. */
  cwdField?: string;
  /** The time after which the agent abandons a hook, whatever the hook's configured timeout. */
  deadlineSeconds?: number;
  /** An allow at the first event of a call replaces the agent's prompt. */
  allowSkipsPrompt?: boolean;
  /** The event whose reply format is used when the payload is invalid or its event unknown. */
  defaultEvent: HookEvent;
  /** Returns undefined for an event that permd does not handle. */
  findEvent(payload: JsonObject): HookEvent | undefined;
  /** Returns undefined if `payload` is not a lifecycle event. */
  parseLifecycleEvent(payload: JsonObject): LifecycleEvent | undefined;
  /** Throws if `payload` lacks a required field. */
  parseCall(payload: JsonObject, context: HookContext): HookCall;
  /** Returns undefined if the agent cannot run a wrapped command, or its own sandbox is enabled. */
  getSandboxSupport?(query: SandboxQuery): SandboxSupport | undefined | Promise<SandboxSupport | undefined>;
  /** Whether the agent runs non-interactively. Defined for agents that would then block indefinitely on a prompt. */
  isHeadless?(context: HookContext): Promise<boolean>;
}
