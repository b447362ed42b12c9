// Formats and parses the wrapper, the shell text that runs a command in the sandbox. The wrapper grants no access: its
// `ticket` is a single-use token that the daemon accepts only for the same command.
import { quoteShellWord } from "../../text/shell-quote.ts";

export const RUNTIME_DIRECTORY_PREFIX = "/tmp/permd-sandbox-";
export const OUTSIDE_SANDBOX_MARKER = "# permd: outside sandbox";

const MAY_CHANGE_DIRECTORY =
  /(?<![\w./-])(?:cd|pushd|popd|source|eval)(?![\w./-])|(?:^|[;&|{\n]|\b(?:then|else|do))[ \t]*\.\s/;
const LAUNCHER_CALL = new RegExp(
  String.raw`^(?:\{ )?/bin/sh (${RUNTIME_DIRECTORY_PREFIX}\w+)/run ([\da-f]+) '(.*)'`,
  "s",
);
const LAUNCHER_PATH = new RegExp(String.raw`${RUNTIME_DIRECTORY_PREFIX}\w+/run\b`);

export interface Wrapper {
  runtimeDirectory: string;
  ticket: string;
  command: string;
}

export function mayChangeDirectory(command: string): boolean {
  return MAY_CHANGE_DIRECTORY.test(command);
}

/** A child process cannot change its parent's cwd, so the caller's shell sources a file that the launcher writes. */
export function formatWrapper({ runtimeDirectory, ticket, command }: Wrapper): string {
  const call = `/bin/sh ${runtimeDirectory}/run ${ticket} ${quoteShellWord(command)}`;
  return mayChangeDirectory(command) ? `{ ${call}; . ${runtimeDirectory}/${ticket}; }` : call;
}

/** Returns undefined unless `text` is exactly what `formatWrapper` produces. */
export function parseWrapper(text: string): Wrapper | undefined {
  const [, runtimeDirectory, ticket, quotedCommand] = LAUNCHER_CALL.exec(text) ?? [];
  if (runtimeDirectory === undefined || ticket === undefined || quotedCommand === undefined) return undefined;
  const wrapper = { runtimeDirectory, ticket, command: quotedCommand.replaceAll("'\\''", "'") };
  return formatWrapper(wrapper) === text ? wrapper : undefined;
}

export function unwrapCommand(text: string): string | undefined {
  return parseWrapper(text)?.command;
}

export function mentionsWrapper(text: string): boolean {
  return LAUNCHER_PATH.test(text);
}

export function requestsOutsideSandbox(command: string): boolean {
  return command.trimStart().startsWith(OUTSIDE_SANDBOX_MARKER);
}
