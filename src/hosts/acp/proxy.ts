// Runs an agent behind the relay. To the editor this process behaves as the agent: same stderr, signals and exit
// status.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { Client } from "../../client/client.ts";
import { Relay } from "./relay.ts";

const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const IDLE_CHECK_INTERVAL_MS = 500;
const SHUTDOWN_TIMEOUT_MS = 1000;

export interface ExitStatus {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** Resolves when the agent has exited and all its output has been written to the editor. */
export async function runProxy(
  program: string,
  args: string[],
  logMessage: (message: string) => void,
): Promise<ExitStatus> {
  const agent = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const agentExited = forwardSignals(agent);
  await once(agent, "spawn").catch((error: unknown) => {
    throw new Error(`The agent could not be started: ${getErrorMessage(error)}`);
  });

  const client = new Client();
  let hasDaemon = true;
  client.on("disconnected", () => (hasDaemon = false));
  client.on("reconnected", () => (hasDaemon = true));
  const relay = new Relay(client, { editor: process.stdout, agent: agent.stdin }, logMessage);
  agent.stdin.on("error", () => {});
  process.stderr.on("error", () => {});
  // When the editor disconnects, close the agent's pipes, as would happen without the proxy.
  const editorDisconnected = new Promise((resolve) => process.stdout.on("error", resolve)).then(() => {
    agent.stdout.destroy();
    agent.stdin.end();
  });
  void relay.relayEditorMessages(process.stdin);
  const outputFlushed = relay.relayAgentMessages(agent.stdout).then(closeStdout);

  const exitStatus = await agentExited;
  destroyWhenIdle(agent.stdout);
  await Promise.race([outputFlushed, editorDisconnected]);
  // Closing the sessions would start a daemon that the user has stopped.
  if (hasDaemon) await Promise.race([relay.close(), delay(SHUTDOWN_TIMEOUT_MS)]);
  client.close();
  return exitStatus;
}

function closeStdout(): Promise<void> {
  return new Promise((resolve) => process.stdout.end(() => resolve()));
}

/** Forwards signals to `agent` until it exits, then resolves to its exit status. */
function forwardSignals(agent: ChildProcess): Promise<ExitStatus> {
  const forwardSignal = (signal: NodeJS.Signals) => agent.kill(signal);
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forwardSignal);
  return new Promise((resolve) =>
    agent.once("exit", (code, signal) => {
      for (const forwardedSignal of FORWARDED_SIGNALS) process.off(forwardedSignal, forwardSignal);
      resolve({ code, signal });
    }),
  );
}

/** Destroys `output` once it is idle, because an orphaned child of the agent may keep the pipe open indefinitely. */
function destroyWhenIdle(output: Readable): void {
  let isIdle = false;
  output.on("data", () => (isIdle = false));
  setInterval(() => {
    if (isIdle && output.readableLength === 0) output.destroy();
    isIdle = output.readableLength === 0;
  }, IDLE_CHECK_INTERVAL_MS).unref();
}
