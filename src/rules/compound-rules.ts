// Deny and ask rules that contain an operator or an expansion. Each command of a rule is matched as a separate rule;
// the rule's operators are matched against the AST positions of the call's commands.
import { type CommandPosition, listPositions } from "../effects/command-position.ts";
import type { RunEffect, UnknownProgram } from "../effects/effects.ts";
import { type CooperativeTask, LazyResult, mapCooperatively } from "../util/scheduler.ts";
import type { CommandEntry } from "./canonical-rules.ts";
import { expandHomePrefix, parseMarkedPattern } from "./command-pattern.ts";
import {
  type ListOperator,
  normalizeExpansions,
  type SourceCommand,
  type SourceRedirection,
  splitSourceCommands,
} from "./compound-pattern.ts";
import type { CompoundQuery, RuleEntry } from "./matcher.ts";
import { createPatternRule } from "./pattern-index.ts";
import type { RankedRule } from "./ranking.ts";
import { SimpleRestrictions } from "./simple-restrictions.ts";
import { createTextPattern, matchesText, WILDCARD } from "./text-pattern.ts";
import { findUnknownProgramMatches } from "./unknown-programs.ts";

/** One command of a rule. */
interface RuleElement extends SourceCommand {
  rule: RankedRule;
  previous: RuleElement | undefined;
  next: RuleElement | undefined;
  /** The element names no program and no file, like the second half of `cd * && *`. */
  isGeneric: boolean;
}

/** Further commands of a rule are ignored, which can only make the rule match more calls. */
const MAX_RULE_COMMANDS = 32;

