// Generates the launcher: the bash script that a wrapper (the rewritten command) starts with the arguments TICKET and
// COMMAND. The launcher gets the sandbox's command line from the daemon, runs it, and forwards signals, output and the
// exit status. It is not a Node program, because Node's startup would be most of the overhead.
// Invariant: the launcher runs only the command line that the daemon returns, never COMMAND directly.
import { quoteShellWord } from "../../text/shell-quote.ts";
import { requireProgram } from "../programs.ts";
import {
  CONTROL_FIFO_NAME,
  CWD_FD,
  INFO_FD,
  INPUT_FD,
  REQUEST_FIFOS,
  RESPONSE_FIFOS,
  RESULT_FILES,
} from "./descriptors.ts";

const FORWARDED_SIGNALS = "INT TERM HUP QUIT USR1 USR2 WINCH";
/** The read ends of the command's output, for when the daemon no longer relays it. */
const UNRELAYED_FDS = { stdout: 40, stderr: 41 };
/**
 * A write end of the `ready` FIFO, so that a read blocks instead of returning EOF. The launcher uses that read to wait
 * for the daemon, and later for the exit of `copy_output`'s processes, which inherit this descriptor.
 */
const READY_WRITER_FD = 42;
/** A background job can keep the command's output open indefinitely. */
const COPY_TIMEOUT_SECONDS = 2;
/** The shell's status for a command that cannot be executed. */
const LAUNCH_FAILURE_EXIT_CODE = 126;
const STOPPED_MESSAGE = "the daemon that issued this wrapper has stopped. Repeat the original command";
const STOPPED_DURING_COMMAND_MESSAGE =
  "permd: The daemon stopped during this command. The command may have been killed, and its output may be incomplete.\n";
export const INVALID_WRAPPER_MESSAGE =
  "the wrapper was already used, has expired, or was changed. Send the command itself, without the wrapper";

/** The braces make a truncated plan a syntax error. */
export const formatPlan = (argv: readonly string[], reportsCwd: boolean): string =>
  `{ skips_cwd_script=${reportsCwd ? "" : 1}; argv=(${argv.map(quoteShellWord).join(" ")}); }`;

export const formatRefusal = (message: string): string => `fail_launch ${quoteShellWord(message)}`;

/**
 * Opening one end of a FIFO blocks unless the other end is open, so descriptor 9 holds both meanwhile. In one `exec`,
 * bash could save an inherited descriptor 9 under the number that `redirection` opens, and restore it from there.
 */
const formatOpen = (path: string, redirection: string) => `exec 9<>${path}; exec ${redirection}${path}; exec 9<&-`;

function generateFileCreation(getPath: (name: string) => string): string {
  const fifoPaths = Object.keys({ ...REQUEST_FIFOS, ...RESPONSE_FIFOS }).map(getPath);
  const formatOpens = (fds: Record<string, number>, operator: string) =>
    Object.entries(fds).map(([name, fd]) => formatOpen(getPath(name), `${fd}${operator}`));
  return [
    `${requireProgram("mkfifo")} ${fifoPaths.join(" ")} || ${formatRefusal("its FIFOs could not be created")}`,
    ...formatOpens({ ...REQUEST_FIFOS, ...RESULT_FILES }, ">"),
    ...formatOpens({ ...RESPONSE_FIFOS, ...UNRELAYED_FDS }, "<"),
    ...formatOpens({ ready: READY_WRITER_FD }, ">"),
    `[[ -e /dev/fd/${READY_WRITER_FD} ]] || ${formatRefusal("its FIFOs could not be opened. Check ulimit -n and umask")}`,
  ].join("\n");
}

