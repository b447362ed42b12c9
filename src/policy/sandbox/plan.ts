// Decides which parts of a shell call run in which sandbox profile, and which approvals that makes unnecessary.
// Invariant: an effect's verdict is relaxed only if the span that contains it runs in a profile that enforces it.
import type { SandboxSegment, Span } from "../../../protocol/decision.ts";
import type { SandboxProfileKind } from "../../../protocol/sandbox.ts";
import { type Effect, isPathEffect } from "../../effects/effects.ts";
import { getLosses } from "../data-loss/effect-loss.ts";
import type { EffectVerdict } from "../effect-verdict.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { listWrappableSpans } from "./command-spans.ts";
import { type EffectNeeds, EffectNeedsResolver, hasDeniedPaths } from "./effect-needs.ts";

export interface EvaluatedEffect {
  effect: Effect;
  /** Undefined for a restriction-only effect that nothing restricts. */
  verdict: EffectVerdict | undefined;
}

export interface SandboxPlan {
  segments: SandboxSegment[];
  /** The effects that need no approval, because they run in the given profile. */
  sandboxApprovedEffects: Map<EvaluatedEffect, SandboxProfileKind>;
  /** Unanalyzable code shares a span with a command that cannot be sandboxed, so the line can run only unsandboxed. */
  hasUnwrappableCode: boolean;
}

type EffectWithNeeds = EffectNeeds & { evaluated: EvaluatedEffect };

interface SpanGroup {
  span: Span;
  items: EffectWithNeeds[];
}

const BACKGROUND_OPERATOR = /(?<![&>|])&(?![&>])/;

export function planSandbox(
  effects: readonly EvaluatedEffect[],
  commandLine: string,
  context: EvaluationContext,
): SandboxPlan {
  const resolver = new EffectNeedsResolver(context);
  const items: EffectWithNeeds[] = effects.map((evaluated) => ({ evaluated, ...resolver.getNeeds(evaluated.effect) }));
  const startsInBackground = ({ runsCode, failsWhenConfined, evaluated }: EffectWithNeeds) =>
    runsCode === true &&
    !failsWhenConfined &&
    BACKGROUND_OPERATOR.test(commandLine.slice(evaluated.effect.span?.start));
  // A server is on the private loopback only if confined code has started it, earlier or in this call.
  let hasConfinedServer = context.call.sandboxState?.hasRunningCommands === true;
  const resolveLoopback = (groupItems: EffectWithNeeds[]) =>
    hasConfinedServer || (groupItems.some(({ usesLoopback }) => usesLoopback) && groupItems.some(startsInBackground))
      ? groupItems
      : groupItems.map((item) => (item.usesLoopback ? { ...item, failsWhenConfined: true } : item));

  const line: SpanGroup = { span: { start: 0, end: commandLine.length }, items };
  const lineItems = resolveLoopback(items);
  const isMixed = lineItems.some(({ failsWhenConfined }) => failsWhenConfined) || mixesGitAndCode(items);
  const groups = (isMixed && lineItems.some(mayNeedSandbox) && splitLine(items, commandLine)) || [line];
  const plan: SandboxPlan = { segments: [], sandboxApprovedEffects: new Map(), hasUnwrappableCode: false };
  for (const group of groups) {
    if (group.items.some(({ mustRunUnsandboxed }) => mustRunUnsandboxed)) {
      plan.hasUnwrappableCode ||= group.items.some(({ runsCode }) => runsCode);
      continue;
    }
    const groupItems = resolveLoopback(group.items);
    const unapprovedItems = groupItems.filter(({ evaluated: { verdict } }) => verdict && verdict.behavior !== "allow");
    const profile = selectProfile(groupItems, unapprovedItems, hasConfinedServer, context);
    if (!profile) continue;
    plan.hasUnwrappableCode ||= unapprovedItems.some(({ evaluated }) => replacesReadOnlyFile(evaluated));
    const isConfined = profile !== "deny-only";
    for (const { evaluated } of unapprovedItems)
      if (isConfined || (context.isBypassActive && isHiddenFromSearch(evaluated)))
        plan.sandboxApprovedEffects.set(evaluated, profile);
    plan.segments.push({ span: group.span, profile, mayWrite: groupItems.some(mayWrite) });
    hasConfinedServer ||= isConfined && groupItems.some(startsInBackground);
  }
  return plan;
}

/** Whether git changes a file that is read-only in every profile. It would skip the file, and still move HEAD. */
function replacesReadOnlyFile({ effect, verdict }: EvaluatedEffect): boolean {
  return (
    effect.kind === "write" &&
    effect.gitExclusionAdvice !== undefined &&
    (verdict?.reason.code === "may-hide-denied" || verdict?.reason.code === "tampering")
  );
}

function needsWrapper({ runsCode, runsHooks }: EffectWithNeeds): boolean {
  return runsCode === true || runsHooks === true;
}

