// Distinguishes git revisions from paths, and computes the files that a pathspec can match.
import { normalize } from "node:path/posix";
import { type Argument, type FileUse, UNKNOWN_TEXT } from "../../../../effects/invocation.ts";
import type { WalkOptions } from "../../../../files/walk-options.ts";
import { createKnownArgument, createUnknownArgument, CWD_ARGUMENT, getArgumentSuffix } from "../../../argument.ts";
import type { ProgramCall } from "../../../program-call.ts";
import { createLazyWildcardMatcher, getGlobText, MAX_FILTER_COUNT } from "../../../walks/globs.ts";

/** `HEAD`, a commit id, a range, or a name with a suffix such as `~2`, `^!` or `@{1}`. */
const REVISION = /^(?:(?:[A-Z]+_)?HEAD|@|[0-9a-f]{7,64})$|[^/.]\.\.\.?(?:[^/.]|$)|^\.\.\.?[^/.]|~\d+$|\^[\d!@]*$|@\{/;
/** A probable branch name: unlike a file name, it has no extension and no leading dot. */
const BRANCH_NAME = /^\w(?:[\w/-]|(?<=\d)\.(?=[\dx]))*$/;
const PATHSPEC_MAGIC = /^:(?:\([^)]*\)|[/!^]+:?)/;
const EXCLUDE_MAGIC = /^:(?:\([^)]*exclude|\/?[!^])/;
const TOP_MAGIC = /^:(?:\([^)]*top|\/)/;
const GLOB = /[*?[\\]/;

/**
 * Returns the offset of the path in `REV:path` or `:1:path`, or 0 if there is none. A colon inside `@{…}` is part of
 * the revision.
 */
function getPathOffset(text: string): number {
  if (!text.includes(":")) return 0;
  const stage = /^:[0-3]:/.exec(text);
  if (stage) return stage[0].length;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === "{") depth++;
    else if (text[index] === "}" && depth > 0) depth--;
    else if (text[index] === ":" && depth === 0) return index + 1;
  }
  return 0;
}

function stripPathspecMagic(pathspec: Argument): Argument | undefined {
  if (pathspec.kind === "paths") return pathspec;
  if (EXCLUDE_MAGIC.test(pathspec.text)) return undefined;
  const length = PATHSPEC_MAGIC.exec(pathspec.text)?.[0].length ?? Number(pathspec.text.startsWith(":"));
  if (length === pathspec.text.length) return CWD_ARGUMENT;
  return length > 0 ? getArgumentSuffix(pathspec, length) : pathspec;
}

/** Returns the path in each `REV:path` operand. */
export function getObjectPaths(call: ProgramCall): Argument[] {
  const paths: Argument[] = [];
  for (const word of call.operands.slice(0, call.parsed.doubleDashIndex)) {
    const offset = word.kind === "paths" || PATHSPEC_MAGIC.test(word.text) ? 0 : getPathOffset(word.text);
    if (offset > 0 && offset < word.text.length) paths.push(getArgumentSuffix(word, offset));
  }
  return paths;
}

/**
 * A fully unknown word that cannot be a flag is treated as a revision: it is the output of a command that prints a
 * commit id or a branch.
 */
