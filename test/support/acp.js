// Simulates the editor, and optionally the agent, on either side of `permd acp`.
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { Client } from "../../src/client/client.ts";
import { Relay } from "../../src/hosts/acp/relay.ts";
import { rejectUnknownOptions } from "./options.js";
import { waitUntil } from "./permd.js";
import { requirePrograms } from "./require-programs.js";

export const PERMISSION_METHOD = "session/request_permission";

const PERMISSION_OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"].map((kind) => ({
  optionId: `id-${kind}`,
  name: kind,
  kind,
}));

/** Creates a JSON-RPC endpoint. `received` collects its incoming messages. */
export function createRpcPeer(input, output, onMessage = () => {}) {
  const received = [];
  const pendingRequests = new Map();
  createInterface({ input }).on("line", (line) => {
    const message = JSON.parse(line);
    received.push(message);
    if (!message.method) pendingRequests.get(message.id)?.(message);
    onMessage(message);
  });
  let nextId = 0;
  const sendMessage = (message) => output.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const findReply = (id) => received.find((message) => message.id === id && !message.method);
  function sendRequest(method, params) {
    const id = nextId++;
    sendMessage({ id, method, params });
    return new Promise((resolve) => pendingRequests.set(id, resolve));
  }
  return { received, send: sendMessage, findReply, request: sendRequest };
}

/** Returns the proxy's process, and the socket connected to the stub agent's stdio. */
export async function startProxy(environment, options) {
  const path = join(environment.root, "agent.sock");
  const server = createServer().listen(path);
  onTestFinished(() => server.close());
  requirePrograms("nc");
  // The agent pipes its stdio to the socket, through which the test sends the agent's messages.
  const proxy = environment.start(["acp", "--", "nc", "-N", "-U", path], options);
  const [socket] = await once(server, "connection");
  socket.on("error", () => {});
  return { proxy, socket };
}

/** Starts `permd acp`, and creates ACP session `s` in the project. */
export async function startAcpSession(environment, { env, ...options } = {}) {
  const { proxy, socket } = await startProxy(environment, { env });
  const streams = { toAgent: socket, fromAgent: socket, toEditor: proxy.stdout, fromEditor: proxy.stdin };
  return { proxy, ...(await createAcpSession(environment, streams, options)) };
}

/** Like `startAcpSession`, with the proxy's relay in this process. It uses the real daemon. */
export function startInProcessAcpSession(environment, options) {
  const [toAgent, fromAgent, toEditor, fromEditor] = Array.from({ length: 4 }, () => new PassThrough());
  // The relay evaluates the requests of an unknown session in its cwd.
  const cwdSpy = vi.spyOn(process, "cwd").mockReturnValue(environment.project);
  const client = new Client({ env: environment.env });
  const relay = new Relay(client, { editor: toEditor, agent: toAgent }, () => {});
  const relayed = Promise.all([relay.relayEditorMessages(fromEditor), relay.relayAgentMessages(fromAgent)]);
  onTestFinished(async () => {
    cwdSpy.mockRestore();
    await relay.close();
    for (const stream of [fromEditor, fromAgent]) stream.end();
    await relayed;
    client.close();
  });
  return createAcpSession(environment, { toAgent, fromAgent, toEditor, fromEditor }, options);
}

async function createAcpSession(
  environment,
  streams,
  { name = "test-agent", session, result, ...unknownOptions } = {},
) {
  rejectUnknownOptions(unknownOptions);
  const queuedResponses = [];
  const agent = createRpcPeer(
    streams.toAgent,
    streams.fromAgent,
    ({ id, method }) => method && id !== undefined && agent.send({ id, ...queuedResponses.shift() }),
  );
  const editor = createRpcPeer(streams.toEditor, streams.fromEditor);
  let nextId = 0;

  /** Sends a request from the editor. The agent responds with `error` if given, otherwise with `result`. */
  function exchangeMessages(method, params, result, error) {
    queuedResponses.push(error ? { error } : { result });
    return editor.request(method, params);
  }

  /**
   * Sends a permission request. `waitForOutcome()` returns the option kind that permd selected, `cancelled`, or
   * `editor` if it was forwarded.
   */
  function sendPermissionRequest(params, id = nextId++) {
    agent.send({ id, method: PERMISSION_METHOD, params: { sessionId: "s", options: PERMISSION_OPTIONS, ...params } });
    const getOutcome = () => {
      if (editor.received.some((message) => message.id === id && message.method === PERMISSION_METHOD)) return "editor";
      const selectedOutcome = agent.findReply(id)?.result.outcome;
      return selectedOutcome && (selectedOutcome.optionId?.replace("id-", "") ?? selectedOutcome.outcome);
    };
    return { id, waitForOutcome: () => waitUntil(getOutcome) };
  }

  await exchangeMessages("initialize", { protocolVersion: 1 }, { protocolVersion: 1, agentInfo: { name } });
  await exchangeMessages(
    "session/new",
    { cwd: environment.project, mcpServers: [], ...session },
    { sessionId: "s", ...result },
  );
  return {
    agent,
    editor,
    exchangeMessages,
    sendPermissionRequest,
    requestPermission: (params, id) => sendPermissionRequest(params, id).waitForOutcome(),
    update: (update, sessionId = "s") => agent.send({ method: "session/update", params: { sessionId, update } }),
  };
}
