// Adds a git command's reads other than its operands: the repository, and a config that may name programs.
import type { PathEffect, RunEffect } from "../effects/effects.ts";
import type { Invocation } from "../effects/invocation.ts";
import {
  findCredentialKey,
  findProgramKey,
  findRepository,
  type Repository,
  resolveGitDirectory,
} from "../files/git/repository.ts";
import { getDirname } from "../files/lexical-paths.ts";
import type { AnalysisPass, ExecutionContext } from "./analysis-pass.ts";
import { addFileUses } from "./file-uses.ts";
import type { Location } from "./location.ts";
import { createPathEffects } from "./path-effects.ts";
import { createRecordingFileSystem, markNeedsRule } from "./project-config.ts";

const configKeysByPass = new WeakMap<AnalysisPass, Map<string, string | undefined>>();

/** Searches a repository's configuration once for each `query`, however many git commands the call has. */
function findKeyOnce(
  pass: AnalysisPass,
  repository: Repository | undefined,
  query: string | boolean,
  findKey: () => string | undefined,
): string | undefined {
  return configKeysByPass
    .getOrInsertComputed(pass, () => new Map())
    .getOrInsertComputed(`${repository?.gitDirectory}\0${repository?.root}\0${query}`, findKey);
}

type RepositoryUse = NonNullable<Invocation["repository"]>;

export function addRepositoryUse(
  run: RunEffect,
  use: RepositoryUse,
  location: Location,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  const fileSystem = createRecordingFileSystem(pass.fileSystem, run);
  const { invocation } = run;
  run.gitWorkingDirectories = location.directories;
  if (invocation.category === "needsRule" && !invocation.files.some((file) => file.isRepositoryPath)) return;
  const cwdEffects = createPathEffects("list", { kind: "known", text: ".", span: run.span }, location, pass);
  const gitDirectoryEffects = use.gitDirectory && createPathEffects("list", use.gitDirectory, location, pass);
  // With `--git-dir` set to another repository, git treats its working directory as the work tree.
  const isForeignWorkTree = (directory: PathEffect) =>
    cwdEffects.includes(directory) &&
    gitDirectoryEffects?.some(
      ({ realPath }) => realPath !== directory.realPath && getDirname(realPath) !== directory.realPath,
    ) === true;
  for (const effect of [...cwdEffects, ...(gitDirectoryEffects ?? [])]) {
    effect.command = run;
    // Names and statistics may be read anywhere, but only from a repository whose config can be checked.
    effect.isRestrictionOnly = !use.printsContent && effect.certainty === "certain" && !isForeignWorkTree(effect);
    pass.addEffect(effect, context);
  }
  // If `--git-dir` is a file, git reads it for the `gitdir:` line that locates the repository.
  if (use.gitDirectory && gitDirectoryEffects?.some(({ realPath }) => fileSystem.getType(realPath) === "file"))
    addFileUses([{ access: "read", path: use.gitDirectory }], run, location, context, pass);
  const repositories: Repository[] =
    gitDirectoryEffects?.map(({ realPath }) => ({
      root: undefined,
      gitDirectory: resolveGitDirectory(fileSystem, realPath),
    })) ??
    cwdEffects
      .map(({ realPath }) => findRepository(fileSystem, realPath))
      .filter((repository) => repository !== undefined);
  const printedSettings = use.printedSettingsPattern;
  const credentialKeys = printedSettings
    ? (repositories.length > 0 ? repositories : [undefined]).flatMap(
        (repository) =>
          findKeyOnce(pass, repository, printedSettings.source, () =>
            findCredentialKey(fileSystem, repository, pass.user, printedSettings),
          ) ?? [],
      )
    : [];
  for (const key of credentialKeys)
    pass.addOpaqueEffect(`git's settings may hold a credential (${key})`, run.span, context, {
      possibleRestriction: "secret",
      command: run,
    });
  if (use.isRequired && repositories.filter(({ root }) => root !== undefined).length < cwdEffects.length)
    markNeedsRule(run, "outside a repository it compares plain files");
  const usesNetwork = use.connectsToRemote === true;
  for (const repository of repositories) {
    const { root, invalidRepositoryPath } = repository;
    if (invalidRepositoryPath && invocation.category !== "needsRule")
      markNeedsRule(run, `${invalidRepositoryPath} is damaged, so the repository that git uses cannot be determined`);
    const key =
      invocation.category === "needsRule"
        ? undefined
        : findKeyOnce(pass, repository, usesNetwork, () =>
            findProgramKey(fileSystem, repository, pass.home, usesNetwork),
          );
    if (key) markNeedsRule(run, `the repository's config can make git run a program or read elsewhere (${key})`);
    if (root === undefined || cwdEffects.some(({ realPath }) => realPath === root)) continue;
    // `REV:path` is relative to the repository root, and a pathspec to git's working directory.
    const firstEffectIndex = pass.effects.length;
    addFileUses(
      invocation.files.filter((file) => file.isRepositoryPath),
      run,
      { directories: [root], isKnown: true },
      context,
      pass,
    );
    for (const effect of pass.effects.slice(firstEffectIndex)) effect.isRestrictionOnly = true;
  }
}
