// The interactive steps of `permd install` and `permd uninstall`.
import { diffLines } from "diff";
import { getErrorMessage } from "../../protocol/wire/errors.ts";
import { isOlderVersion, VERSION } from "../../protocol/wire/version.ts";
import { findDaemon } from "../client/open.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import { AGENT_NAMES, type AgentName, AGENTS } from "../hosts/agents.ts";
import type { FileChange } from "../hosts/install/changes.ts";
import { listAgentTrustedDirectories, planInstall, planUninstall } from "../hosts/install/plan.ts";
import {
  getHookStatus,
  getUserHookStatus,
  hasScript,
  hasSystemHook,
  listHookStatuses,
} from "../hosts/install/status.ts";
import { findWritableSystemFiles, planSystemInstall, planSystemUninstall } from "../hosts/install/system-plan.ts";
import { SYSTEM_TARGETS } from "../hosts/install/system-targets.ts";
import { INSTALL_TARGETS } from "../hosts/install/targets.ts";
import { requireConfirmation } from "./confirm.ts";
import { withDaemon } from "./daemon-connection.ts";
import { checkAgentHook } from "./hook-health.ts";
import { logInstallation } from "./installation-log.ts";
import { ExitCode, formatCount, printError, printLine, styleBold, styleDim } from "./output.ts";

export interface InstallOptions {
  dryRun?: boolean;
  system?: boolean;
  /** If undefined, the user is prompted. */
  adoptTrust?: boolean;
}

type InstallEvent = "install" | "uninstall";

const { env } = process;

/** Lists the agents that were found, and whose hooks are missing or outdated. */
export function listAgentsToInstall(): AgentName[] {
  return listHookStatuses(env).flatMap(({ agent, isAgentDetected }) =>
    isAgentDetected && tryOrUndefined(() => planInstall(agent, env).length) !== 0 ? agent : [],
  );
}

export async function runInstall(requestedAgents: AgentName[], options: InstallOptions): Promise<void> {
  if (options.system) return changeSystemHooks("install", requestedAgents, options);
  const listFoundAgents = () =>
    listHookStatuses(env).flatMap(({ agent, isAgentDetected }) => (isAgentDetected ? [agent] : []));
  const agents = requestedAgents.length > 0 ? requestedAgents : listFoundAgents();
  if (agents.length === 0) throw new Error(`No agent was found. Name one: ${AGENT_NAMES.join(", ")}.`);
  const installedAgents = await runForEachAgent(agents, async (agent) => {
    const changes = planInstall(agent, env);
    await applyFileChanges("install", agent, changes, options);
    if (hasSystemHook(agent))
      return printLine(styleDim(`  It uses the system's hooks, in ${SYSTEM_TARGETS[agent].file}.`));
    if (options.dryRun) return;
    const checks = checkAgentHook(getHookStatus(agent, env), process.cwd());
    for (const { message, fix } of checks.filter(({ status }) => status === "fail"))
      printLine("  To do: ", `${message} ${fix}`);
    for (const step of INSTALL_TARGETS[agent].manualSteps) printLine("  To do: ", step);
    if (checks.some(({ status }) => status !== "ok"))
      printLine(styleDim("  Not protected until then. `permd doctor` confirms it after the agent's first tool call."));
  });
  if (!options.dryRun) await reportVersionMismatch();
  if (options.adoptTrust !== false) await adoptAgentTrust(installedAgents, options);
}

/** Reports a running daemon that is newer than this version. The hooks replace an older daemon automatically. */
async function reportVersionMismatch(): Promise<void> {
  const runningDaemon = await findDaemon().catch(() => undefined);
  runningDaemon?.connection.close();
  if (!runningDaemon || !isOlderVersion(VERSION, runningDaemon.status.version)) return;
  printLine(
    `To do: Run \`permd stop\`. The running daemon is permd ${runningDaemon.status.version}, and these hooks are ${VERSION}.`,
  );
}

export async function runUninstall(requestedAgents: AgentName[], options: InstallOptions): Promise<void> {
  if (options.system) return changeSystemHooks("uninstall", requestedAgents, options);
  if (AGENT_NAMES.some(hasSystemHook))
    printLine("The system's hooks stay. To remove them: sudo permd uninstall --system");
  const listHookedAgents = () =>
    AGENT_NAMES.map((agent) => getUserHookStatus(agent, env)).flatMap(({ agent, isInstalled, problems }) =>
      isInstalled || problems.length > 0 || hasScript(agent, env) ? [agent] : [],
    );
  const agents = requestedAgents.length > 0 ? requestedAgents : listHookedAgents();
  if (agents.length === 0) return printLine("No agent has permd's hooks.");
  await runForEachAgent(agents, async (agent) => {
    const changes = planUninstall(agent, env);
    await applyFileChanges("uninstall", agent, changes, options);
    const { file } = getUserHookStatus(agent, env);
    if (hasScript(agent, env) && !options.dryRun)
      return printLine(
        `  To do: A command of your own in ${file} still runs the hook. Remove it, and uninstall again.`,
      );
    if (options.dryRun || changes.length === 0) return;
    printLine("  To do: Restart its running sessions, whose calls are denied until then.");
    const { rulesDirectory } = INSTALL_TARGETS[agent];
    if (rulesDirectory)
      printLine(styleDim(`  Rules in ${rulesDirectory} govern other agents for as long as settingsDirs names it.`));
  });
}

