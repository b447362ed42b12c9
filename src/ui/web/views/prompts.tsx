import { CircleCheck } from "lucide-react";
import { useEffect, useRef } from "react";
import { formatCallSummary } from "../../../client/views/call.ts";
import { formatPromptOrigin, formatSettledLabel, listApprovalLimits } from "../../../client/views/labels.ts";
import { escapeControlCharacters } from "../../../text/escape-control.ts";
import { actionMessages } from "../../../text/messages/console-actions.ts";
import { consoleMessages } from "../../../text/messages/console.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import { useConsoleState, useMessages, useModel } from "../hooks.ts";
import { NotificationButton } from "../parts/navigation.tsx";
import { EmptyState, Notice } from "../parts/notice.tsx";
import { PromptCard } from "./prompt-card.tsx";

/** How long a removed, unanswered prompt is remembered: the user may still be typing keys intended for it. */
const UNANSWERED_RETENTION_MS = 10_000;

export function PromptsView() {
  const model = useModel();
  const { prompts, prompt, settledPrompts, sessions, language } = useConsoleState();
  const translate = useMessages(promptMessages);
  const translateConsole = useMessages(consoleMessages);
  /** The id of the last displayed prompt, unless it was answered on this page. */
  const unansweredId = useRef<string>(undefined);
  const displayedId = prompt?.requestId;
  const hasReplacedUnanswered =
    unansweredId.current !== undefined && !prompts.some(({ requestId }) => requestId === unansweredId.current);
  useEffect(() => {
    if (displayedId) {
      unansweredId.current = displayedId;
      return undefined;
    }
    const timer = setTimeout(() => (unansweredId.current = undefined), UNANSWERED_RETENTION_MS);
    return () => clearTimeout(timer);
  }, [displayedId]);

  const recentLabel = useMessages(actionMessages)("recent");
  const index = prompt ? prompts.indexOf(prompt) : 0;
  const showAdjacentPrompt = (offset: number) =>
    model.updateSelections({ requestId: prompts.at((index + offset) % prompts.length)?.requestId });
  return (
    <>
      {prompt ? (
        <div className="prompt-layout">
          <PromptCard
            // A change of options remounts the card, so that a key press intended for the old options cannot answer it.
            key={[prompt.requestId, ...(prompt.verdict.options ?? []).map(({ id }) => id)].join()}
            prompt={prompt}
            position={translate("position", { index: index + 1, count: prompts.length })}
            hasReplacedUnanswered={hasReplacedUnanswered}
            onAnswer={(isAnswered) => (unansweredId.current = isAnswered ? undefined : displayedId)}
            onNavigate={showAdjacentPrompt}
          />
          {prompts.length > 1 && <PromptQueue />}
        </div>
      ) : (
        <EmptyState icon={CircleCheck} title={translate("noPrompts")} hint={translateConsole("idle")} />
      )}
      {!prompt &&
        listApprovalLimits(sessions, language).map((text) => <Notice key={text} kind="warning" text={text} />)}
      <ul className="hint" aria-live="polite" aria-label={recentLabel}>
        {settledPrompts.map((settled) => (
          <li key={settled.prompt.requestId}>{escapeControlCharacters(formatSettledLabel(settled, language))}</li>
        ))}
      </ul>
      <NotificationButton />
    </>
  );
}

function PromptQueue() {
  const model = useModel();
  const { prompts, prompt: displayedPrompt, sessions, language, home } = useConsoleState();
  return (
    <ul className="queue" aria-label={useMessages(consoleMessages)("prompts")}>
      {prompts.map((prompt) => (
        <li key={prompt.requestId}>
          <button
            type="button"
            aria-current={prompt === displayedPrompt}
            onClick={() => model.updateSelections({ requestId: prompt.requestId })}
          >
            <code>{escapeControlCharacters(formatCallSummary(prompt.call, prompt.project))}</code>
            <span className="hint">
              {escapeControlCharacters(formatPromptOrigin(prompt, sessions, language, home))}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}
