import { Decision, Mode, ReasonCode, ToolCall, Update, Verdict } from "../decision.ts";
import { CreateSessionParams, SessionInfo } from "../sessions.ts";
import { taskParameter } from "./classifier.ts";
import { defineNotification, defineParameters, defineRequest } from "./define.ts";
import Type, { type Static } from "typebox";

export const Outcome = Type.Enum(["answered", "covered", "timeout", "no-approver", "cancelled", "limit", "ran"], {
  description:
    "How a pending prompt ended. `answered`: the user responded. `covered`: a rule or mode change decided the call. `timeout`: the timeout expired. `no-approver`: no approver was connected. `cancelled`: the call was cancelled or its session closed. `limit`: too many prompts were pending. `ran`: the host's own prompt approved the call.",
});
export type Outcome = Static<typeof Outcome>;

export const CheckResult = Type.Object({
  ...Verdict.properties,
  requestId: Type.Optional(
    Type.String({ description: "Set if `behavior` is ask: a single-use id to pass to applyDecision." }),
  ),
  outcome: Type.Optional(Outcome),
  updatedInput: Type.Optional(
    Type.Record(Type.String(), Type.Unknown(), {
      description:
        "The input to run instead, with the command wrapped in the sandbox. A host must use it on an allow, and should if its own prompt approves an ask.",
    }),
  ),
  checkpointId: Type.Optional(Type.String({ description: "The checkpoint that was taken before this call." })),
  newMode: Type.Optional(
    Type.Enum(Mode.enum, { description: "The mode that an approver's answer switched the session to." }),
  ),
});
export type CheckResult = Static<typeof CheckResult>;

const toolNameCandidates = Type.Optional(
  Type.Array(Type.String({ minLength: 1 }), {
    description: "The possible names of an ambiguous `toolName`. The name that matches the strictest rule is used.",
  }),
);

const canRewrite = Type.Optional(
  Type.Boolean({
    description: "The host can run `updatedInput` instead of `input`. Without it, the sandbox is not used.",
  }),
);

const WaitConditions = Type.Object(
  {
    skippedCodes: Type.Optional(
      Type.Array(ReasonCode, { description: "An ask with one of these reason codes does not wait." }),
    ),
    usesApproverTimeout: Type.Optional(
      Type.Boolean({ description: "Wait no longer than the `approverTimeoutMs` setting, and not at all if it is 0." }),
    ),
    hasConcurrentPrompt: Type.Optional(
      Type.Boolean({
        description: "The host prompts during the wait, so the default of `approverTimeoutMs` does not apply.",
      }),
    ),
    escalation: ToolCall.properties.escalation,
  },
  {
    additionalProperties: false,
    description:
      "Restricts `wait`, for a host with its own permission logic. `escalation` is added to the call only if an approver is asked.",
  },
);

export const checkMethods = {
  checkPermission: defineRequest(
    "Decides whether a tool call may run, and records the decision.",
    defineParameters({
      sessionId: Type.String(),
      ...ToolCall.properties,
      toolNameCandidates,
      canRewrite,
      isRecheck: Type.Optional(
        Type.Boolean({
          description:
            "With `canRewrite`: the host has applied the `updatedInput` of an earlier check, and cannot rewrite again. The verdict is ask if a required sandbox wrapper is missing.",
        }),
      ),
      hostDenyRules: Type.Optional(
        Type.Array(Type.String(), {
          description:
            "The host's own deny rules, which the host cannot match against a wrapped command. permd applies them to a sandboxed command.",
        }),
      ),
      task: taskParameter,
      wait: Type.Optional(
        Type.Boolean({ description: "If the verdict is ask, prompt the approvers and return their answer." }),
      ),
      waitConditions: Type.Optional(WaitConditions),
      waitToken: Type.Optional(Type.String({ description: "Requests a `checkWaiting` notification with this token." })),
      timeoutMs: Type.Optional(
        Type.Integer({
          minimum: 0,
          maximum: 2 ** 31 - 1,
          description: "Timeout for `wait`, in milliseconds. Default: ten minutes.",
        }),
      ),
      onTimeout: Type.Optional(
        Type.Enum(["deny", "ask"], {
          description: "The behavior on timeout. Use `ask` if the host can prompt. Default: `deny`.",
        }),
      ),
      callId: Type.Optional(
        Type.String({
          maxLength: 64,
          description: "A UUID that every check of one call passes, so that the log lists the call once.",
        }),
      ),
      subagent: Type.Optional(
        Type.String({ maxLength: 100, description: "A label that approvers show for the subagent." }),
      ),
      keepsMode: Type.Optional(
        Type.Boolean({ description: "The host cannot change its mode, so no prompt option sets a mode." }),
      ),
    }),
    CheckResult,
  ),
  checkWaiting: defineNotification(
    "A `checkPermission` request with a `waitToken` has started to wait for the classifier or an approver.",
    Type.Object({
      waitToken: Type.String(),
      needsClassifier: Type.Boolean(),
      timeoutMs: Type.Integer({ description: "The longest wait for an approver; 0 if none is asked." }),
    }),
  ),
  previewPermission: defineRequest(
    "Evaluates a call without writing an audit entry or prompting. Takes either `sessionId`, or `session` to use a temporary session. With `mode`, evaluates the call as if the session were in that mode.",
    defineParameters({
      sessionId: Type.Optional(Type.String()),
      session: Type.Optional(CreateSessionParams),
      ...ToolCall.properties,
      toolNameCandidates,
      canRewrite,
      text: Type.Optional(Type.String({ description: "Sets the tool's main input: its command, path, URL or name." })),
      mode: Type.Optional(Mode),
      classify: Type.Optional(
        Type.Boolean({
          description: "In auto mode, send a call that no rule covers to the classifier, and log that request.",
        }),
      ),
      task: taskParameter,
    }),
    Type.Object({
      ...Verdict.properties,
      mode: SessionInfo.properties.mode,
      warnings: SessionInfo.properties.warnings,
    }),
  ),
  applyDecision: defineRequest(
    "Answers the prompt `requestId` or, without `requestId`, only updates rules, the mode or directories. Returns the updated session.",
    defineParameters({ sessionId: Type.String(), requestId: Type.Optional(Type.String()), decision: Decision }),
    Type.Object({
      ...SessionInfo.properties,
      effective: Type.Optional(
        Type.Array(Update, { description: "Set if `requestId` was omitted: the updates that changed something." }),
      ),
    }),
  ),
};
