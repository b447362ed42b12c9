// Analyzes a simple command in the shell's order: words, then redirections, then assignments.
import type { CommandPosition } from "../effects/command-position.ts";
import type { RunEffect } from "../effects/effects.ts";
import type { Argument } from "../effects/invocation.ts";
import { createKnownArgument } from "../programs/argument.ts";
import { type AnalysisPass, type AnalysisResult, type ExecutionContext, updateContext } from "./analysis-pass.ts";
import { assignVariable, evaluateAssignment } from "./assignments.ts";
import { analyzeCommand } from "./commands.ts";
import { applyRedirections } from "./redirections.ts";
import { createOutcome, mergeStates, setStateVariable, type ShellState } from "./state.ts";
import { isPlainWordStream } from "./streams.ts";
import type { SimpleCommand, Word } from "./syntax/ast.ts";
import { getUnquotedText } from "./syntax/nodes.ts";
import { addProgramHints, exemptShellSetup } from "./unknown-code.ts";
import { getValueText } from "./values.ts";
import { listArgumentVariants } from "./word-variants.ts";
import { addBraceEffects, expandWords, toQuotedWord } from "./words.ts";

const DECLARATION_BUILTINS = new Set(["export", "declare", "typeset", "local", "readonly"]);
/** In a POSIX shell, an assignment that prefixes one of these builtins persists after the command. */
const SPECIAL_BUILTIN = /^(?:[:.]|break|continue|eval|exec|exit|export|readonly|return|set|shift|times|trap|unset)$/;

export function analyzeSimpleCommand(
  command: SimpleCommand,
  state: ShellState,
  outerContext: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  const position: CommandPosition = { parent: outerContext.position, sourceText: command.sourceText };
  const context = updateContext(outerContext, { position });
  const expanded = expandWords(quoteDeclarations(command.words), state, context, pass);
  const redirected = applyRedirections(command.redirections, state, context, pass);
  position.redirections = redirected.files;
  const words = expanded.arguments;
  addProgramHints(command.words, words, state, context, pass);
  let secret = expanded.secret ?? redirected.secret;
  const [program] = words;
  const mayPersist =
    command.assignments.length > 0 && (program?.kind !== "known" || SPECIAL_BUILTIN.test(program.text));
  let assignedState = state;
  const environment: Argument[] = [];
  for (const assignment of command.assignments) {
    const { name, span } = assignment;
    const value = evaluateAssignment(assignment, assignedState, context, pass);
    assignedState = mayPersist
      ? assignVariable(name, value, span, assignedState, context, pass)
      : setStateVariable(assignedState, name, value);
    const text = `${name}=${getValueText(value)}`;
    environment.push(
      value.kind === "known"
        ? { kind: "known", text, span }
        : { kind: "unknown", text, mayBeFlag: false, maySplit: false, span },
    );
    if (words.length > 0) secret ??= value.secret;
  }

  // With no command to run, bash assigns before it redirects.
  if (!program && assignedState !== state) applyRedirections(command.redirections, assignedState, context, pass);

  const firstEffectIndex = pass.effects.length;
  const commandContext =
    redirected.input === context.input ? context : updateContext(context, { input: redirected.input });
  const startState = mayPersist ? mergeStates(state, assignedState) : state;
  const analyzeWords = (commandWords: Argument[]): AnalysisResult =>
    commandWords.length > 0
      ? analyzeCommand({ words: commandWords, environment, span: command.span }, startState, commandContext, pass)
      : createOutcome(assignedState);
  let result = analyzeWords(words);
  const variants = listArgumentVariants(words, expanded.variants);
  if (!variants)
    pass.addOpaqueEffect("it uses captured output without quotes in too many words", command.span, context);
  for (const variant of variants ?? []) {
    const { succeeded, failed } = analyzeWords(variant);
    result = {
      succeeded: mergeStates(result.succeeded, succeeded),
      failed: mergeStates(result.failed, failed),
      output: result.output,
    };
  }
  if (expanded.variants.length > 0 && !isPlainWordStream(result.output)) result.output = undefined;
  exemptShellSetup(command, firstEffectIndex, pass);
  addBraceEffects(expanded.braceEffects, firstEffectIndex, context, pass);
  const hasOnlyRedirections = !program && command.assignments.length === 0 && command.redirections.length > 0;
  if (hasOnlyRedirections) {
    // Rules such as `* > /dev/sda` match `run` effects.
    analyzeWords([createKnownArgument(":")]);
    if (pass.lastRun) pass.lastRun.isRestrictionOnly = true;
  }
  // Without a command, zsh copies the input to the output. In a pipeline it does so for a bare `exec` too.
  if (
    hasOnlyRedirections ||
    (command.redirections.length > 0 && hasMatchingRunEffect(pass, firstEffectIndex, hasPersistentRedirections))
  ) {
    if (context.input) context.input.isPartlyConsumed = true;
    if (secret) pass.addOpaqueEffect(`it prints $${secret}`, command.span, context, { possibleRestriction: "secret" });
  }
  const run = pass.effects[firstEffectIndex];
  const commandEffect = run?.kind === "run" ? run : undefined;
  for (const effect of expanded.listEffects) {
    effect.command = commandEffect;
    pass.addEffect(effect, context);
  }
  if (
    context.input &&
    commandContext !== context &&
    hasMatchingRunEffect(pass, firstEffectIndex, hasPersistentRedirections)
  ) {
    pass.addOpaqueEffect("it replaces the input of the commands after it", command.span, context);
  }
  if (secret && hasMatchingRunEffect(pass, firstEffectIndex, mayPrintArguments)) {
    pass.addOpaqueEffect(`it prints $${secret}`, command.span, context, {
      possibleRestriction: "secret",
      command: commandEffect,
    });
  }
  if (!redirected.mayFail && redirected.preservesOutput) return result;
  const output = redirected.preservesOutput ? result.output : undefined;
  return {
    succeeded: result.succeeded,
    failed: redirected.mayFail ? mergeStates(state, result.failed) : result.failed,
    output,
  };
}