export const EXPANSION_SYNTAX = /[$`]|[<>]\(/;

const sourceCommandCache = new WeakMap<CommandPosition, SourceCommand[]>();

/** Returns the simple commands, as written, that contain `position`. */
function listSourceCommands(position: CommandPosition | undefined, syntax: RegExp): SourceCommand[] {
  return listPositions(position).flatMap((current) => {
    const { sourceText = "" } = current;
    if (!syntax.test(sourceText)) return [];
    return sourceCommandCache.getOrInsertComputed(current, () => splitSourceCommands(sourceText, true));
  });
}

/** Returns the command's text before expansion; the forms in a `CommandQuery` contain only expanded words. */
function listSourceForms({ position, words: [program], invocation }: RunEffect): string[] {
  const forms = listSourceCommands(position, EXPANSION_SYNTAX).flatMap(({ words }) => {
    const texts = words.map(({ text }) => normalizeExpansions(text));
    const programIndex = texts.indexOf(program?.text ?? "");
    const name = invocation.canonical.path[0];
    return programIndex < 0 ? [texts.join(" ")] : [texts.join(" "), [name, ...texts.slice(programIndex + 1)].join(" ")];
  });
  // Add the bare program name, so that `curl * | sh` matches `curl u | sh -s -- --yes`.
  const runsInput = invocation.nested.some(({ kind }) => kind === "scriptFromInput");
  return runsInput ? [...forms, ...invocation.canonical.path] : forms;
}

function hasRedirections(
  { redirections }: RuleElement,
  position: CommandPosition | undefined,
  home: () => string,
  isProjectFile: CompoundQuery["isProjectFile"],
): boolean {
  if (redirections.length === 0) return true;
  const actualRedirections: (SourceRedirection & { isResolved?: boolean })[] = [
    ...listPositions(position).flatMap((current) => current.redirections ?? []),
    ...listSourceCommands(position, /[<>]/).flatMap((command) => command.redirections),
  ];
  const normalizeTarget = (target: string) =>
    normalizeExpansions(target)
      .replace(/^(?:~|\$HOME)(?=\/)/, home)
      .replace(/^\.\//, "");
  return redirections.every((expected) => {
    const pattern = createTextPattern(normalizeTarget(expected.target));
    // `> /*` and `> ~/*` are intended for targets outside the project, although resolved project paths match them too.
    const isBroad = `${home()}/`.startsWith(pattern.pieces[0] ?? "");
    return actualRedirections.some(
      ({ operator, descriptor, target, isResolved }) =>
        operator === expected.operator &&
        (expected.descriptor === undefined || expected.descriptor === descriptor) &&
        matchesText(pattern, normalizeTarget(target)) &&
        !(isResolved && isBroad && isProjectFile(target)),
    );
  });
}

const hasOperator = (position: CommandPosition | undefined, operator: ListOperator) =>
  listPositions(position).some(({ item }) => item?.operator === operator);

/**
 * Returns the operators that may connect `earlier` to `later`, if `earlier` comes first in a shared list. In both
 * `a && x || b` and `! a || b`, `b` may run after `a` has succeeded, so the result includes `&&` as well as `||`.
 */
function listOperatorsBetween(earlier: RunEffect, later: RunEffect): readonly string[] {
  for (let second = later.position; second; second = second.parent) {
    let isNegated = false;
    for (let first = second.item && earlier.position; first; first = first.parent) {
      isNegated ||= first.statementKind === "not";
      if (!first.item || first.item.list !== second.item?.list) continue;
      const { index, operator, chain } = second.item;
      if (first.item.index >= index) return [];
      if (!chain) return [operator];
      return isNegated ? ["&&", "||"] : chain.slice(first.item.index + 1, index + 1).map((item) => item.operator);
    }
  }
  return [];
}

export class CompoundRestrictions {
  readonly #elements = new Map<RuleEntry, RuleElement>();
  readonly #commands: LazyResult<SimpleRestrictions>;
  readonly #getHome: () => string;
  /** For each command: the elements that it matches, given that earlier commands match the elements before them. */
  readonly #matchCache = new WeakMap<RunEffect, ReadonlySet<RuleElement>>();

  constructor(rules: readonly CommandEntry[], getHome: () => string) {
    this.#getHome = getHome;
    this.#commands = new LazyResult(this.#splitRules(rules));
  }

  *buildIndex(): CooperativeTask<void> {
    const commands = yield* this.#commands.compute();
    yield* commands.buildIndex();
  }

  *#splitRules(rules: readonly CommandEntry[]): CooperativeTask<SimpleRestrictions> {
    const commands = yield* mapCooperatively(rules, (rule) => this.#addElements(rule), 1);
    return new SimpleRestrictions(commands.flat());
  }

  #addElements({ entry, command: { sourceText, ...pattern } }: CommandEntry): CommandEntry[] {
    const rule = createPatternRule(entry, pattern);
    let previous: RuleElement | undefined;
    return splitSourceCommands(sourceText, false)
      .slice(0, MAX_RULE_COMMANDS)
      .flatMap((source) => {
        const text = source.words.map(({ start, end }) => sourceText.slice(start, end)).join(" ") || WILDCARD;
        const isGeneric = !/\w/.test(text + source.redirections.map(({ target }) => target).join(""));
        const element: RuleElement = { ...source, rule, previous, next: undefined, isGeneric };
        if (previous) previous.next = element;
        previous = element;
        // Each element gets a copy of `entry`, whose identity maps a match back to the element.
        const elementEntry = { ...entry };
        this.#elements.set(elementEntry, element);
        const command = parseMarkedPattern(text);
        const normalized = { ...command, pieces: normalizeExpansions(command.pieces.join(WILDCARD)).split(WILDCARD) };
        return [command, expandHomePrefix(command, this.#getHome), EXPANSION_SYNTAX.test(text) && normalized].flatMap(
          (variant) => (variant ? { entry: elementEntry, command: variant } : []),
        );
      });
  }

  #toElements(
    matches: readonly RankedRule[],
    position: CommandPosition | undefined,
    isProjectFile: CompoundQuery["isProjectFile"],
  ): RuleElement[] {
    return matches
      .flatMap(({ entry }) => this.#elements.get(entry) ?? [])
      .filter((element) => hasRedirections(element, position, this.#getHome, isProjectFile))
      .filter(({ isBackground }) => !isBackground || hasOperator(position, "&"));
  }

  #followsPreviousElement({ previous, operator, isGeneric }: RuleElement, run: RunEffect): boolean {
    if (!previous) return true;
    // Between two named commands, `;` and `&&` are equivalent.
    const isSequenceOperator = (other: string) =>
      !isGeneric && !previous.isGeneric && (other === ";" || other === "&&");
    for (let earlier = run.previous; earlier; earlier = earlier.previous) {
      if (!this.#matchCache.get(earlier)?.has(previous)) continue;
      const operators = listOperatorsBetween(earlier, run);
      if (operators.includes(operator) || (isSequenceOperator(operator) && operators.some(isSequenceOperator)))
        return true;
    }
    return false;
  }

  #matchElements(run: RunEffect, { createQuery, isProjectFile }: CompoundQuery): ReadonlySet<RuleElement> {
    const query = createQuery(run);
    const matches = this.#commands.value.findMatches({
      ...query,
      commandForms: [...query.commandForms, ...listSourceForms(run)],
    });
    return new Set(
      this.#toElements(matches, run.position, isProjectFile).filter(
        // A rule such as `* && *` restricts how the agent writes commands, not the project's own scripts.
        (element) => !(element.isGeneric && run.packageScript) && this.#followsPreviousElement(element, run),
      ),
    );
  }

  /** Returns the rules whose last command `run` matches. */
  findMatches(run: RunEffect, query: CompoundQuery): RankedRule[] {
    const uncachedRuns: RunEffect[] = [];
    for (
      let current: RunEffect | undefined = run;
      current && !this.#matchCache.has(current);
      current = current.previous
    )
      uncachedRuns.push(current);
    for (const current of uncachedRuns.reverse()) this.#matchCache.set(current, this.#matchElements(current, query));
    return [...(this.#matchCache.get(run) ?? [])].flatMap(({ next, rule }) => (next ? [] : rule));
  }

  /** Returns the rules with an element that `program` could match, and whose adjacent operator `program` also has. */
  findUnknownProgramMatches(program: UnknownProgram): RankedRule[] {
    const hasElementOperator = (element: RuleElement | undefined) =>
      element && hasOperator(program.position, element.operator);
    // A program with a conventional name also has a `run` effect, which is matched against resolved targets.
    const isProjectFile = () => program.conventionalName !== undefined;
    return this.#toElements(findUnknownProgramMatches(this.#commands.value, program), program.position, isProjectFile)
      .filter((element) =>
        element.previous ? hasElementOperator(element) : !element.next || hasElementOperator(element.next),
      )
      .map(({ rule }) => rule);
  }
}
