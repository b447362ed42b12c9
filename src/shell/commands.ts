// Converts a command's arguments to effects using the program table, and recurses into the commands that it starts.
import type { Span } from "../../protocol/decision.ts";
import { getUrlHost, type RunEffect } from "../effects/effects.ts";
import {
  type Argument,
  type FullListing,
  type Listing,
  type NestedCommand,
  type Risk,
  UNKNOWN_TEXT,
} from "../effects/invocation.ts";
import { mayChangeWordCount } from "../programs/argument.ts";
import { describeCommand } from "../programs/describe.ts";
import {
  AnalysisLimitError,
  type AnalysisPass,
  type AnalysisResult,
  CHARACTERS_PER_WORK_UNIT,
  createOutputResult,
  type ExecutionContext,
  updateContext,
} from "./analysis-pass.ts";
import { findBuiltinAnalyzer } from "./builtins.ts";
import { resolveDirectoryFlags } from "./directory-flags.ts";
import { isCommandVariable, isHarmlessAssignment } from "./environment.ts";
import { addFileUses, addFullRemovalEffects } from "./file-uses.ts";
import { getOutputFullListings, mapFullListingPatterns, toFullListings } from "./full-listings.ts";
import { attachSummary, substituteSummaries } from "./listing-summaries.ts";
import type { Location } from "./location.ts";
import { findOutputValue } from "./output-shapes.ts";
import { mayUsePackageManager } from "./package-manifests.ts";
import { addPackageScriptEffects } from "./package-scripts.ts";
import { getPatchFileUses, isApplyPatchCommand } from "./patches.ts";
import { getArgumentTexts, resolveDirectoryChange } from "./path-effects.ts";
import { checkProjectConfigFiles } from "./project-config.ts";
import { addRepositoryUse } from "./repository-use.ts";
import { analyzeScript, analyzeScriptFromInput } from "./scripts.ts";
import {
  createOutcome,
  createShellState,
  mergeOutcomeStates,
  mergeStates,
  type ShellState,
  updateState,
} from "./state.ts";
import {
  createOutputStream,
  createUnknownStream,
  mayReadInput,
  splitStreamItems,
  summarizeStreamItems,
} from "./streams.ts";
import { getValueText } from "./values.ts";
import { createPathsArgument } from "./words.ts";

export interface Command {
  words: Argument[];
  /** The `NAME=value` assignments that prefix the command. */
  environment: Argument[];
  span?: Span | undefined;
  /** If the program is unknown, its name by convention, such as `python` for `$PYTHON`. */
  conventionalName?: string | undefined;
}

