// Benchmarks other client operations over the socket, each at a typical size and at ten times that size.
import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Behavior, ToolCall } from "../../protocol/decision.ts";
import { connect, type Session } from "../../src/client/index.ts";
import { type BenchmarkWorkspace, writeFile } from "../support/benchmark-workspace.ts";
import {
  createScalingRow,
  createTimedRunner,
  formatDuration,
  measureDuration,
  measureInterleaved,
  type ResultRow,
} from "./timing.ts";
import { createBashCall, createMixedRules } from "./workload.ts";

interface Operation {
  name: string;
  size: number;
  unit: string;
  roundCount: number;
  /** Sets up the project in `cwd`, and returns the function to time. */
  prepare(size: number, cwd: string, session: Session): (round: number) => Promise<unknown>;
}

const LOCAL_SETTINGS_PATH = ".permd/settings.local.json";
const FILES_PER_DIRECTORY = 20;
const SEARCHED_FILE_COUNT = 300_000;
/** permd caches no directory that has changed in the last two seconds. */
const MIN_CACHEABLE_AGE_MS = 2100;

async function assertBehavior(expected: Behavior, session: Session, call: ToolCall): Promise<void> {
  const { behavior, reason } = await session.check(call);
  if (behavior !== expected) throw new Error(`Expected ${expected}: ${reason.message}`);
}

function createFileTree(root: string, fileCount: number): void {
  for (let index = 0; index < fileCount; index += FILES_PER_DIRECTORY) {
    const directory = join(root, `package-${Math.floor(index / 1000)}`, `module-${index}`);
    mkdirSync(directory, { recursive: true });
    writeFile(join(directory, "index.ts"), "");
    for (let fileIndex = 1; fileIndex < FILES_PER_DIRECTORY; fileIndex++)
      linkSync(join(directory, "index.ts"), join(directory, `file-${fileIndex}.ts`));
  }
}

const createSearchOperation = (name: string, deny: string[]): Operation => ({
  name,
  size: 10_000,
  unit: "files",
  roundCount: 7,
  prepare(size, cwd, session) {
    createFileTree(join(cwd, "src"), size);
    writeFile(join(cwd, LOCAL_SETTINGS_PATH), { permissions: { deny } });
    return () => assertBehavior("allow", session, createBashCall("grep -rn needle src"));
  },
});

const OPERATIONS: Operation[] = [
  {
    name: "applyDecision, saving a rule",
    size: 100,
    unit: "rules",
    roundCount: 30,
    prepare(size, cwd, session) {
      writeFile(join(cwd, LOCAL_SETTINGS_PATH), { permissions: createMixedRules(size) });
      return (round) => session.apply({ behavior: "allow", newPermissionRule: `Bash(make saved-${round})` });
    },
  },
  {
    name: "A settings edit and the next check",
    size: 100,
    unit: "rules",
    roundCount: 30,
    prepare(size, cwd, session) {
      const { allow, deny } = createMixedRules(size);
      return (round) => {
        writeFile(join(cwd, LOCAL_SETTINGS_PATH), {
          permissions: { allow: [...allow, `Bash(edited-${round})`], deny },
        });
        return assertBehavior("allow", session, createBashCall(`edited-${round} && cat a.txt`));
      };
    },
  },
  {
    name: "A path check",
    size: 100,
    unit: "rules",
    roundCount: 2000,
    prepare(size, cwd, session) {
      writeFile(join(cwd, LOCAL_SETTINGS_PATH), { permissions: createMixedRules(size) });
      writeFile(join(cwd, "src/app/a.ts"), "");
      return (round) =>
        assertBehavior("allow", session, { toolName: "Read", input: { file_path: `${cwd}/src/app/file-${round}.ts` } });
    },
  },
  createSearchOperation("A recursive search", []),
  createSearchOperation("A recursive search, .env denied", ["Read(.env)"]),
  {
    name: "A here-document",
    size: 100,
    unit: "KB",
    roundCount: 20,
    prepare(size, _, session) {
      const body = "const line = 'of text';\n".repeat(Math.round((size * 1024) / 24));
      return (round) => assertBehavior("ask", session, createBashCall(`cat > out-${round}.ts <<'EOF'\n${body}EOF`));
    },
  },
];

export async function* benchmarkOperations({ env, createProject }: BenchmarkWorkspace): AsyncGenerator<ResultRow> {
  const client = await connect({ env });
  for (const [index, operation] of OPERATIONS.entries()) {
    const { size, roundCount } = operation;
    const prepareAtScale = async (scale: number) => {
      const cwd = createProject(`operation-${index}-${scale}`, {});
      return operation.prepare(size * scale, cwd, await client.createSession({ cwd, trusted: true }));
    };
    const runners = {
      typical: createTimedRunner(await prepareAtScale(1)),
      tenfold: createTimedRunner(await prepareAtScale(10)),
    };
    const { typical, tenfold } = await measureInterleaved(
      runners,
      [...Array(roundCount).keys()],
      Math.ceil(roundCount / 4),
    );
    yield createScalingRow(operation, { typical, tenfold });
  }
  client.close();
}

/** Compares a repeated check of a recursive search with the time that ripgrep takes to list the same tree. */
export async function* benchmarkSearch({ env, createProject }: BenchmarkWorkspace): AsyncGenerator<ResultRow> {
  const cwd = createProject("search", { [LOCAL_SETTINGS_PATH]: { permissions: { deny: ["Read(.env)"] } } });
  createFileTree(join(cwd, "src"), SEARCHED_FILE_COUNT);
  await setTimeout(MIN_CACHEABLE_AGE_MS);
  const client = await connect({ env });
  const session = await client.createSession({ cwd, trusted: true });
  const checkSearch = () => assertBehavior("allow", session, createBashCall("grep -rn x ."));
  const firstMs = await measureDuration(checkSearch);
  const listFiles = () => execFileSync("rg", ["--files", "-uuu"], { cwd, stdio: "ignore" });
  const runners = { permd: createTimedRunner(checkSearch), ripgrep: createTimedRunner(listFiles) };
  const { permd, ripgrep } = await measureInterleaved(runners, Array.from({ length: 7 }), 0);
  client.close();
  const measure = `grep -rn x . with .env denied, ${SEARCHED_FILE_COUNT.toLocaleString("en")} files`;
  const createRow = (durationMs: number) => ({
    permd: formatDuration(durationMs),
    baseline: `rg --files -uuu ${formatDuration(ripgrep)}`,
    result: `${(durationMs / ripgrep).toFixed(2)}× the time`,
  });
  yield { measure: `${measure}, first`, ...createRow(firstMs) };
  yield { measure: `${measure}, repeated`, ...createRow(permd), target: "≤ 1×" };
}
