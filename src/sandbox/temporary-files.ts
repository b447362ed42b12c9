// A session's private /tmp. The host's /tmp contains other programs' sockets, caches and files, so it is not mounted.
// Instead, entries are shared one by one: those that a command creates, and those that its text names.
// Invariant: a host entry is replaced or removed only if it still has the inode that was shared.
import {
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { getBasename } from "../files/lexical-paths.ts";
import { resolveRealPath } from "../files/paths.ts";
import { isOwnedByCurrentUser } from "../files/socket.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import type { Mount } from "./mount-plan.ts";
import { getEntryStats } from "./scan.ts";

const NAMED_ENTRY = /(?<![\w./-])\/tmp\/([\p{L}\p{N}_][\p{L}\p{N}_.+@%-]*)/gu;
/** Unsandboxed programs load entries with these names from /tmp, or from any ancestor of their cwd. */
const AUTOLOADED_NAME =
  /^(?:\.|node_modules$|package\.json$|go\.work$|Cargo\.toml$|conftest\.py$|permd-|ssh-|tmux-|claude-)|cache/i;

export class TemporaryFiles {
  readonly #directory = resolveRealPath(mkdtempSync("/tmp/permd-tmp-"));
  readonly #privateRoot = `${this.#directory}/root`;
  /** The value of TMPDIR. It has the same path inside and outside the sandbox. */
  readonly temporaryDirectory = `${this.#directory}/tmp`;
  /** Host directories that a command has named. */
  readonly #sharedDirectories = new Set<string>();
  /** For each shared name, the inode of its entry in the host's /tmp. */
  readonly #sharedInodes = new Map<string, number>();

  /** Creates the directories, which a cleaner of /tmp may have removed, and returns their mounts. */
  prepareMounts(): Mount[] {
    const createMount = (source: string, path = source): Mount => {
      mkdirSync(source, { recursive: true, mode: 0o700 });
      return { path, source, isDirectory: true, access: "write" };
    };
    return [
      createMount(this.#privateRoot, "/tmp"),
      createMount(this.#privateRoot),
      createMount(this.temporaryDirectory),
      ...(process.platform === "linux" ? ["/var/tmp", "/dev/shm"] : []).map((path) =>
        createMount(`${this.#directory}/${getBasename(path)}-root`, path),
      ),
    ];
  }

  /** Creates a directory that no command can access. */
  createHiddenDirectory(): string {
    return mkdtempSync(`${this.#directory}/hidden-`);
  }

  /** Shares the host entries that `command` names, and returns the directories that must be mounted. */
  importEntries(command: string, isAllowed: (path: string) => boolean): string[] {
    for (const name of new Set([
      ...Array.from(command.matchAll(NAMED_ENTRY), ([, name = ""]) => name),
      ...this.#sharedInodes.keys(),
    ])) {
      const [hostPath, privatePath] = [`/tmp/${name}`, `${this.#privateRoot}/${name}`];
      const stats = getEntryStats(hostPath);
      if (this.#sharedInodes.has(name) && (stats?.ino !== this.#sharedInodes.get(name) || !isAllowed(hostPath))) {
        // An unsandboxed command removed or replaced it.
        this.#sharedInodes.delete(name);
        tryOrUndefined(() => rmSync(privatePath, { recursive: true, force: true }));
      }
      if (
        !stats ||
        this.#sharedInodes.has(name) ||
        !isOwnedByCurrentUser(stats) ||
        AUTOLOADED_NAME.test(name) ||
        !isAllowed(hostPath)
      )
        continue;
      if (stats.isDirectory()) this.#sharedDirectories.add(hostPath);
      // A hard link, unlike a mount, lets the command remove or replace the file.
      else if (stats.isFile() && stats.nlink === 1)
        tryOrUndefined(() => this.#linkFile(name, stats, hostPath, privatePath));
    }
    return [...this.#sharedDirectories].filter((path) => getEntryStats(path)?.isDirectory() && isAllowed(path));
  }

  /**
   * A mount point cannot be removed. If `command` removes the shared directory `path`, moves `path` into the private
   * /tmp and returns true. It is then exported like a directory that a command created.
   */
  adoptIfRemoved(path: string, command: string): boolean {
    if (!new RegExp(String.raw`\brm(?:dir)? [^;&|\n]*${RegExp.escape(path)}/?(?![^\s;&|'")])`).test(command))
      return false;
    try {
      renameSync(path, `${this.#privateRoot}/${getBasename(path)}`);
      return this.#sharedDirectories.delete(path);
    } catch {
      return false;
    }
  }

  /** Applies the changes in the private /tmp to the host's: files as hard links, directories as symlinks. */
  exportEntries(isAllowed: (path: string) => boolean): void {
    const names = tryOrUndefined(() => readdirSync(this.#privateRoot)) ?? [];
    for (const name of new Set([...names, ...this.#sharedInodes.keys()])) {
      const [hostPath, privatePath] = [`/tmp/${name}`, `${this.#privateRoot}/${name}`];
      const [hostStats, stats] = [getEntryStats(hostPath), getEntryStats(privatePath)];
      if (hostStats?.ino !== this.#sharedInodes.get(name) || AUTOLOADED_NAME.test(name)) continue;
      const isCurrent =
        hostStats && stats && (hostStats.isSymbolicLink() ? stats.isDirectory() : hostStats.ino === stats.ino);
      if (isCurrent || !isAllowed(hostPath)) continue;
      tryOrUndefined(() => {
        if (this.#sharedInodes.delete(name)) unlinkSync(hostPath);
        if (stats?.isFile()) this.#linkFile(name, stats, privatePath, hostPath);
        if (!stats?.isDirectory()) return;
        symlinkSync(privatePath, hostPath);
        this.#sharedInodes.set(name, getEntryStats(hostPath)?.ino ?? 0);
      });
    }
  }

  /** Removes symlinks at the mount points in the private /tmp, which bubblewrap would follow. */
  clearMountPoints(paths: readonly string[]): void {
    for (const name of new Set(paths.flatMap((path) => /^\/tmp\/([^/]+)/.exec(path)?.[1] ?? []))) {
      if (getEntryStats(`${this.#privateRoot}/${name}`)?.isSymbolicLink()) unlinkSync(`${this.#privateRoot}/${name}`);
    }
  }

  /** Moves shared directories to the host's /tmp, and deletes the rest. */
  dispose(): void {
    for (const [name, inode] of this.#sharedInodes) {
      const stats = getEntryStats(`/tmp/${name}`);
      if (stats?.ino !== inode || !stats.isSymbolicLink()) continue;
      tryOrUndefined(() => {
        unlinkSync(`/tmp/${name}`);
        renameSync(`${this.#privateRoot}/${name}`, `/tmp/${name}`);
      });
    }
    tryOrUndefined(() => rmSync(this.#directory, { recursive: true, force: true }));
  }

  #linkFile(name: string, { ino }: Stats, source: string, destination: string): void {
    linkSync(source, destination);
    this.#sharedInodes.set(name, ino);
  }
}
