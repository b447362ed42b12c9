// Applies the roles and effects that a table entry assigns to each flag and operand.
import type { Argument, FileUse } from "../effects/invocation.ts";
import { CWD_ARGUMENT, formatExcerpt, mayChangeWordCount, mayExpandToNothing, splitOnWhitespace } from "./argument.ts";
import type { Computed } from "./entry.ts";
import type { ArgumentRole } from "./flag-types.ts";
import type { ParsedCommand } from "./parse.ts";
import type { ParsedFlag } from "./parsed-arguments.ts";
import type { ProgramCall } from "./program-call.ts";

interface OperandRoles {
  leading: ArgumentRole[];
  repeating: ArgumentRole | undefined;
  trailing: ArgumentRole[];
}

const ROLES: ArgumentRole[] = [
  "text",
  "name",
  "read",
  "digest",
  "list",
  "probe",
  "write",
  "output",
  "remove",
  "pathspec",
  "url",
  "directory",
  "command",
];

const APPEND_FLAG = /append|--log\b/;

const compiledRoles = new Map<string, OperandRoles>();

function compileRoles(text: string): OperandRoles {
  const roles: OperandRoles = { leading: [], repeating: undefined, trailing: [] };
  for (const word of splitOnWhitespace(text)) {
    const role = ROLES.find((name) => word === name || word === `${name}...`);
    if (!role) throw new Error(`The role ${word} in the program table does not exist`);
    if (word !== role) roles.repeating = role;
    else (roles.repeating ? roles.trailing : roles.leading).push(role);
  }
  compiledRoles.set(text, roles);
  return roles;
}

function resolveComputed<Value extends string | boolean>(
  computed: Computed<Value> | undefined,
  call: ProgramCall<ParsedCommand>,
): Value | undefined {
  return typeof computed === "function" ? computed(call) : computed;
}

function createFileUse(role: ArgumentRole, path: Argument): FileUse | undefined {
  const isStream = path.kind === "known" && path.text === "-";
  switch (role) {
    case "read":
      return isStream ? undefined : { access: "read", path };
    case "digest":
      return isStream ? undefined : { access: "read", path, printsNoContent: true };
    case "output":
      return isStream ? undefined : { access: "write", path, truncatesFile: true };
    case "pathspec":
      return { access: "read", path, isRepositoryPath: true };
    case "list":
    case "probe":
    case "write":
    case "remove":
      return { access: role, path };
    default:
      return undefined;
  }
}

function applyRole(call: ProgramCall, role: ArgumentRole, word: Argument): FileUse | undefined {
  if (role === "url") call.urls.push(word);
  else if (role === "directory") call.directories.push(word);
  else if (role === "name" && word.kind !== "known") call.ambiguousWords.push(word);
  const file = createFileUse(role, word);
  if (file) call.files.push(file);
  return file;
}

function applyFlag(call: ProgramCall, flag: ParsedFlag): void {
  const { definition, name, values, word } = flag;
  if (!definition) {
    if (word.kind !== "known") call.reportUnknownArgument(word, "a path or a program");
    return;
  }
  if (definition.arity !== "words")
    for (const value of values) if (mayChangeWordCount(value)) call.ambiguousWords.push(value);
  const value = values.at(-1);
  switch (definition.kind) {
    case "harmless":
    case "command":
      return;
    case "scopeDirectory":
    case "scope":
      if (value && definition.kind === "scopeDirectory") call.directories.push(value);
      call.scopeFlags.push(flag);
      return;
    case "readOnly":
      return call.setCategory("readOnly");
    case "needsRule":
    case "risky":
    case "guardedRead":
      if (value && definition.kind === "guardedRead") applyRole(call, "read", value);
      return call.requireRule(
        call.reason ?? `the flag ${name} is not harmless`,
        definition.kind === "risky" ? "exact" : undefined,
      );
    case "script":
    case "runsCode":
    case "codeFile":
      if (value && definition.kind === "codeFile") applyRole(call, "read", value);
      if (value && definition.kind === "script") call.addNestedScript([value]);
      return call.addRisk("runsCode", `the flag ${name} can run another program`, word);
    case "secret":
      return call.addRisk("secret", `the flag ${name} prints secrets`, word);
    default: {
      const file = value && applyRole(call, definition.kind, value);
      // A file that a `write` or `output` flag names is truncated, unless a flag selects appending.
      if (file?.access === "write")
        file.truncatesFile =
          !APPEND_FLAG.test(definition.aliases.join(" ")) &&
          !call.hasFlag("--append", "--continue", "--continue-at", "--update");
    }
  }
}

