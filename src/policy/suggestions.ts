// Suggests the most specific useful allow rule for an unapproved effect.
import { type Effect, type PathEffect, refersToDirectory, type RunEffect } from "../effects/effects.ts";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { getBasename, getDirname, getRelativePath, isWithin } from "../files/lexical-paths.ts";
import {
  formatCommandRule,
  formatHostRule,
  formatPathRule,
  formatToolRule,
  type PathRuleScope,
} from "../rules/format-rule.ts";
import { isHarmlessAssignment } from "../shell/environment.ts";
import { getOwningCommand, isDestructiveCommand } from "./data-loss/effect-loss.ts";
import type { EffectVerdict } from "./effect-verdict.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { isLoopbackRequest } from "./loopback-requests.ts";
import { createPathQuery } from "./restrictions.ts";

const MAX_UNCACHED_WORDS = 16;
const longCommandRuleCaches = {
  exact: new WeakMap<RunEffect, string | undefined>(),
  reusable: new WeakMap<RunEffect, string | undefined>(),
};

const SYSTEM_PATH = /^\/(?:usr|etc|opt|s?bin|lib\w*|Library|Applications)\//;
const CONFIG_FILE_EXTENSION = /\.(?:json\w?|toml|ya?ml|ini|cfg|lock)$/;
const TEMP_DIRECTORY = /^(?:\/private)?(?:\/var)?\/tmp$/;

/** `isExact`: suggest an exact rule, because a wildcard rule was tried and did not allow the effect. */
export function suggestAllowRule(
  effect: Effect,
  { reason }: EffectVerdict,
  context: EvaluationContext,
  isExact: boolean,
): string | undefined {
  const owningCommand = reason.code === "destructive" ? getOwningCommand(effect) : undefined;
  if (owningCommand) return suggestCommandRule(findLocalCommand(owningCommand), true);
  const isGuarded = reason.code === "secret" || reason.code === "protected-file" || reason.code === "destructive";
  switch (effect.kind) {
    case "tool":
      return context.toolKind === "agent" && effect.subject === undefined
        ? undefined
        : formatToolRule(context.tool, effect.subject);
    case "fetch":
      return formatHostRule(effect.host);
    case "run":
      return !isExact && isLoopbackRequest(effect) ? formatHostRule("localhost") : suggestCommandRule(effect, isExact);
    case "opaque":
      return (
        effect.command &&
        suggestCommandRule(effect.command, isExact || !(effect.cause ?? effect.isCoveredByCommandRule))
      );
    case "read":
    case "write": {
      const command = effect.command && selectCommandForRule(effect.command);
      if (command?.invocation.category === "needsRule" && !isGuarded) return suggestCommandRule(command, isExact);
      return effect.certainty === "certain" ? suggestPathRule(effect, context, isGuarded) : undefined;
    }
  }
}

/** For a remote command or one in a package script, returns the local command that starts it. */
function findLocalCommand(run: RunEffect): RunEffect {
  return run.isRestrictionOnly && run.parent ? findLocalCommand(run.parent.command) : run;
}

/** Returns the outermost command that needs a rule, such as the runner in `uv run pytest`; otherwise `run`. */
function selectCommandForRule(run: RunEffect): RunEffect {
  let selectedCommand = run;
  for (
    let currentCommand = run;
    currentCommand.parent?.isCommandRunner || currentCommand.parent?.command.invocation.category === "wrapper";
    currentCommand = currentCommand.parent.command
  ) {
    if (currentCommand.parent.command.invocation.category === "needsRule")
      selectedCommand = currentCommand.parent.command;
  }
  return selectedCommand;
}

/** Cached for long commands, because this function is called once per operand and there may be thousands. */
function suggestCommandRule(run: RunEffect, isExact: boolean): string | undefined {
  if (run.words.length <= MAX_UNCACHED_WORDS) return buildCommandRule(run, isExact);
  const ruleCache = isExact ? longCommandRuleCaches.exact : longCommandRuleCaches.reusable;
  if (!ruleCache.has(run)) ruleCache.set(run, buildCommandRule(run, isExact));
  return ruleCache.get(run);
}

