// Infers the files that an MCP tool or another tool without a known schema accesses, from its name and arguments.
// Invariant: the result only ever restricts a call, so an incorrect inference cannot allow it.
import type { PathEffect } from "../effects/effects.ts";
import type { WalkOptions } from "../files/walk-options.ts";
import { isJsonObject, type JsonObject, parseJson } from "../text/json.ts";
import { splitMcpName } from "./names.ts";

export interface PathArgument {
  access: PathEffect["access"];
  /** A path or a `file:` URL. */
  path: string;
  walk?: WalkOptions | undefined;
}

const MAX_DEPTH = 6;
const MAX_BASE_DIRECTORIES = 4;
const MAX_PATH_LENGTH = 4096;

const createWordPattern = (words: string) => new RegExp(`(?:^|_)(?:${words.replaceAll(" ", "|")})(?:_|$)`);

const PATH_KEY =
  /(?:^|_)(?:\w*paths?|(?:in|out|input|output)?files?|(?:file_?|f|path)names?|files?_?(?:uris?|list|spec|to_\w+)|save_as|dirs?|director(?:y|ies)|folders?|source|src|destination|dest|dst|attachments?)_?\d?$|^path_in_/;
/** Keys that name a path only in a tool that works on files. */
const AMBIGUOUS_KEY =
  /^(?:uris?|target|to|from|input|output|name|document|location|resource|image|config|script|notebook)$/;
const FILE_NAME = /^[\w.@-]+(?:\/[\w.@-]+)+$|^[\w-]*\.[a-z]\w*$/i;
/** `a.ts:10:2`, `a.ts:10-20` and `a.ts#L10`. */
const LINE_SUFFIX = /(?::\d+(?:[:-]\d+)?|#L\d+(?:-L?\d+)?)$/;
const LIST_KEY = /(?:paths|files|names|list)$/;
/** A gateway tool takes another tool's arguments as JSON text. */
const ENCODED_ARGUMENTS_KEY = /^(?:arguments|args|params|parameters|input|paths|files)$/;
const NEW_CONTENT_KEYS = ["content", "contents", "file_text", "new_string", "newText", "edits"];
/** Keys that name the tool's base directory, not a file that it reads or changes. */
const BASE_KEY = createWordPattern("cwd root project repo repository workspace workdir working base");
const TEXT_KEY = createWordPattern(
  "contents? text string body query pattern regex message prompt description code command url route endpoint xpath jsonpath exclude ignore",
);
/** `body_file` names a file, although `body` is text. */
const TEXT_FILE_KEY = /^(?:contents?|text|body|query|message|prompt|description|(?:source_)?code)_(?:file|path)/;
const SOURCE_KEY = createWordPattern("source src from old input template attachments? body message prompt");
const TARGET_KEY = createWordPattern("new to target");
const OUTPUT_KEY = createWordPattern("destination dest dst output out outfile outputfile save");

const READ_VERB = /^(?:read|get|view|show|open|find|search|grep|list|preview|check|analyze)_(?!and_|replace)/;
/** Adding a comment or review to a file does not change the file. */
const COMMENT_ACTION = createWordPattern("comment review");
const COPY_VERB = createWordPattern("copy cp upload");
const EDIT_VERB = createWordPattern(
  "(?:multi)?edit(?:file)? patch replace insert update modify change apply (?:re)?format (?:auto)?fix refactor organize (?:add|remove)_imports? in_place",
);
const WRITE_VERB = createWordPattern(
  "write(?:file)? overwrite put set create(?:file)? append prepend save mkdir touch download export screenshot truncate chmod chown (?:new|make|generate|clear|restore|revert)_(?:files?|dir|directory|folder)",
);
const MOVE_VERB = createWordPattern("move rename mv");
const REMOVE_VERB = createWordPattern("delete(?:file)? remove rm unlink trash");
const ARCHIVE_VERB = createWordPattern("pack zip tar compress");
const LIST_VERB = createWordPattern("list ls tree glob info stat exists");
const FILE_TOOL = /(?:^|_)files?$|^(?:read|write|copy|move|cat)$/;
const CONTENT_SEARCH = /grep|search_(?:for|in|code|text|content|file_content)|(?:code|text|regex)_search/;

function toSnakeCase(name: string): string {
  return name
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, "_")
    .replace(/[-. ]/g, "_")
    .toLowerCase();
}

