// Explains why a sandbox profile blocks an access, and which rule would allow it.
import type { SandboxViolation } from "../../../protocol/sandbox.ts";
import { getDirname } from "../../files/lexical-paths.ts";
import { formatPathRule } from "../../rules/format-rule.ts";
import { formatRuleReference } from "../format-reason.ts";
import type { AccessCause, PathAccess, SandboxProfile } from "./profile.ts";

const CAUSE_MESSAGES: Record<Exclude<AccessCause, "rule">, string> = {
  private: "it is permd's own state",
  secret: "it may hold secrets",
  settings: "it controls what agents are allowed to do",
  protected: "other tools execute its content without prompting",
  worktree: "it is in the main checkout",
  outside: "it is outside the working directories",
};

export function createPathViolation(
  kind: "read" | "write",
  { path, type, cause, rule }: PathAccess & { path: string; type: string | undefined },
  { roots: { home }, snapshot: { projectRoot: project } }: SandboxProfile,
): SandboxViolation {
  const reason = rule
    ? `it matches ${formatRuleReference(rule)}`
    : CAUSE_MESSAGES[cause && cause !== "rule" ? cause : "outside"];
  const violation = { kind, subject: path, message: `${kind === "read" ? "Reading" : "Writing"} ${path}: ${reason}.` };
  if (cause !== "outside" && cause !== "secret") return violation;
  const access = cause === "outside" ? kind : "read";
  // A rule for a file that does not exist yet grants nothing, because only existing paths can be mounted.
  const [rulePath, scope] =
    type === undefined
      ? [getDirname(path), "tree" as const]
      : [path, type === "directory" ? ("tree" as const) : ("file" as const)];
  return { ...violation, suggestedRule: formatPathRule(access, rulePath, scope, { home, project }) };
}
