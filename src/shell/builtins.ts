// Builtins that change the shell state. All other builtins are in the program table.
import type { Argument } from "../effects/invocation.ts";
import { mayChangeWordCount } from "../programs/argument.ts";
import { isPlainNumber } from "../programs/table/builtins.ts";
import { updateContext } from "./analysis-pass.ts";
import {
  type BuiltinAnalyzer,
  getBuiltinOperands,
  markReadOnly,
  markUnsupportedBuiltin,
  requireExactRule,
} from "./builtin.ts";
import { analyzeCd, analyzePopd, analyzePushd } from "./directory-builtins.ts";
import { addFileUses } from "./file-uses.ts";
import { analyzeScript } from "./scripts.ts";
import { createOutcome, mergeOutcomeStates, mergeStates, updateState } from "./state.ts";
import { analyzeDeclare, analyzeRead, analyzeUnset } from "./variable-builtins.ts";

const HARMLESS_OPTIONS = /^(?:[-+][euxvEo]+|errexit|nounset|xtrace|verbose|pipefail|errtrace)$/;

const analyzeSet: BuiltinAnalyzer = (run, state, context, pass) => {
  const words = getBuiltinOperands(run);
  const separatorIndex = words.findIndex((word) => word.text === "--" && word.kind === "known");
  const options = separatorIndex < 0 ? words : words.slice(0, separatorIndex);
  const isHarmlessOption = (word: Argument, index: number) =>
    word.kind === "known" &&
    HARMLESS_OPTIONS.test(word.text) &&
    (/^[-+]/.test(word.text) || options[index - 1]?.text.endsWith("o"));
  markReadOnly(run);
  if (words.length === 0)
    pass.addOpaqueEffect("it prints every variable", run.span, context, {
      possibleRestriction: "secret",
      command: run,
    });
  if (!options.every(isHarmlessOption)) {
    markUnsupportedBuiltin(run, "it changes how the shell reads later commands", context, pass);
    return createOutcome(updateState(state, { parameters: undefined }));
  }
  pass.isTracing ||= options.some(({ text }) => /^-\w*x|^xtrace$/.test(text));
  return createOutcome(
    separatorIndex < 0 ? state : updateState(state, { parameters: words.slice(separatorIndex + 1) }),
  );
};

/**
 * Supports at most one operand, a number. With two operands, bash discards the rest of the line and continues with the
 * next line. zsh evaluates a non-numeric operand as arithmetic.
 */
const requireSingleOperand =
  (builtin: BuiltinAnalyzer): BuiltinAnalyzer =>
  (run, state, context, pass) => {
    const words = getBuiltinOperands(run);
    return (
      words.length > 1 || words.some(mayChangeWordCount) || !words.every(isPlainNumber)
        ? analyzeUnsupportedBuiltin
        : builtin
    )(run, state, context, pass);
  };

const analyzeShift: BuiltinAnalyzer = (run, state) => {
  markReadOnly(run);
  return createOutcome(state.parameters?.length ? updateState(state, { parameters: undefined }) : state);
};

const analyzeExit: BuiltinAnalyzer = (run, state) => {
  markReadOnly(run);
  const [status] = getBuiltinOperands(run);
  // With a non-numeric status, or inside a wrapper, the shell may continue.
  const exitsShell = (!status || /^\d+$/.test(status.text)) && !run.parent;
  return createOutcome(exitsShell ? updateState(state, { hasExited: true }) : state);
};

const analyzeJump: BuiltinAnalyzer = (run, state, context) => {
  markReadOnly(run);
  context.breakAndContinueStates?.push(state);
  return createOutcome(state);
};

/**
 * Creates an analyzer that marks the builtin read-only if every operand matches `pattern`. Otherwise the builtin needs
 * a rule and all variables become untracked.
 */
const createOperandCheckAnalyzer =
  (pattern: RegExp): BuiltinAnalyzer =>
  (run, state, context, pass) => {
    if (getBuiltinOperands(run).every((word) => (word.kind === "unknown" ? !word.mayBeFlag : pattern.test(word.text))))
      markReadOnly(run);
    else
      markUnsupportedBuiltin(
        run,
        "it changes the shell state in a way that the analysis does not track",
        context,
        pass,
      );
    return createOutcome(state);
  };

