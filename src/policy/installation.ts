// Detects the removal or replacement of permd's global installation, which would leave the agents' hooks with no daemon.
import { type Effect, matchesEitherPath, type RunEffect } from "../effects/effects.ts";
import { hasWord } from "../effects/run-arguments.ts";
import { isWithin } from "../files/lexical-paths.ts";
import type { EvaluationContext } from "./evaluation-context.ts";

const INSTALLED_PATH = /\/(?:lib|global(?:\/[^/]+)?)\/node_modules\/permd(?:\/|$)|\/(?:bin|pnpm|shims)\/permd$/;
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|yarnpkg|bun|volta|mise|brew)$/;
const UNINSTALL_SUBCOMMAND = /^(?:uninstall|unlink|unuse|uni?|remove|rm|r)$/;
const PACKAGE_SPECIFIER = /^(?:npm:)?permd(?:@.*)?$/;

function uninstallsGlobalPackage(run: RunEffect): boolean {
  const program = run.invocation.canonical.path[0] ?? "";
  if (!PACKAGE_MANAGER.test(program) || !hasWord(run, PACKAGE_SPECIFIER) || !hasWord(run, UNINSTALL_SUBCOMMAND))
    return false;
  return /^(?:volta|mise|brew)$/.test(program) || hasWord(run, /^(?:-g|(?:--(?:location=)?)?global(?:=true)?)$/);
}

export function removesInstallation(effect: Effect, { snapshot }: EvaluationContext): boolean {
  if (effect.kind === "run") return uninstallsGlobalPackage(effect);
  if (effect.kind !== "write") return false;
  // A project may build its own `bin/permd`, so project files are exempt unless `projectRoot` is `home`.
  const isProjectFile = snapshot.projectRoot !== snapshot.home && isWithin(effect.realPath, snapshot.projectRoot);
  return !isProjectFile && matchesEitherPath(effect, (path) => INSTALLED_PATH.test(path));
}
