// Reads `pipelines` and `tasks` in pnpm-workspace.yaml, which name further scripts for pnpm to run.
import type { PackageScriptUse } from "../effects/invocation.ts";
import type { FileSystem } from "../files/file-system.ts";
import { joinPath } from "../files/lexical-paths.ts";
import { escapeWildcards } from "../text/wildcard.ts";
import { createNameMatcher, findWorkspace } from "./package-manifests.ts";

/** Above this task count, the analysis assumes that every script runs. */
const MAX_TASKS = 100;
/** Captures the indentation, the key and the rest of a line of a block mapping. */
const MAPPING_LINE = /^( *)("[^"]*"|'[^']*'|[^\s"'[{-](?:[^:]|:(?=\S))*):(?:\s(.*))?$/;
/** Syntax that is not parsed: an anchor, an alias, a tag, a block scalar, an escape or a flow mapping. */
const UNSUPPORTED_SYNTAX = /(?:^|[\s[,])[*&!|>{]|\\/;
const SCALAR = /"[^"]*"|'[^']*'|[^\s"',[\]](?:[^\n,[\]]*[^\s,[\]])?/g;

const removeQuotes = (text: string) => text.trim().replace(/^(["'])(.*)\1$/, "$2");

/** Returns the text of each value in a block mapping, or undefined if `text` is something else. */
function parseMapping(text: string): Map<string, string> | undefined {
  const values = new Map<string, string>();
  let current: { key: string; indentation: number } | undefined;
  for (const line of text.split("\n").filter((each) => !/^(?:---|\.\.\.)?\s*$/.test(each))) {
    const [, spaces = "", key, value = ""] = MAPPING_LINE.exec(line) ?? [];
    if (key !== undefined && spaces.length <= (current?.indentation ?? Infinity)) {
      current = { key: removeQuotes(key), indentation: spaces.length };
      values.set(current.key, value);
    } else if (current) values.set(current.key, `${values.get(current.key)}\n${line}`);
    else return undefined;
  }
  return values.has("<<") ? undefined : values;
}

/** Returns a name pattern for each task in a sequence. A task that cannot be determined is `*`. */
function parseTaskNames(text: string | undefined): string[] {
  if (text === undefined || UNSUPPORTED_SYNTAX.test(text)) return ["*"];
  return (text.replace(/^ *- /gm, "").match(SCALAR) ?? []).map((scalar) => {
    const name = removeQuotes(scalar).replace(/^\^|^.*#/, "");
    return /^\/.*\/$/.test(name) ? "*" : escapeWildcards(name);
  });
}

/** Returns the values whose keys match `namePattern`. Returns `[undefined]` if `mapping` is undefined. */
function selectValues(mapping: Map<string, string> | undefined, namePattern: string): (string | undefined)[] {
  const matchesName = createNameMatcher(namePattern);
  return mapping ? [...mapping].flatMap(([name, value]) => (matchesName(name) ? value : [])) : [undefined];
}

/** Replaces a pipeline with its scripts, and adds the scripts that `dependsOn` runs first. `cwd` is a real path. */
export function expandPnpmTasks(use: PackageScriptUse, cwd: string, fileSystem: FileSystem): PackageScriptUse[] {
  const { pnpmTarget, namePattern } = use;
  if (!pnpmTarget) return [use];
  const workspace = findWorkspace(cwd, fileSystem);
  const yaml = workspace && fileSystem.readText(joinPath(workspace.root, "pnpm-workspace.yaml"));
  const document = parseMapping((yaml ?? "").replace(/^\uFEFF|\r|(?<=^|\s)#.*/gm, ""));
  const [pipelines, tasks] = ["pipelines", "tasks"].map((key) => document && parseMapping(document.get(key) ?? ""));
  const isPipeline = pnpmTarget === "pipeline";
  const names = new Set(isPipeline ? selectValues(pipelines, namePattern).flatMap(parseTaskNames) : [namePattern]);
  // The loop also visits the names that it adds.
  for (const name of names) {
    if (names.size > MAX_TASKS) break;
    for (const task of selectValues(tasks, name).map((text) => (text === undefined ? text : parseMapping(text))))
      for (const dependency of parseTaskNames(task && (task.get("dependsOn") ?? ""))) names.add(dependency);
  }
  const includesWorkspaceRoot =
    use.includesWorkspaceRoot === true ||
    (document?.get("includeWorkspaceRoot") ?? "false").trim() !== "false" ||
    (isPipeline && (!workspace?.patterns.length || workspace.patterns.some((pattern) => /^\.\/?$/.test(pattern))));
  return (names.size > MAX_TASKS ? [namePattern, "*"] : [...names]).map((name) =>
    name === namePattern && !isPipeline
      ? use
      : { ...use, namePattern: name, scriptArguments: [], includesWorkspaceRoot },
  );
}
