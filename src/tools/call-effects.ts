// Converts a tool call to its effects. The first effect is always the `tool` effect.
import { fileURLToPath } from "node:url";
import type { ToolCall } from "../../protocol/decision.ts";
import { createPathEffect, type Effect, getUrlHost, type PathEffect } from "../effects/effects.ts";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import type { FileSystem } from "../files/file-system.ts";
import type { UserDirectories } from "../files/git/repository.ts";
import { resolvePath } from "../files/lexical-paths.ts";
import type { WalkOptions } from "../files/walk-options.ts";
import { MAX_EFFECTS } from "../shell/analysis-pass.ts";
import { analyzeShellCommand } from "../shell/command-effects.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import { getToolKind, type ToolKind } from "./names.ts";
import { inferPathArguments } from "./path-arguments.ts";
import { createSearchWalk, getGlobBaseDirectories } from "./search-tools.ts";

export interface PathContext extends UserDirectories {
  /** The base for relative paths. If `isDirectoryKnown` is false, this is the session's working directory. */
  directory: string;
  isDirectoryKnown: boolean;
  fileSystem: FileSystem;
}

type ToolInput = ToolCall["input"];

const PATH_FIELDS = ["file_path", "notebook_path", "path", "filePath", "absolute_path", "dir_path", "paths"];
const DIRECTORY_FIELDS = ["directory", "dir_path", "workdir", "working_directory", "cwd"];
/** The input fields that a rule such as `Agent(name)` or `PowerShell(text)` is matched against. */
const SUBJECT_FIELDS: Partial<Record<ToolKind, string[]>> = {
  agent: ["subagent_type", "agent_name", "agent_type"],
  skill: ["skill", "name", "command"],
  foreignShell: ["command"],
  other: ["command"],
};
const TARGET_FIELDS: Partial<Record<ToolKind, string[]>> = {
  ...Object.fromEntries(["read", "write", "delete", "list", "search"].map((kind) => [kind, PATH_FIELDS])),
  glob: [...PATH_FIELDS, "pattern"],
  fetch: ["url"],
  shell: DIRECTORY_FIELDS,
};
const KINDS_NEEDING_TOOL_APPROVAL = new Set<ToolKind>(["mcp", "agent", "skill", "question", "harmless"]);
const FILE_ACCESS: Partial<Record<ToolKind, PathEffect["access"]>> = { read: "read", write: "write", delete: "remove" };

/** Per-call limits: the number of paths, URLs and declared commands, and the total length of the paths and URLs. */
export const MAX_TARGETS = 1000;
export const MAX_TARGETS_LENGTH = 64_000;

