// Schemas of a tool call, its verdict, and the user's decision on a prompt.
import Type, { type Static } from "typebox";
import { SandboxProfileKind } from "./sandbox.ts";
import { NO_ADDITIONAL_PROPERTIES, StringArray } from "./schema-parts.ts";
import { BEHAVIORS } from "./wire/behaviors.ts";
import { MODES } from "./wire/modes.ts";

export const Behavior = Type.Enum([...BEHAVIORS]);
export type Behavior = Static<typeof Behavior>;

export const Mode = Type.Enum([...MODES]);
export type Mode = Static<typeof Mode>;

export const Scope = Type.Enum(["policy", "session", "local", "project", "user"]);
export type Scope = Static<typeof Scope>;

export const Sandbox = Type.Enum(["off", "strict", "permissive"]);
export type Sandbox = Static<typeof Sandbox>;

export const Source = Type.Object(
  { scope: Scope, file: Type.Optional(Type.String()), line: Type.Optional(Type.Integer()) },
  { description: "Where a rule comes from." },
);
export type Source = Static<typeof Source>;

export const ToolCall = Type.Object({
  toolName: Type.String({ minLength: 1 }),
  input: Type.Record(Type.String(), Type.Unknown(), {
    description: "The tool's arguments: command, file_path, path, pattern, url, subagent_type and so on.",
  }),
  cwd: Type.Optional(
    Type.Union([Type.String(), Type.Null()], {
      description: "The shell's current working directory; null if unknown.",
    }),
  ),
  via: Type.Optional(Type.String({ description: "The tool that makes this call, such as Exec." })),
  origin: Type.Optional(Type.Object({ plugin: Type.String(), hook: Type.String() }, NO_ADDITIONAL_PROPERTIES)),
  escalation: Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 500,
      description:
        "One sentence on why the call requires user approval. If set, the verdict is ask unless the call is denied.",
    }),
  ),
  planDirectories: Type.Optional(
    Type.Array(Type.String({ pattern: "^/" }), {
      description: "Directories of the agent's plans and memory. Plan mode allows writing Markdown files in them.",
    }),
  ),
  effects: Type.Optional(
    Type.Object(
      {
        reads: Type.Optional(StringArray),
        writes: Type.Optional(StringArray),
        commands: Type.Optional(StringArray),
        urls: Type.Optional(StringArray),
      },
      { ...NO_ADDITIONAL_PROPERTIES, description: "The effects that a custom tool declares for this call." },
    ),
  ),
});
export type ToolCall = Static<typeof ToolCall>;

export const ReasonCode = Type.Enum([
  "deny-rule",
  "tool-disabled",
  "not-listed",
  "worktree",
  "plan-mode",
  "critical-removal",
  "tampering",
  "may-hide-denied",
  "broken-settings",
  "needs-user",
  "escalation",
  "ask-rule",
  "bypass",
  "protected-file",
  "secret",
  "destructive",
  "allow-rule",
  "safe-zone",
  "read-only",
  "harmless-tool",
  "plan-file",
  "accept-edits",
  "sandbox",
  "sandbox-blocked",
  "no-rule",
  "classifier-approved",
  "classifier-denied",
  "classifier-uncertain",
  "classifier-failed",
  "classifier-skipped",
  "user-allowed",
  "user-denied",
  "timeout",
  "cancelled",
  "limit",
  "internal-error",
]);
export type ReasonCode = Static<typeof ReasonCode>;

export const Reason = Type.Object({
  code: ReasonCode,
  message: Type.String({ description: "An explanation that can be shown to the agent." }),
  rule: Type.Optional(Type.String()),
  source: Type.Optional(Source),
});
export type Reason = Static<typeof Reason>;

export const Span = Type.Object(
  { start: Type.Integer(), end: Type.Integer() },
  { description: "A range of the command, in UTF-16 code units; the end is exclusive." },
);
export type Span = Static<typeof Span>;

