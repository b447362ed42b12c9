// Distinguishes a project from a later one at the same path, by when its directory and its repository were created.
import { dirname, join } from "node:path";
import { RefStore } from "../files/git/refs.ts";
import { NodeFileSystem } from "../files/node-file-system.ts";
import { listSelfAndAncestors } from "../files/paths.ts";
import { getFileStats } from "./freshness.ts";

/** Each value is a birth time in milliseconds, or the negated inode number on a file system without birth times. */
export interface ProjectIdentity {
  directory?: number | undefined;
  repository?: number | undefined;
}

/** Inode numbers are only a fallback, because file systems reuse them immediately. */
function getCreationId(path: string | undefined): number | undefined {
  const stats = path === undefined ? undefined : getFileStats(path);
  return typeof stats === "object" ? stats.birthtimeMs || -stats.ino : undefined;
}

export class ProjectInstance {
  readonly #directory: string;
  readonly #dotGitPath: string | undefined;

  constructor(home: string, directory: string) {
    this.#directory = directory;
    this.#dotGitPath = listSelfAndAncestors(directory)
      .map((ancestor) => join(ancestor, ".git"))
      .find((path) => dirname(path) !== home && getFileStats(path) !== undefined);
  }

  getIdentity(): ProjectIdentity {
    return { directory: getCreationId(this.#directory), repository: getCreationId(this.#dotGitPath) };
  }

  /** If `repository` is set, `directory` is ignored, because `git checkout` may recreate a project's directory. */
  hasIdentity({ directory, repository }: ProjectIdentity): boolean {
    if (repository !== undefined) return getCreationId(this.#dotGitPath) === repository;
    return getCreationId(this.#directory) === directory && !this.#isClone();
  }

  existedAt(timeMs: number): boolean {
    const { directory = 0, repository = Infinity } = this.getIdentity();
    return repository <= timeMs || (directory <= timeMs && !this.#isClone());
  }

  /** Whether `git clone` created the repository. A clone counts as a new project, whereas `git init` does not. */
  #isClone(): boolean {
    const reflog = this.#dotGitPath ? new RefStore(new NodeFileSystem(), this.#dotGitPath).readReflog("HEAD") : [];
    return reflog.at(-1)?.message.startsWith("clone: ") === true;
  }
}
