// Patterns whose only wildcard matches any text, used for commands, tool names and subjects.

/** Marks a wildcard in parsed text, where `*` is literal. The parser rejects rules that contain this character. */
export const WILDCARD = "\u0001";

export interface TextPattern {
  /** The literal substrings between wildcards. */
  pieces: readonly string[];
  /** A space and any further text may follow. */
  allowsTrailingWords: boolean;
}

/** Replaces each `*` with `WILDCARD`, and each `\*` with a literal `*`. */
export function markWildcards(text: string): string {
  return text.includes("*") ? text.replace(/\\\*|\*+/g, (stars) => (stars === "\\*" ? "*" : WILDCARD)) : text;
}

/** Splits a trailing ` *` or `:*` from marked text. After a space the colon is literal, as in `git push * :*`. */
export function splitTrailingWildcard(markedText: string): { body: string; allowsTrailingWords: boolean } {
  const allowsTrailingWords =
    markedText.endsWith(` ${WILDCARD}`) || (markedText.endsWith(`:${WILDCARD}`) && markedText.at(-3) !== " ");
  return { body: allowsTrailingWords ? markedText.slice(0, -2) : markedText, allowsTrailingWords };
}

export function createTextPattern(markedText: string, allowsTrailingWords = false): TextPattern {
  return { pieces: markedText.includes(WILDCARD) ? markedText.split(WILDCARD) : [markedText], allowsTrailingWords };
}

export function isExact({ pieces, allowsTrailingWords }: TextPattern): boolean {
  return pieces.length === 1 && !allowsTrailingWords;
}

export function getLiteralLength({ pieces }: TextPattern): number {
  return pieces.reduce((length, piece) => length + piece.length, 0);
}

/** Matches each piece at its leftmost occurrence, which never requires backtracking. */
export function matchesText({ pieces, allowsTrailingWords }: TextPattern, text: string): boolean {
  const first = pieces[0] ?? "";
  if (!text.startsWith(first)) return false;
  let position = first.length;
  if (pieces.length === 1) return text.length === position || (allowsTrailingWords && text[position] === " ");
  for (let index = 1; index < pieces.length - 1; index++) {
    const piece = pieces[index] ?? "";
    const matchIndex = text.indexOf(piece, position);
    if (matchIndex < 0) return false;
    position = matchIndex + piece.length;
  }
  const last = pieces.at(-1) ?? "";
  return (
    (text.length - last.length >= position && text.endsWith(last)) ||
    (allowsTrailingWords && text.includes(`${last} `, position))
  );
}
