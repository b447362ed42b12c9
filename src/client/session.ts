// The client-side handle of a session. Invariant: a recreated session has its previous rules, mode and directories,
// whichever client changed them, and receives no check until they are restored.
import type { Decision, Mode, Update } from "../../protocol/decision.ts";
import type { Params, RequestName, Result } from "../../protocol/methods.ts";
import type { Change, CreateSessionParams, HostMode, SessionInfo } from "../../protocol/sessions.ts";
import { ErrorCode, hasErrorCode } from "../../protocol/wire/errors.ts";
import { getRuleIdentity } from "../text/rule-identity.ts";
import type { Requester, RequestOptions } from "./connection.ts";
import type { ChildParams } from "./host/session-root.ts";

export interface SessionHost {
  run<Value>(operation: (daemon: Requester) => Promise<Value>): Promise<Value>;
  removeSession(session: Session): void;
  createChild(parent: Session, params: ChildParams): Promise<Session>;
}

type SessionMethod = { [Name in RequestName]: "sessionId" extends keyof Params<Name> ? Name : never }[RequestName];
export type SessionRequest<Name extends SessionMethod> = Omit<Params<Name>, "sessionId">;

export class Session {
  /**
   * The mode set after creation. Stored separately from `params.mode`, because the initial mode has permanent effects.
   */
  private modeOverride: Mode | undefined;
  private hostMode: HostMode | undefined;
  private isClosed = false;
  private pendingRestore: Promise<void> | undefined;
  private readonly host: SessionHost;
  private readonly params: CreateSessionParams;
  private readonly parent: Session | undefined;
  /** The state at creation, including warnings to display. `request("getSession", {})` returns the current state. */
  info: SessionInfo;

  static create(host: SessionHost, params: CreateSessionParams, parent: Session | undefined): Promise<Session> {
    return host.run(async (daemon) => {
      await parent?.subscribeToChanges(daemon);
      const info = await daemon.request("createSession", { ...params, parent: parent?.id ?? params.parent });
      const session = new Session(host, params, parent, info);
      // `params.key` may have matched an existing session that already has state.
      if (params.key !== undefined) await session.syncRestrictions(daemon);
      return session;
    });
  }

  private constructor(host: SessionHost, params: CreateSessionParams, parent: Session | undefined, info: SessionInfo) {
    this.host = host;
    this.params = params;
    this.parent = parent;
    this.info = info;
  }

  /** Changes when the session is recreated. */
  get id(): string {
    return this.info.sessionId;
  }

  check(call: SessionRequest<"checkPermission">, options?: RequestOptions): Promise<Result<"checkPermission">> {
    return this.request("checkPermission", call, options);
  }

  /** In auto mode, starts the classifier on a call that will soon be checked. Resolves to whether it was started. */
  async prepare(call: SessionRequest<"prepareCheck">): Promise<boolean> {
    return (await this.request("prepareCheck", call)).started;
  }

  async apply(decision: Decision, requestId?: string): Promise<SessionInfo> {
    // Report the mode without `followedModes`: the caller runs the agent, so it can switch the agent to any mode.
    if (this.hostMode && decision.newPermissionMode) await this.reportHostMode({ mode: this.hostMode.mode });
    return this.request("applyDecision", { decision, requestId });
  }

  /** Reports the agent's own mode. A mode set through permd overrides it until `host.mode` changes. */
  async reportHostMode(host: HostMode): Promise<SessionInfo> {
    const isModeChanged = this.hostMode?.mode !== host.mode;
    const info = await this.request("reportHostMode", { host });
    this.hostMode = host;
    if (isModeChanged) this.modeOverride = info.ownMode;
    return info;
  }

  /** Sends any request that takes a `sessionId`. */
  request<Name extends SessionMethod>(
    method: Name,
    params: SessionRequest<Name>,
    options?: RequestOptions,
  ): Promise<Result<Name>> {
    return this.host.run((daemon) =>
      this.sendWithRestore(daemon, (sessionId) =>
        daemon.request(method, { ...params, sessionId } as Params<Name>, options),
      ),
    );
  }

  async close(): Promise<void> {
    this.markClosed();
    try {
      await this.request("closeSession", {});
    } catch (error) {
      if (!hasErrorCode(error, ErrorCode.unknownSession)) throw error;
    }
  }

  /** @internal Creates a child session for a directory that the agent has moved to. */
  createChild(params: ChildParams): Promise<Session> {
    return this.host.createChild(this, params);
  }

