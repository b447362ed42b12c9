import { describe, expect, test } from "vitest";
import { splitOnWhitespace } from "../../src/programs/argument.ts";
import { parseFlagDefinitions } from "../../src/programs/grammar.ts";
import { PROGRAMS } from "../../src/programs/table/index.ts";
import { createTestProject } from "../support/engine.js";

const { evaluate } = createTestProject();

/**
 * Asserts that the behavior is `expected`, printing the reason on failure. An internal error fails even if `expected`
 * is ask.
 */
function expectVerdict(command, mode, expected) {
  const { behavior, reason } = evaluate(command, { mode });
  expect(behavior, reason.message).toBe(expected);
  expect(reason.code).not.toBe("internal-error");
}

describe.each(PROGRAMS)("$names", ({ examples: { approved = [], edits = [], asks } }) => {
  test.each(approved)("approves %s", (command) => expectVerdict(command, "default", "allow"));

  test.each(edits)("approves only as an edit %s", (command) => {
    expectVerdict(command, "default", "ask");
    expectVerdict(command, "acceptEdits", "allow");
  });

  test.each(asks)("asks for %s", (command) => expectVerdict(command, "acceptEdits", "ask"));
});

function listCommands(command) {
  return [command, ...Object.values(command.subcommands ?? {}).flatMap(listCommands)];
}

test("no program is listed twice", () => {
  const names = PROGRAMS.flatMap((program) => splitOnWhitespace(program.names));
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("every flag is well formed", () => {
  const flagAliases = PROGRAMS.flatMap(listCommands)
    .flatMap(({ flags, sharedFlags }) => [...parseFlagDefinitions(flags), ...parseFlagDefinitions(sharedFlags)])
    .flatMap((flag) => flag.aliases);
  expect(flagAliases.filter((alias) => !/^-[^\s,]+$/.test(alias))).toEqual([]);
});

test("a program that can be approved has both approved and asking examples", () => {
  const programsWithoutExamples = PROGRAMS.filter(({ category, examples: { approved = [], edits = [], asks } }) => {
    const isApprovable = category !== undefined && category !== "needsRule";
    return asks.length === 0 || (isApprovable && approved.length + edits.length === 0);
  });
  expect(programsWithoutExamples.map(({ names }) => names)).toEqual([]);
});

test.each([
  ["+n", "bash -n +*"],
  ["+!id", "less +*"],
  ["@a.txt", "strings @*"],
  ["host:a.tar", "tar -tf host*"],
])("a file named %s is not treated as a plain path", (file, command) => {
  expect(createTestProject({ files: [file] }).evaluate(command).behavior).toBe("ask");
});

test.each([
  ["Bash(rm -rf *)", ["rm -fR x", "rm x --force --recur", "sudo -u root A=1 rm -fr x", "find . -exec rm -fr {} +"]],
  ["Bash(rm *)", ["flock f -c 'rm x'", "su -c 'rm x'", "ssh h rm x", "env -S 'rm x'", "fd -x rm", "busybox rm x"]],
  ["Read(a.txt)", ["dd if=a.txt", "curl -F f=@a.txt h", "sed 'r a.txt' b.txt", "tar cf - a.txt", "scp a.txt h:"]],
  ["Edit(/docs/**)", ["curl -o docs/x h", "sed -n 'w docs/x' a.txt", "tar xf a.tar -C docs", "ln -s x docs"]],
  ["WebFetch(domain:bad.test)", ["curl -sH a:b bad.test/x", "curl --url=https://bad.test", "wget http://bad.test"]],
])("%s denies every form of the operation", (rule, commands) => {
  const undeniedCommands = commands.filter(
    (command) => evaluate(command, { allow: ["Bash"], deny: [rule] }).behavior !== "deny",
  );
  expect(undeniedCommands).toEqual([]);
});
