// JavaScript's package managers and script runners.
import type { Argument } from "../../../effects/invocation.ts";
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { ProgramCall } from "../../program-call.ts";
import {
  createGroupEntry,
  createRunnerEntry,
  createTaskEntry,
  EXACT_RULE_COMMAND,
  inspectTask,
  mapNamesToEntry,
  matchesKnownArgument,
  PUBLISHES_PACKAGE,
  RUNS_PROJECT_REASON,
  suggestPrefixThrough,
} from "./helpers.ts";
import { addInstallScripts, inspectInstall } from "./install-scripts.ts";
import { INLINE_CODE_REASON, inspectScriptOperand } from "./interpreters.ts";
import {
  ACCOUNT_COMMANDS,
  createConfigEntry,
  createPackageRunnerEntry,
  inspectInstallAndTest,
  inspectScriptSubcommand,
  INSTALL_COMMAND,
  NPM,
  NPMRC,
  NPX,
  PACK_COMMAND,
  PUBLISH_COMMAND,
  RESTART_COMMAND,
  VERSION_COMMAND,
} from "./npm.ts";
import { PACKAGE_MANAGER_ALIASES } from "./package-manager-aliases.ts";
import { addMatchingPackageScripts, addPackageScriptAt, addPipelineScripts } from "./package-scripts.ts";

/**
 * Programs whose arguments can specify arbitrary actions. pnpm, yarn and bun run one if no script has its name.
 */
const GENERAL_PURPOSE_PROGRAM = new RegExp(
  `^(?:${[
    String.raw`node|tsx|ts-node|bun|deno|npx|(?:ba|z|da)?sh|python[\d.]*|perl|ruby|env|xargs|sudo|rm|curl|wget|ssh|permd`,
    "rimraf|del-cli|shx|cross-env(?:-shell)?|dotenvx?|env-cmd|concurrently|nodemon",
  ].join("|")})$`,
);
/** Common script names, some of which are also the names of system programs. */
const SCRIPT_NAME =
  /:|^(?:build|check|clean|dev|format|fmt|lint|serve|start|stop|test|watch|deploy|release|reset|sync|link|kill|sort|diff|patch|open)$/;
const SCRIPT_FILE = /^[./]|\.[cm]?[jt]sx?$/;
const PROJECT_VERSION_REASON = "the project can choose which version of it runs";

function inspectScriptOrProgram(call: ProgramCall, wordIndex: number | undefined): void {
  addPackageScriptAt(call, wordIndex);
  const words = wordIndex === undefined ? [] : call.words.slice(wordIndex);
  if (wordIndex !== undefined && matchesKnownArgument(words[0], GENERAL_PURPOSE_PROGRAM))
    return void call.addNestedCommand(wordIndex);
  suggestPrefixThrough(call, wordIndex);
  // The name may be a project script or a program, so only deny and ask rules match it as a program.
  if (words[0]?.kind === "known" && !SCRIPT_NAME.test(words[0].text)) {
    call.addSpeculativeCommand({ kind: "command", words });
  }
}

/** `pnpm test`: the script name is in the subcommand position. */
const IMPLICIT_SCRIPT: CommandEntry = {
  reason: RUNS_PROJECT_REASON,
  style: "none",
  inspect: (call) => inspectScriptOrProgram(call, call.parsed.subcommandsEnd - 1),
};

const RUN_SCRIPT: CommandEntry = {
  ...createTaskEntry(),
  inspect(call) {
    inspectTask(call);
    addPackageScriptAt(call, call.parsed.operandWordIndexes[0]);
  },
};
/** `pnpm recursive run build`: any operand may be the script's name. */
const EVERY_WORKSPACE: CommandEntry = {
  ...EXACT_RULE_COMMAND,
  reason: RUNS_PROJECT_REASON,
  inspect: (call) =>
    addMatchingPackageScripts(
      call,
      call.operands.map(({ text }) => text),
    ),
};