function buildCommandRule(run: RunEffect, isExact: boolean): string | undefined {
  const command = selectCommandForRule(run);
  const { words, environment, invocation, hasRedirectedStdin } = command;
  const allowsWildcard = !isExact && !isDestructiveCommand(command);
  const assignments = environment.map(({ text }) => text).filter((text) => !isHarmlessAssignment(text));
  const prefix = allowsWildcard && Array.isArray(invocation.suggestion) ? invocation.suggestion : undefined;
  // `python3 -` and `xargs rm` depend on stdin, so a rule for their words alone would be too broad.
  if (!prefix && hasRedirectedStdin) return undefined;
  const texts = [...assignments, ...(prefix ?? words.map(({ text }) => text))];
  const endsInsideWord = prefix?.at(-1)?.endsWith(UNKNOWN_TEXT) === true;
  if (endsInsideWord) texts.push(texts.pop()?.slice(0, -1) ?? "");
  return texts.some((text) => text.includes(UNKNOWN_TEXT))
    ? undefined
    : formatCommandRule(texts, { hasWildcard: prefix !== undefined, endsInsideWord });
}

/** Returns the effect's path if it is a directory, otherwise its parent. */
export function getEffectDirectory(effect: PathEffect, { fileSystem }: EvaluationContext): string {
  return refersToDirectory(effect, fileSystem) ? effect.realPath : getDirname(effect.realPath);
}

/** The home directory and its ancestors are too broad to allow on the basis of one call. */
export function containsHomeDirectory(directory: string, context: EvaluationContext): boolean {
  return context.getPathVariants(context.snapshot.home).some((home) => isWithin(home, directory));
}

function suggestPathRule(effect: PathEffect, context: EvaluationContext, isExact: boolean): string | undefined {
  const home = context.getPathVariants(context.snapshot.home).at(-1) ?? "/";
  const project = context.getPathVariants(context.snapshot.projectRoot).at(-1) ?? "/";
  const formatRule = (path: string, scope: PathRuleScope) =>
    formatPathRule(effect.kind, path, scope, { home, project });
  const directory = getEffectDirectory(effect, context);
  const isDirectory = directory === effect.realPath;
  if (isExact) return isDirectory ? undefined : formatRule(effect.realPath, "file");
  const isTooBroad =
    containsHomeDirectory(directory, context) ||
    getDirname(directory) === "/" ||
    isWithin(project, directory) ||
    TEMP_DIRECTORY.test(directory) ||
    (getDirname(directory) === home && getBasename(directory).startsWith(".") && !isDirectory) ||
    (effect.kind === "write" && SYSTEM_PATH.test(directory) && !isWithin(directory, project));
  const commonAncestor = isTooBroad
    ? undefined
    : findAncestorWithAllowRule(directory, effect, { home, project }, context);
  if (commonAncestor) return formatRule(commonAncestor, "tree");
  if (!isTooBroad) return formatRule(directory, isDirectory || effect.kind === "read" ? "tree" : "children");
  if (isDirectory) return undefined;
  const isScratchFile =
    TEMP_DIRECTORY.test(directory) ||
    (directory === project &&
      !context.fileSystem.getType(effect.realPath) &&
      !CONFIG_FILE_EXTENSION.test(effect.realPath));
  return (
    (isScratchFile ? formatRule(effect.realPath, "sameExtension") : undefined) ?? formatRule(effect.realPath, "file")
  );
}

/**
 * Returns the nearest ancestor of `directory` with an allow rule below it, so that one rule can cover both paths.
 * Never returns the project root or, outside the project, a directory as shallow as `~/.config` or `/var/log`.
 */
function findAncestorWithAllowRule(
  directory: string,
  effect: PathEffect,
  { home, project }: { home: string; project: string },
  context: EvaluationContext,
): string | undefined {
  const [baseDirectory, minDepth] = isWithin(directory, project)
    ? [project, 1]
    : isWithin(directory, home)
      ? [home, 2]
      : ["/", 3];
  const hasAllowRuleBelow = (path: string) => context.mayMatchBelow("allow", createPathQuery(effect, context, path));
  // A rule that may match anywhere, such as `Edit(*.md)`, is no evidence about sibling directories.
  if (hasAllowRuleBelow(directory)) return undefined;
  for (
    let ancestor = getDirname(directory);
    ancestor !== baseDirectory && getRelativePath(baseDirectory, ancestor).split("/").length >= minDepth;
    ancestor = getDirname(ancestor)
  ) {
    if (isWithin(project, ancestor) || containsHomeDirectory(ancestor, context)) break;
    if (hasAllowRuleBelow(ancestor)) return ancestor;
  }
  return undefined;
}
