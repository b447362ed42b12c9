// Shell text inside a command: `sh -c`, `eval`, a here-document for `bash`.
import type { RunEffect } from "../effects/effects.ts";
import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { type AnalysisPass, type AnalysisResult, type ExecutionContext, updateContext } from "./analysis-pass.ts";
import { createOutcome, type ShellState } from "./state.ts";
import { parseShell } from "./syntax/parse.ts";
import { getValueText } from "./values.ts";

/**
 * Syntax that differs where `sh` is dash: `a &>f b` runs b, `[[ a > f ]]` writes f, and `time cd a` does not change the
 * directory.
 */
const BASH_ONLY_SYNTAX = /\$['"]|&>|\[\[|\(\(|\+=|(?<![\w/.-])(?:time|pushd|popd|read(?: +-r)? +-r?[sd])(?![\w/.-])/;
const BASH_SYNTAX_PROGRAMS = /^(?:bash|zsh|eval|trap|alias)$/;

/** Whether the unknown parts of `script` cannot change its commands, as in `trap "kill $!" EXIT`. */
function hasKnownSyntax(script: Argument): boolean {
  return (
    script.kind === "unknown" &&
    script.hasOnlyNumericUnknowns === true &&
    !script.maySplit &&
    !/[\\$<]/.test(script.text)
  );
}

export function analyzeScript(
  script: Argument,
  outerCommand: RunEffect,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  const span = context.span ?? script.span ?? outerCommand.span;
  const shell = outerCommand.invocation.canonical.path[0] ?? "";
  if (script.kind !== "known")
    pass.addOpaqueEffect("it runs shell code that is not known until run time", span, context, {
      mayRunUnanalyzedCode: !hasKnownSyntax(script),
    });
  else if (!BASH_SYNTAX_PROGRAMS.test(shell) && BASH_ONLY_SYNTAX.test(script.text)) {
    pass.addOpaqueEffect(`it gives ${shell} syntax that shells read in different ways`, span, context, {
      command: outerCommand,
    });
  }
  pass.isTracing ||= outerCommand.invocation.canonical.flags.some(
    ({ name, value }) => name === "-x" || value === "xtrace",
  );
  pass.countNestedText(script.text.length);
  // The known parts of the text are still analyzed, so that a matching deny rule can be reported as the reason.
  const tree = parseShell(script.text.replaceAll(UNKNOWN_TEXT, "${UNKNOWN}"));
  return pass.analyzeStatement(
    tree,
    state,
    updateContext(context, { span, breakAndContinueStates: undefined, depth: context.depth + 1 }),
    pass,
  );
}

export function analyzeScriptFromInput(
  outerCommand: RunEffect,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  const { input } = context;
  const textInput = input?.kind === "text" && !input.isPartlyConsumed ? input : undefined;
  if (input) input.isPartlyConsumed = true;
  const isScriptFile = input?.kind === "unknown" && input.isFile === true;
  const isCompleteScript = isScriptFile || (textInput?.isDocument === true && textInput.value.kind === "known");
  pass.addOpaqueEffect("it runs shell code from its input", outerCommand.span, context, {
    mayRunUnanalyzedCode: !isCompleteScript,
  });
  if (!textInput) return createOutcome(state);
  return analyzeScript(
    { kind: "known", text: getValueText(textInput.value), span: undefined },
    outerCommand,
    state,
    updateContext(context, { input: undefined }),
    pass,
  );
}
