// Analyzes the package.json scripts that a command runs. Their effects are restriction-only: deny rules, ask rules and
// guards apply to them, and an allow rule for the package manager's command is sufficient for the rest.
import { type Effect, isPathEffect, type PackageScript, type RunEffect } from "../effects/effects.ts";
import { type Argument, type PackageScriptUse, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { getRelativePath, isWithin, joinPath } from "../files/lexical-paths.ts";
import { quoteShellWordIfNeeded } from "../text/shell-quote.ts";
import {
  AnalysisLimitError,
  AnalysisPass,
  type ExecutionContext,
  TOP_LEVEL_CONTEXT,
  updateContext,
} from "./analysis-pass.ts";
import { ListingCache } from "./listings.ts";
import type { Location } from "./location.ts";
import { createNameMatcher, findSelectedPackages, type PackageManifest } from "./package-manifests.ts";
import { expandPnpmTasks } from "./pnpm-tasks.ts";
import { createShellState } from "./state.ts";
import { parseShell } from "./syntax/parse.ts";
import { WriteLog } from "./write-log.ts";

/** Per call, counting the scripts that other scripts run. */
export const MAX_PACKAGE_SCRIPTS = 1000;
export const MAX_PACKAGE_SCRIPT_EFFECTS = 5000;
/** Path rules commonly deny access to these directories, which the project's own scripts must still use. */
const GENERATED_PATH =
  /(?:^|\/)(?:dist|build|out|coverage|generated|node_modules|\.(?:next|nuxt|output|turbo|cache|svelte-kit))(?:\/|$)/;

/** Shared by a pass and the passes over the scripts that it runs. */
interface ScriptHistory {
  /** Also ends the recursion of scripts that run each other. */
  analyzedKeys: Set<string>;
  effectCount: number;
}

const historyByPass = new WeakMap<AnalysisPass, ScriptHistory>();

export function addPackageScriptEffects(
  run: RunEffect,
  location: Location,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  if (context.isRemote && !runsLocally(run)) return;
  const addUnreadScriptEffect = (reason: string) =>
    pass.addOpaqueEffect(reason, run.span, context, {
      mayRunUnanalyzedCode: true,
      isRestrictionOnly: true,
      command: run,
    });
  try {
    for (const directory of location.directories) {
      const cwd = pass.fileSystem.resolveRealPath("", directory);
      for (const use of (run.invocation.packageScripts ?? []).flatMap((each) =>
        expandPnpmTasks(each, cwd, pass.fileSystem),
      )) {
        for (const manifest of findSelectedPackages(use, cwd, pass.fileSystem))
          analyzeMatchingScripts(use, manifest, run, context, pass);
      }
    }
  } catch (error) {
    if (!(error instanceof AnalysisLimitError)) throw error;
    addUnreadScriptEffect(`its package scripts were not all analyzed, because ${error.message}`);
  }
  if (pass.effects.some(rewritesScripts)) addUnreadScriptEffect("the same call changes the scripts in package.json");
}

function runsLocally({ parent }: RunEffect): boolean {
  if (!parent) return true;
  return (
    parent.command.invocation.nested.every(({ isRemote, isSpeculativeCommand }) => !isRemote || isSpeculativeCommand) &&
    runsLocally(parent.command)
  );
}

function rewritesScripts(effect: Effect): boolean {
  if (effect.packageScript) return false;
  if (effect.kind === "write") return effect.access === "write" && effect.realPath.endsWith("/package.json");
  return effect.kind === "run" && effect.invocation.canonical.path[1] === "pkg" && / set .*scripts/s.test(effect.text);
}

function formatScriptArgument(word: Argument): string {
  if (word.kind === "unknown") return word.mayBeFlag || word.maySplit ? '"$UNKNOWN"' : './"$UNKNOWN"';
  return quoteShellWordIfNeeded(word.text.replaceAll(UNKNOWN_TEXT, "_"));
}

function analyzeMatchingScripts(
  { namePattern, scriptArguments, runsHooks }: PackageScriptUse,
  { directory, scripts }: PackageManifest,
  run: RunEffect,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  const matchesName = createNameMatcher(namePattern);
  for (const [name, body] of Object.entries(scripts)) {
    const isMainScript = matchesName(name);
    const hookTarget = runsHooks ? /^(?:pre|post)(.+)/.exec(name)?.[1] : undefined;
    if (typeof body !== "string" || !(isMainScript || (hookTarget && matchesName(hookTarget)))) continue;
    const text = isMainScript ? [body, ...scriptArguments.map(formatScriptArgument)].join(" ") : body;
    const script = { name, file: joinPath(directory, "package.json") };
    for (const effect of analyzeBody(text, directory, run, context, pass)) {
      if (!effect.packageScript && !restrictEffect(effect, script, directory)) continue;
      pass.addEffect(effect, context);
    }
  }
}

/** Uses a separate pass, so that the script's variables, writes and step count do not affect the calling command. */
function analyzeBody(
  body: string,
  directory: string,
  run: RunEffect,
  context: ExecutionContext,
  pass: AnalysisPass,
): Effect[] {
  const history = historyByPass.getOrInsertComputed(pass, () => ({ analyzedKeys: new Set(), effectCount: 0 }));
  const key = `${directory}\0${body}`;
  if (history.analyzedKeys.has(key)) return [];
  if (history.analyzedKeys.add(key).size > MAX_PACKAGE_SCRIPTS)
    throw new AnalysisLimitError(`it runs more than ${MAX_PACKAGE_SCRIPTS} scripts`);
  const { fileSystem, user, analyzeStatement } = pass;
  const scriptPass = new AnalysisPass(fileSystem, user, new WriteLog(), new ListingCache(fileSystem), analyzeStatement);
  historyByPass.set(scriptPass, history);
  pass.countNestedText(body.length);
  try {
    analyzeStatement(
      // The package manager sets `npm_execpath` to its own path. pnpm accepts the syntax of both npm and yarn.
      parseShell(body.includes("npm_execpath") ? `npm_execpath=pnpm\n${body}` : body),
      createShellState({ directories: [directory], isKnown: true }),
      updateContext(TOP_LEVEL_CONTEXT, {
        parentCommand: { command: run, isCommandRunner: false },
        span: context.span ?? run.span,
        depth: context.depth + 1,
      }),
      scriptPass,
    );
  } catch (error) {
    if (!(error instanceof AnalysisLimitError)) throw error;
    scriptPass.effects.push({ kind: "opaque", reason: error.message, exceedsLimit: true, span: run.span });
  }
  history.effectCount += scriptPass.effects.filter(({ packageScript }) => !packageScript).length;
  if (history.effectCount > MAX_PACKAGE_SCRIPT_EFFECTS)
    throw new AnalysisLimitError(`they have more than ${MAX_PACKAGE_SCRIPT_EFFECTS} effects`);
  return scriptPass.effects;
}

/** Marks `effect` as a restriction-only effect of `script`. Returns false if no restriction should apply to it. */
function restrictEffect(effect: Effect, script: PackageScript, directory: string): boolean {
  if (effect.kind === "opaque") {
    // A script that is too large is relevant only if a deny rule exists. Otherwise unreadable code in a script is
    // ordinary project code.
    if (effect.exceedsLimit) Object.assign(effect, { exceedsLimit: false, mayRunUnanalyzedCode: true });
    else if (!effect.isTampering && !(effect.mayRunUnanalyzedCode && effect.isRestrictionOnly)) return false;
  } else if (isPathEffect(effect)) {
    if (isWithin(effect.realPath, directory) && GENERATED_PATH.test(getRelativePath(directory, effect.realPath)))
      return false;
    // Project code that loads a file, as in `dotenv -e .env`, does not disclose it.
    const invocation = effect.command?.invocation;
    const isLoadedByCode = invocation?.category === "needsRule" && invocation.urls.length === 0;
    if (effect.kind === "read" && (effect.access !== "read" || effect.printsNoContent || isLoadedByCode)) return false;
  }
  effect.isRestrictionOnly = true;
  effect.packageScript = script;
  return true;
}
