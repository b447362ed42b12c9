// Finds the repository that git would use, and whether its config makes a read-only command execute a program.
import { findSecretRanges } from "../../text/secrets.ts";
import type { FileSystem } from "../file-system.ts";
import { getDirname, joinPath } from "../lexical-paths.ts";
import { findSetting, type GitSetting, mayHaveWorktreeConfig, readGitSettings, UNREADABLE } from "./config.ts";

export interface Repository {
  /** The root of the work tree; undefined for a bare repository. */
  root?: string | undefined;
  gitDirectory: string;
  /** An invalid repository found during the upward search. git probably skips it, but may use it. */
  invalidRepositoryPath?: string | undefined;
}

/** The locations of the user's git configuration. */
export interface UserDirectories {
  home: string;
  /** `$XDG_CONFIG_HOME`, if it is set. */
  xdgConfigHome?: string | undefined;
}

/** This hook runs whenever `git status` or `git diff` refreshes the index. */
const INDEX_HOOK = "post-index-change";
const VALID_HEAD = /^(?:ref:[ \t]{0,200}refs\/|[0-9a-fA-F]{40})/;
const MAX_NESTED_REPOSITORIES = 500;
const MAX_NESTING_DEPTH = 4;
const BOOLEAN = /^(?:true|false|yes|no|on|off|[01]|)$/i;
const ORDINARY_PAGER = /^(?:cat|less(?: -[A-Za-z]+)*|more|delta|true|false)$/;
const LARGE_FILE_FILTER = /^git-lfs (?:clean|smudge|filter-process)(?: --skip)?(?: --)?(?: %f)?$/;
/** Keys that name a program, each with the values that are harmless. */
const PROGRAM_KEYS: readonly (readonly [RegExp, RegExp?])[] = [
  [/^core\.fsmonitor$/, BOOLEAN],
  [/^(?:core\.pager|pager\..*)$/, ORDINARY_PAGER],
  [/^filter\..*\.(?:clean|smudge|process)$/, LARGE_FILE_FILTER],
  [/^diff\.(?:external|.*\.(?:command|textconv))$/],
  [/^(?:gpg\.(?:.*\.)?program|core\.alternaterefscommand|merge\..*\.driver|hook\..*\.command)$/],
  [/^(?:remote\..*\.(?:uploadpack|vcs)|protocol\.(?:ext\.)?allow|core\.gitproxy)$/],
];
/**
 * Keys whose programs run when git connects to a remote. Most read-only commands connect only to fetch objects missing
 * from a partial clone.
 */
const CONNECTION_KEYS = /^(?:core\.(?:sshcommand|askpass)|credential\.(?:.*\.)?helper)$/;

const CREDENTIAL_KEY = /\.[\w-]*(?:token|pass(?:word|wd)?|secret|extraheader|cookie|(?<!signing)key)$/;
const CREDENTIAL_TEXT = /password=|proxy "?[^/\s:@]+:[^/\s@]+@|https?:\/\/(?:[^/\s:@]*:[^/\s@]+|[^/\s@]{20,})@/i;
/** A user name in a remote's URL is not a secret, unless it is long enough for `CREDENTIAL_TEXT` to match it. */
const URL_USER_NAME = /\/\/[^/\s:@]+@/g;

/** Keyed by working directory. A `FileSystem` lives for one check, in which several guards repeat the same lookup. */
const repositoryCache = new WeakMap<FileSystem, Map<string, Repository | undefined>>();

export function findRepository(fileSystem: FileSystem, realDirectory: string): Repository | undefined {
  return repositoryCache
    .getOrInsertComputed(fileSystem, () => new Map())
    .getOrInsertComputed(realDirectory, () => searchAncestors(fileSystem, realDirectory));
}

function searchAncestors(fileSystem: FileSystem, realDirectory: string): Repository | undefined {
  let skippedRepository: Repository | undefined;
  for (let directory = realDirectory; ; directory = getDirname(directory)) {
    const dotGitPath = joinPath(directory, ".git");
    if (fileSystem.getType(dotGitPath)) {
      const gitDirectory = resolveGitDirectory(fileSystem, dotGitPath);
      if (isValidGitDirectory(fileSystem, gitDirectory))
        return { root: directory, gitDirectory, invalidRepositoryPath: skippedRepository?.invalidRepositoryPath };
      if (fileSystem.getType(joinPath(gitDirectory, "HEAD")))
        skippedRepository ??= { root: directory, gitDirectory, invalidRepositoryPath: dotGitPath };
    }
    if (mayBeBare(fileSystem, directory)) {
      if (isValidGitDirectory(fileSystem, directory))
        return {
          root: undefined,
          gitDirectory: directory,
          invalidRepositoryPath: skippedRepository?.invalidRepositoryPath,
        };
      skippedRepository ??= { root: undefined, gitDirectory: directory, invalidRepositoryPath: directory };
    }
    if (directory === "/") return skippedRepository;
  }
}

