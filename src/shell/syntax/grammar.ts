// Parses a skeleton, such as `c | c && c ;`, with tree-sitter-bash. The grammar has bugs in its handling of words, so a
// skeleton contains only placeholders, keywords and operators.
import { BoundedCache } from "../../util/bounded-cache.ts";
import type { ParseBudget } from "./limits.ts";
import { SkeletonError, type SkeletonList, toSkeletonList } from "./skeleton-tree.ts";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Language, Parser } from "web-tree-sitter";

/** The path to which the build copies the grammar, since installing the grammar's package may require a compiler. */
declare const COPIED_GRAMMAR: string | undefined;
const GRAMMAR_PATH = typeof COPIED_GRAMMAR === "string" ? COPIED_GRAMMAR : "tree-sitter-bash/tree-sitter-bash.wasm";

const MAX_CACHED_SKELETONS = 2_048;
/** The `ParseBudget` steps that are counted for each character of a skeleton. */
const STEPS_PER_CHARACTER = 30;

let parser: Parser | undefined;
let loadPromise: Promise<void> | undefined;
const cache = new BoundedCache<string, SkeletonList>(MAX_CACHED_SKELETONS);

async function initializeParser(): Promise<void> {
  await Parser.init();
  // V8 would optimise the grammar's lexer, one huge function, which takes 0.3 s of CPU time and 50 MB of memory.
  setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
  const grammar = readFileSync(createRequire(import.meta.url).resolve(GRAMMAR_PATH));
  parser = new Parser().setLanguage(await Language.load(grammar));
  // The first parse compiles the lexer. With changed flags, Node could not use the bytecode of its built-in modules.
  parser.parse("a")?.delete();
  setFlagsFromString("--wasm-dynamic-tiering --wasm-tier-up");
}

/** Must resolve before the first command is parsed. Later calls return the same promise. */
export function loadShellGrammar(): Promise<void> {
  loadPromise ??= initializeParser();
  return loadPromise;
}

function parseUncached(skeleton: string): SkeletonList {
  if (!parser) throw new Error("the shell grammar is not loaded");
  // Error recovery is slow, and its result is not used.
  const tree = parser.parse(skeleton, null, { progressCallback: ({ hasError }) => hasError });
  try {
    if (!tree || tree.rootNode.hasError) throw new SkeletonError();
    return toSkeletonList(tree.rootNode.children);
  } finally {
    // Without a reset, the next parse would resume an aborted one.
    parser.reset();
    tree?.delete();
  }
}

/** Throws a `SkeletonError` if `skeleton` is not valid. */
export function parseSkeleton(skeleton: string, budget: ParseBudget): SkeletonList {
  // Steps are counted for a cached skeleton too, so that the result does not depend on earlier calls.
  budget.countSteps(skeleton.length * STEPS_PER_CHARACTER);
  return cache.getOrCompute(skeleton, () => parseUncached(skeleton));
}
