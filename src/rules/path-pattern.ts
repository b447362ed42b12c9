// gitignore-style patterns, matched one path segment at a time to bound backtracking.
import micromatch from "micromatch";
import { createWildcardMatcher } from "../text/wildcard.ts";

export const ANY_DEPTH = "**";

export interface PathPattern {
  anchor: "root" | "home" | "project" | "cwd";
  /** The number of leading `..` segments. */
  parentCount: number;
  /** One glob per segment. A bare name is prefixed with `**`. */
  segments: readonly string[];
  /** A bare name, or a pattern that starts with `**`. */
  isUnanchored: boolean;
  /** The specifier ends with `/`. */
  hasTrailingSlash: boolean;
}

function getPatternAnchor(specifier: string): PathPattern["anchor"] {
  if (specifier.startsWith("//")) return "root";
  if (specifier === "~" || specifier.startsWith("~/")) return "home";
  return specifier.startsWith("/") ? "project" : "cwd";
}

export function parsePathPattern(specifier: string): PathPattern {
  const anchor = getPatternAnchor(specifier);
  const rawSegments = (anchor === "home" ? specifier.slice(1) : specifier).split("/").filter(Boolean);
  const [first] = rawSegments;
  const isUnanchored =
    anchor === "cwd" && first !== "." && first !== ".." && (rawSegments.length === 1 || first === ANY_DEPTH);
  const segments = isUnanchored ? [ANY_DEPTH] : [];
  let parentCount = 0;
  for (const part of rawSegments) {
    const segment = /^\*{3,}$/.test(part) ? ANY_DEPTH : part;
    if (segment === "..") parentCount += segments.pop() === undefined ? 1 : 0;
    else if (segment !== "." && !(segment === ANY_DEPTH && segments.at(-1) === ANY_DEPTH)) segments.push(segment);
  }
  return { anchor, parentCount, segments, isUnanchored, hasTrailingSlash: specifier.endsWith("/") };
}

const GLOB_SYNTAX = /[*?[\\]/;
const unescapeGlob = (glob: string): string => glob.replace(/\\(.)/gs, "$1");

/** Returns the unescaped `segment`, or undefined if it contains a wildcard. */
export function getLiteralName(segment: string): string | undefined {
  if (!GLOB_SYNTAX.test(segment)) return segment;
  return /[*?[]/.test(segment.replace(/\\./gs, "")) ? undefined : unescapeGlob(segment);
}

/** Returns substrings that every matching path contains after a trailing slash is appended. */
export function getRequiredSubstrings(segments: readonly string[]): string[] {
  const glob = `/${segments.join("/")}/`;
  return GLOB_SYNTAX.test(glob) ? glob.split(/\\.|\[[^/]*|[*?]+/s) : [glob];
}

const GITIGNORE_OPTIONS = {
  dot: true,
  nobrace: true,
  noextglob: true,
  nonegate: true,
  strictSlashes: true,
  fastpaths: false,
};
/** micromatch backtracks on several stars, and differs from git on brackets, backslashes and regex syntax. */
const MICROMATCH_COMPATIBLE = /^[\p{L}\p{N} .,_~#%=?-]*\*?[\p{L}\p{N} .,_~#%=?-]*$/u;

export type NamePredicate = (name: string) => boolean;

export function createNamePredicate(segment: string, ignoreCase: boolean): NamePredicate {
  const literal = getLiteralName(segment);
  if (literal !== undefined) return (name) => name === literal;
  if (segment.length < 256 && MICROMATCH_COMPATIBLE.test(segment)) {
    const expression = new RegExp(micromatch.makeRe(segment, GITIGNORE_OPTIONS), "su");
    return (name) => expression.test(name);
  }
  const matches = createWildcardMatcher(segment, { ignoreCase });
  // Also compare literally, because users rarely escape route directories such as `[id]`.
  return (name) => name === segment || matches(name);
}

/** One predicate per segment; `undefined` represents `**`. */
export type SegmentPredicates = readonly (NamePredicate | undefined)[];

/** Whether `predicates` match all of `names` from index `start`. Backtracks only to the most recent `**`. */
export function matchesNames(predicates: SegmentPredicates, names: readonly string[], start: number): boolean {
  let index = 0;
  let position = start;
  let resumeIndex = -1;
  let resumePosition = 0;
  while (position < names.length) {
    const predicate = predicates[index];
    if (index < predicates.length && !predicate) {
      resumeIndex = ++index;
      resumePosition = position;
    } else if (predicate?.(names[position] ?? "")) {
      index++;
      position++;
    } else if (resumeIndex < 0) {
      return false;
    } else {
      index = resumeIndex;
      position = ++resumePosition;
    }
  }
  while (index < predicates.length && !predicates[index]) index++;
  return index === predicates.length;
}

/** Whether `names` from index `start` could be the leading segments of a match. */
export function isPossibleMatchPrefix(
  predicates: SegmentPredicates,
  names: readonly string[],
  start: number,
  followsGlobstar = true,
): boolean {
  for (let position = start; position < names.length; position++) {
    const predicate = predicates[position - start];
    if (!predicate) return followsGlobstar;
    if (!predicate(names[position] ?? "")) return false;
  }
  return true;
}
