// Classifies what the destructive forms of a command would lose, apart from the paths that it names.
import type { DestructiveForm, DestructiveKind } from "../../effects/destructive-form.ts";
import { createPathEffect, type RunEffect } from "../../effects/effects.ts";
import { type FileUse, type NestedCommand, UNKNOWN_TEXT } from "../../effects/invocation.ts";
import { resolveEntryPath } from "../../files/file-system.ts";
import { isModified } from "../../files/git/changes.ts";
import { RefStore } from "../../files/git/refs.ts";
import { findRepository } from "../../files/git/repository.ts";
import { getRelativePath, isWithin, joinPath, resolvePath } from "../../files/lexical-paths.ts";
import { formatExcerpt } from "../../programs/argument.ts";
import { createCleanExclusionMatcher } from "../../programs/table/development/git/file-selection.ts";
import { createPathspecFilter } from "../../programs/table/development/git/printed-content.ts";
import { getArgumentTexts } from "../../shell/path-effects.ts";
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { listPushTargets } from "../push-targets.ts";
import type { EffectLoss } from "./effect-loss.ts";
import { findCheckpointDirectory, isDisposablePath, isDisposableRemotePath } from "./locations.ts";
import type { PathLossFinder } from "./path-losses.ts";

const REVERTING_COMMAND = /^git (?:reset|checkout|restore|stash)\b/;
const REPOSITORY_KINDS = new Set<DestructiveKind>(["repository", "workTree", "untrackedFiles", "ignoredFiles"]);
const COMMON_DEFAULT_BRANCHES = ["main", "master", "trunk"];

export function* findCommandLosses(
  run: RunEffect,
  pathLossFinder: PathLossFinder,
  context: EvaluationContext,
): CooperativeTask<EffectLoss[]> {
  const losses: EffectLoss[] = [];
  for (const form of run.invocation.destructiveForms ?? []) {
    const { kind, description, triggers, isTriggeredByStdin } = form;
    const irreversibleLoss: EffectLoss = { class: "irreversible", description, triggers };
    const lossCount = losses.length;
    if (kind === "irreversible" || (kind === "defaultBranch" && mayPushDefaultBranch(run, context)))
      losses.push(irreversibleLoss);
    else if (kind === "removal") losses.push(...(yield* findIndirectRemovalLosses(run, form, pathLossFinder, context)));
    else if (REPOSITORY_KINDS.has(kind)) {
      if (runsOnAnotherHost(run)) losses.push(irreversibleLoss);
      else if (run.location?.isTemporary && !selectsRepository(run)) continue;
      else if (run.location?.isKnown) losses.push(...(yield* findRepositoryLosses(run, form, pathLossFinder, context)));
      else
        losses.push(
          pathLossFinder.createUnknownLoss(`${description}, in a directory that is not known until it runs`, triggers),
        );
    }
    if (kind === "workTree" || kind === "checkout") losses.push(...findOmittedFileLosses(run, form, context));
    if (isTriggeredByStdin) for (const loss of losses.slice(lossCount)) loss.isTriggeredByStdin = true;
  }
  return losses;
}

/** Whether a command that encloses `run` has a nested command that satisfies `predicate`. */
function isNestedIn({ parent }: RunEffect, predicate: (nested: NestedCommand) => boolean | undefined): boolean {
  return (
    parent !== undefined && (parent.command.invocation.nested.some(predicate) || isNestedIn(parent.command, predicate))
  );
}

function runsOnAnotherHost(run: RunEffect): boolean {
  return isNestedIn(run, ({ isRemote, isSpeculativeCommand }) => isRemote && !isSpeculativeCommand);
}

