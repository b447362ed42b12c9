// Per-agent installation data: the hook configuration format, and related settings.
import type { AgentName } from "../agents.ts";
import { CONCURRENT_PROMPT_TIMEOUT_SECONDS, HOOK_TIMEOUT_SECONDS } from "../hook/request.ts";
import {
  readClaudeTrustedDirectories,
  readCodexTrustedDirectories,
  readGeminiStyleTrustedDirectories,
  type TrustReader,
} from "./trusted-directories.ts";

export interface HookList {
  /** The events that precede a tool call. */
  events: string[];
  /** The events that only report something, such as the end of a session. */
  lifecycleEvents: string[];
  /** The event during which the agent's own prompt is open. */
  concurrentEvent?: string | undefined;
  /** Creates the item for the hook list of `event`. */
  createEntry(command: string, event: string): object;
  /** The file requires the keys `version` and `hooks`. */
  isVersioned?: boolean;
}

interface InstallTarget {
  /** Relative to the agent's configuration directory. */
  file: string;
  /** If undefined, `file` is a plugin that permd owns entirely. */
  hookList?: HookList;
  programs: string[];
  /** The agent may run hooks in the user's shell, which may not be POSIX-compatible. */
  mayUseNonPosixShell?: boolean;
  /** The directory in which the agent stores rules in permd's syntax. */
  rulesDirectory?: string;
  readTrustedDirectories?: TrustReader;
  /** The steps that the user must perform after installation. */
  manualSteps: string[];
}

/** The name of permd's entries, for agents that can disable a hook by name. */
export const HOOK_NAME = "permd";
const RESTART_STEP = "Restart its running sessions.";

/** An agent waits for this hook when it exits. Codex prints a warning if the timeout is longer. */
const SESSION_END_TIMEOUT_SECONDS = 3;

const getTimeoutSeconds = (event: string) =>
  /^sessionEnd$/i.test(event) ? SESSION_END_TIMEOUT_SECONDS : HOOK_TIMEOUT_SECONDS.agent;

interface GroupedListOptions {
  lifecycleEvents?: string[];
  /** Further lifecycle events, whose hooks the agent does not wait for. */
  asyncEvents?: string[];
  concurrentEvent?: string;
  name?: string;
  /** The number of the agent's timeout units in a second. */
  timeoutScale?: number;
  /** With `block`, the agent denies the call if the hook crashes or times out. */
  onFailure?: "block";
}

function createGroupedHookList(
  events: string[],
  {
    lifecycleEvents = ["SessionEnd"],
    asyncEvents = [],
    concurrentEvent,
    name,
    timeoutScale = 1,
    onFailure,
  }: GroupedListOptions,
): HookList {
  function createEntry(command: string, event: string) {
    const seconds = event === concurrentEvent ? CONCURRENT_PROMPT_TIMEOUT_SECONDS.agent : getTimeoutSeconds(event);
    const async = asyncEvents.includes(event) || undefined;
    const handler = { type: "command", command, name, timeout: seconds * timeoutScale, async };
    return events.includes(event) ? { matcher: "*", hooks: [{ ...handler, onFailure }] } : { hooks: [handler] };
  }
  return { events, lifecycleEvents: [...lifecycleEvents, ...asyncEvents], concurrentEvent, createEntry };
}

const CLAUDE_STYLE_EVENTS = ["PreToolUse", "PermissionRequest"];

export const INSTALL_TARGETS: Record<AgentName, InstallTarget> = {
  claude: {
    file: "settings.json",
    hookList: createGroupedHookList([...CLAUDE_STYLE_EVENTS, "PreSkillShellCommand"], {
      asyncEvents: ["PostToolUse", "PostToolUseFailure", "Stop", "UserPromptSubmit"],
      concurrentEvent: "PermissionRequest",
      onFailure: "block",
    }),
    programs: ["claude"],
    rulesDirectory: ".claude",
    readTrustedDirectories: readClaudeTrustedDirectories,
    manualSteps: [RESTART_STEP],
  },
  codex: {
    file: "hooks.json",
    hookList: createGroupedHookList(CLAUDE_STYLE_EVENTS, {
      lifecycleEvents: ["SessionStart", "SessionEnd"],
      onFailure: "block",
    }),
    programs: ["codex"],
    mayUseNonPosixShell: true,
    readTrustedDirectories: readCodexTrustedDirectories,
    manualSteps: ["Start Codex, run /hooks, and trust permd's hooks. Until then Codex skips them silently."],
  },
  gemini: {
    file: "settings.json",
    hookList: createGroupedHookList(["BeforeTool"], { name: HOOK_NAME, timeoutScale: 1000 }),
    programs: ["gemini"],
    readTrustedDirectories: readGeminiStyleTrustedDirectories,
    manualSteps: [RESTART_STEP, "`gemini --acp` runs no hooks: have your editor start `permd acp -- gemini --acp`."],
  },
  qwen: {
    file: "settings.json",
    // Old versions read `timeout` as milliseconds, and new versions also do if the value is this large.
    hookList: createGroupedHookList(CLAUDE_STYLE_EVENTS, { name: HOOK_NAME, timeoutScale: 1000, onFailure: "block" }),
    programs: ["qwen"],
    rulesDirectory: ".qwen",
    readTrustedDirectories: readGeminiStyleTrustedDirectories,
    manualSteps: [RESTART_STEP],
  },
  copilot: {
    file: "hooks/permd.json",
    hookList: {
      events: ["preToolUse", "permissionRequest"],
      lifecycleEvents: ["sessionEnd"],
      createEntry: (command, event) => ({ type: "command", command, timeoutSec: getTimeoutSeconds(event) }),
      isVersioned: true,
    },
    programs: ["copilot"],
    manualSteps: [RESTART_STEP],
  },
  cursor: {
    file: "hooks.json",
    hookList: {
      events: ["beforeShellExecution", "beforeMCPExecution", "beforeReadFile", "preToolUse"],
      lifecycleEvents: ["sessionEnd"],
      createEntry: (command, event) => ({
        command,
        timeout: getTimeoutSeconds(event),
        failClosed: event === "sessionEnd" ? undefined : true,
        // The other tools have dedicated events.
        matcher: event === "preToolUse" ? "Write|Delete|Grep|Task" : undefined,
      }),
      isVersioned: true,
    },
    programs: ["cursor", "cursor-agent"],
    mayUseNonPosixShell: true,
    manualSteps: [RESTART_STEP],
  },
  opencode: { file: "plugins/permd.js", programs: ["opencode"], manualSteps: [RESTART_STEP] },
};