/** Only git may write to the repository, so other code needs a sandbox of its own. */
function mixesGitAndCode(items: readonly EffectWithNeeds[]): boolean {
  const isOtherCode = ({ runsCode, evaluated: { effect } }: EffectWithNeeds) => {
    if (effect.kind !== "write") return runsCode;
    const { repository, category } = effect.command?.invocation ?? {};
    // An archive or a patch may have entries in `.git`.
    return !repository && (effect.certainty !== "certain" || category === "needsRule");
  };
  return items.some(({ writesRepository }) => writesRepository) && items.some(isOtherCode);
}

function mayNeedSandbox(item: EffectWithNeeds): boolean {
  return (
    needsWrapper(item) || (!item.failsWhenConfined && (item.usesLoopback === true || isContainable(item.evaluated)))
  );
}

/** Returns undefined if code that needs the sandbox is in no wrappable span. */
function splitLine(items: readonly EffectWithNeeds[], commandLine: string): SpanGroup[] | undefined {
  const groups: SpanGroup[] = listWrappableSpans(commandLine).map((span) => ({ span, items: [] }));
  for (const item of items) {
    const { span } = item.evaluated.effect;
    const group = span && groups.find((each) => each.span.start <= span.start && span.end <= each.span.end);
    if (group) group.items.push(item);
    else if (needsWrapper(item)) return undefined;
  }
  return groups;
}

function selectProfile(
  items: readonly EffectWithNeeds[],
  unapprovedItems: readonly EffectWithNeeds[],
  hasConfinedServer: boolean,
  context: EvaluationContext,
): SandboxProfileKind | undefined {
  const { snapshot, isBypassActive } = context;
  const canConfine =
    snapshot.mode !== "plan" &&
    !items.some(({ failsWhenConfined }) => failsWhenConfined) &&
    !mixesGitAndCode(items) &&
    (snapshot.checkpointFailure === undefined || !items.some(mayWrite)) &&
    unapprovedItems.every(({ evaluated }) => isContainable(evaluated));
  const needsConfinement =
    (unapprovedItems.length > 0 && !isBypassActive) ||
    // A request that a rule allows must still run on the loopback where the server is.
    (hasConfinedServer && items.some(({ usesLoopback }) => usesLoopback)) ||
    // Only the `git` profile lets git operate on a work tree in which denied files are hidden.
    items.some(({ runsHooks }) => runsHooks);
  if (canConfine && needsConfinement)
    return items.some(({ writesRepository }) => writesRepository) ? "git" : "confined";
  const hidesFiles = isBypassActive && unapprovedItems.some(({ evaluated }) => isHiddenFromSearch(evaluated));
  return hidesFiles || items.some(needsWrapper) || mayAccessDeniedPath(items, context) ? "deny-only" : undefined;
}

/** Whether an allowed command has an unknown path or flag, as in `cp "$FILE" copy`, and a path deny rule exists. */
function mayAccessDeniedPath(items: readonly EffectWithNeeds[], context: EvaluationContext): boolean {
  const isAllowedUnknown = ({ evaluated: { effect, verdict } }: EffectWithNeeds) =>
    (context.isBypassActive || verdict?.behavior === "allow") &&
    (effect.kind === "opaque" || (isPathEffect(effect) && effect.certainty === "unknown"));
  const mayFailInSandbox = ({ failsWhenConfined, evaluated: { effect } }: EffectWithNeeds) =>
    effect.kind === "run" && (failsWhenConfined || effect.invocation.repository);
  return items.some(isAllowedUnknown) && !items.some(mayFailInSandbox) && hasDeniedPaths(context);
}

function mayWrite({ runsCode, evaluated: { effect } }: EffectWithNeeds): boolean {
  return (
    runsCode === true ||
    effect.kind === "write" ||
    effect.kind === "opaque" ||
    (effect.kind === "run" && effect.invocation.category === "needsRule")
  );
}

/** Whether confinement, after a checkpoint, makes approval of the effect unnecessary. */
function isContainable(evaluated: EvaluatedEffect): boolean {
  const { effect, verdict } = evaluated;
  if (isHiddenFromSearch(evaluated)) return true;
  if (verdict?.behavior !== "ask" || effect.kind === "tool") return false;
  if (verdict.reason.code !== "no-rule" && verdict.reason.code !== "destructive") return false;
  return !getLosses(effect)?.some((loss) => loss.class === "irreversible");
}

/** Whether a search finds a denied or secret file that the sandbox can hide. git may read it from its objects. */
function isHiddenFromSearch({ effect, verdict }: EvaluatedEffect): boolean {
  return (
    isPathEffect(effect) &&
    effect.access === "read" &&
    effect.discoveredBy === "traversal" &&
    !effect.command?.invocation.repository &&
    (verdict?.reason.code === "may-hide-denied" || verdict?.reason.code === "secret")
  );
}
