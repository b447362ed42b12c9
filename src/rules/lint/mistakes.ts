// Lint checks for rules that probably do not match what their author intended.
import type { LintCode } from "../../../protocol/methods/lint.ts";
import { isWithin } from "../../files/lexical-paths.ts";
import { describeLiteralCommand } from "../../programs/describe.ts";
import { getToolKind, isExactToolName } from "../../tools/names.ts";
import { expandBraceAlternatives } from "../braces.ts";
import { type CommandPattern, endsInWildcard } from "../command-pattern.ts";
import type { RuleEntry } from "../matcher.ts";
import { ALLOW_EXCEPTION_PROBLEM, type Rule } from "../parse.ts";
import type { ParsedEntry } from "../ranking.ts";
import { interpretRule, suggestToolName } from "../repair.ts";
import { isExact, WILDCARD } from "../text-pattern.ts";
import { createRemovalFix, type LintContext, type LintFinding, sanitizeRuleText } from "./finding.ts";
import { hasForeignPatternSyntax } from "./pattern-syntax.ts";

/**
 * The replacement `text` broadens the rule, so it is an automatic fix for restrictions and only advice for allow rules.
 */
function createReplacementFinding(entry: RuleEntry, code: LintCode, message: string, text: string): LintFinding {
  const finding = { entry, code, message, advice: `Write it as ${sanitizeRuleText(text)}.` };
  return entry.behavior === "allow" ? finding : { ...finding, fix: { action: "replace", text } };
}

export function createMalformedFinding(entry: RuleEntry, problem: string): LintFinding {
  const consequence =
    entry.behavior === "allow" || entry.text.trim() === ""
      ? "is ignored"
      : "is not valid, so each call that it may have been meant for needs approval";
  const message = `${sanitizeRuleText(entry.text) || '""'} ${consequence}. ${problem}`;
  return { entry, code: "malformed", message, advice: "Correct the rule or remove it.", ...createRemovalFix(entry) };
}

/** Reports a mistyped rule that `interpretRule` can repair. */
export function findTypingMistake(entry: RuleEntry): LintFinding | undefined {
  const interpretation = interpretRule(entry.text.trim());
  if (interpretation.kind !== "repaired") return undefined;
  const [text = "", ...otherRules] = interpretation.rules;
  const consequence = entry.behavior === "allow" ? "does not allow what it seems to" : "is enforced as permd reads it";
  const message = `${sanitizeRuleText(entry.text)} is mistyped, and ${consequence}.`;
  if (otherRules.length === 0) return createReplacementFinding(entry, "malformed", message, text);
  const advice = `Give each rule an entry of its own: ${interpretation.rules.map(sanitizeRuleText).join(", ")}.`;
  return { entry, code: "malformed", message, advice };
}

/** Programs that do nothing without an operand. */
const NEEDS_OPERANDS = /^(?:sudo|doas|rm|rmdir|mv|cp|dd|chmod|chown|curl|wget|ssh|scp|rsync|kill|pkill|killall|eval)$/;

const COMMON_PROGRAM = /^(?:git|gh|npm|npx|pnpm|yarn|pip|python|node|docker|kubectl|terraform|aws|make)$/;

/** Whether an exact rule names only a program or flags, which real commands combine with further words. */
function isIncompleteCommand(command: CommandPattern): boolean {
  if (!isExact(command) || command.isCompound) return false;
  const { category, canonical } = describeLiteralCommand(command.words);
  if (canonical.operands.length > 0 || canonical.flags.some(({ value }) => value !== undefined)) return false;
  return NEEDS_OPERANDS.test(canonical.path.join(" ")) || (canonical.flags.length > 0 && category === "needsRule");
}

const CLOSING_KEYWORDS = new Map(
  Object.entries({ for: "done", while: "done", until: "done", if: "fi", case: "esac", "{": "}" }),
);
const CONTINUATION = /^(?:do|done|then|else|elif|fi|esac|\}|EOF|__NEW_LINE_\w*)$/;

function isShellFragment({ words, sourceText }: CommandPattern): boolean {
  const [first = ""] = words;
  const closingKeyword = CLOSING_KEYWORDS.get(first);
  if (closingKeyword !== undefined) return !words.includes(closingKeyword);
  return CONTINUATION.test(first) || (sourceText.startsWith("#") && !sourceText.includes("\n"));
}

