// Analyzes the control flow of a command line. Every branch is visited, whether or not it is reachable.
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { type CooperativeTask, runTaskSync } from "../util/scheduler.ts";
import {
  type AnalysisPass,
  type AnalysisResult,
  createOutputResult,
  enterListItem,
  type ExecutionContext,
  MAX_GLOB_ENTRIES,
  updateContext,
} from "./analysis-pass.ts";
import { assignVariable } from "./assignments.ts";
import { analyzeOpaqueNode, evaluateWord } from "./expansions.ts";
import { addFileUses } from "./file-uses.ts";
import { getWordFullListings, mayFilterEntries } from "./full-listings.ts";
import { getArgumentTexts } from "./path-effects.ts";
import { applyRedirections } from "./redirections.ts";
import { analyzeSimpleCommand } from "./simple-command.ts";
import { createOutcome, mergeOutcomeStates, mergeStates, type ShellState, updateState } from "./state.ts";
import { createUnknownStream, type Stream } from "./streams.ts";
import type { Statement } from "./syntax/ast.ts";
import { CAPTURED_VALUE, isNumberValue, type Value } from "./values.ts";
import { listPossibleArguments } from "./word-variants.ts";
import { addBraceEffects, type ExpandedWords, expandWords, toQuotedWord } from "./words.ts";

type StatementOfKind<Kind extends Statement["kind"]> = Extract<Statement, { kind: Kind }>;

/** A `for` loop over more words than this is not unrolled: its variable is treated as any one of the words. */
const MAX_UNROLLED_ITERATIONS = 24;
const ITERATIONS_BEFORE_WIDENING = 3;
const STATEMENTS_BEFORE_YIELDING = 20;
const GLOB_ENTRIES_BEFORE_YIELDING = 2000;
const CONDITIONAL_KINDS = new Set<Statement["kind"]>(["if", "while", "for", "case", "function", "not"]);

export function analyzeStatement(
  statement: Statement,
  state: ShellState,
  outerContext: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  // A command in the body is not itself an item of the enclosing list.
  const context = CONDITIONAL_KINDS.has(statement.kind)
    ? updateContext(outerContext, { position: { parent: outerContext.position, statementKind: statement.kind } })
    : outerContext;
  const analyzeChild = (child: Statement, startState: ShellState, childContext = context) =>
    analyzeStatement(child, startState, childContext, pass);
  pass.countWork(1);
  switch (statement.kind) {
    case "simple": {
      const result = analyzeSimpleCommand(statement, state, context, pass);
      return statement.isSkippedInZsh ? createOutcome(mergeStates(state, mergeOutcomeStates(result))) : result;
    }
    case "opaque":
      analyzeOpaqueNode(statement, state, context, pass);
      return createOutcome(state);
    case "sequence":
      return runTaskSync(analyzeSequence(statement, state, context, pass));
    case "chain": {
      let { succeeded, failed } = analyzeChild(
        statement.first,
        state,
        enterListItem(context, { list: statement, index: -1, operator: statement.rest[0]?.operator ?? "&&" }),
      );
      let childContext = enterCondition(statement.first, context);
      for (const [index, { operator, statement: next }] of statement.rest.entries()) {
        const result = analyzeChild(
          next,
          operator === "&&" ? succeeded : failed,
          enterListItem(childContext, { list: statement, index, operator, chain: statement.rest }),
        );
        if (childContext === context) childContext = enterCondition(next, context);
        succeeded = operator === "&&" ? result.succeeded : mergeStates(succeeded, result.succeeded);
        failed = operator === "&&" ? mergeStates(failed, result.failed) : result.failed;
      }
      return { succeeded, failed };
    }
    case "pipeline":
      return analyzePipeline(statement, state, context, pass);
    case "not": {
      const { succeeded, failed } = analyzeChild(statement.body, state);
      return { succeeded: failed, failed: succeeded };
    }
    case "subshell":
      return createOutputResult(
        analyzeChild(statement.body, state, updateContext(context, { breakAndContinueStates: undefined })).output,
        state,
      );
    case "background":
      pass.hasBackgroundJob = true;
      if (context.input) context.input.isPartlyConsumed = true;
      analyzeChild(
        statement.body,
        state,
        updateContext(enterListItem(context, { list: statement, index: 0, operator: "&" }), {
          input: undefined,
          breakAndContinueStates: undefined,
        }),
      );
      return createOutcome(state);
    case "redirected": {
      const { input, mayFail, secret, files } = applyRedirections(statement.redirections, state, context, pass);
      if (secret)
        pass.addOpaqueEffect(`it may print $${secret}`, statement.redirections[0]?.span, context, {
          possibleRestriction: "secret",
        });
      const { succeeded, failed } = analyzeChild(
        statement.body,
        state,
        updateContext(context, { input, position: { parent: context.position, redirections: files } }),
      );
      return { succeeded, failed: mayFail ? mergeStates(failed, state) : failed };
    }
    case "if": {
      // A rule that contains an operator matches `if a; then b; fi` as the list `a; b`.
      const enterItem = (index: number, itemContext: ExecutionContext) =>
        enterListItem(itemContext, { list: statement, index, operator: ";" });
      const { succeeded, failed } = analyzeChild(statement.condition, state, enterItem(0, context));
      const childContext = enterCondition(statement.condition, context);
      const bodyEndState = mergeOutcomeStates(analyzeChild(statement.body, succeeded, enterItem(1, childContext)));
      return createOutcome(
        mergeStates(
          bodyEndState,
          statement.otherwise ? mergeOutcomeStates(analyzeChild(statement.otherwise, failed, childContext)) : failed,
        ),
      );
    }
    case "while":
      return analyzeLoop(state, context, pass, (startState, loopContext) => {
        const conditionResult = analyzeChild(statement.condition, startState, loopContext);
        const { condition } = statement;
        const hasAndCondition = condition.kind === "chain" && condition.rest.some(({ operator }) => operator === "&&");
        const childContext = hasAndCondition ? enterCondition(condition, loopContext) : loopContext;
        return mergeStates(
          mergeOutcomeStates(conditionResult),
          mergeOutcomeStates(analyzeChild(statement.body, conditionResult.succeeded, childContext)),
        );
      });
    case "for":
      return analyzeForLoop(statement, state, context, pass);
    case "case": {
      evaluateWord(statement.subject, state, context, pass);
      // Each branch starts from the merged state of all earlier branches, since `;&` falls through.
      let merged = state;
      for (const { patterns, body } of statement.branches) {
        for (const pattern of patterns) evaluateWord(pattern, merged, context, pass);
        merged = mergeStates(
          merged,
          mergeOutcomeStates(analyzeChild(body, merged, enterCondition(statement, context))),
        );
      }
      return createOutcome(merged);
    }
    case "function": {
      pass.hasFunctions = true;
      pass.addOpaqueEffect(`it defines the function ${statement.name}`, statement.span, context);
      const bodyResult = analyzeChild(
        statement.body,
        updateState(state, { parameters: undefined }),
        updateContext(context, { mayRunOutOfOrder: true }),
      );
      return createOutcome(
        mergeStates(state, { ...mergeOutcomeStates(bodyResult), parameters: state.parameters, hasExited: false }),
      );
    }
    case "test":
      return analyzeTestExpression(statement, state, context, pass);
  }
}

