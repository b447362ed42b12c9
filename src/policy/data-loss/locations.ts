// Classifies a path by whether a checkpoint covers it, and whether its content can be regenerated.
import { getRelativePath, isWithin } from "../../files/lexical-paths.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { isInAnyDirectory } from "../working-directories.ts";

const TEMPORARY_ENTRY = /^(?:(?:\/private)?(?:(?:\/var)?\/tmp|\/var\/folders\/[^/]+\/[^/]+\/[CT])|\/dev\/shm)\/[^/]+/;
const CACHE_PATH =
  /(?:^|\/)(?:\.?caches?|Caches|_cacache|_npx|DerivedData|node_modules|__pycache__|\.pnpm-store|\.tmp)(?:\/|$)|^(?:\.npm|\.m2\/repository|\.cargo\/(?:registry|git)|go\/pkg\/mod|tmp)(?:\/|$)|^\/var\/lib\/apt\/lists\//;
const SYSTEM_PATH =
  /^(?:\/private)?\/(?:etc|boot|s?bin|lib\w*|usr\/(?!local\/)[^/]+|var\/(?:lib|db)|System|Library)(?:\/|$)/;
const STORAGE_DEVICE = /^\/dev\/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper\/|md\d|dm-|loop\d|nbd\d|mem$)/;

const BUILD_OUTPUT_NAME =
  /^(?:node_modules|bower_components|dist|build|_build|target|coverage|htmlcov|__pycache__|\.?venv|Pods|DerivedData|test-results|playwright-report|storybook-static|cmake-build-.*|\.(?:next|nuxt|output|svelte-kit|astro|angular|docusaurus|expo|turbo|vite|nyc_output|gradle|build|dart_tool|tox|nox|eggs|coverage|DS_Store|[\w-]*cache)|.*\.(?:egg-info|py[co]|o|class|tsbuildinfo))$/;
const IGNORED_OUTPUT_NAME =
  /^(?:\.?(?:out|output|bin|obj|lib|libs|es|esm|cjs|pkg|deps|vendor|gen|generated|__generated__|te?mp|logs?|_?site|public|reports?|artifacts|release|debug|terraform|yarn|nx|vercel|wrangler|serverless)|.*(?:cache|[.-]lock(?:\.\w+)?)|(?:dist|build|out|target)[-_.].*|.*[-_.](?:dist|build|out)|.*\.(?:log|tmp|pid|sock|swp|orig|rej|map|[cm]?js|d\.[cm]?ts|css|so|a|dylib|dll|exe|wasm|node|jar|tgz|vsix|whl|prof|test|lcov))$/i;

/** Returns the project root or additional directory that contains `realPath`. Never `home` or its ancestors. */
export function findCheckpointDirectory(realPath: string, context: EvaluationContext): string | undefined {
  const { projectRoot, additionalDirectories, home } = context.snapshot;
  return [projectRoot, ...additionalDirectories]
    .map((directory) => context.fileSystem.resolveRealPath("", directory))
    .find(
      (directory) =>
        isWithin(realPath, directory) && !isWithin(context.fileSystem.resolveRealPath("", home), directory),
    );
}

/** For a path outside every checkpoint directory: whether it is temporary, a cache or the agent's own state. */
export function isDisposablePath(realPath: string, context: EvaluationContext): boolean {
  const { snapshot, fileSystem } = context;
  if (isInAnyDirectory(realPath, snapshot.internalPaths, fileSystem)) return true;
  const home = fileSystem.resolveRealPath("", snapshot.home);
  if (isWithin(realPath, home)) return CACHE_PATH.test(getRelativePath(home, realPath));
  if (TEMPORARY_ENTRY.test(realPath)) return isTemporaryPath(realPath, context);
  return !realPath.startsWith("/usr/") && CACHE_PATH.test(realPath);
}

/** An entry of `/tmp` or a similar directory is not temporary if it contains `projectRoot` or `home`. */
export function isTemporaryPath(realPath: string, { snapshot, fileSystem }: EvaluationContext): boolean {
  const temporaryEntry = TEMPORARY_ENTRY.exec(realPath)?.[0];
  return (
    temporaryEntry !== undefined &&
    ![snapshot.home, snapshot.projectRoot].some((path) =>
      isWithin(fileSystem.resolveRealPath("", path), temporaryEntry),
    )
  );
}

/** As `isDisposablePath`, for an operand on another host or in a container. */
export function isDisposableRemotePath(path: string): boolean {
  return (
    !path.includes("..") &&
    (TEMPORARY_ENTRY.test(path) || CACHE_PATH.test(path) || path.split("/").some(isBuildOutputName))
  );
}

export function isSystemPath(realPath: string): boolean {
  return SYSTEM_PATH.test(realPath);
}

/** Whether `realPath` is a log or similar output file, which commands routinely overwrite. */
export function isUserLogFile(realPath: string): boolean {
  return /\.(?:log|out|pid|tmp)$/.test(realPath) && !/^(?:\/private)?\/var\/log\//.test(realPath);
}

export function isStorageDevice(path: string): boolean {
  return STORAGE_DEVICE.test(path);
}

/** Whether an untracked entry with this name is build output. */
export function isBuildOutputName(name: string): boolean {
  return BUILD_OUTPUT_NAME.test(name);
}

/** Whether an entry with this name is build output, given that git ignores it. */
export function isIgnoredOutputName(name: string): boolean {
  return BUILD_OUTPUT_NAME.test(name) || IGNORED_OUTPUT_NAME.test(name);
}
