import { Clock } from "lucide-react";
import { useEffect, useEffectEvent, useId, useRef, useState } from "react";
import type { Prompt, ReplacedFile } from "../../../../protocol/methods/prompts.ts";
import {
  formatApprovalLimit,
  formatDataLossWarning,
  formatPromptOrigin,
  formatReasonHeadline,
  formatSandboxLabel,
  shortenPath,
} from "../../../client/views/labels.ts";
import { escapeControlCharacters } from "../../../text/escape-control.ts";
import { consoleMessages } from "../../../text/messages/console.ts";
import { promptMessages } from "../../../text/messages/prompts.ts";
import { useConsoleState, useCurrentTime, useMessages, useModel } from "../hooks.ts";
import { CallDetails, Findings } from "../parts/call.tsx";
import { moveFocus } from "../parts/focus.ts";
import { Notice } from "../parts/notice.tsx";
import { isInKeyboardControl, isOnScreen } from "./answer-guard.ts";
import { Answers } from "./answers.tsx";

interface PromptCardProps {
  prompt: Prompt;
  position: string;
  /**
   * This prompt replaced an unanswered one, so digit shortcuts are disabled until the user clicks or moves focus inside
   * the card.
   */
  hasReplacedUnanswered: boolean;
  /** Called with true when an answer is sent, and with false if the daemon rejects it. */
  onAnswer: (isAnswered: boolean) => void;
  onNavigate: (offset: number) => void;
}

const MAX_COUNTDOWN_SECONDS = 3600;
const OPTION_SELECTOR = ".options button";

export function PromptCard({ prompt, position, hasReplacedUnanswered, onAnswer, onNavigate }: PromptCardProps) {
  const { verdict, call } = prompt;
  const { liveModel } = useModel();
  const { language, sessions } = useConsoleState();
  const session = sessions.find(({ sessionId }) => sessionId === prompt.sessionId);
  const translate = useMessages(consoleMessages);
  const dataLossWarning = formatDataLossWarning(verdict, language);
  const sandboxLabel = formatSandboxLabel(verdict, call, language);
  const id = useId();
  const card = useRef<HTMLElement>(null);
  const [isLocked, setLocked] = useState(hasReplacedUnanswered);
  const callEnd = useRef<HTMLDivElement>(null);
  const [files, setFiles] = useState<ReplacedFile[]>();
  useEffect(() => {
    void liveModel.fetchReplacedFiles(prompt).then(setFiles);
    card.current?.closest("main")?.scrollTo(0, 0);
    // Do not take focus from an input control or a keyboard-focused button, so that Enter still activates it.
    const { activeElement } = document;
    if (!isInKeyboardControl(activeElement) && !activeElement?.matches("button:focus-visible"))
      card.current?.focus({ preventScroll: true });
  }, []);

  // Registered on `window`, so that shortcuts work wherever the focus is, except in a control that handles keys.
  const handleKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    const isDigit = /^[1-9]$/.test(key);
    const isInSelect = target instanceof HTMLSelectElement;
    // A select keeps the focus after a choice and needs no digits, so digit shortcuts still apply in it.
    if (isInKeyboardControl(target) && !(isInSelect && isDigit)) {
      if (key === "Escape" && (isInSelect || target instanceof HTMLTextAreaElement)) card.current?.focus();
    } else if (moveFocus(key, card.current, OPTION_SELECTOR)) event.preventDefault();
    else if (key === "ArrowLeft" || key === "ArrowRight") onNavigate(key === "ArrowLeft" ? -1 : 1);
    else if (isDigit && !isLocked && !event.repeat) {
      // The digit must not be typed into a field that the option focuses.
      event.preventDefault();
      const option = card.current?.querySelectorAll<HTMLElement>(OPTION_SELECTOR)[Number(key) - 1];
      if (option && isOnScreen(option)) option.click();
      else option?.focus();
    }
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => handleKeyDown(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);
  const holdPrompt = () => liveModel.holdPrompt(prompt);

  return (
    <article
      ref={card}
      className="card prompt"
      data-loss={verdict.dataLoss?.class}
      tabIndex={-1}
      aria-labelledby={id}
      onInput={holdPrompt}
      onPointerMove={holdPrompt}
      onWheel={holdPrompt}
      onKeyDownCapture={(event) => {
        holdPrompt();
        if (!event.repeat || (event.key !== "Enter" && event.key !== " ")) return;
        event.preventDefault();
        event.stopPropagation();
      }}
      onFocus={({ target }) => target !== card.current && setLocked(false)}
      onPointerDown={() => setLocked(false)}
    >
      <Heading id={id} prompt={prompt} position={position} />
      <section className="stack">
        <CallDetails call={call} findings={verdict.findings} files={files} />
        {sandboxLabel && <p className="hint">{sandboxLabel}</p>}
        <Notice kind="warning" text={formatApprovalLimit(session, language)} />
        {dataLossWarning && (
          <Notice kind={dataLossWarning.severity} text={dataLossWarning.headline} detail={dataLossWarning.detail} />
        )}
        <div ref={callEnd} className="call-end" />
        <h3>{formatReasonHeadline(verdict.reason, language)}</h3>
        <Findings reason={verdict.reason} findings={verdict.findings.filter(({ behavior }) => behavior !== "allow")} />
      </section>
      <Answers prompt={prompt} isCallLoaded={files !== undefined} callEnd={callEnd} onAnswer={onAnswer} />
      <footer className={isLocked ? "hint locked" : "hint keys"}>{translate(isLocked ? "held" : "keys")}</footer>
    </article>
  );
}

function Heading({ id, prompt, position }: { id: string; prompt: Prompt; position: string }) {
  const { language, home, sessions } = useConsoleState();
  const translate = useMessages(promptMessages);
  const { cwd = prompt.cwd, toolName } = prompt.call;
  const directoryLabel =
    cwd === null ? translate("unknownDirectory") : translate("directory", { directory: shortenPath(cwd, { home }) });
  return (
    <header>
      <div>
        <h2 id={id}>
          <span className="tool">{escapeControlCharacters(toolName)}</span>{" "}
          {escapeControlCharacters(formatPromptOrigin(prompt, sessions, language, home))}
        </h2>
        {cwd !== prompt.project && <p className="hint">{escapeControlCharacters(directoryLabel)}</p>}
      </div>
      <p className="hint row">
        {position}
        <Countdown until={prompt.expiresAt} />
      </p>
    </header>
  );
}

function Countdown({ until }: { until: string }) {
  const seconds = Math.max(0, Math.round((Date.parse(until) - useCurrentTime()) / 1000));
  const label = useMessages(consoleMessages)("timeLeft");
  if (seconds > MAX_COUNTDOWN_SECONDS) return null;
  return (
    <span className="countdown" role="timer" aria-label={label} title={label}>
      <Clock />
      {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, "0")}
    </span>
  );
}
