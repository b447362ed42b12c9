// Runs git's plumbing.
// Invariants: no hook, filter, pager, monitor or transport is ever started, and no GIT_* variable is inherited.
import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { getErrorMessage, hasErrorCode } from "../../protocol/wire/errors.ts";

/** File names need not be UTF-8, so git's input and output are handled as strings with one character per byte. */
export type ByteString = string;

export const toByteString = (text: string): ByteString => Buffer.from(text).toString("latin1");
export const toBytes = (text: ByteString): Buffer => Buffer.from(text, "latin1");
export const toText = (text: ByteString): string => toBytes(text).toString();
export const joinBytePath = (directory: string, path: ByteString): Buffer =>
  toBytes(`${toByteString(directory)}/${path}`);
export const getParent = (path: ByteString): ByteString => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const splitRecords = (output: ByteString, separator = "\0"): ByteString[] =>
  output.split(separator).filter(Boolean);
export const joinRecords = (records: readonly ByteString[], separator = "\0"): ByteString =>
  records.length > 0 ? records.join(separator) + separator : "";

/** An error whose message is a clause for the user, such as "the disk is full". */
export class CheckpointError extends Error {}

export function describeFailure(error: unknown): string {
  return hasErrorCode(error, "ENOSPC", "EDQUOT") ? "the disk is full" : getErrorMessage(error);
}

export interface GitContext {
  gitDirectory: string;
  workTree?: string;
  indexFile?: string;
  /** Set to load the user's and the system's git config. */
  home?: string;
  settings?: readonly string[];
}

interface GitOptions {
  input?: ByteString;
  /** `inputFile` replaces `input`, and `outputFile` the returned output, for data that may not fit in memory. */
  inputFile?: string;
  outputFile?: string;
  /** A non-zero exit code that is a result, such as 1 for "no match". */
  expectedExitCode?: number;
}

const GIT_TIMEOUT_MS = 10 * 60_000;
const SAFE_SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "log.showSignature=false"];

function buildEnvironment({ gitDirectory, workTree, indexFile, home }: GitContext): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    LC_ALL: "C",
    // glibc would return zlib's buffers to the system after each file, which triples the time of a first checkpoint.
    MALLOC_TOP_PAD_: "4194304",
    GIT_DIR: gitDirectory,
    GIT_WORK_TREE: workTree,
    GIT_INDEX_FILE: indexFile,
    // A partial clone must not fetch a missing object.
    GIT_ALLOW_PROTOCOL: "",
    GIT_NO_LAZY_FETCH: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_COMMITTER_NAME: "permd",
    GIT_COMMITTER_EMAIL: "permd@localhost",
    ...(home === undefined
      ? { GIT_CONFIG_NOSYSTEM: "1" }
      : { HOME: home, XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME }),
  };
}

export async function runGit(context: GitContext, args: readonly string[], options?: GitOptions): Promise<ByteString> {
  return (await runGitForBytes(context, args, options)).toString("latin1");
}

export function runGitForBytes(
  context: GitContext,
  args: readonly string[],
  { input, inputFile, outputFile, expectedExitCode }: GitOptions = {},
): Promise<Buffer> {
  const settings = [...SAFE_SETTINGS, ...(context.settings ?? [])].flatMap((setting) => ["-c", setting]);
  // The cwd is not the work tree, so that a relative PATH entry cannot select a program of the project.
  const location = ["-C", context.workTree ?? context.gitDirectory];
  const descriptors = [
    inputFile === undefined ? undefined : openSync(inputFile, "r"),
    outputFile === undefined ? undefined : openSync(outputFile, "w", 0o600),
  ];
  const child = spawn("git", ["--no-pager", ...location, ...settings, ...args], {
    cwd: "/",
    env: buildEnvironment(context),
    stdio: [descriptors[0] ?? (input === undefined ? "ignore" : "pipe"), descriptors[1] ?? "pipe", "pipe"],
    timeout: GIT_TIMEOUT_MS,
  });
  for (const descriptor of descriptors) if (descriptor !== undefined) closeSync(descriptor);
  const { promise, resolve, reject } = Promise.withResolvers<Buffer>();
  const chunks: Buffer[] = [];
  let errorOutput = "";
  child.on("error", (error) =>
    reject(hasErrorCode(error, "ENOENT") ? new CheckpointError("git is not installed") : error),
  );
  child.stdout?.on("data", (chunk: Buffer) => chunks.push(chunk));
  child.stderr?.on("data", (chunk: Buffer) => (errorOutput = (errorOutput + chunk.toString()).slice(-2000)));
  // If git exits before it has read its input, its exit code gives the cause.
  child.stdin?.on("error", () => {}).end(toBytes(input ?? ""));
  child.on("close", (code, signal) => {
    if (code === 0 || code === expectedExitCode) return resolve(Buffer.concat(chunks));
    const cause = /^(?:fatal|error): (.*)/m.exec(errorOutput)?.[1] ?? `it ended with ${signal ?? `exit code ${code}`}`;
    const isDiskFull = /No space left|Out of diskspace|quota exceeded/i.test(errorOutput);
    reject(new CheckpointError(isDiskFull ? "the disk is full" : `git ${args[0]} failed: ${cause}`));
  });
  return promise;
}

/** Like `Promise.all`, but rejects only after every process has ended, so that none outlives its temporary files. */
export async function waitForAll<const Promises extends readonly unknown[]>(promises: Promises) {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