export const Finding = Type.Object(
  {
    kind: Type.Enum(["run", "read", "write", "fetch", "tool", "opaque"]),
    subject: Type.String({ description: "The command, path, host or tool." }),
    span: Type.Optional(Span),
    behavior: Behavior,
    reason: Reason,
  },
  { description: "One effect of a call, and its verdict." },
);
export type Finding = Static<typeof Finding>;

export const Update = Type.Union([
  Type.Object(
    {
      type: Type.Enum(["addRules", "removeRules"]),
      behavior: Behavior,
      rules: StringArray,
      destination: Scope,
      file: Type.Optional(Type.String({ description: "Changes only this settings file of `destination`." })),
      line: Type.Optional(
        Type.Integer({
          description: "Removes one entry of each rule, preferably on this line, and keeps its duplicates.",
        }),
      ),
    },
    NO_ADDITIONAL_PROPERTIES,
  ),
  Type.Object({ type: Type.Literal("setMode"), mode: Mode, destination: Scope }, NO_ADDITIONAL_PROPERTIES),
  Type.Object(
    { type: Type.Enum(["addDirectories", "removeDirectories"]), directories: StringArray, destination: Scope },
    NO_ADDITIONAL_PROPERTIES,
  ),
]);
export type Update = Static<typeof Update>;

export const Decision = Type.Object(
  {
    behavior: Type.Enum(["allow", "deny"]),
    message: Type.Optional(Type.String({ description: "The user's instruction to the agent." })),
    newPermissionMode: Type.Optional(Mode),
    newPermissionRule: Type.Optional(Type.String({ description: "An allow rule, saved to the local scope." })),
    newAdditionalDirectory: Type.Optional(
      Type.String({
        description: "A directory to add as a working directory, with edits allowed, for the rest of the session.",
      }),
    ),
    newExcludedCommands: Type.Optional(
      Type.Array(Type.String(), { description: "Bash rules, saved to the user's `sandbox.excludedCommands`." }),
    ),
    updates: Type.Optional(Type.Array(Update)),
  },
  NO_ADDITIONAL_PROPERTIES,
);
export type Decision = Static<typeof Decision>;

export const PromptOption = Type.Object({
  id: Type.Enum(["once", "always", "session", "acceptEdits", "directory", "deny"]),
  label: Type.String(),
  decision: Decision,
});
export type PromptOption = Static<typeof PromptOption>;

export const DataLoss = Type.Object(
  {
    class: Type.Enum(["recoverable", "irreversible"], {
      description: "`recoverable` if a checkpoint can restore everything that the call discards.",
    }),
    description: Type.String({ description: "What would be lost, as an English noun phrase." }),
    directories: Type.Array(Type.String(), {
      description: "The project root and additional directories in which recoverable data would be lost.",
    }),
    paths: Type.Array(Type.String(), {
      description: "The files and directories within `directories` that the call removes or overwrites, if known.",
    }),
    requiresCheckpoint: Type.Boolean({
      description: "Whether an automatic approval requires a checkpoint of `directories` first.",
    }),
  },
  { description: "Set on an allow or an ask if the call is destructive." },
);
export type DataLoss = Static<typeof DataLoss>;

export const SandboxSegment = Type.Object(
  { span: Span, profile: SandboxProfileKind, mayWrite: Type.Boolean() },
  { description: "A part of the command that runs in permd's sandbox." },
);
export type SandboxSegment = Static<typeof SandboxSegment>;

export const Verdict = Type.Object({
  behavior: Behavior,
  reason: Reason,
  findings: Type.Array(Finding),
  dataLoss: Type.Optional(DataLoss),
  sandboxProfile: Type.Optional(SandboxProfileKind),
  sandboxSegments: Type.Optional(Type.Array(SandboxSegment)),
  options: Type.Optional(
    Type.Array(PromptOption, { description: "Set if `behavior` is ask: the options that the user can choose from." }),
  ),
});
export type Verdict = Static<typeof Verdict>;
