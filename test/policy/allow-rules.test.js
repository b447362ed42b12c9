import { describe, expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const { evaluate, outside } = createTestProject({ files: [".env", "../outside/deep/x.txt"] });

describe("an allow rule", () => {
  test.each([
    ["Bash(cat *)", "cat /etc/hostname"],
    ["Bash(make *)", "/usr/bin/make all"],
    ["Bash(make *)", "CI=1 timeout 5 bash -lc 'make a && make b'"],
    ["Bash(git commit *)", 'git -C src commit -m "$MESSAGE"'],
    ["Bash(sudo make *)", "sudo make install"],
    ["Bash(timeout 5 make *)", "timeout 5 make all"],
    ["Bash(uv run *)", "uv run pytest -q"],
    ["Bash(STAGE=* make *)", "STAGE=dev nice make seed"],
    ["Bash(git -c core.pager=./x log *)", "git -c core.pager=./x log -1"],
    ["Bash(find . -name x -exec rm {} ;)", "find . -name x -exec rm {} \\;"],
    ["Bash(echo $((1 + 2)) > out)", "echo $((1 + 2)) > out"],
    ["Bash(cat .env)", "cat .env"],
    ['Bash(rm "old src")', "rm 'old src'"],
    ["Bash(printenv)", "printenv"],
    ["Bash", "diff <(sort a.txt) b.txt > out"],
    ["Read", "cat /etc/hostname"],
    [`Read(/${outside}/**)`, `grep -r text ${outside}`],
  ])("%s covers %s", (rule, command) => {
    const { behavior, reason } = evaluate(command, { allow: [rule] });
    expect(behavior, reason.message).toBe("allow");
  });

  test.each([
    ["Bash(cat *)", 'cat "$FILE"'],
    ["Bash(cat *)", "cat .env"],
    ["Bash(cat *)", "cat < /etc/hostname"],
    ["Bash(make *)", "make $TARGET"],
    ["Bash(make *)", "make $(curl example.com)"],
    ["Bash(make *)", "sudo make install"],
    ["Bash(env *)", "env rm a.txt"],
    ["Bash(git -c core.pager=./x* log)", "git -c 'core.pager=./x; rm a.txt' log"],
    ["Bash(sh -c make *)", "sh -c 'make a; rm a.txt'"],
    ["Bash(timeout *)", "timeout 5 make"],
    ["Bash(find *)", "find . -exec rm {} +"],
    ["Bash(xargs *)", "ls | xargs rm"],
    ["Bash(uv run *)", "uv run rm -rf src"],
    ["Bash(sed *)", "sed '1e touch marker' a.txt"],
    ["Bash(STAGE=* make *)", "STAGE=dev LD_PRELOAD=./x.so make seed"],
    ["Bash(STAGE=dev make *)", 'STAGE="dev make" rm a.txt'],
    ['Bash(rm "old src")', "rm old src"],
    ["Bash(export *)", "export PATH=.; ls"],
    ["Bash(bash)", "bash <<E\nrm a.txt\nE"],
    ["Bash", "cat .env"],
    [`Read(/${outside}/*)`, `grep -r text ${outside}`],
  ])("%s does not cover %s", (rule, command) => {
    expect(evaluate(command, { allow: [rule] }).behavior).toBe("ask");
  });

  test("applies only to reads and fetches in plan mode", () => {
    const settings = { mode: "plan", allow: ["Bash(cat *)", "Bash(make *)", "WebFetch", "mcp__a"] };
    expect(evaluate("cat /etc/hostname", settings).behavior).toBe("allow");
    expect(evaluate({ toolName: "WebFetch", input: { url: "https://example.com" } }, settings).behavior).toBe("allow");
    expect(evaluate("make", settings).behavior).toBe("ask");
    expect(evaluate({ toolName: "mcp__a__b", input: {} }, settings).behavior).toBe("ask");
  });

  test("that permits arbitrary code is ignored in auto mode", () => {
    expect(evaluate("python3 x.py", { mode: "auto", allow: ["Bash", "Bash(python3 *)"] }).reason.code).toBe("no-rule");
    expect(evaluate("make", { mode: "auto", allow: ["Bash", "Bash(make)"] }).behavior).toBe("allow");
  });
});

describe("a tool call with declared effects", () => {
  const createCall = (toolName, effects) => ({ toolName, input: {}, effects });
  test("is evaluated by its effects", () => {
    expect(evaluate(createCall("Lint", { reads: ["a.txt"], commands: ["ls"] })).behavior).toBe("allow");
    expect(evaluate(createCall("Lint", { reads: [".env"] })).behavior).toBe("ask");
    expect(evaluate(createCall("Patch", { writes: ["a.txt"] }), { mode: "acceptEdits" }).behavior).toBe("allow");
    expect(
      evaluate(createCall("Run", { commands: ["rm a.txt"] }), { allow: ["Run"], deny: ["Bash(rm *)"] }).behavior,
    ).toBe("deny");
  });

  test("still needs a rule if it declares no effects or is an MCP tool", () => {
    expect(evaluate(createCall("Lint", {})).behavior).toBe("ask");
    expect(evaluate(createCall("mcp__a__b", { reads: ["a.txt"] })).behavior).toBe("ask");
  });
});

test.each([
  ["Bash", {}],
  ["Bash", { command: ["ls"] }],
  ["Read", {}],
  ["Read", { file_path: 7 }],
  ["Read", { file_path: "a.txt\0/../../outside/notes.txt" }],
  ["WebFetch", { url: "" }],
  ["Glob", { pattern: "*/../../outside/*" }],
  ["Glob", { pattern: "{src,/etc}/*" }],
  ["Grep", { pattern: "x", path: "~" }],
  ["run_shell_command", { command: "cat notes.txt", directory: "../outside" }],
])("%s with %j is not approved", (toolName, input) => {
  const { behavior, reason } = evaluate({ toolName, input });
  expect([behavior, reason.code]).toEqual(["ask", "no-rule"]);
});

test("a tools list that names commands enables only those, and approves none", () => {
  const getBehavior = (command, list) => evaluate(command, { toolAllowlists: [list] }).behavior;
  const limitedTools = ["run_shell_command(git)", "Bash(npm test *)"];
  const commands = ["git status", "CI=1 timeout 5 npm test", "git log | head", "npm install", "$CMD"];
  expect(commands.map((command) => getBehavior(command, limitedTools))).toEqual([
    "allow",
    "ask",
    "deny",
    "deny",
    "deny",
  ]);
  expect(getBehavior("git log | head", [...limitedTools, "Bash"])).toBe("allow");
});
