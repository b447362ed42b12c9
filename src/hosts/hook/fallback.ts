// The Node implementation of the hook, used when curl is missing or fails. It starts the daemon if necessary.
// Invariant: it always responds before the agent's timeout, because agents run the call when a hook fails.
import { openDaemon } from "../../client/open.ts";
import { connectToDaemon } from "../../files/socket.ts";
import { runWithTimeout } from "../../util/timeout.ts";
import { type AgentName, AGENTS, getConfigDirectory } from "../agents.ts";
import { HookMessage } from "./message.ts";
import {
  CONCURRENT_PROMPT_TIMEOUT_SECONDS,
  createContextHeaders,
  getHookTimeouts,
  HOOK_PATH,
  HOOK_TIMEOUT_SECONDS,
} from "./request.ts";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";

/** Returns the hook's stdout for `payload`. */
export async function runHook(agent: AgentName, payload: string): Promise<string> {
  const { projectVariable } = AGENTS[agent].adapter;
  const context = {
    pid: process.pid,
    cwd: getCurrentDirectory(),
    project: (projectVariable && process.env[projectVariable]) || undefined,
    configFolder: getConfigDirectory(agent, process.env),
    hasSandboxVariable: Boolean(process.env.SANDBOX),
    canWaitForPrompt: true,
  };
  const message = new HookMessage(agent, payload, context);
  const timeoutSeconds = message.event.hasConcurrentPrompt
    ? CONCURRENT_PROMPT_TIMEOUT_SECONDS.attempt
    : getHookTimeouts(AGENTS[agent].adapter).fallback;
  try {
    const sendPayload = () => postToDaemon(HOOK_PATH + agent, createContextHeaders(context), payload);
    return await runWithTimeout(timeoutSeconds * 1000, () => postOrStartDaemon(sendPayload));
  } catch (error) {
    return message.formatErrorReply(error);
  }
}

/** `process.cwd()` throws if the agent's shell has removed its own working directory. */
function getCurrentDirectory(): string {
  try {
    return process.cwd();
  } catch {
    return process.env.PWD ?? "/";
  }
}

/** `openDaemon` starts a daemon, or replaces one that is hung, older, or running inside a sandbox. */
async function postOrStartDaemon(sendPayload: () => Promise<string>): Promise<string> {
  const prepareDaemon = async () =>
    (await runWithTimeout(HOOK_TIMEOUT_SECONDS.start * 1000, () => openDaemon())).connection.close();
  await prepareDaemon();
  try {
    return await sendPayload();
  } catch {
    await prepareDaemon();
    return sendPayload();
  }
}

async function postToDaemon(path: string, headers: Record<string, string>, body: string): Promise<string> {
  const socket = await connectToDaemon(process.env);
  if (!socket) throw new Error("the daemon is not running");
  const idleTimeout = new Promise<never>((_, reject) =>
    socket.setTimeout(HOOK_TIMEOUT_SECONDS.idle * 1000, () => reject(new Error("the daemon does not answer"))),
  );
  const reply = new Promise<IncomingMessage>((resolve, reject) => {
    const options = { method: "POST", path, headers, createConnection: () => socket };
    request(options, resolve).on("error", reject).end(body);
  }).then((response) => {
    if (response.statusCode === 200) return text(response);
    throw new Error("the running daemon is of another version; run `permd stop` to have it replaced");
  });
  try {
    return (await Promise.race([reply, idleTimeout])).trimStart();
  } finally {
    socket.destroy();
  }
}
