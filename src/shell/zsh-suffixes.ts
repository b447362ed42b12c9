// In zsh, a parameter without braces may include text that bash treats as literal: a modifier (`$file:t`), further
// digits (`$10`) or non-ASCII letters.
import { getBasename } from "../files/lexical-paths.ts";
import type { ShellState } from "./state.ts";
import type { WordPart } from "./syntax/ast.ts";
import { createKnownValue, EMPTY_VALUE, UNKNOWN_VALUE, type Value } from "./values.ts";

export interface ZshExpansion {
  value: Value;
  /** The part of the following text that remains literal. */
  remainingText: string;
}

const MODIFIER = /^:([gwf]*)(?:([aAcehlPqQrtu&WF])|s([^])(?:((?:(?!\3)[^])*)\3((?:(?!\3)[^])*)\3?)?)/;
const MAX_MODIFIED_TEXT_LENGTH = 1000;
const SUBSTITUTION = /^(?::\w{1,4})*?:[gwf]*s/;
const EXTENSION = /\.([^./]*)$/;
const SIMPLE_MODIFIERS: Record<string, (text: string) => string> = {
  t: getBasename,
  r: (text) => text.replace(EXTENSION, ""),
  e: (text) => EXTENSION.exec(text)?.[1] ?? "",
  l: (text) => text.toLowerCase(),
  u: (text) => text.toUpperCase(),
};

function applyModifier(value: Value, [, prefix, letter, , pattern, replacement = ""]: RegExpExecArray): Value {
  const modify = SIMPLE_MODIFIERS[letter ?? ""];
  if (value.kind === "known" && prefix === "") {
    if (modify) return createKnownValue(modify(value.text));
    if (pattern && /^[\w./-]+$/.test(pattern) && !value.text.includes(pattern)) return value;
  }
  const preservesPlainWord = value.kind === "unknown" && (modify || (pattern && !/[-\s\\]/.test(replacement)));
  return preservesPlainWord ? value : { ...UNKNOWN_VALUE, isFromOutputOrLoop: value.isFromOutputOrLoop };
}

/**
 * Returns how zsh expands `parts[index]`, whose value is `value`, or undefined if it includes none of the next part.
 */
export function applyZshSuffix(
  parts: readonly WordPart[],
  index: number,
  value: Value,
  { parameters }: ShellState,
): ZshExpansion | undefined {
  const [part, next] = [parts[index], parts[index + 1]];
  if (part?.kind !== "parameter" || !part.isUnbraced || next?.kind !== "text" || next.quoted !== part.quoted)
    return undefined;
  const isPositional = /^\d/.test(part.name);
  const nameSuffix = (isPositional ? /^\d+/ : /^(?!\p{ASCII})[\p{L}\p{N}_]+/u).exec(next.text)?.[0];
  if (nameSuffix) {
    const isUnset = isPositional && part.name !== "0" && parameters?.length === 0;
    return { value: isUnset ? EMPTY_VALUE : UNKNOWN_VALUE, remainingText: next.text.slice(nameSuffix.length) };
  }
  let expansion: ZshExpansion | undefined;
  const isLong = next.text.length > MAX_MODIFIED_TEXT_LENGTH;
  // A substitution may continue into the later parts of the word.
  const isUndetermined = isLong ? next.text.startsWith(":") : index + 2 < parts.length && SUBSTITUTION.test(next.text);
  if (isUndetermined) return { value: UNKNOWN_VALUE, remainingText: "" };
  for (let match = MODIFIER.exec(next.text); match; match = MODIFIER.exec(expansion.remainingText)) {
    // zsh rejects a substitution with one delimiter, as in `git show $commit:src/a.ts`.
    const isIncomplete = match[3] !== undefined && match[4] === undefined;
    if (isIncomplete && /^\w$/.test(match[3] ?? "")) break;
    expansion = {
      value: applyModifier(expansion?.value ?? value, match),
      remainingText: match.input.slice(match[0].length),
    };
  }
  return expansion;
}
