// Parameter and result schemas of the session and trust methods, and the schema of change notifications.
import Type, { type Static, type TObject } from "typebox";
import { Behavior, Mode, Sandbox, Scope, Source, Update } from "./decision.ts";
import { NO_ADDITIONAL_PROPERTIES, StringArray } from "./schema-parts.ts";

export const AbsolutePath = Type.String({ pattern: "^/[^\\u0000]*$", description: "An absolute path." });
const sessionId = Type.String();

export const Warning = Type.Object({
  code: Type.Enum([
    "bypass-mode",
    "mode-disabled",
    "mode-inherited",
    "key-reused",
    "untrusted",
    "broken-file",
    "bad-rule",
    "bad-restriction",
    "bad-value",
    "unknown-key",
    "unknown-tool",
    "duplicate-key",
    "ignored-key",
    "legacy-key",
  ]),
  message: Type.String({ description: "Includes the file and line." }),
  file: Type.Optional(Type.String()),
  line: Type.Optional(Type.Integer()),
});
export type Warning = Static<typeof Warning>;

export const HostMode = Type.Object(
  {
    mode: Mode,
    followedModes: Type.Optional(
      Type.Array(Mode, { description: "The other modes that the host can make the agent follow. Default: all." }),
    ),
  },
  {
    ...NO_ADDITIONAL_PROPERTIES,
    description: "The agent's own mode. A mode set through permd applies until the reported `mode` changes.",
  },
);
export type HostMode = Static<typeof HostMode>;

export const CreateSessionParams = Type.Object(
  {
    cwd: AbsolutePath,
    mode: Type.Optional(Mode),
    host: Type.Optional(HostMode),
    defaultModeLimit: Type.Optional(
      Type.Enum(Mode.enum, {
        description: "If `mode` is omitted: the most permissive mode that `defaultMode` may set for the session.",
      }),
    ),
    allow: Type.Optional(StringArray),
    ask: Type.Optional(StringArray),
    deny: Type.Optional(StringArray),
    tools: Type.Optional(Type.Array(Type.String(), { description: "Only these tools are enabled." })),
    additionalDirectories: Type.Optional(StringArray),
    internalPaths: Type.Optional(
      Type.Array(Type.String(), {
        description:
          "Agent memory paths: accessible without a prompt, but not listed and not valid as a working directory.",
      }),
    ),
    planFile: Type.Optional(Type.String()),
    sandbox: Type.Optional(Sandbox),
    settingsDirs: Type.Optional(Type.Array(Type.String(), { minItems: 1 })),
    trusted: Type.Optional(Type.Boolean({ description: "The host declares the project's settings trusted." })),
    parent: Type.Optional(Type.String({ description: "For a subagent: the id of the session that started it." })),
    role: Type.Optional(
      Type.Enum(["root", "restrictions"], {
        description:
          "With `parent`, for a `cwd` that the agent has moved to. `restrictions`: the session acts as its parent, with the ask and deny rules of `cwd` added. `root`: the same, unless `cwd` is in another worktree of the parent's repository, which then becomes the safe zone.",
      }),
    ),
    locale: Type.Optional(Type.String()),
    key: Type.Optional(
      Type.String({
        minLength: 1,
        description:
          "Calls with the same key return the same session. It is stored, and survives a restart. A repeated call sets the `mode`, `host`, `sandbox` and `planFile` that it passes, and adds its ask and deny rules. Any other restriction that the session lacks is an error.",
      }),
    ),
    conversation: Type.Optional(
      Type.String({
        minLength: 1,
        description:
          "For a host whose keys are this value, a colon and a project. When the conversation continues under another key, that session inherits the ask and deny rules and a restrictive mode, but no grant.",
      }),
    ),
    agent: Type.Optional(Type.String({ description: "A label to show, such as `claude`." })),
  },
  NO_ADDITIONAL_PROPERTIES,
);
export type CreateSessionParams = Static<typeof CreateSessionParams>;

export const SessionParams = Type.Object({ sessionId }, NO_ADDITIONAL_PROPERTIES);
export type SessionParams = Static<typeof SessionParams>;

/** Parameters that select the settings for a request: an existing session, or a directory. */
export const SessionSelector = {
  sessionId: Type.Optional(sessionId),
  folder: Type.Optional(
    Type.String({
      ...AbsolutePath,
      description: "Alternative to `sessionId`: uses a temporary session in this directory.",
    }),
  ),
};
export type SessionSelector = Static<TObject<typeof SessionSelector>>;

export const Grant = Type.Object(
  { kind: Type.Enum(["rule", "directory", "mode"]), value: Type.String(), source: Source },
  { description: "An allow rule, directory or mode in a project's settings that widens permissions." },
);
export type Grant = Static<typeof Grant>;

