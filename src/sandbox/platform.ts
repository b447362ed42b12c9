// Builds the command line that enforces a mount plan: bubblewrap on Linux, Seatbelt on macOS.
import type { SandboxProfileKind } from "../../protocol/sandbox.ts";
import type { Variables } from "../policy/sandbox/locations.ts";
import { quoteShellWord } from "../text/shell-quote.ts";
import { buildBubblewrapArguments } from "./bubblewrap.ts";
import { INFO_FD, INPUT_FD } from "./launcher/descriptors.ts";
import type { Mount, MountPlan } from "./mount-plan.ts";
import type { SandboxNetwork } from "./network-namespace.ts";
import { requireProgram } from "./programs.ts";
import type { SandboxProxy } from "./proxy.ts";

/** bubblewrap's own limit, which includes the three arguments of each `--setenv`. */
export const MAX_BUBBLEWRAP_ARGUMENTS = 9000;
/** Does what bubblewrap's `--args`, `--new-session` and `--info-fd` do. macOS has no program that starts a session. */
const NEW_SESSION_SCRIPT = `
const { argv, variables } = JSON.parse(fs.readFileSync(${INPUT_FD}, "utf8"));
const stdio = [0, 1, 2, "ignore", 4, 5, 6, 7];
const child = child_process.spawn(argv[0], argv.slice(1), { env: variables, stdio, detached: true });
fs.writeSync(${INFO_FD}, JSON.stringify({ "child-pid": child.pid }));
fs.closeSync(${INFO_FD});
child.on("exit", (code, signal) => process.exit(code ?? 128 + os.constants.signals[signal]));`;

export interface Invocation {
  /** The command line. It runs with an empty environment. */
  argv: string[];
  /** The data that the process reads from `INPUT_FD`. */
  input: string;
}

export interface PlatformFeatures {
  /** Without overlays, shared caches are read-only. */
  supportsOverlay: boolean;
}

export interface CommandLineOptions extends PlatformFeatures {
  kind: SandboxProfileKind;
  cwd: string;
  /** Undefined for the host's network. */
  network?: SandboxNetwork | undefined;
  proxy?: SandboxProxy | undefined;
  bubblewrapArguments?: readonly string[];
}

/** Returns what the launcher runs to start `argv` with `variables`, in a new session inside the sandbox. */
export async function buildInvocation(
  plan: MountPlan,
  argv: readonly string[],
  variables: Variables,
  options: CommandLineOptions,
): Promise<Invocation> {
  const bubblewrapArguments = ["--args", String(INPUT_FD)];
  const commandLine = await buildCommandLine(plan, argv, { ...options, bubblewrapArguments });
  if (process.platform === "darwin")
    return {
      argv: [process.execPath, "-e", NEW_SESSION_SCRIPT],
      input: JSON.stringify({ argv: commandLine, variables }),
    };
  const assignments = Object.entries(variables).map(([name, value]) => `--setenv\0${name}\0${value}\0`);
  const maxVariableCount = Math.floor((MAX_BUBBLEWRAP_ARGUMENTS - commandLine.length) / 3);
  if (maxVariableCount >= 0 && assignments.length > maxVariableCount)
    throw new Error(`it has ${assignments.length} environment variables, and bubblewrap accepts ${maxVariableCount}`);
  return { argv: commandLine, input: assignments.join("") };
}

export async function buildCommandLine(
  plan: MountPlan,
  argv: readonly string[],
  options: CommandLineOptions,
): Promise<string[]> {
  if (process.platform === "darwin") return buildSeatbeltCommandLine(plan, argv, options);
  if (process.platform !== "linux") throw new Error(`there is no sandbox for ${process.platform}`);
  const args = buildBubblewrapArguments(plan, { ...options, showsHiddenAsEmpty: options.kind === "confined" });
  return [
    ...(options.network?.joinArguments ?? []),
    requireProgram("bwrap"),
    ...(options.bubblewrapArguments ?? []),
    ...args,
    ...argv,
  ];
}

/** Seatbelt cannot substitute directories, so private mounts are reachable only at their host paths. */
export async function buildSeatbeltCommandLine(
  plan: MountPlan,
  argv: readonly string[],
  { network, proxy }: CommandLineOptions,
): Promise<string[]> {
  const { wrapCommandWithSandboxMacOS } = await import(
    "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js"
  );
  const listPaths = (...accesses: Mount["access"][]) =>
    plan.mounts.filter(({ access }) => accesses.includes(access)).map(({ path, source }) => source ?? path);
  const [hiddenPaths, writablePaths] = [listPaths("none"), listPaths("write")];
  const isConfined = plan.defaultAccess === "none";
  const isAboveWritablePath = (path: string) =>
    writablePaths.some((writablePath) => writablePath.startsWith(`${path}/`));
  const wrappedCommand = wrapCommandWithSandboxMacOS({
    command: `exec ${argv.map(quoteShellWord).join(" ")}`,
    binShell: "/bin/bash",
    needsNetworkRestriction: network !== undefined,
    ...(proxy && { httpProxyPort: proxy.port }),
    ...(proxy?.password && { proxyAuthToken: proxy.password }),
    readConfig: {
      denyOnly: isConfined ? ["/"] : [],
      literalDenyOnly: hiddenPaths,
      allowWithinDeny: isConfined ? ["/dev"] : [],
      literalAllowWithinDeny: [...listPaths("read", "write", "overlay"), ...plan.symlinks.map(({ path }) => path)],
    },
    writeConfig: {
      allowOnly: plan.defaultAccess === "write" ? ["/"] : ["/dev"],
      literalAllowOnly: writablePaths,
      denyWithinAllow: [],
      // In Seatbelt a deny on a directory overrides an allow on a descendant.
      literalDenyWithinAllow: [...hiddenPaths, ...listPaths("read", "overlay")].filter(
        (path) => !isAboveWritablePath(path),
      ),
    },
  });
  return ["/bin/sh", "-c", `exec ${wrappedCommand}`];
}
