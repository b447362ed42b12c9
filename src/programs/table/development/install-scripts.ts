// Determines which of the project's lifecycle scripts run when a package manager changes the installed packages.
import type { PackageScriptUse } from "../../../effects/invocation.ts";
import { splitOnWhitespace } from "../../argument.ts";
import { mayBeFlagValue } from "../../parse.ts";
import type { ProgramCall } from "../../program-call.ts";
import { ignoresScripts, selectPackages } from "./package-scripts.ts";

/** Common flags that the program table does not list, and that take no value. */
const BOOLEAN_FLAG =
  /^(?:-[BDEOPSd]|--(?:save(?:-(?:dev|exact|optional|peer|prod))?|legacy-peer-deps|(?:no|prefer)-[\w-]+))$/;

/** `names` is separated by whitespace. Each script's `pre` and `post` scripts run too. */
function addScripts(call: ProgramCall, names: string, selection: Partial<PackageScriptUse>): void {
  for (const namePattern of splitOnWhitespace(names))
    call.packageScripts.push({ namePattern, scriptArguments: [], runsHooks: true, ...selection });
}

/**
 * Whether an operand definitely names a package. A possible flag value, an unknown word and the project's own
 * directory do not count.
 */
function hasPackageOperand({ words, parsed }: ProgramCall): boolean {
  const isPackage = (index: number) =>
    !mayBeFlagValue(parsed, index) || BOOLEAN_FLAG.test(words[index - 1]?.text ?? "");
  const indexes = parsed.operandWordIndexes.filter((index) => words[index]?.kind === "known" && isPackage(index));
  return indexes.length > 0 && !indexes.some((index) => /^[./]+$/.test(words[index]?.text ?? ""));
}

function addPnpmScripts(call: ProgramCall, hasPackages: boolean): void {
  const isRemoval = call.parsed.subcommands.at(-1) === "remove";
  const names = isRemoval ? "uninstall" : hasPackages ? "install" : "install prepare";
  addScripts(call, names, { ...selectPackages(call), selectsAllWorkspacePackages: !hasPackages });
  // The workspace root's scripts run regardless of which packages are selected.
  addScripts(call, `pnpm:devPreinstall ${names}`, { includesWorkspaceRoot: true });
}

function addNpmScripts(call: ProgramCall, hasPackages: boolean): void {
  const runsRootScripts =
    !hasPackages && !/^(?:uninstall|update|dedupe|prune)$/.test(call.parsed.subcommands.at(-1) ?? "");
  // npm rebuilds the workspace's other packages after every change.
  const selection = {
    ...selectPackages(call),
    selectsAllWorkspacePackages: true,
    excludesWorkspaceRoot: !runsRootScripts,
  };
  addScripts(call, runsRootScripts ? "install prepublish prepare" : "install prepare", selection);
  addScripts(call, "dependencies", { includesWorkspaceRoot: true });
}

/** `hasPackages`: the command names packages, as `npm install a` does. */
export function addInstallScripts(call: ProgramCall, { hasPackages }: { hasPackages: boolean }): void {
  if (ignoresScripts(call) || (hasPackages && call.hasFlag("--global"))) return;
  if (call.name === "npm") addNpmScripts(call, hasPackages);
  else if (call.name === "pnpm") addPnpmScripts(call, hasPackages);
  else addScripts(call, "install prepublish prepare", { ...selectPackages(call), selectsAllWorkspacePackages: true });
}

export function inspectInstall(call: ProgramCall): void {
  addInstallScripts(call, { hasPackages: hasPackageOperand(call) });
}
