// Determines the paths whose content a git command prints. If that depends on something unknown, such as a revision in
// an unsupported form, the result is every tracked file and every file in the recent history. `uncheckedCause` is then
// set, unless the recent history is the complete history.
import { diffCommit, diffTrees, findTreeEntry, getRootTree } from "../files/git/changes.ts";
import { DIRECTORY_MODE, type GitIndex, type TreeEntry } from "../files/git/index-file.ts";
import { type Commit, REVISION_RANGE, type RevisionReader } from "../files/git/revisions.ts";
import type { PrintedContent } from "../programs/table/development/git/printed-content.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import { getWalkLimits, type PathSelection } from "./git-walk-limits.ts";

interface RevisionSet {
  included: Commit[];
  excluded: Commit[];
  /** `A...B` */
  isSymmetric: boolean;
}

const OBJECT_ID = /^[\da-f]{4,64}\b/i;

export class PrintedPaths {
  /** Relative to the repository root. */
  readonly paths = new Set<string>();
  /** The tracked files that are printed besides `paths`. */
  trackedFiles: "none" | "modified" | "all" = "none";
  /** Why files that are in neither `paths` nor `trackedFiles` may be printed. */
  uncheckedCause: "long-history" | "unknown-revision" | "earlier-command" | "new-commits" | "unreadable" | undefined;
  selection: PathSelection = { pathspecs: [], isSelected: () => true };
  /** The commit that `names` may refer to when the command runs. */
  #alias: { names: ReadonlySet<string>; id: string } | undefined;
  /** The result of `addRecentHistory`, once it has run. */
  #isHistoryComplete: boolean | undefined;
  /** The trees whose versions of the files may be printed. */
  readonly #trees = new Map<string | undefined, TreeEntry>();
  readonly #reader: RevisionReader;
  readonly #index: GitIndex | undefined;

  constructor(reader: RevisionReader, index: GitIndex | undefined) {
    this.#reader = reader;
    this.#index = index;
  }

