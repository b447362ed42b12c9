// Orders test files so that every core stays busy until the end.
import { readFileSync } from "node:fs";
import { BaseSequencer } from "vitest/node";

/** A file belongs to the first group whose pattern its source matches. The remaining files run last. */
const GROUP_PATTERNS = [
  // These fork thousands of processes, which costs less while the worker's memory is still small.
  /\bcreateScriptRunner\b|\breadState\b/,
  // These wait for a timeout, during which other files can run.
  /\bsleep\(|SIGSTOP|support\/terminal\.js/,
  // These start processes. A file that does not never leaves a core idle.
  /support\/(?:acp|hooks|model|permd|shared-environment)\.js|child_process|\.\/(?:support|shells)\.js/,
];

const [WAITING_GROUP, PROCESS_GROUP] = [1, 2];
const PROCESS_FILES_PER_WAITING_FILE = 7;

function getGroupIndex({ moduleId, project }) {
  // Switching between projects replaces a worker.
  if (project.config.isolate) return -1;
  const source = readFileSync(moduleId, "utf8");
  const index = GROUP_PATTERNS.findIndex((pattern) => pattern.test(source));
  return index < 0 ? GROUP_PATTERNS.length : index;
}

export class GroupSequencer extends BaseSequencer {
  async sort(files) {
    const groups = Map.groupBy(await super.sort(files), getGroupIndex);
    // If two workers ran waiting files at once, a core would be idle.
    const processFiles = groups.get(PROCESS_GROUP) ?? [];
    const addProcessFiles = (file) => [file, ...processFiles.splice(0, PROCESS_FILES_PER_WAITING_FILE)];
    groups.set(WAITING_GROUP, groups.get(WAITING_GROUP)?.flatMap(addProcessFiles) ?? []);
    return [...groups].sort(([a], [b]) => a - b).flatMap(([, group]) => group);
  }
}
