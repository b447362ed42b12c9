// Finds and masks credentials of every kind: by name, by format, by entropy, and by their position in a command.
// Commands are matched with patterns instead of the parser, because the text may be a rule, a message or invalid shell.
import { findHighEntropyRanges } from "../text/entropy.ts";
import { findAllMatches } from "../text/matches.ts";
import { findSecretRanges, isLiteralValue, SECRET_MASK, type TextRange } from "../text/secrets.ts";
import { BoundedCache } from "../util/bounded-cache.ts";
import { CREDENTIAL_SYNTAXES, type CredentialSyntax } from "./table/credentials.ts";

const MAX_SCANNED_WORDS = 20_000;
const NESTED_QUOTE = String.raw`'\''`;

const QUOTED = String.raw`\\"[^"\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`;
/** Where a quote opens a string. Elsewhere it may close one around the whole command: `ssh host "zip -P value"`. */
const QUOTE_START = String.raw`(?<=[\s=:%,/'"]|\s-\w{1,2})`;
const NEXT_WORD = new RegExp(
  String.raw`(?:[ \t]|\\\n)+(?!\d?[<>])((?:${QUOTE_START}(?:${QUOTED})|\$\([^()]*\)|\\[^"\n]|[^\s"'\\\x60&;|()<>])+)`,
  "dy",
);

const SYNTAXES = CREDENTIAL_SYNTAXES.map((syntax) => {
  const [program = "", ...subcommands] = syntax.command.split(" ");
  const compileWord = (source: string) => new RegExp(`^(?:${source})$`);
  return { syntax, source: program, program: compileWord(program), subcommands: subcommands.map(compileWord) };
});
const PROGRAM_NAME = new RegExp(
  String.raw`(?<![\w.-])(${[...new Set(SYNTAXES.map(({ source }) => source))].join("|")})(?:\.exe)?(?=[ \t])`,
  "g",
);

interface Word {
  text: string;
  start: number;
}

function readWords(text: string, offset: number): Word[] {
  const words: Word[] = [];
  NEXT_WORD.lastIndex = offset;
  for (let match = NEXT_WORD.exec(text); match; match = NEXT_WORD.exec(text))
    words.push({ text: match[1] ?? "", start: match.indices?.[1]?.[0] ?? 0 });
  return words;
}

function sliceWord({ text, start }: Word, from: number, to?: number): Word {
  return { text: text.slice(from, to), start: start + from };
}

