// Saves updates to the local, project and user files.
// Nothing is written until every affected file is known to parse and not to be an unsafe symlink.
import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Update } from "../../protocol/decision.ts";
import { MODES } from "../../protocol/wire/modes.ts";
import { findNodesAtPath, getStringValue, parseJsonTree } from "../files/json/document.ts";
import { editJsonFile } from "../files/json/edit-file.ts";
import { FileError } from "../files/json/read.ts";
import { appendItems, removeItems, setValue } from "../files/json/text-edits.ts";
import { isWithin } from "../files/lexical-paths.ts";
import { expandPath, resolveRealPath } from "../files/paths.ts";
import { getRuleIdentity } from "../text/rule-identity.ts";
import { runTaskCooperatively, yieldToEventLoop } from "../util/scheduler.ts";
import { getFileStats } from "./freshness.ts";
import { assessGrant, type GrantValue } from "./grants.ts";
import type { LoadedFile } from "./merge.ts";
import { parseSettingsCooperatively } from "./parse.ts";
import { LOCAL_SETTINGS_FILE_NAME } from "./store.ts";
import { getTrustDirectory } from "./trust.ts";
import type { WorkspacePaths } from "./workspace-paths.ts";
import type { ResolvedSettings } from "./workspace.ts";
import { removeRuleEntries } from "./written-rules.ts";

type OnSaved = (update: Update, file: string) => void;

/** Calls `onSaved` for each update that changed a file. Rejects with a FileError. */
export async function saveUpdates(
  updates: readonly Update[],
  settings: ResolvedSettings,
  isTrusted: boolean,
  onSaved: OnSaved,
) {
  const updatesByFile = new Map<LoadedFile, Update[]>();
  for (const update of updates) {
    for (const file of selectTargetFiles(update, settings))
      updatesByFile.set(file, [...(updatesByFile.get(file) ?? []), update]);
  }
  for (const file of updatesByFile.keys()) assertWritable(file, settings, isTrusted);
  // Record first, so that no concurrent check finds the user's new rule in the file and treats it as awaiting trust.
  await recordAsSaved(updates, settings);
  for (const [file, fileUpdates] of updatesByFile) {
    for (const update of await saveToFile(file, fileUpdates, settings.workspacePaths)) onSaved(update, file.path);
  }
}

const isRemoval = ({ type }: Update) => type === "removeRules" || type === "removeDirectories";

/**
 * An addition goes to the first settings directory; a removal goes to every file of its scope that contains the item.
 */
function selectTargetFiles(update: Update, { files, saveFiles, workspacePaths }: ResolvedSettings): LoadedFile[] {
  const inScope = files.filter((file) => file.scope === update.destination && file.enclosingRoot === undefined);
  if ("rules" in update && update.file !== undefined) {
    const namedFile = inScope.find(({ path }) => path === update.file);
    if (!namedFile) throw new FileError(update.file, `is not a ${update.destination} settings file of this session`);
    return [namedFile];
  }
  if (isRemoval(update))
    return inScope.filter((file) => file.state.isPresent && mayContainItems(file, update, workspacePaths));
  if (inScope.length === 0) throw new FileError(saveFiles.project, "holds the user's settings: home is not a project");
  return inScope.slice(0, 1);
}

/** A file with warnings may contain an invalid rule, which is not loaded but can be removed. */
function mayContainItems({ state }: LoadedFile, update: Update, workspacePaths: WorkspacePaths): boolean {
  if (update.type === "setMode" || state.loadError || state.content.warnings.length > 0) return true;
  const { items, getIdentity } = getUpdateList(update, workspacePaths);
  const removedIdentities = new Set(items.map(getIdentity));
  const { rules, directories } = state.content;
  const existingItems = "rules" in update ? rules.map(({ text }) => text) : directories.map(({ value }) => value);
  return existingItems.some((item) => removedIdentities.has(getIdentity(item)));
}

export function assertWritable(
  { path, scope, state }: LoadedFile,
  settings: ResolvedSettings,
  isTrusted: boolean,
): void {
  const { loadError } = state;
  if (loadError) throw new FileError(path, `${loadError.problem}; nothing is saved until it is fixed`, loadError.line);
  if (scope === "user") return;
  const root = dirname(dirname(path));
  if (getFileStats(root) === undefined) throw new FileError(path, "cannot be saved: the project's directory is gone");

  // A cloned repository can contain symlinks that redirect the write to an arbitrary file.
  const target = resolveRealPath(path);
  if (target === path) return;
  const globalFiles = settings.files.filter((file) => file.scope === "user" || file.scope === "policy");
  if (
    globalFiles.some((file) => resolveRealPath(file.path) === target) ||
    isWithin(target, resolveRealPath(getTrustDirectory(settings.workspacePaths.home)))
  ) {
    throw new FileError(path, `is a symlink to ${target}, which governs more than this project; nothing is saved`);
  }
  if (!isTrusted && !(isWithin(target, root) && basename(target) === basename(path))) {
    throw new FileError(path, `is a symlink to ${target}; run \`permd trust\` if that is where you want to save`);
  }
}

