// Generates commands from the program table, so that a new entry or flag is covered as soon as it is added. The
// commands contain grammar «symbols», which the generator then expands.
import { splitOnWhitespace } from "../../src/programs/argument.ts";
import type { CommandEntry } from "../../src/programs/entry.ts";
import type { FlagDefinition } from "../../src/programs/flag-types.ts";
import { parseFlagDefinitions } from "../../src/programs/grammar.ts";
import type { RunnableProgram } from "./programs.ts";
import type { RandomGenerator } from "./random.ts";

const SYMBOL_BY_ROLE = new Map([
  ["read", "«file»"],
  ["digest", "«file»"],
  ["pathspec", "«file»"],
  ["list", "«path»"],
  ["probe", "«path»"],
  ["directory", "«directory»"],
  ["scopeDirectory", "«directory»"],
  ["command", "«reader»"],
  ["runsCode", "./mark"],
  ["write", "«target»"],
  ["output", "«target»"],
]);

/**
 * Sometimes ignores `role`, so that a path or program passed where the table expects text exposes an incorrect role.
 */
function pickValueSymbol(role: string, { nextInteger }: RandomGenerator): string {
  return (nextInteger(4) > 0 && SYMBOL_BY_ROLE.get(role)) || "«value»";
}

function generateFlag({ aliases, arity, kind }: FlagDefinition, generator: RandomGenerator): string {
  const { pickOne, nextInteger } = generator;
  const fullName = pickOne(aliases).replace("-NUM", "-2");
  const isLong = fullName.startsWith("--");
  const name = isLong && nextInteger(8) === 0 ? fullName.slice(0, 3 + nextInteger(fullName.length - 2)) : fullName;
  const value = pickValueSymbol(kind, generator);
  switch (arity) {
    case "nothing":
      return name;
    case "twoValues":
      return `${name} x ${value}`;
    case "words":
      return `${name} «reader» {} ${pickOne(["\\;", "+"])}`;
    case "attachedValue":
      return pickOne([name, name, `${name}${isLong ? "=" : ""}${value}`]);
    default:
      return `${name}${pickOne([" ", " ", isLong ? "=" : ""])}${value}`;
  }
}

function generateFlags(definitions: FlagDefinition[], maxCount: number, generator: RandomGenerator): string[] {
  if (definitions.length === 0) return [];
  const flags = Array.from({ length: generator.nextInteger(maxCount + 1) }, () =>
    generateFlag(generator.pickOne(definitions), generator),
  );
  const line = flags.join("\0");
  return (generator.nextInteger(3) === 0 ? line.replace(/(?<=^-\w)\0-(?=\w)/, "") : line).split("\0").filter(Boolean);
}

function generateOperands({ operands }: CommandEntry, generator: RandomGenerator): string[] {
  const roles = typeof operands === "function" ? generator.pickOne(["read...", "text read..."]) : operands;
  const words = splitOnWhitespace(roles).flatMap((role) =>
    Array.from({ length: role.endsWith("...") ? generator.nextInteger(3) : 1 }, () =>
      pickValueSymbol(role.replace("...", ""), generator),
    ),
  );
  return generator.nextInteger(8) === 0 ? [...words, "«value»"] : words;
}

function generateWords(command: CommandEntry, inheritedFlags: FlagDefinition[], generator: RandomGenerator): string[] {
  const { pickOne, nextInteger } = generator;
  const sharedFlags = [...inheritedFlags, ...parseFlagDefinitions(command.sharedFlags)];
  const definitions = [...sharedFlags, ...parseFlagDefinitions(command.flags)];
  const subcommands = Object.entries(command.subcommands ?? {});
  if (subcommands.length > 0 && (command.operands === undefined || nextInteger(2) === 0)) {
    const readOnlySubcommands = subcommands.filter(([, { category }]) => category === "readOnly");
    const [names, subcommand] = pickOne(
      readOnlySubcommands.length > 0 && nextInteger(3) > 0 ? readOnlySubcommands : subcommands,
    );
    const leadingFlags = nextInteger(4) === 0 ? generateFlags(definitions, 2, generator) : [];
    return [...leadingFlags, pickOne(names.split("|")), ...generateWords(subcommand, sharedFlags, generator)];
  }
  const [flags, operands] = [generateFlags(definitions, 3, generator), generateOperands(command, generator)];
  const trailingFlags = nextInteger(5) === 0 ? flags.splice(-1) : [];
  return [...flags, ...(nextInteger(10) === 0 ? ["--"] : []), ...operands, ...trailingFlags];
}

/**
 * Returns one of the entry's examples, possibly with a word added, removed or replaced. Paths under /etc become
 * workspace paths.
 */
function mutateExample({ program }: RunnableProgram, generator: RandomGenerator): string {
  const { approved = [], edits = [], asks } = program.examples;
  const example = generator.pickOne([...approved, ...approved, ...edits, ...asks]);
  const words = example.replaceAll("/etc/passwd", "«unsafeFile»").replaceAll("/etc", "«unsafeDirectory»").split(" ");
  const insertedWords = generator.pickOne([
    [],
    ["«value»"],
    generateFlags(parseFlagDefinitions(program.flags), 2, generator),
  ]);
  return words.toSpliced(1 + generator.nextInteger(words.length), generator.nextInteger(2), ...insertedWords).join(" ");
}

export function generateTableCommand(runnable: RunnableProgram, generator: RandomGenerator): string {
  if (generator.nextInteger(4) === 0) return mutateExample(runnable, generator);
  return [runnable.name, ...generateWords(runnable.program, [], generator)].join(" ");
}
