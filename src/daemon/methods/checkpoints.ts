import { basename, dirname, join, resolve } from "node:path";
import type { Params } from "../../../protocol/methods.ts";
import type { checkpointMethods } from "../../../protocol/methods/checkpoints.ts";
import { ErrorCode, PermdError } from "../../../protocol/wire/errors.ts";
import { describeFailure } from "../../checkpoints/git.ts";
import { isWithin } from "../../files/lexical-paths.ts";
import { resolveRealPath } from "../../files/paths.ts";
import { isSecretFile } from "../../policy/guarded-paths.ts";
import type { Daemon } from "../daemon.ts";
import { createInvalidParamsError } from "../params.ts";
import { resolveSessionState } from "../rule-tools/session-target.ts";
import type { MethodTableHandlers } from "./handler.ts";

function openProject(daemon: Daemon, { paths, checkpointId, ...selector }: Params<"compareCheckpoint">) {
  const { snapshot } = resolveSessionState(daemon, selector);
  const project = daemon.checkpoints.openProject(snapshot.projectRoot);
  const { root } = project.project;
  const selection = { checkpointId, paths: paths?.map((path) => resolveProjectPath(root, path)) };
  return { project, root, snapshot, selection };
}

/** Resolves symlinks only if `path` is lexically outside `root`: inside, a symlink is itself the file to restore. */
function resolveProjectPath(root: string, path: string): string {
  const absolutePath = resolve(root, path);
  const variants = [
    absolutePath,
    join(resolveRealPath(dirname(absolutePath)), basename(absolutePath)),
    resolveRealPath(absolutePath),
  ];
  const projectPath = variants.find((variant) => isWithin(variant, root));
  if (projectPath === undefined) throw createInvalidParamsError("paths", `contains ${path}, which is outside ${root}`);
  return projectPath;
}

function throwStoreError(error: unknown): never {
  if (error instanceof PermdError) throw error;
  throw new PermdError(ErrorCode.saveFailed, `Nothing was changed: ${describeFailure(error)}.`);
}

export const checkpointHandlers: MethodTableHandlers<typeof checkpointMethods> = {
  async listCheckpoints(params, { daemon }) {
    const { project, root } = openProject(daemon, params);
    return { root, checkpoints: await project.listCheckpoints().catch(throwStoreError) };
  },
  compareCheckpoint(params, { daemon }) {
    const { project, selection } = openProject(daemon, params);
    return project.compareCheckpoint(selection).catch(throwStoreError);
  },
  getCheckpointDiff({ path, ...params }, { daemon }) {
    const { project, root, snapshot } = openProject(daemon, params);
    const projectPath = resolveProjectPath(root, path);
    if (isSecretFile(projectPath, snapshot)) return { patch: "", withheld: "secret" };
    return project.getFileDiff(params.checkpointId, projectPath).catch(throwStoreError);
  },
  restoreCheckpoint(params, { daemon }) {
    const { project, selection } = openProject(daemon, params);
    return project.restoreCheckpoint(selection).catch(throwStoreError);
  },
};
