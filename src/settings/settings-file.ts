// Tracks one settings file. Its restrictions are dropped only when the removal is clearly intentional:
// - Invalid or unreadable: the last valid content applies; if there is none, the file is broken.
// - Emptied: the last valid content applies; after `EDITOR_SAVE_GRACE_MS`, only its restrictions.
// - Deleted or fully commented out: its restrictions apply for `EDITOR_SAVE_GRACE_MS`.
// A file that is invalid or empty when first loaded gets the restrictions of its last valid text in the database.
import type { Warning } from "../../protocol/sessions.ts";
import { EDITOR_SAVE_GRACE_MS } from "../files/json/edit-file.ts";
import { FileError, toFileError } from "../files/json/read.ts";
import { listSelfAndAncestors, resolveRealPath } from "../files/paths.ts";
import { maskSecrets } from "../programs/secrets.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { createEmptySettings, type FileScope, type ParsedSettings, removeGrants } from "./content.ts";
import { deferUntilParsed, runWithDeferredParsing, takeParsedSettings } from "./deferred-parsing.ts";
import { CachedTextFile, getFileStats } from "./freshness.ts";
import type { LastValidTexts } from "./last-valid-texts.ts";
import { parseSettings } from "./parse.ts";
import { watchFile } from "./watch.ts";

export interface FileState {
  content: ParsedSettings;
  /** The file exists, or was deleted within the grace period. */
  isPresent: boolean;
  /** The error that explains why `content` differs from the file's current text. */
  loadError?: FileError;
  /** `loadError` is set and there is no earlier valid content. */
  isBroken?: boolean;
}

export type OnReload = (file: SettingsFile, before: FileState, after: FileState) => void;

export const MAX_REPORTED_RULES = 100;
export const MAX_REPORTED_CHARACTERS = 50_000;

const toSentence = (text: string) => (text.endsWith("?") ? text : `${text}.`);

const EMPTY_SETTINGS = createEmptySettings();
export const MISSING_FILE_STATE: FileState = { content: EMPTY_SETTINGS, isPresent: false };
const EMPTY_FILE_STATE: FileState = { content: EMPTY_SETTINGS, isPresent: true };

export class SettingsFile {
  readonly #cachedFile: CachedTextFile;
  readonly #lastValidTexts: LastValidTexts | undefined;
  #text: string | FileError | undefined;
  #state: FileState;
  #lastValidText: string | undefined;
  #lastValidContent: ParsedSettings | undefined;
  /** Set while the state is valid only until the editor save grace period ends. */
  #gracePeriod: { endsAt: number; timer: NodeJS.Timeout } | undefined;
  #stopWatching: (() => void) | undefined;
  readonly path: string;
  readonly scope: FileScope;
  private readonly onReload: OnReload;

