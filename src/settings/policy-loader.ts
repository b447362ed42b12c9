// Loads the policy scope: the policy files and the drop-in directory.
// Invariants: a policy with an unknown key or value, or that another user can modify, denies every call; a file in
// audit mode changes no verdict, unless another user can modify it.
import { dirname } from "node:path";
import { FileError, toFileError } from "../files/json/read.ts";
import { listSelfAndAncestors, resolveRealPath } from "../files/paths.ts";
import { describeWriteAccess, hashPolicyTexts, listDropInFiles } from "../files/policy-files.ts";
import { createEmptySettings, removeGrants } from "./content.ts";
import { type FreshnessCheck, getFileStats, trackValue } from "./freshness.ts";
import type { LoadedFile } from "./merge.ts";
import type { FileState, SettingsFile } from "./settings-file.ts";

export interface PolicySources {
  /** In descending order of precedence. The first file has the same parent as `dropInDirectory`. */
  files: readonly string[];
  /** A directory of further policy files. They take precedence over `files`, and later names over earlier ones. */
  dropInDirectory?: string | undefined;
}

export interface LoadedPolicy {
  /** The enforced files, in descending order of precedence. Includes missing files. */
  files: readonly LoadedFile[];
  /** The files with `"enforcement": "audit"`. */
  auditFiles: readonly LoadedFile[];
  /** The existing files, in the order in which they are hashed. */
  hashedPaths: readonly string[];
  hash: string | undefined;
}

interface FileProvider {
  acquireFile(scope: "policy", path: string): SettingsFile;
  releaseFile(file: SettingsFile): void;
  /** Reports a file that has appeared since the previous scan. */
  reportNewFile(file: SettingsFile): void;
}

export class PolicyLoader {
  readonly #sources: PolicySources;
  readonly #provider: FileProvider;
  #acquiredFiles: SettingsFile[] = [];
  #freshnessChecks: FreshnessCheck[] = [];
  #policy: LoadedPolicy;

  constructor(sources: PolicySources, provider: FileProvider) {
    this.#sources = sources;
    this.#provider = provider;
    this.#policy = this.#scanFiles();
  }

  /** Returns the same object until the policy changes. */
  getPolicy(): LoadedPolicy {
    if (this.#freshnessChecks.every((isFresh) => isFresh())) return this.#policy;
    const previousFiles = new Set(this.#acquiredFiles);
    this.#policy = this.#scanFiles();
    for (const file of this.#acquiredFiles) if (!previousFiles.has(file)) this.#provider.reportNewFile(file);
    return this.#policy;
  }

  /** The hash from the last scan, without file system access. */
  get cachedHash(): string | undefined {
    return this.#policy.hash;
  }

  dispose(): void {
    for (const file of this.#acquiredFiles.splice(0)) this.#provider.releaseFile(file);
  }

  #scanFiles(): LoadedPolicy {
    const { files: fixedPaths, dropInDirectory } = this.#sources;
    const checks: FreshnessCheck[] = (this.#freshnessChecks = []);
    const systemDirectory = dropInDirectory && dirname(dropInDirectory);
    // Without a system policy, this is the only system call per check.
    const hasSystemDirectory = trackValue(checks, () => Boolean(systemDirectory && getFileStats(systemDirectory)));
    const listing = dropInDirectory === undefined ? [] : this.#listDropIns(dropInDirectory, hasSystemDirectory);
    const dropInPaths = listing instanceof FileError ? [] : listing;
    const paths = [...new Set([...fixedPaths.slice(0, 1), ...dropInPaths, ...fixedPaths])];
    const acquiredFiles = paths.map((path) => this.#provider.acquireFile("policy", path));
    this.dispose();
    this.#acquiredFiles = acquiredFiles;

    const accessByPath = new Map<string, string | undefined>();
    const findWriteAccess = (path: string) =>
      [path, resolveRealPath(path)]
        .flatMap(listSelfAndAncestors)
        .map((entry) => {
          const options = { trustedUid: process.getuid?.(), allowsStickyDirectory: !this.#isSystemDirectory(entry) };
          return accessByPath.getOrInsertComputed(entry, () =>
            trackValue(checks, () => describeWriteAccess(entry, options)),
          );
        })
        .find(Boolean);

    const loadedFiles = acquiredFiles.map((file): LoadedFile => {
      const { path } = file;
      const state = file.getState();
      const { effectiveText } = file;
      if (state.isPresent || hasSystemDirectory || dirname(path) !== systemDirectory)
        checks.push(() => file.getState() === state && file.effectiveText === effectiveText);
      return {
        path,
        scope: "policy",
        state: state.isPresent ? validateState(path, state, findWriteAccess(path)) : state,
      };
    });
    const isDropIn = ({ path }: LoadedFile) => dropInPaths.includes(path);
    const orderedFiles = [...loadedFiles.filter(isDropIn).reverse(), ...loadedFiles.filter((file) => !isDropIn(file))];
    // Check the directory even if it is empty: a user with write access may have deleted its files.
    if (dropInDirectory !== undefined && hasSystemDirectory) {
      const access = findWriteAccess(dropInDirectory);
      const isReported = loadedFiles.some(({ state }) => access && state.loadError?.problem.includes(access));
      const error = listing instanceof FileError ? listing : access && createAccessError(dropInDirectory, access);
      if (error && !isReported)
        orderedFiles.push({ path: dropInDirectory, scope: "policy", state: createFailedState(error) });
    }
    const isAudited = ({ state }: LoadedFile) => state.content.isAuditOnly === true;
    return {
      files: orderedFiles.filter((file) => !isAudited(file)),
      auditFiles: orderedFiles.filter(isAudited),
      hashedPaths: loadedFiles.flatMap(({ path, state }) => (state.isPresent ? path : [])),
      hash: hashPolicyTexts(acquiredFiles.map((file) => file.effectiveText)),
    };
  }

  #isSystemDirectory(path: string): boolean {
    const { dropInDirectory } = this.#sources;
    return dropInDirectory !== undefined && (path === dropInDirectory || path === dirname(dropInDirectory));
  }

  /** Includes a file that was deleted within the grace period: an editor may be replacing it. */
  #listDropIns(directory: string, hasParent: boolean): string[] | FileError {
    const listFiles = () => {
      try {
        return getFileStats(directory) === undefined ? [] : listDropInFiles(directory);
      } catch (error) {
        return toFileError(error, directory, "read");
      }
    };
    const listing = listFiles();
    if (hasParent) this.#freshnessChecks.push(() => String(listFiles()) === String(listing));
    if (listing instanceof FileError) return listing;
    const retainedPaths = this.#acquiredFiles.flatMap((file) =>
      dirname(file.path) === directory && file.getState().isPresent ? file.path : [],
    );
    return [...new Set([...listing, ...retainedPaths])].sort();
  }
}

function createAccessError(path: string, access: string): FileError {
  return new FileError(path, `is not trusted as a policy, because ${access}`);
}

function createFailedState(loadError: FileError, content = createEmptySettings()): FileState {
  return { content: { ...removeGrants(content), isAuditOnly: false }, isPresent: true, loadError, isBroken: true };
}

function validateState(path: string, state: FileState, writeAccess: string | undefined): FileState {
  if (writeAccess) return createFailedState(createAccessError(path, writeAccess), state.content);
  const { misspelling } = state.content;
  return misspelling ? { ...state, loadError: misspelling, isBroken: true } : state;
}
