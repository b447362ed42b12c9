// Evaluates a sandboxed command's connection as a WebFetch call, and logs each blocked access as the equivalent Read,
// Edit or WebFetch call, so that `permd log` and `permd suggest` need no special case.
import type { ToolCall, Verdict } from "../../../protocol/decision.ts";
import type { CheckResult } from "../../../protocol/methods/checks.ts";
import type { SandboxViolation } from "../../../protocol/sandbox.ts";
import { formatHostRule } from "../../rules/format-rule.ts";
import type { ConnectionRequest } from "../../sandbox/proxy.ts";
import { createDecisionEntry } from "../audit/entries.ts";
import type { AuditLog } from "../audit/log.ts";
import { evaluateCallAsync } from "../evaluate.ts";
import type { PromptQueue } from "../prompts/prompt-queue.ts";
import { filterPromptOptions } from "../sessions/prompt-options.ts";
import type { Session } from "../sessions/session.ts";

export const CONNECTION_PROMPT_TIMEOUT_MS = 120_000;

export interface AccessCheckDependencies {
  audit: AuditLog;
  prompts: PromptQueue;
}

export function recordViolation(
  { audit }: AccessCheckDependencies,
  session: Session,
  command: string,
  violation: SandboxViolation,
): void {
  const { kind, subject, message, suggestedRule } = violation;
  const call: ToolCall =
    kind === "connect"
      ? { toolName: "WebFetch", input: { url: `https://${subject}/` }, via: "Bash" }
      : { toolName: kind === "read" ? "Read" : "Edit", input: { file_path: subject }, via: "Bash" };
  const reason = {
    code: "sandbox-blocked" as const,
    message: `The sandbox blocked this in \`${command}\`. ${message}`,
  };
  // The entry is built with the command first, so that a sensitive command is omitted from the reason.
  const entry = createDecisionEntry(
    session,
    session.getSnapshot(),
    { ...call, input: { command } },
    { behavior: "deny", reason, findings: [] },
  );
  audit.recordEntry({ ...entry, call, suggested: suggestedRule === undefined ? undefined : [suggestedRule] });
}

/** Resolves to undefined if the connection is allowed. An ask waits for an approver, if one is connected. */
export async function checkConnection(
  dependencies: AccessCheckDependencies,
  session: Session,
  command: string,
  request: ConnectionRequest,
): Promise<SandboxViolation | undefined> {
  const { host } = request;
  const result = await evaluateConnection(dependencies, session, request);
  if (result.behavior === "allow") return undefined;
  const isUndecided = result.reason.code === "no-rule" || result.reason.code === "escalation";
  const violation: SandboxViolation = {
    kind: "connect",
    subject: host,
    message: `Connecting to ${host}: ${isUndecided ? "no rule allows this host, and nobody approved it." : result.reason.message}`,
    suggestedRule: isUndecided ? formatHostRule(host) : undefined,
  };
  if (result.outcome === undefined) recordViolation(dependencies, session, command, violation);
  return violation;
}

async function evaluateConnection(
  { audit, prompts }: AccessCheckDependencies,
  session: Session,
  { host, port, isLocal, onCancel }: ConnectionRequest,
): Promise<CheckResult> {
  const snapshot = session.getSnapshot();
  let call: ToolCall = {
    toolName: "WebFetch",
    input: { url: `${port === 443 ? "https" : "http"}://${host}:${port}/` },
    via: "Bash",
  };
  let verdict: Verdict = await evaluateCallAsync(call, snapshot);
  const { rule = "*" } = verdict.reason;
  if (verdict.behavior === "allow" && isLocal && (!rule.includes("(") || rule.includes("*"))) {
    call = { ...call, escalation: "A sandboxed command connects to a local address outside the sandbox." };
    verdict = await evaluateCallAsync(call, snapshot);
  }
  if (verdict.behavior !== "ask" || prompts.approvers.size === 0) return verdict;
  const message = `A command in the sandbox waits to connect to ${host}. ${verdict.reason.message}`;
  verdict = filterPromptOptions({ ...verdict, reason: { ...verdict.reason, message } }, session, { keepsMode: true });
  const requestId = prompts.issueRequestId({ session, call, snapshot });
  audit.recordEntry(createDecisionEntry(session, snapshot, call, { ...verdict, requestId }));
  const prompt = { requestId, session, snapshot, call, verdict, keepsMode: true };
  return prompts.waitForAnswer(prompt, { timeoutMs: CONNECTION_PROMPT_TIMEOUT_MS, onTimeout: "ask", onCancel });
}
