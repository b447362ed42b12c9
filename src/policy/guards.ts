// Guards: checks that a wildcard allow rule cannot override. Hard guards apply in every mode; soft guards are skipped
// in bypass mode.
import type { ReasonCode } from "../../protocol/decision.ts";
import { type Effect, isPathEffect, matchesEitherPath, type PathEffect } from "../effects/effects.ts";
import { getBasename, getDirname, getRelativePath, isWithin } from "../files/lexical-paths.ts";
import type { RuleMatch } from "../rules/matcher.ts";
import { quoteShellWordIfNeeded } from "../text/shell-quote.ts";
import { findAllowRule } from "./allow-rules.ts";
import { createEffectVerdict, type EffectVerdict } from "./effect-verdict.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { formatAction, formatEffectPath, formatRuleReference } from "./format-reason.ts";
import { isInDependencyDirectory } from "./guarded-paths.ts";
import { modifiesAutoExecutedFile, modifiesSettings } from "./guarded-writes.ts";
import { removesInstallation } from "./installation.ts";
import { createCommandQuery, findPathRestriction } from "./restrictions.ts";
import { hasSecretContent } from "./secret-files.ts";
import { isPlanFile } from "./working-directories.ts";

interface GuardViolation {
  code: ReasonCode;
  message: string;
  rule?: RuleMatch;
}

/** Matches `/`, and the directories in which macOS keeps the real `/etc`, `/var` and `/Users`. */
const SYSTEM_ROOT = /^\/(?:private|System\/Volumes\/Data(?:\/private)?)?$/i;

/** Cached per effect: each prompt option re-evaluates the same writes, and no option changes their paths. */
const autoExecutedCache = new WeakMap<PathEffect, boolean>();

export function checkHardGuards(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const violation =
    checkCriticalRemoval(effect, context) ??
    checkTampering(effect, context) ??
    checkInstallationRemoval(effect, context) ??
    checkAnalysisLimit(effect) ??
    checkPossibleDenial(effect, context) ??
    checkBrokenSettings(effect, context);
  if (!violation) return undefined;
  const { mode } = context.snapshot;
  const isUnattended = mode === "auto" || mode === "bypassPermissions";
  return createEffectVerdict(isUnattended ? "deny" : "ask", violation.code, violation.message, violation.rule);
}

export function checkSoftGuards(effect: Effect, context: EvaluationContext): EffectVerdict | undefined {
  const violation = isPathEffect(effect)
    ? (checkProtectedWrite(effect, context) ?? checkSecretRead(effect, context))
    : checkSecretOutput(effect, context);
  return violation && !hasExactAllowRule(effect, context)
    ? createEffectVerdict("ask", violation.code, violation.message)
    : undefined;
}

function hasExactAllowRule(effect: Effect, context: EvaluationContext): boolean {
  return findAllowRule(effect, context)?.specificity === "exact";
}

function checkCriticalRemoval(effect: Effect, context: EvaluationContext): GuardViolation | undefined {
  if (effect.kind !== "write" || !effect.removesAllEntries) return undefined;
  const { home, projectRoot, cwd } = context.snapshot;
  const criticalDirectories = [home, projectRoot, cwd]
    .flatMap((directory) => context.getPathVariants(directory))
    .map((directory) => directory.toLowerCase());
  const isCritical = (path: string) =>
    SYSTEM_ROOT.test(getDirname(path)) ||
    criticalDirectories.some((directory) => isWithin(directory, path.toLowerCase()));
  if (!matchesEitherPath(effect, isCritical)) return undefined;
  const message = `This could remove all of ${effect.realPath}. Remove the files or subdirectories that you mean by name, without a variable that may be empty.`;
  return { code: "critical-removal", message };
}

function checkInstallationRemoval(effect: Effect, context: EvaluationContext): GuardViolation | undefined {
  if (!removesInstallation(effect, context) || hasExactAllowRule(effect, context)) return undefined;
  const message = `${formatAction(effect, context)} would remove permd, and with it every restriction. Ask the user to make this change.`;
  return { code: "tampering", message };
}

function checkTampering(effect: Effect, context: EvaluationContext): GuardViolation | undefined {
  const isTampering =
    effect.kind === "write" ? modifiesSettings(effect, context) : effect.kind === "opaque" && effect.isTampering;
  if (!isTampering || hasExactAllowRule(effect, context)) return undefined;
  const action = formatAction(effect.kind === "opaque" ? (effect.command ?? effect) : effect, context);
  const advice = (effect.kind === "write" && effect.gitExclusionAdvice) || "Ask the user to make this change.";
  return { code: "tampering", message: `${action} would change what agents are allowed to do. ${advice}` };
}

function checkAnalysisLimit(effect: Effect): GuardViolation | undefined {
  if (effect.kind !== "opaque" || !effect.exceedsLimit) return undefined;
  const advice = "Split it into smaller calls, and write long text to a file with the tool for that.";
  return { code: "limit", message: `This call is too large to check: ${effect.reason}. ${advice}` };
}

