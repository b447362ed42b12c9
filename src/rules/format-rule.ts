// Formats rules from commands, paths and names. Each function returns undefined if no rule can express its input.
// Invariant: input is literal. No character of it becomes a wildcard, an operator or another kind of rule.
import { isWithin, resolvePath } from "../files/lexical-paths.ts";
import { quoteShellWord } from "../text/shell-quote.ts";
import { escapeWildcards } from "../text/wildcard.ts";
import { getCanonicalToolName } from "../tools/names.ts";
import { normalizeCommandLine } from "./command-pattern.ts";
import { stripTrailingDot } from "./host-pattern.ts";
import { MAX_RULE_LENGTH } from "./limits.ts";
import { parseRuleCached, parseRuleOutline, type Rule } from "./parse.ts";
import { parsePathPattern } from "./path-pattern.ts";
import { posix } from "node:path";

function tryParseRule(text: string): Rule | undefined {
  const parsed = parseRuleCached(text);
  return parsed.ok ? parsed.rule : undefined;
}

/** Returns `tool(specifier)` if parsing it yields the same `specifier`. */
function formatRuleText(tool: string, specifier: string): string | undefined {
  const escaped = specifier.includes("\\") ? specifier.replace(/\\(?=[\\()])/g, "\\\\") : specifier;
  const text = `${tool}(${escaped})`;
  const rule = tryParseRule(text);
  return rule && rule.kind !== "tool" && rule.specifier === specifier ? text : undefined;
}

const escapeStars = (text: string): string => (text.includes("*") ? text.replaceAll("*", "\\*") : text);

function quoteWord(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./*^-]+$/u.test(word) ? word : quoteShellWord(word);
}

/** Formats a rule that matches exactly `words` or, with `hasWildcard`, any command that starts with them. */
export function formatCommandRule(
  words: readonly string[],
  { hasWildcard, endsInsideWord = false }: { hasWildcard: boolean; endsInsideWord?: boolean },
): string | undefined {
  if (!words[0] || words.reduce((length, word) => length + word.length, 0) > MAX_RULE_LENGTH) return undefined;
  return formatRuleText(
    "Bash",
    escapeStars(words.map(quoteWord).join(" ")) + (hasWildcard ? `${endsInsideWord ? "" : " "}*` : ""),
  );
}

/** Formats a rule that matches exactly the command line `line`. */
export function formatCommandLineRule(line: string): string | undefined {
  return line.length > MAX_RULE_LENGTH ? undefined : formatRuleText("Bash", escapeStars(normalizeCommandLine(line)));
}

export type PathRuleScope = "file" | "children" | "tree" | "sameExtension";

interface AnchorDirectories {
  home: string;
  project: string;
}

const escapePath = (path: string): string => escapeWildcards(path).replace(/[{}]/g, "\\$&");

function formatAnchoredPath(path: string, { home, project }: AnchorDirectories): string {
  const isInside = (directory: string): boolean => directory !== "/" && isWithin(path, directory);
  if (isInside(project)) return escapePath(path.slice(project.length));
  if (isInside(home)) return `~${escapePath(path.slice(home.length))}`;
  return path === "/" ? "/" : `/${escapePath(path)}`;
}

/** `path` is the directory for `children` and `tree`, and the file for `file` and `sameExtension`. */
export function formatPathRule(
  access: "read" | "write",
  path: string,
  scope: PathRuleScope,
  directories: AnchorDirectories,
): string | undefined {
  if (!path.startsWith("/") || resolvePath("/", path) !== path) return undefined;
  const tool = access === "read" ? "Read" : "Edit";
  if (scope === "sameExtension") {
    const extension = posix.extname(path);
    if (extension.length < 2) return undefined;
    return formatRuleText(tool, `${formatAnchoredPath(posix.dirname(path), directories)}/*${escapePath(extension)}`);
  }
  const anchoredPath = formatAnchoredPath(path, directories);
  if (scope !== "file") return formatRuleText(tool, `${anchoredPath}/${scope === "tree" ? "**" : "*"}`);
  return path === "/" ? undefined : formatRuleText(tool, anchoredPath || "/");
}

/** Rewrites a path rule that starts from the project or the working directory, so that it starts from the root. */
export function formatAbsolutePathRule(text: string, anchors: { project: string; cwd: string }): string | undefined {
  const parsed = parseRuleOutline(text);
  if (!parsed.ok || parsed.rule.kind !== "path") return undefined;
  const { tool, specifier } = parsed.rule;
  const { anchor, isUnanchored } = parsePathPattern(specifier);
  if (isUnanchored || (anchor !== "project" && anchor !== "cwd")) return undefined;
  return formatRuleText(tool, `/${escapePath(anchors[anchor])}/${specifier.replace(/^\.?\//, "")}`);
}

/** `host` must be normalised like `URL.hostname`. */
export function formatHostRule(host: string): string | undefined {
  const name = stripTrailingDot(host.toLowerCase());
  const text = `WebFetch(domain:${name})`;
  const rule = tryParseRule(text);
  return rule?.kind === "host" && rule.host === name && !rule.hasPortOrPath && !name.includes("*") ? text : undefined;
}

/** A rule for a whole tool, or for one subject of it: `Agent(Explore)`. */
export function formatToolRule(tool: string, subject?: string): string | undefined {
  const name = getCanonicalToolName(tool);
  if (name.includes("*")) return undefined;
  const text = subject === undefined ? name : formatRuleText(name, escapeStars(subject));
  const rule = text === undefined ? undefined : tryParseRule(text);
  return rule?.tool === name && rule.kind === (subject === undefined ? "tool" : "subject") ? text : undefined;
}
