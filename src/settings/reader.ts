import type { Node } from "jsonc-parser";
import type { Source } from "../../protocol/decision.ts";
import type { Warning } from "../../protocol/sessions.ts";
import { createLineFinder, getStringValue, type JsonMember, listMembers } from "../files/json/document.ts";
import { FileError } from "../files/json/read.ts";
import { maskSecrets } from "../programs/secrets.ts";
import { createEmptySettings, type FileScope, type Sourced } from "./content.ts";

/** Limited per code, so that many warnings of one kind cannot hide an invalid deny rule. */
const MAX_WARNINGS_PER_CODE = 50;
const MAX_QUOTED_LENGTH = 120;

export function quoteForWarning(text: string): string {
  const masked = maskSecrets(text.slice(0, 8 * MAX_QUOTED_LENGTH));
  return JSON.stringify(masked.length > MAX_QUOTED_LENGTH ? `${masked.slice(0, MAX_QUOTED_LENGTH)}…` : masked);
}

/** Accumulates the parsed content of one file, and creates warnings and errors with line numbers. */
export class SettingsReader {
  readonly content = createEmptySettings();
  readonly #getLineNumber: (offset: number) => number;
  readonly #warningCounts = new Map<Warning["code"], number>();
  readonly file: string;
  readonly scope: FileScope;

  constructor(file: string, scope: FileScope, text: string) {
    this.file = file;
    this.scope = scope;
    this.#getLineNumber = createLineFinder(text);
  }

  getSource(node: Node): Source {
    return { scope: this.scope, file: this.file, line: this.#getLineNumber(node.offset) };
  }

  createError(node: Node, problem: string): FileError {
    return new FileError(this.file, problem, this.#getLineNumber(node.offset));
  }

  addWarning(code: Warning["code"], node: Node, formatProblem: () => string): void {
    const count = (this.#warningCounts.get(code) ?? 0) + 1;
    this.#warningCounts.set(code, count);
    if (count > MAX_WARNINGS_PER_CODE + 1) return;
    const line = this.#getLineNumber(node.offset);
    const text = count > MAX_WARNINGS_PER_CODE ? `further warnings with the code ${code} are omitted` : formatProblem();
    this.content.warnings.push({ code, message: `${this.file}:${line}: ${text}`, file: this.file, line });
  }

  /**
   * Reports a key or value that may have been meant as a restriction: an error in a policy file, otherwise a warning.
   */
  reportMisspelling(code: Warning["code"], node: Node, formatProblem: () => string): void {
    if (this.scope === "policy" && !this.content.misspelling)
      this.content.misspelling = this.createError(node, formatProblem());
    else this.addWarning(code, node, formatProblem);
  }

  /** Returns an object's members, including duplicate keys, so that a second `deny` does not replace the first. */
  readMembers(node: Node): JsonMember[] {
    const seenKeys = new Set<string>();
    const members = listMembers(node);
    for (const { key, property } of members) {
      if (seenKeys.has(key)) {
        this.addWarning(
          "duplicate-key",
          property,
          () => `${quoteForWarning(key)} is repeated: all lists count, or else the last value`,
        );
      }
      seenKeys.add(key);
    }
    return members;
  }

  /**
   * Returns the valid strings of an array, and warns about other items. Returns undefined if `value` is not an array.
   */
  readStrings(
    { key, value }: JsonMember,
    code: Warning["code"],
    isValid?: (text: string) => boolean,
  ): Sourced<string>[] | undefined {
    if (value.type !== "array") {
      this.addWarning(code, value, () => `${quoteForWarning(key)} is ignored: it must be a list`);
      return undefined;
    }
    return (value.children ?? []).flatMap((item) => {
      const text = getStringValue(item);
      if (text !== undefined && isValid?.(text) !== false) return [{ value: text, source: this.getSource(item) }];
      this.addWarning(
        code,
        item,
        () => `an item of ${quoteForWarning(key)} is ignored: it is not a valid string there`,
      );
      return [];
    });
  }
}
