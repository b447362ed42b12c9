// Converts words to arguments: expansion, field splitting and globbing, as far as static analysis can determine them.
import type { Span } from "../../protocol/decision.ts";
import { createOpaqueEffect, type OpaqueEffect, type PathEffect } from "../effects/effects.ts";
import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { expandGlob, hasWildcard, MAX_PATHS } from "../files/glob.ts";
import { escapeWildcards } from "../text/wildcard.ts";
import type { AnalysisPass, ExecutionContext } from "./analysis-pass.ts";
import { evaluateWordPart } from "./expansions.ts";
import { summarizeGlob } from "./listing-summaries.ts";
import { createPathEffects } from "./path-effects.ts";
import type { ShellState } from "./state.ts";
import type { Word } from "./syntax/ast.ts";
import { isFallbackReachable } from "./toolchain-paths.ts";
import { concatenateValues, getValueText, isNumberValue, mayHaveWildcard, type Value } from "./values.ts";
import { evaluateSegments, hasZshOnlyExpansion, type WordSegment } from "./word-segments.ts";
import type { WordVariant } from "./word-variants.ts";

export interface ExpandedWords {
  arguments: Argument[];
  /** Effects for the directories that globs list. The caller adds them once it knows which command they belong to. */
  listEffects: PathEffect[];
  /** The name of a secret variable whose value is in the arguments. */
  secret?: string | undefined;
  /** Other ways in which some of `arguments` may expand. */
  variants: WordVariant[];
  /** The brace expansions that have only literal results. The caller adds them like `listEffects`. */
  braceEffects: OpaqueEffect[];
}

interface Field {
  text: string;
  /** The text with its quoted wildcards escaped. */
  pattern: string;
}

interface WordExpansion extends ExpandedWords {
  state: ShellState;
  context: ExecutionContext;
  pass: AnalysisPass;
  isLoopList: boolean;
}

