import type { Span } from "../../../protocol/decision.ts";
import type { OpaqueNode, Statement, WordPart } from "./ast.ts";
import type { ParseBudget } from "./limits.ts";
import { createOpaqueNode } from "./nodes.ts";

/** `nested` is a here-document, arithmetic or a quoted `${…}`: like double quotes, but `"` does not end it. */
export type Quoting = "none" | "double" | "nested";

/** Words and commands are mutually recursive, so the inner readers call the outer ones through this interface. */
export interface RecursiveReaders {
  /** Reads to the end of the text or, if `inParentheses` is true, through the closing parenthesis. */
  readCommands(scanner: Scanner, inParentheses: boolean): Statement;
  /** Reads the expansion that starts with the `$` or backtick at the scanner position. */
  readExpansion(scanner: Scanner, parts: WordPart[], quoting: Quoting): void;
}

const BLANKS = /[ \t]+/y;
const COMMENT = /[^\n]+/y;
const CHARACTERS_PER_STEP = 16;
/** A regular expression call takes longer than `peek` (one step), even if it matches nothing. */
const STEPS_PER_MATCH = 2;

/** A cursor over one text. Like bash, `peek` skips line continuations (backslash and newline) first. */
export class Scanner {
  position = 0;
  /** Set when the text as a whole cannot be parsed reliably. Scanning continues, to find the commands in it. */
  parseIssue: OpaqueNode | undefined;
  /** The start position of the last quoted expansion that contains nested double quotes. */
  lastNestedQuoteStart = -1;
  readonly text: string;
  /** The span of `text` in the command line. */
  private readonly sourceSpan: Span;
  readonly budget: ParseBudget;
  readonly readers: RecursiveReaders;

  constructor(text: string, sourceSpan: Span, budget: ParseBudget, readers: RecursiveReaders) {
    this.text = text;
    this.sourceSpan = sourceSpan;
    this.budget = budget;
    this.readers = readers;
  }

  /**
   * Creates a scanner for text that bash parses a second time, such as backtick content. Its span ends at the current
   * position.
   */
  createInnerScanner(text: string, start: number): Scanner {
    this.budget.countSteps(text.length / CHARACTERS_PER_STEP);
    return new Scanner(text, this.getSpanFrom(start), this.budget, this.readers);
  }

  /** The next character, or "" at the end. */
  peek(): string {
    this.budget.countSteps();
    while (this.text.charAt(this.position) === "\\" && this.text.charAt(this.position + 1) === "\n") {
      this.position += 2;
      this.budget.countSteps();
    }
    return this.text.charAt(this.position);
  }

  consume(expected: string): boolean {
    const start = this.position;
    for (let index = 0; index < expected.length; index++) {
      if (this.peek() !== expected[index]) {
        this.position = start;
        return false;
      }
      this.position++;
    }
    return true;
  }

  consumeOneOf<Choice extends string>(choices: readonly Choice[]): Choice | undefined {
    const next = this.peek();
    for (const choice of choices) if (choice[0] === next && this.consume(choice)) return choice;
    return undefined;
  }

  isAt(expected: string): boolean {
    const start = this.position;
    const isMatch = this.consume(expected);
    this.position = start;
    return isMatch;
  }

  /** Consumes and returns the match of the sticky `pattern` in the raw text, or "" if there is none. */
  consumeMatch(pattern: RegExp): string {
    const start = this.position;
    this.budget.countSteps(STEPS_PER_MATCH);
    pattern.lastIndex = start;
    if (!pattern.test(this.text)) return "";
    this.position = pattern.lastIndex;
    this.budget.countSteps((this.position - start) / (CHARACTERS_PER_STEP * 8));
    return this.text.slice(start, this.position);
  }

  /** Consumes consecutive matches of the character class `pattern`, across line continuations. */
  consumeWhile(pattern: RegExp): string {
    let text = "";
    for (;;) {
      text += this.consumeMatch(pattern);
      const end = this.position;
      this.peek();
      if (this.position === end) return text;
    }
  }

  /** Skips blanks and a comment, and returns the next character. */
  skipBlanks(): string {
    let next = this.peek();
    while (next === " " || next === "\t") {
      this.position++;
      if (this.text.charAt(this.position) === next) this.consumeMatch(BLANKS);
      next = this.peek();
    }
    if (next !== "#") return next;
    this.consumeMatch(COMMENT);
    return this.peek();
  }

  getTextFrom(start: number): string {
    this.budget.countSteps((this.position - start) / CHARACTERS_PER_STEP);
    return this.text.slice(start, this.position);
  }

  getSpanFrom(start: number): Span {
    const { start: offset, end } = this.sourceSpan;
    return { start: Math.min(offset + start, end), end: Math.min(offset + this.position, end) };
  }

  /** Records that the text may be parsed incorrectly and may therefore hide commands. */
  markUnparsed(description: string, start = this.position): void {
    if (!this.parseIssue?.mayRunUnanalyzedCode)
      this.parseIssue = createOpaqueNode(this.getSpanFrom(start), description, [], true);
  }

  /** Records that all commands in the text are known, but that it uses a construct the AST cannot express. */
  markUnsupported(description: string, start: number): void {
    this.parseIssue ??= createOpaqueNode(this.getSpanFrom(start), description, [], false);
  }
}