export const SessionInfo = Type.Object({
  sessionId,
  agent: Type.Optional(Type.String()),
  key: Type.Optional(Type.String()),
  parent: Type.Optional(Type.String()),
  createdAt: Type.String({ description: "ISO 8601." }),
  mode: Mode,
  ownMode: Type.Optional(
    Type.Enum(Mode.enum, {
      description:
        "The mode set explicitly for the session. If omitted, the mode comes from settings or the parent session.",
    }),
  ),
  host: Type.Optional(HostMode),
  enforcedMode: Type.Optional(
    Type.Enum(Mode.enum, {
      description:
        "Set while `mode` is stricter than the agent's own, in which case the host must not defer a call to the agent's own permission logic.",
    }),
  ),
  nextMode: Mode,
  disabledModes: Type.Array(Mode, { description: "The modes that settings forbid." }),
  sandboxEnabled: Type.Optional(Type.Boolean({ description: "Set while settings enable permd's sandbox." })),
  cwd: Type.String(),
  project: Type.String(),
  mainCheckout: Type.Optional(Type.String({ description: "Set when the project is a linked git worktree." })),
  directories: Type.Array(
    Type.Object({
      path: Type.String(),
      written: Type.String({ description: "The path before expansion." }),
      source: Source,
    }),
  ),
  saveFiles: Type.Object(
    { local: Type.String(), project: Type.String(), user: Type.String() },
    { description: "The settings file that each destination scope is saved to." },
  ),
  trust: Type.Object({ trusted: Type.Boolean(), waiting: Type.Array(Grant) }),
  warnings: Type.Array(Warning),
});
export type SessionInfo = Static<typeof SessionInfo>;

export const ListSessionsResult = Type.Object({ sessions: Type.Array(SessionInfo) });
export type ListSessionsResult = Static<typeof ListSessionsResult>;

export const ListRulesParams = Type.Object(
  { sessionId, locale: Type.Optional(Type.String()) },
  NO_ADDITIONAL_PROPERTIES,
);
export type ListRulesParams = Static<typeof ListRulesParams>;

export const ListedRule = Type.Object({
  rule: Type.String(),
  behavior: Behavior,
  source: Source,
  status: Type.Enum(["active", "waiting", "overridden"], {
    description:
      "`active`: applied. `waiting`: not applied until trusted. `overridden`: disabled by allowManagedPermissionRulesOnly.",
  }),
  description: Type.String(),
});
export type ListedRule = Static<typeof ListedRule>;

export const ListRulesResult = Type.Object({
  rules: Type.Array(ListedRule),
  counts: Type.Object(
    { allow: Type.Integer(), ask: Type.Integer(), deny: Type.Integer() },
    { description: "The number of active rules per behavior, for telemetry." },
  ),
});
export type ListRulesResult = Static<typeof ListRulesResult>;

export const ListToolsParams = Type.Object(
  {
    sessionId,
    tools: Type.Optional(Type.Array(Type.String(), { description: "Default: the tools that permd knows." })),
  },
  NO_ADDITIONAL_PROPERTIES,
);
export type ListToolsParams = Static<typeof ListToolsParams>;

export const ListToolsResult = Type.Object({ enabled: StringArray, disabled: StringArray });
export type ListToolsResult = Static<typeof ListToolsResult>;

export const DescribeDirectoriesResult = Type.Object(
  { directories: StringArray, main: Type.String(), subagent: Type.String() },
  { description: "The text for a main agent's and a subagent's system prompt; empty with no directories." },
);
export type DescribeDirectoriesResult = Static<typeof DescribeDirectoriesResult>;

export const MayStayInParams = Type.Object({ sessionId, folder: Type.String() }, NO_ADDITIONAL_PROPERTIES);
export type MayStayInParams = Static<typeof MayStayInParams>;

export const MayStayInResult = Type.Object({ allowed: Type.Boolean() });
export type MayStayInResult = Static<typeof MayStayInResult>;

export const TrustParams = Type.Object(
  {
    folder: AbsolutePath,
    trusted: Type.Boolean({ description: "False revokes." }),
    settingsDirs: Type.Optional(Type.Array(Type.String(), { minItems: 1 })),
    onlyIfRoot: Type.Optional(
      Type.Boolean({
        description: "Change nothing if the directory is a subdirectory or worktree of a project rather than its root.",
      }),
    ),
    furtherSettingsDirs: Type.Optional(
      Type.Array(Type.String(), {
        description: "Settings directories to review in addition to `settingsDirs` or its default.",
      }),
    ),
  },
  NO_ADDITIONAL_PROPERTIES,
);
export type TrustParams = Static<typeof TrustParams>;

export const TrustResult = Type.Object({
  project: Type.String(),
  trusted: Type.Boolean(),
  grants: Type.Array(Grant, { description: "The grants in the project's settings." }),
  savedGrants: Type.Optional(
    Type.Array(Grant, { description: "The grants that the user saved through permd, which need no trust." }),
  ),
});
export type TrustResult = Static<typeof TrustResult>;

export const Change = Type.Union([
  Type.Object({
    type: Type.Literal("sessionCreated"),
    sessionId,
    cwd: Type.String(),
    mode: Mode,
    agent: Type.Optional(Type.String()),
    ...Type.Pick(CreateSessionParams, ["parent", "allow", "ask", "deny", "tools", "additionalDirectories", "trusted"])
      .properties,
  }),
  Type.Object({ type: Type.Literal("sessionClosed"), sessionId, cause: Type.Enum(["closed", "idle", "parent"]) }),
  Type.Object(
    { type: Type.Literal("updated"), sessionId, update: Update, file: Type.Optional(Type.String()) },
    { description: "Rules, the mode or directories were changed through permd." },
  ),
  Type.Object({
    type: Type.Literal("settingsReloaded"),
    file: Type.String(),
    scope: Scope,
    sessionIds: StringArray,
    added: Type.Array(Type.Object({ behavior: Behavior, rule: Type.String() })),
    removed: Type.Array(Type.Object({ behavior: Behavior, rule: Type.String() })),
    warnings: Type.Array(Warning),
  }),
  Type.Object({ type: Type.Literal("trustChanged"), project: Type.String(), trusted: Type.Boolean() }),
]);
export type Change = Static<typeof Change>;
