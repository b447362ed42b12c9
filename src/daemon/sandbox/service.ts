// The daemon's interface to the sandbox: its self-test, its settings, and tickets (random ids of wrapped commands).
// Invariants: a ticket is redeemed at most once, and only for the command that it was issued for; no ticket is issued
// before the self-test has passed.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { SandboxStatus } from "../../../protocol/methods/sandbox.ts";
import type { SandboxProfileKind } from "../../../protocol/sandbox.ts";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import { editJsonFile } from "../../files/json/edit-file.ts";
import { appendItems, setValue } from "../../files/json/text-edits.ts";
import { PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import type { EnabledSandboxSettings } from "../../policy/sandbox/settings.ts";
import { formatWrapper } from "../../policy/sandbox/wrapper.ts";
import type { PlatformFeatures } from "../../sandbox/platform.ts";
import { SETTINGS_FILE_NAME } from "../../settings/store.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { Session } from "../sessions/session.ts";
import type { CommandRunner, IssuedCommand, RunnerDependencies } from "./command-runner.ts";

const MAX_TICKETS = 2000;
/** Linux limits one argument to 128 KiB, and the wrapper is one argument of the agent's shell. */
export const MAX_WRAPPED_COMMAND_BYTES = 120_000;
/** A failed self-test is retried, because a missing program may be installed while the daemon runs. */
const SELF_TEST_RETRY_MS = 60_000;

export class SandboxService {
  /** Why the last self-test failed. */
  selfTestError: string | undefined;
  readonly #dependencies: RunnerDependencies;
  readonly #tickets = new BoundedCache<string, IssuedCommand>(MAX_TICKETS);
  #selfTest: { startTime: number; result: Promise<PlatformFeatures | undefined> } | undefined;
  #runner: CommandRunner | undefined;

  constructor(dependencies: RunnerDependencies) {
    this.#dependencies = dependencies;
  }

  /** Runs the self-test if it has no current result, and returns its error message, if any. */
  async getSelfTestError(): Promise<string | undefined> {
    await this.#getFeatures();
    return this.selfTestError;
  }

  /** Returns shell text that runs `command` once in `profile`. Rejects if the sandbox cannot run it. */
  async wrapCommand({
    session,
    command,
    profile,
  }: {
    session: Session;
    command: string;
    profile: SandboxProfileKind;
  }): Promise<string> {
    const features = await this.#getFeatures();
    if (!features) throw new Error(`The sandbox is not available: ${this.selfTestError}.`);
    const runtimeDirectory = await (await this.getRunner()).getRuntimeDirectory();
    const ticket = randomBytes(12).toString("hex");
    const wrapper = formatWrapper({ runtimeDirectory, ticket, command });
    if (command.includes("\0") || Buffer.byteLength(wrapper) > MAX_WRAPPED_COMMAND_BYTES)
      throw new Error(
        `A sandboxed command must have at most ${MAX_WRAPPED_COMMAND_BYTES} bytes, and no NUL character.`,
      );
    this.#tickets.set(ticket, { session, command, profile, features });
    return wrapper;
  }

  /** Whether a process, such as a server, is running on the private loopback of `session`. */
  hasRunningCommands(session: Session): boolean {
    return this.#runner?.hasRunningCommands(session) ?? false;
  }

  /** Runs the self-test again. */
  async getStatus(getSettings: () => EnabledSandboxSettings | undefined): Promise<SandboxStatus> {
    this.#selfTest = undefined;
    const features = await this.#getFeatures();
    const { listQuarantinedPaths } = await import("../../sandbox/quarantine.ts");
    const quarantined = listQuarantinedPaths(this.#dependencies.home);
    const settings = getSettings();
    return {
      enabled: settings !== undefined,
      required: settings?.isEnforcedByPolicy ?? false,
      error: this.selfTestError,
      cachesAreReadOnly: features?.supportsOverlay === false,
      excludedCommands: [...(settings?.excludedCommands ?? [])],
      quarantined: quarantined.length > 0 ? quarantined : undefined,
    };
  }

  /** Saves to the user's settings file. */
  async updateSettings({
    enabled,
    addExcludedCommands = [],
  }: {
    enabled?: boolean;
    addExcludedCommands?: readonly string[];
  }): Promise<void> {
    await editJsonFile(join(this.#dependencies.home, PERMD_DIRECTORY_NAME, SETTINGS_FILE_NAME), (text) =>
      appendItems(
        enabled === undefined ? text : setValue(text, ["sandbox", "enabled"], enabled),
        ["sandbox", "excludedCommands"],
        addExcludedCommands,
      ),
    );
  }

  /** Imports the runner on demand, because it is not needed while the sandbox is disabled. */
  async getRunner(): Promise<CommandRunner> {
    const { CommandRunner } = await import("./command-runner.ts");
    return (this.#runner ??= new CommandRunner(this.#dependencies, (ticket) => this.#tickets.take(ticket)));
  }

  closeSession(sessionId: string): void {
    this.#runner?.closeSession(sessionId);
  }

  close(): void {
    this.#runner?.close();
  }

  #getFeatures(): Promise<PlatformFeatures | undefined> {
    if (
      !this.#selfTest ||
      (this.selfTestError !== undefined && Date.now() - this.#selfTest.startTime > SELF_TEST_RETRY_MS)
    )
      this.#selfTest = { startTime: Date.now(), result: this.#runSelfTest() };
    return this.#selfTest.result;
  }

  async #runSelfTest(): Promise<PlatformFeatures | undefined> {
    try {
      const features = await (await import("../../sandbox/self-test.ts")).runSelfTest();
      this.selfTestError = undefined;
      return features;
    } catch (error) {
      this.selfTestError = getErrorMessage(error);
      return undefined;
    }
  }
}
