// The checks of `permd doctor`. They change nothing, except that the daemon is started if it is not running.
import type { Status } from "../../protocol/methods/daemon.ts";
import type { SessionInfo, Warning } from "../../protocol/sessions.ts";
import { ErrorCode, getErrorMessage, hasErrorCode } from "../../protocol/wire/errors.ts";
import { VERSION } from "../../protocol/wire/version.ts";
import type { Requester } from "../client/connection.ts";
import { openDaemon } from "../client/open.ts";
import { INTERNAL_AGENT_NAME } from "../client/views/sessions.ts";
import { checkAllHooks } from "./hook-health.ts";
import { formatCount } from "./output.ts";
import { checkPolicy } from "./policy-health.ts";
import { describeSandboxStatus, QUARANTINE_FIX } from "./sandbox-output.ts";

export interface HealthCheck {
  topic:
    | "daemon"
    | "socket"
    | "version"
    | "audit log"
    | "settings"
    | "policy"
    | "trust"
    | "rules"
    | "hooks"
    | "classifier"
    | "sandbox";
  status: "ok" | "warn" | "fail";
  message: string;
  fix?: string | undefined;
}

const RESTART_FIX = "Run `permd stop`. The next call starts the daemon again.";

/**
 * The status and the fix for each session warning code. Codes mapped to undefined are not reported as settings checks.
 */
const WARNING_STATUS_AND_FIX: Record<Warning["code"], [HealthCheck["status"], string] | undefined> = {
  "broken-file": ["fail", "Fix the file at that line."],
  "bad-restriction": ["fail", "Correct it. `permd rules lint --fix` may be able to fix it."],
  "bad-rule": ["warn", "Correct it, or remove it with `permd rules lint --fix`."],
  "bad-value": ["warn", "Correct the value."],
  "unknown-key": ["warn", "Rename or remove the key."],
  "unknown-tool": ["warn", "Correct the tool's name."],
  "duplicate-key": ["warn", "Merge the two."],
  "ignored-key": ["warn", "Move the key to a settings scope that supports it."],
  "legacy-key": ["warn", "Run `permd migrate`."],
  "bypass-mode": ["warn", "If that is not intended, remove defaultMode from the settings."],
  "mode-disabled": ["warn", "Choose another defaultMode."],
  "mode-inherited": undefined,
  "key-reused": undefined,
  untrusted: undefined,
};

/** With `requiredPolicyHash`, every agent that is found must be hooked too. */
export async function runHealthChecks(requiredPolicyHash?: string): Promise<HealthCheck[]> {
  const checkHooks = () =>
    checkAllHooks(process.cwd(), requiredPolicyHash !== undefined).map(
      (health): HealthCheck => ({ topic: "hooks", ...health }),
    );
  const openResult = await openDaemon().catch((error: unknown) => createDaemonFailureCheck(error));
  if ("topic" in openResult) return [openResult, ...checkHooks()];
  const { connection: daemon, status } = openResult;
  try {
    const session = await daemon.request("createSession", { cwd: process.cwd(), agent: INTERNAL_AGENT_NAME });
    await daemon.request("closeSession", { sessionId: session.sessionId });
    const policy = await daemon
      .request("getPolicy", {})
      .catch((error: unknown) => ({ files: [], errors: [getErrorMessage(error)] }));
    return [
      ...checkDaemonStatus(status),
      ...checkSessionStore(status),
      ...checkPolicy(policy, requiredPolicyHash).map((health): HealthCheck => ({ topic: "policy", ...health })),
      ...checkSettings(session, policy.errors),
      checkTrust(session),
      await tryCheck("rules", () => checkRules(daemon)),
      ...checkHooks(),
      await tryCheck("sandbox", () => checkSandbox(daemon)),
      await tryCheck("classifier", () => checkClassifier(daemon, session)),
    ];
  } finally {
    daemon.close();
  }
}

function createDaemonFailureCheck(error: unknown): HealthCheck {
  const message = getErrorMessage(error);
  if (hasErrorCode(error, ErrorCode.versionMismatch))
    return { topic: "version", status: "fail", message, fix: RESTART_FIX };
  const fix = "Run `permd serve` to see why it does not start. Settings and rules were not checked.";
  return { topic: "daemon", status: "fail", message, fix };
}

