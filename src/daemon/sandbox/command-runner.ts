// Serves launchers, the processes that wrapped commands start: redeems the wrapper's single-use ticket, returns the
// sandbox's command line, and monitors the command until it exits.
// Invariant: no confined process outlives the placeholder files and the network proxy that it depends on.
import { setTimeout as sleep } from "node:timers/promises";
import type { SandboxProfileKind, SandboxViolation } from "../../../protocol/sandbox.ts";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { getCheckpointDirectory, PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { getSandboxStateDirectory, removeUnusedCaches } from "../../sandbox/cache-directory.ts";
import type { LauncherConnection } from "../../sandbox/launcher/connection.ts";
import { INVALID_WRAPPER_MESSAGE } from "../../sandbox/launcher/script.ts";
import type { PlatformFeatures } from "../../sandbox/platform.ts";
import type { ConnectionRequest } from "../../sandbox/proxy.ts";
import { RuntimeDirectory } from "../../sandbox/runtime-directory.ts";
import { SandboxedCommand } from "../../sandbox/sandboxed-command.ts";
import { SessionSandbox } from "../../sandbox/session-sandbox.ts";
import { formatReport, hasLoopbackError } from "../../sandbox/violations.ts";
import type { Session } from "../sessions/session.ts";
import { type AccessCheckDependencies, checkConnection, recordViolation } from "./access-checks.ts";

const POLL_INTERVAL_MS = 250;

export interface RunnerDependencies extends AccessCheckDependencies {
  home: string;
  socket: string | undefined;
  isSessionOpen(session: Session): boolean;
}

export interface IssuedCommand {
  session: Session;
  command: string;
  profile: SandboxProfileKind;
  features: PlatformFeatures;
}

interface RunningCommand {
  session: Session;
  command: SandboxedCommand;
  /** Caches the result for each host, so that the user is asked once per command until the rules change. */
  connections: WeakMap<Snapshot, Map<string, Promise<SandboxViolation | undefined>>>;
  /** The violations that were already logged while the command ran. */
  earlyViolations: SandboxViolation[];
}

const getRootSession = (session: Session): Session => (session.parent ? getRootSession(session.parent) : session);

export class CommandRunner {
  readonly #dependencies: RunnerDependencies;
  readonly #redeemTicket: (ticket: string) => IssuedCommand | undefined;
  /** Keyed by the id of the top-level session. */
  readonly #sandboxes = new Map<string, SessionSandbox>();
  readonly #runningCommands = new Set<RunningCommand>();
  #runtimeDirectory: RuntimeDirectory | undefined;
  #pendingRuntimeDirectory: Promise<RuntimeDirectory> | undefined;

  constructor(dependencies: RunnerDependencies, redeemTicket: (ticket: string) => IssuedCommand | undefined) {
    this.#dependencies = dependencies;
    this.#redeemTicket = redeemTicket;
    void removeUnusedCaches(dependencies.home);
  }

  async getRuntimeDirectory(): Promise<string> {
    if (this.#runtimeDirectory?.isIntact) return this.#runtimeDirectory.path;
    this.#runtimeDirectory?.remove();
    this.#pendingRuntimeDirectory ??= RuntimeDirectory.create((launcher) => {
      void this.#serveLauncher(launcher)
        .catch(() => {})
        .finally(() => launcher.close());
    }).finally(() => (this.#pendingRuntimeDirectory = undefined));
    return (this.#runtimeDirectory = await this.#pendingRuntimeDirectory).path;
  }

  getPrivatePaths(): string[] {
    const { home, socket } = this.#dependencies;
    const stateDirectories = [
      `${home}/${PERMD_DIRECTORY_NAME}/run`,
      getCheckpointDirectory(home),
      getSandboxStateDirectory(home),
    ];
    return [...stateDirectories, ...[socket, this.#runtimeDirectory?.path].filter((path) => path !== undefined)];
  }

  hasRunningCommands(session: Session): boolean {
    return this.#listConfinedCommands(getRootSession(session).id).length > 0;
  }

  closeSession(sessionId: string): void {
    for (const { command } of this.#listConfinedCommands(sessionId)) command.kill();
    this.#sandboxes.get(sessionId)?.dispose();
    this.#sandboxes.delete(sessionId);
  }

  close(): void {
    for (const sessionId of this.#sandboxes.keys()) this.closeSession(sessionId);
    for (const { command } of this.#runningCommands) command.release();
    this.#runtimeDirectory?.remove();
  }

  #listConfinedCommands(rootSessionId: string): RunningCommand[] {
    return [...this.#runningCommands].filter(
      ({ session, command }) => command.isConfined && getRootSession(session).id === rootSessionId,
    );
  }

  async #serveLauncher(launcher: LauncherConnection): Promise<void> {
    const request = await launcher.receiveRequest();
    const issued = this.#redeemTicket(request.ticket);
    if (issued?.command !== request.command || !this.#dependencies.isSessionOpen(issued.session))
      return launcher.sendRefusal(INVALID_WRAPPER_MESSAGE);
    const { session, profile: kind, features } = issued;
    const options = {
      ...features,
      request,
      kind,
      snapshot: session.getSnapshot(),
      agent: session.agent,
      privatePaths: this.getPrivatePaths(),
    };
    const command = new SandboxedCommand(this.#getSessionSandbox(getRootSession(session)), options);
    const running: RunningCommand = { session, command, connections: new WeakMap(), earlyViolations: [] };
    this.#runningCommands.add(running);
    const pollTimer = setInterval(() => {
      // Export periodically, so that a server's log file under /tmp is visible outside while the server runs.
      command.exportTemporaryFiles();
      running.earlyViolations.push(...this.#recordViolations(running, command.revertNewSettings()));
    }, POLL_INTERVAL_MS).unref();
    let report: string | undefined;
    try {
      command.processGroupId = await launcher.startCommand(await command.prepare());
      report = await this.#monitorCommand(running, launcher);
    } catch (error) {
      command.kill();
      const message = getErrorMessage(error);
      if (launcher.hasStarted) report = `permd: The sandbox could not check what the command changed: ${message}.\n`;
      else launcher.sendRefusal(message);
    } finally {
      clearInterval(pollTimer);
      this.#runningCommands.delete(running);
      command.release();
    }
    if (report !== undefined) launcher.sendReport(report);
  }

  /** Returns the report, for the caller to send after cleanup. If background jobs remain, sends it early instead. */
  async #monitorCommand(running: RunningCommand, launcher: LauncherConnection): Promise<string | undefined> {
    const { command, earlyViolations } = running;
    const exit = await launcher.waitForExit();
    // The launcher was killed, for example by an agent's timeout, which would also have killed an unwrapped command.
    if (!exit) command.kill();
    const collectViolations = async (errorLines?: string[]) =>
      this.#recordViolations(running, await command.collectViolations(errorLines));
    const hasBackgroundJobs = command.isRunning;
    const violations = [...(await collectViolations(exit?.errorLines)), ...earlyViolations];
    const mayNeedHostLoopback =
      command.isConfined && exit !== undefined && exit.exitCode !== 0 && hasLoopbackError(exit.errorLines);
    const report = formatReport(violations, mayNeedHostLoopback);
    if (!hasBackgroundJobs) return report;
    launcher.sendReport(report);
    while (command.isRunning) await sleep(POLL_INTERVAL_MS, undefined, { ref: false });
    await collectViolations();
    return undefined;
  }

  #recordViolations({ session, command }: RunningCommand, violations: SandboxViolation[]): SandboxViolation[] {
    for (const violation of violations)
      recordViolation(this.#dependencies, session, command.options.request.command, violation);
    return violations;
  }

  #getSessionSandbox(rootSession: Session): SessionSandbox {
    return this.#sandboxes.getOrInsertComputed(
      rootSession.id,
      () => new SessionSandbox((request) => this.#filterConnection(rootSession.id, request)),
    );
  }

  /** The proxy cannot identify the connecting command, so every session with a running command must allow the host. */
  async #filterConnection(rootSessionId: string, request: ConnectionRequest): Promise<string | undefined> {
    const commandsBySession = Map.groupBy(this.#listConfinedCommands(rootSessionId), ({ session }) => session);
    if (commandsBySession.size === 0) return "No sandboxed command is running.";
    for (const [session, commands] of commandsBySession) {
      const latest = commands.at(-1);
      if (!latest) continue;
      const key = request.isLocal ? `${request.host}:${request.port}` : request.host;
      const results = latest.connections.getOrInsertComputed(session.getSnapshot(), () => new Map());
      const violation = await results.getOrInsertComputed(key, async () => {
        const refusal = await checkConnection(
          this.#dependencies,
          session,
          latest.command.options.request.command,
          request,
        );
        if (refusal) for (const { earlyViolations } of commands) earlyViolations.push(refusal);
        return refusal;
      });
      if (violation) return violation.message;
    }
    return undefined;
  }
}
