// Codex runs a hook only while its `config.toml` contains a digest of the hook's definition, which `/hooks` writes.
import { hash } from "node:crypto";
import { dirname, join } from "node:path";
import { isJsonObject, type JsonObject } from "../../text/json.ts";
import { resolveRealPath } from "../../files/paths.ts";
import { type HookEntry, readConfigValue } from "./config-files.ts";

const DEFAULT_TIMEOUT_SECONDS = 600;

type CodexHookState = "trusted" | "untrusted" | "disabled";

export function getCodexHookState(hookFile: string, entry: HookEntry): CodexHookState {
  const { event, groupIndex, handlerIndex, matcher, handler } = entry;
  const eventName = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  const configFile = join(dirname(hookFile), "config.toml");
  // Codex resolves the symlinks in `CODEX_HOME`.
  const state = [hookFile, join(resolveRealPath(dirname(hookFile)), "hooks.json")]
    .map((path) =>
      readConfigValue(configFile, ["hooks", "state", `${path}:${eventName}:${groupIndex}:${handlerIndex}`]),
    )
    .find(isJsonObject);
  if (state?.enabled === false) return "disabled";
  return state?.trusted_hash === digestHook(eventName, matcher, handler) ? "trusted" : "untrusted";
}

/** Codex hashes JSON with sorted keys, so the order of these properties matters. */
function digestHook(eventName: string, matcher: unknown, handler: JsonObject): string {
  const { async = false, command, onFailure, statusMessage, timeout = DEFAULT_TIMEOUT_SECONDS, type } = handler;
  const hooks = [{ async, command, onFailure, statusMessage, timeout, type }];
  return `sha256:${hash("sha256", JSON.stringify({ event_name: eventName, hooks, matcher }))}`;
}
