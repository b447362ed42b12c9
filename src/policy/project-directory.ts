// Finds the checkout or project that contains a directory, so that one approval covers the whole project.
import { getDirname, joinPath } from "../files/lexical-paths.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { containsHomeDirectory } from "./suggestions.ts";

const PROJECT_MANIFESTS = ["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "pom.xml", "Gemfile"];
/** Directories that are never a project root, even if they contain a manifest or `.git`. */
const SHARED_DIRECTORY =
  /^(?:\/private)?(?:\/var)?\/[^/]*$|^\/(?:usr\/local|opt\/homebrew)$|\/\.(?:config|local|cache)$/;

/** Returns the nearest checkout that contains `directory`, else the nearest project, else `directory` itself. */
export function findProjectDirectory(directory: string, context: EvaluationContext): string {
  const hasEntry = (parent: string, name: string) => context.fileSystem.getType(joinPath(parent, name)) !== undefined;
  let projectDirectory: string | undefined;
  for (
    let ancestor = directory;
    !SHARED_DIRECTORY.test(ancestor) && !containsHomeDirectory(ancestor, context);
    ancestor = getDirname(ancestor)
  ) {
    if (hasEntry(ancestor, ".git")) return ancestor;
    if (PROJECT_MANIFESTS.some((name) => hasEntry(ancestor, name))) projectDirectory ??= ancestor;
  }
  return projectDirectory ?? directory;
}
