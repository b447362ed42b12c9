import type { Behavior } from "../decision.ts";
import type { LoggedDecision } from "../methods/log.ts";

/** Returns the outcome of a logged call, whether permd or the host decided it. `ask` means that no answer is known. */
export function getFinalBehavior({ behavior, answer, hasRun }: LoggedDecision): Behavior {
  if (behavior !== "ask") return behavior;
  if (hasRun) return "allow";
  if (answer && answer.outcome !== "cancelled" && answer.behavior !== "ask") return answer.behavior;
  // The agent showed its own prompt, and its turn ended without the call.
  return hasRun === false ? "deny" : "ask";
}
