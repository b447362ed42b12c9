/** In UTF-16 code units. */
export const MAX_COMMAND_LENGTH = 4_000_000;
/** The nesting depth of compound commands, `elif` branches, substitutions and expansions. */
export const MAX_NESTING = 64;
export const MAX_COMMANDS = 2_000;
export const MAX_PIPES = 500;
export const MAX_WORDS = 20_000;
/** The total count of operators, keywords and expansions. */
export const MAX_NODES = 50_000;
/** A step is roughly one loop iteration of the parser. Work is counted, so that no verdict depends on the clock. */
export const MAX_PARSE_STEPS = 1_000_000;

/** The message is a noun phrase that names the limit. */
export class ParseLimitError extends Error {}

class LimitCounter {
  private usedCount = 0;
  private readonly maxCount: number;
  private readonly unitName: string;

  constructor(maxCount: number, unitName: string) {
    this.maxCount = maxCount;
    this.unitName = unitName;
  }

  increment(count = 1): void {
    this.usedCount += count;
    if (this.usedCount > this.maxCount) throw new ParseLimitError(`more than ${this.maxCount} ${this.unitName}`);
  }
}

/** Tracks one command line's usage of the parser limits. Exceeding a limit throws a `ParseLimitError`. */
export class ParseBudget {
  depth = 0;
  readonly commands = new LimitCounter(MAX_COMMANDS, "commands");
  readonly pipes = new LimitCounter(MAX_PIPES, "pipes");
  readonly words = new LimitCounter(MAX_WORDS, "words");
  readonly nodes = new LimitCounter(MAX_NODES, "nodes");
  private readonly steps = new LimitCounter(MAX_PARSE_STEPS, "parser steps");

  increaseDepth(): void {
    if (++this.depth > MAX_NESTING) throw new ParseLimitError(`more than ${MAX_NESTING} levels of nesting`);
  }

  countSteps(steps = 1): void {
    this.steps.increment(steps);
  }
}
