// The permd CLI. An agent may run read-only subcommands; every other invocation is a `tampering` risk.
import type { CommandEntry, ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { createReadOnlyEntry, mapNamesToEntry } from "./development/helpers.ts";

const LOG_FILTERS = "--since= --until= --verdict= --agent= --project=* -t|--tool= --grep= -n|--limit=";
const RULE_FLAGS = "--allow= --ask= --deny=";

/** Only the user may enable the classifier, so a `permd check` that could call it needs a rule. */
function inspectCheck(call: ProgramCall): void {
  const maySelectAutoMode = call
    .getFlagValues("--permission-mode")
    .some(({ kind, text }) => kind !== "known" || text === "auto");
  if ((maySelectAutoMode || call.hasFlag("--task")) && !call.hasFlag("--no-classifier")) {
    call.requireRule("it may send its text to the classifier", "exact");
  }
}

/** Subcommands that change no state with any arguments. */
const READ_ONLY_SUBCOMMANDS: Record<string, CommandEntry> = {
  check: {
    ...createReadOnlyEntry(`-t|--tool= --input= --task= --no-classifier ${RULE_FLAGS} --allowedTools= --disallowedTools= --coreTools=
      --excludeTools= --allowed-tools= --disallowed-tools= --add-dir= --permission-mode= --dangerously-skip-permissions`),
    inspect: inspectCheck,
  },
  ...mapNamesToEntry("status sessions checkpoints", createReadOnlyEntry("", "")),
  doctor: createReadOnlyEntry("--require-policy=", ""),
  log: createReadOnlyEntry(`${LOG_FILTERS} --all --would-change -f|--follow`, ""),
  suggest: createReadOnlyEntry("--since= --agent= -n|--limit=", ""),
  replay: createReadOnlyEntry(`${LOG_FILTERS} ${RULE_FLAGS} --replace= --policy= --all-projects`, "read"),
  test: createReadOnlyEntry("--settings-dir= --policy=", "read"),
  policy: {
    category: "readOnly",
    subcommands: { show: createReadOnlyEntry("", ""), hash: createReadOnlyEntry("", "read") },
  },
  help: createReadOnlyEntry(),
};

export const PERMD: ProgramEntry = {
  names: "permd",
  infoFlags: "--version -V --help -h",
  subcommandHelpFlags: "--help -h",
  sharedFlags: { harmless: "--json -s|--session= --scope=" },
  note: `\`mode\` and \`add-dir\` only without an operand, and \`check\` with \`--task\` or auto mode only with
    \`--no-classifier\`. Whatever changes state or answers a prompt counts as tampering.`,
  subcommands: {
    ...READ_ONLY_SUBCOMMANDS,
    // With --follow, the process registers as an approver, so agents' prompts wait for its answer.
    pending: { category: "readOnly", flags: { needsRule: "-f|--follow" } },
    mode: createReadOnlyEntry("-y|--yes", ""),
    sandbox: {
      category: "readOnly",
      subcommands: { status: createReadOnlyEntry("", ""), ...mapNamesToEntry("on off", {}) },
    },
    "add-dir": createReadOnlyEntry("--remember", ""),
    rules: {
      category: "readOnly",
      subcommands: {
        list: createReadOnlyEntry("", ""),
        lint: { category: "readOnly", flags: { needsRule: "--fix", harmless: "--policy=" } },
        ...mapNamesToEntry("add remove", {}),
      },
    },
    migrate: { flags: { harmless: "-y|--yes", readOnly: "--dry-run" } },
    undo: { flags: { harmless: "-y|--yes", readOnly: "--dry-run" }, operands: "text" },
    import: { flags: { readOnly: "--dry-run" }, operands: "text" },
    ...mapNamesToEntry("init run trust answer watch permissions ui install uninstall hook acp serve stop", {}),
  },
  inspect(call) {
    const isReadOnlySubcommand = Object.hasOwn(READ_ONLY_SUBCOMMANDS, call.parsed.subcommands[0] ?? "");
    if (!isReadOnlySubcommand && (call.category !== "readOnly" || call.risks.length > 0)) {
      call.addRisk("tampering", "it can change permd's rules or state, or answer a prompt");
    }
  },
  examples: {
    approved: [
      "permd check --json -- rm -rf /",
      "permd rules",
      "permd rules list",
      "permd mode",
      "permd policy hash",
      "permd rules lint --policy policy.json",
      "permd sandbox",
      "permd sandbox status",
      "permd --help",
      "permd trust --help",
      "permd log --verdict deny -n 5 --project src",
      "permd import claude --dry-run",
      "permd checkpoints --json",
      "permd undo --dry-run",
      "permd check --permission-mode auto --no-classifier -- ls",
    ],
    asks: [
      "permd trust",
      "permd init --yes",
      "permd install --system",
      "permd uninstall --system",
      "permd sandbox off",
      "permd import claude",
      "permd migrate --yes",
      "permd undo",
      "permd undo --yes -- --dry-run",
      "permd mode plan",
      "permd pending --follow",
      "permd rules lint --fix",
      "permd rules -- add allow Bash",
      "permd check --permission-mode auto -- ls",
      "permd check --task 'tidy up' -- ls",
      "permd unheard-of",
      'permd "$x"',
      "permd",
    ],
  },
};
