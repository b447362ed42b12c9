// Applies a profile to the file system: finds each path whose access differs from its directory's.
// Invariant: a cached listing is used only while its directory's inode and ctime are unchanged.
import { lstatSync, readdirSync } from "node:fs";
import { getBasename, getDirname, isWithin, joinPath } from "../files/lexical-paths.ts";
import { NO_THROW_IF_MISSING, tryOrUndefined } from "../files/symlinks.ts";
import { isInDependencyDirectory } from "../policy/guarded-paths.ts";
import { SYSTEM_DIRECTORIES } from "../policy/sandbox/locations.ts";
import type { PathAccess, SandboxProfile } from "../policy/sandbox/profile.ts";
import type { CooperativeTask } from "../util/scheduler.ts";

export const MAX_SCANNED_DIRECTORIES = 200_000;
/** Limits the scan for `**` patterns outside the working directories, which could otherwise cover the whole disk. */
export const MAX_OPTIONAL_DIRECTORIES = 2000;
const MAX_OPTIONAL_PATHS = 300;
/** A directory with a more recent ctime could change again within the granularity of its timestamp. */
const MIN_CACHEABLE_AGE_MS = { precise: 20, wholeSeconds: 2000 };
const VIRTUAL_DIRECTORY = /^\/(?:proc|sys|dev)$/;
const GIT_STORAGE_DIRECTORY = /\/\.git\/(?:.*\/)?(?:objects|refs|reftable|logs|lfs)$/s;
const ENTRIES_PER_YIELD = 200;

export interface ScannedPath extends PathAccess {
  path: string;
  /** `channel`: a socket or a FIFO, which a read-only mount does not protect. */
  type: "file" | "directory" | "symlink" | "channel";
}

interface DirectoryListing {
  inode: number;
  /** NaN if the listing must not be reused. */
  changedAt: number;
  differingEntries: ScannedPath[];
  subdirectories: string[];
  /** Searched breadth first, up to MAX_OPTIONAL_DIRECTORIES. */
  optionalSubdirectories: string[];
}

export type ScanCache = Map<string, DirectoryListing>;

/** Returns the profile's roots and the entries that differ from their directory, keyed by path. */
export function* scanProfile(profile: SandboxProfile, cache: ScanCache): CooperativeTask<Map<string, ScannedPath>> {
  const { writable, repository, system, toolchains, caches, privatePaths, settingsPaths, home } = profile.roots;
  const results = new Map<string, ScannedPath>();
  const shallowRoots = getShallowRoots(profile);
  const mainCheckout = profile.snapshot.worktree?.mainCheckout ?? [];
  for (const path of [
    writable,
    repository,
    system,
    toolchains,
    caches,
    privatePaths,
    settingsPaths,
    mainCheckout,
  ].flat()) {
    const entry = describePath(profile, path);
    if (entry) results.set(path, entry);
  }
  const pendingDirectories = ["/", ...shallowRoots.keys(), home, ...repository, ...writable];
  const optionalDirectories: string[] = [];
  let optionalCount = 0;
  let requiredPathCount = 0;
  const takeDirectory = () => {
    if (optionalCount === 0) requiredPathCount = results.size;
    const isWithinBudget =
      optionalCount < MAX_OPTIONAL_DIRECTORIES && results.size - requiredPathCount < MAX_OPTIONAL_PATHS;
    return pendingDirectories.pop() ?? (isWithinBudget ? optionalDirectories[optionalCount++] : undefined);
  };
  const visitedDirectories = new Set<string>();
  for (let directory = takeDirectory(); directory; directory = takeDirectory()) {
    if (visitedDirectories.has(directory)) continue;
    if (visitedDirectories.add(directory).size > MAX_SCANNED_DIRECTORIES)
      throw new Error(`the working directories and path rules cover more than ${MAX_SCANNED_DIRECTORIES} directories`);
    const stats = getEntryStats(directory);
    if (!stats?.isDirectory()) continue;
    let listing = cache.get(directory);
    if (listing?.changedAt !== stats.ctimeMs || listing.inode !== stats.ino) {
      const minAgeMs = MIN_CACHEABLE_AGE_MS[stats.ctimeMs % 1000 === 0 ? "wholeSeconds" : "precise"];
      const changedAt = Date.now() - stats.ctimeMs > minAgeMs ? stats.ctimeMs : Number.NaN;
      listing = { inode: stats.ino, changedAt, ...(yield* listDirectory(profile, directory, shallowRoots)) };
      cache.set(directory, listing);
    }
    for (const entry of listing.differingEntries) results.set(entry.path, entry);
    for (const subdirectory of listing.subdirectories) pendingDirectories.push(subdirectory);
    for (const subdirectory of listing.optionalSubdirectories) optionalDirectories.push(subdirectory);
    if (visitedDirectories.size % ENTRIES_PER_YIELD === 0) yield;
  }
  if (cache.size > 2 * visitedDirectories.size)
    for (const directory of cache.keys()) if (!visitedDirectories.has(directory)) cache.delete(directory);
  return results;
}

/** Does not follow a final symlink. */
export function getEntryStats(path: string) {
  return tryOrUndefined(() => lstatSync(path, NO_THROW_IF_MISSING));
}