/** Reports an effect that may match a deny rule: unreadable code, an unknown argument, or a recursive access. */
function checkPossibleDenial(effect: Effect, context: EvaluationContext): GuardViolation | undefined {
  if (!context.hasRules("deny")) return undefined;
  const code = "may-hide-denied";
  if (effect.kind === "opaque" && effect.possibleRestriction === "deny")
    return {
      code,
      message: `${formatAction(effect, context)} cannot be checked: ${effect.reason}. ${effect.advice ?? "Name a smaller directory, or exclude the large ones."}`,
    };
  if (effect.kind === "opaque" && effect.mayRunUnanalyzedCode) {
    const rule = context.layeredRules.findRule("deny", ({ rules }) =>
      rules.findAnyCommandDenyRule(effect.unknownProgram),
    );
    return (
      rule && {
        code,
        rule,
        message: `${formatAction(effect, context)} cannot be checked against ${formatRuleReference(rule)}: ${effect.reason}. Write the commands out in full.`,
      }
    );
  }
  if (
    effect.kind === "run" &&
    (effect.invocation.canonical.mayHaveUnknownFlags || effect.invocation.canonical.hasUnknownSubcommand)
  ) {
    const rule = context.layeredRules.findRule("deny", ({ rules }) =>
      rules.findCompletableDenyRule(createCommandQuery(effect)),
    );
    const advice = "Write the value out, or put `--` before it if it is a path.";
    return (
      rule && {
        code,
        rule,
        message: `${formatAction(effect, context)} has an unknown value that could complete ${formatRuleReference(rule)}. ${advice}`,
      }
    );
  }
  const rule =
    isPathEffect(effect) && effect.discoveredBy === "traversal"
      ? findPathRestriction("deny", effect, context)
      : undefined;
  if (!rule || !isPathEffect(effect)) return undefined;
  return {
    code,
    rule,
    message: `This reaches ${formatEffectPath(effect, context)}, which ${formatRuleReference(rule)} denies. ${formatExclusionAdvice(effect, context)}`,
  };
}

function formatExclusionAdvice(
  { lexicalPath, realPath, command, gitExclusionAdvice }: PathEffect,
  { fileSystem }: EvaluationContext,
): string {
  if (gitExclusionAdvice) return gitExclusionAdvice;
  const name = getBasename(lexicalPath);
  const walk = command?.invocation.files.find((file) => file.walk?.getExclusionArguments)?.walk;
  const words = walk?.getExclusionArguments?.(name, fileSystem.getType(realPath) === "directory");
  return `Exclude ${words ? `it with ${words.map(quoteShellWordIfNeeded).join(" ")}` : name}, or name a narrower directory.`;
}

/** Every call has exactly one `tool` effect, so this reports at most one violation per call. */
function checkBrokenSettings(effect: Effect, { snapshot }: EvaluationContext): GuardViolation | undefined {
  if (effect.kind !== "tool") return undefined;
  if (snapshot.missingDirectory !== undefined) {
    const message = `permd cannot see the session's directory ${snapshot.missingDirectory}, so its deny rules are not known. If it exists, ask the user to run \`permd stop\` outside any sandbox.`;
    return { code: "broken-settings", message };
  }
  if (snapshot.storeReadError !== undefined) {
    const message = `${snapshot.storeReadError}, so this session's deny rules are not known. Ask the user to repair or delete the file.`;
    return { code: "broken-settings", message };
  }
  const [brokenFile] = snapshot.brokenSettings;
  return brokenFile && { code: "broken-settings", message: formatBrokenSettingsMessage(brokenFile) };
}

function formatBrokenSettingsMessage({ file, line }: { file: string; line: number }): string {
  return `The settings file ${file} cannot be read (line ${line}), so its deny rules are not known. Ask the user to repair it.`;
}

function checkProtectedWrite(effect: PathEffect, context: EvaluationContext): GuardViolation | undefined {
  if (effect.kind !== "write") return undefined;
  if (!autoExecutedCache.has(effect)) autoExecutedCache.set(effect, modifiesAutoExecutedFile(effect, context));
  if (!autoExecutedCache.get(effect) || isPlanFile(effect, context.snapshot, context.fileSystem)) return undefined;
  return {
    code: "protected-file",
    message: `${formatAction(effect, context)} needs approval: other tools execute its content without prompting.`,
  };
}

function checkSecretRead(effect: PathEffect, context: EvaluationContext): GuardViolation | undefined {
  if (
    effect.access !== "read" ||
    !matchesEitherPath(
      effect,
      (path) =>
        effect.hasSecretInGitHistory === true ||
        hasSecretContent(path, context.snapshot, context.fileSystem, { isUnnamed: effect.discoveredBy !== undefined }),
    )
  )
    return undefined;
  if (
    effect.discoveredBy === "listing" &&
    (effect.printsNoContent || isInDependencyDirectory(getRelativePath(context.snapshot.projectRoot, effect.realPath)))
  )
    return undefined;
  // A `.env` directory is commonly a Python virtual environment; a recursive search checks its files individually.
  if (effect.realPath.endsWith(".env") && context.fileSystem.getType(effect.realPath) === "directory") return undefined;
  const advice = effect.discoveredBy === "traversal" ? ` ${formatExclusionAdvice(effect, context)}` : "";
  return { code: "secret", message: `${formatAction(effect, context)} needs approval: it may hold secrets.${advice}` };
}

function checkSecretOutput(effect: Effect, context: EvaluationContext): GuardViolation | undefined {
  if (effect.kind !== "opaque" || effect.possibleRestriction !== "secret") return undefined;
  const advice = effect.advice ? ` ${effect.advice}` : "";
  return { code: "secret", message: `${formatAction(effect, context)} may reveal secrets: ${effect.reason}.${advice}` };
}
