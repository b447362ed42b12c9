// Loads settings files that are not in force, for a simulation.
import { FileError, readText } from "../../files/json/read.ts";
import { createEmptySettings } from "../../settings/content.ts";
import type { LoadedFile } from "../../settings/merge.ts";
import { parseSettings } from "../../settings/parse.ts";
import { SessionError } from "../sessions/errors.ts";

/** Throws a SessionError if the file is missing or does not parse. */
export function loadProposedFile(path: string, scope: LoadedFile["scope"]): LoadedFile {
  try {
    const text = readText(path);
    if (text === undefined) throw new FileError(path, "does not exist");
    return {
      path,
      scope,
      state: { content: parseSettings(path, scope, text) ?? createEmptySettings(), isPresent: true },
    };
  } catch (error) {
    throw error instanceof FileError ? new SessionError("invalid", error.message) : error;
  }
}

/** Returns the files by descending precedence: the last of `paths` first. Throws on an unknown key or value. */
export function loadProposedPolicy(paths: readonly string[] = []): LoadedFile[] {
  return paths.toReversed().map((path) => {
    const file = loadProposedFile(path, "policy");
    const { misspelling } = file.state.content;
    if (misspelling) throw new SessionError("invalid", misspelling.message);
    return file;
  });
}
