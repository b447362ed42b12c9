// Localised labels for protocol values. They contain unescaped paths and commands, which the caller must escape.
import type { Reason, Scope, ToolCall, Verdict } from "../../../protocol/decision.ts";
import type { Prompt } from "../../../protocol/methods/prompts.ts";
import type { Grant, SessionInfo } from "../../../protocol/sessions.ts";
import { modeMessages } from "../../text/messages/modes.ts";
import { permissionMessages } from "../../text/messages/permissions.ts";
import { promptMessages } from "../../text/messages/prompts.ts";
import { reasonMessages } from "../../text/messages/reasons.ts";
import { sandboxMessages } from "../../text/messages/sandbox.ts";
import { scopeMessages } from "../../text/messages/scopes.ts";
import { formatCallSummary } from "./call.ts";
import type { SettledPrompt } from "./live.ts";

export interface SaveDestination {
  destination: Exclude<Scope, "policy">;
  label: string;
  detail: string;
}

export interface DataLossWarning {
  severity: "error" | "warning";
  /** States whether the loss can be undone. */
  headline: string;
  /** States what would be lost. */
  detail: string;
}

const SHORT_ID_LENGTH = 8;
const HEADLINE_CODES = [
  "no-rule",
  "ask-rule",
  "critical-removal",
  "tampering",
  "may-hide-denied",
  "broken-settings",
  "needs-user",
  "protected-file",
  "secret",
  "destructive",
] as const;

/**
 * Formats the reason for a prompt as one localised sentence, in place of `reason.message`, which is always in English.
 */
export function formatReasonHeadline({ code }: Reason, locale: string | undefined): string {
  const kind = code === "escalation" ? "needs-user" : code;
  return reasonMessages(locale)(HEADLINE_CODES.find((headlineCode) => headlineCode === kind) ?? "other");
}

/** Formats the warning that distinguishes the prompt for a destructive call. Undefined for any other call. */
export function formatDataLossWarning({ dataLoss }: Verdict, locale: string | undefined): DataLossWarning | undefined {
  if (!dataLoss) return undefined;
  const translate = reasonMessages(locale);
  return {
    severity: dataLoss.class === "irreversible" ? "error" : "warning",
    headline: translate(dataLoss.class),
    detail: translate("lostData", { description: dataLoss.description }),
  };
}

/** Names the sandbox profile in which `call` runs. Undefined if it runs in none. */
export function formatSandboxLabel(
  { sandboxProfile, sandboxSegments = [] }: Pick<Verdict, "sandboxProfile" | "sandboxSegments">,
  { input: { command } }: ToolCall,
  locale: string | undefined,
): string | undefined {
  if (!sandboxProfile) return undefined;
  const translate = sandboxMessages(locale);
  const profile = translate(sandboxProfile);
  const isPartial = sandboxSegments.some(({ span }) => span.end - span.start < String(command).length);
  return isPartial ? translate("partial", { profile }) : profile;
}

/** Formats a label such as "claude in ~/shop". */
export function formatOriginLabel(
  { agent, project }: Pick<Prompt, "agent" | "project">,
  locale: string | undefined,
  home?: string,
): string {
  const translate = promptMessages(locale);
  return translate("origin", { agent: agent ?? translate("anAgent"), project: shortenPath(project, { home }) });
}

export const getShortId = (id: string) => id.slice(0, SHORT_ID_LENGTH);

/**
 * Formats a label such as "claude in ~/shop · 1a2b3c4d", which distinguishes the sessions and subagents of a project.
 */
export function formatPromptOrigin(
  prompt: Prompt,
  sessions: readonly SessionInfo[],
  locale: string | undefined,
  home?: string,
): string {
  const { sessionId, agent, project } = prompt;
  const parent = sessions.find((session) => session.sessionId === sessionId)?.parent;
  const subagent = prompt.subagent ?? (parent && getShortId(sessionId));
  const similarSessions = sessions.filter(
    (session) => !session.parent && session.agent === agent && session.project === project,
  );
  return [
    formatOriginLabel(prompt, locale, home),
    similarSessions.length > 1 && getShortId(parent ?? sessionId),
    subagent && promptMessages(locale)("subagent", { id: subagent }),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Describes the prompts that the agent of `session` does not send to permd, or the approvals that it ignores. */
export function formatApprovalLimit(session: SessionInfo | undefined, locale: string | undefined): string | undefined {
  const agent = (["gemini", "copilot"] as const).find((name) => session?.key?.startsWith(`${name}:`));
  return agent && promptMessages(locale)(`${agent}Limit`);
}

export function listApprovalLimits(sessions: readonly SessionInfo[], locale: string | undefined): string[] {
  return [...new Set(sessions.flatMap((session) => formatApprovalLimit(session, locale) ?? []))];
}

/** Formats the outcome of a settled prompt. */
export function formatSettledLabel(settledPrompt: SettledPrompt, locale: string | undefined): string {
  const { call, project } = settledPrompt.prompt;
  return promptMessages(locale)(getOutcomeKey(settledPrompt), { call: formatCallSummary(call, project) });
}

function getOutcomeKey({ settlement }: SettledPrompt) {
  if (!settlement) return "interrupted";
  const { outcome, behavior } = settlement;
  if (outcome === "answered") return behavior === "allow" ? "allowed" : "denied";
  if (outcome === "covered") return behavior === "allow" ? "covered.allow" : "covered.deny";
  if (outcome === "timeout") return behavior === "deny" ? "timeout.deny" : "timeout.ask";
  return outcome === "ran" ? "ran" : "withdrawn";
}

export function formatGrantKind(kind: Grant["kind"], locale: string | undefined): string {
  if (kind === "mode") return modeMessages(locale)("mode");
  return permissionMessages(locale)(kind === "rule" ? "allow" : "workspace");
}

/** Lists the destinations for a new rule or directory. `session` is last. */
export function listSaveDestinations(
  { saveFiles }: SessionInfo,
  locale: string | undefined,
  home?: string,
): SaveDestination[] {
  const translate = scopeMessages(locale);
  const fileDestinations = (["local", "project", "user"] as const)
    // In the home directory the project file is the user file, so offer only `user`.
    .filter((scope) => scope === "user" || saveFiles.project !== saveFiles.user)
    .map((destination) => {
      const file = shortenPath(saveFiles[destination], { home });
      const detail = translate(destination === "project" ? "checkedIn" : "savedIn", { file });
      return { destination, label: translate(destination), detail };
    });
  return [...fileDestinations, { destination: "session", label: translate("session"), detail: translate("inMemory") }];
}

/** Makes `path` relative to `project` if it is inside it; otherwise replaces a leading `home` with `~`. */
export function shortenPath(path: string, { home, project }: { home?: string | undefined; project?: string }): string {
  if (project && project !== home && path.startsWith(`${project}/`)) return path.slice(project.length + 1);
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
