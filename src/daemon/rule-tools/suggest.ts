// Selects the allow rules that avoid the most prompts. Candidates come from the prompts' `always` options.
// Invariant: the suggestions combined allow no call that the user denied.
import type { Params, Result } from "../../../protocol/methods.ts";
import type { LoggedDecision } from "../../../protocol/methods/log.ts";
import type { RuleSuggestion } from "../../../protocol/methods/simulation.ts";
import { getFinalBehavior } from "../../../protocol/wire/final-behavior.ts";
import { lintRules } from "../../rules/lint.ts";
import { getSuggestedRules } from "../audit/entries.ts";
import { readLoggedDecisions } from "../audit/search.ts";
import type { Daemon } from "../daemon.ts";
import type { ResolvedSession } from "../sessions/resolve.ts";
import { resolveDirectoryState, resolveSessionState } from "./session-target.ts";
import {
  applyOverrides,
  createMemoizer,
  DEFAULT_ENTRY_LIMIT,
  evaluateSimulatedCall,
  groupByKey,
} from "./simulation.ts";

const MAX_SUGGESTIONS = 5;
const MAX_RULES_PER_SUGGESTION = 3;
const MAX_CANDIDATES = 50;
/** Matches the markers that replace truncated or masked text in the audit log. */
const ELISION_PATTERN = /…|\*{3}/;

interface PromptGroup {
  entry: LoggedDecision;
  count: number;
  /**
   * The rules required to allow the call. Empty if no rule can, or if the redacted log entry does not determine them.
   */
  requiredRules: string[];
}

const sumCounts = (prompts: readonly { count: number }[]) => prompts.reduce((sum, { count }) => sum + count, 0);

/** Includes a denial in the agent's own dialog, which is logged only as a call that never ran. */
function isDeniedByUser(decision: LoggedDecision): boolean {
  const { behavior, answer } = decision;
  const isDeniedByPermd = behavior === "deny" || (answer?.behavior === "deny" && answer.outcome !== "answered");
  return getFinalBehavior(decision) === "deny" && !isDeniedByPermd;
}

export async function suggestRules(daemon: Daemon, params: Params<"suggestRules">): Promise<Result<"suggestRules">> {
  const { since, agent, limit = DEFAULT_ENTRY_LIMIT } = params;
  const project = resolveSessionState(daemon, params).settings.project.root;
  const [loggedDecisions = [], blockedAccesses = []] = await readLoggedDecisions(
    daemon.audit.file.path,
    [
      { since, agent, project, behavior: "ask" },
      { since, agent, project, behavior: "deny", text: "sandbox-blocked" },
    ],
    limit,
  );
  const entries = [
    ...loggedDecisions,
    ...blockedAccesses.filter(({ behavior, suggested }) => behavior === "deny" && suggested?.length),
  ].filter((entry) => entry.project === project);
  const evaluateEntry = createEntryEvaluator(daemon);

  const remainingPrompts: PromptGroup[] = [];
  for (const { entry, count } of groupByKey(entries, (decision) => [
    decision.cwd,
    decision.mode,
    decision.call,
    isDeniedByUser(decision),
  ])) {
    const { behavior, options = [], dataLoss } = await evaluateEntry(entry, []);
    if (behavior !== "ask") continue;
    const requiredRules =
      entry.reason.code === "sandbox-blocked" ? (entry.suggested ?? []) : getSuggestedRules(options);
    const areRulesReliable =
      !entry.altered || requiredRules.every((rule) => entry.suggested?.includes(rule) && !ELISION_PATTERN.test(rule));
    // Never suggest a rule that would remove the prompt before an irreversible data loss.
    const isAvoidable = areRulesReliable && dataLoss?.class !== "irreversible";
    remainingPrompts.push({ entry, count, requiredRules: isAvoidable ? requiredRules : [] });
  }
  const deniedPrompts = remainingPrompts.filter(({ entry }) => isDeniedByUser(entry));
  const suggestions = await selectSuggestions(
    remainingPrompts.filter(({ entry }) => !isDeniedByUser(entry)),
    deniedPrompts,
    async ({ entry }, rules) => (await evaluateEntry(entry, rules)).behavior === "allow",
  );
  return {
    project,
    suggestions,
    prompts: entries.length,
    settled: entries.length - sumCounts(remainingPrompts),
    refused: sumCounts(deniedPrompts),
  };
}

