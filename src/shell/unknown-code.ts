// Narrows what a command with an unknown program or script could run, so that unrelated deny rules do not apply.
import type { Effect } from "../effects/effects.ts";
import { type Argument, type ProgramHint, UNKNOWN_TEXT } from "../effects/invocation.ts";
import type { AnalysisPass, ExecutionContext } from "./analysis-pass.ts";
import type { ShellState } from "./state.ts";
import type { SimpleCommand, Statement, Word, WordPart } from "./syntax/ast.ts";
import { getLiteralText } from "./syntax/nodes.ts";
import type { Value } from "./values.ts";

/** Commands that print only variable assignments, functions and hooks for the shell. */
const SETUP_COMMAND = new RegExp(
  `^(?:${[
    "(?:fnm|opam(?: config)?|mise|rtx|vfox|docker-machine|ghcup) env",
    "(?:py|rb|nod|go|j|pl|php|lua|swift|tf)env (?:virtualenv-)?init",
    "(?:zoxide|starship|atuin|mcfly|frum|oh-my-posh) init",
    "(?:mise|rtx|vfox|proto) activate",
    "(?:brew|devbox(?: global)?) shellenv",
    "direnv (?:hook|export)",
    String.raw`(?:conda|mamba|micromamba) shell[. ](?:\w+ )?(?:hook|activate)`,
    "pixi shell-hook",
    "poetry env activate",
    "pdm venv activate",
    "(?:py|rb|nod)env sh-(?:shell|activate)",
    "keychain --eval",
    "register-python-argcomplete",
    "minikube (?:(?:-p |--profile[ =])[^ ]+ )?(?:docker|podman)-env",
    "aws configure export-credentials",
    "luarocks path",
    "fzf --(?:ba|z)sh",
    String.raw`(?:gvm|gimme)(?: use)? \d[\w.]*`,
    "(?:kubectl|helm|kind|minikube|gh|docker|npm|pnpm|pip3?|rustup|deno|poetry|mise) completions?",
    "uv generate-shell-completion",
  ].join(
    "|",
  )})(?: |$)|^(?:ssh-agent|dircolors|dbus-launch|path_helper)(?: -[\\w-]+| \\d+)*$|^(?:go env|perl -Mlocal::lib|lesspipe)$`,
);
/** Commands that print the path of the program whose name one of the groups captures. */
const PROGRAM_QUERY =
  /^(?:(?:which|command -v|type -[pP]|(?:(?:py|rb|nod)env|asdf|mise|volta|rustup) which|xcrun (?:-f|--find)|yarn bin) (\w[\w.+-]*)|uv (python) find(?: [\d.]+)?)$/;
/** Commands that print the path of one directory. */
const DIRECTORY_QUERY = new RegExp(
  `^(?:${[
    "brew --prefix [^ ]+",
    "(?:asdf|mise) where .+",
    "(?:py|rb|nod)env prefix",
    "(?:conda|mamba) info --base",
    "poetry env info (?:-p|--path)",
    "pipenv --venv",
    "uv tool dir(?: --bin)?",
    "p?npm (?:bin|root) (?:-g|--global)",
    "yarn global (?:bin|dir)",
    "go env (?:GOBIN|GOTOOLDIR)",
    String.raw`python[\d.]* -m site --user-base`,
    "xcode-select (?:-p|--print-path)",
    String.raw`java_home(?: -v [\d.]+)?`,
  ].join("|")})$`,
);
/** A wrapper's program is among its first arguments. The limit bounds the cost of a long command. */
const MAX_HINTED_ARGUMENTS = 16;
/** By convention, each of these variables names the program of the same name. */
const PROGRAM_VARIABLE =
  /^(PYTHON|PIP|PYTEST|UV|NODE|NPM|PNPM|YARN|BUN|GO|CARGO|RUSTC|CC|CXX|MAKE|CMAKE|JAVA|MVN|GRADLE|RUBY|PERL|PHP|DOTNET|GIT|DOCKER|PODMAN|KUBECTL|HELM|TERRAFORM|POETRY|DENO|CLANG|GCC|NINJA|CHROME|GODOT|BLENDER|FFMPEG)3?(?:_(?:BIN|EXE|EXECUTABLE|CMD|PATH))?$/;

