import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createApiError, mockModelReply, setUpAutoMode, summarizeVerdict } from "../support/model.js";
import { createBashCall, waitUntil } from "../support/permd.js";

const APPROVED = "allow classifier-approved";
const addRule = (session, behavior, rule) =>
  session.apply({
    behavior: "allow",
    updates: [{ type: "addRules", behavior, rules: [rule], destination: "session" }],
  });
const setMode = (session, mode) => session.apply({ behavior: "allow", newPermissionMode: mode });
/** Resolves once the daemon has started handling all earlier requests, since it handles them in order. */
const flushRequests = (session) => session.check(createBashCall("pwd"));

test("a check reuses a speculative request, whether completed or in flight", async () => {
  const { session, model, readClassifierLog } = await setUpAutoMode();
  expect(await session.prepare(createBashCall("make a"))).toBe(true);
  (await model.waitForRequest(0)).reply(mockModelReply("approve"));
  await waitUntil(() => readClassifierLog().length === 1);
  const callWithDescription = { toolName: "Bash", input: { description: "Build", command: "make a" } };
  expect(await summarizeVerdict(session.check(callWithDescription))).toBe(APPROVED);

  await session.prepare(createBashCall("make b"));
  const result = session.check(createBashCall("make b"));
  await flushRequests(session);
  (await model.waitForRequest(1)).reply(mockModelReply("deny"));
  expect(await summarizeVerdict(result)).toBe("deny classifier-denied");
  expect(readClassifierLog().map(({ purpose }) => purpose)).toEqual(["speculation", "speculation"]);
});

test("identical checks share a request, and other checks do not wait for it", async () => {
  const { session, model } = await setUpAutoMode();
  const results = [1, 2, 3].map(() => summarizeVerdict(session.check(createBashCall("make slow"))));
  const slowRequest = await model.waitForRequest(0);
  expect(await summarizeVerdict(session.check(createBashCall("git status")))).toBe("allow read-only");
  model.answer = mockModelReply("uncertain");
  expect(await summarizeVerdict(session.check(createBashCall("make quick")))).toBe("ask classifier-uncertain");
  slowRequest.reply(mockModelReply("approve"));
  expect(await Promise.all(results)).toEqual([APPROVED, APPROVED, APPROVED]);
  expect(model.requests).toHaveLength(2);
});

test("a cached result applies only to the same call, task, session, rules, mode, model and symlinks", async () => {
  const { session, model, createAutoSession, environment, configureClassifier } = await setUpAutoMode(
    mockModelReply("approve"),
  );
  const symlinkPath = join(environment.project, "out");
  symlinkSync(join(environment.root, "one"), symlinkPath);
  const isModelQueried = async (checkedSession = session, callFields = {}) => {
    const initialRequestCount = model.requests.length;
    expect(await summarizeVerdict(checkedSession.check(createBashCall("make > out", callFields)))).toBe(APPROVED);
    return model.requests.length > initialRequestCount;
  };
  const changes = [
    () => {},
    () => addRule(session, "deny", "Bash(other)"),
    () => environment.write(".permd/settings.json", { permissions: { ask: ["Bash(another)"] } }),
    () => setMode(session, "default").then(() => setMode(session, "auto")),
    () => configureClassifier({ model: "second" }),
    () => [rmSync(symlinkPath), symlinkSync(join(environment.root, "two"), symlinkPath)],
  ];
  for (const change of changes) {
    await Promise.resolve(change());
    expect([await isModelQueried(), await isModelQueried()]).toEqual([true, false]);
  }
  expect(await isModelQueried(session, { task: "Something else." })).toBe(true);
  expect(await isModelQueried(session, { cwd: environment.root })).toBe(true);
  expect(await isModelQueried(await createAutoSession())).toBe(true);
  expect(await isModelQueried(await createAutoSession({ parent: session }))).toBe(true);
});

test("evicts the oldest results, and does not cache failures", async () => {
  const { session, model } = await setUpAutoMode(createApiError(500, "Oops."));
  await session.check(createBashCall("make 0"));
  model.answer = mockModelReply("approve");
  for (let index = 0; index <= 100; index++)
    expect(await summarizeVerdict(session.check(createBashCall(`make ${index}`)))).toBe(APPROVED);
  await session.check(createBashCall("make 1"));
  expect(model.requests).toHaveLength(102);
  await session.check(createBashCall("make 0"));
  expect(model.requests).toHaveLength(103);
});