/** `dotGitPath` may be the git directory, a symlink to it, or a file with a `gitdir:` line. */
export function resolveGitDirectory(fileSystem: FileSystem, dotGitPath: string): string {
  if (fileSystem.getType(dotGitPath) === "directory") return dotGitPath;
  const configuredPath = /^gitdir: (.*)/.exec(fileSystem.readText(dotGitPath) ?? "")?.[1];
  return configuredPath === undefined
    ? fileSystem.resolveRealPath(dotGitPath)
    : fileSystem.resolveRealPath(configuredPath, getDirname(dotGitPath));
}

/** Mirrors git's validation during repository discovery: a valid HEAD, and accessible `objects` and `refs`. */
function isValidGitDirectory(fileSystem: FileSystem, gitDirectory: string): boolean {
  const head = joinPath(gitDirectory, "HEAD");
  const text = fileSystem.readText(head);
  const isHeadValid =
    fileSystem.getType(head) === "link"
      ? fileSystem.readSymlink(head)?.startsWith("refs/")
      : VALID_HEAD.test(text ?? "");
  if (!isHeadValid) return false;
  const commonDirectory = resolveCommonDirectory(fileSystem, gitDirectory);
  return (
    fileSystem.canEnter(joinPath(commonDirectory, "objects")) && fileSystem.canEnter(joinPath(commonDirectory, "refs"))
  );
}

/** Returns the directory that a linked worktree shares with the main one (`commondir`), or else `gitDirectory`. */
export function resolveCommonDirectory(fileSystem: FileSystem, gitDirectory: string): string {
  const configuredPath = fileSystem.readText(joinPath(gitDirectory, "commondir"))?.replace(/[\r\n]+$/, "");
  return configuredPath ? fileSystem.resolveRealPath(configuredPath, gitDirectory) : gitDirectory;
}

function mayBeBare(fileSystem: FileSystem, directory: string): boolean {
  const hasEntry = (name: string) => fileSystem.getType(joinPath(directory, name)) !== undefined;
  return hasEntry("HEAD") && ((hasEntry("objects") && hasEntry("refs")) || hasEntry("commondir"));
}

/** Returns the first key in the repository's config, or a submodule's, that names a program for git to run. */
export function findProgramKey(
  fileSystem: FileSystem,
  { root, gitDirectory }: Repository,
  home: string,
  usesNetwork: boolean,
  depth = 0,
): string | undefined {
  const configs = listRepositoryConfigs(fileSystem, gitDirectory);
  const repositorySettings = readGitSettings(fileSystem, configs, home, { skipsInertFiles: !usesNetwork });
  // If `core.worktree` points outside `root`, a diff would print the files there.
  const workTree = repositorySettings.find(
    ([key, value]) => key === "core.worktree" && fileSystem.resolveRealPath(value, gitDirectory) !== root,
  );
  if (workTree) return workTree[0];
  const hookDirectories = repositorySettings
    .filter(([key]) => key === "core.hookspath")
    .map(([, value]) => value.replaceAll('"', ""));
  const hasHook = [joinPath(getDirname(configs[0] ?? "/"), "hooks"), ...hookDirectories].some((directory) =>
    fileSystem.getType(
      joinPath(directory.startsWith("/") ? directory : fileSystem.resolveRealPath(directory, root), INDEX_HOOK),
    ),
  );
  if (hasHook) return `the hook ${INDEX_HOOK}`;
  const settings = repositorySettings.concat(
    readGitSettings(fileSystem, listSubmoduleConfigs(fileSystem, gitDirectory), home, {
      skipsInertFiles: !usesNetwork,
    }),
  );
  const mayConnect = usesNetwork || settings.some(([key]) => /\.(?:promisor|partialclone)$/.test(key));
  return (
    settings.find(
      ([key, value]) =>
        key === UNREADABLE ||
        (mayConnect && CONNECTION_KEYS.test(key)) ||
        PROGRAM_KEYS.some(([keys, harmlessValues]) => keys.test(key) && !harmlessValues?.test(value)),
    )?.[0] ?? findNestedProgramKey(fileSystem, { root, gitDirectory }, home, depth)
  );
}

