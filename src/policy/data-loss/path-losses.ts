// Classifies what a write or a removal would lose.
import type { DestructiveForm } from "../../effects/destructive-form.ts";
import { type Effect, matchesEitherPath, type PathEffect } from "../../effects/effects.ts";
import { UNKNOWN_TEXT } from "../../effects/invocation.ts";
import { getBasename, getDirname } from "../../files/lexical-paths.ts";
import type { WalkOptions } from "../../files/walk-options.ts";
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { formatEffectPath } from "../format-reason.ts";
import { isSecretFile } from "../guarded-paths.ts";
import { isInPlanDirectory, isInSafeZone, isPlanFile } from "../working-directories.ts";
import { CheckpointCoverage } from "./checkpoint-coverage.ts";
import type { EffectLoss } from "./effect-loss.ts";
import {
  findCheckpointDirectory,
  isBuildOutputName,
  isDisposablePath,
  isStorageDevice,
  isSystemPath,
  isUserLogFile,
} from "./locations.ts";

type Triggers = EffectLoss["triggers"];

const UNKNOWN_FILES = "files whose paths are not known until it runs";

export class PathLossFinder {
  private readonly coverages = new Map<string, CheckpointCoverage>();
  private readonly context: EvaluationContext;
  /** The call writes a `.gitignore`, so `git clean` may remove files that are ignored now. */
  readonly changesIgnoreFile: boolean;

  constructor(effects: readonly Effect[], context: EvaluationContext) {
    this.context = context;
    this.changesIgnoreFile = effects.some(
      (effect) => effect.kind === "write" && effect.realPath.endsWith("/.gitignore"),
    );
  }

  *findLoss(effect: PathEffect): CooperativeTask<EffectLoss | undefined> {
    const { command, access, lexicalPath } = effect;
    if (matchesEitherPath(effect, isStorageDevice))
      return { class: "irreversible", description: `the data on the device ${lexicalPath}`, triggers: [lexicalPath] };
    const findForm = (kind: DestructiveForm["kind"]) =>
      command?.invocation.destructiveForms?.find((form) => form.kind === kind);
    const removal = findForm("removal");
    // rsync writes to its destination as well as removing from it, while `shred` and `truncate` only write.
    const isOrdinaryWrite = access === "write" && command?.invocation.files.some((file) => file.access === "remove");
    if (removal && !isOrdinaryWrite) return yield* this.findRemovalLoss(effect, removal.triggers);
    if (access === "remove" && !command) {
      const loss = this.context.toolKind === "delete" ? yield* this.findRemovalLoss(effect, ["Delete"]) : undefined;
      return loss?.class === "recoverable" ? { ...loss, triggers: undefined } : loss;
    }
    const permissions = findForm("permissions");
    if (permissions) return this.findPermissionLoss(effect, permissions);
    const checkout = findForm("checkout");
    if (checkout) return this.findCheckoutLoss(effect, checkout);
    const isOverwrite = effect.truncatesFile || (command ? findForm("overwrite") : this.context.tool === "Write");
    return isOverwrite && access === "write" ? this.findOverwriteLoss(effect) : undefined;
  }

  /** Returns the loss of removing `path` and the descendants that `walk` selects, all within `directory`. */
  *scanRemoval(
    directory: string,
    path: string,
    walk: WalkOptions | undefined,
    triggers: Triggers,
  ): CooperativeTask<EffectLoss | undefined> {
    const checkpointCoverage = this.getCoverage(directory);
    const { coverage, path: entryPath } = yield* checkpointCoverage.scanRemoval(path, walk);
    const name = checkpointCoverage.getRelativePath(entryPath);
    const description = walk?.shouldSelect ? `matching files in ${name}` : name;
    switch (coverage) {
      case "disposable":
        return undefined;
      case "checkpointed":
        return { class: "recoverable", description, directory, path, triggers };
      case "unknown":
        return { class: "irreversible", description: `${description} (not fully checked)`, directory, path, triggers };
      case "ignored":
        return { class: "irreversible", description: `${name} (ignored by git)`, directory, triggers };
      case "history":
        return { class: "irreversible", description: `the repository data in ${name}`, directory, triggers };
    }
  }

  /** Returns a loss at an unknown path. The path may be in the project, so `directory` requests a checkpoint of it. */
  createUnknownLoss(description: string, triggers: Triggers): EffectLoss {
    const { fileSystem, snapshot } = this.context;
    const directory = findCheckpointDirectory(fileSystem.resolveRealPath("", snapshot.projectRoot), this.context);
    return { class: "irreversible", description, directory, triggers };
  }

  getCoverage(directory: string): CheckpointCoverage {
    return this.coverages.getOrInsertComputed(
      directory,
      () => new CheckpointCoverage(this.context.fileSystem, directory),
    );
  }

