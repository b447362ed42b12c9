// Programs that run project-defined tasks, or run a command with the tool versions that the project selects.
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { FlagTable } from "../../flag-types.ts";
import { addPrefixedCommand } from "../../prefixed-command.ts";
import type { ProgramCall } from "../../program-call.ts";
import {
  addCommandAfterDoubleDash,
  addCommandAfterOperands,
  createGroupEntry,
  createReadOnlyEntry,
  createRunnerEntry,
  createSecretPrintingEntry,
  createTaskEntry,
  EXACT_RULE_COMMAND,
  inspectTask,
  mapNamesToEntry,
  matchesKnownArgument,
  PUBLISHES_PACKAGE,
  RUNS_PROJECT_REASON,
  suggestPrefixThrough,
} from "./helpers.ts";
import { addMatchingPackageScripts } from "./package-scripts.ts";

/** A `NAME=value` operand that changes how recipes are run, or that make expands into a command. */
const CODE_RUNNING_OVERRIDE = /^(?:SHELL|\.SHELLFLAGS|MAKE\w*)\s*[:+?]*=|^[^=]*!=|=.*(?:\$[({]|[;&|`\n])/s;

/** The suggested rule is exact, because a wildcard after one target would cover any further target. */
function inspectTargets(call: ProgramCall): void {
  for (const word of call.operands) {
    if (CODE_RUNNING_OVERRIDE.test(word.text))
      call.addRisk("runsCode", "a variable that it sets can run a command", word);
  }
  call.suggestion = "exact";
}

function createTargetRunnerEntry(flags: FlagTable): CommandEntry {
  return { reason: RUNS_PROJECT_REASON, flags, inspect: inspectTargets };
}

const IMPLICIT_TASK: CommandEntry = {
  reason: RUNS_PROJECT_REASON,
  style: "none",
  inspect: (call) => suggestPrefixThrough(call, call.parsed.subcommandsEnd - 1),
};

/** turbo, nx and lerna run the package scripts that have a task's name. turbo also accepts `package#task`. */
function inspectWorkspaceTasks(call: ProgramCall): void {
  const [subcommand] = call.parsed.subcommands;
  if (subcommand === undefined || subcommand === "exec") return;
  const names = [subcommand, ...call.operands.slice(0, call.parsed.doubleDashIndex).map(({ text }) => text)];
  addMatchingPackageScripts(
    call,
    names.map((name) => name.replace(call.name === "nx" ? /^[^:]*:/ : /^.*#/, "")),
  );
}

const MISE_RUN = createTaskEntry({
  harmless: "-f|--force -n|--dry-run -c|--continue-on-error -o|--output= -t|--tool= -r|--raw -S|--silent",
  runsCode: "-s|--shell=",
});
const BUILD_TOOL: CommandEntry = {
  reason: RUNS_PROJECT_REASON,
  inspect(call) {
    // `cmake -E` and `-P` run any command or script.
    if (call.words.some(({ text }) => /^(?:-[EP]|exec$|devenv$)/.test(text))) call.suggestion = "exact";
    else if (matchesKnownArgument(call.words[1], /^--build$/)) suggestPrefixThrough(call, 1);
  },
};
const PRINTS_ENVIRONMENT = createSecretPrintingEntry("the project's environment");

export const TASK_RUNNERS: ProgramEntry[] = [
  {
    ...createTargetRunnerEntry({
      harmless: `-j|--jobs=? -k|--keep-going -s|--silent|--quiet -n|--dry-run|--just-print|--recon -B|--always-make
        -i|--ignore-errors -w|--print-directory --no-print-directory -q|--question -I|--include-dir= -o|--old-file=
        -W|--what-if= -O|--output-sync=? -l|--load-average=?`,
      directory: "-C|--directory=",
      read: "-f|--file|--makefile=",
      runsCode: "-E|--eval=",
      secret: "-p|--print-data-base",
    }),
    names: "make gmake",
    style: "getopt",
    infoFlags: "--version -v",
    examples: { approved: ["make --version"], asks: ["make", "make -n", "make build"] },
  },
  {
    ...createTargetRunnerEntry({
      harmless: "-l|--list -n|--dry-run -q|--quiet -v|--verbose -s|--show= --summary --set==",
      directory: "-d|--working-directory=",
      read: "-f|--file|--justfile=",
      runsCode: "--shell= --shell-arg=",
      script: "--chooser=",
      command: "-c|--command=",
      secret: "--evaluate",
    }),
    names: "just",
    infoFlags: "--version -V",
    flagsEndAfter: 1,
    examples: { approved: ["just --version"], asks: ["just test", "just --list"] },
  },
  {
    ...createTargetRunnerEntry({
      harmless: "-l|--list -s|--silent -v|--verbose -f|--force -p|--parallel",
      directory: "-d|--dir=",
      read: "-t|--file|--taskfile=",
    }),
    names: "task",
    examples: { asks: ["task build", "task --list"] },
  },
  {
    ...createTargetRunnerEntry({
      harmless: "-T|--tasks=? -t|--trace=?",
      runsCode: "-e|--execute= -E|--execute-continue= -p|--execute-print=",
    }),
    names: "rake",
    examples: { asks: ["rake test", "rake -T"] },
  },
  {
    ...BUILD_TOOL,
    names: "cmake ctest meson",
    infoFlags: "--version",
    examples: { approved: ["cmake --version"], asks: ["cmake --build build"] },
  },
  {
    ...BUILD_TOOL,
    names: "ninja",
    style: "getopt",
    infoFlags: "--version",
    flags: { harmless: "-j= -k= -l= -n -v|--verbose -d= -t= -w=", directory: "-C=", read: "-f=" },
    examples: { approved: ["ninja --version"], asks: ["ninja -n", "ninja -C src -j4"] },
  },
  // tox loads the project's `toxfile.py` even to print its version.
  { ...BUILD_TOOL, names: "tox nox", examples: { asks: ["tox -e py", "tox --version"] } },
  {
    names: "bazel bazelisk",
    reason: RUNS_PROJECT_REASON,
    subcommands: { run: createTaskEntry() },
    examples: { asks: ["bazel query //...", "bazel test //..."] },
  },
  {
    names: "turbo nx lerna",
    reason: RUNS_PROJECT_REASON,
    sharedFlags: { harmless: "-F|--filter= --scope=", directory: "--cwd=" },
    subcommands: {
      run: { reason: RUNS_PROJECT_REASON, inspect: inspectTask },
      exec: { inspect: addCommandAfterOperands },
      ...mapNamesToEntry("release login", EXACT_RULE_COMMAND),
      publish: PUBLISHES_PACKAGE,
      "*": { ...IMPLICIT_TASK, style: "plain" },
    },
    inspect: inspectWorkspaceTasks,
    examples: { asks: ["turbo run build", "nx test web"] },
  },
  {
    names: "mise rtx",
    reason: "the project's configuration can make it run commands",
    infoFlags: "--version -V",
    sharedFlags: { harmless: "-q|--quiet -v|--verbose -y|--yes -j|--jobs= -E|--env=", directory: "-C|--cd=" },
    subcommands: {
      "run|r": MISE_RUN,
      "watch|w": createTaskEntry(),
      "exec|x": {
        flags: { script: "-c|--command=" },
        inspect: addCommandAfterDoubleDash,
      },
      "tasks|task|t": createGroupEntry({ "run|r": MISE_RUN, ...mapNamesToEntry("add edit", EXACT_RULE_COMMAND) }),
      ...mapNamesToEntry("env|e set hook-env", PRINTS_ENVIRONMENT),
      ...mapNamesToEntry("trust implode settings config|cfg en", EXACT_RULE_COMMAND),
      ...mapNamesToEntry("plugins|plugin|p cache generate", createGroupEntry()),
      "*": IMPLICIT_TASK,
    },
    examples: {
      approved: ["mise --version"],
      asks: ["mise run lint", "mise tasks ls", "mise env", "mise exec -- cat a.txt"],
    },
  },
  {
    names: "asdf",
    infoFlags: "--version",
    subcommands: {
      ...mapNamesToEntry("current list", createReadOnlyEntry()),
      plugin: createGroupEntry({ list: createReadOnlyEntry("", "") }),
      exec: createRunnerEntry(),
      env: EXACT_RULE_COMMAND,
    },
    examples: { approved: ["asdf current"], asks: ["asdf install", "asdf exec node a.js"] },
  },
  {
    names: "pyenv rbenv nodenv",
    infoFlags: "--version",
    subcommands: {
      ...mapNamesToEntry("version versions root", createReadOnlyEntry("--bare", "")),
      which: createReadOnlyEntry("", "name"),
      exec: createRunnerEntry(),
    },
    examples: { approved: ["pyenv versions", "rbenv which ruby"], asks: ["pyenv local 3.12", "pyenv exec pytest"] },
  },
  {
    names: "fnm nvm volta",
    // `volta which` fetches the pinned tools, through hooks that may name a program or a host.
    configFiles: (call) =>
      call.name === "volta" && call.parsed.subcommands[0] === "which"
        ? [
            { file: ".volta/hooks.json", unsafePattern: /^/ },
            { file: "package.json", unsafePattern: /"extends"|\\u/ },
          ]
        : [],
    infoFlags: "--version",
    subcommands: {
      ...mapNamesToEntry("list|ls current", createReadOnlyEntry("", "")),
      which: createReadOnlyEntry(),
      exec: {
        ...createRunnerEntry({ harmless: "--using= --silent" }),
        // nvm takes a version before the command.
        operands: (call) => (call.name === "nvm" ? "text command" : "command"),
        flagsEndAfter: 1,
      },
      run: { ...EXACT_RULE_COMMAND, inspect: addPrefixedCommand },
    },
    examples: { approved: ["fnm list", "nvm current"], asks: ["fnm install 22", "fnm exec --using=22 npm test"] },
  },
  {
    names: "direnv",
    infoFlags: "--version",
    subcommands: {
      exec: { operands: "text command", suggestion: "exact" },
      ...mapNamesToEntry("export dump", PRINTS_ENVIRONMENT),
      "*": EXACT_RULE_COMMAND,
    },
    examples: { asks: ["direnv allow", "direnv exec . ls"] },
  },
];