/** Returns the only part of `word` that is not empty text. */
function getOnlyPart(word: Word | undefined): WordPart | undefined {
  const parts = word?.parts.filter((part) => part.kind !== "text" || part.text !== "");
  return parts?.length === 1 ? parts[0] : undefined;
}

/** Returns the words of a plain command, joined by spaces. The program's directory is left out. */
function getPlainCommandText(statement: Statement | undefined): string {
  if (statement?.kind !== "simple" || statement.assignments.some(({ name }) => name === "PATH")) return "";
  const hasCommandPrefix =
    getLiteralText(statement.words[0]?.parts ?? []) === "command" &&
    getLiteralText(statement.words[1]?.parts ?? []) !== "-v";
  const [program, ...operands] = statement.words.slice(hasCommandPrefix ? 1 : 0);
  const lastPart = program?.parts.at(-1);
  // A relative path names one of the project's files, whatever its name.
  const isNameKnown =
    lastPart?.kind === "text" &&
    (program?.parts.length === 1 ? !/^[^/~].*\//s.test(lastPart.text) : lastPart.text.includes("/"));
  const texts = [
    isNameKnown ? lastPart.text.replace(/.*\//s, "") : undefined,
    ...operands.map(({ parts }) => getLiteralText(parts[0]?.kind === "home" ? parts.slice(1) : parts) || undefined),
  ];
  return texts.every((text) => text !== undefined && /^[\w./=@:+-]+$/.test(text)) ? texts.join(" ") : "";
}

/**
 * Returns the plain text of each command in `a || b`, or of a single command. `true` prints nothing, and is omitted.
 */
function listAlternativeCommands(statement: Statement | undefined): string[] {
  if (statement?.kind === "sequence" && statement.statements.length === 1)
    return listAlternativeCommands(statement.statements[0]);
  if (statement?.kind !== "chain" || statement.rest.some(({ operator }) => operator === "&&"))
    return [getPlainCommandText(statement)];
  const fallbacks = statement.rest.map((item) => getPlainCommandText(item.statement));
  return [getPlainCommandText(statement.first), ...fallbacks.filter((text) => text !== "true" && text !== ":")];
}

/** A function or an alias may replace any program. */
function hasRedefinedCommands({ effects, hasFunctions }: AnalysisPass): boolean {
  return (
    hasFunctions ||
    effects.some((effect) => effect.kind === "run" && /^(?:alias|hash)$/.test(effect.words[0]?.text ?? ""))
  );
}

/** For `eval "$(fnm env)"` and `source <(fnm env)`, marks the effects from `startIndex` as hiding no code. */
export function exemptShellSetup({ words }: SimpleCommand, startIndex: number, pass: AnalysisPass): void {
  const hasOneOperand = words.length === 2 || (words.length === 3 && getLiteralText(words[1]?.parts ?? []) === "--");
  if (!hasOneOperand || !/^(?:eval|source|\.)$/.test(getLiteralText(words[0]?.parts ?? []) ?? "")) return;
  const part = getOnlyPart(words.at(-1));
  const isProcessSubstitution = part?.kind === "opaque" && part.description === "process substitution";
  const generator = part?.kind === "substitution" ? part.body : isProcessSubstitution ? part.nested[0] : undefined;
  if (!listAlternativeCommands(generator).every((text) => SETUP_COMMAND.test(text)) || hasRedefinedCommands(pass))
    return;
  const effects: Effect[] = pass.effects.slice(startIndex);
  for (const effect of effects) if (effect.kind === "opaque") effect.mayRunUnanalyzedCode = false;
}

/** Returns the name of the program whose path `part` yields, as `$(which python3 || which python)` does. */
function findQueriedProgram(part: WordPart | undefined, pass: AnalysisPass): string | undefined {
  if (part?.kind !== "substitution") return undefined;
  const names = listAlternativeCommands(part.body).map((text) => PROGRAM_QUERY.exec(text)?.slice(1).join(""));
  // Only the first name is checked against rules, so the others may differ from it only in their version.
  const baseNames = new Set(names.map((name) => name?.replace(/[\d.]+$/, "")));
  return baseNames.size === 1 && !hasRedefinedCommands(pass) ? names[0] : undefined;
}

/** Whether `part` expands a variable from the agent's environment, which is assumed to be harmless. */
function isInheritedVariable(part: WordPart, state: ShellState, pass: AnalysisPass): boolean {
  return (
    part.kind === "parameter" &&
    /^[A-Z]/.test(part.name) &&
    !/^(?:BASH|ZSH|REPLY|OPTARG|MAPFILE|MATCH)/.test(part.name) &&
    (part.operator === undefined ||
      (part.operator.endsWith("-") && part.operands.every(({ parts }) => getLiteralText(parts) !== undefined))) &&
    !state.variables.has(part.name) &&
    pass.isTracked(part.name)
  );
}

function getConventionalName(part: WordPart | undefined): string | undefined {
  return part?.kind === "parameter" ? PROGRAM_VARIABLE.exec(part.name)?.[1]?.toLowerCase() : undefined;
}

/** Returns the value of `part` if it is a plain `$name` that the call has set. */
function getAssignedValue(part: WordPart | undefined, state: ShellState, pass: AnalysisPass): Value | undefined {
  const isPlainVariable = part?.kind === "parameter" && part.operator === undefined && pass.isTracked(part.name);
  return isPlainVariable ? state.variables.get(part.name) : undefined;
}

/** Keyed by object identity, because a value that an expansion derives from the key may name another program. */
const assignedHints = new WeakMap<Value, ProgramHint>();

/**
 * In `PY=$(which python)` and `PY=${PYTHON:-python3}`, records the program that the unknown `value` of `word` names.
 */
export function toProgramPathValue(
  word: Word,
  value: Value,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): Value {
  if (value.kind !== "unknown") return value;
  const hint = findProgramHint(word, value.text, state, context, pass);
  // Once the variable is expanded without quotes, a blank in its value separates words.
  if (!hint || /\s/.test(hint.programText)) return value;
  const pathValue: Value = { ...value, text: hint.programText };
  assignedHints.set(pathValue, hint);
  return pathValue;
}

/** Sets `programHint` on each unknown argument, since a wrapper such as `timeout` may run it as a program. */
export function addProgramHints(
  words: readonly Word[],
  expandedArguments: readonly Argument[],
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  for (let index = 0; index < Math.min(expandedArguments.length, MAX_HINTED_ARGUMENTS); index++) {
    const argument = expandedArguments[index];
    if (argument?.kind !== "unknown") continue;
    const word = words.find(({ span }) => span === argument.span);
    const hint = word && findProgramHint(word, argument.text, state, context, pass);
    if (hint) argument.programHint = { ...hint, argumentText: argument.text };
  }
}

/** Infers a program name from the syntax of `word`, whose expansion is the partly unknown `text`. */
function findProgramHint(
  word: Word,
  text: string,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): ProgramHint | undefined {
  const part = getOnlyPart(word);
  const queriedName = findQueriedProgram(part, pass);
  if (queriedName) return { programText: `${UNKNOWN_TEXT}/${queriedName}` };
  const value = getAssignedValue(part, state, pass);
  const assignedHint = value && assignedHints.get(value);
  if (assignedHint) return assignedHint;
  const isDirectoryQuery = (item: WordPart) =>
    item.kind === "substitution" &&
    listAlternativeCommands(item.body).every((command) => DIRECTORY_QUERY.test(command)) &&
    !hasRedefinedCommands(pass);
  if (
    context.depth > 0 ||
    !word.parts.every(
      (item) =>
        (item.kind === "text" && !/[*?[]/.test(item.text)) ||
        isInheritedVariable(item, state, pass) ||
        isDirectoryQuery(item),
    )
  )
    return undefined;
  const conventionalName = getConventionalName(part);
  return conventionalName || /\/[^\0/]+$/.test(text) ? { programText: text, conventionalName } : undefined;
}
