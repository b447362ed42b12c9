// Describes which tracked content a git command prints without naming the files.
import { isAbsolute, join, relative } from "node:path/posix";
import type { RunEffect } from "../../../../effects/effects.ts";
import { UNKNOWN_TEXT } from "../../../../effects/invocation.ts";
import { createKnownArgument } from "../../../argument.ts";
import { MAX_FILTER_COUNT } from "../../../walks/globs.ts";
import { createExclusionMatcher, createPathspecMatcher } from "./paths.ts";

export interface PrintedContent {
  /**
   * `diff`: the differences between the operands, the index and the work tree.
   * `commits`: the changes in the commits that the operands name.
   * `history`: the changes in those commits and their ancestors.
   * `trees`: all files of those commits.
   * `stash`: a stash's changes.
   * `uncommitted`: staged and unstaged changes.
   */
  source: "diff" | "commits" | "history" | "trees" | "stash" | "uncommitted";
  /** The operands before `--`: revisions or, if there is no `--`, also pathspecs. */
  operands: string[];
  /** The operands after `--`. */
  pathspecs: string[] | undefined;
  /** Whether the output is independent of the pathspecs. */
  ignoresPathspecs?: boolean;
  /** Whether the `diff` or `uncommitted` source excludes the work tree. */
  isCached?: boolean;
  usesMergeBase?: boolean;
  /** Whether two commits are also compared with each other. */
  comparesOperands?: boolean;
  /** Whether a commit is printed without its changes. */
  printsOnlyBlobs?: boolean;
  /** Whether a merge commit is compared with each of its parents. */
  comparesEachParent?: boolean;
  /** Whether a flag such as `--all` adds starting commits. */
  usesAllRefs?: boolean;
  /** The ref whose reflog is walked instead of the ancestry. */
  reflog?: string | undefined;
  maxCount?: number | undefined;
  /** The value of `--since`. */
  since?: string | undefined;
  skipsMerges?: boolean;
  followsFirstParent?: boolean;
  /** `--follow`: whether the history includes the file from which the named file was renamed or copied. */
  followsRenames?: boolean;
}

/** Flags whose effect on the selection and order of commits is modelled, so that the `-n` limit can be applied. */
const COUNTABLE_FLAG =
  /^-(?:[npUwbWMmaz]|-(?:oneline|format|pretty|date|reverse|stdout|(?:no-)?(?:color|decorate|ext-diff|abbrev(?:-commit)?|notes)|(?:num|short|patch-with-)?stat|word-diff|color-(?:words|moved)|summary|raw|patience|histogram|minimal|no-(?:prefix|renames|textconv|merges)|relative-date|first-parent|cc|since))$/;
/** Flags that make `git log` print patches. */
const LOG_PATCH_FLAG = /^-(?:[pUcW]|-(?:patch|binary|check|cc|dd|diff-merges|word-diff|color-words))/;
/** Maps a subcommand to the argument that makes it print content. Long flags may be abbreviated. */
const ANY_OBJECT_WORDS = new Map([
  ["cat-file", /^--batch(?:-com[a-z]*)?(?:=|$)/],
  ["diff-pairs", /^/],
  ["diff-tree", /^--stdin$/],
  ["request-pull", /^-p$/],
  ["rerere", /^diff$/],
  ["bisect", /^(?:-[pu]|--patch)$/],
  ["am", /^--sho/],
  ["rebase", /^--sho/],
]);

/** Whether the command prints objects that standard input or an unfinished operation selects. These are unknown. */
function mayPrintAnyObject({ invocation, words }: RunEffect): boolean {
  const pattern = ANY_OBJECT_WORDS.get(invocation.canonical.path[1] ?? "");
  return pattern !== undefined && words.some(({ text }) => pattern.test(text));
}

/** `git merge-tree` prints patches only if a base tree is given. Otherwise it prints a tree id and file names. */
function printsTrivialMerge({ invocation: { canonical }, words }: RunEffect): boolean {
  return canonical.operands.length > 2 || words.some(({ kind }) => kind !== "known");
}

