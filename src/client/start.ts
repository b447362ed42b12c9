// Starts the daemon in the background. Clients may do so concurrently: all but one of the daemons exit.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { ErrorCode, PermdError } from "../../protocol/wire/errors.ts";
import { selectInheritedVariables } from "../files/daemon-environment.ts";
import {
  type Environment,
  getHomeDirectory,
  getSocketIdentity,
  getSocketPath,
  prepareSocketDirectory,
} from "../files/socket.ts";

const START_TIMEOUT_MS = 30_000;
/** Shorter than a hook's timeout for starting a daemon, so that the old daemon can still answer the call. */
const SUCCESSOR_TIMEOUT_MS = 15_000;
const POLL_INTERVAL_MS = 3;
/**
 * A new daemon exits if another is running. The other daemon may stop before this client connects, so spawn again after
 * this delay.
 */
const RESPAWN_DELAY_MS = 1000;

interface StartOptions {
  env: Environment;
  command: readonly string[] | undefined;
  serveArguments: string[];
}

/** Returns the argv that runs this package's bin. */
export function getPermdCommand(): string[] {
  return [process.execPath, createRequire(import.meta.url).resolve("permd/bin")];
}

/** Starts a daemon, polls `tryConnect`, and returns its first truthy result. */
export async function startDaemon<Daemon>(
  options: StartOptions,
  tryConnect: () => Promise<Daemon | undefined>,
): Promise<Daemon> {
  prepareSocketDirectory(options.env);
  let child = spawnDaemon(options);
  const deadline = performance.now() + START_TIMEOUT_MS;
  const socketPath = getSocketPath(options.env);
  try {
    while (performance.now() < deadline) {
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
      // `tryConnect` costs several times as much CPU time as `existsSync`.
      const daemon = existsSync(socketPath) ? await tryConnect() : undefined;
      if (daemon) return daemon;
      if (child.failure !== undefined) break;
      if (performance.now() > child.exitedAt + RESPAWN_DELAY_MS) child = spawnDaemon(options);
    }
  } finally {
    child.closeStderr();
  }
  const cause = child.failure ?? `no answer in ${START_TIMEOUT_MS / 1000} s`;
  throw new PermdError(ErrorCode.unavailable, `The daemon could not be started: ${cause}`);
}

/**
 * Starts a daemon that takes over the socket with `socketIdentity`. Resolves when the takeover succeeds or fails. After
 * a failure, the old daemon keeps running.
 */
export async function startSuccessor(options: StartOptions, socketIdentity: string): Promise<void> {
  const deadline = performance.now() + SUCCESSOR_TIMEOUT_MS;
  const child = spawnDaemon(options);
  const isStarting = () => child.failure === undefined && performance.now() < Math.min(deadline, child.exitedAt);
  while (isStarting() && getSocketIdentity(getSocketPath(options.env)) === socketIdentity)
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  child.closeStderr();
}

function spawnDaemon({ env, command = getPermdCommand(), serveArguments }: StartOptions) {
  const [program = "permd", ...programArguments] = command;
  const child = spawn(program, [...programArguments, "serve", "--on-demand", ...serveArguments], {
    cwd: "/",
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
    env: {
      ...selectInheritedVariables(env),
      // Used only to find `program`: the daemon resets its PATH.
      PATH: env.PATH,
      HOME: getHomeDirectory(env),
      PERMD_SOCKET: env.PERMD_SOCKET && getSocketPath(env),
      // In an Electron host, `execPath` is the application.
      ELECTRON_RUN_AS_NODE: process.versions.electron && "1",
    },
  });
  child.unref();
  const state = {
    failure: undefined as string | undefined,
    exitedAt: Number.POSITIVE_INFINITY,
    closeStderr: () => child.stderr.destroy(),
  };
  let stderrText = "";
  child.stderr.on("data", (chunk) => (stderrText += chunk));
  child.on("error", (error) => (state.failure = error.message));
  child.on("close", (code, signal) => {
    if (code === 0 || signal) state.exitedAt = performance.now();
    else state.failure ??= stderrText.trim().replace(/^permd: /, "") || `exit code ${code}`;
  });
  return state;
}
