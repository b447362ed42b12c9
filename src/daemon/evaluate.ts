// Runs the engine against the real file system.
import type { ToolCall, Verdict } from "../../protocol/decision.ts";
import { NodeFileSystem, WALK_BUDGET } from "../files/node-file-system.ts";
import { createEvaluationTask } from "../policy/decide.ts";
import type { Snapshot } from "../policy/snapshot.ts";
import { runTaskCooperatively } from "../util/scheduler.ts";
import type { Session } from "./sessions/session.ts";

/**
 * A slow evaluation, such as a search of a large tree, yields to the event loop. `realDirectory` is a directory known
 * to contain no symlink, which saves the system calls that would resolve it.
 */
export function evaluateCallAsync(
  call: ToolCall,
  snapshot: Snapshot,
  realDirectory?: string,
): Verdict | Promise<Verdict> {
  return runTaskCooperatively(createEvaluationTask(call, snapshot, new NodeFileSystem(WALK_BUDGET, realDirectory)));
}

/** Reloads any changed settings of `session`, and evaluates `call` against them. */
export function evaluateInSession(session: Session, call: ToolCall): Verdict | Promise<Verdict> {
  const { snapshot, settings } = session.resolveState();
  return evaluateCallAsync(call, snapshot, settings.realDirectory);
}