  constructor(path: string, scope: FileScope, onReload: OnReload, lastValidTexts: LastValidTexts | undefined) {
    this.#lastValidTexts = lastValidTexts;
    this.path = path;
    this.scope = scope;
    this.onReload = onReload;
    this.#cachedFile = new CachedTextFile(path);
    this.#text = this.#cachedFile.getText();
    deferUntilParsed(this, this.#text);
    this.#state = this.#loadState(false);
  }

  /** Returns the same object until the state changes. */
  getState(): FileState {
    const text = this.#cachedFile.getText();
    const hasTextChanged = text !== this.#text;
    if (!hasTextChanged && (!this.#gracePeriod || performance.now() < this.#gracePeriod.endsAt)) return this.#state;
    deferUntilParsed(this, text);
    clearTimeout(this.#gracePeriod?.timer);
    this.#gracePeriod = undefined;
    this.#text = text;
    const before = this.#state;
    this.#state = this.#loadState(hasTextChanged);
    if (this.#state !== before) this.onReload(this, before, this.#state);
    return this.#state;
  }

  /** The text that the state was last loaded from. */
  get effectiveText(): string | undefined {
    return this.#state.loadError || this.#text instanceof FileError ? this.#lastValidText : this.#text;
  }

  watch(): void {
    this.#stopWatching ??= watchFile(this.path, () => void runWithDeferredParsing(() => this.getState()));
  }

  unwatch(): void {
    this.#stopWatching?.();
    this.#stopWatching = undefined;
  }

  #loadState(hasTextChanged: boolean): FileState {
    const text = this.#text;
    try {
      if (text instanceof FileError) throw text;
      const content = text === undefined ? undefined : takeParsedSettings(this, text);
      if (!content) return this.#resolveEmptyState(text, hasTextChanged);
      this.#lastValidContent = content;
      this.#lastValidText = text;
      this.#lastValidTexts?.setText(this.path, text);
      return { content, isPresent: true };
    } catch (error) {
      const loadError = toFileError(error, this.path, "read");
      return {
        content: this.#lastValidContent ?? this.#loadStoredRestrictions() ?? EMPTY_SETTINGS,
        isPresent: true,
        loadError,
        isBroken: !this.#lastValidContent,
      };
    }
  }

  #resolveEmptyState(text: string | undefined, hasTextChanged: boolean): FileState {
    const finalState = text === undefined ? MISSING_FILE_STATE : EMPTY_FILE_STATE;
    const isEmptied = text?.trim() === "";
    if (isEmptied) this.#lastValidContent ??= this.#loadStoredRestrictions();
    const mayBeSaving = this.#lastValidContent && hasTextChanged && this.#startGracePeriod();
    if (this.#lastValidContent && isEmptied) {
      if (!mayBeSaving) this.#lastValidContent = removeGrants(this.#lastValidContent);
      const loadError = new FileError(this.path, "is empty (to clear its rules, delete it or write {} in it)");
      return { content: this.#lastValidContent, isPresent: true, loadError };
    }
    if (this.#lastValidContent && mayBeSaving)
      return { content: removeGrants(this.#lastValidContent), isPresent: true };
    this.#lastValidContent = undefined;
    this.#lastValidTexts?.setText(this.path, undefined);
    return finalState;
  }

  #loadStoredRestrictions(): ParsedSettings | undefined {
    const text = this.#lastValidTexts?.getText(this.path);
    const content = text === undefined ? undefined : tryOrUndefined(() => parseSettings(this.path, this.scope, text));
    return content && { ...removeGrants(content), warnings: [] };
  }

  /**
   * Returns false if the ctime of the file or its nearest existing ancestor shows that the grace period has already
   * elapsed.
   */
  #startGracePeriod(): boolean {
    const nearestStats = listSelfAndAncestors(resolveRealPath(this.path))
      .map(getFileStats)
      .find((stats) => typeof stats === "object");
    const ageMs = Math.max(0, Date.now() - (nearestStats?.ctimeMs ?? Date.now()));
    const remainingMs = EDITOR_SAVE_GRACE_MS - ageMs;
    if (remainingMs <= 0) return false;
    this.#gracePeriod = {
      endsAt: performance.now() + remainingMs,
      timer: setTimeout(() => this.getState(), remainingMs + 10).unref(),
    };
    return true;
  }
}

export function getFileWarnings({ content, loadError, isBroken }: FileState): Warning[] {
  if (!loadError) return content.warnings;
  const failure = `${content.isAuditOnly ? "If enforced, it would deny every call" : "No call is approved"} until it is fixed.`;
  const consequence = isBroken ? failure : "Its last good rules stay in force.";
  const message = `${toSentence(loadError.message)} ${consequence}`;
  return [{ code: "broken-file", message, file: loadError.file, line: loadError.line ?? 1 }, ...content.warnings];
}

export function describeReload(before: FileState, after: FileState) {
  const subtractRules = (state: FileState, other: FileState) => {
    const otherRules = { allow: new Set<string>(), ask: new Set<string>(), deny: new Set<string>() };
    for (const { behavior, text } of other.content.rules) otherRules[behavior].add(text);
    let characterCount = 0;
    return state.content.rules
      .values()
      .filter(({ behavior, text }) => !otherRules[behavior].has(text))
      .take(MAX_REPORTED_RULES)
      .filter(({ text }) => (characterCount += text.length) <= MAX_REPORTED_CHARACTERS)
      .map(({ behavior, text }) => ({ behavior, rule: maskSecrets(text) }))
      .toArray();
  };
  return {
    added: subtractRules(after, before),
    removed: subtractRules(before, after),
    warnings: getFileWarnings(after),
  };
}
