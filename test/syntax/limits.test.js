import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import * as limits from "../../src/shell/syntax/limits.ts";
import { loadShellGrammar, parseShell } from "../../src/shell/syntax/parse.ts";
import { generateScripts } from "./generate.js";
import { formatOutline } from "./outline.js";
import { collectNodes } from "./print.js";

beforeAll(loadShellGrammar);

const NESTING_LIMIT_MESSAGE = `more than ${limits.MAX_NESTING} levels of nesting`;

test.each([
  ["x", limits.MAX_COMMAND_LENGTH + 1, `more than ${limits.MAX_COMMAND_LENGTH} characters`],
  ["a;", limits.MAX_COMMANDS + 1, `more than ${limits.MAX_COMMANDS} commands`],
  ["a|", limits.MAX_PIPES + 1, `more than ${limits.MAX_PIPES} pipes`],
  ["a ", limits.MAX_WORDS + 1, `more than ${limits.MAX_WORDS} words`],
  ["$x", limits.MAX_NODES + 1, `more than ${limits.MAX_NODES} nodes`],
  ...["$(", "( ", "{ ", "<(", '"${x:-', "$((", "x=(", "elif a; then ", "f() { "].map((text) => [
    text,
    20_000,
    NESTING_LIMIT_MESSAGE,
  ]),
])("%j repeated %i times exceeds a limit", (text, count, expectedMessage) => {
  const tree = parseShell(text.repeat(count));
  expect(tree).toMatchObject({ kind: "opaque", mayRunUnanalyzedCode: true });
  expect(tree.description).toBe(expectedMessage);
});

test("keeps the commands parsed before a limit is reached", () => {
  expect(formatOutline(parseShell(`m x; ${"$(".repeat(100)}`))).toBe(`⟨${NESTING_LIMIT_MESSAGE}!: m x⟩`);
});

test("parses nesting up to the limit", () => {
  const tree = parseShell(`${"$(".repeat(limits.MAX_NESTING)}m${")".repeat(limits.MAX_NESTING)}`);
  expect(collectNodes(tree).filter(({ kind }) => kind === "substitution")).toHaveLength(limits.MAX_NESTING);
});

test("parses a 1 MB here-document", () => {
  const body = `${"it's $(not) run ".repeat(20)}\n`.repeat(3_300);
  expect(parseShell(`a <<'E'\n${body}E`).redirections[0].target.parts).toEqual([
    { kind: "text", text: body, quoted: true },
  ]);
});

test("a failed parse does not affect the next parse", () => {
  expect(parseShell(") ".repeat(30_000)).kind).toBe("opaque");
  expect(formatOutline(parseShell("a || b || (m) || a"))).toBe("chain(a, || b, || subshell(m), || a)");
});

test("any text parses to an AST, with no internal error and every span in bounds", async () => {
  const symbol = fc.constantFrom(
    ..."$(){}[]<>|&;'\"`\\#!~=,\n a1".split(""),
    "<<",
    "[[ ",
    " ]]",
    "case ",
    " in ",
    "for ",
    "\0",
  );
  const randomTexts = await fc.sample(fc.string({ unit: symbol, maxLength: 30 }), { seed: 1, numRuns: 5_000 });
  const isInvalidNode = ({ span, description }, text) =>
    description?.startsWith("a failure") ||
    (span && !(span.start >= 0 && span.start <= span.end && span.end <= text.length));
  const texts = [...randomTexts, ...generateScripts(2, 2_000)];
  expect(texts.filter((text) => collectNodes(parseShell(text)).some((node) => isInvalidNode(node, text)))).toEqual([]);
});
