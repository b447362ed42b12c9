// Generates the shell script that an agent runs for each tool call. It tries curl first, and then Node.
// Invariants: the payload is sent only to a socket that the user owns; it is not read until the daemon requests it, so
// that the second attempt still has it; if both attempts fail, the script prints a reason and exits with code 2, which
// every agent treats as a deny.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "../../../protocol/wire/version.ts";
import { readText } from "../../files/json/read.ts";
import { PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import { type Environment, getHomeDirectory, getSocketPath } from "../../files/socket.ts";
import { quoteShellWord } from "../../text/shell-quote.ts";
import { type AgentName, AGENTS, getConfigDirectory } from "../agents.ts";
import {
  CONCURRENT_PROMPT_TIMEOUT_SECONDS,
  CONTEXT_HEADER,
  HOOK_PATH,
  HOOK_TIMEOUT_SECONDS,
  PAYLOAD_LOST_EXIT_CODE,
  VERSION_QUERY,
} from "../hook/request.ts";
import { SYSTEM_HOOK_VARIABLE } from "../hook/message.ts";
import { INSTALL_TARGETS } from "./targets.ts";

/** Absolute paths, because a hook's PATH may lack these programs or be controlled by a project. */
export interface ProgramPaths {
  node: string;
  permd: string;
  /** The fallback if the file at `permd` no longer exists. */
  permdCopy?: string;
  curl: string | undefined;
}

/**
 * Skips locale and TLS initialisation, which a Unix socket does not need and which take a tenth of curl's startup time.
 */
const CURL_FAST_START_ENV = "LC_ALL=C OPENSSL_CONF=/dev/null GNUTLS_NO_IMPLICIT_INIT=1";

/** The agent's first hooked configuration directory uses `<agent>.sh`; any other uses `<agent>-<hash>.sh`. */
export function getScriptPath(agent: AgentName, env: Environment): string {
  const toScriptPath = (name: string) => join(getHomeDirectory(env), PERMD_DIRECTORY_NAME, "hooks", `${name}.sh`);
  const directory = getConfigDirectory(agent, env);
  const hashedPath = toScriptPath(`${agent}-${createHash("sha256").update(directory).digest("hex").slice(0, 8)}`);
  const isPlainNameTaken = readText(toScriptPath(agent))?.includes(`\nconfig=${quoteShellWord(directory)}\n`) === false;
  return isPlainNameTaken || existsSync(hashedPath) ? hashedPath : toScriptPath(agent);
}

/** The command does not depend on the paths of permd or Node, so Codex's trust in it stays valid when they move. */
export function buildHookCommand(agent: AgentName, env: Environment): string {
  return buildScriptCommand(agent, getScriptPath(agent, env));
}

export function buildScriptCommand(agent: AgentName, path: string, installFlags = ""): string {
  const script = quoteShellWord(path);
  if (INSTALL_TARGETS[agent].mayUseNonPosixShell) return `/bin/sh ${script} || exit 2`;
  // Source the script: a second shell would add a sixth to the latency. `echo` runs only if the script is missing.
  return `test -r ${script} && . ${script}; echo 'permd: The hook is missing. Run: permd install ${installFlags}${agent}' >&2; exit 2`;
}

/** Matches only the end of the path, so any notation for the home directory is accepted. */
export function isScriptInvocation(command: string, script: string): boolean {
  return command.includes(`/${script.split("/").slice(-3).join("/")}`);
}

/** Whether `permd install` wrote `command`. A user-written command that runs the script must not be modified. */
export function isHookCommand(command: string, agent: AgentName): boolean {
  const script = String.raw`'(?:.*/${PERMD_DIRECTORY_NAME}|/etc/permd)/hooks/${agent}(?:-\w{8})?\.sh'`;
  return new RegExp(String.raw`^(?:/bin/sh ${script} \|\||test -r ${script} && .*;) exit 2$`, "s").test(command);
}

/** Returns the path that `script` assigns to `variable`. */
export function extractProgramPath(script: string, variable: "node" | "permd" | "copy"): string | undefined {
  return new RegExp(`^${variable}='(.+)'$`, "m").exec(script)?.[1]?.replaceAll("'\\''", "'");
}

/** Returns shell text for the paths that depend on the user. A system-wide script resolves them at run time. */
function formatUserPaths(agent: AgentName, env: Environment | "system") {
  if (env === "system") {
    const { configDirectory, envOverride: [variable, subpath] = [] } = AGENTS[agent];
    const override = variable ? `\${${variable}:+\${${variable}%/}${subpath && `/${subpath}`}}` : "";
    return {
      config: `${override}\nconfig=\${config:-$HOME/${configDirectory}}`,
      socket: `$HOME/${PERMD_DIRECTORY_NAME}/run/permd.sock`,
      exports: `export ${SYSTEM_HOOK_VARIABLE}=1`,
    };
  }
  return {
    config: quoteShellWord(getConfigDirectory(agent, env)),
    socket: quoteShellWord(getSocketPath(env)),
    exports: [
      "# The agent may run with a HOME other than the one that contains the rules.",
      `export HOME=${quoteShellWord(getHomeDirectory(env))}`,
      ...(env.PERMD_SOCKET ? ['export PERMD_SOCKET="$socket"'] : []),
    ].join("\n"),
  };
}

export function generateHookScript(
  agent: AgentName,
  env: Environment | "system",
  { node, permd, permdCopy = "", curl = "" }: ProgramPaths,
): string {
  const { projectVariable } = AGENTS[agent].adapter;
  const project = projectVariable ? `\${${projectVariable}-}` : "";
  const canWaitForPrompt = INSTALL_TARGETS[agent].hookList?.concurrentEvent !== undefined;
  const { attempt } = canWaitForPrompt ? CONCURRENT_PROMPT_TIMEOUT_SECONDS : HOOK_TIMEOUT_SECONDS;
  // Some agents hide their environment from hooks.
  const { config, socket, exports } = formatUserPaths(agent, env);
  const installCommand = `permd install ${env === "system" ? "--system " : ""}${agent}`;
  return `#!/bin/sh
# Asks permd about one tool call. Written by \`${installCommand}\`, which also brings it up to date.
node=${quoteShellWord(node)}
permd=${quoteShellWord(permd)}
copy=${quoteShellWord(permdCopy)}
curl=${quoteShellWord(curl)}
config=${config}
socket=${socket}
socket=\${PERMD_SOCKET:-$socket}
directory=\${socket%/*}
project=${project}
context="{\\"pid\\":$$,\\"canWaitForPrompt\\":${canWaitForPrompt},\\"cwd\\":\\"$PWD\\",\\"project\\":\\"$project\\",\\"configFolder\\":\\"$config\\",\\"hasSandboxVariable\\":\\"\${SANDBOX:+1}\\"}"
# These characters need JSON escapes, so skip curl and use Node.
case $PWD$project$config in *[\\"\\\\[:cntrl:]]*) curl= ;; esac
# If stdin is closed, curl would reuse descriptor 0 and block on it.
{ true 9<&0; } 2>/dev/null || curl=
reply= retry=

if [ -x "$curl" ] && [ -S "$socket" ] && [ -O "$socket" ] && [ ! -L "$socket" ] &&
  { [ -O "$directory" ] || [ -k "$directory" ]; } && retry=--retry &&
  reply=$(${CURL_FAST_START_ENV} "$curl" -q -sf --noproxy '*' --unix-socket "$socket" \\
    --max-time ${attempt} --speed-limit 1 --speed-time 2 -X POST -H "${CONTEXT_HEADER}: $context" \\
    -H 'Expect: 100-continue' --expect100-timeout ${HOOK_TIMEOUT_SECONDS.attempt} -T - 'http://localhost${HOOK_PATH}${agent}${VERSION_QUERY}${VERSION}'); then
  [ -z "$reply" ] || printf '%s\\n' "$reply"
  exit 0
fi

${exports}
unset NODE_EXTRA_CA_CERTS NODE_OPTIONS
[ -x "$node" ] || node=node
[ -f "$permd" ] || permd=$copy
if [ ! -f "$permd" ]; then
  echo 'permd: permd has been removed, so this call is denied. Ask the user to install it again, and to run: ${installCommand}' >&2
  exit 2
fi
"$node" "$permd" hook ${agent} $retry && exit 0
[ $? = ${PAYLOAD_LOST_EXIT_CODE} ] && exit 2
echo 'permd: This call could not be checked, so it is denied. Ask the user to run: ${installCommand}' >&2
exit 2
`;
}
