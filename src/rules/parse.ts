// Parses rule text. How broadly a rule matches depends on its behavior, and is implemented by the rule set.
import { getCanonicalToolName, getToolKind, isExactToolName, type ToolKind } from "../tools/names.ts";
import { BoundedCache } from "../util/bounded-cache.ts";
import { countAlternatives } from "./braces.ts";
import { type CommandPattern, parseCommandPattern } from "./command-pattern.ts";
import { type HostPattern, parseHostPattern } from "./host-pattern.ts";
import { MAX_ALTERNATIVES, MAX_PATH_LENGTH, MAX_RULE_LENGTH, MAX_SEGMENT_LENGTH, MAX_WILDCARDS } from "./limits.ts";
import { parsePathPattern, type PathPattern } from "./path-pattern.ts";

/** `tool` is a canonical name. `specifier` is the text in parentheses, with `\(`, `\)` and `\\` unescaped. */
export type Rule = { tool: string } & (
  | /* `tool` may contain wildcards. A bare word that is not an exact tool name is also a `command`. */
  { kind: "tool"; command?: CommandPattern }
  | { kind: "command"; specifier: string; command: CommandPattern }
  | { kind: "path"; specifier: string; access: "read" | "write"; path: PathPattern }
  /* `Read(!pattern)`. `specifier` excludes the `!`. */
  | { kind: "exception"; specifier: string; access: "read" | "write"; path: PathPattern }
  | ({ kind: "host"; specifier: string } & HostPattern)
  | { kind: "subject"; specifier: string }
);

/** A validated rule whose pattern has not been compiled yet; compiling is the expensive step. */
export type RuleOutline = { tool: string } & (
  | { kind: "tool"; bareWord?: string }
  | { kind: "command"; specifier: string }
  | { kind: "path" | "exception"; specifier: string; access: "read" | "write" }
  | Extract<Rule, { kind: "host" | "subject" }>
);

/** `problem` is a user-facing sentence. It never quotes the rule, which may contain a secret. */
export type ParseResult<Form> = { ok: true; rule: Form } | { ok: false; problem: string };
export type ParsedRule = ParseResult<Rule>;

const PATH_ACCESS: Partial<Record<ToolKind, "read" | "write">> = {
  read: "read",
  search: "read",
  glob: "read",
  list: "read",
  write: "write",
  delete: "write",
};

export const ALLOW_EXCEPTION_PROBLEM = 'An exception with "!" belongs in the deny or ask list.';

