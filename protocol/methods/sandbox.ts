import Type, { type Static } from "typebox";
import { QuarantinedPath, SandboxProfileKind } from "../sandbox.ts";
import { NO_ADDITIONAL_PROPERTIES } from "../schema-parts.ts";
import { CreateSessionParams } from "../sessions.ts";
import { defineRequest } from "./define.ts";

const definePathList = (description: string) => Type.Array(Type.String(), { description });

export const SandboxStatus = Type.Object({
  enabled: Type.Boolean({
    description: "The settings enable the sandbox. It is active only if `error` is omitted too.",
  }),
  required: Type.Boolean({ description: "A policy enables it." }),
  error: Type.Optional(Type.String({ description: "Why the self-test failed." })),
  cachesAreReadOnly: Type.Boolean({ description: "This system has no overlay mounts." }),
  excludedCommands: Type.Array(Type.String()),
  quarantined: Type.Optional(
    Type.Array(QuarantinedPath, {
      description: "Protected paths that appeared during a sandboxed command, newest first. Omitted if there are none.",
    }),
  ),
});
export type SandboxStatus = Static<typeof SandboxStatus>;

export const SandboxDescription = Type.Object({
  profile: SandboxProfileKind,
  writable: definePathList("Writable, except for the paths below them in the other lists."),
  readOnly: definePathList("Readable only."),
  caches: definePathList("Readable. Writes are discarded."),
  hidden: definePathList("Inaccessible."),
});
export type SandboxDescription = Static<typeof SandboxDescription>;

export const sandboxMethods = {
  getSandboxStatus: defineRequest(
    "Whether the sandbox is enabled, and the result of a new self-test.",
    Type.Object({}, NO_ADDITIONAL_PROPERTIES),
    SandboxStatus,
  ),
  setSandbox: defineRequest(
    "Saves `sandbox.enabled` in the user's settings. It is not enabled if the self-test fails.",
    Type.Object({ enabled: Type.Boolean() }, NO_ADDITIONAL_PROPERTIES),
    SandboxStatus,
  ),
  describeSandbox: defineRequest(
    "The paths that a sandboxed command of a session could access now. Pass `sessionId` or `session`, as for previewPermission.",
    Type.Object(
      {
        sessionId: Type.Optional(Type.String()),
        session: Type.Optional(CreateSessionParams),
        profile: Type.Optional(SandboxProfileKind),
        searchPath: Type.Optional(Type.String({ description: "The command's PATH, which locates toolchains." })),
      },
      NO_ADDITIONAL_PROPERTIES,
    ),
    SandboxDescription,
  ),
  wrapCommand: defineRequest(
    "Returns shell text that runs `command` once in the sandbox (by default confined), whether or not the sandbox is enabled. A command that a deny rule matches is rejected.",
    Type.Object(
      {
        sessionId: Type.String(),
        command: Type.String({ minLength: 1 }),
        profile: Type.Optional(SandboxProfileKind),
        takesCheckpoint: Type.Optional(
          Type.Boolean({ description: "Take a checkpoint of the working directories first, as checkPermission does." }),
        ),
      },
      NO_ADDITIONAL_PROPERTIES,
    ),
    Type.Object({
      command: Type.String(),
      checkpointId: Type.Optional(Type.String()),
      checkpointError: Type.Optional(Type.String({ description: "Why no checkpoint could be taken, as a clause." })),
    }),
  ),
};
