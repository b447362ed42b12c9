import type { Result } from "../../protocol/methods.ts";
import type { FileChange } from "./compare.ts";
import { runGit, toText } from "./git.ts";
import { MAX_DIFF_BYTES } from "./limits.ts";
import type { Store } from "./store.ts";

export async function createFileDiff(store: Store, change: FileChange): Promise<Result<"getCheckpointDiff">> {
  const objectIds: string[] = [];
  for (const entry of [change.target, change.current]) {
    const objectId = entry?.objectId ?? (await runGit(store.git, ["hash-object", "-w", "--stdin"])).trim();
    if (Number(await runGit(store.git, ["cat-file", "-s", objectId])) > MAX_DIFF_BYTES)
      return { patch: "", withheld: "too-large" };
    objectIds.push(objectId);
  }
  const output = await runGit(store.git, ["diff", "--no-ext-diff", "--no-textconv", "--no-color", ...objectIds]);
  const hunkOffset = output.search(/^@@ /m);
  if (hunkOffset >= 0) return { patch: toText(output.slice(hunkOffset)) };
  return /^Binary files /m.test(output) ? { patch: "", withheld: "binary" } : { patch: "" };
}
