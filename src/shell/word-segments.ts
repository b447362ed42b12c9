// Evaluates the parts of a word, with the semantics of both bash and zsh.
import type { AnalysisPass, ExecutionContext } from "./analysis-pass.ts";
import { evaluateWordPart } from "./expansions.ts";
import type { ShellState } from "./state.ts";
import type { Word, WordPart } from "./syntax/ast.ts";
import { createKnownValue, getAlternatives, isNumberValue, type Value } from "./values.ts";
import { applyZshSuffix } from "./zsh-suffixes.ts";

export interface WordSegment {
  value: Value;
  /** `literal`: unquoted text, which globs. `expansion`: an unquoted expansion, which also splits. */
  quoting: "quoted" | "literal" | "expansion";
}

interface EvaluatedWord {
  segments: WordSegment[];
  /** Undefined if zsh gives the same result as bash. */
  zshSegments: WordSegment[] | undefined;
  secret: string | undefined;
}

/** The segment for `"$@"` when there are no positional parameters. */
const NO_WORD: WordSegment = { value: createKnownValue(""), quoting: "expansion" };
/** The bound of a character range may itself be a quoted brace. */
const BRACE_RANGE = /\{(?:[^{}]{1,40}|[{}])\.\.(?:[^{}]{1,40}|[{}])\}/;

/** Whether `part` may expand to any number of words even in quotes, like `"$@"`. */
function mayExpandToMultipleWords(part: WordPart): boolean {
  if (part.kind !== "parameter" || part.operator === "length") return false;
  return (
    part.name === "@" ||
    part.expandsAllElements === true ||
    part.operands.some(({ parts }) => parts.some(mayExpandToMultipleWords))
  );
}

/** `isLoopList` is true for the words of a `for` loop, where captured output may be unquoted. */
export function evaluateSegments(
  { parts, span }: Word,
  state: ShellState,
  context: ExecutionContext,
  pass: AnalysisPass,
  isLoopList: boolean,
): EvaluatedWord {
  const segments: WordSegment[] = [];
  const zshSegments: WordSegment[] = [];
  let secret: string | undefined;
  let isDifferentInZsh = false;
  let zshText: string | undefined;
  for (const [index, part] of parts.entries()) {
    if (part.kind === "text") {
      const quoting = part.quoted ? "quoted" : "literal";
      segments.push({ value: createKnownValue(part.text), quoting });
      zshSegments.push({ value: createKnownValue(zshText ?? part.text), quoting });
      zshText = undefined;
      continue;
    }
    if (part.kind === "parameter" && part.name === "@" && !part.operator && state.parameters?.length === 0) {
      zshText = applyZshSuffix(parts, index, createKnownValue(""), state)?.remainingText;
      isDifferentInZsh ||= zshText !== undefined;
      segments.push(NO_WORD);
      zshSegments.push(NO_WORD);
      continue;
    }
    const value = evaluateWordPart(part, state, context, pass);
    secret ??= value.secret;
    const isQuoted = part.kind === "home" || (part.kind === "opaque" ? value.kind === "known" : part.quoted);
    if (!isQuoted && value.isFromOutputOrLoop && !value.shape && !isLoopList)
      pass.addOpaqueEffect("it uses a loop variable or captured output without quotes", span, context);
    const quoting = isQuoted && !mayExpandToMultipleWords(part) ? "quoted" : "expansion";
    segments.push({ value, quoting });
    const suffix = applyZshSuffix(parts, index, value, state);
    // zsh neither splits nor globs the value of a parameter.
    const isUnsplit =
      part.kind === "parameter" && !isQuoted && getAlternatives(value)?.some((text) => /[\s*?[]/.test(text)) === true;
    zshSegments.push({ value: suffix?.value ?? value, quoting: isUnsplit ? "quoted" : quoting });
    zshText = suffix?.remainingText;
    isDifferentInZsh ||= isUnsplit || suffix !== undefined;
  }
  return { segments, zshSegments: isDifferentInZsh ? zshSegments : undefined, secret };
}

/**
 * zsh expands `~`, `=command` and brace ranges after parameters and quote removal, as in `""~/a`, `{1'..'3}` and
 * `{$range}`.
 */
export function hasZshOnlyExpansion(segments: readonly WordSegment[]): boolean {
  const getLiteralText = ({ value, quoting }: WordSegment) =>
    quoting === "literal" && value.kind === "known" ? value.text : "";
  const mayBeEmpty = ({ value }: WordSegment) => getAlternatives(value)?.includes("") ?? !isNumberValue(value);
  const firstIndex = segments.findIndex((segment) => !mayBeEmpty(segment));
  const firstSegment = segments[firstIndex];
  const followsKnownText = segments.slice(0, firstIndex).every(({ value }) => value.kind !== "unknown");
  const pattern = followsKnownText ? /^(?:~|=[^=])/ : /^~/;
  if (firstSegment && firstIndex > 0 && pattern.test(getLiteralText(firstSegment))) return true;
  if (!segments.some((segment) => getLiteralText(segment).includes("{"))) return false;
  const getTexts = ({ value }: WordSegment) => getAlternatives(value) ?? ["0"];
  const selectText = (texts: readonly string[]) => texts.find((text) => text.includes("..")) ?? texts[0];
  return segments.length > 1 && BRACE_RANGE.test(segments.map(getTexts).map(selectText).join(""));
}
