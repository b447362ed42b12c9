// Applies the repository changes of an undo plan, through git's own locks and transactions.
import { existsSync, statSync } from "node:fs";
import { mkdir, rm, symlink, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import writeFileAtomic from "write-file-atomic";
import type { Project } from "./capture.ts";
import type { Difference, RepositoryPlan } from "./compare-repository.ts";
import {
  CheckpointError,
  type GitContext,
  getParent,
  joinBytePath,
  joinRecords,
  runGit,
  toBytes,
  toText,
} from "./git.ts";
import { INTENT_TO_ADD } from "./index-listing.ts";
import type { CheckpointRecord, Stash } from "./state.ts";

const REFLOG_MESSAGE = "permd undo";

/** Verifies that the plan can be applied, and restores any required object that `git gc` has pruned. */
export async function prepareRepository(
  { home, store }: Project,
  plan: RepositoryPlan,
  { packs }: CheckpointRecord,
): Promise<void> {
  const git = { ...plan.location, home };
  const lockFile = join(git.gitDirectory, "index.lock");
  if (existsSync(lockFile)) throw new CheckpointError(`${lockFile} exists: wait for git to finish, or remove it`);
  const objectIds = [
    ...plan.refs.flatMap(({ target }) => target ?? []),
    ...(plan.head && !plan.head.target.startsWith("refs/") ? [plan.head.target] : []),
    ...(plan.stashes?.target.map(({ commitId }) => commitId) ?? []),
    ...plan.index.flatMap(({ target = [] }) => target.flatMap((entry) => /^. 1[02]\d+ (\w+)/.exec(entry)?.[1] ?? [])),
  ];
  if (objectIds.length === 0) return;
  const args = ["rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"];
  const verifyObjects = () => runGit(git, args, { input: joinRecords(objectIds, "\n") });
  await verifyObjects().catch(async () => {
    for (const name of new Map(packs).get(plan.directory) ?? [])
      await runGit(git, ["unpack-objects", "-q"], { inputFile: store.getPath("attachments", name) });
    await verifyObjects();
  });
}

export async function restoreRepository({ home, store }: Project, plan: RepositoryPlan): Promise<void> {
  const git = { ...plan.location, home };
  // An empty work tree keeps git from running a clean filter on a recently modified file.
  if (plan.index.length > 0)
    await store.withTemporaryDirectory((workTree) => restoreIndex({ ...git, workTree }, plan.index));
  // Deletions come first: `a` and `a/b` cannot exist together.
  const deletions = plan.refs.flatMap(({ name, target, current }) => (target ? [] : `delete ${name}\0${current}`));
  const updates = plan.refs.flatMap(({ name, target, current }) => {
    if (!target) return [];
    return current ? `update ${name}\0${target}\0${current}` : `create ${name}\0${target}`;
  });
  for (const commands of [deletions, updates]) {
    if (commands.length > 0)
      await runGit(git, ["update-ref", "-m", REFLOG_MESSAGE, "-z", "--stdin"], { input: joinRecords(commands) });
  }
  if (plan.head) {
    const command = plan.head.target.startsWith("refs/") ? ["symbolic-ref"] : ["update-ref", "--no-deref"];
    await runGit(git, [...command, "-m", REFLOG_MESSAGE, "HEAD", toText(plan.head.target)]);
  }
  if (plan.stashes) await restoreStashes(git, plan.stashes.target, plan.stashes.current);
  for (const { name, target } of plan.mergeFiles) {
    const path = join(git.gitDirectory, name);
    await (target === undefined ? rm(path, { force: true }) : writeFileAtomic(path, toBytes(target)));
  }
}

async function restoreIndex(
  git: GitContext & { workTree: string },
  differences: Difference<string[]>[],
): Promise<void> {
  const indexFile = join(git.gitDirectory, "index");
  const stats = statSync(indexFile, { throwIfNoEntry: false });
  // Mode 0 removes every stage of a path.
  const removals = differences.flatMap(({ name, current: [entry] = [] }) =>
    entry ? `0 ${entry.split(" ")[2]}\t${name}` : [],
  );
  const { intended = [], staged = [] } = Object.groupBy(differences, ({ target }) =>
    target?.includes(INTENT_TO_ADD) ? "intended" : "staged",
  );
  const additions = staged.flatMap(({ name, target = [] }) => target.map((entry) => `${entry.slice(2)}\t${name}`));
  await runGit(git, ["update-index", "-z", "--index-info"], { input: joinRecords([...removals, ...additions]) });
  if (intended.length > 0) await addIntendedPaths(git, intended);
  for (const [flag, pattern] of [
    ["--skip-worktree", /^[Ss]/],
    ["--assume-unchanged", /^[hs]/],
  ] as const) {
    const paths = differences.filter(({ target }) => pattern.test(target?.[0] ?? "")).map(({ name }) => name);
    if (paths.length > 0) await runGit(git, ["update-index", flag, "-z", "--stdin"], { input: joinRecords(paths) });
  }
  // git rereads the files that are as new as the index. A later index mtime would hide a change to such a file.
  if (stats) await utimes(indexFile, stats.atime, stats.mtime);
}

/** Only `git add -N` creates intent-to-add entries. It takes their modes from placeholder files in the work tree. */
async function addIntendedPaths(
  git: GitContext & { workTree: string },
  entries: Difference<string[]>[],
): Promise<void> {
  for (const { name, target: [entry = ""] = [] } of entries) {
    const path = joinBytePath(git.workTree, name);
    await mkdir(joinBytePath(git.workTree, getParent(name)), { recursive: true });
    if (entry.includes(" 120000 ")) await symlink(".", path);
    else await writeFile(path, "", { mode: entry.includes(" 100755 ") ? 0o700 : 0o600 });
  }
  const input = joinRecords(entries.map(({ name }) => `:(literal)${name}`));
  await runGit(git, ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"], { input });
}

/** Pushes before it drops, so that an interruption leaves a duplicate instead of a missing stash. */
async function restoreStashes(git: GitContext, target: Stash[], current: Stash[]): Promise<void> {
  let commonCount = 0;
  while (commonCount < target.length && isDeepStrictEqual(target.at(-1 - commonCount), current.at(-1 - commonCount)))
    commonCount++;
  const pushed = target.slice(0, target.length - commonCount).toReversed();
  const outdatedCount = current.length - commonCount;
  // git writes no reflog entry if the ref already has that value, so such a stash is kept instead of pushed.
  const keepsNewest = outdatedCount > 0 && pushed[0]?.commitId === current[0]?.commitId;
  for (const { commitId, message } of pushed.slice(keepsNewest ? 1 : 0))
    await runGit(git, ["update-ref", "--create-reflog", "-m", toText(message) || "stash", "refs/stash", commitId]);
  const droppedCount = outdatedCount - (keepsNewest ? 1 : 0);
  const selectors = Array.from({ length: droppedCount }, () => `refs/stash@{${pushed.length}}`);
  if (target.length === 0) await runGit(git, ["update-ref", "-d", "refs/stash"]);
  else if (droppedCount > 0) await runGit(git, ["reflog", "delete", "--updateref", "--rewrite", ...selectors]);
}
