import { isDeepStrictEqual } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { loadShellGrammar, parseShell } from "../../src/shell/syntax/parse.ts";
import { requirePrograms } from "../support/require-programs.js";
import { generateScripts } from "./generate.js";
import { collectNodes, toBash } from "./print.js";
import { runInShell } from "./shells.js";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUN_COUNT = Number(process.env.FUZZ_RUNS ?? 1_000);

beforeAll(loadShellGrammar);

const isLossyNode = ({ kind, operator, name }) =>
  kind === "opaque" || kind === "test" || operator === "edit" || (kind === "parameter" && /^[$!_-]$/.test(name));

/** Error messages quote the script and its line numbers, and an infinite loop is aborted at an arbitrary point. */
const isIncomparable = (result) => JSON.stringify(result).includes("driver: ");

/** Returns the scripts whose behaviour in bash differs from that of their re-printed AST. */
function findMismatches(scripts, { parse = parseShell, actual = runInShell("bash", scripts) } = {}) {
  const expected = runInShell(
    "bash",
    scripts.map((script) => toBash(parse(script))),
  );
  return scripts
    .map((script, index) => ({ script, actual: actual[index], claimed: expected[index] }))
    .filter((run) => !isDeepStrictEqual(run.actual, run.claimed) && !isIncomparable(run.actual));
}

/** Whether `nodes` contain a command named `name`, or a command whose name is not literal text. */
function mayRunCommand(nodes, name) {
  if (name.startsWith("driver: ")) return true;
  return nodes.some(({ kind, words }) => {
    const parts = kind === "simple" && words[0]?.parts;
    if (!parts) return false;
    if (parts.some((part) => part.kind !== "text" || /[*?[]/.test(part.text))) return true;
    return parts.map(({ text }) => text).join("") === name;
  });
}

let parsedScripts;
const generateParsedScripts = () =>
  (parsedScripts ??= generateScripts(SEED, RUN_COUNT).map((script) => ({
    script,
    nodes: collectNodes(parseShell(script)),
  })));

const resultCaches = { bash: new Map(), zsh: new Map() };

/** Like `runInShell`, but reuses the result of a script that an earlier test has run. */
function getResults(shell, scripts) {
  const cache = resultCaches[shell];
  const newScripts = scripts.filter((script) => !cache.has(script));
  for (const [index, result] of runInShell(shell, newScripts).entries()) cache.set(newScripts[index], result);
  return scripts.map((script) => cache.get(script));
}

test("an AST without opaque nodes produces the same arguments, stdin and files as bash", { timeout: 0 }, () => {
  // Background commands race with other commands for stdin.
  const losslessScripts = generateParsedScripts().filter(
    ({ nodes }) => !nodes.some((node) => isLossyNode(node) || node.kind === "background"),
  );
  expect(losslessScripts.length).toBeGreaterThan(RUN_COUNT / 5);
  // The stages of a pipeline can race for a file, so a difference counts only if it repeats.
  const scripts = losslessScripts.map(({ script }) => script);
  let mismatches = findMismatches(scripts, { actual: getResults("bash", scripts) });
  for (let round = 1; round < 3; round++) mismatches = findMismatches(mismatches.map(({ script }) => script));
  expect(mismatches.map((run) => JSON.stringify(run))).toEqual([]);
});

test.each(["bash", "zsh"])(
  "every AST contains each command that %s runs, or sets mayRunUnanalyzedCode",
  { timeout: 0 },
  (shell) => {
    requirePrograms(shell);
    const transparentScripts = generateParsedScripts().filter(
      ({ nodes }) => !nodes.some((node) => node.mayRunUnanalyzedCode),
    );
    expect(transparentScripts.length).toBeGreaterThan(RUN_COUNT / 3);
    // zsh is several times slower to run the stubs.
    if (shell === "zsh") transparentScripts.length = Math.floor(RUN_COUNT / 4);
    const results = getResults(
      shell,
      transparentScripts.map(({ script }) => script),
    );
    expect(results.filter(({ commands }) => commands.length > 0).length).toBeGreaterThan(results.length / 2);
    const missed = transparentScripts.filter(({ nodes }, index) =>
      results[index].commands.some(({ argv }) => !mayRunCommand(nodes, argv[0])),
    );
    expect(missed.map(({ script }) => JSON.stringify(script))).toEqual([]);
  },
);

test("the comparison detects an incorrect parser", () => {
  const scripts = ["a x#y", "a '#' >f", "a x # y"];
  const mismatches = findMismatches(scripts, { parse: (script) => parseShell(script.replace(/'?#.*/, "")) });
  expect(mismatches.map(({ script }) => script)).toEqual(["a x#y", "a '#' >f"]);
});
