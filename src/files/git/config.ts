// Parses git config files, to the extent needed to determine what git may execute or print.
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { FileSystem } from "../file-system.ts";
import { getDirname } from "../lexical-paths.ts";

export const MAX_INCLUDE_DEPTH = 5;
/** The total for one file and all the files that it includes. */
export const MAX_CONFIG_LINES = 15_000;
/** The cost of opening one included file, counted against `MAX_CONFIG_LINES`. */
const LINES_PER_INCLUDE = 100;
/** Must match a part of every key that `findProgramKey` checks, because other files are not parsed. */
const PROGRAM_KEYWORDS =
  /fsmonitor|hookspath|pager|filter|diff|gpg|command|askpass|helper|driver|uploadpack|vcs|protocol|proxy|include|promisor|partialclone|worktree/i;

export type GitSetting = readonly [key: string, value: string];
/** The key of a placeholder setting for a config that cannot be read or parsed. It appears in reasons. */
export const UNREADABLE = "a part that cannot be read";
const SECTION = /^\s*\[([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\]/;

const MAX_CACHED_FILES = 64;
const MAX_CACHED_TEXT_LENGTH = 1 << 16;

/** One config file and its lazily parsed settings, without following includes. */
class GitConfigFile {
  readonly mayNameProgram: boolean;
  readonly mayHaveWorktreeConfig: boolean;
  #parsed: { lines: number; settings: GitSetting[] | undefined } | undefined;
  readonly text: string;

  constructor(text: string) {
    this.text = text;
    this.mayNameProgram = PROGRAM_KEYWORDS.test(text);
    this.mayHaveWorktreeConfig = /worktreeconfig/i.test(text);
  }

  get parsed() {
    if (this.#parsed) return this.#parsed;
    const lines = this.text.split("\n", MAX_CONFIG_LINES + 1);
    this.#parsed = {
      lines: lines.length,
      settings: lines.length > MAX_CONFIG_LINES ? undefined : parseConfigLines(lines),
    };
    return this.#parsed;
  }
}

const configCache = new BoundedCache<string, GitConfigFile>(MAX_CACHED_FILES);

/** Undefined if there is no such file, null if it cannot be read. */
function readConfigFile(fileSystem: FileSystem, file: string): GitConfigFile | undefined | null {
  const text = fileSystem.readText(file);
  if (typeof text !== "string") return text;
  const cachedConfig = configCache.get(file);
  if (cachedConfig?.text === text) return cachedConfig;
  const config = new GitConfigFile(text);
  if (text.length <= MAX_CACHED_TEXT_LENGTH) configCache.set(file, config);
  return config;
}

function parseConfigLines(lines: readonly string[]): GitSetting[] | undefined {
  const settings: GitSetting[] = [];
  let section = "";
  for (let line of lines) {
    for (let header = SECTION.exec(line); header; header = SECTION.exec(line)) {
      section = header[2] === undefined ? `${header[1]}` : `${header[1]}.${header[2]}`;
      line = line.slice(header[0].length);
    }
    line = line.trim();
    if (line === "" || /^[#;]/.test(line)) continue;
    const [, name, value = ""] = /^([\w-]+)\s*(?:=\s*(.*)|[#;].*)?$/s.exec(line) ?? [];
    // Reject line continuations: a continued line could be misread as a section header, hiding the keys after it.
    if (name === undefined || line.endsWith("\\")) return undefined;
    settings.push([`${section}.${name}`.toLowerCase(), value]);
  }
  return settings;
}

/** Returns the last value of `key`, without its quotes. */
export function findSetting(settings: readonly GitSetting[], key: string): string | undefined {
  const lowercaseKey = key.toLowerCase();
  return settings.findLast(([name]) => name === lowercaseKey)?.[1].replace(/^"(.*)"$/, "$1");
}

export function mayHaveWorktreeConfig(fileSystem: FileSystem, file: string): boolean {
  return readConfigFile(fileSystem, file)?.mayHaveWorktreeConfig === true;
}

/** Returns the settings of `files` and their includes. `skipsInertFiles` omits the files that cannot name a program. */
export function readGitSettings(
  fileSystem: FileSystem,
  files: readonly string[],
  home: string,
  { skipsInertFiles = false } = {},
): GitSetting[] {
  let allSettings: GitSetting[] = [];
  for (const file of files) {
    if (skipsInertFiles && readConfigFile(fileSystem, file)?.mayNameProgram === false) continue;
    allSettings = allSettings.concat(
      readSettingsWithIncludes(fileSystem, file, home, 0, { lines: MAX_CONFIG_LINES }) ?? [[UNREADABLE, ""]],
    );
  }
  return allSettings;
}

/** Undefined if any part cannot be read. */
function readSettingsWithIncludes(
  fileSystem: FileSystem,
  file: string,
  home: string,
  depth: number,
  budget: { lines: number },
): GitSetting[] | undefined {
  const config = readConfigFile(fileSystem, file);
  if (config === null || depth > MAX_INCLUDE_DEPTH) return undefined;
  if (!config) return [];
  const { lines, settings } = config.parsed;
  budget.lines -= lines;
  if (budget.lines < 0 || !settings) return undefined;
  const allSettings: GitSetting[] = [];
  for (const setting of settings) {
    allSettings.push(setting);
    const [key, value] = setting;
    if (!key.startsWith("include") || !/^include(?:if\..*)?\.path$/.test(key)) continue;
    budget.lines -= LINES_PER_INCLUDE;
    if (budget.lines < 0 || /["\\#;%]|^~[^/]/.test(value)) return undefined;
    const path = value.replace(/^~/, () => home);
    const includedSettings = readSettingsWithIncludes(
      fileSystem,
      fileSystem.resolveRealPath(path, getDirname(file)),
      home,
      depth + 1,
      budget,
    );
    if (!includedSettings) return undefined;
    allSettings.push(...includedSettings);
  }
  return allSettings;
}
