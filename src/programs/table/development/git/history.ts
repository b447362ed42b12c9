// git subcommands that print diffs and history.
// Invariant: a command is treated as printing no content only if none of its flags can enable a patch, in any order.
import type { Argument } from "../../../../effects/invocation.ts";
import { getArgumentSuffix, splitOnWhitespace } from "../../../argument.ts";
import type { CommandEntry } from "../../../entry.ts";
import type { FlagTable } from "../../../flag-types.ts";
import type { ProgramCall } from "../../../program-call.ts";
import { checkDashPrefixedValues, matchesKnownArgument } from "../helpers.ts";
import { getObjectPaths, getPathspecs, markContentPrinted, reportPathspecAccess } from "./paths.ts";

/** Flags that print file content, or reveal whether a file contains some text. */
const PATCH_FLAG_SPEC = `-p|-u|--patch -U|--unified=? --patch-with-raw --patch-with-stat --binary --check -c --cc --dd
  --diff-merges= --word-diff=? --word-diff-regex= --color-words=? -W|--function-context -S= -G=
  -I|--ignore-matching-lines= -L= --combined-all-paths`;

/** Flags that suppress the default patch output. */
const SUMMARY_FLAG_SPEC = `-s|--no-patch --stat=? --numstat --shortstat --compact-summary -X|--dirstat=? --dirstat-by-file=?
  --summary --name-only --name-status --raw --quiet`;

const DIFF_FLAG_SPEC = `${PATCH_FLAG_SPEC} ${SUMMARY_FLAG_SPEC} --stat-width= --stat-name-width= --stat-graph-width= --stat-count= --cumulative -z
  --minimal --patience --histogram --anchored= --diff-algorithm= --indent-heuristic --no-indent-heuristic
  --color=? --no-color --color-moved=? --no-color-moved --color-moved-ws= --no-color-moved-ws --ws-error-highlight=
  --output-indicator-new= --output-indicator-old= --output-indicator-context= --full-index --abbrev=? --no-abbrev
  -B|--break-rewrites=? -M|--find-renames=? -C|--find-copies=? --find-copies-harder --no-renames --rename-empty
  --no-rename-empty -D|--irreversible-delete -l= --diff-filter= --find-object= --pickaxe-all --pickaxe-regex
  --skip-to= --rotate-to= -R --relative=? --no-relative -a|--text --ignore-cr-at-eol --ignore-space-at-eol
  -b|--ignore-space-change -w|--ignore-all-space --ignore-blank-lines --inter-hunk-context= --exit-code
  --no-ext-diff --no-textconv --submodule=? --ignore-submodules=? --src-prefix= --dst-prefix= --no-prefix
  --default-prefix --line-prefix= --ita-invisible-in-index --ita-visible-in-index --no-diff-merges -m -r -t`;

const REVISION_FLAG_SPEC = `-n|-NUM|--max-count= --skip= --since|--after= --until|--before= --since-as-filter= --author=
  --committer= --grep= --grep-reflog= --all-match --invert-grep -i|--regexp-ignore-case --basic-regexp
  -E|--extended-regexp -F|--fixed-strings -P|--perl-regexp --remove-empty --merges --no-merges --min-parents=?
  --max-parents=? --no-min-parents --no-max-parents --first-parent --exclude-first-parent-only --not --all
  --branches=? --tags=? --remotes=? --glob= --exclude= --reflog --single-worktree --ignore-missing --bisect
  --cherry-mark --cherry-pick --cherry --left-only --right-only --left-right -g|--walk-reflogs --merge --boundary
  --simplify-by-decoration --show-pulls --full-history --dense --sparse --simplify-merges --ancestry-path=?
  --date-order --author-date-order --topo-order --reverse --no-walk=? --do-walk --pretty=? --format=? --oneline
  --abbrev-commit --no-abbrev-commit --encoding= --expand-tabs=? --no-expand-tabs --notes=? --no-notes
  --show-notes=? --no-show-signature --relative-date --date= --parents --children --graph --no-graph
  --show-linear-break=? --count --follow --decorate=? --no-decorate --decorate-refs= --decorate-refs-exclude=
  --clear-decorations --source --mailmap|--use-mailmap --no-mailmap|--no-use-mailmap --full-diff --log-size --root -q`;