/** Yields between the statements of a sequence that is long, or whose globs list large directories. */
export function* analyzeSequence(
  sequence: StatementOfKind<"sequence">,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): CooperativeTask<AnalysisResult> {
  let result: AnalysisResult = createOutcome(state);
  let childContext = context;
  let index = 0;
  for (const child of sequence.statements) {
    const globEntryCount = MAX_GLOB_ENTRIES - pass.globBudget.remainingEntries;
    if (index >= STATEMENTS_BEFORE_YIELDING || globEntryCount > GLOB_ENTRIES_BEFORE_YIELDING) yield;
    const previousJumpCount = context.breakAndContinueStates?.length;
    const itemContext = enterListItem(childContext, { list: sequence, index: index++, operator: ";" });
    result = analyzeStatement(child, mergeOutcomeStates(result), itemContext, pass);
    // Statements after `[ … ] && continue` depend on that condition.
    if (context.breakAndContinueStates?.length !== previousJumpCount)
      childContext = enterCondition(isTwoCommandChain(child) ? child.first : child, childContext);
  }
  return sequence.statements.length === 1 ? result : { succeeded: result.succeeded, failed: result.failed };
}

function enterCondition(condition: Statement, context: ExecutionContext): ExecutionContext {
  return mayFilterEntries(condition) ? updateContext(context, { conditionDepth: context.conditionDepth + 1 }) : context;
}

function isTwoCommandChain(statement: Statement): statement is StatementOfKind<"chain"> {
  return statement.kind === "chain" && statement.rest.length === 1 && statement.rest[0]?.statement.kind === "simple";
}

function analyzePipeline(
  { stages }: StatementOfKind<"pipeline">,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  let input: Stream | undefined = context.input;
  let lastResult: AnalysisResult = createOutcome(state);
  for (const [index, stage] of stages.entries()) {
    const pipedRedirections = index > 0 && "redirections" in stage ? stage.redirections : undefined;
    lastResult = analyzeStatement(
      stage,
      state,
      updateContext(enterListItem(context, { list: stages, index, operator: "|" }), {
        input,
        mayRunOutOfOrder: true,
        breakAndContinueStates: undefined,
        pipedRedirections,
      }),
      pass,
    );
    input = lastResult.output ?? createUnknownStream();
  }
  // zsh runs the last stage in the shell itself, and bash does not.
  return createOutputResult(lastResult.output, mergeStates(state, mergeOutcomeStates(lastResult)));
}

