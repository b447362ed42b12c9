// Resolves the working directory of a program with flags such as `git -C` or `pnpm --dir`.
import type { Invocation } from "../effects/invocation.ts";
import type { AnalysisPass } from "./analysis-pass.ts";
import type { Location } from "./location.ts";
import { resolveDirectoryChange } from "./path-effects.ts";

/** These programs resolve each directory flag relative to the previous flag. Most others use only the last flag. */
const CUMULATIVE_PROGRAM = /^(?:git|g?make|(?:g|bsd)?tar)$/;

export function resolveDirectoryFlags(
  { directories, canonical }: Invocation,
  location: Location,
  pass: AnalysisPass,
): Location {
  const cumulative = directories.reduce((current, path) => resolveDirectoryChange(path, current, pass), location);
  const lastPath = directories.length > 1 ? directories.at(-1) : undefined;
  if (!lastPath || CUMULATIVE_PROGRAM.test(canonical.path[0] ?? "")) return cumulative;
  const last = resolveDirectoryChange(lastPath, location, pass);
  return {
    directories: [...new Set([...last.directories, ...cumulative.directories])],
    isKnown: last.isKnown && cumulative.isKnown,
  };
}
