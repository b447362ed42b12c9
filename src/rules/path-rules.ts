// Indexes the read or write path rules of one rule list.
// Invariant: a pattern in a restriction matches every path that it would match in an allow rule.
import { expandBraceAlternatives } from "./braces.ts";
import type { CooperativeTask } from "../util/scheduler.ts";
import { FragmentIndex } from "./fragment-index.ts";
import { MAX_COMPARED_SEGMENTS, MAX_PATH_LENGTH, MAX_USUAL_DEPTH } from "./limits.ts";
import type { Anchors, ListDirectory, PathQuery } from "./matcher.ts";
import { overridesRestriction } from "./path-exceptions.ts";
import {
  ANY_DEPTH,
  createNamePredicate,
  getLiteralName,
  getRequiredSubstrings,
  isPossibleMatchPrefix,
  matchesNames,
  parsePathPattern,
  type PathPattern,
  type SegmentPredicates,
} from "./path-pattern.ts";
import {
  findSymlinksInTrees,
  foldCase,
  getAncestorDirectory,
  insertVariant,
  type PathRuleVariant,
  type PathTree,
  type PathTreeNode,
  splitPathSegments,
} from "./path-trees.ts";
import type { ParsedEntry, RankedRule } from "./ranking.ts";

type VariantMatch = RankedRule & { variant: PathRuleVariant };

const ROOT = ["/"];

function parseRestrictionPatterns(specifier: string): PathPattern[] {
  const folded = foldCase(specifier);
  return [folded, ...expandBraceAlternatives(folded)].map(parsePathPattern).flatMap((pattern) => {
    const rootPattern: PathPattern = { ...pattern, anchor: "root" };
    if (pattern.isUnanchored) return [rootPattern];
    return pattern.anchor === "project" ? [pattern, rootPattern] : [pattern];
  });
}

/** Returns the broadened patterns used when `parsed` is a deny or ask rule. */
export function getRestrictionPatterns(parsed: ParsedEntry): readonly PathPattern[] {
  return (parsed.restrictionPatterns ??=
    parsed.rule.kind === "path" ? parseRestrictionPatterns(parsed.rule.specifier) : []);
}

/** Converts an exception to path rules. A bare name applies in the whole project, as well as below the `cwd`. */
function toExceptionPatterns({ entry, rule }: ParsedEntry): ParsedEntry[] {
  if (rule.kind !== "exception") return [];
  return [rule.specifier, ...expandBraceAlternatives(rule.specifier)]
    .map(parsePathPattern)
    .flatMap((path): PathPattern[] => (path.isUnanchored ? [path, { ...path, anchor: "project" }] : [path]))
    .map((path) => ({
      entry,
      rule: { ...rule, kind: "path", tool: rule.tool === "Write" ? "Edit" : rule.tool, path },
    }));
}

const VARIANTS_PER_YIELD = 10;

export class PathRules {
  readonly #isRestriction: boolean;
  readonly #access: PathQuery["access"];
  readonly #variants: PathRuleVariant[] = [];
  readonly #index: FragmentIndex<PathRuleVariant>;
  readonly #trees: PathTree[] = [];
  /** Matched as narrowly as allow rules, because exceptions also make a verdict less strict. */
  readonly #exceptions: PathRules | undefined;
  /** The number of variants already inserted into the trees. */
  #insertedCount = 0;

  constructor(entries: readonly ParsedEntry[], access: PathQuery["access"], isRestriction: boolean) {
    this.#isRestriction = isRestriction;
    this.#access = access;
    for (const parsed of entries) {
      const { entry, rule } = parsed;
      if (rule.kind !== "path" || rule.access !== access) continue;
      // A restriction such as `Write(.env)` also applies to `Edit` and to shell commands.
      const appliesToAllTools =
        rule.tool === "Read" || rule.tool === "Edit" || (isRestriction && rule.tool === "Write");
      for (const pattern of isRestriction ? getRestrictionPatterns(parsed) : [rule.path]) {
        this.#variants.push({ entry, soleApplicableTool: appliesToAllTools ? undefined : rule.tool, pattern });
      }
    }
    const exceptions = isRestriction ? entries.flatMap(toExceptionPatterns) : [];
    this.#exceptions = exceptions.length > 0 ? new PathRules(exceptions, access, false) : undefined;
    this.#index = new FragmentIndex(this.#variants, ({ pattern }) => getRequiredSubstrings(pattern.segments));
  }

