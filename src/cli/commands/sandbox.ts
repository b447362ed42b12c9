import { Argument, type Command } from "commander";
import { withDaemon, withSession } from "../daemon-connection.ts";
import { JSON_OPTION, SESSION_FLAGS } from "../options.ts";
import { ExitCode, printJson, printLine } from "../output.ts";
import { describeSandboxStatus, printQuarantinedPaths, printSandboxDescription } from "../sandbox-output.ts";

interface Options {
  json?: boolean;
  session?: string;
}

export function defineCommand(command: Command): void {
  command
    .description("Show the sandbox and what it can reach, or turn it on or off")
    .addArgument(new Argument("[action]").choices(["status", "on", "off"]).default("status"))
    .option(SESSION_FLAGS, "show the sandbox of this session")
    .option(...JSON_OPTION)
    .action((action: string, options: Options) =>
      action === "status" ? showStatus(options) : setEnabled(action === "on", options),
    );
}

function showStatus({ json, session }: Options): Promise<void> {
  return withSession(session, async (daemon, { sessionId }) => {
    const status = await daemon.request("getSandboxStatus", {});
    const isActive = status.enabled && status.error === undefined;
    const description = isActive
      ? await daemon.request("describeSandbox", { sessionId, searchPath: process.env.PATH })
      : undefined;
    if (status.enabled && !isActive) process.exitCode = ExitCode.failed;
    if (json) return printJson({ ...status, ...description });
    printLine(describeSandboxStatus(status));
    if (description) printSandboxDescription(description);
    if (status.excludedCommands.length > 0) printLine(`Never sandboxed: ${status.excludedCommands.join(", ")}`);
    printQuarantinedPaths(status);
    if (!status.enabled && status.error === undefined) printLine("To turn it on, run: permd sandbox on");
  });
}

async function setEnabled(enabled: boolean, { json }: Options): Promise<void> {
  const status = await withDaemon((daemon) => daemon.request("setSandbox", { enabled }));
  const hasFailedSelfTest = enabled && status.error !== undefined;
  if (status.enabled !== enabled || hasFailedSelfTest) process.exitCode = ExitCode.failed;
  if (json) return printJson(status);
  printLine(describeSandboxStatus(status));
  if (status.enabled !== enabled && !hasFailedSelfTest)
    printLine("A policy sets sandbox.enabled, which overrides your settings.");
}
