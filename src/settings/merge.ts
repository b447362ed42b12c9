// Merges the settings files of a session. Restrictions apply from every file. A project's grants (allow rules,
// directories and permissive modes) apply only after the user accepts them.
import type { Mode, Source } from "../../protocol/decision.ts";
import type { Grant, Warning } from "../../protocol/sessions.ts";
import type { BrokenSettings } from "../policy/snapshot.ts";
import type { RuleEntry } from "../rules/matcher.ts";
import type { FileScope, ListsByName, ParsedSettings } from "./content.ts";
import { selectStricterMode } from "./modes.ts";
import { type FileState, getFileWarnings } from "./settings-file.ts";

export interface LoadedFile {
  path: string;
  scope: FileScope;
  state: FileState;
  /** Set for a file of an enclosing project, from which only restrictions apply. */
  enclosingRoot?: string | undefined;
}

export interface RuleGroup {
  entries: readonly RuleEntry[];
  isAwaitingTrust: boolean;
  /** The anchor of `/` path rules, if it is not the session's project root. */
  projectRoot?: string | undefined;
}

export interface MergedSettings {
  /** Highest scope first. */
  ruleGroups: RuleGroup[];
  /** The additional directories. `written` is the path as the settings file has it, before `~` is expanded. */
  directories: { written: string; source: Source }[];
  defaultMode: Mode;
  disabledModes: Mode[];
  managedRulesOnly: boolean;
  toolAllowlists: string[][];
  pluginAllowlists: ListsByName[];
  mcpServerAllowlists: ListsByName[];
  /** All grants in the project's files. `pendingGrants` is the subset that is not accepted. */
  grants: Grant[];
  pendingGrants: Grant[];
  /** The default mode that would apply if the project were trusted. */
  pendingMode: Mode | undefined;
  broken: BrokenSettings[];
  warnings: Warning[];
}

/** `files` is ordered from the highest scope to the lowest. */
export function mergeFiles(files: readonly LoadedFile[], isAccepted: (grant: Grant) => boolean): MergedSettings {
  const grants: Grant[] = [];
  const pendingGrants: Grant[] = [];
  const recordAndCheckGrant = (grant: Grant) => {
    if (grant.source.scope !== "project" && grant.source.scope !== "local") return true;
    grants.push(grant);
    if (isAccepted(grant)) return true;
    pendingGrants.push(grant);
    return false;
  };
  const directContents = files.filter((file) => file.enclosingRoot === undefined).map((file) => file.state.content);
  const allContents = files.map((file) => file.state.content);
  const distinctFiles = [...new Map(files.map((file) => [file.path, file])).values()];
  return {
    ruleGroups: files.flatMap((file) => createRuleGroups(file, recordAndCheckGrant)),
    directories: directContents
      .flatMap((content) => content.directories)
      .filter(({ value, source }) => recordAndCheckGrant({ kind: "directory", value, source }))
      .map(({ value, source }) => ({ written: value, source })),
    ...resolveDefaultMode(directContents, recordAndCheckGrant),
    disabledModes: allContents.flatMap((content) => content.disabledModes),
    managedRulesOnly: directContents.some((content) => content.managedRulesOnly),
    toolAllowlists: allContents.flatMap((content) => content.toolAllowlists),
    pluginAllowlists: allContents.flatMap((content) => content.pluginAllowlists),
    mcpServerAllowlists: allContents.flatMap((content) => content.mcpServerAllowlists),
    grants,
    pendingGrants,
    broken: files
      .filter(({ state }) => state.isBroken)
      .map(({ path, scope, state }) => ({
        file: path,
        line: state.loadError?.line ?? 1,
        isPolicy: scope === "policy",
        cause: state.loadError?.message,
      })),
    warnings: distinctFiles.flatMap(({ state }) => getFileWarnings(state)),
  };
}

function createRuleGroups(
  { state, enclosingRoot }: LoadedFile,
  recordAndCheckGrant: (grant: Grant) => boolean,
): RuleGroup[] {
  const { rules } = state.content;
  const activeRules: RuleEntry[] = [];
  const pendingRules: RuleEntry[] = [];
  for (const rule of rules) {
    if (rule.behavior !== "allow") activeRules.push(rule);
    else if (enclosingRoot !== undefined) continue;
    else
      (recordAndCheckGrant({ kind: "rule", value: rule.text, source: rule.source }) ? activeRules : pendingRules).push(
        rule,
      );
  }
  // Reuse the file's `rules` array if nothing was filtered out, so that all sessions share one index of it.
  const createGroup = (entries: RuleEntry[], isAwaitingTrust: boolean) => ({
    entries: entries.length === rules.length ? rules : entries,
    isAwaitingTrust,
    projectRoot: enclosingRoot,
  });
  return [createGroup(activeRules, false), createGroup(pendingRules, true)].filter(({ entries }) => entries.length > 0);
}

/** A mode is a grant only if it is less strict than the result of the lower scopes, as `default` is over `plan`. */
function resolveDefaultMode(contents: readonly ParsedSettings[], recordAndCheckGrant: (grant: Grant) => boolean) {
  let defaultMode: Mode = "default";
  let pendingMode: Mode | undefined;
  for (const { value, source } of contents.flatMap((content) => content.defaultMode ?? []).reverse()) {
    const isApplied: boolean =
      selectStricterMode(value, defaultMode) === value || recordAndCheckGrant({ kind: "mode", value, source });
    if (isApplied) defaultMode = value;
    pendingMode = isApplied ? undefined : value;
  }
  return { defaultMode, pendingMode };
}
