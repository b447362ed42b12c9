// Removes from a command the text that it writes to a file. It uses patterns, because the text may be invalid shell.

const ELLIPSIS = "…";
const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"`;
const SUBSTITUTION = String.raw`\$\([^()]*\)|\x60[^\x60]*\x60`;
/** A digit before `>` is part of the redirection. */
const WORD_PART = String.raw`${QUOTED}|${SUBSTITUTION}|\\[^]|(?!(?<=\s)\d>)[^\s'"\\|&;<>()]`;
/** A quote left unterminated by truncation extends to the end of the text. */
const UNTERMINATED_QUOTE = String.raw`(?:['"][^]{200,}$)?`;
const FILE_REDIRECTION = String.raw`(?<![2-9>])>{1,2}\|?(?![>&]| ?/dev/(?:null|std|tty))`;

const HERE_STRING_PATTERN = new RegExp(String.raw`(<<<[ \t]*)((?:${WORD_PART})*${UNTERMINATED_QUOTE})`, "g");
const LEADING_REDIRECTION = String.raw`[ \t]+>{1,2}[ \t]*(?:${WORD_PART})+`;
const PRINT_COMMAND_PATTERN = new RegExp(
  String.raw`(\b(?:echo|printf)(${LEADING_REDIRECTION})?[ \t]+)((?:[ \t]*(?:${WORD_PART}))*${UNTERMINATED_QUOTE})`,
  "g",
);
/**
 * Matches what follows the arguments: a file redirection (direct, or after a pipeline or group), or a pipe to tee,
 * sponge or dd.
 */
const OUTPUT_TO_FILE_PATTERN = new RegExp(
  String.raw`[^\n;&]{0,300}?(?:&?${FILE_REDIRECTION}|\|[^\n;&|]{0,30}?\b(?:tee|sponge|dd)\b)|[^]{0,1000}?(?:[;\n]\s{0,16}(?:\}|done)|\)) ?${FILE_REDIRECTION}`,
  "y",
);
const COMMAND_SUBSTITUTION_PATTERN = new RegExp(String.raw`'[^']*'|\\[^]|(${SUBSTITUTION})`, "g");

/** If `isTruncated`, arguments at the end of `text` are also removed, because a redirection may have followed them. */
export function stripWrittenText(text: string, { isTruncated }: { isTruncated: boolean }): string {
  if (!/echo|printf|<<</.test(text)) return text;
  return text
    .replace(HERE_STRING_PATTERN, (_, prefix: string, word: string) => prefix + elideWords(word))
    .replace(
      PRINT_COMMAND_PATTERN,
      (match: string, prefix: string, redirection: unknown, words: string, offset: number, source: string) => {
        OUTPUT_TO_FILE_PATTERN.lastIndex = offset + match.length;
        const isWritten =
          redirection ||
          (isTruncated && offset + match.length >= source.length - 1) ||
          OUTPUT_TO_FILE_PATTERN.test(source);
        return isWritten ? prefix + elideWords(words) : match;
      },
    );
}

/** Replaces `words` with `…`, but keeps their command substitutions so that executed commands are logged. */
function elideWords(words: string): string {
  const commands = Array.from(words.matchAll(COMMAND_SUBSTITUTION_PATTERN), ([, command]) => command ?? "");
  return words === "" ? "" : ELLIPSIS + commands.join("");
}
