// Shell-style wildcards. The generated regular expressions have no quantifiers, so a match is O(pattern length * name
// length).

const POSIX_CLASSES = new Map([
  ["alnum", "\\p{L}\\p{Nd}"],
  ["alpha", "\\p{L}"],
  ["ascii", "\\0-\\x7f"],
  ["blank", " \\t"],
  ["cntrl", "\\p{Cc}"],
  ["digit", "0-9"],
  ["graph", "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}"],
  ["lower", "\\p{Ll}"],
  ["print", "\\P{Cc}"],
  ["punct", "\\p{P}\\p{S}"],
  ["space", "\\s"],
  ["upper", "\\p{Lu}"],
  ["word", "\\p{L}\\p{Nd}_"],
  ["xdigit", "0-9A-Fa-f"],
]);

/** One member of a bracket expression: `[:alpha:]`, `[=a=]` or `[.a.]`, or a character with an optional range end. */
const BRACKET_MEMBER = /\[:(\w{0,16}):\]|\[[=.](.)[=.]\]|\\?(.)(?:-(\\.|[^\]]))?/suy;

const getCodePoint = (character: string): number => character.codePointAt(0) ?? 0;
const toRegexLiteral = (character: string): string => `\\u{${getCodePoint(character).toString(16)}}`;

function toMemberRegexSource([, className, symbol, first = "", rangeEnd]: RegExpExecArray): string {
  if (className !== undefined) return POSIX_CLASSES.get(className) ?? "";
  if (rangeEnd === undefined) return toRegexLiteral(symbol ?? first);
  const last = rangeEnd.replace(/^\\(?=.)/su, "");
  return getCodePoint(first) <= getCodePoint(last) ? `${toRegexLiteral(first)}-${toRegexLiteral(last)}` : "";
}

/** The bracket expression that opens at `start`, as a regular expression; undefined if it never closes. */
function readBrackets(pattern: string, start: number): { source: string; end: number } | undefined {
  const isNegated = pattern[start + 1] === "!" || pattern[start + 1] === "^";
  let source = isNegated ? "[^" : "[";
  BRACKET_MEMBER.lastIndex = start + (isNegated ? 2 : 1);
  for (let member = BRACKET_MEMBER.exec(pattern); member; member = BRACKET_MEMBER.exec(pattern)) {
    source += toMemberRegexSource(member);
    if (pattern[BRACKET_MEMBER.lastIndex] === "]") return { source: `${source}]`, end: BRACKET_MEMBER.lastIndex + 1 };
  }
  return undefined;
}

/** Splits `pattern` at its stars, and returns each segment as a fixed-length regular expression source. */
function splitPatternSegments(pattern: string): string[] {
  const segments: string[] = [];
  const token = /\*+|\\?./suy;
  let segment = "";
  // Limits retries after unclosed brackets, since scanning from every later bracket would be quadratic.
  let unclosedCount = 0;
  for (let match = token.exec(pattern); match; match = token.exec(pattern)) {
    const [text] = match;
    const brackets = text === "[" && unclosedCount < 8 ? readBrackets(pattern, match.index) : undefined;
    if (brackets) {
      segment += brackets.source;
      token.lastIndex = brackets.end;
    } else if (text.startsWith("*")) {
      segments.push(segment);
      segment = "";
    } else {
      if (text === "[") unclosedCount++;
      segment += text === "?" ? "." : toRegexLiteral(text.replace(/^\\(?=.)/su, ""));
    }
  }
  return [...segments, segment];
}

const MAX_PATTERN_LENGTH = 4096;

/**
 * Creates a matcher for one path segment of a glob. `*` matches any character: the caller handles `/` and leading dots.
 * Throws if `pattern` is too long, since neither result would be safe for every caller.
 */
export function createWildcardMatcher(
  pattern: string,
  options: { ignoreCase?: boolean } = {},
): (name: string) => boolean {
  if (pattern.length > MAX_PATTERN_LENGTH)
    throw new RangeError(`A glob is longer than ${MAX_PATTERN_LENGTH} characters`);
  const flags = options.ignoreCase ? "sui" : "su";
  const segments = splitPatternSegments(pattern).map(
    (segment, index, all) =>
      new RegExp(index === all.length - 1 ? `${segment}$` : segment, flags + (index === 0 ? "y" : "g")),
  );
  return (name) => {
    // Each segment takes its leftmost match, so no backtracking is needed.
    let position = 0;
    for (const segment of segments) {
      segment.lastIndex = position;
      if (!segment.test(name)) return false;
      position = segment.lastIndex;
    }
    return true;
  };
}

const toByteString = (text: string): string => Buffer.from(text).toString("latin1");

/**
 * Like `createWildcardMatcher`, but the matcher returns undefined if the result depends on the locale: in the C locale
 * `??` matches `é`.
 */
export function createLocaleIndependentMatcher(
  pattern: string,
  ignoreCase = false,
): (name: string) => boolean | undefined {
  const matches = createWildcardMatcher(pattern, { ignoreCase });
  if (!/[?[]/.test(pattern)) return matches;
  let matchesBytes: typeof matches | undefined;
  return (name) => {
    const isMatch = matches(name);
    if (Buffer.byteLength(name) === name.length) return isMatch;
    matchesBytes ??= createWildcardMatcher(toByteString(pattern), { ignoreCase });
    return isMatch === matchesBytes(toByteString(name)) ? isMatch : undefined;
  };
}

/** A pattern that matches only `text`. */
export function escapeWildcards(text: string): string {
  return text.replace(/[\\*?[\]]/g, "\\$&");
}
