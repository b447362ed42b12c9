import type { Params, Result } from "../../../protocol/methods.ts";
import { PERMD_DIRECTORY_NAME } from "../../files/permd-directory.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { applyMainInput } from "../../tools/main-input.ts";
import type { Daemon } from "../daemon.ts";
import { SessionError } from "../sessions/errors.ts";
import { loadProposedPolicy } from "./proposed-files.ts";
import { resolveDirectoryState } from "./session-target.ts";
import { applyOverrides, createMemoizer, evaluateSimulatedCall } from "./simulation.ts";

export async function testCalls(daemon: Daemon, params: Params<"testCalls">): Promise<Result<"testCalls">> {
  const { folder: directory, settingsDirs = [PERMD_DIRECTORY_NAME], calls } = params;
  const { root } = resolveDirectoryState(daemon, directory, settingsDirs).settings.project;
  const sessionState = resolveDirectoryState(daemon, root, settingsDirs);
  const projectFiles = sessionState.settings.files.filter(
    ({ scope, enclosingRoot }) => scope === "project" && !enclosingRoot,
  );
  // Fail on an invalid file: the daemon may have cached its last valid rules, which a fresh checkout would not have.
  for (const { state } of projectFiles) if (state.loadError) throw new SessionError("invalid", state.loadError.message);
  const files = [...loadProposedPolicy(params.policyFiles), ...projectFiles];

  const memoizeSnapshot = createMemoizer<Snapshot>();
  const verdicts: Result<"testCalls">["verdicts"] = [];
  for (const { text, mode, ...call } of calls) {
    const snapshot = memoizeSnapshot([mode], () =>
      applyOverrides(sessionState, { mode, isNewSession: true, files: { list: files, isTrusted: () => true } }),
    );
    const { behavior, reason } = await evaluateSimulatedCall(applyMainInput(call, text), snapshot);
    verdicts.push({ behavior, reason });
  }
  return {
    files: files.flatMap(({ path, state }) => (state.isPresent ? path : [])),
    verdicts,
    warnings: files.flatMap(({ state }) => state.content.warnings),
  };
}
