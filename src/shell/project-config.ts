// Some commands are read-only unless a project config file directs them to another program or server.
import type { Effect, PathEffect, RunEffect } from "../effects/effects.ts";
import type { FileSystem } from "../files/file-system.ts";
import { getDirname, isWithin, resolvePath } from "../files/lexical-paths.ts";
import type { AnalysisPass } from "./analysis-pass.ts";
import type { Location } from "./location.ts";

export function markNeedsRule(run: RunEffect, reason: string): void {
  run.invocation = { ...run.invocation, category: "needsRule", reason };
}

/** Wraps `fileSystem` to record on `run` each path that its verdict depends on. */
export function createRecordingFileSystem(fileSystem: FileSystem, run: RunEffect): FileSystem {
  const recordedPaths = (run.consultedConfigFiles ??= []);
  const recordPath = (path: string) => (recordedPaths.push(path), path);
  return {
    getType: (path) => fileSystem.getType(recordPath(path)),
    readText: (path) => fileSystem.readText(recordPath(path)),
    resolveRealPath: (path, directory) => fileSystem.resolveRealPath(path, directory),
    readSymlink: (path) => fileSystem.readSymlink(path),
    readTargetStats: (path) => fileSystem.readTargetStats(path),
    canEnter: (directory) => fileSystem.canEnter(recordPath(directory)),
    listEntries: (directory) => fileSystem.listEntries(directory),
    listEntriesCooperatively: (directory) => fileSystem.listEntriesCooperatively(directory),
    getCachedEntries: (directory) => fileSystem.getCachedEntries(directory),
    readBytes: (path) => fileSystem.readBytes(path),
    readByteRange: (path, offset, length) => fileSystem.readByteRange(path, offset, length),
    readGitIndex: (index) => fileSystem.readGitIndex(index),
    readGitlinks: (index) => fileSystem.readGitlinks(index),
  };
}

/**
 * Checks config files in the command's working directory and its ancestors. Files in the home directory or above belong
 * to the user and are skipped.
 */
export function checkProjectConfigFiles(run: RunEffect, location: Location, pass: AnalysisPass): void {
  const { configFiles = [] } = run.invocation;
  const fileSystem = createRecordingFileSystem(pass.fileSystem, run);
  if (!location.isKnown) return markNeedsRule(run, "the directory that it takes its settings from is not known");
  for (const startDirectory of location.directories) {
    for (
      let directory = fileSystem.resolveRealPath("", startDirectory);
      !isWithin(pass.home, directory);
      directory = getDirname(directory)
    ) {
      for (const { file, unsafePattern } of configFiles) {
        const text = fileSystem.readText(resolvePath(directory, file));
        if (text === undefined || (text !== null && !unsafePattern.test(text))) continue;
        return markNeedsRule(
          run,
          `${resolvePath(directory, file)} can make it run another program or reach another host`,
        );
      }
    }
  }
}

/**
 * Requires a rule for each command whose config files the same call writes, in any order, since the checked content may
 * be stale.
 */
export function checkRewrittenConfigFiles(effects: readonly Effect[], fileSystem: FileSystem): void {
  const writes = effects.filter((effect): effect is PathEffect => effect.kind === "write");
  if (writes.length === 0) return;
  const writtenPaths = new Set(writes.map(({ realPath }) => realPath));
  const directoryReplacements = writes.filter(
    ({ mayReplaceDirectory, access }) => mayReplaceDirectory && access === "write",
  );
  const isRewritten = (path: string) =>
    writtenPaths.has(path) ||
    writtenPaths.has(fileSystem.resolveRealPath(path)) ||
    directoryReplacements.some(({ realPath }) => isWithin(path, realPath));
  const isRewrittenByPath = new Map<string, boolean>();
  for (const run of effects) {
    if (run.kind !== "run" || run.invocation.category === "needsRule") continue;
    const path = run.consultedConfigFiles?.find(
      (configPath) =>
        isRewrittenByPath.get(configPath) ?? isRewrittenByPath.set(configPath, isRewritten(configPath)).get(configPath),
    );
    if (path) markNeedsRule(run, `the call may change ${path}, which it reads as configuration`);
  }
}