const GLOB_CHARACTER = /[*?[]/;
/** Quoting also makes these characters literal in a bracket expression: `["!"a]` matches `a`. */
const BRACKET_SYNTAX = /[!^:=.-]/g;
const CAPTURED_WILDCARD_REASON =
  "a wildcard in the output could list any directory; pipe the output to `while read -r` instead";
const MAX_GLOB_LENGTH = 4096;
/** The units of work to compile one character of a glob. */
const GLOB_CHARACTER_COST = 3;

/** `isLoopList` is true for the words of a `for` loop, where captured output may be unquoted. */
export function expandWords(
  words: readonly Word[],
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
  isLoopList = false,
): ExpandedWords {
  const expansion: WordExpansion = {
    arguments: [],
    listEffects: [],
    variants: [],
    braceEffects: [],
    secret: undefined,
    state,
    context,
    pass,
    isLoopList,
  };
  for (const word of words) expandWord(word, expansion);
  return expansion;
}

/** Creates an argument that is one of `paths`, or an unknown argument if any path could be parsed as a flag. */
export function createPathsArgument(
  text: string,
  paths: readonly string[] | undefined,
  count: "one" | "oneOrMore" | "any",
  span?: Span,
): Argument {
  if (paths && !paths.some((path) => path.startsWith("-")))
    return { kind: "paths", text, paths: [...paths], count, span };
  return {
    kind: "unknown",
    text: text.includes(UNKNOWN_TEXT) ? text : text + UNKNOWN_TEXT,
    mayBeFlag: true,
    maySplit: count !== "one",
    span,
  };
}

function expandWord(word: Word, expansion: WordExpansion): void {
  const { span, parts } = word;
  const { state, context, pass } = expansion;
  const [first] = parts;
  if (parts.length === 1 && first?.kind === "text" && (first.quoted || !GLOB_CHARACTER.test(first.text))) {
    expansion.arguments.push({ kind: "known", text: first.text, span });
    return;
  }
  const braces = parts.find((part) => part.kind === "opaque" && part.alternatives);
  if (braces?.kind === "opaque") {
    pass.countStep();
    if (braces.isLiteral) {
      const effect = createOpaqueEffect(`it contains ${braces.description}`, span);
      expansion.braceEffects.push({ ...effect, isCoveredByCommandRule: true });
    } else evaluateWordPart(braces, state, context, pass);
    for (const alternative of braces.alternatives ?? []) {
      expandWord({ span, parts: parts.flatMap((part) => (part === braces ? alternative.parts : [part])) }, expansion);
    }
    return;
  }
  const { segments, zshSegments, secret } = evaluateSegments(word, state, context, pass, expansion.isLoopList);
  expansion.secret ??= secret;
  const start = expansion.arguments.length;
  const expandedArguments = expandSegments(segments, span, expansion);
  expansion.arguments.push(...expandedArguments);
  const addVariant = (replacement: Argument[], isZsh = false) =>
    expansion.variants.push({ start, count: expandedArguments.length, replacement, isZsh });
  if (zshSegments) addVariant(expandSegments(zshSegments, span, expansion), true);
  if (hasZshOnlyExpansion(segments)) pass.addOpaqueEffect("zsh expands it differently from bash", span, context);
  const [argument] = expandedArguments;
  if (argument?.kind !== "unknown" || argument.maySplit) return;
  if (/^-[A-Za-z]+\0$/.test(argument.text) && segments.at(-1)?.value.shape) {
    argument.isNonEmpty = true;
    addVariant([{ kind: "known", text: argument.text.slice(0, -1), span }]);
  }
  const shapes = segments.map(({ value, quoting }) =>
    quoting === "expansion" && value.isFromOutputOrLoop ? value.shape : undefined,
  );
  const mayBeEmpty = shapes.every((shape) => shape !== undefined);
  if (mayBeEmpty) addVariant([]);
  if (shapes.includes("words") || shapes.lastIndexOf("paddedNumber") > 0)
    addVariant([
      argument,
      { ...argument, text: argument.text.slice(argument.text.indexOf(UNKNOWN_TEXT)), mayBeFlag: false },
    ]);
}

function expandSegments(segments: readonly WordSegment[], span: Span, expansion: WordExpansion): Argument[] {
  const unresolvedSegments = segments.filter((segment) => segment.value.kind !== "known");
  const [unresolvedSegment] = unresolvedSegments;
  if (!unresolvedSegment) return splitFields(segments).map((field) => expandField(field, span, expansion));
  const argument =
    (unresolvedSegments.length === 1 && expandAlternatives(segments, unresolvedSegment, span, expansion)) ||
    createUnknownArgument(segments, span, expansion);
  const fullListings = getSegmentFullListings(segments, unresolvedSegment, expansion.context);
  return [fullListings ? { ...argument, fullListings } : argument];
}

function getSegmentFullListings(
  segments: readonly WordSegment[],
  { value, quoting }: WordSegment,
  context: ExecutionContext,
): Argument["fullListings"] {
  if (!value.iteratedListings) return segments.length === 1 && quoting === "expansion" ? value.fullListings : undefined;
  const { iteratedListings } = concatenateValues(segments.map((segment) => segment.value));
  return iteratedListings && context.conditionDepth <= iteratedListings.conditionDepth
    ? iteratedListings.fullListings
    : undefined;
}

/** Splits `segments` into fields. `substitute` replaces the one segment whose value is not known. */
function splitFields(segments: readonly WordSegment[], substitute = ""): Field[] {
  const fields: Field[] = [];
  let field: Field | undefined;
  const appendToField = (text: string, pattern: string) => {
    if (!field) fields.push((field = { text: "", pattern: "" }));
    field.text += text;
    field.pattern += pattern;
  };
  for (const { value, quoting } of segments) {
    const text = value.kind === "known" ? value.text : substitute;
    if (quoting === "quoted") appendToField(text, escapeWildcards(text).replace(BRACKET_SYNTAX, "\\$&"));
    else if (quoting === "literal") appendToField(text, text);
    else {
      for (const [index, chunk] of text.split(/[ \t\n]+/).entries()) {
        if (index > 0) field = undefined;
        if (chunk !== "") appendToField(chunk, chunk);
      }
    }
  }
  return fields;
}

function expandField(field: Field, span: Span, expansion: WordExpansion): Argument {
  const { text } = field;
  if (!isGlob(field)) return { kind: "known", text, span };
  const paths = expandGlobField(field, span, expansion);
  if (paths?.length === 0) return { kind: "known", text, span };
  if (paths) return createPathsArgument(text, paths, paths.length === 1 ? "one" : "oneOrMore", span);
  const { pass, state } = expansion;
  const argument: Argument = /^[-*?[]/.test(text)
    ? createPathsArgument(text, undefined, "oneOrMore", span)
    : { kind: "unknown", text: text + UNKNOWN_TEXT, mayBeFlag: false, maySplit: true, span };
  const isTooLong = field.pattern.length > MAX_GLOB_LENGTH;
  return pass.listings.attachSummary(
    argument,
    isTooLong ? undefined : summarizeGlob(field.pattern, state.location, pass),
  );
}

function isGlob({ pattern }: Field): boolean {
  return GLOB_CHARACTER.test(pattern) && (pattern.length > MAX_GLOB_LENGTH || hasWildcard(pattern));
}

function expandGlobField(
  { text, pattern }: Field,
  span: Span,
  { state, pass, listEffects }: WordExpansion,
): string[] | undefined {
  pass.countStep();
  const markSkipped = () =>
    pass.listings.markGlobSkipped(pattern.length > MAX_GLOB_LENGTH ? undefined : pattern, state.location);
  // zsh's `***/` descends through symlinks.
  if (pattern.length > MAX_GLOB_LENGTH || pattern.includes("***/")) return markSkipped();
  pass.countWork(pattern.length * GLOB_CHARACTER_COST * state.location.directories.length);
  const paths: string[] = [];
  let isCertain = true;
  let mayMatchNothing = false;
  for (const directory of state.location.directories) {
    const result = expandGlob(pass.fileSystem, pattern, directory, pass.globBudget);
    const location = { directories: [directory], isKnown: state.location.isKnown };
    for (const scan of result.scans)
      listEffects.push(...createPathEffects("list", { kind: "known", text: scan.path, span }, location, pass));
    // Glob expansion was aborted, so other directories, or symlinks to them, may also be listed.
    if (!result.paths && hasWildcard(pattern.slice(0, pattern.lastIndexOf("/") + 1))) {
      const unknownDirectories: Argument = {
        kind: "unknown",
        text: text + UNKNOWN_TEXT,
        mayBeFlag: false,
        maySplit: true,
        span,
      };
      listEffects.push(...createPathEffects("list", unknownDirectories, location, pass));
    }
    if (!result.paths) markSkipped();
    isCertain &&= result.paths !== undefined && !result.scans.some((scan) => pass.writeLog.affectsScan(scan));
    mayMatchNothing ||= result.paths?.length === 0;
    paths.push(...(result.paths ?? []));
  }
  if (paths.length > MAX_PATHS) return markSkipped();
  return isCertain ? [...new Set(paths), ...(mayMatchNothing && paths.length > 0 ? [text] : [])] : undefined;
}

function expandAlternatives(
  segments: readonly WordSegment[],
  { value, quoting }: WordSegment,
  span: Span,
  expansion: WordExpansion,
): Argument | undefined {
  if (value.kind !== "oneOf" || (value.isMultiple && quoting !== "quoted" && segments.length > 1)) return undefined;
  const paths: string[] = [];
  const globs: string[] = [];
  const { fileSystem } = expansion.pass;
  let isSingle = !value.isMultiple || quoting === "quoted";
  for (const substitute of value.isMultiple && quoting === "quoted" ? [...value.texts, ""] : value.texts) {
    const fields = splitFields(segments, substitute);
    if (value.isToolchainPath && substitute === value.texts.at(-1) && fields.length === 1) {
      const [fallback] = fields;
      const matches = fallback && isGlob(fallback) ? expandGlob(fileSystem, fallback.pattern, "/").paths : [];
      if (matches?.length === 0 && !isFallbackReachable(fallback?.text ?? "", paths[0] ?? "", fileSystem)) continue;
    }
    isSingle &&= fields.length === 1;
    for (const field of fields) {
      const isPattern = isGlob(field);
      if (isPattern) globs.push(field.text);
      const matches = isPattern ? expandGlobField(field, span, expansion) : [];
      if (!matches) return undefined;
      if (paths.length > MAX_PATHS) return expansion.pass.listings.markGlobSkipped(undefined, expansion.state.location);
      isSingle &&= matches.length <= 1;
      paths.push(...(matches.length > 0 ? matches : [field.text]));
    }
  }
  const text = segments.map((segment) => getValueText(segment.value)).join("");
  const argument = createPathsArgument(text, paths, isSingle ? "one" : "any", span);
  return globs.length > 0 ? { ...argument, globs } : argument;
}

function mayGlobCapturedOutput({ value, quoting }: WordSegment): boolean {
  return quoting === "expansion" && value.isFromOutputOrLoop === true && mayHaveWildcard(value);
}

function createUnknownArgument(
  segments: readonly WordSegment[],
  span: Span,
  { state, context, pass, listEffects, isLoopList }: WordExpansion,
): Argument {
  const wordValue = concatenateValues(segments.map((segment) => segment.value));
  const text = getValueText(wordValue).replaceAll(/\0+/g, UNKNOWN_TEXT);
  const isPlainWord = (value: Value) => value.kind === "unknown" && value.isPlainWord === true;
  const splits = segments.some(
    ({ value, quoting }) =>
      quoting === "expansion" && (value.kind === "known" ? /\s/.test(value.text) : !isPlainWord(value)),
  );
  const hasGlob = segments.some(
    ({ value, quoting }) => quoting !== "quoted" && value.kind === "known" && GLOB_CHARACTER.test(value.text),
  );
  // A plain word may be empty, so the first character can come from a later segment.
  const leadingValue = segments.find(({ value }) => !isPlainWord(value) && getValueText(value) !== "")?.value;
  const mayBeFlag =
    splits || (leadingValue !== undefined && (hasGlob ? /^[-\0*?[]/ : /^[-\0]/).test(getValueText(leadingValue)));
  const argument: Argument = { kind: "unknown", text, mayBeFlag, maySplit: splits || hasGlob, span };
  if (segments.every(({ value }) => isNumberValue(value))) argument.isNumber = true;
  if (segments.every(({ value }) => value.kind === "known" || isNumberValue(value)))
    argument.hasOnlyNumericUnknowns = true;
  // `$TMPDIR` alone may be unset, and `cd $TMPDIR` then does not enter a temporary directory.
  const mayBeUnset = text === UNKNOWN_TEXT && !wordValue.isFromOutputOrLoop;
  if (wordValue.isTemporaryPath && !mayBeUnset && !text.includes("..")) argument.isTemporaryPath = true;
  const revisionQuery = segments.find(({ value }) => value.revisionQuery)?.value.revisionQuery;
  if (revisionQuery && segments.filter(({ value }) => value.kind !== "known").length === 1)
    argument.revisionQuery = revisionQuery;
  if (hasGlob) listEffects.push(...createPathEffects("list", argument, state.location, pass));
  else if (isLoopList && segments.some(mayGlobCapturedOutput))
    pass.addOpaqueEffect(CAPTURED_WILDCARD_REASON, span, context);
  return argument;
}

/** Returns the word as if it were enclosed in double quotes. */
export function toQuotedWord({ span, parts }: Word): Word {
  return { span, parts: parts.map((part) => ("quoted" in part ? { ...part, quoted: true } : part)) };
}

/** Adds `braceEffects` for the main command among the effects from `startIndex`, so that its allow rule covers them. */
export function addBraceEffects(
  braceEffects: readonly OpaqueEffect[],
  startIndex: number,
  context: ExecutionContext,
  pass: AnalysisPass,
): void {
  if (braceEffects.length === 0) return;
  const runs = pass.effects.slice(startIndex).filter((effect) => effect.kind === "run");
  const command =
    runs.find(({ invocation, isRestrictionOnly }) => invocation.category === "needsRule" && !isRestrictionOnly) ??
    runs.find(({ invocation }) => invocation.category !== "wrapper");
  for (const effect of braceEffects) pass.addEffect({ ...effect, command }, context);
}
