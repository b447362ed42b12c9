// Repairs the specifier of a mistyped deny or ask rule. Each function takes the text of a whole rule.
import { parseRuleOutline } from "./parse.ts";

/** Other notations for "any arguments": `git push: *`, `git push：*`, `git push ...`, `git push <args>`, `^git push`. */
const ARGUMENT_PLACEHOLDER =
  /^(\w+(?:[ -]\w+)*)(?:: \*|：\*|::\*|;\*| …| \.\.\.| <[a-z]+>| \[args\])$|^\^([\w -]+\w)(?: ?\.\*)?$/;
const TYPOGRAPHIC_FLAG = /(?<= )[‐‑–—−]{1,2}([a-z][\w-]*)/gi;
const PROJECT_VARIABLE = /^\$\{?(?:PWD|\w+_PROJECT_DIR|workspaceFolder|workspaceRoot)\}?(?=\/)/;
const WINDOWS_PATH = /^(?:\.|~|\*\*)\\[^/]*$|^[\w.-]+\\+(?:[\w.]|\*\*)[^/]*$/;
/** `git {push,pull} *` and `git (push|pull) *`. */
const ALTERNATIVES = /^([\w-]+ )?(?:\{([\w-]+(?:,[\w-]+)+)\}|\(([\w-]+(?:\|[\w-]+)+)\))( \*|:\*)$/;

function replaceSpecifier(text: string, repair: (specifier: string) => string): string {
  return text.replace(/(?<=^\w+ *\( *)[^ ].*(?=\)$)/s, repair);
}

/** A word processor turns `--force` into `–force`, and `-rf` into `–rf`. */
function restoreFlagDashes(_: string, name: string): string {
  return `${name.length > 3 ? "--" : "-"}${name}`;
}

/** Also removes a field name (`command:`), a shell prompt, and a colon in place of a space (`git:push`). */
export function repairCommand(text: string): string {
  return replaceSpecifier(text, (specifier) => {
    const command = specifier
      .replace(/^command[:=] ?(?!\*)(["']?)(.+)\1$/, "$2")
      .replace(/^\$ (?=\w)/, "")
      .replace(/^([a-z]+):(?=-*[a-z][\w-]*(?:$|[ :]?\*$| -))/, "$1 ")
      .replace(/^[ａ-ｚ]+/, (name) => name.normalize("NFKC"))
      .replace(/[＊∗]/g, "*")
      .replace(/(?<=[ :]\*),$/, "")
      .replace(TYPOGRAPHIC_FLAG, restoreFlagDashes);
    const [, prefix, regexPrefix] = ARGUMENT_PLACEHOLDER.exec(command.trimEnd()) ?? [];
    return (prefix ?? regexPrefix) ? `${prefix ?? regexPrefix} *` : command;
  });
}

/** Repairs variables, a field name, pasted JSON, the `:*` of a Bash rule, and Windows or full-width separators. */
export function repairPath(text: string): string {
  return replaceSpecifier(text, (specifier) => {
    const path = specifier
      .replace(/^(?:file_)?path[:=] ?(?=[^*])/, "")
      .replace(/^\[?"([^"]+(?:", ?"[^"]+)*)"\]?$/, (_, list: string) => list.replaceAll('"', ""))
      .replace(/^\$(?:HOME|\{HOME\})(?=\/)/, "~")
      .replace(PROJECT_VARIABLE, ".")
      .replace(/／?＊+|／(?=\*)/g, (characters) => characters.normalize("NFKC"))
      .replace(/(?<=\*)[",]$/, "")
      .replace(/\/\.\.\.$/, "/**")
      .replace(/:\*$/, "*");
    return WINDOWS_PATH.test(path) ? path.replace(/\\+/g, "/") : path;
  });
}

export function repairHost(text: string): string {
  return replaceSpecifier(text, (specifier) =>
    specifier.replace(/^domain=/, "domain:").replace(/^(domain:) ?(["'])([^"']+)\2$/, "$1$3"),
  );
}

/** Repairs `mcp__server__`, `mcp__server__.*`, `mcp__server/*` and `Mcp(server:tool)`. */
export function repairMcpName(text: string): string {
  const [, server, tool = "*"] =
    /^mcp\(([\w-]+)(?:[:/]([\w*-]+))?\)$/i.exec(text) ?? /^mcp__([\w-]+?)(?:__|(?:__)?[./]\*)$/.exec(text) ?? [];
  return server === undefined ? text : `mcp__${server}__${tool}`;
}

function splitPathList(specifier: string): string[] | undefined {
  const items = specifier.split(/ *[,;|] */);
  // In `.env, keys`, a plain name continues the list.
  const startsWithPattern = /^(?:\.\w[^\s/]*|\S*\*\S*), /.test(specifier);
  const isPath = (item: string) => /^[^\s{}[\]]+$/.test(item) && (startsWithPattern || /[./*]/.test(item));
  if (items.length > 1) return items.every(isPath) ? items : undefined;
  // A file name may contain a space, so each word must itself look like a pattern.
  const words = specifier.split(/ +/);
  const isPattern = (word: string) => /^(?:\.\w[\w.*-]*|\*\.\w+|[\w.~/-]+\/\*\*)$/.test(word);
  return words.every(isPattern) ? words : undefined;
}

function splitCommandList(specifier: string): string[] | undefined {
  const [, prefix = "", braceList, groupList, suffix] = ALTERNATIVES.exec(specifier) ?? [];
  const alternatives = (braceList ?? groupList)?.split(/[,|]/);
  if (alternatives) return alternatives.map((word) => `${prefix}${word}${suffix}`);
  const items = specifier.split(/, */);
  const isCommand = (item: string) => /^\w[^"'(){}]*\*$/.test(item);
  return items.every((item) => isCommand(item) || /^[a-z][\w-]*$/.test(item)) ? items : undefined;
}

function splitHostList(specifier: string): string[] | undefined {
  const hosts = specifier.split(/ *[,|] */).map((item) => item.replace(/^domain: ?/, ""));
  return hosts.every((host) => /^[\w.*-]+$/.test(host)) ? hosts.map((host) => `domain:${host}`) : undefined;
}

const LIST_SPLITTERS = new Map([
  ["path", splitPathList],
  ["command", splitCommandList],
  ["host", splitHostList],
]);

/** Splits `Read(.env, *.key)`, `Bash(rm *, curl *)` and `WebFetch(domain:a.example, b.example)`. */
export function splitSpecifierList(text: string): string[] {
  const parsed = /[ ,;|]/.test(text) ? parseRuleOutline(text) : undefined;
  if (!parsed?.ok || parsed.rule.kind === "tool") return [text];
  const { kind, tool, specifier } = parsed.rule;
  const items = LIST_SPLITTERS.get(kind)?.(specifier) ?? [];
  return items.length > 1 ? items.map((item) => `${tool}(${item})`) : [text];
}
