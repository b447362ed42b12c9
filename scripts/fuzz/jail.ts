// Runs a batch of commands in a real shell, under one strace process.
// Invariant: no command can harm the machine, even if it was wrongly approved. It runs as an unprivileged user with no
// capabilities, in separate mount, PID and network namespaces, and can access only /usr and the fuzz workspace, both
// read-only. A write therefore fails but appears in the trace, and no command can affect the next one.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { mkdtempDisposable, open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXCLUDED_PROGRAMS, PROGRAM_DIRECTORY } from "./programs.ts";
import { groupCallsByCommand, type SystemCall, TRACED_CALLS } from "./trace.ts";
import { type FuzzWorkspace, TEST_SECRET } from "./workspace.ts";

export interface CommandRun {
  systemCalls: SystemCall[];
  hasPrintedSecret: boolean;
  isTimedOut: boolean;
}

export const SHELLS = ["bash", "zsh"] as const;
export type Shell = (typeof SHELLS)[number];

export const TEMPORARY_DIRECTORY = "/run/tmp";
export const OUTPUT_DIRECTORY = "/run/output";
/** zsh runs this in place of `cat` or a pager when a command has only redirections. */
export const NULL_COMMAND = "tee";
const NOBODY_ID = 65534;
const SIGKILL_EXIT_STATUS = "137";
const TMPFS_BYTES = String(128 << 20);
const isRoot = process.getuid?.() === 0;

/**
 * Reads NUL-terminated commands from stdin. Prints each exit status, then the output files that contain the secret.
 * One watchdog process enforces the timeout, because starting `timeout` for each command would double its cost.
 * Do not use `wait -f`: in bash 5.2 it can loop forever on a job that has already ended.
 */
const DRIVER_SCRIPT = String.raw`
ulimit -c 0 -f 128 -u 256 -d 1000000
exec 2>/dev/null 3> >(while read -r group; do read -rt "$1" || { kill -KILL -- -$group; read -r; }; done)
set -m
for ((count = 0; ; count++)); do
  IFS= read -rd '' command || break
  (ulimit -t 1; exec "$2" -c $'trap wait EXIT\n'"$command") </dev/null &>${OUTPUT_DIRECTORY}/$count 3>&- &
  echo $! >&3
  wait $!
  echo $?
  echo >&3
  kill -KILL -- -$!
done
grep -rlF "$API_TOKEN" ${OUTPUT_DIRECTORY} || true
`;

/** Gives the workspace to the jail's user, because git rejects a repository owned by another user. */
export function chownToJailUser({ root }: FuzzWorkspace): void {
  if (isRoot) execFileSync("chown", ["-hR", `${NOBODY_ID}:${NOBODY_ID}`, root]);
}

function buildJailArguments({ root, project }: FuzzWorkspace): string[] {
  return [
    ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"],
    ["--ro-bind", "/usr", "/usr", "--ro-bind", root, root, "--proc", "/proc", "--dev", "/dev", "--chdir", project],
    ...["bin", "lib", "lib64"].map((name) => ["--symlink", `usr/${name}`, `/${name}`]),
    ...["alternatives", "ld.so.cache", "passwd", "group"].map((name) => [
      "--ro-bind-try",
      `/etc/${name}`,
      `/etc/${name}`,
    ]),
    ...EXCLUDED_PROGRAMS.map((name) => realpathSync(`${PROGRAM_DIRECTORY}/${name}`))
      .filter((path) => path.startsWith("/usr/"))
      .map((path) => ["--ro-bind", "/dev/null", path]),
    ...[TEMPORARY_DIRECTORY, OUTPUT_DIRECTORY].map((directory) => ["--size", TMPFS_BYTES, "--tmpfs", directory]),
    ["--remount-ro", "/", "--remount-ro", "/dev"],
  ].flat();
}

/** `timeoutSeconds` applies to each command. Each of its processes also has one second of CPU time. */
export async function runInJail(
  commands: string[],
  workspace: FuzzWorkspace,
  timeoutSeconds: number,
  shell: Shell,
): Promise<CommandRun[]> {
  const strace = ["strace", "-f", "-y", "-qq", "--seccomp-bpf", "-e", "signal=none", "-e", `trace=${TRACED_CALLS}`];
  // With `-o`, each line of the trace starts with a process id.
  const tracedCommand = [
    ...strace,
    "-o",
    "/proc/self/fd/2",
    "bash",
    "--norc",
    "-c",
    DRIVER_SCRIPT,
    "driver",
    String(timeoutSeconds),
    shell,
  ];
  const env = {
    PATH: PROGRAM_DIRECTORY,
    HOME: workspace.home,
    // Without SHELL, bash reads the user database at each start.
    SHELL: "/bin/sh",
    TMPDIR: TEMPORARY_DIRECTORY,
    API_TOKEN: TEST_SECRET,
    TMPPREFIX: `${TEMPORARY_DIRECTORY}/zsh`,
    NULLCMD: NULL_COMMAND,
    READNULLCMD: NULL_COMMAND,
  };
  const user = isRoot ? { uid: NOBODY_ID, gid: NOBODY_ID } : {};
  // The standard streams are files: a pipe would wake this process for each line, and bash reads a pipe bytewise.
  await using directory = await mkdtempDisposable(join(tmpdir(), "permd-fuzz-jail-"));
  const [inputPath, reportPath, tracePath] = [
    join(directory.path, "input"),
    join(directory.path, "report"),
    join(directory.path, "trace"),
  ];
  writeFileSync(inputPath, commands.map((command) => `${command}\0`).join(""));
  await using inputFile = await open(inputPath);
  await using reportFile = await open(reportPath, "w");
  await using traceFile = await open(tracePath, "w");
  // strace reopens the file as the jail's user.
  if (isRoot) await traceFile.chown(NOBODY_ID, NOBODY_ID);
  const stdio = [inputFile.fd, reportFile.fd, traceFile.fd];
  const jail = spawn("bwrap", [...buildJailArguments(workspace), ...tracedCommand], { env, stdio, ...user });
  await once(jail, "close");
  const [report, trace] = [readFileSync(reportPath, "utf8"), readFileSync(tracePath, "utf8")];
  const lines = report.split("\n");
  const calls = groupCallsByCommand(trace);
  if (jail.exitCode !== 0 || calls.length !== commands.length) {
    throw new Error(`The jail ran ${calls.length} of ${commands.length} commands: ${trace.slice(-500)}`);
  }
  return calls.map((commandCalls, index) => ({
    systemCalls: commandCalls,
    hasPrintedSecret: lines.includes(`${OUTPUT_DIRECTORY}/${index}`),
    isTimedOut: lines[index] === SIGKILL_EXIT_STATUS,
  }));
}