function* listStringArguments(value: unknown, key: string, depth: number): Generator<[key: string, text: string]> {
  if (typeof value === "string") {
    const decoded = depth < MAX_DEPTH && ENCODED_ARGUMENTS_KEY.test(key) && /^[[{]/.test(value) && parseJson(value);
    if (decoded) yield* listStringArguments(decoded, key, depth + 1);
    else yield [key, value];
  } else if (depth >= MAX_DEPTH) return;
  else if (Array.isArray(value)) for (const item of value) yield* listStringArguments(item, key, depth + 1);
  else if (isJsonObject(value)) {
    // With thousands of keys, `Object.entries` is several times slower.
    for (const name of Object.keys(value)) {
      const item = value[name];
      // `files` may map paths to contents, or list objects that each have a `name`.
      if (key === "files" && /[./]/.test(name)) yield [key, name];
      else yield* listStringArguments(item, key === "files" && name === "name" ? key : name, depth + 1);
    }
  }
}

const isBaseKey = (key: string) => BASE_KEY.test(key) && !/file|relative|^path_in_/.test(key);

function inferAccess(action: string, key: string, hasNewContent: boolean): PathEffect["access"][] {
  if (isBaseKey(key)) return ["list"];
  if (OUTPUT_KEY.test(key)) return ["write"];
  if (!PATH_KEY.test(key)) return ["read"];
  if (!READ_VERB.test(action) && !COMMENT_ACTION.test(action)) {
    if (MOVE_VERB.test(action)) return TARGET_KEY.test(key) ? ["write"] : ["read", "remove"];
    if (COPY_VERB.test(action)) return TARGET_KEY.test(key) ? ["write"] : ["read"];
    if (SOURCE_KEY.test(key)) return ["read"];
    if (REMOVE_VERB.test(action)) return ["remove"];
    if (EDIT_VERB.test(action)) return ["read", "write"];
    if (WRITE_VERB.test(action) || hasNewContent) return ["write"];
  }
  return LIST_VERB.test(action) ? ["list"] : ["read"];
}

/** Returns the arguments, such as `cwd` or `projectPath`, from which the tool may resolve a relative path. */
function listBaseDirectories(input: JsonObject): string[] {
  const isBase = (name: string, value: unknown): value is string =>
    typeof value === "string" && /^(?:~?|\.\.?)\//.test(value) && isBaseKey(toSnakeCase(name.slice(0, 100)));
  return Object.keys(input)
    .flatMap((name) => (isBase(name, input[name]) ? input[name] : []))
    .slice(0, MAX_BASE_DIRECTORIES);
}

/** Returns the paths that the value `text` of the argument `key` may denote. */
function listCandidatePaths(text: string, key: string, baseDirectories: readonly string[]): string[] {
  const items = LIST_KEY.test(key) ? text.split(/[,\n]/).map((item) => item.trim()) : [];
  return [...new Set([text, text.replace(LINE_SUFFIX, ""), ...items])]
    .filter((path) => path !== "" && !path.includes("\n"))
    .flatMap((path) =>
      /^(?:~?|file:)\//i.test(path) ? path : [path, ...baseDirectories.map((directory) => `${directory}/${path}`)],
    );
}

/** Stops after more than `maxCount` arguments, so that the caller can detect the excess. */
export function inferPathArguments(tool: string, input: JsonObject, maxCount: number): PathArgument[] {
  const operation =
    [input.command, input.operation, input.action, input.op, input.mode].find((value) => typeof value === "string") ??
    "";
  const action = toSnakeCase(
    `${splitMcpName(tool)?.tool ?? tool}${/^\w{1,32}$/.test(operation) ? `_${operation}` : ""}`,
  );
  // A relative path in a hosted repository or a bucket is not a local file, except as the source of an upload.
  const isRemote = (("owner" in input && "repo" in input) || "bucket" in input) && !action.includes("upload");
  const isFileTool = FILE_TOOL.test(action);
  const readsRecursively =
    [CONTENT_SEARCH, COPY_VERB, ARCHIVE_VERB].some((pattern) => pattern.test(action)) ||
    input.searchType === "content" ||
    (action.includes("search") && typeof input.regex === "string");
  const hasNewContent = isFileTool && NEW_CONTENT_KEYS.some((key) => key in input);
  const baseDirectories = listBaseDirectories(input);
  const pathArguments: PathArgument[] = [];
  for (const [name, text] of listStringArguments(input, "", 0)) {
    if (pathArguments.length > maxCount) break;
    if (text.length > MAX_PATH_LENGTH) continue;
    const path = text
      .trim()
      .replace(/^\$(?:HOME|\{HOME\})(?=\/)/, "~")
      .replace(/^view-source:/, "");
    const originalKey = toSnakeCase(name.slice(0, 100));
    if (path === "" || (path.includes("\n") && !LIST_KEY.test(originalKey))) continue;
    const isLocalPath = /^(?:~?|\.\.?)\//.test(path) && (PATH_KEY.test(originalKey) || !TEXT_KEY.test(originalKey));
    const isFileUrl = /^file:\//i.test(path);
    const isFileName = /^(?:in|out)put$/.test(originalKey) && FILE_NAME.test(path);
    const key =
      AMBIGUOUS_KEY.test(originalKey) && (isFileTool || isLocalPath || isFileUrl || isFileName)
        ? `${originalKey}_path`
        : originalKey;
    const isPathKey = PATH_KEY.test(key) && (!TEXT_KEY.test(key) || TEXT_FILE_KEY.test(key));
    if (!isLocalPath && !isFileUrl && !(isPathKey && !isRemote && !/^\w+:\/\//.test(path))) continue;
    const paths = listCandidatePaths(path, originalKey, baseDirectories);
    for (const access of inferAccess(action, key, hasNewContent)) {
      const walk = access === "remove" || (access === "read" && readsRecursively) ? {} : undefined;
      pathArguments.push(...paths.map((candidate) => ({ access, path: candidate, walk })));
    }
  }
  return pathArguments;
}
