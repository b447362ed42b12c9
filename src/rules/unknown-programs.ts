// Finds the deny rules that a command could match, if the command's program is unknown.
import type { UnknownProgram } from "../effects/effects.ts";
import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { getBasename } from "../files/lexical-paths.ts";
import { createKnownArgument } from "../programs/argument.ts";
import { describeCommand } from "../programs/describe.ts";
import type { CommandEntry } from "./canonical-rules.ts";
import { createPatternRule } from "./pattern-index.ts";
import type { RankedRule } from "./ranking.ts";
import type { SimpleRestrictions } from "./simple-restrictions.ts";
import { WILDCARD } from "./text-pattern.ts";

/** The limit on program count times word count. Above the limit, every rule is a possible match. */
const MAX_CANDIDATE_WORDS = 4000;

const getProgramText = ({ command }: CommandEntry) => command.words[0]?.replaceAll(WILDCARD, "") ?? "";
const toRankedRule = ({ entry, command }: CommandEntry) => createPatternRule(entry, command);

export function findUnknownProgramMatches(
  restrictions: SimpleRestrictions,
  { arguments: operands, conventionalName }: UnknownProgram,
): RankedRule[] {
  const { rules } = restrictions;
  const programs = new Set([conventionalName ?? UNKNOWN_TEXT, ...rules.map(getProgramText).filter(Boolean)]);
  // The program may be `eval` or a wrapper, which runs its arguments.
  const mayRunUnknownText = !conventionalName && operands.some(({ kind }) => kind !== "known");
  if (mayRunUnknownText || (programs.size + operands.length) * (operands.length + 1) > MAX_CANDIDATE_WORDS)
    return rules.map(toRankedRule);
  const scripts = operands.filter(({ text }) => /\s/.test(text));
  const mentionedWords = new Set(
    scripts.flatMap(({ text }) =>
      text
        .replace(/["'\\]/g, "")
        .split(/[\s;&|()`]+/)
        .map(getBasename),
    ),
  );
  const mentionedRules = rules.filter(
    (rule) => getProgramText(rule) !== "" && mentionedWords.has(getProgramText(rule)),
  );

  const findCommandMatches = (words: Argument[], includesCompletable = true) => {
    const { canonical } = describeCommand(words);
    const commandForms = [words.map(({ text }) => text).join(" ")];
    const definiteMatches = restrictions.findMatches({ commandForms, canonical });
    return includesCompletable
      ? [...definiteMatches, ...restrictions.canonical.findCompletableRules(canonical)]
      : definiteMatches;
  };
  // `"$PYTHON" -m pytest` must not match `sudo *`, but `"$PYTHON" -rf src` must match `rm -rf *`.
  const namesOnlyProgram = ({ command }: CommandEntry) => command.words.slice(1).every((word) => word === WILDCARD);
  const isUnrelated = (rule: CommandEntry) =>
    conventionalName !== undefined &&
    namesOnlyProgram(rule) &&
    !getProgramText(rule).startsWith(conventionalName) &&
    !rule.command.words[0]?.startsWith(WILDCARD);
  const unrelatedEntries = new Set(rules.filter(isUnrelated).map(({ entry }) => entry));
  // The unknown argument in `"$PYTHON" "$script"` must not complete a rule for `git` or `rm`.
  const matches = [...programs].flatMap((program) =>
    findCommandMatches([createKnownArgument(program), ...operands], program.startsWith(conventionalName ?? "")),
  );
  const wrappedMatches = operands.flatMap(({ text }, index) => {
    const name = getBasename(text);
    return programs.has(name) ? findCommandMatches([createKnownArgument(name), ...operands.slice(index + 1)]) : [];
  });
  return [
    ...wrappedMatches,
    ...matches.filter(({ entry }) => !unrelatedEntries.has(entry)),
    ...mentionedRules.map(toRankedRule),
  ];
}
