// Programs that set up the environment of another command, repeat it or restart it. Deny rules also match the nested
// command.
import { createKnownArgument, stripArgumentPrefix } from "../../argument.ts";
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { ProgramCall } from "../../program-call.ts";
import { addCommandAfterAssignments } from "../wrappers.ts";
import {
  addCommandAfterOperands,
  createGroupEntry,
  createRunnerEntry,
  EXACT_RULE_COMMAND,
  inspectRunner,
  mapNamesToEntry,
} from "./helpers.ts";
import { inspectScriptOperand } from "./interpreters.ts";
import { addMatchingPackageScripts } from "./package-scripts.ts";

const SECRET_STORE_REASON = "it provides access to secrets";
const SCRIPT_RUNNER = { reason: "it runs other commands", suggestion: "exact" } satisfies CommandEntry;
const DOTENV = createRunnerEntry({
  harmless: "-o|--override --no-override -v= -c=?",
  digest: "-e= -f|--file|--env-file=",
  secret: "-p=",
});

/** Creates an entry that runs its operands, or the shell script in the value of `--command`. */
function createEnvironmentRunnerEntry(harmlessFlags: string, scriptFlag = "--command="): CommandEntry {
  return {
    reason: "it runs another program",
    flags: { harmless: harmlessFlags, script: scriptFlag },
    // aws-vault takes a profile before the command.
    inspect: (call) => addCommandAfterOperands(call, call.name === "aws-vault" ? 1 : 0),
  };
}

