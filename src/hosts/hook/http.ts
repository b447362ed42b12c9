// The daemon's hook endpoint. It uses HTTP because curl starts several times faster than Node.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { MAX_MESSAGE_BYTES } from "../../../protocol/wire/framing.ts";
import { ValueCounter } from "../../../protocol/wire/value-counter.ts";
import { isOlderVersion, VERSION } from "../../../protocol/wire/version.ts";
import type { Requester } from "../../client/connection.ts";
import { isProcessConfined } from "../../files/processes.ts";
import { getHomeDirectory } from "../../files/socket.ts";
import { parseAgentName } from "../agents.ts";
import { HookHandler } from "./hooks.ts";
import { createCallRecorder } from "./last-calls.ts";
import { HookMessage } from "./message.ts";
import { HOOK_PATH, parseContextHeader, VERSION_QUERY } from "./request.ts";

/** Blank lines at this interval show the hook that the daemon is waiting for an answer and has not hung. */
const HEARTBEAT_INTERVAL_MS = 250;

/** Returns the function that serves one connection. `isConfined`: a client in a sandbox started the daemon. */
export function createHookService(isConfined = false): (socket: Socket, daemon: Requester) => void {
  let server: Server | undefined;
  return (socket, daemon) => {
    server ??= createHookServer(
      new HookHandler(daemon, { recordCall: createCallRecorder(getHomeDirectory(process.env)) }),
      isConfined,
    );
    server.emit("connection", socket);
    socket.resume();
  };
}

function createHookServer(hookHandler: HookHandler, isConfined: boolean): Server {
  const onRequest = (request: IncomingMessage, response: ServerResponse) =>
    void handleHookRequest(hookHandler, isConfined, request, response).catch(() => response.destroy());
  return createServer(onRequest).on("checkContinue", onRequest);
}

async function handleHookRequest(
  hookHandler: HookHandler,
  isConfined: boolean,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  response.shouldKeepAlive = false;
  response.sendDate = false;
  const [path = "", scriptVersion = VERSION] = request.url?.split(VERSION_QUERY) ?? [];
  const agent = path.startsWith(HOOK_PATH) ? parseAgentName(path.slice(HOOK_PATH.length)) : undefined;
  if (!agent) return void response.writeHead(404).end();
  const context = parseContextHeader(request.headers);
  // Refuse curl (only it sends `Expect`) if this daemon should be replaced. The script's Node fallback then does so.
  if (
    request.headers.expect &&
    (isOlderVersion(VERSION, scriptVersion) || (isConfined && !isProcessConfined(context.pid)))
  )
    return void response.writeHead(421).end();
  // curl reads stdin only after `100 Continue`, so after an earlier failure the Node fallback still has the payload.
  if (request.headers.expect) response.writeContinue();

  const disconnectController = new AbortController();
  response.once("close", () => response.writableEnded || disconnectController.abort());
  const heartbeat = setInterval(() => response.write("\n"), HEARTBEAT_INTERVAL_MS);
  try {
    const payload = await readPayload(request);
    const message = new HookMessage(agent, payload ?? "", context);
    response.end(
      await (payload === undefined
        ? message.formatErrorReply("the payload is too large")
        : hookHandler.handleMessage(message, disconnectController.signal)),
    );
  } finally {
    clearInterval(heartbeat);
  }
}

/** Resolves to undefined if the body exceeds `MAX_MESSAGE_BYTES` or the limit on JSON values. */
function readPayload(request: IncomingMessage): Promise<string | undefined> {
  const valueCounter = new ValueCounter();
  const chunks: Buffer[] = [];
  let byteCount = 0;
  const isWithinLimits = () => byteCount <= MAX_MESSAGE_BYTES && !valueCounter.isOverLimit;
  request.on("data", (chunk: Buffer) => {
    byteCount += chunk.length;
    if (!isWithinLimits()) return;
    valueCounter.addBytes(chunk);
    chunks.push(chunk);
  });
  return new Promise((resolve, reject) => {
    request
      .on("error", reject)
      .on("end", () => resolve(isWithinLimits() ? Buffer.concat(chunks).toString() : undefined));
  });
}