/** Defaults to every agent, because root cannot detect which agents the users have installed. */
async function changeSystemHooks(event: InstallEvent, requestedAgents: AgentName[], options: InstallOptions) {
  if (!options.dryRun && process.getuid?.() !== 0) throw new Error(`${event} --system needs root. Run it with sudo.`);
  // Every user must be able to read the new files.
  process.umask(0o022);
  await runForEachAgent(requestedAgents.length > 0 ? requestedAgents : [...AGENT_NAMES], async (agent) => {
    const changes = event === "install" ? planSystemInstall(agent) : planSystemUninstall(agent);
    await applyFileChanges(event, agent, changes, options);
    if (event === "uninstall") return;
    const { limitation } = SYSTEM_TARGETS[agent];
    if (limitation) printLine("  Limit: ", limitation);
    const [writeAccess] = findWritableSystemFiles(agent);
    if (writeAccess) throw new Error(`${writeAccess}, so users can remove the hooks. Let only root write to it.`);
  });
  if (!options.dryRun) printLine("To do: Have users restart their agents.");
}

/** Runs `callback` for each agent, and continues after an error. Returns the agents for which it succeeded. */
async function runForEachAgent(
  agents: AgentName[],
  callback: (agent: AgentName) => Promise<void>,
): Promise<AgentName[]> {
  const succeededAgents: AgentName[] = [];
  for (const agent of new Set(agents)) {
    try {
      await callback(agent);
      succeededAgents.push(agent);
    } catch (error) {
      printError(`${AGENTS[agent].title}: ${getErrorMessage(error)}`);
      process.exitCode = ExitCode.error;
    }
  }
  return succeededAgents;
}

async function applyFileChanges(
  event: InstallEvent,
  agent: AgentName,
  changes: FileChange[],
  { dryRun, system }: InstallOptions,
) {
  if (!dryRun && changes.length > 0) {
    for (const change of changes) await change.apply();
    logInstallation({ event, agent, scope: system ? "system" : "user", files: changes.map(({ file }) => file) });
  }
  const unchangedOutcome = event === "install" ? "already installed" : "not installed";
  const outcome = changes.length > 0 ? `${event}ed` : unchangedOutcome;
  printLine(styleBold(AGENTS[agent].title), `: ${dryRun && changes.length > 0 ? "would be " : ""}${outcome}`);
  for (const { file, before, after } of changes) {
    printLine(`  ${before === undefined ? "create" : after === undefined ? "remove" : "change"} ${file}`);
    if (dryRun && after !== undefined) printDiff(before ?? "", after);
  }
}

function printDiff(before: string, after: string): void {
  for (const { added, removed, value } of diffLines(before, after)) {
    if (added || removed)
      for (const line of value.trimEnd().split(/\r?\n/)) printLine(styleDim(`    ${added ? "+" : "-"} ${line}`));
  }
}

async function adoptAgentTrust(
  agents: AgentName[],
  { dryRun, adoptTrust: shouldAdoptTrust }: InstallOptions,
): Promise<void> {
  const directories = [...new Set(agents.flatMap((agent) => listAgentTrustedDirectories(agent, env)))];
  if (directories.length === 0) return;
  printLine("A project's allow rules count once it is trusted. These are trusted in your agents:");
  for (const directory of directories) printLine(`  ${directory}`);
  if (dryRun || !(shouldAdoptTrust || (await isConfirmedByUser("Trust them in permd too?")))) {
    return printLine("To trust them in permd too, add --adopt-trust, or run `permd trust` in each.");
  }
  let trustedCount = 0;
  await withDaemon(async (daemon) => {
    // Sorting puts a project root before its subdirectories.
    for (const directory of directories.toSorted()) {
      const { project, trusted } = await daemon.request("trust", {
        folder: directory,
        trusted: true,
        onlyIfRoot: true,
      });
      if (trusted) trustedCount++;
      else printLine(`Left out ${directory}: it is part of ${project}, which your agents do not trust as a whole.`);
    }
  });
  printLine(`Trusted ${formatCount(trustedCount, "project")}.`);
}

function isConfirmedByUser(question: string): Promise<boolean> {
  return requireConfirmation(question).then(
    () => true,
    () => false,
  );
}