/** Lets deny and ask rules match `operands` as another command of the same package manager. */
function addForwardedCommand(call: ProgramCall, operands: readonly Argument[]): void {
  const words = [...call.words.slice(0, 1), ...operands];
  if (words.length > 1) call.addSpeculativeCommand({ kind: "command", words });
}

/** `pnpm with 11 run build`: another pnpm command follows `operandCount` operands. */
function createForwardingEntry(operandCount: number): CommandEntry {
  return {
    ...EXACT_RULE_COMMAND,
    style: "none",
    inspect: (call) => addForwardedCommand(call, call.words.slice(call.parsed.subcommandsEnd + operandCount)),
  };
}

/** `yarn workspaces foreach -A run build`: the operands are the arguments of another yarn command. */
const YARN_FOREACH: CommandEntry = {
  ...EVERY_WORKSPACE,
  flags: {
    harmless: `-A|--all -R|--recursive -W|--worktree --from= --since=? --include= --exclude= --no-private -p|--parallel
      -i|--interlaced -j|--jobs= -t|--topological --topological-dev -v|--verbose -n|--dry-run`,
  },
  flagsEndAfter: 1,
  inspect(call) {
    EVERY_WORKSPACE.inspect?.(call);
    addForwardedCommand(call, call.operands);
  },
};
const CHANGES_PACKAGES: CommandEntry = { reason: "it changes the installed packages", inspect: inspectInstall };
/** A script named `rebuild` replaces the subcommand. */
const PNPM_REBUILD: CommandEntry = {
  ...CHANGES_PACKAGES,
  inspect(call) {
    inspectInstall(call);
    inspectScriptSubcommand(call);
  },
};

const PNPM_PIPELINE: CommandEntry = {
  reason: RUNS_PROJECT_REASON,
  flags: { harmless: "--dry-run --json" },
  inspect(call) {
    // Before pnpm 12.4, `pnpm pipeline` runs the script named `pipeline`.
    IMPLICIT_SCRIPT.inspect?.(call);
    if (call.hasFlag("--dry-run") && !call.words.some(({ text }) => /^--(?:no-dry-run|dry-run=)|^false$/.test(text)))
      return;
    addInstallScripts(call, { hasPackages: false });
    addPipelineScripts(call);
  },
};

const PNPM: ProgramEntry = {
  names: "pnpm",
  reason: PROJECT_VERSION_REASON,
  infoFlags: "--version -v",
  configFiles: [
    NPMRC,
    { file: "package.json", unsafePattern: /packageManager|devEngines|"pnpm"|\\u/ },
    { file: "pnpm-workspace.yaml", unsafePattern: /config|pnpmfile|registr|options|\\/i },
    { file: ".pnpmfile.cjs", unsafePattern: /^/ },
    { file: ".pnpmfile.mjs", unsafePattern: /^/ },
  ],
  note: "Only while the project chooses no version, hook or registry for it.",
  sharedFlags: {
    harmless: `--filter|-F= --filter-prod= --recursive|-r --workspace-root|-w --parallel --stream --silent|-s --reporter=
      --loglevel= --if-present --workspace-concurrency= --aggregate-output --no-bail --include-workspace-root --ignore-scripts --global|-g --save-dev|-D`,
    directory: "--dir|-C|--prefix=",
    runsCode:
      "--shell-mode|-c --script-shell= --node-options= --pnpmfile= --config.script-shell= --config.node-options=",
  },
  subcommands: {
    "run|run-script": RUN_SCRIPT,
    exec: createPackageRunnerEntry({}),
    dlx: createPackageRunnerEntry({ harmless: "--package=" }),
    create: createTaskEntry(),
    ...mapNamesToEntry("install|i add ci|clean-install|ic|install-clean", INSTALL_COMMAND),
    ...mapNamesToEntry("remove|rm|uninstall|un|uni update|up|upgrade dedupe prune link|ln", CHANGES_PACKAGES),
    "rebuild|rb": PNPM_REBUILD,
    restart: RESTART_COMMAND,
    pipeline: PNPM_PIPELINE,
    with: createForwardingEntry(1),
    pm: createForwardingEntry(0),
    "install-test|it": { reason: RUNS_PROJECT_REASON, inspect: inspectInstallAndTest },
    ...mapNamesToEntry("list|ls root bin why", { reason: PROJECT_VERSION_REASON }),
    pack: PACK_COMMAND,
    version: VERSION_COMMAND,
    "test|t|tst": { reason: RUNS_PROJECT_REASON, style: "none", inspect: inspectScriptSubcommand },
    "config|c": createConfigEntry({}),
    ...mapNamesToEntry("store env", createGroupEntry()),
    "recursive|multi|m": EVERY_WORKSPACE,
    set: EXACT_RULE_COMMAND,
    ...ACCOUNT_COMMANDS,
    "*": IMPLICIT_SCRIPT,
  },
  examples: { approved: ["pnpm --version"], asks: ["pnpm --filter web test", "pnpm exec tsc", "pnpm list"] },
};