export function describePath(profile: SandboxProfile, path: string): ScannedPath | undefined {
  const stats = getEntryStats(path);
  return stats && { path, type: getPathType(stats), ...profile.getAccess(path, stats.isDirectory()) };
}

function getPathType(entry: Record<"isDirectory" | "isSymbolicLink" | "isSocket" | "isFIFO", () => boolean>) {
  if (entry.isDirectory()) return "directory";
  if (entry.isSymbolicLink()) return "symlink";
  return entry.isSocket() || entry.isFIFO() ? "channel" : "file";
}

/** Maps directories that are too large to scan whole to the number of levels that are scanned. */
function getShallowRoots({ kind, roots }: SandboxProfile): Map<string, number> {
  if (kind !== "deny-only")
    return new Map([...roots.toolchains, ...roots.caches, "/etc"].map((directory) => [directory, 1]));
  const projectParents = roots.repository
    .slice(0, 1)
    .map(getDirname)
    .filter((parent) => parent !== "/" && parent !== "/tmp");
  return new Map([["/etc", 1], ...[roots.home, ...projectParents].map((directory) => [directory, 2] as const)]);
}

function* listDirectory(profile: SandboxProfile, directory: string, shallowRoots: ReadonlyMap<string, number>) {
  // The root directory itself is never mounted in a confined profile, so a rule that covers it applies to its entries.
  const directoryAccess =
    directory === "/" && profile.kind !== "deny-only" ? { access: "none" } : profile.getAccess(directory, true);
  const differingEntries: ScannedPath[] = [];
  const subdirectories: string[] = [];
  const optionalSubdirectories: string[] = [];
  const isUserDirectory = [...profile.roots.writable, ...profile.roots.repository].some((root) =>
    isWithin(directory, root),
  );
  const entries = tryOrUndefined(() => readdirSync(directory, { withFileTypes: true }));
  if (!entries) {
    // A command could chmod the unreadable directory, and then access entries that were never checked.
    if (isUserDirectory)
      differingEntries.push({ path: directory, type: "directory", access: "none", cause: "outside" });
    return { differingEntries, subdirectories, optionalSubdirectories };
  }
  const hasShallowChildren = shallowRoots.get(directory) === 2;
  for (const [index, entry] of entries.entries()) {
    if (index % ENTRIES_PER_YIELD === 0) yield;
    const path = joinPath(directory, entry.name);
    if (VIRTUAL_DIRECTORY.test(path)) continue;
    const type = getPathType(entry);
    const pathAccess = profile.getAccess(path, type === "directory");
    if (pathAccess.access !== directoryAccess.access || (type === "channel" && pathAccess.access !== "none"))
      differingEntries.push({ path, type, ...pathAccess });
    if (type !== "directory" || GIT_STORAGE_DIRECTORY.test(path)) continue;
    if (pathAccess.access === "none" && pathAccess.cause !== "outside") continue;
    const descent = isUserDirectory
      ? classifyUserDirectory(profile, path)
      : classifyOuterDirectory(profile, path, pathAccess);
    if (descent === "required" || hasShallowChildren) subdirectories.push(path);
    else if (descent === "optional") optionalSubdirectories.push(path);
  }
  return { differingEntries, subdirectories, optionalSubdirectories };
}

type Descent = "required" | "optional" | undefined;

/** Guards do not apply to dependencies, so only a rule is a reason to scan them. */
function classifyUserDirectory(profile: SandboxProfile, path: string): Descent {
  const root =
    [...profile.roots.writable, ...profile.roots.repository].find((candidate) => isWithin(path, candidate)) ?? "";
  const isDependency = isInDependencyDirectory(path.slice(root.length).replace("/.git", ""));
  return !isDependency || profile.mayRestrictBelow(path, { ignoresGlobstar: false }) ? "required" : undefined;
}

function classifyOuterDirectory(profile: SandboxProfile, path: string, { access }: PathAccess): Descent {
  if (
    profile.mayRestrictBelow(path, { ignoresGlobstar: true }) ||
    profile.mayGrantBelow(path, { ignoresGlobstar: true })
  )
    return "required";
  const isOutsideHome = getDirname(path) !== profile.roots.home && isWithin(profile.roots.home, getDirname(path));
  // The system and other users' directories are not searched: `Read(*.pem)` would hide the system's certificates.
  if (SYSTEM_DIRECTORIES.includes(path) || (isOutsideHome && (access === "none" || profile.kind === "deny-only")))
    return undefined;
  const isDependency = isInDependencyDirectory(getBasename(path));
  if (profile.kind === "deny-only")
    return !isDependency && profile.mayRestrictBelow(path, { ignoresGlobstar: false }) ? "optional" : undefined;
  if (!profile.mayGrantBelow(path, { ignoresGlobstar: false })) return undefined;
  // A directory that an allow rule makes accessible must be searched for denied and secret files.
  if (access !== "none")
    return !isDependency || profile.mayRestrictBelow(path, { ignoresGlobstar: false }) ? "required" : undefined;
  return isDependency ? undefined : "optional";
}
