// Separates the values of `permd check`'s list options from the text to check.
// Invariant: an ambiguous argument causes an error.
import type { Option } from "commander";
import { quoteShellWord } from "../text/shell-quote.ts";

export interface CheckArguments {
  /** Maps each list option's name to its values, with one array per occurrence of the option. */
  lists: Map<string, string[][]>;
  words: string[];
}

const SHELL_OPERATOR_PATTERN = /^(?:\|[|&]?|&&?|;|[()]|&>>?|\d?(?:>[>|]?|<{1,3}|[<>]&[\d-]))$/;
const NEEDS_QUOTES_PATTERN = /^$|^#|[\s'"\\|&;()<>]/;

/** `args` are the arguments after the command name, already validated by commander. */
export function parseCheckArguments(
  args: string[],
  options: readonly Option[],
  listOptionNames: readonly string[],
): CheckArguments {
  const lists = new Map<string, string[][]>();
  const positionals: { word: string; list: string[] | undefined }[] = [];
  const remainingArgs = [...args];
  let list: string[] | undefined;
  let arg = remainingArgs.shift();
  for (; arg !== undefined && arg !== "--"; arg = remainingArgs.shift()) {
    if (!/^-./.test(arg)) {
      positionals.push({ word: arg, list });
      continue;
    }
    const [flag, inlineValue] = arg.split(/=(.*)/s);
    const option = options.find(({ long, short }) => flag === long || flag === short);
    const value = option?.required ? (inlineValue ?? remainingArgs.shift()) : undefined;
    const name = option?.attributeName() ?? "";
    list = value !== undefined && listOptionNames.includes(name) ? [value] : undefined;
    if (list) lists.set(name, [...(lists.get(name) ?? []), list]);
  }
  if (arg === undefined) {
    if (positionals.length > 1 && positionals.some((positional) => positional.list)) {
      throw new Error("It is not clear where the list ends. Put -- before the text to check.");
    }
    return { lists, words: positionals.map(({ word }) => word) };
  }
  for (const positional of positionals) {
    if (!positional.list)
      throw new Error(`"${positional.word}" belongs to no option. Put all the text to check after --.`);
    positional.list.push(positional.word);
  }
  return { lists, words: remainingArgs };
}

/** Joins `words` into a shell command, and quotes each word that contains special characters and is not an operator. */
export function joinShellCommand(words: readonly string[]): string {
  return words
    .map((word) =>
      NEEDS_QUOTES_PATTERN.test(word) && !SHELL_OPERATOR_PATTERN.test(word) ? quoteShellWord(word) : word,
    )
    .join(" ");
}