const YARN_COMMANDS: Record<string, CommandEntry> = {
  run: {
    ...createTaskEntry({ harmless: "-T|--top-level" }),
    inspect: (call) => inspectScriptOrProgram(call, call.parsed.operandWordIndexes[0]),
  },
  exec: createRunnerEntry(),
  dlx: createPackageRunnerEntry({ harmless: "--package|-p= -q|--quiet" }),
  create: createTaskEntry(),
  ...mapNamesToEntry("install add", INSTALL_COMMAND),
  ...mapNamesToEntry("remove upgrade upgrade-interactive up rebuild dedupe unplug", CHANGES_PACKAGES),
  pack: PACK_COMMAND,
  version: VERSION_COMMAND,
  config: createConfigEntry({}),
  ...mapNamesToEntry("global cache set plugin", createGroupEntry({ "*": EXACT_RULE_COMMAND })),
  npm: createGroupEntry({ publish: PUBLISH_COMMAND, "*": EXACT_RULE_COMMAND }),
  workspaces: createGroupEntry({ run: RUN_SCRIPT, foreach: YARN_FOREACH, focus: INSTALL_COMMAND }),
  ...ACCOUNT_COMMANDS,
  "*": IMPLICIT_SCRIPT,
};

const YARN: ProgramEntry = {
  names: "yarn yarnpkg",
  reason: PROJECT_VERSION_REASON,
  sharedFlags: {
    harmless: "-s|--silent --verbose --frozen-lockfile --immutable -D|--dev --ignore-scripts",
    directory: "--cwd=",
  },
  subcommands: { ...YARN_COMMANDS, workspace: createGroupEntry({ "*": createGroupEntry(YARN_COMMANDS) }) },
  inspect(call) {
    if (
      call.parsed.subcommands.length === 0 &&
      !call.words.some(({ text }) => /^(?:-[vh]|--version|--help)$/.test(text))
    )
      inspectInstall(call);
  },
  examples: { asks: ["yarn", "yarn --version", "yarn workspace web build"] },
};

