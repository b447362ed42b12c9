// The view model of the audit log.
import type { ReasonCode } from "../../../protocol/decision.ts";
import type { LoggedDecision } from "../../../protocol/methods/log.ts";
import { getFinalBehavior } from "../../../protocol/wire/final-behavior.ts";
import { historyMessages } from "../../text/messages/history.ts";
import { getPrimaryInput } from "./call.ts";
import { formatOriginLabel, formatSandboxLabel } from "./labels.ts";

/** The allow reasons that avoid a prompt. Excludes what the agent or its mode allows anyway, such as project reads. */
const PROMPT_SAVING_CODES: readonly ReasonCode[] = ["allow-rule", "read-only", "sandbox", "classifier-approved"];

/** Counts the prompts that permd avoided. Excludes Gemini CLI, which still prompts after an allow. */
export function countSavedPrompts(decisions: readonly LoggedDecision[]): number {
  return decisions.filter(
    ({ behavior, reason, agent }) =>
      behavior === "allow" && agent !== "gemini" && PROMPT_SAVING_CODES.includes(reason.code),
  ).length;
}

export interface CallGroup {
  key: string;
  latest: LoggedDecision;
  count: number;
}

/** Groups identical calls with the same outcome. `decisions` and the groups are newest first. */
export function groupRepeatedCalls(decisions: readonly LoggedDecision[]): CallGroup[] {
  const groups = Map.groupBy(decisions, (decision) => {
    const { agent, project, call, reason } = decision;
    const outcome = [getFinalBehavior(decision), reason.code, formatCallOutcome(decision, undefined)];
    return JSON.stringify([agent, project, call.toolName, getPrimaryInput(call) ?? call.input, outcome]);
  });
  return [...groups].flatMap(([key, group]) => (group[0] ? { key, latest: group[0], count: group.length } : []));
}

/** Formats the origin, sandbox and outcome of a call as one line. */
export function formatCallDetails(decision: LoggedDecision, locale: string | undefined, home?: string): string {
  const sandboxLabel = formatSandboxLabel(decision, decision.call, locale);
  const labels = [formatOriginLabel(decision, locale, home), sandboxLabel, ...formatCallOutcome(decision, locale)];
  return labels.filter(Boolean).join(" · ");
}

/** Formats who decided a call that asked, and whether the call ran, as far as these are known. */
function formatCallOutcome(decision: LoggedDecision, locale: string | undefined): string[] {
  const { behavior, answer, hasRun } = decision;
  const translate = historyMessages(locale);
  const labels: string[] = [];
  if (behavior === "ask") {
    const finalBehavior = getFinalBehavior(decision);
    if (answer?.outcome === "answered") labels.push(translate(finalBehavior === "allow" ? "user.allow" : "user.deny"));
    else if (answer?.outcome === "covered") labels.push(translate("covered"));
    else if (answer?.outcome === "timeout" && answer.behavior === "deny") labels.push(translate("timeout"));
    else labels.push(translate(`agent.${finalBehavior}`));
  }
  if (hasRun !== undefined) labels.push(translate(hasRun ? "ran" : "didNotRun"));
  return labels;
}

/** Returns the rules that would allow the call, or none if the log has masked or truncated any of them. */
export function listSavableRules({ suggested = [], altered }: LoggedDecision): string[] {
  return altered && suggested.some((rule) => /…|\*{3}/.test(rule)) ? [] : suggested;
}
