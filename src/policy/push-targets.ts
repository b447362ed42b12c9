// Finds the branches that a `git push` updates, so that a rule for `git push origin main` also matches
// `git push origin HEAD:main` and `git push --all`.
import { listPositions } from "../effects/command-position.ts";
import type { RunEffect } from "../effects/effects.ts";
import { type CanonicalCommand, UNKNOWN_TEXT } from "../effects/invocation.ts";
import type { GitSetting } from "../files/git/config.ts";
import { findRepository, readEffectiveSettings } from "../files/git/repository.ts";
import { RevisionReader } from "../files/git/revisions.ts";
import type { CommandQuery } from "../rules/matcher.ts";
import type { EvaluationContext } from "./evaluation-context.ts";

interface PushTarget {
  remote: string;
  branch: string;
}

const MAX_TARGETS = 1000;
const ALL_BRANCHES_FLAG = /^--(?:all|mirror)$/;
/** `-c`, and the flags with which `git subtree push` selects its commits. */
const SOURCE_FLAG = /^-(?:[cPbm]|-(?:annotate|onto|ignore-joins|rejoin|squash))$/;
const DRY_RUN_FLAG = /^-(?:n|-dry-run)$/;
const REMOTE_URL_KEY = /^remote\.(.+)\.(?:push)?url$/;
const NEW_BRANCH_FLAG = /^-(?:[bBcC]|-orphan)$/;

