// Benchmarks a destructive call's check, which includes its checkpoint, against `git status` in the same project.
import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { connect, type Session } from "../../src/client/index.ts";
import type { BenchmarkWorkspace } from "../support/benchmark-workspace.ts";
import { createTimedRunner, formatDuration, measureDuration, measureInterleaved, type ResultRow } from "./timing.ts";

const FILE_COUNTS = [1000, 100_000];
const FILES_PER_DIRECTORY = 20;
const ROUNDS = [...Array(11).keys()];
const WARM_UP_COUNT = 2;

function createFiles(root: string, fileCount: number): void {
  for (let index = 0; index < fileCount; index++) {
    const directory = join(
      root,
      `package-${Math.floor(index / 1000)}/module-${Math.floor(index / FILES_PER_DIRECTORY)}`,
    );
    if (index % FILES_PER_DIRECTORY === 0) mkdirSync(directory, { recursive: true });
    writeFileSync(join(directory, `file-${index}.ts`), `export const value = ${index};\n`);
  }
}

const checkCommand = (session: Session, command: string) => session.check({ toolName: "Bash", input: { command } });

/** Returns the maximum duration of the checks that `session` makes until `operation` ends. */
async function measureLongestCheck(session: Session, operation: Promise<unknown>): Promise<number> {
  const durations: number[] = [];
  const hasEnded = () => Promise.race([operation.then(() => true), sleep(5, false)]);
  do durations.push(await measureDuration(() => checkCommand(session, "pwd")));
  while (!(await hasEnded()));
  return Math.max(...durations);
}

export async function* benchmarkCheckpoints({ env, createProject }: BenchmarkWorkspace): AsyncGenerator<ResultRow> {
  const [client, otherClient] = [await connect({ env }), await connect({ env })];
  for (const fileCount of FILE_COUNTS) {
    const cwd = createProject(`checkpoints-${fileCount}`, { ".gitignore": "node_modules\n*.log\n", "edited.ts": "" });
    const runGit = (...args: string[]) => promisify(execFile)("git", args, { cwd, env });
    createFiles(cwd, fileCount);
    // git rereads every file that is less than a second older than the index.
    await sleep(1500);
    await runGit("add", "--all");
    await runGit("-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0", "commit", "-qm", "first");
    const session = await client.createSession({ cwd, mode: "bypassPermissions" });
    const otherSession = await otherClient.createSession({ cwd });
    const takeCheckpoint = async () => {
      const { checkpointId, reason } = await checkCommand(session, "git reset --hard");
      if (checkpointId === undefined) throw new Error(`Expected a checkpoint: ${reason.message}`);
    };
    const size = `${fileCount.toLocaleString("en")} files`;
    // The first checkpoint may time out and continue in the background; `compareCheckpoint` then waits for it.
    const waitForCapture = () => client.request("compareCheckpoint", { folder: cwd });
    const firstDuration = await measureDuration(() => takeCheckpoint().catch(waitForCapture));
    yield { measure: `The first checkpoint, ${size}`, permd: formatDuration(firstDuration) };

    const editFile = () => appendFileSync(join(cwd, "edited.ts"), "// edit\n");
    for (const [name, prepareRound] of [
      ["no change", () => {}],
      ["one edit", editFile],
    ] as const) {
      const createRunner = (work: () => Promise<unknown>) => createTimedRunner(() => (prepareRound(), work()));
      const runners = { permd: createRunner(takeCheckpoint), git: createRunner(() => runGit("status", "--porcelain")) };
      const { permd, git } = await measureInterleaved(runners, ROUNDS, WARM_UP_COUNT);
      yield {
        measure: `A checkpoint, ${size}, ${name}`,
        permd: formatDuration(permd),
        baseline: `git status ${formatDuration(git)}`,
        result: `${(permd / git).toFixed(1)}× the time`,
        target: `${formatDuration(2 * git + 20)}`,
      };
    }
    editFile();
    const longestCheck = await measureLongestCheck(otherSession, takeCheckpoint());
    yield { measure: `Another client's slowest check meanwhile, ${size}`, permd: formatDuration(longestCheck) };
  }
  client.close();
  otherClient.close();
}
