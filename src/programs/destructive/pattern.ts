// Compiles and matches the patterns of destructive forms. A pattern is a space-separated list of terms:
//   rm|remove     a regular expression for the next positional word; possible flag values are skipped
//   _  ...        any one positional word; any number of them
//   -f|--force    a flag, anywhere; `-X=DELETE` also matches its value; `!-n` requires its absence
// The empty pattern matches every command.
import { splitOnWhitespace } from "../argument.ts";
import type { CommandWords, FlagWord, PositionalWord } from "./command-words.ts";

interface FlagTerm {
  name: RegExp;
  value: RegExp | undefined;
  isNegated: boolean;
}

export interface CompiledPattern {
  positionalTerms: (RegExp | "_" | "...")[];
  flagTerms: FlagTerm[];
}

/** Bounds backtracking. Subcommands precede long operand lists. */
const MAX_POSITIONAL_WORDS = 100;

function compileFlagTerm(term: string): FlagTerm {
  const isNegated = term.startsWith("!");
  const [name, value] = term.slice(Number(isNegated)).split(/=(.*)/);
  return {
    name: new RegExp(`^(?:${name})$`),
    value: value === undefined ? undefined : new RegExp(`^(?:${value})$`, "is"),
    isNegated,
  };
}

export function compilePatterns(patterns: string): CompiledPattern[] {
  return patterns.split(";").map((pattern) => {
    const terms = splitOnWhitespace(pattern);
    const isFlagTerm = (term: string) => /^!?-/.test(term);
    return {
      positionalTerms: terms
        .filter((term) => !isFlagTerm(term))
        .map((term) => (term === "_" || term === "..." ? term : new RegExp(`^(?:${term})$`, "is"))),
      flagTerms: terms.filter(isFlagTerm).map(compileFlagTerm),
    };
  });
}

/** Returns the words that the regular expression terms match, or undefined if `terms` do not match. */
function matchPositionalTerms(
  terms: CompiledPattern["positionalTerms"],
  words: readonly PositionalWord[],
  termIndex = 0,
  wordIndex = 0,
): string[] | undefined {
  const term = terms[termIndex];
  if (term === undefined) return [];
  const word = words[wordIndex];
  if (!word || wordIndex >= MAX_POSITIONAL_WORDS) return undefined;
  if (typeof term === "string" || term.test(word.text)) {
    const rest = matchPositionalTerms(terms, words, termIndex + 1, term === "..." ? wordIndex : wordIndex + 1);
    if (rest) return typeof term === "string" ? rest : [word.text, ...rest];
  }
  const canSkipWord = term === "..." || (word.mayBeFlagValue && terms[termIndex - 1] !== "...");
  return canSkipWord ? matchPositionalTerms(terms, words, termIndex, wordIndex + 1) : undefined;
}

function findFlag({ name, value }: FlagTerm, flags: readonly FlagWord[]): FlagWord | undefined {
  return flags.find((flag) => flag.names.some((alias) => name.test(alias)) && (value?.test(flag.value ?? "") ?? true));
}

/** If the pattern matches, returns its last matched positional word and its flags, or else the program's name. */
export function matchPattern(
  { positionalTerms, flagTerms }: CompiledPattern,
  { program, positionals, flags }: CommandWords,
): string[] | undefined {
  const triggers = matchPositionalTerms(positionalTerms, positionals)?.slice(-1);
  if (!triggers) return undefined;
  for (const term of flagTerms) {
    const flag = findFlag(term, flags);
    if ((flag !== undefined) === term.isNegated) return undefined;
    if (flag) triggers.push(term.value ? (flag.value ?? "") : flag.text);
  }
  return triggers.length > 0 ? triggers : [program];
}
