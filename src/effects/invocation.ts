// Types that describe one simple command according to the program table. They do not depend on file system state.
import type { Span } from "../../protocol/decision.ts";
import type { WalkOptions } from "../files/walk-options.ts";
import type { DestructiveForm } from "./destructive-form.ts";

/** Placeholder for each unknown part of an argument's `text`. It never matches the literal text of a rule. */
export const UNKNOWN_TEXT = "\0";

/** An unfiltered list of all entries of a directory. */
export interface FullListing {
  /** A glob that matches the entries. */
  pattern: string;
  /** The directories that were listed. `pattern` may refer to a different one: `for f in *; do rm -r ~/"$f"; done`. */
  directories: readonly string[];
  /** Whether it includes the files in subdirectories. */
  isRecursive: boolean;
}

/** A git query that prints one revision. */
export interface RevisionQuery {
  /** `branch`: the current branch. `commit`: the merge base of `revisions`, which may be only one. */
  kind: "branch" | "commit";
  revisions: readonly string[];
  directory: string;
}

/** What can be inferred from the syntax of an unknown word about the program that it names. */
export interface ProgramHint {
  /** The program's path, with `UNKNOWN_TEXT` for its unknown parts. It is not split into words. */
  programText: string;
  /** The program that the word names by convention, such as `python` for `$PYTHON`. */
  conventionalName?: string | undefined;
}

/** One word of a command. `text` is what rules match: after quote removal and before globbing. */
export type Argument = {
  text: string;
  span: Span | undefined;
  /** The full listings that the word expands to, at once or across loop iterations, if `text` is not their glob. */
  fullListings?: readonly FullListing[] | undefined;
  /** The glob patterns that the word expands to, one for each value of a variable in it. */
  globs?: readonly string[];
} & (
  | { kind: "known" }
  /** A subset of `paths`, in any order. No path starts with a dash. */
  | { kind: "paths"; paths: string[]; count: "one" | "oneOrMore" | "any" }
  /**
   * `maySplit`: it may expand to any number of words, each of which may be a flag.
   * `isNonEmpty`: the case in which its unknown part is empty is analyzed separately.
   * `isTemporaryPath`: it is within `$TMPDIR` or the result of `mktemp`.
   */
  | {
      kind: "unknown";
      mayBeFlag: boolean;
      /** Every unknown part is a number, so it adds no shell syntax. */
      hasOnlyNumericUnknowns?: boolean;
      maySplit: boolean;
      isNumber?: boolean;
      isNonEmpty?: boolean;
      isTemporaryPath?: boolean;
      /** The query whose output is the word's only unknown part. */
      revisionQuery?: RevisionQuery;
      /** Valid only while `text` equals `argumentText`; a modified copy of the argument invalidates the hint. */
      programHint?: ProgramHint & { argumentText: string };
    }
);

export interface FileUse {
  /**
   * `read` uses a file's content, `list` only names and metadata, and `probe` only whether it exists.
   * `remove` is a write that deletes.
   */
  access: "read" | "list" | "probe" | "write" | "remove";
  path: Argument;
  /** Set if the access is recursive. */
  walk?: WalkOptions;
  /** A read that prints none of the content: `grep -l`, `wc`, `sha256sum`. */
  printsNoContent?: boolean;
  /** For a copy, move or link: the paths that are written to `path`, or into it if `path` is a directory. */
  sources?: Argument[];
  /** For a write: whether it discards the file's content, as `>` does. */
  truncatesFile?: boolean;
  /** For a write: whether it may create symlinks at `path` (`ln`, `mv`, `cp -a`, `tar x`). */
  createsSymlinks?: boolean;
  /** Whether `path` is a git pathspec or `REV:path`, which may also be relative to the repository root. */
  isRepositoryPath?: boolean;
  /** Whether `path` may be a branch name. It is treated as one if no such file exists. */
  mayBeRevision?: boolean;
  /** Whether `path` is a directory, even if it does not exist yet. */
  isDirectory?: boolean;
  /**
   * For a write: whether it creates, replaces or touches the directory entry itself. Such a write to `/dev/null` is not
   * harmless.
   */
  changesDirectoryEntry?: boolean;
}

