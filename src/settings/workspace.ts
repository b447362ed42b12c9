// Resolves the settings for one working directory. Sessions with the same workspace options share a workspace.
// Each file system lookup adds a freshness check, and cached settings are returned only while all their checks pass.
import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Grant } from "../../protocol/sessions.ts";
import { resolveRealPath } from "../files/paths.ts";
import { PERMD_DIRECTORY_NAME } from "../files/permd-directory.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { type EnabledSandboxSettings, mergeSandboxSettings } from "../policy/sandbox/settings.ts";
import type { FileScope, GlobalSettings } from "./content.ts";
import { type FreshnessCheck, getFileStats, trackValue } from "./freshness.ts";
import { isGrantAccepted } from "./grants.ts";
import { type LoadedFile, type MergedSettings, mergeFiles } from "./merge.ts";
import type { LoadedPolicy } from "./policy-loader.ts";
import { findProject, type Project } from "./project.ts";
import { getFileWarnings, type SettingsFile } from "./settings-file.ts";
import { LOCAL_SETTINGS_FILE_NAME, SETTINGS_FILE_NAME, type SettingsStore } from "./store.ts";
import { ProjectTrust, type TrustRecord } from "./trust.ts";
import type { WorkspacePaths } from "./workspace-paths.ts";

export interface WorkspaceOptions {
  cwd: string;
  /** Default: the `settingsDirs` setting. */
  settingsDirs: readonly string[] | undefined;
  isTrustedByHost: boolean;
}

export interface ResolvedSettings extends MergedSettings {
  workspacePaths: WorkspacePaths;
  /** The working directory with symlinks resolved, or undefined if it no longer exists. */
  realDirectory: string | undefined;
  project: Project;
  settingsDirs: readonly string[];
  files: readonly LoadedFile[];
  /** The policy files in audit mode. They are not among `files`. */
  auditFiles: readonly LoadedFile[];
  saveFiles: { local: string; project: string; user: string };
  trust: ProjectTrust;
  sandbox: EnabledSandboxSettings | undefined;
}

export class Workspace {
  #scan: SettingsScan | undefined;
  #isDisposed = false;
  private readonly store: SettingsStore;
  readonly options: WorkspaceOptions;

  constructor(store: SettingsStore, options: WorkspaceOptions) {
    this.store = store;
    this.options = options;
  }

  /** Returns the same object until a freshness check fails. */
  getSettings(): ResolvedSettings {
    const previous = this.#scan;
    if (previous?.freshnessChecks.every((isFresh) => isFresh())) return previous.settings;
    this.#scan = new SettingsScan(this.store, this.options, previous?.getFilePaths());
    previous?.releaseFiles();
    // A check may still be running when its session closes. It gets a result, but must not leak a watcher.
    if (this.#isDisposed) this.#scan.releaseFiles();
    return this.#scan.settings;
  }

  /** The project root from the last scan, without file system access. */
  get cachedProjectRoot(): string | undefined {
    return this.#scan?.settings.project.root;
  }

  usesFile(path: string): boolean {
    return this.#scan?.settings.files.some((file) => file.path === path) ?? false;
  }

  dispose(): void {
    this.#scan?.releaseFiles();
    this.#isDisposed = true;
  }
}

/** One scan of the file system: the resolved settings, their freshness checks, and the acquired files. */
class SettingsScan {
  readonly freshnessChecks: FreshnessCheck[] = [];
  readonly settings: ResolvedSettings;
  readonly #acquiredFiles = new Map<string, { file: SettingsFile; loaded: LoadedFile }>();
  readonly #policy: LoadedPolicy;
  private readonly store: SettingsStore;

