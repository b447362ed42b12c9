// Determines which files the arguments of `git stash` and `git clean` select.
import type { RunEffect } from "../../../../effects/effects.ts";
import { UNKNOWN_TEXT } from "../../../../effects/invocation.ts";
import { hasFlag, hasWord } from "../../../../effects/run-arguments.ts";
import { createWildcardMatcher } from "../../../../text/wildcard.ts";

/** An empty result selects every file. The operands of `git stash save` are a message. */
export function getStashPathspecs(run: RunEffect): string[] {
  return hasWord(run, /^save$/) || hasFlag(run, "--pathspec-from-file") ? [] : run.invocation.canonical.operands;
}

/** Matches the entries that `git clean -e` keeps. It under-approximates: a pattern such as `a/b` is ignored. */
export function createCleanExclusionMatcher(run: RunEffect): (name: string, isDirectory: boolean) => boolean {
  const patterns = run.invocation.canonical.flags.flatMap(({ name, value = "" }) => (name === "-e" ? value : []));
  // With `-X`, the patterns select more files. A negated pattern cancels an earlier pattern.
  const mayRemoveMore =
    hasFlag(run, "-X") || patterns.some((pattern) => pattern.startsWith("!") || pattern.startsWith(UNKNOWN_TEXT));
  const exclusions = (mayRemoveMore ? [] : patterns)
    .filter((pattern) => /^[\w.*@+-]{1,255}\/?$/.test(pattern))
    .map((pattern) => ({
      matches: createWildcardMatcher(pattern.replace("/", "")),
      needsDirectory: pattern.endsWith("/"),
    }));
  return (name, isDirectory) =>
    exclusions.some(({ matches, needsDirectory }) => (isDirectory || !needsDirectory) && matches(name));
}