function hasMatchingRunEffect(
  { effects }: AnalysisPass,
  startIndex: number,
  predicate: (run: RunEffect) => boolean,
): boolean {
  return effects.slice(startIndex).some((effect) => effect.kind === "run" && predicate(effect));
}

function hasPersistentRedirections({ invocation: { canonical, nested } }: RunEffect): boolean {
  return canonical.path[0] === "exec" && nested.length === 0;
}

/**
 * Whether a secret in the arguments counts as printed. That applies to programs that need no rule, such as `echo`.
 * Other programs may receive a secret once a rule allows them.
 */
function mayPrintArguments({ invocation: { category, canonical } }: RunEffect): boolean {
  const [name = ""] = canonical.path;
  if (name === "test" || name === "[") return !isStringTest(canonical.operands.slice(0, name === "[" ? -1 : undefined));
  return (category === "readOnly" || category === "edits") && !/^(?::|true|false)$/.test(name);
}

/** Whether `operands` form only string tests. Any other test may fail with a message that quotes an operand. */
function isStringTest(operands: string[]): boolean {
  const shape = operands.map((text) => (/^(?:-[nzao]|[!=]?=|!)$/.test(text) ? text : "x")).join(" ");
  return shape.split(/ -[ao] /).every((test) => /^(?:! )?(?:-[nz] |x [!=]?= )?x$/.test(test));
}

/** After `export` and the other declaration builtins, `NAME=value` is neither split nor globbed. */
function quoteDeclarations(words: readonly Word[]): readonly Word[] {
  const programParts = words[0]?.parts;
  if (programParts?.length !== 1 || !DECLARATION_BUILTINS.has(getUnquotedText(programParts[0]))) return words;
  return words.map((word) => (/^\w+\+?=/.test(getUnquotedText(word.parts[0])) ? toQuotedWord(word) : word));
}
