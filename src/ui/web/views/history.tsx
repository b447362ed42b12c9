import { ChartColumn } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import type { Behavior } from "../../../../protocol/decision.ts";
import type { LoggedDecision } from "../../../../protocol/methods/log.ts";
import { BEHAVIORS } from "../../../../protocol/wire/behaviors.ts";
import { getFinalBehavior } from "../../../../protocol/wire/final-behavior.ts";
import { formatCallSummary } from "../../../client/views/call.ts";
import { formatCallDetails, groupRepeatedCalls, listSavableRules } from "../../../client/views/history.ts";
import { shortenPath } from "../../../client/views/labels.ts";
import { escapeControlCharacters } from "../../../text/escape-control.ts";
import { historyMessages } from "../../../text/messages/history.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { useConsoleState, useCurrentTime, useDebouncedValue, useMessages } from "../hooks.ts";
import { CallDetails, ReasonMessage } from "../parts/call.tsx";
import { NO_AUTOCORRECT_PROPS, Select } from "../parts/fields.tsx";
import { LazyDetails } from "../parts/lazy-details.tsx";
import { EmptyState, Notice } from "../parts/notice.tsx";
import { usePagination } from "../parts/pagination.tsx";
import { SuggestedRules } from "../parts/suggested-rules.tsx";
import { BehaviorBadge, EscapedText, Timestamp } from "../parts/text.tsx";
import { Chart, getPeriodStart, type Period } from "./chart.tsx";
import { useLog } from "./log.ts";

const PERIODS = ["hour", "day", "week", "month"] as const;
const SEARCH_DEBOUNCE_MS = 250;
const PAGE_SIZE = 50;

export function HistoryView() {
  const translate = useMessages(historyMessages);
  const searchLabel = useMessages(permissionMessages)("search");
  const [period, setPeriod] = useState<Period>("day");
  const [behavior, setBehavior] = useState<Behavior | "">("");
  const [agent, setAgent] = useState("");
  const [project, setProject] = useState("");
  const { home } = useConsoleState();
  const [search, setSearch] = useState("");
  const text = useDebouncedValue(search.trim(), SEARCH_DEBOUNCE_MS);
  const start = getPeriodStart(period, useCurrentTime());
  const filter = useMemo(
    () => ({
      since: new Date(start).toISOString(),
      behavior: behavior || undefined,
      agent: agent || undefined,
      project: project || undefined,
      text: text || undefined,
    }),
    [start, behavior, agent, project, text],
  );
  const { decisions: matches, isPartial, error } = useLog(filter);
  // Filter again: the daemon also matches a call's initial verdict, and projects nested in `project`.
  const decisions = useMemo(
    () =>
      matches?.filter(
        (match) => (!behavior || getFinalBehavior(match) === behavior) && (!project || match.project === project),
      ),
    [matches, behavior, project],
  );
  // Remember every value seen, so that it remains selectable while the filter excludes its calls.
  const [seenAgents, seenProjects] = [useRef(new Set<string>()).current, useRef(new Set<string>()).current];
  for (const decision of matches ?? []) {
    if (decision.agent) seenAgents.add(decision.agent);
    seenProjects.add(decision.project);
  }
  const { visibleItems, showMoreButton } = usePagination(
    useMemo(() => groupRepeatedCalls(decisions ?? []), [decisions]),
    PAGE_SIZE,
  );
  return (
    <>
      <search className="row filters">
        <Select
          label={translate("period")}
          value={period}
          choices={PERIODS.map((choice) => [choice, translate(choice)])}
          onChange={setPeriod}
        />
        <Select
          label={translate("verdict")}
          value={behavior}
          choices={[["", translate("anyVerdict")], ...BEHAVIORS.map((choice) => [choice, translate(choice)] as const)]}
          onChange={setBehavior}
        />
        <Select
          label={translate("agent")}
          value={agent}
          choices={[["", translate("anyAgent")], ...[...seenAgents].sort().map((choice) => [choice, choice] as const)]}
          onChange={setAgent}
        />
        <Select
          label={translate("project")}
          value={project}
          choices={[
            ["", translate("anyProject")],
            ...[...seenProjects].sort().map((choice) => [choice, shortenPath(choice, { home })] as const),
          ]}
          onChange={setProject}
        />
        <input
          {...NO_AUTOCORRECT_PROPS}
          type="search"
          className="grow"
          aria-label={searchLabel}
          placeholder={searchLabel}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      </search>
      <Notice kind="error" text={error} />
      {isPartial && <Notice kind="warning" text={translate("partial", { count: matches?.length ?? 0 })} />}
      {decisions?.length === 0 && <EmptyState icon={ChartColumn} title={translate("none")} />}
      {decisions && visibleItems.length > 0 && (
        <>
          <Chart decisions={decisions} period={period} start={start} />
          <ul className="card log" aria-label={translate("calls")}>
            {visibleItems.map(({ key, latest, count }) => (
              <DecisionRow key={key} decision={latest} count={count} />
            ))}
          </ul>
          {showMoreButton}
        </>
      )}
    </>
  );
}

function DecisionRow({ decision, count }: { decision: LoggedDecision; count: number }) {
  const { call, project, reason, answer, time, altered } = decision;
  const { language, home } = useConsoleState();
  const translate = useMessages(historyMessages);
  return (
    <li>
      <LazyDetails
        summary={
          <>
            <BehaviorBadge behavior={getFinalBehavior(decision)} isPast />
            <span>
              <code>
                {escapeControlCharacters(formatCallSummary(call, project))}
                {count > 1 && <span className="badge">×{count}</span>}
              </code>
              <span className="hint">{escapeControlCharacters(formatCallDetails(decision, language, home))}</span>
            </span>
            <Timestamp time={time} />
          </>
        }
      >
        <CallDetails call={call} findings={[]} />
        <ReasonMessage reason={reason} />
        {answer?.decision?.message && (
          <blockquote>
            <EscapedText text={answer.decision.message} />
          </blockquote>
        )}
        {altered && <p className="hint">{translate("altered")}</p>}
        <SuggestedRules rules={listSavableRules(decision)} project={project} />
      </LazyDetails>
    </li>
  );
}
