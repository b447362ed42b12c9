// Builds the bubblewrap command line for a mount plan.
// The Linux wrapper of @anthropic-ai/sandbox-runtime is not used: it gives each command a new loopback, blocks all unix
// sockets or none, and puts placeholder files in the project. See docs/sandbox.md.
import { getDirname, isWithin } from "../files/lexical-paths.ts";
import { listSelfAndAncestors } from "../files/paths.ts";
import { INFO_FD } from "./launcher/descriptors.ts";
import { findMount, type Mount, type MountPlan } from "./mount-plan.ts";

export interface BubblewrapOptions {
  cwd: string;
  supportsOverlay: boolean;
  /** If false, a hidden directory has mode 0000 instead of being empty, so git reports no file in it as deleted. */
  showsHiddenAsEmpty: boolean;
}

export function buildBubblewrapArguments(plan: MountPlan, options: BubblewrapOptions): string[] {
  const mounts = new Map(plan.mounts.map((mount) => [mount.path, mount]));
  const isConfined = plan.defaultAccess === "none";
  const pinnedDirectories = listPinnedDirectories(plan, mounts);
  const hiddenDirectories = plan.mounts.filter(({ access, isDirectory }) => access === "none" && isDirectory);
  const tmpAncestorDirectories = listTmpAncestorDirectories(plan, mounts);
  const formatMount = (mount: Mount) => {
    const { path, source = path, access } = mount;
    if (access === "overlay" && options.supportsOverlay) return ["--overlay-src", source, "--tmp-overlay", path];
    if (access !== "none") return [access === "write" ? "--bind" : "--ro-bind", source, path];
    // The mount forbids devices, so opening this /dev/null fails with EACCES.
    if (!mount.isDirectory) return ["--ro-bind", "/dev/null", path];
    const hasMountBelow = plan.mounts.some((other) => other !== mount && isWithin(other.path, path));
    return ["--perms", options.showsHiddenAsEmpty || hasMountBelow ? "0555" : "0000", "--tmpfs", path];
  };
  const isTmpMount = ({ path }: Mount) => path === "/tmp";
  return [
    // Without --disable-userns, a command could create a user namespace and remove the mounts there.
    ["--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--new-session", "--info-fd", String(INFO_FD)],
    isConfined ? ["--unshare-pid", "--unshare-ipc"] : [],
    isConfined ? [] : [plan.defaultAccess === "write" ? "--bind" : "--ro-bind", "/", "/"],
    // A directory that is a mount point anywhere in the namespace cannot be renamed. The mounts are made below /dev,
    // which is then mounted over, so that the pinned directories remain on one file system with their siblings.
    pinnedDirectories.length > 0 ? ["--ro-bind", "/", "/dev"] : [],
    pinnedDirectories.flatMap((directory) => ["--tmpfs", `/dev${directory}`]),
    isConfined ? ["--dev", "/dev", "--proc", "/proc"] : ["--dev-bind", "/dev", "/dev"],
    plan.mounts.filter(isTmpMount).flatMap(formatMount),
    tmpAncestorDirectories.flatMap((directory) => ["--tmpfs", directory]),
    plan.symlinks.flatMap(({ path, target }) => ["--symlink", target, path]),
    plan.mounts.filter((mount) => !isTmpMount(mount)).flatMap(formatMount),
    [...hiddenDirectories.map(({ path }) => path), ...tmpAncestorDirectories, ...(isConfined ? ["/"] : [])].flatMap(
      (directory) => ["--remount-ro", directory],
    ),
    ["--chdir", options.cwd, "--"],
  ].flat();
}

/**
 * Returns the writable ancestors of restricted paths, deepest first. Renaming one would give the restricted path a name
 * that no rule matches in the next command.
 */
function listPinnedDirectories(plan: MountPlan, mounts: ReadonlyMap<string, Mount>): string[] {
  const restrictedMounts = plan.mounts.filter(({ access }) => access !== "write");
  const ancestors = new Set(restrictedMounts.flatMap(({ path }) => listSelfAndAncestors(getDirname(path))));
  const isRenamable = (directory: string) => {
    const mount = findMount(mounts, directory);
    return (
      directory !== "/" &&
      mount?.path !== directory &&
      !mount?.source &&
      (mount?.access ?? plan.defaultAccess) === "write"
    );
  };
  return [...ancestors].filter(isRenamable).sort().reverse();
}

/** Returns the directories in a private /tmp that exist only as ancestors of mounts. They are mounted read-only. */
function listTmpAncestorDirectories(plan: MountPlan, mounts: ReadonlyMap<string, Mount>): string[] {
  if (!mounts.get("/tmp")?.source) return [];
  const paths = [...plan.mounts, ...plan.symlinks].map(({ path }) => /^\/tmp\/[^/]+(?=\/)/.exec(path)?.[0]);
  return [...new Set(paths)].flatMap((directory) => (directory && !mounts.has(directory) ? [directory] : []));
}
