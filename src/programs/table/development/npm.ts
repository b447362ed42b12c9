// npm and npx, and the entries that other JavaScript package managers share with them.
import type { ConfigFileCheck } from "../../../effects/invocation.ts";
import { createKnownArgument, CWD_ARGUMENT, joinArguments } from "../../argument.ts";
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { FlagTable } from "../../flag-types.ts";
import type { ProgramCall } from "../../program-call.ts";
import {
  checkDashPrefixedValues,
  createGroupEntry,
  createReadOnlyEntry,
  createRunnerEntry,
  createSecretPrintingEntry,
  createTaskEntry,
  EXACT_RULE_COMMAND,
  inspectRunner,
  inspectTask,
  mapNamesToEntry,
  matchesKnownArgument,
  PRINTS_SETTINGS,
  PUBLISHES_PACKAGE,
  RUNS_PROJECT_REASON,
} from "./helpers.ts";
import { addInstallScripts, inspectInstall } from "./install-scripts.ts";
import { addPackageScript, createLifecycleInspector } from "./package-scripts.ts";

const PROGRAM_SELECTING_FLAG = /^--(?:pack|call|scr|node-o|userc|globalc|reg)/;

/** `npx tsc@5` runs `tsc`; the suggested rule keeps the version suffix. */
export function createPackageRunnerEntry(flags: FlagTable): CommandEntry {
  return {
    ...createRunnerEntry(flags),
    inspect(call) {
      inspectRunner(call);
      const [name, ...rest] = call.innerCommand?.words ?? [];
      if (!call.innerCommand || name?.kind !== "known") return;
      const program = { ...name, text: name.text.replace(/(?<=.)@[^/]*$/, "") };
      if (call.hasFlag("--shell-mode")) call.addNestedScript(call.innerCommand.words);
      else if (program.text !== name.text) {
        call.nestedCommands.pop();
        call.addNestedCommand(call.innerCommand.wordIndex, [program, ...rest]);
      }
    },
  };
}

const NON_SENSITIVE_SETTING = /^(?!.*(?:auth|token|pass|key|cert|otp|proxy))[a-z][\w-]*$/i;

function inspectSettings(call: ProgramCall): void {
  const isNonSensitive =
    call.operands.length > 0 && call.operands.every((name) => matchesKnownArgument(name, NON_SENSITIVE_SETTING));
  if (!isNonSensitive) PRINTS_SETTINGS.inspect?.(call);
}

export function createConfigEntry(getEntry: CommandEntry): CommandEntry {
  return createGroupEntry({
    get: { ...getEntry, inspect: inspectSettings },
    "list|ls": PRINTS_SETTINGS,
    "*": EXACT_RULE_COMMAND,
  });
}

/** `npm test`: the subcommand is the script's name. */
export function inspectScriptSubcommand(call: ProgramCall): void {
  addPackageScript(call, createKnownArgument(call.parsed.subcommands.at(-1) ?? ""), call.operands);
}

export const INSTALL_COMMAND: CommandEntry = {
  reason: "it installs packages and runs their scripts",
  inspect: inspectInstall,
};
const inspectTest = createLifecycleInspector("test");
export function inspectInstallAndTest(call: ProgramCall): void {
  addInstallScripts(call, { hasPackages: false });
  inspectTest(call);
}
export const RESTART_COMMAND: CommandEntry = {
  reason: RUNS_PROJECT_REASON,
  inspect: createLifecycleInspector("restart stop start"),
};
export const PACK_COMMAND: CommandEntry = {
  reason: "it writes an archive of the package",
  inspect: createLifecycleInspector("pack prepare"),
};
const inspectVersionChange = createLifecycleInspector("version");
export const VERSION_COMMAND: CommandEntry = {
  reason: "it may change the package's version",
  inspect(call) {
    if (call.words.length > call.parsed.subcommandsEnd) inspectVersionChange(call);
  },
};
export const PUBLISH_COMMAND: CommandEntry = {
  ...PUBLISHES_PACKAGE,
  inspect: createLifecycleInspector("prepublishOnly pack prepare publish"),
};

