// Reports whether each agent is protected, for `permd doctor`, `permd install` and `permd trust`.
import { getHookProtection } from "../hosts/install/protection.ts";
import { type HookStatus, listHookStatuses } from "../hosts/install/status.ts";
import { formatLocalTime, printLine } from "./output.ts";

export interface HookHealth {
  status: "ok" | "warn" | "fail";
  message: string;
  fix?: string;
}

/** Checks every detected agent as if it were started in `cwd`. With `isRequired`, a missing or untrusted hook fails. */
export function checkAllHooks(cwd: string, isRequired = false): HookHealth[] {
  const foundAgents = listHookStatuses(process.env).filter(({ isAgentDetected }) => isAgentDetected);
  if (foundAgents.length === 0) return [{ status: "ok", message: "No agent that permd can hook was found." }];
  return foundAgents.flatMap((hookStatus) => checkAgentHook(hookStatus, cwd, isRequired));
}

/** Prints a line for each hooked agent that is not known to be protected in `cwd`. */
export function printUnprotectedAgents(cwd: string): void {
  const hookedAgents = listHookStatuses(process.env).filter(
    ({ isInstalled, isAgentDetected }) => isInstalled && isAgentDetected,
  );
  for (const { status, message, fix } of hookedAgents.flatMap((hookStatus) => checkAgentHook(hookStatus, cwd)))
    if (status !== "ok") printLine("To do: ", `${message} ${fix}`);
}

export function checkAgentHook(hookStatus: HookStatus, cwd: string, isRequired = false): HookHealth[] {
  const unhookedStatus = isRequired ? "fail" : "warn";
  const { agent, title, file, isSystem, isInstalled, isOutdated, problems } = hookStatus;
  const installFix = `Run \`permd install ${agent}\`.`;
  const toFailure = (problem: string): HookHealth => {
    // If `problem` includes a fix, the fix is its last sentence.
    const [, message = problem, fix = `Fix ${file}.`] = /^(.*\.) ([A-Z].*)$/s.exec(problem) ?? [];
    return { status: "fail", message: `${title}: ${message}`, fix };
  };
  if (!isInstalled)
    return problems.length > 0
      ? problems.map(toFailure)
      : [{ status: unhookedStatus, message: `${title} is not hooked.`, fix: installFix }];

  const { disablingSettings, isAwaitingTrust, lastCallTime, isConfirmed } = getHookProtection(
    hookStatus,
    process.env,
    cwd,
  );
  const lastCall =
    lastCallTime === undefined ? "It has never called permd." : `Last call: ${formatLocalTime(lastCallTime)}.`;
  const createCheck = (status: HookHealth["status"], summary: string, fix?: string): HookHealth[] => [
    { status, message: `${title} ${summary}. ${lastCall}`, ...(fix && { fix }) },
  ];
  const failures = [...problems, ...disablingSettings].map(toFailure);
  if (failures.length > 0)
    return failures.map((failure) => ({ ...failure, message: `${failure.message} ${lastCall}` }));
  if (isOutdated && isSystem) return createCheck("warn", "has your hooks besides the system's", installFix);
  if (isOutdated) return createCheck(isAwaitingTrust ? unhookedStatus : "warn", "has outdated hooks", installFix);
  if (isAwaitingTrust)
    return createCheck(unhookedStatus, "skips permd's hooks until you trust them", `Start ${title}, and run /hooks.`);
  if (isConfirmed) return createCheck("ok", `is protected${isSystem ? " by the system's hooks" : ""}`);
  return createCheck("warn", "is hooked, but not yet confirmed", "Restart it, and have it make a tool call.");
}
