// A session's sandbox. Invariant: it is shown as active only if the log has sandboxed commands of the session.
import { Box } from "lucide-react";
import { useState } from "react";
import type { SessionInfo } from "../../../../protocol/sessions.ts";
import { formatCallSummary } from "../../../client/views/call.ts";
import { groupRepeatedCalls, listSavableRules } from "../../../client/views/history.ts";
import { sandboxMessages } from "../../../text/messages/sandbox.ts";
import { useDaemonQuery, useEventCount, useMessages } from "../hooks.ts";
import { ReasonMessage } from "../parts/call.tsx";
import { Notice } from "../parts/notice.tsx";
import { usePagination } from "../parts/pagination.tsx";
import { SuggestedRules } from "../parts/suggested-rules.tsx";
import { Code } from "../parts/text.tsx";
import { useLog } from "./log.ts";

const DAY_MS = 24 * 60 * 60_000;

export type SandboxActivity = ReturnType<typeof useSandboxActivity>;

export function useSandboxActivity() {
  // Each request runs a self-test, so repeat it only when the settings change.
  const { result: status } = useDaemonQuery("getSandboxStatus", {}, useEventCount("settingsChanged"));
  const [filter] = useState(() => ({ since: new Date(Date.now() - DAY_MS).toISOString() }));
  return { status, decisions: useLog(filter).decisions };
}

export function SandboxSummary({ session, activity }: { session: SessionInfo; activity: SandboxActivity }) {
  const { status } = activity;
  const translate = useMessages(sandboxMessages);
  const decisions = activity.decisions?.filter(({ sessionId }) => sessionId === session.sessionId) ?? [];
  const count = decisions.filter(
    ({ behavior, sandboxProfile, reason }) => behavior === "allow" && (sandboxProfile || reason.code === "sandbox"),
  ).length;
  const blockedGroups = groupRepeatedCalls(decisions.filter(({ reason }) => reason.code === "sandbox-blocked"));
  const { visibleItems, showMoreButton } = usePagination(blockedGroups, 3);
  if (!status || !activity.decisions) return null;
  return (
    <section className="stack tight sandbox">
      {status.enabled && status.error ? (
        <Notice kind="error" text={translate("failed")} detail={status.error} />
      ) : (
        <p className="hint">
          <Box /> {translate(status.enabled ? (count > 0 ? "used" : "unused") : "off", { count })}
        </p>
      )}
      {blockedGroups.length > 0 && <h3>{translate("blocked")}</h3>}
      {visibleItems.map(({ key, latest, count: repeatCount }) => (
        <div key={key} className="stack tight">
          <p>
            <Code text={formatCallSummary(latest.call, latest.project)} />{" "}
            {repeatCount > 1 && <span className="badge">×{repeatCount}</span>}
          </p>
          <ReasonMessage reason={latest.reason} />
          <SuggestedRules rules={listSavableRules(latest)} project={latest.project} />
        </div>
      ))}
      {showMoreButton}
    </section>
  );
}
