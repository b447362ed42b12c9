// The environment of a confined command.
import type { Variables } from "../policy/sandbox/locations.ts";
import { isSecretName } from "../text/secrets.ts";
import type { SandboxProxy } from "./proxy.ts";

/** Variables that name services and directories that are inaccessible in the sandbox. */
const UNREACHABLE_VARIABLE =
  /^(?:SSH_AUTH_SOCK|GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR|XDG_CACHE_HOME|(?:npm_config_)?(?:(?:https?|all|no|ftp)_)?proxy)$/i;
const URL_WITH_PASSWORD = /:\/\/[^/\s:@]*:[^/\s@]+@/;
/** Disables update checks and telemetry, whose connections would cause a prompt. */
const OFFLINE_DEFAULTS = {
  npm_config_update_notifier: "false",
  NO_UPDATE_NOTIFIER: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  CHECKPOINT_DISABLE: "1",
  DO_NOT_TRACK: "1",
};
const LOOPBACK_HOSTS = "localhost,127.0.0.1,::1,0.0.0.0";

export function createConfinedVariables(
  variables: Variables,
  proxy: SandboxProxy,
  temporaryDirectory: string,
): Variables {
  const proxyUrl = `http://${proxy.password ? `srt:${proxy.password}@` : ""}127.0.0.1:${proxy.port}`;
  const proxyVariables = Object.entries({ http_proxy: proxyUrl, https_proxy: proxyUrl, no_proxy: LOOPBACK_HOSTS });
  // git rejects a GIT_CONFIG_COUNT whose GIT_CONFIG_KEY_n is missing.
  const isSecret = (name: string, value = "") =>
    (isSecretName(name) && !name.startsWith("GIT_CONFIG_KEY_")) || URL_WITH_PASSWORD.test(value);
  return Object.fromEntries([
    ...Object.entries(OFFLINE_DEFAULTS),
    ...Object.entries(variables).filter(([name, value]) => !isSecret(name, value) && !UNREACHABLE_VARIABLE.test(name)),
    ...proxyVariables,
    ...proxyVariables.map(([name, value]) => [name.toUpperCase(), value]),
    ["NODE_USE_ENV_PROXY", "1"],
    ["TMPDIR", temporaryDirectory],
    ["PERMD_SANDBOX", "1"],
  ]);
}
