// Turns a scan of the file system into the list of concrete paths that an operating system's sandbox can enforce.
import { readFileSync, readlinkSync } from "node:fs";
import { getBasename, getDirname, joinPath } from "../files/lexical-paths.ts";
import { listSelfAndAncestors, resolveRealPath } from "../files/paths.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import type { Access, SandboxProfile } from "../policy/sandbox/profile.ts";
import { describePath, getEntryStats, type ScannedPath } from "./scan.ts";

export const MAX_MOUNTS = 1500;
const ACCESS_RANK: Record<Access, number> = { none: 0, read: 1, write: 2 };
/** Credentials that are readable by root, or are in a toolchain's directory, and whose names match no guard. */
const SYSTEM_SECRETS = ["/etc/ssh", "/etc/ssl/private", "/etc/shadow-", "/etc/gshadow-"];
const HOME_SECRETS = [
  ".m2/settings.xml",
  ".gradle/gradle.properties",
  ".gem/credentials",
  ".nuget/NuGet",
  ".hex/hex.config",
];

export interface Mount {
  path: string;
  isDirectory: boolean;
  /** `overlay`: readable, and writes are discarded when the command ends. */
  access: Access | "overlay";
  /** The host path, if it differs from `path`. */
  source?: string;
}

export interface MountPlan {
  /** The access to paths that are not below any mount. */
  defaultAccess: Access;
  /** Parents come before their descendants. */
  mounts: Mount[];
  /** Symlinks in the path of a mount, in directories that are otherwise hidden. */
  symlinks: { path: string; target: string }[];
}

/** Returns the mount at or above `path`. */
export function findMount(mounts: ReadonlyMap<string, Mount>, path: string): Mount | undefined {
  for (let directory = path; ; directory = getDirname(directory)) {
    const mount = mounts.get(directory);
    if (mount || directory === "/") return mount;
  }
}

export interface PlanOptions {
  /** Directories that replace the host's, such as the session's /tmp. */
  privateMounts: readonly Mount[];
  /** Whether a socket or FIFO was created by an earlier command of the session. */
  isOwnChannel(path: string): boolean;
}

export function createMountPlan(
  profile: SandboxProfile,
  scan: ReadonlyMap<string, ScannedPath>,
  options: PlanOptions,
): MountPlan {
  const isConfined = profile.kind !== "deny-only";
  const defaultAccess = isConfined ? "none" : profile.getAccess("/", true).access;
  const candidates = new Map<string, Mount>();
  const addCandidate = ({ path, type }: ScannedPath, access: Access) => {
    const isCache = access === "read" && type === "directory" && profile.roots.caches.includes(path);
    candidates.set(path, { path, isDirectory: type === "directory", access: isCache ? "overlay" : access });
  };
  for (const entry of scan.values()) {
    if (entry.path === "/" && isConfined) throw new Error("the root directory cannot be a working directory");
    if (entry.type === "symlink") continue;
    const isForeignChannel = entry.type === "channel" && isConfined && !options.isOwnChannel(entry.path);
    addCandidate(entry, isForeignChannel ? "none" : entry.access);
  }
  // A mount follows symlinks, so a restriction on a symlink is applied to its target.
  for (const symlink of scan.values()) {
    if (symlink.type !== "symlink" || symlink.cause === undefined || symlink.cause === "outside") continue;
    const target = describePath(profile, resolveRealPath(symlink.path));
    if (target && !target.path.startsWith("/dev/") && ACCESS_RANK[symlink.access] < ACCESS_RANK[target.access])
      addCandidate(target, symlink.access);
  }
  for (const path of isConfined ? listHiddenPaths(profile) : listRejectedSshPaths()) {
    const entry = describePath(profile, resolveRealPath(path));
    if (entry && entry.access !== "none") addCandidate(entry, "none");
  }
  for (const mount of options.privateMounts)
    if (candidates.get(mount.path)?.access !== "write") candidates.set(mount.path, mount);

  const mounts = new Map<string, Mount>();
  for (const mount of [...candidates.values()].sort((a, b) => (a.path < b.path ? -1 : 1))) {
    const parent = findMount(mounts, mount.path);
    // A private mount contains no host entry. An overlay already makes the host's entries readable.
    const inheritedAccess = parent?.source ? "none" : (parent?.access ?? defaultAccess);
    const isInherited = mount.access === inheritedAccess || (mount.access === "read" && inheritedAccess === "overlay");
    if (mount.source || !isInherited) mounts.set(mount.path, mount);
  }
  if (mounts.size > MAX_MOUNTS) throw new Error(`the rules and guards name more than ${MAX_MOUNTS} separate paths`);
  return { defaultAccess, mounts: [...mounts.values()], symlinks: isConfined ? listRootSymlinks(profile, mounts) : [] };
}

/** In a user namespace, root's files belong to the user `nobody`. ssh exits if it includes a file with that owner. */
function listRejectedSshPaths(): string[] {
  return process.platform === "linux" && process.getuid?.() !== 0 ? ["/etc/ssh/ssh_config.d"] : [];
}

function listHiddenPaths({ roots }: SandboxProfile): string[] {
  const socketTable = tryOrUndefined(() => readFileSync("/proc/net/unix", "utf8")) ?? "";
  const hostSockets = new Set(socketTable.match(/(?<=^(?:\S+ +){7})\/.*/gm));
  return [...SYSTEM_SECRETS, ...HOME_SECRETS.map((name) => joinPath(roots.home, name)), ...hostSockets];
}

function listRootSymlinks({ roots }: SandboxProfile, mounts: ReadonlyMap<string, Mount>): MountPlan["symlinks"] {
  const symlinks = new Map<string, string>();
  for (const lexicalPath of new Set(roots.lexicalPaths.flatMap(listSelfAndAncestors))) {
    if (!getEntryStats(lexicalPath)?.isSymbolicLink()) continue;
    const path = joinPath(resolveRealPath(getDirname(lexicalPath)), getBasename(lexicalPath));
    const mount = findMount(mounts, path);
    if (!mount || (mount.path === "/tmp" && mount.source)) symlinks.set(path, resolveRealPath(path));
  }
  return Array.from(symlinks, ([path, target]) => ({ path, target }));
}

export function readSymlinkTarget(path: string): string | undefined {
  return tryOrUndefined(() => readlinkSync(path));
}
