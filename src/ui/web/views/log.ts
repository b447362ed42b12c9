// A live list of the decisions that match a filter, newest first.
import { useEffect, useState } from "react";
import type { LogEntry, LogFilter, LoggedDecision } from "../../../../protocol/methods/log.ts";
import { getErrorMessage } from "../../../../protocol/wire/errors.ts";
import type { HostClient } from "../../host-client.ts";
import { useModel } from "../hooks.ts";

const MAX_DECISIONS = 5000;
const PAGE_SIZE = 1000;
const POLL_INTERVAL_MS = 500;

interface LogState {
  decisions?: LoggedDecision[];
  /** More entries match the filter than `decisions` contains. */
  isPartial?: boolean;
  error?: string;
}

export function useLog(filter: LogFilter): LogState {
  const { client } = useModel();
  const [log, setLog] = useState<LogState>({});
  useEffect(() => followLog(client, filter, setLog), [client, filter]);
  return log;
}

/**
 * Calls `onUpdate` with the matching decisions, initially and after each audit entry. Returns a function that stops it.
 */
function followLog(client: HostClient, filter: LogFilter, onUpdate: (log: LogState) => void): () => void {
  let decisions: LoggedDecision[] = [];
  let isPartial = false;
  let after: string | undefined;
  let isStale = true;
  let isStopped = false;
  /** Set when an answer or an execution may change whether an earlier decision matches `filter`. */
  let needsReload = false;
  const executions = new Map<string | undefined, boolean>();

  async function fetchNewEntries(): Promise<void> {
    if (needsReload) [decisions, after, isPartial, needsReload] = [[], undefined, false, false];
    const newExecutions = new Map(executions);
    executions.clear();
    let page = await client.request("readLog", { ...filter, after, limit: PAGE_SIZE });
    const { newer } = page;
    const entries: LogEntry[] = [...page.entries];
    while (page.older && entries.length < MAX_DECISIONS && !isStopped) {
      page = await client.request("readLog", { ...filter, after, before: page.older, limit: PAGE_SIZE });
      entries.push(...page.entries);
    }
    const newDecisions = entries.filter((entry) => entry.event === "decision");
    const newCallIds = new Set(newDecisions.map(({ callId }) => callId));
    const allDecisions = [...newDecisions, ...decisions.filter(({ callId }) => !callId || !newCallIds.has(callId))];
    isPartial ||= page.older !== undefined || allDecisions.length > MAX_DECISIONS;
    decisions = allDecisions.slice(0, MAX_DECISIONS).map((decision) => {
      const hasRun = newExecutions.get(decision.callId);
      return hasRun === undefined || decision.hasRun ? decision : { ...decision, hasRun };
    });
    after = newer;
  }

  async function pollLog(): Promise<void> {
    if (isStale) {
      isStale = false;
      const error = await fetchNewEntries().then(() => undefined, getErrorMessage);
      if (!isStopped) onUpdate({ decisions, isPartial, error });
    }
    if (!isStopped) setTimeout(pollLog, POLL_INTERVAL_MS);
  }

  const stopListening = client.on("audited", (entry) => {
    if (entry.event === "execution") executions.set(entry.callId, entry.hasRun);
    const mayEnterFilter = entry.event === "execution" && filter.behavior === (entry.hasRun ? "allow" : "deny");
    needsReload ||= entry.event === "answer" || mayEnterFilter;
    isStale = true;
  });
  void pollLog();
  return () => {
    isStopped = true;
    stopListening();
  };
}