/** Converts a rejection of `runCheck` to a failed check: an older daemon may not implement the method. */
function tryCheck(topic: HealthCheck["topic"], runCheck: () => Promise<HealthCheck>): Promise<HealthCheck> {
  return runCheck().catch((error: unknown) => ({
    topic,
    status: "fail",
    message: getErrorMessage(error),
    fix: RESTART_FIX,
  }));
}

function checkSessionStore({ stateError }: Status): HealthCheck[] {
  const fix = "Make ~/.permd/state writable, free some space, or delete the corrupt file.";
  return stateError === undefined ? [] : [{ topic: "daemon", status: "warn", message: stateError, fix }];
}

function checkDaemonStatus({ pid, sessions, approvers, socket, version, auditLog, auditError }: Status): HealthCheck[] {
  const usageSummary = `${formatCount(sessions, "session")}, ${formatCount(approvers, "approver")}`;
  return [
    { topic: "daemon", status: "ok", message: `Running as pid ${pid}: ${usageSummary}.` },
    { topic: "socket", status: "ok", message: `${socket} is accessible only to you.` },
    version === VERSION
      ? { topic: "version", status: "ok", message: `permd ${version} on Node ${process.versions.node}.` }
      : {
          topic: "version",
          status: "warn",
          message: `The daemon is ${version}, this command ${VERSION}.`,
          fix: RESTART_FIX,
        },
    auditError === undefined
      ? { topic: "audit log", status: "ok", message: auditLog }
      : {
          topic: "audit log",
          status: "fail",
          message: auditError,
          fix: `Make ${auditLog} writable, or free some space.`,
        },
  ];
}

function checkSettings({ warnings, mode }: SessionInfo, policyErrors: string[]): HealthCheck[] {
  const checks = warnings.flatMap(({ code, message }): HealthCheck[] => {
    const [status, fix] = WARNING_STATUS_AND_FIX[code] ?? [];
    if (policyErrors.some((error) => message.startsWith(error))) return [];
    return status ? [{ topic: "settings", status, message, fix }] : [];
  });
  return checks.length > 0
    ? checks
    : [{ topic: "settings", status: "ok", message: `No errors. Sessions start in ${mode} mode.` }];
}

function checkTrust({ project, trust: { trusted, waiting } }: SessionInfo): HealthCheck {
  if (waiting.length === 0) {
    return {
      topic: "trust",
      status: "ok",
      message: `${project} is ${trusted ? "trusted" : "not trusted, and no setting needs trust"}.`,
    };
  }
  const message = `${project} has ${formatCount(waiting.length, "grant")} waiting for trust.`;
  return { topic: "trust", status: "warn", message, fix: "Review with `permd rules`, then run `permd trust`." };
}

async function checkRules(daemon: Requester): Promise<HealthCheck> {
  const { findings, checked } = await daemon.request("lintRules", { folder: process.cwd() });
  const counts = [...new Set(findings.map(({ code }) => code))].map(
    (code) => `${findings.filter((finding) => finding.code === code).length} ${code}`,
  );
  const message = `${formatCount(checked, "rule")}: ${counts.join(", ") || "no findings"}.`;
  return {
    topic: "rules",
    message,
    ...(findings.length > 0 ? { status: "warn", fix: "Run `permd rules lint`." } : { status: "ok" }),
  };
}

async function checkClassifier(daemon: Requester, { mode, saveFiles }: SessionInfo): Promise<HealthCheck> {
  const { state, message } = await daemon.request("checkClassifier", {});
  if (state === "ok" || (state === "unconfigured" && mode !== "auto"))
    return { topic: "classifier", status: "ok", message };
  const fix = `Check the endpoint, model and key file under "classifier" in ${saveFiles.user}.`;
  return { topic: "classifier", status: state === "failed" ? "fail" : "warn", message, fix };
}

async function checkSandbox(daemon: Requester): Promise<HealthCheck> {
  const status = await daemon.request("getSandboxStatus", {});
  const check = { topic: "sandbox" as const, message: describeSandboxStatus(status) };
  if (status.enabled && status.error !== undefined)
    return { ...check, status: "fail", fix: "Remove that cause, or run `permd sandbox off`." };
  if (!status.quarantined) return { ...check, status: "ok" };
  const message = `${check.message} Its quarantine contains ${formatCount(status.quarantined.length, "path")}.`;
  return { ...check, status: "warn", message, fix: `List them with \`permd sandbox\`. ${QUARANTINE_FIX}` };
}
