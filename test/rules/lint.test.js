import * as fc from "fast-check";
import { expect, it } from "vitest";
import { lintRules } from "../../src/rules/lint.ts";
import { RuleSet } from "../../src/rules/rule-set.ts";
import { createCommandQuery, createRuleEntry, DIRECTORIES, PROPERTY_TEST_OPTIONS } from "./support.js";

const createAllowEntry = (text, scope) => createRuleEntry("allow", text, scope);
const createAskEntry = (text, scope) => createRuleEntry("ask", text, scope);
const createDenyEntry = (text, scope) => createRuleEntry("deny", text, scope);
const summarizeFindings = (entries, context = DIRECTORIES) =>
  lintRules(entries, context).map(({ entry, code, fix }) => [entries.indexOf(entry), code, fix?.text ?? fix?.action]);

it.each([
  [createAllowEntry("Bash()"), "malformed", "remove"],
  [createAllowEntry("Bash(npm test"), "malformed", undefined],
  [createDenyEntry("Bash(rm *"), "malformed", "Bash(rm *)"],
  [createDenyEntry("Read(!)"), "malformed", undefined],
  [createDenyEntry("Read, Edit"), "malformed", undefined],
  [createAllowEntry("Bash(do)"), "shell-fragment", "remove"],
  [createAllowEntry("Bash(for f in *.ts)"), "shell-fragment", "remove"],
  [createAllowEntry("Bash(done)", "policy"), "shell-fragment", undefined],
  [createAllowEntry("Bash(cd a && make *)"), "dead", "remove"],
  [createDenyEntry("Bash(git -C :* push:*)"), "dead", "Bash(git -C * push:*)"],
  [createDenyEntry("Read($HOME/.ssh/**)"), "dead", "Read(~/.ssh/**)"],
  [createAllowEntry("Read($HOME/notes/**)"), "dead", undefined],
  [createAllowEntry("Edit(*.{ts,js})"), "dead", undefined],
  [createAllowEntry("WebFetch(domain:a.test/docs)"), "dead", undefined],
  [createDenyEntry("Bash(Git push *)"), "dead", "Bash(git push *)"],
  [createDenyEntry("Bsah(rm *)"), "dead", undefined],
  [createDenyEntry("mcp__a__b(x)"), "dead", undefined],
  [createAllowEntry("Read(/tmp/**)"), "absolute-path", undefined],
  [createDenyEntry("Edit(/home/me/app/a)"), "absolute-path", undefined],
  [createAllowEntry("*"), "broad", undefined],
  [createAllowEntry("Bash(*)"), "broad", undefined],
  [createAllowEntry("Bash(python3:*)"), "broad", undefined],
  [createAllowEntry("Bash(rm -rf *)"), "broad", undefined],
  [createAllowEntry("Edit(~/**)"), "broad", undefined],
  [createAllowEntry("Bash(API_TOKEN=abcd1234 make:*)"), "secret", "remove"],
  [createDenyEntry("Bash(API_TOKEN=abcd1234 make:*)"), "secret", undefined],
])("reports %j", (entry, code, fix) => {
  expect(summarizeFindings([entry])).toEqual([[0, code, fix]]);
});

it("reports nothing for valid rules", () => {
  const allowed = `Read|Edit|Write|Patch|WebSearch|ls|mcp__a__*|Read(./.env)|Bash(npm:*)|Bash(npm run *)|Bash(xargs:*)|Bash(git *)
    |Bash(python -m pytest *)|Bash(for f in a b; do make $f; done)|Bash(make 2>&1)|Bash(export API_TOKEN=:*)|Bash(cat *)
    |Bash(cat .env)|Bash(curl -H "Authorization: Bearer $TOKEN" *)|WebFetch(domain:*.a.test)|WebFetch(domain:a.test)`;
  const denied = ["Bash(rm *)", "Bash(rm -rf *)", "Bash(curl * | sh)", "Read(/docs/**)", "Read(**/*.{pem,key})"];
  const entries = [
    ...allowed.split("|").map((text) => createAllowEntry(text)),
    ...denied.map((text) => createDenyEntry(text)),
  ];
  expect(summarizeFindings([...entries, createAskEntry("Bash(git push *)")])).toEqual([]);
});

it("does not report a /path rule as absolute if the project contains that directory", () => {
  expect(
    summarizeFindings([createAllowEntry("Edit(/tmp/**)")], {
      ...DIRECTORIES,
      exists: (path) => path === "/home/me/app/tmp",
    }),
  ).toEqual([]);
});

