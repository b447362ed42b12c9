// Resolves a query such as `npm root` or `go env GOMODCACHE` to the usual location of its result, so that path rules
// apply. The analysis has no access to the agent's environment, which may relocate a toolchain.
import type { RunEffect } from "../effects/effects.ts";
import type { FileSystem } from "../files/file-system.ts";
import { expandGlob, hasWildcard } from "../files/glob.ts";
import { getDirname, joinPath } from "../files/lexical-paths.ts";
import { splitOnWhitespace } from "../programs/argument.ts";
import type { AnalysisPass } from "./analysis-pass.ts";
import type { Location } from "./location.ts";
import { findInAncestors } from "./package-manifests.ts";
import { isSingleWordText, type Value } from "./values.ts";

interface ToolchainQuery {
  /** Matches the command's words, joined by spaces. */
  pattern: RegExp;
  /** Space-separated globs. The first glob with a match is used, or else the first without a wildcard. */
  locations: string;
  /** Replacement text for `pattern`, appended to the location. */
  suffix?: string;
  /** A relative location starts at the nearest directory that has one of these entries. */
  rootMarkers?: string;
}

const NPM_PREFIXES = "~/.npm-global ~/.nvm/versions/node/* /opt/homebrew /usr/local";
const NPM_ROOT = { locations: ".", rootMarkers: "package.json node_modules" };
const PYTHON_PACKAGES = {
  locations: `.venv/lib/python3*/site-packages venv/lib/python3*/site-packages ~/.pyenv/versions/*/lib/python3*/site-packages
    /opt/homebrew/lib/python3*/site-packages /usr/local/lib/python3*/*-packages /usr/lib/python3/dist-packages`,
  rootMarkers: ".venv venv",
};
const createPythonPattern = (code: string) =>
  new RegExp(String.raw`^(?:uv run |poetry run |(?:\./)?\.?venv/bin/)?python[\d.]* -c ${code}$`);

const QUERIES: readonly ToolchainQuery[] = [
  { pattern: /^p?npm root$/, ...NPM_ROOT, suffix: "/node_modules" },
  { pattern: /^(?:p?npm|yarn|bun pm) bin$/, ...NPM_ROOT, suffix: "/node_modules/.bin" },
  { pattern: /^npm prefix$/, ...NPM_ROOT },
  { pattern: /^npm (?:root (?:-g|--global)|-g root)$/, locations: NPM_PREFIXES, suffix: "/lib/node_modules" },
  { pattern: /^npm (?:prefix (?:-g|--global)|(?:config )?get prefix)$/, locations: NPM_PREFIXES },
  { pattern: /^npm (?:config )?get cache$/, locations: "~/.npm" },
  { pattern: /^go env GOPATH$/, locations: "~/go" },
  { pattern: /^go env GOMODCACHE$/, locations: "~/go/pkg/mod" },
  { pattern: /^go env GOROOT$/, locations: "/usr/local/go /opt/homebrew/opt/go/libexec /usr/lib/go" },
  {
    pattern:
      /^go list (?:-m -f[ =]\{\{ ?\.Dir ?\}\}|-f[ =]\{\{ ?\.Dir ?\}\} -m) ([a-z\d]+\.[a-z\d.-]+(?:\/[A-Za-z\d][\w.-]*)+)$/,
    locations: "~/go/pkg/mod",
    suffix: "/$1@*",
  },
  { pattern: /^rustc --print[ =]sysroot$/, locations: "~/.rustup/toolchains/* ~/.rustup/toolchains/stable" },
  { pattern: /^rustup show home$/, locations: "~/.rustup" },
  { pattern: /^brew --prefix$/, locations: "/opt/homebrew /home/linuxbrew/.linuxbrew /usr/local" },
  { pattern: /^pyenv root$/, locations: "~/.pyenv" },
  { pattern: /^python[\d.]* -m site --user-site$/, locations: "~/.local/lib/python3*/site-packages" },
  {
    pattern: createPythonPattern(String.raw`import (\w+); ?print\(\1\.__file__\)`),
    ...PYTHON_PACKAGES,
    suffix: "/$1/__init__.py",
  },
  {
    pattern: createPythonPattern(String.raw`import site; ?print\(site\.getsitepackages\(\)\[0\]\)`),
    ...PYTHON_PACKAGES,
  },
  {
    pattern: createPythonPattern(
      String.raw`import sysconfig; ?print\(sysconfig\.get_path(?:\(|s\(\)\[)["'](?:pure|plat)lib["'][)\]]\)`,
    ),
    ...PYTHON_PACKAGES,
  },
  {
    pattern: createPythonPattern(
      String.raw`import (?:os, ?)?(\w+)(?:, ?os)?; ?print\((?:\1\.__path__\[0\]|os\.path\.dirname\(\1\.__file__\))\)`,
    ),
    ...PYTHON_PACKAGES,
    suffix: "/$1",
  },
];
const TOOLCHAIN_COMMAND = /^(?:p?npm|yarn|bun|go|rust(?:c|up)|brew|pyenv|uv|poetry|(?:\S*venv\/bin\/)?python[\d.]*) /;
const MAX_LOCATIONS = 8;

