// Deny- and ask-rule lookup. These rules match broadly: a match on any form of a command or path is sufficient.
import type { Effect, PathEffect, RunEffect } from "../effects/effects.ts";
import { getDirname } from "../files/lexical-paths.ts";
import type { CommandQuery, CompoundQuery, PathQuery, Restriction, RuleMatch } from "../rules/matcher.ts";
import { listEquivalentCommands } from "./equivalent-commands.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { findHostRule } from "./loopback-requests.ts";
import { createPushQueries } from "./push-targets.ts";
import { isInWorkingDirectories } from "./working-directories.ts";

const FILE_KINDS = new Set(["read", "search", "glob", "list", "write", "delete"]);

/**
 * Returns the tool whose rules apply to `effect`. A shell command's file access counts as `Read`, `Write` or `Delete`.
 */
export function getGoverningTool(effect: PathEffect, context: EvaluationContext): string {
  if (FILE_KINDS.has(context.toolKind) && !effect.isRestrictionOnly) return context.tool;
  if (effect.kind === "read") return "Read";
  return effect.access === "remove" ? "Delete" : "Write";
}

export function createPathQuery(effect: PathEffect, context: EvaluationContext, path: string): PathQuery {
  return { access: effect.kind, tool: getGoverningTool(effect, context), path };
}

export function createCommandQuery(run: RunEffect): CommandQuery {
  const { words, text, environment, invocation } = run;
  const commandForms = [text];
  const name = invocation.canonical.path[0] ?? "";
  const program = words[0]?.text ?? "";
  if (name !== program) commandForms.push(name + text.slice(program.length));
  if (invocation.wordsWithoutScopeFlags) commandForms.push(invocation.wordsWithoutScopeFlags.with(0, name).join(" "));
  for (const command of listEquivalentCommands(run)) commandForms.push(command.map((word) => word.text).join(" "));
  if (environment.length > 0)
    commandForms.push(`${environment.map((assignment) => assignment.text).join(" ")} ${text}`);
  return { commandForms, canonical: invocation.canonical };
}

export function findRestrictionRule(
  behavior: Restriction,
  effect: Effect,
  context: EvaluationContext,
): RuleMatch | undefined {
  if (!context.hasRules(behavior)) return undefined;
  switch (effect.kind) {
    case "tool":
      return (
        context.layeredRules.findToolRule(behavior, context.tool, effect.subject) ??
        context.findCommandLineRule(behavior)
      );
    case "run":
      return findCommandRestriction(behavior, effect, context) ?? context.layeredRules.findToolRule(behavior, "Bash");
    case "read":
    case "write":
      return (
        findPathRestriction(behavior, effect, context) ??
        (effect.isRestrictionOnly
          ? undefined
          : context.layeredRules.findToolRule(behavior, getGoverningTool(effect, context)))
      );
    case "fetch":
      return findHostRule(behavior, effect.host, context) ?? context.layeredRules.findToolRule(behavior, "WebFetch");
    case "opaque":
      return undefined;
  }
}

function isProjectFile(path: string, { snapshot, fileSystem }: EvaluationContext): boolean {
  return (
    isInWorkingDirectories(path, snapshot, fileSystem) && !isInWorkingDirectories(snapshot.home, snapshot, fileSystem)
  );
}

function findCommandRestriction(behavior: Restriction, run: RunEffect, context: EvaluationContext) {
  for (const query of [createCommandQuery(run), ...createPushQueries(run, context)]) {
    const rule = context.layeredRules.findRule(behavior, ({ rules }) => rules.matchRestrictedCommand(behavior, query));
    if (rule) return rule;
  }
  const query: CompoundQuery = {
    createQuery: createCommandQuery,
    isProjectFile: (path) => isProjectFile(path, context),
  };
  return context.layeredRules.findRule(behavior, ({ rules }) => rules.matchCompoundCommand(behavior, run, query));
}

export function findPathRestriction(
  behavior: Restriction,
  effect: PathEffect,
  context: EvaluationContext,
): RuleMatch | undefined {
  if (!context.hasPathRules(behavior, effect.kind)) return undefined;
  const findRuleAtPath = (path: string) => context.findPathRule(behavior, createPathQuery(effect, context, path));
  const { lexicalPath, realPath } = effect;
  const rule = findRuleAtPath(realPath) ?? (lexicalPath === realPath ? undefined : findRuleAtPath(lexicalPath));
  if (
    !rule ||
    effect.access !== "list" ||
    (!effect.printsNoContent && context.fileSystem.getType(realPath) === "directory")
  )
    return rule;
  // A file's name and size are part of its parent's listing, so the parent directory must be restricted too.
  return findRuleAtPath(getDirname(realPath)) ?? findRuleAtPath(getDirname(lexicalPath));
}
