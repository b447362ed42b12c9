import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTestEnvironment } from "../support/permd.js";
import {
  checkBehavior,
  createEditCall,
  createReadCall,
  LOCAL_SETTINGS_PATH,
  PROJECT_SETTINGS_PATH,
  setTrust,
  USER_SETTINGS_PATH,
} from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { readPermissions, runJsonCommand } from "./support.js";

/**
 * Writes `content` to `path` under the home directory and imports it. Returns the resulting user permissions and the
 * text of each skipped entry.
 */
async function importUserFile(agent, path, content, environment = createSharedEnvironment()) {
  environment.write(join("../home", path), content);
  const { code, files } = await runJsonCommand(environment, ["import", agent]);
  const skipped = files.flatMap(({ conversions }) => conversions).filter(({ additions }) => additions.length === 0);
  expect([code, skipped.filter(({ note }) => !note)]).toEqual([0, []]);
  return { ...readPermissions(environment, USER_SETTINGS_PATH), skipped: skipped.map(({ text }) => text) };
}

test("claude: allow rules that it ignores are skipped, and its restrictions match the same paths", async () => {
  const environment = createSharedEnvironment();
  const ignored = ["Write(src/**)", "ls", "mcp__*", "bash(make)", "Bash(done)", "Bash(API_TOKEN=abcd1234efgh make)"];
  const permissions = {
    allow: ["Bash(npm test:*)", "Read(/notes/**)", "mcp__git__get_*", ...ignored],
    ask: ["Edit(./Makefile)"],
    deny: ["Read(secrets/**)", "Read(!ok.key)", "Agent(model:opus)"],
    defaultMode: "manual",
    disableBypassPermissionsMode: "disable",
  };
  expect(await importUserFile("claude", ".claude/settings.json", { permissions }, environment)).toEqual({
    allow: ["Bash(npm test:*)", "Read(~/.claude/notes/**)", "mcp__git__get_*"],
    ask: ["Edit(./**/Makefile)"],
    deny: ["Read(./**/secrets/**)", "Edit(./**/secrets/**)", "Read(!ok.key)", "Edit(!ok.key)"],
    defaultMode: "default",
    disableBypassPermissionsMode: "disable",
    skipped: ["Agent(model:opus)", ...ignored.slice(0, -1), "Bash(API_TOKEN=*** make)"],
  });
  const session = await environment.createSession();
  const calls = [createReadCall("app/secrets/a"), createEditCall("secrets/a"), createReadCall("app/a")];
  expect(await Promise.all(calls.map((call) => checkBehavior(session, call)))).toEqual(["deny", "deny", "allow"]);
});

test("qwen: prefixes, bare names, subdomains and the old lists", async () => {
  const settings = {
    permissions: {
      allow: ["Shell(git)", "Edit(*.{md,txt})", "WebFetch(a.test)", "Tool(Bash)", "make"],
      deny: ["run_shell_command(git push)", "read_file(.env)"],
    },
    tools: { exclude: ["web_search"], approvalMode: "auto-edit" },
  };
  expect(await importUserFile("qwen", ".qwen/settings.json", settings)).toEqual({
    allow: ["Bash(git *)", "Edit(./*.md)", "Edit(./*.txt)", "WebFetch(domain:a.test)", "WebFetch(domain:*.a.test)"],
    deny: ["Bash(git push *)", "Read(./.env)", "WebSearch"],
    defaultMode: "acceptEdits",
    skipped: ["Tool(Bash)", "make"],
  });
});

test("a brace range is expanded, and an oversized one becomes a wildcard only in a restriction", async () => {
  const permissions = { allow: ["Write(/srv/a{1..2})", "Write(/srv/b{1..9999})"], deny: ["Read(/srv/c{1..9999})"] };
  expect(await importUserFile("wave", ".wave/settings.json", { permissions })).toMatchObject({
    allow: ["Write(//srv/a1)", "Write(//srv/a2)"],
    deny: ["Read(//srv/c*)"],
    skipped: ["Write(/srv/b{1..9999})"],
  });
});