function findRootDirectory(start: string, markers: string[], fileSystem: FileSystem): string | undefined {
  const hasMarker = (directory: string) => markers.some((name) => fileSystem.getType(joinPath(directory, name)));
  return findInAncestors(start, (directory) => (hasMarker(directory) ? directory : undefined));
}

function resolveQuery(query: ToolchainQuery, text: string, cwd: string, { fileSystem, home }: AnalysisPass): string[] {
  const rawSuffix = text.replace(query.pattern, query.suffix ?? "");
  // Go's module cache stores `Azure` as `!azure`.
  const suffix = text.startsWith("go ")
    ? rawSuffix.replace(/[A-Z]/g, (letter) => `!${letter.toLowerCase()}`)
    : rawSuffix;
  const root = findRootDirectory(cwd, splitOnWhitespace(query.rootMarkers), fileSystem) ?? cwd;
  let defaultPaths: string[] | undefined;
  for (const location of splitOnWhitespace(query.locations)) {
    const base = location.startsWith("~") ? home : location.startsWith("/") ? "/" : root;
    const pattern = (location.replace(/^~|^\.$/, "") + suffix).replace(/^\//, "");
    const paths = expandGlob(fileSystem, pattern, base).paths ?? [];
    const toAbsolutePath = (path: string) => (path === "" ? base : joinPath(base, path));
    if (paths.length > 0) return paths.map(toAbsolutePath);
    if (!hasWildcard(pattern)) defaultPaths ??= [toAbsolutePath(pattern)];
  }
  return defaultPaths ?? [];
}

export function findToolchainPath(run: RunEffect, location: Location, pass: AnalysisPass): Value | undefined {
  const { text, environment } = run;
  const query = TOOLCHAIN_COMMAND.test(text) ? QUERIES.find(({ pattern }) => pattern.test(text)) : undefined;
  if (!query || environment.length > 0 || !location.isKnown || pass.untrackedVariables === true) return undefined;
  const paths = location.directories.flatMap((directory) =>
    resolveQuery(query, text, pass.fileSystem.resolveRealPath("", directory), pass),
  );
  if (paths.length === 0 || paths.length > MAX_LOCATIONS) return undefined;
  const shape = paths.every(isSingleWordText) ? "word" : undefined;
  return { kind: "oneOf", texts: [...paths, ""], isToolchainPath: true, shape };
}

/**
 * If its query fails, `"$(npm root)/etc/passwd"` is `/etc/passwd`. Returns whether that `fallbackPath` can be accessed:
 * it exists, or it can be created while the intended `path` is missing.
 */
export function isFallbackReachable(fallbackPath: string, path: string, fileSystem: FileSystem): boolean {
  const isExisting = (candidate: string) => fileSystem.getType(fileSystem.resolveRealPath(candidate)) !== undefined;
  if (!fallbackPath.startsWith("/")) return fallbackPath !== "";
  const parent = getDirname(fallbackPath.replace(/(?<=.)\/+$/, ""));
  return isExisting(fallbackPath) || (parent !== "/" && isExisting(parent) && !isExisting(path));
}
