// Determines which untracked files `git clean` and `git stash` remove without naming them.
import type { PathEffect, RunEffect } from "../effects/effects.ts";
import { hasFlag } from "../effects/run-arguments.ts";
import type { FileSystem } from "../files/file-system.ts";
import { findTreeEntry } from "../files/git/changes.ts";
import { createIgnorePredicate } from "../files/git/ignore-files.ts";
import { getBasename, getDirname, getRelativePath, isWithin, joinPath } from "../files/lexical-paths.ts";
import type { WalkOptions } from "../files/walk-options.ts";
import { createCleanExclusionMatcher, getStashPathspecs } from "../programs/table/development/git/file-selection.ts";
import { createPathspecFilter } from "../programs/table/development/git/printed-content.ts";
import { analyzeShellCommand } from "../shell/command-effects.ts";
import { quoteShellWordIfNeeded } from "../text/shell-quote.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { createUnnamedChange, findCommandRepository, listSettingsFiles } from "./git-unnamed-changes.ts";

/** Matches a variable or setting with which a command may select another global ignore file. */
const GLOBAL_IGNORE_OVERRIDE = /\b(?:(?:XDG_CONFIG_)?HOME|GIT_CONFIG\w*)=|(?i:core\.excludesfile)/;

type UntrackedFileClass = "unignored" | "ignored" | "all";

export interface UntrackedRemoval {
  /** A recursive removal of the work tree, whose `walk` selects only the removed files. */
  scan: PathEffect;
  /** The removals of active settings files. */
  settingsRemovals: PathEffect[];
}

function getRemovedFileClass(run: RunEffect): UntrackedFileClass | undefined {
  const { category, canonical } = run.invocation;
  const [, subcommand, action = "push"] = canonical.path;
  if (category === "readOnly") return undefined;
  if (subcommand === "clean") return hasFlag(run, "-x") ? "all" : hasFlag(run, "-X") ? "ignored" : "unignored";
  if (subcommand !== "stash" || action !== "push") return undefined;
  return hasFlag(run, "-a") ? "all" : hasFlag(run, "-u") ? "unignored" : undefined;
}

/** Whether a git command in the shell text `command` removes untracked files. */
export function* removesUntrackedFiles(
  command: string,
  directory: string,
  home: string,
  fileSystem: FileSystem,
): CooperativeTask<boolean> {
  const effects = yield* analyzeShellCommand(
    command,
    { directories: [directory], isKnown: true },
    { home },
    fileSystem,
  );
  return effects.some((effect) => effect.kind === "run" && effect.gitWorkingDirectories && getRemovedFileClass(effect));
}

function findRemoval(
  run: RunEffect,
  selection: UntrackedFileClass,
  directory: string,
  context: EvaluationContext,
): UntrackedRemoval | undefined {
  const { fileSystem, snapshot } = context;
  const repository = findCommandRepository(run, directory, fileSystem);
  const root = repository?.root;
  if (!repository || root === undefined) return undefined;
  const {
    path: [, subcommand],
    operands,
  } = run.invocation.canonical;
  const index = fileSystem.readGitIndex(joinPath(repository.gitDirectory, "index"));
  const isClean = subcommand === "clean";
  const pathspecs = !isClean ? getStashPathspecs(run) : operands.length === 0 ? ["."] : operands;
  const matchesPathspec = createPathspecFilter(pathspecs, root, directory);
  const user = GLOBAL_IGNORE_OVERRIDE.test(context.commandLine ?? "") ? undefined : snapshot;
  const isIgnored = createIgnorePredicate(fileSystem, { ...repository, root }, user);
  const isExcluded = createCleanExclusionMatcher(run);
  const isKept = (path: string, isDirectory: boolean) =>
    path.split("/").some((name, depth, names) => isExcluded(name, isDirectory || depth < names.length - 1)) ||
    (selection === "unignored" && isIgnored(joinPath(root, path), isDirectory) === true);
  const entersUntrackedDirectories = !isClean || hasFlag(run, "-d") || operands.length > 0;
  const isDirectoryEntered = (path: string) =>
    entersUntrackedDirectories ||
    !index ||
    isWithin(directory, path) ||
    findTreeEntry(undefined, index.root, getRelativePath(root, path)) !== undefined;
  const isRemoved = (path: string) =>
    !index?.files.has(path) &&
    matchesPathspec(path) &&
    !isKept(path, false) &&
    isDirectoryEntered(getDirname(joinPath(root, path))) &&
    (selection !== "ignored" || hasFlag(run, "-e") || isIgnored(joinPath(root, path), false) !== false);
  const walk: WalkOptions = {
    shouldSelect: (_name, path, type) => type !== "directory" && isRemoved(path),
    shouldEnter: (name, path) => name !== ".git" && !isKept(path, true),
  };
  const settingsFiles = listSettingsFiles(root, context).filter((path) => isRemoved(getRelativePath(root, path)));
  const settingsRemovals = settingsFiles.map((path) => {
    const name = getBasename(getDirname(path));
    const words =
      isClean && selection !== "ignored"
        ? ["-e", name]
        : ["--", `:(top,exclude)${getRelativePath(root, getDirname(path))}`];
    return createUnnamedChange("remove", path, run, `To keep it, add: ${words.map(quoteShellWordIfNeeded).join(" ")}`);
  });
  return { scan: { ...createUnnamedChange("remove", root, run), walk }, settingsRemovals };
}

export function listUntrackedRemovals(run: RunEffect, context: EvaluationContext): UntrackedRemoval[] {
  const selection = run.gitWorkingDirectories && getRemovedFileClass(run);
  if (!selection) return [];
  return (run.gitWorkingDirectories ?? []).flatMap(
    (directory) => findRemoval(run, selection, context.fileSystem.resolveRealPath("", directory), context) ?? [],
  );
}