function getContentSource(run: RunEffect, hasFlag: (pattern: RegExp) => boolean) {
  const { invocation, words } = run;
  const [, subcommand = "", action] = invocation.canonical.path;
  if (subcommand === "archive") return "trees";
  if (subcommand === "format-patch" || subcommand === "fast-export" || mayPrintAnyObject(run)) return "history";
  if (subcommand === "merge-tree") return printsTrivialMerge(run) ? "diff" : undefined;
  if (subcommand === "difftool") return "diff";
  const hasWord = (pattern: RegExp) => words.some(({ text }) => pattern.test(text));
  const isInteractive = /^(?:add|checkout|restore|reset|commit|stash)$/.test(subcommand) && hasWord(/^(?:-p|--patch)$/);
  if (isInteractive && action !== "show" && action !== "list") return "uncommitted";
  if (subcommand === "commit")
    return hasFlag(/^--dry-run$/) && hasFlag(/^-(?:v|-verbose)$/) ? "uncommitted" : undefined;
  if (!invocation.repository?.printsContent) return undefined;
  if (subcommand === "status") return "uncommitted";
  if (subcommand === "grep") return hasFlag(/^-[lLcq]$/) ? undefined : "trees";
  if (/^(?:show|diff-tree|cat-file)$/.test(subcommand)) return "commits";
  if (subcommand.startsWith("diff")) return "diff";
  if (subcommand === "stash" && action === "show") return "stash";
  if (subcommand === "range-diff") return "history";
  // `-S` and `-G` alone select commits, and `-L` prints only the file that it names.
  const printsPatches = hasFlag(LOG_PATCH_FLAG) && !hasFlag(/^-L$/);
  return /^(?:log|whatchanged|reflog|stash)$/.test(subcommand) && printsPatches ? "history" : undefined;
}

/** Splits the operands of `run` at `--`. */
export function splitOperands({ invocation, words }: RunEffect): Pick<PrintedContent, "operands" | "pathspecs"> {
  const { operands } = invocation.canonical;
  const doubleDashIndex = words.findIndex(({ text }) => text === "--");
  if (doubleDashIndex < 0) return { operands, pathspecs: undefined };
  const splitIndex = Math.max(0, operands.length - (words.length - doubleDashIndex - 1));
  return { operands: operands.slice(0, splitIndex), pathspecs: operands.slice(splitIndex) };
}

export function describePrintedContent(run: RunEffect): PrintedContent | undefined {
  const { path, flags } = run.invocation.canonical;
  const hasFlag = (pattern: RegExp) => flags.some(({ name }) => pattern.test(name));
  const source = getContentSource(run, hasFlag);
  if (!source) return undefined;
  const [, subcommand] = path;
  const count = flags.findLast(({ name }) => name === "-n")?.value;
  const isCountExact =
    /^\d+$/.test(count ?? "") && flags.every(({ name }) => /^-[PC]$/.test(name) || COUNTABLE_FLAG.test(name));
  const content: PrintedContent = {
    source,
    ...splitOperands(run),
    ignoresPathspecs: subcommand === "status" || hasFlag(/^--(?:full-diff|follow|\w+-pathspecs)$/),
    // `git status` prints unstaged changes only with a second `-v`.
    isCached: subcommand === "status" ? flags.filter(({ name }) => name === "-v").length === 1 : hasFlag(/^--cached$/),
    usesMergeBase: hasFlag(/^--merge-base$/),
    comparesEachParent: subcommand === "stash" || hasFlag(/^-(?:m|-(?:first-parent|diff-merges|dd))$/),
    usesAllRefs:
      subcommand === "range-diff" ||
      mayPrintAnyObject(run) ||
      hasFlag(/^--(?:all|branches|tags|remotes|glob|not|stdin|bisect|merge|boundary|reflog)$/),
    maxCount: isCountExact ? Number(count) : undefined,
  };
  if (subcommand === "log" || subcommand === "whatchanged" || subcommand === "show") {
    content.skipsMerges = hasFlag(/^--no-merges$/);
    content.followsFirstParent = hasFlag(/^--first-parent$/);
    content.followsRenames = hasFlag(/^--follow$/);
    // With `-g`, `--boundary` or `--no-walk`, git may print commits older than `--since`.
    if (!hasFlag(/^-(?:g|-(?:boundary|no-walk))$/))
      content.since = flags.findLast(({ name }) => name === "--since")?.value;
  }
  if (source === "history" && subcommand === "stash") content.reflog = "refs/stash";
  else if (subcommand === "reflog" || hasFlag(/^-(?:g|-reflog)$/)) content.reflog = "HEAD";
  if (source === "commits" && (count !== undefined || hasFlag(/^--do-walk$/))) content.source = "history";
  if (mayPrintAnyObject(run)) return { ...content, operands: [], pathspecs: [], ignoresPathspecs: true };
  return adaptOperands(content, run, hasFlag(/^-[ef]$/));
}