/** A command that the described (outer) command starts. */
export type NestedCommand = {
  /** Whether the outer command has no relevant effect, so that an allow rule for the inner command is sufficient. */
  isTransparentWrapper: boolean;
  /**
   * Whether it runs on another host or in a container, or its name may be a project script. If true, only deny and ask
   * rules on commands apply.
   */
  isRemote?: boolean;
  /** With `isRemote`: the words may not be a command; if they are, the command runs on this machine. */
  isSpeculativeCommand?: boolean;
  /** The command runs only if the project uses this package manager. */
  packageManager?: string;
  /** `NAME=value` arguments that are added to its environment. */
  environment?: Argument[];
  directory?: Argument;
} & (
  | { kind: "command"; words: Argument[] }
  /** A shell script. `parameters` are its `$0 $1 …`. */
  | { kind: "script"; script: Argument; parameters?: Argument[] }
  /** A shell script read from standard input. */
  | { kind: "scriptFromInput" }
  /** `xargs`: items from standard input replace `placeholder`, or else are appended. `line` skips empty items. */
  | {
      kind: "perInput";
      words: Argument[];
      placeholder?: string;
      separator: "blank" | "line" | "newline" | "nul" | "other";
    }
  /** `find -exec`: the paths of `listing` replace `{}`. */
  | { kind: "perPath"; words: Argument[]; listing: Listing; isBatched: boolean }
);

/** The paths that a command prints: a subset of the entries that `walk` selects under each root. */
export interface Listing {
  /** If empty, the root is the working directory and paths have no `./` prefix. */
  roots: Argument[];
  walk: WalkOptions;
  /** Paths are relative to their root, as `ls` prints them. */
  isRelativeToRoot?: boolean;
  /** Whether no entry is filtered out, except possibly hidden entries. */
  isUnfiltered?: boolean;
  /** Whether the command also prints text that `walk` does not produce, such as `..`, making its lines unknown. */
  printsUnlistedText?: boolean;
  separator: "line" | "nul";
}

/** The standard output of a command, if it can be determined statically. */
export type CommandOutput =
  | { kind: "text"; text: string }
  | { kind: "listing"; listing: Listing }
  /** The standard input, unchanged: `cat`. */
  | { kind: "input" }
  /** Some whole lines of the standard input: `head`, `sort`, `grep -v`. */
  | { kind: "inputLines"; preservesAllLines?: boolean }
  | { kind: "workingDirectory" | "repositoryRoot" }
  /** The path of `name` in the repository's git directory. */
  | { kind: "gitPath"; name: string }
  /** Text that cannot start with a dash: a commit id, a branch name, a count. */
  | { kind: "word"; isTemporaryPath?: boolean };

/** A property of a command that an allow rule with a wildcard does not cover. */
export interface Risk {
  /**
   * `runsCode`: a flag or script makes an otherwise harmless program start another (`git -c core.pager=…`).
   * `mayRunUnanalyzedCode`: it runs a shell script that cannot be analyzed.
   * `exceedsLimit`: it exceeds an analysis limit.
   * `unknownArgument`: an unknown value could be a path, a flag or a program.
   * `secret`: it prints credentials or the environment.
   * `tampering`: it changes permd's state or answers a prompt.
   */
  kind: "runsCode" | "mayRunUnanalyzedCode" | "exceedsLimit" | "unknownArgument" | "secret" | "tampering";
  /** A clause: "-c core.pager names a program to run". */
  reason: string;
  span?: Span | undefined;
}

