// Helpers shared by the builtins that change the shell state.
import type { RunEffect } from "../effects/effects.ts";
import type { Argument } from "../effects/invocation.ts";
import type { AnalysisPass, AnalysisResult, ExecutionContext } from "./analysis-pass.ts";
import type { ShellState } from "./state.ts";

export type BuiltinAnalyzer = (
  run: RunEffect,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
) => AnalysisResult;

export function getBuiltinOperands(run: RunEffect): Argument[] {
  return run.words.slice(1);
}

/** Marks the command as needing no rule. Its other effects are still evaluated. */
export function markReadOnly(run: RunEffect): void {
  run.invocation = { ...run.invocation, category: "readOnly", suggestion: "paths" };
}

export function requireExactRule(run: RunEffect, reason: string): void {
  run.invocation = { ...run.invocation, category: "needsRule", reason, suggestion: "exact" };
}

/** Marks the command as opaque, so that only an exact rule covers it, and stops tracking all variables. */
export function markUnsupportedBuiltin(
  run: RunEffect,
  reason: string,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  requireExactRule(run, reason);
  // A builtin that evaluates its argument as arithmetic or as a name runs the command in a subscript.
  const mayRunUnanalyzedCode = run.words.some(({ text }) => /\[.{0,80}(?:\$\(|`)/s.test(text));
  pass.addOpaqueEffect(reason, run.span, context, { command: run, mayRunUnanalyzedCode });
  pass.untrackedVariables = true;
}
