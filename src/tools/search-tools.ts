// Determines the paths that the Glob and Grep tools access.
import micromatch from "micromatch";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import type { WalkOptions } from "../files/walk-options.ts";
import { describeLiteralCommand } from "../programs/describe.ts";

const MAX_PATTERN_LENGTH = 2048;
const MAX_ALTERNATIVES = 1000;
/** Matches a `..` segment, or an absolute path as an alternative of `@(a|b)`. */
const PATH_TRAVERSAL = /(?:^|[/(|])\.\.(?:$|[/)|])|[(|][/~]/;

/**
 * Returns the base directories of `pattern` relative to `path`. A base is UNKNOWN_TEXT if the rest of the pattern can
 * traverse out of it.
 */
export function getGlobBaseDirectories(path: string, pattern: string): string[] {
  const directories = expandBraces(pattern)?.map((alternative) => {
    const wildcardIndex = alternative.search(/[*?[(\\]/);
    const literalPrefix = alternative.slice(
      0,
      alternative.lastIndexOf("/", wildcardIndex < 0 ? Infinity : wildcardIndex) + 1,
    );
    if (PATH_TRAVERSAL.test(alternative.slice(literalPrefix.length).replaceAll("\\", ""))) return UNKNOWN_TEXT;
    return /^[/~]/.test(literalPrefix) ? literalPrefix : `${path}/${literalPrefix}`;
  });
  return directories ? [...new Set(directories)] : [UNKNOWN_TEXT];
}

function expandBraces(pattern: string): string[] | undefined {
  if (!pattern.includes("{")) return [pattern];
  const maxAlternativeCount = pattern.split("{").reduce((product, group) => product * group.split(",").length, 1);
  if (pattern.length > MAX_PATTERN_LENGTH || maxAlternativeCount > MAX_ALTERNATIVES) return undefined;
  // A numeric range cannot span path segments, so `*` approximates it.
  const withoutRanges = pattern.replace(/\{\d+\.\.\d+\}/g, "*");
  return /\{[^{}]*\.\.[^{}]*\}/.test(withoutRanges) ? undefined : micromatch.braces(withoutRanges, { expand: true });
}

/** Search tools run ripgrep with hidden files included. */
export function createSearchWalk({
  glob,
  type,
  searchesIgnored,
  startsAtCwd,
}: {
  glob?: string | undefined;
  type?: string | undefined;
  searchesIgnored: boolean;
  /** The search starts at the working directory, to which globs containing a slash are anchored. */
  startsAtCwd: boolean;
}): WalkOptions {
  // Some tools split a list of globs at spaces and commas, and some do not.
  const pieces = glob?.slice(0, MAX_PATTERN_LENGTH).match(/(?:\{[^{}]*\}|[^\s,])+/g) ?? [];
  const isAmbiguous =
    glob !== undefined &&
    (glob.length > MAX_PATTERN_LENGTH || glob.includes(UNKNOWN_TEXT) || (pieces.length > 1 && glob.includes("!")));
  if (isAmbiguous) return {};
  const globs = [...new Set([...(glob ? [glob] : []), ...pieces]), "!.git"].map(
    (globPattern) => `--glob=${globPattern}`,
  );
  const words = [
    "rg",
    "--hidden",
    ...globs,
    ...(type ? [`--type=${type}`] : []),
    ...(searchesIgnored ? ["--no-ignore"] : []),
    "pattern",
    startsAtCwd ? "." : "elsewhere",
  ];
  return describeLiteralCommand(words).files[0]?.walk ?? {};
}
