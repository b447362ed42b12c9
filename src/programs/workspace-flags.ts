// Flags that select where, or in how many jobs, a task runs. They do not change which task runs.
import type { Argument } from "../effects/invocation.ts";
import { mayChangeWordCount } from "./argument.ts";
import type { ParsedFlag } from "./parsed-arguments.ts";
import type { ProgramCall } from "./program-call.ts";
import { PUBLISHES_PACKAGE } from "./table/development/helpers.ts";

const MAKE_FLAGS = "--jobs --directory --keep-going --silent --no-print-directory --output-sync --load-average";
const MAVEN_FLAGS = "--projects --also-make --threads --quiet --batch-mode --offline --no-transfer-progress";
const GRADLE_FLAGS = "--project-dir --parallel --max-workers --continue --quiet --offline --no-daemon --console";
const YARN_FLAGS = "--cwd --silent";
const WORKSPACE_FLAGS = new Map(
  Object.entries({
    npm: "--workspace --workspaces --include-workspace-root --prefix --if-present --silent",
    pnpm: `--filter --filter-prod --recursive --workspace-root --include-workspace-root --dir --parallel --stream
      --workspace-concurrency --aggregate-output --no-bail --if-present --silent`,
    yarn: YARN_FLAGS,
    yarnpkg: YARN_FLAGS,
    bun: "--filter --workspaces --cwd --if-present --silent",
    turbo: "--filter --cwd",
    make: MAKE_FLAGS,
    gmake: MAKE_FLAGS,
    task: "--dir --parallel",
    uv: "--directory --package --all-packages --frozen --locked --no-sync --offline --quiet",
    poetry: "--directory",
    go: "-C",
    cargo: "--package --workspace --jobs --quiet --locked --offline --frozen",
    ninja: "-C -j -k -l",
    mvn: MAVEN_FLAGS,
    mvnw: MAVEN_FLAGS,
    gradle: GRADLE_FLAGS,
    gradlew: GRADLE_FLAGS,
  }).map(([program, flags]) => [program, flags.split(/\s+/)]),
);
/** Approval to release one package is not approval to release the others. */
const RELEASE_SUBCOMMAND = /^(?:publish|unpublish|deprecate|version|dist-tag|owner|access)$/;

const isRelease = ({ parsed, reason }: ProgramCall) =>
  reason === PUBLISHES_PACKAGE.reason || parsed.subcommands.some((subcommand) => RELEASE_SUBCOMMAND.test(subcommand));

/** yarn's own commands. Any other word names a script. */
const YARN_COMMAND =
  /^(?:add|bin|cache|config|constraints|create|dedupe|dlx|exec|init|install|link|node|npm|pack|patch.*|plugin|publish|rebuild|remove|set|stage|unlink|unplug|up|version|workspaces?)$/;

const isNumber = (word: Argument | undefined) =>
  word?.kind === "unknown" ? word.isNumber === true : /^\d+$/.test(word?.text ?? "");

function isRemovableFlag({ definition, word, values }: ParsedFlag, names: readonly string[]): boolean {
  if (!definition?.aliases.some((alias) => names.includes(alias))) return false;
  // npm resolves an abbreviation by its own rules, and reads a value that starts with a dash as another flag.
  const isUnabbreviated = !word.text.startsWith("--") || definition.aliases.includes(word.text.replace(/=.*/s, ""));
  return isUnabbreviated && values.every((value) => !mayChangeWordCount(value) && !value.text.startsWith("-"));
}

/** `yarn workspaces foreach -A run build` and `yarn workspaces run build` are `yarn run build` in each workspace. */
function removeYarnWorkspaces({ words, parsed }: ProgramCall): Argument[] | undefined {
  const subcommand = words[2]?.text;
  if (subcommand === "run") return words.toSpliced(1, 1);
  const [start] = parsed.operandWordIndexes;
  const [first] = parsed.operands;
  const isScript = subcommand === "foreach" && first?.kind === "known" && !YARN_COMMAND.test(first.text);
  const hasOnlyRemovableFlags = parsed.flags.every(
    (flag) => flag.definition?.kind === "harmless" && isRemovableFlag(flag, flag.definition.aliases),
  );
  return isScript && hasOnlyRemovableFlags && start !== undefined ? words.toSpliced(1, start - 1) : undefined;
}

/** Returns the command's words without its workspace and job flags, or undefined if it has none. */
export function removeWorkspaceFlags(call: ProgramCall): Argument[] | undefined {
  const { name, words, parsed } = call;
  const names = WORKSPACE_FLAGS.get(name);
  if (!names || isRelease(call)) return undefined;
  if (name.startsWith("yarn") && words[1]?.text === "workspaces") return removeYarnWorkspaces(call);
  const isYarnWorkspace = name.startsWith("yarn") && words[1]?.text === "workspace" && words.length > 3;
  const removedIndexes = new Set(isYarnWorkspace && words[2]?.kind === "known" ? [1, 2] : []);
  // A bundle such as `-sj4` is removed only as a whole.
  const keptWords = new Set(parsed.flags.filter((flag) => !isRemovableFlag(flag, names)).map(({ word }) => word));
  for (const flag of parsed.flags) {
    if (keptWords.has(flag.word) || (flag.isBundled && !name.endsWith("make"))) continue;
    const hasSeparateJobCount =
      flag.definition?.aliases.includes("--jobs") && flag.values.length === 0 && isNumber(words[flag.end]);
    for (let index = flag.start; index < flag.end + (hasSeparateJobCount ? 1 : 0); index++) removedIndexes.add(index);
  }
  return removedIndexes.size > 0 ? words.filter((_, index) => !removedIndexes.has(index)) : undefined;
}
