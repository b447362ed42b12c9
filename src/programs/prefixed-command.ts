// A program without a table entry may be a wrapper: `tracer git push` probably runs `git push`.
import type { Argument } from "../effects/invocation.ts";
import { stripArgumentPrefix } from "./argument.ts";
import { mayBeFlagValue } from "./parse.ts";
import type { ProgramCall } from "./program-call.ts";

/** Program names that are unlikely to be another program's subcommand with a different meaning. */
const DISTINCTIVE_PROGRAM = new RegExp(
  `^(?:/[\\w/]+/)?(?:${`git gh glab npm npx pnpm yarn bun node pip pip3 uv python python3 pytest cargo make docker podman kubectl helm
    terraform tofu pulumi aws gcloud az psql mysql curl wget ssh scp rsync sudo env xargs bash sh zsh chmod chown permd`
    .split(/\s+/)
    .join("|")})$`,
);
/** After a subcommand such as `run`, these names are programs too. */
const FILE_PROGRAM = /^(?:\/[\w/]+\/)?(?:rm|rmdir|mv|cp|dd|ln|cat|tee|sed|find|shred|truncate|kill|pkill|killall)$/;
/** Programs whose arguments are text, even if they name a program: `echo git push`. */
const TEXT_PROGRAM = /^(?:echo|printf|grep|rg|which|man|help)$/;
/** Programs without a table entry whose operands are a command. */
const WRAPPER_PROGRAM = /^(?:summon|envconsul|pkgx|with-env|dotenv-flow|env-run|envdir|chpst|tini|dumb-init)$/;
const RUN_SUBCOMMAND = /^(?:(?:\w+:)?(?:run|exec)|exec-env|x)$/;
/** Another subcommand, an assignment or a duration that precedes the command. */
const COMMAND_PREFIX = /^(?:proxy|stat|record|\w+=.*|\d[\d.]*[smh]?)$/s;
const SCRIPT_FLAG = /^(?:-c|--(?:command|cmd|exec|run|on[A-Z]\w+))$/;
const MAX_LEADING_OPERANDS = 8;
const MAX_SCRIPT_INDEX = 16;

function findCommandIndex({ name: program, words, parsed }: ProgramCall): number | undefined {
  const { operandWordIndexes, doubleDashIndex, subcommands } = parsed;
  let isRunner = WRAPPER_PROGRAM.test(program) || RUN_SUBCOMMAND.test(subcommands.at(-1) ?? "");
  let firstRunnerOperand: number | undefined;
  let nameCount = 0;
  for (const index of operandWordIndexes.slice(0, Math.min(doubleDashIndex ?? Infinity, MAX_LEADING_OPERANDS))) {
    const [name = "", nextWord] = [words[index]?.text, words[index + 1]?.text];
    // `rm` is also a common subcommand, so it counts as a program only if `-rf` follows.
    const isProgram =
      (isRunner && FILE_PROGRAM.test(name)) ||
      (name === "rm" ? /^-(?:[rR]f|f[rR])/.test(nextWord ?? "") : DISTINCTIVE_PROGRAM.test(name));
    if (isProgram && nextWord !== undefined && (isRunner || nameCount === 0)) return index;
    if (RUN_SUBCOMMAND.test(name) && firstRunnerOperand === undefined) isRunner = true;
    else if (!COMMAND_PREFIX.test(name) && !mayBeFlagValue(parsed, index)) {
      if (isRunner) firstRunnerOperand ??= index;
      if (TEXT_PROGRAM.test(name)) break;
      // One name may select a command group, a profile or an environment: `env run NAME rm x`.
      if (++nameCount > (isRunner ? 2 : 1)) break;
    }
  }
  return doubleDashIndex === undefined ? firstRunnerOperand : operandWordIndexes[doubleDashIndex];
}

/** Finds a quoted command line in a flag (`tracer --command 'git push'`) or after a subcommand such as `run`. */
function findScript({ words }: ProgramCall): Argument | undefined {
  const isRunner = /^(?:run|exec(?:-\w+)?)$/.test(words[1]?.text ?? "");
  for (const [index, word] of words.slice(0, MAX_SCRIPT_INDEX).entries()) {
    const attachedValue = stripArgumentPrefix(word, /^--(?:command|cmd|exec|run)=/);
    const previousText = words[index - 1]?.text ?? "";
    const mayBeScript = SCRIPT_FLAG.test(previousText) || (isRunner && !/^-[^-]|^--./.test(previousText));
    const script = attachedValue ?? (mayBeScript ? word : undefined);
    if (script?.kind !== "known") continue;
    const program = /^\S+(?= )/.exec(script.text)?.[0] ?? "";
    if (DISTINCTIVE_PROGRAM.test(program) || FILE_PROGRAM.test(program)) return script;
  }
  return undefined;
}

/** Adds the command that `call` may run. It is marked `isRemote`, so only deny and ask rules on commands apply. */
export function addPrefixedCommand(call: ProgramCall): void {
  const script = findScript(call);
  if (script) call.addSpeculativeCommand({ kind: "script", script });
  const index = findCommandIndex(call);
  if (index === undefined || call.words[index]?.kind !== "known") return;
  call.addSpeculativeCommand({ kind: "command", words: call.words.slice(index) });
}
