// Writes docs/approved-programs.md from the program table: npm run docs:programs
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createKnownArgument, splitOnWhitespace } from "../src/programs/argument.ts";
import { describeCommand } from "../src/programs/describe.ts";
import type { CommandEntry, ProgramEntry } from "../src/programs/entry.ts";
import type { FlagKind } from "../src/programs/flag-types.ts";
import { Grammar, parseFlagDefinitions } from "../src/programs/grammar.ts";
import { PROGRAMS } from "../src/programs/table/index.ts";

export const PROGRAMS_PAGE_PATH = fileURLToPath(new URL("../docs/approved-programs.md", import.meta.url));

const INTRODUCTION = `# Approved programs

<!-- Generated from src/programs/table by \`npm run docs:programs\`. Do not edit. -->

A command below needs no rule if it has only the listed flags or their aliases, and reads only non-secret files in the
safe zone. Deny and ask rules still come first. \`-[ab]\` stands for \`-a\` and \`-b\`, and \`--[no-]color\` for both forms.
To extend the list, see [Adding a program](adding-a-program.md).`;

const SECTIONS = {
  readOnly: "## Read-only programs\n\nApproved in every mode.",
  edits: "## Programs that edit\n\nApproved in `acceptEdits` and `auto`, for files in the safe zone.",
  wrapper: "## Wrappers\n\nApproved if the command that they start is.",
  needsRule: "## Programs with a read-only form\n\nOnly the forms described here are approved.",
};
const UNAPPROVED_FLAG_KINDS: FlagKind[] = [
  "needsRule",
  "risky",
  "guardedRead",
  "runsCode",
  "codeFile",
  "script",
  "secret",
  "write",
  "output",
  "remove",
];
/** A shared set with fewer flags than this is repeated in each row, which is easier to read. */
const MIN_SHARED_FLAG_COUNT = 10;

/** Command names, and the flags approved for each of them. */
interface FlagRow {
  names: string[];
  flags: string[];
}

const formatCode = (text: string): string => (text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``);
const joinLines = (text: string): string => text.replace(/\s*\n\s*/g, " ");

/** Writes the one-character flags as `-[abc]`, and a flag with its negation as `--[no-]name`. */
function formatFlags(flags: string[]): string {
  const shortFlags = flags.filter((flag) => /^-[^-]$/.test(flag));
  const letters = shortFlags.map((flag) => flag.slice(1)).toSorted((a, b) => a.localeCompare(b, "en"));
  const longFlags = flags
    .filter((flag) => !shortFlags.includes(flag) && !(flag.startsWith("--no-") && flags.includes(`--${flag.slice(5)}`)))
    .map((flag) => (flags.includes(flag.replace(/^-*/, "--no-")) ? flag.replace(/^--/, "--[no-]") : flag));
  return formatCode([...(letters.length > 1 ? [`-[${letters.join("")}]`] : shortFlags), ...longFlags].join(" "));
}

/** Writes all minor versions of a program as one name, such as `python3.x`. */
function formatNames(names: string[]): string {
  return [...new Set(names.map((name) => name.replace(/(\d)\.\d+$/, "$1.x")))].join(", ");
}

function listApprovedFlags({ sharedFlags, flags }: CommandEntry): string[] {
  const kindByFlag = new Map(
    [...parseFlagDefinitions(sharedFlags), ...parseFlagDefinitions(flags)].map(({ name, kind }) => [name, kind]),
  );
  return [...kindByFlag].filter(([, kind]) => !UNAPPROVED_FLAG_KINDS.includes(kind)).map(([name]) => name);
}

/** Returns a row for each approvable subcommand. If approval requires a flag, the row's name includes that flag. */
function listSubcommandRows({ subcommands = {} }: CommandEntry, path: string[] = []): FlagRow[] {
  return Object.entries(subcommands).flatMap(([key, command]) => {
    if (key === "*") return [];
    const subcommandPath = [...path, key.replace(/\|.*/, "")];
    const [flags, nestedRows] = [listApprovedFlags(command), listSubcommandRows(command, subcommandPath)];
    const [requiredFlag] = parseFlagDefinitions({ readOnly: command.flags?.readOnly ?? "" });
    const suffix = command.category === "readOnly" ? [] : requiredFlag ? [requiredFlag.name] : ["…"];
    const isShown = suffix[0] !== "…" || (nestedRows.length > 0 && flags.length > 0);
    return isShown ? [{ names: [[...subcommandPath, ...suffix].join(" ")], flags }, ...nestedRows] : nestedRows;
  });
}

function mergeRowsWithEqualFlags(rows: FlagRow[]): FlagRow[] {
  return [...Map.groupBy(rows, ({ flags }) => flags.toSorted().join(" ")).values()].map((group) => ({
    names: group.flatMap(({ names }) => names),
    flags: group[0]?.flags ?? [],
  }));
}

