// Parses the specifier of a Bash rule.
import { splitShellText } from "../shell/syntax/split.ts";
import { createTextPattern, markWildcards, splitTrailingWildcard, type TextPattern, WILDCARD } from "./text-pattern.ts";

export interface CommandPattern extends TextPattern {
  /** The original specifier, with each wildcard replaced by WILDCARD. */
  sourceText: string;
  /** The unquoted words, with wildcards marked, excluding a trailing ` *` or `:*`. */
  words: readonly string[];
  /** The pattern has an operator such as `|`, `&&` or `>`, so it matches a command line, not a single command. */
  isCompound: boolean;
}

const PLAIN_WORDS = /^[^\t\n'"\\|&;<>]*$/;

export function parseCommandPattern(specifier: string): CommandPattern {
  return parseMarkedPattern(markWildcards(specifier));
}

/** `sourceText` is a specifier whose wildcards are already marked. */
export function parseMarkedPattern(sourceText: string): CommandPattern {
  const { body, allowsTrailingWords } = splitTrailingWildcard(sourceText);
  const tokens = PLAIN_WORDS.test(body) ? undefined : splitShellText(body);
  const words = tokens ? tokens.map(({ text }) => text) : body.split(" ").filter(Boolean);
  // Agents save `python -c ":*` to mean any script, so drop the empty word produced by the unclosed quote.
  if (allowsTrailingWords && words.at(-1) === "" && /\s["']$/.test(body)) words.pop();
  const { pieces } = createTextPattern(words.join(" "));
  // The `;` that terminates find's `-exec` is an argument, not an operator, even without a backslash.
  const isFindExecTerminator = (text: string): boolean => text === ";" && words[0] === "find" && words.includes("{}");
  const isCompound =
    tokens?.some(
      ({ text, isOperator, hasNestedOperator }) => hasNestedOperator || (isOperator && !isFindExecTerminator(text)),
    ) ?? false;
  return { pieces, allowsTrailingWords, sourceText, words, isCompound };
}

const HOME_PREFIX = /^(?:~|"?\$(?:HOME|\{HOME\})"?)(?:[/ ]|$)/;

/** Expands a leading unquoted `~` or `$HOME` in each word, as the shell would. Returns undefined if there is none. */
export function expandHomePrefix(command: CommandPattern, getHome: () => string): CommandPattern | undefined {
  if (command.isCompound || !/~|HOME/.test(command.sourceText)) return undefined;
  const { body } = splitTrailingWildcard(command.sourceText);
  const startsWithHome = splitShellText(body).map(({ start }) => HOME_PREFIX.test(body.slice(start)));
  if (!startsWithHome.includes(true)) return undefined;
  const words = command.words.map((word, index) => (startsWithHome[index] ? word.replace(/^[^/]+/, getHome) : word));
  return { ...command, words, pieces: createTextPattern(words.join(" ")).pieces };
}

/** Whether the pattern matches any suffix, as in `git *` and `git*`. */
export function endsInWildcard(command: CommandPattern): boolean {
  return command.sourceText.endsWith(WILDCARD);
}

/** Returns the basename of the first word, unless that word contains a wildcard or `=`. */
export function getPatternProgram({ words: [first = ""] }: CommandPattern): string | undefined {
  return first.includes(WILDCARD) || first.includes("=") ? undefined : first.slice(first.lastIndexOf("/") + 1);
}

const isBlank = (character: string | undefined): boolean =>
  character === " " || character === "\t" || character === "\n";

/** Removes insignificant whitespace from `line`. */
export function normalizeCommandLine(line: string): string {
  let start = 0;
  let end = line.length;
  while (isBlank(line[start])) start++;
  while (end > start && isBlank(line[end - 1]) && line[end - 2] !== "\\") end--;
  const trimmed = line.slice(start, end);
  return trimmed.includes("  ") && !/['"\\\n$`]/.test(trimmed) ? trimmed.replace(/ {2,}/g, " ") : trimmed;
}

/**
 * Returns the exact command line that an allow rule approves, if any. Inner stars in a compound rule are literal,
 * because agents save `ls *.ts | wc -l` unescaped.
 */
export function getExactCommandLine(command: CommandPattern): string | undefined {
  if (!command.sourceText.includes(WILDCARD)) return normalizeCommandLine(command.sourceText);
  return command.isCompound && !endsInWildcard(command)
    ? normalizeCommandLine(command.sourceText.replaceAll(WILDCARD, "*"))
    : undefined;
}
