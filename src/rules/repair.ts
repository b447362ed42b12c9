// Interprets a mistyped deny or ask rule, which would otherwise match nothing.
// Invariant: an allow rule is never repaired on load, because the repaired rule would allow more.
import { getCanonicalToolName, getToolKind, isExactToolName, isToolName, KNOWN_TOOLS } from "../tools/names.ts";
import { MAX_RULE_LENGTH } from "./limits.ts";
import { parseRuleOutline, type RuleOutline } from "./parse.ts";
import { repairCommand, repairHost, repairMcpName, repairPath, splitSpecifierList } from "./repair-specifier.ts";
import { splitRules } from "./split.ts";

export type RuleInterpretation =
  | { kind: "valid" }
  /** `rules` are the corrected rules. */
  | { kind: "repaired"; rules: string[] }
  /** `rules` name the whole tools that the rule may have been meant for. */
  | { kind: "unclear"; rules: string[]; problem: string };

const VALID: RuleInterpretation = { kind: "valid" };
/** Fast path: most rules match this pattern, and need no repair. */
const PLAIN_RULE =
  /^(?:Bash\((?!command[:=]|\w+:[^*]|.*(?:: \*|::\*|;\*|\.\.\.|[>\]])\)$)|(?:Read|Edit|Write)\((?!.*(?:[ :;|\\"]|\.\.\.))|WebFetch\((?!.*["'=]))(?![$^"'`])[ -'*+\--~]+\)$|^(?:mcp__[\w*-]+(?<!__)|\*|Bash|Read|Edit|Write|WebFetch)$/;
const ZERO_WIDTH = /[\u00AD\u200B-\u200F\u202A-\u202E\u2060\u2066-\u2069\uFEFF]/g;
const UNUSUAL_SPACE = /[\u00A0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000]/g;
/** Without a tool, `.env` would parse as a command. */
const BARE_PATH = /^(?:\.\w[\w.*-]*|\*\*\/[\w.*/-]+|[\w.~/-]+\/\*\*)$/;
const QUOTED = /^\\?["'`“”‘’„](.*?)(?:\\?["'`“”‘’])?$/s;
/** A capitalized tool name or an MCP name, followed by a delimiter or the end of the text. */
const TOOL_PREFIX = /^(?:[A-Z]\w*|[a-z]+_[\w*-]+)(?=$|[\s()（[{<:,])/;

/** Whether `a` and `b` differ by at most one insertion, deletion, substitution or adjacent transposition. */
function isWithinOneEdit(a: string, b: string): boolean {
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  const isTransposition =
    a[start] === b[start + 1] && a[start + 1] === b[start] && a.slice(start + 2) === b.slice(start + 2);
  const [suffixA, suffixB] = [a.slice(start + 1), b.slice(start + 1)];
  return isTransposition || suffixA === suffixB || suffixA === b.slice(start) || a.slice(start) === suffixB;
}

/** Returns the known tool whose name is within one edit of `tool`. */
export function suggestToolName({ kind, tool }: Pick<RuleOutline, "kind" | "tool">): string | undefined {
  if (isExactToolName(tool) || tool.includes("*") || (kind === "tool" && !/^[A-Z]/.test(tool))) return undefined;
  return KNOWN_TOOLS.find(
    (knownTool) => knownTool.length > 3 && isWithinOneEdit(knownTool.toLowerCase(), tool.toLowerCase()),
  );
}

/** Whether `text` starts with a tool's name. A lowercase name needs a following `(`: bare `grep` is a program. */
function startsWithTool(text: string): boolean {
  return isToolName(TOOL_PREFIX.exec(text)?.[0] ?? /^\w+(?=[(（])/.exec(text)?.[0] ?? "");
}

/** Removes the punctuation of a JSON or Markdown list that was copied with the rule. */
function stripListSyntax(text: string): string {
  const item = text.replace(/^(?:- +|\[ *(?=["'A-Z]))/, "");
  const unquoted = QUOTED.exec(item.replace(/(?<=["'`”’])[ ,;\]]+$/, ""))?.[1]?.trim() ?? item;
  if (!startsWithTool(unquoted)) return text;
  return unquoted
    .replace(/(?<=[)）])["'`”’]?(?:[ ,;，、\]]*|\s+(?:#|\/\/) [^()]*)$/, "")
    .replace(/^([\w*-]+)[,;]$/, "$1")
    .replace(
      /(?<=[)）])["'`”’]?\s*(?:[,;，、/+]|\|\|?|&&?|and |or )\s*["'`“‘]?(?=\w+[(（]|[A-Z]\w*$)/g,
      (separator, offset: number, whole: string) =>
        startsWithTool(whole.slice(offset + separator.length)) ? ", " : separator,
    );
}

function splitRuleList(text: string): string[] {
  // `Read|Edit(.env)`, in the notation of a hook's matcher.
  const [, names, specifier = ""] = /^(\w+(?: ?[|/] ?\w+)+)(\([^()]*\))?$/.exec(text) ?? [];
  const tools = names?.split(/ ?[|/] ?/);
  if (tools?.every(isToolName)) return tools.map((tool) => tool + specifier);
  if (!startsWithTool(text)) return [text];
  const list = text.replace(/(^|, )(\w+) *（/g, "$1$2(").replace(/）(?=$|, )/g, ")");
  const split = splitRules([list.replace(/\)(?=[A-Z]\w*\()/g, ") ")]);
  if (split.ok && split.rules.length > 1 && split.rules.every(startsWithTool)) return split.rules;
  // `splitRules` cannot find the end of a rule that has an unclosed parenthesis.
  const items = list.split(/(?<=\)), (?=[A-Z]\w*\()|,? (?=(?:Bash|Read|Edit|Write|WebFetch)\()/);
  const isAmbiguous = !split.ok || countCharacter(list, "(") !== countCharacter(list, ")");
  return isAmbiguous && items.every(startsWithTool) ? items : [list];
}

function countCharacter(text: string, character: string): number {
  return text.replace(/\\./gs, "").split(character).length - 1;
}

function repairParentheses(text: string): string {
  const [, tool = "", rest = ""] = /^([\w-]+)\s*(.*)$/s.exec(text) ?? [];
  if (rest === "" || rest.startsWith("*") || !startsWithTool(text)) return text;
  if (!rest.startsWith("(")) {
    const specifier = /^[[{<](.*)[\]}>]$/s.exec(rest)?.[1] ?? rest.replace(/^:\s*|\)$/g, "");
    return /^[,;]|\(|^[A-Z]\w*(?:$|[ ,])/.test(specifier) && getToolKind(tool) !== "agent"
      ? text
      : `${tool}(${specifier})`;
  }
  const openCount = countCharacter(rest, "(") - countCharacter(rest, ")");
  if (openCount === 1 && !rest.endsWith(")")) return `${/[[{]/.test(text) ? text : text.replace(/[\]}]$/, "")})`;
  if (openCount === -1 && /^\([^()]*\)\)$/.test(rest)) return text.slice(0, -1);
  return text
    .replace(/^(\w+)\((\1\([^()]*\))\)$/, "$2")
    .replace(/^(Bash)\(\(([^()&;|]*)\)\)$/, "$1($2)")
    .replace(/^(\w+\([^()]*)\)(:\*| \*)$/, "$1$2)");
}

function repairSpecifier(text: string): string {
  if (BARE_PATH.test(text)) return `Read(${text})`;
  const parsed = parseRuleOutline(text);
  if (!parsed.ok || parsed.rule.kind === "tool") return text;
  const { kind, tool, specifier } = parsed.rule;
  const suggestedTool = suggestToolName(parsed.rule);
  if (suggestedTool) return `${suggestedTool}(${specifier})`;
  if (!text.includes("(")) return text;
  // Quotes around a whole command make it one word. A quoted program path may really contain a space.
  const unquoted = /^["'`“‘]([^"'`“”‘’]+)["'`”’]$/.exec(specifier)?.[1];
  if (unquoted && (kind !== "command" || /^[\w.-]+ /.test(unquoted))) return `${tool}(${unquoted})`;
  if (kind === "path") return repairPath(text);
  if (kind === "host") return repairHost(text);
  return kind === "command" ? repairCommand(text) : text;
}

function findProblem(text: string): string | undefined {
  const parsed = parseRuleOutline(text);
  if (!parsed.ok) return parsed.problem;
  const { kind, tool } = parsed.rule;
  if (kind === "subject" && getToolKind(tool) === "mcp") return "A rule for an MCP tool takes no specifier.";
  if (kind !== "command" || /^[\w.:*-]+ *\(/.test(text)) return undefined;
  // Any other text parses as a bare shell command.
  return startsWithTool(text) ||
    /^[[{]["[{]/.test(text) ||
    /\b(?:Bash|Read|Edit|Write|WebFetch)\\?\p{Ps}|^\p{Lu}[^(]*\)$|^\p{Lu}\p{L}*\(/u.test(text)
    ? "The rule is not of the form Tool(specifier)."
    : undefined;
}

/** Returns the tools that `text` mentions, or `*` if it mentions none. */
export function findMentionedTools(text: string): string[] {
  const names = text.slice(0, MAX_RULE_LENGTH).match(/\bmcp__[\w*-]+|\b[A-Z]\w+|\b[a-z]+_\w+|\b\w+(?=[(（])/g) ?? [];
  const tools = new Set(names.filter(isToolName).map(getCanonicalToolName));
  return tools.size > 0 ? [...tools] : ["*"];
}

/** `text` must be trimmed. */
export function interpretRule(text: string): RuleInterpretation {
  let rules = [text];
  if (text.length <= MAX_RULE_LENGTH && !PLAIN_RULE.test(text)) {
    const visibleText = text
      .replace(ZERO_WIDTH, "")
      .replace(UNUSUAL_SPACE, " ")
      .trim()
      .replace(/^[Ａ-Ｚａ-ｚ]+/, (name) => name.normalize("NFKC"));
    rules = splitRuleList(stripListSyntax(repairMcpName(visibleText))).flatMap((rule) =>
      splitSpecifierList(repairSpecifier(repairParentheses(rule))),
    );
  }
  const problem = rules.map(findProblem).find(Boolean);
  if (problem) return { kind: "unclear", rules: text === "" ? [] : findMentionedTools(text), problem };
  return rules.length === 1 && rules[0] === text ? VALID : { kind: "repaired", rules };
}

/** Returns the rules that the restriction `text` enforces. */
export function getEnforcedRules(text: string): string[] {
  const interpretation = interpretRule(text);
  if (interpretation.kind === "valid") return [text];
  // The original text is also enforced if it is a rule for a tool: a file name may contain a no-break space.
  const isToolRule = interpretation.kind === "repaired" && /^\w+\(|\/\*\*$/.test(text);
  return isToolRule ? [...interpretation.rules, text] : interpretation.rules;
}
