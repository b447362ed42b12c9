import type { Prompt } from "../../../protocol/methods/prompts.ts";
import type { SessionInfo } from "../../../protocol/sessions.ts";
import { formatCallSummary } from "../../client/views/call.ts";
import { formatPromptOrigin } from "../../client/views/labels.ts";
import { escapeControlCharacters } from "../../text/escape-control.ts";

/** Returns `denied` in an embedded page, because the host shows its own notifications. */
export function getNotificationPermission(): NotificationPermission {
  const isEmbedded = window.permdHost !== undefined || window.acquireVsCodeApi !== undefined;
  return isEmbedded || typeof Notification === "undefined" ? "denied" : Notification.permission;
}

/** Shows a desktop notification, unless the page is visible and focused. */
export function showPromptNotification(
  prompt: Prompt,
  { sessions, language, home }: { sessions: readonly SessionInfo[]; language: string; home: string | undefined },
  onClick: () => void,
): void {
  if (getNotificationPermission() !== "granted" || (!document.hidden && document.hasFocus())) return;
  const title = escapeControlCharacters(formatPromptOrigin(prompt, sessions, language, home));
  const body = escapeControlCharacters(formatCallSummary(prompt.call, prompt.project));
  // The tag merges the notifications of several tabs.
  new Notification(title, { body, tag: prompt.requestId }).addEventListener("click", () => {
    window.focus();
    onClick();
  });
}
