// Shell builtins that do not change shell state. The analyzer in src/shell handles those that do.
import type { Argument } from "../../effects/invocation.ts";
import { mayBeFlag, mayChangeWordCount } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { TEXT_ONLY } from "./common.ts";

const MAX_NUMBER_LENGTH = 100;
const FILE_TEST = /^-[abcdefghkprsuwxGLNOS]$/;
const FILE_COMPARISON = /^-(?:nt|ot|ef)$/;
const COMPARISON = /^(?:==?|!=|<|>|-(?:eq|ne|lt|le|gt|ge|nt|ot|ef))$/;
const CONNECTIVE = /^(?:[!()]|-[ao])$/;
/** zsh starts a conversion at a `%` that is written as a Unicode escape. */
const ESCAPED_PERCENT_SIGN = /\\(?:u0025|U00000025|[uU]0*25(?![\dA-Fa-f]))/;
/** Maps a `printf` format to the text that it prints after each argument. */
const TERMINATOR_BY_FORMAT = new Map([
  ["%s", ""],
  ["%s\\n", "\n"],
]);

function inspectEcho(call: ProgramCall): void {
  const appendsNewline = call.operands[0]?.text !== "-n";
  const words = call.operands.slice(appendsNewline ? 0 : 1);
  // Shells differ in how they handle backslashes and flags other than -n.
  if (/^-[neE]*$/.test(words[0]?.text ?? "") || words.some(({ kind, text }) => kind !== "known" || text.includes("\\")))
    return;
  call.output = { kind: "text", text: words.map(({ text }) => text).join(" ") + (appendsNewline ? "\n" : "") };
}

/** zsh evaluates a numeric argument of a builtin as arithmetic, in which a subscript can run a command. */
export function isPlainNumber(word: Argument): boolean {
  if (word.kind === "unknown") return word.isNumber === true;
  const isNumberText = (text: string) =>
    text.length <= MAX_NUMBER_LENGTH && /^\s*[-+]?(?:[\d.]*(?:(?<=\d)e[-+]?\d+)?|0x[\da-f]+)$|^'.?$/iu.test(text);
  return word.kind === "paths" ? word.paths.every(isNumberText) : isNumberText(word.text);
}

