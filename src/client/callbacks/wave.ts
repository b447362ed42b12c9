// The `canUseTool` callback of Wave's agent SDK.
import type { Mode } from "../../../protocol/decision.ts";
import { SANDBOX_ESCALATION_MESSAGE } from "../../text/escalations.ts";
import type { Session } from "../session.ts";
import { type CallbackOptions, resolvePermission } from "./resolve-permission.ts";

const WAVE_EVENT = { isFollowUpEvent: false, delegatesDecision: true };

export interface WaveOptions extends CallbackOptions {
  /** Returns the working directory of the agent's shell. Wave does not report it, so without `cwd` it is unknown. */
  cwd?: (() => string) | undefined;
}

export interface WaveContext {
  toolName: string;
  toolInput?: Record<string, unknown> | undefined;
  permissionMode: Mode;
}

export interface WaveDecision {
  behavior: "allow" | "deny";
  message?: string;
  newPermissionMode?: Exclude<Mode, "auto" | "dontAsk">;
}

/** Creates the callback. permd saves new rules itself, so the result never contains `newPermissionRule`. */
export function waveCanUseTool(session: Session, options: WaveOptions = {}) {
  return async ({ toolName, toolInput: input = {}, permissionMode: mode }: WaveContext): Promise<WaveDecision> => {
    const escalation = input.dangerouslyDisableSandbox ? SANDBOX_ESCALATION_MESSAGE : undefined;
    const call = { toolName, input, cwd: options.cwd?.() ?? null };
    const resolution = await resolvePermission(
      session,
      { hostCall: { call, mode, escalation }, event: WAVE_EVENT },
      options,
    );
    if (resolution.behavior === "deny") return resolution;
    if (resolution.updatedInput) return { behavior: "deny", message: "Wave cannot run a call with a changed input." };
    const { message, newMode } = resolution;
    return {
      behavior: "allow",
      ...(message !== undefined && { message }),
      ...(newMode && newMode !== "auto" && newMode !== "dontAsk" && { newPermissionMode: newMode }),
    };
  };
}
