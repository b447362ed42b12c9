// The value of each part of a word, before splitting and globbing.
import type { Argument } from "../effects/invocation.ts";
import { hasWildcard } from "../files/glob.ts";
import { isSecretName } from "../text/secrets.ts";
import { type AnalysisPass, type ExecutionContext, updateContext } from "./analysis-pass.ts";
import type { ShellState } from "./state.ts";
import { captureOutput, createDirectoryValue } from "./streams.ts";
import type { OpaqueNode, Parameter, Word, WordPart } from "./syntax/ast.ts";
import {
  CAPTURED_VALUE,
  concatenateValues,
  createKnownValue,
  EMPTY_VALUE,
  getValueText,
  NUMBER_VALUE,
  PLAIN_WORD_VALUE,
  UNKNOWN_VALUE,
  type Value,
} from "./values.ts";
import { applyZshSuffix } from "./zsh-suffixes.ts";

/** The shell sets these variables from a command's words or input, so their values may contain wildcards. */
const SHELL_ASSIGNED_VARIABLES = /^(?:_|(?:BA|Z)SH_[A-Z_]+|REPLY|OPTARG|MAPFILE|OLDPWD|DIRSTACK|argv|dirstack)$/;
/** zsh overwrites these in each regular expression match. */
const ZSH_MATCH_VARIABLES = /^(?:MATCH|MBEGIN|MEND|match|mbegin|mend|pipestatus)$/;

/**
 * Evaluates a word that is neither split nor globbed: an assignment value, a here-document, or the subject of `case`.
 */
export function evaluateWord(word: Word, state: ShellState, context: ExecutionContext, pass: AnalysisPass): Value {
  const values = word.parts.map((part, index): Value => {
    const value = evaluateWordPart(part, state, context, pass);
    const hasZshSuffix = applyZshSuffix(word.parts, index, value, state) !== undefined;
    return hasZshSuffix ? { ...CAPTURED_VALUE, secret: value.secret } : value;
  });
  return concatenateValues(values);
}

export function evaluateWordPart(
  part: WordPart,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): Value {
  pass.countWork(1);
  switch (part.kind) {
    case "text":
      return createKnownValue(part.text);
    case "home":
      return getVariableValue("HOME", state, pass);
    case "parameter":
      return evaluateParameter(part, state, context, pass);
    case "substitution": {
      const previousFailureCount = pass.possibleFailureCount;
      const { output } = pass.analyzeStatement(
        part.body,
        state,
        updateContext(context, { breakAndContinueStates: undefined, isInCommandSubstitution: true }),
        pass,
      );
      return captureOutput(output, pass.possibleFailureCount > previousFailureCount);
    }
    case "opaque":
      analyzeOpaqueNode(part, state, context, pass);
      return part.description === "process substitution"
        ? createKnownValue("/dev/fd/63")
        : part.description === "arithmetic"
          ? PLAIN_WORD_VALUE
          : UNKNOWN_VALUE;
  }
}

export function analyzeOpaqueNode(
  node: OpaqueNode,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  pass.addOpaqueEffect(`it contains ${node.description}`, node.span, context, {
    mayRunUnanalyzedCode: node.mayRunUnanalyzedCode,
    exceedsLimit: node.exceedsLimit,
  });
  const position =
    node.description === "process substitution" ? { parent: context.position, mayRunLater: true } : context.position;
  for (const statement of node.nested)
    pass.analyzeStatement(statement, state, updateContext(context, { input: undefined, position }), pass);
}

