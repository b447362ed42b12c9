import type { Command } from "commander";
import { quoteShellWord } from "../../text/shell-quote.ts";
import { withDaemon } from "../daemon-connection.ts";
import { AGENT_OPTION, createLimitOption, describeCall, SINCE_OPTION } from "../log-filters.ts";
import { warnAboutLegacyKeys } from "../migration.ts";
import { JSON_OPTION } from "../options.ts";
import { formatCount, printJson, printLine, styleBold, styleDim } from "../output.ts";

interface Options {
  since?: string;
  agent?: string;
  limit?: number;
  json?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .description("Suggest the few narrow rules that would have saved this project the most prompts")
    .option(...SINCE_OPTION)
    .option(...AGENT_OPTION)
    .option(...createLimitOption("how many of the latest prompts to use; default: 1000", 10_000))
    .option(...JSON_OPTION)
    .action(runSuggest);
}

async function runSuggest({ json, ...filter }: Options): Promise<void> {
  const result = await withDaemon(async (daemon) => {
    await warnAboutLegacyKeys(daemon);
    return daemon.request("suggestRules", { folder: process.cwd(), ...filter });
  });
  const suggestions = result.suggestions.map((suggestion) => ({
    ...suggestion,
    command: `permd rules add allow ${suggestion.rules.map(quoteShellWord).join(" ")}`,
  }));
  if (json) return printJson({ ...result, suggestions });

  const { project, prompts: promptCount, settled: nowDecidedCount, refused: refusedCount } = result;
  if (promptCount === 0) return printLine(`No rule to suggest: no prompt is logged for ${project}.`);
  printLine(
    `${formatCount(promptCount, "recent prompt")} in ${project}: ${nowDecidedCount} would no longer ask, ${refusedCount} refused.`,
  );
  if (suggestions.length === 0) printLine("No rule to suggest.");
  for (const { saved: avoidedPromptCount, example, command } of suggestions) {
    printLine();
    printLine(styleDim(`Saves ${formatCount(avoidedPromptCount, "prompt")}, such as: ${describeCall(example)}`));
    printLine("  ", styleBold(command));
  }
}
