import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";

/** Creates an argument whose value is `text`. It takes its span from `source`, the word that it was derived from. */
export function createKnownArgument(text: string, source?: Argument): Argument {
  return { kind: "known", text, span: source?.span };
}

/** Creates a single argument whose value is only known at run time and cannot be a flag. */
export function createUnknownArgument(source?: Argument, text = UNKNOWN_TEXT): Argument {
  return { kind: "unknown", text, mayBeFlag: false, maySplit: false, span: source?.span };
}

export const CWD_ARGUMENT = createKnownArgument(".");

/** Returns `word` without its first `offset` characters, which must be known text. */
export function getArgumentSuffix(word: Argument, offset: number): Argument {
  const text = word.text.slice(offset);
  return word.kind === "known" ? createKnownArgument(text, word) : createUnknownArgument(word, text);
}

/** Returns the part of `word` after `prefixPattern`, or `undefined` if its known prefix does not match. */
export function stripArgumentPrefix(word: Argument, prefixPattern: RegExp): Argument | undefined {
  const match = prefixPattern.exec(getKnownPrefix(word));
  return match ? getArgumentSuffix(word, match[0].length) : undefined;
}

/** Returns the statically known text at the start of `word`. */
export function getKnownPrefix(word: Argument): string {
  if (word.kind === "known") return word.text;
  return word.kind === "unknown" ? word.text.slice(0, Math.max(0, word.text.indexOf(UNKNOWN_TEXT))) : "";
}

/**
 * Whether `pattern` matches the text of `word`, or any path that `word` expands to: a file name can look like a flag.
 */
export function mayArgumentMatch(word: Argument, pattern: RegExp): boolean {
  return word.kind === "paths" ? word.paths.some((path) => pattern.test(path)) : pattern.test(word.text);
}

/** Returns `directory/.`, which as a copy source means the directory's entries instead of the directory itself. */
export function toDirectoryContents(directory: Argument): Argument {
  return directory.kind === "known"
    ? createKnownArgument(`${directory.text.replace(/\/$/, "")}/.`, directory)
    : createUnknownArgument(directory);
}

/** Joins a relative `path` to `directory`. The result is unknown unless both are known. */
export function joinArgumentPath(directory: Argument | undefined, path: Argument): Argument {
  if (!directory || directory === CWD_ARGUMENT || path.text.startsWith("/")) return path;
  return directory.kind === "known" && path.kind === "known"
    ? createKnownArgument(`${directory.text}/${path.text}`, path)
    : createUnknownArgument(path);
}

export function mayBeFlag(word: Argument): boolean {
  return word.kind === "unknown" && (word.mayBeFlag || word.maySplit);
}

/** Whether `word` may expand to zero words or to more than one. */
export function mayChangeWordCount(word: Argument): boolean {
  return word.kind === "unknown" ? word.maySplit : word.kind === "paths" && word.count !== "one";
}

export function mayExpandToNothing(word: Argument): boolean {
  return word.kind === "unknown" ? word.maySplit : word.kind === "paths" && word.count === "any";
}

export function splitOnWhitespace(text: string | undefined): string[] {
  return text?.match(/\S+/g) ?? [];
}

/** Truncates `text` to 60 characters for a message, and prints unknown parts as an ellipsis. */
export function formatExcerpt(text: string): string {
  return (text.length > 60 ? `${text.slice(0, 60)}…` : text).replaceAll(UNKNOWN_TEXT, "…");
}

/** Joins `words` with spaces, as `ssh` and `watch` do before passing them to a shell. */
export function joinArguments(words: Argument[]): Argument {
  const text = words.map((word) => (word.kind === "paths" ? UNKNOWN_TEXT : word.text)).join(" ");
  return words.every((word) => word.kind === "known")
    ? createKnownArgument(text, words[0])
    : createUnknownArgument(words[0], text);
}

/** Returns the value of `word` if it is known and consists only of digits. */
export function parseIntegerArgument(word: Argument | undefined): number | undefined {
  return word?.kind === "known" && /^\d+$/.test(word.text) ? Number(word.text) : undefined;
}
