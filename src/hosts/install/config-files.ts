// Reads values from agents' JSON, TOML and dotenv configuration files.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { tryOrUndefined } from "../../files/symlinks.ts";
import { isJsonObject, type JsonObject } from "../../text/json.ts";

/** One handler of an agent's configuration: `hooks[event][groupIndex].hooks[handlerIndex]`. */
export interface HookEntry {
  event: string;
  groupIndex: number;
  handlerIndex: number;
  matcher: unknown;
  handler: JsonObject;
}

export const getSystemFile = (linuxDirectory: string, macDirectory: string, name: string) =>
  process.platform === "darwin"
    ? join("/Library/Application Support", macDirectory, name)
    : join("/etc", linuxDirectory, name);

/**
 * Returns the value at `path`, or undefined if `file` is missing or does not parse. There is no size limit: the agents'
 * state files may be far larger than settings files.
 */
export function readConfigValue(file: string, path: readonly string[]): unknown {
  const parse = file.endsWith(".toml") ? parseToml : file.endsWith(".env") ? parseEnv : parseJsonc;
  // A project may contain a symlink to a device, and reading that may never finish.
  const root = tryOrUndefined(() => statSync(file).isFile() && parse(new TextDecoder().decode(readFileSync(file))));
  return path.reduce<unknown>((value, key) => (isJsonObject(value) ? value[key] : undefined), root);
}

/** Lists the grouped handlers for `event` in `file`. */
export function listHookEntries(file: string, event: string): HookEntry[] {
  const toObjects = (value: unknown) => [value].flat().map((item): JsonObject => (isJsonObject(item) ? item : {}));
  return toObjects(readConfigValue(file, ["hooks", event])).flatMap(({ matcher, hooks }, groupIndex) =>
    toObjects(hooks).map((handler, handlerIndex) => ({ event, groupIndex, handlerIndex, matcher, handler })),
  );
}