/** Classifies the removals that have no path effects: those of inline code, and of a remote or guessed command. */
function* findIndirectRemovalLosses(
  run: RunEffect,
  { triggers, removedPaths }: DestructiveForm,
  pathLossFinder: PathLossFinder,
  { fileSystem, snapshot }: EvaluationContext,
): CooperativeTask<EffectLoss[]> {
  const files: FileUse[] =
    removedPaths?.map(({ text, isRecursive }) => ({
      access: "remove",
      path: { kind: "known", text, span: undefined },
      walk: isRecursive ? {} : undefined,
    })) ?? (isNestedIn(run, ({ isRemote }) => isRemote) ? run.invocation.files : []);
  const { directories = [], isKnown, isTemporary } = run.location ?? {};
  const losses: EffectLoss[] = [];
  for (const { access, path, walk } of files) {
    if ((access !== "remove" && access !== "write") || (path.kind === "unknown" && path.isTemporaryPath)) continue;
    if (runsOnAnotherHost(run)) {
      const description = `${formatExcerpt(path.text)} (on another host or in a container)`;
      if (!isDisposableRemotePath(path.text)) losses.push({ class: "irreversible", description, triggers });
      continue;
    }
    for (const argumentText of getArgumentTexts(path)) {
      const text = argumentText.replace(/^~(?=\/|$)/, () => snapshot.home);
      if (isTemporary && !/^[/\0]|\.\./.test(text)) continue;
      for (const directory of text.startsWith(UNKNOWN_TEXT) ? ["/"] : directories) {
        const lexicalPath = resolvePath(directory, text);
        const realPath = text.includes(UNKNOWN_TEXT) ? lexicalPath : resolveEntryPath(text, directory, fileSystem);
        const certainty = isKnown || text.startsWith("/") ? "certain" : "guessed";
        const effect = { ...createPathEffect("remove", { lexicalPath, realPath, certainty }), walk, command: run };
        const loss = yield* pathLossFinder.findRemovalLoss(effect, triggers);
        if (loss) losses.push(loss);
      }
    }
  }
  return losses;
}

function selectsRepository({ invocation }: RunEffect): boolean {
  return invocation.canonical.flags.some(({ name }) => name === "--git-dir" || name === "--work-tree");
}

/** In `git reset --hard && git clean -f`, the reset discards uncommitted ignore patterns, which exposes their files. */
function mayRevertIgnoreFile(
  run: RunEffect,
  { root, gitDirectory }: { root: string; gitDirectory: string | undefined },
  { fileSystem }: EvaluationContext,
): boolean {
  let revertsFiles = false;
  for (let earlier = run.previous; earlier; earlier = earlier.previous)
    revertsFiles ||= REVERTING_COMMAND.test(earlier.invocation.canonical.path.join(" "));
  const entry =
    revertsFiles && gitDirectory && fileSystem.readGitIndex(joinPath(gitDirectory, "index"))?.files.get(".gitignore");
  return entry ? isModified(fileSystem, joinPath(root, ".gitignore"), entry) : false;
}

