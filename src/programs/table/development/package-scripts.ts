// Determines which package.json scripts a command runs. The shell analysis then reads their bodies.
import { type Argument, type PackageScriptUse, UNKNOWN_TEXT } from "../../../effects/invocation.ts";
import { escapeWildcards } from "../../../text/wildcard.ts";
import { splitOnWhitespace } from "../../argument.ts";
import { mayBeFlagValue } from "../../parse.ts";
import type { ProgramCall } from "../../program-call.ts";

type PackageSelection = Pick<PackageScriptUse, "workspaces" | "includesWorkspaceRoot" | "pnpmTarget">;

const SELECTOR_FLAGS = ["--workspace", "--filter", "--filter-prod", "--scope"];
const ALL_PACKAGES: PackageSelection = { workspaces: [], includesWorkspaceRoot: true };

/** As `selectPackages`, for a script that the command names. In a workspace, pnpm also runs the task's dependencies. */
function selectTaskPackages(call: ProgramCall): PackageSelection {
  const selection = selectPackages(call);
  return call.name === "pnpm" && selection.workspaces ? { ...selection, pnpmTarget: "task" } : selection;
}

/** Returns the workspace packages whose scripts the command runs. */
export function selectPackages(call: ProgramCall): PackageSelection {
  if (/^(?:turbo|nx|lerna)$/.test(call.name) && !call.hasFlag(...SELECTOR_FLAGS)) return { workspaces: [] };
  const { subcommands } = call.parsed;
  if (subcommands[0] === "workspace") return { workspaces: subcommands.slice(1, 2) };
  if (subcommands[0] === "workspaces" || subcommands[0] === "recursive") return ALL_PACKAGES;
  const selectors = call.getFlagValues(...SELECTOR_FLAGS);
  if (selectors.some(({ kind }) => kind !== "known")) return ALL_PACKAGES;
  const includesWorkspaceRoot = call.hasFlag("--include-workspace-root", "--workspace-root", "--top-level");
  if (selectors.length > 0 || call.hasFlag("--workspaces", "--recursive"))
    return { workspaces: selectors.map(({ text }) => text), includesWorkspaceRoot };
  return { includesWorkspaceRoot: call.hasFlag("--workspace-root", "--top-level") };
}

/** A value or a later flag may cancel `--ignore-scripts`. */
export function ignoresScripts(call: ProgramCall): boolean {
  const cancelsFlag = ({ text }: Argument) =>
    /^(?:--no-ignore-scripts|--ignore-scripts=(?!true$).*|false)$/s.test(text);
  return call.hasFlag("--ignore-scripts") && !call.words.some(cancelsFlag);
}

function getNamePattern({ kind, text }: Argument): string {
  // pnpm runs every script that matches `/regex/`.
  const mayBeAnyName = kind === "paths" || /^\/.*\/$/.test(text);
  return mayBeAnyName ? "*" : escapeWildcards(text).replaceAll(UNKNOWN_TEXT, "*");
}

/** Records the scripts of `pnpm pipeline [NAME]`. */
export function addPipelineScripts(call: ProgramCall): void {
  const { operands, parsed } = call;
  const hasName = parsed.operandWordIndexes.some((index) => !mayBeFlagValue(parsed, index));
  for (const namePattern of [...operands.map(getNamePattern), ...(hasName ? [] : ["default"])])
    call.packageScripts.push({
      namePattern,
      scriptArguments: [],
      runsHooks: true,
      workspaces: [],
      ...selectPackages(call),
      pnpmTarget: "pipeline",
    });
}

/** Records that `call` runs the script `name`, with `scriptArguments` appended to its body. */
export function addPackageScript(call: ProgramCall, name: Argument | undefined, scriptArguments: Argument[]): void {
  if (!name) return;
  call.packageScripts.push({
    namePattern: getNamePattern(name),
    scriptArguments: scriptArguments[0]?.text === "--" ? scriptArguments.slice(1) : scriptArguments,
    runsHooks: call.name !== "node" && !ignoresScripts(call),
    ...selectTaskPackages(call),
  });
}

/** As `addPackageScript`, for the script name at `wordIndex`. All later words are the script's arguments. */
export function addPackageScriptAt(call: ProgramCall, wordIndex: number | undefined): void {
  if (wordIndex !== undefined) addPackageScript(call, call.words[wordIndex], call.words.slice(wordIndex + 1));
}

/** Records the scripts that match `namePatterns`, with their pre and post scripts. */
export function addMatchingPackageScripts(call: ProgramCall, namePatterns: string[]): void {
  const selection = selectTaskPackages(call);
  for (const namePattern of namePatterns)
    call.packageScripts.push({ namePattern, scriptArguments: [], runsHooks: true, ...selection });
}

/** Returns an `inspect` callback for a subcommand that runs the space-separated lifecycle scripts `names`. */
export function createLifecycleInspector(names: string): (call: ProgramCall) => void {
  return (call) => {
    if (!ignoresScripts(call)) addMatchingPackageScripts(call, splitOnWhitespace(names));
  };
}
