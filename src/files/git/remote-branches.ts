// Maps the branches of remotes to their remote-tracking refs.
import { findSetting, type GitSetting } from "./config.ts";
import type { RevisionReader } from "./revisions.ts";

const REFSPEC = /^"?\+?([^:*]+)(\*?)([^:]*):(refs\/[^\s"]+)/;

/** Returns the ref to which each remote's refspecs map `branch`. `remote` is in lowercase, like every config key. */
export function listTrackingRefs(branch: string, settings: readonly GitSetting[]): { remote: string; ref: string }[] {
  const source = `refs/heads/${branch}`;
  return settings.flatMap(([key, value]) => {
    const [, remote] = /^remote\.(.+)\.fetch$/s.exec(key) ?? [];
    const [, prefix = "", wildcard, suffix = "", destination] = (remote && REFSPEC.exec(value)) || [];
    const isMatch = wildcard ? source.startsWith(prefix) && source.endsWith(suffix) : source === prefix;
    if (remote === undefined || destination === undefined || !isMatch) return [];
    return { remote, ref: destination.replace("*", () => source.slice(prefix.length, source.length - suffix.length)) };
  });
}

/**
 * Returns the refs from which `git switch BRANCH` may create the missing `branch`. If several remotes have it, git uses
 * `checkout.defaultRemote`, which `commandLine` may override.
 */
export function guessRemoteBranches(
  branch: string,
  reader: RevisionReader,
  settings: readonly GitSetting[],
  commandLine = "",
): string[] {
  const matches = listTrackingRefs(branch, settings).filter(({ ref }) => reader.resolveCommit(ref));
  const includesAllMatches =
    new Set(matches.map(({ remote }) => remote)).size < 2 || /defaultremote/i.test(commandLine);
  const defaultRemote = findSetting(settings, "checkout.defaultRemote")?.toLowerCase();
  return matches.filter(({ remote }) => includesAllMatches || remote === defaultRemote).map(({ ref }) => ref);
}
