// Adds a read for each denied or secret file whose content a git command prints without naming it.
import { relative } from "node:path/posix";
import { listEarlierEffects } from "../effects/command-order.ts";
import { createPathEffect, type Effect, type PathEffect, type RunEffect } from "../effects/effects.ts";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { hasWord } from "../effects/run-arguments.ts";
import type { DiffScope } from "../files/git/changes.ts";
import type { GitIndex } from "../files/git/index-file.ts";
import { guessRemoteBranches } from "../files/git/remote-branches.ts";
import { readEffectiveSettings } from "../files/git/repository.ts";
import { RevisionReader } from "../files/git/revisions.ts";
import { joinPath, resolvePath } from "../files/lexical-paths.ts";
import { getStashPathspecs } from "../programs/table/development/git/file-selection.ts";
import {
  createPathspecFilter,
  describePrintedContent,
  type PrintedContent,
} from "../programs/table/development/git/printed-content.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { PrintedPaths } from "./git-changes.ts";
import { createsRepository, FetchedCommits, isWorkTreeDiff, listSelectedRevisions } from "./git-fetched-commits.ts";
import { listRestrictions, selectRestrictedPaths } from "./git-restricted-paths.ts";
import { createUncheckedOutputEffect, formatGitCommand } from "./git-unchecked-output.ts";
import { findCommandRepository } from "./git-unnamed-changes.ts";
import { hasSecretContent, mayHaveSecretContent } from "./secret-files.ts";

/** Subcommands that only move uncommitted changes between the work tree, the index, a stash and a new commit. */
const STAGING_COMMAND = /^git (?:add|rm|mv|commit|stash(?: push)?)$/;
/** Subcommands that change neither tracked files nor HEAD. */
const NEUTRAL_COMMAND = /^git (?:push|branch|tag|remote|config|worktree|clean|diff|log|show|status|grep)\b/;
/** Matches names that are assumed to be files, not directories, even in commits that cannot be read. */
const FILE_NAME = /(?:[^/]\.(?!d$)\w+|(?:^|\/)(?:[A-Z]\w*file|[A-Z]{4,}|\.\w+(?:rc|ignore|attributes)))$/;

const MAX_SCOPE_PATHS = 20;

interface GitCall {
  run: RunEffect;
  content: PrintedContent;
  /** The real path of git's working directory. */
  directory: string;
  root: string;
  gitDirectory: string;
  /** The effects that precede `run` in the tool call. */
  earlierEffects: readonly Effect[];
  /** One of `earlierEffects` creates the repository. */
  isNewRepository: boolean;
}

export function* addGitOutputEffects(effects: Effect[], context: EvaluationContext): CooperativeTask<Effect[]> {
  const { fileSystem } = context;
  let allEffects = effects;
  for (const [position, run] of effects.entries()) {
    if (run.kind !== "run" || !run.gitWorkingDirectories) continue;
    const content = describePrintedContent(run);
    if (!content || (context.isBypassActive && listRestrictions(context).length === 0)) continue;
    for (const lexicalDirectory of run.gitWorkingDirectories) {
      const directory = fileSystem.resolveRealPath("", lexicalDirectory);
      const repository = findCommandRepository(run, directory, fileSystem);
      const earlierEffects = listEarlierEffects(effects, position, run);
      const isNewRepository =
        createsRepository(earlierEffects) && (!repository || !fileSystem.listEntries(directory)?.length);
      if (!repository && !isNewRepository) continue;
      const { root = directory, gitDirectory = joinPath(directory, ".git") } = (!isNewRepository && repository) || {};
      const call = { run, content, directory, root, gitDirectory, earlierEffects, isNewRepository };
      const reads = yield* createReadEffects(call, context);
      if (reads.length > 0) allEffects = [...allEffects, ...reads];
    }
  }
  return allEffects;
}

