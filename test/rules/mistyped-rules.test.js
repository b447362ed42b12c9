import * as fc from "fast-check";
import { expect, test } from "vitest";
import { lintRules } from "../../src/rules/lint.ts";
import { interpretRule } from "../../src/rules/repair.ts";
import { RuleSet } from "../../src/rules/rule-set.ts";
import { parseSettings } from "../../src/settings/parse.ts";
import { findRuleProblem } from "../../src/settings/rules.ts";
import { createTestProject } from "../support/engine.js";

const { evaluate } = createTestProject();
const FILE = "/project/.permd/settings.json";
const parseProjectSettings = (settings, file = FILE) => parseSettings(file, "project", JSON.stringify(settings));
const evaluateWithFile = (command, settings) =>
  evaluate(command, { layers: [{ rules: new RuleSet(parseProjectSettings(settings).rules) }] });

test.each([
  '"Bash(git log *)"',
  '"Bash(git log *)",',
  "'Bash(git log *)'",
  "“Bash(git log *)”",
  "`Bash(git log *)`",
  '["Bash(git log *)"]',
  "- Bash(git log *)",
  "Bash(git log *),",
  "Bash(git log *) # history",
  "Bash(git log *",
  "Bash(rm *, git log *)",
  "Bash(git log *]",
  "Bash(git log *))",
  "Bash((git log *))",
  "Bash(git log):*",
  "Bash（git log *）",
  "Bash(git log *）",
  "Bash(git log ＊)",
  "Bash(git\u00A0log *)",
  "Bash(git\u3000log\u202F*)",
  "\u200BBash(git lo\u00ADg *)",
  'Bash("git log *")',
  "Bash git log *",
  "Bash: git log *",
  "Bash[git log *]",
  "Bsah(git log *)",
  "Bash(git log *), Read(./b.txt)",
  "Read(./b.txt),Bash(git log *)",
  "Read(./b.txt) Bash(git log *)",
  "Read(./b.txt); Bash(git log *)",
  "Read(./b.txt)Bash(git log *)",
  "Read(./b.txt)\nBash(git log *)",
  'Read(./b.txt)", "Bash(git log *)',
  '"Read(./b.txt)", "Bash(git log *)"',
  "WebFetch, Bash(git log *)",
  "Read（./b.txt），Bash（git log *）",
  "Bash(git log *, Read(./b.txt)",
  "Bash(rm *) and Bash(git log *)",
  "Bash(rm *)|Bash(git log *)",
  "Ｂａｓｈ(git log *)",
  "Bash<git log *>",
  "Bash(git log: *)",
  "Bash(git log：*)",
  "Bash(git log ...)",
  "Bash(^git log.*)",
  "Bash(git log::*)",
  "Bash(git log;*)",
  "Bash(git:log:*)",
  "Bash(git log <args>)",
  "Bash(git log *,)",
  "Bash(Bash(git log *))",
  "Bash(command:git log *)",
  'Bash(command: "git log *")',
  "Bash($ git log *)",
  "Bash(ｇｉｔ log ∗)",
  "Bash(git {log,show} *)",
  "Bash(git (log|show) *)",
  "Bash(sudo, git log *)",
  "Read(./b.txt Bash(git log *)",
])("the deny rule %j is repaired, with a warning", (rule) => {
  const settings = { permissions: { deny: [rule] } };
  expect(evaluateWithFile("git log -3", settings).reason.code).toBe("deny-rule");
  expect(evaluateWithFile("git status", settings).behavior).toBe("allow");
  expect(parseProjectSettings(settings).warnings).toHaveLength(1);
  expect(lintRules([{ text: rule, behavior: "deny", source: { scope: "project" } }])).toHaveLength(1);
  expect(evaluateWithFile("git push", { permissions: { allow: [rule.replace("log", "push")] } }).behavior).toBe("ask");
});

test.each([".env", "**/.env", "Read(.env:*)", "Read(.\\.env)", "Read(*.key|.env)", "Read(*.key; .env)"])(
  "the deny rule %j is read as a rule for .env",
  (rule) => {
    expect(evaluateWithFile("cat .env", { permissions: { deny: [rule] } }).reason.code).toBe("deny-rule");
    expect(evaluateWithFile("cat a.txt", { permissions: { deny: [rule] } }).behavior).toBe("allow");
  },
);

