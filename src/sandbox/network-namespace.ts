// A session's private network: one loopback that all its confined commands join, with a listener for the proxy.
// A short-lived process creates the namespace and sends the listener to the daemon, whose descriptors keep both open.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { createServer, Server } from "node:net";
import { text } from "node:stream/consumers";
import { explainStartFailure, requireProgram } from "./programs.ts";

const START_TIMEOUT_MS = 20_000;
const LISTENER_SCRIPT = `
const server = require("node:net").createServer().listen(0, "127.0.0.1", () => process.send(process.pid, server));
process.on("disconnect", () => process.exit());`;

export interface SandboxNetwork {
  /** Accepts the connections that commands make to the proxy's port. */
  listener: Server;
  /** The command prefix that joins the network. */
  joinArguments: string[];
  close(): void;
}

export async function createSandboxNetwork(): Promise<SandboxNetwork> {
  if (process.platform === "linux") return createNetworkNamespace();
  const listener = createServer().listen(0, "127.0.0.1").unref();
  await once(listener, "listening");
  return { listener, joinArguments: [], close: () => listener.close() };
}

async function createNetworkNamespace(): Promise<SandboxNetwork> {
  const nsenter = requireProgram("nsenter");
  const args = ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/", process.execPath, "-e", LISTENER_SCRIPT];
  const child = spawn(requireProgram("bwrap"), args, {
    cwd: "/",
    env: {},
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    timeout: START_TIMEOUT_MS,
  });
  const errorOutput = child.stderr ? text(child.stderr) : Promise.resolve("");
  const [processId, listener] = await Promise.race([once(child, "message"), errorOutput.then(() => [])]);
  if (!(listener instanceof Server)) throw new Error(explainStartFailure(await errorOutput));
  try {
    const [userFd, networkFd] = ["user", "net"].map((name) => openSync(`/proc/${processId}/ns/${name}`, "r"));
    const fdDirectory = `/proc/${process.pid}/fd`;
    return {
      listener: listener.unref(),
      joinArguments: [
        nsenter,
        "--preserve-credentials",
        `--user=${fdDirectory}/${userFd}`,
        `--net=${fdDirectory}/${networkFd}`,
        "--",
      ],
      close() {
        listener.close();
        for (const fd of [userFd, networkFd]) if (fd !== undefined) closeSync(fd);
      },
    };
  } finally {
    child.disconnect();
  }
}

export function getListenerPort(listener: Server): number {
  const address = listener.address();
  if (typeof address !== "object" || !address) throw new Error("the listener has no TCP port");
  return address.port;
}