function* findRepositoryLosses(
  run: RunEffect,
  { kind, description, triggers }: DestructiveForm,
  pathLossFinder: PathLossFinder,
  context: EvaluationContext,
): CooperativeTask<EffectLoss[]> {
  const { fileSystem } = context;
  const { location, invocation } = run;
  const { operands } = invocation.canonical;
  const losses: EffectLoss[] = [];
  for (const lexicalCwd of location?.directories ?? []) {
    const cwd = fileSystem.resolveRealPath("", lexicalCwd);
    const { root = cwd, gitDirectory } = findRepository(fileSystem, cwd) ?? {};
    const directory = findCheckpointDirectory(cwd, context);
    if (!directory && !selectsRepository(run) && isDisposablePath(cwd, context)) continue;
    // A checkpoint includes a nested repository, unless it is ignored or is a linked worktree.
    const isRepositoryCheckpointed = (checkpointRoot: string) =>
      gitDirectory === undefined ||
      root === checkpointRoot ||
      (isWithin(root, checkpointRoot) &&
        !gitDirectory.includes("/worktrees/") &&
        pathLossFinder.getCoverage(checkpointRoot).getEntryCoverage(root, true) === "checkpointed");
    if (!directory || selectsRepository(run) || !isRepositoryCheckpointed(directory)) {
      losses.push({ class: "irreversible", description: `${description} in another repository`, triggers });
      continue;
    }
    losses.push({ class: "recoverable", description, directory, triggers });
    if (kind === "repository" || kind === "workTree") continue;
    const hasOnlyLiteralPaths = operands.length > 0 && operands.every((operand) => !/[*?[:\0]/.test(operand));
    const paths = hasOnlyLiteralPaths ? operands.map((operand) => fileSystem.resolveRealPath(operand, cwd)) : [cwd];
    const isEntryRemoved = (name: string, path: string, parent: string) =>
      name !== ".git" || joinPath(parent, path) !== joinPath(root, ".git");
    for (const path of paths.filter((candidate) => isWithin(candidate, directory))) {
      // With `path`, the checkpoint includes files that only an exclude file ignores, and fails if it omits any.
      losses.push({ class: "recoverable", description, directory, path, triggers });
      if (
        kind !== "ignoredFiles" &&
        !pathLossFinder.changesIgnoreFile &&
        !mayRevertIgnoreFile(run, { root, gitDirectory }, context)
      )
        continue;
      const isExcluded = createCleanExclusionMatcher(run);
      const shouldVisit = (name: string, entryPath: string, type = "directory") =>
        isEntryRemoved(name, entryPath, path) && !isExcluded(name, type === "directory");
      const walk = { shouldSelect: shouldVisit, shouldEnter: shouldVisit };
      const loss = yield* pathLossFinder.scanRemoval(directory, path, walk, triggers);
      if (loss && loss.class !== "recoverable") losses.push(loss);
    }
  }
  return losses;
}

/** Returns a loss for each of the snapshot's `omittedChangedFiles` that the git command `run` may replace. */
function findOmittedFileLosses(
  { invocation, location, words }: RunEffect,
  { kind, description, triggers }: DestructiveForm,
  context: EvaluationContext,
): EffectLoss[] {
  const { fileSystem, snapshot } = context;
  const { omittedChangedFiles } = snapshot;
  if (!omittedChangedFiles) return [];
  const { path: commandPath, operands } = invocation.canonical;
  // The only operand of `git checkout -f main` is a branch.
  const takesPathspecs =
    commandPath[1] === "checkout"
      ? kind === "checkout" || operands.length > 1 || words.some(({ text }) => text === "--")
      : /^(?:restore|rm|mv)$/.test(commandPath[1] ?? "");
  return (location?.directories ?? []).flatMap((lexicalCwd) => {
    const cwd = fileSystem.resolveRealPath("", lexicalCwd);
    const root = findRepository(fileSystem, cwd)?.root ?? cwd;
    const isSelected = createPathspecFilter(takesPathspecs ? operands : [], root, cwd);
    const directory = findCheckpointDirectory(cwd, context);
    return omittedChangedFiles
      .filter((path) => isWithin(path, root) && isSelected(getRelativePath(root, path)))
      .map((path): EffectLoss => ({ class: "recoverable", description, directory, path, triggers }));
  });
}

function mayPushDefaultBranch(run: RunEffect, context: EvaluationContext): boolean {
  const { fileSystem } = context;
  const repository = findRepository(fileSystem, fileSystem.resolveRealPath("", run.location?.directories[0] ?? "/"));
  const readDefaultBranch = (remote: string) => {
    if (!repository || !/^\w[\w-]*$/.test(remote)) return undefined;
    const target = new RefStore(fileSystem, repository.gitDirectory).readSymbolicRef(`refs/remotes/${remote}/HEAD`);
    return /^refs\/remotes\/[^/]+\/(.+)/.exec(target ?? "")?.[1];
  };
  return listPushTargets(run, context).some(
    ({ remote, branch }) =>
      // `branch` is UNKNOWN_TEXT if the repository cannot be read.
      branch === UNKNOWN_TEXT || COMMON_DEFAULT_BRANCHES.includes(branch) || branch === readDefaultBranch(remote),
  );
}
