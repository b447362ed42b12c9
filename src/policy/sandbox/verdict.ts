// Applies the sandbox to the verdict on a shell call.
import type { Decision, Verdict } from "../../../protocol/decision.ts";
import type { SandboxProfileKind } from "../../../protocol/sandbox.ts";
import { createEffectVerdict, type EffectVerdict } from "../effect-verdict.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { formatAction } from "../format-reason.ts";
import { addOptionLabels, type UnlabelledOption } from "../labels.ts";
import { canPersistRule } from "../options.ts";
import { suggestAllowRule } from "../suggestions.ts";
import { EffectNeedsResolver } from "./effect-needs.ts";
import { type EvaluatedEffect, planSandbox } from "./plan.ts";
import { mentionsWrapper, requestsOutsideSandbox } from "./wrapper.ts";

const PROFILE_DESCRIPTIONS: Record<SandboxProfileKind, string> = {
  confined: "runs confined in permd's sandbox",
  git: "runs confined in permd's sandbox, with access to the repository",
  "deny-only": "runs in permd's sandbox, which hides denied files",
};

const OUTSIDE_REQUEST_MESSAGE =
  "The agent asks to run this command outside permd's sandbox, where deny rules do not limit its code.";
const UNWRAPPABLE_CODE_MESSAGE =
  "A part of this command cannot run in permd's sandbox, so deny rules would not limit the code that runs with it.";

type VerdictBuilder = (effects: readonly EvaluatedEffect[]) => Verdict;

/** Whether the call runs in a shell that permd can wrap, and the host has no active sandbox of its own. */
export function isSandboxApplicable({ call, snapshot, commandLine }: EvaluationContext): boolean {
  return call.sandboxState !== undefined && commandLine !== undefined && snapshot.sandbox === "off";
}

/** `buildVerdict` reduces the verdicts on effects to the verdict on the call. */
export function applySandbox(
  effects: readonly EvaluatedEffect[],
  context: EvaluationContext,
  buildVerdict: VerdictBuilder,
): Verdict {
  const { call, commandLine = "" } = context;
  if (mentionsWrapper(commandLine)) {
    const message = "A sandbox wrapper is valid only for the call that it was issued for. Write the command itself.";
    return { ...createEffectVerdict("deny", "sandbox", message), findings: [] };
  }
  const { segments, sandboxApprovedEffects, hasUnwrappableCode } = planSandbox(effects, commandLine, context);
  if (hasUnwrappableCode) return buildOutsideVerdict(effects, UNWRAPPABLE_CODE_MESSAGE, context, buildVerdict);
  if (segments.length === 0) return buildVerdict(effects);
  const failure = call.sandboxState?.failure;
  if (failure !== undefined) {
    const message = `This command would run outside permd's sandbox, which is enabled but cannot run it: ${failure}.`;
    return requireUserApproval(effects, message, context, buildVerdict);
  }
  if (requestsOutsideSandbox(commandLine) || call.input.dangerouslyDisableSandbox === true)
    return buildOutsideVerdict(effects, OUTSIDE_REQUEST_MESSAGE, context, buildVerdict);

  const verdict = buildVerdict(
    effects.map((evaluated) => {
      const profile = sandboxApprovedEffects.get(evaluated);
      return profile ? { ...evaluated, verdict: createContainedVerdict(evaluated, profile, context) } : evaluated;
    }),
  );
  if (verdict.behavior === "deny") return verdict;
  const { profile: sandboxProfile } = segments.find(({ profile }) => profile !== "deny-only") ?? segments[0] ?? {};
  return { ...verdict, sandboxProfile, sandboxSegments: segments };
}

function createContainedVerdict(
  { effect }: EvaluatedEffect,
  profile: SandboxProfileKind,
  context: EvaluationContext,
): EffectVerdict {
  const subject = effect.kind === "run" ? effect : "command" in effect ? effect.command : undefined;
  const message = `${subject ? formatAction(subject, context) : "The command"} ${PROFILE_DESCRIPTIONS[profile]}.`;
  return { ...createEffectVerdict("allow", "sandbox", message), requiresCheckpoint: true };
}

/** No rule, mode or classifier approves the reason code `sandbox`, and hooks prompt for it even in bypass mode. */
function requireUserApproval(
  effects: readonly EvaluatedEffect[],
  message: string,
  context: EvaluationContext,
  buildVerdict: VerdictBuilder,
): Verdict {
  const request = { effect: { kind: "tool" }, verdict: createEffectVerdict("ask", "sandbox", message) } as const;
  const verdict = buildVerdict([request, ...effects]);
  if (verdict.behavior === "deny") return verdict;
  const isStated = verdict.reason.message.includes(message);
  const options: UnlabelledOption[] = [
    { id: "once", decision: { behavior: "allow" } },
    { id: "deny", decision: { behavior: "deny" } },
  ];
  return {
    ...verdict,
    reason: isStated ? verdict.reason : { ...verdict.reason, message: `${verdict.reason.message} ${message}` },
    options: addOptionLabels(options, context.snapshot.locale),
  };
}

function buildOutsideVerdict(
  effects: readonly EvaluatedEffect[],
  message: string,
  context: EvaluationContext,
  buildVerdict: VerdictBuilder,
): Verdict {
  if (context.snapshot.sandboxSettings?.isEnforcedByPolicy) {
    const denial = "The policy requires the sandbox, and does not exclude this command from it.";
    return { ...buildVerdict(effects), ...createEffectVerdict("deny", "sandbox", denial), options: undefined };
  }
  const verdict = requireUserApproval(effects, message, context, buildVerdict);
  const decision = verdict.options && createExclusionDecision(effects, buildVerdict(effects), context);
  const [onceOption, denyOption] = verdict.options ?? [];
  if (!decision || !onceOption || !denyOption) return verdict;
  return {
    ...verdict,
    options: [onceOption, ...addOptionLabels([{ id: "always", decision }], context.snapshot.locale), denyOption],
  };
}

/** Returns the `always` option's decision, extended with exact sandbox exclusions for the commands that run code. */
function createExclusionDecision(
  effects: readonly EvaluatedEffect[],
  unsandboxedVerdict: Verdict,
  context: EvaluationContext,
): Decision | undefined {
  const allowDecision =
    unsandboxedVerdict.behavior === "allow"
      ? { behavior: "allow" as const }
      : unsandboxedVerdict.options?.find(({ id }) => id === "always")?.decision;
  const resolver = new EffectNeedsResolver(context);
  const rules = effects
    .filter(({ effect }) => !effect.packageScript && resolver.getNeeds(effect).runsCode)
    .map(({ effect, verdict }) => effect.kind === "run" && verdict && suggestAllowRule(effect, verdict, context, true));
  const newExcludedCommands = rules.filter((rule) => typeof rule === "string" && canPersistRule(rule)) as string[];
  const isComplete = rules.length > 0 && newExcludedCommands.length === rules.length;
  return allowDecision && isComplete ? { ...allowDecision, newExcludedCommands } : undefined;
}
