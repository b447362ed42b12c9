// The page's transport to its host: postMessage if a host embeds the page, HTTP if `permd ui` serves it.
import { ErrorCode, getErrorMessage } from "../../../protocol/wire/errors.ts";
import {
  createHostEvent,
  HTTP_API,
  isMessage,
  type Message,
  type Outage,
  READY_METHOD,
  type SendMessage,
} from "../wire.ts";

interface Host {
  postMessage(message: Message): void;
}

declare global {
  interface Window {
    permdHost?: Host;
    acquireVsCodeApi?: () => Host;
  }
}

const RETRY_DELAY_MS = 1000;
const OUTAGE_CAUSE_BY_STATUS: Record<number, Outage["cause"]> = { 401: "token", 429: "pageLimit" };

export function openTransport(receiveMessage: SendMessage): SendMessage {
  window.addEventListener("message", ({ source, origin, data }: MessageEvent<unknown>) => {
    const isTrustedSender = source === window || (origin === window.origin && origin !== "null");
    if (isTrustedSender && isMessage(data)) receiveMessage(data);
  });
  const host = window.permdHost ?? window.acquireVsCodeApi?.();
  if (!host) return openHttpTransport(receiveMessage);
  host.postMessage({ method: READY_METHOD });
  return (message) => host.postMessage(message);
}

function openHttpTransport(receiveMessage: SendMessage): SendMessage {
  let pageId = "";
  const sendPostRequest = (path: string, body?: string) =>
    fetch(path, {
      method: "POST",
      headers: { Authorization: `Bearer ${getToken()}`, [HTTP_API.pageHeader]: pageId },
      body,
    });

  async function readEventStream(): Promise<Outage["cause"]> {
    pageId = crypto.randomUUID();
    const { ok, status, body } = await sendPostRequest(HTTP_API.events);
    if (ok && body) await readLines(body, (line) => receiveMessage(JSON.parse(line)));
    return OUTAGE_CAUSE_BY_STATUS[status] ?? "server";
  }

  async function runReconnectLoop(): Promise<void> {
    const cause = await readEventStream().catch(() => "server" as const);
    receiveMessage(createHostEvent("console/disconnected", { cause }));
    setTimeout(runReconnectLoop, RETRY_DELAY_MS);
  }

  void runReconnectLoop();
  return async (message) => {
    try {
      const response = await sendPostRequest(HTTP_API.send, JSON.stringify(message));
      if (!response.ok) throw new Error(await response.text());
    } catch (error) {
      receiveMessage({ id: message.id, error: { code: ErrorCode.unavailable, message: getErrorMessage(error) } });
    }
  };
}

/** Moves the token from the URL fragment to `sessionStorage`, which hides it and keeps it across a reload. */
function getToken(): string {
  const urlToken = new URLSearchParams(location.hash.slice(1)).get("token");
  if (urlToken) {
    sessionStorage.setItem("token", encodeURIComponent(urlToken));
    history.replaceState(null, "", location.pathname);
  }
  return sessionStorage.getItem("token") ?? "";
}

async function readLines(body: ReadableStream<BufferSource>, onLine: (line: string) => void): Promise<void> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const [first = "", ...others] = chunk.value.split("\n");
    const lines = [partialLine + first, ...others];
    partialLine = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  }
}
