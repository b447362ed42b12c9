// What one effect requires of the sandbox.
import { type Effect, isPathEffect, type PathEffect, type RunEffect } from "../../effects/effects.ts";
import { getDirname, isWithin, joinPath } from "../../files/lexical-paths.ts";
import {
  findRunnerPackage,
  findSandboxNeed,
  isFileProgram,
  type SandboxNeed,
} from "../../programs/table/sandbox-needs.ts";
import { RuleSet } from "../../rules/rule-set.ts";
import { getAllowableForms } from "../allow-rules.ts";
import { isTemporaryPath } from "../data-loss/locations.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { findHostRule, isLoopbackHost } from "../loopback-requests.ts";
import { isInSafeZone, isInWorkingDirectories } from "../working-directories.ts";
import { findGitNeed, hasGitHooks } from "./git-needs.ts";
import { SandboxProfile } from "./profile.ts";
import type { EnabledSandboxSettings } from "./settings.ts";
import { findTaskNeed } from "./task-needs.ts";

export interface EffectNeeds {
  /** The effect would fail in the confined profile. */
  failsWhenConfined?: boolean;
  /** The effect runs code that permd cannot analyze. */
  runsCode?: boolean;
  /** The command is excluded from the sandbox, or would fail in every profile. */
  mustRunUnsandboxed?: boolean;
  writesRepository?: boolean;
  /** The command is git, and may run hooks that a deny rule must limit. */
  runsHooks?: boolean;
  usesLoopback?: boolean;
}

