// The environment of a daemon that a client starts. The daemon serves every agent, so it inherits few variables.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PERMD_DIRECTORY_NAME } from "./permd-directory.ts";
import { readRecord } from "./socket-records.ts";
import { type Environment, getHomeDirectory } from "./socket.ts";

const INHERITED_VARIABLES = [
  "LANG",
  "LC_ALL",
  "TZ",
  "XDG_CONFIG_HOME",
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "PERMD_WARM_UP",
];

/** A fixed PATH, because the client's PATH may contain directories that a project controls. */
export const DAEMON_PATH =
  "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin:/opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin:/run/current-system/sw/bin:/nix/var/nix/profiles/default/bin";

export function selectInheritedVariables(env: Environment): Environment {
  return Object.fromEntries(INHERITED_VARIABLES.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}

export function hasUserConfiguration(home: string): boolean {
  return ["settings.json", "hooks"].some((name) => existsSync(join(home, PERMD_DIRECTORY_NAME, name)));
}

/** Returns the home directory that `socket` belongs to. An agent may run with a `HOME` other than the user's. */
export function findSocketHome(socket: string, env: Environment): string {
  const defaultSuffix = `/${PERMD_DIRECTORY_NAME}/run/permd.sock`;
  const home = getHomeDirectory(env);
  const candidates = [socket.endsWith(defaultSuffix) && socket.slice(0, -defaultSuffix.length), home];
  return [...candidates, readRecord(socket, "home")].filter(isAbsolutePath).find(hasUserConfiguration) ?? home;
}

const isAbsolutePath = (value: unknown): value is string => typeof value === "string" && value.startsWith("/");
