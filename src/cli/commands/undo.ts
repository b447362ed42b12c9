import { resolve } from "node:path";
import type { Command } from "commander";
import type { Params } from "../../../protocol/methods.ts";
import type { Requester } from "../../client/connection.ts";
import { printUndoPlan } from "../checkpoint-output.ts";
import { requireConfirmation } from "../confirm.ts";
import { withDaemon } from "../daemon-connection.ts";
import { addConfirmationOptions, type ConfirmationOptions } from "../options.ts";
import { ExitCode, formatCount, printJson, printLine } from "../output.ts";

export function defineCommand(command: Command): void {
  addConfirmationOptions(command)
    .description("Restore this project's files, index, branches and stashes from a checkpoint")
    .usage("[options] [id] [-- path...]")
    .argument("[id]", "a checkpoint; default: the latest that differs from the present")
    .argument("[path...]", "restore only these files and directories")
    .action((_id, _paths, options: ConfirmationOptions) => {
      const params = parseOperands(command.args);
      return withDaemon((daemon) => runUndo(daemon, params, options));
    });
}

/** Reads `process.argv`, because commander drops the `--` that separates the id from the paths. */
function parseOperands(operands: string[]): Params<"restoreCheckpoint"> {
  const separatorIndex = process.argv.indexOf("--");
  const hasId = separatorIndex < 0 || operands.length > process.argv.length - separatorIndex - 1;
  const paths = operands.slice(hasId ? 1 : 0).map((path) => resolve(path));
  return {
    folder: process.cwd(),
    checkpointId: hasId ? operands[0] : undefined,
    paths: paths.length > 0 ? paths : undefined,
  };
}

async function runUndo(
  daemon: Requester,
  params: Params<"restoreCheckpoint">,
  { yes, dryRun, json }: ConfirmationOptions,
) {
  if (json) return printJson(await daemon.request(dryRun ? "compareCheckpoint" : "restoreCheckpoint", params));
  const comparison = await daemon.request("compareCheckpoint", params);
  const { root, checkpoint, changeCount } = comparison;
  if (!checkpoint) {
    process.exitCode = ExitCode.failed;
    const scope = params.paths ? " in those paths" : "";
    return printLine(`Nothing to undo: no checkpoint of ${root} differs from the present${scope}.`);
  }
  printUndoPlan(checkpoint, comparison);
  if (changeCount === 0) return printLine("Nothing to undo.");
  if (dryRun) return;
  if (!yes) await requireConfirmation(`Make ${formatCount(changeCount, "change")} in ${root}?`);
  const { undoCheckpointId } = await daemon.request("restoreCheckpoint", {
    ...params,
    checkpointId: checkpoint.checkpointId,
  });
  printLine(undoCheckpointId ? `Restored. To reverse this, run: permd undo ${undoCheckpointId}` : "Nothing to undo.");
}