const NO_NEEDS: EffectNeeds = {};
const NEEDS_OUTSIDE: EffectNeeds = { failsWhenConfined: true };
const REJECTS_WRAPPER: EffectNeeds = { failsWhenConfined: true, mustRunUnsandboxed: true };
/** Matches the `reason` of an opaque effect for an assignment that can make any program load other code. */
const CODE_LOADING_ASSIGNMENT = /^it sets (?:PATH|LD_\w+|DYLD_\w+|BASH_ENV),/;
/** Matches a bare name or a system path. A program at any other path may be the project's own code. */
const INSTALLED_PROGRAM = /^(?:(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\/)?[^/]*$/;
const excludedRulesBySettings = new WeakMap<EnabledSandboxSettings, RuleSet>();

export function hasDeniedPaths(context: EvaluationContext): boolean {
  return context.hasPathRules("deny", "read") || context.hasPathRules("deny", "write");
}

function listAncestors({ parent }: RunEffect): RunEffect[] {
  return parent ? [parent.command, ...listAncestors(parent.command)] : [];
}

export class EffectNeedsResolver {
  readonly #context: EvaluationContext;
  readonly #commandNeeds = new Map<RunEffect, EffectNeeds>();
  #profile: SandboxProfile | undefined;

  constructor(context: EvaluationContext) {
    this.#context = context;
  }

  getNeeds(effect: Effect): EffectNeeds {
    if (effect.kind === "tool") return NO_NEEDS;
    if (effect.kind === "run") return this.#getCommandNeeds(effect);
    const commandNeeds = effect.command ? this.#getCommandNeeds(effect.command) : NO_NEEDS;
    if (commandNeeds.mustRunUnsandboxed) return REJECTS_WRAPPER;
    if (effect.kind === "opaque") {
      const commands = effect.command ? [effect.command, ...listAncestors(effect.command)] : [];
      const hidesLocalCode =
        effect.mayRunUnanalyzedCode === true && !commands.some((command) => this.#startsRemoteCommand(command));
      return { runsCode: hidesLocalCode || CODE_LOADING_ASSIGNMENT.test(effect.reason) };
    }
    if (commandNeeds.failsWhenConfined) return NEEDS_OUTSIDE;
    if (isPathEffect(effect)) return this.#isAccessibleWhenConfined(effect) ? NO_NEEDS : NEEDS_OUTSIDE;
    if (isLoopbackHost(effect.host)) return { usesLoopback: true };
    return findHostRule("allow", effect.host, this.#context) ? NO_NEEDS : NEEDS_OUTSIDE;
  }

  #getCommandNeeds(run: RunEffect): EffectNeeds {
    return this.#commandNeeds.getOrInsertComputed(run, () => {
      const ancestors = listAncestors(run);
      // `excludedCommands` does not apply within a package script, because the agent can edit the script.
      if ([run, ...ancestors].some((command) => !command.packageScript && this.#isExcluded(command)))
        return REJECTS_WRAPPER;
      if (ancestors.some((command) => this.#startsRemoteCommand(command))) return NEEDS_OUTSIDE;
      const needs = this.#getOwnNeeds(run);
      if (!ancestors.some((command) => this.#findProgramNeed(command) === "no-sandbox")) return needs;
      // Bypass alone must not let `sudo python` read what a rule denies.
      return {
        ...REJECTS_WRAPPER,
        runsCode: needs.runsCode === true && this.#context.isBypassActive && hasDeniedPaths(this.#context),
      };
    });
  }

  #findProgramNeed(run: RunEffect): SandboxNeed | "repository" | undefined {
    const { canonical, category } = run.invocation;
    if (canonical.path[0] === "git") return findGitNeed(run, this.#context);
    const isVersionQuery = category === "readOnly" && canonical.flags.some(({ name }) => name === "--version");
    return isVersionQuery ? undefined : findSandboxNeed(canonical);
  }

  /** The arguments of `ssh` or `docker run` are not code on this machine. */
  #startsRemoteCommand(run: RunEffect): boolean {
    if (!run.invocation.nested.some(({ isRemote, isSpeculativeCommand }) => isRemote && !isSpeculativeCommand))
      return false;
    const need = this.#findProgramNeed(run);
    return need === "host" || need === "no-sandbox";
  }

  #isExcluded(run: RunEffect): boolean {
    const settings = this.#context.snapshot.sandboxSettings;
    if (!settings?.excludedCommands.length) return false;
    const rules = excludedRulesBySettings.getOrInsertComputed(settings, () =>
      RuleSet.fromAllowRules(settings.excludedCommands),
    );
    return rules.matchAllowedCommand(getAllowableForms(run, this.#context)) !== undefined;
  }

  #getOwnNeeds(run: RunEffect): EffectNeeds {
    const { canonical, category, risks } = run.invocation;
    const need = this.#findProgramNeed(run);
    const isProjectProgram = category === "needsRule" && !INSTALLED_PROGRAM.test(run.words[0]?.text ?? "");
    const hasCodeFlag = risks.some(({ kind }) => kind === "runsCode");
    if (need === "no-sandbox") return { ...REJECTS_WRAPPER, runsCode: isProjectProgram };
    if (need === "host")
      return { ...NEEDS_OUTSIDE, runsCode: isProjectProgram || (hasCodeFlag && canonical.path[0] === "git") };
    const isCode = isProjectProgram || (category === "needsRule" && !isFileProgram(canonical));
    const taskNeed = isCode ? findTaskNeed(run, this.#context.fileSystem) : undefined;
    const isInWritableDirectory = (directory: string) => this.#isInWritableDirectory(directory);
    return {
      runsCode: isCode || hasCodeFlag,
      mustRunUnsandboxed: taskNeed === "no-sandbox",
      failsWhenConfined:
        need === "deny-only" ||
        taskNeed !== undefined ||
        this.#downloadsPackage(run) ||
        (isCode && run.location?.isKnown === true && !run.location.directories.every(isInWritableDirectory)),
      writesRepository: need === "repository",
      runsHooks: need === "repository" && hasDeniedPaths(this.#context) && hasGitHooks(this.#context),
    };
  }

  #isInWritableDirectory(directory: string): boolean {
    const { snapshot, fileSystem } = this.#context;
    const realPath = fileSystem.resolveRealPath(directory);
    return (
      isInWorkingDirectories(realPath, snapshot, fileSystem) ||
      isWithin(realPath, snapshot.projectRoot) ||
      isTemporaryPath(realPath, this.#context)
    );
  }

  #downloadsPackage({ invocation, location }: RunEffect): boolean {
    const name = findRunnerPackage(invocation.canonical);
    if (name === undefined) return false;
    const { snapshot, fileSystem } = this.#context;
    const candidates = [`node_modules/.bin/${name}`, `node_modules/${name}`];
    const isInstalledIn = (directory: string): boolean =>
      candidates.some((path) => fileSystem.getType(fileSystem.resolveRealPath(joinPath(directory, path)))) ||
      (directory !== "/" && isInstalledIn(getDirname(directory)));
    return !(location?.directories ?? [snapshot.cwd]).some(isInstalledIn);
  }

  #isAccessibleWhenConfined(effect: PathEffect): boolean {
    const { snapshot, fileSystem } = this.#context;
    const { realPath, certainty, discoveredBy, gitExclusionAdvice } = effect;
    // The sandbox checks an unknown path at run time, and hides a restricted path that only a traversal accesses.
    if (certainty === "unknown" || effect.isFromParameterDefault) return true;
    if (discoveredBy === "traversal" && gitExclusionAdvice === undefined) return true;
    if (isInSafeZone({ ...effect, certainty: "certain" }, snapshot, fileSystem)) return true;
    if (isTemporaryPath(realPath, this.#context)) return true;
    const inputs = { kind: "confined", variables: {}, privatePaths: [], temporaryDirectories: [] } as const;
    this.#profile ??= new SandboxProfile(snapshot, inputs, fileSystem);
    const { access } = this.#profile.getAccess(realPath, fileSystem.getType(realPath) === "directory");
    return access === "write" || (access === "read" && effect.kind === "read");
  }
}
