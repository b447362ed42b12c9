// Describes the commits that `git bisect` may check out.
import type { RunEffect } from "../effects/effects.ts";
import { getRootTree } from "../files/git/changes.ts";
import { splitOperands } from "../programs/table/development/git/printed-content.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import { listTargetRewrites, type Rewrite, type RewritingCommand } from "./git-rewrite-targets.ts";

/** Returns the bisect subcommand, such as `start` or `good`, followed by its revisions. */
const listBisectWords = (run: RunEffect) => [...run.invocation.canonical.path.slice(2), ...splitOperands(run).operands];

export function* listBisectRewrites(command: RewritingCommand): CooperativeTask<Rewrite[]> {
  const { run, earlierRuns, resolver, headTree, readGitFile } = command;
  const { reader } = resolver;
  const [badTerm = "bad", goodTerm = "good"] = readGitFile("BISECT_TERMS")?.split("\n") ?? [];
  const [action = "help", resetTarget] = listBisectWords(run);
  if (/^(?:visualize|view|terms|help)$/.test(action)) return [];
  if (action === "reset") {
    const target = resetTarget ?? readGitFile("BISECT_START");
    return target
      ? yield* listTargetRewrites(command, yield* resolver.expandOperand(target, run), { base: headTree })
      : [];
  }
  const refs = reader.refs.listRefs("refs/bisect");
  let bad = refs.filter((ref) => ref === `refs/bisect/${badTerm}`);
  let good = refs.filter((ref) => ref.startsWith(`refs/bisect/${goodTerm}-`));
  for (const step of [...earlierRuns, run].filter(({ invocation }) => invocation.canonical.path[1] === "bisect")) {
    const [term, ...revisions] = listBisectWords(step);
    const marked = revisions.length > 0 ? revisions : ["HEAD"];
    if (term === "start") [bad, good] = [revisions.slice(0, 1), revisions.slice(1)];
    else if (term === badTerm || term === "new") bad = [...bad, ...marked];
    // After an earlier step, HEAD is not known, so it does not narrow the range.
    else if (term === goodTerm || term === "old")
      good = [...good, ...(revisions.length > 0 || good.length === 0 ? marked : [])];
  }
  // git checks out nothing until both ends are marked.
  if (bad.length === 0 || good.length === 0) return [];
  const [includedIds, excludedIds] = [bad, good].map((revisions) =>
    resolver.resolveCommits(revisions)?.map(({ id }) => id),
  );
  const walk = includedIds && excludedIds && (yield* reader.walkHistory(includedIds, excludedIds));
  if (!walk?.isComplete) return [{ base: headTree, target: undefined }];
  return walk.commits.map((commit) => ({ base: headTree, target: getRootTree(commit), isUncertain: true }));
}
