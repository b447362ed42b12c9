import { join } from "node:path";
import { expect, test } from "vitest";
import { LOCAL_SETTINGS_PATH } from "../support/settings.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const readSavedPermissions = (environment) => JSON.parse(environment.read(LOCAL_SETTINGS_PATH)).permissions;

test("splitRules splits a list into rules, and rejects an ambiguous list", async () => {
  const client = await createSharedEnvironment().connectClient();
  const splitRules = (...values) => client.request("splitRules", { values }).then(({ rules }) => rules);
  for (const [value, ...rules] of [
    ["Read, Edit", "Read", "Edit"],
    ["edit bash", "edit", "bash"],
    ["Read Bash(ls *) mcp__a__b MyTool", "Read", "Bash(ls *)", "mcp__a__b", "MyTool"],
    ["Bash(echo a,b) Edit", "Bash(echo a,b)", "Edit"],
    ["Bash(echo $(a) b),Read", "Bash(echo $(a) b)", "Read"],
    ['Bash(echo "("),Bash(ls)', 'Bash(echo "(")', "Bash(ls)"],
    ["Bash(echo it's),Read", "Bash(echo it's)", "Read"],
    ...["git status", "ls *", "grep TODO", "Bash (ls)", "Bash(echo :))"].map((rule) => [rule, rule]),
  ]) {
    expect(await splitRules(value)).toEqual(rules);
  }
  for (const values of [["Bash npm test"], ["Bash *"], ["Bash(echo (),Read"], ["Bash(a'),Bash(b')"], ["git", "push"]]) {
    await expect(splitRules(...values)).rejects.toThrow(values.join(" "));
  }
});

test("check applies every list item, and preserves quoted arguments", async () => {
  const environment = createSharedEnvironment();
  const outsideFile = environment.write("../b/a.txt", "");
  const cases = [
    [1, "--disallowed-tools", "Edit Bash", "--", "ls"],
    [0, "--coreTools", "Read Bash", "--", "ls"],
    [1, "--deny=Edit", "Read", "--tool", "Read", "--", "src/a"],
    [0, "--allowed-tools", "Bash(npm *)", "Bash(make *)", "--", "npm i && make"],
    [0, "--add-dir", "../a", "../b", "--", "cat", outsideFile],
    [1, "--deny", "make", "--deny", "ls", "ls"],
    [2, "--deny", "Edit", "Bash", "ls"],
    [2, "--json", "make", "--", "ls"],
    [0, "--", "grep", "-E", "a|make", "f"],
    [3, "--", "ls", "|", "make"],
    [2, "--session", (await environment.createSession()).id, "--dangerously-skip-permissions", "--", "make"],
  ];
  for (const [code, ...args] of cases)
    expect([(await environment.runInProcess(["check", ...args])).code, ...args]).toEqual([code, ...args]);
});

test("rules add saves each listed rule once, describes it, and warns of a misspelled tool name", async () => {
  const environment = createSharedEnvironment();
  const addRules = (...args) => environment.runInProcess(["rules", "add", ...args]);
  expect((await addRules("deny", "Read,Edit")).stdout).toMatch(/Added deny rule Edit .*\n +Any use of the Edit tool/);
  await addRules("allow", "Bash(a *),Bash(b:*)");
  expect((await addRules("allow", "Bash(a:*)")).stdout).toMatch(/^The allow rule Bash\(a:\*\) is already in/);
  expect((await addRules("allow", "npm", "run", "build")).code).toBe(2);
  expect((await addRules("ask", "Raed(.env)")).stderr).toContain("Did you mean Read?");
  expect(readSavedPermissions(environment)).toEqual({
    deny: ["Read", "Edit"],
    allow: ["Bash(a *)", "Bash(b:*)"],
    ask: ["Raed(.env)"],
  });
  expect((await environment.createSession()).info.warnings).toMatchObject([{ code: "unknown-tool" }]);
});

test("rules remove accepts a malformed rule, a list and an equivalent rule form", async () => {
  const environment = createSharedEnvironment();
  environment.write(LOCAL_SETTINGS_PATH, {
    permissions: { deny: ["Bash(rm *", "Read,Edit", "Bash(a:*)", "WebFetch", "Agent"] },
  });
  for (const values of [["Bash(rm *", "Read,Edit"], ["Bash(a *),WebFetch"]]) {
    expect(await environment.runInProcess(["rules", "remove", "deny", ...values])).toMatchObject({ code: 0 });
  }
  expect(readSavedPermissions(environment).deny).toEqual(["Agent"]);
});

test("add-dir saves a directory under home with a ~ prefix, and reports a duplicate", async () => {
  const environment = createSharedEnvironment();
  const notes = join(environment.write("../home/notes/a.md", ""), "..");
  const addDirectory = async () => (await environment.runInProcess(["add-dir", "--remember", notes])).stdout;
  expect([await addDirectory(), await addDirectory()]).toEqual([
    expect.stringMatching(/^Added/),
    expect.stringMatching(/is already in/),
  ]);
  expect(readSavedPermissions(environment).additionalDirectories).toEqual(["~/notes"]);
});
