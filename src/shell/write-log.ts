// Records the writes of the analyzed call, since they make the current file system state stale.
import type { Span } from "../../protocol/decision.ts";
import type { GlobScan } from "../files/glob.ts";
import { getRelativePath, isWithin } from "../files/lexical-paths.ts";

export interface RecordedWrite {
  realPath: string;
  span: Span | undefined;
  createsSymlinks: boolean;
  /** The real paths that the new entry may correspond to: a symlink target, or the source of a copy or move. */
  origins: string[];
  /** The entry is a copy of the directory `origins[0]`, so it contains symlinks only where that directory does. */
  isDirectoryCopy: boolean;
  /**
   * The write is in a loop or pipeline, or concurrent with a background job, so it may precede commands earlier in the
   * text.
   */
  mayRunOutOfOrder: boolean;
}

/** Above this number of writes, every later file system lookup is treated as stale. */
const MAX_RECORDED_WRITES = 200;

export class WriteLog {
  readonly writes: RecordedWrite[] = [];
  private readonly previousPassWrites: readonly RecordedWrite[];

  /** `previousPassWrites` are the unordered writes that an earlier pass over the same text found. */
  constructor(previousPassWrites: readonly RecordedWrite[] = []) {
    this.previousPassWrites = previousPassWrites;
  }

  affectsPath(realPath: string): boolean {
    return this.hasMatchingWrite((write) => isWithin(write.realPath, realPath) || isWithin(realPath, write.realPath));
  }

  affectsScan({ realPath, matches }: GlobScan): boolean {
    return this.hasMatchingWrite(
      (write) =>
        isWithin(realPath, write.realPath) ||
        (isWithin(write.realPath, realPath) &&
          matches(getRelativePath(realPath, write.realPath).split("/", 1)[0] ?? "")),
    );
  }

  /**
   * Returns the writes that may have created a symlink in a component of `realPath` or, if `use.recursive` is set,
   * below `realPath`.
   */
  findSymlinkWrites(
    realPath: string,
    use: { span: Span | undefined; hasParentSegment: boolean; recursive: boolean },
  ): RecordedWrite[] {
    if (this.writes.length + this.previousPassWrites.length === 0) return [];
    if (this.writes.length > MAX_RECORDED_WRITES)
      return this.writes.filter((write) => write.createsSymlinks).slice(0, 1);
    const mayRedirectPath = (write: RecordedWrite) =>
      write.createsSymlinks &&
      (use.hasParentSegment ||
        isWithin(realPath, write.realPath) ||
        (use.recursive && isWithin(write.realPath, realPath)));
    const isSameWrite = (write: RecordedWrite) => write.realPath === realPath && write.span?.start === use.span?.start;
    return [
      ...this.writes.filter(mayRedirectPath),
      ...this.previousPassWrites.filter((write) => mayRedirectPath(write) && !isSameWrite(write)),
    ];
  }

  /** Returns the writes inside `directory`. */
  listWritesInside(directory: string): RecordedWrite[] {
    return [...this.writes, ...this.previousPassWrites]
      .slice(0, MAX_RECORDED_WRITES)
      .filter(({ realPath }) => realPath !== directory && isWithin(realPath, directory));
  }

  get isOverLimit(): boolean {
    return this.writes.length + this.previousPassWrites.length > MAX_RECORDED_WRITES;
  }

  private hasMatchingWrite(predicate: (write: RecordedWrite) => boolean): boolean {
    return this.isOverLimit || this.writes.some(predicate) || this.previousPassWrites.some(predicate);
  }
}