/** The normalized form of a command, which deny and ask rules match. */
export interface CanonicalCommand {
  /** The program's base name, followed by the canonical names of its subcommands. */
  path: string[];
  /** Every flag under its canonical name, with bundles split and abbreviations expanded. */
  flags: { name: string; value?: string }[];
  operands: string[];
  /** Whether an unknown value is in the position of the next subcommand. */
  hasUnknownSubcommand: boolean;
  /** Whether an unknown value could be a flag. Flag values and free text are excluded. */
  mayHaveUnknownFlags: boolean;
}

/** The command needs a rule if `file`, in its working directory or an ancestor, matches `unsafePattern`. */
export interface ConfigFileCheck {
  file: string;
  unsafePattern: RegExp;
}

/** Scripts in package.json that a command runs. */
export interface PackageScriptUse {
  /** A wildcard pattern for the script's name. */
  namePattern: string;
  /** Words that are appended to the script's body. */
  scriptArguments: Argument[];
  /** Whether the script's `pre` and `post` scripts run too. */
  runsHooks: boolean;
  /** Selectors of workspace packages; empty selects all. If undefined, the script is in the nearest package.json. */
  workspaces?: string[];
  includesWorkspaceRoot?: boolean;
  /** Without `workspaces`: whether all packages are selected if the nearest package is in a workspace. */
  selectsAllWorkspacePackages?: boolean;
  /** With `selectsAllWorkspacePackages`: whether the root, or a package outside any workspace, is excluded. */
  excludesWorkspaceRoot?: boolean;
  /** The kind of pnpm-workspace.yaml entry that `namePattern` names. Such an entry may run other scripts. */
  pnpmTarget?: "pipeline" | "task" | undefined;
}

export interface Invocation {
  /**
   * `readOnly`: the command changes nothing, and reads only `files`.
   * `edits`: as `readOnly`, except for the writes in `files`, which `acceptEdits` may approve (`cp`, `tee`, `sed -i`).
   * `wrapper`: it only starts `nested`.
   * `needsRule`: anything else. `files`, `urls` and `nested` may then be incomplete, and are used by deny rules and
   * guards.
   */
  category: "readOnly" | "edits" | "wrapper" | "needsRule";
  /** With `needsRule`, a clause: "it runs the project's code", "the flag --foo is not known to be harmless". */
  reason?: string;
  files: FileUse[];
  urls: Argument[];
  nested: NestedCommand[];
  risks: Risk[];
  /** Directories that the command enters first, each relative to the previous (`git -C`, `tar -C`). */
  directories: Argument[];
  /** Set for git: the repository that the command reads, whose own config may name a program to run. */
  repository?: {
    gitDirectory?: Argument;
    printsContent: boolean;
    /** Whether the flags select patch output. */
    printsPatch?: boolean;
    /** Matches the printed config keys. If one of their values contains a credential, the command reads a secret. */
    printedSettingsPattern?: RegExp;
    /** Whether the command connects to a remote that is defined in the config. */
    connectsToRemote?: boolean;
    /** Whether the command behaves differently outside a repository, where `git diff a b` compares two directories. */
    isRequired?: boolean;
  };
  /** Project files that can make the command run another program or connect to another host. */
  configFiles?: readonly ConfigFileCheck[];
  packageScripts?: PackageScriptUse[];
  destructiveForms?: DestructiveForm[] | undefined;
  output?: CommandOutput;
  canonical: CanonicalCommand;
  /** The words without harmless scope flags (`git -C x --no-pager status` is `git status`), if it has any. */
  wordsWithoutScopeFlags?: string[];
  /** The words without workspace and job flags (`make -j4 -C docs test` is `make test`), if it has any. */
  wordsWithoutWorkspaceFlags?: Argument[];
  /**
   * The rule to suggest. An array contains the words that precede the wildcard (`npm install`, `npm run build`); if the
   * last word ends in `UNKNOWN_TEXT`, the wildcard replaces that suffix. `exact` is the whole command. `paths` is one
   * rule per
   * file.
   */
  suggestion: string[] | "exact" | "paths";
}
