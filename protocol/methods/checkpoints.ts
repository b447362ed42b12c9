import Type, { type Static } from "typebox";
import { SessionSelector } from "../sessions.ts";
import { defineParameters, defineRequest } from "./define.ts";

export const OmittedPath = Type.Object({
  path: Type.String({ description: "Relative to `root`." }),
  reason: Type.Enum(["too-large", "unreadable", "worktree", "new-repository", "obstructed"], {
    description:
      "`worktree`: a linked worktree, which has its own checkpoints. `obstructed`: restoring would overwrite an entry that no checkpoint contains.",
  }),
});
export type OmittedPath = Static<typeof OmittedPath>;

export const Checkpoint = Type.Object({
  checkpointId: Type.String(),
  createdAt: Type.String({ description: "ISO 8601: the last time that the project was captured in this state." }),
  trigger: Type.Enum(["destructive", "sandbox", "undo"]),
  command: Type.String({ description: "The call that triggered the checkpoint, with secrets masked." }),
  agent: Type.Optional(Type.String()),
  sessionId: Type.Optional(Type.String()),
  omitted: Type.Array(OmittedPath, { description: "The paths that the checkpoint does not contain." }),
});
export type Checkpoint = Static<typeof Checkpoint>;

export const CheckpointChange = Type.Object(
  {
    kind: Type.Enum(["file", "index", "branch", "tag", "stash", "head", "merge"]),
    name: Type.String({ description: "A path relative to `root`, the name of a ref, or the message of a stash." }),
    status: Type.Enum(["added", "modified", "deleted"], {
      description: "What happened since the checkpoint. An undo does the reverse.",
    }),
    repository: Type.Optional(Type.String({ description: "Set for a nested repository: its directory." })),
  },
  { description: "One difference between a checkpoint and the current state." },
);
export type CheckpointChange = Static<typeof CheckpointChange>;

const root = Type.String({ description: "The directory that the checkpoints cover." });

export const CheckpointComparison = Type.Object({
  root,
  checkpoint: Type.Optional(Checkpoint),
  changes: Type.Array(CheckpointChange, { description: "At most 5,000." }),
  changeCount: Type.Integer(),
  skipped: Type.Array(OmittedPath, { description: "The paths that an undo does not restore." }),
});
export type CheckpointComparison = Static<typeof CheckpointComparison>;

const comparisonParameters = {
  ...SessionSelector,
  checkpointId: Type.Optional(
    Type.String({
      minLength: 1,
      description: "An id or a prefix. Default: the latest that differs from the current state.",
    }),
  ),
  paths: Type.Optional(
    Type.Array(Type.String({ minLength: 1 }), {
      minItems: 1,
      description: "Only these files and directories, absolute or relative to `root`, and their index entries.",
    }),
  ),
};

export const checkpointMethods = {
  listCheckpoints: defineRequest(
    "Returns the checkpoints of a project, newest first.",
    defineParameters(SessionSelector),
    Type.Object({ root, checkpoints: Type.Array(Checkpoint) }),
  ),
  compareCheckpoint: defineRequest(
    "Returns what changed since a checkpoint. `checkpoint` is absent if `checkpointId` is omitted and none differs.",
    defineParameters(comparisonParameters),
    CheckpointComparison,
  ),
  getCheckpointDiff: defineRequest(
    "Returns the unified diff of one file, from a checkpoint to the current state.",
    defineParameters({
      ...SessionSelector,
      checkpointId: Type.String({ minLength: 1 }),
      path: Type.String({ minLength: 1 }),
    }),
    Type.Object({
      patch: Type.String({ description: "The hunks, from the first `@@` line. Empty if the content is the same." }),
      withheld: Type.Optional(Type.Enum(["binary", "too-large", "secret"], { description: "Why `patch` is empty." })),
    }),
  ),
  restoreCheckpoint: defineRequest(
    "Takes a checkpoint of the current state, then reverses the changes that compareCheckpoint returns.",
    defineParameters(comparisonParameters),
    Type.Object({
      ...CheckpointComparison.properties,
      undoCheckpointId: Type.Optional(
        Type.String({ description: "Restoring this checkpoint reverses the undo. Absent if nothing changed." }),
      ),
    }),
  ),
};