function findCommandMistake(entry: RuleEntry, command: CommandPattern): LintFinding | undefined {
  const rule = sanitizeRuleText(entry.text);
  if (isShellFragment(command)) {
    const message = `${rule} is a piece of shell syntax, not a command, so it matches nothing.`;
    const advice = "Remove it. The commands inside a loop or a condition are evaluated individually.";
    return { entry, code: "shell-fragment", message, advice, ...createRemovalFix(entry) };
  }
  const [, tool = "", rest = ""] = /^(\w+)[ :,[]+(.+)$/s.exec(entry.text.trim()) ?? [];
  if (isExactToolName(tool) && /^[A-Z]|_/.test(tool) && !rest.startsWith("(")) {
    const message = `${rule} is read as a shell command, not as a rule for the ${tool} tool.`;
    const advice = `Give each rule an entry of its own, and put its specifier in parentheses: ${tool}(…).`;
    return { entry, code: "malformed", message, advice, ...createRemovalFix(entry) };
  }
  if (entry.text.includes(" :* ")) {
    const message = `${rule} needs a real colon in the command: ":*" is special only at the end.`;
    return createReplacementFinding(entry, "dead", message, entry.text.replaceAll(" :* ", " * "));
  }
  if (command.words.length === 2 && command.words[1] === `:${WILDCARD}`) {
    const message = `${rule} needs a real colon in the command: after a space, ":*" is a colon and a wildcard.`;
    return createReplacementFinding(entry, "dead", message, entry.text.replace(" :*", " *"));
  }
  const [program = ""] = command.words;
  const lowercaseProgram = program.toLowerCase();
  if (
    program !== lowercaseProgram &&
    (NEEDS_OPERANDS.test(lowercaseProgram) || COMMON_PROGRAM.test(lowercaseProgram))
  ) {
    const message = `${rule} does not match ${lowercaseProgram}: rules are case-sensitive.`;
    return createReplacementFinding(entry, "dead", message, entry.text.replace(program, lowercaseProgram));
  }
  if (hasForeignPatternSyntax(command)) {
    const message = `${rule} looks like a regular expression or another pattern, but only * is special in a rule.`;
    return { entry, code: "dead", message, advice: "Write plain words, with * for any text, as in Bash(git log *)." };
  }
  if (entry.behavior !== "allow" && entry.text.endsWith(")") && isIncompleteCommand(command)) {
    const message = `${rule} has no wildcard, so any further argument avoids it.`;
    const advice = `Write it as ${sanitizeRuleText(entry.text.slice(0, -1).trimEnd())} *).`;
    return { entry, code: "dead", message, advice };
  }
  if (entry.behavior === "allow" && command.isCompound && endsInWildcard(command)) {
    const message = `${rule} never matches: a wildcard rule matches a single command, and this contains an operator.`;
    return { entry, code: "dead", message, advice: "Write one rule for each command.", ...createRemovalFix(entry) };
  }
  return undefined;
}

const SYSTEM_DIRECTORIES = new Set(
  "Users Volumes Library System etc home mnt nix opt private proc root tmp usr var".split(" "),
);

function isLikelyAbsolutePath(specifier: string, first: string, { home, project, exists }: LintContext): boolean {
  if (project !== undefined && exists?.(`${project}/${first}`)) return false;
  const startsWithDirectory = (directory: string | undefined): boolean =>
    directory !== undefined && directory.lastIndexOf("/") > 0 && isWithin(specifier, directory);
  return SYSTEM_DIRECTORIES.has(first) || startsWithDirectory(home) || startsWithDirectory(project);
}

function findPathMistake(
  entry: RuleEntry,
  rule: Extract<Rule, { kind: "path" }>,
  context: LintContext,
): LintFinding | undefined {
  const { specifier, path } = rule;
  const text = sanitizeRuleText(entry.text);
  if (path.anchor === "project" && isLikelyAbsolutePath(specifier, path.segments[0] ?? "", context)) {
    const compatibilityNote =
      entry.behavior === "allow" ? "" : " permd takes this one as absolute too, but other agents do not.";
    const message = `${text} starts at the project's root, since it has a single slash.${compatibilityNote}`;
    const advice = `For an absolute path, write ${sanitizeRuleText(entry.text.replace(/\(\s*\//, "(//"))}.`;
    return { entry, code: "absolute-path", message, advice };
  }
  const [home] = /^\$(?:HOME|\{HOME\})(?=\/)/.exec(specifier) ?? [];
  if (home)
    return createReplacementFinding(entry, "dead", `${text} does not expand ${home}.`, entry.text.replace(home, "~"));
  if (/^[a-z]:[\\/]/i.test(specifier)) {
    const advice = "Use forward slashes, and start an absolute path with //.";
    return { entry, code: "dead", message: `${text} is a Windows path, which never matches.`, advice };
  }
  if (entry.behavior === "allow" && expandBraceAlternatives(specifier).length > 0) {
    const message = `${text} matches only names that contain literal braces.`;
    return { entry, code: "dead", message, advice: "Write one rule for each alternative." };
  }
  return undefined;
}

function findToolMistake(entry: RuleEntry, rule: Rule): LintFinding | undefined {
  const { kind, tool } = rule;
  const text = sanitizeRuleText(entry.text);
  if (getToolKind(tool) === "mcp") {
    if (kind !== "subject") return undefined;
    const message = `${text} never matches: a rule for an MCP tool takes no specifier.`;
    return { entry, code: "dead", message, advice: `Write ${tool} to cover every call of the tool.` };
  }
  const suggestedTool = suggestToolName(rule);
  if (suggestedTool === undefined) return undefined;
  return { entry, code: "dead", message: `${text} names no known tool.`, advice: `Did you mean ${suggestedTool}?` };
}

export function findRuleMistake({ entry, rule }: ParsedEntry, context: LintContext): LintFinding | undefined {
  if (rule.kind === "command") return findCommandMistake(entry, rule.command);
  if (rule.kind === "path") return findPathMistake(entry, rule, context);
  if (rule.kind === "exception")
    return entry.behavior === "allow" ? createMalformedFinding(entry, ALLOW_EXCEPTION_PROBLEM) : undefined;
  if (rule.kind !== "host") return findToolMistake(entry, rule);
  if (!rule.hasPortOrPath || entry.behavior !== "allow") return undefined;
  const message = `${sanitizeRuleText(entry.text)} never matches: fetches are matched by host, not by port or path.`;
  return { entry, code: "dead", message, advice: `To allow the whole host, write WebFetch(domain:${rule.host}).` };
}