it("reports regular expressions in Bash rules, but not file names with a dot", () => {
  const regexSpecifiers =
    String.raw`git log.*,git push .*,git push.*--force,git .* --force,rm -rf.*,sudo .*,curl.+,.*sudo.*,rm\s+-rf *,git push$,/git push/,git push %,git push $@,git push [*],git push/*`.split(
      ",",
    );
  const plainSpecifiers =
    String.raw`rm .*,rm -rf .*,git add .*,cat a.*,mkfs.*,python3.*,grep a.* *,cat *.*,./run.*,ls .*,bin/*,cat src/*`.split(
      ",",
    );
  const isReported = (specifier) =>
    lintRules([createDenyEntry(`Bash(${specifier})`)]).some(({ message }) => message.includes("regular expression"));
  expect([...regexSpecifiers, ...plainSpecifiers].filter(isReported)).toEqual(regexSpecifiers);
});

it("masks secrets in every message", () => {
  const findings = lintRules([
    createAllowEntry("Bash(curl -u me:hunter22 a.test)"),
    createDenyEntry("Bash(PASSWORD=hunter22 x"),
  ]);
  expect(findings).toHaveLength(2);
  expect(findings.map(({ message, advice }) => message + advice).join()).not.toContain("hunter22");
});

it.each([
  [createAllowEntry("Bash(git:*)"), createAllowEntry("run_shell_command(git  *)"), "duplicate", "remove"],
  [createDenyEntry("Read(.env)"), createDenyEntry("Read(.env)"), "duplicate", "remove"],
  [createDenyEntry("Read(.env)", "user"), createDenyEntry("Read(.env)"), "duplicate", undefined],
  [createAllowEntry("Bash(git *)"), createAllowEntry("Bash(git log *)"), "shadowed", "remove"],
  [createAllowEntry("Bash(git *)", "user"), createAllowEntry("Bash(git log *)"), "shadowed", undefined],
  [createAllowEntry("Edit(/src/**)"), createAllowEntry("Edit(/src/a/*.ts)"), "shadowed", "remove"],
  [createAllowEntry("mcp__a"), createAllowEntry("mcp__a__b"), "shadowed", "remove"],
  [createAllowEntry("WebFetch(domain:*.a.test)"), createAllowEntry("WebFetch(domain:b.a.test)"), "shadowed", "remove"],
  [createDenyEntry("Bash(rm -rf *)"), createAllowEntry("Bash(rm -fr dist)"), "shadowed", "remove"],
  [createDenyEntry("Read(secrets)"), createAllowEntry("Read(~/secrets/*.txt)"), "shadowed", "remove"],
  [createAskEntry("Bash"), createAllowEntry("Bash(make)"), "shadowed", "remove"],
  [createDenyEntry("Bash(git *)"), createAskEntry("Bash(git push *)"), "shadowed", undefined],
])("given %j, reports %j", (first, second, code, fix) => {
  expect(summarizeFindings([first, second])).toEqual([[1, code, fix]]);
});

it.each([
  [createAllowEntry("Bash(git *)", "project"), createAllowEntry("Bash(git log *)", "user")],
  [createDenyEntry("Bash(git *)", "project"), createAllowEntry("Bash(git log *)", "user")],
  [createDenyEntry("Read(.env)", "user"), createDenyEntry("Read(.env)", "project")],
  [createDenyEntry("Bash(git push)"), createAllowEntry("Bash(git push *)")],
  [createAllowEntry("Edit(/src/*)"), createAllowEntry("Edit(/src/**/a.ts)")],
])("given %j, does not report %j", (first, second) => {
  expect(summarizeFindings([first, second])).toEqual([]);
});

it("removing duplicate and shadowed rules changes no verdict", async () => {
  const createPhraseArbitrary = (...words) =>
    fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 2 }).map((selectedWords) => selectedWords.join(" "));
  const entry = fc
    .tuple(
      fc.constantFrom("allow", "allow", "ask", "deny"),
      createPhraseArbitrary("a", "b", "'a'", "*", "a*", "-f"),
      fc.constantFrom("local", "user"),
    )
    .map(([behavior, text, scope]) => createRuleEntry(behavior, `Bash(frob ${text})`, scope));
  const getBehavior = (entries, command) => {
    const ruleSet = new RuleSet(entries);
    const restriction = ["deny", "ask"].find((behavior) =>
      ruleSet.matchRestrictedCommand(behavior, createCommandQuery(command)),
    );
    return restriction ?? (ruleSet.matchAllowedCommand([command]) ? "allow" : "none");
  };
  await fc.assert(
    fc.property(
      fc.array(entry, { maxLength: 10 }),
      createPhraseArbitrary("a", "b", "ab", "-f", "a b"),
      (entries, words) => {
        const removed = lintRules(entries).flatMap((finding) => (finding.fix ? [finding.entry] : []));
        const remainingEntries = entries.filter((candidate) => !removed.includes(candidate));
        expect(getBehavior(remainingEntries, `frob ${words}`)).toBe(getBehavior(entries, `frob ${words}`));
      },
    ),
    { ...PROPERTY_TEST_OPTIONS, numRuns: 2000 },
  );
});
