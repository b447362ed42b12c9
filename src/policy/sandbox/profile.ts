// What a sandboxed command may do with each path, derived from the same rules and guards as the verdicts.
// Invariant: a path that the engine denies reading is inaccessible, and one that it denies writing is not writable.
import type { Behavior } from "../../../protocol/decision.ts";
import type { SandboxProfileKind } from "../../../protocol/sandbox.ts";
import type { FileSystem } from "../../files/file-system.ts";
import { getDirname, getRelativePath, isWithin, joinPath } from "../../files/lexical-paths.ts";
import type { PathQuery, Restriction, RuleMatch } from "../../rules/matcher.ts";
import { EvaluationContext } from "../evaluation-context.ts";
import {
  isAutoExecutedPath,
  isInDependencyDirectory,
  isSecretFile,
  isSettingsDirectory,
  isSettingsFile,
} from "../guarded-paths.ts";
import type { Snapshot } from "../snapshot.ts";
import { type ProfileInputs, type ProfileRoots, resolveProfileRoots } from "./roots.ts";

export type Access = "none" | "read" | "write";

/** Why a path is not writable. `outside`: no root and no allow rule grants more. */
export type AccessCause = "rule" | "private" | "secret" | "settings" | "protected" | "worktree" | "outside";

export interface PathAccess {
  access: Access;
  cause?: AccessCause;
  rule?: RuleMatch;
}

/** Placeholder for the name of any entry of a directory, including one that does not exist yet. */
const ANY_NAME = "\ue000";
const TOOLS = { read: ["Read"], write: ["Write", "Delete"] } as const;
/** Paths in a git directory that make git execute a program, or load another configuration. */
const GIT_CONFIGURATION =
  /^(?:(?:modules|worktrees)\/.+\/)?(?:config|config\.worktree|commondir|gitdir|hooks(?:\/.*)?)$/is;

const findContainingRoot = (path: string, roots: readonly string[]) => roots.find((root) => isWithin(path, root));

export class SandboxProfile {
  readonly kind: SandboxProfileKind;
  readonly snapshot: Snapshot;
  readonly roots: ProfileRoots;
  readonly #context: EvaluationContext;
  readonly #restrictions: readonly Restriction[];
  readonly #readableRoots: readonly string[];
  readonly #toolRules: Record<PathQuery["access"], RuleMatch | undefined>;
  readonly #mainCheckout: string | undefined;