/** A flag that takes no value is unrecognized if it has one: `--dry-run=false` is not `--dry-run`. */
function isRecognizedFlag({ definition, values }: ParsedFlag): boolean {
  return definition !== undefined && (definition.arity !== "nothing" || values.length === 0);
}

export function applyFlags(call: ProgramCall<ParsedCommand>): void {
  const { flags, possibleFlagWords, unknownSubcommand, trailingCommand, grammar } = call.parsed;
  for (const flag of flags) applyFlag(call, flag);
  const unrecognizedFlag = flags.find((flag) => !isRecognizedFlag(flag));
  if (unrecognizedFlag) {
    const reason = `the flag ${formatExcerpt(unrecognizedFlag.name)} is not known to be harmless`;
    call.requireRule(call.category === "needsRule" ? (grammar.command.reason ?? reason) : reason);
  }
  if (unknownSubcommand) call.reportUnknownArgument(unknownSubcommand, "any subcommand");
  if (possibleFlagWords[0]) call.reportUnknownArgument(possibleFlagWords[0], "any flag");
  if (trailingCommand) call.addNestedCommand(trailingCommand.wordIndex, trailingCommand.words);
}

function applyOperand(call: ProgramCall, role: ArgumentRole, word: Argument): void {
  const file = applyRole(call, role, word);
  if (file) call.operandFiles.push(file);
}

export function applyOperands(call: ProgramCall<ParsedCommand>): void {
  const { operands, operandWordIndexes, grammar } = call.parsed;
  const text = resolveComputed(grammar.command.operands, call) ?? "";
  const { leading, repeating, trailing } = compiledRoles.get(text) ?? compileRoles(text);
  const trailingStart = Math.max(leading.length, operands.length - trailing.length);
  let hasRepeatingOperand = false;
  let index = -1;
  for (const word of operands) {
    const fixedRole = ++index < trailingStart ? leading.at(index) : trailing.at(index - trailingStart);
    const role = fixedRole ?? repeating;
    if (role === "command") {
      call.addNestedCommand(operandWordIndexes[index] ?? call.words.length, operands.slice(index));
      return;
    }
    if (role) applyOperand(call, role, word);
    else if (call.category !== "needsRule")
      call.requireRule(`the operand ${formatExcerpt(word.text)} is not known to be harmless`);
    if (fixedRole && mayChangeWordCount(word)) call.ambiguousWords.push(word);
    if (word.kind === "unknown" && word.maySplit && call.category === "needsRule")
      call.reportUnknownArgument(word, "any words");
    hasRepeatingOperand ||= !fixedRole && !mayExpandToNothing(word);
  }
  if (!repeating) return;
  if (!hasRepeatingOperand && resolveComputed(grammar.command.defaultsToCwd, call))
    applyOperand(call, repeating, CWD_ARGUMENT);
  if (grammar.style === "portable") applyTrailingFlagValues(call, repeating);
}

/**
 * Applies `role` to flag values after the first operand: BSD `head a.txt -n /etc/passwd` reads the last word as a file.
 */
function applyTrailingFlagValues(call: ProgramCall, role: ArgumentRole): void {
  const firstOperandIndex = call.parsed.operandWordIndexes[0] ?? Infinity;
  for (const { start, end } of call.parsed.flags) {
    if (start < firstOperandIndex) continue;
    for (const word of call.words.slice(start + 1, end)) applyOperand(call, role, word);
  }
}