test("wave: a colon is plain text, a slash is the root, and MCP names are exact", async () => {
  const environment = createSharedEnvironment();
  const permissions = { allow: ["Bash(npm run test:*)", "Write(/srv/**)", "mcp__git"], deny: ["Bash(yarn db:*)"] };
  expect(await importUserFile("wave", ".wave/settings.json", { permissions }, environment)).toMatchObject({
    allow: ["Bash(npm run test:* *)", "Write(//srv/**)"],
    skipped: ["mcp__git"],
  });
  const session = await environment.createSession();
  const commands = ["npm run test:unit", "npm run test", "yarn db:drop"];
  expect(await Promise.all(commands.map((call) => checkBehavior(session, call)))).toEqual(["allow", "ask", "deny"]);
});

test("codex: prefix rules with alternatives are imported; computed rules are skipped", async () => {
  const rules = `# mine
prefix_rule(pattern = ["git", ["add", "commit"]])
prefix_rule(
    pattern = ['rm', "*"],  # a literal star
    decision = "forbidden",
    justification = "Don't (ever).",
    match = [["rm", "*"], "rm *"],
)
prefix_rule(["npm", "publish"], "prompt")
def unused():
    prefix_rule(pattern = ["curl"])
prefix_rule(pattern = ["a"] + MORE)
`;
  expect(await importUserFile("codex", ".codex/rules/default.rules", rules)).toEqual({
    allow: ["Bash(git add *)", "Bash(git commit *)"],
    ask: ["Bash(npm publish *)"],
    deny: ["Bash(rm \\* *)"],
    skipped: ["def unused():", 'prefix_rule(pattern = ["curl"])', 'prefix_rule(pattern = ["a"] + MORE)'],
  });
});

test("gemini: an allow rule is skipped if a higher-priority restriction cannot be converted", async () => {
  const formatPolicyRule = (decision, priority, matchFields) =>
    `[[rule]]\ndecision = "${decision}"\npriority = ${priority}\n${matchFields}\n`;
  const policy = [
    formatPolicyRule("allow", 10, 'toolName = "run_shell_command"\ncommandPrefix = "git "'),
    formatPolicyRule("deny", 20, 'commandRegex = "git (push|reset)"'),
    formatPolicyRule("allow", 30, 'commandPrefix = ["npm test", "make"]'),
    formatPolicyRule("allow", 30, 'toolName = "write_file"'),
    formatPolicyRule("deny", 30, 'mcpName = "jira"'),
    formatPolicyRule("allow", 30, 'toolName = "web_fetch"\nmodes = ["yolo"]'),
  ];
  expect(await importUserFile("gemini", ".gemini/policies/mine.toml", policy.join(""))).toEqual({
    allow: ["Bash(npm test *)", "Bash(make *)", "Write(/**)"],
    deny: ["mcp__jira"],
    skipped: ["allow run_shell_command, git ", "deny *, git (push|reset)", "allow web_fetch"],
  });
});

test("opencode: a catch-all ask and the rules it overrides are skipped, and its exceptions are imported", async () => {
  const permission = {
    bash: { "curl *": "allow", "*": "ask", "git *": "allow", "git push *": "deny" },
    edit: "allow",
    read: { "*.env": "deny", "keys/*": "deny" },
    external_directory: { "~/notes/*": "allow" },
  };
  expect(await importUserFile("opencode", ".config/opencode/opencode.json", { permission })).toEqual({
    allow: ["Bash(git *)", "Edit(/**)"],
    deny: ["Bash(git push *)", "Read(**/*.env)", "Read(/keys/**)"],
    additionalDirectories: ["~/notes"],
    skipped: ['"curl *":"allow"', '"*":"ask"'],
  });
});

test("cursor: programs, paths, hosts and MCP tools", async () => {
  const permissions = {
    allow: ["Shell(git)", "Shell(curl:*)", "Write(src/**)", "WebFetch(*.a.test)", "Mcp(git:*)", "Nothing(x)"],
    deny: ["Read(/etc/passwd)", "Read(.env*)"],
  };
  expect(await importUserFile("cursor", ".cursor/cli-config.json", { permissions })).toEqual({
    allow: ["Bash(git *)", "Bash(curl *)", "Edit(src/**)", "WebFetch(domain:*.a.test)", "mcp__git"],
    deny: ["Read(//etc/passwd)", "Read(./**/.env*)"],
    skipped: ["Nothing(x)"],
  });
});

