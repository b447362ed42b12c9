import type { Argument } from "../effects/invocation.ts";
import { assignVariable } from "./assignments.ts";
import {
  type BuiltinAnalyzer,
  getBuiltinOperands,
  markReadOnly,
  markUnsupportedBuiltin,
  requireExactRule,
} from "./builtin.ts";
import { isHarmlessAssignment, isVariableName } from "./environment.ts";
import { getVariableValue } from "./expansions.ts";
import { createOutcome, mergeStates, type ShellState, updateState } from "./state.ts";
import { splitStreamItems, type Stream } from "./streams.ts";
import { CAPTURED_VALUE, EMPTY_VALUE, getValueText, type Value } from "./values.ts";

/** Analyzes `export`, `declare`, `typeset`, `local` and `readonly`. */
export const analyzeDeclare: BuiltinAnalyzer = (run, state, context, pass) => {
  const words = getBuiltinOperands(run);
  const flags = words.filter(({ text }) => /^[-+]/.test(text));
  const declarations = words.filter((word) => !flags.includes(word));
  const isPlainExport = run.words[0]?.text === "export" && flags.length === 0;
  markReadOnly(run);
  if (declarations.length === 0 || flags.some(({ text }) => text.includes("p"))) {
    pass.addOpaqueEffect("it prints variables", run.span, context, { possibleRestriction: "secret", command: run });
  }
  // Other flags create a name reference, or cause assigned values to be evaluated.
  const isSupportedDeclaration = (word: Argument) =>
    isVariableName(word.text.split("=", 1)[0] ?? "") && !(word.kind === "unknown" && word.maySplit);
  if (!flags.every(({ text }) => /^-[-xrgp]+$/.test(text)) || !declarations.every(isSupportedDeclaration)) {
    markUnsupportedBuiltin(run, "it declares a variable in a way that the analysis does not track", context, pass);
    return createOutcome(state);
  }
  let nextState = state;
  for (const word of declarations) {
    const [name = ""] = word.text.split("=", 1);
    const assignedValue: Value =
      word.kind === "known"
        ? { kind: "known", text: word.text.slice(name.length + 1), isFromOutputOrLoop: true }
        : CAPTURED_VALUE;
    const value = word.text === name ? getVariableValue(name, nextState, pass) : assignedValue;
    if (!isPlainExport) pass.untrackVariable(name);
    if (!isPlainExport || !isHarmlessAssignment(`${name}=${getValueText(value)}`))
      requireExactRule(run, `it sets ${name}, which is not known to be harmless`);
    nextState = assignVariable(name, value, word.span, nextState, context, pass);
  }
  return createOutcome(nextState);
};

export const analyzeUnset: BuiltinAnalyzer = (run, state, context, pass) => {
  const names = getBuiltinOperands(run).filter(({ text }) => text !== "-v");
  if (!names.every(({ kind, text }) => kind === "known" && isVariableName(text))) {
    markUnsupportedBuiltin(run, "it unsets something that is not a plain variable", context, pass);
    return createOutcome(state);
  }
  markReadOnly(run);
  return createOutcome(
    names.reduce(
      (nextState, { text, span }) => assignVariable(text, EMPTY_VALUE, span, nextState, context, pass),
      state,
    ),
  );
};

export const analyzeRead: BuiltinAnalyzer = (run, state, context, pass) => {
  const parsed = parseReadArguments(getBuiltinOperands(run));
  const { input } = context;
  if (!parsed) {
    if (input) input.isPartlyConsumed = true;
    markUnsupportedBuiltin(run, "it reads into something that is not a plain variable", context, pass);
    return createOutcome(state);
  }
  markReadOnly(run);
  const { names, separator } = parsed;
  const fieldSeparators = run.environment.findLast(({ text }) => text.startsWith("IFS="))?.text;
  const isWholeItem =
    names.length === 1 && (fieldSeparators === "IFS=" || (fieldSeparators === undefined && separator === "line"));
  const value = isWholeItem ? getInputItemValue(input, separator) : CAPTURED_VALUE;
  // Outside a loop, `read` consumes only the first entry.
  const fullListings =
    context.breakAndContinueStates && names.length === 1 && !input?.isPartlyConsumed ? input?.fullListings : undefined;
  if (input && value === CAPTURED_VALUE) input.isPartlyConsumed = true;
  const bindVariables = (boundValue: Value, startState: ShellState) =>
    names.reduce((nextState, name) => assignVariable(name, boundValue, run.span, nextState, context, pass), startState);
  const succeeded = bindVariables(
    fullListings ? { ...value, iteratedListings: { fullListings, conditionDepth: context.conditionDepth } } : value,
    // In zsh, `read -n 1` assigns `$1`.
    separator === "other" ? updateState(state, { parameters: undefined }) : state,
  );
  // At the end of input, `read` fails and leaves the variable empty.
  return {
    succeeded,
    failed: value === CAPTURED_VALUE ? succeeded : mergeStates(succeeded, bindVariables(EMPTY_VALUE, state)),
  };
};

function getInputItemValue(input: Stream | undefined, separator: "line" | "nul" | "other"): Value {
  const texts = input?.kind === "paths" ? splitStreamItems(input, separator) : undefined;
  return texts ? { kind: "oneOf", texts, isFromOutputOrLoop: true } : CAPTURED_VALUE;
}

function parseReadArguments(words: Argument[]): { names: string[]; separator: "line" | "nul" | "other" } | undefined {
  if (words.some((word) => word.kind !== "known")) return undefined;
  const texts = words.map((word) => word.text);
  let separator: "line" | "nul" | "other" = "line";
  let isRaw = false;
  while (texts[0]?.startsWith("-")) {
    const [, switches, valueOption] = /^-([rs]*)([dnNpt])?$/.exec(texts.shift() ?? "") ?? [];
    if (switches === undefined) return undefined;
    isRaw ||= switches.includes("r");
    const value = valueOption && texts.shift();
    // zsh evaluates a timeout as arithmetic. Its `-n` takes no value, so the next word is a variable's name.
    if (valueOption && "nNt".includes(valueOption) && !/^[\d.]+$/.test(value ?? "")) return undefined;
    if (valueOption && valueOption !== "p")
      separator = valueOption === "d" && value === "" && separator === "line" ? "nul" : "other";
  }
  if (!texts.every(isVariableName)) return undefined;
  return {
    names: texts.length > 0 ? texts : ["REPLY"],
    separator: separator === "nul" && !isRaw ? "other" : separator,
  };
}
