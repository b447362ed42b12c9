import { describe, expect, test } from "vitest";
import { ErrorCode } from "../../protocol/wire/errors.ts";
import { RequestIdRegistry } from "../../src/daemon/prompts/request-ids.ts";
import { connectApprover, createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { collectMessages, openRawSocket, serializeRequest } from "../support/wire.js";

const createWaitingCall = (command, callFields) => createBashCall(command, { wait: true, ...callFields });
const createUpdateDecision = (change) => ({ behavior: "allow", updates: [{ destination: "session", ...change }] });
const STALE_REQUEST_ERROR = { code: ErrorCode.staleRequest };

async function setUpSession(options, environment = createSharedEnvironment()) {
  const client = await environment.connectClient();
  const session = await client.createSession({ cwd: environment.project, agent: "robot", ...options });
  const listPendingPrompts = async () => (await client.request("listPending", {})).prompts;
  return { environment, client, session, listPendingPrompts, approverClient: await connectApprover(environment) };
}

describe("answers", () => {
  test("apply to one request id; the first is used, and the other approver is notified", async () => {
    const { environment, session, approverClient, listPendingPrompts } = await setUpSession();
    const otherApprover = await connectApprover(environment);
    const calls = [session.check(createWaitingCall("make one")), session.check(createWaitingCall("make two"))];
    const [firstPrompt, secondPrompt] = [await otherApprover.waitForPrompt(0), await otherApprover.waitForPrompt(1)];
    expect(firstPrompt).toMatchObject({
      agent: "robot",
      project: environment.project,
      call: createBashCall("make one"),
      mode: "default",
    });
    expect(await listPendingPrompts()).toEqual([firstPrompt, secondPrompt]);

    await approverClient.answerPrompt(secondPrompt, "deny", { message: "use ninja" });
    await expect(otherApprover.answerPrompt(secondPrompt, "always")).rejects.toMatchObject(STALE_REQUEST_ERROR);
    await otherApprover.answerPrompt(firstPrompt, "once");
    expect(await Promise.all(calls)).toMatchObject([
      { behavior: "allow", outcome: "answered", reason: { code: "user-allowed" } },
      { behavior: "deny", reason: { code: "user-denied", message: expect.stringContaining("use ninja") } },
    ]);
    expect(otherApprover.settled[0]).toMatchObject({
      requestId: secondPrompt.requestId,
      outcome: "answered",
      behavior: "deny",
    });
    expect((await session.check(createBashCall("make two"))).behavior).toBe("ask");
  });

  test("only one of two concurrent answers is applied", async () => {
    const { session, approverClient } = await setUpSession();
    const call = session.check(createWaitingCall("make all"));
    const prompt = await approverClient.waitForPrompt();
    const results = await Promise.allSettled([
      approverClient.answerPrompt(prompt, "always"),
      approverClient.answerPrompt(prompt, "deny"),
    ]);
    expect(results).toMatchObject([{ status: "fulfilled" }, { reason: STALE_REQUEST_ERROR }]);
    expect((await call).behavior).toBe("allow");
  });

  test("an invalid answer leaves the prompt pending", async () => {
    const { session, approverClient } = await setUpSession();
    const call = session.check(createWaitingCall("make all"));
    const prompt = await approverClient.waitForPrompt();
    const invalidAnswer = approverClient.answerPrompt(prompt, "once", { newPermissionRule: "Bash(" });
    await expect(invalidAnswer).rejects.toMatchObject({ code: ErrorCode.invalidParams });
    await approverClient.answerPrompt(prompt, "deny");
    expect((await call).behavior).toBe("deny");
  });

  test("a non-waiting ask accepts one answer, and only from its own session", async () => {
    const { environment, session } = await setUpSession();
    const otherSession = await environment.createSession();
    const { requestId, options } = await session.check(createBashCall("make all"));
    const sessionDecision = options.find(({ id }) => id === "session").decision;
    await expect(otherSession.apply(sessionDecision, requestId)).rejects.toMatchObject(STALE_REQUEST_ERROR);
    await session.apply({ behavior: "deny" }, requestId);
    await expect(session.apply(sessionDecision, requestId)).rejects.toMatchObject(STALE_REQUEST_ERROR);
    for (const checkedSession of [session, otherSession])
      expect((await checkedSession.check(createBashCall("make all"))).behavior).toBe("ask");
  });

  test("a deny rule written just before an approval takes precedence", async () => {
    const { environment, session, approverClient } = await setUpSession();
    const call = session.check(createWaitingCall("make all"));
    const prompt = await approverClient.waitForPrompt();
    environment.write(".permd/settings.json", { permissions: { deny: ["Bash(make *)"] } });
    await expect(approverClient.answerPrompt(prompt, "once")).rejects.toMatchObject(STALE_REQUEST_ERROR);
    expect(await call).toMatchObject({ behavior: "deny", outcome: "covered", reason: { code: "deny-rule" } });
  });

  test("the oldest unanswered request ids are evicted", () => {
    const ids = new RequestIdRegistry();
    const issuedIds = Array.from({ length: 50_000 }, () => ids.issueId({ sessionId: "s" }));
    expect([issuedIds[0], issuedIds.at(-20_000)].map((id) => ids.consumeId(id, "s"))).toEqual([
      undefined,
      { sessionId: "s" },
    ]);
  });
});

describe("a waiting prompt", () => {
  test("blocks neither its own session nor another", async () => {
    const { environment, client, session, approverClient } = await setUpSession();
    session.check(createWaitingCall("make never")).catch(() => {});
    const call = (await client.createSession({ cwd: environment.project })).check(createWaitingCall("make other"));
    await approverClient.answerPrompt(await approverClient.waitForPrompt(1), "once");
    expect((await call).behavior).toBe("allow");
    expect((await session.check(createWaitingCall("pwd"))).behavior).toBe("allow");
  });

  test("is resolved by a rule that another answer saved, in any session of the project", async () => {
    const { environment, session, approverClient, listPendingPrompts } = await setUpSession();
    const sibling = await environment.createSession();
    const calls = [session.check(createWaitingCall("make all"))];
    const first = await approverClient.waitForPrompt();
    calls.push(session.check(createWaitingCall("make all")), sibling.check(createWaitingCall("make all")));
    session.check(createWaitingCall("./deploy")).catch(() => {});
    await approverClient.waitForPrompt(3);
    await approverClient.answerPrompt(first, "always");
    const results = await Promise.all(calls);
    expect(results.map(({ behavior, outcome }) => `${behavior} ${outcome}`)).toEqual([
      "allow answered",
      "allow covered",
      "allow covered",
    ]);
    expect(await listPendingPrompts()).toMatchObject([{ call: createBashCall("./deploy") }]);
  });

  test.each([
    ["acceptEdits", "allow"],
    ["plan", "deny"],
  ])("is resolved by a switch to %s", async (mode, behavior) => {
    const { session, approverClient } = await setUpSession();
    const call = session.check({ toolName: "Write", input: { file_path: "a.txt" }, wait: true });
    await approverClient.waitForPrompt();
    await session.apply(createUpdateDecision({ type: "setMode", mode }));
    expect(await call).toMatchObject({ behavior, outcome: "covered" });
  });

  test("is resolved by an edit of a settings file", async () => {
    const { environment, session, approverClient } = await setUpSession();
    const call = session.check(createWaitingCall("make all"));
    await approverClient.waitForPrompt();
    environment.write(`${environment.home}/.permd/settings.json`, { permissions: { allow: ["Bash(make *)"] } });
    expect(await call).toMatchObject({ behavior: "allow", outcome: "covered" });
  });

  test("times out as a deny with the code timeout, or as an ask if onTimeout is ask", async () => {
    const { session, approverClient } = await setUpSession();
    const denyResult = await session.check(createWaitingCall("make all", { timeoutMs: 20 }));
    expect(denyResult).toMatchObject({ behavior: "deny", outcome: "timeout", reason: { code: "timeout" } });

    const askResult = await session.check(createWaitingCall("make all", { timeoutMs: 20, onTimeout: "ask" }));
    expect(askResult).toMatchObject({ behavior: "ask", outcome: "timeout", reason: { code: "no-rule" } });
    await expect(approverClient.answerPrompt(await approverClient.waitForPrompt(1), "always")).rejects.toMatchObject(
      STALE_REQUEST_ERROR,
    );
    await session.apply({ behavior: "allow" }, askResult.requestId);
    expect(approverClient.settled.map(({ outcome }) => outcome)).toEqual(["timeout", "timeout"]);
  });

  test("of a subagent is sent to approvers; the parent's allow rules and mode, and deny rules in settings, apply", async () => {
    const { environment, client, session, approverClient } = await setUpSession({ allow: ["Bash(make all)"] });
    environment.write(".permd/settings.json", { permissions: { deny: ["Bash(make clean)"] } });
    const child = await client.createSession({ cwd: environment.project, parent: session });
    expect((await child.check(createWaitingCall("make all"))).behavior).toBe("allow");
    expect((await child.check(createWaitingCall("make clean"))).behavior).toBe("deny");
    const call = child.check(createWaitingCall("./deploy"));
    await approverClient.answerPrompt(await approverClient.waitForPrompt(), "once");
    expect((await call).behavior).toBe("allow");
    await session.apply(createUpdateDecision({ type: "setMode", mode: "plan" }));
    expect((await child.check({ toolName: "Edit", input: { file_path: "a" }, wait: true })).behavior).toBe("deny");
  });

  test("is shown to a later approver, with labels in that approver's language", async () => {
    const { environment, session, approverClient } = await setUpSession();
    session.check(createWaitingCall("make all")).catch(() => {});
    const english = await approverClient.waitForPrompt();
    const german = await (await connectApprover(environment, { locale: "de_DE.UTF-8" })).waitForPrompt();
    expect([english, german].map(({ verdict }) => verdict.options[0].label)).toEqual(["Yes", "Ja"]);
  });

  test("returns ask immediately once the session's prompt limit is reached", async () => {
    const { session, listPendingPrompts } = await setUpSession();
    for (let index = 0; index < 100; index++) session.check(createWaitingCall(`make t${index}`)).catch(() => {});
    expect(await session.check(createWaitingCall("make more"))).toMatchObject({ behavior: "ask", outcome: "limit" });
    expect(await listPendingPrompts()).toHaveLength(100);
  });
});

describe("a wait ends cleanly", () => {
  test("immediately if there is no approver, and when the last approver disconnects", async () => {
    const { session, approverClient } = await setUpSession();
    const call = session.check(createWaitingCall("make all"));
    await approverClient.waitForPrompt();
    approverClient.client.close();
    expect(await call).toMatchObject({ behavior: "ask", outcome: "no-approver" });
    expect(await session.check(createWaitingCall("make all"))).toMatchObject({
      behavior: "ask",
      outcome: "no-approver",
    });
  });

  test.each(["cancels", "disconnects", "closes its session"])("when the caller %s", async (scenario) => {
    const { client, session, approverClient } = await setUpSession();
    const controller = new AbortController();
    const call = session.check(createWaitingCall("make all"), { signal: controller.signal }).catch((error) => error);
    const prompt = await approverClient.waitForPrompt();
    if (scenario === "cancels") controller.abort();
    else if (scenario === "disconnects") client.close();
    else await session.close();
    expect(await waitUntil(() => approverClient.settled[0])).toMatchObject({ outcome: "cancelled", behavior: "deny" });
    expect((await call).behavior).not.toBe("allow");
    await expect(approverClient.answerPrompt(prompt, "once")).rejects.toThrow();
    expect((await approverClient.client.request("status", {})).pending).toBe(0);
  });

  test("with the answer, for a caller that has half-closed its socket", async () => {
    const { environment, session, approverClient } = await setUpSession();
    const socket = await openRawSocket(environment);
    socket.end(serializeRequest(1, "checkPermission", { sessionId: session.id, ...createWaitingCall("make all") }));
    await approverClient.answerPrompt(await approverClient.waitForPrompt(), "once");
    expect((await collectMessages(socket).waitForReply(1)).result.behavior).toBe("allow");
  });

  test("with an ask, when the daemon stops", async () => {
    const { environment, session, approverClient } = await setUpSession({}, createTestEnvironment());
    const call = session.check(createWaitingCall("make all"));
    await approverClient.waitForPrompt();
    await environment.run(["stop"]);
    expect(await call).toMatchObject({ behavior: "ask", outcome: "no-approver" });
  });
});
