// Reports git output that was not checked for denied or secret files, and suggests a checkable alternative.
import type { OpaqueEffect, RunEffect } from "../effects/effects.ts";
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { MAX_WALKED_COMMITS } from "../files/git/revisions.ts";
import { joinPath, resolvePath } from "../files/lexical-paths.ts";
import type { PrintedContent } from "../programs/table/development/git/printed-content.ts";
import { quoteShellWordIfNeeded } from "../text/shell-quote.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import type { PrintedPaths } from "./git-changes.ts";
import { listRestrictions } from "./git-restricted-paths.ts";

interface GitOutput {
  run: RunEffect;
  content: PrintedContent;
  directory: string;
  root: string;
}

const NAMING_ADVICE = "name the files after `--`";

export function formatGitCommand(words: readonly string[]): string {
  return words.map(quoteShellWordIfNeeded).join(" ");
}

/** Returns the `git log` command without its patches, or undefined if a flag other than `-p` requests them. */
function formatLogWithoutPatches({ words, invocation: { canonical } }: RunEffect): string | undefined {
  const texts = words.map(({ text }) => text).filter((text) => !/^(?:-[pu]|--patch|-U\d+)$/.test(text));
  const patchFlagCount = canonical.flags.filter(({ name }) => /^-[pU]$/.test(name)).length;
  const isRemovable = patchFlagCount > 0 && patchFlagCount === words.length - texts.length;
  const isKnown = !texts.some((text) => text.includes(UNKNOWN_TEXT));
  return canonical.path[1] === "log" && isRemovable && isKnown ? formatGitCommand(texts) : undefined;
}

function describeCause(
  { run, content }: GitOutput,
  cause: NonNullable<PrintedPaths["uncheckedCause"]>,
): [reason: string, advice: string] {
  if (cause === "unreadable")
    return ["permd cannot read the commits that it prints", `Use commit ids, or ${NAMING_ADVICE}.`];
  if (cause === "earlier-command")
    return ["an earlier git command may select any commit", "Run the commands in separate calls."];
  if (cause === "new-commits")
    return ["it prints commits that an earlier command fetches or creates", "Run the commands in separate calls."];
  if (cause === "unknown-revision")
    return [
      "permd cannot resolve its revision",
      `Get the commit's id with \`git rev-parse\` and write it out, or ${NAMING_ADVICE}.`,
    ];
  const reason = `it may print commits beyond the ${MAX_WALKED_COMMITS} that were checked`;
  if (content.followsRenames) return [reason, "Leave out --follow, and name the file's former paths too."];
  const command = formatLogWithoutPatches(run);
  return [
    reason,
    command
      ? `To list the commits without their files, run \`${command}\`, then \`git show\` on those that you need.`
      : `Name fewer commits, or ${NAMING_ADVICE}.`,
  ];
}

function printsSubmodules({ run, content, root }: GitOutput, { fileSystem }: EvaluationContext): boolean {
  const entersSubmodules = run.invocation.canonical.flags.some(({ name, value = "log" }) =>
    name === "--submodule"
      ? !/^(?:log|short)$/.test(value)
      : name === "--recurse-submodules" && content.source === "trees",
  );
  return entersSubmodules && fileSystem.getType(joinPath(root, ".gitmodules")) !== undefined;
}

/** Returns the strictest restriction that may apply to a file that `pathspecs` select. */
function findPossibleRestriction(
  { root, directory }: GitOutput,
  pathspecs: readonly string[],
  context: EvaluationContext,
): OpaqueEffect["possibleRestriction"] {
  const isLiteral = pathspecs.length > 0 && pathspecs.every((text) => /^[^:\0*?[\\]+$/.test(text));
  const paths = isLiteral ? pathspecs.map((text) => resolvePath(directory, text)) : [root];
  const restriction = listRestrictions(context).find((behavior) =>
    paths.some((path) => context.mayMatchBelow(behavior, { access: "read", tool: "Read", path })),
  );
  return restriction ?? (context.isBypassActive ? undefined : "secret");
}

export function createUncheckedOutputEffect(
  output: GitOutput,
  cause: PrintedPaths["uncheckedCause"],
  pathspecs: readonly string[],
  context: EvaluationContext,
): OpaqueEffect | undefined {
  const { run } = output;
  const description = printsSubmodules(output, context)
    ? ["it prints the files of submodules", "Run git in each submodule instead."]
    : cause && describeCause(output, cause);
  const possibleRestriction = description && findPossibleRestriction(output, pathspecs, context);
  if (!possibleRestriction) return undefined;
  const [reason = "", advice] = description;
  return { kind: "opaque", reason, advice, possibleRestriction, span: run.span, command: run };
}
