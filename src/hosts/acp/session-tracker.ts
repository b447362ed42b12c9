// Tracks ACP state from the messages between editor and agent: the agent's name, its sessions, their modes and tool
// calls.
// Invariant: an editor request takes effect only after the agent's successful response.
import type { Client } from "../../client/client.ts";
import type { JsonObject } from "../../text/json.ts";
import { getOptionalString, toNonEmptyStrings } from "../adapters/fields.ts";
import { AgentSession } from "./agent-session.ts";
import { type IdentifiedCall, identifyToolCall, mayChangeCwd } from "./identify.ts";
import { applyReportUpdate, toJsonObject, toJsonObjects, ToolCallReportStore } from "./reports.ts";

/** Gemini CLI reports its own mode changes as chat text. */
const MODE_UPDATE_PATTERN = /^\[MODE_UPDATE\] (\w+)$/;
const LATE_REPORT_TIMEOUT_MS = 2000;

export class AcpSessionTracker {
  #agentName = "acp";
  readonly #sessions = new Map<unknown, AgentSession>();
  readonly #reports = new ToolCallReportStore();
  /** Handlers for the results of the editor's tracked requests, by request id. */
  readonly #resultHandlers = new Map<unknown, (result: JsonObject) => void>();
  /** Used for sessions whose creation was not observed. */
  #fallbackSession: AgentSession | undefined;
  private readonly client: Client;

  constructor(client: Client) {
    this.client = client;
  }

  handleEditorMessage({ id, method, params }: JsonObject): void {
    const session = this.#sessions.get(toJsonObject(params).sessionId);
    if (session && method === "session/cancel") session.isCancelled = true;
    if (session && method === "session/prompt") {
      session.isCancelled = false;
      // Other block types are attachments, which the user did not write.
      const textBlocks = toJsonObjects(toJsonObject(params).prompt).filter(({ type }) => type === "text");
      session.task = textBlocks.flatMap(({ text }) => toNonEmptyStrings(text)).join("\n");
    }
    const onResult = this.#createResultHandler(method, toJsonObject(params));
    if (onResult && id !== undefined) this.#resultHandlers.set(id, onResult);
  }

  handleAgentMessage({ id, method, params, error, result }: JsonObject): void {
    if (method === "session/update") this.#handleSessionUpdate(toJsonObject(params));
    if (method !== undefined) return;
    const onResult = this.#resultHandlers.get(id);
    this.#resultHandlers.delete(id);
    if (!error) onResult?.(toJsonObject(result));
  }

  /**
   * Identifies the tool call of a permission request, if possible. Calls `resumeReading` if it needs the agent's next
   * messages.
   */
  async identifyRequest(
    params: JsonObject,
    resumeReading: () => void,
  ): Promise<(IdentifiedCall & { session: AgentSession }) | undefined> {
    const toolCall = extractToolCall(params);
    const sessionId = getOptionalString(params.sessionId);
    if (!toolCall || sessionId === undefined) return undefined;
    // OpenCode's request lacks most of the call's input, and may precede the update that contains it.
    const getStoredReport = () => this.#reports.getReport(sessionId, toolCall);
    const reportsLate = /opencode/i.test(this.#agentName);
    if (reportsLate && getStoredReport().status !== "in_progress") {
      resumeReading();
      await this.#reports.waitUntilInProgress(sessionId, toolCall, LATE_REPORT_TIMEOUT_MS);
    }
    const { status, isIncomplete } = getStoredReport();
    const isComplete = !isIncomplete && (!reportsLate || status !== "pending");
    const session = this.#sessions.get(sessionId);
    const identified = identifyToolCall(applyReportUpdate(getStoredReport(), toolCall), {
      agent: this.#agentName,
      mayHaveChangedCwd: session?.mayHaveChangedCwd ?? true,
    });
    this.#recordCwdChange(sessionId, toolCall);
    if (!identified) return undefined;
    if (session) return { ...identified, session, isCertain: identified.isCertain && isComplete && session.canAllow };
    this.#fallbackSession ??= new AgentSession(this.client, this.#agentName, {
      cwd: process.cwd(),
      additionalDirectories: [],
    });
    return { ...identified, session: this.#fallbackSession, isCertain: false };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.values(), this.#fallbackSession].map(async (session) => session?.close()));
  }