function getCanonicalFlagNames(flags: string): string[] {
  return splitOnWhitespace(flags).map((flag) => flag.replace(/[|=].*/, ""));
}

const PATCH_FLAGS = getCanonicalFlagNames(PATCH_FLAG_SPEC);
const SUMMARY_FLAGS = getCanonicalFlagNames(SUMMARY_FLAG_SPEC);

function createDiffFlags(harmlessFlags: string): FlagTable {
  return {
    harmless: `${DIFF_FLAG_SPEC} ${harmlessFlags}`,
    write: "--output=",
    guardedRead: "-O=",
    needsRule: "--show-signature --remerge-diff --stdin",
    runsCode: "--ext-diff --textconv",
  };
}

/** Requires a rule if a flag's value makes git run a program, or if an early parser pass may read it as a flag. */
export function checkGitFlagValues(call: ProgramCall): void {
  checkDashPrefixedValues(call);
  for (const {
    values: [value],
    name,
  } of call.parsed.flags) {
    if (!value) continue;
    if (/^--(?:format|pretty|sort|group)$/.test(name) && /%[-+ ]?G|signature/.test(value.text)) {
      call.requireRule("checking signatures runs another program");
    }
    if (name === "--diff-merges" && value.text.startsWith("r")) call.requireRule("a remerge diff runs merge drivers");
  }
}

/**
 * Returns the file in `-L 1,5:file` or `-L :function:file`. Either part may contain colons, so both possible splits are
 * returned.
 */
function getLineRangePaths(range: Argument): Argument[] {
  const offsets = new Set([range.text.indexOf(":", 1), range.text.lastIndexOf(":")]);
  return [...offsets].map((offset) => getArgumentSuffix(range, offset + 1));
}

function isPatchPrinted(call: ProgramCall, printsPatchByDefault: boolean): boolean {
  const showsSubmodules = call.getFlagValues("--submodule").some(({ text }) => text !== "log" && text !== "short");
  return call.hasFlag(...PATCH_FLAGS) || showsSubmodules || (printsPatchByDefault && !call.hasFlag(...SUMMARY_FLAGS));
}

function inspectHistory(call: ProgramCall, printsPatchByDefault: boolean): void {
  checkGitFlagValues(call);
  if (!isPatchPrinted(call, printsPatchByDefault)) return;
  markContentPrinted(call);
  if (call.repository) call.repository.printsPatch = true;
  reportPathspecAccess(call, "read", [
    ...getObjectPaths(call),
    ...getPathspecs(call),
    ...call.getFlagValues("-L").flatMap(getLineRangePaths),
  ]);
}

function mayBeOutsideRepository(word: Argument): boolean {
  const isOutside = (path: string) => /^\/|(?:^|\/)\.\.(?:\/|$)/.test(path);
  // The word is a commit id or a branch name, except that `git rev-parse` echoes an operand that is not a revision.
  if (word.kind === "unknown" && word.revisionQuery && /^\0(?:[~^]\d*)*$/.test(word.text))
    return word.revisionQuery.revisions.some(isOutside);
  if (word.kind === "unknown") return !/[^/.]\.\.\.?[^/.]/.test(word.text);
  return (word.kind === "paths" ? word.paths : [word.text]).some(isOutside);
}

/** `git diff` compares two paths as plain files if one is outside the repository, or there is no repository. */
function mayCompareFiles(call: ProgramCall): boolean {
  const { operands, parsed } = call;
  if (call.hasFlag("--no-index")) return true;
  if (parsed.doubleDashIndex || operands.length > 2) return false;
  const isPair = operands.length === 2;
  if (!isPair && operands[0]?.kind !== "paths") return false;
  if (operands.some(mayBeOutsideRepository)) return true;
  if (call.repository) call.repository.isRequired = true;
  return false;
}

