// Helpers shared by the table entries for development tools.
import { type Argument, UNKNOWN_TEXT } from "../../../effects/invocation.ts";
import { mayBeFlag, splitOnWhitespace } from "../../argument.ts";
import type { CommandEntry } from "../../entry.ts";
import type { FlagTable } from "../../flag-types.ts";
import { mayBeFlagValue } from "../../parse.ts";
import { addPrefixedCommand } from "../../prefixed-command.ts";
import type { ProgramCall } from "../../program-call.ts";
import { getRulePrefix } from "../../suggestion.ts";

export const RUNS_PROJECT_REASON = "it runs the project's code";

/** Creates an entry for a read-only command that accepts `harmlessFlags`. By default its operands are text. */
export function createReadOnlyEntry(harmlessFlags = "", operands = "text..."): CommandEntry {
  return { category: "readOnly", flags: { harmless: harmlessFlags }, operands };
}

/** An entry whose suggested rule never has a wildcard. */
export const EXACT_RULE_COMMAND: CommandEntry = { suggestion: "exact" };

export const PUBLISHES_PACKAGE: CommandEntry = {
  ...EXACT_RULE_COMMAND,
  reason: "it publishes a package to a registry",
};

/**
 * Creates an entry that only has `subcommands`. A suggested rule includes the subcommand, whether or not it is listed.
 */
export function createGroupEntry(subcommands: Record<string, CommandEntry> = {}): CommandEntry {
  return { subcommands };
}

/** Maps each of the space-separated `names` to `command`. The names are separate subcommands, not aliases. */
export function mapNamesToEntry(names: string, command: CommandEntry): Record<string, CommandEntry> {
  return Object.fromEntries(splitOnWhitespace(names).map((name) => [name, command]));
}

/** Creates an entry for a command that prints credentials or an environment. */
export function createSecretPrintingEntry(secretDescription: string): CommandEntry {
  return { inspect: (call) => call.addRisk("secret", `it prints ${secretDescription}`) };
}

export const PRINTS_SETTINGS = createSecretPrintingEntry("settings that may hold credentials");

/** Whether `word` is known and matches `pattern`. */
export function matchesKnownArgument(word: Argument | undefined, pattern: RegExp): boolean {
  return word?.kind === "known" && pattern.test(word.text);
}

/** Adds `flag`, which other syntax implies, so that deny rules match it: `git push +main` implies `--force`. */
export function addImpliedFlag(call: ProgramCall, flag: string): void {
  const { grammar, flags, subcommands } = call.parsed;
  const definition = grammar.getFlag(flag);
  const word = call.words.at(-1);
  if (!definition || !word || call.hasFlag(flag)) return;
  const end = call.words.length;
  const subcommandDepth = subcommands.length;
  flags.push({
    name: definition.name,
    definition,
    values: [],
    word,
    subcommandDepth,
    start: end,
    end,
    isBundled: false,
  });
}

/**
 * Requires a rule if a flag's value is a separate word that starts with a dash, which some programs parse as a flag.
 */
export function checkDashPrefixedValues(call: ProgramCall): void {
  for (const {
    values: [value],
    start,
    end,
    name,
  } of call.parsed.flags) {
    if (!value || end - start === 1) continue;
    if (mayBeFlag(value)) call.ambiguousWords.push(value);
    else if (value.text.startsWith("-")) call.requireRule(`the value of ${name} may be read as a flag`);
  }
}

/** Copies the parent's `reason` to each subcommand that is not read-only and has no `reason`, recursively. */
export function propagateReason<Entry extends CommandEntry>(command: Entry, inheritedReason?: string): Entry {
  const reason = command.reason ?? inheritedReason;
  const entryWithReason = reason === undefined || command.category === "readOnly" ? command : { ...command, reason };
  if (!command.subcommands) return entryWithReason;
  const entries = Object.entries(command.subcommands).map(([name, entry]) => [name, propagateReason(entry, reason)]);
  return { ...entryWithReason, subcommands: Object.fromEntries(entries) };
}

/**
 * Suggests a rule with the words up to and including `wordIndex`, followed by a wildcard. If `wordIndex` is undefined,
 * the rule is exact.
 */
