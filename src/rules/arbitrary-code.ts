// Detects allow rules that permit arbitrary code execution.
import { type CommandPattern, endsInWildcard } from "./command-pattern.ts";
import { WILDCARD } from "./text-pattern.ts";

const CODE_RUNNERS = new Set(
  `sh bash zsh dash ksh fish pwsh powershell cmd eval source . sudo doas su ssh npx pnpx bunx uvx
  python py pypy node nodejs tsx ts-node perl ruby php lua Rscript osascript
  ash csh tcsh nu busybox pkexec luajit R julia tclsh expect elixir groovy jshell irb ipython awk gawk mawk`.split(
    /\s+/,
  ),
);

const WRAPPERS = new Set("command env exec nice nohup setsid time timeout watch xargs stdbuf builtin".split(" "));

const RUNNER_SUBCOMMANDS = new Map(
  Object.entries({
    npm: ["exec", "x"],
    pnpm: ["exec", "dlx"],
    yarn: ["exec", "dlx"],
    bun: ["x", "run"],
    deno: ["run", "eval"],
    uv: ["run"],
    pipx: ["run"],
    poetry: ["run"],
    pipenv: ["run"],
    conda: ["run"],
    bundle: ["exec"],
    docker: ["run", "exec"],
    podman: ["run", "exec"],
    mise: ["exec", "x"],
    pdm: ["run"],
    pixi: ["run"],
  }),
);

/** Flags with which a runner only prints its version or help, or checks or runs the project's files. */
const HARMLESS_FLAG = /^(?:--version|-[vV]|--help|-h|--check|--test|-n|-l)$/;
/** A flag, a duration, a variable assignment, a shell option or standard input. */
const NON_OPERAND = /^(?:-|\w+=|(?:\/c|\d+[smh]?|pipefail|\/dev\/stdin)$)/;
const MAX_PREFIX_WORDS = 32;

/**
 * `directly`: the wildcard matches the code or program (`python *`, `npm exec *`, `* --version`).
 * `indirectly`: it matches a runner subcommand (`npm *`), or a wrapper's nested command, which is evaluated separately.
 */
export function classifyArbitraryCode(command: CommandPattern): "directly" | "indirectly" | undefined {
  const [head = ""] = command.pieces;
  if (command.isCompound || (command.pieces.length === 1 && !endsInWildcard(command))) return undefined;
  if (command.words[0]?.startsWith(WILDCARD)) return "directly";
  const words = head.split(" ").filter(Boolean);
  // `Bash(ba*)` matches `bash -c …`.
  const isPartialName = words.length === 1 && command.words[0]?.includes(WILDCARD) === true;
  if (
    isPartialName &&
    CODE_RUNNERS.values().some((name) => name.startsWith(getProgramName(head)) && !head.endsWith("/"))
  )
    return "directly";
  return classifyPrefix(words.slice(0, MAX_PREFIX_WORDS));
}

function getProgramName(word: string): string {
  return word.replace(/^.*[/\\]/s, "").replace(/(?<=[a-z])(?:\d[\d.]{0,6})?(?:\.exe)?$/, "");
}

function classifyPrefix(words: readonly string[]): "directly" | "indirectly" | undefined {
  const programIndex = words.findIndex((word) => !word.includes("="));
  const [first = "", ...rest] = words.slice(Math.max(0, programIndex));
  const program = getProgramName(first);
  const subcommands = RUNNER_SUBCOMMANDS.get(program);
  if ((subcommands || WRAPPERS.has(program)) && rest.length === 0) return "indirectly";
  const isWrapper = WRAPPERS.has(program);
  if (!isWrapper && !CODE_RUNNERS.has(program) && !subcommands?.includes(rest.shift() ?? "")) return undefined;
  const operandIndex = rest.findIndex((word) => !NON_OPERAND.test(word) || HARMLESS_FLAG.test(word));
  if (operandIndex < 0) return isWrapper ? "indirectly" : "directly";
  // The operand may be a runner itself: `uv run python *`, `sudo bash -c *`.
  return classifyPrefix(rest.slice(operandIndex));
}