export const ACCOUNT_COMMANDS = {
  publish: PUBLISH_COMMAND,
  ...mapNamesToEntry("unpublish deprecate owner|author access dist-tag|dist-tags", {
    ...EXACT_RULE_COMMAND,
    reason: "it may change a published package",
  }),
  ...mapNamesToEntry("login logout", { ...EXACT_RULE_COMMAND, reason: "it changes the registry credentials" }),
  token: createSecretPrintingEntry("access tokens"),
};

const NPM_FLAGS: FlagTable = {
  harmless: `--workspace|-w= --workspaces|-ws --include-workspace-root --global|-g --json --silent|-s --quiet|-q
    --loglevel= --parseable --long|-l --color=? --no-color --omit= --include= --if-present`,
  directory: "--prefix|-C=",
  needsRule: "--registry= --cache= --save-dev|-D --save-exact|-E --force|-f --ignore-scripts --dry-run --yes|-y --tag=",
  runsCode: "--script-shell= --node-options= --userconfig= --globalconfig= --shell=",
  script: "--git= --editor= --browser=",
};
const NPM_EXEC = createPackageRunnerEntry({
  harmless: "--package|-p= --no --no-install --offline --prefer-offline",
  script: "--call|-c=",
});

/**
 * npm has its own rules for expanding bundles and abbreviations, under which a flag may consume a different word as its
 * value.
 */
function inspectNpm(call: ProgramCall): void {
  checkDashPrefixedValues(call);
  for (const { definition, word, name } of call.parsed.flags) {
    const [originalName = ""] = word.text.split("=", 1);
    if (definition && !definition.aliases.includes(originalName)) call.requireRule(`${name} is abbreviated or bundled`);
  }
  if (call.category === "readOnly") call.files.push({ access: "list", path: CWD_ARGUMENT });
}

/** Unlike npx, `npm exec` also parses its own flags among the nested command's arguments, up to `--`. */
function inspectNpmExec(call: ProgramCall): void {
  NPM_EXEC.inspect?.(call);
  if (call.parsed.doubleDashIndex === 0) return;
  const doubleDashIndex = call.operands.findIndex(({ text }) => text === "--");
  const flag = call.operands
    .slice(1, doubleDashIndex < 0 ? undefined : doubleDashIndex)
    .find(({ text }) => PROGRAM_SELECTING_FLAG.test(text));
  if (flag) call.addRisk("runsCode", "npm reads a flag that chooses what runs", flag);
}

/** `npm explore NAME -- WORDS` joins the words into a shell script, which runs in the package's directory. */
function inspectExplore(call: ProgramCall): void {
  const [name, ...words] = call.operands;
  if (!name || words.length === 0) return;
  const directory = name.kind === "known" ? createKnownArgument(`node_modules/${name.text}`, name) : name;
  call.nestedCommands.push({ kind: "script", script: joinArguments(words), directory, isTransparentWrapper: false });
}

/** A specifier that is not a registry package, such as a URL or a repository, names a host. */
function inspectPackageName(call: ProgramCall): void {
  const [name] = call.operands;
  if (name && !matchesKnownArgument(name, /^(?:@[\w.-]+\/)?\w[\w.-]*(?:@[\w.^~<>=*|+ -]+)?$/))
    call.requireRule("it may reach a host that the command names");
}

