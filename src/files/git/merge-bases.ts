// Finds the commits against which git compares both sides of a merge.
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { Commit, RevisionReader } from "./revisions.ts";

const MAX_COMMON_ANCESTORS = 50;

/** Returns the merge bases of `commit` and a merge of `others`; undefined if the history is too long or partial. */
export function* findMergeBases(
  reader: RevisionReader,
  commit: Commit,
  others: readonly Commit[],
): CooperativeTask<Commit[] | undefined> {
  const sides = [[commit.id], others.map(({ id }) => id)] as const;
  // The walk's limit counts only the commits unique to the first argument, so retry with the sides swapped.
  const ids =
    (yield* reader.listBoundary(sides[0], sides[1])) ??
    (others.length === 1 ? yield* reader.listBoundary(sides[1], sides[0]) : undefined);
  if (!ids || ids.length > MAX_COMMON_ANCESTORS) return undefined;
  const bases: Commit[] = [];
  for (const id of ids) {
    const base = reader.readCommit(id);
    if (!base) return undefined;
    const otherIds = ids.filter((otherId) => otherId !== id);
    if (otherIds.length === 0 || (yield* reader.walkHistory([id], otherIds)).commits.length > 0) bases.push(base);
  }
  return bases;
}