  constructor(snapshot: Snapshot, inputs: ProfileInputs, fileSystem: FileSystem) {
    this.kind = inputs.kind;
    this.snapshot = snapshot;
    const roots = resolveProfileRoots(snapshot, inputs, fileSystem);
    // Longest first, so that the first match is the nearest root.
    this.roots = { ...roots, writable: [...new Set(roots.writable)].sort((a, b) => b.length - a.length) };
    this.#context = new EvaluationContext({ toolName: "Bash", input: {} }, snapshot, fileSystem);
    // Running code cannot prompt, so ask rules act as deny rules for a confined command.
    this.#restrictions = this.kind === "deny-only" ? ["deny"] : ["deny", "ask"];
    this.#readableRoots = [...roots.repository, ...roots.system, ...roots.toolchains, ...roots.caches];
    const findToolRule = (access: PathQuery["access"]) =>
      this.#restrictions
        .flatMap((behavior) =>
          TOOLS[access].flatMap((tool) => this.#context.layeredRules.findToolRule(behavior, tool) ?? []),
        )
        .at(0);
    this.#toolRules = { read: findToolRule("read"), write: findToolRule("write") };
    this.#mainCheckout = snapshot.worktree && fileSystem.resolveRealPath(snapshot.worktree.mainCheckout);
  }

  /** Two profiles of one snapshot grant the same access if their keys are equal. */
  getCacheKey(): string {
    const symlinks = this.#restrictions.flatMap((behavior) =>
      (["read", "write"] as const).map((access) => this.#context.getRuleSymlinks(behavior, access)),
    );
    return JSON.stringify([this.kind, this.roots, symlinks]);
  }

  /** `path` must be real, except for its last segment. A directory's access applies to its future entries too. */
  getAccess(path: string, isDirectory: boolean): PathAccess {
    const entryPath = isDirectory ? joinPath(path, ANY_NAME) : path;
    if (findContainingRoot(path, this.roots.privatePaths)) return { access: "none", cause: "private" };
    const isConfined = this.kind !== "deny-only";
    const writableRoot = findContainingRoot(path, this.roots.writable);
    const readRule = this.#findRestriction("read", entryPath) ?? this.#findReadToolRule(path, writableRoot);
    if (readRule) return { access: "none", cause: "rule", rule: readRule };

    if (isConfined) {
      const grantPath = isDirectory ? joinPath(entryPath, ANY_NAME) : path;
      const isWritable = writableRoot !== undefined || this.#findAllowRule("write", grantPath) !== undefined;
      if (this.#isSecret(entryPath, writableRoot)) return { access: "none", cause: "secret" };
      if (!isWritable) {
        const isReadable = findContainingRoot(path, this.#readableRoots) ?? this.#findAllowRule("read", grantPath);
        return { access: isReadable ? "read" : "none", cause: "outside" };
      }
    }
    const writeRule = this.#findRestriction("write", entryPath) ?? this.#toolRules.write;
    if (writeRule) return { access: "read", cause: "rule", rule: writeRule };
    if (this.#isSettingsPath(path, writableRoot)) return { access: "read", cause: "settings" };
    if (isConfined && this.#isProtected(path, writableRoot)) return { access: "read", cause: "protected" };
    if (this.#isInMainCheckout(path, writableRoot)) return { access: "read", cause: "worktree" };
    return { access: "write" };
  }

  /** Whether a rule or a guard forbids writing `path`, regardless of its read access. */
  isWriteRestricted(path: string, isDirectory: boolean): boolean {
    const writableRoot = findContainingRoot(path, this.roots.writable);
    return (
      this.#findRestriction("write", isDirectory ? joinPath(path, ANY_NAME) : path) !== undefined ||
      this.#isSettingsPath(path, writableRoot) ||
      (this.kind !== "deny-only" && this.#isProtected(path, writableRoot))
    );
  }

  /** Whether `path`, an entry of the host's /tmp, may be shared with a confined command. */
  isShareable(path: string): boolean {
    const { home, writable, repository, privatePaths, toolchains } = this.roots;
    // A directory that contains `home` or another root is not temporary data.
    if ([home, ...writable, ...repository, ...privatePaths, ...toolchains].some((root) => isWithin(root, path)))
      return false;
    return (
      this.getAccess(path, false).cause === "outside" && !this.#toolRules.write && !this.isWriteRestricted(path, false)
    );
  }

  /** Whether a rule of one of the profile's restrictions could match below `directory`. */
  mayRestrictBelow(directory: string, { ignoresGlobstar }: { ignoresGlobstar: boolean }): boolean {
    return this.#restrictions.some((behavior) => this.#mayMatchBelow(behavior, directory, ignoresGlobstar));
  }

  mayGrantBelow(directory: string, { ignoresGlobstar }: { ignoresGlobstar: boolean }): boolean {
    return this.kind !== "deny-only" && this.#mayMatchBelow("allow", directory, ignoresGlobstar);
  }

  #mayMatchBelow(behavior: Behavior, path: string, ignoresGlobstar: boolean): boolean {
    return (["read", "write"] as const).some(
      (access) =>
        this.#context.hasPathRules(behavior, access) &&
        TOOLS[access].some((tool) => this.#context.mayMatchBelow(behavior, { access, tool, path, ignoresGlobstar })),
    );
  }

  #findRestriction(access: PathQuery["access"], path: string): RuleMatch | undefined {
    for (const behavior of this.#restrictions) {
      if (!this.#context.hasPathRules(behavior, access)) continue;
      for (const tool of TOOLS[access]) {
        const rule = this.#context.findPathRule(behavior, { access, tool, path });
        if (rule) return rule;
      }
    }
    return undefined;
  }

  /** A rule for the whole `Read` tool hides the user's files. System paths are exempt, so that programs can start. */
  #findReadToolRule(path: string, writableRoot: string | undefined): RuleMatch | undefined {
    const rule = this.#toolRules.read;
    if (!rule || writableRoot) return rule;
    const isSystemPath = findContainingRoot(path, [...this.roots.system, ...this.roots.toolchains]) !== undefined;
    return (this.kind === "deny-only" ? isWithin(path, this.roots.home) : !isSystemPath) ? rule : undefined;
  }

  #findAllowRule(access: PathQuery["access"], path: string): RuleMatch | undefined {
    if (!this.#context.hasPathRules("allow", access)) return undefined;
    return this.#context.findPathRule("allow", { access, tool: TOOLS[access][0], path });
  }

  #isSecret(path: string, writableRoot: string | undefined): boolean {
    if (!isSecretFile(path, this.snapshot)) return false;
    if (writableRoot && isInDependencyDirectory(getRelativePath(writableRoot, path))) return false;
    return this.#findAllowRule("read", path)?.specificity !== "exact";
  }

  /** All of a settings directory is read-only, except a working directory inside it, such as an agent's worktree. */
  #isSettingsPath(path: string, writableRoot = "/"): boolean {
    if (isSettingsFile(path, this.snapshot)) return true;
    if (this.roots.settingsPaths.some((root) => isWithin(path, root) && isWithin(root, writableRoot))) return true;
    if (this.roots.settingsPaths.includes(path)) return true;
    for (let directory = path; directory !== writableRoot; directory = getDirname(directory))
      if (isSettingsDirectory(directory, this.snapshot)) return true;
    return false;
  }

  #isProtected(path: string, writableRoot: string | undefined): boolean {
    const { hooksDirectory, gitDirectories } = this.roots;
    if (hooksDirectory && isWithin(path, hooksDirectory)) return true;
    const gitDirectory = findContainingRoot(path, gitDirectories);
    if (!gitDirectory) return isAutoExecutedPath(path, this.snapshot);
    return this.kind !== "git" || !writableRoot || GIT_CONFIGURATION.test(getRelativePath(gitDirectory, path));
  }

  #isInMainCheckout(path: string, writableRoot: string | undefined): boolean {
    if (!this.#mainCheckout || writableRoot || !isWithin(path, this.#mainCheckout)) return false;
    return !findContainingRoot(path, this.roots.repository);
  }
}
