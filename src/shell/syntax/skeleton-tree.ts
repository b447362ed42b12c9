// Converts tree-sitter's tree of a skeleton (see parse.ts) to plain data. Accepts only the node types that a skeleton
// can produce, at their valid positions.
import type { Node } from "web-tree-sitter";

/** The tokens do not make a valid command, or the tree does not account for them. */
export class SkeletonError extends Error {}

export type SkeletonCommand =
  | { kind: "leaf" }
  | { kind: "group" | "subshell" | "for"; body: SkeletonList }
  | { kind: "while"; condition: SkeletonList; body: SkeletonList }
  /** `lists` contains a condition and a body for `if` and each `elif`, and then the body of an `else`. */
  | { kind: "if"; lists: SkeletonList[] }
  | { kind: "case"; branches: SkeletonList[] };

export type SkeletonPipeline = SkeletonCommand[];
export type SkeletonChain = SkeletonPipeline[];
export type SkeletonList = SkeletonChain[];

const LEAF: SkeletonCommand = { kind: "leaf" };

/**
 * The grammar reads `a | b | c || d` as `a | (b | c || d)`, so only the order of its `list` and `pipeline` nodes is used.
 * They nest once per operator, which is too deep for recursion.
 */
function toSkeletonChain(root: Node): SkeletonChain {
  const chain: SkeletonChain = [[]];
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    const { type } = node;
    if (type === "list" || type === "pipeline") stack.push(...node.children.toReversed());
    else if (type === "&&" || type === "||") chain.push([]);
    else if (type !== "|") chain.at(-1)?.push(toSkeletonCommand(node));
  }
  return chain;
}

export function toSkeletonList(nodes: Node[]): SkeletonList {
  return nodes.filter((node) => node.isNamed).map((node) => toSkeletonChain(node));
}

/** Splits the children of an `if` node into command lists at its keywords. */
function splitIfClauses(node: Node): Node[][] {
  const lists: Node[][] = [];
  for (const child of node.children) {
    const { type } = child;
    if (type === "elif_clause" || type === "else_clause") lists.push(...splitIfClauses(child));
    else if (type === "if" || type === "then" || type === "elif" || type === "else") lists.push([]);
    else lists.at(-1)?.push(child);
  }
  return lists;
}

function convertLoopBody(node: Node): SkeletonList {
  const body = node.lastChild;
  if (body?.type !== "do_group") throw new SkeletonError();
  return toSkeletonList(body.children);
}

function convertCaseBranch(node: Node): SkeletonList {
  if (node.type !== "case_item") throw new SkeletonError();
  return toSkeletonList(node.namedChildren.slice(1));
}

function toSkeletonCommand(node: Node): SkeletonCommand {
  switch (node.type) {
    case "command":
      if (node.endIndex - node.startIndex !== 1) throw new SkeletonError();
      return LEAF;
    case "compound_statement":
      return { kind: "group", body: toSkeletonList(node.children) };
    case "subshell":
      return { kind: "subshell", body: toSkeletonList(node.children) };
    case "for_statement":
      return { kind: "for", body: convertLoopBody(node) };
    case "while_statement":
      return {
        kind: "while",
        condition: toSkeletonList(node.children.slice(0, -1)),
        body: convertLoopBody(node),
      };
    case "if_statement":
      return { kind: "if", lists: splitIfClauses(node).map((list) => toSkeletonList(list)) };
    case "case_statement":
      return { kind: "case", branches: node.namedChildren.slice(1).map((item) => convertCaseBranch(item)) };
    default:
      throw new SkeletonError();
  }
}
