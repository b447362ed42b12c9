// Deny or ask rules for a single command, matched against its text and against its canonical form.
import type { CooperativeTask } from "../util/scheduler.ts";
import { CanonicalRules, type CommandEntry } from "./canonical-rules.ts";
import type { CommandQuery } from "./matcher.ts";
import { createPatternRule, PatternIndex, type PatternRule } from "./pattern-index.ts";
import type { RankedRule } from "./ranking.ts";
import { createTextPattern, WILDCARD } from "./text-pattern.ts";

export interface RestrictionMatch extends RankedRule {
  /** The specifier of a rule that contains an operator. */
  compoundText?: string;
}

function createTextRules({ entry, command }: CommandEntry): (PatternRule & RestrictionMatch)[] {
  const plainRule = createPatternRule(entry, command);
  const rule = command.isCompound ? { ...plainRule, compoundText: command.sourceText } : plainRule;
  if (!command.sourceText.endsWith(`:${WILDCARD}`)) return [rule];
  // In a deny or ask rule, `npm run deploy:*` also matches literally, as in `npm run deploy:prod`.
  return [rule, { ...rule, pattern: createTextPattern(`${command.words.join(" ")}:${WILDCARD}`) }];
}

export class SimpleRestrictions {
  readonly rules: readonly CommandEntry[];
  readonly canonical: CanonicalRules;
  readonly #texts: PatternIndex;

  constructor(rules: readonly CommandEntry[]) {
    this.rules = rules;
    this.#texts = new PatternIndex(rules.flatMap(createTextRules));
    this.canonical = new CanonicalRules(rules);
  }

  *buildIndex(): CooperativeTask<void> {
    yield* this.#texts.buildIndex();
    yield* this.canonical.buildIndex();
  }

  findMatches({ commandForms, canonical }: CommandQuery): RestrictionMatch[] {
    const matches = this.canonical.findMatches(canonical);
    for (const commandForm of commandForms) for (const rule of this.#texts.findMatches(commandForm)) matches.push(rule);
    return matches;
  }
}
