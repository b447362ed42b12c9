// Describes the behavior of one simple command from its arguments only.
// Invariant: a command needs a rule unless the program table covers its program, every flag and every operand.
import type { Argument, CanonicalCommand, Invocation } from "../effects/invocation.ts";
import { formatExcerpt, splitOnWhitespace, createKnownArgument } from "./argument.ts";
import { addInlineCommands, findDestructiveForms } from "./destructive/find-forms.ts";
import type { ProgramEntry } from "./entry.ts";
import { Grammar } from "./grammar.ts";
import { parseArguments, type ParsedCommand } from "./parse.ts";
import { addPrefixedCommand } from "./prefixed-command.ts";
import { ProgramCall } from "./program-call.ts";
import { applyFlags, applyOperands } from "./roles.ts";
import { getRuleWords, suggestCommandRule } from "./suggestion.ts";
import { PROGRAMS } from "./table/index.ts";
import { UNLISTED_PROGRAM } from "./unlisted.ts";
import { removeWorkspaceFlags } from "./workspace-flags.ts";

/** A table entry, compiled on first use. */
interface CompiledProgram {
  grammar: Grammar;
  infoFlags: string[];
  subcommandHelpFlags: string[];
  normalizeArguments: ProgramEntry["normalizeArguments"];
  configFiles: ProgramEntry["configFiles"];
}

const SYSTEM_DIRECTORIES = ["", "/bin/", "/usr/bin/"];
/**
 * A program in these directories matches its table entry. A rule for the bare program name covers only those in
 * `SYSTEM_DIRECTORIES`, where "" means a lookup in PATH.
 */
const INSTALL_DIRECTORIES = [...SYSTEM_DIRECTORIES, "/usr/local/bin/", "/opt/homebrew/bin/"];
/** Maximum number of nested command runners, such as `uv run`, that are analyzed to suggest a rule. */
const MAX_RUNNER_DEPTH = 4;
const UNLISTED_GRAMMAR = new Grammar(UNLISTED_PROGRAM);
let programsByName: Map<string, { program: ProgramEntry; compiled: CompiledProgram | undefined }> | undefined;

function findProgram(name: string): CompiledProgram | undefined {
  programsByName ??= new Map(
    PROGRAMS.flatMap((program) => {
      const entry = { program, compiled: undefined };
      return splitOnWhitespace(program.names).map((programName) => [programName, entry]);
    }),
  );
  const entry = programsByName.get(name);
  return entry && (entry.compiled ??= compileProgram(entry.program));
}

function compileProgram(program: ProgramEntry): CompiledProgram {
  const hasDefaultInfoFlags = program.category && program.category !== "needsRule" && program.style !== "none";
  return {
    grammar: new Grammar(program),
    infoFlags: splitOnWhitespace(program.infoFlags ?? (hasDefaultInfoFlags ? "--version --help" : "")),
    subcommandHelpFlags: splitOnWhitespace(program.subcommandHelpFlags),
    normalizeArguments: program.normalizeArguments,
    configFiles: program.configFiles,
  };
}

/** Whether the arguments only request the program's version or help text. */
function isInfoRequest(
  { words, parsed }: ProgramCall<ParsedCommand>,
  { infoFlags, subcommandHelpFlags }: CompiledProgram,
): boolean {
  const lastWord = words[words.length - 1];
  if (lastWord?.kind !== "known") return false;
  if (words.length === 2 && infoFlags.includes(lastWord.text)) return true;
  if (parsed.hasUnlistedSubcommand || words.length !== parsed.subcommands.length + 2) return false;
  return parsed.subcommandsEnd === words.length - 1 && subcommandHelpFlags.includes(lastWord.text);
}

function applyEntry(call: ProgramCall<ParsedCommand>): void {
  const { grammars, grammar, subcommands, hasUnlistedSubcommand, unknownSubcommand } = call.parsed;
  if (hasUnlistedSubcommand && call.category === "needsRule") {
    call.reason ??= `the subcommand ${formatExcerpt(subcommands.join(" "))} is not known to be harmless`;
  }
  if (hasUnlistedSubcommand && grammars[0]?.command.allowsAbbreviation)
    call.requireRule(call.reason ?? "its subcommand is abbreviated");
  if (unknownSubcommand) call.requireRule("its subcommand is not known");
  applyFlags(call);
  applyOperands(call);
  const { output } = grammar.command;
  const passesInput = output === "input" || output === "inputLines";
  if (output && !(passesInput && call.files.length > 0)) call.output = { kind: output };
  for (let level = 0; level < grammars.length; level++) {
    call.subcommandDepth = level;
    grammars[level]?.command.inspect?.(call);
  }
  // An unlisted subcommand may be a plugin that runs its operands, as in `cargo watch -- git push`.
  const mayRunOperands =
    hasUnlistedSubcommand && (call.parsed.doubleDashIndex !== undefined || subcommands.at(-1) === "exec");
  if (mayRunOperands && call.category === "needsRule" && call.nestedCommands.length === 0) addPrefixedCommand(call);
  if (call.category === "readOnly" || call.category === "wrapper") {
    const writtenFile = call.files.find(({ access }) => access === "write" || access === "remove");
    if (writtenFile) call.requireRule(`it writes to ${formatExcerpt(writtenFile.path.text)}`);
  }
  if (call.category !== "needsRule" && call.ambiguousWords[0])
    call.reportUnknownArgument(call.ambiguousWords[0], "read in more than one way");
}

