// An observable model of the daemon's current state, for user interfaces. Like all of this directory, it also runs in a
// browser.
// Invariants: a settled prompt never reappears; no request is sent while disconnected, because that would start the
// daemon.
import type { Params, RequestName, Result } from "../../../protocol/methods.ts";
import type { RuleFinding } from "../../../protocol/methods/lint.ts";
import type { Prompt, ReplacedFile } from "../../../protocol/methods/prompts.ts";
import type { ListedRule, SessionInfo } from "../../../protocol/sessions.ts";
import { ErrorCode, getErrorMessage, hasErrorCode } from "../../../protocol/wire/errors.ts";
import { ListenerRegistry } from "../../util/listener-registry.ts";
import { mayReplaceFiles } from "./call.ts";

export interface DaemonChannelEvents {
  promptAdded: Prompt;
  promptChanged: Prompt;
  promptSettled: Params<"promptSettled">;
  sessionChanged: unknown;
  settingsChanged: unknown;
  disconnected: unknown;
  reconnected: unknown;
}

/**
 * Implemented by `Client`. The owner subscribes it to `sessions` and `settings`, and registers it as an approver to
 * receive prompts. After a daemon restart, both are repeated before `reconnected` is emitted.
 */
export interface DaemonChannel {
  request<Name extends RequestName>(method: Name, params: Params<Name>): Promise<Result<Name>>;
  on<Name extends keyof DaemonChannelEvents>(
    event: Name,
    listener: (params: DaemonChannelEvents[Name]) => void,
  ): unknown;
}

/** `settlement` is undefined if the connection was lost while the prompt was pending. */
export interface SettledPrompt {
  prompt: Prompt;
  settlement?: Params<"promptSettled">;
}

export interface LiveState {
  isConnected: boolean;
  /** Oldest first. */
  prompts: readonly Prompt[];
  /** The latest prompts that have left `prompts`, newest first. */
  settledPrompts: readonly SettledPrompt[];
  sessions: readonly SessionInfo[];
  /** The rules of the session that `getRulesSessionId` returns. */
  rules: readonly ListedRule[];
  /** The lint findings of the same session. Empty unless one of its rules is malformed. */
  lintFindings: readonly RuleFinding[];
  /** The error message of the last refresh, if it failed. */
  error?: string | undefined;
}

export interface LiveOptions {
  locale?: string | undefined;
  /** Called on each refresh, because a session has a new id after a daemon restart. */
  getRulesSessionId?: () => string | undefined;
}

const MAX_SETTLED_PROMPTS = 5;
const HOLD_INTERVAL_MS = 5000;
const NO_RULES = { rules: [], lintFindings: [] };
const EMPTY_DAEMON_STATE = { ...NO_RULES, prompts: [], sessions: [] };

export class LiveModel {
  private lastHold = { requestId: "", time: 0 };
  private state: LiveState = { ...EMPTY_DAEMON_STATE, isConnected: true, settledPrompts: [] };
  private readonly listeners = new ListenerRegistry();
  /** For each running `loadPrompts` call, the ids of the prompts that were settled since it started. */
  private readonly settledIdsPerLoad = new Set<Set<string>>();
  private pendingRefresh: Promise<void> | undefined;
  private isStale = false;
  private readonly channel: DaemonChannel;
  private readonly options: LiveOptions;

  /**
   * Construct the model before registering as an approver, then call `refresh`. If already registered, also call
   * `loadPrompts`.
   */
  constructor(channel: DaemonChannel, options: LiveOptions = {}) {
    this.channel = channel;
    this.options = options;
    channel.on("promptAdded", (prompt) => this.addPrompt(prompt));
    channel.on("promptChanged", (prompt) => this.replacePrompt(prompt));
    channel.on("promptSettled", (settlement) => this.removeSettledPrompt(settlement));
    channel.on("sessionChanged", () => void this.refresh());
    channel.on("settingsChanged", () => void this.refresh());
    channel.on("disconnected", () => {
      const settledPrompts = this.prependSettledPrompts(this.state.prompts.map((prompt) => ({ prompt })));
      this.updateState({ ...EMPTY_DAEMON_STATE, isConnected: false, settledPrompts });
    });
    channel.on("reconnected", () => {
      this.updateState({ isConnected: true });
      void this.refresh();
    });
  }

  /** Returns the same object until the state changes. */
  readonly getState = (): LiveState => this.state;

  /** Returns a function that removes the listener. */
  readonly subscribe = (listener: () => void): (() => void) => this.listeners.addListener("change", listener);