/** Repeatedly moves the most duplicated set of flags to a separate row, while that shortens the list. */
function extractSharedFlags(rows: FlagRow[]): FlagRow[] {
  const findRowsWithFlags = (flagSet: string[]) =>
    rows.filter(({ flags }) => flagSet.every((flag) => flags.includes(flag)));
  const countSavedFlags = (flagSet: string[]) => flagSet.length * (findRowsWithFlags(flagSet).length - 1);
  const [sharedFlags] = rows
    .flatMap((row, index) => rows.slice(0, index).map(({ flags }) => flags.filter((flag) => row.flags.includes(flag))))
    .filter(({ length }) => length >= MIN_SHARED_FLAG_COUNT)
    .toSorted((a, b) => countSavedFlags(b) - countSavedFlags(a));
  if (!sharedFlags) return rows;
  const matchingRows = findRowsWithFlags(sharedFlags);
  const remainingRows = rows.flatMap((row) => {
    if (!matchingRows.includes(row)) return row;
    const flags = row.flags.filter((flag) => !sharedFlags.includes(flag));
    return flags.length > 0 ? { ...row, flags } : [];
  });
  const insertionIndex = rows.findIndex((row) => matchingRows.includes(row));
  return extractSharedFlags(remainingRows).toSpliced(insertionIndex, 0, {
    names: matchingRows.flatMap(({ names }) => names),
    flags: sharedFlags,
  });
}

function formatBullet({ names, flags }: FlagRow): string {
  return `- **${formatNames(names).replace("[", "\\[")}**${flags.length > 0 ? `: ${formatFlags(flags)}` : ""}`;
}

/** Returns the program's approved examples, except those that only print a version or help. */
function listApprovedExamples({ examples: { approved = [] }, infoFlags }: ProgramEntry): string[] {
  const isInfoOnly = (example: string) =>
    example.endsWith(" --help") || splitOnWhitespace(infoFlags).includes(example.slice(example.indexOf(" ") + 1));
  return approved.filter((example) => !isInfoOnly(example)).map(joinLines);
}

/**
 * Whether the program's first example is still read-only with `flag` added. `node -e` is in the table, but is never
 * approved.
 */
function isReadOnlyWithFlag(program: ProgramEntry, flag: string): boolean {
  const [name = "", ...rest] = splitOnWhitespace(listApprovedExamples(program)[0]);
  const value = new Grammar(program).getFlag(flag)?.arity === "value" ? ["1"] : [];
  const words = program
    .normalizeArguments?.([name, ...rest].map((text) => createKnownArgument(text)))
    .map(({ text }) => text) ?? [name, ...rest];
  const wordsWithFlag = words.includes(flag) ? words : words.toSpliced(1, 0, flag, ...value);
  return describeCommand(wordsWithFlag.map((text) => createKnownArgument(text))).category === "readOnly";
}

function formatSimpleEntry(program: ProgramEntry): string {
  const needsRuleByDefault = (program.category ?? "needsRule") === "needsRule";
  const flags = listApprovedFlags(program).filter((flag) => !needsRuleByDefault || isReadOnlyWithFlag(program, flag));
  const line = formatBullet({ names: splitOnWhitespace(program.names), flags });
  if (program.note) return `${line}. ${joinLines(program.note)}`;
  const [example] = listApprovedExamples(program);
  return needsRuleByDefault && example ? `${line}. For example, ${formatCode(example)}.` : line;
}

function formatEntryWithSubcommands(program: ProgramEntry): string {
  const flags = listApprovedFlags(program);
  const rows = extractSharedFlags(mergeRowsWithEqualFlags(listSubcommandRows(program)));
  return [
    `### ${formatNames(splitOnWhitespace(program.names))}`,
    joinLines(program.note ?? ""),
    flags.length > 0 && `With any subcommand: ${formatFlags(flags)}.`,
    rows.map(formatBullet).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function renderProgramDocs(): string {
  const programs = PROGRAMS.toSorted((a, b) => (a.names < b.names ? -1 : 1));
  const isApprovable = (program: ProgramEntry) =>
    (program.category ?? "needsRule") !== "needsRule" || listApprovedExamples(program).length > 0;
  const approved = programs.filter(isApprovable);
  const simplePrograms = approved.filter(({ subcommands }) => !subcommands);
  const unapprovedNames = programs
    .filter((program) => !isApprovable(program))
    .flatMap(({ names }) => splitOnWhitespace(names));
  return `${[
    INTRODUCTION,
    ...Object.entries(SECTIONS).flatMap(([kind, heading]) => [
      heading,
      simplePrograms
        .filter(({ category = "needsRule" }) => category === kind)
        .map(formatSimpleEntry)
        .join("\n"),
    ]),
    "## Programs with subcommands",
    "These subcommands are approved in every mode. One that appears on several lines accepts the flags of each.",
    ...approved.filter(({ subcommands }) => subcommands).map(formatEntryWithSubcommands),
    "## Known programs that need a rule",
    "Deny rules reach these programs' flags, files, hosts and nested commands. Many may print their version without a rule.",
    formatNames(unapprovedNames.toSorted()),
  ].join("\n\n")}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PROGRAMS_PAGE_PATH, renderProgramDocs());
