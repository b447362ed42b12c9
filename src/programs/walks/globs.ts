// Glob filters for directory walks. An unsupported filter must select more entries, never fewer, so each matcher states
// whether it over- or under-approximates.
import type { Argument } from "../../effects/invocation.ts";
import { createLocaleIndependentMatcher } from "../../text/wildcard.ts";

export type EntryMatcher = (name: string, path: string) => boolean;

/** Every filter is applied to every entry of a walk, so the count and length of filters are bounded. */
export const MAX_FILTER_COUNT = 64;
const MAX_GLOB_LENGTH = 256;

export function getGlobText(word: Argument | undefined): string | undefined {
  return word?.kind === "known" && word.text.length <= MAX_GLOB_LENGTH ? word.text : undefined;
}

/**
 * Compiles `pattern` on first use, because most walks never run. The matcher returns `undefined` if the result is
 * indeterminate.
 */
export function createLazyWildcardMatcher(pattern: string, ignoreCase = false): (text: string) => boolean | undefined {
  let matches: ((text: string) => boolean | undefined) | undefined;
  return (text) => (matches ??= createLocaleIndependentMatcher(pattern, ignoreCase))(text);
}

/**
 * Expands `*.{ts,js}` to two globs. Returns `undefined` for syntax on which programs disagree, or for more
 * than `MAX_FILTER_COUNT` results.
 */
function expandBraces(glob: string): string[] | undefined {
  if (/\\|\[[^\]]*[[{},/]|\s$|^#/.test(glob)) return undefined;
  let globs = [""];
  for (const [index, fragment] of glob.split(/\{([^{}]*)\}/).entries()) {
    const choices = index % 2 === 0 ? [fragment] : fragment.split(",");
    if (/[{}]/.test(fragment) || (index % 2 === 1 && choices.includes(""))) return undefined;
    if (globs.length * choices.length > MAX_FILTER_COUNT) return undefined;
    globs = globs.flatMap((start) => choices.map((choice) => start + choice));
  }
  return globs;
}

/**
 * A glob with several segments that all programs interpret the same way. For other globs, only the last segment is
 * compared.
 */
const ANCHORED_GLOB = /^\/?(?!\.{1,2}\/)[^/[]+(?:\/[^/[]+)+$/;

/**
 * Over-approximates a gitignore-style `glob`: true for every matching entry, and possibly others. A glob with a slash
 * is relative to the working directory, so unless `isRootCwd` is true, only its last segment is compared.
 */
export function createPossibleMatcher(glob: string, ignoreCase: boolean, isRootCwd = false): EntryMatcher {
  const matchers = expandBraces(glob)?.map((expandedGlob): EntryMatcher => {
    if (isRootCwd && ANCHORED_GLOB.test(expandedGlob) && !/[^/]\*\*|\*\*[^/]|\{.*(?:\/|\*\*)/.test(glob)) {
      const matches = createSegmentMatcher(expandedGlob.replace(/^\//, ""), ignoreCase, true);
      return (_, path) => matches(path);
    }
    const matches = createLazyWildcardMatcher(expandedGlob.split("/").findLast(Boolean) ?? "*", ignoreCase);
    return (name) => matches(name) !== false;
  });
  return matchers ? (name, path) => matchers.some((matches) => matches(name, path)) : () => true;
}

function createSegmentMatcher(
  glob: string,
  ignoreCase: boolean,
  indeterminateResult = false,
): (path: string) => boolean {
  // A trailing `**` needs at least one segment.
  const segments = glob.replace(/\/\*\*$/, "/*/**").split("/");
  const matchers = segments.map((segment) =>
    segment === "**" ? undefined : createLazyWildcardMatcher(segment, ignoreCase),
  );
  return (path) => {
    const names = path.split("/");
    let segmentIndexes = [0];
    for (const matches of matchers) {
      const [first] = segmentIndexes;
      if (first === undefined) return false;
      segmentIndexes = matches
        ? segmentIndexes
            .filter((index) => index < names.length && (matches(names[index] ?? "") ?? indeterminateResult))
            .map((index) => index + 1)
        : Array.from({ length: names.length - first + 1 }, (_, step) => first + step);
    }
    return segmentIndexes.includes(names.length);
  };
}

/**
 * Under-approximates a gitignore-style `glob`: true only for matching entries. A glob with a slash is relative to the
 * working directory, so it applies only if `isRootCwd` is true.
 */
export function createDefiniteMatcher(glob: string, ignoreCase: boolean, isRootCwd: boolean): EntryMatcher {
  const matchers = (expandBraces(glob) ?? []).flatMap((expandedGlob): ((name: string, path: string) => unknown)[] => {
    if (!expandedGlob.includes("/")) return [createLazyWildcardMatcher(expandedGlob, ignoreCase)];
    if (!isRootCwd && !expandedGlob.startsWith("**/")) return [];
    const matches = createSegmentMatcher(expandedGlob.replace(/^\//, ""), ignoreCase);
    return [(_, path) => matches(path)];
  });
  return (name, path) => matchers.some((matches) => matches(name, path));
}
