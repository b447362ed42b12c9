// Stores when each agent last sent a tool call through its hook: the evidence that the hook runs. A profile is an agent
// together with one configuration directory.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { readText } from "../../files/json/read.ts";
import { PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import { tryOrUndefined } from "../../files/symlinks.ts";
import { isJsonObject, parseJson } from "../../text/json.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { AgentName } from "../agents.ts";

const STORE_VERSION = 1;
const MAX_PROFILES = 100;
const WRITE_INTERVAL_MS = 10_000;

const getStorePath = (home: string) => join(home, PERMD_DIRECTORY_NAME, "state/hook-calls.json");
const createProfileKey = (agent: AgentName, configDirectory: string) => `${agent}:${configDirectory}`;

/** Returns the times in epoch milliseconds by profile key, oldest first. */
function readCallTimes(home: string): Map<string, unknown> {
  const store = parseJson(tryOrUndefined(() => readText(getStorePath(home))) ?? "");
  const calls = isJsonObject(store) && store.version === STORE_VERSION ? store.calls : undefined;
  return new Map(isJsonObject(calls) ? Object.entries(calls) : []);
}

export function readLastCallTime(home: string, agent: AgentName, configDirectory: string): number | undefined {
  const time = readCallTimes(home).get(createProfileKey(agent, configDirectory));
  return typeof time === "number" ? time : undefined;
}

export type CallRecorder = (agent: AgentName, configDirectory: string) => void;

/** The recorder writes at most once per `WRITE_INTERVAL_MS` for each profile, and ignores a failed write. */
export function createCallRecorder(home: string): CallRecorder {
  const recentProfiles = new BoundedCache<string, true>(MAX_PROFILES, WRITE_INTERVAL_MS);
  return (agent, configDirectory) => {
    const key = createProfileKey(agent, configDirectory);
    if (recentProfiles.get(key)) return;
    recentProfiles.set(key, true);
    const callTimes = readCallTimes(home);
    callTimes.delete(key);
    const calls = Object.fromEntries([...callTimes.set(key, Date.now())].slice(-MAX_PROFILES));
    const path = getStorePath(home);
    tryOrUndefined(() => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(path, JSON.stringify({ version: STORE_VERSION, calls }), { mode: 0o600, fsync: false });
    });
  };
}
