// Benchmarks undo, session restore, `init` and the log's readers, each at a typical size and at ten times that size.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Client, connect } from "../../src/client/index.ts";
import { type BenchmarkWorkspace, withBenchmarkWorkspace, writeFile } from "../support/benchmark-workspace.ts";
import { computeMedian, createScalingRow, measureDuration, type ResultRow } from "./timing.ts";
import { createBashCall, createMixedRules } from "./workload.ts";

interface FeatureContext extends BenchmarkWorkspace {
  size: number;
  cwd: string;
  client: Client;
  commands: readonly string[];
}

interface Feature {
  name: string;
  size: number;
  unit: string;
  /** Sets up the project, and returns a function that runs one round and returns its duration. */
  prepare(context: FeatureContext): Promise<() => Promise<number>>;
}

const ROUND_COUNT = 5;
const FILES_PER_EDIT = 100;
const LOGGED_COMMAND_COUNT = 500;

async function prepareUndo({ size, cwd, client, env }: FeatureContext) {
  const files = Array.from({ length: size }, (_, index) => join(cwd, `module-${index >> 4}/file-${index}.ts`));
  for (const file of files) writeFile(file, file);
  execFileSync("git", ["add", "--all"], { cwd, env });
  const session = await client.createSession({ cwd, mode: "bypassPermissions" });
  return async () => {
    const { checkpointId } = await session.check(createBashCall("git reset --hard"));
    for (const file of files.filter((_, index) => index % FILES_PER_EDIT === 0)) appendFileSync(file, "edit");
    return measureDuration(() => client.request("restoreCheckpoint", { folder: cwd, checkpointId }));
  };
}

async function prepareSessionRestore({ size, cwd, client, env, runPermd }: FeatureContext) {
  const { id: sessionId } = await client.createSession({ cwd, key: "stored", ...createMixedRules(size) });
  client.close();
  return async () => {
    runPermd("stop");
    const newClient = await connect({ env });
    const call = { sessionId, ...createBashCall("cat a.txt") };
    return measureDuration(() => newClient.request("checkPermission", call)).finally(() => newClient.close());
  };
}

async function prepareInit({ size, cwd, client }: FeatureContext) {
  writeFile(join(cwd, "package.json"), { workspaces: ["packages/*"], scripts: { test: "npm test --workspaces" } });
  const scripts = { build: "tsc", test: "npm run build && vitest run", lint: "eslint .", release: "npm publish" };
  for (let index = 0; index < size; index++)
    writeFile(join(cwd, `packages/p${index}/package.json`), { name: `p${index}`, scripts });
  return () => measureDuration(() => client.request("proposeRules", { folder: cwd }));
}

/** Logs real checks, and repeats their lines until the log has `size` calls. */
function createLogFeature(name: string, sendRequest: (client: Client, cwd: string) => Promise<unknown>): Feature {
  async function prepare({ size, cwd, client, commands, env }: FeatureContext) {
    const session = await client.createSession({ cwd });
    const loggedCommands = commands.slice(0, LOGGED_COMMAND_COUNT);
    for (const command of loggedCommands) await session.check(createBashCall(command.replaceAll("{project}", cwd)));
    const logFile = join(env.HOME, ".permd/log/audit.jsonl");
    writeFileSync(logFile, readFileSync(logFile, "utf8").repeat(size / loggedCommands.length));
    return () => measureDuration(() => sendRequest(client, cwd));
  }
  return { name, size: 5000, unit: "calls", prepare };
}

const FEATURES: Feature[] = [
  { name: "An undo of 1% of the files", size: 1000, unit: "files", prepare: prepareUndo },
  { name: "A stored session's first check", size: 100, unit: "rules", prepare: prepareSessionRestore },
  { name: "The proposal of init", size: 20, unit: "packages", prepare: prepareInit },
  createLogFeature("A page of History", (client) => client.request("readLog", {})),
  createLogFeature("A search of History", (client) => client.request("readLog", { text: "absent text" })),
  createLogFeature("Suggested rules", (client, cwd) => client.request("suggestRules", { folder: cwd })),
];

async function measureFeature(feature: Feature, size: number, commands: readonly string[]): Promise<number> {
  const durations: number[] = [];
  await withBenchmarkWorkspace(async (workspace) => {
    const [cwd, client] = [workspace.createProject("feature", {}), await connect({ env: workspace.env })];
    const runRound = await feature.prepare({ ...workspace, size, cwd, client, commands });
    while (durations.length < ROUND_COUNT) durations.push(await runRound());
    client.close();
  });
  return computeMedian(durations);
}

export async function* benchmarkFeatures(_: unknown, commands: readonly string[]): AsyncGenerator<ResultRow> {
  for (const feature of FEATURES) {
    const typical = await measureFeature(feature, feature.size, commands);
    const tenfold = await measureFeature(feature, 10 * feature.size, commands);
    yield createScalingRow(feature, { typical, tenfold });
  }
}
