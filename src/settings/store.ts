import { join } from "node:path";
import { PERMD_DIRECTORY_NAME } from "../files/permd-directory.ts";
import type { StateDatabase } from "../files/state-database.ts";
import type { FileScope, GlobalSettings } from "./content.ts";
import { LastValidTexts } from "./last-valid-texts.ts";
import { PolicyLoader, type PolicySources } from "./policy-loader.ts";
import { RefCountedPool } from "./pool.ts";
import { MISSING_FILE_STATE, type OnReload, SettingsFile } from "./settings-file.ts";

/** Files that no session uses keep their last valid content, without a watcher, for reuse by short-lived sessions. */
const MAX_IDLE_FILES = 32;

export const SETTINGS_FILE_NAME = "settings.json";
export const LOCAL_SETTINGS_FILE_NAME = "settings.local.json";

const createFileKey = (scope: FileScope, path: string) => `${scope}:${path}`;

/** Every settings file that the daemon reads, each loaded and watched once. */
export class SettingsStore {
  readonly #files = new RefCountedPool<SettingsFile>(MAX_IDLE_FILES, (file) => file.unwatch());
  /** The policy and the user file are never unloaded. */
  readonly policyLoader: PolicyLoader;
  readonly userFile: SettingsFile;
  readonly #lastValidTexts: LastValidTexts | undefined;
  readonly home: string;
  private readonly onReload: OnReload;

  constructor(home: string, policySources: PolicySources, onReload: OnReload, database?: StateDatabase) {
    this.#lastValidTexts = database && new LastValidTexts(database);
    this.home = home;
    this.onReload = onReload;
    this.policyLoader = new PolicyLoader(policySources, this);
    this.userFile = this.acquireFile("user", join(home, PERMD_DIRECTORY_NAME, SETTINGS_FILE_NAME));
  }

  acquireFile(scope: FileScope, path: string): SettingsFile {
    const file = this.#files.acquire(
      createFileKey(scope, path),
      () => new SettingsFile(path, scope, this.onReload, this.#lastValidTexts),
    );
    file.watch();
    return file;
  }

  releaseFile({ scope, path }: SettingsFile): void {
    this.#files.release(createFileKey(scope, path));
  }

  reportNewFile(file: SettingsFile): void {
    this.onReload(file, MISSING_FILE_STATE, file.getState());
  }

  getGlobalSettings(): GlobalSettings {
    return this.policyLoader
      .getPolicy()
      .files.reduceRight(
        (lowerScopeSettings, { state }) => ({ ...lowerScopeSettings, ...state.content.global }),
        this.userFile.getState().content.global,
      );
  }

  dispose(): void {
    this.policyLoader.dispose();
    this.releaseFile(this.userFile);
  }
}
