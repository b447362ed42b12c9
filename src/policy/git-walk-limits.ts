// Determines where `git log` stops, so that a command with `-n` or `--since` needs no approval in a long history.
import { type DiffScope, diffTrees, getRootTree } from "../files/git/changes.ts";
import type { Commit, RevisionReader, WalkLimits } from "../files/git/revisions.ts";
import type { PrintedContent } from "../programs/table/development/git/printed-content.ts";

export interface PathSelection {
  pathspecs: readonly string[];
  isSelected: (path: string) => boolean;
  scope?: DiffScope;
  /** In a subdirectory, git applies a list of only exclusions to that directory, but `isSelected` to the root. */
  isInSubdirectory?: boolean;
}

const DAY_SECONDS = 86_400;
const DAYS_PER_UNIT: Record<string, number> = { day: 1, week: 7, month: 31, year: 366 };
const RELATIVE_DATE = /^(\d{1,3}|last|a)[ .]?(second|minute|hour|day|week|month|year)s?(?:[ .]ago)?$/;
const ISO_DATE = /^(?:19[7-9]\d|20\d\d)-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?=$|[ T]\d\d:[\d:+Z-]+$)/;
/** Pathspecs that `createPathspecFilter` matches exactly: a relative path or `*.ext`, optionally as an exclusion. */
const EXACT_PATHSPEC = /^(?::\(exclude\)|:[!^])?(?:\*\.\w+|(?![:/])(?!\.\.(?:\/|$))[^\0*?[\\]+)$/;

/** Returns a time in epoch seconds that is a lower bound of git's interpretation of `text`, in any time zone. */
function parseEarliestTime(text: string): number | undefined {
  const marginSeconds = 2 * DAY_SECONDS;
  const [date] = ISO_DATE.exec(text) ?? [];
  if (date) return Date.parse(date) / 1000 - marginSeconds;
  const [, count, unit = ""] = RELATIVE_DATE.exec(text.replace(/^(?:yesterday|today|midnight)$/, "1 day")) ?? [];
  if (count === undefined) return undefined;
  return Date.now() / 1000 - (Number(count) || 1) * (DAYS_PER_UNIT[unit] ?? 1 / 24) * DAY_SECONDS - marginSeconds;
}

/** If `isRange` is true, `maxCount` applies only without filters: git simplifies a range's history differently. */
export function getWalkLimits(
  { maxCount, since, skipsMerges, followsFirstParent }: Partial<PrintedContent>,
  { pathspecs, isSelected, scope, isInSubdirectory }: PathSelection,
  reader: RevisionReader,
  isRange: boolean,
): WalkLimits {
  const minTime = since === undefined ? undefined : parseEarliestTime(since);
  if (pathspecs.length === 0 && !skipsMerges && !followsFirstParent) return { maxCount, minTime };
  const hasOnlyExclusions = pathspecs.length > 0 && pathspecs.every((text) => text.startsWith(":"));
  const isExact = pathspecs.every((text) => EXACT_PATHSPEC.test(text)) && !(hasOnlyExclusions && isInSubdirectory);
  if (maxCount === undefined || isRange || !isExact) return { minTime };
  // See "History Simplification" in git-log(1).
  function* simplify(commit: Commit) {
    const parents = followsFirstParent ? commit.parents.slice(0, 1) : commit.parents;
    for (const parent of pathspecs.length > 0 ? parents : []) {
      const paths = yield* diffTrees(
        reader.objects,
        getRootTree(reader.readCommit(parent)),
        getRootTree(commit),
        scope,
      );
      if (paths?.some(isSelected) === false) return { isListed: false, parents: [parent] };
    }
    return { isListed: !skipsMerges || commit.parents.length < 2, parents };
  }
  return { maxCount, minTime, simplify };
}
