// Determines which effects of a call may happen before a command ends, although the text may list them after it.
import { type CommandPosition, listPositions } from "./command-position.ts";
import type { Effect, RunEffect } from "./effects.ts";

/** Programs that run their nested commands repeatedly or concurrently. */
const UNORDERED_RUNNER = /^(?:xargs|find|fd|parallel|watch|watchexec|entr|hyperfine|concurrently|run-p|npm-run-all)$/;
/** Programs that may exit before their nested command has run. */
const DEFERRING_RUNNER = /^(?:setsid|at|batch|tmux|screen|systemd-run)$/;
/** Commands that, in a pipeline, have effects only after they read the output of the earlier stages. */
const INPUT_CONSUMER = /^(?:git (?:am|apply|fast-import|unpack-objects|index-pack)|patch|tar|tee)\b/;

function listRunners({ parent }: RunEffect, namePattern: RegExp): RunEffect[] {
  if (!parent) return [];
  const outerRunners = listRunners(parent.command, namePattern);
  const isMatch = namePattern.test(parent.command.invocation.canonical.path[0] ?? "");
  return isMatch ? [parent.command, ...outerRunners] : outerRunners;
}

function mayRunDeferred({ item, statementKind, mayRunLater }: CommandPosition): boolean {
  return item?.operator === "&" || statementKind === "function" || mayRunLater === true;
}

/** Returns a test for whether a command after `run` in the text may execute before it; undefined if none can. */
function createReorderingPredicate(run: RunEffect): ((other: RunEffect) => boolean) | undefined {
  const positions = listPositions(run.position);
  if (positions.some(mayRunDeferred) || listRunners(run, DEFERRING_RUNNER).length > 0) return () => true;
  const loop = positions.findLast(({ statementKind }) => statementKind === "while" || statementKind === "for");
  const pipelines = positions.flatMap(({ item }) => (item?.operator === "|" ? item : []));
  const runner = listRunners(run, UNORDERED_RUNNER).at(-1);
  if (!loop && !runner && pipelines.length === 0) return undefined;
  const isLaterStage = ({ item }: CommandPosition) =>
    pipelines.some(({ list, index }) => item?.list === list && item.index > index);
  return (other) => {
    const otherPositions = listPositions(other.position);
    return (
      (loop !== undefined && otherPositions.includes(loop)) ||
      (runner !== undefined && listRunners(other, UNORDERED_RUNNER).includes(runner)) ||
      (otherPositions.some(isLaterStage) && !INPUT_CONSUMER.test(other.invocation.canonical.path.join(" ")))
    );
  };
}

/** Returns the effects before `run`, which is at `runIndex`, and later ones that a loop or concurrency may reorder. */
export function listEarlierEffects(effects: readonly Effect[], runIndex: number, run: RunEffect): Effect[] {
  const mayRunEarlier = createReorderingPredicate(run);
  if (!mayRunEarlier) return effects.slice(0, runIndex);
  return effects.filter((effect, index) => {
    const command = effect.kind === "run" ? effect : effect.kind === "write" ? effect.command : undefined;
    return index < runIndex || (command !== undefined && command !== run && mayRunEarlier(command));
  });
}
