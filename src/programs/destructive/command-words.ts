// Splits a command into positional words and flags. Unlike `parse.ts`, it needs no flag list for the program.
import type { ProgramCall } from "../program-call.ts";

export interface PositionalWord {
  text: string;
  /** Whether the word follows a flag whose arity is unknown. */
  mayBeFlagValue: boolean;
}

export interface FlagWord {
  text: string;
  /** The flag's name and aliases; for a bundle, those of every letter. */
  names: string[];
  /** The attached value, or else the next word if the flag may take one. */
  value: string | undefined;
}

export interface CommandWords {
  program: string;
  positionals: PositionalWord[];
  flags: FlagWord[];
}

/** Flags that take no value in nearly every program. */
const BOOLEAN_FLAG =
  /^(?:-y|--?(?:force|yes|quiet|silent|verbose|debug|json|all|recursive|insecure|confirm|auto-approve|non-interactive|no-[\w-]+))$/;
/** A short flag followed by text, as in `-e"DROP TABLE a"`. */
const ATTACHED_TEXT = /^-\w[^=\s]*\s/;
const MAX_BUNDLE_LENGTH = 8;

function splitUnlistedFlag(text: string, nextText: string | undefined): FlagWord {
  if (ATTACHED_TEXT.test(text)) return { text: text.slice(0, 2), names: [text.slice(0, 2)], value: text.slice(2) };
  const equalsIndex = text.indexOf("=");
  const name = equalsIndex < 0 ? text : text.slice(0, equalsIndex);
  const isBundle = name.length > 2 && name.length <= MAX_BUNDLE_LENGTH && name[1] !== "-";
  return {
    text: name,
    names: isBundle ? [name, ...Array.from(name.slice(1), (letter) => `-${letter}`)] : [name],
    value: equalsIndex < 0 ? nextText : text.slice(equalsIndex + 1),
  };
}

/** The words of a nested command are omitted, because that command is described separately. */
export function splitCommandWords({ name, words, parsed, innerCommand }: ProgramCall): CommandWords {
  const commandWords: CommandWords = { program: name, positionals: [], flags: [] };
  const end = innerCommand?.wordIndex ?? words.length;
  let flagIndex = 0;
  let mayBeFlagValue = false;
  let hasFlagParsingEnded = false;
  for (let index = 1; index < end; index++) {
    const text = words[index]?.text ?? "";
    if (hasFlagParsingEnded || text.length < 2 || text[0] !== "-") {
      commandWords.positionals.push({ text, mayBeFlagValue });
      mayBeFlagValue = false;
      continue;
    }
    hasFlagParsingEnded = text === "--";
    const wordIndex = index;
    let isListed = false;
    for (let flag = parsed.flags[flagIndex]; flag && flag.start <= wordIndex; flag = parsed.flags[++flagIndex]) {
      if (flag.start < wordIndex || !flag.definition) continue;
      isListed = true;
      const flagText = text.split("=", 1)[0] ?? text;
      commandWords.flags.push({ text: flagText, names: [...flag.definition.aliases], value: flag.values[0]?.text });
      index = Math.max(index, flag.end - 1);
    }
    if (!isListed) commandWords.flags.push(splitUnlistedFlag(text, words[index + 1]?.text));
    else if (text[1] !== "-" && text.length > 2 && index === wordIndex && !commandWords.flags.at(-1)?.value)
      commandWords.flags.push(splitUnlistedFlag(text, undefined));
    mayBeFlagValue = !isListed && !hasFlagParsingEnded && !text.includes("=") && !BOOLEAN_FLAG.test(text);
  }
  return commandWords;
}