/** The word at `wordIndex` may name a file, a package script or a program. */
function inspectBunTarget(call: ProgramCall, wordIndex: number | undefined): void {
  const target = wordIndex === undefined ? undefined : call.words[wordIndex];
  if (target?.kind === "unknown") call.reportUnknownArgument(target, "any script");
  if (target && SCRIPT_FILE.test(target.text)) call.files.push({ access: "read", path: target });
  inspectScriptOrProgram(call, matchesKnownArgument(target, /^-$|^\/dev\//) ? undefined : wordIndex);
}

const BUNX = createPackageRunnerEntry({ harmless: "--bun --package|-p= --silent" });

const BUN_INSTALL: CommandEntry = { ...INSTALL_COMMAND, flags: { harmless: "--global|-g --ignore-scripts" } };

const BUN: ProgramEntry = {
  names: "bun",
  reason: RUNS_PROJECT_REASON,
  infoFlags: "--version -v --revision",
  sharedFlags: {
    harmless: "--watch --hot --bun|-b --silent --smol --filter|-F= --workspaces --if-present --timeout= --port=",
    directory: "--cwd=",
    list: "--env-file=",
    risky: "-e|--eval= -p|--print=",
    runsCode: "-r|--preload|--require|--import=",
  },
  inspect(call) {
    if (call.hasFlag("--eval")) call.reason = INLINE_CODE_REASON;
  },
  subcommands: {
    run: { ...createTaskEntry(), inspect: (call) => inspectBunTarget(call, call.parsed.operandWordIndexes[0]) },
    test: { reason: RUNS_PROJECT_REASON, flags: { harmless: "-t|--test-name-pattern=" } },
    ...mapNamesToEntry("install|i add|a ci", BUN_INSTALL),
    ...mapNamesToEntry("remove|rm|uninstall update patch", { ...BUN_INSTALL, ...CHANGES_PACKAGES }),
    build: {},
    x: BUNX,
    "create|c": createTaskEntry(),
    pm: createGroupEntry({ pack: PACK_COMMAND, version: VERSION_COMMAND }),
    exec: {
      suggestion: "exact",
      inspect(call) {
        call.addNestedScript(call.operands);
      },
    },
    repl: EXACT_RULE_COMMAND,
    publish: PUBLISH_COMMAND,
    "*": { ...IMPLICIT_SCRIPT, inspect: (call) => inspectBunTarget(call, call.parsed.subcommandsEnd - 1) },
  },
  examples: { approved: ["bun --version"], asks: ["bun test", "bun run build", "bun -e 1", "bun a.ts"] },
};

const DENO_RUN: CommandEntry = {
  ...createTaskEntry({
    harmless: `-A|--allow-all -R|--allow-read=? -W|--allow-write=? -N|--allow-net=? -E|--allow-env=? --allow-run=?
      --watch=? -q|--quiet -c|--config= --no-check=?`,
  }),
  inspect: inspectScriptOperand,
};

export const NODE_PACKAGES: ProgramEntry[] = [
  NPM,
  PNPM,
  YARN,
  BUN,
  NPX,
  ...PACKAGE_MANAGER_ALIASES,
  {
    ...createPackageRunnerEntry({ harmless: "--package=", runsCode: "--shell-mode|-c" }),
    names: "pnpx",
    examples: { asks: ["pnpx tsc"] },
  },
  { ...BUNX, names: "bunx", examples: { asks: ["bunx tsc"] } },
  {
    names: "npm-run-all npm-run-all2 run-s run-p",
    reason: RUNS_PROJECT_REASON,
    // An operand is a name pattern, optionally followed by the script's arguments.
    inspect: (call) =>
      addMatchingPackageScripts(
        call,
        call.operands.map(({ text }) => text.split(" ", 1).join("")),
      ),
    examples: { asks: ["run-s lint test:*"] },
  },
  {
    names: "corepack",
    infoFlags: "--version -v",
    subcommands: {
      ...mapNamesToEntry("enable disable prepare install use up pack", {}),
      "*": {
        reason: PROJECT_VERSION_REASON,
        style: "none",
        inspect(call) {
          const wordIndex = call.parsed.subcommandsEnd - 1;
          const [manager, ...words] = call.words.slice(wordIndex);
          // `yarn@4` runs yarn.
          const isVersioned = manager?.kind === "known" && manager.text.includes("@");
          call.addNestedCommand(
            wordIndex,
            isVersioned ? [{ ...manager, text: manager.text.replace(/@.*/s, "") }, ...words] : undefined,
          );
        },
      },
    },
    examples: { approved: ["corepack --version"], asks: ["corepack pnpm --version", "corepack enable"] },
  },
  {
    names: "deno",
    infoFlags: "--version -V",
    subcommands: {
      ...mapNamesToEntry("run serve", DENO_RUN),
      task: {
        ...RUN_SCRIPT,
        flags: { harmless: "-c|--config= --cwd= -f|--filter= -q|--quiet", risky: "--eval" },
      },
      ...mapNamesToEntry("eval repl x", EXACT_RULE_COMMAND),
      publish: PUBLISHES_PACKAGE,
    },
    examples: { approved: ["deno --version"], asks: ["deno run a.ts", "deno eval 1", "deno test"] },
  },
];