export const NPMRC: ConfigFileCheck = {
  file: ".npmrc",
  unsafePattern: /registry|proxy|config|cache|logs|file|options|\\|\$\{/i,
};

const OTHER_COMMANDS = `adduser|add-user approve-scripts bugs|issues completion deny-scripts diff docs|home doctor
  find-dupes fund help|hlep help-search install-scripts org|ogr ping profile query repo sbom
  shrinkwrap stage star stars team trust undeprecate unstar whoami`;

export const NPM: ProgramEntry = {
  names: "npm",
  configFiles: (call) => (call.parsed.subcommands[0] === "view" ? [NPMRC] : []),
  reason: "it may change packages or run their scripts",
  style: "getopt",
  infoFlags: "--version -v --help -h",
  subcommandHelpFlags: "--help -h",
  sharedFlags: NPM_FLAGS,
  allowsAbbreviation: true,
  subcommands: {
    ...mapNamesToEntry(OTHER_COMMANDS, {}),
    "ls|list|la|ll": createReadOnlyEntry(
      "--all|-a --depth= --link --package-lock-only --prod|--production --dev --unicode -p",
    ),
    "explain|why": createReadOnlyEntry(),
    ...mapNamesToEntry("root prefix", createReadOnlyEntry("", "")),
    "run|run-script|rum|urn": {
      reason: RUNS_PROJECT_REASON,
      inspect(call) {
        inspectTask(call);
        addPackageScript(call, call.operands[0], call.operands.slice(1));
        if (call.operands.length > 0) return;
        call.setCategory("readOnly");
        call.files.push({ access: "list", path: CWD_ARGUMENT });
      },
    },
    ...mapNamesToEntry("test|t|tst start stop", { reason: RUNS_PROJECT_REASON, inspect: inspectScriptSubcommand }),
    restart: RESTART_COMMAND,
    ...mapNamesToEntry("install-test|it install-ci-test|cit|sit|clean-install-test", {
      inspect: inspectInstallAndTest,
    }),
    "version|verison": VERSION_COMMAND,
    pack: PACK_COMMAND,
    "install|i|add|in|ins|inst|insta|instal|isnt|isnta|isntal|isntall": INSTALL_COMMAND,
    "ci|clean-install|ic|install-clean": INSTALL_COMMAND,
    "uninstall|remove|rm|r|un|unlink": { inspect: inspectInstall },
    ...mapNamesToEntry("update|u|up|upgrade|udpate dedupe|ddp prune rebuild|rb link|ln", { inspect: inspectInstall }),
    "view|info|show|v": { ...createReadOnlyEntry(), inspect: inspectPackageName },
    ...mapNamesToEntry("outdated audit search|s|se|find", {
      reason: "it queries a registry that the project can choose",
    }),
    // In npm itself, -p means --parseable.
    "exec|x": {
      ...NPM_EXEC,
      flags: { ...NPM_EXEC.flags, harmless: `${NPM_EXEC.flags?.harmless} --package= -p` },
      inspect: inspectNpmExec,
    },
    "init|create|innit": createTaskEntry(),
    "config|c": createConfigEntry(createReadOnlyEntry()),
    get: { ...createReadOnlyEntry(), inspect: inspectSettings },
    pkg: createGroupEntry({
      get: {
        ...createReadOnlyEntry(),
        inspect: (call) => void call.files.push({ access: "read", path: createKnownArgument("package.json") }),
      },
    }),
    cache: createGroupEntry(),
    ...mapNamesToEntry("set edit", EXACT_RULE_COMMAND),
    explore: { ...EXACT_RULE_COMMAND, inspect: inspectExplore },
    ...ACCOUNT_COMMANDS,
  },
  inspect: inspectNpm,
  note: "`npm view` only for a registry's package, while the project's `.npmrc` names no registry. `npm run` only with no script, and `config get` only for settings that hold no credentials.",
  examples: {
    approved: [
      "npm ls --depth=0",
      "npm config get prefix",
      "npm explain react",
      "npm view @types/node@20 version",
      "npm root -g",
      "npm pkg get name version",
      "npm run",
      "npm --version",
    ],
    asks: [
      "npm test",
      "npm run build",
      "npm install",
      "npm pkg set version=1.0.0",
      "npm pkg fix",
      "npm --prefix ../outside pkg get",
      "npm vie react",
      "npm view github:a/b",
      "npm view react --registry=https://a.test",
      "npm config get //host/:_authToken",
      "npm ls --registry=x",
      "npm ls -w --logs-dir=x",
      "npm -wgC ls install",
      "npm --pre install ls",
      "npm --prefix ../outside run",
    ],
  },
};

export const NPX: ProgramEntry = {
  ...NPM_EXEC,
  names: "npx",
  sharedFlags: NPM_FLAGS,
  infoFlags: "--version -v",
  examples: { asks: ["npx tsc", "npx -c ls"] },
};