/** Records the grants in the trust record, so that they apply immediately, even if the project is not trusted. */
async function recordAsSaved(updates: readonly Update[], settings: ResolvedSettings): Promise<void> {
  const changes = updates
    .filter(({ destination }) => destination !== "user")
    .flatMap((update) =>
      listAffectedGrants(update, settings).map((grant) => ({
        update,
        key: assessGrant(grant, settings.workspacePaths).key,
      })),
    );
  const { saved } = settings.trust.getRecord();
  if (changes.every(({ update, key }) => saved.has(key) !== isRemoval(update))) return;
  await settings.trust.updateRecord((record) => {
    const keys = new Set(record.saved);
    for (const { update, key } of changes) {
      // Revoke previously saved modes, so that the project's files cannot restore them.
      if (update.type === "setMode")
        for (const value of MODES) keys.delete(assessGrant({ kind: "mode", value }, settings.workspacePaths).key);
      if (isRemoval(update)) keys.delete(key);
      else keys.add(key);
    }
    return { saved: keys };
  });
}

/**
 * Includes existing entries that are equivalent to the items of `update`, because saving keeps the existing entry and
 * adds no duplicate.
 */
function listAffectedGrants(update: Update, { grants, workspacePaths }: ResolvedSettings): GrantValue[] {
  if (update.type === "setMode") return [{ kind: "mode", value: update.mode }];
  if ("rules" in update && update.behavior !== "allow") return [];
  const kind = "rules" in update ? "rule" : "directory";
  const { items, getIdentity } = getUpdateList(update, workspacePaths);
  const updatedIdentities = new Set(items.map(getIdentity));
  const existingGrants = grants.filter((grant) => grant.kind === kind);
  const isUpdated = ({ value }: GrantValue) => updatedIdentities.has(getIdentity(value));
  const inScope = existingGrants.filter((grant) => grant.source.scope === update.destination && isUpdated(grant));
  const existsInOtherScope = existingGrants.some(
    (grant) => grant.source.scope !== update.destination && isUpdated(grant),
  );
  const keepsDuplicate = "rules" in update && update.line !== undefined && inScope.length > items.length;
  return isRemoval(update) && (existsInOtherScope || keepsDuplicate)
    ? []
    : [...items.map((value) => ({ kind, value }) as const), ...inScope];
}

async function saveToFile(
  file: LoadedFile,
  updates: readonly Update[],
  workspacePaths: WorkspacePaths,
): Promise<Update[]> {
  let effectiveUpdates: Update[] = [];
  await editSettings(file, (before) => {
    effectiveUpdates = [];
    return updates.reduce((text, update) => {
      const changed = applyUpdate(text, update, workspacePaths);
      if (changed !== text) effectiveUpdates.push(update);
      return changed;
    }, before);
  });
  return effectiveUpdates;
}

/** `file` must have passed `assertWritable`. This does not mark any grant in `after` as accepted. */
export function replaceSettings(file: LoadedFile, before: string, after: string): Promise<void> {
  return editSettings(file, (currentText) => {
    if (currentText !== before) throw new FileError(file.path, "was modified concurrently; try again");
    return after;
  });
}

async function editSettings({ path, scope }: LoadedFile, transform: (text: string) => string): Promise<void> {
  await editJsonFile(path, async (before) => {
    const after = transform(before);
    await yieldToEventLoop();
    // Throws if the result would not load, for example if it exceeds the rule limits.
    await runTaskCooperatively(parseSettingsCooperatively(path, scope, after));
    return after;
  });
  if (scope === "local") await addToGitignore(dirname(path));
}

/** Returns the key path and items of `update`, and the function by which items are compared. */
function getUpdateList(update: Exclude<Update, { type: "setMode" }>, workspacePaths: WorkspacePaths) {
  if ("rules" in update) {
    return { path: ["permissions", update.behavior], items: update.rules, getIdentity: getRuleIdentity };
  }
  const getIdentity = (directory: string) => resolveRealPath(expandPath(directory, workspacePaths));
  return { path: ["permissions", "additionalDirectories"], items: update.directories, getIdentity };
}

function applyUpdate(text: string, update: Update, workspacePaths: WorkspacePaths): string {
  if (update.type === "setMode") return setValue(text, ["permissions", "defaultMode"], update.mode);
  const { path, items, getIdentity } = getUpdateList(update, workspacePaths);
  if (update.type === "removeRules" && update.line !== undefined)
    return removeRuleEntries(text, path, items, update.line);
  const itemsByIdentity = new Map(items.map((item) => [getIdentity(item), item]));
  if (isRemoval(update)) {
    return removeItems(
      text,
      path,
      (item) => item.type === "string" && itemsByIdentity.has(getIdentity(String(item.value))),
    );
  }
  for (const item of findNodesAtPath(parseJsonTree(text), path).flatMap((list) => list.children ?? [])) {
    const existingItem = getStringValue(item);
    if (existingItem !== undefined) itemsByIdentity.delete(getIdentity(existingItem));
  }
  return appendItems(text, path, [...itemsByIdentity.values()]);
}

/**
 * Lists the local settings file in a `.gitignore` in `directory`, which also works for a repository created later. A
 * new `.gitignore` ignores itself.
 */
async function addToGitignore(directory: string): Promise<void> {
  const { O_RDWR, O_CREAT, O_APPEND, O_NOFOLLOW, O_NONBLOCK } = constants;
  try {
    const handle = await open(join(directory, ".gitignore"), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
    try {
      const text = await handle.readFile("utf8");
      if (text.split("\n").some((line) => line.trim().replace(/^\/|\*$/g, "") === LOCAL_SETTINGS_FILE_NAME)) return;
      const prefix = text === "" ? "/.gitignore\n" : text.endsWith("\n") ? "" : "\n";
      await handle.appendFile(`${prefix}/${LOCAL_SETTINGS_FILE_NAME}*\n`);
    } finally {
      await handle.close();
    }
  } catch {
    // The settings are already saved. Their directory may be read-only if the file is a symlink.
  }
}
