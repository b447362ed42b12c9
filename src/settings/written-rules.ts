// Reads a file's rules as written, including invalid ones, and applies fixes to individual rules.
import type { Node } from "jsonc-parser";
import type { LintFix } from "../../protocol/methods/lint.ts";
import { BEHAVIORS } from "../../protocol/wire/behaviors.ts";
import {
  createLineFinder,
  findNodesAtPath,
  getStringValue,
  parseJsonTree,
  parseObject,
} from "../files/json/document.ts";
import { applyEdits, removeItems } from "../files/json/text-edits.ts";
import { maskSecrets } from "../programs/secrets.ts";
import type { RuleEntry } from "../rules/matcher.ts";
import type { LoadedFile } from "./merge.ts";

export interface WrittenRule extends RuleEntry {
  node: Node;
  /** The index among the string items of its list. */
  index: number;
}

/** Returns the rules in source order. Throws a FileError. */
export function parseWrittenRules({ path, scope }: LoadedFile, text: string): WrittenRule[] {
  const root = parseObject(path, text);
  const getLineNumber = createLineFinder(text);
  const rules = BEHAVIORS.flatMap((behavior) =>
    findNodesAtPath(root, ["permissions", behavior])
      .flatMap((list) => (list.type === "array" ? (list.children ?? []) : []))
      .filter((node) => node.type === "string")
      .map((node, index) => {
        const source = { scope, file: path, line: getLineNumber(node.offset) };
        return { text: getStringValue(node)?.trim() ?? "", behavior, source, node, index };
      }),
  );
  return rules.sort((a, b) => a.node.offset - b.node.offset);
}

/** The keys of `fixes` must come from `parseWrittenRules` of the same `text`. */
export function applyLintFixes(file: LoadedFile, text: string, fixes: ReadonlyMap<WrittenRule, LintFix>): string {
  const replacements = [...fixes].flatMap(([{ node }, fix]) =>
    fix.action === "replace" ? [{ offset: node.offset, length: node.length, content: JSON.stringify(fix.text) }] : [],
  );
  let fixedText = applyEdits(text, replacements);
  for (const behavior of BEHAVIORS) {
    const removed = [...fixes].filter(([rule, { action }]) => rule.behavior === behavior && action === "remove");
    if (removed.length === 0) continue;
    // Offsets shift with each edit, but list indexes do not.
    const rules = parseWrittenRules(file, fixedText).filter((rule) => rule.behavior === behavior);
    const offsets = new Set(removed.map(([{ index }]) => rules[index]?.node.offset));
    fixedText = removeItems(fixedText, ["permissions", behavior], ({ offset }) => offsets.has(offset));
  }
  return fixedText;
}

/**
 * Removes one occurrence of each of `rules` from the list at `path`, preferably on `line`. An entry on `line` also
 * matches with its secrets masked.
 */
export function removeRuleEntries(text: string, path: string[], rules: readonly string[], line: number): string {
  const getLineNumber = createLineFinder(text);
  const getRuleText = (node: Node) => getStringValue(node)?.trim();
  const nodes = findNodesAtPath(parseJsonTree(text), path).flatMap((list) => list.children ?? []);
  const nodesOnLine = nodes.filter((node) => node.type === "string" && getLineNumber(node.offset) === line);
  const offsets = rules.map((rule) => {
    const isSameRule = (node: Node) => getRuleText(node) === rule;
    const isMaskedRule = (node: Node) => maskSecrets(getRuleText(node) ?? "") === rule;
    return (nodesOnLine.findLast(isSameRule) ?? nodesOnLine.findLast(isMaskedRule) ?? nodes.findLast(isSameRule))
      ?.offset;
  });
  return removeItems(text, path, ({ offset }) => offsets.includes(offset));
}
