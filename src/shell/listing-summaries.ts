// A read-only program that receives more than MAX_PATHS paths is analyzed as a recursive read of their directory.
import type { Argument, FileUse } from "../effects/invocation.ts";
import { hasWildcard, toGlobWalk } from "../files/glob.ts";
import { createKnownArgument } from "../programs/argument.ts";
import { describeCommand } from "../programs/describe.ts";
import type { AnalysisPass } from "./analysis-pass.ts";
import type { ListingSummary } from "./listings.ts";
import type { Location } from "./location.ts";

/** Attaches `summary` to the `words` that replace a whole `placeholder` in `templateWords`, or are appended to them. */
export function attachSummary(
  words: readonly Argument[],
  templateWords: readonly Argument[],
  placeholder: string | undefined,
  summary: ListingSummary | undefined,
  pass: AnalysisPass,
): void {
  for (const [index, word] of summary ? words.entries() : []) {
    const templateWord = templateWords[index];
    if (!templateWord || (templateWord.kind === "known" && templateWord.text === placeholder))
      pass.listings.attachSummary(word, summary);
  }
}

/** Summarizes the matches of a glob that has wildcards only in its last segment. */
export function summarizeGlob(pattern: string, location: Location, pass: AnalysisPass): ListingSummary | undefined {
  const glob = hasWildcard(pattern.slice(0, pattern.lastIndexOf("/") + 1)) ? undefined : toGlobWalk(pattern);
  if (!glob) return undefined;
  const roots = glob.root === "" ? [] : [createKnownArgument(glob.root)];
  const walk = { ...glob.walk, followsSymlinks: false };
  return pass.listings.getResult({ roots, walk, separator: "nul" }, `\0${pattern}`, location, pass.writeLog)?.summary;
}

/**
 * Returns `words` with each summarized argument replaced by the summary's sample paths, and recursive file uses for the
 * remaining paths. Returns undefined unless the program only reads or lists each path unmodified.
 */
export function substituteSummaries(
  words: readonly Argument[],
  { directories, isKnown }: Location,
  pass: AnalysisPass,
): { words: Argument[]; files: FileUse[] } | undefined {
  const summaries = new Map<Argument, ListingSummary>();
  const substitutedWords = words.map((word): Argument => {
    const summary = pass.listings.summaries?.get(word);
    if (!summary || !isKnown || directories.join("\0") !== summary.directories.join("\0")) return word;
    if (summary.paths.some((path) => path.startsWith("-"))) return word;
    const argument: Argument = {
      kind: "paths",
      text: word.text,
      paths: [...summary.paths],
      count: "any",
      span: word.span,
    };
    summaries.set(argument, summary);
    return argument;
  });
  if (summaries.size === 0 || words[0]?.kind !== "known") return undefined;
  const invocation = describeCommand(substitutedWords);
  const { category, nested, repository, files } = invocation;
  const hasDerivedPath = files.some(({ path }) => path.kind === "paths" && !substitutedWords.includes(path));
  if (category !== "readOnly" || nested.length + invocation.directories.length > 0 || repository || hasDerivedPath)
    return undefined;
  const omittedFiles = files.flatMap(({ access, path, printsNoContent }) => {
    const { roots = [], walk } = summaries.get(path) ?? {};
    return roots.map((root): FileUse => ({ access, path: createKnownArgument(root, path), printsNoContent, walk }));
  });
  return omittedFiles.length > 0 ? { words: substitutedWords, files: omittedFiles } : undefined;
}
