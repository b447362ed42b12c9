import { Command, CommanderError } from "commander";
import { VERSION } from "../../protocol/wire/version.ts";
import { COMMANDS } from "./commands.ts";
import { ExitCode } from "./output.ts";
import { runProgram } from "./run-program.ts";

async function main(args: string[]): Promise<void> {
  const program = new Command("permd")
    .description("Decides whether a coding agent's tool call may run: allow, ask or deny.")
    .version(VERSION)
    .enablePositionalOptions()
    .showHelpAfterError("Add --help for usage.")
    .exitOverride();
  // Load only the requested command. Help and suggestions for an unknown name need all commands.
  const allCommands = Object.entries(COMMANDS);
  const requestedCommands = allCommands.filter(([name]) => name === args[0]);
  for (const [name, loadCommand] of requestedCommands.length > 0 ? requestedCommands : allCommands)
    (await loadCommand()).defineCommand(program.command(name));
  await program.parseAsync(args, { from: "user" });
}

/** Resolves when the command has finished, and has set `process.exitCode`. */
export const completion = runProgram(() =>
  main(process.argv.slice(2)).catch((error: unknown) => {
    if (!(error instanceof CommanderError)) throw error;
    // commander has printed the message.
    if (error.exitCode !== 0) process.exitCode = ExitCode.error;
  }),
);