  get trees(): PathTree[] {
    if (this.#insertedCount < this.#variants.length) this.#insertVariants(this.#variants.length);
    return this.#trees;
  }

  *buildIndex(): CooperativeTask<void> {
    yield* this.#index.buildIndex();
    while (this.#insertVariants(VARIANTS_PER_YIELD)) yield;
  }

  /** Inserts up to `count` more variants into the trees. Returns whether any remain. */
  #insertVariants(count: number): boolean {
    for (const variant of this.#variants.slice(this.#insertedCount, this.#insertedCount + count))
      insertVariant(variant, this.#trees);
    this.#insertedCount = Math.min(this.#insertedCount + count, this.#variants.length);
    return this.#insertedCount < this.#variants.length;
  }

  get isEmpty(): boolean {
    return this.#variants.length === 0;
  }

  findMatches(query: PathQuery, anchors: Anchors): RankedRule[] {
    const matches = this.#findVariantMatches(query, anchors);
    if (!this.#exceptions || matches.length === 0) return matches;
    const exceptions = this.#exceptions.#findVariantMatches(query, anchors);
    return matches.filter(({ variant }) => !exceptions.some((match) => overridesRestriction(match.variant, variant)));
  }

  #findVariantMatches(query: PathQuery, anchors: Anchors): VariantMatch[] {
    const matches: VariantMatch[] = [];
    if (this.#variants.length === 0 || (query.path.length > MAX_PATH_LENGTH && !this.#isRestriction)) return matches;
    const path = this.#normalizePath(query.path);
    let names: string[] | undefined;
    let comparedCount = 0;
    for (const variant of this.#index.findCandidates(`${path}/`)) {
      const { entry, soleApplicableTool, pattern } = variant;
      if (soleApplicableTool !== undefined && soleApplicableTool !== query.tool) continue;
      for (const directory of this.#getBaseDirectories(pattern, anchors)) {
        const start = getBaseDepth(directory, path);
        if (start === undefined) continue;
        names ??= splitPathSegments(path);
        if (names.length > MAX_USUAL_DEPTH) comparedCount += names.length - start;
        // Above MAX_COMPARED_SEGMENTS, fail closed: restrictions match and allow rules do not.
        const isOverLimit = comparedCount > MAX_COMPARED_SEGMENTS;
        if (!(isOverLimit ? this.#isRestriction : matchesNames(this.#getPredicates(variant), names, start))) continue;
        const specificity = isExactPathMatch(variant, names.length - start) ? "exact" : "pattern";
        matches.push({
          entry,
          variant,
          specificity,
          literalLength: getRequiredSubstrings(pattern.segments).join("").length,
        });
      }
    }
    return matches;
  }

  mayMatchBelow(query: PathQuery, anchors: Anchors): boolean {
    if (this.#variants.length === 0) return false;
    if (!this.#mayMatchTrees(this.trees, query, anchors)) return false;
    if (!query.isExcludedName) return true;
    const includedTrees: PathTree[] = [];
    for (const variant of this.#variants) {
      const { segments } = variant.pattern;
      // The segments are case-folded, but a program's exclusions are case-sensitive.
      const hasUppercaseName = /[(/][^(/]*\p{Lu}[^/]*$/u.test(variant.entry.text);
      if (hasUppercaseName || !query.isExcludedName(segments.at(-1) ?? "")) insertVariant(variant, includedTrees);
    }
    return this.#mayMatchTrees(includedTrees, query, anchors);
  }

  #mayMatchTrees(trees: readonly PathTree[], query: PathQuery, anchors: Anchors): boolean {
    const path = this.#normalizePath(query.path);
    return trees.some((tree) => {
      const { soleApplicableTool, pattern } = tree.start;
      if (soleApplicableTool !== undefined && soleApplicableTool !== query.tool) return false;
      if (query.ignoresGlobstar && pattern.isUnanchored) return false;
      return this.#getBaseDirectories(pattern, anchors).some((directory) => {
        const start = getBaseDepth(directory, path);
        return start === undefined
          ? getBaseDepth(path, directory) !== undefined
          : this.#mayMatchSubtree(tree, splitPathSegments(path), start, !query.ignoresGlobstar);
      });
    });
  }

  findRuleSymlinks(anchors: Anchors, listDirectory: ListDirectory): string[] {
    const matchesRule = (path: string, tool: string) =>
      this.findMatches({ access: this.#access, tool, path }, anchors).length > 0;
    return findSymlinksInTrees(this.trees, { anchors, listDirectory, matchesRule });
  }

  #mayMatchSubtree(tree: PathTreeNode, names: readonly string[], start: number, followsGlobstar: boolean): boolean {
    let node: PathTreeNode | undefined = tree;
    for (let position = start; node; node = node.children.get(names[position++] ?? "")) {
      if (position === names.length) return true;
      if (
        node.variants.some((variant) =>
          isPossibleMatchPrefix(this.#getPredicates(variant), names, start, followsGlobstar),
        )
      )
        return true;
    }
    return false;
  }

  /**
   * Case-folds `path` for restrictions. System calls reject overlong paths, so only their start and end are compared.
   */
  #normalizePath(path: string): string {
    if (!this.#isRestriction) return path;
    const isOverlong = path.length > 2 * MAX_PATH_LENGTH;
    return foldCase(isOverlong ? path.slice(0, MAX_PATH_LENGTH) + path.slice(-MAX_PATH_LENGTH) : path);
  }

  #getBaseDirectories({ anchor, parentCount }: PathPattern, anchors: Anchors): readonly string[] {
    if (anchor === "root") return ROOT;
    const directories = this.#isRestriction ? foldDirectoryCase(anchors[anchor]) : anchors[anchor];
    return parentCount === 0
      ? directories
      : directories.map((directory) => getAncestorDirectory(directory, parentCount));
  }

  #getPredicates(variant: PathRuleVariant): SegmentPredicates {
    variant.predicates ??= this.#expandSegments(variant.pattern).map((segment) =>
      segment === ANY_DEPTH ? undefined : createNamePredicate(segment, this.#isRestriction),
    );
    return variant.predicates;
  }

  /** Appends the segments that determine which descendants of a match the rule covers. */
  #expandSegments({ segments, hasTrailingSlash }: PathPattern): readonly string[] {
    const lastSegment = segments.at(-1);
    // `dir/**` covers reading `dir` itself, which lists its entries. An allow rule does not cover writing `dir`, which
    // removes or replaces it.
    const includesDirectory = this.#isRestriction || this.#access === "read";
    if (lastSegment === ANY_DEPTH) return includesDirectory ? segments : [...segments, "*"];
    const isSingleLevel = !this.#isRestriction && !hasTrailingSlash && lastSegment?.startsWith("*");
    return isSingleLevel ? segments : [...segments, ANY_DEPTH];
  }
}

const foldedDirectoryCache = new WeakMap<readonly string[], readonly string[]>();

function foldDirectoryCase(directories: readonly string[]): readonly string[] {
  const folded = foldedDirectoryCache.get(directories) ?? directories.map(foldCase);
  foldedDirectoryCache.set(directories, folded);
  return folded;
}

/** Returns the segment count of `directory` if `path` equals it or is inside it. */
function getBaseDepth(directory: string, path: string): number | undefined {
  if (directory === "/") return 0;
  const isInside = path.startsWith(directory) && (path.length === directory.length || path[directory.length] === "/");
  return isInside ? splitPathSegments(directory).length : undefined;
}

/** Whether a rule that matches `depth` segments below its anchor names that path literally, and not an ancestor. */
function isExactPathMatch({ entry, pattern }: PathRuleVariant, depth: number): boolean {
  const isBareName = pattern.isUnanchored && !entry.text.includes(ANY_DEPTH);
  const segments = isBareName ? pattern.segments.slice(1) : pattern.segments;
  return segments.length === depth && segments.every((segment) => getLiteralName(segment) !== undefined);
}
