// In an allow rule, a wildcard in a path operand matches only within that operand, and only paths in its directory.
import type { RunEffect } from "../effects/effects.ts";
import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { type FileSystem, resolveEntryPath } from "../files/file-system.ts";
import { isWithin } from "../files/lexical-paths.ts";
import type { CommandPattern } from "../rules/command-pattern.ts";
import { createTextPattern, matchesText, WILDCARD } from "../rules/text-pattern.ts";
import { getArgumentTexts } from "../shell/path-effects.ts";

const PARENT_SEGMENT = /(?:^|\/)\.\.(?:\/|$)/;
const PATH_PREFIX = /^(?:\.{0,2}|~)\//;

function isPathWildcard(word: string): boolean {
  return word.includes(WILDCARD) && word.includes("/") && !word.includes("://") && !word.includes(" ");
}

function getDirectoryPrefix(ruleWord: string): string {
  return ruleWord.slice(0, ruleWord.lastIndexOf("/", ruleWord.indexOf(WILDCARD)) + 1);
}

function hasParentSegment(prefix: string, word: Argument): boolean {
  return getArgumentTexts(word).some(
    (text) => text.startsWith(prefix) && PARENT_SEGMENT.test(text.slice(prefix.length)),
  );
}

/**
 * Whether a symlink redirects a path operand out of the directory `prefix`. A final symlink is not resolved for a
 * removal, or for a read by a `needsRule` command, because scripts in `node_modules/.bin/` are symlinks.
 */
function escapesThroughSymlink(prefix: string, { invocation, location }: RunEffect, fileSystem: FileSystem): boolean {
  return invocation.files.some(({ access, path }) => {
    const followsSymlink = access === "write" || (access !== "remove" && invocation.category !== "needsRule");
    const escapesDirectory = (text: string, cwd: string) => {
      const realPath = followsSymlink ? fileSystem.resolveRealPath(text, cwd) : resolveEntryPath(text, cwd, fileSystem);
      return !isWithin(realPath, fileSystem.resolveRealPath(prefix, cwd));
    };
    return getArgumentTexts(path).some(
      (text) =>
        text.startsWith(prefix) &&
        !text.includes(UNKNOWN_TEXT) &&
        location?.directories.some((cwd) => escapesDirectory(text, cwd)),
    );
  });
}

/** Whether no path wildcard matches extra operands or a path outside its directory. `pattern` must match `run`. */
export function areWildcardsConfinedToOperands(
  pattern: CommandPattern,
  run: RunEffect,
  fileSystem: FileSystem,
): boolean {
  if (pattern.pieces.length === 1) return true;
  const { words, invocation } = run;
  const pathWildcards = pattern.words.filter(isPathWildcard);
  const escapesDirectory = (prefix: string) =>
    words.some((word) => hasParentSegment(prefix, word)) ||
    (prefix !== "" && escapesThroughSymlink(prefix, run, fileSystem));
  if (pathWildcards.map(getDirectoryPrefix).some(escapesDirectory)) return false;
  // `Bash(./scripts/*)` names programs, which take any arguments.
  const operandWildcards = pathWildcards.filter((ruleWord) => ruleWord !== pattern.words[0]);
  if (operandWildcards.length === 0 || pattern.allowsTrailingWords) return true;
  // A bare wildcard after the path matches further operands; a bare wildcard before the path matches flags.
  if (pattern.words.indexOf(WILDCARD, pattern.words.indexOf(operandWildcards[0] ?? "")) >= 0) return true;
  const wordPatterns = pattern.words.filter((word) => word !== WILDCARD).map((word) => createTextPattern(word));
  const filePaths = new Set(invocation.files.map(({ path }) => path));
  const namesPaths = operandWildcards.some((ruleWord) => PATH_PREFIX.test(ruleWord));
  const isPathOperand = (word: Argument, index: number) =>
    filePaths.has(word) ||
    (index > 0 && namesPaths && filePaths.size === 0 && invocation.canonical.operands.includes(word.text));
  return words.every(
    (word, index) =>
      wordPatterns.some((wordPattern) => matchesText(wordPattern, word.text)) || !isPathOperand(word, index),
  );
}
