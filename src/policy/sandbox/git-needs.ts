// Which git commands work in the sandbox. Its `git` profile cannot write git's configuration, sign, or reach a remote.
import type { RunEffect } from "../../effects/effects.ts";
import { readGitSettings } from "../../files/git/config.ts";
import { RefStore } from "../../files/git/refs.ts";
import { listTrackingRefs } from "../../files/git/remote-branches.ts";
import {
  findHooksDirectory,
  findRepository,
  readEffectiveSettings,
  resolveCommonDirectory,
} from "../../files/git/repository.ts";
import { splitOnWhitespace } from "../../programs/argument.ts";
import type { EvaluationContext } from "../evaluation-context.ts";

const createNameSet = (text: string) => new Set(splitOnWhitespace(text));

const QUERY_SUBCOMMANDS = createNameSet(`
  status diff log show blame grep shortlog describe ls-files ls-tree rev-parse rev-list cat-file merge-base name-rev show-ref
  for-each-ref diff-tree diff-index range-diff cherry check-ignore check-attr count-objects archive format-patch version
`);
const COMMITTING_SUBCOMMANDS = createNameSet("commit merge rebase cherry-pick revert am tag");
const CHANGING_SUBCOMMANDS = createNameSet("add rm mv restore reset apply clean stash switch checkout branch");
/** Flags of `branch`, `switch` and `checkout` that write the configuration. */
const CONFIGURING_FLAG =
  /^(?:-[tudDM]|--(?:track|set-upstream-to|unset-upstream|delete|move|copy|edit-description|recurse-submodules))$/;
const SIGNING_FLAG = /^(?:-S|--gpg-sign|--sign|--local-user)$/;

/** `repository`: it writes to the git directory. `host`: it fails in the sandbox. Undefined: it only reads. */
export function findGitNeed(run: RunEffect, context: EvaluationContext): "repository" | "host" | undefined {
  const { canonical, category, repository } = run.invocation;
  const subcommand = canonical.path[1] ?? "";
  if (repository?.connectsToRemote) return "host";
  if (category === "readOnly" || QUERY_SUBCOMMANDS.has(subcommand)) return undefined;
  const commits = COMMITTING_SUBCOMMANDS.has(subcommand);
  if (!commits && !CHANGING_SUBCOMMANDS.has(subcommand)) return "host";

  const { fileSystem, snapshot } = context;
  const { gitDirectory } = findRepository(fileSystem, run.gitWorkingDirectories?.[0] ?? snapshot.cwd) ?? {};
  const sessionRepository = findRepository(fileSystem, fileSystem.resolveRealPath(snapshot.cwd));
  if (gitDirectory === undefined || gitDirectory !== sessionRepository?.gitDirectory) return "host";
  const commonDirectory = resolveCommonDirectory(fileSystem, gitDirectory);
  const failsInSandbox = commits
    ? isSigned(run, commonDirectory, context)
    : /^(?:switch|checkout|branch)$/.test(subcommand) && writesBranchConfig(run, commonDirectory, context);
  return failsInSandbox ? "host" : "repository";
}

/** Hooks usually run the project's scripts, which the agent can edit. */
export function hasGitHooks({ fileSystem, snapshot }: EvaluationContext): boolean {
  const cwd = fileSystem.resolveRealPath(snapshot.cwd);
  const { gitDirectory } = findRepository(fileSystem, cwd) ?? {};
  if (gitDirectory === undefined) return false;
  const directory =
    findHooksDirectory(fileSystem, cwd, snapshot.home) ??
    fileSystem.resolveRealPath("hooks", resolveCommonDirectory(fileSystem, gitDirectory));
  return fileSystem.listEntries(directory)?.some(({ name }) => !name.includes(".")) === true;
}

function isSigned({ invocation }: RunEffect, gitDirectory: string, { fileSystem, snapshot }: EvaluationContext) {
  const { path, flags } = invocation.canonical;
  const isTag = path[1] === "tag";
  if (flags.some(({ name }) => SIGNING_FLAG.test(name) || (isTag && (name === "-s" || name === "-u")))) return true;
  if (flags.some(({ name }) => name === "--no-gpg-sign")) return false;
  const signingKey = isTag ? "tag.gpgsign" : "commit.gpgsign";
  const setting = readEffectiveSettings(fileSystem, { gitDirectory }, snapshot).findLast(([key]) => key === signingKey);
  return setting !== undefined && !/^"?(?:false|no|off|0)\b/i.test(setting[1]);
}

/** A branch that starts from a remote-tracking branch gets an upstream, which git records in the configuration. */
function writesBranchConfig(
  { invocation }: RunEffect,
  gitDirectory: string,
  { fileSystem, snapshot }: EvaluationContext,
) {
  const { path, flags, operands } = invocation.canonical;
  const hasFlag = (pattern: RegExp) => flags.some(({ name }) => pattern.test(name));
  const isBranchCommand = path[1] === "branch";
  if (!isBranchCommand && hasFlag(/^(?:-d|--detach)$/)) return false;
  if (hasFlag(CONFIGURING_FLAG) || (isBranchCommand && hasFlag(/^-[mcC]$/))) return true;
  if (hasFlag(/^--no-track$/)) return false;
  const refs = new RefStore(fileSystem, gitDirectory);
  const hasRef = (name: string) => refs.resolveRef(`refs/${name}`) !== undefined;
  if (isBranchCommand || hasFlag(/^(?:-[bBcC]|--(?:force-)?create)$/))
    return operands.some((operand) => /^(?:origin|upstream)\//.test(operand) || hasRef(`remotes/${operand}`));
  const [name] = operands;
  if (name === undefined || operands.length > 1 || hasRef(`heads/${name}`)) return false;
  const settings = readGitSettings(fileSystem, [`${gitDirectory}/config`], snapshot.home);
  return (
    hasRef(`remotes/origin/${name}`) ||
    listTrackingRefs(name, settings).some(({ ref }) => hasRef(ref.slice("refs/".length)))
  );
}
