import type { Decision, PromptOption } from "../../../protocol/decision.ts";
import type { Prompt } from "../../../protocol/methods/prompts.ts";
import type { SessionInfo } from "../../../protocol/sessions.ts";
import { promptMessages } from "../../text/messages/prompts.ts";
import { listSaveDestinations } from "./labels.ts";
import type { DaemonChannel } from "./live.ts";

export interface OptionEdits {
  /** Replace the option's rules and are saved to the same destination. Blank rules are dropped. */
  rules?: readonly string[] | undefined;
  /** A message for the agent. */
  instruction?: string | undefined;
}

/** Returns the rules that choosing this option would add, which the user may edit. */
export function getSuggestedRules({ decision }: PromptOption): string[] {
  return (decision.updates ?? []).flatMap((update) => (update.type === "addRules" ? update.rules : []));
}

/** Formats where the rules of `option` are saved. Undefined until `session` is loaded. */
export function formatRuleDestination(
  { decision }: PromptOption,
  session: SessionInfo | undefined,
  locale: string | undefined,
  home?: string,
): string | undefined {
  const scope = decision.updates?.find(({ type }) => type === "addRules")?.destination;
  const destinations = session ? listSaveDestinations(session, locale, home) : [];
  return destinations.find(({ destination }) => destination === scope)?.detail;
}

/** Creates the decision for an option, with the user's edits applied. */
export function createDecision({ decision }: PromptOption, { rules, instruction }: OptionEdits = {}): Decision {
  const editedRules = rules?.map((rule) => rule.trim()).filter(Boolean);
  const updates = decision.updates?.map((update) =>
    editedRules && update.type === "addRules" ? { ...update, rules: editedRules } : update,
  );
  const message = instruction?.trim();
  return { ...decision, ...(updates && { updates }), ...(message && { message }) };
}

/** Rejects if the edited `rules` are all blank, or if a new rule matches no part of the prompt's call. */
export async function validateEditedRules(
  daemon: DaemonChannel,
  { requestId }: Prompt,
  { option, rules, locale }: { option: PromptOption; rules: readonly string[]; locale: string | undefined },
): Promise<void> {
  const suggestedRules = getSuggestedRules(option);
  if (suggestedRules.length === 0) return;
  const editedRules = rules.map((rule) => rule.trim()).filter(Boolean);
  if (editedRules.length === 0) throw new Error(promptMessages(locale)("emptyRule"));
  const newRules = editedRules.filter((rule) => !suggestedRules.includes(rule));
  if (newRules.length === 0) return;
  const [rule] = (await daemon.request("findUnmatchedRules", { requestId, rules: newRules })).rules;
  if (rule !== undefined) throw new Error(promptMessages(locale)("unmatchedRule", { rule }));
}
