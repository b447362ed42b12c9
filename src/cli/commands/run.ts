import type { Command } from "commander";
import { INTERNAL_AGENT_NAME } from "../../client/views/sessions.ts";
import { quoteShellWord, quoteShellWordIfNeeded } from "../../text/shell-quote.ts";
import { findSession, withDaemon } from "../daemon-connection.ts";
import { SESSION_FLAGS } from "../options.ts";
import { printError } from "../output.ts";

export function defineCommand(command: Command): void {
  command
    .description("Run one command in the confined sandbox")
    .argument("<argv...>", "the program and its arguments, after --")
    .option(SESSION_FLAGS, "use this session's rules, loopback and /tmp")
    .action(runInSandbox);
}

async function runInSandbox([program = "", ...args]: string[], options: { session?: string }): Promise<void> {
  // An unquoted first word with `=` would be an assignment.
  const quotedProgram = program.includes("=") ? quoteShellWord(program) : quoteShellWordIfNeeded(program);
  const command = [quotedProgram, ...args.map(quoteShellWordIfNeeded)].join(" ");
  const wrapper = await withDaemon(async (daemon) => {
    const cwd = process.cwd();
    // One session per directory, so that a server started by one run is reachable by the next.
    const { sessionId } = await (options.session === undefined
      ? daemon.request("createSession", { cwd, key: `permd-run:${cwd}`, agent: INTERNAL_AGENT_NAME })
      : findSession(daemon, options.session));
    return daemon.request("wrapCommand", { sessionId, command, takesCheckpoint: true });
  });
  if (wrapper.checkpointError) printError(`\`permd undo\` cannot reverse this command: ${wrapper.checkpointError}.`);
  // Drop the wrapper's last step, which applies a `cd` to the agent's shell: `execve` replaces this process, so that
  // the sandbox launcher receives signals directly.
  const launcherCall = wrapper.command.replace(/^\{ (.*); \. \S+; \}$/s, "$1");
  // Node ignores these signals, and the command would inherit that. `execve` resets a handler to the default action.
  for (const signal of ["SIGPIPE", "SIGXFSZ"]) process.on(signal, () => {});
  process.execve?.("/bin/sh", ["sh", "-c", `exec ${launcherCall}`], process.env);
}
