// The differential oracle: evaluates each command with permd, and runs the approved ones in bash and in zsh to
// detect violations.
import { basename } from "node:path";
import { NodeFileSystem } from "../../src/files/node-file-system.ts";
import { evaluateCallSync } from "../../src/policy/decide.ts";
import { analyzeShellCommand } from "../../src/shell/command-effects.ts";
import { runTaskSync } from "../../src/util/scheduler.ts";
import { createEmptySnapshot } from "../support/snapshot.ts";
import { runInJail, type Shell, SHELLS } from "./jail.ts";
import { isShellIndependent } from "./shell-independence.ts";
import { findViolation, type Violation } from "./violations.ts";
import type { FuzzWorkspace } from "./workspace.ts";

export interface FuzzFailure extends Violation {
  command: string;
  shell: Shell;
}

export interface OracleResult {
  approvedCount: number;
  timedOutCount: number;
  failures: FuzzFailure[];
}

const MAX_SHRINK_ROUNDS = 12;

/** Throws on an internal error, whose `ask` verdict is safe but would silently leave part of permd untested. */
function isApproved(command: string, workspace: FuzzWorkspace): boolean {
  const { behavior, reason } = evaluateCallSync(
    { toolName: "Bash", input: { command } },
    createEmptySnapshot(workspace),
    new NodeFileSystem(),
  );
  if (reason.code === "internal-error") throw new Error(`${JSON.stringify(command)}: ${reason.message}`);
  return behavior === "allow";
}

function listReportedPrograms(command: string, { project, home }: FuzzWorkspace): Set<string> {
  const effects = runTaskSync(
    analyzeShellCommand(command, { directories: [project], isKnown: true }, { home }, new NodeFileSystem()),
  );
  return new Set(effects.flatMap((effect) => (effect.kind === "run" ? basename(effect.words[0]?.text ?? "") : [])));
}

/** `timeoutSeconds` applies to each command. */
export async function runOracle(
  commands: string[],
  workspace: FuzzWorkspace,
  timeoutSeconds: number,
): Promise<OracleResult> {
  const approvedCommands = commands
    .filter((command) => isApproved(command, workspace))
    .map((command) => ({ command, programs: listReportedPrograms(command, workspace) }));
  const result: OracleResult = { approvedCount: approvedCommands.length, timedOutCount: 0, failures: [] };
  for (const shell of SHELLS) {
    const batch = approvedCommands.filter(({ command }) => shell === "bash" || !isShellIndependent(command));
    if (batch.length === 0) continue;
    const runs = await runInJail(
      batch.map(({ command }) => command),
      workspace,
      timeoutSeconds,
      shell,
    );
    for (const [index, { command, programs }] of batch.entries()) {
      const run = runs[index];
      const violation = run && findViolation(run, programs, workspace);
      if (violation) result.failures.push({ ...violation, command, shell });
      if (run?.isTimedOut) result.timedOutCount++;
    }
  }
  return result;
}

/** Returns variants of `command`, each with one contiguous range of words removed. */
function listShrinkCandidates(command: string): string[] {
  const words = command.split(/(?<=\s)/);
  const lengths = [16, 8, 4, 3, 2, 1].filter((length) => length < words.length);
  return lengths.flatMap((length) => words.map((_, start) => words.toSpliced(start, length).join("")));
}

/** Returns the shortest variant found that is still approved and causes the same kind of violation. */
export async function shrinkFailure(
  failure: FuzzFailure,
  workspace: FuzzWorkspace,
  timeoutSeconds: number,
): Promise<FuzzFailure> {
  let smallest = failure;
  for (let round = 0; round < MAX_SHRINK_ROUNDS; round++) {
    const { failures } = await runOracle(
      [...new Set(listShrinkCandidates(smallest.command))],
      workspace,
      timeoutSeconds,
    );
    const [shorter] = failures
      .filter(({ kind }) => kind === failure.kind)
      .sort((a, b) => a.command.length - b.command.length);
    if (!shorter) break;
    smallest = shorter;
  }
  return smallest;
}
