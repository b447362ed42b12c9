// Finds a project's tasks: in its root, its direct subdirectories and its workspace packages.
import { basename, dirname, join, resolve } from "node:path";
import type { FileSystem } from "../../../files/file-system.ts";
import { isWithin } from "../../../files/lexical-paths.ts";
import { tryOrUndefined } from "../../../files/symlinks.ts";
import { isInDependencyDirectory } from "../../../policy/guarded-paths.ts";
import { splitOnWhitespace } from "../../../programs/argument.ts";
import { findSelectedPackages } from "../../../shell/package-manifests.ts";
import type { ReadFile, TaskDefinition } from "../../../shell/tasks/definition.ts";
import { listTaskFiles, parseTaskFile, TASK_FILE_FORMATS } from "../../../shell/tasks/task-files.ts";
import { readHatchTasks, readTomlTasks, readTomlValue } from "../../../shell/tasks/toml-tasks.ts";
import { getValueAt, isJsonObject, parseJson } from "../../../text/json.ts";
import { quoteShellWord } from "../../../text/shell-quote.ts";
import { createWildcardMatcher } from "../../../text/wildcard.ts";

export interface ProjectTask extends TaskDefinition {
  /** The program that runs the task: `make`, `just`, `pnpm`. */
  runner: string;
  /** The file that defines the task. */
  file: string;
  /** The task's working directory. */
  directory: string;
}

interface UnreadableFile {
  file: string;
  cause: string;
}

export interface DirectoryTasks {
  tasks: ProjectTask[];
  unreadableFiles: UnreadableFile[];
}

export const MAX_INIT_DIRECTORIES = 300;

const LOCK_FILES = {
  pnpm: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
};
const TASK_FILES = [
  "package.json",
  "pyproject.toml",
  "hatch.toml",
  ...TASK_FILE_FORMATS.values().flatMap(({ fileNames }) => fileNames),
];
const MISE_TASK_DIRECTORIES = splitOnWhitespace("mise-tasks .mise-tasks mise/tasks .mise/tasks .config/mise/tasks");

export function createFileReader(directory: string, fileSystem: FileSystem): ReadFile {
  return (path) => (fileSystem.readText(resolve(directory, path)) ?? "").replace(/^\uFEFF/, "");
}

/** Returns `root`, followed by its workspace packages and direct subdirectories. */
export function listProjectDirectories(root: string, fileSystem: FileSystem): string[] {
  const use = { namePattern: "*", scriptArguments: [], runsHooks: false, workspaces: [] };
  const packages = tryOrUndefined(() => findSelectedPackages(use, root, fileSystem)) ?? [];
  const children = (fileSystem.listEntries(root) ?? []).flatMap(({ name, type }) =>
    type === "directory" && !name.startsWith(".") ? join(root, name) : [],
  );
  return [...new Set([root, ...packages.map(({ directory }) => directory), ...children])].filter(
    (directory) => isWithin(directory, root) && !isInDependencyDirectory(directory.slice(root.length)),
  );
}

export function detectPackageManager(directories: string[], fileSystem: FileSystem): string {
  return (
    directories
      .map((directory) => {
        const manifest = parseJson(createFileReader(directory, fileSystem)("package.json"));
        const declaredName = /^(?:npm|pnpm|yarn|bun)(?=@)/.exec(String(getValueAt(manifest, "packageManager")))?.[0];
        const hasFile = (name: string) => fileSystem.getType(join(directory, name)) !== undefined;
        return declaredName ?? Object.entries(LOCK_FILES).find(([, names]) => names.some(hasFile))?.[0];
      })
      .find(Boolean) ?? "npm"
  );
}

function readMiseFileTasks(directory: string, fileSystem: FileSystem, prefix = ""): TaskDefinition[] {
  return (fileSystem.listEntries(directory) ?? []).flatMap(({ name, type }) => {
    if (type === "directory") return readMiseFileTasks(join(directory, name), fileSystem, `${prefix}${name}:`);
    const text = fileSystem.readText(join(directory, name)) ?? "";
    const dependencies = /^#\s*\[?MISE\]?\s+depends\w*\s*=(.*)/m.exec(text)?.[1]?.match(/[\w:-]+/g) ?? [];
    return { name: prefix + name.replace(/\.\w+$/, ""), commands: [text], dependencies };
  });
}

