// The state shared by all policy checks of one tool call: the call, the snapshot and per-call caches.
import type { Behavior, ToolCall } from "../../protocol/decision.ts";
import type { RunEffect } from "../effects/effects.ts";
import type { FileSystem } from "../files/file-system.ts";
import { isWithin } from "../files/lexical-paths.ts";
import type { Anchors, PathQuery, RuleMatch, RuleMatcher } from "../rules/matcher.ts";
import { getCanonicalToolName, getToolKind, type ToolKind } from "../tools/names.ts";
import { getLayeredRules, LayeredRules } from "./layered-rules.ts";
import { resolveSymlinks, rewritePathViaSymlink, type RuleSymlink } from "./rule-symlinks.ts";
import type { RuleLayer, Snapshot } from "./snapshot.ts";

/** An allow rule and the command that it matched: the evaluated command or one of its parents. */
export interface AllowMatch {
  rule: RuleMatch;
  command: RunEffect;
}

/** A command's effects are consecutive, so only the matches of the last command and of parent commands are cached. */
class AllowMatchCache {
  private lastCommand: RunEffect | undefined;
  private lastMatch: AllowMatch | undefined;
  private parentMatches: Map<RunEffect, AllowMatch | undefined> | undefined;

  getOrCompute(run: RunEffect, compute: () => AllowMatch | undefined): AllowMatch | undefined {
    if (run.invocation.nested.length > 0) {
      this.parentMatches ??= new Map();
      if (!this.parentMatches.has(run)) this.parentMatches.set(run, compute());
      return this.parentMatches.get(run);
    }
    if (run !== this.lastCommand) {
      this.lastMatch = compute();
      this.lastCommand = run;
    }
    return this.lastMatch;
  }
}

export interface EvaluatedCall extends ToolCall {
  /** Set by the daemon if the sandbox is enabled and the host can run a wrapped command. */
  sandboxState?: {
    /** A confined process of the session is running, and may listen on its private loopback. */
    hasRunningCommands: boolean;
    /** Why the sandbox cannot run the command, as a clause. */
    failure?: string | undefined;
  };
}

export class EvaluationContext {
  readonly tool: string;
  readonly toolKind: ToolKind;
  /** The `command` input of a shell call. */
  readonly commandLine: string | undefined;
  readonly isBypassActive: boolean;
  readonly allowMatches = new AllowMatchCache();
  /** The allow rule for the whole `commandLine`; null before the first lookup. */
  private lineAllowRule: RuleMatch | undefined | null = null;
  private readonly ruleSymlinks: (readonly RuleSymlink[] | undefined)[] = [];
  private readonly anchors: LazyAnchors[] = [];
  readonly call: EvaluatedCall;
  readonly snapshot: Snapshot;
  readonly fileSystem: FileSystem;
  readonly layeredRules: LayeredRules;

  constructor(
    call: EvaluatedCall,
    snapshot: Snapshot,
    fileSystem: FileSystem,
    layeredRules = getLayeredRules(snapshot),
  ) {
    this.call = call;
    this.snapshot = snapshot;
    this.fileSystem = fileSystem;
    this.layeredRules = layeredRules;
    this.tool = getCanonicalToolName(call.toolName);
    this.toolKind = getToolKind(this.tool);
    this.commandLine =
      this.toolKind === "shell" && typeof call.input.command === "string" ? call.input.command : undefined;
    this.isBypassActive =
      snapshot.mode === "bypassPermissions" || (snapshot.mode === "plan" && snapshot.createdInBypass);
  }

  /**
   * Returns a context for the same call with `changes` applied to the snapshot. Call it before `addAllowRules`, whose
   * rules it may discard.
   */
  applySnapshotChanges(changes: Partial<Snapshot>): EvaluationContext {
    const snapshot = Object.assign({ ...this.snapshot }, changes);
    return new EvaluationContext(
      this.call,
      snapshot,
      this.fileSystem,
      changes.layers || changes.mode ? LayeredRules.fromSnapshot(snapshot) : this.layeredRules,
    );
  }

  /** Returns a context for the same call with additional allow `rules`. */
  addAllowRules(rules: RuleMatcher): EvaluationContext {
    return new EvaluationContext(this.call, this.snapshot, this.fileSystem, this.layeredRules.addAllowRules(rules));
  }

