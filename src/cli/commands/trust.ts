import { resolve } from "node:path";
import type { Command } from "commander";
import { withDaemon } from "../daemon-connection.ts";
import { collectOptionValues, JSON_OPTION, requireDirectory } from "../options.ts";
import { describeSource, formatCount, printJson, printLine, printTable, styleDim } from "../output.ts";

interface Options {
  revoke?: boolean;
  json?: boolean;
  settingsDir?: string[];
}

export function defineCommand(command: Command): void {
  command
    .description("Let a project's settings loosen permissions")
    .argument("[directory]", "any directory in the project", ".")
    .option("--revoke", "revoke the trust")
    .option(
      "--settings-dir <name>",
      "also review the settings that a host reads, such as .wave; may be repeated",
      collectOptionValues,
    )
    .option(...JSON_OPTION)
    .action(async (directory: string, { revoke, json, settingsDir }: Options) => {
      const params = { folder: resolve(directory), trusted: !revoke, furtherSettingsDirs: settingsDir };
      if (!revoke) requireDirectory(params.folder);
      const result = await withDaemon((daemon) => daemon.request("trust", params));
      if (json) return printJson(result);
      const { project, trusted, savedGrants = [] } = result;
      const savedKeys = new Set(savedGrants.map((grant) => JSON.stringify(grant)));
      const grants = result.grants.filter((grant) => !savedKeys.has(JSON.stringify(grant)));
      printLine(`${project} is ${trusted ? "now" : "no longer"} trusted.`);
      if (grants.length > 0) printLine(trusted ? "Its settings grant:" : "These grants wait for trust:");
      printTable(grants.map(({ kind, value, source }) => ["", kind, value, styleDim(describeSource(source))]));
      if (savedGrants.length > 0)
        printLine(`In force without trust: ${formatCount(savedGrants.length, "grant")} that you saved through permd.`);
      if (trusted && grants.some(({ kind }) => kind === "mode")) printLine("The mode applies to new sessions only.");
      if (trusted) (await import("../hook-health.ts")).printUnprotectedAgents(params.folder);
    });
}
