// Assembles the daemon and runs it in this process. This is the only CLI module that imports the daemon.
import { appendFileSync } from "node:fs";
import { join } from "node:path";

import { Connection } from "../client/connection.ts";
import { HungDaemonError } from "../client/hung-daemon.ts";
import { type DaemonConnection, findDaemon, shouldReplaceDaemon } from "../client/open.ts";
import { warmUpWhenIdle } from "../daemon/warm-up/warm-up.ts";
import { getLogDirectory } from "../files/audit-file.ts";
import { Server } from "../daemon/server.ts";
import {
  DAEMON_PATH,
  findSocketHome,
  hasUserConfiguration,
  selectInheritedVariables,
} from "../files/daemon-environment.ts";
import { isProcessConfined } from "../files/processes.ts";
import { readRecord, writeRecord } from "../files/socket-records.ts";
import { getHomeDirectory, getSocketPath } from "../files/socket.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { createHookService } from "../hosts/hook/http.ts";
import { ignoreStderrErrors, printError } from "./output.ts";
import { exportSessions, importSessions, drainPredecessor } from "./replace-daemon.ts";
import { runProgram } from "./run-program.ts";

interface RunOptions {
  policyFile?: string | undefined;
  /** Serve stdin and stdout, not the socket. */
  isPrivate: boolean;
  /** A client has started this daemon. */
  isOnDemand: boolean;
  onStarted?: (server: Server) => void;
}

/** Runs `permd serve --on-demand` without loading the CLI's bundle, because a client is waiting for the start. */
export function runOnDemandDaemon(): void {
  void runProgram(() => {
    ignoreStderrErrors();
    return runDaemon({ isPrivate: false, isOnDemand: true });
  });
}

/** Exits the process when the daemon stops. Returns only if another daemon owns the socket. */
export async function runDaemon({ policyFile: givenPolicyFile, isPrivate, isOnDemand, onStarted }: RunOptions) {
  // Files that the daemon saves must be accessible to their owner, and writable by nobody else.
  process.umask((process.umask(0o077) & 0o077) | 0o022);
  if (isOnDemand) resetEnvironment();
  const socketPath = getSocketPath();
  const predecessor = isPrivate ? undefined : await findPredecessor();
  // A client that restarts the daemon does not know the previous daemon's policy file, so use the recorded one.
  const recordedPolicyFile = isOnDemand && !givenPolicyFile ? readRecordedPolicy(socketPath) : undefined;
  const policyFile = givenPolicyFile ?? recordedPolicyFile;
  const isConfined = isOnDemand && isProcessConfined("self");
  const sessions = predecessor ? await exportSessions(predecessor) : [];
  const replacedIdentity = predecessor?.socketIdentity;
  const serveHttp = createHookService(isConfined);
  const options = { env: process.env, policyFile, isConfined, replacedIdentity, serveHttp };
  const server = isPrivate
    ? await Server.startPrivate(options, process.stdin, process.stdout)
    : await Server.startShared(options);
  if (!server) return predecessor?.connection.close();
  await importSessions(server.client, sessions);
  if (predecessor) void drainPredecessor(predecessor, server.client);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => server.stop());
  process.on("uncaughtExceptionMonitor", recordCrash);
  if (!isPrivate) {
    if (!recordedPolicyFile) writeRecord(socketPath, "policy", policyFile);
    recordHome(socketPath);
    if (!isOnDemand) printError(`Listening at ${socketPath} (pid ${process.pid}).`);
  }
  onStarted?.(server);
  if (process.env.PERMD_WARM_UP !== "0") void warmUpWhenIdle(server, (socket) => new Connection(socket));
  await server.stopped;
  process.exit(0);
}

/** Removes the environment variables that the daemon has inherited from the client that started it. */
function resetEnvironment(): void {
  const { env } = process;
  const { PERMD_SOCKET, ELECTRON_RUN_AS_NODE } = env;
  const HOME = PERMD_SOCKET ? findSocketHome(getSocketPath(), env) : getHomeDirectory(env);
  const variables = { ...selectInheritedVariables(env), HOME, PATH: DAEMON_PATH, PERMD_SOCKET, ELECTRON_RUN_AS_NODE };
  for (const name of Object.keys(env)) delete env[name];
  for (const [name, value] of Object.entries(variables)) if (value) env[name] = value;
}

/** Returns the running daemon if this one should replace it. Terminates a hung daemon. */
async function findPredecessor(): Promise<DaemonConnection | undefined> {
  const daemon = await findDaemon().catch((error: unknown) => {
    if (error instanceof HungDaemonError) error.terminateDaemon();
  });
  if (daemon && shouldReplaceDaemon(daemon.status)) return daemon;
  daemon?.connection.close();
  return undefined;
}

function readRecordedPolicy(socketPath: string): string | undefined {
  const policyFile = readRecord(socketPath, "policy");
  if (policyFile === undefined || policyFile.startsWith("/")) return policyFile;
  throw new Error(
    `${socketPath}.policy is not a valid record of the last daemon's policy file. \`permd stop --clear-policy\` clears it.`,
  );
}

function recordHome(socketPath: string): void {
  const home = getHomeDirectory(process.env);
  const isHomeNew = process.env.PERMD_SOCKET && readRecord(socketPath, "home") !== home;
  if (isHomeNew && hasUserConfiguration(home)) tryOrUndefined(() => writeRecord(socketPath, "home", home));
}

/** Appends the stack frames of `error` to crash.log, because nothing reads a background daemon's stderr. */
function recordCrash(error: Error): void {
  const frames = error.stack?.split("\n").filter((line) => line.startsWith("    at ")) ?? [];
  const report = `${new Date().toISOString()} ${error.name}\n${frames.join("\n")}\n`;
  try {
    appendFileSync(join(getLogDirectory(getHomeDirectory(process.env)), "crash.log"), report, { mode: 0o600 });
  } catch {
    // The crash itself is still reported on stderr.
  }
}
