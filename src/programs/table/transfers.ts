// Reports the local files that a copy to or from another host, a container or a bucket reads and writes.
import type { Argument } from "../../effects/invocation.ts";
import type { WalkOptions } from "../../files/walk-options.ts";
import { getArgumentSuffix, stripArgumentPrefix, toDirectoryContents } from "../argument.ts";
import type { ProgramCall } from "../program-call.ts";

interface TransferOptions {
  /** Returns the walk options for `source`. Set only for a recursive transfer. */
  createWalk?: ((source: Argument) => WalkOptions) | undefined;
  /** Whether a source directory's entries are copied instead of the directory itself. */
  copiesContents?: boolean;
  removesSources?: boolean;
  /** If set, destination entries that match this filter and are missing from the source are deleted. */
  deleteFilter?: WalkOptions | undefined;
}

const isLocalPath = ({ text }: Argument): boolean => !/^[^/:]*:|^-$/.test(text);

/** The last of `operands` is the destination. An operand with a colon before its first slash is remote. */
export function reportTransfer(
  call: ProgramCall,
  { createWalk, copiesContents, removesSources, deleteFilter }: TransferOptions,
  operands = call.operands,
): void {
  const sources = operands.slice(0, -1);
  for (const path of sources.filter(isLocalPath)) {
    call.files.push({ access: "read", path, walk: createWalk?.(path) });
    if (removesSources) call.files.push({ access: "remove", path, walk: createWalk && {} });
  }
  const path = operands.at(-1);
  if (!path || !isLocalPath(path)) return;
  for (const source of sources) {
    const sourcePath = isLocalPath(source) ? source : getArgumentSuffix(source, source.text.indexOf(":") + 1);
    const isContents = copiesContents || sourcePath.text.endsWith("/");
    const createsSymlinks = createWalk !== undefined;
    // The contents of a remote directory are unknown.
    if (isContents && !isLocalPath(source)) call.files.push({ access: "write", path, createsSymlinks });
    else {
      const sources = [isContents ? toDirectoryContents(sourcePath) : sourcePath];
      call.files.push({ access: "write", path, sources, walk: createWalk?.(source), createsSymlinks });
    }
  }
  if (!deleteFilter || sources.length === 0) return;
  call.files.push({ access: "remove", path, walk: deleteFilter });
  // Also report the removal of the destination itself: emptying a home or project directory is unsafe even with a
  // filter.
  if (deleteFilter.shouldSelect) call.files.push({ access: "remove", path, walk: { maxDepth: 0 } });
}

/** Reports a read of the path that follows `prefixPattern` in each of `words`, as in `@body.json`. */
export function reportPrefixedFileReads(
  call: ProgramCall,
  words: Argument[],
  prefixPattern: RegExp,
  walk?: WalkOptions,
): void {
  for (const word of words) {
    const path = stripArgumentPrefix(word, prefixPattern);
    if (path && path.text !== "-") call.files.push({ access: "read", path, walk });
  }
}
