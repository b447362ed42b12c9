// A word may expand in more than one way: differently in zsh, or to zero or two words if it is captured output. Each
// resulting argument list is analyzed, because a missing or extra word changes the role of the later ones.
import type { Argument } from "../effects/invocation.ts";
import { describeCommand } from "../programs/describe.ts";

/** Replaces `count` arguments from the index `start`. */
export interface WordVariant {
  start: number;
  count: number;
  replacement: Argument[];
  /** All variants for zsh apply together. */
  isZsh: boolean;
}

const MAX_CAPTURED_VARIANTS = 6;
/** The position of an argument makes no difference to these programs. */
const TEXT_PROGRAM = /^(?:echo|true|false|:)$/;

function applyVariants(words: readonly Argument[], variants: readonly WordVariant[]): Argument[] {
  return variants
    .toSorted((first, second) => second.start - first.start)
    .reduce((result, { start, count, replacement }) => result.toSpliced(start, count, ...replacement), [...words]);
}

/** Whether an unsplit word makes the command fail immediately: no program or flag name contains whitespace. */
function failsToStart(words: Argument[]): boolean {
  const [program] = words;
  if (program?.kind !== "known") return false;
  if (/\s/.test(program.text)) return !program.text.includes("/");
  return describeCommand(words).canonical.flags.some(({ name }) => /^(?:-\s|--[\w-]+\s)/.test(name));
}

/** Returns the argument lists other than `words`, or undefined if there are too many. */
export function listArgumentVariants(words: Argument[], variants: readonly WordVariant[]): Argument[][] | undefined {
  if (variants.length === 0 || (TEXT_PROGRAM.test(words[0]?.text ?? "") && variants.every(({ start }) => start > 0)))
    return [];
  const zshVariants = variants.filter(({ isZsh }) => isZsh);
  const capturedVariants = variants.filter(({ isZsh }) => !isZsh);
  if (capturedVariants.length > MAX_CAPTURED_VARIANTS) return undefined;
  const combinations: WordVariant[][] = [[]];
  if (zshVariants.length > 0 && !failsToStart(applyVariants(words, zshVariants))) combinations.push(zshVariants);
  for (const variant of capturedVariants) {
    const compatible = combinations.filter((selected) => selected.every(({ start }) => start !== variant.start));
    combinations.push(...compatible.map((selected) => [...selected, variant]));
  }
  return combinations.slice(1).map((selected) => applyVariants(words, selected));
}

/** Returns `words` and every replacement, for a context in which their order does not matter. */
export function listPossibleArguments(words: Argument[], variants: readonly WordVariant[]): Argument[] {
  return variants.length === 0 ? words : [...words, ...variants.flatMap(({ replacement }) => replacement)];
}
