// Decides whether an agent's shell call can run in permd's sandbox, and collects the agent's own deny rules for it.
import type { SessionInfo } from "../../../protocol/sessions.ts";
import type { Requester } from "../../client/connection.ts";
import type { SandboxSupport } from "../../client/host/response.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { HookCall } from "../adapters/adapter.ts";
import { findAncestor } from "../adapters/processes.ts";
import { SHELL_TOOL_PATTERN } from "../adapters/tools.ts";
import type { HookMessage } from "./message.ts";

const MAX_CACHED_SESSIONS = 200;
const CACHE_TTL_MS = 10_000;
const DENY_FLAG_PATTERN = /^--(?:disallowed-?tools|deny-tool|exclude-tools)$/i;
const RELEVANT_FLAG_PATTERN = / --(?:disallowed-?tools|deny-tool|exclude-tools|settings|sandbox)\b/i;

export class SandboxSupportResolver {
  readonly #commandLines = new BoundedCache<string, string>(MAX_CACHED_SESSIONS, CACHE_TTL_MS);
  readonly #importedRules = new BoundedCache<string, string[]>(MAX_CACHED_SESSIONS, CACHE_TTL_MS);
  readonly #daemon: Requester;

  constructor(daemon: Requester) {
    this.#daemon = daemon;
  }

  /** Returns undefined if the call must get the same answer as with the sandbox off. */
  async resolveSupport(
    message: HookMessage,
    session: SessionInfo,
    hookCall: HookCall,
  ): Promise<SandboxSupport | undefined> {
    const { event, context } = message;
    if (!(event.canRewrite || event.isFollowUpEvent) || !SHELL_TOOL_PATTERN.test(hookCall.call.toolName))
      return undefined;
    const { sessionId } = session;
    const commandLine = await getOrLoad(
      this.#commandLines,
      sessionId,
      async () => (await findAncestor(context.pid, RELEVANT_FLAG_PATTERN))?.commandLine ?? "",
    );
    const support = await message.getSandboxSupport({ project: hookCall.project ?? session.cwd, commandLine });
    if (!support) return undefined;
    const denyRules =
      support.denyRules ??
      (await getOrLoad(this.#importedRules, sessionId, () => this.#importDenyRules(message, sessionId)));
    // The agent denies every command outside its own allowlist, so it would deny the sandbox wrapper.
    if (denyRules.includes("Bash") || denyRules.includes("*")) return undefined;
    return {
      ...support,
      denyRules: [...denyRules.filter((rule) => rule.startsWith("Bash(")), ...parseDenyFlags(commandLine)],
    };
  }

  async #importDenyRules({ agent, context }: HookMessage, sessionId: string): Promise<string[]> {
    const { configFolder } = context;
    const { files } = await this.#daemon.request("importRules", { sessionId, agent, configFolder, dryRun: true });
    return files
      .flatMap(({ conversions }) => conversions.flatMap(({ additions }) => additions))
      .flatMap(({ key, value }) => (key === "deny" ? value : []));
  }
}

async function getOrLoad<Value>(
  cache: BoundedCache<string, Value>,
  key: string,
  loadValue: () => Promise<Value>,
): Promise<Value> {
  const cachedValue = cache.get(key);
  if (cachedValue !== undefined) return cachedValue;
  const value = await loadValue();
  cache.set(key, value);
  return value;
}

/** Converts the command patterns after a deny flag to Bash rules. Except in `Bash(…)`, a pattern is a prefix. */
function parseDenyFlags(commandLine: string): string[] {
  const rules: string[] = [];
  let isDenyFlagValue = false;
  for (const [, name = "", pattern] of commandLine.matchAll(/([^\s,=(]+)(?:\(([^()]+)\))?/g)) {
    if (name.startsWith("-")) isDenyFlagValue = DENY_FLAG_PATTERN.test(name);
    else if (isDenyFlagValue && pattern?.trim() && SHELL_TOOL_PATTERN.test(name))
      rules.push(name === "Bash" || pattern.endsWith("*") ? `Bash(${pattern})` : `Bash(${pattern} *)`);
  }
  return rules;
}
