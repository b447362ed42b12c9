// Tracks a full listing (every entry of a directory) from a glob or a listing command to a removal, so that
// `ls | xargs rm -rf` is treated as `rm -rf *`. `Argument.paths` cannot express this: it lists the possible values,
// regardless of any filter.
import { type Argument, type FullListing, type Invocation, type Listing, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { resolvePath } from "../files/lexical-paths.ts";
import { CWD_ARGUMENT } from "../programs/argument.ts";
import type { Location } from "./location.ts";
import type { Statement } from "./syntax/ast.ts";
import { getUnquotedText } from "./syntax/nodes.ts";

const ALL_ENTRIES_GLOB = /^(.*\/)?\.?\*+\/?$/s;
/** A format with which `printf` adds nothing to the paths that it prints. */
const BARE_FORMAT = /^["']?(?:\.\/)?%[sqb]\/?["']?(?:\\[nt]|\\0+|\\x0+|\s)*$/;
/** A bracket expression, an escape or a repetition count, none of which selects entries by name. */
const PATTERN_CLASS = /\[[^\]]{0,40}\]+|\\[wWsSb]|\{[\d,]{1,9}\}/g;
const MAX_FULL_LISTINGS = 16;

/** Returns the directory whose entries `text` matches in full: `src/` for `src/*`. */
export function getFullyListedDirectory(text: string, mayBeEmpty = false): string | undefined {
  const pattern = text.replace(/\*\0$/, "*").replace(/^\/*\0\/+$|^\/+\0$/, "/*");
  // If the variable is empty, `"$DIR"/*` matches every entry of the root directory, and `~/"$DIR"/*` every entry of the
  // home directory.
  const effectivePattern = mayBeEmpty ? pattern.replace(/(?<=^|\/)\0(?=\/)/g, "") : pattern;
  const match = effectivePattern.includes(UNKNOWN_TEXT) ? null : ALL_ENTRIES_GLOB.exec(effectivePattern);
  return match ? (match[1] ?? "./") : undefined;
}

/**
 * Applies `getFullyListedDirectory` to each possible value of the argument. The shortest paths come first, as they are
 * the most critical.
 */
export function getFullyListedDirectories({ kind, text, globs = [] }: Argument): string[] {
  const directories = [
    getFullyListedDirectory(text, kind === "unknown"),
    ...globs.map((glob) => getFullyListedDirectory(glob)),
  ];
  return directories.filter((directory) => directory !== undefined).sort((a, b) => a.length - b.length);
}

function createFullListing(pattern: string, directory: string, location: Location, isRecursive = false): FullListing {
  return { pattern, directories: location.directories.map((cwd) => resolvePath(cwd, directory)), isRecursive };
}

function getGlobFullListings(word: Argument, location: Location, isDeep = false): FullListing[] {
  if (word.kind === "known" || !word.text.includes("*")) return [];
  return getFullyListedDirectories(word).map((directory) =>
    createFullListing(`${directory === "./" ? "" : directory}*`, directory, location, isDeep),
  );
}

function limitFullListings(fullListings: readonly FullListing[]): readonly FullListing[] | undefined {
  return fullListings.length > 0 ? fullListings.slice(0, MAX_FULL_LISTINGS) : undefined;
}

/** Returns the full listings in the word list of a `for` loop. */
export function getWordFullListings(
  words: readonly Argument[],
  location: Location,
): readonly FullListing[] | undefined {
  return limitFullListings(words.flatMap((word) => word.fullListings ?? getGlobFullListings(word, location)));
}

/**
 * Whether a filter passes every line of its input on, as `grep .` does. It may remove a prefix or change separators.
 */
function passesAllLines({ files, canonical: { path, flags, operands } }: Invocation): boolean {
  if (files.some(({ access }) => access === "read")) return false;
  const script = flags.find(({ name }) => name === "-e")?.value ?? operands[0] ?? "";
  const lineCount = flags.find(({ name }) => name === "-n")?.value ?? "";
  switch (path[0]?.replace(/^[gmn](?=awk|sed|grep)|^e(?=grep)/, "") ?? "") {
    case "grep":
    case "rg":
      return !/[\w\0-]/.test(script.replace(PATTERN_CLASS, "")) && !script.includes("\\.");
    case "awk":
      return /^\s*(?:1|NF|\{\s*print[^}]*\})\s*$/.test(script);
    case "sed":
      return !flags.some(({ name }) => name === "-n") && /^(?:s[/|#,]|$)/.test(script) && !script.includes("$/");
    case "head":
    case "tail":
      return /^(?:\+[01]|\d{3,})$/.test(lineCount);
    case "uniq":
      return flags.length === 0;
    default:
      return /^(?:tr|cut|tac|tee|shuf)$/.test(path[0] ?? "") && lineCount === "";
  }
}

/** Whether the command is `git ls-files` with no filter but directory names. */
function listsAllTrackedFiles({ canonical: { path, flags, operands } }: Invocation): boolean {
  const hasFlag = (flagName: string) => flags.some(({ name }) => name === flagName);
  const listsTracked = hasFlag("--cached") || !(hasFlag("--others") || hasFlag("--modified"));
  return path[1] === "ls-files" && listsTracked && operands.every((operand) => /^(?:\.\/?|\*)$/.test(operand));
}

/** Returns the full listings in the output of `ls`, `find`, `git ls-files` or `echo *`, or of a filter after them. */
export function getOutputFullListings(
  invocation: Invocation,
  words: readonly Argument[],
  location: Location,
  inputListings: readonly FullListing[] | undefined,
): readonly FullListing[] | undefined {
  const { output, canonical } = invocation;
  const [program] = canonical.path;
  if (inputListings && passesAllLines(invocation)) return inputListings;
  if (program === "git" && output?.kind === "listing" && listsAllTrackedFiles(invocation))
    return [createFullListing("*", ".", location, true)];
  if (
    program === "echo" ||
    (program === "printf" && BARE_FORMAT.test(words[words[1]?.text === "--" ? 2 : 1]?.text ?? ""))
  )
    return limitFullListings(words.flatMap((word) => getGlobFullListings(word, location)));
  return output?.kind === "listing" ? toFullListings(output.listing, location) : undefined;
}

export function toFullListings(
  { roots, walk, isRelativeToRoot, isUnfiltered }: Listing,
  location: Location,
): readonly FullListing[] | undefined {
  if (!isUnfiltered) return undefined;
  const isDeep = walk.maxDepth === undefined;
  return limitFullListings(
    (roots.length > 0 ? roots : [CWD_ARGUMENT]).flatMap((root) => {
      if (root.kind !== "known") return getGlobFullListings(root, location, isDeep);
      return walk.maxDepth === 0
        ? []
        : [createFullListing(isRelativeToRoot ? "*" : `${root.text}/*`, root.text, location, isDeep)];
    }),
  );
}

/** Returns `fullListings` with `formatEntry` applied to each pattern, for a word that adds text around each entry. */
export function mapFullListingPatterns(
  fullListings: readonly FullListing[],
  formatEntry: (entry: string) => string,
): FullListing[] {
  return fullListings.map((fullListing) => ({ ...fullListing, pattern: formatEntry(fullListing.pattern) }));
}

/** Whether `condition` may be true for only some entries. `echo "$f"` and `[ -e "$f" ]` are true for all. */
export function mayFilterEntries(condition: Statement): boolean {
  if (condition.kind !== "simple") return true;
  const [program, flag] = condition.words.slice(0, 2).map(({ parts }) => getUnquotedText(parts[0]));
  if (program === "echo" || program === "printf") return false;
  const operandCount = condition.words.length - (program === "[" ? 2 : 1);
  return !((program === "[" || program === "test") && operandCount === 2 && (flag === "-e" || flag === "-n"));
}
