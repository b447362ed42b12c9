import { type FullListing, type RevisionQuery, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { mapFullListingPatterns } from "./full-listings.ts";

/**
 * What is known about a command's output. No shape contains a wildcard or starts with a dash, and each may be empty.
 * `paddedNumber` may have leading blanks, and `words` may contain several words.
 */
export type OutputShape = "number" | "paddedNumber" | "word" | "words";

/** The abstract value of a variable or an expansion. */
export type Value = {
  /** The value is a loop variable or captured output: unquoted, it may split or glob into any words. */
  isFromOutputOrLoop?: boolean | undefined;
  /** If set, the value may be expanded without quotes. */
  shape?: OutputShape | undefined;
  /** `texts` lists a toolchain's possible paths. The last item is the text that results if the query prints nothing. */
  isToolchainPath?: boolean | undefined;
  /** The value starts with `$TMPDIR` or the output of `mktemp`. */
  isTemporaryPath?: boolean | undefined;
  /** The value has no wildcard, although it may split into any words. */
  hasNoWildcards?: boolean | undefined;
  /** The git query that printed the value. */
  revisionQuery?: RevisionQuery | undefined;
  /** The name of the secret variable that the value derives from. */
  secret?: string | undefined;
  /** The directories whose entries the value lists without a filter. */
  fullListings?: readonly FullListing[] | undefined;
  /**
   * The value is a loop variable over `fullListings`. If the condition depth exceeds the loop's `conditionDepth`, only
   * a subset of entries is passed to the command.
   */
  iteratedListings?: { fullListings: readonly FullListing[]; conditionDepth: number } | undefined;
} & (
  | { kind: "known"; text: string }
  /** If `isMultiple` is set, the value is any number of `texts`, one per line. */
  | { kind: "oneOf"; texts: readonly string[]; isMultiple?: boolean }
  /** `text` retains the known parts. If `isPlainWord` is set, the value is one word that cannot start with a dash. */
  | { kind: "unknown"; text: string; isPlainWord?: boolean | undefined }
);

export const UNKNOWN_VALUE: Value = { kind: "unknown", text: UNKNOWN_TEXT };
export const CAPTURED_VALUE: Value = { ...UNKNOWN_VALUE, isFromOutputOrLoop: true };
export const PLAIN_WORD_VALUE: Value = { ...UNKNOWN_VALUE, isPlainWord: true };
export const NUMBER_VALUE: Value = { ...PLAIN_WORD_VALUE, shape: "number" };
export const WILDCARD_FREE_VALUE: Value = { ...UNKNOWN_VALUE, hasNoWildcards: true };
export const EMPTY_VALUE: Value = createKnownValue("");

const MAX_ALTERNATIVES = 16;

export function createKnownValue(text: string): Value {
  return { kind: "known", text };
}

export function getValueText(value: Value): string {
  return value.kind === "oneOf" ? UNKNOWN_TEXT : value.text;
}

export function getAlternatives(value: Value): readonly string[] | undefined {
  if (value.kind === "unknown") return undefined;
  return value.kind === "known" ? [value.text] : value.texts;
}

function hasMultipleItems(value: Value): boolean {
  return value.kind === "oneOf" && value.isMultiple === true;
}

/**
 * Returns a value that covers both arguments. Returns `first` itself if it already covers `second`, which is how loop
 * analysis detects a fixed point.
 */
export function joinValues(first: Value, second: Value): Value {
  if (first === second) return first;
  const secret = first.secret ?? second.secret;
  const isFromOutputOrLoop = first.isFromOutputOrLoop || second.isFromOutputOrLoop;
  const hasSameFlags = secret === first.secret && !isFromOutputOrLoop === !first.isFromOutputOrLoop;
  const [firstTexts, secondTexts] = [getAlternatives(first), getAlternatives(second)];
  if (firstTexts && secondTexts) {
    const texts = [...new Set([...firstTexts, ...secondTexts])];
    const isMultiple = hasMultipleItems(first) || hasMultipleItems(second);
    const isSameKind = first.isToolchainPath === second.isToolchainPath;
    if (isSameKind && texts.length === new Set(firstTexts).size && isMultiple === hasMultipleItems(first))
      return hasSameFlags ? first : { ...first, isFromOutputOrLoop, secret };
    if (!first.isToolchainPath && !second.isToolchainPath && texts.length <= MAX_ALTERNATIVES)
      return { kind: "oneOf", texts, isMultiple, isFromOutputOrLoop, secret };
  }
  const isWidest =
    first.kind === "unknown" && first.text === UNKNOWN_TEXT && !first.isPlainWord && first.isFromOutputOrLoop;
  return isWidest && !first.isTemporaryPath && !first.hasNoWildcards && secret === first.secret
    ? first
    : { ...CAPTURED_VALUE, secret };
}

/** Concatenates `values` into one word, without field splitting. */
export function concatenateValues(values: readonly Value[]): Value {
  const [firstValue] = values;
  if (firstValue && values.length === 1) return firstValue;
  const secret = values.find((value) => value.secret)?.secret;
  const isFromOutputOrLoop = values.some((value) => value.isFromOutputOrLoop);
  const [unresolved, ...otherUnresolved] = values.filter((value) => value.kind !== "known");
  const buildText = (choice?: string) =>
    values.map((value) => (value === unresolved && choice !== undefined ? choice : getValueText(value))).join("");
  if (!unresolved) return { kind: "known", text: buildText(), isFromOutputOrLoop, secret };
  const iteratedListings =
    unresolved.iteratedListings && otherUnresolved.length === 0
      ? {
          ...unresolved.iteratedListings,
          fullListings: mapFullListingPatterns(unresolved.iteratedListings.fullListings, buildText),
        }
      : undefined;
  if (unresolved.kind === "oneOf" && !unresolved.isMultiple && otherUnresolved.length === 0) {
    return {
      kind: "oneOf",
      texts: unresolved.texts.map((choice) => buildText(choice)),
      isFromOutputOrLoop,
      secret,
      iteratedListings,
      ...(unresolved.isToolchainPath && {
        isToolchainPath: true,
        shape: isSingleWordText(buildText("/")) ? unresolved.shape : undefined,
      }),
    };
  }
  return {
    kind: "unknown",
    text: buildText(),
    isFromOutputOrLoop: isFromOutputOrLoop || unresolved.kind === "oneOf",
    isTemporaryPath: values.find((value) => getValueText(value) !== "")?.isTemporaryPath,
    secret,
    iteratedListings,
  };
}

/** Whether `text` is unchanged by field splitting and globbing. */
export function isSingleWordText(text: string): boolean {
  return /^[^\s*?[]+$/.test(text);
}

export function mayHaveWildcard(value: Value): boolean {
  return getAlternatives(value)?.some((text) => /[*?[]/.test(text)) ?? !(value.shape || value.hasNoWildcards);
}

export function isNumberValue(value: Value): boolean {
  return value.kind === "unknown"
    ? value.shape === "number" || value.shape === "paddedNumber"
    : getAlternatives(value)?.every((text) => /^-?\d*$/.test(text)) === true;
}
