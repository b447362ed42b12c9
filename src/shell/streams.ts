// Models the data in a pipe, a here-document or a command substitution.
import type { FullListing, Invocation, NestedCommand } from "../effects/invocation.ts";
import type { FileSystem } from "../files/file-system.ts";
import { findRepository } from "../files/git/repository.ts";
import { joinPath } from "../files/lexical-paths.ts";
import type { ListingResult, ListingSummary } from "./listings.ts";
import type { Location } from "./location.ts";
import {
  CAPTURED_VALUE,
  isSingleWordText,
  mayHaveWildcard,
  PLAIN_WORD_VALUE,
  UNKNOWN_VALUE,
  type Value,
  WILDCARD_FREE_VALUE,
} from "./values.ts";

export type Stream = {
  /** A command has consumed an unknown part of the stream, so the remainder may start in the middle of a line. */
  isPartlyConsumed?: boolean;
  /** The directories whose entries the stream lists without a filter. */
  fullListings?: readonly FullListing[] | undefined;
} & (
  | { kind: "text"; value: Value; isDocument?: boolean }
  | { kind: "paths"; separator: "line" | "nul"; getListing: () => ListingResult | undefined }
  | { kind: "unknown"; isFile?: boolean }
);

type Separator = Extract<NestedCommand, { kind: "perInput" }>["separator"];

const NEVER_READS_INPUT = new Set([
  "echo",
  "printf",
  "test",
  "[",
  "true",
  ":",
  "basename",
  "dirname",
  "ls",
  "stat",
  "pwd",
]);

export function createUnknownStream(): Stream {
  return { kind: "unknown" };
}

export function mayReadInput({ canonical, files, category }: Invocation, input: Stream): boolean {
  if (NEVER_READS_INPUT.has(canonical.path[0] ?? "")) return false;
  const isStdinOperand = (text: string) => /^-$|\/dev\/|stdin/.test(text);
  return (
    input.kind === "text" ||
    category !== "readOnly" ||
    files.length === 0 ||
    canonical.operands.some(isStdinOperand) ||
    canonical.flags.some(({ name, value }) => isStdinOperand(value ?? name))
  );
}

/**
 * Returns the value of `$(…)`. If `mayFail` is true the value may be empty, and `"$(…)/etc"` is then an absolute path.
 */
export function captureOutput(stream: Stream | undefined, mayFail: boolean): Value {
  if (stream?.kind === "text") {
    const { value } = stream;
    const mayBeEmpty = value.kind === "unknown" ? value.isPlainWord || value.hasNoWildcards : value.isToolchainPath;
    if (mayFail && !mayBeEmpty) return { ...CAPTURED_VALUE, secret: value.secret };
    return {
      ...value,
      ...(value.kind === "known" && { text: trimTrailingNewlines(value.text) }),
      isFromOutputOrLoop: true,
    };
  }
  const paths = stream?.kind === "paths" && stream.separator === "line" ? stream.getListing()?.paths : undefined;
  const value: Value = paths
    ? { kind: "oneOf", texts: paths, isMultiple: true, isFromOutputOrLoop: true }
    : CAPTURED_VALUE;
  return stream?.fullListings ? { ...value, fullListings: stream.fullListings } : value;
}

function trimTrailingNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n") end--;
  return text.slice(0, end);
}

/**
 * Returns the items that `xargs` or `read` receives, or undefined if quotes, backslashes or blanks would alter an item.
 */
export function splitStreamItems(stream: Stream | undefined, separator: Separator): readonly string[] | undefined {
  if (!stream || stream.isPartlyConsumed || separator === "other") return undefined;
  let lines: readonly string[] | undefined;
  if (stream.kind === "paths" && (stream.separator === "nul") === (separator === "nul"))
    lines = stream.getListing()?.paths;
  if (stream.kind === "text" && stream.value.kind === "known" && (separator === "blank" || separator === "line")) {
    lines = stream.value.text.split("\n").filter(Boolean);
  }
  return lines && splitLines(lines, separator);
}

/** As `splitStreamItems`, for a listing that is too long to enumerate. */
export function summarizeStreamItems(stream: Stream | undefined, separator: Separator): ListingSummary | undefined {
  if (stream?.kind !== "paths" || stream.isPartlyConsumed || separator === "other") return undefined;
  const summary = (stream.separator === "nul") === (separator === "nul") ? stream.getListing()?.summary : undefined;
  const paths = summary && splitLines(summary.paths, separator);
  return summary && paths && { ...summary, paths };
}

function splitLines(lines: readonly string[], separator: Separator): readonly string[] | undefined {
  if (separator === "nul") return lines;
  if (lines.some((line) => /["'\\]|^\s|\s$/.test(line))) return undefined;
  return separator === "blank" ? lines.flatMap((line) => line.split(/[ \t]+/)) : lines;
}

interface OutputContext {
  input: Stream | undefined;
  location: Location;
  fileSystem: FileSystem;
  getListing: () => ListingResult | undefined;
}

export function createOutputStream(
  { output }: Invocation,
  { input, location, fileSystem, getListing }: OutputContext,
): Stream | undefined {
  const unconsumedInput = input?.isPartlyConsumed ? undefined : input;
  switch (output?.kind) {
    case "text":
      return { kind: "text", value: { kind: "known", text: output.text } };
    case "word":
      return { kind: "text", value: { ...PLAIN_WORD_VALUE, isTemporaryPath: output.isTemporaryPath } };
    case "listing":
      return { kind: "paths", separator: output.listing.separator, getListing };
    case "input":
      return unconsumedInput && { ...unconsumedInput, ...(unconsumedInput.kind === "text" && { isDocument: false }) };
    case "inputLines":
      if (input?.kind === "text" && input.value.kind === "unknown" && !mayHaveWildcard(input.value))
        return { kind: "text", value: { ...WILDCARD_FREE_VALUE, secret: input.value.secret } };
      return unconsumedInput?.kind === "paths" && unconsumedInput.separator === "line"
        ? { ...unconsumedInput, fullListings: output.preservesAllLines ? unconsumedInput.fullListings : undefined }
        : undefined;
    case "workingDirectory":
      return { kind: "text", value: createDirectoryValue(location, (directory) => directory) };
    case "repositoryRoot":
      return {
        kind: "text",
        value: createDirectoryValue(
          location,
          (directory) => findRepository(fileSystem, fileSystem.resolveRealPath("", directory))?.root,
        ),
      };
    case "gitPath":
      return {
        kind: "text",
        value: createDirectoryValue(location, (directory) => {
          const { root, gitDirectory } = findRepository(fileSystem, fileSystem.resolveRealPath("", directory)) ?? {};
          // A linked worktree stores some of these paths in the shared repository.
          return root !== undefined && gitDirectory === joinPath(root, ".git")
            ? `${gitDirectory}/${output.name}`
            : undefined;
        }),
      };
    default:
      return undefined;
  }
}

export function createDirectoryValue(
  location: Location,
  mapDirectory: (directory: string) => string | undefined,
): Value {
  const texts = location.directories.flatMap((directory) => mapDirectory(directory) ?? []);
  const [text] = texts;
  if (!location.isKnown || text === undefined || texts.length < location.directories.length) return UNKNOWN_VALUE;
  const shape = texts.every(isSingleWordText) ? "word" : undefined;
  return texts.length === 1 ? { kind: "known", text, shape } : { kind: "oneOf", texts, shape };
}

export function isPlainWordStream(stream: Stream | undefined): boolean {
  return stream?.kind === "text" && stream.value.kind === "unknown" && stream.value.isPlainWord === true;
}
