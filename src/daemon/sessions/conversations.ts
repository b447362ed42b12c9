// An agent's conversation has one session for each project in which it has run.
// Invariant: each session inherits the restrictions of the previous one, but not its allow rules or directories.
import type { Behavior, Update } from "../../../protocol/decision.ts";
import { FileError } from "../../files/json/read.ts";
import { formatAbsolutePathRule } from "../../rules/format-rule.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import { canHostFollow, isStricterMode } from "./host-mode.ts";
import { applySessionUpdate } from "./overrides.ts";
import type { SessionStore } from "./session-store.ts";
import type { Session } from "./session.ts";
import { removeSessionGrants, type SessionState } from "./state.ts";

const MAX_TRACKED_CONVERSATIONS = 1000;

interface SessionUse {
  state: SessionState;
  lastUsedAt: number;
}

interface ConversationDependencies {
  store: SessionStore | undefined;
  listLoadedSessions: () => Iterable<SessionUse>;
  findProjectRoot: (cwd: string, session: Session) => string;
}

export const hasKeyPrefix = (key: string | undefined, prefix: string): boolean =>
  key !== undefined && `${key}:`.startsWith(`${prefix}:`);

export class Conversations {
  /** The key under which each conversation was last used. */
  readonly #currentKeys = new BoundedCache<string, string>(MAX_TRACKED_CONVERSATIONS);
  readonly #dependencies: ConversationDependencies;

  constructor(dependencies: ConversationDependencies) {
    this.#dependencies = dependencies;
  }

  /** Opens the session for `key`, and adds the restrictions of the more recently used sessions of `conversation`. */
  continueUnderKey(conversation: string, key: string, openSession: () => Session): Session {
    if (this.#currentKeys.get(conversation) === key) return openSession();
    const { store, listLoadedSessions } = this.#dependencies;
    const storedUses = store?.listByKeyPrefix(conversation) ?? [];
    // `openSession` reports an unreadable store, and the next call tries again.
    if (storedUses instanceof FileError) return openSession();
    const loadedUses = [...listLoadedSessions()].filter(({ state }) => hasKeyPrefix(state.key, conversation));
    const uses = new Map([...storedUses, ...loadedUses].map((use) => [use.state.key, use]));
    // Skip older sessions: they may contain a rule that the user has since removed from the session for `key`.
    const ownLastUse = uses.get(key)?.lastUsedAt ?? 0;
    const session = openSession();
    for (const { state, lastUsedAt } of uses.values())
      if (lastUsedAt >= ownLastUse && !hasKeyPrefix(state.key, key)) this.#inheritRestrictions(session, state);
    this.#currentKeys.set(conversation, key);
    return session;
  }

  #inheritRestrictions(session: Session, state: SessionState): void {
    const inherited = removeSessionGrants(state)?.overrides;
    if (!inherited) return;
    const { cwd } = state.workspace;
    const anchors = { cwd, project: this.#dependencies.findProjectRoot(cwd, session) };
    // Add an absolute copy of each relative path rule, so that it still matches the original project's files.
    const createUpdate = (behavior: Behavior): Update => {
      const texts = inherited.rules.flatMap((rule) => (rule.behavior === behavior ? rule.text : []));
      const absoluteTexts = texts.flatMap((text) => formatAbsolutePathRule(text, anchors) ?? []);
      return { type: "addRules", behavior, rules: [...texts, ...absoluteTexts], destination: "session" };
    };
    const updates = [createUpdate("deny"), createUpdate("ask")];
    const { settings, overrides } = session.resolveState();
    const { host, mode: ownMode } = overrides;
    const { mode } = inherited;
    // Inherit the mode only if the agent's own mode has not changed since.
    const isHostUnchanged = !host || host.mode === inherited.host?.mode;
    if (mode && isHostUnchanged && canHostFollow(host, mode) && (!ownMode || isStricterMode(mode, ownMode)))
      updates.push({ type: "setMode", mode, destination: "session" });
    session.setOverrides(
      updates.reduce((current, update) => applySessionUpdate(current, update, settings.workspacePaths), overrides),
    );
  }
}
