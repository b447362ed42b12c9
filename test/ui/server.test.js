import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startConsole, waitForApproverCount } from "../support/console.js";
import { CLI_PATH, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

function sendRequest(ui, path, { method = "POST", headers, body } = {}) {
  return new Promise((resolve, reject) => {
    const outgoing = request(`${ui.origin}${path}`, { method, headers, agent: false }, resolve).on("error", reject);
    onTestFinished(() => outgoing.destroy());
    outgoing.end(body);
  });
}

const createAuthHeaders = (ui, page = "a") => ({ authorization: `Bearer ${ui.token}`, "permd-page": page });

/** Simulates a console page without a browser: opens its event stream and returns request helpers. */
async function openPage(ui, name = "a") {
  const headers = createAuthHeaders(ui, name);
  const stream = await sendRequest(ui, "/api/events", { headers });
  const received = [];
  createInterface({ input: stream })
    .on("line", (line) => received.push(JSON.parse(line)))
    .on("error", () => {});
  const waitForNotification = (method) => waitUntil(() => received.find((message) => message.method === method));
  await waitForNotification("console/connected");
  let lastId = 0;
  async function callMethod(method, params = {}) {
    const id = ++lastId;
    await sendRequest(ui, "/api/send", { headers, body: JSON.stringify({ id, method, params }) });
    return waitUntil(() => received.find((message) => message.id === id));
  }
  return { callMethod, waitForNotification, close: () => stream.destroy() };
}

test("data and actions need the token, and the console's own Host and Origin", async () => {
  const ui = await startConsole(createSharedEnvironment());
  expect(ui.address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{43}$/);
  await openPage(ui);
  const body = JSON.stringify({ id: 1, method: "listSessions" });
  const getStatusCode = async (path, headers) => (await sendRequest(ui, path, { headers, body })).statusCode;
  for (const path of ["/api/events", "/api/send"]) {
    expect(await getStatusCode(path, { "permd-page": "a" })).toBe(401);
    expect(await getStatusCode(`${path}?token=${ui.token}`, { "permd-page": "a" })).toBe(401);
    expect(await getStatusCode(path, { ...createAuthHeaders(ui), authorization: `Bearer ${ui.token.slice(1)}` })).toBe(
      401,
    );
    for (const origin of ["https://example.com", "null", "http://127.0.0.1:1", `${ui.origin}.example.com`]) {
      expect(await getStatusCode(path, { ...createAuthHeaders(ui), origin })).toBe(403);
    }
    expect(await getStatusCode(path, { ...createAuthHeaders(ui), host: `example.com:${ui.port}` })).toBe(403);
  }
  expect(await getStatusCode("/api/send", { ...createAuthHeaders(ui), origin: ui.origin })).toBe(204);
  expect(ui.child.output.stderr).not.toContain(ui.token);
});

test("the page has a strict Content-Security-Policy, and no other file is served", async () => {
  const ui = await startConsole(createSharedEnvironment());
  const response = await sendRequest(ui, "/", { method: "GET" });
  const policy = response.headers["content-security-policy"];
  expect(policy).toMatch(/^default-src 'none'.*frame-ancestors 'none'$/);
  expect(policy).not.toMatch(/unsafe|\*|http/);
  expect(response.headers["referrer-policy"]).toBe("no-referrer");
  expect(await text(response)).not.toMatch(new RegExp(`//|${ui.token}`));
  expect(
    (await sendRequest(ui, "/%2e%2e/permd.cjs", { method: "GET", headers: createAuthHeaders(ui) })).statusCode,
  ).toBe(404);
  expect((await sendRequest(ui, "/", { method: "GET", headers: { host: "example.com" } })).statusCode).toBe(403);
});

test("invalid bodies and excess pages are rejected, and the server keeps running", async () => {
  const ui = await startConsole(createSharedEnvironment());
  const page = await openPage(ui);
  const getStatusCode = async (body, headers) =>
    (await sendRequest(ui, "/api/send", { headers: { ...createAuthHeaders(ui), ...headers }, body })).statusCode;
  expect(await getStatusCode("{")).toBe(400);
  expect(await getStatusCode("null")).toBe(204);
  expect(await getStatusCode("", { "content-length": 2 ** 20 + 1 })).toBe(413);
  expect(await getStatusCode("{}", { "transfer-encoding": "chunked" })).toBe(411);
  for (const name of "bcde") await openPage(ui, name);
  expect((await sendRequest(ui, "/api/events", { headers: createAuthHeaders(ui, "f") })).statusCode).toBe(429);
  expect((await page.callMethod("createSession", null)).error).toBeDefined();
  expect((await page.callMethod("listSessions")).result).toEqual({ sessions: [] });
});

test("only the console's methods reach the daemon", async () => {
  const page = await openPage(await startConsole(createSharedEnvironment()));
  for (const method of ["shutdown", "wrapCommand", "checkPermission", "closeSession", "constructor"]) {
    expect((await page.callMethod(method)).error.code).toBe(-32601);
  }
});

test("closing a page removes its approver and sessions, but never an agent's session", async () => {
  const environment = createSharedEnvironment();
  const ui = await startConsole(environment);
  const client = await environment.connectClient();
  const { sessionId } = await client.request("createSession", { cwd: environment.project, key: "agent" });
  await waitForApproverCount(client, 0);
  const page = await openPage(ui);
  await page.callMethod("registerApprover");
  await page.callMethod("createSession", { cwd: environment.project, key: "agent" });
  await waitForApproverCount(client, 1);
  page.close();
  await waitForApproverCount(client, 0);
  expect((await client.request("listSessions", {})).sessions).toMatchObject([{ sessionId }]);
});

test("a page does not start a daemon that was stopped", async () => {
  const environment = createTestEnvironment();
  const page = await openPage(await startConsole(environment));
  await environment.run(["stop"]);
  await page.waitForNotification("console/disconnected");
  expect((await page.callMethod("listSessions")).error.code).toBe(1100);
  expect(existsSync(environment.socket)).toBe(false);
});

test("the browser receives a private file path instead of the token, and Ctrl+C removes the file", async () => {
  const environment = createSharedEnvironment();
  const argumentsFile = join(environment.root, "arguments");
  const browser = environment.write("../browser", `#!/bin/sh\necho "$@" > ${argumentsFile}\n`);
  chmodSync(browser, 0o755);
  const ui = await startConsole(environment, [], { env: { BROWSER: browser } });
  const file = await waitUntil(() => existsSync(argumentsFile) && readFileSync(argumentsFile, "utf8").trim());
  expect(file).not.toContain(ui.token);
  expect(readFileSync(file, "utf8")).toContain(ui.address);
  expect([file, dirname(file)].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
  await openPage(ui);
  ui.child.kill("SIGINT");
  expect((await ui.child.done).code).toBe(0);
  expect(existsSync(file)).toBe(false);
});

test("a port that is in use or invalid gets a clear error", async () => {
  const environment = createSharedEnvironment();
  const { port } = await startConsole(environment);
  const createFailureMatcher = (pattern) => ({ code: 2, stderr: expect.stringMatching(pattern) });
  expect(await environment.run(["ui", "--no-open", "--port", port])).toMatchObject(createFailureMatcher(/is in use/));
  expect(await environment.run(["ui", "--no-open", "--port", "http"])).toMatchObject(
    createFailureMatcher(/must be a number/),
  );
});

test("the daemon, the hook and permd check load no console code", () => {
  const hasConsoleCode = (name) => readFileSync(join(dirname(CLI_PATH), name), "utf8").includes("console/connected");
  const bundles = ["permd.cjs", "cli.cjs", "daemon.cjs", "console-server.cjs"];
  expect(bundles.filter(hasConsoleCode)).toEqual(["console-server.cjs"]);
});
