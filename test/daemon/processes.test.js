import { once } from "node:events";
import { chmodSync, existsSync, lchownSync, mkdirSync, readdirSync, readlinkSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { acquireSocketPath, getSiblingPath } from "../../src/daemon/transport/socket-lock.ts";
import { getSocketIdentity, getSocketPath } from "../../src/files/socket.ts";
import { createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { collectMessages, frameMessage, serializeRequest } from "../support/wire.js";

const getFileMode = (path) => statSync(path).mode & 0o777;
const getStatus = async (environment, options) =>
  JSON.parse((await environment.runInProcess(["status", "--json"], options)).stdout);

async function startSocketServer(path, onConnection = (socket) => socket.destroy()) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const server = createServer(onConnection).listen(path);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server;
}

function startIncompatibleDaemon(environment, onShutdown) {
  return startSocketServer(environment.socket, (socket) =>
    socket
      .on("error", () => {})
      .on("data", (chunk) => {
        const { id, method } = JSON.parse(String(chunk).split("\r\n\r\n")[1]);
        const result = { version: "9.0.0", protocolVersion: 99, pid: process.pid };
        socket.write(frameMessage(JSON.stringify({ jsonrpc: "2.0", id, result })));
        if (method === "shutdown") socket.end(onShutdown);
      }),
  );
}

describe("one daemon per socket", () => {
  test("exactly one of several concurrently started daemons keeps running, also after kill -9", async () => {
    const environment = createTestEnvironment();
    for (let round = 0; round < 2; round++) {
      const daemons = Array.from({ length: 5 }, () => environment.start(["serve", "--on-demand"]));
      await waitUntil(() => daemons.filter(({ exitCode }) => exitCode === 0).length === 4);
      expect((await getStatus(environment)).pid).toBe(daemons.find(({ exitCode }) => exitCode === null).pid);
      await environment.killDaemon();
    }
  });

  test("exactly one concurrent process acquires a stale socket path, even with a stale takeover lock", async () => {
    const environment = createTestEnvironment();
    const getNeighborPath = (name) => join(dirname(environment.socket), name);
    for (const name of ["dead", "dead-claimant"]) {
      const server = await startSocketServer(getNeighborPath(name));
      await acquireSocketPath(
        getNeighborPath(name),
        name === "dead"
          ? environment.socket
          : getSiblingPath(environment.socket, getSocketIdentity(environment.socket)),
      );
      await once(server.close(), "close");
    }
    const socketPaths = Array.from({ length: 12 }, (_, index) => getNeighborPath(`rival${index}`));
    for (const name of socketPaths) await startSocketServer(name);
    const results = await Promise.all(socketPaths.map((name) => acquireSocketPath(name, environment.socket)));
    expect(results.filter(Boolean)).toHaveLength(1);
    expect(getSocketIdentity(environment.socket)).toBe(getSocketIdentity(socketPaths[results.indexOf(true)]));
    expect(readdirSync(dirname(environment.socket)).filter((name) => name.startsWith("."))).toEqual([]);
  });

  test("a second `serve` reports the running daemon, and fails if its --policy would be ignored", async () => {
    const environment = createTestEnvironment();
    await environment.connectClient();
    const policy = environment.write("policy.json", { permissions: { deny: ["Bash"] } });
    expect(await environment.run(["serve"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("already running"),
    });
    for (const flags of [[], ["--stdio"]]) {
      const { code, stderr } = await environment.run(["serve", ...flags, "--policy", policy]);
      expect([code, stderr]).toEqual([2, expect.stringContaining("without the policy")]);
    }
  });

  test("--policy persists across crashes for any client that restarts the daemon, until it is cleared", async () => {
    const environment = createTestEnvironment();
    await environment.run([
      "serve",
      "--stdio",
      "--policy",
      environment.write("p.json", { permissions: { deny: ["Bash(pwd)"] } }),
    ]);
    const getExitCodeAfterCrash = () =>
      environment.killDaemon().then(async () => (await environment.run(["check", "--", "pwd"])).code);
    expect([await getExitCodeAfterCrash(), await getExitCodeAfterCrash()]).toEqual([1, 1]);
    await environment.run(["stop", "--clear-policy"]);
    expect(await getExitCodeAfterCrash()).toBe(0);
  });

  test("a deleted socket is recreated, with the sessions intact", async () => {
    const environment = createTestEnvironment();
    const session = await environment.createSession({ deny: ["Bash(pwd)"] });
    rmSync(environment.socket);
    await waitUntil(() => existsSync(environment.socket));
    expect((await environment.run(["check", "--session", session.id, "--", "pwd"])).code).toBe(1);
  });

  test("a daemon whose socket directory is deleted serves its connected clients, then exits", async () => {
    const environment = createTestEnvironment();
    const daemon = environment.start(["serve"]);
    await waitUntil(() => daemon.output.stderr.includes("Listening"));
    const client = await environment.connectClient();
    rmSync(dirname(environment.socket), { recursive: true });
    expect((await client.request("status", {})).pid).toBe(daemon.pid);
    client.close();
    expect((await daemon.done).code).toBe(0);
  });

  test.each(["SIGTERM", "SIGINT", "stop"])("%s stops the daemon and removes its socket", async (stopMethod) => {
    const environment = createTestEnvironment();
    const daemon = environment.start(["serve"]);
    await waitUntil(() => daemon.output.stderr.includes("Listening"));
    await environment.createSession();
    if (stopMethod === "stop") expect((await environment.run(["stop"])).stdout).toContain(`pid ${daemon.pid}`);
    else daemon.kill(stopMethod);
    expect((await daemon.done).code).toBe(0);
    expect(readdirSync(dirname(environment.socket))).toEqual([]);
    expect(await environment.run(["status"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("not running"),
    });
  });

  test.runIf(process.platform === "linux")("a daemon started on demand inherits neither cwd nor stdout", async () => {
    const environment = createTestEnvironment();
    await environment.run(["check", "--", "pwd"]);
    const { pid } = await getStatus(environment);
    expect(["cwd", "fd/0", "fd/1"].map((name) => readlinkSync(`/proc/${pid}/${name}`))).toEqual([
      "/",
      "/dev/null",
      "/dev/null",
    ]);
  });
});

describe("the socket path", () => {
  test("is private by default, and depends only on the home directory", async () => {
    const environment = createTestEnvironment({ PERMD_SOCKET: undefined });
    await environment.run(["check", "--", "pwd"], {
      env: { XDG_RUNTIME_DIR: environment.root, TMPDIR: environment.root },
    });
    const { socket } = await getStatus(environment);
    expect(socket).toBe(join(environment.home, ".permd/run/permd.sock"));
    expect([getFileMode(dirname(socket)), getFileMode(socket)]).toEqual([0o700, 0o600]);
  });

  test("is short and distinct for each long home directory path", () => {
    const [first, second] = ["a", "b"].map((name) => getSocketPath({ HOME: `/${"deep/".repeat(30)}${name}` }));
    expect(first).toMatch(/^\/tmp\/permd-\d+\/\w{1,10}\.sock$/);
    expect(second).not.toBe(first);
  });

  test.each([
    ["a runtime directory that other users can access", { PERMD_SOCKET: undefined }, 0o755],
    ["a custom directory that other users can write to", {}, 0o777],
  ])("%s is rejected by both daemon and client", async (_, env, mode) => {
    const environment = createTestEnvironment(env);
    const directory = dirname(getSocketPath(environment.env));
    mkdirSync(directory, { recursive: true });
    chmodSync(directory, mode);
    for (const args of [["serve"], ["check", "--", "pwd"]]) {
      expect(await environment.run(args)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining(`chmod 700 ${directory}`),
      });
    }
  });

  test.runIf(process.getuid() === 0)("another user's socket is never connected to", async () => {
    const environment = createTestEnvironment();
    let connectionCount = 0;
    await startSocketServer(environment.socket, () => connectionCount++);
    lchownSync(environment.socket, 65534, 65534);
    const { code, stderr } = await environment.run(["check", "--", "pwd"]);
    expect([code, stderr, connectionCount]).toEqual([2, expect.stringContaining("another user"), 0]);
  });

  test("a path that is too long or is a regular file is rejected and not modified", async () => {
    const environment = createTestEnvironment();
    const getServeStderr = async (path) => (await environment.run(["serve"], { env: { PERMD_SOCKET: path } })).stderr;
    expect(await getServeStderr(join(environment.root, "s".repeat(110)))).toContain("too long");
    expect(await getServeStderr(environment.write("notes.txt", "mine"))).toContain("is not a socket");
    expect(environment.read("notes.txt")).toBe("mine");
  });
});

describe("serve --stdio", () => {
  const formatCreateSessionRequest = (environment) =>
    frameMessage(serializeRequest(1, "createSession", { cwd: environment.project }));

  test("relays to the shared daemon, and exits after stdin closes and replies are sent", async () => {
    const environment = createTestEnvironment();
    const { code, stdout } = await environment.run(["serve", "--stdio"], {
      input: formatCreateSessionRequest(environment),
    });
    const { sessionId } = JSON.parse(stdout.split("\r\n\r\n")[1]).result;
    expect(code).toBe(0);
    expect((await environment.run(["sessions"])).stdout).toContain(sessionId);
  });

  test("fails when the daemon exits, so that the editor restarts it", async () => {
    const environment = createTestEnvironment();
    const relay = environment.start(["serve", "--stdio"]);
    relay.stdin.write(formatCreateSessionRequest(environment));
    await collectMessages(relay.stdout).waitForReply(1);
    await environment.killDaemon();
    expect(await relay.done).toMatchObject({ code: 2, stderr: expect.stringContaining("has stopped") });
  });

  test("with --no-socket it runs a private daemon that applies --policy", async () => {
    const environment = createTestEnvironment();
    environment.write("policy.json", { permissions: { deny: ["Bash(pwd)"] } });
    const input = serializeRequest(1, "previewPermission", {
      session: { cwd: environment.project },
      ...createBashCall("pwd"),
    });
    const { code, stdout } = await environment.run(["serve", "--stdio", "--no-socket", "--policy", "policy.json"], {
      input,
    });
    expect([code, JSON.parse(stdout).result.reason.source.scope]).toEqual([0, "policy"]);
    expect(existsSync(environment.socket)).toBe(false);
  });

  test("passes --policy to the daemon that it starts, and rejects a missing file", async () => {
    const environment = createTestEnvironment();
    expect((await environment.run(["serve", "--stdio", "--policy", "policy.json"])).stderr).toContain("does not exist");
    environment.write("policy.json", { permissions: { deny: ["Bash(pwd)"] } });
    await environment.run(["serve", "--stdio", "--policy", "policy.json"]);
    expect((await environment.run(["check", "--", "pwd"])).code).toBe(1);
  });

  test("with an incompatible daemon running it warns and runs a private one; `check` fails, `stop` works", async () => {
    const environment = createTestEnvironment();
    let wasStopped = false;
    await startIncompatibleDaemon(environment, () => (wasStopped = true));
    const { stdout, stderr } = await environment.run(["serve", "--stdio"], {
      input: formatCreateSessionRequest(environment),
    });
    expect(stdout).toContain("sessionId");
    expect(stderr).toMatch(/protocol version 99.*private daemon/);
    expect(await environment.run(["check", "--", "pwd"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/permd stop/),
    });
    await environment.run(["stop"]);
    expect(wasStopped).toBe(true);
  });
});
