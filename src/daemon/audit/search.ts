// Filters and paginates audit log entries.
import type { AnswerEntry } from "../../../protocol/audit.ts";
import type { Params, Result } from "../../../protocol/methods.ts";
import type { LogEntry, LogFilter, LoggedDecision } from "../../../protocol/methods/log.ts";
import { getFinalBehavior } from "../../../protocol/wire/final-behavior.ts";
import { isWithin } from "../../files/lexical-paths.ts";
import { getCanonicalToolName } from "../../tools/names.ts";
import { createInvalidParamsError } from "../params.ts";
import { type LogLine, LogReader } from "./read.ts";

const DEFAULT_LIMIT = 100;
const MAX_PAGE_BYTES = 2 * 1024 * 1024;

export function readLog(path: string, params: Params<"readLog">): Promise<Result<"readLog">> {
  const { events = ["decision"], limit = DEFAULT_LIMIT, before, after, ...filter } = params;
  const matchesFilter = createEntryPredicate(filter);
  return LogReader.withOpenLog(path, async (log) => {
    const entries: LogEntry[] = [];
    let pageBytes = 0;
    let isOnPage = before === undefined;
    // Previous pages are read again, because they may contain the answers to prompts on this page.
    for await (const lines of mergeCallEntries(log.readChunks(after))) {
      for (const { entry, byteCount, cursor } of lines) {
        isOnPage ||= cursor === before;
        if (!isOnPage || !events.includes(entry.event) || !matchesFilter(entry)) continue;
        if (entries.length === limit || pageBytes > MAX_PAGE_BYTES)
          return { entries, older: cursor, newer: log.endCursor };
        entries.push(entry);
        pageBytes += byteCount;
      }
    }
    return { entries, newer: log.endCursor };
  });
}

/** Returns, for each of `filters`, the latest `limit` decisions that match it, newest first. */
export function readLoggedDecisions(path: string, filters: LogFilter[], limit: number): Promise<LoggedDecision[][]> {
  const searches = filters.map((filter) => ({ matches: createEntryPredicate(filter), found: [] as LoggedDecision[] }));
  return LogReader.withOpenLog(path, async (log) => {
    for await (const lines of mergeCallEntries(log.readChunks())) {
      for (const { matches, found } of searches) {
        for (const { entry } of lines)
          if (found.length < limit && entry.event === "decision" && matches(entry)) found.push(entry);
      }
      if (searches.every(({ found }) => found.length === limit)) break;
    }
    return searches.map(({ found }) => found);
  });
}

type MergedLine = Omit<LogLine, "entry"> & { entry: LogEntry };

/**
 * Yields one decision entry for each call, with its `answer` and `hasRun`. `chunks` is newest first, so answer and
 * execution entries precede their decision, and a call's final decision precedes its earlier ones.
 */
async function* mergeCallEntries(chunks: AsyncIterable<LogLine[]>): AsyncGenerator<MergedLine[]> {
  const answers = new Map<string | undefined, AnswerEntry>();
  const executions = new Map<string | undefined, boolean>();
  const yieldedCallIds = new Set<string | undefined>();
  for await (const lines of chunks) {
    const mergedLines: MergedLine[] = [];
    for (const { entry, byteCount, cursor } of lines) {
      if (entry.event === "execution")
        executions.set(entry.callId, entry.hasRun || executions.get(entry.callId) === true);
      else if (entry.event !== "decision") {
        if (entry.event === "answer") answers.getOrInsert(entry.callId ?? entry.requestId, entry);
        mergedLines.push({ entry, byteCount, cursor });
      } else if (!entry.isRepeat && !yieldedCallIds.has(entry.callId)) {
        if (entry.callId !== undefined) yieldedCallIds.add(entry.callId);
        const answer =
          entry.behavior === "ask" ? (answers.get(entry.callId) ?? answers.get(entry.requestId)) : undefined;
        const hasRun = executions.get(entry.callId);
        Object.assign(entry, answer && { answer }, hasRun !== undefined && { hasRun });
        mergedLines.push({ entry, byteCount, cursor });
      }
    }
    yield mergedLines;
  }
}

function createEntryPredicate(filter: LogFilter): (entry: LogEntry) => boolean {
  const [since, until] = [parseFilterTime(filter, "since"), parseFilterTime(filter, "until")];
  const { behavior, agent, sessionId, project, tool, text, wouldChange } = filter;
  return (entry) => {
    if (since !== undefined && Date.parse(entry.time) < since) return false;
    if (until !== undefined && Date.parse(entry.time) > until) return false;
    const fields: FilterableFields = entry.event === "change" ? entry.change : entry;
    return (
      (!wouldChange || "ifEnforced" in entry) &&
      (behavior === undefined ||
        fields.behavior === behavior ||
        (entry.event === "decision" && getFinalBehavior(entry) === behavior)) &&
      (agent === undefined || fields.agent?.toLowerCase() === agent.toLowerCase()) &&
      (sessionId === undefined || fields.sessionId?.startsWith(sessionId) === true) &&
      (project === undefined || (fields.project !== undefined && isWithin(fields.project, project))) &&
      (tool === undefined || ("call" in entry && isSameTool(entry.call.toolName, tool))) &&
      (text === undefined || containsText(getSearchableValues(entry), text.toLowerCase()))
    );
  };
}

type FilterableFields = Partial<Record<"type" | "behavior" | "agent" | "sessionId" | "project", string>>;

function parseFilterTime(filter: LogFilter, field: "since" | "until"): number | undefined {
  const time = filter[field] === undefined ? undefined : Date.parse(filter[field]);
  if (Number.isNaN(time)) throw createInvalidParamsError(field, "must be a time in ISO 8601");
  return time;
}

const isSameTool = (a: string, b: string) =>
  getCanonicalToolName(a).toLowerCase() === getCanonicalToolName(b).toLowerCase();

function getSearchableValues(entry: LogEntry): unknown {
  if (entry.event === "decision") return [entry.call, entry.reason.message, entry.reason.rule, entry.reason.code];
  if (entry.event === "classifier") return entry.call;
  if (entry.event === "answer") return entry.decision;
  return entry.event === "change" ? entry.change : entry.files;
}

function containsText(value: unknown, text: string): boolean {
  if (typeof value === "string") return value.toLowerCase().includes(text);
  return typeof value === "object" && value !== null && Object.values(value).some((item) => containsText(item, text));
}
