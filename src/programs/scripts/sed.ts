// Scans a sed script for commands with side effects: r, R, w, W, e, and the w and e flags of s.
// Invariant: a script that does not parse, or that sed implementations could tokenize differently, is reported as
// running code.
import { createEmptyFindings, type ScriptFindings } from "./findings.ts";
import { ScriptScanner } from "./scanner.ts";

const BLANKS = /[ \t]*/y;
const SEPARATORS = /[ \t\n\r;]*/y;
const REST_OF_LINE = /[^\n]*/y;
const COMMAND_END = /[ \t]*(?=\r?\n|[;}#]|$)/y;
const LINE_ADDRESS = /\d+(?:~\d+)?|[+~]\d+|\$/y;
const LABEL = /[\w.-]*(?=[ \t\n;]|\}(?:[ \t\n;]|$)|$)/y;
const CHARACTER_CLASS = /\[:[a-z]{1,8}:\]/y;
const DELIMITER = /[ -Z^-~]/y;
/** A regular expression with no literal text, other than `^$`. */
const UNSELECTIVE_PATTERN = /^(?!\^\$$)(?:[.*+?^$()|]|\\[()+?|wS]|\[\^[^\]]*\])*$/;
const DISCARDING_COMMANDS = "cdDgxz";

class SedReader extends ScriptScanner {
  /** Whether a label is followed by more text on its line, which BSD sed treats as part of the label. */
  hasMidLineLabel = false;
  private readonly findings: ScriptFindings;
  private readonly isLabelRestOfLine: boolean;
  /** Whether the current command applies only to lines that an address selects by their text or number. */
  private isSelective = false;
  /** The value of `isSelective` for each open `{` block. */
  private readonly blocks: boolean[] = [];

  constructor(script: string, findings: ScriptFindings, isLabelRestOfLine: boolean) {
    super(script);
    this.findings = findings;
    this.isLabelRestOfLine = isLabelRestOfLine;
  }

  readScript(): boolean {
    for (this.consumePattern(SEPARATORS); !this.isAtEnd; this.consumePattern(SEPARATORS)) {
      if (!this.readAddresses() || !this.readCommand()) return false;
    }
    return true;
  }

  private readAddresses(): boolean {
    const start = this.offset;
    if (!this.readAddress()) return false;
    const firstAddress = this.text.slice(start, this.offset);
    if (this.consumePattern(/[ \t]*,[ \t]*/y) && !this.readAddress()) return false;
    this.consumePattern(/[ \t!]*/y);
    const isUnbounded = /(?:!|,\s*\$|~\d+)\s*$/.test(this.text.slice(start, this.offset).trimEnd());
    const isNarrow =
      /^[\d$]/.test(firstAddress) || !UNSELECTIVE_PATTERN.test(firstAddress.replace(/^\\?.|.[IM]*$/g, ""));
    this.isSelective = this.blocks.at(-1) === true || (isNarrow && !isUnbounded);
    return true;
  }

  private readAddress(): boolean {
    if (this.consumePattern(LINE_ADDRESS)) return true;
    if (this.peekCharacter() !== "/" && !this.consumePattern(/\\/y)) return true;
    const delimiter = this.consumePattern(DELIMITER);
    if (!delimiter || !this.readDelimited(delimiter, true)) return false;
    this.consumePattern(/[IM]*/y);
    return true;
  }

