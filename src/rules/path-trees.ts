// Prefix trees of path rules, keyed by their leading literal segments, for traversal alongside the file system.
import type { DirectoryEntry } from "../files/file-system.ts";
import { joinPath } from "../files/lexical-paths.ts";
import type { Anchors, ListDirectory, RuleEntry } from "./matcher.ts";
import { getLiteralName, type PathPattern, type SegmentPredicates } from "./path-pattern.ts";

/** One of the patterns that a rule expands to. */
export interface PathRuleVariant {
  entry: RuleEntry;
  /** Set if the rule applies to only one tool. */
  soleApplicableTool: string | undefined;
  pattern: PathPattern;
  predicates?: SegmentPredicates;
}

export interface PathTreeNode {
  children: Map<string, PathTreeNode>;
  variants: PathRuleVariant[];
  /** A variant's next segment is a pattern that matches only some names, such as `id_*`. */
  hasPartialWildcard?: boolean;
  /** The result of `findMatchedEntries` for each listing of this node's directory. */
  matchedEntryCache?: WeakMap<readonly DirectoryEntry[], DirectoryEntry[]>;
}

export interface PathTree extends PathTreeNode {
  /** The anchor and tool shared by all variants in the tree. */
  start: Pick<PathRuleVariant, "soleApplicableTool" | "pattern">;
}

/** Normalizes `text` as a case-insensitive file system does when comparing names. */
export const foldCase = (text: string): string => text.normalize().toLowerCase().replaceAll("ς", "σ");
export const splitPathSegments = (path: string): string[] => (path === "/" ? [] : path.slice(1).split("/"));
export const getAncestorDirectory = (directory: string, levelCount: number): string =>
  `/${splitPathSegments(directory).slice(0, -levelCount).join("/")}`;

export function insertVariant(variant: PathRuleVariant, trees: PathTree[]): void {
  const { anchor, parentCount, segments, isUnanchored } = variant.pattern;
  let tree = trees.find(
    ({ start: { pattern, soleApplicableTool } }) =>
      pattern.anchor === anchor &&
      pattern.parentCount === parentCount &&
      pattern.isUnanchored === isUnanchored &&
      soleApplicableTool === variant.soleApplicableTool,
  );
  if (!tree) trees.push((tree = { start: variant, children: new Map(), variants: [] }));
  let node: PathTreeNode = tree;
  for (const segment of segments) {
    const name = getLiteralName(segment);
    if (name === undefined) {
      node.hasPartialWildcard ||= /[^*]/.test(segment);
      break;
    }
    const child = node.children.get(name) ?? { children: new Map(), variants: [] };
    node.children.set(name, child);
    node = child;
  }
  node.variants.push(variant);
}

interface SymlinkSearch {
  anchors: Anchors;
  listDirectory: ListDirectory;
  matchesRule: (path: string, tool: string) => boolean;
}

/**
 * Returns the symlinks that a rule names or traverses. For an unanchored pattern, only the project root and `cwd` are
 * searched.
 */
export function findSymlinksInTrees(trees: readonly PathTree[], search: SymlinkSearch): string[] {
  const symlinks: string[] = [];
  const visitNode = (node: PathTreeNode, directory: string, tool: string) => {
    for (const { name, type } of findMatchedEntries(node, directory, tool, search)) {
      const child = node.children.get(foldCase(name));
      if (type === "link") symlinks.push(joinPath(directory, name));
      if (child && (child.children.size > 0 || child.hasPartialWildcard))
        visitNode(child, joinPath(directory, name), tool);
    }
  };
  for (const tree of trees) {
    const { soleApplicableTool = "Read", pattern } = tree.start;
    for (const start of pattern.isUnanchored ? (["project", "cwd"] as const) : [pattern.anchor]) {
      const directory = start === "root" ? "/" : (search.anchors[start].at(-1) ?? "/");
      visitNode(
        tree,
        pattern.parentCount === 0 ? directory : getAncestorDirectory(directory, pattern.parentCount),
        soleApplicableTool,
      );
    }
  }
  return symlinks;
}

/**
 * Excludes symlinks that match only because their directory is restricted, such as workspace symlinks in
 * `node_modules`.
 */
function findMatchedEntries(
  node: PathTreeNode,
  directory: string,
  tool: string,
  { listDirectory, matchesRule }: SymlinkSearch,
): DirectoryEntry[] {
  const isNamed = ({ name, type }: DirectoryEntry) =>
    node.children.has(foldCase(name)) ||
    (type === "link" && matchesRule(joinPath(directory, name), tool) && !matchesRule(directory, tool));
  const entries = listDirectory(directory);
  node.matchedEntryCache ??= new WeakMap();
  let matchedEntries = node.matchedEntryCache.get(entries);
  if (!matchedEntries) node.matchedEntryCache.set(entries, (matchedEntries = entries.filter(isNamed)));
  return matchedEntries;
}
