// Reduces a command list to tokens whose texts form a skeleton, such as `if c ; then c | c ; fi ;`.
// Each construct has one canonical form: every command list ends in `;` or `&`, and every case branch in `;;`.
// The lexer classifies tokens; the grammar validates their sequence.
import { readArithmetic } from "./arithmetic.ts";
import { type SimpleCommand, type Statement, type Word } from "./ast.ts";
import { readTestExpression } from "./conditions.ts";
import { type HereDocument, readHereDocument } from "./here-documents.ts";
import { collectNestedCommands, createOpaqueNode } from "./nodes.ts";
import { readRedirection } from "./redirections.ts";
import type { Scanner } from "./scanner.ts";
import { hasZshGroupBrace, readSimpleCommand } from "./simple-commands.ts";
import {
  CASE_HEADER_PLACEHOLDER,
  COMMAND_PLACEHOLDER,
  LOOP_HEADER_PLACEHOLDER,
  PATTERNS_PLACEHOLDER,
  type Token,
} from "./tokens.ts";
import { consumeBareWord, consumeKeyword, isAtWord, readSingleWord, readWord } from "./words.ts";

const OPERATORS = [";;&", ";;", ";&", ";", "&&", "&", "||", "|&", "|"];
const PIPELINE_TERMINATORS = new Set([";", "&", "&&", "||"]);
const OPENERS = new Set(["(", "{", "if", "while", "until", LOOP_HEADER_PLACEHOLDER, CASE_HEADER_PLACEHOLDER]);
const CLOSERS = new Set([")", "}", "fi", "done", "esac"]);
const KEYWORDS = new Set(
  "! [[ ]] { } case coproc do done elif else esac fi for function if in select then time until while".split(" "),
);
const VARIABLE_NAME = /^[A-Za-z_]\w*$/;
const FUNCTION_NAME = /^[\w.:/+-]*[\w.:/-]$/;
const COPROCESS_NAME = /[ \t]+\w+(?=[ \t]+[{(]\s)/y;

export class Lexer {
  readonly tokens: Token[] = [];
  private readonly pendingHereDocuments: HereDocument[] = [];
  /** The open compound commands, each with the nesting depth outside it. */
  private readonly openCompounds: { text: string; depth: number }[] = [];
  /** The modifiers that `!`, `time` and `name()` apply to the next command. */
  private prefix: { negated: boolean; time?: "plain" | "withOption"; definition?: Token["definition"] } | undefined;
  /** Inside a timed pipeline: the number of compound commands that are open around it. */
  private timedPipelineDepth: number | undefined;
  private tokenStart = 0;
  private hasHereDocument = false;
  private readonly scanner: Scanner;
  private readonly inParentheses: boolean;

  constructor(scanner: Scanner, inParentheses: boolean) {
    this.scanner = scanner;
    this.inParentheses = inParentheses;
  }

  readTokens(): void {
    const { scanner } = this;
    const { position: start } = scanner;
    const { depth } = scanner.budget;
    for (let next = scanner.skipBlanks(); next !== ""; next = scanner.skipBlanks()) {
      if (next === ")" && this.inParentheses && !this.openCompounds.some(({ text }) => text === "(")) break;
      this.tokenStart = scanner.position;
      this.readToken(next);
    }
    if (this.inParentheses && !scanner.consume(")")) scanner.markUnparsed("an unclosed substitution", start);
    if (this.inParentheses && this.pendingHereDocuments.length > 0)
      scanner.markUnparsed("an ambiguous here-document", start);
    if (this.prefix) scanner.markUnparsed("a syntax error", start);
    this.endList();
    scanner.budget.depth = depth;
  }

  private readToken(next: string): void {
    const { scanner } = this;
    if (next === "\n") {
      if (this.prefix && !this.prefix.definition) scanner.markUnparsed("a syntax error");
      this.endList();
      this.skipLines();
    } else if (next === ";" || next === "|" || (next === "&" && !scanner.isAt("&>"))) {
      this.readOperator();
    } else if (next === "(") {
      const arithmetic = readArithmetic(scanner, this.tokenStart);
      if (arithmetic) this.addCompound(arithmetic);
      else if (scanner.consume("(")) this.addToken("(");
    } else if (next === ")") {
      scanner.position++;
      this.closeCompound(")");
    } else {
      const word = consumeBareWord(scanner, (text) => this.isKeyword(text) || this.isAtFunctionParentheses());
      if (word === undefined) this.addSimpleCommand(readSimpleCommand(scanner, this.pendingHereDocuments));
      else if (this.isKeyword(word)) this.readKeyword(word);
      else this.readFunctionDefinition(word);
    }
  }

  private readOperator(): void {
    const operator = this.scanner.consumeOneOf(OPERATORS) ?? "";
    if (operator === "|" || operator === "|&") {
      this.scanner.budget.pipes.increment();
      this.addToken("|");
    } else if (operator.length > 1 && operator[0] === ";") {
      if (operator !== ";;") this.scanner.markUnsupported("a case branch that falls through", this.tokenStart);
      this.endList();
      this.addToken(";;");
      if (this.openCompounds.at(-1)?.text === CASE_HEADER_PLACEHOLDER) this.readPatterns();
    } else {
      // Bash 5.2 prints a substitution and parses it again, which drops a `;` after a here-document.
      const mayBeLost =
        operator.length === 1 && this.inParentheses && (this.hasHereDocument || this.pendingHereDocuments.length > 0);
      if (mayBeLost) this.scanner.markUnparsed("a `;` or `&` after a here-document in a substitution", this.tokenStart);
      this.addToken(operator);
    }
  }

  private get previousTokenText(): string | undefined {
    return this.tokens.at(-1)?.text;
  }

  /** After a pipe, `time` is a program. */
  private isKeyword(text: string): boolean {
    return KEYWORDS.has(text) && (text !== "time" || this.previousTokenText !== "|");
  }

  private readKeyword(keyword: string): void {
    const { scanner } = this;
    if (keyword === "!" || keyword === "time") this.readPipelinePrefix(keyword);
    else if (keyword === "[[") this.addCompound(readTestExpression(scanner, this.tokenStart, () => this.skipLines()));
    else if (keyword === "for" || keyword === "select") this.readLoopHeader(keyword);
    else if (keyword === "case") this.readCaseHeader();
    else if (keyword === "function") {
      scanner.skipBlanks();
      this.readFunctionDefinition(consumeBareWord(scanner, () => true) ?? "");
    } else if (keyword === "coproc") {
      scanner.markUnsupported("a coprocess", this.tokenStart);
      scanner.consumeMatch(COPROCESS_NAME);
    } else if (CLOSERS.has(keyword)) this.closeCompound(keyword);
    else {
      if (!OPENERS.has(keyword)) this.endList();
      if (keyword === "elif") scanner.budget.increaseDepth();
      this.addToken(keyword);
    }
  }

  private readPipelinePrefix(keyword: "!" | "time"): void {
    const { scanner } = this;
    if (this.previousTokenText === "|" || this.prefix?.definition)
      scanner.markUnparsed("a syntax error", this.tokenStart);
    if (keyword === "!" && scanner.isAt("(")) scanner.markUnsupported("an extended glob", this.tokenStart);
    this.prefix = { ...this.prefix, negated: (this.prefix?.negated ?? false) !== (keyword === "!") };
    if (keyword === "time") {
      this.startTimedPipeline();
      this.prefix.time ??= "plain";
    }
    for (const option of keyword === "time" ? ["-p", "--"] : []) {
      scanner.skipBlanks();
      if (consumeKeyword(scanner, option)) this.prefix.time = "withOption";
    }
    // zsh parses the option as a program name, and so would read a keyword or a parenthesis as part of an argument.
    if (this.prefix.time === "withOption" && !this.isAtProgramName())
      scanner.markUnsupported("an option of `time`", this.tokenStart);
    // While it searches for the end of `$(time …)`, bash treats `time` as a program and keywords as its arguments.
    const opensSubstitution = keyword === "time" && this.inParentheses && this.tokens.length === 0;
    const isCompoundStart = (text: string) => KEYWORDS.has(text) || this.isAtFunctionParentheses();
    if (opensSubstitution && (scanner.skipBlanks() === "(" || consumeBareWord(scanner, isCompoundStart))) {
      scanner.markUnparsed("a timed compound command in a substitution", this.tokenStart);
    }
  }

  private startTimedPipeline(): void {
    // Anywhere inside a timed pipeline, zsh parses `time` as a program, and a keyword or builtin as its argument.
    if (this.timedPipelineDepth !== undefined) this.scanner.markUnsupported("a nested `time`", this.tokenStart);
    this.timedPipelineDepth ??= this.openCompounds.length;
  }

  private isAtProgramName(): boolean {
    const { scanner } = this;
    scanner.skipBlanks();
    const start = scanner.position;
    const name = consumeBareWord(scanner, (text) => /^[\w./-]+$/.test(text) && !KEYWORDS.has(text));
    const isProgramName = name !== undefined && scanner.skipBlanks() !== "(";
    scanner.position = start;
    return isProgramName;
  }

  private consumeParentheses(): boolean {
    const { scanner } = this;
    const start = scanner.position;
    if (scanner.skipBlanks() === "(" && scanner.consume("(") && scanner.skipBlanks() === ")")
      return scanner.consume(")");
    scanner.position = start;
    return false;
  }

  /** Whether the `()` of a function follows, as opposed to the `()` of an empty array. */
  private isAtFunctionParentheses(): boolean {
    const { scanner } = this;
    const start = scanner.position;
    const isMatch = scanner.text[start - 1] !== "=" && this.consumeParentheses();
    scanner.position = start;
    return isMatch;
  }

  private readFunctionDefinition(name: string): void {
    const { scanner } = this;
    this.consumeParentheses();
    if (!FUNCTION_NAME.test(name) || this.prefix?.definition)
      scanner.markUnparsed("an unusual function name", this.tokenStart);
    this.prefix = {
      ...this.prefix,
      negated: this.prefix?.negated ?? false,
      definition: { name, span: scanner.getSpanFrom(this.tokenStart) },
    };
  }

  private readLoopHeader(keyword: "for" | "select"): void {
    const { scanner } = this;
    scanner.skipBlanks();
    const arithmetic = readArithmetic(scanner, this.tokenStart);
    const name = arithmetic ? "" : consumeBareWord(scanner, (text) => VARIABLE_NAME.test(text));
    if (name === undefined) scanner.markUnparsed("a loop without a variable", this.tokenStart);
    const span = scanner.getSpanFrom(this.tokenStart);
    let words: Word[] = [{ span, parts: [{ kind: "parameter", name: "@", quoted: true, operands: [] }] }];
    if (scanner.skipBlanks() === ";") scanner.position++;
    else {
      this.skipLines();
      if (consumeKeyword(scanner, "in")) {
        for (words = []; scanner.skipBlanks() !== "" && isAtWord(scanner);) words.push(readWord(scanner));
        scanner.consume(";");
      }
    }
    const token = this.addToken(LOOP_HEADER_PLACEHOLDER);
    const selectCommands = keyword === "select" && collectNestedCommands(words.flatMap((word) => word.parts));
    token.words = words;
    token.variable =
      arithmetic ?? (selectCommands ? createOpaqueNode(span, "a `select` loop", selectCommands, false) : name);
  }

  private readCaseHeader(): void {
    const { scanner } = this;
    scanner.skipBlanks();
    const words = isAtWord(scanner) ? [readSingleWord(scanner)] : [];
    this.skipLines();
    if (words.length === 0 || !consumeKeyword(scanner, "in")) scanner.markUnparsed("a syntax error", this.tokenStart);
    this.addToken(CASE_HEADER_PLACEHOLDER).words = words;
    this.readPatterns();
  }

  private readPatterns(): void {
    const { scanner } = this;
    this.skipLines();
    this.tokenStart = scanner.position;
    if (consumeKeyword(scanner, "esac")) return this.closeCompound("esac");
    const words: Word[] = [];
    scanner.consume("(");
    do {
      scanner.skipBlanks();
      if (isAtWord(scanner)) words.push(readSingleWord(scanner));
      else scanner.markUnparsed("a syntax error", this.tokenStart);
    } while (scanner.skipBlanks() === "|" && scanner.consume("|"));
    if (!scanner.consume(")")) scanner.markUnparsed("a syntax error", this.tokenStart);
    this.addToken(PATTERNS_PLACEHOLDER).words = words;
  }

  /** Skips blanks, comments and newlines, and reads pending here-documents after each newline. */
  private skipLines(): void {
    const { scanner, pendingHereDocuments } = this;
    while (scanner.skipBlanks() === "\n") {
      scanner.position++;
      if (pendingHereDocuments.length === 0) continue;
      this.hasHereDocument = true;
      for (const document of pendingHereDocuments.splice(0)) readHereDocument(scanner, document, this.inParentheses);
    }
  }

  private endList(): void {
    const { previousTokenText = "" } = this;
    if (previousTokenText === COMMAND_PLACEHOLDER || CLOSERS.has(previousTokenText)) this.pushToken(";");
  }

  private closeCompound(text: string): void {
    this.endList();
    if (text === "esac" && this.previousTokenText !== ";;" && this.previousTokenText !== CASE_HEADER_PLACEHOLDER)
      this.addToken(";;");
    this.readRedirections(this.addToken(text));
    this.scanner.budget.depth = this.openCompounds.pop()?.depth ?? this.scanner.budget.depth;
  }

  private readRedirections(token: Token): void {
    const { scanner } = this;
    while (scanner.skipBlanks() !== "") {
      const redirection = readRedirection(scanner, this.pendingHereDocuments);
      if (!redirection) break;
      (token.redirections ??= []).push(redirection);
    }
    // After a redirection not even a keyword may follow.
    if (token.redirections && isAtWord(scanner)) scanner.markUnparsed("a syntax error");
  }

  private addSimpleCommand(command: SimpleCommand): void {
    const { scanner, tokenStart } = this;
    const isInGroup = this.openCompounds.some(({ text }) => text === "{");
    if (hasZshGroupBrace(command, isInGroup)) scanner.markUnparsed("a brace that delimits a group in zsh", tokenStart);
    // zsh discards a timed assignment.
    if (this.prefix?.time && command.words.length === 0)
      scanner.markUnsupported("a timed change to the shell state", tokenStart);
    this.addCommand(this.prefix?.time === "withOption" ? { ...command, isSkippedInZsh: true } : command, false);
  }

  private addCompound(statement: Statement): void {
    this.readRedirections(this.addCommand(statement, true));
  }

  private addCommand(statement: Statement, isCompound: boolean): Token {
    if (this.prefix?.definition && !isCompound) this.scanner.markUnparsed("a syntax error", this.tokenStart);
    const token = this.addToken(COMMAND_PLACEHOLDER);
    token.statement = statement;
    this.scanner.budget.commands.increment();
    return token;
  }

  private addToken(text: string): Token {
    const { budget } = this.scanner;
    if (OPENERS.has(text)) {
      this.openCompounds.push({ text, depth: budget.depth });
      budget.increaseDepth();
    } else if (this.prefix && text !== COMMAND_PLACEHOLDER)
      this.scanner.markUnparsed("a syntax error", this.tokenStart);
    const token = this.pushToken(text);
    token.isNegated = this.prefix?.negated ?? false;
    token.definition = this.prefix?.definition;
    this.prefix = undefined;
    return token;
  }

  private pushToken(text: string): Token {
    this.scanner.budget.nodes.increment();
    if (this.timedPipelineDepth === this.openCompounds.length && PIPELINE_TERMINATORS.has(text))
      this.timedPipelineDepth = undefined;
    const token: Token = {
      text,
      span: this.scanner.getSpanFrom(this.tokenStart),
      statement: undefined,
      words: undefined,
      variable: undefined,
      isNegated: false,
      definition: undefined,
      redirections: undefined,
    };
    this.tokens.push(token);
    return token;
  }
}
