// Explains why a command needs approval, naming the part of it that an existing allow rule does not cover.
import type { RunEffect } from "../effects/effects.ts";
import { isHarmlessAssignment } from "../shell/environment.ts";
import { getCommandForms } from "./allow-rules.ts";
import { listEquivalentCommands, usesOnlyWorkingDirectories } from "./equivalent-commands.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { formatRuleReference } from "./format-reason.ts";
import { findHostRule, isLoopbackUrl } from "./loopback-requests.ts";

/** Returns a clause such as "it runs the project's code, and no rule allows it". */
export function formatCommandReason(run: RunEffect, context: EvaluationContext): string {
  const { reason, urls } = run.invocation;
  const isLoopback = urls.length > 0 && urls.every(isLoopbackUrl);
  const cause = isLoopback ? "it connects to a server on this machine" : reason;
  const appendToCause = (clause: string) => (cause ? `${cause}, and ${clause}` : clause);
  if (context.snapshot.mode === "plan") return appendToCause("plan mode allows only reading");
  const hostRule = isLoopback ? findHostRule("allow", "localhost", context) : undefined;
  if (hostRule?.specificity === "exact")
    return `${formatRuleReference(hostRule)} does not cover it, as it may follow a redirect or has an argument that is not known to be harmless`;
  const variable = run.environment.find(({ text }) => !isHarmlessAssignment(text))?.text.split("=", 1)[0];
  const equivalentCommands = listEquivalentCommands(run);
  if (variable === undefined && equivalentCommands.length === 0) return appendToCause("no rule allows it");
  const forms = getCommandForms({ ...run, environment: [] }, undefined, equivalentCommands);
  const rule = context.layeredRules.findRule("allow", ({ rules }) => rules.matchAllowedCommand(forms));
  if (variable !== undefined) {
    return rule
      ? `${formatRuleReference(rule)} does not cover the variable ${variable}, which is not known to be harmless`
      : appendToCause(`no rule allows it with the variable ${variable}`);
  }
  return rule && !usesOnlyWorkingDirectories(run, context)
    ? `${formatRuleReference(rule)} does not cover it, as it may run code from outside the working directories or a local module in place of the tool`
    : appendToCause("no rule allows it");
}
