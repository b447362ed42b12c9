// Finds removals, destructive library calls and shell commands in an interpreter's inline code.
// Every regular expression runs in linear time, because its wildcard repetitions are bounded.
import type { DestructiveForm } from "../../effects/destructive-form.ts";
import { UNKNOWN_TEXT } from "../../effects/invocation.ts";
import { findStatementForm } from "./statements.ts";

const MAX_MATCHES = 20;

const STRING_OR_COMMENT = /("""|''')[^]*?(?:\1|$)|(["'`])(?:\\.|(?!\2)[^\\\n])*\2?|(?<!\S)(?:#|\/\/ )[^\n]*/g;
const EVALUATES_STRINGS = /(?<![.\w])(?:exec|eval)\(/;

const TREE_REMOVAL =
  /\b(rmtree|remove_tree|rm_rf|rm_r|remove_dir|remove_entry|removedirs|RemoveAll|rimraf(?:Sync)?)\b[ (]\s*([^\n]{0,200})/g;
/** Removal functions that are recursive only with a `recursive` option. */
const FILE_REMOVAL =
  /\b(rm(?:dir)?Sync|removeSync|(?<=(?:\bfs|\bpromises|["']\))\.)rm|(?<=\b(?:os|Deno)\.)remove|(?<=\bFile\.)delete|unlink(?:Sync)?)\b[ (]\s*([^\n]{0,200})/g;
const PATH_OBJECT_REMOVAL = /\bPath\((?=[^\n]{1,200}?\)\.(unlink)\()([^\n]{0,200})/g;
const LITERAL_PATH =
  /^(?:(?:[\w.]*(?:expanduser|Path|expand_path|resolve)\(|glob ?\(?)\s*)?r?(["'])([^"'$]*)\1(?!\s*[+%/.])/;
const HOME_EXPRESSION = /^[^;]*(?:\bhome(?:dir)?\(|\bHOME\b)/;
const TEMPORARY_PATH_SOURCE = /\b(?:tempfile|mkdtemp|mktmpdir|tmpdir)/i;

const COMMAND_CALL =
  /\b(?:(?:system|popen|Popen|(?<!\/\w{0,3}\.)exec(?:File)?(?:Sync)?|spawn(?:Sync)?|shell_exec|passthru|os\.execute|check_call|check_output|getoutput|run|call)\s*\(\s*|(?:system|exec|do shell script)\s+)(?=(\[?\s*f?["'`][^\n]{1,500}))/g;
const BACKQUOTED_COMMAND = /(?:`|\bqx[({]|%x[({])([^`)}\n]{1,500})/g;
const RUNS_BACKQUOTES = /^(?:ruby|perl|php)/;
const LEADING_STRINGS = /[\s,[]*f?(["'`])((?:\\.|(?!\1)[^\\])*)\1/gy;

const DATA_CALL =
  /\.(drop_all|drop_database|drop_collection|flushall|flushdb|flushAll|delete_(?:bucket|table|db_\w+|stack|cluster|queue|topic|secret|index)|delete(?:Index|Bucket|Table|AllDocuments)|clearObjects|terminate_instances|destroy_all|delete_all)\b|\.objects\.all\(\)\.(delete)\(|::(truncate)\(|\b(?:requests|httpx|axios)\.(delete)\(\s*f?["'`]https:/g;
const SQL_CALL = /\.(?:execute|executescript|exec|query)\s*\(\s*(?:text\()?f?["'`]+([^"'`=]{1,500})(?![^"'`])/g;

/** Replaces the content of each string and comment with spaces, unless `code` calls `exec` or `eval`. */
function maskStringsAndComments(code: string): string {
  if (EVALUATES_STRINGS.test(code)) return code;
  return code.replace(STRING_OR_COMMENT, (text) => text.slice(0, 1).padEnd(text.length));
}

/** Returns the matches that start outside strings and comments. */
function matchCalls(code: string, maskedCode: string, pattern: RegExp): RegExpExecArray[] {
  return code
    .matchAll(pattern)
    .filter(({ index }) => maskedCode[index] === code[index])
    .take(MAX_MATCHES)
    .toArray();
}

function findDataKeyword(code: string, maskedCode: string): string | undefined {
  if (code.includes(":memory:")) return undefined;
  const statementForms = [
    code.includes("db.") ? findStatementForm("mongo", maskedCode) : undefined,
    ...matchCalls(code, maskedCode, SQL_CALL).map(([, statement = ""]) => findStatementForm("sql", statement)),
  ];
  return (
    matchCalls(code, maskedCode, DATA_CALL)[0]?.slice(1).find(Boolean) ?? statementForms.find(Boolean)?.triggers[0]
  );
}

function createRemovalForms(code: string, maskedCode: string, pattern: RegExp): DestructiveForm[] {
  const description = "the files that the inline code removes";
  const createForms = ([, name = "", argumentText = ""]: RegExpExecArray): DestructiveForm[] => {
    const isRecursive = pattern === TREE_REMOVAL || /^[^;]*\brecursive\b/.test(argumentText);
    const literalPath = LITERAL_PATH.exec(argumentText)?.[2]?.replace(/\*.*/, UNKNOWN_TEXT);
    const isInHome = HOME_EXPRESSION.test(argumentText);
    if (literalPath === undefined && !isInHome && TEMPORARY_PATH_SOURCE.test(code)) return [];
    // Scripts often remove one computed file, which is nearly always in the project.
    if (literalPath === undefined && !isInHome && !isRecursive)
      return [{ kind: "repository", description, triggers: [name] }];
    const removedPaths = [{ text: literalPath ?? UNKNOWN_TEXT, isRecursive }];
    return [{ kind: "removal", description, triggers: [name], removedPaths }];
  };
  return matchCalls(code, maskedCode, pattern).flatMap(createForms);
}

export function findCodeForms(code: string): DestructiveForm[] {
  const maskedCode = maskStringsAndComments(code);
  const keyword = findDataKeyword(code, maskedCode);
  const forms = [TREE_REMOVAL, FILE_REMOVAL, PATH_OBJECT_REMOVAL].flatMap((pattern) =>
    createRemovalForms(code, maskedCode, pattern),
  );
  if (keyword)
    forms.push({ kind: "irreversible", description: "the data that the inline code deletes", triggers: [keyword] });
  return forms;
}

/** Converts a call's leading string arguments, which are a script or an argument vector, to shell text. */
function toShellText(argumentText: string): string {
  const strings = Array.from(argumentText.matchAll(LEADING_STRINGS), ([, , text = ""]) =>
    text.replace(/\\(["'])/g, "$1"),
  );
  const script = strings.length === 1 ? strings[0] : undefined;
  return script ?? strings.map((text) => `'${text.replaceAll("'", String.raw`'\''`)}'`).join(" ");
}

/** Returns the literal commands that `code` runs. */
export function listCodeCommands(program: string, code: string): string[] {
  const maskedCode = maskStringsAndComments(code);
  const backquotedCommands = RUNS_BACKQUOTES.test(program) ? matchCalls(code, maskedCode, BACKQUOTED_COMMAND) : [];
  return [
    ...matchCalls(code, maskedCode, COMMAND_CALL).map(([, argumentText = ""]) => toShellText(argumentText)),
    ...backquotedCommands.map(([, command = ""]) => command),
  ].filter(Boolean);
}