function checkNumber(call: ProgramCall, word: Argument): void {
  if (isPlainNumber(word)) return;
  if (word.kind === "known")
    call.addRisk(
      /\$\(|`/.test(word.text) ? "mayRunUnanalyzedCode" : "runsCode",
      "zsh evaluates its argument as arithmetic, which can run a command",
      word,
    );
  else call.reportUnknownArgument(word, "arithmetic that runs a command in zsh");
}

function checkNumericValues(call: ProgramCall, format: string, values: Argument[]): void {
  const conversions = format.replaceAll("%%", "").match(/%[^%A-Za-z]*[hjlLtz]*[A-Za-z]?/g) ?? [];
  // One item for each value that the format consumes: `*` takes a width or a precision.
  const isNumericByIndex = conversions.flatMap((conversion) => [
    ...Array.from(conversion.matchAll(/\*/g), () => true),
    !/[sbqc]$/.test(conversion),
  ]);
  const hasEscapedConversion = ESCAPED_PERCENT_SIGN.test(format);
  if (!isNumericByIndex.includes(true) && !hasEscapedConversion) return;
  const isOrderKnown =
    !hasEscapedConversion &&
    !conversions.join("").includes("$") &&
    !/\\%/.test(format) &&
    !values.some(mayChangeWordCount);
  for (const [index, value] of values.entries())
    if (!isOrderKnown || isNumericByIndex[index % isNumericByIndex.length]) checkNumber(call, value);
}

function inspectPrintf(call: ProgramCall): void {
  const [format, ...values] = call.operands.slice(call.operands[0]?.text === "--" ? 1 : 0);
  if (!format) return;
  // Both -v and %n assign to a variable, whose name may contain a subscript that runs a command.
  const assignsVariable =
    call.operands[0]?.text.startsWith("-v") || /%[^%A-Za-z]*[hjlLtz]*n/.test(format.text.replaceAll("%%", ""));
  if (assignsVariable) call.addRisk("runsCode", "it assigns to a variable, which can run a command", format);
  else if (format.kind !== "known" && (values.length > 0 || mayChangeWordCount(format))) {
    call.reportUnknownArgument(format, "a format that assigns to a variable");
  }
  checkNumericValues(call, format.text, values);
  const terminator = TERMINATOR_BY_FORMAT.get(format.text);
  if (terminator !== undefined && values.length > 0 && values.every(({ kind }) => kind === "known")) {
    call.output = { kind: "text", text: values.map(({ text }) => text + terminator).join("") };
  }
}

/** Parses one test expression starting at `words[index]`, and returns its word count. */
function parseTestExpression(call: ProgramCall, words: Argument[], index: number): number {
  const [first, second, third] = words.slice(index, index + 3);
  if (!first || !second) return 1;
  if (third && COMPARISON.test(second.text)) {
    if (FILE_COMPARISON.test(second.text))
      call.files.push({ access: "probe", path: first }, { access: "probe", path: third });
    return 3;
  }
  if (mayBeFlag(first) && !CONNECTIVE.test(second.text)) call.reportUnknownArgument(first, "the operator -v");
  if (first.text === "-v" || first.text === "-R")
    call.addRisk("runsCode", `${first.text} can run a command in a subscript`, first);
  const isConnective = CONNECTIVE.test(first.text) && !(first.text === "-a" && index === 0);
  if (isConnective || !/^-\w$/.test(first.text)) return 1;
  if (FILE_TEST.test(first.text)) call.files.push({ access: "probe", path: second });
  return 2;
}

function inspectTest(call: ProgramCall): void {
  const words = call.name === "[" && call.operands.at(-1)?.text === "]" ? call.operands.slice(0, -1) : call.operands;
  const possibleFlag = words.find(mayBeFlag);
  if (possibleFlag && words.some(mayChangeWordCount)) call.reportUnknownArgument(possibleFlag, "the operator -v");
  for (const [index, word] of words.entries()) {
    const isComparison = /^[!=]?=$/.test(word.text);
    if (words[index - 1]?.text === "-t" && !isComparison && !CONNECTIVE.test(word.text)) checkNumber(call, word);
  }
  for (let index = 0; index < words.length;) index += parseTestExpression(call, words, index);
}

export const BUILTINS: ProgramEntry[] = [
  {
    names: "echo",
    ...TEXT_ONLY,
    inspect: inspectEcho,
    examples: { approved: ["echo ----- /etc/passwd", "echo $x *"], asks: ["./echo x"] },
  },
  {
    names: "printf",
    ...TEXT_ONLY,
    inspect: inspectPrintf,
    note: "Not with `-v` or `%n`, or a numeric format whose value is not a number.",
    examples: {
      approved: [`printf '%s\\n' "$x"`, "printf -- '---\\n'", "printf '100%%n'", "printf '%s %5d' a 42"],
      asks: ["printf -v x y", "printf %n PATH", 'printf %d "$x"', 'printf "$x" PATH'],
    },
  },
  {
    names: "test [",
    ...TEXT_ONLY,
    inspect: inspectTest,
    note: "Not with `-v`, or an unknown word that could become it.",
    examples: {
      approved: ["test -f a.txt", '[ "$CI" = true ]', '[ -n "$x" ]', '[ ! -d src -a "$a" != "$b" ]'],
      asks: ["test -v x", 'test "$a" "$b"', "test $x", "test ! -v x", "test -t x"],
    },
  },
  {
    names: "true false :",
    ...TEXT_ONLY,
    examples: { approved: ["true", ': "$x"'], asks: ["./true"] },
  },
  {
    names: "pwd",
    category: "readOnly",
    flags: { harmless: "-L -P" },
    inspect(call) {
      // Unlike the builtin, /bin/pwd resolves symlinks.
      call.output = { kind: call.hasFlag("-P") || call.words[0]?.text !== "pwd" ? "word" : "workingDirectory" };
    },
    examples: { approved: ["pwd", "pwd -P"], asks: ["pwd --unheard-of"] },
  },
  {
    names: "type which whereis whence where",
    category: "readOnly",
    flags: { harmless: "-a|--all -t -p -P -f -s -b -m -v" },
    operands: "text...",
    examples: { approved: ["which -a node git", "type -t ls"], asks: ["whereis -B /etc -f x"] },
  },
  {
    names: "jobs",
    category: "readOnly",
    flags: { harmless: "-l -n -p -r -s", command: "-x=" },
    operands: "text...",
    inspect(call) {
      if (call.hasFlag("-x")) call.requireRule("it runs another command", "exact");
    },
    examples: { approved: ["jobs -l"], asks: ["jobs -x touch marker"] },
  },
];
