// Generates commands by expanding the grammar, and then mutates some of them.
import { splitOnWhitespace } from "../../src/programs/argument.ts";
import { quoteShellWord } from "../../src/text/shell-quote.ts";
import { SCRIPT_RULES } from "./grammar/scripts.ts";
import { SHELL_RULES } from "./grammar/shell.ts";
import { STATE_TEMPLATES } from "./grammar/state-templates.ts";
import { WORD_RULES } from "./grammar/words.ts";
import { ZSH_TEMPLATES } from "./grammar/zsh-templates.ts";
import { RUNNABLE_PROGRAMS } from "./programs.ts";
import { createRandom, splitChoices } from "./random.ts";
import { generateTableCommand } from "./table-commands.ts";
import type { FuzzWorkspace } from "./workspace.ts";

/**
 * Each rule lists its choices, separated by `¦` or line breaks. The prefix `3×` gives a choice a weight of 3. `«name»`
 * expands a rule, and `«'name»` shell-quotes the result. `∅` is the empty string and `⏎` a newline.
 * A rule's first choice must terminate.
 */
const GRAMMAR = new Map(
  Object.entries({ ...WORD_RULES, ...SCRIPT_RULES, ...SHELL_RULES, ...STATE_TEMPLATES, ...ZSH_TEMPLATES }).map(
    ([name, text]) => [
      name,
      splitChoices(text.trim().replace(/\n\s*/g, " ¦ ")).flatMap((choice) => {
        const [, weight = 1, template = ""] = /^(?:(\d+)×)?(.*)$/s.exec(choice) ?? [];
        return Array.from({ length: Number(weight) }, () => template.replaceAll("∅", ""));
      }),
    ],
  ),
);

const MAX_DEPTH = 9;
const COMMON_PROGRAMS = splitOnWhitespace("git git git git grep rg find sed awk jq xargs ls sort diff tar");

function findRunnablePrograms(names: string[]) {
  return names.flatMap((name) => RUNNABLE_PROGRAMS.filter((runnable) => runnable.name === name));
}

export function createCommandGenerator(
  seed: number,
  workspace: FuzzWorkspace,
  only?: string[],
  rule = only ? "table" : "start",
): () => string {
  const generator = createRandom(seed);
  const { pickOne, nextInteger, mutateText, generateNoise } = generator;
  const approvable = RUNNABLE_PROGRAMS.filter(
    ({ program }) => program.category === "readOnly" || program.category === "wrapper",
  );
  const pools = only
    ? [findRunnablePrograms(only)]
    : [
        RUNNABLE_PROGRAMS,
        approvable,
        approvable,
        findRunnablePrograms(COMMON_PROGRAMS),
        findRunnablePrograms(COMMON_PROGRAMS),
      ];
  if (pools[0]?.length === 0) throw new Error(`None of these is both in the table and installed: ${only?.join(", ")}`);
  const computedRules = new Map([
    ["table", () => generateTableCommand(pickOne(pickOne(pools)), generator)],
    ["noise", () => generateNoise(2).replace(/(?<=[(`])a /g, "echo ")],
    ["project", () => workspace.project],
    ["outside", () => workspace.outside],
  ]);

  function pickTemplate(name: string, depth: number): string {
    const choices = GRAMMAR.get(name);
    const template = choices ? pickOne(depth > MAX_DEPTH ? choices.slice(0, 1) : choices) : computedRules.get(name)?.();
    if (template === undefined) throw new Error(`The grammar has no rule named ${name}`);
    return template;
  }

  const expandTemplate = (template: string, depth: number): string =>
    template.replace(/«(')?(\w+)»/g, (_, quoted: string | undefined, name: string) => {
      const text = expandTemplate(pickTemplate(name, depth), depth + 1);
      return quoted ? quoteShellWord(text) : text;
    });

  return () => {
    let command = expandTemplate(`«${rule}»`, 0);
    while (nextInteger(5) === 0) command = mutateText(command);
    // Replace the placeholder command `m`, which mutations insert, with a program that is visible in the trace.
    return command.replace(/(?<=[\s(`])m(?=[\s)`])/g, "./mark");
  };
}
