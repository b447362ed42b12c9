// `git add -A` fails on a hidden file. An untracked hidden file is therefore ignored. A tracked file is replaced by a
// stand-in: a file of zeros, with a clean filter that returns the indexed content, so that git detects no change.
// Invariant: the repository's own configuration is not edited; copies are mounted over it.
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { getRelativePath, isWithin } from "../files/lexical-paths.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import type { SandboxProfile } from "../policy/sandbox/profile.ts";
import { escapeWildcards } from "../text/wildcard.ts";
import type { Mount, MountPlan } from "./mount-plan.ts";
import { getEntryStats } from "./scan.ts";

const FILTER_ATTRIBUTES = "filter=permd-hidden -text -ident !working-tree-encoding";
const FILTER_CONFIG = `[filter "permd-hidden"]\nclean = git cat-file blob :0:%f\nsmudge = cat\nrequired = true\n`;

const ASSUME_UNCHANGED_FLAG = 0x8000;

type TrackedPathPredicate = (path: string, isDirectory: boolean) => boolean;

/** Yields the flags offset of each entry at or below `path`. May miss entries of a version 4 (compressed) index. */
function* findIndexEntries(index: Buffer, workTree: string, path: string, isDirectory: boolean): Generator<number> {
  if (!isWithin(path, workTree)) return;
  const prefix = `${getRelativePath(workTree, path)}${isDirectory ? "/" : "\0"}`;
  // An entry's name follows two bytes that hold its flags and length.
  for (let start = index.indexOf(prefix, 2); start >= 0; start = index.indexOf(prefix, start + 1))
    if (index.readUInt16BE(start - 2) === index.indexOf(0, start) - start) yield start - 2;
}

export function createTrackedPathPredicate({
  roots: { workTree, gitDirectories },
}: SandboxProfile): TrackedPathPredicate {
  const index = tryOrUndefined(() => readFileSync(`${gitDirectories[0]}/index`));
  return (path, isDirectory) =>
    index !== undefined && workTree !== undefined && !findIndexEntries(index, workTree, path, isDirectory).next().done;
}

/** For a read-only repository: returns `plan` with a copy of the index in which hidden files count as unchanged. */
export function addIndexStandIn(profile: SandboxProfile, plan: MountPlan, createDirectory: () => string): MountPlan {
  const { workTree, gitDirectories } = profile.roots;
  const path = `${gitDirectories[0]}/index`;
  if (workTree === undefined) return plan;
  const hiddenMounts = plan.mounts.filter((mount) => mount.access === "none" && isWithin(mount.path, workTree));
  const stats = hiddenMounts.length > 0 && getEntryStats(path);
  if (!stats || !stats.isFile() || profile.getAccess(path, false).access !== "read") return plan;
  const index = readFileSync(path);
  const offsets = hiddenMounts.flatMap((mount) => [
    ...findIndexEntries(index, workTree, mount.path, mount.isDirectory),
  ]);
  if (offsets.length === 0) return plan;
  for (const offset of offsets) index.writeUInt16BE(index.readUInt16BE(offset) | ASSUME_UNCHANGED_FLAG, offset);
  const source = `${createDirectory()}/index`;
  writeFileSync(source, index);
  // git rereads the files that are as new as the index.
  utimesSync(source, stats.atime, stats.mtime);
  return { ...plan, mounts: [...plan.mounts, { path, source, isDirectory: false, access: "read" }] };
}

/** Copies the tracked structure of `path` to `standIn`, without any content. Returns whether `path` is tracked. */
function createStandIn(path: string, standIn: string, isTracked: TrackedPathPredicate): boolean {
  const stats = getEntryStats(path);
  if (!stats || !isTracked(path, stats.isDirectory())) return false;
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(path), standIn);
  else if (stats.isDirectory()) {
    mkdirSync(standIn);
    for (const name of readdirSync(path)) createStandIn(`${path}/${name}`, `${standIn}/${name}`, isTracked);
  } else {
    writeFileSync(standIn, "", { mode: stats.mode | 0o600 });
    // git compares the content only if the size is unchanged. The mtime must never equal the real file's.
    truncateSync(standIn, stats.size);
    utimesSync(standIn, 1, 1);
  }
  return true;
}

