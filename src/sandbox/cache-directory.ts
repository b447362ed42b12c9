// A per-project `~/.cache` for confined commands. It persists between commands, and no unsandboxed program reads it.
import { hash } from "node:crypto";
import { mkdirSync, readdirSync, unlinkSync, utimesSync } from "node:fs";
import { rm } from "node:fs/promises";
import { getRelativePath, isWithin } from "../files/lexical-paths.ts";
import { resolveRealPath } from "../files/paths.ts";
import { PERMD_DIRECTORY_NAME } from "../files/permd-directory.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import type { SandboxProfile } from "../policy/sandbox/profile.ts";
import type { Mount } from "./mount-plan.ts";
import { getEntryStats } from "./scan.ts";

export const MAX_UNUSED_CACHE_DAYS = 14;

export const getSandboxStateDirectory = (home: string): string => `${home}/${PERMD_DIRECTORY_NAME}/sandbox`;

export function getProjectCacheDirectory({ roots, snapshot }: SandboxProfile): string {
  return `${getSandboxStateDirectory(roots.home)}/caches/${hash("sha256", snapshot.projectRoot).slice(0, 16)}`;
}

export function prepareCacheMounts(profile: SandboxProfile): Mount[] {
  const { roots } = profile;
  const projectDirectory = getProjectCacheDirectory(profile);
  const createMount = (name: string): Mount => {
    const [path, source] = [resolveRealPath(`${roots.home}/${name}`), `${projectDirectory}/${name}`];
    mkdirSync(source, { recursive: true, mode: 0o700 });
    // bubblewrap would follow a symlink that a command created at the mount point of a download cache.
    for (const cache of roots.caches.filter((directory) => directory !== path && isWithin(directory, path))) {
      const mountPoint = `${source}/${getRelativePath(path, cache).split("/")[0]}`;
      if (getEntryStats(mountPoint)?.isDirectory() === false) unlinkSync(mountPoint);
    }
    return { path, source, isDirectory: true, access: "write" };
  };
  // Tools create these directories on first use, which fails in a read-only home directory.
  const missingCaches = [".npm", ".cargo"].filter((name) => !getEntryStats(`${roots.home}/${name}`));
  const mounts = [".cache", ...missingCaches].map(createMount);
  utimesSync(projectDirectory, new Date(), new Date());
  return mounts;
}

export async function removeUnusedCaches(home: string): Promise<void> {
  const directory = `${getSandboxStateDirectory(home)}/caches`;
  for (const name of tryOrUndefined(() => readdirSync(directory)) ?? []) {
    const unusedMs = Date.now() - (getEntryStats(`${directory}/${name}`)?.mtimeMs ?? Date.now());
    if (unusedMs > MAX_UNUSED_CACHE_DAYS * 86_400_000)
      await rm(`${directory}/${name}`, { recursive: true }).catch(() => {});
  }
}
