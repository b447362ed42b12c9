import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LIMITS_PAGE_URL, renderLimitDocs } from "../../scripts/limit-docs.ts";
import { MAX_CONFIG_LINES } from "../../src/files/git/config.ts";
import { MAX_IGNORE_PATTERNS } from "../../src/files/git/ignore-files.ts";
import { MAX_PATHS } from "../../src/files/glob.ts";
import { createTestProject } from "../support/engine.js";

const { evaluate } = createTestProject();
const createNumberedStrings = (count, text) => Array.from({ length: count }, (_, index) => text + index);
const deeplyNestedCommand = `${"echo $(".repeat(70)}a${")".repeat(70)}`;

const OVER_LIMIT_CALLS = {
  length: `echo ${"a".repeat(4_000_000)}`,
  nesting: deeplyNestedCommand,
  "nesting in a script": `bash -c '${deeplyNestedCommand}'`,
  "nesting on another machine": `ssh host '${deeplyNestedCommand}'`,
  pipes: `${"cat | ".repeat(501)}cat`,
  commands: "ls\n".repeat(2001),
  "loop rounds": `${"for a in 1 2 3 4 5; do ".repeat(6)}ls${"; done".repeat(6)}`,
  wrappers: `${"nice ".repeat(40)}ls`,
  variables: createNumberedStrings(300, "v").join("=1; "),
  "actions of find": `find .${" -exec ls \\;".repeat(33)}`,
  "length of an awk script": `awk '${"{print}".repeat(20_000)}' a.txt`,
  "length of a jq filter": `jq '${".a|".repeat(50_000)}.' a.txt`,
  "length of a path in a command": `cat ${"a/../".repeat(30_000)}a.txt`,
  "paths of a command": `cat ${createNumberedStrings(12_001, "f").join(" ")}`,
  paths: { toolName: "Read", input: { paths: createNumberedStrings(1001, "f") } },
  "length of a path": { toolName: "Read", input: { file_path: "a/../".repeat(50_000) } },
  "length of an address": { toolName: "WebFetch", input: { url: `https://example.com/${"a".repeat(200_000)}` } },
  "described commands": { toolName: "Deploy", input: {}, effects: { commands: createNumberedStrings(1001, "ls ") } },
};

test.each(Object.entries(OVER_LIMIT_CALLS))("no mode or rule allows a call that exceeds the limit on %s", (_, call) => {
  const behaviors = {
    default: "ask",
    acceptEdits: "ask",
    plan: "ask",
    dontAsk: "deny",
    auto: "deny",
    bypassPermissions: "deny",
  };
  for (const [mode, behavior] of Object.entries(behaviors)) {
    const verdict = evaluate(call, { mode, allow: ["*"], sandbox: "permissive", createdInBypass: true });
    expect([mode, verdict.behavior, verdict.reason.code]).toEqual([mode, behavior, "limit"]);
    expect(verdict.options?.map(({ id }) => id)).toEqual(behavior === "ask" ? ["once", "deny"] : undefined);
  }
});

test("deny rules still apply to the tool and to the commands before the limit", () => {
  expect(evaluate(OVER_LIMIT_CALLS.paths, { deny: ["Read"] }).reason.code).toBe("deny-rule");
  expect(evaluate(`make clean\n${OVER_LIMIT_CALLS.commands}`, { deny: ["Bash(make *)"] }).reason.code).toBe(
    "deny-rule",
  );
});

