// Selects the session for a call that an agent makes outside the directory in which its session started.
// Invariant: the session's own restrictions always apply. The model can choose a directory, so only a worktree of the
// same repository may become the working directory (safe zone); any other directory only adds its ask and deny rules.
import { statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { ToolCall } from "../../../protocol/decision.ts";
import type { CreateSessionParams } from "../../../protocol/sessions.ts";
import { isWithin } from "../../files/lexical-paths.ts";
import { listSelfAndAncestors, resolveRealPath } from "../../files/paths.ts";
import { tryOrUndefined } from "../../files/symlinks.ts";

export interface CallLocation {
  call: ToolCall;
  /** The directory that the agent reports as its session's current root. */
  sessionRoot?: string | undefined;
  /** A subagent may have a worktree of its own, which only `call.cwd` shows. */
  isSubagent?: boolean | undefined;
}

export type ChildParams = Required<Pick<CreateSessionParams, "cwd" | "role">>;

/** `cwd` is the directory of `session`. `openChild` finds or creates a child session. */
export async function selectCallSession<Session>(
  session: Session,
  cwd: string,
  { call, sessionRoot, isSubagent }: CallLocation,
  openChild: (parent: Session, params: ChildParams) => Promise<Session>,
): Promise<Session> {
  const root = sessionRoot === undefined || isSameDirectory(sessionRoot, cwd) ? cwd : sessionRoot;
  const cwdWorktree = call.cwd && call.cwd !== root ? findOtherWorktree(call.cwd, root) : undefined;
  const currentRoot = (isSubagent ? cwdWorktree : undefined) ?? root;
  const directory = findTargetWorktree(call, currentRoot) ?? cwdWorktree ?? currentRoot;
  const rootSession = currentRoot === cwd ? session : await openChild(session, { cwd: currentRoot, role: "root" });
  return directory === currentRoot ? rootSession : openChild(rootSession, { cwd: directory, role: "restrictions" });
}

const isSameDirectory = (first: string, second: string) =>
  first === second || resolveRealPath(first) === resolveRealPath(second);
/** Returns the checkout that contains `directory` if the checkout's `.git` is a file and `root` is outside it. */
function findOtherWorktree(directory: string, root: string): string | undefined {
  if (!isAbsolute(directory)) return undefined;
  for (const ancestor of listSelfAndAncestors(directory)) {
    if (isWithin(root, ancestor)) break;
    const stats = tryOrUndefined(() => statSync(join(ancestor, ".git"), { throwIfNoEntry: false }));
    if (stats) return stats.isFile() ? ancestor : undefined;
  }
  return undefined;
}

/** An agent may access a worktree by absolute path without changing its cwd. Agents create them in `worktrees/`. */
function findTargetWorktree({ input }: ToolCall, root: string): string | undefined {
  const path = input.file_path ?? input.notebook_path ?? input.directory;
  if (typeof path !== "string" || !path.includes("/worktrees/")) return undefined;
  return findOtherWorktree(path === input.directory ? path : dirname(path), root);
}
