// Checks sample commands while a new daemon is idle, so that V8 has optimised the code before an agent needs it.
// The checks go to a second server in this process, with a temporary home, so the user's log and sessions are
// unaffected.
import { mkdtempDisposableSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import type { Requester } from "../../../protocol/requester.ts";
import { getSocketPath } from "../../files/socket.ts";
import { Server } from "../server.ts";
import { generateWarmUpCommands } from "./commands.ts";
import { createSessionParams, createWarmUpProject } from "./project.ts";

/** The warm-up ends once the process has used this much CPU time, which includes its work for clients. */
const MAX_CPU_MS = 6000;
/** On a fast machine, this limit ends the warm-up before `MAX_CPU_MS` does. */
const SESSION_COUNT = 200;
const CHECKS_PER_SESSION = 100;
/** How long after a client's request the warm-up waits. */
const IDLE_PERIOD_MS = 1000;
/** One in this many checks also uses the socket: the transport needs fewer samples, and doubles a sample's cost. */
const CHECKS_PER_REQUEST = 3;

type CreateClient = (socket: Socket) => Requester;

function hasCpuTimeLeft(): boolean {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000 < MAX_CPU_MS;
}

async function waitUntilIdle(server: Server): Promise<void> {
  while (server.idleTimeMs < IDLE_PERIOD_MS) await sleep(IDLE_PERIOD_MS - server.idleTimeMs, undefined, { ref: false });
}

async function checkSampleCommands(userServer: Server, home: string, createClient: CreateClient): Promise<void> {
  const env = { HOME: home };
  const sampleServer = await Server.startShared({ env });
  if (!sampleServer) return;
  const socket = connect(getSocketPath(env));
  const client = createClient(socket);
  try {
    const project = createWarmUpProject(home);
    const commands = generateWarmUpCommands(project);
    for (let sessionIndex = 0; sessionIndex < SESSION_COUNT && hasCpuTimeLeft(); sessionIndex++) {
      const { sessionId } = await client.request("createSession", createSessionParams(project, sessionIndex));
      for (let index = 0; index < CHECKS_PER_SESSION; index++) {
        const call = { toolName: "Bash", input: { command: commands.next().value } };
        const verdict = await sampleServer.evaluateCall(sessionId, call);
        // A check that may lose data would start git for a checkpoint.
        if (index % CHECKS_PER_REQUEST > 0 || verdict.dataLoss) continue;
        await client.request("checkPermission", { sessionId, ...call });
        await waitUntilIdle(userServer);
      }
      await client.request("closeSession", { sessionId });
    }
  } finally {
    socket.destroy();
    sampleServer.stop();
    await sampleServer.stopped;
  }
}

/**
 * In an idle process, V8's memory reducer collects the hidden classes of short-lived objects, and discards all code
 * that was optimised for them. Call this before the reducer first runs, but after the first response: Node does not use
 * cached bytecode once a flag has changed.
 */
function disableMemoryReducer(): void {
  setFlagsFromString("--memory-reducer-gc-count=0");
}

export async function warmUpWhenIdle(server: Server, createClient: CreateClient): Promise<void> {
  await sleep(IDLE_PERIOD_MS, undefined, { ref: false });
  disableMemoryReducer();
  await waitUntilIdle(server);
  if (!hasCpuTimeLeft()) return;
  try {
    using home = mkdtempDisposableSync(join(tmpdir(), "permd-warm-up-"));
    process.once("exit", () => home.remove());
    await checkSampleCommands(server, home.path, createClient);
  } catch {
    // For example, the temporary directory is full. Checks are only slower.
  }
}
