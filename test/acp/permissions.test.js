// Tests which permission requests the ACP proxy answers itself and which it forwards to the editor.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startAcpSession, startInProcessAcpSession } from "../support/acp.js";
import { connectApprover, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const RULES = {
  allow: ["Bash(make *)", "Edit(src/**)", "mcp__srv__get", "WebFetch(domain:example.com)"],
  ask: ["Bash(make deploy)"],
  deny: ["Bash(rm *)", "Read(/private/**)", "Edit(/locked/**)", "mcp__srv__drop"],
};

async function setUpSession(startSession, environment, options, permissions = RULES) {
  environment.write(join(environment.home, ".permd/settings.json"), { permissions });
  return { environment, ...(await startSession(environment, options)) };
}

const setUpProxy = (...args) => setUpSession(startInProcessAcpSession, createSharedEnvironment(), ...args);
const setUpProxyProcess = (environment = createSharedEnvironment()) => setUpSession(startAcpSession, environment);

const createRequest = (toolCall) => ({ toolCall: { toolCallId: "t", ...toolCall } });
const createShellRequest = (command, extraInput, toolCallFields) =>
  createRequest({ kind: "execute", rawInput: { command, ...extraInput }, ...toolCallFields });
const createEditRequest = (path) =>
  createRequest({ kind: "edit", content: [{ type: "diff", path, oldText: "a", newText: "b" }] });
const createOptions = (...kinds) => kinds.map((kind) => ({ optionId: `id-${kind}`, name: "x", kind }));

describe("captured requests", () => {
  test.each([
    ["qwen", "allow", "proceed_once"],
    ["qwen", "deny", "cancel"],
    ["qwen", "ask", "editor"],
    ["opencode", "allow", "once"],
    ["opencode", "deny", "reject"],
    ["gemini", "allow", "editor"],
    ["gemini", "deny", "cancel"],
  ])("%s with an %s rule: %s", async (name, behavior, expected) => {
    const { params } = JSON.parse(
      readFileSync(new URL(`../fixtures/payloads/${name}-shell.acp.json`, import.meta.url)),
    );
    const { requestPermission } = await setUpProxy(
      { name, result: { sessionId: params.sessionId } },
      { [behavior]: ["Bash(touch *)"] },
    );
    expect(await requestPermission(params)).toBe(expected);
  });
});

test("replies with the request's id, includes the deny reason, and logs each decision", async () => {
  const { requestPermission, agent, proxy, environment } = await setUpProxyProcess();
  expect(await requestPermission(createShellRequest("make all"), 0)).toBe("allow_once");
  expect(await requestPermission(createShellRequest("make all && rm x"), "0")).toBe("reject_once");
  expect(await requestPermission(createShellRequest("make deploy"), 1)).toBe("editor");
  expect(await requestPermission(createShellRequest("npm publish"), 2)).toBe("editor");
  expect(agent.findReply("0").result._meta.permd.reason).toContain("Bash(rm *)");
  await waitUntil(() => proxy.output.stderr.includes("Bash(rm *)"));
  const decisions = environment.readAuditLog().filter(({ event }) => event === "decision");
  expect(decisions.map(({ behavior }) => behavior)).toEqual(["allow", "deny", "ask", "ask"]);
});

test("never selects a persistent option, or one of several allow_once options", async () => {
  const { requestPermission } = await setUpProxy();
  expect(
    await requestPermission({ ...createShellRequest("make"), options: createOptions("allow_always", "reject_once") }),
  ).toBe("editor");
  expect(
    await requestPermission({ ...createShellRequest("make"), options: createOptions("allow_once", "allow_once") }),
  ).toBe("editor");
  expect(
    await requestPermission({ ...createShellRequest("rm x"), options: createOptions("allow_once", "reject_always") }),
  ).toBe("cancelled");
});

test("identifies tools by name, input and diff; display-only fields can only cause a deny", async () => {
  const { requestPermission, environment } = await setUpProxy();
  const resolveProjectPath = (path) => join(environment.project, path);
  const createMcpRequest = (tool) =>
    createRequest({ kind: "other", _meta: { "gemini-cli": { mcp: { server_name: "srv", tool_name: tool } } } });
  const createMoveDiff = (path) => ({
    type: "diff",
    changes: [{ operation: "move", oldPath: resolveProjectPath(path), path: resolveProjectPath("src/b") }],
  });
  for (const [request, expected] of [
    [createEditRequest(resolveProjectPath("src/a")), "allow_once"],
    [createEditRequest(resolveProjectPath("locked/a")), "reject_once"],
    [createEditRequest(resolveProjectPath("a")), "editor"],
    [createRequest({ kind: "edit", content: [createMoveDiff("src/a")] }), "allow_once"],
    [createRequest({ kind: "edit", content: [createMoveDiff("locked/a")] }), "reject_once"],
    [createRequest({ kind: "edit", locations: [{ path: resolveProjectPath("src/a") }] }), "editor"],
    [createRequest({ kind: "edit", locations: [{ path: resolveProjectPath("locked/a") }] }), "reject_once"],
    [
      createRequest({ name: "write_file", kind: "edit", rawInput: { file_path: resolveProjectPath("src/a") } }),
      "allow_once",
    ],
    [createRequest({ name: "upload", kind: "edit", rawInput: { path: resolveProjectPath("src/a") } }), "editor"],
    [createRequest({ kind: "read", rawInput: { filePath: resolveProjectPath("a") } }), "allow_once"],
    [createRequest({ kind: "read", locations: [{ path: resolveProjectPath("a") }] }), "editor"],
    [createRequest({ kind: "read", locations: [{ path: resolveProjectPath("private/a") }] }), "reject_once"],
    [
      createRequest({ name: "read_file", kind: "read", rawInput: { file_path: resolveProjectPath("private/a") } }),
      "reject_once",
    ],
    [createRequest({ kind: "fetch", rawInput: { url: "https://example.com/a" } }), "allow_once"],
    [createMcpRequest("get"), "allow_once"],
    [createMcpRequest("drop"), "reject_once"],
    [createShellRequest("make", {}, { name: "mcp__ssh__run" }), "editor"],
    [createShellRequest("make", {}, { name: "PowerShell" }), "editor"],
    [createShellRequest("rm x", {}, { name: "exec" }), "reject_once"],
    [createShellRequest("npm publish", {}, { title: "make" }), "editor"],
    [createShellRequest(["bash", "-lc", "rm x"]), "reject_once"],
    [createRequest({ kind: "execute", title: "make" }), "editor"],
    [createRequest({ kind: "other", rawInput: { command: "make", directories: ["/etc"] } }), "editor"],
    [createRequest({ name: "exit_plan_mode", kind: "switch_mode", rawInput: {} }), "editor"],
    [createRequest({ rawInput: { command: "make" } }), "editor"],
    [createRequest({ rawInput: { command: "rm x" } }), "reject_once"],
    [createRequest({ content: [{ type: "diff", path: resolveProjectPath("src/a") }] }), "editor"],
    [createRequest({ content: [{ type: "diff", path: resolveProjectPath("locked/a") }] }), "reject_once"],
    [createRequest({}), "editor"],
    [{ ...createShellRequest("make"), sessionId: "unseen" }, "editor"],
    [{ ...createShellRequest("rm x"), sessionId: "unseen" }, "reject_once"],
    [{ subject: { type: "command", command: "make", cwd: environment.project } }, "allow_once"],
    [{ subject: { type: "command", command: "cat a", cwd: resolveProjectPath("private") } }, "reject_once"],
    [{ subject: { type: "tool_call", ...createShellRequest("make") } }, "allow_once"],
    [{ subject: { type: "_new", ...createShellRequest("make") } }, "editor"],
    [{ title: "make" }, "editor"],
  ]) {
    expect(await requestPermission(request), JSON.stringify(request)).toBe(expected);
  }
});

test.each([
  ["claude", { dangerouslyDisableSandbox: true }],
  ["test-agent", { sandbox_permissions: "require_escalated" }],
  ["test-agent", { env: { PATH: "." } }],
  ["codex-acp", {}],
  ["gemini-cli", {}],
])("an allow rule does not approve a command from %s that may escalate with %j", async (name, extraInput) => {
  const { requestPermission } = await setUpProxy({ name });
  expect([
    await requestPermission(createShellRequest("make", extraInput)),
    await requestPermission(createShellRequest("rm x", extraInput)),
  ]).toEqual(["editor", "reject_once"]);
});

test("fills in missing request fields from earlier updates of the same tool call and session", async () => {
  const { requestPermission, update } = await setUpProxy();
  update({ sessionUpdate: "tool_call", toolCallId: "t", _meta: { claudeCode: { toolName: "Bash" } }, rawInput: {} });
  update({ sessionUpdate: "tool_call_update", toolCallId: "t", rawInput: { command: "make" } });
  update({ sessionUpdate: "tool_call", ...createShellRequest("rm x").toolCall }, "other");
  expect(await requestPermission(createRequest({}))).toBe("allow_once");
  expect(await requestPermission(createRequest({ rawInput: { command: "rm x" } }))).toBe("reject_once");
  expect(await requestPermission(createRequest({ rawInput: null }))).toBe("editor");
  update({ sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" });
  expect(await requestPermission(createRequest({}))).toBe("editor");
});

test("reads a command's cwd only from the input field that the agent uses", async () => {
  const { requestPermission, update, environment } = await setUpProxy({ name: "OpenCode" });
  const askWithReportedInput = (command, reportedInput) => {
    update({
      sessionUpdate: "tool_call",
      status: "in_progress",
      ...createShellRequest(command, reportedInput).toolCall,
    });
    return requestPermission(createShellRequest(command));
  };
  expect(await askWithReportedInput("cat a", {})).toBe("editor");
  expect(await askWithReportedInput("cat a", { cwd: environment.project })).toBe("allow_once");
  expect(await askWithReportedInput("cat a", { workdir: "private" })).toBe("reject_once");
  expect(await askWithReportedInput("cat private/a", { cwd: join(environment.project, "src") })).toBe("reject_once");
  expect(await askWithReportedInput("cat private/a", { directory: join(environment.project, "src") })).not.toBe(
    "allow_once",
  );
});

test.each(["asked about", "only reported"])(
  "assumes the shell's cwd is the session directory until a `cd` is %s",
  async (scenario) => {
    const { requestPermission, update } = await setUpProxy();
    expect([
      await requestPermission(createShellRequest("git status")),
      await requestPermission(createShellRequest("cat a")),
    ]).toEqual(["allow_once", "allow_once"]);
    if (scenario === "asked about") await requestPermission(createShellRequest("cd /etc"));
    else update({ sessionUpdate: "tool_call", status: "completed", ...createShellRequest("cd /etc").toolCall });
    expect([
      await requestPermission(createShellRequest("cat a")),
      await requestPermission(createShellRequest("make")),
    ]).toEqual(["editor", "allow_once"]);
  },
);

test("waits for the input that OpenCode reports after the request, and ignores placeholder input", async () => {
  const { requestPermission, sendPermissionRequest, update, environment } = await setUpProxy({ name: "OpenCode" });
  const placeholder = {
    sessionUpdate: "tool_call",
    toolCallId: "t",
    status: "pending",
    rawInput: { cwd: environment.project },
  };
  update(placeholder);
  const pendingRequest = sendPermissionRequest(createShellRequest("cat a"));
  update({
    sessionUpdate: "tool_call_update",
    status: "in_progress",
    ...createShellRequest("cat a", { workdir: "private" }).toolCall,
  });
  expect(await pendingRequest.waitForOutcome()).toBe("reject_once");
  update(placeholder);
  expect(await requestPermission(createShellRequest("make"))).toBe("editor");
});

test.each(["new", "load", "resume", "fork"])(
  "session/%s sets the session directories only if the agent reports success",
  async (method) => {
    const { requestPermission, exchangeMessages, environment } = await setUpProxy();
    const [cwd, additionalDirectory] = [join(environment.root, "second"), join(environment.root, "extra")];
    environment.write(join(cwd, "a"), "");
    const isNew = method === "new" || method === "fork";
    const params = { sessionId: isNew ? "s" : "n", cwd, additionalDirectories: [additionalDirectory] };
    const requestRead = (directory) =>
      requestPermission({
        ...createRequest({ name: "Read", rawInput: { file_path: `${directory}/a` } }),
        sessionId: "n",
      });
    await exchangeMessages(`session/${method}`, params, undefined, { code: -32603, message: "no" });
    expect(await requestRead(cwd)).toBe("editor");
    await exchangeMessages(`session/${method}`, params, isNew ? { sessionId: "n" } : null);
    const outcomes = [
      await requestRead(cwd),
      await requestRead(additionalDirectory),
      await requestRead(environment.project),
    ];
    expect(outcomes).toEqual(["allow_once", "allow_once", "editor"]);
  },
);

test("tracks the agent's mode through every kind of mode update", async () => {
  const { requestPermission, exchangeMessages, update, environment } = await setUpProxy({
    result: { modes: { currentModeId: "plan" } },
  });
  const requestEdit = () => requestPermission(createEditRequest(join(environment.project, "src/a")));
  const createModeConfig = (currentValue) => ({ configOptions: [{ configId: "m", category: "mode", currentValue }] });
  expect(await requestEdit()).toBe("reject_once");
  await exchangeMessages("session/set_mode", { sessionId: "s", modeId: "default" }, undefined, {
    code: 1,
    message: "no",
  });
  expect(await requestEdit()).toBe("reject_once");
  await exchangeMessages("session/set_mode", { sessionId: "s", modeId: "default" }, {});
  expect(await requestEdit()).toBe("allow_once");
  update({ sessionUpdate: "config_option_update", ...createModeConfig("plan") });
  expect(await requestEdit()).toBe("reject_once");
  await exchangeMessages("session/set_config_option", { sessionId: "s" }, createModeConfig("build"));
  expect(await requestEdit()).toBe("allow_once");
  update({ sessionUpdate: "current_mode_update", currentModeId: "yolo" });
  expect([
    await requestPermission(createShellRequest("npm publish")),
    await requestPermission(createShellRequest("rm -rf /")),
  ]).toEqual(["editor", "reject_once"]);
});

test("does not allow based on a mode announced in a chat message, and ignores defaultMode", async () => {
  const { requestPermission, update, environment } = await setUpProxy(
    { name: "gemini-cli" },
    { ...RULES, defaultMode: "plan" },
  );
  const requestEditAfterMessage = (text) => {
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    return requestPermission(createEditRequest(join(environment.project, "src/a")));
  };
  expect(await requestEditAfterMessage("hello")).toBe("allow_once");
  expect(await requestEditAfterMessage("[MODE_UPDATE] plan")).toBe("reject_once");
  expect(await requestEditAfterMessage("[MODE_UPDATE] default")).toBe("editor");
});

describe("with an approver", () => {
  test("uses the approver's answer without blocking other requests", async () => {
    const { requestPermission, sendPermissionRequest, environment } = await setUpProxy();
    const approverClient = await connectApprover(environment);
    const pendingRequest = sendPermissionRequest(createShellRequest("npm publish"));
    expect(await requestPermission(createShellRequest("make"))).toBe("allow_once");
    expect(await requestPermission(createRequest({ kind: "execute", title: "npm publish" }))).toBe("editor");
    await approverClient.answerPrompt(await approverClient.waitForPrompt(), "once");
    expect(await pendingRequest.waitForOutcome()).toBe("allow_once");
    expect(approverClient.added).toMatchObject([{ agent: "test-agent", project: environment.project }]);
  });

  test("forwards the request to the editor when the approver times out", async () => {
    const { requestPermission, environment } = await setUpProxy();
    environment.write(join(environment.home, ".permd/settings.json"), { approverTimeoutMs: 50 });
    await connectApprover(environment);
    expect(await requestPermission(createShellRequest("npm publish"))).toBe("editor");
  });

  test("cancels on session/cancel or $/cancel_request, and allows nothing after session/cancel until session/prompt", async () => {
    const { requestPermission, sendPermissionRequest, editor, agent, exchangeMessages, environment } =
      await setUpProxy();
    const approverClient = await connectApprover(environment);
    const [first, second] = [
      sendPermissionRequest(createShellRequest("npm publish")),
      sendPermissionRequest(createShellRequest("npm login")),
    ];
    await approverClient.waitForPrompt(1);
    agent.send({ method: "$/cancel_request", params: { requestId: first.id } });
    expect(await first.waitForOutcome()).toBe("cancelled");
    editor.send({ method: "session/cancel", params: { sessionId: "s" } });
    expect(await second.waitForOutcome()).toBe("cancelled");
    await waitUntil(() => approverClient.settled.length === 2);
    expect(agent.received.map(({ method }) => method)).toContain("session/cancel");
    expect(await requestPermission(createShellRequest("make"))).toBe("editor");
    await exchangeMessages("session/prompt", { sessionId: "s" }, {});
    expect(await requestPermission(createShellRequest("make"))).toBe("allow_once");
  });

  test("cancels its prompts and closes its sessions when the editor disconnects", async () => {
    const { sendPermissionRequest, proxy, environment } = await setUpProxyProcess();
    const approverClient = await connectApprover(environment);
    sendPermissionRequest(createShellRequest("npm publish"));
    await approverClient.waitForPrompt();
    proxy.stdin.end();
    expect((await proxy.done).code).toBe(0);
    await waitUntil(async () => (await approverClient.client.request("listSessions", {})).sessions.length === 0);
    expect(approverClient.settled).toMatchObject([{ outcome: "cancelled" }]);
  });
});

describe("when the daemon fails", () => {
  test("starts a new daemon", async () => {
    const { requestPermission, environment } = await setUpProxyProcess(createTestEnvironment());
    expect(await requestPermission(createShellRequest("make"))).toBe("allow_once");
    await environment.killDaemon();
    expect(await requestPermission(createShellRequest("rm x"))).toBe("reject_once");
  });

  test("forwards the request to the editor if no daemon can start", async () => {
    const environment = createTestEnvironment();
    const { requestPermission, proxy } = await startAcpSession(environment, {
      env: { PERMD_SOCKET: join(environment.write("file", ""), "permd.sock") },
    });
    expect(await requestPermission(createShellRequest("pwd"))).toBe("editor");
    await waitUntil(() => proxy.output.stderr.includes("could not be checked"));
  });

  test("replaces a daemon that hangs, and gets its verdict", async () => {
    const { requestPermission, environment } = await setUpProxyProcess(createTestEnvironment());
    const { pid } = await (await environment.connectClient()).request("status", {});
    process.kill(pid, "SIGSTOP");
    expect(await requestPermission(createShellRequest("pwd"))).toBe("allow_once");
  });
});

test("a patch that also adds a file is still checked against Read rules for the files it edits", async () => {
  const { requestPermission, environment } = await setUpProxy(undefined, {
    allow: ["Edit"],
    deny: ["Read(/private/**)"],
  });
  const createDiff = (path, oldText) => ({
    type: "diff",
    path: join(environment.project, path),
    oldText,
    newText: "b",
  });
  const requestPatch = (...content) => requestPermission(createRequest({ kind: "edit", content }));
  expect(await requestPatch(createDiff("private/a", "a"), createDiff("new", ""))).toBe("reject_once");
  expect(await requestPatch(createDiff("src/a", "a"), createDiff("new", ""))).toBe("allow_once");
});

test.each([
  ["qwen-code", "monitor"],
  ["qwen-code", "run_shell_command"],
  ["claude-agent-acp", "Bash"],
])("for %s's %s, cwd fields that the tool does not support are ignored", async (agent, name) => {
  const { requestPermission, environment } = await setUpProxy({ name: agent });
  for (const field of ["cwd", "workdir", "dir_path"])
    expect(
      await requestPermission(
        createShellRequest("cat private/a", { [field]: join(environment.project, "src") }, { name }),
      ),
    ).toBe("reject_once");
});
