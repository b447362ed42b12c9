// Programs that are aliases for a command of a JavaScript package manager. Deny and ask rules also match that command.
import { createKnownArgument, splitOnWhitespace } from "../../argument.ts";
import type { ProgramEntry } from "../../entry.ts";
import type { ProgramCall } from "../../program-call.ts";
import { createPackageRunnerEntry } from "./npm.ts";
import { addPackageScriptAt } from "./package-scripts.ts";

const ALIASES: Record<string, string> = { pn: "pnpm", pnx: "pnpm dlx", cnpm: "npm", tnpm: "npm" };
/** The commands of `@antfu/ni`, for each package manager that it may detect. */
const NI_COMMANDS: Record<string, Record<string, string>> = {
  ni: { npm: "npm install", pnpm: "pnpm install", yarn: "yarn install", bun: "bun install" },
  nci: { npm: "npm ci", pnpm: "pnpm install", yarn: "yarn install", bun: "bun install" },
  nr: { npm: "npm run", pnpm: "pnpm run", yarn: "yarn run", bun: "bun run" },
  nlx: { npm: "npx", pnpm: "pnpm dlx", yarn: "yarn dlx", bun: "bun x" },
  nup: { npm: "npm update", pnpm: "pnpm update", yarn: "yarn upgrade", bun: "bun update" },
  nun: { npm: "npm uninstall", pnpm: "pnpm remove", yarn: "yarn remove", bun: "bun remove" },
  na: { npm: "npm", pnpm: "pnpm", yarn: "yarn", bun: "bun" },
};

function addAliasedCommand(call: ProgramCall, command: string, packageManager?: string): void {
  const [program, ...operands] = call.words;
  // ni inserts `--` after the script name, so that npm does not parse the script's flags.
  if (command === "npm run" && operands[0]?.text.startsWith("-") === false && operands[1]?.text !== "--")
    operands.splice(1, 0, createKnownArgument("--", program));
  const words = [...splitOnWhitespace(command).map((text) => createKnownArgument(text, program)), ...operands];
  const nested = call.addSpeculativeCommand({ kind: "command", words });
  if (packageManager) nested.packageManager = packageManager;
}

function addAliasedCommands(call: ProgramCall): void {
  const alias = ALIASES[call.name];
  if (alias) addAliasedCommand(call, alias);
  const addsPackages = call.name === "ni" && call.words.slice(1).some(({ text }) => !text.startsWith("-"));
  for (const [manager, command] of Object.entries(NI_COMMANDS[call.name] ?? {}))
    addAliasedCommand(call, addsPackages && manager !== "npm" ? `${manager} add` : command, manager);
}

const PACKAGE_RUNNER = createPackageRunnerEntry({ harmless: "--package=" });

export const PACKAGE_MANAGER_ALIASES: ProgramEntry[] = [
  {
    names: "pn cnpm tnpm ni nci nr nup nun na",
    reason: "it runs a package manager",
    suggestion: "withSubcommands",
    inspect(call) {
      // Only command rules match the aliased command. Add the script directly, so that path rules and guards apply too.
      if (/^(?:nr|pn)$/.test(call.name)) addPackageScriptAt(call, call.parsed.operandWordIndexes[0]);
      addAliasedCommands(call);
    },
    examples: { asks: ["pn build", "cnpm install", "ni", "nr build"] },
  },
  {
    ...PACKAGE_RUNNER,
    names: "pnx nlx",
    inspect(call) {
      PACKAGE_RUNNER.inspect?.(call);
      addAliasedCommands(call);
    },
    examples: { asks: ["nlx tsc"] },
  },
];
