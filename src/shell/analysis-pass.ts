// One analysis pass over a command line: the effects found so far and the state that the analyzers share.
import type { Span } from "../../protocol/decision.ts";
import type { CommandPosition } from "../effects/command-position.ts";
import { createOpaqueEffect, type Effect, type OpaqueEffect, type RunEffect } from "../effects/effects.ts";
import type { Argument } from "../effects/invocation.ts";
import type { FileSystem } from "../files/file-system.ts";
import type { UserDirectories } from "../files/git/repository.ts";
import type { ListingCache } from "./listings.ts";
import type { Outcome, ShellState } from "./state.ts";
import type { Stream } from "./streams.ts";
import { type Redirection, type Statement } from "./syntax/ast.ts";
import type { Value } from "./values.ts";
import type { WriteLog } from "./write-log.ts";

/** The maximum number of commands (counting loop iterations) and of effects in one call. */
export const MAX_STEPS = 2000;
export const MAX_EFFECTS = 12_000;

/** The maximum total length of nested shell text. A text is counted each time it is analyzed. */
export const MAX_NESTED_TEXT_LENGTH = 2 << 20;

/** Limits a pass, which yields only between top-level statements. A unit is about one word or one path segment. */
export const MAX_WORK_UNITS = 150_000;
export const CHARACTERS_PER_WORK_UNIT = 32;
/** Once the globs of a pass have listed this many entries, the paths of further globs are unknown. */
export const MAX_GLOB_ENTRIES = 30_000;

export class AnalysisLimitError extends Error {}

export interface AnalysisResult extends Outcome {
  output?: Stream | undefined;
}

export function createOutputResult(output: Stream | undefined, state: ShellState): AnalysisResult {
  return { succeeded: state, failed: state, output };
}

/** The context that a statement inherits from its enclosing statements. */
export interface ExecutionContext {
  input?: Stream | undefined;
  parentCommand?: RunEffect["parent"];
  environment: Argument[];
  /** Inside `sh -c TEXT`, the span of the TEXT argument, which replaces the span of each effect. */
  span?: Span | undefined;
  mayRunOutOfOrder?: boolean | undefined;
  isRemote?: boolean | undefined;
  /** The statement is inside a command substitution. */
  isInCommandSubstitution?: boolean | undefined;
  /** The redirections of the pipeline stage that contains the statement, if that stage reads from a pipe. */
  pipedRedirections?: readonly Redirection[] | undefined;
  position?: CommandPosition | undefined;
  /** Collects the states at `break` and `continue`. */
  breakAndContinueStates?: ShellState[] | undefined;
  depth: number;
  /** The number of enclosing conditions that determine whether the statement runs. */
  conditionDepth: number;
}

export const TOP_LEVEL_CONTEXT: ExecutionContext = {
  input: undefined,
  parentCommand: undefined,
  environment: [],
  span: undefined,
  mayRunOutOfOrder: false,
  isRemote: false,
  breakAndContinueStates: undefined,
  depth: 0,
  conditionDepth: 0,
};

/**
 * Returns a copy of `context` with `overrides` applied. Object spread would give each copy its own V8 hidden class,
 * which is many times slower to create and read.
 */
export function updateContext(context: ExecutionContext, overrides: Partial<ExecutionContext>): ExecutionContext {
  return Object.assign(
    {
      input: context.input,
      parentCommand: context.parentCommand,
      environment: context.environment,
      span: context.span,
      mayRunOutOfOrder: context.mayRunOutOfOrder,
      isRemote: context.isRemote,
      isInCommandSubstitution: context.isInCommandSubstitution,
      pipedRedirections: context.pipedRedirections,
      position: context.position,
      breakAndContinueStates: context.breakAndContinueStates,
      depth: context.depth,
      conditionDepth: context.conditionDepth,
    },
    overrides,
  );
}

export function enterListItem(context: ExecutionContext, item: NonNullable<CommandPosition["item"]>): ExecutionContext {
  return updateContext(context, { position: { parent: context.position, item } });
}