/** Evaluates with saved settings only: a call allowed by a session rule will prompt again in the next session. */
function createEntryEvaluator(daemon: Daemon) {
  const memoizeState = createMemoizer<ResolvedSession>();
  const memoizeSnapshot = createMemoizer<ReturnType<typeof applyOverrides>>();
  return ({ cwd, mode, call }: LoggedDecision, allow: string[]) => {
    const sessionState = memoizeState(cwd, () => resolveDirectoryState(daemon, cwd));
    return evaluateSimulatedCall(
      call,
      memoizeSnapshot([cwd, mode, allow], () => applyOverrides(sessionState, { mode, rules: { allow } })),
    );
  };
}

type AllowPredicate = (prompt: PromptGroup, rules: string[]) => Promise<boolean>;

async function selectSuggestions(
  candidatePrompts: PromptGroup[],
  deniedPrompts: readonly PromptGroup[],
  isAllowed: AllowPredicate,
): Promise<RuleSuggestion[]> {
  const findAllowedPrompts = async (prompts: readonly PromptGroup[], rules: string[]) => {
    const allowedPrompts = new Set<PromptGroup>();
    for (const prompt of prompts) if (await isAllowed(prompt, rules)) allowedPrompts.add(prompt);
    return allowedPrompts;
  };
  const excludedRules = new Set(deniedPrompts.flatMap(({ requiredRules }) => requiredRules));
  const suggestions: RuleSuggestion[] = [];
  let uncoveredPrompts = candidatePrompts;
  for (let attempt = 0; attempt < MAX_CANDIDATES && suggestions.length < MAX_SUGGESTIONS; attempt++) {
    const selectedRules = suggestions.flatMap(({ rules }) => rules);
    const rules = findBestRules(uncoveredPrompts, new Set(selectedRules), excludedRules);
    if (!rules) break;
    const combinedRules = [...selectedRules, ...rules];
    const avoidedPrompts =
      (await findAllowedPrompts(deniedPrompts, combinedRules)).size > 0
        ? new Set<PromptGroup>()
        : await findAllowedPrompts(uncoveredPrompts, combinedRules);
    const [example] = avoidedPrompts;
    if (example) suggestions.push({ rules, saved: sumCounts([...avoidedPrompts]), example: example.entry.call });
    else for (const rule of rules) excludedRules.add(rule);
    uncoveredPrompts = uncoveredPrompts.filter((prompt) => !avoidedPrompts.has(prompt));
  }
  return suggestions;
}

/** Returns the missing rules that avoid the most prompts per rule and pass lint. */
function findBestRules(
  prompts: readonly PromptGroup[],
  selectedRules: ReadonlySet<string>,
  excludedRules: ReadonlySet<string>,
) {
  const candidates = new Map<string, { rules: string[]; score: number }>();
  for (const { requiredRules, count } of prompts) {
    const rules = requiredRules.filter((rule) => !selectedRules.has(rule)).sort();
    if (rules.length === 0 || rules.length > MAX_RULES_PER_SUGGESTION || rules.some((rule) => excludedRules.has(rule)))
      continue;
    const key = JSON.stringify(rules);
    candidates.set(key, { rules, score: (candidates.get(key)?.score ?? 0) + count / rules.length });
  }
  return [...candidates.values()].sort((a, b) => b.score - a.score).find(({ rules }) => rules.every(passesLint))?.rules;
}

const passesLint = (text: string) => lintRules([{ text, behavior: "allow", source: { scope: "local" } }]).length === 0;