const TOOL_NAME = /^[\w*][\w.:*-]*$/;
const RULE_PREFIX = /^([\w*][\w.:*-]*)( *)\(/;
const CONTROL_CHARACTER = /[^\t\n\r -~\xa0-\uffff]/;

const createSuccess = (rule: RuleOutline): ParseResult<RuleOutline> => ({ ok: true, rule });
const createFailure = (problem: string): ParseResult<RuleOutline> => ({ ok: false, problem });

export function parseRule(text: string): ParsedRule {
  const outlineResult = parseRuleOutline(text);
  return outlineResult.ok ? { ok: true, rule: compileOutline(outlineResult.rule) } : outlineResult;
}

function compileOutline(outline: RuleOutline): Rule {
  const { tool } = outline;
  switch (outline.kind) {
    case "tool":
      return outline.bareWord ? { kind: "tool", tool, command: parseCommandPattern(outline.bareWord) } : outline;
    case "command":
      return { kind: "command", tool, specifier: outline.specifier, command: parseCommandPattern(outline.specifier) };
    case "path":
    case "exception": {
      const { kind, specifier, access } = outline;
      return { kind, tool, specifier, access, path: parsePathPattern(specifier) };
    }
    default:
      return outline;
  }
}

/** A one-entry cache: validation parses the same text several times in a row. */
let lastOutline: { text: string; result: ParseResult<RuleOutline> } | undefined;

/** Reports the same errors as `parseRule`, without compiling the pattern. */
export function parseRuleOutline(text: string): ParseResult<RuleOutline> {
  if (lastOutline?.text !== text) lastOutline = { text, result: parseUncachedOutline(text) };
  return lastOutline.result;
}

function parseUncachedOutline(text: string): ParseResult<RuleOutline> {
  if (text.length > MAX_RULE_LENGTH) return createFailure(`The rule is longer than ${MAX_RULE_LENGTH} characters.`);
  if (CONTROL_CHARACTER.test(text)) return createFailure("The rule contains a control character.");
  if (text.length > MAX_WILDCARDS && (text.match(/(?<![\\*])\*/g)?.length ?? 0) > MAX_WILDCARDS) {
    return createFailure(`The rule has more than ${MAX_WILDCARDS} wildcards.`);
  }
  return parseTrimmedRule(stripToolWrapper(text.trim()));
}

const parsedRuleCache = new BoundedCache<string, ParsedRule>(1000);

/** A memoized `parseRule` for suggested rules, which are parsed repeatedly. */
export function parseRuleCached(text: string): ParsedRule {
  return parsedRuleCache.getOrCompute(text, parseRule);
}

/** Unwraps `Tool(rule)` to `rule`. */
function stripToolWrapper(text: string): string {
  let inner = text;
  while (/^tool\(/i.test(inner) && inner.endsWith(")")) inner = inner.slice("tool(".length, -1).trim();
  return inner;
}

function parseTrimmedRule(text: string): ParseResult<RuleOutline> {
  if (text === "") return createFailure("The rule is empty.");
  const [prefix, name = "", gap] = RULE_PREFIX.exec(text) ?? [];
  const tool = getCanonicalToolName(name);
  if (prefix === undefined || (gap !== "" && !isExactToolName(name))) return parseBareRule(text);
  if (!text.endsWith(")")) return createFailure('The rule must end with the ")" that closes its specifier.');
  const rawSpecifier = text.slice(prefix.length, -1).trim();
  if (rawSpecifier === "") return createFailure("The parentheses are empty. Leave them out to mean the whole tool.");
  if (rawSpecifier === "*") return createSuccess({ kind: "tool", tool });
  return parseSpecifier(tool, rawSpecifier.includes("\\") ? rawSpecifier.replace(/\\([\\()])/g, "$1") : rawSpecifier);
}

function parseBareRule(text: string): ParseResult<RuleOutline> {
  if (text.startsWith("(")) return createFailure("The rule has no tool name before its parentheses.");
  if (!TOOL_NAME.test(text) || text.endsWith(":*")) return parseSpecifier("Bash", text);
  const tool = getCanonicalToolName(text);
  if (text === "*" || isExactToolName(text) || getToolKind(tool) === "mcp")
    return createSuccess({ kind: "tool", tool });
  return createSuccess({ kind: "tool", tool, bareWord: text });
}

function parseSpecifier(tool: string, specifier: string): ParseResult<RuleOutline> {
  const kind = getToolKind(tool);
  const access = PATH_ACCESS[kind];
  if (access) {
    if (specifier === "!") return createFailure('The exception has no pattern after "!".');
    const names = specifier.length > MAX_SEGMENT_LENGTH ? specifier.split("/") : [];
    if (specifier.length > MAX_PATH_LENGTH || names.some(({ length }) => length > MAX_SEGMENT_LENGTH)) {
      return createFailure(
        `The path is longer than ${MAX_PATH_LENGTH} characters, or one of its segments is longer than ${MAX_SEGMENT_LENGTH}.`,
      );
    }
    if (countAlternatives(specifier) > MAX_ALTERNATIVES)
      return createFailure(`The braces expand to more than ${MAX_ALTERNATIVES} patterns.`);
    return specifier.startsWith("!")
      ? createSuccess({ kind: "exception", tool, specifier: specifier.slice(1), access })
      : createSuccess({ kind: "path", tool, specifier, access });
  }
  if (kind === "shell") {
    const isEmpty = !/\w/.test(specifier) && parseCommandPattern(specifier).words.every((word) => word === "");
    return isEmpty
      ? createFailure("The rule names no command.")
      : createSuccess({ kind: "command", tool: "Bash", specifier });
  }
  if (kind === "fetch") {
    const host = parseHostPattern(specifier);
    if (!host) return createFailure("The rule names no host. Write it as WebFetch(domain:example.com).");
    return createSuccess({ kind: "host", tool, specifier, ...host });
  }
  if (tool.includes("*")) return createFailure("A tool name with a wildcard takes no specifier.");
  return createSuccess({ kind: "subject", tool, specifier });
}

/** Whether the tool that `text` names takes a path specifier. The specifier is not validated. */
export function isPathToolRule(text: string): boolean {
  return getToolKind(getCanonicalToolName(RULE_PREFIX.exec(stripToolWrapper(text.trim()))?.[1] ?? "")) in PATH_ACCESS;
}

/** Returns the Bash pattern of `rule`, if it has one. */
export function getCommandPattern(rule: Rule): CommandPattern | undefined {
  return rule.kind === "command" || rule.kind === "tool" ? rule.command : undefined;
}
