import type { OpaqueNode, Word, WordPart } from "./ast.ts";
import { createOpaqueNode, getUnquotedText } from "./nodes.ts";

/** Bash expands tildes in an argument that looks like an assignment, as it does in an assignment. */
const ASSIGNMENT_START = /^[A-Za-z_]\w*\+?=/;
const SUBSCRIPT_START = /^[A-Za-z_]\w*\[/;
const TILDE_NAME = /^(?:\+|[A-Za-z_][\w.-]*)(?=\/|$)/;
const MAX_TILDES = 256;

function createOpaqueTilde(word: Word): OpaqueNode {
  return createOpaqueNode(word.span, "a `~` other than the user's home", [], false);
}

/** Creates the part for `~+` or `~name`. It is opaque, but deny rules and guards check its most likely expansion. */
function createNamedTilde(word: Word, name: string): WordPart {
  const parts: WordPart[] =
    name === "+"
      ? [{ kind: "parameter", name: "PWD", quoted: true, operands: [] }]
      : [{ kind: "home" }, { kind: "text", text: `/../${name}`, quoted: true }];
  return { ...createOpaqueTilde(word), alternatives: [{ span: word.span, parts }] };
}

function hasTilde(part: WordPart): boolean {
  return getUnquotedText(part).includes("~");
}

/** Expands a `~` at the start of a word and, in an assignment's value, after each `:`. */
export function expandTildes(word: Word, isAssignmentValue: boolean): Word {
  return word.parts.some(hasTilde) ? splitAtTildes(word, isAssignmentValue, 0) : word;
}

/**
 * In a here-string or the operand of `${…}`, expansion of a `~` after a `:` depends on the context, so an opaque part
 * is added.
 */
export function markInnerTildesOpaque(word: Word): Word {
  if (!word.parts.some((part) => getUnquotedText(part).includes(":~"))) return word;
  return { span: word.span, parts: [...word.parts, createOpaqueTilde(word)] };
}

export function expandArgumentTildes(word: Word): Word {
  if (!word.parts.some(hasTilde)) return word;
  const first = getUnquotedText(word.parts[0]);
  if (SUBSCRIPT_START.test(first) && word.parts.some((part) => /[=:]~/.test(getUnquotedText(part)))) {
    return { span: word.span, parts: [...word.parts, createOpaqueTilde(word)] };
  }
  const valueStart = ASSIGNMENT_START.exec(first)?.[0].length ?? 0;
  return splitAtTildes(word, valueStart > 0, valueStart);
}

function splitAtTildes(word: Word, isAssignmentValue: boolean, valueStart: number): Word {
  const parts = word.parts.flatMap((part, index): WordPart[] => {
    if (!hasTilde(part)) return [part];
    const text = getUnquotedText(part);
    const isLast = index === word.parts.length - 1;
    const splitParts: WordPart[] = [];
    let textStart = 0;
    for (
      let tildeIndex = text.indexOf("~"), tildeCount = 0;
      tildeIndex >= 0;
      tildeIndex = text.indexOf("~", tildeIndex + 1)
    ) {
      if (++tildeCount > MAX_TILDES) return [createOpaqueTilde(word)];
      if (!(index === 0 && tildeIndex === valueStart) && !(isAssignmentValue && text[tildeIndex - 1] === ":")) continue;
      const next = text.charAt(tildeIndex + 1);
      const isHome = next === "/" || (next === "" && isLast) || (next === ":" && isAssignmentValue);
      if (tildeIndex > textStart)
        splitParts.push({ kind: "text", text: text.slice(textStart, tildeIndex), quoted: false });
      const name = (tildeIndex === 0 && TILDE_NAME.exec(text.slice(1))?.[0]) || "";
      splitParts.push(isHome ? { kind: "home" } : name ? createNamedTilde(word, name) : createOpaqueTilde(word));
      textStart = tildeIndex + 1 + name.length;
    }
    if (textStart < text.length) splitParts.push({ kind: "text", text: text.slice(textStart), quoted: false });
    return splitParts;
  });
  return { span: word.span, parts };
}
