// Maps directories to their checkpoint stores, and prunes the stores in the background.
import { join } from "node:path";
import type { ToolCall } from "../../../protocol/decision.ts";
import type { Checkpoint } from "../../../protocol/methods/checkpoints.ts";
import { CheckpointError, describeFailure } from "../../checkpoints/git.ts";
import { CHECKPOINT_TIMEOUT_MS } from "../../checkpoints/limits.ts";
import { ProjectCheckpoints } from "../../checkpoints/project-checkpoints.ts";
import { pruneStore } from "../../checkpoints/prune.ts";
import { findEnclosingRepository } from "../../checkpoints/repository-location.ts";
import { getStoreDirectory, getStoresDirectory, listDirectory, Store } from "../../checkpoints/store.ts";
import { isWithin } from "../../files/lexical-paths.ts";
import { resolveRealPath } from "../../files/paths.ts";
import { getCheckpointDirectory } from "../../files/permd-directory.ts";
import type { Snapshot } from "../../policy/snapshot.ts";
import { BoundedCache } from "../../util/bounded-cache.ts";
import { runWithTimeout } from "../../util/timeout.ts";
import { Redactor, toLoggedCall } from "../audit/redact.ts";
import type { Session } from "../sessions/session.ts";

export interface CheckedCall {
  session: Session;
  snapshot: Snapshot;
  call: ToolCall;
}

/** `omittedPaths` are absolute. */
export type CheckpointOutcome = { checkpointId: string; omittedPaths: string[] } | { error: string };

const MAX_OPEN_PROJECTS = 1000;
const MAX_LABEL_LENGTH = 500;
const PRUNE_DELAY_MS = 60_000;
const PRUNE_INTERVAL_MS = 15 * 60_000;
const FULL_PRUNE_INTERVAL_MS = 24 * 3_600_000;

export class CheckpointService {
  readonly #home: string;
  readonly #projects = new BoundedCache<string, ProjectCheckpoints>(MAX_OPEN_PROJECTS);
  /** The stores that were written since they were last pruned. */
  readonly #usedDirectories = new Set<string>();
  #pruneTimer: NodeJS.Timeout;
  #lastFullPruneTime = 0;

  constructor(home: string) {
    this.#home = home;
    this.#pruneTimer = setTimeout(() => void this.#pruneStores(), PRUNE_DELAY_MS).unref();
  }

  /** A git command affects its whole work tree, so all directories of a work tree share one store. */
  openProject(directory: string): ProjectCheckpoints {
    const [realDirectory, home] = [resolveRealPath(directory), resolveRealPath(this.#home)];
    const workTree = findEnclosingRepository(realDirectory)?.workTree;
    const root = workTree === undefined || isWithin(home, workTree) ? realDirectory : workTree;
    const store = new Store(getStoreDirectory(getCheckpointDirectory(home), root));
    this.#usedDirectories.add(store.directory);
    const project = this.#projects.get(root) ?? new ProjectCheckpoints({ root, home, store });
    this.#projects.set(root, project);
    return project;
  }

  /** Takes a checkpoint of each of `directories`, and returns the id of the first. Never rejects. */
  async createForCall(
    { session, snapshot, call }: CheckedCall,
    trigger: Checkpoint["trigger"],
    directories: readonly string[] = [snapshot.projectRoot],
    targetPaths: readonly string[] = [],
  ): Promise<CheckpointOutcome> {
    const label = { trigger, command: describeCall(call), agent: session.agent, sessionId: session.id };
    const createCheckpoint = async (project: ProjectCheckpoints) => {
      const { root, home } = project.project;
      if (isWithin(home, root)) throw new CheckpointError(`${root} is or contains the home directory`);
      const paths = targetPaths.filter((path) => isWithin(path, root));
      const { checkpointId, omitted } = await project.createCheckpoint(label, paths);
      return { checkpointId, omittedPaths: omitted.map(({ path }) => join(root, path)) };
    };
    try {
      const projects = new Set(directories.map((directory) => this.openProject(directory)));
      // After a timeout the capture continues in the background, so that the next capture is fast.
      const results = await runWithTimeout(CHECKPOINT_TIMEOUT_MS, () =>
        Promise.all([...projects].map(createCheckpoint)),
      );
      if (!results[0]) return { error: "no directory was given" };
      return { ...results[0], omittedPaths: results.flatMap(({ omittedPaths }) => omittedPaths) };
    } catch (error) {
      return { error: describeFailure(error) };
    }
  }

  /** Takes a checkpoint of the directories that confined code can write to. */
  createForSandbox(check: CheckedCall): Promise<CheckpointOutcome> {
    const { projectRoot, additionalDirectories } = check.snapshot;
    return this.createForCall(check, "sandbox", [projectRoot, ...additionalDirectories]);
  }

  close(): void {
    clearTimeout(this.#pruneTimer);
  }

  async #pruneStores(): Promise<void> {
    this.#pruneTimer = setTimeout(() => void this.#pruneStores(), PRUNE_INTERVAL_MS).unref();
    const storesDirectory = getStoresDirectory(getCheckpointDirectory(resolveRealPath(this.#home)));
    const isFullPrune = Date.now() - this.#lastFullPruneTime > FULL_PRUNE_INTERVAL_MS;
    if (isFullPrune) this.#lastFullPruneTime = Date.now();
    for (const name of await listDirectory(storesDirectory).catch(() => [])) {
      const directory = join(storesDirectory, name);
      // A failure leaves the store valid, and the next pass tries again.
      if (this.#usedDirectories.delete(directory) || isFullPrune)
        await pruneStore(new Store(directory)).catch(() => this.#usedDirectories.add(directory));
    }
  }
}

/** Returns the command or, for another tool, its name and path, redacted as in the audit log. */
function describeCall(call: ToolCall): string {
  const { toolName, input } = new Redactor().redact(toLoggedCall(call));
  const { command, file_path: path = input.path } = input;
  const text = [command ?? [toolName, path]].flat().filter((word) => typeof word === "string");
  return text.join(" ").slice(0, MAX_LABEL_LENGTH);
}
