// The refs and reflogs of a work tree: its own, such as HEAD, and those that it shares with other work trees.
import type { CooperativeTask } from "../../util/scheduler.ts";
import type { FileSystem } from "../file-system.ts";
import { joinPath } from "../lexical-paths.ts";
import { FileRefBackend, type RefBackend, ReftableBackend } from "./ref-backends.ts";
import type { ReflogEntry } from "./reftable.ts";
import { resolveCommonDirectory } from "./repository.ts";

export const MAX_INDIRECTIONS = 5;
const MAX_RESOLVED_REFS = 2000;
const REF_NAME = /^(?:refs\/|[A-Z_]+$)/;
const SHARED_REF = /^refs(?!\/(?:bisect|worktree|rewritten)(?:\/|$))(?:\/|$)/;

export class RefStore {
  readonly #sharedRefs: RefBackend;
  readonly #ownRefs: RefBackend;
  #mayOmitRefs: boolean;

  constructor(fileSystem: FileSystem, gitDirectory: string) {
    const commonDirectory = resolveCommonDirectory(fileSystem, gitDirectory);
    const configText = fileSystem.readText(joinPath(commonDirectory, "config")) ?? "";
    const format = /(?:^|\])[ \t]*refstorage\s*=\s*"?([^\s"]+)/im.exec(configText)?.[1] ?? "files";
    const Backend = format === "files" ? FileRefBackend : ReftableBackend;
    this.#mayOmitRefs = format !== "files" && format !== "reftable";
    this.#sharedRefs = new Backend(fileSystem, commonDirectory);
    this.#ownRefs = gitDirectory === commonDirectory ? this.#sharedRefs : new Backend(fileSystem, gitDirectory);
  }

  /** False if a ref or reflog entry that was not found may exist nevertheless. */
  get isComplete(): boolean {
    return !this.#mayOmitRefs && this.#sharedRefs.isComplete && this.#ownRefs.isComplete;
  }

  /** Returns the object id of the full name `ref`, following symbolic refs. */
  resolveRef(ref: string, depth = 0): string | undefined {
    const { target, id } = depth > MAX_INDIRECTIONS ? {} : this.#readRef(ref);
    return target === undefined ? id : this.resolveRef(target, depth + 1);
  }

  /** Returns the ref that `ref` points to, or undefined if it is not symbolic. */
  readSymbolicRef(ref: string): string | undefined {
    return this.#readRef(ref).target;
  }

  /** Returns the full names of the refs below `directory`. */
  listRefs(directory: "refs" | "refs/heads" | "refs/remotes" | "refs/bisect"): string[] {
    return this.#selectBackend(directory).listRefs(directory);
  }

  /** Returns the object ids of HEAD and of the first MAX_RESOLVED_REFS refs. */
  *listTargets(): CooperativeTask<string[]> {
    const refs = this.listRefs("refs");
    this.#mayOmitRefs ||= refs.length > MAX_RESOLVED_REFS;
    const ids: string[] = [];
    for (const ref of ["HEAD", ...refs.slice(0, MAX_RESOLVED_REFS)]) {
      yield;
      const id = this.resolveRef(ref);
      if (id !== undefined) ids.push(id);
    }
    return ids;
  }

  /** Newest first. */
  readReflog(ref: string): ReflogEntry[] {
    return REF_NAME.test(ref) ? this.#selectBackend(ref).readReflog(ref) : [];
  }

  #selectBackend(ref: string): RefBackend {
    return SHARED_REF.test(ref) ? this.#sharedRefs : this.#ownRefs;
  }

  #readRef(ref: string): { target?: string | undefined; id?: string | undefined } {
    const text = REF_NAME.test(ref) ? this.#selectBackend(ref).readRef(ref) : undefined;
    const [, target, id] = /^(?:ref:\s*(\S+)|([\da-f]{40,64}))/.exec(text ?? "") ?? [];
    return { target, id };
  }
}