  #createResultHandler(method: unknown, params: JsonObject): ((result: JsonObject) => void) | undefined {
    const { sessionId } = params;
    switch (method) {
      case "initialize":
        return ({ agentInfo, info }) =>
          (this.#agentName = getOptionalString(toJsonObject(agentInfo ?? info).name) ?? this.#agentName);
      case "session/new":
      case "session/fork":
        return (result) => this.#startSession(result.sessionId, params, result);
      case "session/load":
      case "session/resume":
        return (result) => this.#startSession(sessionId, params, result);
      case "session/set_mode":
        return () => this.#recordMode(sessionId, { currentModeId: params.modeId });
      case "session/set_config_option":
        return (result) => this.#recordMode(sessionId, result);
      case "session/close":
      case "session/delete":
        return () => this.#endSession(sessionId);
      default:
        return undefined;
    }
  }

  #startSession(sessionId: unknown, { cwd, additionalDirectories }: JsonObject, result: JsonObject): void {
    const directories = {
      cwd: getOptionalString(cwd) ?? "",
      additionalDirectories: toNonEmptyStrings(additionalDirectories),
    };
    // A session that is reloaded with the same directories keeps its session rules.
    if (JSON.stringify(this.#sessions.get(sessionId)?.directories) !== JSON.stringify(directories)) {
      this.#endSession(sessionId);
      this.#sessions.set(sessionId, new AgentSession(this.client, this.#agentName, directories));
    }
    this.#recordMode(sessionId, { ...result, ...toJsonObject(result.modes) });
  }

  #endSession(sessionId: unknown): void {
    void this.#sessions.get(sessionId)?.close();
    this.#sessions.delete(sessionId);
  }

  #handleSessionUpdate(params: JsonObject): void {
    const { sessionId } = params;
    const update = toJsonObject(params.update);
    switch (update.sessionUpdate) {
      case "tool_call":
      case "tool_call_update":
      case "tool_call_content_chunk":
        if (typeof sessionId === "string") this.#reports.recordUpdate(sessionId, update);
        this.#recordCwdChange(sessionId, update);
        break;
      case "current_mode_update":
      case "config_option_update":
        this.#recordMode(sessionId, update);
        break;
      case "agent_message_chunk": {
        const [, mode] = MODE_UPDATE_PATTERN.exec(getOptionalString(toJsonObject(update.content).text) ?? "") ?? [];
        if (mode && /gemini/i.test(this.#agentName)) this.#sessions.get(sessionId)?.setUnverifiedMode(mode);
        break;
      }
    }
  }

  #recordCwdChange(sessionId: unknown, toolCall: JsonObject): void {
    const session = this.#sessions.get(sessionId);
    if (session) session.mayHaveChangedCwd ||= mayChangeCwd(applyReportUpdate({}, toolCall));
  }

  #recordMode(sessionId: unknown, { currentModeId, configOptions }: JsonObject): void {
    const session = this.#sessions.get(sessionId);
    const option = toJsonObjects(configOptions).find(({ category, id, configId }) =>
      [category, id, configId].includes("mode"),
    );
    const mode = getOptionalString(currentModeId ?? option?.currentValue);
    if (mode !== undefined) session?.setMode(mode);
    // Create the daemon session now, so that other clients can list it. Ignore an error: the first permission request
    // retries and reports it.
    session?.getDaemonSession().catch(() => {});
  }
}

/** ACP version 1 sends `toolCall`. Version 2 sends `subject`, whose `type` may be unknown. */
function extractToolCall({ toolCall, subject }: JsonObject): JsonObject | undefined {
  if (subject === undefined) return toJsonObject(toolCall);
  const { type, toolCall: subjectToolCall, toolCallId, command, cwd } = toJsonObject(subject);
  if (type === "command") return { toolCallId, kind: "execute", rawInput: { command, cwd } };
  return type === "tool_call" ? toJsonObject(subjectToolCall) : undefined;
}
