// Collects an agent's tool call reports, from the fields of ACP versions 1 and 2.
import { hash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { isJsonObject, type JsonObject } from "../../text/json.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import { getOptionalString, toNonEmptyStrings } from "../adapters/fields.ts";
import { formatMcpName } from "../adapters/tools.ts";

const MAX_STORED_CALLS = 1000;
const MAX_DROPPED_CALLS = 100_000;
const MAX_STORED_CHARACTERS = 16 * 1024 * 1024;

export interface ToolCallReport {
  name?: string | undefined;
  kind?: string | undefined;
  title?: string | undefined;
  status?: string | undefined;
  input?: JsonObject | undefined;
  locations?: string[];
  /** The files that the call's diffs change. */
  changedPaths?: string[];
  /** The files that the call's diffs create or overwrite. */
  createdPaths?: string[];
  /** Earlier updates of the call were dropped at a storage limit, so the report may lack some of its effects. */
  isIncomplete?: boolean;
  /** The directory in Gemini CLI's `[in ...]` annotation of a command. */
  annotatedDirectory?: string | undefined;
}

/** Returns an empty object if `value` is not a JSON object. */
export const toJsonObject = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});
export const toJsonObjects = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isJsonObject) : []);

/** Returns `previous` with `update` applied. A field that `update` omits keeps its value. */
export function applyReportUpdate(previous: ToolCallReport, update: JsonObject): ToolCallReport {
  const { kind, title, status, rawInput, locations, content } = update;
  if (update.sessionUpdate === "tool_call_content_chunk") return appendContent(previous, toJsonObject(content));
  const report = { ...previous, name: extractToolName(update) ?? previous.name };
  if (kind !== undefined) report.kind = getOptionalString(kind);
  if (title !== undefined) report.title = getOptionalString(title);
  if (status !== undefined) report.status = getOptionalString(status);
  if (rawInput !== undefined)
    report.input = isJsonObject(rawInput) ? mergePartialInput(rawInput, previous.input) : undefined;
  if (locations !== undefined)
    report.locations = toJsonObjects(locations).flatMap(({ path }) => toNonEmptyStrings(path));
  return content === undefined ? report : { ...report, ...readContent(toJsonObjects(content)) };
}

function appendContent(previous: ToolCallReport, block: JsonObject): ToolCallReport {
  const { changedPaths = [], createdPaths = [], annotatedDirectory } = readContent([block]);
  return {
    ...previous,
    changedPaths: [...new Set([...(previous.changedPaths ?? []), ...changedPaths])],
    createdPaths: [...new Set([...(previous.createdPaths ?? []), ...createdPaths])],
    annotatedDirectory: previous.annotatedDirectory ?? annotatedDirectory,
  };
}

function extractToolName({ name, _meta, toolCallId }: JsonObject): string | undefined {
  const meta = toJsonObject(_meta);
  const mcp = toJsonObject(toJsonObject(meta["gemini-cli"]).mcp);
  const [server, tool] = [getOptionalString(mcp.server_name), getOptionalString(mcp.tool_name)];
  if (server && tool) return formatMcpName(server, tool);
  const reportedName =
    getOptionalString(name) ??
    getOptionalString(meta.toolName) ??
    getOptionalString(toJsonObject(meta.claudeCode).toolName);
  // Gemini CLI's diff does not distinguish an overwrite from an edit, but its `toolCallId` does.
  return reportedName ?? (getOptionalString(toolCallId)?.startsWith("write_file__") ? "write_file" : undefined);
}

/**
 * OpenCode's permission request has only part of the previously reported input, and omits the command's working
 * directory.
 */
function mergePartialInput(input: JsonObject, previous: JsonObject = {}): JsonObject {
  const isConsistent = Object.keys(input).every((key) => !Object.hasOwn(previous, key) || previous[key] === input[key]);
  return isConsistent && previous.command === input.command ? { ...previous, ...input } : input;
}

function readContent(content: JsonObject[]): ToolCallReport {
  const changes = content
    .filter(({ type }) => type === "diff")
    .flatMap((diff) => (diff.changes === undefined ? [diff] : toJsonObjects(diff.changes)));
  const [note = ""] = content.flatMap((block) => toNonEmptyStrings(toJsonObject(block.content).text));
  return {
    changedPaths: changes.flatMap(({ path, oldPath }) => toNonEmptyStrings([path, oldPath])),
    createdPaths: changes
      .filter(({ operation, oldText }) => (operation === undefined ? !oldText : operation === "add"))
      .flatMap(({ path }) => toNonEmptyStrings(path)),
    annotatedDirectory: /^\[in ([^\]]+)\]/.exec(note)?.[1],
  };
}

/** Stores the reports of unfinished calls. Evicts the least recently updated report when a limit is exceeded. */
export class ToolCallReportStore {
  readonly #calls = new Map<string, { report: ToolCallReport; size: number }>();
  readonly #inProgressEvents = new EventEmitter().setMaxListeners(0);
  /** The key digests of calls whose report was evicted or too large. */
  readonly #droppedCalls = new BoundedCache<string, true>(MAX_DROPPED_CALLS);
  #totalSize = 0;

  getReport(sessionId: string, { toolCallId }: JsonObject): ToolCallReport {
    const key = createReportKey(sessionId, toolCallId);
    return this.#calls.get(key)?.report ?? (this.#droppedCalls.get(digestKey(key)) ? { isIncomplete: true } : {});
  }

  /** Resolves when the call is next reported as `in_progress`, or after `timeoutMs`. */
  async waitUntilInProgress(sessionId: string, { toolCallId }: JsonObject, timeoutMs: number): Promise<void> {
    await once(this.#inProgressEvents, createReportKey(sessionId, toolCallId), {
      signal: AbortSignal.timeout(timeoutMs),
    }).catch(() => {});
  }

  recordUpdate(sessionId: string, update: JsonObject): void {
    if (typeof update.toolCallId !== "string") return;
    const key = createReportKey(sessionId, update.toolCallId);
    // Ids are reused, and `tool_call` starts a new call.
    const previous = update.sessionUpdate === "tool_call" ? {} : this.getReport(sessionId, update);
    this.#deleteReport(key);
    this.#droppedCalls.take(digestKey(key));
    if (["completed", "failed", "cancelled"].some((status) => status === update.status)) return;
    const report = applyReportUpdate(previous, update);
    const size = key.length + JSON.stringify(report).length;
    if (size > MAX_STORED_CHARACTERS) return this.#droppedCalls.set(digestKey(key), true);
    this.#calls.set(key, { report, size });
    this.#totalSize += size;
    if (report.status === "in_progress") this.#inProgressEvents.emit(key);
    for (const oldestKey of this.#calls.keys()) {
      if (this.#calls.size <= MAX_STORED_CALLS && this.#totalSize <= MAX_STORED_CHARACTERS) break;
      this.#deleteReport(oldestKey);
      this.#droppedCalls.set(digestKey(oldestKey), true);
    }
  }

  #deleteReport(key: string): void {
    this.#totalSize -= this.#calls.get(key)?.size ?? 0;
    this.#calls.delete(key);
  }
}

const digestKey = (key: string) => hash("sha256", key, "base64");
const createReportKey = (sessionId: string, toolCallId: unknown) => JSON.stringify([sessionId, toolCallId]);
