// Queries on the arguments of a command.
import type { RunEffect } from "./effects.ts";

/** `name` is canonical: the first of the flag's aliases in the program table, such as `-f` for `--force`. */
export function hasFlag({ invocation }: RunEffect, name: string): boolean {
  return invocation.canonical.flags.some((flag) => flag.name === name);
}

/** Returns the value of the last occurrence of the flag with the canonical name `name`. */
export function getFlagValue({ invocation }: RunEffect, name: string): string | undefined {
  return invocation.canonical.flags.findLast((flag) => flag.name === name)?.value;
}

export function hasWord({ words }: RunEffect, pattern: RegExp): boolean {
  return words.some(({ text }) => pattern.test(text));
}
