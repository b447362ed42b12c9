import type { Redirection, Word, WordPart } from "./ast.ts";
import { type HereDocument, openHereDocument } from "./here-documents.ts";
import { collectNestedCommands, createOpaqueNode, getLiteralText } from "./nodes.ts";
import type { Scanner } from "./scanner.ts";
import { markInnerTildesOpaque } from "./tildes.ts";
import {
  consumeBareWord,
  consumePlainWord,
  isAtProcessSubstitution,
  isAtWord,
  readSingleWord,
  readWord,
} from "./words.ts";

const OPERATORS = ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"] as const;
type Operator = (typeof OPERATORS)[number];
type Target = Pick<Redirection, "kind" | "target">;

const DESCRIPTOR = /^(?:\d+|\{[A-Za-z_]\w*(?:\[.*\])?\})$/;
const ZSH_NUMBER_GLOB = /(?:\d|\\\n)*-(?:\d|\\\n)*>/y;
const PLAIN_FILE_NAME = /^[\w./][\w./+@%:,-]*$/;

/** Consumes the `2` of `2>file`, or the `{name}` of `{name}>file`. */
function consumeDescriptor(scanner: Scanner): string | undefined {
  const next = scanner.peek();
  if (next !== "{" && (next < "0" || next > "9")) return undefined;
  return consumeBareWord(scanner, (text) => DESCRIPTOR.test(text) && (scanner.isAt("<") || scanner.isAt(">")));
}

/** Reads a redirection, if one comes next. A here-document is added to `pendingHereDocuments` without its body. */
export function readRedirection(scanner: Scanner, pendingHereDocuments: HereDocument[]): Redirection | undefined {
  const start = scanner.position;
  const descriptorText = consumeDescriptor(scanner);
  const next = scanner.peek();
  if ((next !== "<" && next !== ">" && next !== "&") || isAtProcessSubstitution(scanner)) return undefined;
  const operator = scanner.consumeOneOf(OPERATORS);
  if (!operator) return undefined;
  scanner.budget.nodes.increment();

  let descriptor = operator[0] === "<" ? 0 : 1;
  if (descriptorText?.startsWith("{")) scanner.markUnsupported("a named descriptor", start);
  else if (descriptorText) descriptor = Number(descriptorText);
  if (descriptor >= 2 ** 31) scanner.markUnparsed("a descriptor out of range", start);
  ZSH_NUMBER_GLOB.lastIndex = scanner.position;
  if (operator === "<" && ZSH_NUMBER_GLOB.test(scanner.text)) scanner.markUnsupported("zsh's `<->`", start);
  if (operator.includes(">") && scanner.isAt("!")) scanner.markUnsupported("zsh's `>!`", start);

  const { kind, target } = readTarget(scanner, operator, descriptor, pendingHereDocuments);
  return { span: scanner.getSpanFrom(start), kind, descriptor, target, isAppend: operator.endsWith(">>") };
}

function readTarget(
  scanner: Scanner,
  operator: Operator,
  descriptor: number,
  pendingHereDocuments: HereDocument[],
): Target {
  scanner.skipBlanks();
  const start = scanner.position;
  const copiesDescriptor = operator === "<&" || operator === ">&";
  const nextDescriptor = consumeDescriptor(scanner);
  scanner.position = start;
  if (!isAtWord(scanner) || (nextDescriptor && (!copiesDescriptor || nextDescriptor[0] === "{"))) {
    scanner.markUnparsed("a redirection without a target");
  }
  if (copiesDescriptor) return readCopyTarget(scanner, operator === ">&" && descriptor === 1);
  if (operator === "<<<") return { kind: "text", target: readHereString(scanner) };
  if (operator === "<<" || operator === "<<-") {
    const document = openHereDocument(scanner, operator === "<<-");
    pendingHereDocuments.push(document);
    return { kind: "text", target: document.body };
  }
  return { kind: operator === "<" ? "read" : operator === "<>" ? "readWrite" : "write", target: readWord(scanner) };
}

function toQuotedPart(part: WordPart): WordPart {
  return part.kind === "home" || part.kind === "opaque" ? part : { ...part, quoted: true };
}

function readHereString(scanner: Scanner): Word {
  const { span, parts } = markInnerTildesOpaque(readSingleWord(scanner));
  return { span, parts: parts.map(toQuotedPart) };
}

/** After `>&`, bash treats a word that is not a descriptor as a file name, and expands it a second time. */
function readCopyTarget(scanner: Scanner, mayBeFile: boolean): Target {
  const start = scanner.position;
  // The dash is a separate token: `>&-x` closes the output and passes `x` as an argument.
  if (scanner.consume("-")) {
    const parts: WordPart[] = [{ kind: "text", text: "-", quoted: false }];
    return { kind: "descriptor", target: { span: scanner.getSpanFrom(start), parts } };
  }
  const target = consumePlainWord(scanner, false) ?? readWord(scanner);
  const text = getLiteralText(target.parts);
  if (/^\d+-$/.test(scanner.getTextFrom(start)) || /^\d{1,9}$/.test(text ?? "")) return { kind: "descriptor", target };
  if (mayBeFile && PLAIN_FILE_NAME.test(text ?? "") && !/^\d+$|-$/.test(text ?? "")) return { kind: "write", target };
  const mayRunUnanalyzedCode = mayBeFile && /[$`(*?[]/.test(text ?? "$");
  const part = createOpaqueNode(
    target.span,
    "a computed descriptor",
    collectNestedCommands(target.parts),
    mayRunUnanalyzedCode,
  );
  return { kind: mayBeFile ? "write" : "read", target: { span: target.span, parts: [part] } };
}
