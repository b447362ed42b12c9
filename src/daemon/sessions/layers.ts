// Builds the policy engine's indexed rule layers from rule groups.
import type { Behavior } from "../../../protocol/decision.ts";
import { resolveRealPath } from "../../files/paths.ts";
import type { RuleLayer } from "../../policy/snapshot.ts";
import type { Anchors, ListDirectory, PathQuery, Restriction, RuleEntry } from "../../rules/matcher.ts";
import { RuleSet } from "../../rules/rule-set.ts";
import type { RuleGroup } from "../../settings/merge.ts";

/** `cwd` anchors `./` rules. It is set for rules inherited from a parent session with a different working directory. */
export type SessionRuleGroup = RuleGroup & { cwd?: string | undefined };

export function isOverridden({ behavior, source }: RuleEntry, managedRulesOnly: boolean): boolean {
  return managedRulesOnly && behavior === "allow" && source.scope !== "policy";
}

/** Caches one `RuleSet` per entry array, shared by all sessions and snapshots. */
const ruleSetCaches = { all: new WeakMap<object, RuleSet>(), managed: new WeakMap<object, RuleSet>() };

export function createRuleLayer(
  { entries, projectRoot, cwd }: SessionRuleGroup,
  { managedRulesOnly }: { managedRulesOnly: boolean },
): RuleLayer {
  const listActiveEntries = () => entries.filter((rule) => !isOverridden(rule, managedRulesOnly));
  if (cwd !== undefined) return { rules: new InheritedRuleSet(listActiveEntries(), cwd), projectRoot };
  const cache = managedRulesOnly ? ruleSetCaches.managed : ruleSetCaches.all;
  const rules = cache.get(entries) ?? new RuleSet(listActiveEntries());
  cache.set(entries, rules);
  return { rules, projectRoot };
}

class InheritedRuleSet extends RuleSet {
  readonly #cwd: string;

  constructor(entries: readonly RuleEntry[], cwd: string) {
    super(entries);
    this.#cwd = cwd;
  }

  override matchPath(behavior: Behavior, query: PathQuery, anchors: Anchors) {
    return super.matchPath(behavior, query, this.#getParentAnchors(anchors));
  }

  override mayMatchBelow(behavior: Behavior, query: PathQuery, anchors: Anchors) {
    return super.mayMatchBelow(behavior, query, this.#getParentAnchors(anchors));
  }

  override findRuleSymlinks(behavior: Restriction, access: PathQuery["access"], anchors: Anchors, list: ListDirectory) {
    return super.findRuleSymlinks(behavior, access, this.#getParentAnchors(anchors), list);
  }

  #getParentAnchors({ home, project }: Anchors): Anchors {
    return { home, project, cwd: [...new Set([this.#cwd, resolveRealPath(this.#cwd)])] };
  }
}