/** Detects NUL bytes and CR-only line endings, which `make` and `just` also reject. */
function findEncodingError(text: string): string | undefined {
  if (text.includes("\0")) return "it is not UTF-8 text";
  return /\r[^\n]/.test(text) && !text.trimEnd().includes("\n") ? "its lines end with CR instead of LF" : undefined;
}

/** Lists the files in `directory` whose tasks cannot be read, each with the cause. */
function listUnreadableFiles(directory: string, fileSystem: FileSystem): UnreadableFile[] {
  const readFile = createFileReader(directory, fileSystem);
  return TASK_FILES.flatMap((name) => {
    const [file, text] = [join(directory, name), readFile(name)];
    if (fileSystem.readText(file) === null) return { file, cause: "it is too large, or cannot be read" };
    if (text && name.endsWith(".json") && !parseJson(text)) return { file, cause: "it is not valid JSON" };
    const cause = name.endsWith(".json") ? undefined : findEncodingError(text);
    if (cause) return { file, cause };
    return name.endsWith(".toml") && !readTomlValue(text) ? { file, cause: "it is not valid TOML" } : [];
  });
}

export function findProjectTasks(directory: string, root: string, fileSystem: FileSystem): DirectoryTasks {
  const unreadableFiles = listUnreadableFiles(directory, fileSystem);
  const readFile = createFileReader(directory, fileSystem);
  /** Expands a wildcard in the last segment, as in `include mk/*.mk`. */
  const readIncludedFiles = (pattern: string) => {
    const [parent, matches] = [resolve(directory, dirname(pattern)), createWildcardMatcher(basename(pattern))];
    const entries = fileSystem.listEntries(fileSystem.resolveRealPath(parent)) ?? [];
    return entries.flatMap(({ name }) => (matches(name) ? readFile(join(parent, name)) : [])).join("\n");
  };
  const toTasks = (runner: string, file: string, definitions: TaskDefinition[]) =>
    definitions.map((definition) => ({ ...definition, runner, directory, file: join(directory, file) }));
  const scripts = getValueAt(parseJson(readFile("package.json")), "scripts");
  // The shell analysis follows `npm run` into the script, its hooks and the scripts that it runs.
  const packageTasks = Object.keys(isJsonObject(scripts) ? scripts : {}).map((name) => ({
    name,
    commands: [`npm run ${quoteShellWord(name)}`],
    dependencies: [],
  }));
  const tools = readTomlValue(readFile("pyproject.toml"), "tool");
  const tasks = [
    ...toTasks(detectPackageManager([root, directory], fileSystem), "package.json", packageTasks),
    ...[...TASK_FILE_FORMATS].flatMap(([runner, format]) =>
      listTaskFiles(format, readFile).flatMap((file) => {
        if (findEncodingError(readFile(file))) return [];
        const definitions = parseTaskFile(format, readFile(file), readIncludedFiles);
        if (!definitions) unreadableFiles.push({ file: join(directory, file), cause: "it expands to too much text" });
        return toTasks(runner, file, definitions ?? []);
      }),
    ),
    ...MISE_TASK_DIRECTORIES.flatMap((name) =>
      toTasks("mise", name, readMiseFileTasks(join(directory, name), fileSystem)),
    ),
    ...toTasks("poe", "pyproject.toml", readTomlTasks(getValueAt(tools, "poe", "tasks"))),
    ...toTasks("pdm", "pyproject.toml", readTomlTasks(getValueAt(tools, "pdm", "scripts"))),
    ...toTasks("hatch", "pyproject.toml", readHatchTasks(getValueAt(tools, "hatch", "envs"))),
    ...toTasks("hatch", "hatch.toml", readHatchTasks(readTomlValue(readFile("hatch.toml"), "envs"))),
  ];
  return { tasks, unreadableFiles };
}
