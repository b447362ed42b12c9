// The parsed content of one settings file.
import type { Mode, Source } from "../../protocol/decision.ts";
import type { Warning } from "../../protocol/sessions.ts";
import type { Settings } from "../../protocol/settings.ts";
import type { FileError } from "../files/json/read.ts";
import type { RuleEntry } from "../rules/matcher.ts";
import { selectStricterMode } from "./modes.ts";

/** The maximum number of additional directories in one file or one session. */
export const MAX_DIRECTORIES = 1000;

export type FileScope = "policy" | "local" | "project" | "user";
export type ListsByName = Readonly<Record<string, readonly string[]>>;

/** The keys that only user and policy settings may set. */
export type GlobalSettings = Omit<Settings, "permissions" | "enforcement">;

export interface Sourced<T> {
  value: T;
  source: Source;
}

export interface ParsedSettings {
  rules: RuleEntry[];
  directories: Sourced<string>[];
  defaultMode?: Sourced<Mode> | undefined;
  disabledModes: Mode[];
  managedRulesOnly: boolean;
  toolAllowlists: string[][];
  pluginAllowlists: ListsByName[];
  mcpServerAllowlists: ListsByName[];
  global: GlobalSettings;
  warnings: Warning[];
  /** Policy only: the file has `"enforcement": "audit"`. */
  isAuditOnly?: boolean;
  /** Policy only: the error for the first unknown key or invalid value that may have been meant as a restriction. */
  misspelling?: FileError;
}

export function createEmptySettings(): ParsedSettings {
  return {
    rules: [],
    directories: [],
    disabledModes: [],
    managedRulesOnly: false,
    toolAllowlists: [],
    pluginAllowlists: [],
    mcpServerAllowlists: [],
    global: {},
    warnings: [],
  };
}

export function removeGrants(content: ParsedSettings): ParsedSettings {
  const { rules, defaultMode, global } = content;
  const { settingsDirs, userSettingsFiles, agentFolders, sandbox } = global;
  return {
    ...content,
    rules: rules.filter((rule) => rule.behavior !== "allow"),
    directories: [],
    defaultMode: defaultMode && { ...defaultMode, value: selectStricterMode(defaultMode.value, "default") },
    global: {
      ...(settingsDirs && { settingsDirs }),
      ...(userSettingsFiles && { userSettingsFiles }),
      ...(agentFolders && { agentFolders }),
      ...(sandbox?.enabled && { sandbox: { enabled: true } }),
    },
  };
}
