// The directories outside the working directories that confined code may read: the system, toolchains and their caches.
import type { FileSystem } from "../../files/file-system.ts";
import { readGitSettings } from "../../files/git/config.ts";
import { getUserConfigDirectory } from "../../files/git/repository.ts";
import { getBasename, getDirname, isWithin, joinPath, resolvePath } from "../../files/lexical-paths.ts";
import { splitOnWhitespace } from "../../programs/argument.ts";

export type Variables = Readonly<Record<string, string | undefined>>;

export const SYSTEM_DIRECTORIES = splitOnWhitespace(`
  /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /gnu/store /run/current-system
  /var/lib/dpkg /var/cache/fontconfig /home/linuxbrew/.linuxbrew /System /Library /Applications /private/var/db /private/var/select
`);

const HOME_TOOLCHAINS = splitOnWhitespace(`
  .nvm .volta .fnm .bun .deno .nodenv .pyenv .rbenv .rvm .gem .goenv .rustup .sdkman .jdks .asdf .ghcup .opam .dotnet .nix-profile
  .virtualenvs .conda/envs miniconda3 miniforge3 anaconda3 micromamba sdk .local/bin .local/lib .local/pipx .config/go/env
  .local/share/fnm .local/share/mise .local/share/pipx .local/share/pypoetry .local/share/uv/python .local/share/uv/tools
  .local/share/virtualenvs .local/state/fnm_multishells .config/mise .tool-versions
`);

/** Tools write to these directories even when they download nothing. */
const HOME_CACHES = splitOnWhitespace(`
  .npm .cargo go/pkg .m2 .gradle .ivy2 .nuget .pub-cache .yarn .pnpm-store .local/share/pnpm .stack .cabal .mix .hex
`);

/** The entries of `~/.cache` that contain downloads, which confined code could not fetch again. */
const DOWNLOAD_CACHES = splitOnWhitespace(`
  node pnpm yarn deno pip uv pypoetry pre-commit ms-playwright puppeteer Cypress node-gyp prisma composer coursier zig
`);

const TOOLCHAIN_VARIABLES = splitOnWhitespace(
  "RUSTUP_HOME GOROOT JAVA_HOME NVM_DIR PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX NODE_EXTRA_CA_CERTS SSL_CERT_FILE",
);
const CACHE_VARIABLES = splitOnWhitespace("CARGO_HOME GOMODCACHE GOCACHE GRADLE_USER_HOME PNPM_HOME npm_config_cache");
const GIT_PATH_KEY = /^(?:include(?:if\..*)?\.path|core\.(?:excludesfile|attributesfile|hookspath)|commit\.template)$/;

const listVariablePaths = (names: readonly string[], variables: Variables) =>
  names.flatMap((name) => variables[name] ?? []).filter((path) => path.startsWith("/"));

export function listCacheDirectories(home: string, variables: Variables): string[] {
  return [
    ...HOME_CACHES.map((name) => joinPath(home, name)),
    ...DOWNLOAD_CACHES.map((name) => joinPath(home, `.cache/${name}`)),
    ...listVariablePaths(CACHE_VARIABLES, variables),
    ...listVariablePaths(["GOPATH"], variables).map((path) => `${path}/pkg`),
  ];
}

export function listToolchainPaths(home: string, variables: Variables, fileSystem: FileSystem): string[] {
  const searchPath = (variables.PATH ?? "")
    .split(":")
    .filter((directory) => directory.startsWith("/") && !SYSTEM_DIRECTORIES.some((root) => isWithin(directory, root)))
    .map((directory) => resolvePath("/", directory));
  const linkedDirectories = searchPath.flatMap((directory) =>
    fileSystem
      .getCachedEntries(directory)
      .filter(({ type }) => type === "link")
      .map(({ name }) => fileSystem.resolveRealPath(name, directory))
      .map((program) => (getBasename(getDirname(program)) === "bin" ? getDirname(program) : program)),
  );
  return [
    ...HOME_TOOLCHAINS.map((name) => joinPath(home, name)),
    ...listVariablePaths(TOOLCHAIN_VARIABLES, variables),
    ...[...new Set([...searchPath, ...linkedDirectories])].map((path) => getInstallationRoot(path, home, fileSystem)),
    ...listGitConfigPaths(home, variables, fileSystem),
  ];
}

/** Returns the parent of a `bin` directory if it is an installation prefix, and otherwise `path`. */
function getInstallationRoot(path: string, home: string, fileSystem: FileSystem): string {
  // A version manager's shims load files from its whole directory, which may be outside `home`.
  const knownName = HOME_TOOLCHAINS.find((name) => name.startsWith(".") && path.includes(`/${name}/`));
  if (knownName) return path.slice(0, path.indexOf(`/${knownName}/`) + knownName.length + 1);
  const parent = getDirname(path);
  if (getBasename(path) !== "bin" || isWithin(joinPath(home, ".local"), parent)) return path;
  const hasEntry = (name: string) => fileSystem.getType(fileSystem.resolveRealPath(name, parent)) !== undefined;
  return ["lib", "libexec", "pkg"].some(hasEntry) && !hasEntry(".git") ? parent : path;
}

function listGitConfigPaths(home: string, variables: Variables, fileSystem: FileSystem): string[] {
  const directory = resolvePath(home, getUserConfigDirectory({ home, xdgConfigHome: variables.XDG_CONFIG_HOME }));
  const configs = [`${home}/.gitconfig`, `${directory}/config`];
  const configuredPaths = readGitSettings(fileSystem, configs, home)
    .filter(([key]) => GIT_PATH_KEY.test(key))
    .map(([, value]) => resolvePath(home, value.replaceAll('"', "").replace(/^~\//, "")));
  return [...configs, `${directory}/ignore`, `${directory}/attributes`, ...configuredPaths];
}
