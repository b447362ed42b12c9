// The `--exclude` filters of archivers and copy programs. An unsupported pattern excludes nothing.
import type { Argument } from "../../effects/invocation.ts";
import type { WalkOptions } from "../../files/walk-options.ts";
import { mayBeFlagValue } from "../parse.ts";
import type { ParsedFlag } from "../parsed-arguments.ts";
import type { ProgramCall } from "../program-call.ts";
import {
  createDefiniteMatcher,
  createLazyWildcardMatcher,
  type EntryMatcher,
  getGlobText,
  MAX_FILTER_COUNT,
} from "./globs.ts";

type WalkFilter = Pick<WalkOptions, "shouldSelect" | "shouldEnter">;

/** Limits operand count times flag count, because filters are created per operand. */
const MAX_OPERAND_FILTER_PAIRS = 4096;

/** Returns the known glob values of `flags`, omitting a flag that may be the value of an unlisted flag. */
export function getFlagPatterns(call: ProgramCall, flags: ParsedFlag[]): string[] {
  if (call.parsed.possibleFlagWords.length > 0 || call.operands.length * flags.length > MAX_OPERAND_FILTER_PAIRS)
    return [];
  const unambiguousFlags = flags.slice(0, MAX_FILTER_COUNT).filter(({ start }) => !mayBeFlagValue(call.parsed, start));
  return unambiguousFlags.flatMap(({ values }) => getGlobText(values[0]) ?? []);
}

function createExclusionFilter(matchers: EntryMatcher[], directoryMatchers: EntryMatcher[] = []): WalkFilter {
  if (matchers.length + directoryMatchers.length === 0) return {};
  const matchesAny = (list: EntryMatcher[], name: string, path: string) => list.some((matches) => matches(name, path));
  const shouldEnter: EntryMatcher = (name, path) =>
    !matchesAny(matchers, name, path) && !matchesAny(directoryMatchers, name, path);
  return {
    shouldEnter,
    shouldSelect: (name, path, type) =>
      type === "directory" ? shouldEnter(name, path) : !matchesAny(matchers, name, path),
  };
}

/** Matches `pattern` against `prefix + path + suffix`. `*` also matches slashes. */
function createFullPathMatcher(pattern: string, prefix: string, suffix = ""): EntryMatcher {
  const matches = createLazyWildcardMatcher(pattern);
  return (_, path) => matches(prefix + path + suffix) === true;
}

function createNameMatcher(pattern: string): EntryMatcher {
  const matches = createLazyWildcardMatcher(pattern);
  return (name) => matches(name) === true;
}

const ensureTrailingSlash = ({ text }: Argument): string => text.replace(/\/?$/, "/");

/** For `diff -x`. */
export function createNameExclusionFilter(patterns: string[]): WalkFilter {
  return createExclusionFilter(patterns.map(createNameMatcher));
}

/** tar matches a pattern against a member's full name, and against the suffix after each slash in it. */
export function createTarFilter(patterns: string[], root: Argument): WalkFilter {
  const prefix = root.kind === "known" ? ensureTrailingSlash(root) : undefined;
  return createExclusionFilter(
    patterns.flatMap((pattern) => {
      if (!pattern.includes("/") || prefix === undefined) return createNameMatcher(pattern);
      return [createFullPathMatcher(pattern, prefix), createFullPathMatcher(`*/${pattern}`, prefix)];
    }),
  );
}

/** For `zip` and `aws s3`: a pattern must match the full path, so it excludes a directory only if it ends in `*`. */
export function createFullPathFilter(patterns: string[], prefix = ""): WalkFilter {
  const simplePatterns = patterns.filter((pattern) => !/[[\\]/.test(pattern));
  const fileMatchers = simplePatterns.map((pattern) => createFullPathMatcher(pattern, prefix));
  const directoryMatchers = simplePatterns
    .filter((pattern) => pattern.endsWith("*"))
    .map((pattern) => createFullPathMatcher(pattern, prefix, "/"));
  const { shouldEnter } = createExclusionFilter(directoryMatchers);
  const { shouldSelect } = createExclusionFilter(fileMatchers, directoryMatchers);
  return shouldSelect ? { shouldEnter, shouldSelect } : {};
}

export function createZipFilter(patterns: string[], root: Argument): WalkFilter {
  const toMemberPath = (text: string) => text.replace(/^(?:\.\/)+/, "");
  if (root.kind !== "known" || /^\/|\.\.|\/\/|[^.]\/\.(?:\/|$)/.test(root.text)) return {};
  return createFullPathFilter(patterns.map(toMemberPath), toMemberPath(ensureTrailingSlash(root)));
}

/**
 * rsync applies the first matching rule, so only exclusions before the first `--include` are returned. `!` clears the
 * preceding rules.
 */
export function getRsyncExcludePatterns(call: ProgramCall): string[] {
  const rules = call.getFlags("--exclude", "--include");
  const hasOnlySimpleRules = rules.every(({ values }) => /^(?!!$|[+-] )/.test(getGlobText(values[0]) ?? "!"));
  if (!hasOnlySimpleRules || call.hasFlag("--filter", "-F", "--exclude-from", "--include-from", "--files-from"))
    return [];
  const firstIncludeIndex = rules.findIndex(({ name }) => name === "--include");
  return getFlagPatterns(call, firstIncludeIndex < 0 ? rules : rules.slice(0, firstIncludeIndex)).filter(
    (pattern) => !/[{}]|\*\*\*/.test(pattern),
  );
}

/**
 * A leading slash anchors a pattern to the transfer root, which is the walk's root only if `isTransferRoot` is true.
 */
export function createRsyncFilter(patterns: string[], { isTransferRoot }: { isTransferRoot: boolean }): WalkFilter {
  const createMatcher = (pattern: string): EntryMatcher => {
    const glob = pattern.replace(/\/$/, "");
    return createDefiniteMatcher(glob.indexOf("/") > 0 ? `**/${glob}` : glob, false, isTransferRoot);
  };
  const hasTrailingSlash = (pattern: string) => pattern.endsWith("/");
  return createExclusionFilter(
    patterns.filter((pattern) => !hasTrailingSlash(pattern)).map(createMatcher),
    patterns.filter(hasTrailingSlash).map(createMatcher),
  );
}
