// npm run bench [-- COMMANDS_FILE] [--only PART,…]; the parts are the keys of `BENCHMARKS`.
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { type BenchmarkWorkspace, withBenchmarkWorkspace } from "../support/benchmark-workspace.ts";
import { benchmarkCheckpoints } from "./checkpoints.ts";
import {
  benchmarkFewRules,
  benchmarkIdleDaemon,
  benchmarkManyRules,
  benchmarkMixedRules,
  benchmarkSocket,
} from "./decisions.ts";
import { benchmarkFeatures } from "./features.ts";
import { benchmarkOperations, benchmarkSearch } from "./operations.ts";
import { benchmarkMemory, benchmarkStartup } from "./processes.ts";
import { REFERENCE_PACKAGE } from "./reference-engine.ts";
import { benchmarkSandbox } from "./sandbox.ts";
import type { ResultRow } from "./timing.ts";
import { readCommands } from "./workload.ts";

const BENCHMARKS: Record<
  string,
  (workspace: BenchmarkWorkspace, commands: readonly string[]) => AsyncGenerator<ResultRow>
> = {
  start: benchmarkStartup,
  few: benchmarkFewRules,
  idle: benchmarkIdleDaemon,
  many: benchmarkManyRules,
  mixed: benchmarkMixedRules,
  socket: benchmarkSocket,
  search: benchmarkSearch,
  operations: benchmarkOperations,
  features: benchmarkFeatures,
  checkpoints: benchmarkCheckpoints,
  memory: benchmarkMemory,
  sandbox: benchmarkSandbox,
};
const MIN_COMMAND_COUNT = 50;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string" }, part: { type: "string" } },
});
const readInputCommands = () => readCommands(positionals[0] ?? "scripts/bench/commands.txt");

if (values.part) await withBenchmarkWorkspace((workspace) => printRows(values.part ?? "", workspace));
else printTable(values.only?.split(",") ?? Object.keys(BENCHMARKS));

/** Runs each of `parts` in a separate process, so that no cache already contains the commands. */
function printTable(parts: readonly string[]): void {
  const commands = readInputCommands();
  if (commands.length < MIN_COMMAND_COUNT)
    throw new Error(`The benchmark needs at least ${MIN_COMMAND_COUNT} distinct commands.`);
  const machine = `Node ${process.versions.node}; ${cpus().length} × ${cpus()[0]?.model}`;
  console.log(`${commands.length} distinct commands; ${machine}; peer ${REFERENCE_PACKAGE}\n`);
  console.log("| Measure | permd | Against | Result | Target |\n|---|---|---|---|---|");
  for (const part of parts)
    execFileSync(process.execPath, [process.argv[1] ?? "", ...positionals, "--part", part], { stdio: "inherit" });
}

async function printRows(part: string, workspace: BenchmarkWorkspace): Promise<void> {
  const runBenchmark = BENCHMARKS[part];
  if (!runBenchmark) throw new Error(`The parts are ${Object.keys(BENCHMARKS).join(", ")}.`);
  for await (const { measure, permd, baseline, result, target } of runBenchmark(workspace, readInputCommands()))
    console.log(`| ${[measure, permd, baseline, result, target].join(" | ")} |`);
}
