// Resolves the destination writes of `cp`, `mv` and `ln`.
import type { PathEffect } from "../effects/effects.ts";
import type { Argument, FileUse } from "../effects/invocation.ts";
import { getBasename, getDirname, getRelativePath, joinPath } from "../files/lexical-paths.ts";
import type { AnalysisPass } from "./analysis-pass.ts";
import type { Location } from "./location.ts";
import { createPathEffects, getArgumentTexts } from "./path-effects.ts";
import type { RecordedWrite } from "./write-log.ts";

export interface PathUse
  extends Pick<RecordedWrite, "createsSymlinks">,
    Partial<Pick<RecordedWrite, "origins" | "isDirectoryCopy">> {
  effect: PathEffect;
}

interface CopySource {
  text: string;
  /** Undefined if the source argument is unknown. */
  realPath: string | undefined;
  isSymlink: boolean;
  /** The real path of the source if it is a directory or a symlink to one. */
  directory: string | undefined;
  /** Entries that the same call has written inside the source. */
  writesInside: RecordedWrite[];
}

/**
 * Returns the writes to `use.path` or, if that is a directory, to entries inside it. `createsSymlinks` is true for `ln`
 * and similar programs.
 */
export function resolveCopyDestinations(
  use: FileUse,
  sources: readonly Argument[],
  createsSymlinks: boolean,
  location: Location,
  pass: AnalysisPass,
): PathUse[] {
  const { fileSystem, writeLog } = pass;
  const { span } = use.path;
  const createWriteEffects = (text: string, isKnown = true) =>
    createPathEffects(
      "write",
      isKnown ? { kind: "known", text, span } : { kind: "unknown", text, mayBeFlag: false, maySplit: false, span },
      location,
      pass,
    );
  return getArgumentTexts(use.path).flatMap((destination) => {
    const destinationEffects = createWriteEffects(destination);
    const isDirectory =
      destination.endsWith("/") ||
      destinationEffects.every(({ realPath }) => fileSystem.getType(realPath) === "directory");
    const mayBeDirectory =
      isDirectory ||
      destinationEffects.some(
        ({ realPath }) => fileSystem.getType(realPath) === "directory" || writeLog.affectsPath(realPath),
      );
    return sources.flatMap((argument) =>
      getArgumentTexts(argument).flatMap((text) => {
        pass.countStep();
        const source = resolveCopySource(text, argument, location, pass);
        // BSD cp copies the contents of `directory/`, not the directory itself.
        const copiesContents = text.endsWith("/");
        const childEffects = mayBeDirectory
          ? createWriteEffects(`${destination}/${getBasename(text.replace(/\/+$/, ""))}`, source.realPath !== undefined)
          : [];
        const targets = [...(isDirectory && !copiesContents ? [] : createWriteEffects(destination)), ...childEffects];
        return targets.flatMap((target) => createDestinationUses(target, source, use, createsSymlinks, pass));
      }),
    );
  });
}

function resolveCopySource(text: string, { kind }: Argument, location: Location, pass: AnalysisPass): CopySource {
  if (kind === "unknown") return { text, realPath: undefined, isSymlink: true, directory: undefined, writesInside: [] };
  const { fileSystem, writeLog } = pass;
  const realPath = fileSystem.resolveRealPath(text, location.directories[0]);
  const entries = createPathEffects("remove", { kind: "known", text, span: undefined }, location, pass);
  const isSymlink =
    entries.length > 1 ||
    entries.some((entry) => entry.certainty !== "certain" || fileSystem.getType(entry.realPath) === "link") ||
    writeLog.findSymlinkWrites(realPath, { span: undefined, hasParentSegment: false, recursive: false }).length > 0;
  return {
    text,
    realPath,
    isSymlink,
    directory: fileSystem.getType(realPath) === "directory" ? realPath : undefined,
    writesInside: writeLog.listWritesInside(realPath),
  };
}

function createDestinationUses(
  target: PathEffect,
  source: CopySource,
  use: FileUse,
  createsSymlinks: boolean,
  { fileSystem, writeLog }: AnalysisPass,
): PathUse[] {
  const { realPath, directory, writesInside } = source;
  const isPlainFile = !source.isSymlink && directory === undefined && writesInside.length === 0;
  // Symlinks and directory copies that the same call has put in the source are not resolved further.
  const isUncertain =
    writeLog.isOverLimit ||
    writesInside.some((write) => write.createsSymlinks) ||
    (realPath !== undefined && writeLog.writes.some((write) => write.isDirectoryCopy && write.realPath === realPath));
  const certainty = isUncertain && target.certainty === "certain" ? "guessed" : target.certainty;
  const walk = directory === undefined ? undefined : (use.walk ?? {});
  const effect: PathEffect = {
    ...target,
    certainty,
    walk,
    copiedFrom: directory,
    mayReplaceDirectory: !isPlainFile || createsSymlinks,
  };
  // A relative symlink target is resolved from the directory that contains the symlink.
  const origins =
    realPath === undefined
      ? []
      : [
          ...new Set([
            realPath,
            ...(createsSymlinks ? [fileSystem.resolveRealPath(source.text, getDirname(target.realPath))] : []),
          ]),
        ];
  const isDirectoryCopy = !createsSymlinks && !source.isSymlink && !isUncertain && !isPlainFile;
  const copiedChildUses = writesInside.map((write) => {
    const path = getRelativePath(realPath ?? "/", write.realPath);
    return {
      effect: { ...target, lexicalPath: joinPath(target.lexicalPath, path), realPath: joinPath(target.realPath, path) },
      createsSymlinks: false,
    };
  });
  return [
    {
      effect,
      createsSymlinks: use.createsSymlinks === true && (!isPlainFile || createsSymlinks),
      origins,
      isDirectoryCopy,
    },
    ...copiedChildUses,
  ];
}