export function* analyzeToolCall(call: ToolCall, tool: string, pathContext: PathContext): CooperativeTask<Effect[]> {
  const kind = getToolKind(tool);
  const limitReason = findExceededLimit(call, kind);
  if (limitReason)
    return [
      { kind: "tool", isRestrictionOnly: true },
      { kind: "opaque", reason: limitReason, exceedsLimit: true },
    ];
  const { reads = [], writes = [], commands = [], urls = [] } = call.effects ?? {};
  let effects: Effect[] = call.effects
    ? [
        ...reads.flatMap((path) => analyzePath("read", path, pathContext, {})),
        ...writes.flatMap((path) => analyzePath("write", path, pathContext)),
        ...urls.flatMap((url) => analyzeUrl(url, pathContext)),
      ]
    : [];
  for (const command of commands) {
    const commandEffects = yield* analyzeShellCommand(
      command,
      { directories: [pathContext.directory], isKnown: pathContext.isDirectoryKnown },
      pathContext,
      pathContext.fileSystem,
    );
    // Spans are offsets into `input.command`, so they do not apply to declared commands.
    for (const effect of commandEffects) effect.span = undefined;
    effects = effects.concat(commandEffects);
    if (commands.length > 1) yield;
    if (effects.length < MAX_EFFECTS) continue;
    effects.push({ kind: "opaque", reason: `it has more than ${MAX_EFFECTS} effects`, exceedsLimit: true });
    break;
  }
  const hasDeclaredEffects = reads.length + writes.length + commands.length + urls.length > 0;
  const inputEffects =
    kind === "shell"
      ? yield* analyzeShellInput(call.input, pathContext)
      : analyzeToolInput(kind, tool, call.input, pathContext);
  const isInputMissing = inputEffects === undefined && !(kind === "shell" ? commands.length > 0 : hasDeclaredEffects);
  if (isInputMissing)
    effects.push({
      kind: "opaque",
      reason: `the input of ${tool} does not specify a target`,
      mayRunUnanalyzedCode: kind === "shell",
    });
  const needsToolApproval = KINDS_NEEDING_TOOL_APPROVAL.has(kind) || (kind === "other" && !hasDeclaredEffects);
  const [rawSubject] = getStringFields(call.input, SUBJECT_FIELDS[kind] ?? []);
  const subject = kind === "skill" ? rawSubject?.trim().replace(/^\//, "") : rawSubject;
  const toolEffects: Effect[] = [{ kind: "tool", subject, isRestrictionOnly: !needsToolApproval }];
  return toolEffects.concat(inputEffects ?? [], effects);
}

function findExceededLimit({ input, effects = {} }: ToolCall, kind: ToolKind): string | undefined {
  const { reads = [], writes = [], urls = [], commands = [] } = effects;
  const targets = getStringFields(input, TARGET_FIELDS[kind] ?? []).concat(reads, writes, urls);
  return findExceededTargetLimit(targets, commands.length);
}

function findExceededTargetLimit(targets: readonly string[], commandCount = 0): string | undefined {
  if (targets.length + commandCount > MAX_TARGETS) return `it names more than ${MAX_TARGETS} targets`;
  const length = targets.reduce((sum, target) => sum + target.length, 0);
  return length > MAX_TARGETS_LENGTH ? `its paths and URLs exceed ${MAX_TARGETS_LENGTH} characters` : undefined;
}

function getStringFields(input: ToolInput, fields: readonly string[]): string[] {
  const texts: string[] = [];
  for (const field of fields) {
    const value = input[field];
    if (value === undefined || value === null || value === "") continue;
    // A non-string value is treated as an unknown path.
    for (const item of Array.isArray(value) ? value : [value])
      texts.push(typeof item === "string" ? item : UNKNOWN_TEXT);
  }
  return texts;
}

function* analyzeShellInput(input: ToolInput, pathContext: PathContext): CooperativeTask<Effect[] | undefined> {
  if (typeof input.command !== "string") return undefined;
  const { directory, isDirectoryKnown, fileSystem } = pathContext;
  const [inputDirectory] = getStringFields(input, DIRECTORY_FIELDS);
  const location =
    inputDirectory === undefined
      ? { directories: [directory], isKnown: isDirectoryKnown }
      : {
          directories: [resolvePath(directory, inputDirectory)],
          isKnown: inputDirectory !== UNKNOWN_TEXT && (isDirectoryKnown || inputDirectory.startsWith("/")),
        };
  return yield* analyzeShellCommand(input.command, location, pathContext, fileSystem);
}

/** Returns undefined if a required field of `input` is missing. */
function analyzeToolInput(
  kind: ToolKind,
  tool: string,
  input: ToolInput,
  pathContext: PathContext,
): Effect[] | undefined {
  const paths = getStringFields(input, PATH_FIELDS);
  const directories = paths.length > 0 ? paths : ["."];
  const access = FILE_ACCESS[kind];
  if (access) {
    if (paths.length === 0) return undefined;
    const effects = paths.flatMap((path) => analyzePath(access, path, pathContext, kind === "delete" ? {} : undefined));
    for (const effect of effects) effect.removesAllEntries = effect.mayReplaceDirectory = kind === "delete";
    // An edit reveals the file's content to the agent, so read restrictions also apply.
    const impliedReads =
      kind === "write" && tool !== "Write"
        ? effects.map((effect) => Object.assign(createPathEffect("read", effect), { isRestrictionOnly: true }))
        : [];
    return [...effects, ...impliedReads];
  }
  switch (kind) {
    case "list":
      return directories.flatMap((path) => analyzePath("list", path, pathContext));
    case "glob":
      return directories
        .flatMap((path) => getGlobBaseDirectories(path, getStringFields(input, ["pattern"])[0] ?? ""))
        .flatMap((directory) => analyzePath("list", directory, pathContext));
    case "search": {
      const [glob] = getStringFields(input, ["glob", "include", "include_pattern"]);
      const startsAtCwd = directories.every(
        (path) => path === "." || (pathContext.isDirectoryKnown && path === pathContext.directory),
      );
      const walk = createSearchWalk({
        glob,
        type: getStringFields(input, ["type"])[0],
        searchesIgnored: Boolean(input.no_ignore),
        startsAtCwd,
      });
      const printsNoContent = input.output_mode === "files_with_matches" || input.output_mode === "count";
      return directories
        .flatMap((path) => analyzePath("read", path, pathContext, walk))
        .map((effect) => Object.assign(effect, { printsNoContent }));
    }
    case "fetch":
      return typeof input.url === "string" ? analyzeUrl(input.url, pathContext) : undefined;
    case "foreignShell":
      return [{ kind: "opaque", reason: `${tool} code is not analyzed`, mayRunUnanalyzedCode: true }];
    case "mcp":
    case "other":
      return analyzePathArguments(tool, input, pathContext);
    default:
      return [];
  }
}

function analyzePathArguments(tool: string, input: ToolInput, pathContext: PathContext): Effect[] {
  const pathArguments = inferPathArguments(tool, input, MAX_TARGETS);
  const limitReason = findExceededTargetLimit(pathArguments.map(({ path }) => path));
  if (limitReason) return [{ kind: "opaque", reason: limitReason, exceedsLimit: true }];
  return pathArguments
    .flatMap(({ access, path, walk }) => analyzePath(access, parseFileUrl(path) ?? path, pathContext, walk))
    .map((effect) =>
      Object.assign(effect, { isRestrictionOnly: true, mayReplaceDirectory: effect.access === "remove" }),
    );
}

function parseFileUrl(url: string): string | undefined {
  try {
    return /^file:/i.test(url) ? fileURLToPath(url) : undefined;
  } catch {
    return undefined;
  }
}

function analyzePath(
  access: PathEffect["access"],
  inputPath: string,
  { home, directory, isDirectoryKnown, fileSystem }: PathContext,
  walk?: WalkOptions,
): PathEffect[] {
  const path = inputPath.replace(/^~(?=\/|$)/, () => home);
  const lexicalPath = resolvePath(directory, path);
  if (path.includes(UNKNOWN_TEXT))
    return [createPathEffect(access, { lexicalPath, realPath: lexicalPath, certainty: "unknown" })];
  const certainty = isDirectoryKnown || path.startsWith("/") ? "certain" : "guessed";
  // Resolve both ways: some tools normalize `symlink/..` lexically, and others let the kernel resolve it.
  const realPaths = new Set([
    fileSystem.resolveRealPath(path, directory),
    fileSystem.resolveRealPath(lexicalPath, directory),
  ]);
  return [...realPaths].map((realPath) =>
    Object.assign(createPathEffect(access, { lexicalPath, realPath, certainty }), { walk }),
  );
}

function analyzeUrl(url: string, pathContext: PathContext): Effect[] {
  const path = /^file:\/\/\//i.test(url) ? parseFileUrl(url) : undefined;
  if (path !== undefined) return analyzePath("read", path, pathContext);
  const host = /^\s*file:/i.test(url) ? undefined : getUrlHost(url);
  return [host ? { kind: "fetch", host } : { kind: "opaque", reason: "its URL has no host" }];
}
