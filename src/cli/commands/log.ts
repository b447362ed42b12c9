import { basename } from "node:path";
import type { Command } from "commander";
import type { AnswerEntry } from "../../../protocol/audit.ts";
import type { Update } from "../../../protocol/decision.ts";
import type { Params } from "../../../protocol/methods.ts";
import type { LogEntry } from "../../../protocol/methods/log.ts";
import type { Change } from "../../../protocol/sessions.ts";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { type Client, connect } from "../../client/client.ts";
import {
  addFilterOptions,
  buildLogFilter,
  createLimitOption,
  describeCall,
  type FilterOptions,
} from "../log-filters.ts";
import { warnAboutLegacyKeys } from "../migration.ts";
import { JSON_OPTION } from "../options.ts";
import {
  formatLocalTime,
  type OutputSpan,
  printError,
  printJsonLine,
  printLine,
  styleBehavior,
  styleDim,
} from "../output.ts";

interface Options extends FilterOptions {
  limit?: number;
  follow?: boolean;
  all?: boolean;
  wouldChange?: boolean;
  json?: boolean;
}

type LogQuery = Params<"readLog">;

const DEFAULT_LIMIT = 30;
const PAGE_SIZE = 1000;

export function defineCommand(command: Command): void {
  command
    .description("Show recent decisions, oldest first")
    .option(...createLimitOption(`how many; default: ${DEFAULT_LIMIT}`, 100_000))
    .option("-f, --follow", "keep printing new decisions")
    .option("--all", "also answers, changes of state, classifier requests and installations")
    .option("--would-change", "only decisions that a policy in audit mode would have changed")
    .option(JSON_OPTION[0], "print one JSON object a line");
  addFilterOptions(command).action(runLog);
}

async function runLog(options: Options): Promise<void> {
  const { limit = DEFAULT_LIMIT, follow, all, json, wouldChange } = options;
  const client = await connect();
  const printLogEntry = json ? printJsonLine : printEntry;
  try {
    await warnAboutLegacyKeys(client);
    const query: LogQuery = { ...(await buildLogFilter(client, options)), wouldChange };
    if (all) query.events = ["decision", "answer", "change", "classifier", "install", "uninstall"];
    const { entries, newer } = await readLatestEntries(client, query, limit);
    for (const entry of entries) printLogEntry(entry);
    if (follow) return await followLog(client, { ...query, after: newer }, printLogEntry);
    if (entries.length === 0 && !json) printLine("No decisions found. The log holds agents' calls, not `permd check`.");
  } catch (error) {
    client.close();
    throw error;
  }
  client.close();
}

/** Returns the latest `limit` entries, oldest first, and the `newer` cursor. */
async function readLatestEntries(client: Client, query: LogQuery, limit: number) {
  let page = await client.request("readLog", { ...query, limit: Math.min(limit, PAGE_SIZE) });
  const { entries, newer } = page;
  while (page.older !== undefined && entries.length < limit) {
    page = await client.request("readLog", {
      ...query,
      before: page.older,
      limit: Math.min(limit - entries.length, PAGE_SIZE),
    });
    entries.push(...page.entries);
  }
  return { entries: entries.reverse(), newer };
}

/**
 * A notification only triggers a read, so the daemon applies the filter and no entry is lost across a daemon restart.
 */
async function followLog(client: Client, query: LogQuery, printLogEntry: (entry: LogEntry) => void): Promise<void> {
  let { after } = query;
  let isQueued = false;
  let pendingRead = Promise.resolve();
  const readNewEntries = async () => {
    isQueued = false;
    const { entries, newer } = await readLatestEntries(client, { ...query, after }, Infinity);
    after = newer;
    for (const entry of entries) printLogEntry(entry);
  };
  const queueRead = () => {
    if (!isQueued)
      pendingRead = pendingRead.then(readNewEntries).catch((error: unknown) => printError(getErrorMessage(error)));
    isQueued = true;
  };
  client.on("audited", queueRead);
  client.on("reconnected", queueRead);
  client.on("disconnected", () => printError("The daemon has stopped. Waiting for the next one."));
  await client.subscribe(["audit"]);
  queueRead();
}

function printEntry(entry: LogEntry): void {
  // The `sv` locale formats as ISO 8601 with a space instead of `T`.
  const time = styleDim(formatLocalTime(entry.time));
  if (entry.event === "change") return printLine(time, "  ", styleDim("change "), describeChange(entry.change));
  if (entry.event === "install" || entry.event === "uninstall")
    return printLine(time, "  ", styleDim(`${entry.event} `), `${entry.agent}, for the ${entry.scope}`);
  const origin = styleDim(`${entry.agent ?? "-"} in ${basename(entry.project)}`);
  const [firstSpan, ...rest] = formatEntrySpans(entry);
  printLine(time, "  ", firstSpan, "  ", origin, "  ", ...rest);
}

function formatEntrySpans(entry: Extract<LogEntry, { project: string }>): [OutputSpan, ...OutputSpan[]] {
  if (entry.event === "answer") return [styleDim("reply"), describeAnswer(entry)];
  if (entry.event === "classifier")
    return [styleDim("model"), describeCall(entry.call), styleDim(`  [${entry.verdict}: ${entry.reason}]`)];
  const { behavior, call, reason, ifEnforced, answer, sandboxProfile } = entry;
  const notes = [
    reason.rule ?? reason.code,
    sandboxProfile && `profile: ${sandboxProfile}`,
    answer && describeAnswer(answer),
    entry.hasRun !== undefined && (entry.hasRun ? "ran" : "did not run"),
  ].filter(Boolean);
  if (ifEnforced)
    notes.push(`if enforced: ${ifEnforced.behavior}, ${ifEnforced.reason.rule ?? ifEnforced.reason.code}`);
  return [styleBehavior(behavior), describeCall(call), styleDim(`  [${notes.join("; ")}]`)];
}

const describeAnswer = ({ outcome, behavior }: AnswerEntry) => `${outcome}: ${behavior}`;

function describeChange(change: Change): string {
  switch (change.type) {
    case "trustChanged":
      return `${change.project} is ${change.trusted ? "now" : "no longer"} trusted`;
    case "settingsReloaded": {
      const added = change.added.map(({ behavior, rule }) => `+${behavior} ${rule}`);
      const removed = change.removed.map(({ behavior, rule }) => `-${behavior} ${rule}`);
      return [`${change.file} was reloaded`, ...added, ...removed].join("  ");
    }
    case "sessionCreated":
      return `session ${change.sessionId} of ${change.agent ?? "an agent"} began in ${change.cwd}, in ${change.mode} mode`;
    case "sessionClosed":
      return `session ${change.sessionId} ended (${change.cause})`;
    default:
      return `${change.file ?? `session ${change.sessionId}`}  ${describeUpdate(change.update)}`;
  }
}

function describeUpdate(update: Update): string {
  if (update.type === "setMode") return `mode ${update.mode}`;
  const sign = update.type.startsWith("add") ? "+" : "-";
  const [kind, items] = "rules" in update ? [update.behavior, update.rules] : ["directory", update.directories];
  return items.map((item) => `${sign}${kind} ${item}`).join("  ");
}