const isEmptyReadOnlyDirectory = ({ path, access, isDirectory, source }: Mount) =>
  access === "read" && isDirectory && !source && tryOrUndefined(() => readdirSync(path).length) === 0;

/** Returns `plan` with the stand-ins, which are created in the directory that `createDirectory` returns. */
export function addGitStandIns(
  profile: SandboxProfile,
  plan: MountPlan,
  createDirectory: () => string,
  removesUntrackedFiles: boolean,
): MountPlan {
  const { workTree, gitDirectories } = profile.roots;
  const commonDirectory = gitDirectories.at(-1);
  if (workTree === undefined || commonDirectory === undefined) return plan;
  const workTreeMounts = plan.mounts.filter(({ path }) => isWithin(path, workTree) && !/[\n\r]/.test(path));
  const hiddenMounts = workTreeMounts.filter(({ access }) => access === "none");
  const placeholderMounts = (removesUntrackedFiles ? workTreeMounts : []).filter(
    (mount) => !isWithin(mount.path, commonDirectory) && isEmptyReadOnlyDirectory(mount),
  );
  const excludedMounts = [...hiddenMounts, ...placeholderMounts];
  const configurationPaths = ["config", "info/exclude", "info/attributes"].map((name) => `${commonDirectory}/${name}`);
  // The daemon must not follow a symlink that a hook has created in the git directory.
  const isSymlink = (path: string) => getEntryStats(path)?.isSymbolicLink() === true;
  if (excludedMounts.length === 0 || [`${commonDirectory}/info`, ...configurationPaths].some(isSymlink)) return plan;
  if (configurationPaths.some((path) => profile.getAccess(path, false).access === "none")) return plan;

  const directory = createDirectory();
  const replacements = new Map<string, Mount>();
  const getNextSource = () => `${directory}/${replacements.size}`;
  const addReplacement = (path: string, isDirectory: boolean) =>
    replacements.set(path, { path, source: getNextSource(), isDirectory, access: "read" });
  const extendFile = (name: string, lines: string[]) => {
    const path = `${commonDirectory}/${name}`;
    mkdirSync(`${commonDirectory}/info`, { recursive: true });
    if (!getEntryStats(path)) appendFileSync(path, "");
    writeFileSync(getNextSource(), [readFileSync(path, "utf8"), ...lines, ""].join("\n"));
    addReplacement(path, false);
  };
  const toPattern = ({ path }: Mount) => `/${escapeWildcards(getRelativePath(workTree, path))}`;
  const isTracked = createTrackedPathPredicate(profile);
  const attributeLines: string[] = [];
  for (const mount of hiddenMounts) {
    if (!createStandIn(mount.path, getNextSource(), isTracked)) continue;
    addReplacement(mount.path, mount.isDirectory);
    attributeLines.push(`${JSON.stringify(toPattern(mount) + (mount.isDirectory ? "/**" : ""))} ${FILTER_ATTRIBUTES}`);
  }
  // git cannot remove a mount point. `git clean` skips a nested repository, even with `-x`.
  for (const { path } of placeholderMounts) {
    mkdirSync(getNextSource());
    writeFileSync(`${getNextSource()}/.git`, `gitdir: ${commonDirectory}\n`);
    addReplacement(path, true);
  }
  extendFile("info/exclude", excludedMounts.map(toPattern));
  if (attributeLines.length > 0) {
    extendFile("config", [FILTER_CONFIG]);
    extendFile("info/attributes", attributeLines);
  }
  const mounts = [...plan.mounts.filter(({ path }) => !replacements.has(path)), ...replacements.values()];
  return { ...plan, mounts: mounts.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}