/** Rewrites the operands of the subcommands that interpret them differently from `git log` and `git diff`. */
function adaptOperands(
  content: PrintedContent,
  { invocation, words }: RunEffect,
  hasPatternFlag: boolean,
): PrintedContent {
  const { operands } = content;
  switch (invocation.canonical.path[1]) {
    case "grep":
      return { ...content, operands: operands.slice(hasPatternFlag ? 0 : 1) };
    case "cat-file":
      return { ...content, printsOnlyBlobs: content.source === "commits", operands: operands.slice(-1) };
    case "show":
      return { ...content, printsOnlyBlobs: !invocation.repository?.printsPatch };
    case "diff-tree":
      return { ...content, comparesOperands: true };
    case "merge-tree":
      return { ...content, pathspecs: [], ignoresPathspecs: true };
    case "format-patch": {
      const count = words.map(({ text }) => /^-(\d+)$/.exec(text)?.[1]).find(Boolean);
      if (count !== undefined) return { ...content, maxCount: Number(count) };
      const isSince = operands.length === 1 && !words.some(({ text }) => /\.\.|^--root$/.test(text));
      return isSince ? { ...content, operands: [`${operands[0]}..`] } : content;
    }
    default:
      return content;
  }
}

const PATHSPEC = /^(?::\(([^)]*)\)|:([/!^]*):?)?(.*)$/s;

/**
 * Over-approximates the paths, relative to `root`, that `pathspecs` select in `directory`. If all pathspecs are
 * exclusions, every other path is selected.
 */
export function createPathspecFilter(
  pathspecs: readonly string[],
  root: string,
  directory: string,
): (path: string) => boolean {
  const inclusions: ((path: string) => boolean)[] = [];
  const exclusions: typeof inclusions = [];
  if (pathspecs.length > MAX_FILTER_COUNT) return () => true;
  for (const pathspec of pathspecs) {
    const [, longMagic = "", shortMagic = "", text = ""] = PATHSPEC.exec(pathspec) ?? [];
    const base = /top/.test(longMagic) || shortMagic.includes("/") ? root : directory;
    const pattern = relative(root, isAbsolute(text) ? text : join(base, text));
    const isUncertain =
      pattern === "" || pattern.startsWith("../") || pathspec.includes(UNKNOWN_TEXT) || /icase|attr/.test(longMagic);
    if (!/exclude/.test(longMagic) && !/[!^]/.test(shortMagic))
      inclusions.push(isUncertain ? () => true : createPathspecMatcher(createKnownArgument(pattern)));
    else if (!isUncertain) {
      const suffix = text.endsWith("/") ? "/" : "";
      exclusions.push((path) => path === pattern + suffix);
      if (!/glob|literal/.test(longMagic))
        exclusions.push(createExclusionMatcher(createKnownArgument(`:!${pattern}${suffix}`)));
    }
  }
  return (path) =>
    (inclusions.length === 0 || inclusions.some((matches) => matches(path))) &&
    !exclusions.some((matches) => matches(path));
}
