// The operations on one project's checkpoints. They run one at a time, so that agents in one project do not collide.
import { relative } from "node:path";
import type { Result } from "../../protocol/methods.ts";
import type { Checkpoint, CheckpointComparison, OmittedPath } from "../../protocol/methods/checkpoints.ts";
import { ErrorCode, PermdError } from "../../protocol/wire/errors.ts";
import { captureProject, type Project, saveCheckpoint } from "./capture.ts";
import { compareFiles, listChanges, planUndo, type UndoPlan } from "./compare.ts";
import { createFileDiff } from "./file-diff.ts";
import { describeFailure, toByteString, toText } from "./git.ts";
import { MAX_REPORTED_CHANGES } from "./limits.ts";
import { extractFiles, restoreFiles } from "./restore-files.ts";
import { prepareRepository, restoreRepository } from "./restore-repository.ts";
import type { CheckpointLabel, CheckpointRecord, Omission } from "./state.ts";

export interface UndoSelection {
  checkpointId?: string | undefined;
  /** Real paths within the root. */
  paths?: readonly string[] | undefined;
}

type SelectedPlan = { record: CheckpointRecord; plan: UndoPlan } | undefined;

const toOmittedPath = ([path, reason]: Omission): OmittedPath => ({ path: toText(path), reason });

function describeRecord({ state, packs: _packs, ...fields }: CheckpointRecord): Checkpoint {
  return { ...fields, omitted: state.files.omitted.map(toOmittedPath) };
}

export class ProjectCheckpoints {
  readonly project: Project;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(project: Project) {
    this.project = project;
  }

  /** `targetPaths` are the real paths within the root that the call removes or overwrites. */
  createCheckpoint(label: CheckpointLabel, targetPaths: readonly string[] = []): Promise<Checkpoint> {
    return this.#runExclusively(async () => {
      const capture = await captureProject(this.project, { targetPaths });
      return describeRecord(await saveCheckpoint(this.project.store, capture, label));
    });
  }

  async listCheckpoints(): Promise<Checkpoint[]> {
    return (await this.project.store.listRecords()).map(([, record]) => describeRecord(record));
  }

  compareCheckpoint(selection: UndoSelection): Promise<CheckpointComparison> {
    return this.#runExclusively(async () => this.#describePlan(await this.#selectPlan(selection)));
  }

  getFileDiff(checkpointId: string, path: string): Promise<Result<"getCheckpointDiff">> {
    return this.#runExclusively(async () => {
      const { store } = this.project;
      const { state } = await this.#findRecord(checkpointId);
      const changes = await compareFiles(store, state.files, (await captureProject(this.project)).state.files);
      const change = changes.find((each) => each.path === this.#toStoredPath(path));
      return change ? createFileDiff(store, change) : { patch: "" };
    });
  }

  restoreCheckpoint(selection: UndoSelection): Promise<Result<"restoreCheckpoint">> {
    return this.#runExclusively(async () => {
      const { project } = this;
      const selected = await this.#selectPlan(selection);
      const comparison = this.#describePlan(selected);
      if (!selected || comparison.changeCount === 0) return comparison;
      const { record, plan } = selected;
      return project.store.withTemporaryDirectory(async (directory) => {
        const files = await extractFiles(project, plan.files, directory);
        for (const repository of plan.repositories) await prepareRepository(project, repository, record);
        const label = { trigger: "undo", command: `permd undo ${record.checkpointId}` } as const;
        const { checkpointId: undoCheckpointId } = await saveCheckpoint(project.store, plan.current, label);
        try {
          await restoreFiles(project.root, plan.files, files);
          for (const repository of plan.repositories) await restoreRepository(project, repository);
        } catch (error) {
          const advice = `Run \`${label.command}\` to finish it, or \`permd undo ${undoCheckpointId}\` to reverse it.`;
          throw new PermdError(ErrorCode.saveFailed, `The undo is incomplete: ${describeFailure(error)}. ${advice}`);
        }
        return { ...comparison, undoCheckpointId };
      });
    });
  }

  #runExclusively<Value>(operation: () => Promise<Value>): Promise<Value> {
    const result = this.#queue.then(operation, operation);
    this.#queue = result;
    return result;
  }

  #toStoredPath(path: string): string {
    return toByteString(relative(this.project.root, path));
  }

  async #findRecord(idPrefix: string): Promise<CheckpointRecord> {
    const records = await this.project.store.listRecords();
    const [first, second] = records.filter(([, { checkpointId }]) => checkpointId.startsWith(idPrefix));
    if (first && !second) return first[1];
    const message = `${this.project.root} has ${first ? "more than one" : "no"} checkpoint "${idPrefix}".`;
    throw new PermdError(ErrorCode.invalidParams, `${message} See \`permd checkpoints\`.`);
  }

  async #selectPlan({ checkpointId, paths }: UndoSelection): Promise<SelectedPlan> {
    const records =
      checkpointId === undefined
        ? (await this.project.store.listRecords()).map(([, record]) => record)
        : [await this.#findRecord(checkpointId)];
    if (records.length === 0) return undefined;
    const storedPaths = paths?.map((path) => this.#toStoredPath(path));
    const current = await captureProject(this.project);
    for (const record of records) {
      const plan = await planUndo(this.project, record.state, current, storedPaths);
      if (checkpointId !== undefined || listChanges(plan).length > 0) return { record, plan };
    }
    return undefined;
  }

  #describePlan(selected: SelectedPlan): CheckpointComparison {
    const changes = selected ? listChanges(selected.plan) : [];
    return {
      root: this.project.root,
      checkpoint: selected && describeRecord(selected.record),
      changes: changes.slice(0, MAX_REPORTED_CHANGES),
      changeCount: changes.length,
      skipped: selected?.plan.skipped.slice(0, MAX_REPORTED_CHANGES).map(toOmittedPath) ?? [],
    };
  }
}
