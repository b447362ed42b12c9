// Seeded fuzzing with the real sed and gawk as oracles: their sandbox modes reject the operations that the inspectors
// detect.
import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createKnownArgument, splitOnWhitespace } from "../../src/programs/argument.ts";
import { describeCommand } from "../../src/programs/describe.ts";
import { Grammar, parseFlagDefinitions } from "../../src/programs/grammar.ts";
import { parseArguments } from "../../src/programs/parse.ts";
import { inspectAwk } from "../../src/programs/scripts/awk.ts";
import { inspectSed } from "../../src/programs/scripts/sed.ts";
import { PROGRAMS } from "../../src/programs/table/index.ts";
import { formatCommand, runCommandBatch } from "../support/batch.js";

const SCALE = Number(process.env.FUZZ_SCALE ?? 1);
const seed = Number(process.env.FUZZ_SEED ?? 1);

const runProgram = (program, ...args) => spawnSync(program, args, { input: "" });

/** Returns the scripts for which the program in `words` reports a violation of its sandbox mode. */
function listRejectedScripts(words, scripts) {
  const commands = scripts.map((script) => `echo a | timeout 2 ${formatCommand([...words, script])} 2>&1 >/dev/null`);
  const errorOutputs = runCommandBatch(commands, { cwd: tmpdir(), env: { PATH: process.env.PATH } });
  return scripts.filter((_, index) => errorOutputs[index].includes("sandbox"));
}

const hasNoSideEffects = ({ reads, writes, codeExecutionReason }) =>
  reads.length + writes.length === 0 && !codeExecutionReason;

/** Generates scripts from `statements`, some with side effects, and inserts `noiseTokens` at random offsets. */
function createScriptArbitrary(statements, separators, noiseTokens) {
  const statement = fc.tuple(fc.constantFrom(...statements), fc.constantFrom(...separators));
  const mutation = fc.tuple(fc.nat(1000), fc.constantFrom(...noiseTokens));
  return fc
    .tuple(fc.array(statement, { minLength: 1, maxLength: 4 }), fc.array(mutation, { maxLength: 3 }))
    .map(([pieces, mutations]) =>
      mutations.reduce((text, [offsetSeed, noiseToken]) => {
        const offset = (offsetSeed * 7919) % (text.length + 1);
        return text.slice(0, offset) + noiseToken + text.slice(offset);
      }, pieces.flat().join("")),
    );
}

/** Samples scripts that match `suspiciousPattern` but in which `inspect` finds no side effect. */
async function sampleAcceptedScripts(scripts, inspect, suspiciousPattern) {
  const samples = await fc.sample(scripts, { seed, numRuns: 8000 * SCALE });
  const acceptedScripts = [...new Set(samples)].filter(
    (script) => suspiciousPattern.test(script) && hasNoSideEffects(inspect(script)),
  );
  expect(acceptedScripts.length).toBeGreaterThan(100);
  return acceptedScripts.slice(0, 300 * SCALE);
}

test.runIf(runProgram("sed", "--sandbox", "p").status === 0)(
  "GNU sed finds no e, r or w command in a script that the inspector accepts",
  async () => {
    const scripts = createScriptArbitrary(
      [
        "p",
        "s/a/b/",
        "s,[a],b,g",
        "/[/]/d",
        "\\%a%p",
        "y/a/b/",
        "a x",
        "i\\",
        "c\\\nx",
        ":l",
        "bl",
        "{p}",
        "w x",
        "r x",
        "e",
        "s/a/b/w x",
        "s/a/b/e",
      ],
      [";", "\n", " ", ""],
      ["\\", "/", "[", "]", "^", "[:", ":]", "[:alpha:]", "#", "\n", ";", " ", "}", "{", ",", "!", "a", "s", "\r"],
    );
    // The leading `q` exits immediately, so a generated loop never runs.
    const words = ["sed", "--sandbox", "-e", "q", "-e"];
    expect(listRejectedScripts(words, ["w x"])).toEqual(["w x"]);
    expect(listRejectedScripts(words, await sampleAcceptedScripts(scripts, inspectSed, /[wre]/))).toEqual([]);
  },
  600_000,
);

