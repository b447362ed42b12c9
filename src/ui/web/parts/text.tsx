// Components that display untrusted text from an agent or a settings file.
import type { Behavior } from "../../../../protocol/decision.ts";
import { escapeMultilineText } from "../../../text/escape-control.ts";
import { historyMessages } from "../../../text/messages/history.ts";
import { permissionMessages } from "../../../text/messages/permissions.ts";
import { useConsoleState, useMessages } from "../hooks.ts";

/** In longer text, hidden characters are still escaped, but are not wrapped in highlight elements. */
const MAX_HIGHLIGHT_LENGTH = 20_000;

/**
 * Escapes control and invisible characters, and highlights the escapes to distinguish them from identical literal text.
 */
export function EscapedText({ text }: { text: string }) {
  const escapedText = escapeMultilineText(text);
  if (escapedText === text || text.length > MAX_HIGHLIGHT_LENGTH) return escapedText;
  return text.split(/([^ -~\n\t])/u).map((part, index) => {
    const escapedPart = escapeMultilineText(part);
    return escapedPart === part ? (
      part
    ) : (
      <span key={index} className="hidden-character">
        {escapedPart}
      </span>
    );
  });
}

export function Code({ text }: { text: string }) {
  return (
    <code>
      <EscapedText text={text} />
    </code>
  );
}

/** Labels `behavior` in the present tense ("Allow"), or in the past tense ("Allowed") if `isPast`. */
export function BehaviorBadge({ behavior, isPast }: { behavior: Behavior; isPast?: boolean }) {
  const [translatePresent, translatePast] = [useMessages(permissionMessages), useMessages(historyMessages)];
  return <span className={`badge ${behavior}`}>{isPast ? translatePast(behavior) : translatePresent(behavior)}</span>;
}

/** Omits the date if `time` is today. */
export function Timestamp({ time }: { time: string }) {
  const date = new Date(time);
  const dateStyle = date.toDateString() === new Date().toDateString() ? undefined : "short";
  return (
    <time className="hint" dateTime={time}>
      {date.toLocaleString(useConsoleState().language, { dateStyle, timeStyle: "short" })}
    </time>
  );
}
