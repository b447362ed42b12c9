import type { Behavior, Source, Update } from "../../../protocol/decision.ts";
import type { RuleFinding } from "../../../protocol/methods/lint.ts";
import type { DaemonChannel } from "./live.ts";
import { INTERNAL_AGENT_NAME } from "./sessions.ts";

export interface RuleEntry {
  rule: string;
  behavior: Behavior;
  source: Source;
}

/** Creates the update that removes this entry and keeps any duplicate of it. */
export function createRuleRemoval({ rule, behavior, source: { scope, file, line } }: RuleEntry): Update {
  return { type: "removeRules", behavior, rules: [rule], destination: scope, file, line };
}

/** Creates the updates that replace `entry` within its file. The daemon applies both or neither. */
export function createRuleReplacement(entry: RuleEntry, rule: string, behavior: Behavior): Update[] {
  const { scope, file } = entry.source;
  return [createRuleRemoval(entry), { type: "addRules", behavior, rules: [rule], destination: scope, file }];
}

/** Returns the malformed rules that `listedRules` omits because they fail to load. `description` states the cause. */
export function listUnloadedRules(
  findings: readonly RuleFinding[],
  listedRules: readonly RuleEntry[],
): (RuleEntry & { description: string })[] {
  // A mistyped ask or deny rule is still enforced, so `listedRules` already contains it.
  const isListed = ({ rule, behavior, file }: RuleFinding) =>
    listedRules.some((listed) => listed.rule === rule && listed.behavior === behavior && listed.source.file === file);
  return findings
    .filter((finding) => finding.code === "malformed" && !isListed(finding))
    .map(({ rule, behavior, scope, file, line, message }) => ({
      rule,
      behavior,
      source: { scope, file, line },
      description: message,
    }));
}

/** Returns the settings file's path. Uses a temporary session, because the agent's session may have ended. */
export async function saveLocalAllowRules(
  daemon: Pick<DaemonChannel, "request">,
  project: string,
  rules: readonly string[],
): Promise<string> {
  const { sessionId, saveFiles } = await daemon.request("createSession", { cwd: project, agent: INTERNAL_AGENT_NAME });
  const update: Update = { type: "addRules", behavior: "allow", rules: [...rules], destination: "local" };
  await daemon.request("applyDecision", { sessionId, decision: { behavior: "allow", updates: [update] } });
  return saveFiles.local;
}