function isRevision({ kind, text }: Argument): boolean {
  if (kind === "paths" || PATHSPEC_MAGIC.test(text)) return false;
  return text === UNKNOWN_TEXT || getPathOffset(text) > 0 || (REVISION.test(text) && !/^\.{0,2}\//.test(text));
}

/** Returns the operands that may be pathspecs, for a command that takes `[revision…] [--] [path…]`. */
export function getPathspecs(call: ProgramCall, operands = call.operands): Argument[] {
  const { doubleDashIndex } = call.parsed;
  if (doubleDashIndex !== undefined) return call.operands.slice(doubleDashIndex);
  return operands.filter((word) => !isRevision(word));
}

/**
 * Returns `pathspec` and its form without `*`: `*.env` and `.env*` also match `.env`, which may exist only in history.
 */
function addShortestMatch(pathspec: Argument): Argument[] {
  if (!pathspec.text.includes("*")) return [pathspec];
  const text = pathspec.text.replace(/\*\*\/|\*/g, "");
  const isFileName = pathspec.kind === "known" && text !== pathspec.text && /^(?!\/).*[^/.]$/s.test(text);
  return isFileName ? [pathspec, createKnownArgument(text, pathspec)] : [pathspec];
}

export function reportPathspecAccess(call: ProgramCall, access: FileUse["access"], words: Argument[]): void {
  if (words.length === 0) return;
  const ambiguousOperands = new Set(call.parsed.doubleDashIndex === undefined ? call.operands : []);
  for (const word of words) {
    const pathspec = stripPathspecMagic(word);
    for (const path of pathspec ? addShortestMatch(pathspec) : []) {
      const mayBeRevision = ambiguousOperands.has(path) && path.kind === "known" && BRANCH_NAME.test(path.text);
      call.files.push({ access, path, isRepositoryPath: true, mayBeRevision });
    }
  }
  if (access === "read") reportRecursiveReads(call, words.filter(isGlob), words);
}

function isGlob({ kind, text }: Argument): boolean {
  return kind === "known" && GLOB.test(text);
}

/**
 * Reports a read of the files that each of `words` matches, except those that an exclusion in `allPathspecs` matches.
 */
function reportRecursiveReads(
  call: ProgramCall,
  words: Argument[],
  allPathspecs: Argument[],
  includesIgnored = false,
): void {
  if (words.length === 0) return;
  const exclusions = allPathspecs.filter(isExclusion).slice(0, MAX_FILTER_COUNT);
  for (const word of words) {
    const pathspec = stripPathspecMagic(word);
    if (!pathspec) continue;
    const isRepositoryPath = TOP_MAGIC.test(word.text);
    const { root, walk } = resolvePathspecWalk(pathspec, isRepositoryPath ? [] : exclusions);
    const filters = { ...walk, skipsIgnored: !includesIgnored, includesTracked: true, skipsNestedRepositories: true };
    call.files.push({ access: "read", path: root, walk: filters, isRepositoryPath, printsNoContent: !isGlob(word) });
  }
}

/**
 * Reports a read of ignored files that are added to the index or a stash, because a later diff can print them without
 * naming them.
 */
export function reportIgnoredFileReads(call: ProgramCall, pathspecs = call.operands): void {
  const words = pathspecs.filter(({ kind }) => kind !== "unknown");
  for (const word of words) {
    const path = stripPathspecMagic(word);
    if (path && path.text !== "." && !isGlob(path))
      call.files.push({ access: "read", path, printsNoContent: true, isRepositoryPath: TOP_MAGIC.test(word.text) });
  }
  const includesAllFiles = call.hasFlag("--all") && pathspecs.every(isExclusion);
  reportRecursiveReads(call, includesAllFiles ? [createKnownArgument(":/")] : words, words, true);
}

export function markContentPrinted(call: ProgramCall): void {
  if (call.repository) call.repository.printsContent = true;
}

/**
 * Whether git uses the shell's working directory and repository, so that the paths it prints are valid in the shell.
 */
export function usesShellCwd(call: ProgramCall): boolean {
  return call.parsed.flags.every(
    ({ subcommandDepth, name }) => subcommandDepth > 0 || name === "-P" || name === "--no-optional-locks",
  );
}

/** Over-approximates `pattern` for any pathspec magic: `*` matches slashes, and `**` may match zero directories. */
export function createPathspecMatcher(pattern: Argument): (path: string) => boolean {
  const glob = getGlobText(pattern)?.replace(/\*\*\//g, "*");
  if (glob === undefined) return () => true;
  const matchers = [createLazyWildcardMatcher(glob), createLazyWildcardMatcher(glob, true)];
  return (path) =>
    `${path}/`.startsWith(pattern.text.replace(/\/?$/, "/")) || matchers.some((matches) => matches(path) !== false);
}

/**
 * Creates a matcher that is true only for paths that a simple exclusion (`:!dist`, `:(exclude)*lock*`) definitely
 * matches. A directory path must end in a slash.
 */
export function createExclusionMatcher(pathspec: Argument): (path: string) => boolean {
  const pattern = /^:(?:[!^]|\(exclude\))([^[\\/:][^[\\]*)$/.exec(pathspec.text)?.[1];
  if (pathspec.kind !== "known" || !pattern) return () => false;
  if (!GLOB.test(pattern)) return (path) => path === pattern || path.startsWith(pattern.replace(/\/?$/, "/"));
  const matches = pattern.includes("?") ? undefined : createLazyWildcardMatcher(pattern);
  return (path) => matches?.(path) === true;
}

/** Returns the directory that contains all matches of `pathspec`, and the walk options that select them. */
export function resolvePathspecWalk(pathspec: Argument, exclusions: Argument[]): { root: Argument; walk: WalkOptions } {
  const shouldEnter = (name: string) => name !== ".git";
  // Other pathspec magic can be relative to the repository root, which is unknown here.
  if (pathspec.text.startsWith(":")) return { root: createUnknownArgument(pathspec), walk: { shouldEnter } };
  const text = isGlob(pathspec) ? normalize(pathspec.text) : undefined;
  const globIndex = text?.search(GLOB) ?? -1;
  const directory = text?.slice(0, globIndex < 0 ? undefined : text.lastIndexOf("/", globIndex) + 1);
  const root = directory === undefined ? pathspec : createKnownArgument(directory || ".", pathspec);
  const matches =
    text && globIndex >= 0 ? createPathspecMatcher(createKnownArgument(text.slice(directory?.length))) : () => true;
  const rootPrefix = root.text === "." ? "" : `${root.text.replace(/\/$/, "")}/`;
  const exclusionMatchers = exclusions.map(createExclusionMatcher);
  const shouldSelect: WalkOptions["shouldSelect"] = (_name, path, type) =>
    (type === "directory" || matches(path)) &&
    !(
      root.kind === "known" &&
      exclusionMatchers.some((isExcluded) => isExcluded(rootPrefix + path + (type === "directory" ? "/" : "")))
    );
  return { root, walk: { shouldEnter, shouldSelect } };
}

export function isExclusion({ text }: Argument): boolean {
  return EXCLUDE_MAGIC.test(text);
}
