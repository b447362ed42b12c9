// Traverses the values of a JSON file that is being converted.
import type { Node } from "jsonc-parser";
import type { SettingConversion } from "../../../protocol/methods/conversions.ts";
import {
  createLineFinder,
  findNodesAtPath,
  getStringValue,
  listMembers,
  parseObject,
} from "../../files/json/document.ts";
import { type ConversionOutcome, createSkippedOutcome } from "./outcome.ts";

export type LocatedConversion = SettingConversion & { node: Node };
type StringConverter = (text: string) => ConversionOutcome;

export class SourceDocument {
  readonly root: Node | undefined;
  readonly #getLineNumber: (offset: number) => number;
  readonly text: string;

  /** Throws a FileError if `text` is not a JSON object. */
  constructor(file: string, text: string) {
    this.text = text;
    this.root = parseObject(file, text);
    this.#getLineNumber = createLineFinder(text);
  }

  /** `key` is a dot-separated path, relative to `startNode`. */
  getNodes(key: string, startNode = this.root): Node[] {
    return findNodesAtPath(startNode, key.split("."));
  }

  createConversion(key: string, node: Node, outcome: ConversionOutcome): LocatedConversion {
    const text = getStringValue(node) ?? this.text.slice(node.offset, node.offset + node.length).replace(/\s+/g, " ");
    return { key, text, line: this.#getLineNumber(node.offset), ...outcome, node };
  }

  /** Converts each item of a list of strings. */
  *convertList(key: string, convert: StringConverter, lists = this.getNodes(key)): Iterable<LocatedConversion> {
    for (const list of lists) {
      if (list.type !== "array") yield this.createConversion(key, list, createSkippedOutcome("It must be a list."));
      else yield* this.convertValues(key, convert, list.children ?? []);
    }
  }

  /** Reports the keys of the object at `key` that are not in `knownKeys`. */
  *reportUnknownKeys(key: string, knownKeys: readonly string[]): Iterable<LocatedConversion> {
    for (const node of this.getNodes(key)) {
      if (node.type !== "object") yield this.createConversion(key, node, createSkippedOutcome("It must be an object."));
      for (const member of listMembers(node)) {
        if (!knownKeys.includes(member.key))
          yield this.createConversion(key, member.property, createSkippedOutcome("permd does not read this key."));
      }
    }
  }

  *convertValues(key: string, convert: StringConverter, nodes = this.getNodes(key)): Iterable<LocatedConversion> {
    for (const node of nodes) {
      const text = getStringValue(node)?.trim();
      yield this.createConversion(
        key,
        node,
        text === undefined ? createSkippedOutcome("It must be a string.") : convert(text),
      );
    }
  }
}
