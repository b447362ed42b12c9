// Effect types. Every tool call is converted to effects before any rule is evaluated.
import type { Span } from "../../protocol/decision.ts";
import type { FileSystem } from "../files/file-system.ts";
import type { WalkOptions } from "../files/walk-options.ts";
import type { CommandPosition } from "./command-position.ts";
import type { Argument, Invocation } from "./invocation.ts";

/** An entry of `scripts` in the package.json at the real path `file`. */
export interface PackageScript {
  name: string;
  file: string;
}

interface BaseEffect {
  span?: Span | undefined;
  /** Subject to deny rules, ask rules and guards, but needs no approval itself. */
  isRestrictionOnly?: boolean | undefined;
  /** The package script whose body has this effect, which is then restriction-only. */
  packageScript?: PackageScript | undefined;
}

/** The invocation of the tool itself. It is restriction-only if other effects fully describe the call. */
export interface ToolEffect extends BaseEffect {
  kind: "tool";
  /** A subagent type or a skill name. */
  subject?: string | undefined;
}

export interface RunEffect extends BaseEffect {
  kind: "run";
  words: Argument[];
  /** The words joined by spaces. */
  text: string;
  /** The command's `NAME=value` assignments, including those of its wrappers. */
  environment: Argument[];
  invocation: Invocation;
  /**
   * The command that starts this command.
   * `isCommandRunner`: the parent takes a command as its arguments, like `uv run`.
   */
  parent?: { command: RunEffect; isCommandRunner: boolean } | undefined;
  position?: CommandPosition | undefined;
  /** The preceding `run` effect of the same call. */
  previous?: RunEffect | undefined;
  /** Stdin is a pipe, file or here-document, which a rule matching `words` does not constrain. */
  hasRedirectedStdin: boolean;
  /** The files, existing or not, on which the read-only classification depends, such as a git config or `.npmrc`. */
  consultedConfigFiles?: string[] | undefined;
  /** The possible working directories, after flags such as `git -C`. */
  location?: { directories: readonly string[]; isKnown: boolean; isTemporary?: boolean } | undefined;
  /** The possible working directories; set only for git. */
  gitWorkingDirectories?: readonly string[] | undefined;
}

export interface ResolvedPath {
  /** Absolute and normalised, before symlink resolution. */
  lexicalPath: string;
  realPath: string;
  /**
   * `guessed`: the working directory is unknown, or the call changes symlinks.
   * `unknown`: part of the path is unknown.
   */
  certainty: "certain" | "guessed" | "unknown";
}

export interface PathEffect extends BaseEffect, ResolvedPath {
  kind: "read" | "write";
  /** `list` reads names and metadata only; `enter` is `cd`. */
  access: "read" | "list" | "enter" | "write" | "remove";
  /** The command that has this path as an operand; undefined for a redirection. */
  command?: RunEffect | undefined;
  walk?: WalkOptions | undefined;
  /** The write may create or remove a directory or symlink at the path. */
  mayReplaceDirectory?: boolean | undefined;
  /** The path denotes a directory, even if it does not exist yet. */
  isDirectory?: boolean | undefined;
  /** A read that prints no content, or a listing of the entry itself without its children. */
  printsNoContent?: boolean | undefined;
  /** A redirection with `>`, which discards the file's content. */
  truncatesFile?: boolean | undefined;
  /** The path is unknown, but within `$TMPDIR` or the result of `mktemp`. */
  isTemporaryPath?: boolean | undefined;
  /** The source directory of a recursive copy or move. */
  copiedFrom?: string | undefined;
  /** The effect removes all entries of a directory. */
  removesAllEntries?: boolean | undefined;
  /**
   * Set if the call does not name the path: a `listing` is that of `find | xargs`, and a `traversal` that of a
   * recursive command or of git.
   */
  discoveredBy?: "listing" | "traversal" | undefined;
  /** How to exclude the file. Set if git changes it, or prints it (possibly from a commit), without naming it. */
  gitExclusionAdvice?: string | undefined;
  /** git may print an earlier version of the file, which contains a credential. */
  hasSecretInGitHistory?: boolean;
  /** The path comes from `${x:-default}`. It is restriction-only, but soft guards also apply. */
  isFromParameterDefault?: boolean | undefined;
}

export interface FetchEffect extends BaseEffect {
  kind: "fetch";
  host: string;
  command?: RunEffect | undefined;
}