const analyzeUnsupportedBuiltin: BuiltinAnalyzer = (run, state, context, pass) => {
  markUnsupportedBuiltin(run, "it changes the shell state in a way that the analysis does not track", context, pass);
  return createOutcome(state);
};

/**
 * Creates an analyzer for a builtin that runs text as shell code, now or later. The builtin is opaque, but the text is
 * still analyzed.
 */
const createEvalAnalyzer =
  (getScripts: (words: Argument[]) => Argument[]): BuiltinAnalyzer =>
  (run, state, context, pass) => {
    markReadOnly(run);
    pass.addOpaqueEffect(`it uses ${run.words[0]?.text}`, run.span, context);
    const scripts = getScripts(getBuiltinOperands(run).filter((word, index) => index > 0 || word.text !== "--"));
    const scriptContext =
      run.words[0]?.text === "eval"
        ? context
        : updateContext(context, { position: { parent: context.position, mayRunLater: true } });
    const endStates = scripts.map((script) =>
      mergeOutcomeStates(analyzeScript(script, run, state, scriptContext, pass)),
    );
    return createOutcome(
      endStates.reduce((merged, endState) => mergeStates(merged, { ...endState, hasExited: false }), state),
    );
  };

function joinArguments(words: Argument[]): Argument[] {
  const text = words.map((word) => word.text).join(" ");
  const isKnown = words.every((word) => word.kind === "known");
  return [
    isKnown
      ? { kind: "known", text, span: undefined }
      : { kind: "unknown", text, mayBeFlag: false, maySplit: false, span: undefined },
  ];
}

const analyzeSource: BuiltinAnalyzer = (run, state, context, pass) => {
  requireExactRule(run, "it runs a script in this shell");
  const path = getBuiltinOperands(run).find((word) => word.text !== "--");
  if (path?.text.startsWith("/dev/"))
    pass.addOpaqueEffect("it runs shell code from its input", run.span, context, { mayRunUnanalyzedCode: true });
  if (path) addFileUses([{ access: "read", path, printsNoContent: true }], run, state.location, context, pass);
  for (const name of state.variables.keys()) pass.untrackVariable(name);
  return createOutcome(state);
};

const BUILTINS = new Map<string, BuiltinAnalyzer>(
  Object.entries({
    cd: analyzeCd,
    pushd: analyzePushd,
    popd: analyzePopd,
    export: analyzeDeclare,
    declare: analyzeDeclare,
    typeset: analyzeDeclare,
    local: analyzeDeclare,
    readonly: analyzeDeclare,
    unset: analyzeUnset,
    read: analyzeRead,
    set: analyzeSet,
    shift: requireSingleOperand(analyzeShift),
    exit: requireSingleOperand(analyzeExit),
    return: requireSingleOperand(analyzeJump),
    break: requireSingleOperand(analyzeJump),
    continue: requireSingleOperand(analyzeJump),
    wait: createOperandCheckAnalyzer(/^(?:%?\d*|-n)$/),
    hash: createOperandCheckAnalyzer(/^(?:-r|\w[\w.-]*)$/),
    dirs: createOperandCheckAnalyzer(/^-[lpv]+$/),
    umask: createOperandCheckAnalyzer(/^-S$/),
    ulimit: createOperandCheckAnalyzer(/^-[a-zA-Z]+$/),
    shopt: createOperandCheckAnalyzer(/^(?:-[pq]|[a-z_]+)$/),
    let: analyzeUnsupportedBuiltin,
    getopts: analyzeUnsupportedBuiltin,
    mapfile: analyzeUnsupportedBuiltin,
    readarray: analyzeUnsupportedBuiltin,
    enable: analyzeUnsupportedBuiltin,
    setopt: analyzeUnsupportedBuiltin,
    eval: createEvalAnalyzer(joinArguments),
    trap: createEvalAnalyzer((words) => words.slice(0, 1).filter(({ text }) => !text.startsWith("-"))),
    alias: createEvalAnalyzer((words) =>
      words.map((word) => ({ ...word, text: word.text.slice(word.text.indexOf("=") + 1) })),
    ),
    source: analyzeSource,
    ".": analyzeSource,
  }),
);

export function findBuiltinAnalyzer(name: string): BuiltinAnalyzer | undefined {
  return BUILTINS.get(name);
}