test.runIf(runProgram("gawk", "--sandbox", "1").status === 0)(
  "gawk finds no command or redirection in a program that the inspector accepts",
  async () => {
    const programs = createScriptArbitrary(
      [
        "x = 4 / 2",
        "x++",
        'y = "a"',
        "y = /a/",
        "y = /[/]/",
        "if (1) y",
        "y = length",
        "print",
        "print (1 > 2)",
        "print $1,",
        "getline",
        "y = 1 > 2",
        'y < "x"',
        'print 1 > "x"',
        'system("")',
        'getline < "x"',
        '"" | getline',
      ],
      [";", "\n", " "],
      ['"', "/", "\\", "#", "\n", "\\\n", "[", "]", "(", ")", ",", ";", "$", "1", "=", "?", ":", "&&", "\r"],
    ).map((body) => `{${body}\n}`);
    const words = ["gawk", "--sandbox"];
    expect(listRejectedScripts(words, ['{print > "x"}'])).toHaveLength(1);
    expect(listRejectedScripts(words, await sampleAcceptedScripts(programs, inspectAwk, /system|[<>|]/))).toEqual([]);
  },
  600_000,
);

const ANY_WORD = { kind: "unknown", text: "\0", mayBeFlag: true, maySplit: true };
const EDGE_CASE_WORDS = [
  ...["", "-", "--", "-5", "--x=", "-=", "a", "/a", ";", "{}", "+", "(", "!", "__proto__", "constructor"].map((text) =>
    createKnownArgument(text),
  ),
  { kind: "paths", text: "*", paths: ["a", "b"], count: "any" },
  { kind: "unknown", text: "a\0", mayBeFlag: false, maySplit: false },
  { kind: "unknown", text: "--a=\0", mayBeFlag: true, maySplit: false },
  ANY_WORD,
];

function listFlagsAndSubcommands({ flags, sharedFlags, subcommands = {} }) {
  const flagAliases = [...parseFlagDefinitions(flags), ...parseFlagDefinitions(sharedFlags)].flatMap(
    (flag) => flag.aliases,
  );
  return [
    ...flagAliases,
    ...Object.entries(subcommands).flatMap(([key, command]) => [
      ...key.split("|"),
      ...listFlagsAndSubcommands(command),
    ]),
  ];
}

const commandArbitrary = fc.oneof(
  ...PROGRAMS.map((program) => {
    const programWordArbitrary = fc.constantFrom("x", ...listFlagsAndSubcommands(program));
    const wordArbitrary = fc.oneof(
      programWordArbitrary.map((text) => createKnownArgument(text)),
      fc.tuple(programWordArbitrary, programWordArbitrary).map(([a, b]) => createKnownArgument(a + b.slice(1))),
      fc.constantFrom(...EDGE_CASE_WORDS),
    );
    return fc
      .tuple(fc.constantFrom(...splitOnWhitespace(program.names)), fc.array(wordArbitrary, { maxLength: 6 }))
      .map(([name, words]) => ({ program, words: [createKnownArgument(name), ...words.map((word) => ({ ...word }))] }));
  }),
);

test("the parser accounts for every word, and reports every unknown word that could be a flag", async () => {
  const property = fc.property(commandArbitrary, ({ program, words }) => {
    const { flags, operands, subcommands, trailingCommand, possibleFlagWords, operandWordIndexes } = parseArguments(
      words,
      new Grammar(program),
    );
    const consumedIndexes = new Set(operandWordIndexes);
    for (const { start, end } of flags) for (let index = start; index < end; index++) consumedIndexes.add(index);
    const unconsumedWords = words
      .slice(1, trailingCommand?.wordIndex)
      .filter(({ text }, index) => !consumedIndexes.has(index + 1) && text !== "--");
    expect(unconsumedWords.length).toBeLessThanOrEqual(subcommands.length);
    expect(operandWordIndexes.map((position) => words[position])).toEqual(operands);
    if (words[1]?.maySplit && program.style !== "none") expect(possibleFlagWords).toContain(words[1]);
  });
  await fc.assert(property, { seed, numRuns: 5000 * SCALE });
});

test("any argument list can be described, and a read-only command writes nothing", async () => {
  const property = fc.property(commandArbitrary, ({ words }) => {
    const { category, reason, files, canonical, risks } = describeCommand(words);
    if (category === "needsRule") expect(reason).toBeTruthy();
    if (category === "readOnly")
      expect(files.filter(({ access }) => access === "write" || access === "remove")).toEqual([]);
    if (canonical.mayHaveUnknownFlags && category !== "needsRule") expect(risks).not.toEqual([]);
  });
  await fc.assert(property, { seed, numRuns: 10_000 * SCALE });
});