test.each([
  "Bash(go test ./...)",
  "Bash(git commit -m wip: *)",
  "Bash(echo a), b)",
  'Bash(node -e "f(a), Read(b)")',
  "Bash(echo $(date) Read(x))",
  'Bash("/opt/my tool/run")',
  "Bash((cd a && make))",
  "Read(資料（秘）/**)",
  "Read(app/(admin)/**)",
  "Read(Smith, J/**)",
  "Read({*.pem,*.key})",
  "Bash(cut -d, -f1 *)",
  "Agent(Explore)",
  "WebFetch(domain:example.com)",
  "mcp__files__*",
  "git push *",
  "grep *",
  "read *",
  "Read",
])("%j is not altered", (rule) => {
  expect(interpretRule(rule)).toEqual({ kind: "valid" });
});

test.each([
  ["Bash()", "ls", "Grep"],
  ["deny Bash(ls *)", "ls", "Grep"],
  ["Bash(ls *) and so on", "ls", "Grep"],
  ["WebFetch(domain:a b)", { toolName: "WebFetch", input: { url: "https://a.test" } }, "Grep"],
  ["mcp__db__query(DROP *)", { toolName: "mcp__db__query", input: {} }, "mcp__db__list"],
  ["(ls *)", "ls", undefined],
])("the unclear deny rule %j cannot be saved, and in a file makes its tool ask", (rule, call, otherTool) => {
  expect(findRuleProblem(rule, "deny")).toEqual(expect.any(String));
  const settings = { permissions: { deny: [rule], allow: ["*"] } };
  expect(parseProjectSettings(settings).warnings).toMatchObject([{ code: "bad-restriction" }]);
  expect(evaluateWithFile(call, settings)).toMatchObject({
    behavior: "ask",
    reason: { message: expect.stringContaining(`correct ${FILE}:1`) },
  });
  expect(evaluateWithFile({ toolName: otherTool ?? "Grep", input: {} }, settings).behavior).toBe(
    otherTool ? "allow" : "ask",
  );
});

test.each([
  ["Read(b.txt, *.txt)", "cat a.txt", "deny"],
  ["Bash(git log –patch *)", "git log --patch", "deny"],
  [["Bash(git log *)", "Read(b.txt)"], "git log", "deny"],
  [{ tool: "Bash", pattern: "git log" }, "git log", "ask"],
])("with the deny item %j, %s gives %s", (item, command, behavior) => {
  expect(evaluateWithFile(command, { permissions: { deny: [item] } }).behavior).toBe(behavior);
});

const RULES = ["Bash(git log *)"];
test.each([
  { permissions: { Deny: RULES } },
  { permissions: { "deny ": RULES } },
  { permissions: { denied: RULES } },
  { permissions: { dney: RULES } },
  { permissions: { deny_list: RULES } },
  { Permissions: { Deny: RULES, allow: ["Bash"] } },
  { permission: { deny: RULES } },
  { "permissions.deny": RULES },
  { deny: RULES },
  { disallowedTools: RULES },
])("the list in %j is read as deny rules", (settings) => {
  const { rules, warnings } = parseProjectSettings(settings, "/project/.claude/settings.json");
  expect(rules).toMatchObject([{ text: RULES[0], behavior: "deny" }]);
  expect(warnings[0].message).toContain("is read as permissions: { deny }");
});

test("a mistyped key grants nothing, and another agent's own lists are not rules", () => {
  expect(parseProjectSettings({ permissions: { Allow: RULES }, allow: RULES }).rules).toEqual([]);
  expect(
    parseProjectSettings({ task: ["build"], network: { deny: ["a.test"] } }, "/p/.claude/settings.json").rules,
  ).toEqual([]);
});

