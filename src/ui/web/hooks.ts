import { createContext, useContext, useEffect, useState, useSyncExternalStore } from "react";
import type { Update } from "../../../protocol/decision.ts";
import type { Params, RequestName, Result } from "../../../protocol/methods.ts";
import type { SessionInfo } from "../../../protocol/sessions.ts";
import { getErrorMessage } from "../../../protocol/wire/errors.ts";
import type { Translate } from "../../text/messages/catalogue.ts";
import type { ConsoleModel, ConsoleState } from "./model.ts";

export const ModelContext = createContext<ConsoleModel | undefined>(undefined);

export function useModel(): ConsoleModel {
  const model = useContext(ModelContext);
  if (!model) throw new Error("The console has no model.");
  return model;
}

export function useConsoleState(): ConsoleState {
  const { subscribe, getState } = useModel();
  return useSyncExternalStore(subscribe, getState);
}

export function useMessages<Key extends string>(getTranslator: (locale: string) => Translate<Key>): Translate<Key> {
  return getTranslator(useConsoleState().language);
}

/** Returns `value` after it has been unchanged for `delayMs`. */
export function useDebouncedValue<Value>(value: Value, delayMs = 80): Value {
  const [debouncedValue, setDebouncedValue] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedValue(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return debouncedValue;
}

/** Returns the current time in milliseconds, updated every second. */
export function useCurrentTime(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

interface QueryState<Name extends RequestName> {
  /** The params of the request that produced `result`. They lag behind the current params while the user types. */
  params?: Params<Name>;
  result?: Result<Name>;
  error?: string;
}

/**
 * Sends a request to the daemon, and repeats it whenever `params` or `revision` change. Without `revision`, it is
 * repeated whenever the sessions or the settings change.
 */
export function useDaemonQuery<Name extends RequestName>(
  method: Name,
  params: Params<Name> | undefined,
  revision?: number,
): QueryState<Name> {
  const { client } = useModel();
  const { isConnected, session } = useConsoleState();
  const [queryState, setQueryState] = useState<QueryState<Name>>({});
  const serializedParams = JSON.stringify(params);
  useEffect(() => {
    if (!params || !isConnected) return setQueryState({});
    let isLatest = true;
    client.request(method, params).then(
      (result) => isLatest && setQueryState({ params, result }),
      (error: unknown) => isLatest && setQueryState({ error: getErrorMessage(error) }),
    );
    return () => {
      isLatest = false;
    };
    // The live model refetches all sessions on every change, so `session` has a new identity whenever any of them
    // changes.
  }, [client, method, serializedParams, isConnected, revision ?? session]);
  return params ? queryState : {};
}

/** `runAction` resolves to whether the action succeeded. After a failure, `error` is set until `inputs` changes. */
export function useAction(inputs?: unknown) {
  const [state, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  useEffect(() => setState((current) => (current.error ? {} : current)), [JSON.stringify(inputs)]);
  async function runAction(action: () => Promise<unknown>): Promise<boolean> {
    setState({ isBusy: true });
    try {
      await action();
      setState({});
      return true;
    } catch (error) {
      setState({ error: getErrorMessage(error) });
      return false;
    }
  }
  return { ...state, runAction };
}

/** Like `useAction`, for updates of `session`. An error also clears when the session's settings or mode change. */
export function useUpdates({ sessionId, warnings, mode, host, disabledModes }: SessionInfo, inputs?: unknown) {
  const { client } = useModel();
  const { runAction, error } = useAction([inputs, warnings, mode, host, disabledModes]);
  const sendUpdates = (...updates: Update[]) =>
    runAction(() => client.request("applyDecision", { sessionId, decision: { behavior: "allow", updates } }));
  return { sendUpdates, error };
}

/** Counts the received `event` notifications for which `isCounted` returns true. */
export function useEventCount<Name extends "audited" | "settingsChanged">(
  event: Name,
  isCounted: (params: Params<Name>) => boolean = () => true,
): number {
  const { client } = useModel();
  const [count, setCount] = useState(0);
  useEffect(
    () => client.on(event, (params) => isCounted(params as Params<Name>) && setCount((previous) => previous + 1)),
    [client, event],
  );
  return count;
}
