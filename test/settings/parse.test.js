import { describe, expect, it } from "vitest";
import { parseSettings } from "../../src/settings/parse.ts";
import { MAX_RULES } from "../../src/settings/rules.ts";

const parseTestSettings = (settings, { file = "/p/.permd/settings.json", scope = "project" } = {}) =>
  parseSettings(file, scope, typeof settings === "string" ? settings : JSON.stringify(settings, null, 2));
const listRuleTexts = (content) => content.rules.map(({ behavior, text }) => `${behavior} ${text}`);
const listWarningCodes = (content) => content.warnings.map(({ code }) => code);

it.each([
  '\uFEFF{"permissions":{"deny":["Read"]}}',
  '{\r\n// team\r\n"permissions":{/* x */"deny":["Read",],},\r\n}',
  '{"$schema":"s","permissions":{"deny":[" Read "]}}',
])("parses %j without warnings", (text) => {
  expect(listRuleTexts(parseTestSettings(text))).toEqual(["deny Read"]);
  expect(parseTestSettings(text).warnings).toEqual([]);
});

it.each([
  ['{\n"permissions": {\n"deny": ["Read"', ":3: is not valid JSON"],
  ["{\n“permissions”: {}}", ":2: is not valid JSON: strings need straight double quotes"],
  ['{"permissions":\u00A0{}}', "no-break"],
  ['{"permissions":{"deny":["Read(C:\\Users)"]}}', "backslash"],
  ['{"permissions":{\n"ask":"Read"}}', ':2: "ask" must be a list'],
  ['{"permissions":["Read"]}', '"permissions" must be an object'],
  ['["Read"]', "must hold an object"],
  ["[".repeat(50_000), "nested too deeply"],
  [`{"other": [${"1,".repeat(100_000)}]}`, "values and lines"],
  [JSON.stringify({ permissions: { deny: Array(MAX_RULES + 1).fill("Read") } }), "over the limit"],
  [JSON.stringify({ permissions: { deny: Array(40).fill(`Bash(${"a|".repeat(2000)})`) } }), "words in rules"],
  [JSON.stringify({ permissions: { deny: Array(4000).fill("Read({a,b,c,d}{e,f,g,h}{i,j,k,l})") } }), "in rules"],
])("rejects a file whose restrictions cannot be determined (%#)", (text, message) => {
  expect(() => parseTestSettings(text)).toThrow(message);
});

it("merges the lists of duplicate keys, so that no deny rule is lost", () => {
  const content = parseTestSettings('{"permissions":{"deny":["Read"],"deny":["Edit"]},"permissions":{"ask":["Bash"]}}');
  expect(listRuleTexts(content)).toEqual(["deny Read", "deny Edit", "ask Bash"]);
  expect(listWarningCodes(content)).toEqual(["duplicate-key", "duplicate-key"]);
});

describe("warnings", () => {
  it.each([
    [{ permissions: { Allow: ["Read"] } }, "permissions: { allow }"],
    [{ permisions: { allow: ["Read"] } }, "did you mean permissions?"],
    [{ permissions: { default_mode: "plan" } }, "permissions: { defaultMode }"],
  ])("suggest the intended key for %j, also in an agent's file", (settings, hint) => {
    const content = parseTestSettings(settings, { file: "/p/.claude/settings.json" });
    expect(content.rules).toEqual([]);
    expect(content.warnings).toMatchObject([{ code: "unknown-key", message: expect.stringContaining(hint) }]);
  });

  it("are not reported for agent-specific keys", () => {
    const settings = { model: "x", hooks: {}, env: {}, mcpServers: {}, tools: { sandbox: true } };
    expect(parseTestSettings(settings, { file: "/p/.qwen/settings.json" }).warnings).toEqual([]);
  });

  it("report legacy keys, which have no effect", () => {
    const tools = { core: ["Read"], exclude: ["Bash"], allowed: ["Edit"] };
    const content = parseTestSettings({ tools, permissions: { permissionMode: "bypassPermissions" } });
    expect(listWarningCodes(content)).toEqual(Array(4).fill("legacy-key"));
    expect(content).toMatchObject({ rules: [], toolAllowlists: [] });
    expect(content.defaultMode).toBeUndefined();
  });

  it("include an invalid deny rule regardless of the number of other errors", () => {
    const content = parseTestSettings({ permissions: { allow: Array(500).fill("Bash("), deny: ["Read("] } });
    expect(content.warnings.length).toBeLessThan(60);
    expect(content.warnings.at(-1)).toMatchObject({ code: "bad-restriction" });
  });

  it("report a no-break space in a rule", () => {
    expect(listWarningCodes(parseTestSettings({ permissions: { deny: ["Bash(git\u00A0push *)"] } }))).toEqual([
      "bad-restriction",
    ]);
  });

  it("do not include secrets", () => {
    const content = parseTestSettings({
      permissions: { allow: ['Bash(curl -H "Authorization: Bearer abcdef0123456789abcdef"'] },
    });
    expect(listWarningCodes(content)).toEqual(["bad-rule"]);
    expect(content.warnings[0].message).not.toContain("abcdef0123");
  });
});

it("treats an invalid mode as default, and an invalid disable flag as true", () => {
  const content = parseTestSettings({ permissions: { defaultMode: "yolo", disableAutoMode: "yes" } });
  expect(content).toMatchObject({ defaultMode: { value: "default" }, disabledModes: ["auto"] });
  expect(listWarningCodes(content)).toEqual(["bad-value", "bad-value"]);
});

it("accepts top-level settings from the user and policy scopes only", () => {
  const classifier = { baseUrl: "http://127.0.0.1:8080/v1", model: "m", timeoutMs: 500 };
  const settings = { settingsDirs: [".permd", ".claude"], classifier, approverTimeoutMs: 0 };
  expect(parseTestSettings(settings, { scope: "user" }).global).toEqual(settings);
  expect(parseTestSettings(settings, { scope: "policy" }).global).toEqual(settings);
  expect(parseTestSettings(settings).global).toEqual({});
  expect(listWarningCodes(parseTestSettings(settings))).toEqual(Array(3).fill("ignored-key"));
});

it("treats __proto__ and constructor as plain names", () => {
  const content = parseTestSettings(
    '{"permissions":{"constructor":[],"mcpServers":{"__proto__":["a"],"constructor":"*"}}}',
  );
  expect(Object.entries(content.mcpServerAllowlists[0])).toEqual([
    ["__proto__", ["a"]],
    ["constructor", ["*"]],
  ]);
  expect(listWarningCodes(content)).toEqual(["unknown-key"]);
});

it("braces in commands do not count towards the limit on rules", () => {
  const createRule = (id) => `Bash(curl localhost/api/${id} -d '{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8}')`;
  const text = JSON.stringify({ permissions: { allow: Array.from({ length: 2000 }, (_, id) => createRule(id)) } });
  expect(parseSettings("/p/.permd/settings.json", "project", text).rules).toHaveLength(2000);
});