  constructor(
    store: SettingsStore,
    { cwd, settingsDirs, isTrustedByHost }: WorkspaceOptions,
    previousPaths: ReadonlySet<string> = new Set(),
  ) {
    this.store = store;
    this.#policy = trackValue(this.freshnessChecks, () => store.policyLoader.getPolicy());
    const realDirectory = trackValue(this.freshnessChecks, () => tryOrUndefined(() => realpathSync.native(cwd)));
    const realCwd = realDirectory ?? trackValue(this.freshnessChecks, () => resolveRealPath(cwd));
    const home = resolveRealPath(store.home);
    const directoryNames = [...new Set(settingsDirs ?? this.#getDefaultSettingsDirs())];
    const hasSettings = (directory: string) =>
      directoryNames.some((directoryName) => this.#hasSettings(join(directory, directoryName), previousPaths));
    const project = findProject(realCwd, home, hasSettings, this.freshnessChecks);
    const additionalUserFiles = settingsDirs
      ? []
      : this.#loadGlobalSettings().flatMap((global) => global.userSettingsFiles ?? []);
    const files = [
      ...new Set([
        ...this.#loadProjectFiles(project, directoryNames, home),
        ...additionalUserFiles.map((path) => this.#loadFile("user", path)),
      ]),
    ];

    const settingsFiles = new Set(files.flatMap(({ path, state }) => (state.isPresent ? resolveRealPath(path) : [])));
    const protectedDirectories = { settingsDirs: directoryNames, agentFolders: this.#getAgentDirectories() };
    const workspacePaths = {
      home: store.home,
      cwd: realCwd,
      root: project.root,
      settingsFiles,
      ...protectedDirectories,
    };
    const trust = new ProjectTrust(store.home, project.sharedRoot);
    let record: TrustRecord | undefined;
    const isAcceptedGrant = (grant: Grant) => {
      if (isTrustedByHost) return true;
      record ??= trackValue(this.freshnessChecks, () => trust.getRecord());
      return isGrantAccepted(grant, record, trust.implicitlyReviewed, workspacePaths, this.freshnessChecks);
    };
    const [primaryDirectoryName = PERMD_DIRECTORY_NAME] = directoryNames;
    const saveFiles = {
      local: join(project.sharedRoot, primaryDirectoryName, LOCAL_SETTINGS_FILE_NAME),
      project: join(project.root, primaryDirectoryName, SETTINGS_FILE_NAME),
      user: join(store.home, primaryDirectoryName, SETTINGS_FILE_NAME),
    };
    const mergedSettings = mergeFiles(files, isAcceptedGrant);
    const { auditFiles } = this.#policy;
    this.settings = {
      ...mergedSettings,
      warnings: [...auditFiles.flatMap(({ state }) => getFileWarnings(state)), ...mergedSettings.warnings],
      auditFiles,
      workspacePaths,
      realDirectory,
      project,
      settingsDirs: directoryNames,
      files,
      saveFiles,
      sandbox: mergeSandboxSettings(
        this.#loadGlobalFiles().map(({ scope, state }) => ({
          isPolicy: scope === "policy",
          sandbox: state.content.global.sandbox,
        })),
      ),
      trust,
    };
  }

  getFilePaths(): Set<string> {
    return new Set(Array.from(this.#acquiredFiles.values(), ({ file }) => file.path));
  }

  releaseFiles(): void {
    for (const { file } of this.#acquiredFiles.values()) this.store.releaseFile(file);
    this.#acquiredFiles.clear();
  }

  #loadFile(scope: FileScope, path: string): LoadedFile {
    const key = `${scope}:${path}`;
    const acquired = this.#acquiredFiles.get(key);
    if (acquired) return acquired.loaded;
    // Loading a large file throws to defer its parsing, which aborts the scan, so release the acquired files.
    using onAbort = new DisposableStack();
    onAbort.defer(() => this.releaseFiles());
    const file = onAbort.adopt(this.store.acquireFile(scope, path), (acquiredFile) =>
      this.store.releaseFile(acquiredFile),
    );
    const loaded = { path, scope, state: trackValue(this.freshnessChecks, () => file.getState()) };
    this.#acquiredFiles.set(key, { file, loaded });
    onAbort.move();
    return loaded;
  }

  /** Highest scope first. */
  #loadGlobalFiles(): LoadedFile[] {
    return [...this.#policy.files, this.#loadFile("user", this.store.userFile.path)];
  }

  #loadGlobalSettings(): GlobalSettings[] {
    return this.#loadGlobalFiles().map(({ state }) => state.content.global);
  }

  #getDefaultSettingsDirs(): readonly string[] {
    return this.#loadGlobalSettings().find((global) => global.settingsDirs)?.settingsDirs ?? [PERMD_DIRECTORY_NAME];
  }

  #getAgentDirectories(): WorkspacePaths["agentFolders"] {
    const getPathVariants = (path: string) => [
      ...new Set([resolve(path), trackValue(this.freshnessChecks, () => resolveRealPath(path))]),
    ];
    return this.#loadGlobalSettings()
      .flatMap((global) => Object.entries(global.agentFolders ?? {}))
      .flatMap(([agent, directories]) => directories.flatMap(getPathVariants).map((path) => ({ agent, path })));
  }

  /**
   * A missing `directory` costs one freshness check and no watcher, unless its settings file is in `previousPaths`: a
   * just-deleted file's restrictions may still apply.
   */
  #hasSettings(directory: string, previousPaths: ReadonlySet<string>): boolean {
    const projectFilePath = join(directory, SETTINGS_FILE_NAME);
    if (!previousPaths.has(projectFilePath) && getFileStats(directory) === undefined) {
      this.freshnessChecks.push(() => getFileStats(directory) === undefined);
      return false;
    }
    const files = [
      this.#loadFile("local", join(directory, LOCAL_SETTINGS_FILE_NAME)),
      this.#loadFile("project", projectFilePath),
    ];
    return files.some(({ state }) => state.isPresent);
  }

  /** Highest scope first. */
  #loadProjectFiles(
    { root, sharedRoot, enclosing }: Project,
    directoryNames: readonly string[],
    home: string,
  ): LoadedFile[] {
    const loadScopeFiles = (directory: string, scope: FileScope) => {
      const name = scope === "local" ? LOCAL_SETTINGS_FILE_NAME : SETTINGS_FILE_NAME;
      return directoryNames.map((directoryName) => this.#loadFile(scope, join(directory, directoryName, name)));
    };
    const loadEnclosingFiles = (directory: string) =>
      [...loadScopeFiles(directory, "local"), ...loadScopeFiles(directory, "project")].map((file) => ({
        ...file,
        enclosingRoot: directory,
      }));
    return [
      ...this.#policy.files,
      ...[...new Set([sharedRoot, root])].flatMap((directory) => loadScopeFiles(directory, "local")),
      ...(root === home ? [] : loadScopeFiles(root, "project")),
      ...enclosing.flatMap(loadEnclosingFiles),
      ...loadScopeFiles(this.store.home, "user"),
    ];
  }
}