  /** @internal Subscribes to the session on a new connection, and recreates it if the daemon no longer has it. */
  async resume(daemon: Requester): Promise<void> {
    const { id } = this;
    await this.subscribeToChanges(daemon);
    if (this.id === id) await this.syncRestrictions(daemon);
  }

  /** @internal */
  handleChange(change: Change): void {
    if (!("sessionId" in change) || change.sessionId !== this.id) return;
    if (change.type === "updated" && change.update.destination === "session") this.recordUpdate(change.update);
    if (change.type === "sessionClosed" && (change.cause === "closed" || this.parent?.isClosed)) this.markClosed();
  }

  private async subscribeToChanges(daemon: Requester): Promise<void> {
    await this.sendWithRestore(daemon, (sessionId) => daemon.request("subscribe", { sessionId }));
  }

  private markClosed(): void {
    this.isClosed = true;
    this.host.removeSession(this);
  }

  private async sendWithRestore<Value>(daemon: Requester, send: (sessionId: string) => Promise<Value>): Promise<Value> {
    const { id } = this;
    try {
      return await send(id);
    } catch (error) {
      if (this.isClosed || !hasErrorCode(error, ErrorCode.unknownSession)) throw error;
    }
    if (this.id === id)
      await (this.pendingRestore ??= this.recreateSession(daemon).finally(() => (this.pendingRestore = undefined)));
    return send(this.id);
  }

  private async recreateSession(daemon: Requester): Promise<void> {
    await this.parent?.subscribeToChanges(daemon);
    // Creating a session in `bypassPermissions` permanently relaxes plan mode, so replay a later switch to that mode
    // with `applyDecision`. Do the same for a mode that overrides the agent's.
    const { modeOverride, hostMode = this.params.host } = this;
    const isReplayed = modeOverride === "bypassPermissions" || hostMode !== undefined;
    const mode = isReplayed ? this.params.mode : (modeOverride ?? this.params.mode);
    const parent = this.parent?.id ?? this.params.parent;
    const defaultModeLimit = this.info.mode;
    const info = await daemon.request("createSession", { ...this.params, mode, parent, defaultModeLimit });
    const { sessionId } = info;
    const reportedInfo = hostMode ? await daemon.request("reportHostMode", { sessionId, host: hostMode }) : info;
    if (!isReplayed || !modeOverride || modeOverride === reportedInfo.ownMode) return void (this.info = reportedInfo);
    const decision: Decision = { behavior: "allow", newPermissionMode: modeOverride };
    this.info = await daemon.request("applyDecision", { sessionId, decision }).catch((error: unknown) => {
      if (!hasErrorCode(error, ErrorCode.refused)) throw error;
      return reportedInfo;
    });
  }

  /** Records the ask rules, deny rules and mode that were set while this client was not subscribed. */
  private async syncRestrictions(daemon: Requester): Promise<void> {
    const sessionId = this.id;
    const { rules } = await daemon.request("listRules", { sessionId });
    for (const behavior of ["ask", "deny"] as const) {
      const sessionRules = rules.filter((rule) => rule.behavior === behavior && rule.source.scope === "session");
      this.recordUpdate({
        type: "addRules",
        behavior,
        rules: sessionRules.map(({ rule }) => rule),
        destination: "session",
      });
    }
    // Record only `ownMode`: a mode inherited from settings or a parent is resolved again on recreation.
    const { ownMode } = await daemon.request("getSession", { sessionId });
    if (ownMode && ownMode !== (this.modeOverride ?? this.params.mode)) this.modeOverride = ownMode;
  }

  private recordUpdate(update: Update): void {
    if (update.type === "setMode") {
      this.modeOverride = update.mode;
      return;
    }
    const [field, items] =
      "rules" in update ? [update.behavior, update.rules] : (["additionalDirectories", update.directories] as const);
    const getIdentity = "rules" in update ? getRuleIdentity : (directory: string) => directory;
    const changedIdentities = new Set(items.map(getIdentity));
    const previousItems = this.params[field] ?? [];
    const unaffectedItems = previousItems.filter((item) => !changedIdentities.has(getIdentity(item)));
    if (update.type.startsWith("add")) this.params[field] = [...unaffectedItems, ...new Set(items)];
    // The update names a stored directory by another path, so the entry cannot be identified: drop all directories.
    else if (
      update.type === "removeDirectories" &&
      previousItems.length - unaffectedItems.length < changedIdentities.size
    )
      this.params[field] = [];
    else this.params[field] = unaffectedItems;
  }
}
