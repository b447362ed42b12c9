// Messages between the console page and its host: the daemon's JSON-RPC, plus `console/` notifications.
import type { RequestName } from "../../protocol/methods.ts";

/** The only daemon methods that a page may call. */
export const CONSOLE_METHODS = [
  "subscribe",
  "registerApprover",
  "listPending",
  "applyDecision",
  "createSession",
  "listSessions",
  "listRules",
  "lintRules",
  "previewRule",
  "previewPermission",
  "readLog",
  "holdPrompt",
  "getPromptFiles",
  "findUnmatchedRules",
  "trust",
  "getSandboxStatus",
  "listCheckpoints",
  "compareCheckpoint",
  "getCheckpointDiff",
  "restoreCheckpoint",
] as const satisfies readonly RequestName[];

export interface HostSettings {
  locale?: string | undefined;
  theme?: "light" | "dark" | undefined;
  /** The home directory, which displayed paths abbreviate as `~`. */
  home?: string | undefined;
  /** The cwd of the preview session, whose rules can be viewed and tested while no agent runs there. */
  folder?: string | undefined;
}

export interface Outage {
  /**
   * `daemon`: the daemon stopped.
   * `server`: `permd ui` stopped.
   * `token`: the page's token was rejected.
   * `pageLimit`: too many pages are open.
   */
  cause: "daemon" | "server" | "token" | "pageLimit";
  detail?: string | undefined;
}

export interface HostEvents {
  "console/configure": HostSettings;
  "console/connected": undefined;
  "console/disconnected": Outage | undefined;
  "console/openModeMenu": undefined;
  "console/showPrompt": { requestId?: string | undefined } | undefined;
}

export interface Message {
  id?: number | undefined;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string };
}

export type SendMessage = (message: Message) => void;

/** The page's first message, sent once it is listening. */
export const READY_METHOD = "console/ready";

export function createHostEvent<Name extends keyof HostEvents>(method: Name, params?: HostEvents[Name]): Message {
  return { method, params };
}

export function isMessage(value: unknown): value is Message {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `events` streams the host's messages, one per line. `send` accepts one message from the page. */
export const HTTP_API = { events: "/api/events", send: "/api/send", pageHeader: "permd-page" } as const;
