// Scans an awk program for side effects: commands, redirections, ARGV and ENVIRON.
// Invariant: where awk implementations could tokenize the text differently, the remaining text must not match
// `SIDE_EFFECT_TOKEN`; otherwise the program is reported as running code.
import { createEmptyFindings, type ScriptFindings } from "./findings.ts";
import { ScriptScanner } from "./scanner.ts";

const IGNORED_TEXT = /(?:[ \t\r]|\\\n|#[^\n]*)/y;
const NAME = /[A-Za-z_]\w*/y;
const NUMBER = /(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?(?![\w.])/y;
const OPERATOR = /\|\||&&|\+\+|--|>>|[<>]=|[-+*%^!<>=~?:;,$(){}[\]|@\n]/y;
const PLAIN_BRACKETS = /\^?(?:[^\][\\\n]|\\[^\][\n]|\[:[a-z]{1,8}:\]){1,200}\]/y;
const PLAIN_STRING = /[ \t]*"[^"\\\n]*"/y;
/** A command is known only if it is a single string literal with no concatenation. */
const COMMAND = String.raw`"((?:[^"\\\n]|\\["\\])*)"`;
const CALL_WITH_STRING = new RegExp(String.raw`^\s*\(\s*${COMMAND}\s*\)`);
const STRING_AFTER_PIPE = new RegExp(String.raw`^[ \t]*${COMMAND}[ \t]*[;}\n]`);
const STRING_BEFORE_PIPE = new RegExp(String.raw`[;{(]\s*${COMMAND}[ \t]*$`);
const MAX_COMMAND_LENGTH = 500;
const SIDE_EFFECT_TOKEN = /system|getline|extension|ENVIRON|ARGV|SYMTAB|[@|>]/;
/** Keywords after which a slash starts a regular expression. */
const KEYWORDS_BEFORE_OPERAND = new Set(["print", "printf", "return", "else", "do", "case", "exit"]);
const CONTROL_KEYWORDS = new Set(["if", "while", "for", "switch"]);
/** Keywords after which awk implementations differ on whether a slash is a division or a regular expression. */
const AMBIGUOUS_KEYWORDS = new Set([
  "length",
  "getline",
  "in",
  "next",
  "nextfile",
  "break",
  "continue",
  "delete",
  "BEGIN",
  "END",
]);

const unescapeString = (text: string | undefined): string | undefined => text?.replace(/\\(.)/g, "$1");

class AwkReader extends ScriptScanner {
  readonly findings = createEmptyFindings();
  /** The kind of token expected next, which determines the meaning of a slash or a newline. */
  private expectedToken: "operand" | "operator" | "either" = "operand";
  private previousToken = "";
  /** For each open parenthesis or bracket, whether it follows `if`, `while` or `for`. */
  private readonly bracketStack: boolean[] = [];
  private printDepth: number | undefined;
  private getlineDepth: number | undefined;

  readProgram(): ScriptFindings {
    while (!this.isAtEnd) {
      const start = this.offset;
      if (this.consumePattern(IGNORED_TEXT) || this.readToken()) continue;
      if (SIDE_EFFECT_TOKEN.test(this.text.slice(start)) || this.getlineDepth !== undefined) {
        this.findings.codeExecutionReason ??= "its program could not be read";
      }
      break;
    }
    return this.findings;
  }

  private readToken(): boolean {
    const start = this.offset;
    const token = this.consumePattern(NAME) ?? this.consumePattern(OPERATOR);
    if (token === undefined) {
      if (!this.readValue()) return false;
    } else if (/\w/.test(token)) this.readName(token);
    else this.readOperator(token);
    this.previousToken = token ?? this.text.charAt(start);
    return true;
  }

