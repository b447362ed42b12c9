import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { ErrorCode } from "../../protocol/wire/errors.ts";
import { MAX_MESSAGE_BYTES } from "../../protocol/wire/framing.ts";
import { Server } from "../../src/daemon/server.ts";
import { PAUSE_AT_UNSENT_BYTES } from "../../src/daemon/transport/channel.ts";
import { createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { collectMessages, frameMessage, openRawSocket, serializeRequest } from "../support/wire.js";

async function openRawConnection() {
  const environment = createSharedEnvironment();
  const socket = await openRawSocket(environment);
  return { environment, socket, ...collectMessages(socket) };
}

test("a large request keeps its order, and is answered after the client half-closes", async () => {
  const { socket, waitForMessageCount } = await openRawConnection();
  socket.end(
    `${serializeRequest(1, "status").replace("{", `{${" ".repeat(300_000)}`)}\n${serializeRequest(2, "status")}\n`,
  );
  expect((await waitForMessageCount(2)).map(({ id, result }) => [id, result.protocolVersion])).toEqual([
    [1, 1],
    [2, 1],
  ]);
});

test("each request is answered in its own framing", async () => {
  const { socket, waitForReply } = await openRawConnection();
  socket.write(`${serializeRequest(1, "status")}\n${frameMessage(serializeRequest("two", "status", []))}`);
  expect(await waitForReply(1)).toMatchObject({ framing: "line", result: { protocolVersion: 1 } });
  expect(await waitForReply("two")).toMatchObject({ framing: "header", result: { protocolVersion: 1 } });
});

test("an invalid request gets an error, and the connection stays open", async () => {
  const { socket, waitForMessageCount } = await openRawConnection();
  const cases = [
    ["not json", null, ErrorCode.parseError],
    [`[${serializeRequest(1, "status")}]`, null, ErrorCode.invalidRequest],
    ["null", null, ErrorCode.invalidRequest],
    ['{"jsonrpc":"2.0","id":2}', 2, ErrorCode.invalidRequest],
    ['{"id":3,"method":"status"}', 3, ErrorCode.invalidRequest],
    ['{"jsonrpc":"2.0","id":{},"method":"status"}', null, ErrorCode.invalidRequest],
    [serializeRequest(4, "constructor"), 4, ErrorCode.methodNotFound],
    [serializeRequest(5, "status", [1]), 5, ErrorCode.invalidParams],
    [serializeRequest(6, "getSession", { sessionId: "gone" }), 6, ErrorCode.unknownSession],
    [serializeRequest(7, "status"), 7, undefined],
  ];
  const notifications = [serializeRequest(undefined, "$/cancelRequest"), serializeRequest(undefined, "initialized")];
  socket.write(`${[...notifications, ...cases.map(([line]) => line)].join("\n")}\n`);
  const replies = await waitForMessageCount(cases.length);
  expect(replies.map(({ id, error }) => [id, error?.code])).toEqual(cases.map(([, id, code]) => [id, code]));
});

test("requests that share an id are all answered, in order", async () => {
  const { socket, waitForMessageCount } = await openRawConnection();
  socket.write(`${serializeRequest(1, "status")}\n${serializeRequest(1, "listSessions")}\n`);
  expect(await waitForMessageCount(2)).toMatchObject([
    { result: { protocolVersion: 1 } },
    { id: 1, result: { sessions: [] } },
  ]);
});

test.each([
  ["a bad header", "Content-Length: many\r\n\r\n{}"],
  ["a truncated frame", "Content-Length: 100\r\n\r\n{"],
])("%s gets an error before the connection closes", async (_, bytes) => {
  const { socket, received } = await openRawConnection();
  socket.end(bytes);
  await once(socket, "end");
  expect(received).toMatchObject([{ id: null, error: { code: ErrorCode.parseError } }]);
});

test("nc receives its reply after half-closing the socket", async () => {
  const environment = createSharedEnvironment();
  await environment.connectClient();
  const nc = environment.spawnProgram("nc", ["-N", "-U", environment.socket]);
  nc.stdin.end(serializeRequest(1, "createSession", { cwd: environment.project }));
  expect(JSON.parse((await nc.done).stdout).result.mode).toBe("default");
});

test("a 5 MB write is evaluated; a message over the size limit is rejected, and the next one is handled", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession({ mode: "acceptEdits" });
  const checkWrite = (size) =>
    session.check({ toolName: "Write", input: { file_path: "a", content: "x".repeat(size) } });
  await expect(checkWrite(MAX_MESSAGE_BYTES)).rejects.toMatchObject({ code: ErrorCode.limit });
  expect((await checkWrite(5e6)).behavior).toBe("allow");
});

test("a client that does not read gets backpressure, blocks no other client, and loses no reply", async () => {
  const environment = createSharedEnvironment();
  const socket = await openRawSocket(environment);
  // A reply repeats its id, so the replies total 6 times `PAUSE_AT_UNSENT_BYTES`.
  const ids = Array.from({ length: 6000 }, (_, index) => String(index).padStart(PAUSE_AT_UNSENT_BYTES / 1024, "0"));
  for (const id of ids) socket.write(`${serializeRequest(id, "status")}\n`);
  const session = await environment.createSession();
  for (let round = 0; round < 200; round++) expect((await session.check(createBashCall("pwd"))).behavior).toBe("allow");
  expect(socket.writableLength).toBeGreaterThan(0);
  const replies = await collectMessages(socket).waitForMessageCount(ids.length);
  expect(replies.filter(({ id, result }, index) => id !== ids[index] || !result)).toEqual([]);
});

test("a subscriber that never reads is disconnected", async () => {
  const environment = createSharedEnvironment();
  const client = await environment.connectClient();
  const session = await client.createSession({ cwd: environment.project });
  const getClientCount = async () => (await client.request("status", {})).clients;
  (await openRawSocket(environment)).write(`${serializeRequest(1, "subscribe", { topics: ["audit"] })}\n`);
  await waitUntil(async () => (await getClientCount()) === 3);
  const checkBatch = () => Array.from({ length: 100 }, () => session.check({ toolName: "TodoWrite", input: {} }));
  for (let checkCount = 0; checkCount < 12_000; checkCount += 100) await Promise.all(checkBatch());
  expect(await getClientCount()).toBe(2);
});

test.each([
  ["createSession", { cwd: "/", denny: ["Bash"] }, "denny", "is not a known parameter"],
  ["createSession", {}, "cwd", "is missing"],
  ["createSession", { cwd: "src" }, "cwd", "must be an absolute path"],
  ["createSession", { cwd: "/", deny: "Bash" }, "deny", "must be array"],
  ["createSession", { cwd: "/", deny: ["Bash", 3] }, "deny[1]", "must be string"],
  ["createSession", { cwd: "/", mode: "yolo" }, "mode", "must be one of: plan,"],
  ["checkPermission", { sessionId: "s", toolName: "", input: {} }, "toolName", "must not be empty"],
  [
    "checkPermission",
    { sessionId: "s", ...createBashCall("ls"), effects: { write: [] } },
    "effects.write",
    "is not a known",
  ],
  ["previewPermission", createBashCall("ls"), "sessionId", "is required"],
  [
    "applyDecision",
    { sessionId: "s", decision: { behavior: "allow", updates: [{ type: "setMode", mode: "plan" }] } },
    "decision.updates[0].destination",
    "is missing",
  ],
  [
    "applyDecision",
    { sessionId: "s", decision: { behavior: "allow", updates: [{ type: "addRule" }] } },
    "decision.updates[0].type",
    "must be one of: addRules,",
  ],
])("%s with %j reports the invalid field", async (method, params, field, problem) => {
  const client = await createSharedEnvironment().connectClient();
  await expect(client.request(method, params)).rejects.toMatchObject({
    code: ErrorCode.invalidParams,
    message: expect.stringContaining(`"${field}" ${problem}`),
    data: { field },
  });
});

test("a settings edit notifies the session's creator, and applies to its next check", async () => {
  const { environment, socket, waitForReply, received } = await openRawConnection();
  environment.write(".permd/settings.json", { permissions: {} });
  socket.write(`${serializeRequest(1, "createSession", { cwd: environment.project })}\n`);
  const { sessionId } = (await waitForReply(1)).result;
  environment.write(".permd/settings.json", { permissions: { deny: ["Bash(pwd)"] } });
  socket.write(`${serializeRequest(2, "checkPermission", { sessionId, ...createBashCall("pwd") })}\n`);
  expect((await waitForReply(2)).result.behavior).toBe("deny");
  const notification = await waitUntil(() => received.find(({ method }) => method === "settingsChanged"));
  expect(notification).toMatchObject({ framing: "line", params: { added: [{ behavior: "deny", rule: "Bash(pwd)" }] } });
});

test("a connection that starts with POST is passed intact to the HTTP handler, along with an in-process client", async () => {
  const environment = createTestEnvironment();
  const serveHttp = (socket, daemon) => {
    const http = createServer(async ({ url }, response) => {
      const failure = await daemon.request("getSession", { sessionId: "gone" }).catch((error) => error);
      response.end(`${url} ${failure.code}`);
    });
    http.emit("connection", socket);
    socket.resume();
  };
  const server = await Server.startShared({ env: environment.env, serveHttp });
  onTestFinished(() => server.stop());
  const socket = await openRawSocket(environment);
  await new Promise((resolve) => socket.write("PO", resolve));
  socket.write("ST /hook HTTP/1.1\r\nHost: permd\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
  expect(await text(socket)).toMatch(/\/hook 1001$/);
});

test("a reply with a long list arrives whole in either framing", async () => {
  const { environment, socket, waitForReply } = await openRawConnection();
  const allow = Array.from({ length: 15_000 }, (_, index) => `Bash(make 目标[${index}])`);
  const params = { sessionId: (await environment.createSession({ allow })).id };
  socket.write(
    `${serializeRequest(1, "listRules", params)}\n${frameMessage(serializeRequest(2, "listRules", params))}`,
  );
  for (const { result } of [await waitForReply(1), await waitForReply(2)]) {
    expect([result.counts.allow, result.rules.map(({ rule }) => rule)]).toEqual([allow.length, allow]);
  }
});
