// The files in which make, just and mise define their tasks.
import { splitOnWhitespace } from "../../programs/argument.ts";
import { AnalysisLimitError } from "../analysis-pass.ts";
import type { ReadFile, TaskDefinition } from "./definition.ts";
import { parseJustfile, parseMakefile } from "./makefile.ts";
import { readTomlTasks, readTomlValue } from "./toml-tasks.ts";

export interface TaskFileFormat {
  fileNames: string[];
  /** The runner reads every file that exists, instead of the first. */
  readsAllFiles?: boolean;
  /** Throws an AnalysisLimitError. */
  parse(text: string, readIncludedFile: ReadFile): TaskDefinition[];
}

const MISE_FILE_NAMES = splitOnWhitespace(
  "mise.toml .mise.toml mise.local.toml mise/config.toml .mise/config.toml .config/mise.toml .config/mise/config.toml",
);

export const TASK_FILE_FORMATS = new Map<string, TaskFileFormat>([
  ["make", { fileNames: ["GNUmakefile", "makefile", "Makefile"], parse: parseMakefile }],
  ["just", { fileNames: ["justfile", "Justfile", ".justfile"], parse: parseJustfile }],
  [
    "mise",
    { fileNames: MISE_FILE_NAMES, readsAllFiles: true, parse: (text) => readTomlTasks(readTomlValue(text, "tasks")) },
  ],
]);

/** Returns the names of the existing files that a runner reads. */
export function listTaskFiles({ fileNames, readsAllFiles }: TaskFileFormat, readFile: ReadFile): string[] {
  return fileNames
    .values()
    .filter(readFile)
    .take(readsAllFiles ? Infinity : 1)
    .toArray();
}

/** Returns undefined if `text` exceeds an analysis limit. */
export function parseTaskFile(
  format: TaskFileFormat,
  text: string,
  readIncludedFile: ReadFile,
): TaskDefinition[] | undefined {
  try {
    return format.parse(text, readIncludedFile);
  } catch (error) {
    if (error instanceof AnalysisLimitError) return undefined;
    throw error;
  }
}
