import type { Decision, Update } from "../../../protocol/decision.ts";
import type { Change, CreateSessionParams, HostMode, Warning } from "../../../protocol/sessions.ts";
import type { FileError } from "../../files/json/read.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { saveUpdates } from "../../settings/save.ts";
import type { Workspace } from "../../settings/workspace.ts";
import { isLargeRuleList } from "../../settings/rules.ts";
import { yieldToEventLoop } from "../../util/scheduler.ts";
import { toValidatedUpdates } from "./decision.ts";
import { SessionError, throwSaveError } from "./errors.ts";
import {
  applyHostMode,
  canHostFollow,
  formatUnfollowedModeMessage,
  getRestrictiveDefaultMode,
  isStricterMode,
} from "./host-mode.ts";
import { applySessionUpdate, type SessionOverrides } from "./overrides.ts";
import { parseRepeatableParams, validateRepeatedParams } from "./params.ts";
import { type ResolvedSession, resolveSession } from "./resolve.ts";
import { applyRole } from "./role.ts";
import type { SessionState } from "./state.ts";

export interface SessionDependencies {
  workspace: Workspace;
  parent: Session | undefined;
  permdPaths: readonly string[];
  emit: (change: Change) => void;
  /** Writes the session to the database, if it is persistent. Returns the error if the write fails. */
  store: (session: Session) => FileError | undefined;
}

export class Session {
  readonly id: string;
  readonly createdAt: number;
  readonly key: string | undefined;
  readonly agent: string | undefined;
  readonly workspace: Workspace;
  readonly parent: Session | undefined;
  /**
   * The `cwd` of the latest createSession call with this key, and its project root. Undefined if it is the session's
   * cwd.
   */
  #lastRequestedLocation: { cwd: string; root: string } | undefined;
  readonly #dependencies: SessionDependencies;
  #state: SessionState;
  #resolved: ResolvedSession | undefined;
  #storeError: FileError | undefined;
  #pendingSaveCount = 0;

  constructor(state: SessionState, dependencies: SessionDependencies) {
    this.id = state.id;
    this.createdAt = state.createdAt;
    this.key = state.key;
    this.agent = state.agent ?? dependencies.parent?.agent;
    this.workspace = dependencies.workspace;
    this.parent = dependencies.parent;
    this.#dependencies = dependencies;
    this.#state = state;
  }

  get state(): SessionState {
    return this.#state;
  }

  /** False while the stored state is out of date, or a decision is being applied. */
  get isEvictable(): boolean {
    return !this.#storeError && this.#pendingSaveCount === 0;
  }

