import { join } from "node:path";
import { isOlderVersion } from "../../../protocol/wire/version.ts";
import type { Adapter } from "./adapter.ts";
import { createEventPair, formatPreToolUseReply, parseEnvelope, parseLifecycleEvent } from "./claude-style.ts";
import { getOptionalString } from "./fields.ts";
import { canRunWrapper } from "./gemini-style.ts";
import { readAgentVersion } from "./transcript.ts";

/** Matches the releases known to prompt first, and to send PreToolUse only after the user has approved the call. */
const REVERSED_ORDER_VERSION_PATTERN = /^0\.(?:1?\d|2[0-4])\./;
/** The earliest release known to apply `updatedInput` at PreToolUse. */
const FIRST_REWRITING_VERSION = "0.35.0";

export const qwenAdapter: Adapter = {
  cwdField: "directory",
  projectVariable: "QWEN_PROJECT_DIR",
  deadlineSeconds: 60,
  ...createEventPair(
    { prompt: "on-demand", isFollowUpEvent: false, canRewrite: true, formatReply: formatPreToolUseReply },
    { ignoresEarlierAllow: true },
  ),
  parseLifecycleEvent,
  parseCall(payload, context) {
    const hookCall = parseEnvelope(payload, context);
    if (hookCall.mode === "plan") {
      hookCall.call.planDirectories = ["plans", "projects", "memories"].map((name) => join(context.configFolder, name));
    }
    return { ...hookCall, maySendEventsOutOfOrder: () => maySendEventsOutOfOrder(hookCall.transcript) };
  },
  async getSandboxSupport(query) {
    if (!canRunWrapper("qwen", query, ["tools", "executionSandbox"])) return undefined;
    const transcript = getOptionalString(query.payload.transcript_path);
    const version = transcript === undefined ? undefined : await readAgentVersion(transcript);
    return version !== undefined && /^\d/.test(version) && !isOlderVersion(version, FIRST_REWRITING_VERSION)
      ? {}
      : undefined;
  },
};

async function maySendEventsOutOfOrder(transcript: string | undefined): Promise<boolean> {
  const version = transcript === undefined ? undefined : await readAgentVersion(transcript);
  return version === undefined || REVERSED_ORDER_VERSION_PATTERN.test(version);
}
