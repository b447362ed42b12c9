// The file descriptors that the launcher shares with the daemon and with the sandbox.

/** The FIFO in the runtime directory to which each launcher writes the common prefix of its files' names. */
export const CONTROL_FIFO_NAME = "control";

/** The launcher's descriptor for each FIFO that it writes to the daemon. A message ends when its FIFO is closed. */
export const REQUEST_FIFOS = {
  /** NUL-terminated fields: the ticket, the command, the cwd, the parent's pid, and each variable. */
  request: 10,
  /** bubblewrap's `--info-fd`, which has the id of the sandbox's first process. */
  info: 11,
  /** The exit code. It is empty if the launcher was killed. */
  exit: 12,
  stdout: 13,
  stderr: 14,
} as const;

/** The launcher's descriptor for each FIFO that the daemon writes. */
export const RESPONSE_FIFOS = {
  /** A line feed, once the daemon has opened and unlinked the launcher's files. */
  ready: 20,
  /** Shell code that sets the sandbox's command line, or fails. */
  plan: 21,
  /** The content of `INPUT_FD`. */
  input: 22,
  /** The id of the command's process group. */
  group: 23,
  /** NUL-terminated report of the blocked accesses, for the agent. It is empty if the daemon has stopped. */
  report: 24,
  relayedStdout: 25,
  relayedStderr: 26,
} as const;

/** The launcher's descriptor for each regular file that the daemon reads after the command's exit. */
export const RESULT_FILES = {
  /** The stderr of bubblewrap, and of the shell before it has applied `STDIO_REDIRECTIONS`. */
  errors: 30,
  cwd: 31,
} as const;

/** The sandbox writes the id of its first process to this descriptor. */
export const INFO_FD = 3;
/** The sandboxed shell writes its final working directory to this descriptor. */
export const CWD_FD = 4;
/**
 * The command's stdio is passed as descriptors 5 to 7. bubblewrap keeps its descriptors 0 to 2 open while any
 * background job runs, so a caller that waits for the end of the output would hang on `server > log 2>&1 &`.
 */
export const STDIO_REDIRECTIONS = "0<&5 1>&6 2>&7 5<&- 6>&- 7>&-";
/** The sandbox reads the command's variables from this descriptor, because other users can list its arguments. */
export const INPUT_FD = 8;
