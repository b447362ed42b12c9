import type { Command } from "commander";
import { formatOmittedPath } from "../checkpoint-output.ts";
import { withDaemon } from "../daemon-connection.ts";
import { JSON_OPTION } from "../options.ts";
import { formatLocalTime, printJson, printLine, printTable, styleDim } from "../output.ts";

export function defineCommand(command: Command): void {
  command
    .description("List this project's checkpoints, newest first")
    .option(...JSON_OPTION)
    .action(async ({ json }: { json?: boolean }) => {
      const result = await withDaemon((daemon) => daemon.request("listCheckpoints", { folder: process.cwd() }));
      if (json) return printJson(result);
      const { root, checkpoints } = result;
      if (checkpoints.length === 0) return printLine(`No checkpoints of ${root}.`);
      printTable([
        ["ID", "TIME", "AGENT", "TAKEN BEFORE"].map(styleDim),
        ...checkpoints.map((checkpoint) => [
          checkpoint.checkpointId,
          formatLocalTime(checkpoint.createdAt),
          checkpoint.agent ?? "-",
          checkpoint.command,
        ]),
      ]);
      const omittedPaths = new Set(checkpoints.flatMap(({ omitted }) => omitted.map(formatOmittedPath)));
      for (const path of omittedPaths) printLine(styleDim(`Left out: ${path}`));
    });
}