describe("paths too numerous to enumerate", () => {
  const { evaluate, project } = createTestProject({
    files: [...createNumberedStrings(MAX_PATHS + 1, "logs/"), "logs/a b.txt", "logs/a.key"],
    links: { "logs/link": "../../outside/notes.txt", "docs/logs": "../../outside" },
  });

  test.each(["cat logs/*", "find logs -type f | xargs cat"])("do not bypass a rule for one of them: %s", (command) => {
    const getBehaviorForRules = (rules) => evaluate(command, { mode: "bypassPermissions", ...rules }).behavior;
    const ruleSets = [{ deny: ["Read(logs/7)"] }, { ask: ["Read(logs/7)"] }, { deny: ["Bash(make *)"] }];
    expect(ruleSets.map(getBehaviorForRules)).toEqual(["deny", "ask", "allow"]);
  });

  test.each([
    ["cat logs/[0-9]*", "allow"],
    ["find logs -type f | xargs wc -l", "allow"],
    ["find logs -name '[0-9]*' -print0 | xargs -0 nice grep a", "allow"],
    ["find logs -name '[0-9]*' -exec head -1 {} \\;", "allow"],
    ["cat logs/[0-9a]*", "ask"],
    ["cat logs/[0-9l]*", "ask"],
    ["find logs -type f | xargs cat", "ask"],
    ["find logs ! -name a.key | xargs cat", "ask"],
    ["find logs -name '[0-9]*' | (cd docs && xargs cat)", "ask"],
    ["find logs -name '[0-9]*' | xargs -I{} cat {}/../../../outside/notes.txt", "ask"],
    ["find logs -name '[0-9]*' | xargs rm", "ask"],
    ["find logs -name '[0-9]*' | xargs dirname | xargs cat", "ask"],
    ["ln -s ../../outside/notes.txt logs/0x; cat logs/[0-9]*", "ask"],
  ])("%s gives %s", (command, expected) => {
    expect(evaluate(command, { allow: ["Bash(ln *)"] }).behavior).toBe(expected);
  });

  test("are read only in the safe zone", () => {
    expect(evaluate("find ../logs -type f | xargs wc -l", { cwd: join(project, "src") }).behavior).toBe("ask");
  });
});

test("the limits documentation is up to date (npm run docs:limits)", () => {
  expect(readFileSync(LIMITS_PAGE_URL, "utf8")).toBe(renderLimitDocs());
});

test("a very large directory is scanned completely", () => {
  const { project, evaluate } = createTestProject({ files: createNumberedStrings(6000, `logs/${"a".repeat(30)}`) });
  expect(evaluate("grep -r a logs").behavior).toBe("allow");
  writeFileSync(join(project, "logs/.env"), "");
  expect(evaluate("grep -r a logs").reason.code).toBe("secret");
});

test.each([
  ["lines", { ".git/config": `[diff]\n${"a = b\n".repeat(MAX_CONFIG_LINES)}` }],
  [
    "includes",
    {
      ".git/config": `[include]\n${"path = more\n".repeat(20)}`,
      ".git/more": `[include]\n${"path = none\n".repeat(20)}`,
    },
  ],
])("read-only git commands need approval when the config has too many %s", (_, contents) => {
  expect(createTestProject({ contents }).evaluate("git status").reason.message).toContain("a part that cannot be read");
});

test("a .gitignore with too many patterns excludes no files from the scan", () => {
  const getBehaviorForPatternCount = (count) => {
    const contents = { ".gitignore": [...createNumberedStrings(count - 1, "other"), "a.pem"].join("\n") };
    return createTestProject({ files: ["a.pem"], contents }).evaluate("rg text").behavior;
  };
  expect([MAX_IGNORE_PATTERNS, MAX_IGNORE_PATTERNS + 1].map(getBehaviorForPatternCount)).toEqual(["allow", "ask"]);
});

test.each(["python3 -c", "node -e", "tool", "echo", "git commit -m", "grep -r", "curl -d", "gh pr create --body"])(
  "long text after %s is not treated as a path",
  (commandPrefix) => {
    expect(evaluate(`${commandPrefix} '${"some text ".repeat(20_000)}'`, { mode: "bypassPermissions" }).behavior).toBe(
      "allow",
    );
  },
);

test("a walk ends at a symlink cycle outside its root", () => {
  const { evaluate } = createTestProject({ links: { "src/top": ".." } });
  expect(evaluate("grep -R a src").behavior).toBe("allow");
  expect(evaluate("grep -R a src", { deny: ["Read(docs/guide.md)"] }).behavior).not.toBe("allow");
});

test("above the limit on compared segments, deny rules match a deep path and allow rules do not", () => {
  const rules = createNumberedStrings(300, "Read(**/*a*/**/*[b]*").map((rule) => `${rule})`);
  const readAtDepth = (depth, options) =>
    evaluate({ toolName: "Read", input: { file_path: `${"a/".repeat(depth)}c` } }, options);
  expect([100, 1000].map((depth) => readAtDepth(depth, { deny: rules }).behavior)).toEqual(["allow", "deny"]);
  expect(readAtDepth(1000, { allow: rules }).reason.rule).toBeUndefined();
});
