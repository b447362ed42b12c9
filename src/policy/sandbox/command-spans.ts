// Finds the statements of a line that can be run in a sandboxed child shell without changing the line's behavior.
import type { Span } from "../../../protocol/decision.ts";
import type { SimpleCommand, Statement } from "../../shell/syntax/ast.ts";
import { parseShell } from "../../shell/syntax/parse.ts";

/** Commands that change shell state. In a child shell, they would not affect the rest of the line. */
const SHELL_STATE_COMMAND =
  /^(?:export|unset|declare|typeset|local|readonly|read|mapfile|readarray|getopts|printf -v|let|source|\.|eval|exec|alias|set|shift|trap|umask|wait|jobs|disown|exit|return|popd|pushd)(?:\s|$)/;
/** Commands that change word expansion. A child shell would not inherit the change. */
const EXPANSION_OPTION = /^(?:shopt|setopt|unsetopt|alias|set\s.*(?:-\w*f\b|noglob))/;
const VARIABLE_REFERENCE = /\$\{?[#!]?([A-Za-z_]\w*|[?!@*#$\d]|\(\()/g;
/** Special parameters and variables that have different values in a child shell. */
const SHELL_VARIABLE = /^(?:[^A-Za-z_]|(?:_|PIPESTATUS|pipestatus|SECONDS|BASH_REMATCH)$)/;

export function listWrappableSpans(commandLine: string): Span[] {
  const tree = parseShell(commandLine);
  // A child shell would not inherit the function or the option.
  const changesShell = (statement: Statement) =>
    statement.kind === "function" || (statement.kind === "simple" && EXPANSION_OPTION.test(statement.sourceText));
  if (listDescendants(tree).some(changesShell)) return [];
  return listStatementsRunOnce(tree).flatMap((statement) =>
    isSelfContained(statement, commandLine) ? [statement.span] : [],
  );
}

function listChildren(statement: Statement): Statement[] {
  switch (statement.kind) {
    case "sequence":
      return statement.statements;
    case "pipeline":
      return statement.stages;
    case "chain":
      return [statement.first, ...statement.rest.map((link) => link.statement)];
    case "if":
      return [statement.condition, statement.body, ...(statement.otherwise ? [statement.otherwise] : [])];
    case "while":
      return [statement.condition, statement.body];
    case "case":
      return statement.branches.map(({ body }) => body);
    default:
      return "body" in statement ? [statement.body] : [];
  }
}

function listDescendants(statement: Statement): Statement[] {
  return [statement, ...listChildren(statement).flatMap(listDescendants)];
}

type WrappableStatement = Extract<Statement, { kind: "simple" | "for" }>;

/** A wrapper is valid for one run, so a loop is wrapped whole or not at all. */
function listStatementsRunOnce(statement: Statement): WrappableStatement[] {
  if (statement.kind === "simple" || statement.kind === "for") return [statement];
  return statement.kind === "while" ? [] : listChildren(statement).flatMap(listStatementsRunOnce);
}

function isSelfContained(statement: WrappableStatement, commandLine: string): boolean {
  const { span } = statement;
  const descendants = listDescendants(statement);
  const isMovable = (each: Statement) => each.kind !== "simple" || canRunInChildShell(each, span, commandLine);
  if (!descendants.every(isMovable)) return false;
  const listReferences = (text: string) => Array.from(text.matchAll(VARIABLE_REFERENCE), ([, name = ""]) => name);
  const laterReferences = listReferences(commandLine.slice(span.end));
  if (descendants.some((each) => each.kind === "for" && laterReferences.includes(each.name))) return false;
  // A child shell inherits only exported variables, so the statement must not use a variable set without `export`.
  const precedingText = commandLine.slice(0, span.start);
  const mayBeUnexported = (name: string) =>
    new RegExp(String.raw`(?<![\w$]|\$\{|\bexport +)${name}\b`).test(precedingText);
  return !listReferences(commandLine.slice(span.start, span.end)).some(
    (name) => SHELL_VARIABLE.test(name) || mayBeUnexported(name),
  );
}

function canRunInChildShell(
  { span, words, redirections }: SimpleCommand,
  wrappedSpan: Span,
  commandLine: string,
): boolean {
  const [program] = words;
  if (!program || SHELL_STATE_COMMAND.test(commandLine.slice(program.span.start, span.end))) return false;
  // The body of a here-document follows the line of its command.
  return redirections.every(
    ({ kind, span: { start, end } }) =>
      (kind !== "text" || /^\d*<<</.test(commandLine.slice(start))) &&
      start >= wrappedSpan.start &&
      end <= wrappedSpan.end,
  );
}
