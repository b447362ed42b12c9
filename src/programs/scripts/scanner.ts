/** A cursor in a script, advanced with sticky regular expressions. */
export class ScriptScanner {
  offset = 0;
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  get isAtEnd(): boolean {
    return this.offset >= this.text.length;
  }

  peekCharacter(): string {
    return this.text.charAt(this.offset);
  }

  consumeCharacter(): string {
    return this.text.charAt(this.offset++);
  }

  isAtPattern(pattern: RegExp): boolean {
    pattern.lastIndex = this.offset;
    return pattern.test(this.text);
  }

  /** Advances past `pattern` and returns the matched text, or `undefined` if it does not match at `offset`. */
  consumePattern(pattern: RegExp): string | undefined {
    if (!this.isAtPattern(pattern)) return undefined;
    const start = this.offset;
    this.offset = pattern.lastIndex;
    return this.text.slice(start, this.offset);
  }

  /**
   * Advances past the next unescaped `delimiter` on the line, and returns whether one was found. In a regular
   * expression, `readBrackets` must consume the rest of a bracket expression after its `[`.
   */
  consumeThroughDelimiter(delimiter: string, readBrackets?: () => boolean): boolean {
    while (!this.isAtEnd) {
      const character = this.consumeCharacter();
      if (character === delimiter) return true;
      if (character === "\\") this.offset++;
      else if (character === "\n" || (character === "[" && readBrackets?.() === false)) return false;
    }
    return false;
  }
}