export function generateLauncherScript(directory: string): string {
  const { request, info, exit, stdout, stderr } = REQUEST_FIFOS;
  const { ready, plan, input, group, report, relayedStdout, relayedStderr } = RESPONSE_FIFOS;
  const { errors, cwd } = RESULT_FILES;
  const sandboxFds = [
    5,
    6,
    7,
    info,
    input,
    stdout,
    stderr,
    relayedStdout,
    relayedStderr,
    READY_WRITER_FD,
    ...Object.values(UNRELAYED_FDS),
  ];
  const cat = requireProgram("cat");
  const control = `${directory}/${CONTROL_FIFO_NAME}`;
  const getPath = (name: string) => `${directory}/$1.$$.${name}`;
  // bash changes some variables, such as SHELLOPTS, but /proc has their original values.
  const printVariables = process.platform === "linux" ? `${cat} /proc/$$/environ` : "/usr/bin/env -0";
  return `set +o posix
unset FUNCNEST skips_cwd_script
trap : PIPE

# The caller's shell sources the cwd script, to which the daemon may have written a cd.
exit_launcher() {
  [[ $skips_cwd_script ]] || printf 'command rm -f %s\\nreturn %d\\n' "$permd_cwd_script" "$1" >>"$permd_cwd_script"
  exit "$1"
}
fail_launch() {
  printf 'permd: The sandbox did not run this command: %s.\\n' "$1" >&2
  exit_launcher ${LAUNCH_FAILURE_EXIT_CODE}
}
close_descriptors_above() {
  for path in /dev/fd/*; do
    fd=\${path##*/}
    ((fd <= $1)) || eval "exec $fd>&-"
  done
}
# Copies descriptor $1 to $3. When the daemon has closed it, $2 has the rest, such as the output of background jobs.
copy_output() {
  trap '' ${FORWARDED_SIGNALS}
  exec <&"$1" 3<&"$2" >&"$3" 4>&${READY_WRITER_FD}
  # cat fails on a full pipe that has O_NONBLOCK. On Linux, reopening the pipe gives a descriptor without that flag.
  [[ -p /dev/fd/1 ]] && { exec 9<>/dev/fd/1 && exec >/dev/fd/1; } 2>/dev/null
  close_descriptors_above 4
  ${cat} && { ${cat} <&3 2>/dev/null & }
}
forward_signals() {
  is_interrupted=1
  [[ $group_id ]] || return 0
  for signal in $pending_signals; do kill -s "$signal" -- "-$group_id" 2>/dev/null; done
  pending_signals=
}
wait_for_process() {
  until is_interrupted=; wait "$@" 2>/dev/null; status=$?; [[ ! $is_interrupted ]]; do :; done
}

[[ $1 && $1 != *[^0123456789abcdef]* ]] || { skips_cwd_script=1; ${formatRefusal(INVALID_WRAPPER_MESSAGE)}; }
permd_cwd_script=${directory}/$1
${[0, 1, 2].map((fd) => `[[ -e /dev/fd/${fd} ]] || exec ${fd}<>/dev/null`).join("\n")}
[[ -p ${control} ]] || ${formatRefusal(STOPPED_MESSAGE)}
${generateFileCreation(getPath)}
${formatOpen(control, "3>")}
# The write fails once the daemon has stopped.
while [[ -p ${getPath("ready")} ]]; do
  echo "$1.$$" 2>/dev/null >&3 || ${formatRefusal(STOPPED_MESSAGE)}
  read -r -t 1 -u ${ready}
done

{ printf '%s\\0' "$1" "$2"; pwd -P; printf '\\0%s\\0' "$PPID"; ${printVariables}; } 2>/dev/null >&${request}
exec ${request}>&-
unset TMOUT argv group_id pending_signals
eval "$(${cat} <&${plan})"
[[ $argv ]] || ${formatRefusal(STOPPED_MESSAGE)}

# Output to a terminal is not relayed. If stdout and stderr are the same file, they share a relay to keep the order.
exec 5<&0 6>&1 7>&2
if [[ ! -t 1 ]]; then
  copy_output ${relayedStdout} ${UNRELAYED_FDS.stdout} 1 &
  exec 6>&${stdout}
fi
if [[ /dev/fd/1 -ef /dev/fd/2 ]]; then
  exec 7>&6
elif [[ ! -t 2 ]]; then
  copy_output ${relayedStderr} ${UNRELAYED_FDS.stderr} 2 &
  exec 7>&${stderr}
fi

for signal in ${FORWARDED_SIGNALS}; do trap "pending_signals+=' $signal'; forward_signals" "$signal"; done
# In a process group of its own, the sandbox is not killed by a signal before the command has handled it.
set -m
{
  exec </dev/null >/dev/null 2>&${errors} ${INFO_FD}>&${info} ${INPUT_FD}<&${input} ${CWD_FD}>&${cwd}
  close_descriptors_above ${INPUT_FD}
  exec -c "\${argv[@]}"
} &
set +m
exec ${sandboxFds.map((fd) => `${fd}>&-`).join(" ")}
read -r -u ${group} group_id
forward_signals
wait_for_process $!
exit_code=$status

echo "$exit_code" 2>/dev/null >&${exit}
exec ${exit}>&-
if ! IFS= read -r -d '' -u ${report} report; then
  report=${quoteShellWord(STOPPED_DURING_COMMAND_MESSAGE)}
  read -r -d '' -t ${COPY_TIMEOUT_SECONDS} -u ${ready}
fi
wait_for_process
printf %s "$report" >&2
exit_launcher "$exit_code"
`;
}
