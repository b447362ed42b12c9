// The directories from which a profile's access is derived. Rules and guards then narrow or widen it.
import type { SandboxProfileKind } from "../../../protocol/sandbox.ts";
import type { FileSystem } from "../../files/file-system.ts";
import { findHooksDirectory, findRepository, resolveCommonDirectory } from "../../files/git/repository.ts";
import { isWithin, joinPath } from "../../files/lexical-paths.ts";
import type { Snapshot } from "../snapshot.ts";
import { listCacheDirectories, listToolchainPaths, SYSTEM_DIRECTORIES, type Variables } from "./locations.ts";

export interface ProfileInputs {
  kind: SandboxProfileKind;
  /** The command's environment, which locates toolchains. */
  variables: Variables;
  /** Paths that are inaccessible in every profile, such as the daemon's socket. */
  privatePaths: readonly string[];
  /** Temporary directories that the command may write. */
  temporaryDirectories: readonly string[];
}

/** All paths are real and exist, except `lexicalPaths` and `privatePaths`. */
export interface ProfileRoots {
  home: string;
  writable: string[];
  /** The repository that contains `cwd`: builds load files from its root, and git needs all of it. */
  repository: string[];
  workTree: string | undefined;
  /** The git directory and, for a linked worktree, the common git directory after it. */
  gitDirectories: string[];
  system: string[];
  toolchains: string[];
  caches: string[];
  /** Paths that guards protect although their names match no pattern: symlink targets and `core.hooksPath`. */
  settingsPaths: string[];
  hooksDirectory: string | undefined;
  privatePaths: string[];
  /** The roots as programs name them, possibly through symlinks. */
  lexicalPaths: string[];
}

export function resolveProfileRoots(snapshot: Snapshot, inputs: ProfileInputs, fileSystem: FileSystem): ProfileRoots {
  const toRealPath = (path: string) => fileSystem.resolveRealPath(path);
  const [home, cwd] = [toRealPath(snapshot.home), toRealPath(snapshot.cwd)];
  const lexicalPaths = new Set([snapshot.home]);
  const resolveExisting = (paths: readonly string[]) => {
    const existingPaths = paths.filter((path) => fileSystem.getType(toRealPath(path)));
    for (const path of existingPaths) lexicalPaths.add(path);
    return [...new Set(existingPaths.map(toRealPath))];
  };
  // A repository, variable or PATH entry must not expose all of home or of /tmp.
  const resolveNarrow = (paths: readonly string[]) =>
    resolveExisting(paths).filter((path) => !isWithin(home, path) && path !== "/tmp");

  const { root, gitDirectory } = findRepository(fileSystem, cwd) ?? {};
  const isRepositoryUsable =
    gitDirectory !== undefined && root !== undefined && (root === cwd || !isWithin(home, root));
  const gitDirectories = isRepositoryUsable
    ? resolveNarrow([gitDirectory, resolveCommonDirectory(fileSystem, gitDirectory)])
    : [];
  const repository = [...resolveNarrow([snapshot.projectRoot, ...(root ? [root] : [])]), ...gitDirectories];
  const safeZone = resolveExisting([snapshot.cwd, ...snapshot.additionalDirectories, ...snapshot.internalPaths]);
  const isConfined = inputs.kind !== "deny-only";
  return {
    home,
    writable: [...safeZone, ...inputs.temporaryDirectories, ...(inputs.kind === "git" ? repository : [])],
    repository,
    workTree: gitDirectories.length > 0 ? root : undefined,
    gitDirectories,
    system: isConfined ? resolveExisting(SYSTEM_DIRECTORIES) : [],
    toolchains: isConfined ? resolveNarrow(listToolchainPaths(snapshot.home, inputs.variables, fileSystem)) : [],
    caches: isConfined ? resolveNarrow(listCacheDirectories(snapshot.home, inputs.variables)) : [],
    settingsPaths: [...snapshot.permdOwnedPaths, ...snapshot.agentFolders.map(({ path }) => path)].map(toRealPath),
    hooksDirectory: findHooksDirectory(fileSystem, cwd, home),
    privatePaths: [...inputs.privatePaths, ...(isConfined ? [joinPath(home, ".permd")] : [])].map(toRealPath),
    lexicalPaths: [...lexicalPaths],
  };
}
