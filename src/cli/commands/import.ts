import { join } from "node:path";
import type { Command } from "commander";
import type { Update } from "../../../protocol/decision.ts";
import type { ConversionReport, ImportedAgent } from "../../../protocol/methods/conversions.ts";
import type { Grant } from "../../../protocol/sessions.ts";
import { MODES } from "../../../protocol/wire/modes.ts";
import { getHomeDirectory } from "../../files/socket.ts";
import { AGENT_NAMES, getConfigDirectory } from "../../hosts/agents.ts";
import { canPromptUser, promptYesNo } from "../confirm.ts";
import { printConversions, reportConversionProblems } from "../conversions.ts";
import { applyUpdates, withDaemon, withSession } from "../daemon-connection.ts";
import { warnAboutLegacyKeys } from "../migration.ts";
import { JSON_OPTION } from "../options.ts";
import { formatCount, printError, printJson, printLine, printTable } from "../output.ts";

interface Options {
  dryRun?: boolean;
  json?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .description("Copy an agent's rules into permd's settings, with their meaning kept")
    .addArgument(command.createArgument("<agent>", "whose rules").choices([...AGENT_NAMES, "wave"]))
    .option("--dry-run", "show what would be copied")
    .option(...JSON_OPTION)
    .action(importRules);
}

async function importRules(agent: ImportedAgent, { dryRun, json }: Options): Promise<void> {
  const configFolder =
    agent === "wave" ? join(getHomeDirectory(process.env), ".wave") : getConfigDirectory(agent, process.env);
  const report = await withDaemon(async (daemon) => {
    await warnAboutLegacyKeys(daemon);
    return daemon.request("importRules", { folder: process.cwd(), agent, configFolder, dryRun });
  });
  reportConversionProblems(report.files);
  if (json) return printJson(report);
  if (report.files.some(({ problem }) => problem)) return printError("Nothing was imported.");
  if (report.files.every(({ conversions }) => conversions.length === 0)) {
    return printLine(`No rules of ${agent} were found, in ${configFolder} or in this project.`);
  }
  printReport(report, dryRun === true);
  if (!dryRun && report.waiting.length > 0) await promptToAcceptGrants(report.waiting);
}

function printReport({ files }: ConversionReport, dryRun: boolean): void {
  for (const file of files) printConversions(file, "not carried over");
  const allConversions = files.flatMap(({ conversions }) => conversions);
  const convertedCount = allConversions.filter(({ additions }) => additions.length > 0).length;
  const changedFiles = new Set(files.flatMap(({ to, changes }) => (changes ? to : [])));
  printLine();
  printLine(
    `${convertedCount} of ${formatCount(allConversions.length, "setting")} ${dryRun ? "can be" : "are"} carried over.`,
  );
  for (const file of changedFiles) printLine(`${dryRun ? "Would change" : "Changed"} ${file}`);
  if (changedFiles.size === 0) printLine("No file needs a change.");
}

/** Accepting `grants` is equivalent to saving them manually: the project's other settings remain untrusted. */
async function promptToAcceptGrants(grants: readonly Grant[]): Promise<void> {
  const countLabel = formatCount(grants.length, "grant");
  if (canPromptUser() && process.stdout.isTTY) {
    printLine();
    printLine("The project's files may have come from anyone, so what they loosen is not yet in force:");
    printTable(grants.map(({ kind, value }) => ["", kind, value]));
    if (await promptYesNo(`Accept ${countLabel}?`)) {
      await withSession(undefined, (daemon, session) => applyUpdates(daemon, session, createGrantUpdates(grants)));
      return printLine(`Accepted ${countLabel}.`);
    }
  }
  printLine(`Not in force until you run \`permd trust\`: ${countLabel} in the project.`);
}

function createGrantUpdates(grants: readonly Grant[]): Update[] {
  return (["project", "local"] as const).flatMap((destination): Update[] => {
    const getGrantValues = (expectedKind: Grant["kind"]) =>
      grants.flatMap(({ kind, value, source }) => (kind === expectedKind && source.scope === destination ? value : []));
    const [rules, directories] = [getGrantValues("rule"), getGrantValues("directory")];
    const updates: Update[] = MODES.filter((mode) => getGrantValues("mode").includes(mode)).map((mode) => ({
      type: "setMode",
      mode,
      destination,
    }));
    if (rules.length > 0) updates.push({ type: "addRules", behavior: "allow", rules, destination });
    if (directories.length > 0) updates.push({ type: "addDirectories", directories, destination });
    return updates;
  });
}
