// Resolves an argument to file system paths and creates their effects.
import { createPathEffect, type PathEffect } from "../effects/effects.ts";
import { type Argument, UNKNOWN_TEXT } from "../effects/invocation.ts";
import { type FileSystem, resolveEntryPath } from "../files/file-system.ts";
import { getRelativePath, isWithin, resolvePath } from "../files/lexical-paths.ts";
import { AnalysisLimitError, type AnalysisPass } from "./analysis-pass.ts";
import type { Location } from "./location.ts";
import { MAX_DIRECTORIES } from "./state.ts";
import type { RecordedWrite } from "./write-log.ts";

export const MAX_PATH_TEXT_LENGTH = 128 * 1024;
const LONG_PATH_LENGTH = 256;

const READABLE_DEVICE = /^\/dev\/(?:null|zero|u?random|stdin|fd\/(?:0|63))$/;
const WRITABLE_DEVICE = /^\/dev\/(?:null|stdout|stderr|fd\/(?:[12]|63))$/;
const PROC_SELF_PREFIX = /^\/+proc\/+(?:self|thread-self)\/+(?:(cwd)|root)(?=\/|$)/;

/** Returns work units. Each path is compared with the call's earlier writes, and a long one is slow to resolve. */
function getPathCost(length: number, { writeLog }: AnalysisPass): number {
  return 4 + Math.min(writeLog.writes.length / 64, 8) + length / (length > LONG_PATH_LENGTH ? 4 : 16);
}

export function getArgumentTexts(argument: Argument): readonly string[] {
  return argument.kind === "paths" ? argument.paths : [argument.text];
}

/**
 * Creates one effect for each path that `argument` may name. `isRecursive` is true if the access includes descendants.
 */
export function createPathEffects(
  access: PathEffect["access"],
  argument: Argument,
  location: Location,
  pass: AnalysisPass,
  isRecursive = false,
  changesDirectoryEntry = access === "remove",
): PathEffect[] {
  const effects: PathEffect[] = [];
  const isWrite = access === "write" || access === "remove";
  const { span } = argument;
  for (const argumentText of getArgumentTexts(argument)) {
    if (argumentText.length > MAX_PATH_TEXT_LENGTH)
      throw new AnalysisLimitError(`it names a path of over ${MAX_PATH_TEXT_LENGTH} characters`);
    // After `cd` to a `/proc/self` path, the shell keeps that path in `$PWD`, where it resolves to a different
    // directory.
    const mayBeSpecialPath = access !== "enter" && argumentText.startsWith("/");
    const text = mayBeSpecialPath
      ? argumentText.replace(PROC_SELF_PREFIX, (_, cwd) => (cwd ? "." : "/"))
      : argumentText;
    if (isWrite && text === "") continue;
    if (mayBeSpecialPath && !changesDirectoryEntry && (isWrite ? WRITABLE_DEVICE : READABLE_DEVICE).test(text))
      continue;
    const isAbsolute = text.startsWith("/") || text.startsWith(UNKNOWN_TEXT);
    // A program may change its directory before it opens `/proc/self/cwd`, as git does.
    const isDirectoryKnown = location.isKnown && !mayBeSpecialPath;
    for (const directory of isAbsolute ? location.directories.slice(0, 1) : location.directories) {
      pass.countWork(getPathCost(directory.length + text.length, pass));
      if (argument.kind === "unknown") {
        const lexicalPath = resolvePath(isAbsolute ? "/" : directory, text);
        const effect = createPathEffect(access, { lexicalPath, realPath: lexicalPath, certainty: "unknown" }, span);
        if (argument.isTemporaryPath) effect.isTemporaryPath = true;
        effects.push(effect);
        continue;
      }
      const realPath =
        access === "remove"
          ? resolveEntryPath(text, directory, pass.fileSystem)
          : pass.fileSystem.resolveRealPath(text, directory);
      const hasParentSegment = text.includes("..");
      const symlinkWrites = pass.writeLog.findSymlinkWrites(realPath, {
        span,
        hasParentSegment,
        recursive: isRecursive,
      });
      const isPlainCopy = (write: RecordedWrite) =>
        write.isDirectoryCopy &&
        !hasParentSegment &&
        !isRecursive &&
        !pass.writeLog.isOverLimit &&
        resolveOriginPaths(realPath, write, pass.fileSystem).every(
          (origin) => origin === resolvePath(write.origins[0] ?? "", getRelativePath(write.realPath, realPath)),
        );
      const uncertainWrites = symlinkWrites.filter((write) => !isPlainCopy(write));
      const mayBeRedirected = uncertainWrites.length > 0;
      const certainty = mayBeRedirected || !(isAbsolute || isDirectoryKnown) ? "guessed" : "certain";
      const effect = createPathEffect(access, { lexicalPath: resolvePath(directory, text), realPath, certainty }, span);
      if (location.isTemporary && !isAbsolute && !hasParentSegment) effect.isTemporaryPath = true;
      if (argument.text.includes(UNKNOWN_TEXT)) effect.discoveredBy = "listing";
      effects.push(effect);
      // Rules and guards also check the targets of symlinks that the same call creates.
      for (const write of access === "remove" && realPath === symlinkWrites[0]?.realPath ? [] : uncertainWrites) {
        if (write.isDirectoryCopy && isWrite) continue;
        for (const origin of resolveOriginPaths(realPath, write, pass.fileSystem))
          effects.push({ ...effect, realPath: origin });
      }
    }
  }
  return effects;
}

function resolveOriginPaths(realPath: string, write: RecordedWrite, fileSystem: FileSystem): string[] {
  return isWithin(realPath, write.realPath)
    ? write.origins.map((origin) => fileSystem.resolveRealPath(getRelativePath(write.realPath, realPath), origin))
    : [];
}

/** Returns a program's working directory after it changes to `directory` (`git -C`, `env -C`). */
export function resolveDirectoryChange(directory: Argument, location: Location, pass: AnalysisPass): Location {
  const targets = createPathEffects("enter", directory, location, pass);
  return createLocation(targets, location, (target) => [target.realPath]);
}

export function createLocation(
  targets: readonly PathEffect[],
  previousLocation: Location,
  getDirectories: (target: PathEffect) => string[],
): Location {
  const isTemporary = targets.length > 0 && targets.every((target) => target.isTemporaryPath);
  const directories = [...new Set(targets.filter((target) => target.certainty !== "unknown").flatMap(getDirectories))];
  if (directories.length === 0) return { directories: previousLocation.directories, isKnown: false, isTemporary };
  const isKnown = directories.length <= MAX_DIRECTORIES && targets.every((target) => target.certainty === "certain");
  return { directories: directories.slice(0, MAX_DIRECTORIES), isKnown, isTemporary };
}
