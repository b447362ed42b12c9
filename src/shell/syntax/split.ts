// Splits text into words and operators with the lexer's readers, but without the grammar, because the command pattern
// in a permission rule is often not valid shell (`python -c ":*`).
import type { WordPart } from "./ast.ts";
import { readExpansion } from "./expansions.ts";
import { type HereDocument, openHereDocument, readHereDocument } from "./here-documents.ts";
import { Lexer } from "./lexer.ts";
import { ParseBudget, ParseLimitError } from "./limits.ts";
import { addText } from "./nodes.ts";
import { type RecursiveReaders, Scanner } from "./scanner.ts";
import { isAtProcessSubstitution, readWordParts } from "./words.ts";

export interface ShellToken {
  /** The text after quote removal. Expansions are left as they are written. */
  text: string;
  isOperator: boolean;
  /** The word has an unquoted substitution that contains an operator. */
  hasNestedOperator: boolean;
  start: number;
  end: number;
}

const OPERATORS = [..."&& &>> &> & || |& | >> >& >| > <<< <<- << <& <> < ;".split(" "), "\n"];
const BLANKS = /[ \t]+/y;

const readers: RecursiveReaders = {
  readCommands(scanner, inParentheses) {
    new Lexer(scanner, inParentheses).readTokens();
    return { kind: "sequence", statements: [] };
  },
  readExpansion(scanner, parts, quoting) {
    const start = scanner.position;
    const expansionParts: WordPart[] = [];
    readExpansion(scanner, expansionParts, quoting);
    const [part] = expansionParts;
    if (part?.kind === "text") addText(parts, part.text, part.quoted);
    else addText(parts, scanner.getTextFrom(start), quoting !== "none");
  },
};

function readWordToken(scanner: Scanner): Pick<ShellToken, "text" | "hasNestedOperator"> {
  const parts: WordPart[] = [];
  readWordParts(scanner, parts);
  while (scanner.isAt("(") || scanner.isAt(")")) {
    addText(parts, scanner.text.charAt(scanner.position++), false);
    readWordParts(scanner, parts);
  }
  const getText = (part: WordPart) =>
    part.kind === "opaque" ? scanner.text.slice(part.span.start, part.span.end) : "text" in part ? part.text : "";
  return {
    text: parts.map(getText).join(""),
    hasNestedOperator: parts.some((part) => !("quoted" in part && part.quoted) && /[|&;<>\n]/.test(getText(part))),
  };
}

/** Skips the bodies of here-documents, and comments if `skipsComments` is true. Parentheses are part of words. */
export function splitShellText(text: string, skipsComments = false): ShellToken[] {
  const scanner = new Scanner(text, { start: 0, end: text.length }, new ParseBudget(), readers);
  const tokens: ShellToken[] = [];
  const pendingDocuments: HereDocument[] = [];
  const skipBlanks = () => (skipsComments ? scanner.skipBlanks() : (scanner.consumeWhile(BLANKS), scanner.peek()));
  let start = 0;
  try {
    while (skipBlanks() !== "") {
      start = scanner.position;
      const previous = tokens.at(-1);
      const operator = isAtProcessSubstitution(scanner) ? undefined : scanner.consumeOneOf(OPERATORS);
      if (!operator && previous?.isOperator && /^<<-?$/.test(previous.text)) {
        pendingDocuments.push(openHereDocument(scanner, previous.text === "<<-"));
        scanner.position = start;
      }
      const content = operator ? { text: operator, hasNestedOperator: false } : readWordToken(scanner);
      tokens.push({ ...content, isOperator: operator !== undefined, start, end: scanner.position });
      if (operator === "\n")
        for (const document of pendingDocuments.splice(0)) readHereDocument(scanner, document, false);
    }
  } catch (error) {
    if (!(error instanceof ParseLimitError)) throw error;
    tokens.push({ text: text.slice(start), isOperator: false, hasNestedOperator: true, start, end: text.length });
  }
  return tokens;
}
