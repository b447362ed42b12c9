// Finds the package.json files that a package manager would run a script from.
import type { PackageScriptUse } from "../effects/invocation.ts";
import type { FileSystem } from "../files/file-system.ts";
import { hasWildcard } from "../files/glob.ts";
import { getBasename, getDirname, isWithin, joinPath, resolvePath } from "../files/lexical-paths.ts";
import { isJsonObject, type JsonObject, parseJson } from "../text/json.ts";
import { quoteShellWordIfNeeded } from "../text/shell-quote.ts";
import { createWildcardMatcher } from "../text/wildcard.ts";
import { AnalysisLimitError } from "./analysis-pass.ts";

export interface PackageManifest {
  directory: string;
  name: string;
  scripts: JsonObject;
  /** The `workspaces` field. */
  workspaces: unknown;
}

export const MAX_WORKSPACE_DIRECTORIES = 2000;
const MAX_PATTERN_LENGTH = 256;
/** A selector that follows the dependency graph or git history, or excludes packages. It may select any package. */
const INDIRECT_SELECTOR = /\.\.\.|^!|[[{^]/;

const LOCKFILES = Object.entries({
  "package-lock.json": "npm",
  "npm-shrinkwrap.json": "npm",
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
});

/** Replaces each script whose body is `wireit` with the dependencies and the command in the `wireit` field. */
function expandWireitScripts(scripts: JsonObject, wireit: unknown): JsonObject {
  if (!isJsonObject(wireit)) return scripts;
  const bodies = Object.entries(wireit).flatMap(([name, task]) => {
    if (!isJsonObject(task) || (scripts[name] ?? "wireit") !== "wireit") return [];
    const dependencies: unknown[] = Array.isArray(task.dependencies) ? task.dependencies : [];
    const commands = dependencies.map((dependency) => {
      const reference = isJsonObject(dependency) ? dependency.script : dependency;
      if (typeof reference !== "string") return "";
      const [, directory = ".", script = reference] = /^(\.[^:]*):(.+)$/s.exec(reference) ?? [];
      return `npm --prefix ${quoteShellWordIfNeeded(directory)} run ${quoteShellWordIfNeeded(script)}`;
    });
    return [[name, [...commands, typeof task.command === "string" ? task.command : "true"].join("\n")] as const];
  });
  return { ...scripts, ...Object.fromEntries(bodies) };
}

function readManifest(directory: string, fileSystem: FileSystem): PackageManifest | undefined {
  const file = joinPath(directory, "package.json");
  const text = fileSystem.readText(file);
  if (text === undefined) return undefined;
  if (text === null) throw new AnalysisLimitError(`${file} cannot be read`);
  const json = parseJson(text);
  const { name, scripts, workspaces, wireit }: JsonObject = isJsonObject(json) ? json : {};
  return {
    directory,
    name: typeof name === "string" ? name : "",
    scripts: isJsonObject(scripts) ? expandWireitScripts(scripts, wireit) : {},
    workspaces,
  };
}

export function findInAncestors<Value>(
  start: string,
  read: (directory: string) => Value | undefined,
): Value | undefined {
  for (let directory = start; ; directory = getDirname(directory)) {
    const value = read(directory);
    if (value !== undefined || directory === "/") return value;
  }
}

/** Returns the directory globs that define a workspace at `directory`, or undefined if it is not a workspace root. */
function readWorkspacePatterns(directory: string, fileSystem: FileSystem): string[] | undefined {
  const yaml = fileSystem.readText(joinPath(directory, "pnpm-workspace.yaml"));
  if (typeof yaml === "string") {
    const list = /^\uFEFF?["']?packages["']?:((?:.|\r?\n(?!\w))*)/m.exec(yaml)?.[1] ?? "";
    return list.replace(/#.*|^\s*- /gm, "").match(/[^\s"',[\]]+/g) ?? [];
  }
  const workspaces = readManifest(directory, fileSystem)?.workspaces;
  const patterns = isJsonObject(workspaces) ? workspaces.packages : workspaces;
  return Array.isArray(patterns) ? patterns.filter((pattern) => typeof pattern === "string") : undefined;
}

/** Returns the nearest workspace root at or above the real directory `cwd`, and the globs for its packages. */
export function findWorkspace(cwd: string, fileSystem: FileSystem): { root: string; patterns: string[] } | undefined {
  return findInAncestors(cwd, (directory) => {
    const patterns = readWorkspacePatterns(directory, fileSystem);
    return patterns && { root: directory, patterns };
  });
}

/** Whether the nearest lockfile or `packageManager` field selects `name`, or there is neither. */
export function mayUsePackageManager(name: string, cwd: string, fileSystem: FileSystem): boolean {
  const names = findInAncestors(cwd, (directory) => {
    const manifestText = fileSystem.readText(joinPath(directory, "package.json")) ?? "";
    const found = [
      ...(/"packageManager"\s*:\s*"\^?(\w+)/.exec(manifestText)?.slice(1) ?? []),
      ...LOCKFILES.flatMap(([file, manager]) => (fileSystem.getType(joinPath(directory, file)) ? manager : [])),
    ];
    return found.length > 0 ? found : undefined;
  });
  return names?.includes(name) ?? true;
}

/** Over-approximates: a brace list matches any name, as does a pattern that is too long to compile. */
export function createNameMatcher(pattern: string): (name: string) => boolean {
  return pattern.length > MAX_PATTERN_LENGTH ? () => true : createWildcardMatcher(pattern.replace(/\{.*\}/, "*"));
}

/** Unlike a shell glob, a workspace pattern never enters `node_modules`. */
function expandDirectoryPattern(root: string, pattern: string, fileSystem: FileSystem): string[] {
  let directories = [root];
  for (const segment of pattern.split("/")) {
    if (!hasWildcard(segment) && !segment.includes("{")) {
      directories = directories.map((directory) => fileSystem.resolveRealPath(segment, directory));
      continue;
    }
    const matchesName = createNameMatcher(segment);
    // For `**`, the loop also visits the directories that it appends.
    const matches = segment === "**" ? directories : [];
    for (const directory of directories) {
      const entries = fileSystem.listEntries(directory);
      if (!entries || matches.length > MAX_WORKSPACE_DIRECTORIES)
        throw new AnalysisLimitError(`its workspace has more than ${MAX_WORKSPACE_DIRECTORIES} directories`);
      for (const { name, type } of entries) {
        const isCandidate = type === "directory" || (type === "link" && segment !== "**");
        if (isCandidate && name !== "node_modules" && !name.startsWith(".") && matchesName(name))
          matches.push(fileSystem.resolveRealPath(name, directory));
      }
    }
    directories = matches;
  }
  return directories;
}

/** A selector is a package name, with or without its scope, or a directory. Either may contain wildcards. */
function createSelectorMatcher(selector: string, cwd: string): (manifest: PackageManifest) => boolean {
  if (INDIRECT_SELECTOR.test(selector)) return () => true;
  const matchesName = createNameMatcher(selector);
  const path = resolvePath(cwd, selector);
  const matchesPath = createNameMatcher(path);
  return ({ name, directory }) =>
    matchesName(name) || matchesName(getBasename(name)) || isWithin(directory, path) || matchesPath(directory);
}

/** Returns the packages that a command in the real directory `cwd` selects. */
export function findSelectedPackages(use: PackageScriptUse, cwd: string, fileSystem: FileSystem): PackageManifest[] {
  const { workspaces: selectors, includesWorkspaceRoot } = use;
  const nearest = findInAncestors(cwd, (directory) => readManifest(directory, fileSystem));
  if (!selectors && use.selectsAllWorkspacePackages) {
    const packages = findWorkspace(cwd, fileSystem)
      ? findSelectedPackages(
          { ...use, workspaces: [], includesWorkspaceRoot: !use.excludesWorkspaceRoot },
          cwd,
          fileSystem,
        )
      : [];
    return nearest && !use.excludesWorkspaceRoot ? [nearest, ...packages] : packages;
  }
  if (!selectors && !includesWorkspaceRoot) return nearest ? [nearest] : [];
  // Without a workspace definition, `pnpm -r` uses every package below the working directory.
  const { root, patterns } = findWorkspace(cwd, fileSystem) ?? { root: nearest?.directory ?? cwd, patterns: ["**"] };
  const directories = new Set(
    (selectors ? patterns : [])
      .filter((pattern) => !pattern.startsWith("!"))
      .flatMap((pattern) => expandDirectoryPattern(root, pattern, fileSystem)),
  );
  const matchers = (selectors ?? []).map((selector) => createSelectorMatcher(selector, cwd));
  if (includesWorkspaceRoot || matchers.length > 0) directories.add(root);
  return [...directories]
    .flatMap((directory) => readManifest(directory, fileSystem) ?? [])
    .filter(
      (manifest) =>
        matchers.length === 0 ||
        (includesWorkspaceRoot && manifest.directory === root) ||
        matchers.some((matches) => matches(manifest)),
    );
}
