// Splits a deny or ask rule that contains operators into its commands, each with its redirections.
import type { CommandPosition } from "../effects/command-position.ts";
import { type ShellToken, splitShellText } from "../shell/syntax/split.ts";
import { WILDCARD } from "./text-pattern.ts";

export type ListOperator = NonNullable<CommandPosition["item"]>["operator"];

export interface SourceRedirection {
  /** `>` represents every operator that writes a file. */
  operator: string;
  descriptor: number | undefined;
  target: string;
}

export interface SourceCommand {
  /** The operator before the command. */
  operator: ListOperator;
  words: ShellToken[];
  redirections: SourceRedirection[];
  isBackground: boolean;
}

const LIST_OPERATORS = new Map<string, ListOperator>([
  ["|", "|"],
  ["|&", "|"],
  ["&&", "&&"],
  ["||", "||"],
  [";", ";"],
  ["\n", ";"],
  ["&", ";"],
]);

const createSourceCommand = (operator: ListOperator): SourceCommand => ({
  operator,
  words: [],
  redirections: [],
  isBackground: false,
});

function readRedirection(
  operator: ShellToken,
  next: ShellToken | undefined,
  { words }: SourceCommand,
): SourceRedirection {
  const previous = words.at(-1);
  const hasDescriptor = previous?.end === operator.start && /^\d$/.test(previous.text);
  return {
    operator: operator.text.replace(/^&?>[>|]?$|^<>$/, ">").replace("<<-", "<<"),
    descriptor: hasDescriptor ? Number(words.pop()?.text) : undefined,
    target: next && !next.isOperator ? next.text : WILDCARD,
  };
}

export function splitSourceCommands(text: string, skipsComments: boolean): SourceCommand[] {
  let command = createSourceCommand(";");
  const commands = [command];
  const tokens = splitShellText(text, skipsComments);
  for (const [index, token] of tokens.entries()) {
    const previous = tokens[index - 1];
    const listOperator = token.isOperator ? LIST_OPERATORS.get(token.text) : undefined;
    if (listOperator) {
      command.isBackground = token.text === "&";
      if (listOperator !== ";" || index < tokens.length - 1)
        commands.push((command = createSourceCommand(listOperator)));
    } else if (token.isOperator) command.redirections.push(readRedirection(token, tokens[index + 1], command));
    else if (!previous?.isOperator || LIST_OPERATORS.has(previous.text)) command.words.push(token);
  }
  return commands;
}

/** Removes the differences between equivalent ways to write an expansion: quotes, braces and blanks. */
export function normalizeExpansions(text: string): string {
  return text
    .replace(/["']/g, "")
    .replace(/\$\{(\w+)\}/g, "$$$1")
    .replace(/\s+/g, " ")
    .replace(/(?<=\() | (?=\))/g, "");
}