  hasRules(behavior: Behavior): boolean {
    return this.layeredRules.getLayers(behavior).length > 0;
  }

  hasPathRules(behavior: Behavior, access: PathQuery["access"]): boolean {
    return this.layeredRules.getLayers(behavior).some(({ rules }) => rules.hasPathRules(behavior, access));
  }

  /** Returns `directory` and, if different, its real path. */
  getPathVariants(directory: string): string[] {
    const realPath = this.fileSystem.resolveRealPath("", directory);
    return realPath === directory ? [directory] : [directory, realPath];
  }

  findPathRule(behavior: Behavior, query: PathQuery): RuleMatch | undefined {
    let rule = this.findRuleAtPath(behavior, query);
    if (rule) return rule;
    for (const symlink of this.getRuleSymlinks(behavior, query.access)) {
      if (isWithin(query.path, symlink.target))
        rule ??= this.findRuleAtPath(behavior, { ...query, path: rewritePathViaSymlink(symlink, query.path) });
    }
    return rule;
  }

  mayMatchBelow(behavior: Behavior, query: PathQuery): boolean {
    const mayMatchDescendants = (path: string) =>
      this.layeredRules
        .getLayers(behavior)
        .some((layer) => layer.rules.mayMatchBelow(behavior, { ...query, path }, this.getAnchors(layer)));
    const { path, access } = query;
    return (
      mayMatchDescendants(path) ||
      this.getRuleSymlinks(behavior, access).some((symlink) =>
        isWithin(path, symlink.target)
          ? mayMatchDescendants(rewritePathViaSymlink(symlink, path))
          : isWithin(symlink.target, path),
      )
    );
  }

  findCommandLineRule(behavior: Behavior): RuleMatch | undefined {
    const { commandLine } = this;
    if (commandLine === undefined) return undefined;
    if (behavior === "allow" && this.lineAllowRule !== null) return this.lineAllowRule;
    const rule = this.layeredRules.findRule(behavior, ({ rules }) => rules.matchCommandLine(behavior, commandLine));
    if (behavior === "allow") this.lineAllowRule = rule;
    return rule;
  }

  private findRuleAtPath(behavior: Behavior, query: PathQuery): RuleMatch | undefined {
    return this.layeredRules.findRule(behavior, (layer) =>
      layer.rules.matchPath(behavior, query, this.getAnchors(layer)),
    );
  }

  /** Returns the symlinks named by deny or ask rules; those rules also apply to the symlinks' targets. */
  getRuleSymlinks(behavior: Behavior, access: PathQuery["access"]): readonly RuleSymlink[] {
    if (behavior === "allow") return [];
    const cacheIndex = (behavior === "deny" ? 0 : 2) + (access === "read" ? 0 : 1);
    return (this.ruleSymlinks[cacheIndex] ??= resolveSymlinks(
      this.layeredRules
        .getLayers(behavior)
        .flatMap((layer) =>
          layer.rules.findRuleSymlinks(behavior, access, this.getAnchors(layer), (directory) =>
            this.fileSystem.getCachedEntries(directory),
          ),
        ),
      this.fileSystem,
    ));
  }

  private getAnchors({ projectRoot = this.snapshot.projectRoot }: RuleLayer): Anchors {
    let anchors = this.anchors.find((cachedAnchors) => cachedAnchors.projectRoot === projectRoot);
    if (!anchors) this.anchors.push((anchors = new LazyAnchors(this, projectRoot)));
    return anchors;
  }
}

/** Resolves each anchor (base directory of path rules) on first use, because resolving symlinks needs system calls. */
class LazyAnchors implements Anchors {
  private readonly cache: Partial<Record<keyof Anchors, string[]>> = {};
  private readonly context: EvaluationContext;
  readonly projectRoot: string;

  constructor(context: EvaluationContext, projectRoot: string) {
    this.context = context;
    this.projectRoot = projectRoot;
  }

  get home(): string[] {
    return (this.cache.home ??= this.context.getPathVariants(this.context.snapshot.home));
  }

  get project(): string[] {
    return (this.cache.project ??= this.context.getPathVariants(this.projectRoot));
  }

  get cwd(): string[] {
    return (this.cache.cwd ??= this.context.getPathVariants(this.context.snapshot.cwd));
  }
}
