// The policy engine's entry point: evaluates a tool call against a snapshot and returns a verdict.
// Invariants: every effect is evaluated, the strictest verdict wins, and an error never results in `allow`.
import type { DataLoss, Finding, ToolCall, Verdict } from "../../protocol/decision.ts";
import type { FileSystem } from "../files/file-system.ts";
import { resolvePath } from "../files/lexical-paths.ts";
import { loadShellGrammar } from "../shell/syntax/parse.ts";
import { analyzeToolCall } from "../tools/call-effects.ts";
import { type CooperativeTask, runTaskSync } from "../util/scheduler.ts";
import { type EffectLoss, summarizeLosses } from "./data-loss/effect-loss.ts";
import { findLosses, mayLoseData } from "./data-loss/find-losses.ts";
import { createEffectVerdict, type EffectVerdict, selectStricterVerdict } from "./effect-verdict.ts";
import { evaluateEffect } from "./evaluate-effect.ts";
import { EvaluationContext } from "./evaluation-context.ts";
import { formatSubject } from "./format-reason.ts";
import { areAllEffectsAllowed, createPromptOptions, type UnapprovedEffect } from "./options.ts";
import { expandRecursiveEffects } from "./recursive-access.ts";
import type { EvaluatedEffect } from "./sandbox/plan.ts";
import { applySandbox, isSandboxApplicable } from "./sandbox/verdict.ts";
import type { Snapshot } from "./snapshot.ts";

const EFFECTS_PER_YIELD = 20;
/**
 * A glob or listing may expand to thousands of paths. At most this many findings are reported per kind, span and reason
 * code.
 */
const MAX_SIMILAR_FINDINGS = 5;
const MAX_ALLOWED_FINDINGS = 200;

export const loadEngine = loadShellGrammar;

export function evaluateCallSync(call: ToolCall, snapshot: Snapshot, fileSystem: FileSystem): Verdict {
  return runTaskSync(createEvaluationTask(call, snapshot, fileSystem));
}

export function* createEvaluationTask(
  call: ToolCall,
  snapshot: Snapshot,
  fileSystem: FileSystem,
): CooperativeTask<Verdict> {
  const context = new EvaluationContext(call, snapshot, fileSystem);
  try {
    return yield* evaluateEffects(context);
  } catch (error) {
    const message = `permd could not evaluate this call: ${error instanceof Error ? error.message : String(error)}`;
    const failure: EffectVerdict = { behavior: "ask", reason: { code: "internal-error", message } };
    return buildVerdict(failure, [], [{ ...failure, effect: { kind: "tool" } }], context);
  }
}

function* evaluateEffects(context: EvaluationContext): CooperativeTask<Verdict> {
  const { call, snapshot, fileSystem } = context;
  for (const { rules } of snapshot.untrusted?.layers.concat(snapshot.layers) ?? snapshot.layers) {
    if (rules.indexingTask) yield* rules.indexingTask;
  }
  const directory = typeof call.cwd === "string" ? resolvePath(snapshot.cwd, call.cwd) : snapshot.cwd;
  const effects = yield* analyzeToolCall(call, context.tool, {
    home: snapshot.home,
    xdgConfigHome: snapshot.xdgConfigHome,
    directory,
    isDirectoryKnown: call.cwd !== null,
    fileSystem,
  });
  const losses = effects.some(mayLoseData) ? yield* findLosses(effects, context) : [];
  const evaluatedEffects: EvaluatedEffect[] = [];
  for (const effect of yield* expandRecursiveEffects(effects, context)) {
    if (evaluatedEffects.push({ effect, verdict: evaluateEffect(effect, context) }) % EFFECTS_PER_YIELD === 0) yield;
  }
  if (evaluatedEffects.length >= EFFECTS_PER_YIELD) yield;
  return isSandboxApplicable(context)
    ? applySandbox(evaluatedEffects, context, (sandboxedEffects) => combineVerdicts(sandboxedEffects, losses, context))
    : combineVerdicts(evaluatedEffects, losses, context);
}

