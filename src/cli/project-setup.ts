// The steps of `permd init`. Invariant: nothing changes before the user has seen and confirmed the whole proposal.
import type { Update } from "../../protocol/decision.ts";
import type { ProposedRule, RuleProposal } from "../../protocol/methods/init.ts";
import type { SessionInfo } from "../../protocol/sessions.ts";
import { BEHAVIORS } from "../../protocol/wire/behaviors.ts";
import type { Requester } from "../client/connection.ts";
import { readConfigValue } from "../hosts/install/config-files.ts";
import { requireConfirmation } from "./confirm.ts";
import { applyUpdates, withSession } from "./daemon-connection.ts";
import { listAgentsToInstall, runInstall } from "./hook-installation.ts";
import { formatCount, printLine, printTable, printWarnings, styleBehavior, styleBold, styleDim } from "./output.ts";
import { describeSandboxStatus } from "./sandbox-output.ts";
import { AGENTS } from "../hosts/agents.ts";

type RuleScope = "local" | "user";

export interface InitOptions {
  yes?: boolean;
  dryRun?: boolean;
  sandbox: boolean;
  scope?: RuleScope;
}

export function runInit(options: InitOptions): Promise<void> {
  return withSession(undefined, async (daemon, session) => {
    printWarnings(session.warnings.filter(({ code }) => code === "broken-file"));
    const requestProposal = () => daemon.request("proposeRules", { sessionId: session.sessionId });
    const { rules, skipped } = await requestProposal();
    const getScope = ({ behavior }: ProposedRule) => options.scope ?? (behavior === "deny" ? "user" : "local");
    for (const [scope, scopeRules] of Map.groupBy(rules, getScope)) printRules(session.saveFiles[scope], scopeRules);
    printSkippedTasks(skipped);
    const agents = listAgentsToInstall();
    printLine(styleBold("Agents to hook: "), agents.map((agent) => AGENTS[agent].title).join(", ") || "none");
    const enablesSandbox = await planSandbox(daemon, session, options.sandbox);
    if (session.trust.waiting.length > 0)
      printLine("This project's own allow rules stay untrusted. Review them with `permd rules`, then `permd trust`.");

    if (rules.length === 0 && agents.length === 0 && !enablesSandbox) return printLine("Nothing to change.");
    if (options.dryRun) return printLine("Nothing was changed (--dry-run).");
    if (!options.yes) await requireConfirmation("Apply this?");
    printLine();
    if (agents.length > 0) await runInstall(agents, { adoptTrust: false });
    // Installing a hook also loads the agent's own rules, which may make proposed rules redundant.
    const missingRules = agents.length > 0 ? selectCommonRules(rules, (await requestProposal()).rules) : rules;
    if (missingRules.length < rules.length)
      printLine(`Skipped ${formatCount(rules.length - missingRules.length, "rule")} that your agents' settings cover.`);
    for (const [scope, scopeRules] of Map.groupBy(missingRules, getScope)) {
      await applyUpdates(daemon, session, createRuleUpdates(scope, scopeRules));
      printLine(`Saved ${formatCount(scopeRules.length, "rule")} to ${session.saveFiles[scope]}`);
    }
    if (enablesSandbox) printLine(describeSandboxStatus(await daemon.request("setSandbox", { enabled: true })));
  });
}

function selectCommonRules(rules: ProposedRule[], otherRules: ProposedRule[]): ProposedRule[] {
  const getKey = ({ behavior, rule }: ProposedRule) => `${behavior} ${rule}`;
  const otherKeys = new Set(otherRules.map(getKey));
  return rules.filter((rule) => otherKeys.has(getKey(rule)));
}

function createRuleUpdates(destination: RuleScope, proposedRules: ProposedRule[]): Update[] {
  return BEHAVIORS.flatMap((behavior) => {
    const rules = proposedRules.filter((rule) => rule.behavior === behavior).map(({ rule }) => rule);
    return rules.length > 0 ? { type: "addRules", behavior, rules, destination } : [];
  });
}

function printRules(file: string, rules: ProposedRule[]): void {
  printLine(styleBold(`Rules for ${file}`));
  printTable(
    BEHAVIORS.flatMap((behavior) => rules.filter((rule) => rule.behavior === behavior)).map(
      ({ behavior, rule, source, evidence }) => [
        "",
        styleBehavior(behavior),
        rule,
        styleDim(evidence ? `${source}: ${evidence}` : source),
      ],
    ),
  );
}

function printSkippedTasks(skipped: RuleProposal["skipped"]): void {
  if (skipped.length > 0) printLine(styleBold("No rule for"));
  printTable(skipped.map(({ command, source, evidence }) => ["", command, styleDim(`${source}: ${evidence}`)]));
}

/** Prints the sandbox plan, and returns whether to enable the sandbox: never after `permd sandbox off`. */
async function planSandbox(daemon: Requester, { saveFiles }: SessionInfo, isRequested: boolean): Promise<boolean> {
  const status = isRequested ? await daemon.request("getSandboxStatus", {}) : undefined;
  const isTurnedOff = readConfigValue(saveFiles.user, ["sandbox", "enabled"]) === false;
  const shouldEnable = status !== undefined && !status.enabled && status.error === undefined && !isTurnedOff;
  const summary = status ? describeSandboxStatus(status) : "unchanged";
  printLine(styleBold("Sandbox: "), shouldEnable ? "to be turned on; its self-test passes" : summary);
  return shouldEnable;
}
