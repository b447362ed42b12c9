// Computes the entries for which each action of a find expression may run.
// Invariant: a predicate that is not modelled may be true or false, so a walk may over-approximate but never omits an
// entry.
import type { Argument } from "../../effects/invocation.ts";
import type { WalkOptions } from "../../files/walk-options.ts";
import { parseIntegerArgument } from "../argument.ts";
import type { ParsedFlag } from "../parsed-arguments.ts";
import type { ProgramCall } from "../program-call.ts";
import { createLazyWildcardMatcher, getGlobText } from "./globs.ts";

/** A primary (a test or action such as `-name x`), or one of `( ) ! ,`. */
export type FindToken = ParsedFlag | string;

interface EntryState {
  name: string;
  /** The path as find prints it, or `undefined` if the root is not known. */
  path: string | undefined;
  type: "file" | "directory" | "link";
  /** The primaries that may be evaluated for this entry. */
  evaluatedPrimaries: Set<FindToken>;
  isDefinitelyPruned: boolean;
}

/**
 * Returns `undefined` if the result may be true or false. `isDefinitelyEvaluated` is false if an earlier predicate may
 * short-circuit.
 */
type Predicate = (entry: EntryState, isDefinitelyEvaluated: boolean) => boolean | undefined;

const MAX_EXPRESSION_TOKENS = 200;
const MAX_ROOT_COUNT = 8;
const ALWAYS_TRUE = new Set(["-print", "-print0", "-maxdepth", "-mindepth", "-true"]);
const TYPES = new Map([
  ["f", "file"],
  ["d", "directory"],
  ["l", "link"],
]);

function compilePrimary({ name, values: [value] }: ParsedFlag, followsSymlinks: boolean): Predicate {
  const text = getGlobText(value);
  if (name === "-prune") {
    return (entry, isDefinitelyEvaluated) => {
      entry.isDefinitelyPruned ||= isDefinitelyEvaluated;
      return true;
    };
  }
  if (text !== undefined && /^-i?(?:name|path)$/.test(name)) {
    const matches = createLazyWildcardMatcher(text, name.startsWith("-i"));
    if (name.endsWith("name")) return (entry) => matches(entry.name);
    return (entry) => (entry.path === undefined ? undefined : matches(entry.path));
  }
  const type = name === "-type" ? TYPES.get(text ?? "") : undefined;
  if (type) return (entry) => (followsSymlinks && entry.type === "link" ? undefined : entry.type === type);
  return () => ALWAYS_TRUE.has(name) || undefined;
}

/** `shortCircuitValue` is false for a conjunction and true for a disjunction. */
function combinePredicates(predicates: Predicate[], shortCircuitValue: boolean): Predicate {
  return (entry, isDefinitelyEvaluated) => {
    let isDeterminate = true;
    for (const predicate of predicates) {
      const result = predicate(entry, isDefinitelyEvaluated && isDeterminate);
      if (result === shortCircuitValue) return shortCircuitValue;
      isDeterminate &&= result !== undefined;
    }
    return isDeterminate ? !shortCircuitValue : undefined;
  };
}

function compileExpression(tokens: FindToken[], followsSymlinks: boolean): Predicate {
  let tokenIndex = 0;
  const peekTokenName = (): string | undefined => {
    const token = tokens[tokenIndex];
    return typeof token === "object" ? token.name : token;
  };
  const consumeToken = (name: string): boolean => peekTokenName() === name && ++tokenIndex > 0;

  function parseFactor(): Predicate {
    if (consumeToken("!") || consumeToken("-not")) {
      const predicate = parseFactor();
      return (entry, isDefinitelyEvaluated) => {
        const result = predicate(entry, isDefinitelyEvaluated);
        return result === undefined ? undefined : !result;
      };
    }
    if (consumeToken("(")) {
      const predicate = parseDisjunction();
      consumeToken(")");
      return predicate;
    }
    const token = tokens[tokenIndex++];
    if (typeof token !== "object") return () => undefined;
    const predicate = compilePrimary(token, followsSymlinks);
    return (entry, isDefinitelyEvaluated) => {
      entry.evaluatedPrimaries.add(token);
      return predicate(entry, isDefinitelyEvaluated);
    };
  }

  function parseConjunction(): Predicate {
    const predicates: Predicate[] = [];
    while (tokenIndex < tokens.length && peekTokenName() !== "-o" && peekTokenName() !== ")")
      if (!consumeToken("-a")) predicates.push(parseFactor());
    return combinePredicates(predicates, false);
  }

  function parseDisjunction(): Predicate {
    const predicates = [parseConjunction()];
    while (consumeToken("-o")) predicates.push(parseConjunction());
    return combinePredicates(predicates, true);
  }

  return parseDisjunction();
}

/** Returns the walk options for `action`, or for the implicit `-print` if `action` is omitted. */
export function createFindWalk(
  call: ProgramCall,
  roots: Argument[],
  tokens: FindToken[],
  action?: ParsedFlag,
): WalkOptions {
  const followsSymlinks = call.hasFlag("-L", "-follow");
  const walk: WalkOptions = { followsSymlinks, maxDepth: parseIntegerArgument(call.getLastFlagValue("-maxdepth")) };
  const isModelled = tokens.every((token) => (typeof token === "string" ? token !== "," : token.definition));
  if (
    !isModelled ||
    tokens.length > MAX_EXPRESSION_TOKENS ||
    !call.hasFlag("-name", "-iname", "-path", "-ipath", "-type")
  ) {
    return walk;
  }
  const hasSimpleRoots =
    roots.length <= MAX_ROOT_COUNT && roots.every(({ kind, text }) => kind === "known" && !text.endsWith("/"));
  const prefixes = hasSimpleRoots ? roots.map(({ text }) => `${text}/`) : [undefined];
  let predicate: Predicate | undefined;
  const evaluateEntry = (name: string, path: string, type: EntryState["type"]) =>
    prefixes.map((prefix) => {
      const entry: EntryState = {
        name,
        path: prefix && path ? prefix + path : undefined,
        type,
        evaluatedPrimaries: new Set(),
        isDefinitelyPruned: false,
      };
      predicate ??= compileExpression(tokens, followsSymlinks);
      const result = predicate(entry, true);
      return {
        isSelected: action ? entry.evaluatedPrimaries.has(action) : result !== false,
        isPruned: entry.isDefinitelyPruned,
      };
    });
  walk.shouldSelect = (name, path, type) => evaluateEntry(name, path, type).some(({ isSelected }) => isSelected);
  // Depth-first order disables -prune, and -mindepth skips it at the upper levels.
  if (call.hasFlag("-prune") && !call.hasFlag("-depth", "-delete", "-mindepth")) {
    walk.shouldEnter = (name, path) => evaluateEntry(name, path, "directory").some(({ isPruned }) => !isPruned);
  }
  return walk;
}
