import type {
  Checkpoint,
  CheckpointChange,
  CheckpointComparison,
  OmittedPath,
} from "../../protocol/methods/checkpoints.ts";
import { formatLocalTime, printLine, printTable, styleBold, styleDim } from "./output.ts";

const UNDO_ACTIONS = { added: "remove", modified: "revert", deleted: "restore" } as const;
const KIND_LABELS = {
  file: "",
  index: "staged ",
  branch: "branch ",
  tag: "tag ",
  stash: "stash ",
  head: "HEAD to ",
  merge: "merge state ",
} as const;
const OMISSION_REASONS = {
  "too-large": "too large",
  unreadable: "unreadable",
  worktree: "a worktree with its own checkpoints",
  "new-repository": "a repository that is newer than the checkpoint",
  obstructed: "something that no checkpoint holds is in the way",
} as const;

export const formatOmittedPath = ({ path, reason }: OmittedPath): string => `${path} (${OMISSION_REASONS[reason]})`;

function formatChange({ kind, name, status, repository }: CheckpointChange): string[] {
  const location = repository === undefined || kind === "index" ? "" : ` in ${repository}`;
  return [`  ${UNDO_ACTIONS[status]}`, KIND_LABELS[kind] + name + location];
}

export function printUndoPlan(checkpoint: Checkpoint, { changes, changeCount, skipped }: CheckpointComparison): void {
  const heading = `, ${formatLocalTime(checkpoint.createdAt)}, before: ${checkpoint.command}`;
  printLine("Checkpoint ", styleBold(checkpoint.checkpointId), heading);
  printTable(changes.map(formatChange));
  if (changeCount > changes.length) printLine(`  and ${changeCount - changes.length} more`);
  for (const path of skipped) printLine(styleDim(`  left as it is: ${formatOmittedPath(path)}`));
}