  get warnings(): readonly Warning[] {
    const [location, root] = [this.#lastRequestedLocation, this.workspace.cachedProjectRoot];
    const warnings = [...this.#state.warnings];
    if (location && location.root !== root) {
      const message = `This key's session stays in ${root}. The settings of ${location.root} do not apply to it.`;
      warnings.push({ code: "key-reused", message });
    }
    if (this.#storeError) {
      const message = `${this.#storeError.message}. This session's rules and mode end when the daemon stops.`;
      warnings.push({ code: "broken-file", message, file: this.#storeError.file });
    }
    return warnings;
  }

  /** Whether this session is `ancestor`, or one of its subagents at any depth. */
  isSelfOrDescendantOf(ancestor: Session): boolean {
    return this === ancestor || this.parent?.isSelfOrDescendantOf(ancestor) === true;
  }

  /** Checks the settings files for changes, and returns the same object until something changes. */
  getSnapshot(): Snapshot {
    return this.resolveState().snapshot;
  }

  resolveState(): ResolvedSession {
    const resolved = this.#resolveOwnState();
    return this.#state.config.role ? applyRole(resolved, this.#state.config.role) : resolved;
  }

  #resolveOwnState(): ResolvedSession {
    const parent = this.parent?.resolveState();
    const settings =
      parent && this.parent?.workspace === this.workspace ? parent.settings : this.workspace.getSettings();
    const cached = this.#resolved;
    const { config, overrides } = this.#state;
    if (cached?.settings === settings && cached.overrides === overrides && cached.parent === parent) return cached;
    const { permdPaths } = this.#dependencies;
    this.#resolved = resolveSession({ ...config, permdPaths }, overrides, settings, parent);
    // A change of `defaultMode` applies to a running session only if the new mode is stricter.
    const defaultModeLimit = this.#resolved.defaultMode;
    if (defaultModeLimit !== config.defaultModeLimit) {
      this.#state = { ...this.#state, config: { ...config, defaultModeLimit } };
      if (cached) this.storeState();
    }
    return this.#resolved;
  }

  /**
   * Applies a decision's changes of rules, mode and directories, and resolves to the updates that had an effect.
   * Files are saved first, so a failed save leaves the session unchanged. Rejects with a SessionError.
   * If `isPromptAnswer`, the host switches the agent's own mode to the one that the decision sets.
   */
  async applyDecision(decision: Decision, { isPromptAnswer = false } = {}): Promise<Update[]> {
    const resolved = this.resolveState();
    // A session that only adds restrictions to its parent has no state of its own.
    if (this.parent && resolved !== this.#resolved) return this.parent.applyDecision(decision, { isPromptAnswer });
    const { settings, overrides } = resolved;
    const updates = toValidatedUpdates(decision, resolved);
    if (updates.some((update) => "rules" in update && isLargeRuleList(update.rules))) await yieldToEventLoop();
    const sessionUpdates = updates.filter(({ destination }) => destination === "session");
    const fileUpdates = updates.filter(({ destination }) => destination !== "session");
    const mode = sessionUpdates.findLast((update) => update.type === "setMode")?.mode;
    const { host } = overrides;
    if (host && mode && !isPromptAnswer && !canHostFollow(host, mode))
      throw new SessionError("forbidden", formatUnfollowedModeMessage(mode, host.mode));
    const savedUpdates: Update[] = [];
    if (fileUpdates.length > 0) {
      // Dry run: throws before any file is written if the updates would exceed the session's limits.
      sessionUpdates.reduce((next, update) => applySessionUpdate(next, update, settings.workspacePaths), overrides);
      this.#pendingSaveCount++;
      await saveUpdates(fileUpdates, settings, this.isTrusted(resolved), (update, file) => {
        savedUpdates.push(update);
        this.#dependencies.emit({ type: "updated", sessionId: this.id, update, file });
      })
        .catch(throwSaveError)
        .finally(() => this.#pendingSaveCount--);
    }
    // Record `mode` as the agent's own, so that the agent's next report clears it if the agent has not switched.
    const switchesHost = host && mode && isPromptAnswer && isStricterMode(host.mode, mode);
    const current = this.#state.overrides;
    const initial = switchesHost
      ? applyHostMode(current, { ...host, mode }, getRestrictiveDefaultMode(settings))
      : current;
    const effectiveUpdates = this.#applyUpdates(sessionUpdates, resolved, initial);
    if (sessionUpdates.some(isRestrictingUpdate)) this.#assertStored();
    return [...savedUpdates, ...effectiveUpdates];
  }

  /** Applies a repeated createSession call with the same key: hooks report the agent's mode with each tool call. */
  applyRepeatedParams(params: CreateSessionParams, getProjectRoot: (cwd: string) => string): void {
    const resolved = this.#resolved ?? this.resolveState();
    validateRepeatedParams(params, resolved.snapshot, this.parent?.id, this.workspace.options.isTrustedByHost);
    const { updates } = parseRepeatableParams(params);
    const { cwd, host } = params;
    if (cwd === this.#state.config.cwd) this.#lastRequestedLocation = undefined;
    else if (cwd !== this.#lastRequestedLocation?.cwd) this.#lastRequestedLocation = { cwd, root: getProjectRoot(cwd) };
    if (host) this.reportHostMode(host);
    const { overrides } = this.#state;
    const { sandbox = overrides.sandbox, planFile = overrides.planFile } = params;
    const isUnchanged = sandbox === overrides.sandbox && planFile === overrides.planFile;
    this.#applyUpdates(updates, resolved, isUnchanged ? overrides : { ...overrides, sandbox, planFile });
  }

  reportHostMode(host: HostMode): void {
    const previous = this.#state.overrides;
    const isModeUnchanged = previous.host?.mode === host.mode;
    const resolved = isModeUnchanged ? undefined : this.resolveState();
    // The first report does not count as a mode change: `defaultMode` still applies unless `initialMode` overrode it,
    // and a stricter mode that was set after creation is kept.
    const { initialMode } = this.#state;
    const defaultMode = resolved && (previous.host || initialMode) && getRestrictiveDefaultMode(resolved.settings);
    const overrides = applyHostMode(previous, host, defaultMode);
    const { mode } = previous;
    const keepsMode = !previous.host && mode && mode !== initialMode && isStricterMode(mode, host.mode);
    this.setOverrides(keepsMode && canHostFollow(host, mode) ? { ...overrides, mode } : overrides);
    const ownMode = resolved && this.resolveState().ownMode;
    if (!ownMode || ownMode === resolved.ownMode) return;
    const update = { type: "setMode", mode: ownMode, destination: "session" } as const;
    this.#dependencies.emit({ type: "updated", sessionId: this.id, update });
  }

  isTrusted({ settings }: ResolvedSession): boolean {
    return this.workspace.options.isTrustedByHost || settings.trust.getRecord().trusted;
  }

  storeState(): void {
    this.#storeError = this.#dependencies.store(this);
  }

  #assertStored(): void {
    if (this.#storeError) this.storeState();
    if (this.#storeError)
      throw new SessionError("save-failed", `${this.#storeError.message}. The change holds until the daemon stops.`);
  }

  setOverrides(overrides: SessionOverrides): void {
    if (overrides === this.#state.overrides) return;
    this.#state = { ...this.#state, overrides };
    this.storeState();
  }

  #applyUpdates(updates: readonly Update[], { settings }: ResolvedSession, initial: SessionOverrides): Update[] {
    let overrides = initial;
    const effectiveUpdates = updates.filter((update) => {
      const previousOverrides = overrides;
      overrides = applySessionUpdate(overrides, update, settings.workspacePaths);
      return overrides !== previousOverrides;
    });
    this.setOverrides(overrides);
    for (const update of effectiveUpdates) this.#dependencies.emit({ type: "updated", sessionId: this.id, update });
    return effectiveUpdates;
  }
}

function isRestrictingUpdate(update: Update): boolean {
  if (update.type === "setMode") return isStricterMode(update.mode, "acceptEdits");
  return "rules" in update
    ? (update.type === "addRules") !== (update.behavior === "allow")
    : update.type === "removeDirectories";
}
