// Describes how a command can lose data. The policy combines a form with file system state to classify the loss.

/**
 * `irreversible`: the command destroys data that no checkpoint contains, regardless of its paths.
 * `repository`: it discards uncommitted changes, branches or stashes of the repository that it runs in.
 * `workTree`: as `repository`, and it replaces tracked files of a git work tree.
 * `untrackedFiles`: it removes the untracked files below its operands or its working directory.
 * `ignoredFiles`: as `untrackedFiles`, and it also removes ignored files and nested repositories.
 * `defaultBranch`: it is irreversible if it pushes to the default branch.
 * `removal`: the paths that it writes or removes lose their content.
 * `checkout`: it replaces the existing paths that it writes with a committed version.
 * `overwrite`: it replaces the content of the existing files that it writes, as an ordinary edit does.
 * `permissions`: it recursively replaces the mode or owner of the paths that it writes.
 */
export type DestructiveKind =
  | "irreversible"
  | "repository"
  | "workTree"
  | "untrackedFiles"
  | "ignoredFiles"
  | "defaultBranch"
  | "removal"
  | "checkout"
  | "overwrite"
  | "permissions";

export interface DestructiveForm {
  kind: DestructiveKind;
  /** What would be lost, as a noun phrase. */
  description: string;
  /** The words, or parts of words, that make the command destructive. A wildcard rule must contain all of them. */
  triggers: string[];
  /** For a `removal` in inline code: the paths that it removes. */
  removedPaths?: { text: string; isRecursive: boolean }[];
  /** The triggers come from standard input, which a rule for the command's words does not constrain. */
  isTriggeredByStdin?: boolean;
}
