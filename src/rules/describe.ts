// Describes a rule in natural language.
import type { Behavior } from "../../protocol/decision.ts";
import { ruleMessages } from "../text/messages/rules.ts";
import { getToolKind } from "../tools/names.ts";
import type { CommandPattern } from "./command-pattern.ts";
import { parseRule, type Rule } from "./parse.ts";
import { ANY_DEPTH, getLiteralName, type PathPattern } from "./path-pattern.ts";
import { interpretRule } from "./repair.ts";
import { isExact, splitTrailingWildcard, WILDCARD } from "./text-pattern.ts";

type Translate = ReturnType<typeof ruleMessages>;

function describeCommand(command: CommandPattern, translate: Translate): string {
  if (isExact(command)) return translate("command", { command: command.sourceText });
  const prefix = command.allowsTrailingWords
    ? splitTrailingWildcard(command.sourceText).body
    : command.sourceText.slice(0, -1);
  if (!prefix.includes(WILDCARD) && command.sourceText.endsWith(WILDCARD) && prefix !== "") {
    return translate("commandsStarting", { prefix: prefix.trim() });
  }
  return translate("commandsMatching", { pattern: command.sourceText.replaceAll(WILDCARD, "*") });
}

function describeFiles(
  { anchor, parentCount, segments, isUnanchored, hasTrailingSlash }: PathPattern,
  translate: Translate,
): string {
  const start = {
    root: [""],
    home: ["~"],
    project: [translate("project")],
    cwd: Array<string>(parentCount).fill(".."),
  }[anchor];
  const parentSegments = anchor === "cwd" ? [] : Array<string>(parentCount).fill("..");
  const formatPath = (parts: readonly string[]): string =>
    [...start, ...parentSegments, ...parts.map((part) => getLiteralName(part) ?? part)].join("/") ||
    (anchor === "root" ? "/" : ".");
  const isLiteral = (parts: readonly string[]): boolean => parts.every((part) => getLiteralName(part) !== undefined);
  const lastSegment = segments.at(-1);
  const leadingSegments = segments.slice(0, -1);
  if (isUnanchored && segments.length === 2 && !hasTrailingSlash && isLiteral(segments.slice(1))) {
    return translate("named", { name: formatPath(segments.slice(1)) });
  }
  if (isLiteral(segments)) {
    return hasTrailingSlash || lastSegment === undefined
      ? translate("tree", { directory: formatPath(segments) })
      : translate("file", { path: formatPath(segments) });
  }
  if (isLiteral(leadingSegments) && lastSegment === ANY_DEPTH)
    return translate("tree", { directory: formatPath(leadingSegments) });
  if (isLiteral(leadingSegments) && lastSegment === "*" && !hasTrailingSlash)
    return translate("children", { directory: formatPath(leadingSegments) });
  return translate("filesMatching", { pattern: formatPath(segments) + (hasTrailingSlash ? "/" : "") });
}

function describeTool({ tool, command }: Extract<Rule, { kind: "tool" }>, translate: Translate): string {
  if (tool === "*") return translate("anyTool");
  if (tool.includes("*"))
    return command ? describeCommand(command, translate) : translate("toolsMatching", { pattern: tool });
  const toolDescription = translate("tool", { tool });
  return command ? translate("orCommand", { tool: toolDescription, command: command.sourceText }) : toolDescription;
}

function describeParsedRule(rule: Rule, translate: Translate): string {
  const { tool } = rule;
  switch (rule.kind) {
    case "tool":
      return describeTool(rule, translate);
    case "command":
      return describeCommand(rule.command, translate);
    case "path": {
      const what = translate(rule.access === "read" ? "reading" : "editing", {
        what: describeFiles(rule.path, translate),
      });
      return tool === "Read" || tool === "Edit" ? what : translate("withTool", { what, tool });
    }
    case "exception":
      return translate("exception", { what: describeParsedRule({ ...rule, kind: "path" }, translate) });
    case "host":
      if (rule.host === "*") return translate("anyHost");
      return rule.host.startsWith("*.")
        ? translate("subdomains", { host: rule.host.slice(2) })
        : translate("host", { host: rule.host });
    case "subject": {
      const kind = getToolKind(tool);
      return translate(kind === "agent" || kind === "skill" ? kind : "subject", { tool, name: rule.specifier });
    }
  }
}

/** The result includes text from the rule, so the caller must escape it for display. */
export function describeRule(text: string, locale?: string): string {
  const translate = ruleMessages(locale);
  const parsed = parseRule(text);
  return parsed.ok ? describeParsedRule(parsed.rule, translate) : translate("invalid");
}

/** As `describeRule`, but a mistyped deny or ask rule is described as it is enforced. */
export function describeListedRule(text: string, behavior: Behavior, locale?: string): string {
  const interpretation = behavior === "allow" ? undefined : interpretRule(text);
  const rules = interpretation?.kind === "repaired" ? interpretation.rules : [text];
  return rules.map((rule) => describeRule(rule, locale)).join("; ");
}