  *findRemovalLoss(effect: PathEffect, triggers: Triggers): CooperativeTask<EffectLoss | undefined> {
    const { context } = this;
    const { realPath, certainty, walk } = effect;
    if (effect.isTemporaryPath) return undefined;
    const unknownIndex = realPath.indexOf(UNKNOWN_TEXT);
    const name = formatEffectPath(effect, context);
    // At index 1, directly after the leading slash, the path may be anywhere.
    if (unknownIndex === 1)
      return isBuildOutputName(getBasename(realPath)) ? undefined : this.createUnknownLoss(UNKNOWN_FILES, triggers);
    const directory = findCheckpointDirectory(realPath, context);
    if (!directory)
      return isDisposablePath(realPath, context)
        ? undefined
        : { class: "irreversible", description: `${name} (outside every checkpoint)`, triggers };
    if (unknownIndex >= 0) {
      // `src/$name` may be any entry of `src`.
      const parent = getDirname(realPath.slice(0, unknownIndex + 1));
      const loss = yield* this.scanRemoval(directory, parent, {}, triggers);
      return loss && { ...loss, description: UNKNOWN_FILES };
    }
    const loss = yield* this.scanRemoval(directory, realPath, walk, triggers);
    if (loss && this.isExistingSecretFile(effect))
      return { class: "irreversible", description: `the secret file ${name}`, triggers };
    return loss?.class === "recoverable" && certainty !== "certain" && effect.command?.location?.isKnown === false
      ? this.createUnknownLoss(`${loss.description}, in a directory that is not known until it runs`, triggers)
      : loss;
  }

  private findPermissionLoss(effect: PathEffect, { description, triggers }: DestructiveForm): EffectLoss | undefined {
    const { context } = this;
    const { realPath } = effect;
    if (
      realPath[1] === UNKNOWN_TEXT ||
      findCheckpointDirectory(realPath, context) ||
      isDisposablePath(realPath, context)
    )
      return undefined;
    return { class: "irreversible", description: `${description} in ${formatEffectPath(effect, context)}`, triggers };
  }

  private findCheckoutLoss(effect: PathEffect, { description, triggers }: DestructiveForm): EffectLoss | undefined {
    const { context } = this;
    const { realPath, lexicalPath } = effect;
    const isPathspec = /[*?]/.test(lexicalPath) || context.fileSystem.getType(realPath) !== undefined;
    if (effect.certainty === "unknown" || !isPathspec) return undefined;
    const directory = findCheckpointDirectory(realPath, context);
    if (!directory && isDisposablePath(realPath, context)) return undefined;
    const lossClass = directory ? "recoverable" : "irreversible";
    return {
      class: lossClass,
      description: `${description} in ${formatEffectPath(effect, context)}`,
      directory,
      triggers,
    };
  }

  private findOverwriteLoss(effect: PathEffect): EffectLoss | undefined {
    const { context } = this;
    const { realPath, certainty } = effect;
    const isSecret = certainty !== "unknown" && this.isExistingSecretFile(effect);
    const isShell = context.toolKind === "shell";
    if (!isSecret && (certainty !== "certain" || (!isShell && this.isOrdinaryEdit(effect)))) return undefined;
    if (context.fileSystem.getType(realPath) !== "file") return undefined;
    const directory = findCheckpointDirectory(realPath, context);
    const coverage = directory && this.getCoverage(directory).getEntryCoverage(realPath, false);
    if (directory ? coverage === "disposable" || coverage === "history" : isDisposablePath(realPath, context))
      return undefined;
    const name = formatEffectPath(effect, context);
    if (isSecret || (isShell && !directory && isSystemPath(realPath))) {
      const description = `the content of the ${isSecret ? "secret" : "system"} file ${name}`;
      return { class: "irreversible", description, triggers: [getBasename(effect.lexicalPath)] };
    }
    // A checkpoint contains each file that the call names, even if git ignores it.
    const description = `the content of ${name}`;
    if (directory) return { class: "recoverable", description, directory, path: realPath, triggers: undefined };
    return isUserLogFile(realPath)
      ? undefined
      : { class: "irreversible", description: `${description} (outside every checkpoint)`, triggers: undefined };
  }

  /** Whether the Write tool edits the project or the agent's plan, for which a checkpoint per call would cost too much. */
  private isOrdinaryEdit(effect: PathEffect): boolean {
    const { snapshot, fileSystem, call } = this.context;
    return (
      isInSafeZone(effect, snapshot, fileSystem) ||
      isPlanFile(effect, snapshot, fileSystem) ||
      isInPlanDirectory(effect, call, fileSystem) ||
      findCheckpointDirectory(effect.realPath, this.context) !== undefined
    );
  }

  private isExistingSecretFile(effect: PathEffect): boolean {
    const { snapshot, fileSystem } = this.context;
    return (
      matchesEitherPath(effect, (path) => isSecretFile(path, snapshot)) &&
      fileSystem.getType(effect.realPath) === "file"
    );
  }
}