/** The entries that `walk` selects below the real path `root`. Without `walk`, all paths below `root`. */
export interface SkippedPaths {
  root: string;
  walk?: WalkOptions;
}

export interface UnknownProgram {
  arguments: Argument[];
  /** The program that the variable conventionally names: `python` for an inherited `$PYTHON`. */
  conventionalName: string | undefined;
  position: CommandPosition | undefined;
}

export interface OpaqueEffect extends BaseEffect {
  kind: "opaque";
  /** A clause for the reason message, such as "it uses arithmetic". */
  reason: string;
  /** The call may run commands that no other effect represents. */
  mayRunUnanalyzedCode?: boolean | undefined;
  /** The call is too large or too complex to analyze completely. */
  exceedsLimit?: boolean | undefined;
  /** Paths that were too numerous to enumerate. */
  skippedPaths?: readonly SkippedPaths[] | undefined;
  /** With `mayRunUnanalyzedCode`: a command whose arguments are known, but not its program. */
  unknownProgram?: UnknownProgram | undefined;
  /**
   * The word of `command` that caused this effect. An allow rule that contains the word literally covers the effect.
   */
  cause?: Argument | undefined;
  command?: RunEffect | undefined;
  /** Any allow rule for `command` covers the effect. */
  isCoveredByCommandRule?: boolean | undefined;
  /** What the effect may access: a file matched by a deny or ask rule, or a secret. */
  possibleRestriction?: "deny" | "ask" | "secret" | undefined;
  /** With `possibleRestriction`: a sentence that says how to get output that can be checked. */
  advice?: string | undefined;
  isTampering?: boolean | undefined;
}

export type Effect = ToolEffect | RunEffect | PathEffect | FetchEffect | OpaqueEffect;

export function isPathEffect(effect: Effect): effect is PathEffect {
  return effect.kind === "read" || effect.kind === "write";
}

/** Whether the path is a directory or, if it does not exist, is used as one. */
export function refersToDirectory(
  { realPath, access, walk, isDirectory }: PathEffect,
  fileSystem: FileSystem,
): boolean {
  const type = fileSystem.getType(realPath);
  if (type !== undefined) return type === "directory";
  return (
    isDirectory === true ||
    access === "enter" ||
    ((access === "list" || walk !== undefined) && !/\w\.\w+$/.test(realPath))
  );
}

export function matchesEitherPath(
  { lexicalPath, realPath }: ResolvedPath,
  predicate: (path: string) => boolean,
): boolean {
  return predicate(realPath) || (lexicalPath !== realPath && predicate(lexicalPath));
}

/** Optional fields are present from the start: V8 reads objects that share one shape faster. */
export function createPathEffect(access: PathEffect["access"], resolvedPath: ResolvedPath, span?: Span): PathEffect {
  return {
    kind: access === "write" || access === "remove" ? "write" : "read",
    access,
    lexicalPath: resolvedPath.lexicalPath,
    realPath: resolvedPath.realPath,
    certainty: resolvedPath.certainty,
    span,
    isRestrictionOnly: undefined,
    packageScript: undefined,
    command: undefined,
    walk: undefined,
    mayReplaceDirectory: undefined,
    isDirectory: undefined,
    printsNoContent: undefined,
    truncatesFile: undefined,
    isTemporaryPath: undefined,
    copiedFrom: undefined,
    removesAllEntries: undefined,
    discoveredBy: undefined,
    gitExclusionAdvice: undefined,
    isFromParameterDefault: undefined,
  };
}

export function createOpaqueEffect(reason: string, span?: Span): OpaqueEffect {
  return {
    kind: "opaque",
    reason,
    span,
    isRestrictionOnly: undefined,
    packageScript: undefined,
    mayRunUnanalyzedCode: undefined,
    exceedsLimit: undefined,
    skippedPaths: undefined,
    unknownProgram: undefined,
    cause: undefined,
    command: undefined,
    isCoveredByCommandRule: undefined,
    possibleRestriction: undefined,
    advice: undefined,
    isTampering: undefined,
  };
}

/** Returns the hostname of `url`. A URL without a scheme is parsed as HTTP, as curl does. */
export function getUrlHost(url: string): string | undefined {
  const absoluteUrl = /^[a-z][a-z\d+.-]*:\/\//i.test(url.trim()) ? url : `http://${url.replace(/^https?:/i, "")}`;
  return (URL.canParse(absoluteUrl) && new URL(absoluteUrl).hostname) || undefined;
}