export const MAX_WRAPPERS = 32;
/** Matches a URL whose host curl expands, as in `{a,b}` and `[1-3]`. A bracketed IPv6 address contains no dash. */
const MULTIPLE_HOSTS_PATTERN = /^(?:\w+:\/\/)?[^/?#]*(?:\{|\[\w*-)/;
/** The program table scans the scripts of these programs one character at a time. */
const SCRIPT_PROGRAM = /^(?:[gmn]?awk|g?sed|[jy]q)$/;
/** Limits the possible paths of a program, as in `for t in *.sh; do "$t"; done`, that are analyzed one by one. */
const MAX_PROGRAM_CHOICES = 16;

/** An unknown program may be a shell, which runs its input unless it has an operand. */
function mayRunInput({ words, conventionalName }: Command, { input }: ExecutionContext): boolean {
  return input !== undefined && !conventionalName && words.slice(1).every(({ text }) => text.startsWith("-"));
}

export function analyzeCommand(
  command: Command,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  pass.countStep();
  const { words, span, conventionalName } = command;
  const [program] = words;
  if (program?.kind === "paths" && program.count === "one" && program.paths.length <= MAX_PROGRAM_CHOICES) {
    const analyzeWithProgram = (text: string) =>
      analyzeCommand(
        { ...command, words: words.with(0, { kind: "known", text, span: program.span }) },
        state,
        context,
        pass,
      );
    return createOutcome(
      program.paths.reduce((merged, text) => mergeStates(merged, mergeOutcomeStates(analyzeWithProgram(text))), state),
    );
  }
  if (!program) return createOutcome(state);
  const hint = program.kind === "unknown" ? program.programHint : undefined;
  if (hint?.argumentText === program.text) {
    const hintedProgram: Argument = {
      kind: "unknown",
      text: hint.programText,
      mayBeFlag: false,
      maySplit: false,
      span: program.span,
    };
    const hintedCommand = { ...command, words: words.with(0, hintedProgram), conventionalName: hint.conventionalName };
    return analyzeCommand(hintedCommand, state, context, pass);
  }
  const summarized = pass.listings.summaries && substituteSummaries(words, state.location, pass);
  if (summarized) {
    const result = analyzeCommand({ ...command, words: summarized.words }, state, context, pass);
    addFileUses(summarized.files, pass.lastRun, state.location, context, pass);
    return createOutputResult(undefined, mergeOutcomeStates(result));
  }
  if (context.depth > MAX_WRAPPERS)
    throw new AnalysisLimitError(`it nests more than ${MAX_WRAPPERS} levels of commands`);
  if (program.kind !== "known") {
    const hasKnownName = program.kind === "unknown" && !program.maySplit && /\/[^\0/]+$/.test(program.text);
    // Without quotes, the value may supply arguments too.
    const unknownProgram =
      mayChangeWordCount(program) || mayRunInput(command, context)
        ? undefined
        : { arguments: words.slice(1), conventionalName, position: context.position };
    pass.addOpaqueEffect("its program is not known until it runs", program.span, context, {
      mayRunUnanalyzedCode: !hasKnownName,
      unknownProgram,
    });
    if (!hasKnownName && !conventionalName) return createOutcome(state);
  }

  const hasRedirectedStdin = context.input !== undefined;
  const programText = conventionalName ? `${program.text}/${conventionalName}` : program.text;
  const invocation = describeCommand(
    program.kind === "known" ? words : words.with(0, { kind: "known", text: programText, span: undefined }),
    { hasRedirectedStdin, inputText: context.input?.kind === "text" ? getValueText(context.input.value) : undefined },
  );
  const environment =
    context.environment.length === 0 ? command.environment : [...context.environment, ...command.environment];
  const text = words.map((word) => word.text).join(" ");
  pass.countWork(
    words.length +
      text.length / (SCRIPT_PROGRAM.test(invocation.canonical.path[0] ?? "") ? 1 : CHARACTERS_PER_WORK_UNIT),
  );
  const run: RunEffect = {
    kind: "run",
    span,
    words,
    text,
    environment,
    invocation,
    parent: context.parentCommand,
    position: context.position,
    previous: pass.lastRun,
    hasRedirectedStdin,
    isRestrictionOnly: undefined,
    packageScript: undefined,
    gitWorkingDirectories: undefined,
    consultedConfigFiles: undefined,
    location: undefined,
  };
  pass.lastRun = run;
  pass.addEffect(run, context);
  const builtin = findBuiltinAnalyzer(program.text);
  if (builtin) {
    addEnvironmentEffects(run, context, pass);
    return builtin(run, state, context, pass);
  }

  const { location } = state;
  const commandLocation = resolveDirectoryFlags(invocation, location, pass);
  run.location = commandLocation;
  addDirectEffects(run, commandLocation, context, pass);
  const result: AnalysisResult =
    invocation.nested.length > 0
      ? analyzeNestedCommands(run, state, commandLocation, context, pass)
      : createOutputResult(undefined, state);
  if (invocation.category !== "wrapper") {
    const getListing = () =>
      invocation.output?.kind === "listing"
        ? resolveListing(invocation.output.listing, run, commandLocation, pass)
        : undefined;
    result.output = createOutputStream(invocation, {
      input: context.input,
      location: commandLocation,
      fileSystem: pass.fileSystem,
      getListing,
    });
    const outputValue = context.isInCommandSubstitution ? findOutputValue(run, commandLocation, pass) : undefined;
    if (outputValue) result.output = { kind: "text", value: outputValue };
    const fullListings = getOutputFullListings(invocation, words, commandLocation, context.input?.fullListings);
    if (fullListings) result.output = { ...(result.output ?? createUnknownStream()), fullListings };
    if (context.input && mayReadInput(invocation, context.input)) context.input.isPartlyConsumed = true;
  }
  return result;
}

function addDirectEffects(run: RunEffect, location: Location, context: ExecutionContext, pass: AnalysisPass): void {
  const { invocation } = run;
  if (invocation.category !== "wrapper") addEnvironmentEffects(run, context, pass);
  for (const risk of invocation.risks) addRiskEffect(risk, run, context, pass);
  addFileUses(invocation.files, run, location, context, pass);
  if (isApplyPatchCommand(run)) addFileUses(getPatchFileUses(run, context.input), run, location, context, pass);
  if (invocation.configFiles) checkProjectConfigFiles(run, location, pass);
  if (invocation.packageScripts) addPackageScriptEffects(run, location, context, pass);
  if (invocation.repository) addRepositoryUse(run, invocation.repository, location, context, pass);
  for (const url of invocation.urls) {
    for (const text of getArgumentTexts(url)) {
      // curl and wget treat a backslash as an ordinary character, so it does not end the user name in a URL.
      const host = getUrlHost(text.replaceAll("\\", "%5C"));
      if (MULTIPLE_HOSTS_PATTERN.test(text))
        pass.addOpaqueEffect("its URL expands to multiple hosts", url.span, context, { command: run });
      else if (host)
        pass.addEffect({ kind: "fetch", host, span: url.span, command: run, isRestrictionOnly: true }, context);
    }
  }
}

/** An environment variable can make a command load other code, so a rule must name the variable. */
function addEnvironmentEffects(run: RunEffect, context: ExecutionContext, pass: AnalysisPass): void {
  for (const assignment of run.environment) {
    const name = assignment.text.slice(0, assignment.text.indexOf("="));
    if (isHarmlessAssignment(assignment.text) || (name === "IFS" && run.words[0]?.text === "read")) continue;
    pass.addOpaqueEffect(`it sets ${name}, which is not known to be harmless`, assignment.span, context, {
      cause: assignment,
      command: run,
    });
    if (!isCommandVariable(name)) continue;
    // The command in the variable's value is checked against deny and ask rules only.
    const script: Argument = { kind: "known", text: assignment.text.slice(name.length + 1), span: assignment.span };
    analyzeScript(
      script,
      run,
      createShellState({ directories: [pass.home], isKnown: false }),
      updateContext(context, { environment: [], isRemote: true }),
      pass,
    );
  }
}

function addRiskEffect(
  { kind, reason, span }: Risk,
  run: RunEffect,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  if (kind === "runsCode") pass.untrackedVariables = true;
  pass.addOpaqueEffect(reason, span ?? run.span, context, {
    command: run,
    cause: kind === "runsCode" && span ? run.words.find((word) => word.span === span) : undefined,
    mayRunUnanalyzedCode: kind === "mayRunUnanalyzedCode",
    exceedsLimit: kind === "exceedsLimit",
    possibleRestriction: kind === "secret" ? "secret" : undefined,
    isTampering: kind === "tampering",
  });
}

function resolveListing(listing: Listing, run: RunEffect, location: Location, pass: AnalysisPass) {
  return pass.listings.getResult(listing, run.text, location, pass.writeLog);
}

function analyzeNestedCommands(
  run: RunEffect,
  state: ShellState,
  location: Location,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  const { category, nested, canonical } = run.invocation;
  const firstEffectIndex = pass.effects.length;
  pass.possibleFailureCount++;
  const mayRun = ({ packageManager }: NestedCommand) =>
    !packageManager ||
    !location.isKnown ||
    location.directories.some((directory) => mayUsePackageManager(packageManager, directory, pass.fileSystem));
  const results = nested.filter(mayRun).map((nestedCommand) => {
    const startLocation = nestedCommand.directory
      ? resolveDirectoryChange(nestedCommand.directory, location, pass)
      : location;
    const nestedContext: ExecutionContext = updateContext(context, {
      parentCommand: {
        command: run,
        isCommandRunner: nestedCommand.kind === "command" && !nestedCommand.isTransparentWrapper,
      },
      environment: [...(category === "wrapper" ? run.environment : []), ...(nestedCommand.environment ?? [])],
      isRemote: context.isRemote || nestedCommand.isRemote,
      depth: context.depth + 1,
    });
    return analyzeNestedCommand(
      nestedCommand,
      run,
      startLocation === state.location ? state : updateState(state, { location: startLocation }),
      nestedContext,
      pass,
    );
  });
  const startsProgram = pass.effects.slice(firstEffectIndex).some((effect) => effect.kind === "run");
  if (category === "wrapper" && !startsProgram) addEnvironmentEffects(run, context, pass);
  const [firstResult] = results;
  // Only these wrappers run a builtin in the current shell.
  const endState =
    firstResult && /^(?:command|builtin|noglob|time)$/.test(canonical.path[0] ?? "")
      ? mergeStates(state, mergeOutcomeStates(firstResult))
      : state;
  const passesOutput = results.length === 1 && (nested[0]?.kind === "command" || firstResult?.output?.kind === "paths");
  return createOutputResult(passesOutput ? firstResult?.output : undefined, endState);
}

function analyzeNestedCommand(
  nested: NestedCommand,
  outerCommand: RunEffect,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  const analyzeWords = (words: Argument[], nestedContext = context) => {
    const span = getWordsSpan(words) ?? outerCommand.span;
    return analyzeCommand({ words, environment: [], span }, state, nestedContext, pass);
  };
  switch (nested.kind) {
    case "command":
      return analyzeWords(nested.words);
    case "script": {
      const [name, ...rest] = nested.parameters ?? [];
      // In `sh -c TEXT *`, every match except the first becomes a positional parameter.
      const parameters = name && mayChangeWordCount(name) ? undefined : rest;
      const scriptState = { ...createShellState(state.location), parameters };
      return analyzeScript(nested.script, outerCommand, scriptState, context, pass);
    }
    case "scriptFromInput":
      return analyzeScriptFromInput(outerCommand, createShellState(state.location), context, pass);
    case "perInput": {
      const items = splitStreamItems(context.input, nested.separator);
      const summary = items ? undefined : summarizeStreamItems(context.input, nested.separator);
      const fullListings = context.input?.isPartlyConsumed ? undefined : context.input?.fullListings;
      if (context.input) context.input.isPartlyConsumed = true;
      const words = nested.placeholder
        ? replacePlaceholder(nested.words, nested.placeholder, items, "one", fullListings)
        : [...nested.words, { ...createPathsArgument(UNKNOWN_TEXT, items, "any", outerCommand.span), fullListings }];
      attachSummary(words, nested.words, nested.placeholder, summary, pass);
      return analyzeWords(words, updateContext(context, { input: undefined, mayRunOutOfOrder: true }));
    }
    case "perPath": {
      const { paths, summary } =
        resolveListing({ ...nested.listing, separator: "nul" }, outerCommand, state.location, pass) ?? {};
      const fullListings = toFullListings(nested.listing, state.location);
      const words = replacePlaceholder(nested.words, "{}", paths, nested.isBatched ? "oneOrMore" : "one", fullListings);
      // Each path from find starts with one of its roots, so it is not a flag even when there are too many paths to
      // list.
      const nonFlagWords = words.map((word) =>
        word.kind === "unknown" && word.text === UNKNOWN_TEXT && !nested.words.includes(word)
          ? { ...word, mayBeFlag: false }
          : word,
      );
      attachSummary(nonFlagWords, nested.words, "{}", summary, pass);
      const firstEffectIndex = pass.effects.length;
      const result = analyzeWords(nonFlagWords, updateContext(context, { mayRunOutOfOrder: true }));
      const hasRemoval = pass.effects
        .slice(firstEffectIndex)
        .some((effect) => effect.kind === "write" && effect.access === "remove");
      // Without a filter, every entry below each root is removed.
      if (hasRemoval && !nested.listing.walk.shouldSelect)
        addFullRemovalEffects(nested.listing.roots, state.location, context, pass);
      return result;
    }
  }
}

function replacePlaceholder(
  words: Argument[],
  placeholder: string,
  items: readonly string[] | undefined,
  count: "one" | "oneOrMore",
  fullListings?: readonly FullListing[],
): Argument[] {
  return words.map((word) => {
    if (!getArgumentTexts(word).some((text) => text.includes(placeholder))) return word;
    const fillPlaceholder = (item: string) => word.text.split(placeholder).join(item);
    if (word.kind !== "known")
      return createPathsArgument(
        fillPlaceholder(UNKNOWN_TEXT),
        undefined,
        mayChangeWordCount(word) ? "any" : count,
        word.span,
      );
    const argument = createPathsArgument(fillPlaceholder(UNKNOWN_TEXT), items?.map(fillPlaceholder), count, word.span);
    return fullListings
      ? { ...argument, fullListings: mapFullListingPatterns(fullListings, fillPlaceholder) }
      : argument;
  });
}

function getWordsSpan(words: readonly Argument[]): Span | undefined {
  const [first, last] = [words[0]?.span, words.at(-1)?.span];
  return first && last && { start: first.start, end: Math.max(first.end, last.end) };
}
