// Runs the built permd in a temporary home directory. Everything started through these helpers is stopped when the test
// ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { findDaemon } from "../../src/client/open.ts";
import { tryOrUndefined } from "../../src/files/symlinks.ts";
import { runCliInProcess } from "./in-process-cli.js";
import { rejectUnknownOptions } from "./options.js";
import { requirePrograms } from "./require-programs.js";

export const CLI_PATH = fileURLToPath(new URL("../../dist/permd.cjs", import.meta.url));

/** Polls `condition` until it returns a truthy value, and returns that value. */
export const waitUntil = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 });

export const createBashCall = (command, extraFields) => ({ toolName: "Bash", input: { command }, ...extraFields });

export const createRootDirectory = () => realpathSync(mkdtempSync(join(tmpdir(), "permd-")));

export const createVariables = (home, socket) => ({
  PATH: process.env.PATH,
  LANG: "C.UTF-8",
  HOME: home,
  PERMD_SOCKET: socket,
  PERMD_WARM_UP: "0",
});

/**
 * Creates a home directory and a git project, with their own daemon that starts on demand. Call it inside a test. Unless
 * the test depends on a new daemon, `createSharedEnvironment` is several times cheaper.
 */
export function createTestEnvironment(extraEnv = {}) {
  const root = createRootDirectory();
  const home = join(root, "home");
  mkdirSync(home);
  const env = { ...createVariables(home, join(root, "run/permd.sock")), ...extraEnv };
  return buildEnvironment({ root, home, socket: join(root, "run/permd.sock"), env });
}

async function killProcessGroup(child) {
  tryOrUndefined(() => process.kill(-child.pid, "SIGKILL"));
  if (child.exitCode === null && child.signalCode === null) await once(child, "exit");
}

/**
 * A client does not wait for the daemon that it has started if another one answers first. That daemon could take the
 * socket after the test has ended. Does nothing without /proc.
 */
function killOnDemandDaemons(home) {
  for (const pid of (tryOrUndefined(() => readdirSync("/proc")) ?? []).filter(Number)) {
    const hasEntry = (file, entry) => readFileSync(`/proc/${pid}/${file}`, "utf8").split("\0").includes(entry);
    tryOrUndefined(() => {
      if (hasEntry("cmdline", "--on-demand") && hasEntry("environ", `HOME=${home}`)) process.kill(pid, "SIGKILL");
    });
  }
}

/** Creates a git project in `root`. When the test ends, `releaseDaemon` runs instead of a kill of the daemon. */
export function buildEnvironment({ root, home, socket, env, releaseDaemon }) {
  const project = join(root, "project");
  const cleanups = new Set();

  /** Writes `content` (as JSON, unless it is a string) to `path`, which is relative to the project. */
  function writeProjectFile(path, content) {
    const file = resolve(project, path.replace(/^\.\.\/home\//, `${home}/`));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
    return file;
  }

  /** Starts a program. `output` accumulates while it runs, and `done` resolves to `{ code, stdout, stderr }`. */
  function spawnProgram(program, args, options = {}) {
    requirePrograms(program);
    // A descendant that outlived the test could reach a reused daemon, so the whole process group is killed.
    const detached = releaseDaemon !== undefined;
    const child = spawn(program, args, { cwd: project, detached, ...options, env: { ...env, ...options.env } });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (chunk) => (output[name] += chunk));
    child.stdin.on("error", () => {});
    const done = new Promise((resolve, reject) =>
      child.on("error", reject).on("close", (code) => resolve({ code, ...output })),
    );
    const killProcess = () => (detached ? killProcessGroup(child) : child.kill("SIGKILL"));
    cleanups.add(killProcess);
    // Its process id may be reused from then on.
    child.on("close", () => cleanups.delete(killProcess));
    return Object.assign(child, { output, done });
  }

  const startPermd = (args, options) => spawnProgram(process.execPath, [CLI_PATH, ...args], options);

  /** Runs `permd` until it exits. Options: `cwd`, `env`, `input`. */
  function runPermd(args, { input, ...options } = {}) {
    const child = startPermd(args, options);
    child.stdin.end(input);
    return child.done;
  }

  /** Like `runPermd` without starting Node, for a test of what a command does. Options: `cwd`, `env`. */
  function runInProcess(args, { cwd = project, env: extraEnv, ...unknownOptions } = {}) {
    rejectUnknownOptions(unknownOptions);
    return runCliInProcess([CLI_PATH, ...args], { cwd, env: { ...env, ...extraEnv } });
  }

  async function connectClient(options) {
    const newClient = await connect({ env, ...options });
    cleanups.add(() => newClient.close());
    return newClient;
  }

  /** Sends SIGKILL to the daemon, if one is running. */
  async function killDaemon() {
    const daemon = await findDaemon(env).catch(() => undefined);
    if (!daemon || daemon.status.pid === process.pid) return daemon?.connection.close();
    process.kill(daemon.status.pid, "SIGKILL");
    await daemon.connection.closed;
  }

  writeProjectFile(".git/HEAD", "ref: refs/heads/main\n");
  for (const directory of ["objects", "refs"]) mkdirSync(join(project, ".git", directory));
  onTestFinished(async ({ task }) => {
    await Promise.all(cleanups.values().map((cleanup) => cleanup()));
    await (releaseDaemon ? releaseDaemon(task) : killDaemon());
    if (!releaseDaemon) killOnDemandDaemons(home);
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  const auditFile = join(home, ".permd/log/audit.jsonl");
  return {
    root,
    home,
    project,
    socket,
    env,
    auditFile,
    write: writeProjectFile,
    spawnProgram,
    start: startPermd,
    run: runPermd,
    runInProcess,
    connectClient,
    killDaemon,
    read: (path) => readFileSync(resolve(project, path), "utf8"),
    /** Creates a session in the project, on a new client. */
    createSession: async (options) => (await connectClient()).createSession({ cwd: project, ...options }),
    readAuditLog: () =>
      readFileSync(auditFile, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}

/** Returns an array that collects the params of each `event` notification that `client` receives. */
export function collectNotifications(client, event) {
  const received = [];
  client.on(event, (params) => received.push(params));
  return received;
}

/** Connects an approver. `added` and `settled` collect its `promptAdded` and `promptSettled` notifications. */
export async function connectApprover(environment, params) {
  const client = await environment.connectClient();
  const [added, settled] = [collectNotifications(client, "promptAdded"), collectNotifications(client, "promptSettled")];
  await client.registerApprover(params);
  const answerPrompt = ({ sessionId, requestId, verdict }, optionId, overrides) => {
    const decision = { ...verdict.options.find(({ id }) => id === optionId).decision, ...overrides };
    return client.request("applyDecision", { sessionId, requestId, decision });
  };
  return { client, added, settled, answerPrompt, waitForPrompt: (index = 0) => waitUntil(() => added[index]) };
}
