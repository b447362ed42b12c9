// Times decisions in the built daemon and in the reference engine. Each starts in a new process, stays idle for the same
// time, and then decides each command once, with no warm-up by the benchmark.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { connect } from "../../src/client/index.ts";
import type { BenchmarkWorkspace } from "../support/benchmark-workspace.ts";
import { startEchoServer } from "./echo.ts";
import type { EngineOptions } from "./engine-process.ts";
import { type BatchRunner, createTimedRunner, formatDuration, measureInterleaved, type ResultRow } from "./timing.ts";
import { createBashCall, createCommandRules, createMixedRules, createPrefixLists, type RuleLists } from "./workload.ts";

/** The time between a start and the first timed command: about one turn of a model. */
const IDLE_MS = 10_000;
/** Long enough for V8 to reduce an idle process's memory, which can discard optimised code. */
const LONG_IDLE_MS = 60_000;
/** The commands of one working day. More would measure code that V8 has optimised more than in real use. */
const MAX_COMMAND_COUNT = 1000;
const COMMANDS_PER_BATCH = 50;

/** A git project with `permissions`, and a function that substitutes its paths in commands. */
function createBenchmarkProject({ env, createProject }: BenchmarkWorkspace, name: string, permissions: RuleLists) {
  const cwd = createProject(name, { ".permd/settings.json": { permissions }, "src/index.ts": "", "README.md": "" });
  const substitutePaths =
    (runBatch: BatchRunner<string>): BatchRunner<string> =>
    (commands) =>
      runBatch(commands.map((command) => command.replaceAll("{project}", cwd).replaceAll("{home}", env.HOME)));
  return { cwd, substitutePaths };
}

type Project = ReturnType<typeof createBenchmarkProject>;

async function startEngine(options: EngineOptions, { substitutePaths }: Project) {
  const child = fork(join(import.meta.dirname, "engine-process.ts"));
  const exited = once(child, "exit");
  const sendMessage = async (message: object): Promise<number[]> => {
    child.send(message);
    const [reply] = await Promise.race([once(child, "message"), exited]);
    if (!child.connected) throw new Error(`The process of ${options.engine} has exited.`);
    return reply;
  };
  await sendMessage(options);
  return { runBatch: substitutePaths(sendMessage), [Symbol.dispose]: () => void child.kill() };
}

function startDaemon({ env }: BenchmarkWorkspace, project: Project) {
  const daemonEnv = { HOME: env.HOME, PERMD_SOCKET: join(project.cwd, "../permd.sock") };
  return startEngine({ engine: "permd", cwd: project.cwd, env: daemonEnv }, project);
}

function startPeer({ env }: BenchmarkWorkspace, project: Project, ruleCount: number) {
  return startEngine({ engine: "peer", home: env.HOME, prefixes: createPrefixLists(ruleCount) }, project);
}

async function measureCommands<Name extends string>(
  runners: Record<Name, BatchRunner<string>>,
  commands: readonly string[],
  idleMs = IDLE_MS,
) {
  await setTimeout(idleMs);
  return measureInterleaved(runners, commands.slice(0, MAX_COMMAND_COUNT), 0, COMMANDS_PER_BATCH);
}

function createComparisonBenchmark(ruleCount: number, targetRatio: number, idleMs = IDLE_MS) {
  return async function* (workspace: BenchmarkWorkspace, commands: readonly string[]): AsyncGenerator<ResultRow> {
    const project = createBenchmarkProject(workspace, "bench", createCommandRules(ruleCount));
    using peerEngine = await startPeer(workspace, project, ruleCount);
    using daemon = await startDaemon(workspace, project);
    const runners = { permd: daemon.runBatch, peer: peerEngine.runBatch };
    const { permd, peer } = await measureCommands(runners, commands, idleMs);
    const condition = idleMs === IDLE_MS ? "" : `, after ${idleMs / 1000} idle seconds`;
    yield {
      measure: `A decision, ${ruleCount.toLocaleString("en")} rules${condition}`,
      permd: formatDuration(permd),
      baseline: `peer ${formatDuration(peer)}`,
      result: `${(peer / permd).toFixed(1)}× as fast`,
      target: `≥ ${targetRatio}×`,
    };
  };
}

export const benchmarkFewRules = createComparisonBenchmark(10, 2);
export const benchmarkIdleDaemon = createComparisonBenchmark(10, 2, LONG_IDLE_MS);
export const benchmarkManyRules = createComparisonBenchmark(1000, 8);

export async function* benchmarkMixedRules(
  workspace: BenchmarkWorkspace,
  commands: readonly string[],
): AsyncGenerator<ResultRow> {
  using small = await startDaemon(workspace, createBenchmarkProject(workspace, "few", createMixedRules(10)));
  using large = await startDaemon(workspace, createBenchmarkProject(workspace, "many", createMixedRules(10_000)));
  const { few, many } = await measureCommands({ few: small.runBatch, many: large.runBatch }, commands);
  yield {
    measure: "10,000 mixed rules",
    permd: formatDuration(many),
    baseline: `10 rules ${formatDuration(few)}`,
    result: `${(many / few).toFixed(2)}× the time`,
    target: "≤ 1.3×",
  };
}

export async function* benchmarkSocket(
  workspace: BenchmarkWorkspace,
  commands: readonly string[],
): AsyncGenerator<ResultRow> {
  const project = createBenchmarkProject(workspace, "bench", createCommandRules(10));
  using peerEngine = await startPeer(workspace, project, 10);
  const client = await connect({ env: workspace.env });
  const session = await client.createSession({ cwd: project.cwd, trusted: true });
  const echo = await startEchoServer(join(workspace.env.HOME, "echo.sock"));
  const runners = {
    peer: peerEngine.runBatch,
    socket: project.substitutePaths(createTimedRunner((command) => session.check(createBashCall(command)))),
    bare: createTimedRunner(echo.send),
  };
  const { peer, socket, bare } = await measureCommands(runners, commands);
  yield {
    measure: "Round trip over the socket",
    permd: formatDuration(socket),
    baseline: `peer in process ${formatDuration(peer)}`,
    result: `${(socket / peer).toFixed(2)}× the time`,
    target: "≤ 1×",
  };
  yield { measure: "A bare echo over a socket, for comparison", permd: "", baseline: formatDuration(bare) };
  echo.close();
  client.close();
}
