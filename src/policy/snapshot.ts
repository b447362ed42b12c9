// All inputs of a decision other than the call and the file system.
// A snapshot is immutable: the engine caches derived data for the lifetime of the object.
import type { Mode, Sandbox } from "../../protocol/decision.ts";
import type { RuleMatcher } from "../rules/matcher.ts";
import type { GuardedDirectories } from "./guarded-paths.ts";
import type { EnabledSandboxSettings } from "./sandbox/settings.ts";

export interface RuleLayer {
  rules: RuleMatcher;
  /** The base directory of `/` path rules, if the rules belong to an enclosing project instead of the session's. */
  projectRoot?: string | undefined;
}

/** A settings file that has never parsed, so its deny rules are not known. */
export interface BrokenSettings {
  file: string;
  line: number;
  isPolicy: boolean;
  /** The error, with the file and line. */
  cause?: string | undefined;
}

/** All paths are absolute and may contain symlinks. */
export interface Snapshot extends GuardedDirectories {
  mode: Mode;
  /** Whether the session's initial mode was `bypassPermissions`. */
  createdInBypass: boolean;
  /**
   * Converts `ask` to `deny` in every mode. Set for a subagent in `plan` mode if it or an ancestor session selected
   * `dontAsk`.
   */
  convertsAskToDeny?: boolean;
  /** Set after a checkpoint failed, to the cause as a clause. A call whose approval requires a checkpoint then asks. */
  checkpointFailure?: string | undefined;
  /** Set after a checkpoint, to the real paths of the changed tracked files that the checkpoint omitted. */
  omittedChangedFiles?: readonly string[] | undefined;
  sandbox: Sandbox;
  /** Set if permd's own sandbox is enabled. `sandbox` is the mode of the host agent's sandbox. */
  sandboxSettings?: EnabledSandboxSettings | undefined;
  locale: string;
  home: string;
  cwd: string;
  projectRoot: string;
  /** Set when the project is a linked git worktree. */
  worktree?: { root: string; mainCheckout: string } | undefined;
  additionalDirectories: readonly string[];
  /** The agent's memory paths: accessible without a prompt, but not valid as a working directory. */
  internalPaths: readonly string[];
  planFile?: string | undefined;
  /** The active rules, highest scope first. */
  layers: readonly RuleLayer[];
  /**
   * Settings pending project trust. They allow nothing, but the reason message mentions them if they would allow the
   * call.
   */
  untrusted?: { layers: readonly RuleLayer[]; additionalDirectories: readonly string[]; mode?: Mode | undefined };
  /** Only the policy file's allow rules apply, so no prompt option offers to add a rule. */
  managedRulesOnly: boolean;
  /** A tool is enabled if every list contains it. */
  toolAllowlists: readonly (readonly string[])[];
  /** A plugin hook or MCP tool is enabled if every configured list contains it. */
  pluginAllowlists: readonly Readonly<Record<string, readonly string[]>>[];
  mcpServerAllowlists: readonly Readonly<Record<string, readonly string[]>>[];
  /** permd's files and directories: all loaded settings files, the trust store, the audit log and the socket. */
  permdOwnedPaths: readonly string[];
  brokenSettings: readonly BrokenSettings[];
  /** The directory of the session or an ancestor, if the daemon cannot access it and so cannot read its settings. */
  missingDirectory?: string | undefined;
  /** Why the stored restrictions of the session or an ancestor cannot be read. */
  storeReadError?: string | undefined;
}