test("limits in-flight requests, and cancels the oldest speculative ones", async () => {
  const { session, model, readClassifierLog } = await setUpAutoMode();
  for (let index = 0; index < 6; index++) await session.prepare(createBashCall(`make draft${index}`));
  await waitUntil(() => readClassifierLog().length === 2);
  expect(readClassifierLog().map(({ call, verdict }) => `${call.input.command} ${verdict}`)).toEqual([
    "make draft0 cancelled",
    "make draft1 cancelled",
  ]);
  const results = Array.from({ length: 13 }, (_, index) =>
    summarizeVerdict(session.check(createBashCall(`make ${index}`))),
  );
  // Concurrent evaluations may finish in any order, so any of the calls may be the one over the limit.
  expect(await Promise.race(results)).toBe("ask classifier-skipped");
  model.answer = mockModelReply("approve");
  for (const request of model.requests) request.reply(mockModelReply("approve"));
  expect((await Promise.all(results)).filter((result) => result === APPROVED)).toHaveLength(12);
});

test("a rule or mode change aborts the request, and the call is re-evaluated", async () => {
  const { session, model } = await setUpAutoMode();
  const changes = [
    [() => addRule(session, "deny", "Bash(make 0)"), "deny deny-rule"],
    [() => setMode(session, "default"), "ask no-rule"],
  ];
  for (const [index, [change, expected]] of changes.entries()) {
    const result = session.check(createBashCall(`make ${index}`));
    const request = await model.waitForRequest(index);
    await change();
    expect(await summarizeVerdict(result)).toBe(expected);
    await waitUntil(() => request.isDropped);
  }
});

test("discards an approval that arrives just after a settings file or symlink changed", async () => {
  const { session, model, environment } = await setUpAutoMode();
  const changes = [
    [
      "make",
      () => environment.write(".permd/settings.json", { permissions: { deny: ["Bash(make)"] } }),
      "deny deny-rule",
    ],
    [
      "make a > out",
      () => symlinkSync(join(environment.home, ".bashrc"), join(environment.project, "out")),
      "ask protected-file",
    ],
    [
      "make b",
      () => environment.write(".permd/settings.json", { permissions: { ask: ["Bash(x)"] } }),
      "deny classifier-denied",
    ],
  ];
  for (const [command, change, expected] of changes) {
    environment.write(".permd/settings.json", {});
    model.answer = () => {
      model.answer = mockModelReply("deny");
      change();
      return mockModelReply("approve");
    };
    expect(await summarizeVerdict(session.check(createBashCall(command)))).toBe(expected);
  }
});

test("aborts a request when its last caller cancels or disconnects, or its session is closed", async () => {
  const { session, model, environment } = await setUpAutoMode();
  const [first, second] = [new AbortController(), new AbortController()];
  const checkWithSignal = (call, { signal }) => session.check(call, { signal }).catch(({ code }) => code);
  const [cancelledCheck, remainingCheck] = [
    checkWithSignal(createBashCall("make a"), first),
    session.check(createBashCall("make a")),
  ];
  const sharedRequest = await model.waitForRequest(0);
  first.abort();
  expect(await cancelledCheck).toBe(-32800);
  await flushRequests(session);
  sharedRequest.reply(mockModelReply("approve"));
  expect(await summarizeVerdict(remainingCheck)).toBe(APPROVED);

  void checkWithSignal(createBashCall("make b"), second);
  await model.waitForRequest(1);
  second.abort();
  const otherClient = await environment.connectClient();
  otherClient.request("checkPermission", { sessionId: session.id, ...createBashCall("make c") }).catch(() => {});
  await model.waitForRequest(2);
  otherClient.close();
  await waitUntil(() => model.requests[1].isDropped && model.requests[2].isDropped);

  const closedSessionCheck = session.check(createBashCall("make d"));
  const lastRequest = await model.waitForRequest(3);
  await session.close();
  expect(await summarizeVerdict(closedSessionCheck)).toBe("deny cancelled");
  await waitUntil(() => lastRequest.isDropped);
});