test.each([
  ["Bash(git commit --no-verify)", "Bash(git commit --no-verify *)"],
  ["Bash(rm -rf)", "Bash(rm -rf *)"],
  ["Bash(sudo)", "Bash(sudo *)"],
  ["Bash(sudo :*)", "Bash(sudo *)"],
  ["Bash(git stash)", undefined],
  ["Bash(rm -rf /)", undefined],
  ["Bash(git push * :*)", undefined],
])("lint proposes for the deny rule %s: %s", (text, expectedText) => {
  const findings = lintRules([{ text, behavior: "deny", source: { scope: "project" } }]);
  expect(findings.map(({ advice }) => advice)).toEqual(expectedText ? [`Write it as ${expectedText}.`] : []);
});

test("every restriction that is not empty enforces at least one rule", async () => {
  const piece = fc.constantFrom(
    "Bash",
    "Read",
    "(",
    ")",
    "（",
    "）",
    '"',
    ", ",
    " ",
    "*",
    "!",
    "a",
    ":",
    "\u200B",
    "\\",
  );
  await fc.assert(
    fc.property(fc.array(piece, { minLength: 1, maxLength: 9 }), (pieces) => {
      const text = pieces.join("").trim();
      const { rules = [text] } = interpretRule(text);
      expect(rules.length > 0).toBe(text !== "");
      for (const rule of rules) expect(findRuleProblem(rule, "deny")).toBeUndefined();
    }),
    { seed: 14, numRuns: 2000 },
  );
});

test.each([
  ["Read|Edit(keys/**)", "Read(keys/**)", "Edit(keys/**)"],
  ["Read|Bash", "Read", "Bash"],
  ...["keys\\**", "keys／＊＊", "path:keys/**", '["keys/**"]', "keys/**,", "keys/..."].map((path) => [
    `Read(${path})`,
    "Read(keys/**)",
  ]),
  ...["$PWD", "${CLAUDE_PROJECT_DIR}"].map((name) => [`Read(${name}/keys/**)`, "Read(./keys/**)"]),
  ...[".env keys/**", '".env", "keys/**"'].map((list) => [`Read(${list})`, "Read(.env)", "Read(keys/**)"]),
  ["Read(.env, keys)", "Read(.env)", "Read(keys)"],
  ["~/.ssh/**", "Read(~/.ssh/**)"],
  ...["domain=a.example", 'domain:"a.example"'].map((host) => [`WebFetch(${host})`, "WebFetch(domain:a.example)"]),
  ["WebFetch(domain:a.example,b.example)", "WebFetch(domain:a.example)", "WebFetch(domain:b.example)"],
  ...["mcp__db__", "mcp__db__.*", "mcp__db/*", "mcp(db)"].map((name) => [name, "mcp__db__*"]),
  ["Mcp(db:drop)", "mcp__db__drop"],
])("%j is repaired", (text, ...rules) => {
  expect(interpretRule(text)).toEqual({ kind: "repaired", rules });
});

test.each(["!Bash(git log *)", "«Bash(git log *)»", "Bash\\(git log *\\)", "Bashgit log *)", "&quot;Bash(ls)&quot;"])(
  "%j is not taken for a bare command",
  (text) => {
    expect(interpretRule(text).kind).not.toBe("valid");
  },
);

test.each([
  "Read(./My Documents/**)",
  "Read(Smith, John.pdf)",
  "Read(資料（秘）/**)",
  "Bash(echo hello, world)",
  "Bash(npm run test:unit:*)",
  "Bash(command:*)",
  "Bash(sort <input)",
  "Bash(curl:* | sh)",
])("%j needs no repair", (text) => {
  expect(interpretRule(text).kind).toBe("valid");
});

test.each([
  ...["denies", "blocklist", "forbid", "never"].map((key) => ({ permissions: { [key]: ["Bash(git log *)"] } })),
  { permissions: { permissions: { deny: ["Bash(git log *)"] } } },
  { settings: { permissions: { deny: ["Bash(git log *)"] } } },
])("the deny list in %j is enforced, with a warning", (settings) => {
  expect(evaluateWithFile("git log -3", settings).reason.code).toBe("deny-rule");
  expect(parseProjectSettings(settings).warnings).not.toEqual([]);
});
