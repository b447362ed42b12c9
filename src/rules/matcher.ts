// The query interface between the policy checks and a rule set. No result depends on rule order.
import type { Behavior, Source } from "../../protocol/decision.ts";
import type { RunEffect, UnknownProgram } from "../effects/effects.ts";
import type { CanonicalCommand } from "../effects/invocation.ts";
import type { DirectoryEntry } from "../files/file-system.ts";
import type { CommandPattern } from "./command-pattern.ts";

export type Restriction = Exclude<Behavior, "allow">;

/** A rule's text, behavior and source location. */
export interface RuleEntry {
  text: string;
  behavior: Behavior;
  source: Source;
  /** An invalid restriction that cannot be repaired. It acts as an ask rule for the tools that it mentions, or all. */
  isUnclear?: boolean | undefined;
}

export interface RuleMatch extends RuleEntry {
  /** `tool`: the whole tool, or `*`. `exact`: one command, path, host or name, with no wildcard. */
  specificity: "tool" | "pattern" | "exact";
  /** An allow rule that permits arbitrary code execution: `Bash`, `Bash(python *)`, `Bash(npx *)`. */
  allowsArbitraryCode: boolean;
}

/** The absolute base directories of path rules. Each has its lexical path and, if different, its real path. */
export interface Anchors {
  home: readonly string[];
  project: readonly string[];
  cwd: readonly string[];
}

export interface CompoundQuery {
  createQuery: (run: RunEffect) => CommandQuery;
  /** Whether `path` is in the working directories. Always false if they contain the home directory. */
  isProjectFile: (path: string) => boolean;
}

export interface PathQuery {
  access: "read" | "write";
  /** The canonical name of the calling tool. `Read` rules cover `Grep`, but `Grep` rules cover only `Grep`. */
  tool: string;
  /** Absolute and normalised. */
  path: string;
  /** For `mayMatchBelow`: ignores what a pattern matches through `**`, as `.env` does in every directory. */
  ignoresGlobstar?: boolean;
  /** For `mayMatchBelow`: whether the access skips the files and directories that match the last segment of a rule. */
  isExcludedName?: (pattern: string) => boolean;
}

/** Must return the same array while `directory` is unchanged, because the array is used as a cache key. */
export type ListDirectory = (directory: string) => readonly DirectoryEntry[];

export interface CommandQuery {
  /** Equivalent forms of the command, as words joined by single spaces. Unknown parts are `UNKNOWN_TEXT`. */
  commandForms: readonly string[];
  canonical: CanonicalCommand;
}

/** If several rules match, each method returns the most specific. Tool names must be canonical. */
export interface RuleMatcher {
  /** The remaining indexing steps of a large set. A query synchronously builds any index that it needs. */
  readonly indexingTask: Iterable<void> | undefined;
  /** Whether the set has any rule with `behavior`. */
  hasRules(behavior: Behavior): boolean;
  hasPathRules(behavior: Behavior, access: PathQuery["access"]): boolean;
  /** A rule for the whole tool (`Bash`, `Edit` for `Write`, `mcp__s`, `*`) or for its subject (`Agent(name)`). */
  matchTool(behavior: Behavior, tool: string, subject?: string): RuleMatch | undefined;
  /** Matches rules with a path pattern. Only `matchTool` matches whole-tool rules. */
  matchPath(behavior: Behavior, query: PathQuery, anchors: Anchors): RuleMatch | undefined;
  /** Whether a rule with a path pattern could match anything below the directory `query.path`. */
  mayMatchBelow(behavior: Behavior, query: PathQuery, anchors: Anchors): boolean;
  /** Returns the symlinks that the path patterns name or traverse. */
  findRuleSymlinks(
    behavior: Restriction,
    access: PathQuery["access"],
    anchors: Anchors,
    listDirectory: ListDirectory,
  ): string[];
  /** `host` must be normalised like `URL.hostname`. */
  matchHost(behavior: Behavior, host: string): RuleMatch | undefined;
  /** Strict match: a Bash allow rule that matches one of `commandForms`, and satisfies `isEligible`. */
  matchAllowedCommand(
    commandForms: readonly string[],
    isEligible?: (pattern: CommandPattern) => boolean,
  ): RuleMatch | undefined;
  /** Broad match: a Bash rule that matches a command form, or the canonical form with its flags in any order. */
  matchRestrictedCommand(behavior: Restriction, query: CommandQuery): RuleMatch | undefined;
  /** A Bash deny rule that an unknown subcommand or flag could complete. */
  findCompletableDenyRule(query: CommandQuery): RuleMatch | undefined;
  /** A Bash rule with an operator or an expansion, whose last command is `run`. */
  matchCompoundCommand(behavior: Restriction, run: RunEffect, query: CompoundQuery): RuleMatch | undefined;
  /** Matches the whole `line`: exactly for allow rules, and by pattern for restrictions that name no plain command. */
  matchCommandLine(behavior: Behavior, line: string): RuleMatch | undefined;
  /** Returns a Bash deny rule that unanalyzable code could match. Without `program`, every such rule qualifies. */
  findAnyCommandDenyRule(program?: UnknownProgram): RuleMatch | undefined;
}