  private readCommand(): boolean {
    const command = this.consumeCharacter();
    if (command === "q" || command === "Q" || (DISCARDING_COMMANDS.includes(command) && !this.isSelective))
      this.findings.discardsInput = true;
    if (command === "}") this.blocks.pop();
    switch (command) {
      case "{":
        return this.blocks.push(this.isSelective) > 0;
      case "#":
        return this.consumePattern(REST_OF_LINE) !== undefined;
      case "a":
      case "i":
      case "c":
        return this.readText();
      case ":":
      case "b":
      case "t":
      case "T":
        return this.readLabel();
      case "r":
      case "R":
        return this.readFile(this.findings.reads);
      case "w":
      case "W":
        return this.readFile(this.findings.writes);
      case "e":
        return this.readShellCommand();
      case "s":
        return this.readSubstitution();
      case "y":
        return this.readDelimitedPair(false) && this.isAtPattern(COMMAND_END);
      case "l":
      case "q":
      case "Q":
        this.consumePattern(/[ \t]*\d*/y);
        return this.isAtPattern(COMMAND_END);
      default:
        return /^[}=dDFgGhHnNpPxz]$/.test(command) && this.isAtPattern(COMMAND_END);
    }
  }

  private readText(): boolean {
    // GNU sed drops the first backslash of `a\\`, so the second one is ambiguous.
    if (this.isAtPattern(/[ \t]*\\\\/y)) return false;
    while (!this.isAtEnd && this.peekCharacter() !== "\n") this.offset += this.peekCharacter() === "\\" ? 2 : 1;
    return true;
  }

  /** `e` without an argument executes the pattern space, so its command is unknown. */
  private readShellCommand(): boolean {
    const start = this.offset;
    const isParsed = this.readText();
    const text = this.text.slice(start, this.offset).trim();
    this.findings.codeExecutionReason = "its script runs a command with e";
    this.findings.commands.push(text === "" || text.includes("\\") ? undefined : text);
    return isParsed;
  }

  private readLabel(): boolean {
    this.consumePattern(BLANKS);
    if (this.consumePattern(this.isLabelRestOfLine ? REST_OF_LINE : LABEL) === undefined) return false;
    this.hasMidLineLabel ||= !this.isAtEnd && this.peekCharacter() !== "\n";
    return true;
  }

  private readFile(names: ScriptFindings["reads"]): boolean {
    this.consumePattern(BLANKS);
    const name = this.consumePattern(REST_OF_LINE);
    if (name) names.push(name);
    return Boolean(name) && name === name?.trim();
  }

  private readSubstitution(): boolean {
    const start = this.offset;
    if (!this.readDelimitedPair(true)) return false;
    const [, pattern = "", replacement = ""] = this.text.slice(start, this.offset).split(this.text.charAt(start));
    const replacesAnyText = /[.[wS]/.test(pattern) && UNSELECTIVE_PATTERN.test(pattern) && !/&|\\\d/.test(replacement);
    if (replacesAnyText && !this.isSelective) this.findings.discardsInput = true;
    if (this.consumePattern(/[gpiImMe\d \t]*/y)?.includes("e")) {
      this.findings.codeExecutionReason = "its script runs a command with s///e";
      this.findings.commands.push(undefined);
    }
    return this.consumePattern(/w/y) ? this.readFile(this.findings.writes) : this.isAtPattern(COMMAND_END);
  }

  private readDelimitedPair(startsWithPattern: boolean): boolean {
    const delimiter = this.consumePattern(DELIMITER);
    return (
      delimiter !== undefined &&
      this.readDelimited(delimiter, startsWithPattern) &&
      this.readDelimited(delimiter, false)
    );
  }

  private readDelimited(delimiter: string, isPattern: boolean): boolean {
    return this.consumeThroughDelimiter(delimiter, isPattern ? () => this.readBrackets(delimiter) : undefined);
  }

  /** Inside a bracket expression, `delimiter` and backslash are literal characters. */
  private readBrackets(delimiter: string): boolean {
    // These delimiters are ambiguous, because they are part of the bracket expression syntax.
    if ("^:.=".includes(delimiter)) return false;
    this.consumePattern(/\^?\]?/y);
    while (!this.isAtEnd && this.peekCharacter() !== "\n") {
      if (this.consumePattern(CHARACTER_CLASS)) continue;
      if (this.isAtPattern(/\[[:.=]/y)) return false;
      if (this.consumeCharacter() === "]") return true;
    }
    return false;
  }
}

export function inspectSed(script: string): ScriptFindings {
  const findings = createEmptyFindings();
  const gnuReader = new SedReader(script, findings, false);
  if (!gnuReader.readScript()) findings.codeExecutionReason ??= "its script could not be read";
  else if (gnuReader.hasMidLineLabel) new SedReader(script, findings, true).readScript();
  return findings;
}
