import { expect, test } from "vitest";
import {
  formatVerdictJson,
  mockModelReply,
  parsePromptSections,
  setUpAutoMode,
  summarizeVerdict,
} from "../support/model.js";
import { createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { collectMessages, openRawSocket, serializeRequest } from "../support/wire.js";

async function setUpHostClassifier(complete, timeoutMs = 50_000, environment = createSharedEnvironment()) {
  const client = await environment.connectClient();
  await client.registerClassifier({ model: "own", timeoutMs, complete });
  return { environment, client, session: await client.createSession({ cwd: environment.project, mode: "auto" }) };
}

test("a host's classifier evaluates only that host's sessions and their subagents", async () => {
  const receivedPrompts = [];
  const approveCall = ({ messages }) => {
    receivedPrompts.push(parsePromptSections(messages));
    return formatVerdictJson("approve");
  };
  const { environment, client, session } = await setUpHostClassifier(approveCall, undefined, createTestEnvironment());
  const call = createBashCall("API_TOKEN=a1b2c3d4e5 make", { task: "Build." });
  expect(await summarizeVerdict(session.check(call))).toBe("allow classifier-approved");
  expect(receivedPrompts).toMatchObject([{ task: "Build.", call: { input: { command: "API_TOKEN=*** make" } } }]);
  expect(environment.readAuditLog().find(({ event }) => event === "classifier")).toMatchObject({
    model: "own",
    verdict: "approve",
  });
  expect(await summarizeVerdict((await environment.createSession({ parent: session.id })).check(call))).toBe(
    "allow classifier-approved",
  );
  expect(await summarizeVerdict((await environment.createSession({ mode: "auto" })).check(call))).toBe("ask no-rule");

  await environment.killDaemon();
  expect(await summarizeVerdict(session.check(call))).toBe("allow classifier-approved");
  await client.unregisterClassifier();
  expect(await summarizeVerdict(session.check(call))).toBe("ask no-rule");
});

test("an endpoint in settings takes precedence over a host's classifier", async () => {
  const { client, session } = await setUpAutoMode(mockModelReply("deny"));
  await client.registerClassifier({ model: "own", complete: () => formatVerdictJson("approve") });
  expect(await summarizeVerdict(session.check(createBashCall("make")))).toBe("deny classifier-denied");
});

test("returns ask if the host reports an error or sends an invalid reply", async () => {
  const replies = [() => Promise.reject(new Error("Out of credit")), () => undefined, () => "x".repeat(300_000)];
  const { session } = await setUpHostClassifier(() => replies.shift()());
  for (const expectedMessage of ["the host reports an error: Out of credit", 'holds no "text"', "larger than"]) {
    const { reason } = await session.check(createBashCall("make"));
    expect(reason).toEqual({ code: "classifier-failed", message: expect.stringContaining(expectedMessage) });
  }
});

test("aborts the host's signal on timeout", async () => {
  let abortSignal;
  const { session } = await setUpHostClassifier((_, signal) => new Promise(() => (abortSignal = signal)), 200);
  expect((await session.check(createBashCall("make"))).reason.message).toContain("timed out");
  await waitUntil(() => abortSignal?.aborted);
});

test("a host can register over raw JSON-RPC, and its disconnection fails the pending check", async () => {
  const environment = createSharedEnvironment();
  const socket = await openRawSocket(environment);
  const { received, waitForReply } = collectMessages(socket);
  socket.write(`${serializeRequest("offer", "registerClassifier", { model: "own", timeoutMs: 50_000 })}\n`);
  socket.write(`${serializeRequest("create", "createSession", { cwd: environment.project, mode: "auto" })}\n`);
  const { sessionId } = (await waitForReply("create")).result;
  const client = await environment.connectClient();
  const checkCommand = (command) =>
    summarizeVerdict(client.request("checkPermission", { sessionId, ...createBashCall(command) }));
  const waitForClassifyRequest = (index) =>
    waitUntil(() => received.filter(({ method }) => method === "classify")[index]);

  const answeredCheck = checkCommand("make a");
  const { id, params } = await waitForClassifyRequest(0);
  expect(params.sessionId).toBe(sessionId);
  socket.write(`${JSON.stringify({ jsonrpc: "2.0", id, result: { text: formatVerdictJson("deny") } })}\n`);
  expect(await answeredCheck).toBe("deny classifier-denied");

  const abandonedCheck = checkCommand("make b");
  await waitForClassifyRequest(1);
  socket.destroy();
  expect(await abandonedCheck).toBe("ask classifier-failed");
});
