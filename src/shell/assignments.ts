import type { Span } from "../../protocol/decision.ts";
import { AnalysisLimitError, type AnalysisPass, type ExecutionContext } from "./analysis-pass.ts";
import { canAffectLaterCommands } from "./environment.ts";
import { evaluateWord, getVariableValue } from "./expansions.ts";
import { setStateVariable, type ShellState } from "./state.ts";
import type { Assignment } from "./syntax/ast.ts";
import { toProgramPathValue } from "./unknown-code.ts";
import { concatenateValues, getValueText, type Value } from "./values.ts";

export const MAX_VARIABLES = 256;
/** Longer values become untracked, since repeating `x=$x$x` grows a value exponentially. */
const MAX_VALUE_LENGTH = 1 << 16;

export function evaluateAssignment(
  { name, append, value }: Assignment,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): Value {
  const assignedValue = evaluateWord(value, state, context, pass);
  return append
    ? concatenateValues([getVariableValue(name, state, pass), assignedValue])
    : toProgramPathValue(value, assignedValue, state, context, pass);
}

/** Sets a shell variable. Adds an opaque effect if the variable can affect later commands. */
export function assignVariable(
  name: string,
  value: Value,
  span: Span | undefined,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): ShellState {
  if (canAffectLaterCommands(name, getValueText(value)))
    pass.addOpaqueEffect(`it sets ${name}, which can change what later commands do`, span, context);
  if (state.variables.size >= MAX_VARIABLES)
    throw new AnalysisLimitError(`it sets more than ${MAX_VARIABLES} variables`);
  const length = value.kind === "oneOf" ? (value.texts[0]?.length ?? 0) * value.texts.length : value.text.length;
  if (length > MAX_VALUE_LENGTH) pass.untrackVariable(name);
  return setStateVariable(state, name, value);
}
