// Watches a file through its nearest existing ancestor directory, so that an idle daemon does no work.
// Events only trigger notifications: every check verifies the freshness of its settings by itself.
import { type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { listSelfAndAncestors, resolveRealPath } from "../files/paths.ts";
import { getFileStats } from "./freshness.ts";

/** Delays the first watcher, so that a short-lived session never creates one. */
const START_DELAY_MS = 200;
/** Debounces the several events that one save causes. */
const EVENT_DELAY_MS = 20;
/** The retry interval after the system's watcher limit is reached. */
const RETRY_INTERVAL_MS = 5000;

/** Calls `onEvent` when `file` may have changed, until the returned function is called. */
export function watchFile(file: string, onEvent: () => void): () => void {
  const watchers: FSWatcher[] = [];
  let timer: NodeJS.Timeout | undefined;
  const scheduleRefresh = (delayMs: number) => (timer ??= setTimeout(refreshWatchers, delayMs).unref());
  const closeWatchers = () => watchers.splice(0).forEach((watcher) => watcher.close());

  // An event may have created, removed or replaced a directory or a symlink on the path, so recreate the watchers.
  function refreshWatchers(): void {
    timer = undefined;
    closeWatchers();
    try {
      for (const path of new Set([file, resolveRealPath(file)]))
        watchers.push(watchNearestDirectory(path, () => scheduleRefresh(EVENT_DELAY_MS)));
    } catch {
      scheduleRefresh(RETRY_INTERVAL_MS);
    }
    onEvent();
  }

  scheduleRefresh(START_DELAY_MS);
  return () => {
    clearTimeout(timer);
    closeWatchers();
  };
}

function watchNearestDirectory(path: string, onEvent: () => void): FSWatcher {
  const entry = listSelfAndAncestors(path).find((candidate) => isDirectory(dirname(candidate))) ?? path;
  const directory = dirname(entry);
  // The directory's own name is reported when it is removed or renamed.
  const names = [basename(entry), basename(directory), null];
  const watcher = watch(directory, (_, name) => names.includes(name) && onEvent()).on("error", onEvent);
  // The missing directory may have been created before the watcher started.
  if (entry !== path && isDirectory(entry)) onEvent();
  return watcher;
}

function isDirectory(path: string): boolean {
  const stats = getFileStats(path);
  return typeof stats === "object" && stats.isDirectory();
}