function addOperandScripts(call: ProgramCall): void {
  for (const script of call.operands) {
    // concurrently expands `npm:build` to `npm run build`.
    const name = stripArgumentPrefix(script, /^(?:npm|pnpm|yarn|bun):/);
    if (name?.kind === "known" && name.text.includes("*"))
      addMatchingPackageScripts(call, [name.text.replace(/[ (].*/s, "")]);
    else
      call.addNestedScript(
        name ? [createKnownArgument(`${script.text.split(":", 1)[0]} run`, script), name] : [script],
      );
  }
}

export const COMMAND_RUNNERS: ProgramEntry[] = [
  {
    names: "cross-env",
    reason: "it runs another program",
    flagsEndAfter: 1,
    inspect(call) {
      addCommandAfterAssignments(call, undefined);
      inspectRunner(call);
    },
    examples: { asks: ["cross-env CI=1 ls"] },
  },
  {
    names: "cross-env-shell",
    ...SCRIPT_RUNNER,
    style: "none",
    inspect: (call) => call.addNestedScript(call.operands),
    examples: { asks: ["cross-env-shell CI=1 'ls src'"] },
  },
  {
    ...DOTENV,
    names: "dotenv dotenvx env-cmd",
    suggestion: "exact",
    subcommands: { run: { ...DOTENV, suggestion: "exact" } },
    examples: { asks: ["dotenv -- ls", "dotenv run ls"] },
  },
  { ...createRunnerEntry(), names: "shx", examples: { asks: ["shx ls"] } },
  {
    ...createRunnerEntry({
      harmless: `-a|--auto-servernum -d|--auto-display -l|--listen-tcp -n|--server-num= -p|--xauth-protocol=
        -s|--server-args= -w|--wait=`,
      write: "-e|--error-file= -f|--auth-file=",
    }),
    names: "xvfb-run",
    style: "getopt",
    examples: { asks: ["xvfb-run -a ls"] },
  },
  {
    names: "nix-shell",
    ...SCRIPT_RUNNER,
    flags: { harmless: "-p|--packages --pure -A|--attr= -I= --arg== --argstr==", script: "--run= --command=" },
    examples: { asks: ["nix-shell -p jq --run ls"] },
  },
  {
    names: "nix",
    infoFlags: "--version",
    reason: "it builds or runs packages",
    sharedFlags: { harmless: "--impure --extra-experimental-features= --experimental-features=" },
    subcommands: {
      ...mapNamesToEntry("develop shell", { flags: { command: "-c|--command=" }, inspect: inspectRunner }),
      ...mapNamesToEntry("run eval repl", EXACT_RULE_COMMAND),
      flake: createGroupEntry(),
    },
    examples: { asks: ["nix develop -c ls", "nix build"] },
  },
  {
    names: "op doppler aws-vault",
    reason: SECRET_STORE_REASON,
    sharedFlags: { harmless: "-p|--project= -c|--config= -t|--token= --scope= --account=" },
    subcommands: { "run|exec": createEnvironmentRunnerEntry("--env-file= --mount="), "*": EXACT_RULE_COMMAND },
    examples: { asks: ["op run -- ls", "doppler secrets", "doppler run --command ls"] },
  },
  {
    names: "infisical",
    reason: SECRET_STORE_REASON,
    sharedFlags: { harmless: "-e|--env= --path= --projectId= --token= --domain=" },
    subcommands: { run: createEnvironmentRunnerEntry("-t|--tags=", "-c|--command="), "*": EXACT_RULE_COMMAND },
    examples: { asks: ["infisical run -- ls", "infisical run -c ls"] },
  },
  {
    names: "hyperfine",
    infoFlags: "--version",
    ...SCRIPT_RUNNER,
    flags: {
      harmless: `-w|--warmup= -m|--min-runs= -M|--max-runs= -r|--runs= -n|--command-name= -u|--time-unit= --style= --sort=
        -L|--parameter-list== -P|--parameter-scan== -D|--parameter-step-size= -N -i|--ignore-failure --show-output`,
      read: "--input=",
      write: "--export-json= --export-csv= --export-markdown= --export-asciidoc= --output=",
      runsCode: "-S|--shell=",
      script: "-s|--setup= -p|--prepare= -C|--conclude= -c|--cleanup= --reference=",
    },
    inspect: addOperandScripts,
    examples: { asks: ["hyperfine -w 3 ls 'ls -l'"] },
  },
  {
    names: "concurrently conc",
    ...SCRIPT_RUNNER,
    flags: {
      harmless: `-n|--names= -c|--prefix-colors= -p|--prefix= -s|--success= -m|--max-processes= -t|--timestamp-format=
        -k|--kill-others --kill-others-on-fail -r|--raw -g|--group --restart-tries= --restart-after= --hide=`,
      script: "--teardown=",
    },
    inspect: addOperandScripts,
    examples: { asks: ["concurrently -k 'npm:dev' ls"] },
  },
  {
    names: "start-server-and-test start-test server-test",
    ...SCRIPT_RUNNER,
    // An operand is a script name, a command line or a URL.
    inspect(call) {
      addMatchingPackageScripts(
        call,
        call.operands.map(({ text }) => text),
      );
      for (const operand of call.operands) if (operand.text.includes(" ")) call.addNestedScript([operand]);
    },
    examples: { asks: ["start-server-and-test dev 3000 e2e"] },
  },
  {
    names: "envchain",
    reason: SECRET_STORE_REASON,
    suggestion: "exact",
    flagsEndAfter: 1,
    operands: "text command",
    examples: { asks: ["envchain aws ls"] },
  },
  {
    names: "entr",
    ...SCRIPT_RUNNER,
    flags: { harmless: "-a -c -d -n -p -r -s -z" },
    flagsEndAfter: 1,
    operands: (call) => (call.hasFlag("-s") ? "text..." : "command"),
    inspect(call) {
      if (call.hasFlag("-s")) call.addNestedScript(call.operands);
    },
    examples: { asks: ["ls | entr -r ls"] },
  },
  {
    names: "watchexec",
    infoFlags: "--version",
    ...SCRIPT_RUNNER,
    flags: {
      harmless: `-w|--watch= -W|--watch-non-recursive= -e|--exts= -f|--filter= -i|--ignore= -d|--debounce= -s|--signal=
        -E|--env= -o|--on-busy-update= --stop-signal= --stop-timeout= --delay-run= --shell= -c|--clear=? -r|--restart -n
        -p|--postpone -q|--quiet`,
      directory: "--workdir=",
    },
    flagsEndAfter: 1,
    inspect: (call) => call.addNestedScript(call.operands),
    examples: { asks: ["watchexec -e ts -- ls"] },
  },
  {
    names: "nodemon",
    reason: "it runs a script",
    flags: {
      harmless: "-w|--watch= -e|--ext= -i|--ignore= -d|--delay= -s|--signal= -L|--legacy-watch -q|--quiet -V|--verbose",
      risky: "-x|--exec=",
      runsCode: "--config=",
    },
    inspect(call) {
      const program = call.getLastFlagValue("--exec");
      if (program) call.addNestedScript([program, ...call.operands]);
      else inspectScriptOperand(call);
    },
    examples: { asks: ["nodemon a.js", "nodemon --exec ls"] },
  },
];
