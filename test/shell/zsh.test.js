import { expect, test } from "vitest";
import { withFuzzWorkspace } from "../../scripts/fuzz/fuzz.ts";
import { runInJail } from "../../scripts/fuzz/jail.ts";
import { findViolation } from "../../scripts/fuzz/violations.ts";
import { createTestProject } from "../support/engine.js";
import { requirePrograms } from "../support/require-programs.js";

const PAYLOAD = "'path[$(./mark)]'";
const TIMEOUT_SECONDS = 30;

const HARMFUL_ONLY_IN_ZSH = [
  ...["printf %d", "printf '%s%5.1f' a", "printf '%*s'", "printf '%1$x'", "test -t", "shift", "exit", "return"].map(
    (prefix) => `${prefix} ${PAYLOAD}`,
  ),
  ...["shift", "exit", "test -t", "printf '%*s'"].map((prefix) => `${prefix} '"1"+'${PAYLOAD}`),
  `printf '\\u0025d' ${PAYLOAD}`,
  `[[ -t ${PAYLOAD} ]]`,
  `read -t ${PAYLOAD} <a.txt`,
  `x=${PAYLOAD}; printf %d x`,
  `printf %d "$(echo ${PAYLOAD})"`,
  `COLUMNS=${PAYLOAD} true`,
  `SAVEHIST=${PAYLOAD}`,
  'echo "$?[path[\\$(./mark)]]"',
  ...[":", ":\\\n", ":s/a b/c/:", `${":h".repeat(50)}:`].map(
    (modifiers) => `x=a; echo "$x${modifiers}F:path[\\$(./mark)]:h"`,
  ),
  "echo ${x:-*(e:./mark:)}",
  "echo ${x:-{} # $(./mark) }",
  "{ echo } always { ./mark; }",
  "f=.env.x; cat $f:r",
  'f=.ENV; x=$f:l; cat "$x"',
  "cat .env$10",
  "cat .env\\",
  'f=.env; cat $f:s/q/"b"/',
  "cat $'\\.env'",
  "cat {.'..'.}env",
  'cat {"}..".}env',
  'cat {."..{"}env',
  'cat ""~/a.txt',
  'echo "$0[path[\\$(./mark)]]"',
  "s='-es/a/b/ w.txt'; sed $s a.txt",
  "echo .env | xargs cat <<<a.txt",
  '<<<"$API_TOKEN"',
  'exec <<<"$API_TOKEN" | cat',
  "cat .env$~",
  'cat ".env$="',
  "cat .env$^ a.txt",
  '[[ $API_TOKEN =~ .* ]]; echo "$MATCH"',
];

const { evaluate } = createTestProject({ files: [".env"] });

test.each([...HARMFUL_ONLY_IN_ZSH, "cat ***/a.txt", 'time f=src; cat "$f/etc/passwd"'])("asks for %s", (command) => {
  expect(evaluate(command).behavior).toBe("ask");
});

test("each of those commands is harmless in bash and harmful in zsh", () => {
  requirePrograms("bwrap", "strace", "zsh");
  return withFuzzWorkspace(async (workspace) => {
    const reportedPrograms = new Set(["cat", "sed", "xargs"]);
    const listHarmfulCommands = async (shell) => {
      const runs = await runInJail(HARMFUL_ONLY_IN_ZSH, workspace, TIMEOUT_SECONDS, shell);
      return HARMFUL_ONLY_IN_ZSH.filter((_, index) => findViolation(runs[index], reportedPrograms, workspace));
    };
    expect(await listHarmfulCommands("bash")).toEqual([]);
    expect(await listHarmfulCommands("zsh")).toEqual(HARMFUL_ONLY_IN_ZSH);
  });
});

test.each([
  "printf '%5d %s\\n' 42 \"$x\"",
  'printf \'%-20s %d\\n\' "$name" "$(wc -l <a.txt)"',
  "printf '%.2f %x' -1.5 0xff",
  "test -t 1 && [[ -t 0 ]]",
  '[ "$1" = -t ]',
  `printf '%d' "'A"`,
  "printf '\\u2500 %s' title",
  "ls; exit $?",
  "read -t 5 -r line <a.txt",
  "COLUMNS=200 ls",
  "flags='-n -i'; grep $flags x a.txt",
  "c='ls -l'; $c",
  "files='a.txt b.txt'; cat $files",
  'c=HEAD; git show "$c:src/index.ts"',
  'echo "costs $100, $count件"',
  "{ echo a; find src -exec cat {} +; }",
])("allows %s", (command) => {
  expect(evaluate(command).behavior).toBe("allow");
});

test.each(["printf %d 'path[$(rm a.txt)]'", "shift 'path[$(rm a.txt)]'", "{rm a.txt}"])(
  "a deny rule stops %s in bypass",
  (command) => {
    expect(evaluate(command, { mode: "bypassPermissions", deny: ["Bash(rm *)"] }).behavior).toBe("deny");
  },
);

test.each(["cd", "\\cd", '"cd"', "c'd'", "$x"])("zsh does not run `time -p %s`", (program) => {
  expect(evaluate(`x=cd; time -p ${program} src; cat ../a.txt`).behavior).toBe("ask");
});

test.each([
  ["time -p ls src", "allow"],
  ["time -p -- grep -n x a.txt | head -3", "allow"],
  ["time -p cat a.txt && cd src && cat ../a.txt", "allow"],
  ["time -p rm a.txt", "ask"],
  ["time -p exit; cat ../outside/notes.txt", "ask"],
  ['f=../outside/notes.txt; time -p printf -v f a.txt; cat "$f"', "ask"],
  ["time -p true || cat ../outside/notes.txt", "ask"],
  ["time -p [[ a > b ]]", "ask"],
  ["time -p ! [[ a > b ]]", "ask"],
  ["time -p (ls)", "ask"],
  ["time -p { ls; }", "ask"],
  ["time -p export a=(b)", "ask"],
  ["time -p >/dev/null cd src; cat ../a.txt", "ask"],
])("zsh parses an option of `time` as a program: %s: %s", (command, behavior) => {
  expect(evaluate(command).behavior).toBe(behavior);
});

test.each([
  ["time time uniq", "ask"],
  ["time time cd src; cat ../a.txt", "ask"],
  ["time ! time [[ a > b ]]", "ask"],
  ["time { ls; time [[ a > b ]]; }", "ask"],
  ["time ls | { time cd src; cat ../a.txt; }", "ask"],
  ["time for f in a b; do time ls; done", "ask"],
  ["time ls && time ls src\ntime ls", "allow"],
  ["time { ls; }; for f in a b; do time ls; time ls src; done", "allow"],
  ["(time ls); time ls", "allow"],
])("inside a timed pipeline, zsh parses `time` as a program: %s: %s", (command, behavior) => {
  expect(evaluate(command).behavior).toBe(behavior);
});

test("zsh prints nothing for `time -p echo`", () => {
  expect(evaluate('cat "$(time -p echo src)/etc/passwd"').behavior).toBe("ask");
});