function stripQuotes(word: Word): Word {
  const quoteLength = /^(\\?["']).*\1$/s.exec(word.text)?.[1]?.length;
  return quoteLength ? sliceWord(word, quoteLength, -quoteLength) : word;
}

/** Returns the value of `flag` if `word` has it attached: `-pVALUE`, `/p:VALUE`, `--flag=VALUE`. */
function getAttachedValue(word: Word, flag: string, needsEquals: boolean): Word[] {
  const prefix = needsEquals || word.text[flag.length] === "=" ? `${flag}=` : flag;
  const unquotedWord = stripQuotes(word);
  return unquotedWord.text.startsWith(prefix) ? [sliceWord(unquotedWord, prefix.length)] : [];
}

function getFlagValues(words: readonly Word[], { flags, attachedFlags, pairFlag }: CredentialSyntax): Word[] {
  return words.flatMap((word, index) => [
    ...(word.text === pairFlag ? words.slice(index + 2, index + 3) : []),
    ...(pairFlag && word.text.startsWith(`${pairFlag}=`) ? words.slice(index + 1, index + 2) : []),
    ...(attachedFlags?.split(" ") ?? []).flatMap((flag) => getAttachedValue(word, flag, false)),
    ...(flags?.split(" ") ?? []).flatMap((flag) => {
      const isShort = /^-\w$/.test(flag);
      const endsBundle = isShort && /^-[a-zA-Z]{2,3}$/.test(word.text) && word.text.endsWith(flag.slice(1));
      if (word.text === flag || endsBundle) return words.slice(index + 1, index + 2);
      // `-keyout` is another option, not `-k` with a value.
      return getAttachedValue(word, flag, !isShort || /^-[a-z_-]+$/.test(word.text));
    }),
  ]);
}

function findCredentialWords(words: readonly Word[], syntax: CredentialSyntax, subcommands: readonly RegExp[]): Word[] {
  let end = 0;
  for (const subcommand of subcommands) {
    end = words.findIndex(({ text }, index) => index >= end && subcommand.test(text)) + 1;
    if (end === 0) return [];
  }
  const isNotFlag = ({ text }: Word) => !text.startsWith("-");
  const operands = words.slice(end).filter(isNotFlag);
  const values = [...getFlagValues(words, syntax), ...operands.slice(syntax.firstOperand ?? Infinity)];
  return values
    .filter(isNotFlag)
    .map(stripQuotes)
    .flatMap((word) => {
      if (!syntax.part) return word;
      const range = syntax.part.exec(word.text)?.indices?.[1];
      return range ? stripQuotes(sliceWord(word, ...range)) : [];
    });
}

function findCredentialArguments(text: string): TextRange[] {
  const ranges: TextRange[] = [];
  const wordEndsByProgram = new Map<string, Set<number>>();
  let wordCount = 0;
  for (const { 0: match, 1: name = "", index } of findAllMatches(text, PROGRAM_NAME)) {
    // Skip an occurrence of `name` among the words already scanned for `name`, to keep the time linear.
    if (wordEndsByProgram.get(name)?.has(index + match.length)) continue;
    const words = readWords(text, index + match.length);
    // Above the word limit, all remaining text is masked.
    if ((wordCount += words.length) > MAX_SCANNED_WORDS) return [...ranges, [index, text.length]];
    wordEndsByProgram.set(name, new Set(words.map((word) => word.start + word.text.length)));
    for (const { syntax, program, subcommands } of SYNTAXES) {
      if (!program.test(name)) continue;
      for (const { text: value, start } of findCredentialWords(words, syntax, subcommands))
        if (isLiteralValue(value)) ranges.push([start, start + value.length]);
    }
  }
  return ranges;
}

const findRangesByContext = (text: string) => [...findSecretRanges(text), ...findCredentialArguments(text)];

/** Scans `text` with each `'\''` read as one quote, because rules escape quotes in that form. */
function findRangesInNestedQuotes(text: string): TextRange[] {
  const parts = text.split(NESTED_QUOTE);
  if (parts.length === 1) return [];
  const originalOffsets: number[] = [];
  let offset = 0;
  for (const part of parts) {
    for (let index = 0; index <= part.length; index++) originalOffsets.push(offset + index);
    offset += part.length + NESTED_QUOTE.length;
  }
  const toOriginalOffset = (index: number) => originalOffsets[index] ?? text.length;
  return findRangesByContext(parts.join("'")).map(([start, end]) => [toOriginalOffset(start), toOriginalOffset(end)]);
}

/** The same directories, rules and reasons occur in every audit log line, and a command is scanned more than once. */
const rangeCache = new BoundedCache<string, readonly TextRange[]>(1000);

/** Returns sorted ranges that do not overlap. */
function scanForSecrets(text: string): TextRange[] {
  const ranges = [...findRangesByContext(text), ...findRangesInNestedQuotes(text)];
  const isCovered = new Uint8Array(ranges.length > 0 ? text.length : 0);
  for (const range of ranges) isCovered.fill(1, ...range);
  // A range that is known from its context is more precise: `-p` is not part of the value in `-pVALUE`.
  const uncoveredRanges = findHighEntropyRanges(text).filter(([, end]) => !isCovered[end - 1]);
  const mergedRanges: TextRange[] = [];
  for (const [start, end] of [...ranges, ...uncoveredRanges].sort(([a], [b]) => a - b)) {
    const previous = mergedRanges.at(-1);
    if (previous && start < previous[1]) previous[1] = Math.max(previous[1], end);
    else mergedRanges.push([start, end]);
  }
  return mergedRanges;
}

const findSecrets = (text: string) => rangeCache.getOrCompute(text, scanForSecrets);

export function containsSecret(text: string): boolean {
  return findSecrets(text).length > 0;
}

export function extractSecrets(text: string): string[] {
  return findSecrets(text).map((range) => text.slice(...range));
}

/** Replaces each credential in `text` with `***`. */
export function maskSecrets(text: string): string {
  let masked = "";
  let position = 0;
  for (const [start, end] of findSecrets(text)) {
    masked += text.slice(position, start) + SECRET_MASK;
    position = end;
  }
  return masked + text.slice(position);
}