/** `git status` and `git diff` recurse into every gitlink in the index, wherever its git directory is. */
function findNestedProgramKey(
  fileSystem: FileSystem,
  { root, gitDirectory }: Repository,
  home: string,
  depth: number,
): string | undefined {
  const gitlinks = root === undefined ? undefined : fileSystem.readGitlinks(joinPath(gitDirectory, "index"));
  if (gitlinks === null || depth > MAX_NESTING_DEPTH || (gitlinks && gitlinks.length > MAX_NESTED_REPOSITORIES))
    return UNREADABLE;
  for (const gitlink of gitlinks ?? []) {
    const directory = fileSystem.resolveRealPath(gitlink, root);
    const dotGitPath = joinPath(directory, ".git");
    const key =
      fileSystem.getType(dotGitPath) &&
      findProgramKey(
        fileSystem,
        { root: directory, gitDirectory: resolveGitDirectory(fileSystem, dotGitPath) },
        home,
        false,
        depth + 1,
      );
    if (key) return key;
  }
  return undefined;
}

/** Returns the first repository, user or system config key that matches `keys` and whose value is a credential. */
export function findCredentialKey(
  fileSystem: FileSystem,
  repository: Repository | undefined,
  user: UserDirectories,
  keys: RegExp,
): string | undefined {
  return findFileCredentialKey(fileSystem, listAllConfigs(fileSystem, repository, user), user.home, keys);
}

/** Returns the system, user and repository settings, in ascending precedence. */
export function readEffectiveSettings(
  fileSystem: FileSystem,
  repository: Repository,
  user: UserDirectories,
): GitSetting[] {
  return readGitSettings(fileSystem, listAllConfigs(fileSystem, repository, user), user.home);
}

export function getUserConfigDirectory({ home, xdgConfigHome }: UserDirectories): string {
  return `${xdgConfigHome || `${home}/.config`}/git`;
}

function listAllConfigs(fileSystem: FileSystem, repository: Repository | undefined, user: UserDirectories): string[] {
  const repositoryConfigs = repository ? listRepositoryConfigs(fileSystem, repository.gitDirectory) : [];
  return ["/etc/gitconfig", `${getUserConfigDirectory(user)}/config`, `${user.home}/.gitconfig`, ...repositoryConfigs];
}

function isCredential([key, value]: GitSetting): boolean {
  return (
    CREDENTIAL_KEY.test(key) ||
    CREDENTIAL_TEXT.test(`${key} ${value}`) ||
    findSecretRanges(`${key} ${value}`.replace(URL_USER_NAME, "//")).length > 0
  );
}

/** As `findCredentialKey`, for the config files `files`. */
export function findFileCredentialKey(
  fileSystem: FileSystem,
  files: readonly string[],
  home: string,
  keys: RegExp,
): string | undefined {
  const settings = readGitSettings(fileSystem, files, home);
  const [key] =
    settings.find((setting) => setting[0] === UNREADABLE || (keys.test(setting[0]) && isCredential(setting))) ?? [];
  // Strip the subsection, which may be a URL that contains the credential.
  return key?.replace(/\..*\./s, ".");
}

/** Returns the directory set by `core.hooksPath`; undefined if it is unset or is the work tree's root. */
export function findHooksDirectory(fileSystem: FileSystem, realDirectory: string, home: string): string | undefined {
  const { root, gitDirectory } = findRepository(fileSystem, realDirectory) ?? {};
  if (root === undefined || gitDirectory === undefined) return undefined;
  const settings = readGitSettings(fileSystem, listRepositoryConfigs(fileSystem, gitDirectory), home, {
    skipsInertFiles: true,
  });
  const configuredPath = findSetting(settings, "core.hooksPath");
  const directory = configuredPath
    ? fileSystem.resolveRealPath(
        configuredPath.replace(/^~/, () => home),
        root,
      )
    : undefined;
  return directory === root ? undefined : directory;
}

function listRepositoryConfigs(fileSystem: FileSystem, gitDirectory: string): string[] {
  const config = joinPath(resolveCommonDirectory(fileSystem, gitDirectory), "config");
  return mayHaveWorktreeConfig(fileSystem, config) ? [config, joinPath(gitDirectory, "config.worktree")] : [config];
}

function listSubmoduleConfigs(fileSystem: FileSystem, gitDirectory: string): string[] {
  const modules = joinPath(gitDirectory, "modules");
  if (fileSystem.getType(modules) !== "directory") return [];
  // A directory that cannot be listed is returned instead of its configs, and is then treated as an unreadable config.
  const collectConfigs = (directory: string): string[] =>
    fileSystem.getType(joinPath(directory, "HEAD"))
      ? [joinPath(directory, "config"), ...listSubmoduleConfigs(fileSystem, directory)]
      : (fileSystem
          .listEntries(directory)
          ?.flatMap(({ name, type }) => (type === "directory" ? collectConfigs(joinPath(directory, name)) : [])) ?? [
          directory,
        ]);
  return collectConfigs(modules);
}