const toBranchName = (ref: string) => ref.replace(/^(?:refs\/)?heads\//, "");
const hasFlag = ({ flags }: CanonicalCommand, pattern: RegExp) => flags.some(({ name }) => pattern.test(name));

/** Returns the branch that `run` may check out or rename to. `isCertain`: a successful `run` always switches to it. */
function findCheckedOutBranch({ invocation: { canonical }, words }: RunEffect, branches: () => string[]) {
  const { path, flags, operands } = canonical;
  const command = path.join(" ");
  if (command === "git branch" && hasFlag(canonical, /^-(?:[mM]|-move)$/)) return { names: operands.slice(-1) };
  if (command !== "git checkout" && command !== "git switch") return undefined;
  // git's own `-c` and `-C` precede the subcommand.
  const ownWords = words.slice(words.findIndex(({ text }) => text === path[1]));
  const isNew = ownWords.some(({ text }) => /^-(?:[qf]?[bBcC]|-(?:orphan|(?:force-)?create))/.test(text));
  const newName = isNew ? flags.findLast(({ name }) => NEW_BRANCH_FLAG.test(name))?.value : undefined;
  if (newName !== undefined) return { names: [newName], isCertain: true, isNew: !branches().includes(newName) };
  const [name] = operands;
  if (name === undefined || operands.length > 1 || hasFlag(canonical, /^-[dp]$/)) return undefined;
  if (name === "-" || /^@\{-|\0/.test(name)) return { names: branches() };
  if (hasFlag(canonical, /^-t$/)) return { names: [name.slice(name.indexOf("/") + 1)], isCertain: true };
  const isPathspec = command === "git checkout" && (!branches().includes(name) || words.at(-2)?.text === "--");
  return { names: [name], isCertain: !isPathspec };
}

/** Whether `later` runs only after `earlier` has succeeded or, if `cannotFail` is set, has run. */
function runsAfter(later: RunEffect, earlier: RunEffect, cannotFail: boolean): boolean {
  const item = earlier.position?.parent?.item;
  const laterItem = listPositions(later.position).find((position) => position.item?.list === item?.list)?.item;
  if (!item || !laterItem || laterItem.index <= item.index || item.operator === "||") return false;
  if (laterItem.operator !== "&&") return laterItem.operator === ";" && cannotFail;
  for (let run = later.previous; run && run !== earlier; run = run.previous)
    if (listPositions(run.position).some((position) => position.item?.operator === "||")) return false;
  return true;
}

/** Returns the branches that may be checked out when `run` starts in `directory`. */
function listCurrentBranches(run: RunEffect, directory: string, reader: RevisionReader): string[] {
  const names: string[] = [];
  for (let earlier = run.previous; earlier; earlier = earlier.previous) {
    const checkout = findCheckedOutBranch(earlier, () => reader.listBranches());
    if (!checkout) continue;
    names.push(...checkout.names);
    const isSameDirectory = earlier.location?.directories.includes(directory);
    if (checkout.isCertain && isSameDirectory && runsAfter(run, earlier, checkout.isNew === true)) return names;
  }
  const current = reader.refs.isComplete ? reader.readCurrentBranch() : UNKNOWN_TEXT;
  return current === undefined ? names : [...names, current];
}

function listSettingOverrides({ flags }: CanonicalCommand): GitSetting[] {
  return flags.flatMap(({ name, value = "" }): GitSetting[] => {
    const [, key, text = ""] = (name === "-c" && /^([^=]+)=(.*)$/s.exec(value)) || [];
    return key === undefined ? [] : [[key.toLowerCase(), text]];
  });
}

/** Resolves the refspecs of the push `canonical` as git does, with `currentBranch` checked out. */
function resolveTargets(
  canonical: CanonicalCommand,
  currentBranch: string,
  settings: readonly GitSetting[],
  branches: () => string[],
): PushTarget[] {
  const getValues = (expectedKey: string) =>
    settings.flatMap(([key, value]) => (key === expectedKey.toLowerCase() ? value.replace(/"|\s*[#;].*/g, "") : []));
  const remoteKeys = [`branch.${currentBranch}.remote`, "remote.pushDefault", `branch.${currentBranch}.pushRemote`];
  const [remote = remoteKeys.flatMap(getValues).at(-1) ?? "origin", ...operands] = canonical.operands;
  const mode = getValues("push.default").at(-1);
  const configuredRefspecs = getValues(`remote.${remote}.push`);
  const expandRefspec = (refspec: string): [source: string, destination: string][] => {
    const [source = "", destination = source] = refspec
      .replace(/^\+/, "")
      .split(/:(?!.*:)/s)
      .map(toBranchName);
    if (source === "" && destination === "") return expandRefspec("*");
    const [prefix = "", suffix] = source.replace(/^refs\/\*$/, "*").split("*");
    if (suffix === undefined) return [[source, /^(?:HEAD|@|\0)$/.test(destination) ? currentBranch : destination]];
    return [currentBranch, ...branches()]
      .filter((name) => name.startsWith(prefix) && name.endsWith(suffix))
      .map((name) => [
        name,
        destination.replace(/^refs\/\*$|\*/, () => name.slice(prefix.length, name.length - suffix.length)),
      ]);
  };
  // Without a colon, the configuration may give a refspec another destination.
  const listDestinations = (refspec: string) =>
    expandRefspec(refspec).flatMap(([source, destination]) => {
      if (refspec.includes(":")) return destination;
      const mapped = configuredRefspecs.flatMap(expandRefspec).filter(([name]) => name === source);
      const upstream = /^(?:upstream|tracking)$/.test(mode ?? "") ? getValues(`branch.${source}.merge`) : [];
      return [destination, ...mapped.map(([, name]) => name), ...upstream.map(toBranchName)];
    });
  const listRefspecs = () => {
    if (hasFlag(canonical, ALL_BRANCHES_FLAG) || getValues(`remote.${remote}.mirror`).at(-1) === "true") return [":"];
    if (operands.length > 0 || hasFlag(canonical, /^--(?:tags|delete)$/)) return operands.slice(0, MAX_TARGETS);
    return configuredRefspecs.length > 0 ? configuredRefspecs : [mode === "matching" ? ":" : currentBranch];
  };
  const refspecs = listRefspecs().filter((refspec) => refspec !== "");
  // A rule that names a remote also applies to a push to that remote's URL.
  const remotes = [
    remote,
    ...settings.flatMap(([key, url]) => (url === remote && REMOTE_URL_KEY.exec(key)?.[1]) || []),
  ];
  return [...new Set(refspecs.flatMap(listDestinations))].flatMap((branch) =>
    remotes.map((name) => ({ remote: name, branch })),
  );
}

/** Returns the remote branches that the `git push` command `run` may update. */
export function listPushTargets(run: RunEffect, { fileSystem, snapshot }: EvaluationContext): PushTarget[] {
  const { canonical } = run.invocation;
  const overrides = listSettingOverrides(canonical);
  const targets = (run.location?.isKnown ? run.location.directories : []).flatMap((directory) => {
    const repository = findRepository(fileSystem, fileSystem.resolveRealPath("", directory));
    if (!repository) return [];
    const reader = new RevisionReader(fileSystem, repository.gitDirectory);
    const settings = [...readEffectiveSettings(fileSystem, repository, snapshot), ...overrides];
    const currentBranches = new Set(listCurrentBranches(run, directory, reader));
    return [...(currentBranches.size > 0 ? currentBranches : [UNKNOWN_TEXT])].flatMap((branch) =>
      resolveTargets(canonical, branch, settings, () => reader.listBranches()),
    );
  });
  return targets.length > 0 ? targets : resolveTargets(canonical, UNKNOWN_TEXT, overrides, () => []);
}

/** Returns the queries for each branch that `run` pushes to, if it is a `git push`. */
export function createPushQueries(run: RunEffect, context: EvaluationContext): CommandQuery[] {
  const { canonical } = run.invocation;
  if (canonical.path[0] !== "git" || canonical.path[1] !== "push") return [];
  const flags = canonical.flags.filter(({ name }) => !SOURCE_FLAG.test(name) && !ALL_BRANCHES_FLAG.test(name));
  // Also query without flags, so that a rule for `git push origin main` matches `git push -u origin main`.
  const flagLists = flags.length === 0 || hasFlag(canonical, DRY_RUN_FLAG) ? [flags] : [flags, []];
  return listPushTargets(run, context).flatMap(({ remote, branch }) =>
    flagLists.map((flagList) => ({
      commandForms: [],
      canonical: { ...canonical, flags: flagList, operands: [remote, branch] },
    })),
  );
}
