// Predicts whether a task of make, just or mise, or a shell script, would fail in the confined profile.
// The result selects only between asking and confining, so an approximate analysis of these files is safe.
import type { RunEffect } from "../../effects/effects.ts";
import type { FileSystem } from "../../files/file-system.ts";
import { getBasename } from "../../files/lexical-paths.ts";
import { findSandboxNeed, isProcessProgram, type SandboxNeed } from "../../programs/table/sandbox-needs.ts";
import type { Statement, Word } from "../../shell/syntax/ast.ts";
import { parseShell } from "../../shell/syntax/parse.ts";
import type { TaskDefinition } from "../../shell/tasks/definition.ts";
import { listTaskFiles, parseTaskFile, TASK_FILE_FORMATS, type TaskFileFormat } from "../../shell/tasks/task-files.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";

const MAX_FILE_LENGTH = 100_000;
const MAX_SCRIPT_LENGTH = 10_000;
const MAX_TASKS = 50;
const MAX_CACHED_FILES = 8;
const DEPLOYMENT_NAME = /^(?:deploy|publish)(?![a-z])(?!.*(?:test|check|lint|dry))/i;
const TASK_RUNNER = /^(?:g?make|just|mise|task|rake)$/;
const REMOTE_GIT_SUBCOMMAND = /^(?:push|pull|fetch|clone)$/;
const CONDITION_PROGRAM = /^(?:\[|test|command|which|type)$/;

const parsedFiles = new BoundedCache<string, { format: TaskFileFormat; tasks: TaskDefinition[] }>(MAX_CACHED_FILES);

export function findTaskNeed(
  { invocation, location, words }: RunEffect,
  fileSystem: FileSystem,
): SandboxNeed | undefined {
  const { path, flags, operands } = invocation.canonical;
  const [program = "", ...subcommands] = path;
  const resolveFile = (name: string) => fileSystem.resolveRealPath(name, location?.directories[0]);
  const readFile = (name: string) =>
    fileSystem.readText(resolveFile(name))?.slice(0, MAX_FILE_LENGTH).replaceAll("\r\n", "\n") ?? "";
  if (!TASK_RUNNER.test(program)) {
    const isShell = /^(?:ba|z|da)?sh$/.test(program) && invocation.nested.length === 0;
    const script = isShell ? operands[0] : /\/.*\.(?:ba)?sh$/.test(words[0]?.text ?? "") ? words[0]?.text : undefined;
    if (script === undefined || script.includes("\0") || flags.some(({ name }) => isShell && name === "-n"))
      return undefined;
    return selectStrongestNeed(listScriptNeeds(readFile(script)));
  }
  if (flags.some(({ name }) => /^(?:-n|--dry-run|-l|--list|--show)$/.test(name))) return undefined;
  const requestedNames = [...subcommands, ...operands].filter((name) => !name.includes("="));
  const format = TASK_FILE_FORMATS.get(program.replace(/^g/, ""));
  const namedFile = flags.find(({ name }) => name === "-f" || name === "--file")?.value;
  const files = namedFile ? [namedFile] : format ? listTaskFiles(format, readFile) : [];
  const tasks = format ? files.flatMap((file) => getTasks(format, readFile(file))) : [];
  const targets =
    requestedNames.length > 0 ? requestedNames : (tasks.find(({ name }) => name === "")?.dependencies ?? []);
  const needs: SandboxNeed[] = targets.some((name) => DEPLOYMENT_NAME.test(name)) ? ["host"] : [];
  const pendingNames = new Set(targets);
  for (const name of pendingNames.values().take(MAX_TASKS)) {
    for (const { dependencies, commands } of tasks.filter((task) => task.name === name)) {
      // Ignore a dependency's package installs, and dependencies that are existing files: both are usually up to date.
      needs.push(
        ...listScriptNeeds(commands.join("\n")).filter((need) => need !== "deny-only" || targets.includes(name)),
      );
      for (const dependency of dependencies)
        if (!fileSystem.getType(resolveFile(dependency))) pendingNames.add(dependency);
    }
  }
  return selectStrongestNeed(needs);
}

/** Included files are not read, so the result depends only on `text`. */
function getTasks(format: TaskFileFormat, text: string): TaskDefinition[] {
  const entry = parsedFiles.get(text);
  if (entry?.format === format) return entry.tasks;
  const tasks = parseTaskFile(format, text, () => "") ?? [];
  parsedFiles.set(text, { format, tasks });
  return tasks;
}

function selectStrongestNeed(needs: readonly SandboxNeed[]): SandboxNeed | undefined {
  return needs.includes("no-sandbox") ? "no-sandbox" : needs[0];
}

function listScriptNeeds(script: string): SandboxNeed[] {
  if (script.length > MAX_SCRIPT_LENGTH) return [];
  return listRequiredCommands(parseShell(script)).flatMap(([programPath = "", ...args]) => {
    const program = getBasename(programPath);
    const operands = args.filter((text) => !text.startsWith("-"));
    if (program === "git") return REMOTE_GIT_SUBCOMMAND.test(operands[0] ?? "") ? ["host"] : [];
    return isProcessProgram(program) ? [] : (findSandboxNeed({ path: [program], operands }) ?? []);
  });
}

const getWordText = ({ parts }: Word) => parts.map((part) => (part.kind === "text" ? part.text : "$")).join("");

/** Returns the words of each command that runs unconditionally, and whose failure is not handled. */
function listRequiredCommands(statement: Statement): string[][] {
  if (statement.kind === "simple") return [statement.words.map(getWordText)];
  if (statement.kind === "sequence") return statement.statements.flatMap(listRequiredCommands);
  if (statement.kind === "pipeline") return statement.stages.flatMap(listRequiredCommands);
  if (statement.kind !== "chain" || statement.rest.some(({ operator }) => operator === "||")) return [];
  const commands = [statement.first, ...statement.rest.map((link) => link.statement)].flatMap(listRequiredCommands);
  return statement.first.kind === "test" || CONDITION_PROGRAM.test(commands[0]?.[0] ?? "") ? [] : commands;
}
