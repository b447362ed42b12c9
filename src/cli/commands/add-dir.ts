import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { Update } from "../../../protocol/decision.ts";
import { shortenPath } from "../../client/views/labels.ts";
import { applyUpdates, withLiveSession } from "../daemon-connection.ts";
import { JSON_OPTION, requireDirectory, resolveDirectoryArgument, SESSION_FLAGS } from "../options.ts";
import { describeSource, printJson, printLine, printTable, styleDim } from "../output.ts";

interface Options {
  json?: boolean;
  remember?: boolean;
  session?: string;
}

export function defineCommand(command: Command): void {
  command
    .description("Add directories to the safe zone, or list those added")
    .argument("[directory...]", "with none: list")
    .option("--remember", "also save them to the project's local settings")
    .option(SESSION_FLAGS, "the session (default: the only one in this project)")
    .option(...JSON_OPTION)
    .action((directoryArguments: string[], options: Options) =>
      directoryArguments.length > 0 ? addDirectories(directoryArguments, options) : listDirectories(options),
    );
}

function listDirectories({ session: sessionName, json }: Options): Promise<void> {
  return withLiveSession(sessionName, async (_, { directories }) => {
    if (json) return printJson({ directories });
    printLine("Usage: permd add-dir [--remember] [--session <id>] <directory...>");
    printLine();
    printLine(directories.length > 0 ? "Additional directories:" : "No additional directories.");
    printTable(directories.map(({ path, source }) => ["", path, styleDim(describeSource(source))]));
  });
}

function addDirectories(directoryArguments: string[], { session: sessionName, remember }: Options): Promise<void> {
  // With `~`, a saved path stays valid if the home directory moves.
  const home = remember ? resolve(homedir()) : undefined;
  const directories = [
    ...new Set(directoryArguments.map((path) => shortenPath(resolveDirectoryArgument(path), { home }))),
  ];
  directories.forEach(requireDirectory);
  return withLiveSession(sessionName, async (daemon, session, isLive) => {
    if (!isLive && !remember) {
      throw new Error("This project has no single running session. Name one with --session, or add --remember.");
    }
    const destination = remember ? "local" : "session";
    const updates = directories.map((path): Update => ({ type: "addDirectories", directories: [path], destination }));
    const { effective = [] } = await applyUpdates(daemon, session, updates);
    const destinationLabel = remember ? session.saveFiles.local : `session ${session.sessionId}`;
    for (const directory of directories) {
      const isNew = effective.some((update) => "directories" in update && update.directories.includes(directory));
      printLine(isNew ? `Added ${directory} to ${destinationLabel}` : `${directory} is already in ${destinationLabel}`);
    }
  });
}