/** Without `--`, git treats an operand as a pathspec if it is not a revision, and exists or is a pattern. */
function classifyOperands(
  { run, content, directory, root }: GitCall,
  printed: PrintedPaths,
  fetched: FetchedCommits,
  { fileSystem }: EvaluationContext,
) {
  const getType = (text: string) => fileSystem.getType(fileSystem.resolveRealPath(text, directory));
  // git parses a lone `..` as the parent directory, not as the range HEAD..HEAD.
  const isExistingPath = (text: string) =>
    text === ".." || (getType(text) !== undefined && !printed.resolveRevisions([text]));
  const isPathspec = (text: string) =>
    !content.pathspecs &&
    (text.includes(UNKNOWN_TEXT)
      ? run.words.every((word) => word.text !== text || (word.kind === "paths" && word.paths.every(isExistingPath)))
      : /^:[(!^]|^[^:{]*[*?[]/.test(text) || isExistingPath(text));
  const pathspecs = content.pathspecs ?? content.operands.filter(isPathspec);
  // `REV:path` is checked by name, except that `git diff` and `git grep` descend into a directory.
  const isNamedObject = (text: string) => {
    const [, revision = "", path] = /^(?!:\/)([^:{]*):(.*)$/s.exec(text) ?? [];
    if (path === undefined || content.source === "commits") return path !== undefined;
    const treePath = relative(root, resolvePath(/^\.\.?\//.test(path) ? directory : root, path));
    const isDirectory = fetched.mayInclude(revision) ? undefined : printed.isDirectory(revision, treePath);
    return !(isDirectory ?? (getType(path) === "directory" || !FILE_NAME.test(path)));
  };
  const revisions = content.operands.filter((text) => !isPathspec(text) && !isNamedObject(text));
  const namesOnlyObjects = revisions.length === 0 && content.operands.some((text) => !isPathspec(text));
  return { revisions, pathspecs: content.ignoresPathspecs ? [] : pathspecs, namesOnlyObjects };
}

/** Replaces each revision that is the output of a query, such as `$(git merge-base a b)`, with its possible values. */
function* resolveQueriedRevisions(
  { run }: GitCall,
  revisions: string[],
  reader: RevisionReader,
  fetched: FetchedCommits,
): CooperativeTask<string[][]> {
  const [word, ...otherWords] = run.words.filter(({ text }) => text.includes(UNKNOWN_TEXT) && revisions.includes(text));
  const query = word?.kind === "unknown" && otherWords.length === 0 ? word.revisionQuery : undefined;
  if (!query || query.directory !== run.gitWorkingDirectories?.join()) return [revisions];
  if (query.kind === "commit" && query.revisions.every((revision) => fetched.mayInclude(revision))) return [revisions];
  const values =
    query.kind === "branch" ? [reader.readCurrentBranch() ?? "HEAD"] : yield* reader.listMergeBases(query.revisions);
  return (values ?? [UNKNOWN_TEXT]).map((value) => revisions.map((text) => text.replace(UNKNOWN_TEXT, () => value)));
}

function listEarlierGitChanges({ earlierEffects }: GitCall): RunEffect[] {
  return earlierEffects.filter(
    (effect): effect is RunEffect =>
      effect.kind === "run" &&
      effect.invocation.repository !== undefined &&
      effect.invocation.category === "needsRule" &&
      !NEUTRAL_COMMAND.test(effect.invocation.canonical.path.join(" ")),
  );
}

/** permd reads the repository before the tool call runs, so each earlier git command adds the paths it may change. */
function* addEarlierChanges(call: GitCall, printed: PrintedPaths, hasRevisions: boolean): CooperativeTask<void> {
  const comparesNoRef = call.content.source === "diff" && !hasRevisions;
  const commands = listEarlierGitChanges(call)
    .map(({ invocation }) => invocation.canonical.path.join(" "))
    .filter((command) => command !== "git fetch" || !comparesNoRef);
  if (commands.some((command) => !STAGING_COMMAND.test(command) || (hasRevisions && command === "git commit")))
    yield* printed.addRecentHistory();
  else if (commands.length > 0) yield* printed.addUncommitted();
}

/** Adds what the command prints after an earlier command moves a ref, as in `git checkout v1 && git show`. */
function* addSelectedCommits(
  call: GitCall,
  printed: PrintedPaths,
  reader: RevisionReader,
  revisions: readonly string[],
  { fileSystem, snapshot, commandLine }: EvaluationContext,
): CooperativeTask<void> {
  const { content, earlierEffects } = call;
  for (const effect of earlierEffects) {
    if (effect.kind !== "run" || effect.invocation.category !== "needsRule") continue;
    const names = effect.words.map(({ text }) => text.replace(/^refs\/(?:heads|tags)\//, ""));
    for (const operand of listSelectedRevisions(effect)) {
      // `git switch NAME` may create the branch from a remote-tracking branch.
      const candidates = reader.resolveCommit(operand)
        ? [operand]
        : guessRemoteBranches(operand, reader, readEffectiveSettings(fileSystem, call, snapshot), commandLine);
      const commits = candidates.flatMap((revision) => reader.resolveCommit(revision) ?? []);
      for (const commit of commits) yield* printed.addAliasedContent(content, revisions, names, commit);
      if (commits.length > 0) continue;
      if ((/^-$|\.\.(?!\/)/.test(operand) || !reader.isMissing(operand)) && !(yield* printed.addRecentHistory()))
        printed.uncheckedCause ??= "earlier-command";
    }
  }
}

function* addPrintedPaths(
  call: GitCall,
  printed: PrintedPaths,
  reader: RevisionReader,
  index: GitIndex | undefined,
  revisions: string[],
  context: EvaluationContext,
): CooperativeTask<void> {
  const { content } = call;
  const blobIds = revisions.filter((text) => /^[\da-f]{4,64}$/.test(text) && !reader.resolveCommit(text));
  const trackedBlobs = blobIds.map((id) => index?.files.entries().find(([, entry]) => entry.id?.startsWith(id))?.[0]);
  if (revisions.length > 0 && trackedBlobs.filter(Boolean).length === revisions.length)
    for (const path of trackedBlobs) printed.paths.add(path ?? "");
  else if (!content.printsOnlyBlobs || blobIds.length > 0) {
    yield* printed.addContent(content, revisions);
    yield* addSelectedCommits(call, printed, reader, revisions, context);
  }
  yield* addEarlierChanges(call, printed, revisions.length > 0);
}

/** Undefined unless every pathspec is a literal path below the root. */
export function getDiffScope(pathspecs: readonly string[], root: string, directory: string): DiffScope {
  if (pathspecs.length === 0 || pathspecs.length > MAX_SCOPE_PATHS) return undefined;
  if (pathspecs.some((text) => /^:|[\0*?[\\]/.test(text))) return undefined;
  const paths = pathspecs.map((text) => relative(root, resolvePath(directory, text)).toLowerCase());
  return paths.some((path) => path === "" || path.startsWith("..")) ? undefined : paths;
}

function* createReadEffects(call: GitCall, context: EvaluationContext): CooperativeTask<Effect[]> {
  const { run, content, root, directory, gitDirectory } = call;
  const { fileSystem } = context;
  const index = fileSystem.readGitIndex(joinPath(gitDirectory, "index"));
  const reader = new RevisionReader(fileSystem, gitDirectory);
  const printed = new PrintedPaths(reader, index ?? undefined);
  const fetched = new FetchedCommits(call.earlierEffects, reader);
  const { revisions, pathspecs, namesOnlyObjects } = classifyOperands(call, printed, fetched, context);
  const isSelected = createPathspecFilter(pathspecs, root, directory);
  printed.selection = {
    pathspecs,
    isSelected,
    scope: getDiffScope(pathspecs, root, directory),
    isInSubdirectory: directory !== root,
  };
  // A named file is checked by its current content, but an earlier version of a config file may contain a secret.
  const isConfigFile = (path: string) =>
    mayHaveSecretContent(path, context.snapshot) && !hasSecretContent(path, context.snapshot, fileSystem);
  for (const text of content.operands) {
    const [, revision = "", path] = /^([^:]*):(.+)$/s.exec(text) ?? [];
    const realPath = path && resolvePath(/^\.\.?\//.test(path) ? directory : root, path);
    if (!realPath || !isConfigFile(realPath)) continue;
    printed.addObject(revision, relative(root, realPath));
    if (call.isNewRepository || fetched.mayInclude(revision)) printed.uncheckedCause = "new-commits";
  }
  const isPlainFile = (text: string, isKnownFile: (path: string) => boolean) => {
    const path = resolvePath(directory, text);
    return isKnownFile(relative(root, path)) && !isConfigFile(path);
  };
  const namesOnlyFiles = (isKnownFile: (path: string) => boolean) =>
    pathspecs.length > 0 && pathspecs.every((text) => isPlainFile(text, isKnownFile));
  // An untracked file does not count, because its path may be a directory in an earlier commit.
  const isTrackedFile = (path: string) =>
    index?.files.has(path) !== false && fileSystem.getType(joinPath(root, path)) === "file";
  // Files that are named are checked as operands, but a commit may have a directory of the same name.
  const namesTrackedFiles = namesOnlyFiles(isTrackedFile);
  const namedPaths = namesTrackedFiles ? pathspecs.map((text) => relative(root, resolvePath(directory, text))) : [];
  const printsPatches = namesOnlyObjects
    ? pathspecs.some((text) => isConfigFile(resolvePath(directory, text)))
    : !namesTrackedFiles || !isWorkTreeDiff(content, revisions);
  if (!printsPatches && printed.paths.size === 0) return [];
  for (const variant of printsPatches ? yield* resolveQueriedRevisions(call, revisions, reader, fetched) : []) {
    yield* addPrintedPaths(call, printed, reader, index ?? undefined, variant, context);
    const isNew = call.isNewRepository ? !isWorkTreeDiff(content, variant) : fetched.mayBePrinted(content, variant);
    if (isNew && !content.printsOnlyBlobs) printed.uncheckedCause = "new-commits";
  }
  if (namesTrackedFiles) printed.trackedFiles = "none";

  const isUnnamed = (path: string) => isSelected(path) && !namedPaths.includes(path);
  const paths = yield* selectRestrictedPaths(call, printed, index ?? undefined, isUnnamed, context);
  const advice =
    paths.length > 0
      ? formatAdvice(
          call,
          paths.map(({ path }) => path),
        )
      : "";
  const createRead = (path: string, fields: Partial<PathEffect>): PathEffect => ({
    ...createPathEffect("read", { lexicalPath: path, realPath: path, certainty: "certain" }, run.span),
    command: run,
    ...fields,
  });
  const reads: Effect[] = paths.map(({ path, hasSecretInGitHistory }) =>
    createRead(joinPath(root, path), { discoveredBy: "traversal", gitExclusionAdvice: advice, hasSecretInGitHistory }),
  );
  const mayBeNewFile = (path: string) =>
    printed.uncheckedCause === "new-commits" && !/[\0:*?[]/.test(path) && !fileSystem.getType(joinPath(root, path));
  const isChecked =
    printed.uncheckedCause &&
    namesOnlyFiles(
      (path) => FILE_NAME.test(path) && (printed.paths.has(path) || isTrackedFile(path) || mayBeNewFile(path)),
    );
  const cause = isChecked ? undefined : printed.uncheckedCause;
  const uncheckedEffect = createUncheckedOutputEffect(call, cause, pathspecs, context);
  if (uncheckedEffect) reads.push(uncheckedEffect);
  // For files that the index does not list, add a recursive read, whose directory scan finds the restricted ones.
  const isUnlisted = index === null ? () => true : createAddedFileFilter(call, index);
  if (!isUnlisted || namesTrackedFiles) return reads;
  const shouldSelect = (_name: string, path: string, type: string) =>
    type === "directory" || (isSelected(path) && isUnlisted(path));
  const walk = {
    skipsIgnored: true,
    includesTracked: index === null,
    shouldSelect,
    shouldEnter: (name: string) => name !== ".git",
  };
  return [...reads, createRead(root, { walk, gitExclusionAdvice: "Leave it out with an `:(exclude)` pathspec." })];
}

/**
 * Matches the untracked files that an earlier `git add` or `git stash -u` in the tool call may add. Returns undefined
 * if there is no such command.
 */
function createAddedFileFilter(call: GitCall, index: GitIndex | undefined): ((path: string) => boolean) | undefined {
  const mayPrintStash = call.content.usesAllRefs || hasWord(call.run, /stash/);
  const isStash = ({ invocation }: RunEffect) => invocation.canonical.path[1] === "stash";
  const filters = listEarlierGitChanges(call)
    .filter((run) => {
      if (isStash(run)) return mayPrintStash && hasWord(run, /^(?:-[a-z]*u|--inc)/);
      return run.invocation.canonical.path[1] === "add" && !hasWord(run, /^(?:-u|--update)$/);
    })
    .flatMap((run) => {
      const pathspecs = isStash(run) ? getStashPathspecs(run) : run.invocation.canonical.operands;
      return (run.gitWorkingDirectories ?? []).map((directory) =>
        createPathspecFilter(pathspecs, call.root, directory),
      );
    });
  return filters.length > 0 ? (path) => !index?.files.has(path) && filters.some((matches) => matches(path)) : undefined;
}

function formatAdvice({ run, content, root, directory }: GitCall, paths: readonly string[]): string {
  const exclusions = paths.map((path) => `:(exclude)${relative(directory, joinPath(root, path))}`);
  const texts = run.words.map(({ text }) => text);
  const stash = (content.operands[0] ?? "0").replace(/^\d+$/, "stash@{$&}");
  let words = texts;
  if (content.source === "uncommitted") words = ["git", "diff", content.isCached ? "--cached" : "HEAD"];
  else if (content.source === "stash") words = ["git", "diff", `${stash}^`, stash];
  else if (content.followsRenames) return "Leave out --follow, which may continue with that file.";
  else if (content.printsOnlyBlobs || content.ignoresPathspecs) return "Name the files that you need instead.";
  return words.some((text) => text.includes(UNKNOWN_TEXT))
    ? `To leave it out, append ${formatGitCommand(exclusions)}.`
    : `To leave it out, run: ${formatGitCommand([...words, ...exclusions])}`;
}