function combineVerdicts(
  evaluatedEffects: readonly EvaluatedEffect[],
  losses: EffectLoss[],
  context: EvaluationContext,
): Verdict {
  const { snapshot } = context;
  let requiresCheckpoint = false;
  let strictestVerdict: EffectVerdict | undefined;
  const findings: Finding[] = [];
  const unapprovedEffects: UnapprovedEffect[] = [];
  for (const { effect, verdict: effectVerdict } of evaluatedEffects) {
    if (!effectVerdict) continue;
    const { behavior, reason } = effectVerdict;
    strictestVerdict = strictestVerdict ? selectStricterVerdict(strictestVerdict, effectVerdict) : effectVerdict;
    requiresCheckpoint ||= effectVerdict.requiresCheckpoint === true || behavior === "ask";
    if (behavior === "ask") unapprovedEffects.push({ effect, behavior, reason });
    const { kind, span } = effect;
    const subject = formatSubject(effect, context);
    findings.push(span ? { kind, subject, behavior, reason, span } : { kind, subject, behavior, reason });
  }
  const verdict = buildVerdict(
    strictestVerdict ?? createEffectVerdict("allow", "read-only", "This call has no effect."),
    condenseFindings(findings),
    unapprovedEffects,
    context,
  );
  return losses.length === 0 || (verdict.behavior === "deny" && verdict.reason.code !== "destructive")
    ? verdict
    : addDataLoss(verdict, summarizeLosses(losses, requiresCheckpoint, snapshot.checkpointFailure === undefined));
}

/** Appends an irreversible loss to the reason message, because a hook forwards only that message to the agent. */
function addDataLoss(verdict: Verdict, dataLoss: DataLoss): Verdict {
  const { behavior, reason } = verdict;
  const isStated = reason.code === "destructive" && reason.message.includes(dataLoss.description);
  if (behavior === "allow" || dataLoss.class === "recoverable" || isStated) return { ...verdict, dataLoss };
  const message = `${reason.message} The call may lose, with no way to undo it: ${dataLoss.description}.`;
  return { ...verdict, reason: { ...reason, message }, dataLoss };
}

function buildVerdict(
  { behavior, reason }: EffectVerdict,
  findings: Finding[],
  unapprovedEffects: UnapprovedEffect[],
  context: EvaluationContext,
): Verdict {
  if (behavior !== "ask") return { behavior, reason, findings };
  const { escalation } = context.call;
  const shouldAppendEscalation = escalation !== undefined && reason.code !== "escalation";
  const message =
    reason.message + (shouldAppendEscalation ? ` ${escalation}` : formatTrustHint(unapprovedEffects, context));
  if (context.snapshot.mode !== "dontAsk" && !context.snapshot.convertsAskToDeny)
    return {
      behavior,
      reason: message === reason.message ? reason : { ...reason, message },
      findings,
      options: createPromptOptions(unapprovedEffects, context),
    };
  return {
    behavior: "deny",
    reason: { ...reason, message: `Permission denied, as this session does not ask. ${message}` },
    findings: findings.map((finding) => (finding.behavior === "ask" ? { ...finding, behavior: "deny" } : finding)),
  };
}

function formatTrustHint(unapprovedEffects: UnapprovedEffect[], context: EvaluationContext): string {
  const { untrusted, layers, additionalDirectories, mode } = context.snapshot;
  if (!untrusted || unapprovedEffects[0]?.reason.code === "internal-error") return "";
  const trustedContext = context.applySnapshotChanges({
    layers: [...layers, ...untrusted.layers],
    additionalDirectories: [...additionalDirectories, ...untrusted.additionalDirectories],
    mode: untrusted.mode ?? mode,
  });
  return areAllEffectsAllowed(unapprovedEffects, trustedContext)
    ? " The project's settings would allow it, but they apply only after the user runs `permd trust`."
    : "";
}

/**
 * Whether `findings` may contain repeats: span offsets increase unless a loop, glob or nested command reuses a span.
 */
function hasRepeatedSpan(findings: readonly Finding[]): boolean {
  if (findings.length > MAX_ALLOWED_FINDINGS) return true;
  return findings.some(({ span }, index) => !span || span.start <= (findings[index - 1]?.span?.start ?? -1));
}

/** Removes duplicate findings from loops, and caps the findings from a glob expansion. */
function condenseFindings(findings: Finding[]): Finding[] {
  if (findings.length <= MAX_SIMILAR_FINDINGS || !hasRepeatedSpan(findings)) return findings;
  const subjectsByKey = new Map<string, string[]>();
  let allowedCount = 0;
  return findings.filter(({ kind, span, behavior, reason, subject }) => {
    const key = `${kind} ${span?.start} ${span?.end} ${reason.code}`;
    const similarSubjects = subjectsByKey.get(key) ?? [];
    if (similarSubjects.includes(subject) || (kind !== "run" && span && similarSubjects.length >= MAX_SIMILAR_FINDINGS))
      return false;
    if (behavior === "allow" && ++allowedCount > MAX_ALLOWED_FINDINGS) return false;
    subjectsByKey.set(key, [...similarSubjects, subject].slice(-MAX_ALLOWED_FINDINGS));
    return true;
  });
}
