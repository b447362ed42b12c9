// The stored form of a project's state. Paths and ref names are byte strings.
import type { Checkpoint, OmittedPath } from "../../protocol/methods/checkpoints.ts";
import type { ByteString } from "./git.ts";

export type Omission = [path: ByteString, reason: OmittedPath["reason"]];

export interface FileState {
  treeId: string;
  /** The permissions of a file that is not executable and not in `modes`. */
  defaultMode: number;
  /** git stores only the executable bit, so other permissions are listed here. */
  modes: [path: ByteString, mode: number][];
  omitted: Omission[];
  /** The ignore patterns from outside the work tree. */
  excludePatterns: ByteString;
}

export interface Stash {
  commitId: string;
  message: ByteString;
}

export interface RepositoryState {
  /** Relative to the root, with a trailing slash; empty for the root's own repository. */
  directory: ByteString;
  /** The full name of a branch, or a commit id if detached. */
  head: ByteString;
  refs: [name: ByteString, objectId: string][];
  /** Newest first. */
  stashes: Stash[];
  /** The name of the file in the store's `attachments` directory that lists the index entries. */
  indexListing: string;
  /** `MERGE_HEAD` and the like. */
  mergeFiles: [name: string, content: ByteString][];
}

export interface ProjectState {
  files: FileState;
  repositories: RepositoryState[];
}

export type CheckpointLabel = Pick<Checkpoint, "trigger" | "command" | "agent" | "sessionId">;

export interface CheckpointRecord extends CheckpointLabel {
  checkpointId: string;
  createdAt: string;
  state: ProjectState;
  /** For each repository's directory: the pack files in `attachments` that contain its unpushed objects. */
  packs: [directory: ByteString, names: string[]][];
}

/** The data that a capture of one repository can reuse from the previous capture. */
export interface RepositoryCache {
  state: RepositoryState;
  signatures: { index: string; refs: string; config: string };
  excludeFiles: string[];
  packs: string[];
  /** The objects that `packs` were created from. */
  packedIds: string[];
}

export interface FileCache {
  state: FileState;
  /** The private git index that matches `state`. */
  indexName: string;
  excludeFiles: readonly string[];
  /** Files changed just before the capture. git compares times in whole seconds, so it can miss their next change. */
  recentFiles: [path: ByteString, ctimeMs: number][];
  /** Tracked files that an ignore rule matches and the private index lacks, so that no listing shows them. */
  missingTrackedPaths: ByteString[];
  /** Relative to the root, with a trailing slash. */
  nestedRepositories: ByteString[];
}

export interface CaptureCache {
  files: FileCache;
  repositories: RepositoryCache[];
}

export function getDefaultMode(defaultMode: number, isExecutable: boolean): number {
  return isExecutable ? defaultMode | ((defaultMode & 0o444) >> 2) : defaultMode;
}

/** Whether `path` is `directory` or below it. Both are relative, and an empty `directory` is the root. */
export function isSelfOrDescendant(path: ByteString, directory: ByteString): boolean {
  return directory === "" || path === directory || path.startsWith(`${directory}/`);
}