export function suggestPrefixThrough(call: ProgramCall, wordIndex: number | undefined): void {
  if (call.suggestion === "exact") return;
  call.suggestion = wordIndex === undefined ? "exact" : getRulePrefix(call, call.words[0]?.text ?? "", wordIndex + 1);
}

/** Suggests a rule that includes the first operand: `npm run build *`. */
export function suggestFirstOperand(call: ProgramCall): void {
  suggestPrefixThrough(call, call.parsed.operandWordIndexes[0]);
}

/** As `suggestFirstOperand`, but if the operand matches `prefixPattern`, the wildcard follows the matched prefix. */
export function suggestOperandPrefix(call: ProgramCall, prefixPattern: RegExp): void {
  suggestFirstOperand(call);
  const { suggestion } = call;
  const operandPrefix = Array.isArray(suggestion) ? prefixPattern.exec(suggestion.at(-1) ?? "")?.[0] : undefined;
  if (operandPrefix && Array.isArray(suggestion)) call.suggestion = suggestion.with(-1, operandPrefix + UNKNOWN_TEXT);
}

/** Adds a risk if `word` has a `..` segment after a name, which could escape the path prefix of a wildcard rule. */
export function checkPathTraversal(call: ProgramCall, word: Argument): void {
  if (/[^./][^/]*\/+(?:\.|%2e){2}(?:\/|$)/i.test(word.text.slice(0, 4096)))
    call.addRisk("unknownArgument", "its path uses .. to leave its prefix directory", word);
}

/**
 * Creates an entry that runs the script or task named by its first operand. The name is neither a path nor a program.
 */
export function createTaskEntry(flags: FlagTable = {}): CommandEntry {
  return { reason: RUNS_PROJECT_REASON, flags, flagsEndAfter: 1, inspect: inspectTask };
}

export function inspectTask(call: ProgramCall): void {
  const [name] = call.operands;
  if (name?.kind === "unknown") call.reportUnknownArgument(name, "any script");
  suggestFirstOperand(call);
}

/** Suggests an exact rule if there is no nested command, because a wildcard would then cover every command. */
export function inspectRunner(call: ProgramCall): void {
  if (!call.innerCommand) call.suggestion = "exact";
  else if (/\s/.test(call.innerCommand.words[0]?.text ?? "")) {
    // Some runners, such as `yarn exec` and `bundle exec`, pass a word that contains whitespace to a shell.
    call.addNestedScript(call.innerCommand.words, { isRemote: call.parsed.grammar.command.isRemote });
    call.suggestion = "exact";
  }
}

/** Creates an entry whose operands are a nested command. */
export function createRunnerEntry(flags: FlagTable = {}): CommandEntry {
  return { reason: "it runs another program", flags, operands: "command", inspect: inspectRunner };
}

/** Adds the words after `--` as a nested command. Most programs accept the command without `--` too. */
export function addCommandAfterDoubleDash(call: ProgramCall): void {
  const { doubleDashIndex, operandWordIndexes } = call.parsed;
  const wordIndex = doubleDashIndex === undefined ? undefined : operandWordIndexes[doubleDashIndex];
  if (wordIndex === undefined) addPrefixedCommand(call);
  else call.addNestedCommand(wordIndex);
  inspectRunner(call);
}

/** Adds the nested command that follows the program's first `operandCount` operands, or else the one after `--`. */
export function addCommandAfterOperands(call: ProgramCall, operandCount = 0): void {
  const { doubleDashIndex, operandWordIndexes } = call.parsed;
  const wordIndex = operandWordIndexes[operandCount];
  const isUnambiguous = operandWordIndexes
    .slice(0, operandCount + 1)
    .every((index) => !mayBeFlagValue(call.parsed, index));
  if ((doubleDashIndex ?? Infinity) <= operandCount || wordIndex === undefined || !isUnambiguous)
    return addCommandAfterDoubleDash(call);
  call.addNestedCommand(wordIndex);
  // A later `--` may belong to the nested command, as in `git checkout -- a`, or precede the actual command.
  if (doubleDashIndex === undefined) inspectRunner(call);
  else addCommandAfterDoubleDash(call);
}
