// Protects paths that do not exist yet, and so cannot be mount points. A settings directory that an agent loads without
// a restart gets an empty placeholder directory, which git ignores. Any other new protected path is quarantined.
// Invariant: only empty placeholders are deleted.
import { mkdirSync, readdirSync, rmdirSync, symlinkSync } from "node:fs";
import type { SandboxViolation } from "../../protocol/sandbox.ts";
import { getBasename, getDirname, isWithin, joinPath } from "../files/lexical-paths.ts";
import { resolveRealPath } from "../files/paths.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { createPathViolation } from "../policy/sandbox/explain.ts";
import type { SandboxProfile } from "../policy/sandbox/profile.ts";
import { createTrackedPathPredicate } from "./git-stand-ins.ts";
import { findMount, type MountPlan, readSymlinkTarget } from "./mount-plan.ts";
import { isInertRepository } from "./nested-repository.ts";
import { moveToQuarantine } from "./quarantine.ts";
import { getEntryStats, type ScannedPath } from "./scan.ts";

/** Removing a placeholder would also unmount it in other commands, so uses are counted across sessions. */
const placeholderUseCounts = new Map<string, number>();

/** Creates the placeholders, and returns the function that releases them. */
export function acquirePlaceholders(profile: SandboxProfile, agent: string | undefined): () => void {
  const { settingsDirs, cwd, projectRoot } = profile.snapshot;
  const names = [...settingsDirs, ...(agent && /^\w+$/.test(agent) ? [`.${agent}`] : [])];
  const candidates = [cwd, projectRoot].flatMap((directory) =>
    names.map((name) => joinPath(resolveRealPath(directory), name)),
  );
  if (profile.kind === "git")
    candidates.push(...profile.roots.gitDirectories.slice(-1).map((directory) => `${directory}/hooks`));
  const placeholders = [...new Set(candidates)].filter((path) => {
    if (
      profile.getAccess(getDirname(path), true).access !== "write" ||
      profile.getAccess(path, true).access === "write"
    )
      return false;
    const isCreated = tryOrUndefined(() => mkdirSync(path, { recursive: true })) !== undefined;
    const useCount = placeholderUseCounts.get(path) ?? 0;
    return (isCreated || useCount > 0) && placeholderUseCounts.set(path, useCount + 1);
  });
  return () => {
    for (const path of placeholders.splice(0)) {
      const useCount = (placeholderUseCounts.get(path) ?? 1) - 1;
      if (useCount > 0) placeholderUseCounts.set(path, useCount);
      else if (placeholderUseCounts.delete(path)) tryOrUndefined(() => rmdirSync(path));
    }
  };
}

const isWriteProtected = ({ access, cause }: ScannedPath) =>
  access !== "write" && cause !== "outside" && cause !== "private" && cause !== "worktree";

export class ProtectedPathBaseline {
  readonly #plan: MountPlan;
  /** The protected paths when the command started, each with its target if it was a symlink. */
  readonly #knownPaths = new Map<string, string | undefined>();

  constructor(scan: ReadonlyMap<string, ScannedPath>, plan: MountPlan) {
    this.#plan = plan;
    for (const entry of scan.values())
      if (isWriteProtected(entry))
        this.#knownPaths.set(entry.path, entry.type === "symlink" ? readSymlinkTarget(entry.path) : undefined);
  }

  /**
   * Quarantines the protected paths that are new in `scan`, and restores protected symlinks, which cannot be mounted.
   */
  revertChanges(profile: SandboxProfile, scan: ReadonlyMap<string, ScannedPath>): SandboxViolation[] {
    const mounts = new Map(this.#plan.mounts.map((mount) => [mount.path, mount]));
    const wasWritable = (path: string) => {
      const mount = findMount(mounts, path);
      return !mount?.source && (mount?.access ?? this.#plan.defaultAccess) === "write";
    };
    const isChanged = ({ path }: ScannedPath) =>
      !this.#knownPaths.has(path) ||
      (this.#knownPaths.get(path) !== undefined && this.#knownPaths.get(path) !== readSymlinkTarget(path));
    const violations: SandboxViolation[] = [];
    for (const entry of scan.values()) {
      if (!isWriteProtected(entry) || !isChanged(entry) || !wasWritable(entry.path) || !mustBeMoved(profile, entry))
        continue;
      const violation = createPathViolation(
        "write",
        entry.cause === "secret" ? { ...entry, cause: "protected" } : entry,
        profile,
      );
      const destination = tryOrUndefined(() => moveToQuarantine(entry.path, profile.roots.home));
      const isRemoved = destination !== undefined && !getEntryStats(entry.path);
      // A path that could not be removed must not be reported again at each poll.
      if (!isRemoved) this.#knownPaths.set(entry.path, undefined);
      const copyNote = destination ? `; a copy is in ${destination}` : "";
      const outcome = isRemoved ? `was moved to ${destination}` : `could not be moved away${copyNote}`;
      violations.push({
        ...violation,
        message: `${violation.message} It appeared while the command ran, and ${outcome}.`,
        quarantinePath: destination,
      });
    }
    for (const [path, target] of this.#knownPaths)
      if (target !== undefined && wasWritable(path) && !getEntryStats(path))
        tryOrUndefined(() => symlinkSync(target, path));
    return violations;
  }
}

function mustBeMoved(profile: SandboxProfile, entry: ScannedPath): boolean {
  const { path, type, cause } = entry;
  if (type === "directory" && tryOrUndefined(() => readdirSync(path).length) === 0) return false;
  if (cause === "protected" && isInertRepository(entry, profile.roots)) return false;
  // A command may create a file that it must not read.
  if (entry.access === "none" && !profile.isWriteRestricted(path, type === "directory")) return false;
  const { writable, gitDirectories } = profile.roots;
  // Outside the working directories, other programs create such files too often to attribute one to the command.
  if (profile.kind === "deny-only" && !writable.some((root) => isWithin(path, root)))
    return cause === "settings" && getBasename(path).startsWith("settings");
  if ((cause !== "protected" && cause !== "secret") || gitDirectories.some((root) => isWithin(path, root))) return true;
  // `git switch` and `git stash pop` create tracked files, possibly while another command runs.
  return !createTrackedPathPredicate(profile)(path, type === "directory");
}
