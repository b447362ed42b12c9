// Renders a tool call and its verdict. Invariant: every part of the call is displayed, or included in the count of a
// "show more" button.
import { Fragment, useMemo } from "react";
import type { Finding, Reason, ToolCall } from "../../../../protocol/decision.ts";
import type { ReplacedFile } from "../../../../protocol/methods/prompts.ts";
import { createCallView } from "../../../client/views/call.ts";
import { DIFF_SIGNS, type DiffLine } from "../../../client/views/diff.ts";
import { shortenPath } from "../../../client/views/labels.ts";
import { consoleMessages } from "../../../text/messages/console.ts";
import { diffMessages } from "../../../text/messages/diffs.ts";
import { useConsoleState, useMessages } from "../hooks.ts";
import { usePagination } from "./pagination.tsx";
import { BehaviorBadge, Code, EscapedText } from "./text.tsx";

const DIFF_PAGE_SIZE = 1000;
const FINDINGS_PAGE_SIZE = 20;

interface CallDetailsProps {
  call: ToolCall;
  findings: readonly Finding[];
  files?: readonly ReplacedFile[] | undefined;
}

export function CallDetails({ call, findings, files }: CallDetailsProps) {
  const { command, diff, fields, notes } = useMemo(
    () => createCallView(call, findings, files),
    [call, findings, files],
  );
  const { home } = useConsoleState();
  const translate = useMessages(diffMessages);
  return (
    <>
      {command.length > 0 && (
        <pre className="command">
          {command.map(({ text, mark }, index) => {
            const Part = mark ? "mark" : "span";
            return (
              <Part key={index} className={mark}>
                <EscapedText text={text} />
              </Part>
            );
          })}
        </pre>
      )}
      {fields.length > 0 && (
        <dl className="call-fields">
          {fields.map(({ name, value }, index) => (
            <Fragment key={index}>
              <dt>
                <EscapedText text={name} />
              </dt>
              <dd>
                <Code text={value} />
              </dd>
            </Fragment>
          ))}
        </dl>
      )}
      {notes.map(({ kind, path }) => (
        <p key={path} className="hint">
          <EscapedText text={translate(kind, { path: shortenPath(path, { home }) })} />
        </p>
      ))}
      {diff.length > 0 && <Diff lines={diff} />}
    </>
  );
}

export function Diff({ lines }: { lines: readonly DiffLine[] }) {
  const { visibleItems, showMoreButton } = usePagination(lines, DIFF_PAGE_SIZE);
  return (
    <>
      <div className="diff">
        {visibleItems.map(({ kind, text }, index) => (
          <div key={index} className={kind}>
            <span>{DIFF_SIGNS[kind]}</span>
            <Code text={text} />
          </div>
        ))}
      </div>
      {showMoreButton}
    </>
  );
}

/** Lists the findings, and the overall reason unless a finding has the same reason code. */
export function Findings({ findings, reason: overallReason }: { findings: readonly Finding[]; reason: Reason }) {
  const translate = useMessages(consoleMessages);
  const { home } = useConsoleState();
  const { visibleItems, showMoreButton } = usePagination(findings, FINDINGS_PAGE_SIZE);
  return (
    <>
      {!findings.some(({ reason }) => reason.code === overallReason.code) && <ReasonMessage reason={overallReason} />}
      <ul className="findings">
        {visibleItems.map(({ behavior, kind, subject, reason }, index) => (
          <li key={index}>
            <BehaviorBadge behavior={behavior} />
            <div>
              <span className="muted">{translate(`effect.${kind}`)}</span>{" "}
              <Code text={shortenPath(subject, { home })} />
              <ReasonMessage reason={reason} />
            </div>
          </li>
        ))}
      </ul>
      {showMoreButton}
    </>
  );
}

/** Shows `reason.message`, which is always English because the agent receives the same text. */
export function ReasonMessage({ reason }: { reason: Reason }) {
  return (
    <p className="hint" lang="en">
      <EscapedText text={reason.message} />
    </p>
  );
}