test("copilot: only this project's approvals are copied", async () => {
  const environment = createSharedEnvironment();
  const approvals = [{ kind: "commands", commandIdentifiers: ["npm test", "make:*", "git"] }, { kind: "write" }];
  const locations = {
    [environment.project]: { tool_approvals: approvals },
    "/other": { tool_approvals: [{ kind: "read" }] },
  };
  environment.write("../home/.copilot/permissions-config.json", { locations });
  const user = await importUserFile(
    "copilot",
    ".copilot/settings.json",
    { deniedUrls: ["https://bad.test"] },
    environment,
  );
  expect(user.deny).toEqual(["WebFetch(domain:bad.test)"]);
  expect(readPermissions(environment, LOCAL_SETTINGS_PATH).allow).toEqual([
    "Bash(npm test *)",
    "Bash(make *)",
    "Bash(git)",
    "Edit(/**)",
  ]);
});

test("an unconvertible Gemini restriction also skips lower-priority allow rules in other files", async () => {
  const environment = createSharedEnvironment();
  const formatPolicyRule = (decision, priority, match) =>
    `[[rule]]\ndecision = "${decision}"\npriority = ${priority}\n${match}\n`;
  environment.write("../home/.gemini/policies/mine.toml", formatPolicyRule("deny", 500, 'commandRegex = ".* push.*"'));
  const autoSavedPolicy =
    formatPolicyRule("allow", 100, 'commandPrefix = "git"') + formatPolicyRule("allow", 900, 'commandPrefix = "make"');
  environment.write("../home/.gemini/policies/auto-saved.toml", autoSavedPolicy);
  environment.write("../home/.gemini/settings.json", {
    tools: { allowed: ["run_shell_command(docker)", "web_fetch"] },
  });
  environment.write(".gemini/policies/team.toml", formatPolicyRule("allow", 900, 'commandPrefix = "hg"'));
  const { files } = await runJsonCommand(environment, ["import", "gemini"]);
  const additions = files.flatMap(({ conversions }) => conversions.flatMap((conversion) => conversion.additions));
  expect(additions.map(({ value }) => value)).toEqual(["WebFetch", "Bash(make *)"]);
});

test.each([
  ["claude", { permissions: { defaultMode: "bypassPermissions" } }],
  ["qwen", { tools: { approvalMode: "yolo" } }],
])("the bypass mode of %s is not imported as the default for all agents", async (agent, settings) => {
  const environment = createSharedEnvironment();
  environment.write(`../home/.${agent}/settings.json`, settings);
  expect((await environment.runInProcess(["import", agent])).stdout).toContain(
    "permd mode bypassPermissions --scope user",
  );
  expect(await checkBehavior(await environment.createSession(), "make")).toBe("ask");
});

test("a project's grants require trust, its restrictions do not, and a second import adds nothing", async () => {
  const environment = createSharedEnvironment();
  environment.write(".claude/settings.json", { permissions: { allow: ["Bash(make *)"], deny: ["Bash(make clean)"] } });
  environment.write(".claude/settings.local.json", { permissions: { defaultMode: "bypassPermissions" } });
  expect((await environment.runInProcess(["import", "claude", "--dry-run"])).stdout).toContain("Would change");
  expect(existsSync(join(environment.project, ".permd"))).toBe(false);

  expect((await environment.runInProcess(["import", "claude"])).stdout).toContain("`permd trust`: 2 grants");
  const session = await environment.createSession();
  expect([await checkBehavior(session, "make"), await checkBehavior(session, "make clean")]).toEqual(["ask", "deny"]);
  const text = environment.read(PROJECT_SETTINGS_PATH);
  expect((await environment.runInProcess(["import", "claude"])).stdout).toContain("No file needs a change.");
  expect(environment.read(PROJECT_SETTINGS_PATH)).toBe(text);
  await setTrust(environment, true);
  expect(await checkBehavior(session, "make")).toBe("allow");
});

test("if one file does not parse, no allow rules are copied from other files", async () => {
  const environment = createTestEnvironment();
  environment.write("../home/.claude/settings.json", { permissions: { allow: ["Bash(git *)"] } });
  environment.write(".claude/settings.json", '{\n  "permissions": { "deny": ["Bash(git push *)" }\n}');
  const { code, stderr } = await environment.runInProcess(["import", "claude"]);
  expect([code, existsSync(join(environment.project, USER_SETTINGS_PATH))]).toEqual([2, false]);
  expect(stderr).toContain(".claude/settings.json:2");
});
