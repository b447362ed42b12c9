// Makes a value fit for the log. Invariants: no credential that we can recognise, no file contents, a bounded size.
import type { ToolCall } from "../../../protocol/decision.js";
import { maskSecrets } from "../../text/secrets.js";
import { mainToolName, toolKind } from "../../tools/names.js";
import { withoutWrittenText } from "./written-text.js";

/** The inputs that a decision rests on. All others are left out, since any of them may hold a file's contents. */
const LOGGED_INPUTS = new Set(
  [
    ["file_path", "notebook_path", "path", "paths", "filePath", "absolute_path", "dir_path"],
    ["directory", "workdir", "working_directory", "cwd", "dangerouslyDisableSandbox"],
    ["pattern", "glob", "include", "include_pattern", "type", "output_mode", "no_ignore"],
    ["url", "subagent_type", "agent_name", "agent_type", "skill", "name"],
  ].flat(),
);

export const MAX_TEXT = 4096;
/** Masking reads past the cut, so that a credential which straddles it is still recognised. */
const MASKED_TEXT = 2 * MAX_TEXT;
const MAX_ENTRY = 16_384;
const MAX_ITEMS = 100;
/** Names stay whole even when an entry has used up its size. */
const SHORT_TEXT = 64;
const CUT = "…";

/** Their values are our own ids and codes. */
const OWN_FIELDS = new Set(["event", "sessionId", "requestId", "mode", "behavior", "code", "scope"]);
const RULE_FIELDS = new Set(["rule", "rules", "allow", "ask", "deny", "newPermissionRule", "message"]);
const SCRIPT_RULE = /\bBash\([^'"\n]*/;
const HEREDOC = /(?<!<)<<-?[ \t]*((?:"[^"\n]*"|'[^'\n]*'|[^\s"'<>|&;()])+)/g;

export function loggedCall({ toolName, input, cwd, via, origin, escalation, effects }: ToolCall): ToolCall {
  const kept: Record<string, unknown> = {};
  // Another tool's `command` may be a patch.
  const kind = toolKind(mainToolName(toolName));
  const isShell = kind === "shell" || kind === "foreignShell";
  for (const name in input) {
    const isLogged = name === "command" ? isShell : LOGGED_INPUTS.has(name);
    if (isLogged && isPlain(input[name])) kept[name] = input[name];
  }
  return { toolName, input: kept, cwd, via, origin, escalation, effects };
}

function isPlain(value: unknown): boolean {
  return Array.isArray(value) ? value.every((item) => typeof item === "string") : typeof value !== "object";
}

/** Redacts the parts of one entry, and remembers whether that changed anything. */
export class Redactor {
  altered = false;
  private room = MAX_ENTRY;

  redact<Value>(value: Value): Value {
    return this.copy(value, "") as Value;
  }

  private copy(value: unknown, field: string): unknown {
    if (typeof value === "string") return OWN_FIELDS.has(field) ? value : this.text(value, field);
    if (Array.isArray(value)) return this.list(value, field);
    if (typeof value !== "object" || value === null) return value;
    const copy: Record<string, unknown> = {};
    for (const key in value) {
      const item = (value as Record<string, unknown>)[key];
      if (item !== undefined) copy[key] = this.copy(item, key);
    }
    return copy;
  }

  private list(items: unknown[], field: string): unknown[] {
    const kept: unknown[] = [];
    for (const item of items) {
      if (kept.length === MAX_ITEMS || this.room <= 0) break;
      kept.push(this.copy(item, field));
    }
    this.altered ||= kept.length < items.length;
    return kept;
  }

  private text(original: string, field: string): string {
    const bare = original.includes("\n") ? withoutScripts(original, field) : original;
    const masked = maskSecrets(withoutWrittenText(bare.slice(0, MASKED_TEXT), bare.length > MASKED_TEXT));
    const limit = Math.max(SHORT_TEXT, Math.min(MAX_TEXT, this.room));
    const text = masked.length > limit || bare.length > MASKED_TEXT ? masked.slice(0, limit) + CUT : masked;
    this.room -= text.length + 1;
    this.altered ||= text !== original;
    return text;
  }
}

/** An exact rule holds a here-document's body as a quoted word, so a rule of several lines ends at its first quote. */
function withoutScripts(text: string, field: string): string {
  const rule = RULE_FIELDS.has(field) ? SCRIPT_RULE.exec(text.slice(0, MASKED_TEXT)) : null;
  return rule ? `${text.slice(0, rule.index + rule[0].length)}${CUT})` : withoutHeredocs(text);
}

/** Puts one `…` in place of each here-document's body. It reads lines, not syntax, as the text may not parse. */
function withoutHeredocs(text: string): string {
  let kept = "";
  let at = 0;
  while (at < text.length && kept.length <= MASKED_TEXT) {
    const end = text.indexOf("\n", at) + 1 || text.length;
    const line = text.slice(at, Math.min(end, at + MASKED_TEXT + 1));
    kept += line;
    at = end;
    for (const [, word = ""] of line.matchAll(HEREDOC)) {
      const delimiter = word.replace(/["'\\]/g, "");
      // `1 << n` is a shift, but a word that is quoted or in capitals starts a body even if nothing ends it.
      const isCertain = delimiter !== word || /^[A-Z]{2}/.test(word);
      const bodyEnd = findEnd(text, at, delimiter, isCertain);
      if (bodyEnd === undefined || at === text.length) continue;
      kept += `${CUT}\n${delimiter}${bodyEnd < text.length ? "\n" : ""}`;
      at = Math.min(bodyEnd + 1, text.length);
    }
  }
  return kept;
}

/** Where the line that closes a body ends. */
function findEnd(text: string, from: number, delimiter: string, isCertain: boolean): number | undefined {
  const closing = new RegExp(`\\n\\t*${delimiter.replace(/\W/g, "\\$&")}(?=\\n|$)`);
  const match = closing.exec(text.slice(from - 1, isCertain ? undefined : from + MASKED_TEXT));
  if (match) return from - 1 + match.index + match[0].length;
  // Searching a long text once for each doubtful word would take too long; it is cut here in any case.
  return isCertain || text.length > from + MASKED_TEXT ? text.length : undefined;
}