/**
 * Describes the command that a runner starts. A rule for the runner must not be broader than a rule for that command.
 */
function describeInnerCommand(call: ProgramCall<ParsedCommand>, depth: number): Invocation | undefined {
  const firstWord = call.innerCommand?.words[0];
  if (!call.innerCommand || !firstWord || call.nestedCommands.every(({ isTransparentWrapper }) => isTransparentWrapper))
    return undefined;
  if (firstWord.kind !== "known") call.reportUnknownArgument(firstWord, "any program");
  if (firstWord.kind !== "known" || depth >= MAX_RUNNER_DEPTH) return undefined;
  const inner = describeAtDepth(call.innerCommand.words, call.hasRedirectedStdin, depth + 1);
  for (const risk of inner.risks) {
    if (risk.kind === "unknownArgument" || risk.kind === "runsCode") call.risks.push(risk);
  }
  return inner;
}

function toCanonicalCommand({ name, parsed }: ProgramCall<ParsedCommand>): CanonicalCommand {
  const { aliasOf } = parsed.grammar.command;
  return {
    path: [name, ...(aliasOf ? splitOnWhitespace(aliasOf) : parsed.subcommands)],
    flags: parsed.flags.map(({ name, values }) => ({ name, value: values.at(0)?.text })),
    operands: (parsed.trailingCommand
      ? [...parsed.operands, ...parsed.trailingCommand.words.slice(1)]
      : parsed.operands
    ).map(({ text }) => text),
    hasUnknownSubcommand: parsed.unknownSubcommand !== undefined,
    mayHaveUnknownFlags: parsed.possibleFlagWords.length > 0,
  };
}

function describeAtDepth(
  originalWords: Argument[],
  hasRedirectedStdin: boolean,
  depth: number,
  inputText?: string,
): Invocation {
  const programPath = originalWords[0]?.text ?? "";
  const name = programPath.includes("/") ? programPath.slice(programPath.lastIndexOf("/") + 1) : programPath;
  const exactMatch = findProgram(name);
  // On a case-insensitive file system, `RM` runs `rm`.
  const compiled = exactMatch ?? findProgram(name.toLowerCase());
  const grammar = compiled?.grammar ?? UNLISTED_GRAMMAR;
  const words = compiled?.normalizeArguments?.(originalWords) ?? originalWords;
  const call = new ProgramCall(
    compiled && !exactMatch ? name.toLowerCase() : name,
    words,
    parseArguments(words, grammar),
    hasRedirectedStdin,
  );
  if (compiled && isInfoRequest(call, compiled)) call.setCategory("readOnly");
  else applyEntry(call);

  addInlineCommands(call, inputText);

  const directory = programPath.slice(0, programPath.length - name.length);
  if (compiled && !(exactMatch && INSTALL_DIRECTORIES.includes(directory))) {
    call.requireRule(`${formatExcerpt(programPath)} may be any program`);
    for (const nested of call.nestedCommands) nested.isTransparentWrapper = false;
  }
  const invocation = buildInvocation(
    call,
    SYSTEM_DIRECTORIES.includes(directory) ? name : programPath,
    describeInnerCommand(call, depth),
  );
  invocation.destructiveForms = findDestructiveForms(call, compiled !== undefined, inputText);
  const configFilesOption = invocation.category === "readOnly" ? compiled?.configFiles : undefined;
  const configFiles = typeof configFilesOption === "function" ? configFilesOption(call) : configFilesOption;
  if (configFiles?.length) invocation.configFiles = configFiles;
  return invocation;
}

function buildInvocation(call: ProgramCall<ParsedCommand>, program: string, inner: Invocation | undefined): Invocation {
  const { category, files, urls, nestedCommands, risks, directories } = call;
  const canonical = toCanonicalCommand(call);
  const suggestion = suggestCommandRule(call, program, inner);
  const isOutputCertain = category !== "needsRule" || (call.output?.kind === "word" && !call.isRuleForced);
  return {
    category,
    files,
    urls,
    nested: nestedCommands,
    risks,
    directories,
    canonical,
    suggestion,
    reason: category === "needsRule" ? (call.reason ?? "it may change something") : undefined,
    output: isOutputCertain && risks.length === 0 ? call.output : undefined,
    repository: call.repository,
    wordsWithoutScopeFlags:
      call.scopeFlags.length > 0 ? getRuleWords(call, program, call.words.length).map(({ text }) => text) : undefined,
    wordsWithoutWorkspaceFlags: removeWorkspaceFlags(call),
    configFiles: undefined,
    destructiveForms: undefined,
    packageScripts: call.packageScripts.length > 0 ? call.packageScripts : undefined,
  };
}

interface CommandInput {
  /** Whether standard input is a pipe, a file or a here-document. */
  hasRedirectedStdin?: boolean;
  inputText?: string | undefined;
}

/** The value of `words[0]`, the program, must be statically known. */
export function describeCommand(
  words: Argument[],
  { hasRedirectedStdin = false, inputText }: CommandInput = {},
): Invocation {
  return describeAtDepth(words, hasRedirectedStdin, 0, inputText);
}

export function describeLiteralCommand(texts: readonly string[]): Invocation {
  return describeCommand(texts.map((text) => createKnownArgument(text)));
}
