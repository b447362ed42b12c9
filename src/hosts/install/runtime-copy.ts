// Copies this package and the packages that it loads, so that hooks still work if the original package is removed.
import { createHash } from "node:crypto";
import {
  chmodSync,
  chownSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { VERSION } from "../../../protocol/wire/version.ts";
import { getPermdCommand } from "../../client/start.ts";
import { readText } from "../../files/json/read.ts";
import { listSelfAndAncestors } from "../../files/paths.ts";
import { isJsonObject } from "../../text/json.ts";
import { type FileChange, planOwnedFileChange } from "./changes.ts";
import { readConfigValue } from "./config-files.ts";

/** The packages that the build does not bundle. */
const EXTERNAL_PACKAGES = ["yoga-layout", "@anthropic-ai/sandbox-runtime"];
/** Types, sources, tests, debug builds and vendored programs, none of which permd loads. */
const UNUSED_ENTRY_PATTERN = /^(?:node_modules|tests?|debug|vendor|flash)$|\.(?:map|[cm]?ts|md)$/;
/** The CommonJS and ES module builds of zod are 500 files, and permd imports no module that needs them. */
const UNUSED_PACKAGES = new Set(["zod"]);
const STAMP_FILE_NAME = "version.txt";

export const getCopiedProgram = (directory: string) => join(directory, "dist/permd.cjs");

/** Plans to make `directory` a copy of the running package. `nodePath` is copied into it as `node`. */
export function planRuntimeCopy(directory: string, nodePath?: string): FileChange {
  const packageRoot = dirname(dirname(getPermdCommand()[1] ?? ""));
  const hash = createHash("sha256");
  for (const name of ["cli.cjs", "daemon.cjs"]) hash.update(readFileSync(join(packageRoot, "dist", name)));
  const stamp = `permd ${VERSION} ${hash.digest("hex").slice(0, 12)}${nodePath ? `, Node ${process.version}` : ""}\n`;
  const stampFile = join(directory, STAMP_FILE_NAME);

  async function apply() {
    const [newDirectory, oldDirectory] = [`${directory}.${process.pid}.new`, `${directory}.${process.pid}.old`];
    try {
      copyTree(join(packageRoot, "dist"), join(newDirectory, "dist"));
      copyFile(join(packageRoot, "package.json"), join(newDirectory, "package.json"));
      copyPackages(EXTERNAL_PACKAGES, packageRoot, newDirectory);
      if (nodePath) copyFile(nodePath, join(newDirectory, "node"));
      await planOwnedFileChange(join(newDirectory, STAMP_FILE_NAME), stamp).apply();
      if (existsSync(directory)) renameSync(directory, oldDirectory);
      renameSync(newDirectory, directory);
    } finally {
      for (const path of [newDirectory, oldDirectory]) rmSync(path, { recursive: true, force: true });
    }
  }
  const before = existsSync(getCopiedProgram(directory)) ? readText(stampFile) : undefined;
  return { file: directory, before, after: stamp, apply };
}

export function planRuntimeRemoval(directory: string): FileChange {
  const apply = async () => rmSync(directory, { recursive: true, force: true });
  return { file: directory, before: readText(join(directory, STAMP_FILE_NAME)), after: undefined, apply };
}

/** Copies dependencies into each package's own `node_modules`, so that they resolve to the same versions. */
function copyPackages(names: string[], importer: string, destinationRoot: string): void {
  for (const name of names.filter((candidate) => !UNUSED_PACKAGES.has(candidate))) {
    const source = listSelfAndAncestors(importer)
      .map((directory) => join(directory, "node_modules", name))
      .find((path) => existsSync(path));
    if (source === undefined) throw new Error(`The package ${name} is missing from ${importer}. Reinstall permd.`);
    const destination = join(destinationRoot, "node_modules", name);
    copyTree(source, destination);
    const dependencies = readConfigValue(join(source, "package.json"), ["dependencies"]);
    copyPackages(Object.keys(isJsonObject(dependencies) ? dependencies : {}), realpathSync(source), destination);
  }
}

function copyTree(source: string, destination: string): void {
  mkdirSync(destination, { recursive: true, mode: 0o755 });
  for (const name of readdirSync(source).filter(
    (entry) => !UNUSED_ENTRY_PATTERN.test(entry) || /^licen[cs]e/i.test(entry),
  )) {
    const copy = statSync(join(source, name)).isDirectory() ? copyTree : copyFile;
    copy(join(source, name), join(destination, name));
  }
}

/** Only the new owner may write to the copy, whatever the owner and mode of `source`. */
function copyFile(source: string, destination: string): void {
  copyFileSync(source, destination, constants.COPYFILE_FICLONE);
  // libuv copies the owner too.
  if (process.getuid?.() === 0) chownSync(destination, 0, 0);
  chmodSync(destination, statSync(source).mode & 0o100 ? 0o755 : 0o644);
}