export function getVariableValue(name: string, state: ShellState, pass: AnalysisPass): Value {
  const assignedValue = state.variables.get(name);
  if (!pass.isTracked(name))
    return (
      pass.defaultValues?.get(name) ?? {
        ...CAPTURED_VALUE,
        secret: assignedValue?.secret ?? getSecretName(name),
        isTemporaryPath: assignedValue?.isTemporaryPath,
      }
    );
  if (ZSH_MATCH_VARIABLES.test(name))
    return { ...CAPTURED_VALUE, secret: assignedValue?.secret ?? pass.expandedSecretName };
  if (assignedValue) return assignedValue;
  if (name === "HOME") return createKnownValue(pass.home);
  if (name === "TMPDIR") return { ...UNKNOWN_VALUE, isTemporaryPath: true };
  if (name === "PWD") return createDirectoryValue(state.location, (directory) => directory);
  if (/^[?#$]$/.test(name) || (name === "!" && pass.hasBackgroundJob)) return NUMBER_VALUE;
  if (/^[1-9@*]/.test(name)) return getPositionalParameter(name, state.parameters);
  if (name.startsWith("0") || SHELL_ASSIGNED_VARIABLES.test(name))
    return { ...CAPTURED_VALUE, secret: pass.expandedSecretName };
  const secret = getSecretName(name);
  return secret ? { ...UNKNOWN_VALUE, secret } : UNKNOWN_VALUE;
}

function getSecretName(name: string): string | undefined {
  return isSecretName(name) ? name : undefined;
}

function getPositionalParameter(name: string, parameters: readonly Argument[] | undefined): Value {
  if (parameters?.length === 0) return EMPTY_VALUE;
  const leadingParameters = parameters?.slice(0, Number(name));
  const isSingleWord = (argument: Argument) =>
    argument.kind === "known" || (argument.kind === "paths" && argument.count === "one");
  if (!leadingParameters?.length || !leadingParameters.every(isSingleWord)) return CAPTURED_VALUE;
  const argument = leadingParameters[Number(name) - 1];
  if (!argument) return EMPTY_VALUE;
  return {
    ...(argument.kind === "paths" ? { kind: "oneOf", texts: argument.paths } : createKnownValue(argument.text)),
    isFromOutputOrLoop: true,
  };
}

function evaluateParameter(
  parameter: Parameter,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): Value {
  const { name, operator } = parameter;
  const value = getVariableValue(name, state, pass);
  pass.expandedSecretName ??= value.secret;
  if (pass.isTracing && value.secret) {
    pass.addOpaqueEffect(`with tracing on it prints $${value.secret}`, undefined, context, {
      possibleRestriction: "secret",
    });
  }
  const isSet =
    value.kind === "known"
      ? value.text !== ""
      : value.kind === "oneOf" && !value.texts.includes("") && !value.isMultiple;
  if (!isSet) pass.possibleFailureCount++;
  if (!operator) return value;
  const operands = parameter.operands.map((word) => evaluateWord(word, state, context, pass));
  if (operator === "length") return NUMBER_VALUE;
  if (operator.endsWith("=")) {
    pass.untrackVariable(name);
    pass.addOpaqueEffect(`it assigns ${name} inside an expansion`, parameter.operands[0]?.span, context);
  }
  const operandSecret = operands.find((operand) => operand.secret)?.secret;
  if (operator.endsWith("?") && operandSecret) {
    pass.addOpaqueEffect(`it may print $${operandSecret}`, parameter.operands[0]?.span, context, {
      possibleRestriction: "secret",
    });
  }
  if (operator.endsWith("?") || (isSet && operator !== "edit" && !operator.endsWith("+"))) return value;
  const [defaultValue] = operands;
  if (defaultValue && getValueText(defaultValue) !== "" && mayUseDefaultValue(parameter, value, state)) {
    pass.hasDefaultValues = true;
    if (operator.endsWith("=")) pass.defaultValues?.set(name, defaultValue);
    if (pass.defaultValues) return defaultValue;
  }
  const mayGlob = (operand: Value) => operand.kind !== "known" || hasWildcard(operand.text);
  const keepsValue = !operator.endsWith("+");
  const isCommandControlled =
    keepsValue && (value.isFromOutputOrLoop === true || value.kind !== "unknown" || state.variables.has(name));
  return {
    ...UNKNOWN_VALUE,
    isFromOutputOrLoop: isCommandControlled || operands.some(mayGlob),
    isTemporaryPath: operator.endsWith("-") ? value.isTemporaryPath : undefined,
    secret: (keepsValue ? value.secret : undefined) ?? operandSecret,
  };
}

/** Whether `${name:-word}` or a similar expansion may evaluate to `word`, given that `name` may be unset or empty. */
function mayUseDefaultValue({ name, operator }: Parameter, value: Value, state: ShellState): boolean {
  if (operator === "edit") return false;
  if (value.kind !== "known" || value.text !== "") return true;
  return state.variables.has(name)
    ? operator !== ":+" && operator !== "-" && operator !== "="
    : !operator?.endsWith("+");
}
