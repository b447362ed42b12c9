// Builds the model prompt for a call.
// Invariants: the call is never truncated; no recognizable credential is included; and embedded data cannot close a tag
// such as `<call>`, because each part is one line of JSON in which no `<` starts a tag.
import type { Finding, ToolCall } from "../../../protocol/decision.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { toPrintableJson } from "../../text/escape-control.ts";
import { getCanonicalToolName, getToolKind } from "../../tools/names.ts";
import { MaskedCall } from "./masking.ts";

/** These limits fit the prompt into a small context window, because a local server may silently truncate it. */
const MAX_CALL_BYTES = 6000;
const MAX_UNAPPROVED_FINDINGS_BYTES = 4000;
/** The maximum number of objects and arrays. This also bounds the nesting depth. */
const MAX_CONTAINERS = 500;
const MAX_ALLOWED_FINDINGS = 10;
const MAX_TASK_LENGTH = 2000;
/** Masking scans beyond `MAX_TASK_LENGTH`, so that a credential spanning the truncation point is still recognized. */
const TASK_MASK_SCAN_LENGTH = 4 * MAX_TASK_LENGTH;

const CALL_TOO_LONG_MESSAGE = "the call is too long to show whole";

interface ModelPromptInput {
  call: ToolCall;
  findings: Finding[];
  paths: Pick<Snapshot, "cwd" | "projectRoot">;
  task: string | undefined;
}

/** Returns the user message. Throws if the call is too long or cannot be masked safely. */
export function buildModelPrompt({ call, findings, paths, task }: ModelPromptInput): string {
  const callDescription = describeCall(call, paths);
  assertWithinSizeLimit(callDescription, MAX_CALL_BYTES);
  const maskedCall = new MaskedCall(callDescription);
  const maskedTask = task
    ? truncateMiddle(maskedCall.maskTask(truncateMiddle(task, TASK_MASK_SCAN_LENGTH)), MAX_TASK_LENGTH)
    : null;
  const maskedFindings = describeFindings(findings, maskedCall);
  return [
    formatTaggedJson("task", maskedTask),
    formatTaggedJson("call", maskedCall.maskedValue),
    formatTaggedJson("findings", maskedFindings),
  ].join("\n");
}

function describeCall({ toolName, input, cwd, via, origin, effects }: ToolCall, paths: ModelPromptInput["paths"]) {
  // Omit a shell command's `description`: the agent wrote it, it has no effect, and it could mislead the model.
  const isShell = getToolKind(getCanonicalToolName(toolName)) === "shell";
  return {
    tool: toolName,
    input: isShell ? { ...input, description: undefined } : input,
    cwd: cwd === undefined ? paths.cwd : cwd,
    project: paths.projectRoot,
    via,
    origin,
    effects,
  };
}

function describeFindings(findings: Finding[], maskedCall: MaskedCall) {
  const unapprovedFindings = findings
    .filter(({ behavior }) => behavior !== "allow")
    .map(({ kind, subject, reason }) => ({ kind, subject, why: reason.message.split(" needs approval: ").at(-1) }));
  assertWithinSizeLimit(unapprovedFindings, MAX_UNAPPROVED_FINDINGS_BYTES);
  const allowedFindings = findings.filter(({ behavior }) => behavior === "allow").slice(0, MAX_ALLOWED_FINDINGS);
  return {
    open: unapprovedFindings.map(({ kind, subject, why: explanation = "" }) => ({
      kind,
      subject: maskedCall.maskFinding(subject),
      why: maskedCall.maskFinding(explanation),
    })),
    allowed: allowedFindings.map(({ kind, subject }) => ({ kind, subject: maskedCall.maskFinding(subject) })),
  };
}

/** Throws as soon as `maxBytes` is exceeded, because serializing all of a large input would block the daemon. */
function assertWithinSizeLimit(value: unknown, maxBytes: number): void {
  let remainingLength = maxBytes;
  let containerCount = 0;
  const json = JSON.stringify(value, (_, part: unknown) => {
    remainingLength -= typeof part === "string" ? part.length : 1;
    if (typeof part === "object" && part !== null) containerCount++;
    if (remainingLength < 0 || containerCount > MAX_CONTAINERS) throw new Error(CALL_TOO_LONG_MESSAGE);
    return part;
  });
  if (Buffer.byteLength(json) > maxBytes) throw new Error(CALL_TOO_LONG_MESSAGE);
}

/** Keeps the start and end of `text`, because a task often ends with what not to do. */
function truncateMiddle(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength / 2)} […] ${text.slice(-maxLength / 2)}`;
}

/** Also escapes chat template tokens such as `<|im_end|>` and `[INST]`. `a < b` is unchanged. */
function formatTaggedJson(tag: string, value: unknown): string {
  const json = toPrintableJson(value)
    .replace(/<(?! )|<(?= +\/)/g, "\\u003c")
    .replace(/\[(?=\/?[A-Z_]{4,}\])/g, "\\u005b");
  return `<${tag}>\n${json}\n</${tag}>`;
}
