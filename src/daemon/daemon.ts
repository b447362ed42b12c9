// The daemon's state, independent of the transport.
import type { Behavior } from "../../protocol/decision.ts";
import type { NotificationName, Params } from "../../protocol/methods.ts";
import type { Change, CreateSessionParams } from "../../protocol/sessions.ts";
import { getLogDirectory } from "../files/audit-file.ts";
import { SYSTEM_DROP_IN_DIRECTORY, SYSTEM_POLICY_FILE } from "../files/policy-files.ts";
import { listRecordPaths } from "../files/socket-records.ts";
import { StateDatabase } from "../files/state-database.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { BoundedCache } from "../util/bounded-cache.ts";
import { AuditLog } from "./audit/log.ts";
import { CheckpointService } from "./checkpoints/checkpoint-service.ts";
import { BackendRegistry } from "./classifier/backend-registry.ts";
import { Classifier } from "./classifier/classifier.ts";
import type { Peer } from "./peer.ts";
import { PromptQueue } from "./prompts/prompt-queue.ts";
import { SandboxStage } from "./sandbox/check-stage.ts";
import { SandboxService } from "./sandbox/service.ts";
import { SessionRegistry } from "./sessions/session-registry.ts";
import type { Session } from "./sessions/session.ts";

const DEFAULT_APPROVER_TIMEOUT_MS = 15_000;
const MAX_TRACKED_CALLS = 1000;

export interface DaemonOptions {
  home: string;
  /** The socket path. Undefined for a private daemon, which serves one client on a pair of streams. */
  socket?: string | undefined;
  policyFile?: string | undefined;
  /** A sandboxed client started the daemon. */
  isConfined?: boolean | undefined;
  /** Called when a client requests shutdown. */
  onShutdown(): void;
}

export class Daemon {
  readonly startedAt = new Date().toISOString();
  readonly peers = new Set<Peer>();
  /** Maps each `callId` to the behavior that was last logged for it. */
  readonly callBehaviors = new BoundedCache<string, Behavior>(MAX_TRACKED_CALLS);
  readonly audit: AuditLog;
  readonly stateDatabase: StateDatabase;
  readonly sessions: SessionRegistry;
  readonly prompts: PromptQueue;
  readonly classifier: Classifier;
  readonly sandbox: SandboxService;
  readonly sandboxStage: SandboxStage;
  readonly checkpoints: CheckpointService;
  /** A `performance.now()` timestamp. */
  lastRequestTime = performance.now();
  private isInTemporarySession = false;
  readonly options: DaemonOptions;

  constructor(options: DaemonOptions) {
    this.options = options;
    const { home, socket, policyFile } = options;
    this.stateDatabase = new StateDatabase(home);
    this.audit = new AuditLog(
      home,
      () => this.sessions.policyLoader.cachedHash,
      (entry) => this.notifyPeers("audited", entry, (peer) => peer.topics.has("audit")),
    );
    this.checkpoints = new CheckpointService(home);
    this.prompts = new PromptQueue(this.audit, this.checkpoints, socket);
    this.sessions = new SessionRegistry({
      home,
      database: this.stateDatabase,
      isPrivate: socket === undefined,
      getUsage: (session) => this.getSessionUsage(session),
      policyFiles: policyFile ? [SYSTEM_POLICY_FILE, policyFile] : [SYSTEM_POLICY_FILE],
      dropInDirectory: SYSTEM_DROP_IN_DIRECTORY,
      permdPaths: socket ? [getLogDirectory(home), socket, ...listRecordPaths(socket)] : [getLogDirectory(home)],
    });
    const isSessionOpen = (session: Session) => tryOrUndefined(() => this.sessions.get(session.id)) === session;
    this.sandbox = new SandboxService({ home, socket, audit: this.audit, prompts: this.prompts, isSessionOpen });
    this.sandboxStage = new SandboxStage(this.sandbox, this.checkpoints);
    this.sessions.on("change", (change) => this.publishChange(change));
    this.sessions.on("evict", (sessionId) => this.sandbox.closeSession(sessionId));
    this.classifier = new Classifier(new BackendRegistry(this.sessions, this.peers, home), this.sessions, this.audit);
  }

  /**
   * Calls `callback` with a session that is closed afterwards. Its creation and closing are neither logged nor
   * published.
   */
  withTemporarySession<Value>(params: CreateSessionParams, callback: (session: Session) => Value): Value {
    this.isInTemporarySession = true;
    try {
      const session = this.sessions.create(params, { isInternal: true });
      try {
        return callback(session);
      } finally {
        this.sessions.close(session.id);
      }
    } finally {
      this.isInTemporarySession = false;
    }
  }

  getApproverTimeoutMs(defaultMs = DEFAULT_APPROVER_TIMEOUT_MS): number {
    return this.sessions.getGlobalSettings().approverTimeoutMs ?? defaultMs;
  }

  close(): void {
    this.sandbox.close();
    this.sessions.dispose();
    this.checkpoints.close();
    this.audit.file.close();
    this.stateDatabase.close();
  }

  private getSessionUsage(session: Session): "busy" | "subscribed" | undefined {
    const { id } = session;
    if (this.prompts.listSessionEntries(id).length > 0 || this.sandbox.hasRunningCommands(session)) return "busy";
    return this.peers.values().some((peer) => peer.subscribedSessionIds.has(id)) ? "subscribed" : undefined;
  }

  private publishChange(change: Change): void {
    if (this.isInTemporarySession && (change.type === "sessionCreated" || change.type === "sessionClosed")) return;
    this.audit.recordEntry({ event: "change", change });
    if ("sessionId" in change) {
      this.notifyPeers(
        "sessionChanged",
        change,
        (peer) => peer.topics.has("sessions") || peer.subscribedSessionIds.has(change.sessionId),
      );
    } else {
      const isAffected = ({ subscribedSessionIds }: Peer) =>
        "sessionIds" in change
          ? change.sessionIds.some((id) => subscribedSessionIds.has(id))
          : subscribedSessionIds.size > 0;
      this.notifyPeers("settingsChanged", change, (peer) => peer.topics.has("settings") || isAffected(peer));
    }
    if (change.type === "sessionClosed") {
      for (const peer of this.peers) peer.subscribedSessionIds.delete(change.sessionId);
      this.prompts.cancelSessionPrompts(change.sessionId);
      this.sandbox.closeSession(change.sessionId);
    } else if (change.type !== "sessionCreated") {
      this.prompts.scheduleReevaluation();
    }
  }

  private notifyPeers<Name extends NotificationName>(
    method: Name,
    params: Params<Name>,
    shouldNotify: (peer: Peer) => boolean,
  ) {
    for (const peer of this.peers) if (shouldNotify(peer)) peer.notify(method, params);
  }
}
