import Type, { type Static } from "typebox";
import { Behavior, Mode, ToolCall, Verdict } from "../decision.ts";
import { Outcome } from "./checks.ts";
import { defineNotification, defineParameters, defineRequest, EmptyObject } from "./define.ts";

const locale = Type.Optional(
  Type.String({ description: "The locale of the option labels. Default: the session's locale." }),
);

export const Prompt = Type.Object(
  {
    requestId: Type.String(),
    sessionId: Type.String(),
    agent: Type.Optional(Type.String()),
    subagent: Type.Optional(Type.String({ description: "A label for the subagent that makes the call." })),
    project: Type.String(),
    cwd: Type.String({ description: "The session's working directory." }),
    mode: Mode,
    createdAt: Type.String({ description: "ISO 8601." }),
    expiresAt: Type.String({ description: "ISO 8601." }),
    call: ToolCall,
    verdict: Verdict,
  },
  { description: "A pending prompt that waits for the user's answer. Answer it with applyDecision." },
);
export type Prompt = Static<typeof Prompt>;

export const ReplacedFile = Type.Object(
  {
    path: Type.String({ description: "As the call names it." }),
    text: Type.Optional(Type.String({ description: "Omitted if the file does not exist, or with `withheld`." })),
    withheld: Type.Optional(Type.Enum(["binary", "too-large", "secret", "unreadable"])),
  },
  { description: "The current content of a file that a call overwrites or deletes." },
);
export type ReplacedFile = Static<typeof ReplacedFile>;

const requestId = Type.String();

export const promptMethods = {
  registerApprover: defineRequest(
    "Registers this connection as an approver until it closes. Prompts that are already pending are sent as promptAdded.",
    defineParameters({ locale }),
    EmptyObject,
  ),
  unregisterApprover: defineRequest("Unregisters this connection as an approver.", EmptyObject, EmptyObject),
  listPending: defineRequest(
    "Returns the pending prompts, oldest first. `sessionId` selects a session and its subagents.",
    defineParameters({ sessionId: Type.Optional(Type.String()), locale }),
    Type.Object({ prompts: Type.Array(Prompt) }),
  ),
  holdPrompt: defineRequest(
    "Reports that the user is working on a pending prompt. Extends its expiry to 30 seconds from now, up to its caller's `timeoutMs`.",
    defineParameters({ requestId }),
    EmptyObject,
  ),
  getPromptFiles: defineRequest(
    "Returns the files that a pending prompt's call overwrites or deletes, for a diff.",
    defineParameters({ requestId }),
    Type.Object({ files: Type.Array(ReplacedFile) }),
  ),
  findUnmatchedRules: defineRequest(
    "Returns those of the valid allow `rules` that would allow no further part of a pending prompt's call.",
    defineParameters({ requestId, rules: Type.Array(Type.String(), { maxItems: 100 }) }),
    Type.Object({ rules: Type.Array(Type.String()) }),
  ),
  reportExecution: defineRequest(
    "Logs whether the call `callId` ran, and withdraws its pending prompt.",
    defineParameters({ callId: Type.String({ maxLength: 64 }), hasRun: Type.Boolean() }),
    EmptyObject,
  ),
  promptAdded: defineNotification("To approvers: a new prompt is pending.", Prompt),
  promptChanged: defineNotification("To approvers: the reason, options or expiry of a pending prompt changed.", Prompt),
  promptSettled: defineNotification(
    "To approvers: a prompt is no longer pending. `behavior` is the result returned to the caller.",
    Type.Object({ requestId: Type.String(), sessionId: Type.String(), outcome: Outcome, behavior: Behavior }),
  ),
};