  private readValue(): boolean {
    if (this.peekCharacter() === "/" && this.expectedToken !== "operand") {
      // In some implementations, `/=` always starts a regular expression.
      if (this.expectedToken === "either" || this.isAtPattern(/\/=/y)) return false;
      this.offset++;
      this.expectedToken = "operand";
      return true;
    }
    const delimiter = this.consumePattern(/["/]/y);
    this.expectedToken = delimiter === "/" ? "either" : "operator";
    return delimiter ? this.readDelimited(delimiter) : this.consumePattern(NUMBER) !== undefined;
  }

  private readDelimited(delimiter: string): boolean {
    const readBrackets = () => Boolean(this.consumePattern(PLAIN_BRACKETS));
    return this.consumeThroughDelimiter(delimiter, delimiter === "/" ? readBrackets : undefined);
  }

  private readName(name: string): void {
    const { findings } = this;
    this.expectedToken = KEYWORDS_BEFORE_OPERAND.has(name)
      ? "operand"
      : AMBIGUOUS_KEYWORDS.has(name)
        ? "either"
        : "operator";
    if (name === "print" || name === "printf") this.printDepth = this.bracketStack.length;
    else if (name === "getline") this.getlineDepth ??= this.bracketStack.length;
    else if (name === "system") this.recordCommand("its program calls system", this.peekCommand(CALL_WITH_STRING));
    else if (name === "extension") findings.codeExecutionReason = "its program calls extension";
    else if (name === "SYMTAB") findings.codeExecutionReason = "its program can reach any variable through SYMTAB";
    else if (name === "ARGV") findings.reads.push(undefined);
    else if (name === "ENVIRON")
      findings.variables.push(/^\["(\w+)"\]/.exec(this.text.slice(this.offset, this.offset + 200))?.[1]);
  }

  private readOperator(operator: string): void {
    const endsStatement = ";{}".includes(operator) || (operator === "\n" && this.isNewlineTerminator());
    this.expectedToken = operator === "++" || operator === "--" || operator === "$" ? "either" : "operand";
    if (endsStatement) this.printDepth = this.getlineDepth = undefined;
    else if (operator === "(" || operator === "[") this.bracketStack.push(CONTROL_KEYWORDS.has(this.previousToken));
    else if (operator === ")" || operator === "]") this.closeBracket();
    else if (operator === "|") this.readPipe();
    else if (operator === "@") this.findings.codeExecutionReason = "its program loads or calls code with @";
    else if (operator.startsWith(">") && operator !== ">=" && this.printDepth === this.bracketStack.length) {
      this.findings.writes.push(this.readFileName(/[ \t]*(?:[;}\n]|$)/y));
    } else if (operator === "<" && this.getlineDepth !== undefined) {
      this.findings.reads.push(this.readFileName(/[ \t]*(?:[;})\n]|$)/y));
    }
  }

  private recordCommand(reason: string, command: string | undefined): void {
    this.findings.codeExecutionReason = reason;
    this.findings.commands.push(command);
  }

  /** Parses `print | "command"`, `"command" | getline`, and gawk's bidirectional `|&`. */
  private readPipe(): void {
    const start = this.offset - 1;
    this.consumePattern(/&/y);
    const command = this.isAtPattern(/[ \t]*getline\b/y)
      ? unescapeString(STRING_BEFORE_PIPE.exec(this.text.slice(Math.max(0, start - MAX_COMMAND_LENGTH), start))?.[1])
      : this.peekCommand(STRING_AFTER_PIPE);
    this.recordCommand("its program pipes to or from a command", command);
  }

  private peekCommand(pattern: RegExp): string | undefined {
    return unescapeString(pattern.exec(this.text.slice(this.offset, this.offset + MAX_COMMAND_LENGTH))?.[1]);
  }

  private isNewlineTerminator(): boolean {
    return (
      this.bracketStack.length === 0 &&
      (this.expectedToken !== "operand" || KEYWORDS_BEFORE_OPERAND.has(this.previousToken))
    );
  }

  private closeBracket(): void {
    this.expectedToken = this.bracketStack.pop() ? "either" : "operator";
    if (this.bracketStack.length < (this.getlineDepth ?? 0)) this.getlineDepth = undefined;
  }

  /** Returns the target of a redirection if it is a single string literal followed by `terminator`. */
  private readFileName(terminator: RegExp): string | undefined {
    const literal = this.consumePattern(PLAIN_STRING);
    if (literal) this.expectedToken = "operator";
    return literal && this.isAtPattern(terminator) ? literal.trim().slice(1, -1) : undefined;
  }
}

export function inspectAwk(program: string): ScriptFindings {
  return new AwkReader(program).readProgram();
}
