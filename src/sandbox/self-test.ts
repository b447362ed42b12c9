// Verifies on this machine that the sandbox starts, and blocks a read, a write and a connection.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { resolveRealPath } from "../files/paths.ts";
import { SYSTEM_DIRECTORIES } from "../policy/sandbox/locations.ts";
import type { Mount, MountPlan } from "./mount-plan.ts";
import { createSandboxNetwork, getListenerPort, type SandboxNetwork } from "./network-namespace.ts";
import { buildCommandLine, type PlatformFeatures } from "./platform.ts";
import { explainStartFailure, requireProgram } from "./programs.ts";

const PROBE_TIMEOUT_MS = 20_000;
const PROBE_SCRIPT = `exec 2>/dev/null
echo probe > allowed && echo started
read -r line < hidden && echo "a read"
echo probe > read-only/file && echo "a write"
echo probe > cache/file
: <> "/dev/tcp/127.0.0.1/$1" && echo "a connection"`;

/** Rejects with an error that says why the sandbox cannot be used. */
export async function runSelfTest(): Promise<PlatformFeatures> {
  using temporaryDirectory = mkdtempDisposableSync("/tmp/permd-self-test-");
  const directory = resolveRealPath(temporaryDirectory.path);
  for (const name of ["read-only", "cache"]) mkdirSync(`${directory}/${name}`);
  writeFileSync(`${directory}/hidden`, "probe\n");
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  let network: SandboxNetwork | undefined;
  try {
    await once(server, "listening");
    network = await createSandboxNetwork();
    const options = { directory, port: getListenerPort(server), network };
    return await runProbe(options, { supportsOverlay: true }).catch(() =>
      runProbe(options, { supportsOverlay: false }),
    );
  } finally {
    network?.close();
    server.close();
  }
}

async function runProbe(
  { directory, port, network }: { directory: string; port: number; network: SandboxNetwork },
  features: PlatformFeatures,
): Promise<PlatformFeatures> {
  const createMount = (path: string, access: Mount["access"], isDirectory = true): Mount => ({
    path,
    access,
    isDirectory,
  });
  const plan: MountPlan = {
    defaultAccess: "none",
    symlinks: [],
    mounts: [
      ...SYSTEM_DIRECTORIES.filter((path) => existsSync(path)).map((path) => createMount(path, "read")),
      createMount(directory, "write"),
      createMount(`${directory}/cache`, "overlay"),
      createMount(`${directory}/hidden`, "none", false),
      createMount(`${directory}/read-only`, "read"),
    ],
  };
  const probe = [requireProgram("bash"), "-c", PROBE_SCRIPT, "bash", String(port)];
  const [program = "", ...args] = await buildCommandLine(plan, probe, {
    ...features,
    kind: "confined",
    cwd: directory,
    network,
  });
  const child = spawn(program, args, {
    cwd: directory,
    env: {},
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    timeout: PROBE_TIMEOUT_MS,
  });
  const readOutput = (stream: typeof child.stdout) => (stream ? text(stream) : Promise.resolve(""));
  const [output, errorOutput] = await Promise.all([
    readOutput(child.stdout),
    readOutput(child.stderr),
    once(child, "exit"),
  ]);
  const [firstLine, ...leaks] = output.trim().split("\n");
  if (firstLine !== "started" || child.signalCode) throw new Error(explainStartFailure(errorOutput));
  if (existsSync(`${directory}/cache/file`)) leaks.push("a write to a cache");
  if (leaks.length > 0) throw new Error(`the sandbox did not block ${leaks.join(", ")}`);
  return features;
}