export class AnalysisPass {
  readonly effects: Effect[] = [];
  /** Variables whose changes the analysis does not track; `true` means all variables. */
  untrackedVariables: Set<string> | true | undefined;
  /** `set -x` prints every expansion. */
  isTracing = false;
  /** The name of a secret variable that has been expanded. Its value may remain in `$_` or `$BASH_REMATCH`. */
  expandedSecretName: string | undefined;
  /**
   * Counts constructs that may fail before a command prints: redirections, wrappers, and expansions of possibly unset
   * variables.
   */
  possibleFailureCount = 0;
  hasBackgroundJob = false;
  hasFunctions = false;
  /** The pass found `${name:-word}` or a similar expansion that may evaluate to `word`. */
  hasDefaultValues = false;
  /** The variables assigned by `${name:=word}`. Defined only in a pass that assumes default values are used. */
  defaultValues: Map<string, Value> | undefined;
  private stepCount = 0;
  private nestedTextLength = 0;
  private workUnitCount = 0;
  readonly globBudget = { remainingEntries: MAX_GLOB_ENTRIES };
  /** The latest `run` effect. */
  lastRun: RunEffect | undefined;
  readonly fileSystem: FileSystem;
  readonly home: string;
  readonly user: UserDirectories;
  readonly writeLog: WriteLog;
  readonly listings: ListingCache;
  readonly analyzeStatement: (
    statement: Statement,
    state: ShellState,
    context: ExecutionContext,
    pass: AnalysisPass,
  ) => AnalysisResult;

  constructor(
    fileSystem: FileSystem,
    user: UserDirectories,
    writeLog: WriteLog,
    listings: ListingCache,
    analyzeStatement: (
      statement: Statement,
      state: ShellState,
      context: ExecutionContext,
      pass: AnalysisPass,
    ) => AnalysisResult,
  ) {
    this.fileSystem = fileSystem;
    this.home = user.home;
    this.user = user;
    this.writeLog = writeLog;
    this.listings = listings;
    this.analyzeStatement = analyzeStatement;
  }

  countStep(): void {
    if (++this.stepCount > MAX_STEPS) throw new AnalysisLimitError(`it runs more than ${MAX_STEPS} commands`);
  }

  countWork(unitCount: number): void {
    this.workUnitCount += unitCount;
    if (this.workUnitCount > MAX_WORK_UNITS)
      throw new AnalysisLimitError(`it takes more than ${MAX_WORK_UNITS} units of work to analyze`);
  }

  countNestedText(length: number): void {
    this.nestedTextLength += length;
    if (this.nestedTextLength > MAX_NESTED_TEXT_LENGTH)
      throw new AnalysisLimitError(`it nests more than ${MAX_NESTED_TEXT_LENGTH} characters of shell text`);
  }

  addEffect(effect: Effect, context: ExecutionContext): void {
    if (this.effects.length >= MAX_EFFECTS) throw new AnalysisLimitError(`it has more than ${MAX_EFFECTS} effects`);
    if (context.span) effect.span = context.span;
    if (context.isRemote) effect.isRestrictionOnly = true;
    // Path effects and opaque effects on a remote machine do not apply to the local one.
    if (!context.isRemote || effect.kind === "run" || (effect.kind === "opaque" && effect.exceedsLimit))
      this.effects.push(effect);
  }

  addOpaqueEffect(
    reason: string,
    span: Span | undefined,
    context: ExecutionContext,
    overrides?: Partial<OpaqueEffect>,
  ): void {
    this.addEffect(Object.assign(createOpaqueEffect(reason, span), overrides), context);
  }

  isTracked(name: string): boolean {
    return this.untrackedVariables !== true && !this.untrackedVariables?.has(name);
  }

  untrackVariable(name: string): void {
    if (this.untrackedVariables !== true) this.untrackedVariables = (this.untrackedVariables ?? new Set()).add(name);
  }
}