  /** Whether `predicate` is true for a version of `path` in the index or in a compared commit. */
  *hasVersion(path: string, predicate: (text: string | null) => boolean): CooperativeTask<boolean> {
    const { objects } = this.#reader;
    const ids = new Set([this.#index?.files.get(path)?.id]);
    for (const tree of this.#trees.values()) yield void ids.add(findTreeEntry(objects, tree, path)?.id);
    for (const id of ids) {
      if (id !== undefined && predicate(objects.readObject(id)?.data.toString() ?? null)) return true;
      yield;
    }
    return false;
  }

  /** Whether `revision:path` is a directory. Undefined if `revision` cannot be resolved. */
  isDirectory(revision: string, path: string): boolean | undefined {
    const tree = revision === "" ? this.#index?.root : getRootTree(this.#resolveCommit(revision));
    return tree && (path === "" || findTreeEntry(this.#reader.objects, tree, path)?.mode === DIRECTORY_MODE);
  }

  /** Undefined if one of `revisions` cannot be resolved. */
  resolveRevisions(revisions: readonly string[]): RevisionSet | undefined {
    const set: RevisionSet = { included: [], excluded: [], isSymmetric: false };
    const addRevision = (list: Commit[], revision: string) => {
      const commit = this.#resolveCommit(revision || "HEAD");
      return commit !== undefined && list.push(commit) > 0;
    };
    const isResolved = revisions.every((revision) => {
      const [, from, dots, to = ""] = REVISION_RANGE.exec(revision.replace(/^(.+)\^!$/, "$1^..$1")) ?? [];
      set.isSymmetric ||= dots === "...";
      if (from !== undefined) return addRevision(set.excluded, from) && addRevision(set.included, to);
      return revision.startsWith("^")
        ? addRevision(set.excluded, revision.slice(1))
        : addRevision(set.included, revision);
    });
    return isResolved ? set : undefined;
  }

  *addContent(content: PrintedContent, revisions: readonly string[]): CooperativeTask<void> {
    const { source } = content;
    if (source === "uncommitted") return yield* this.addUncommitted(content.isCached);
    const defaultRevisions = { diff: [], trees: [], stash: ["stash"], commits: ["HEAD"], history: ["HEAD"] }[source];
    const names = revisions.map((name) => (source === "stash" && /^\d+$/.test(name) ? `stash@{${name}}` : name));
    const set = this.resolveRevisions(names.length > 0 ? names : defaultRevisions);
    if (!set) return yield* this.#addUnresolved(names.length > 0 ? names : defaultRevisions);
    if (content.usesAllRefs) return yield* this.#addAllRefs(set, content);
    if (source === "diff") return yield* this.#addDiff(set, content);
    if (source === "history" || set.excluded.length > 0) return yield* this.#addHistory(set, content);
    for (const commit of set.included) {
      if (source === "trees") yield* this.#addDifference(undefined, getRootTree(commit));
      else if (source === "stash") yield* this.#addStash(commit);
      else yield* this.#addCommit(commit, content.comparesEachParent === true);
    }
    // `git diff-tree A B` compares its operands.
    if (content.comparesOperands && set.included.length > 1) yield* this.#addDiff(set, content);
  }

  /** Adds what `content` prints if an earlier command has pointed one of `names` at `commit`, or applied `commit`. */
  *addAliasedContent(
    content: PrintedContent,
    revisions: readonly string[],
    names: readonly string[],
    commit: Commit,
  ): CooperativeTask<void> {
    yield* this.#addCommit(commit, true);
    yield* this.#addDifference(getRootTree(this.#resolveCommit("HEAD")), getRootTree(commit));
    for (const aliasedNames of [["HEAD", "@"], names]) {
      this.#alias = { names: new Set(aliasedNames), id: commit.id };
      yield* this.addContent(content, revisions);
    }
    this.#alias = undefined;
  }

  /** Adds the object `revision:path`. */
  addObject(revision: string, path: string): void {
    this.paths.add(path);
    const commit = this.#resolveCommit(revision);
    this.#addTrees([getRootTree(commit)]);
    if (!commit && revision !== "" && !this.#reader.isMissing(revision)) this.uncheckedCause ??= "unknown-revision";
  }

  *addUncommitted(isCached = false): CooperativeTask<void> {
    if (!isCached) this.#includeModifiedFiles();
    yield* this.#addDifference(getRootTree(this.#resolveCommit("HEAD")), this.#index?.root);
  }

  /** Adds every tracked file and the latest commits of all refs and reflogs. Returns whether that is all history. */
  *addRecentHistory(): CooperativeTask<boolean> {
    const reader = this.#reader;
    this.trackedFiles = "all";
    if (this.#isHistoryComplete !== undefined) return this.#isHistoryComplete;
    const { commits, isComplete } = yield* reader.walkAllHistory([]);
    for (const commit of commits) yield* this.#addCommit(commit, false);
    return (this.#isHistoryComplete = isComplete);
  }

  #resolveCommit(revision: string): Commit | undefined {
    const alias = this.#alias;
    return this.#reader.resolveCommit(
      alias ? revision.replace(/^[^~^]+/, (name) => (alias.names.has(name) ? alias.id : name)) : revision,
    );
  }

  *#addUnresolved(revisions: readonly string[]): CooperativeTask<void> {
    const reader = this.#reader;
    const unresolvedRevisions = revisions
      .flatMap((revision) => revision.replace(/^\^|\^!$/, "").split(/\.{2,3}/))
      .filter((revision) => !this.#resolveCommit(revision || "HEAD") && !reader.isMissing(revision || "HEAD"));
    const isHistoryComplete = yield* this.addRecentHistory();
    // A blob or tree that is named by its id may be in no commit, such as a file that was only staged.
    if (unresolvedRevisions.some((revision) => !isHistoryComplete || OBJECT_ID.test(revision)))
      this.uncheckedCause ??= reader.refs.isComplete ? "unknown-revision" : "unreadable";
  }

  *#addAllRefs({ included }: RevisionSet, { source, since }: PrintedContent): CooperativeTask<void> {
    const reader = this.#reader;
    const limits = getWalkLimits(source === "history" ? { since } : {}, this.selection, reader, false);
    const ids = new Set([...included.map(({ id }) => id), ...(yield* reader.refs.listTargets())]);
    yield* this.#addWalk(reader.walkHistory([...ids], [], limits), false);
    const isBounded = limits.minTime !== undefined && reader.refs.isComplete;
    if (!(yield* this.addRecentHistory()) && !isBounded) this.uncheckedCause ??= "long-history";
  }

  *#addDiff(set: RevisionSet, { isCached, usesMergeBase }: PrintedContent): CooperativeTask<void> {
    const [first, ...others] = [...set.excluded, ...set.included];
    if (!isCached && others.length === 0) this.#includeModifiedFiles();
    const head = first || isCached ? this.#resolveCommit("HEAD") : undefined;
    if (first && (set.isSymmetric || usesMergeBase)) {
      // What changed since the merge base is a subset of the changes of the commits since then.
      const included = others.length > 0 || !head ? others : [head];
      yield* this.#addHistory({ included, excluded: [first], isSymmetric: false }, {});
      if (others.length === 0) yield* this.#addDifference(getRootTree(head), this.#index?.root);
    } else if (others.length > 0)
      for (const commit of others) yield* this.#addDifference(getRootTree(first), getRootTree(commit));
    else if (first || isCached) yield* this.#addDifference(getRootTree(first ?? head), this.#index?.root);
  }

  *#addHistory(set: RevisionSet, content: Partial<PrintedContent>): CooperativeTask<void> {
    const { reflog, comparesEachParent = false } = content;
    const reader = this.#reader;
    const [includedIds = [], excludedIds = []] = [set.included, set.excluded].map((list) => list.map(({ id }) => id));
    if (reflog === "refs/stash") {
      for (const id of reader.readReflog(reflog)) yield* this.#addStash(reader.readCommit(id));
      return;
    }
    const limits = getWalkLimits(content, this.selection, reader, excludedIds.length > 0);
    const walk = reflog
      ? reader.walkHistory([...includedIds, ...new Set(reader.readReflog(reflog))], [])
      : reader.walkHistory(includedIds, excludedIds, limits);
    yield* this.#addWalk(walk, comparesEachParent);
    if (set.isSymmetric) yield* this.#addWalk(reader.walkHistory(excludedIds, includedIds, limits), comparesEachParent);
  }

  *#addWalk(walk: ReturnType<RevisionReader["walkHistory"]>, comparesEachParent: boolean): CooperativeTask<void> {
    const { commits, isComplete } = yield* walk;
    if (!isComplete) {
      this.trackedFiles = "all";
      this.uncheckedCause ??= "long-history";
    }
    for (const commit of commits) yield* this.#addCommit(commit, comparesEachParent);
  }

  /** A stash's first parent is the commit that it was made on, and its third contains the untracked files. */
  *#addStash(stash: Commit | undefined): CooperativeTask<void> {
    const [base, , untracked] = stash?.parents.map((id) => getRootTree(this.#reader.readCommit(id))) ?? [];
    yield* this.#addDifference(base, getRootTree(stash));
    yield* this.#addDifference(undefined, untracked);
  }

  *#addDifference(oldTree: TreeEntry | undefined, newTree: TreeEntry | undefined): CooperativeTask<void> {
    this.#addTrees([oldTree, newTree]);
    this.#addPaths(yield* diffTrees(this.#reader.objects, oldTree, newTree, this.selection.scope));
  }

  *#addCommit(commit: Commit, comparesEachParent: boolean): CooperativeTask<void> {
    this.#addTrees([commit, ...commit.parents.map((id) => this.#reader.readCommit(id))].map(getRootTree));
    this.#addPaths(yield* diffCommit(this.#reader, commit, comparesEachParent, this.selection.scope));
  }

  #addTrees(trees: readonly (TreeEntry | undefined)[]): void {
    for (const tree of trees) if (tree) this.#trees.set(tree.id, tree);
  }

  #addPaths(paths: Iterable<string> | undefined): void {
    if (!paths) {
      this.trackedFiles = "all";
      this.uncheckedCause ??= "unreadable";
    }
    for (const path of paths ?? []) this.paths.add(path);
  }

  #includeModifiedFiles(): void {
    if (this.trackedFiles === "none") this.trackedFiles = "modified";
  }
}
