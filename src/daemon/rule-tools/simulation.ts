// Evaluates calls under hypothetical settings, without modifying a session, file or log, or querying the classifier.
import { setImmediate } from "node:timers/promises";
import type { Behavior, Mode, ToolCall, Verdict } from "../../../protocol/decision.ts";
import type { LoggedDecision } from "../../../protocol/methods/log.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { type LoadedFile, mergeFiles } from "../../settings/merge.ts";
import { evaluateCallAsync } from "../evaluate.ts";
import { applySessionUpdate } from "../sessions/overrides.ts";
import { type ResolvedSession, resolveSession } from "../sessions/resolve.ts";

export const DEFAULT_ENTRY_LIMIT = 1000;

export interface SimulationOverrides {
  mode?: Mode | undefined;
  /** Lets `files` set a more permissive `defaultMode` than the session has, as they could for a new session. */
  isNewSession?: boolean;
  rules?: Partial<Record<Behavior, string[] | undefined>>;
  /**
   * Replaces the session's settings files. An untrusted grant stays untrusted unless `isTrusted` is true for its file.
   */
  files?: { list: readonly LoadedFile[]; isTrusted: (path: string | undefined) => boolean };
}

export function applyOverrides(
  base: ResolvedSession,
  { mode, isNewSession, rules = {}, files }: SimulationOverrides,
): Snapshot {
  let { settings, overrides } = base;
  if (files) {
    const untrustedGrantKeys = new Set(settings.pendingGrants.map((grant) => JSON.stringify(grant)));
    const mergedSettings = mergeFiles(
      files.list,
      (grant) => files.isTrusted(grant.source.file) || !untrustedGrantKeys.has(JSON.stringify(grant)),
    );
    settings = { ...settings, ...mergedSettings };
  }
  for (const behavior of ["allow", "ask", "deny"] as const) {
    overrides = applySessionUpdate(
      overrides,
      { type: "addRules", behavior, rules: rules[behavior] ?? [], destination: "session" },
      settings.workspacePaths,
    );
  }
  const { cwd, internalPaths, permdOwnedPaths: permdPaths, toolAllowlists, createdInBypass } = base.snapshot;
  const config = {
    cwd,
    internalPaths: [...internalPaths],
    permdPaths,
    bypassBy: createdInBypass ? ("host" as const) : undefined,
    defaultModeLimit: isNewSession ? undefined : base.defaultMode,
  };
  const { snapshot } = resolveSession(config, { ...overrides, mode: mode ?? overrides.mode }, settings, base.parent);
  const sessionToolLists = toolAllowlists.filter(
    (list) => !base.settings.toolAllowlists.some((other) => other === list),
  );
  return {
    ...snapshot,
    layers: [...snapshot.layers, ...(base.roleLayers ?? [])],
    toolAllowlists: [...snapshot.toolAllowlists, ...sessionToolLists],
  };
}

/** Yields to the event loop first, because callers evaluate thousands of calls in a loop. */
export async function evaluateSimulatedCall(call: ToolCall, snapshot: Snapshot): Promise<Verdict> {
  await setImmediate();
  return evaluateCallAsync(call, snapshot);
}

/** Groups `entries` by `getKey`. Returns the first entry and the size of each group, in order of first occurrence. */
export function groupByKey(entries: readonly LoggedDecision[], getKey: (entry: LoggedDecision) => unknown) {
  const groups = new Map<string, { entry: LoggedDecision; count: number }>();
  for (const entry of entries) {
    const key = JSON.stringify(getKey(entry));
    const group = groups.get(key) ?? { entry, count: 0 };
    group.count++;
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** Returns a function that calls `create` once per key and caches the result. */
export function createMemoizer<Value>(): (key: unknown, create: () => Value) => Value {
  const cache = new Map<string, Value>();
  return (key, create) => {
    const value = cache.get(JSON.stringify(key)) ?? create();
    cache.set(JSON.stringify(key), value);
    return value;
  };
}
