// Determines whether a git command prints commits that do not exist until an earlier command of the call has run.
import type { Effect, RunEffect } from "../effects/effects.ts";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { hasWord } from "../effects/run-arguments.ts";
import { REVISION_RANGE, type RevisionReader } from "../files/git/revisions.ts";
import { type PrintedContent, splitOperands } from "../programs/table/development/git/printed-content.ts";

/** Subcommands that can point HEAD or a name at an operand, or apply its changes. */
const COMMIT_SELECTING_COMMAND =
  /^git (?:checkout|switch|reset|restore|merge|rebase|cherry-pick|revert|branch|tag|update-ref|symbolic-ref|read-tree|replace|bisect|worktree)\b/;
/** Commands that add commits, and move only remote-tracking refs and the destinations of their refspecs. */
const FETCHING_COMMAND = /^git (?:fetch|remote update|bundle unbundle|unpack-objects|index-pack|svn fetch)\b/;
/** Commands that add commits and move a local branch to them. */
const IMPORTING_COMMAND =
  /^(?:git (?:pull|am|fast-import|quiltimport|subtree (?:add|pull)|(?:svn|p4) (?:rebase|sync))|gh (?:co|pr (?:checkout|co|merge)|repo sync)|glab mr checkout)(?: |$)/;
const REPOSITORY_CREATING_COMMAND =
  /^(?:git (?:clone|init|worktree add|submodule (?:add|update)|svn clone)|(?:gh|glab) (?:repo (?:clone|fork|create)|gist clone))(?: |$)/;

const listModifyingRuns = (effects: readonly Effect[]) =>
  effects.filter((effect): effect is RunEffect => effect.kind === "run" && effect.invocation.category === "needsRule");

/** Appends the first operand, which is the subcommand if the program table does not list it. */
function formatCommand({ invocation: { canonical } }: RunEffect): string {
  return [...canonical.path, ...canonical.operands.slice(0, 1)].join(" ");
}

/** Returns the operands that may name a commit that `run` checks out, applies or points a ref at. */
export function listSelectedRevisions(run: RunEffect): string[] {
  const { path, flags } = run.invocation.canonical;
  if (!COMMIT_SELECTING_COMMAND.test(path.join(" "))) return [];
  if (path[1] === "restore")
    return flags.flatMap(({ name, value = [] }) => (/^(?:-s|--source)$/.test(name) ? value : []));
  const { operands } = splitOperands(run);
  return operands.length === 0 && /^(?:merge|rebase)$/.test(path[1] ?? "") ? ["@{upstream}"] : operands;
}

export function createsRepository(effects: readonly Effect[]): boolean {
  return listModifyingRuns(effects).some((run) => REPOSITORY_CREATING_COMMAND.test(formatCommand(run)));
}

/** Whether the output compares only the work tree with the index. */
export function isWorkTreeDiff({ source, isCached }: PrintedContent, revisions: readonly string[]): boolean {
  return source === "diff" && !isCached && revisions.length === 0;
}

/** Returns the revisions whose files may be printed. The excluded end of a range only bounds the listed commits. */
function listPrintedRevisions({ source, usesMergeBase }: PrintedContent, revisions: readonly string[]): string[] {
  if (revisions.length === 0) return [source === "stash" ? "stash" : "HEAD"];
  if (source === "diff" && usesMergeBase) return [revisions[1] ?? "HEAD"];
  return revisions.flatMap((revision) => {
    const [, from, dots, to = ""] = REVISION_RANGE.exec(revision) ?? [];
    if (from === undefined) return source !== "diff" && revision.startsWith("^") ? [] : revision.replace(/^\^/, "");
    return dots === (source === "diff" ? "..." : "..") ? [to] : [from, to];
  });
}

/** Tracks which revisions may refer to commits that do not exist until `effects` have run. */
export class FetchedCommits {
  #hasFetched = false;
  /** HEAD, the index or any local ref may have new content. */
  #hasMovedLocalRefs = false;
  /** The index may have new content that the work tree lacks. */
  #hasReplacedIndex = false;
  readonly #reader: RevisionReader;

  constructor(effects: readonly Effect[], reader: RevisionReader) {
    this.#reader = reader;
    for (const run of listModifyingRuns(effects)) {
      const command = formatCommand(run);
      if (IMPORTING_COMMAND.test(command)) this.#hasFetched = this.#hasMovedLocalRefs = true;
      else if (
        FETCHING_COMMAND.test(command) ||
        (command.startsWith("git remote add") && hasWord(run, /^(?:-f|--fetch)$/))
      ) {
        this.#hasFetched = true;
        // A refspec's destination, as in `main:main`, may be a local branch.
        this.#hasMovedLocalRefs ||= hasWord(run, /^(?![\w+]+:\/\/|[\w.-]+@)[^:]*:(?!refs\/remotes\/)./s);
      } else if (listSelectedRevisions(run).some((revision) => this.mayInclude(revision))) {
        this.#hasMovedLocalRefs = true;
        this.#hasReplacedIndex ||= /^git (?:reset|restore|read-tree)/.test(command) && !hasWord(run, /^--hard$/);
      }
    }
  }

  /** Whether `revision` may refer to a new commit. */
  mayInclude(revision: string): boolean {
    if (!this.#hasFetched) return false;
    const name = revision.replace(/[~^:].*|@\{\d+\}.*/s, "");
    if (revision.startsWith(":/") || name.includes(UNKNOWN_TEXT)) return true;
    const isPresent = (text: string) => this.#reader.resolveCommit(text) !== undefined;
    if (/^[\da-f]{7,64}$/.test(name)) return !isPresent(name);
    const isLocal =
      /^(?:HEAD|@|-|stash|)$/.test(name) || ["heads", "tags"].some((kind) => isPresent(`refs/${kind}/${name}`));
    return this.#hasMovedLocalRefs || !isLocal;
  }

  /** Whether a command with the operands `revisions` may print a file of a new commit. */
  mayBePrinted(content: PrintedContent, revisions: readonly string[]): boolean {
    if (content.usesAllRefs) return this.#hasFetched;
    if (isWorkTreeDiff(content, revisions)) return this.#hasReplacedIndex;
    if (content.source === "stash" || content.reflog === "refs/stash") return false;
    return listPrintedRevisions(content, revisions).some((revision) => this.mayInclude(revision));
  }
}
