// Lint checks for valid rules that expose a credential or allow too much.
import { containsSecret } from "../../programs/secrets.ts";
import { getToolKind } from "../../tools/names.ts";
import { classifyArbitraryCode } from "../arbitrary-code.ts";
import type { CommandPattern } from "../command-pattern.ts";
import type { RuleEntry } from "../matcher.ts";
import type { Rule } from "../parse.ts";
import { ANY_DEPTH } from "../path-pattern.ts";
import type { ParsedEntry } from "../ranking.ts";
import { createRemovalFix, type LintFinding, sanitizeRuleText } from "./finding.ts";

/** Strips the closing parenthesis and trailing `:*` first, so that `TOKEN=:*` is not reported as a secret. */
export const hasSecretInRule = (text: string): boolean => containsSecret(text.replace(/(?::\*)?\)\s*$/, ""));

export function checkRuleForSecret(entry: RuleEntry): LintFinding | undefined {
  if (!hasSecretInRule(entry.text)) return undefined;
  const message = `${sanitizeRuleText(entry.text)} holds what looks like a credential.`;
  const advice = "Remove the rule, and replace the credential if the file was ever shared or committed.";
  return { entry, code: "secret", message, advice, ...createRemovalFix(entry) };
}

function describeCommandBreadth(command: CommandPattern): string | undefined {
  if (classifyArbitraryCode(command) === "directly") return "run any code";
  const [program, ...rest] = command.words;
  return command.allowsTrailingWords && program === "rm" && rest.every((word) => word.startsWith("-"))
    ? "delete any file"
    : undefined;
}

/** Describes what an allow rule permits if it is nearly unrestricted; otherwise returns undefined. */
function describeRuleBreadth(rule: Rule): string | undefined {
  if (rule.kind === "command") return describeCommandBreadth(rule.command);
  if (rule.kind === "path") {
    const { anchor, segments } = rule.path;
    if ((anchor !== "root" && anchor !== "home") || segments.some((segment) => segment !== ANY_DEPTH)) return undefined;
    return `${rule.access} any file ${anchor === "root" ? "on the machine" : "in your home directory"}`;
  }
  if (rule.kind !== "tool") return undefined;
  if (rule.tool === "*") return "use every tool";
  if (/^mcp__\*$/i.test(rule.tool)) return "use every tool of every MCP server";
  return ["shell", "foreignShell"].includes(getToolKind(rule.tool)) ? "run any command" : undefined;
}

export function checkRuleBreadth({ entry, rule }: ParsedEntry): LintFinding | undefined {
  const breadth = entry.behavior === "allow" ? describeRuleBreadth(rule) : undefined;
  if (breadth === undefined) return undefined;
  const message = `${sanitizeRuleText(entry.text)} lets an agent ${breadth} without asking.`;
  return {
    entry,
    code: "broad",
    message,
    advice: "Replace it with rules for the commands, directories or tools that you use.",
  };
}