  /**
   * Fetches the sessions and rules. Concurrent calls are coalesced into two fetches, and the last one reflects every
   * change.
   */
  refresh(): Promise<void> {
    this.isStale = true;
    this.pendingRefresh ??= this.fetchWhileStale().finally(() => (this.pendingRefresh = undefined));
    return this.pendingRefresh;
  }

  /** Fetches the sessions on a new connection, before `reconnected` is emitted. */
  async loadSessions(): Promise<void> {
    this.updateState(await this.channel.request("listSessions", {}));
  }

  /** Fetches the prompts that were added before this model subscribed. */
  async loadPrompts(): Promise<void> {
    const settledIds = new Set<string>();
    this.settledIdsPerLoad.add(settledIds);
    try {
      const { prompts } = await this.channel.request("listPending", { locale: this.options.locale });
      const listedIds = new Set(prompts.map(({ requestId }) => requestId));
      const newerPrompts = this.state.prompts.filter(({ requestId }) => !listedIds.has(requestId));
      this.updateState({
        prompts: [...prompts.filter(({ requestId }) => !settledIds.has(requestId)), ...newerPrompts],
      });
    } finally {
      this.settledIdsPerLoad.delete(settledIds);
    }
  }

  /** Postpones the timeout of `prompt`. Call on every user input: it sends one request per `HOLD_INTERVAL_MS`. */
  holdPrompt({ requestId }: Prompt): void {
    const time = Date.now();
    if (requestId === this.lastHold.requestId && time - this.lastHold.time < HOLD_INTERVAL_MS) return;
    this.lastHold = { requestId, time };
    // Ignore a failure: the prompt was settled, which `promptSettled` reports.
    this.channel.request("holdPrompt", { requestId }).catch(() => {});
  }

  /** Fetches the files that the call of `prompt` overwrites or deletes. Resolves to `[]` if it was settled. */
  async fetchReplacedFiles({ requestId, call }: Prompt): Promise<ReplacedFile[]> {
    if (!mayReplaceFiles(call)) return [];
    return (await this.channel.request("getPromptFiles", { requestId }).catch(() => undefined))?.files ?? [];
  }

  private async fetchWhileStale(): Promise<void> {
    while (this.isStale && this.state.isConnected) {
      this.isStale = false;
      try {
        const { sessions } = await this.channel.request("listSessions", {});
        this.updateState({ sessions, ...(await this.fetchRules(sessions)), error: undefined });
      } catch (error) {
        this.updateState({ error: getErrorMessage(error) });
      }
    }
  }

  private async fetchRules(sessions: readonly SessionInfo[]): Promise<Pick<LiveState, "rules" | "lintFindings">> {
    const sessionId = this.options.getRulesSessionId?.();
    if (sessionId === undefined) return NO_RULES;
    const warnings = sessions.find((session) => session.sessionId === sessionId)?.warnings ?? [];
    const hasMalformedRule = warnings.some(({ code }) => code === "bad-rule" || code === "bad-restriction");
    try {
      const { rules } = await this.channel.request("listRules", { sessionId, locale: this.options.locale });
      const lintFindings = hasMalformedRule ? (await this.channel.request("lintRules", { sessionId })).findings : [];
      return { rules, lintFindings };
    } catch (error) {
      if (hasErrorCode(error, ErrorCode.unknownSession)) return NO_RULES;
      throw error;
    }
  }

  private addPrompt(prompt: Prompt): void {
    const { prompts } = this.state;
    if (!prompts.some(({ requestId }) => requestId === prompt.requestId))
      this.updateState({ prompts: [...prompts, prompt] });
  }

  private replacePrompt(prompt: Prompt): void {
    this.updateState({
      prompts: this.state.prompts.map((existing) => (existing.requestId === prompt.requestId ? prompt : existing)),
    });
  }

  private removeSettledPrompt(settlement: Params<"promptSettled">): void {
    for (const ids of this.settledIdsPerLoad) ids.add(settlement.requestId);
    const prompt = this.state.prompts.find(({ requestId }) => requestId === settlement.requestId);
    if (!prompt) return;
    this.updateState({
      prompts: this.state.prompts.filter((candidate) => candidate !== prompt),
      settledPrompts: this.prependSettledPrompts([{ prompt, settlement }]),
    });
  }

  private prependSettledPrompts(settledPrompts: SettledPrompt[]): SettledPrompt[] {
    return [...settledPrompts, ...this.state.settledPrompts].slice(0, MAX_SETTLED_PROMPTS);
  }

  private updateState(change: Partial<LiveState>): void {
    this.state = { ...this.state, ...change };
    this.listeners.emitEvent("change");
  }
}
