// The state of one ACP session, and its corresponding daemon session.
import { randomUUID } from "node:crypto";
import type { Mode } from "../../../protocol/decision.ts";
import { describePromptMode } from "../../client/agent-mode.ts";
import type { Client } from "../../client/client.ts";
import type { Session } from "../../client/session.ts";
import { parseAgentMode } from "../adapters/claude-style.ts";

export interface SessionDirectories {
  cwd: string;
  additionalDirectories: string[];
}

export class AgentSession {
  mode: Mode = "default";
  /** The stricter mode that permd imposes, as of the last `getDaemonSession` call. */
  enforcedMode: Mode | undefined;
  /** The user cancelled the current turn and has not started another. */
  isCancelled = false;
  /** The agent reported a command that could change its shell's working directory. */
  mayHaveChangedCwd = false;
  /** The text of the user's latest prompt. */
  task: string | undefined;
  #isModeCertain = true;
  #session: Promise<Session> | undefined;
  private readonly client: Client;
  private readonly agent: string;
  readonly directories: SessionDirectories;

  constructor(client: Client, agent: string, directories: SessionDirectories) {
    this.client = client;
    this.agent = agent;
    this.directories = directories;
  }

  get canAllow(): boolean {
    return this.#isModeCertain && !this.isCancelled;
  }

  setMode(modeId: string): void {
    // Codex's `auto` is its normal mode and uses no classifier.
    this.mode = modeId === "auto" && /codex/i.test(this.agent) ? "default" : parseAgentMode(modeId);
    this.#isModeCertain = true;
  }

  /** Applies a mode that was reported as chat text. The model could have forged it, so it never allows a call. */
  setUnverifiedMode(modeId: string): void {
    if (parseAgentMode(modeId) === this.mode) return;
    if (this.mode === "plan") this.#isModeCertain = false;
    this.mode = modeId === "plan" ? "plan" : "default";
  }

  /** Returns the daemon session, set to the agent's mode. If creation fails, the next call retries. */
  async getDaemonSession(): Promise<Session> {
    // A session with a `key` expires, so it does not leak if the proxy is killed.
    const params = { ...this.directories, agent: this.agent, key: `acp:${randomUUID()}` };
    this.#session ??= this.client.createSession({ ...params, mode: "default" }).catch((error: unknown) => {
      this.#session = undefined;
      throw error;
    });
    const session = await this.#session;
    this.enforcedMode = (await session.reportHostMode(describePromptMode(this.mode))).enforcedMode;
    return session;
  }

  async close(): Promise<void> {
    await this.#session?.then((session) => session.close()).catch(() => {});
  }
}