function inspectDiff(call: ProgramCall): void {
  inspectHistory(call, true);
  if (!mayCompareFiles(call)) return;
  const printsNoContent = !isPatchPrinted(call, true);
  for (const path of call.operands) {
    if (!matchesKnownArgument(path, /^(?:-|\/dev\/null)$/))
      call.files.push({ access: "read", path, walk: {}, printsNoContent });
  }
}

/** `git show` prints the full content of a blob regardless of flags, and any object id may refer to a blob. */
function inspectShow(call: ProgramCall): void {
  inspectHistory(call, true);
  if (isPatchPrinted(call, true)) return;
  const objects = call.operands.slice(0, call.parsed.doubleDashIndex);
  if (objects.some((word) => !matchesKnownArgument(word, /^(?![0-9a-f]{4,}$)(?!.*-g[0-9a-f]+$)[^:{]+$/i)))
    markContentPrinted(call);
  reportPathspecAccess(call, "read", getObjectPaths(call));
}

function inspectLog(call: ProgramCall): void {
  inspectHistory(call, false);
  const printsIds = matchesKnownArgument(call.getLastFlagValue("--format", "--pretty"), /^(?:t?format:)?%[Hh]$/);
  if (printsIds && call.hasOnlyFlags("--format", "--pretty", "-n")) call.output = { kind: "word" };
}

function createHistoryEntry(harmlessFlags: string, inspect: (call: ProgramCall) => void): CommandEntry {
  // The suggestion is exact, because `git diff *` would allow access to any file through `--no-index` and `--output`.
  return {
    category: "readOnly",
    style: "plain",
    flags: createDiffFlags(harmlessFlags),
    operands: "text...",
    suggestion: "exact",
    inspect,
  };
}

export const GIT_LOG = createHistoryEntry(REVISION_FLAG_SPEC, inspectLog);

/** Creates an entry for a command that prints a patch only if a flag enables it. */
export function createPlumbingDiffEntry(harmlessFlags: string): CommandEntry {
  return createHistoryEntry(harmlessFlags, (call) => inspectHistory(call, false));
}

export const GIT_HISTORY_COMMANDS: Record<string, CommandEntry> = {
  log: GIT_LOG,
  whatchanged: GIT_LOG,
  show: createHistoryEntry(`${REVISION_FLAG_SPEC} --no-stat`, inspectShow),
  diff: createHistoryEntry("--cached|--staged --merge-base --no-index --base --ours --theirs --oneline", inspectDiff),
  "diff-tree": createPlumbingDiffEntry(`${REVISION_FLAG_SPEC} --no-commit-id --always --merge-base -v`),
  "diff-index": createPlumbingDiffEntry("--cached --merge-base"),
  "diff-files": createPlumbingDiffEntry("-q --base --ours --theirs"),
  "range-diff": createHistoryEntry(
    "--creation-factor= --no-dual-color --left-only --right-only --notes=? --no-notes",
    (call) => inspectHistory(call, true),
  ),
  "rev-list": createHistoryEntry(
    `${REVISION_FLAG_SPEC} --objects --objects-edge --no-object-names --header --timestamp --disk-usage=? --no-commit-header`,
    (call) => {
      checkGitFlagValues(call);
      if (call.hasOnlyFlags("--count", "-n", "--max-parents", "--tags", "--all")) call.output = { kind: "word" };
    },
  ),
  shortlog: {
    category: "readOnly",
    flags: {
      harmless: `${REVISION_FLAG_SPEC} -NUM|--max-count= -n|--numbered -s|--summary -e|--email -c|--committer --group= -w=?`,
    },
    operands: "text...",
    inspect: checkGitFlagValues,
  },
};
