// Schemas of permd's own sandbox. `Sandbox` in decision.ts describes a host's sandbox instead.
import Type, { type Static } from "typebox";

export const SandboxProfileKind = Type.Enum(["confined", "git", "deny-only"], {
  description:
    "`confined` limits files and the network to what the rules grant. `git` is `confined` with write access to the repository, except its configuration and hooks. `deny-only` blocks only the denied and protected paths.",
});
export type SandboxProfileKind = Static<typeof SandboxProfileKind>;

export const SandboxSettings = Type.Object(
  {
    enabled: Type.Optional(Type.Boolean({ description: "Run project code in a sandbox built from the rules." })),
    excludedCommands: Type.Optional(
      Type.Array(Type.String(), { description: "Bash rules for commands that never run in the sandbox." }),
    ),
  },
  { additionalProperties: false, description: "permd's sandbox. User or policy settings only." },
);
export type SandboxSettings = Static<typeof SandboxSettings>;

export const SandboxViolation = Type.Object({
  kind: Type.Enum(["read", "write", "connect"]),
  subject: Type.String({ description: "The path or host." }),
  message: Type.String(),
  suggestedRule: Type.Optional(Type.String({ description: "The allow rule that would permit it." })),
  quarantinePath: Type.Optional(
    Type.String({ description: "For a protected path that the command created: where permd has moved it." }),
  ),
});
export type SandboxViolation = Static<typeof SandboxViolation>;

export const QuarantinedPath = Type.Object({
  path: Type.String({ description: "The location in the quarantine directory." }),
  origin: Type.Optional(Type.String({ description: "The protected path at which a sandboxed command created it." })),
});
export type QuarantinedPath = Static<typeof QuarantinedPath>;