/** Calls `analyzeIteration` until the state reaches a fixed point. */
function analyzeLoop(
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
  analyzeIteration: (startState: ShellState, loopContext: ExecutionContext) => ShellState,
): AnalysisResult {
  // The values other than the shell state that an iteration can change.
  const getSideEffectKey = () => `${context.input?.isPartlyConsumed} ${pass.isTracing} ${pass.expandedSecretName}`;
  let startState = state;
  for (let iterationCount = 1; ; iterationCount++) {
    const breakAndContinueStates: ShellState[] = [];
    const [previousWriteCount, previousSideEffectKey] = [pass.writeLog.writes.length, getSideEffectKey()];
    const endState = analyzeIteration(
      startState,
      updateContext(context, { breakAndContinueStates, mayRunOutOfOrder: true }),
    );
    // `break 2` leaves the outer loop too.
    context.breakAndContinueStates?.push(...breakAndContinueStates);
    let nextState = [endState, ...breakAndContinueStates].reduce(
      (merged, other) => mergeStates(merged, other),
      startState,
    );
    const hasNewSymlinks =
      iterationCount === 1 && pass.writeLog.writes.slice(previousWriteCount).some((write) => write.createsSymlinks);
    if (
      (nextState === startState && !hasNewSymlinks && previousSideEffectKey === getSideEffectKey()) ||
      iterationCount > ITERATIONS_BEFORE_WIDENING
    )
      return createOutcome(nextState);
    if (iterationCount === ITERATIONS_BEFORE_WIDENING) nextState = widenState(startState, nextState);
    startState = nextState;
  }
}

function widenState(before: ShellState, after: ShellState): ShellState {
  const widenVariable = ([name, value]: [string, Value]) =>
    [name, { ...CAPTURED_VALUE, secret: value.secret }] as const;
  return {
    ...after,
    variables:
      after.variables === before.variables ? after.variables : new Map([...after.variables].map(widenVariable)),
    location:
      after.location === before.location ? after.location : { directories: after.location.directories, isKnown: false },
  };
}

function analyzeForLoop(
  statement: StatementOfKind<"for">,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  const expanded = expandWords(statement.list, state, context, pass, true);
  for (const effect of expanded.listEffects) pass.addEffect(effect, context);
  const firstEffectIndex = pass.effects.length;
  const result = analyzeIterations(statement, expanded, state, context, pass);
  addBraceEffects(expanded.braceEffects, firstEffectIndex, context, pass);
  return result;
}

function analyzeIterations(
  { name, body, span }: StatementOfKind<"for">,
  expanded: ExpandedWords,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  const { secret } = expanded;
  const items = listPossibleArguments(expanded.arguments, expanded.variants);
  const analyzeBody = (value: Value, startState: ShellState, loopContext: ExecutionContext) => {
    pass.countStep();
    const boundState = assignVariable(
      name,
      { ...value, isFromOutputOrLoop: true, secret },
      span,
      startState,
      context,
      pass,
    );
    return mergeOutcomeStates(analyzeStatement(body, boundState, loopContext, pass));
  };
  const isKnown = expanded.variants.length === 0 && items.every((item) => item.kind === "known");
  if (items.length > 0 && items.length <= MAX_UNROLLED_ITERATIONS && isKnown) {
    const breakAndContinueStates: ShellState[] = [];
    let currentState = state;
    for (const { text } of items) {
      const endState = analyzeBody(
        { kind: "known", text },
        currentState,
        updateContext(context, { breakAndContinueStates }),
      );
      currentState = breakAndContinueStates.reduce((merged, other) => mergeStates(merged, other), endState);
    }
    context.breakAndContinueStates?.push(...breakAndContinueStates);
    return createOutcome(currentState);
  }
  const isUnknown = items.some((item) => item.kind === "unknown");
  const fullListings = getWordFullListings(items, state.location);
  const iteratedListings = fullListings && { fullListings, conditionDepth: context.conditionDepth };
  const value: Value = isUnknown
    ? { kind: "unknown", text: UNKNOWN_TEXT, iteratedListings }
    : { kind: "oneOf", texts: items.flatMap(getArgumentTexts), iteratedListings };
  return analyzeLoop(state, context, pass, (startState, loopContext) => analyzeBody(value, startState, loopContext));
}

function analyzeTestExpression(
  { files, numbers, texts, span }: StatementOfKind<"test">,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
): AnalysisResult {
  for (const word of texts) evaluateWord(word, state, context, pass);
  for (const word of numbers) {
    const value = evaluateWord(word, state, context, pass);
    if (!isNumberValue(value))
      pass.addOpaqueEffect("it performs arithmetic on a value that is not a plain number", span, context);
  }
  // Inside `[[ ]]` nothing is split or globbed.
  const expanded = expandWords(files.map(toQuotedWord), state, context, pass);
  const paths = listPossibleArguments(expanded.arguments, expanded.variants);
  addFileUses(
    paths.map((path) => ({ access: "probe", path })),
    undefined,
    state.location,
    context,
    pass,
  );
  return createOutcome(state);
}
