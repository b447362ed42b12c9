// Brace expansion for deny and ask path rules. gitignore syntax has no braces, but `*.{pem,key}` is meant to match each
// alternative.
import micromatch from "micromatch";
import { MAX_ALTERNATIVES } from "./limits.ts";

const ANY_RANGE = /(?<!\\)\{[^{},/]+\.\.[^{},/]+\}/g;
const RANGE = /\{(?:(-?\d{1,9})\.\.(-?\d{1,9})|([a-z])\.\.([a-z]))(?:\.\.([1-9]\d{0,8}))?\}/iy;

/** Returns the number of values in a range such as `{1..9}`, `{0..50..5}` or `{a..f}`, if one starts at `index`. */
function getRangeLength(text: string, index: number): number | undefined {
  RANGE.lastIndex = index;
  const [range, from, to, firstLetter, lastLetter, step = 1] = RANGE.exec(text) ?? [];
  if (range === undefined) return undefined;
  const distance =
    firstLetter && lastLetter ? lastLetter.charCodeAt(0) - firstLetter.charCodeAt(0) : Number(to) - Number(from);
  return 1 + Math.floor(Math.abs(distance) / Number(step));
}

/** Replaces invalid or oversized ranges with `*`, so that the restriction still applies. */
export function replaceUnexpandableRanges(specifier: string): string {
  const validatedSpecifier = specifier.replace(ANY_RANGE, (range) => (getRangeLength(range, 0) ? range : "*"));
  return countPatterns(validatedSpecifier) > MAX_ALTERNATIVES
    ? validatedSpecifier.replace(ANY_RANGE, "*")
    : validatedSpecifier;
}

/** Returns an upper bound on the number of patterns from `expandBraceAlternatives`. */
export function countAlternatives(specifier: string): number {
  if (!specifier.includes("{") || !specifier.includes("}")) return 0;
  const count = countPatterns(replaceUnexpandableRanges(specifier));
  return count > 1 || specifier.search(ANY_RANGE) >= 0 ? count : 0;
}

/** Returns 0 if a brace is unclosed. */
function countPatterns(specifier: string): number {
  const groupStack: { previousCount: number; currentCount: number }[] = [];
  let group = { previousCount: 0, currentCount: 1 };
  for (let index = 0; index < specifier.length; index++) {
    const character = specifier[index];
    if (character === "\\") index++;
    else if (character === "{") {
      groupStack.push(group);
      group = { previousCount: 0, currentCount: getRangeLength(specifier, index) ?? 1 };
    } else if (character === "," && groupStack.length > 0) {
      group.previousCount += group.currentCount;
      group.currentCount = 1;
    } else if (character === "}") {
      const parentGroup = groupStack.pop();
      if (parentGroup) parentGroup.currentCount *= group.previousCount + group.currentCount;
      group = parentGroup ?? group;
    }
  }
  return groupStack.length === 0 ? group.currentCount : 0;
}

export function expandBraceAlternatives(specifier: string): string[] {
  const count = countAlternatives(specifier);
  if (count === 0 || count > MAX_ALTERNATIVES) return [];
  // Escape quotes and dollar signs, because micromatch does not expand braces after them.
  const escaped = replaceUnexpandableRanges(specifier).replace(/\\.|(['"`$])/gs, (text, unescapedCharacter) =>
    unescapedCharacter ? `\\${text}` : text,
  );
  return micromatch.braces(escaped, { expand: true, keepEscaping: true });
}
