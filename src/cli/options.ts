// Options and arguments that several commands share.
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { Scope } from "../../protocol/decision.ts";

export const FILE_SCOPES = ["local", "project", "user"] satisfies Scope[];

export const JSON_OPTION = ["--json", "print JSON"] as const;
export const SESSION_FLAGS = "-s, --session <id>";

export const POLICY_OPTION = [
  "--policy <file>",
  "use this file as the policy, even if it is in audit mode; may be repeated",
  (file: string, previousFiles?: string[]) => collectOptionValues(resolve(file), previousFiles),
] as const;

export interface ConfirmationOptions {
  yes?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** Adds the options of a command that shows its changes, and asks before applying them. */
export function addConfirmationOptions(command: Command): Command {
  return command
    .option("-y, --yes", "do not ask")
    .option("--dry-run", "show what would change")
    .option(...JSON_OPTION)
    .hook("preAction", () => {
      const { yes, dryRun, json } = command.opts<ConfirmationOptions>();
      if (json && !yes && !dryRun) throw new Error("With --json, add --yes or --dry-run.");
    });
}

/** Collects a repeatable option. */
export function collectOptionValues(value: string, previousValues: string[] = []): string[] {
  return [...previousValues, value];
}

/**
 * Resolves `path` against the cwd. A path that starts with `~` is returned unchanged, so that it is saved in that form.
 */
export function resolveDirectoryArgument(path: string): string {
  return /^~(\/|$)/.test(path) ? path : resolve(path);
}

export function requireDirectory(path: string): void {
  const stats = statSync(path.replace(/^~/, homedir), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) throw new Error(`${path} is not a directory.`);
}
