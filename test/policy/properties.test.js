import { rmSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const { evaluate, outside, project } = createTestProject({
  files: [".env", "src/private.txt"],
  links: { away: "../outside" },
});
const RUN_OPTIONS = { seed: 20270102, numRuns: 400 };
const STRICTNESS = { allow: 0, ask: 1, deny: 2 };
const createChoiceArbitrary = (list) => fc.constantFrom(...list.trim().split(/\s*[\n,]\s*/));

const path = createChoiceArbitrary(
  `a.txt, src, src/private.txt, src/*.ts, .env, docs/new.md, away/notes.txt, ${outside}/new/x, ~/x, .git/config, "$FILE"`,
);
const simpleCommand = fc.oneof(
  createChoiceArbitrary(
    `ls, pwd, git status, git push -f, git commit -m x, npm install a, npm run build, make, env, $CMD, echo $((1)), cd src, curl https://a.test`,
  ),
  fc
    .tuple(createChoiceArbitrary("cat, grep -r x, rm, rm -rf, touch, cp a.txt, sed -i s/a/b/, echo x >, python3"), path)
    .map((words) => words.join(" ")),
);
const wrapperTemplate = fc.constantFrom(
  "_",
  "_",
  "_",
  "env _",
  "sudo _",
  "A=1 _",
  "timeout 5 _",
  "(_)",
  'echo "$(_)"',
  "bash -c '_'",
  "if true; then _; fi",
);
const wrappedCommand = fc
  .tuple(wrapperTemplate, simpleCommand)
  .map(([template, command]) => template.replace("_", () => command));
const command = fc
  .tuple(fc.array(wrappedCommand, { minLength: 1, maxLength: 3 }), createChoiceArbitrary("&&, ||, ;, |"))
  .map(([parts, operator]) => parts.join(` ${operator} `));
const call = fc.oneof(
  { weight: 4, arbitrary: command },
  fc.record({
    toolName: createChoiceArbitrary("Read, Edit, Write, Delete, Grep"),
    input: fc.record({ file_path: path }),
  }),
  fc.record({
    toolName: createChoiceArbitrary("WebFetch, Agent, mcp__a__b, Other"),
    input: fc.constant({ url: "https://a.test/x", subagent_type: "Explore" }),
  }),
);
const rule =
  createChoiceArbitrary(`*, Bash, Bash(rm *), Bash(rm -rf *), Bash(git *), Bash(git push --force *), Bash(npm run *), Bash(make), Bash(cat *), Bash(cat .env)
  Bash(sudo *), Read, Read(.env), Read(private.txt), Read(/src/**), Read(/${outside}/**), Edit, Edit(/docs/**), Edit(*.txt), Edit(~/**)
  WebFetch(domain:a.test), Agent(Explore), mcp__a`);
const rules = fc.array(rule, { maxLength: 3 });
const mode = createChoiceArbitrary("default, acceptEdits, plan, bypassPermissions, dontAsk, auto");
const settings = fc.record({
  allow: rules,
  ask: fc.array(rule, { maxLength: 1 }),
  deny: fc.array(rule, { maxLength: 2 }),
  mode,
  sandbox: createChoiceArbitrary("off, off, strict, permissive"),
});

test("a deny rule wins over every allow rule and mode", async () => {
  // A single rule rarely matches the call.
  const candidateRules = fc.array(rule, { minLength: 5, maxLength: 5 });
  await fc.assert(
    fc.property(call, candidateRules, settings, (toolCall, candidates, otherSettings) => {
      const { behavior, reason } = evaluate(toolCall, { deny: candidates });
      fc.pre(behavior === "deny");
      const denyRule = reason.rule;
      expect(candidates).toContain(denyRule);
      expect(
        evaluate(toolCall, {
          ...otherSettings,
          allow: [...otherSettings.allow, denyRule, "*"],
          deny: [...otherSettings.deny, denyRule],
        }).behavior,
      ).toBe("deny");
    }),
    RUN_OPTIONS,
  );
});

test("the order of rules, and repeating them, change nothing", async () => {
  const reverseAndDuplicate = (list) => [...list.toReversed(), ...list];
  await fc.assert(
    fc.property(call, settings, (toolCall, generatedSettings) => {
      const shuffled = {
        ...generatedSettings,
        allow: reverseAndDuplicate(generatedSettings.allow),
        ask: reverseAndDuplicate(generatedSettings.ask),
        deny: reverseAndDuplicate(generatedSettings.deny),
      };
      expect(evaluate(toolCall, shuffled)).toEqual(evaluate(toolCall, generatedSettings));
    }),
    RUN_OPTIONS,
  );
});

test("adding a deny or an ask rule never makes a verdict less strict", async () => {
  await fc.assert(
    fc.property(
      call,
      settings,
      createChoiceArbitrary("ask, deny"),
      rule,
      (toolCall, generatedSettings, behavior, addedRule) => {
        const updatedVerdict = evaluate(toolCall, {
          ...generatedSettings,
          [behavior]: [...generatedSettings[behavior], addedRule],
        });
        expect(STRICTNESS[updatedVerdict.behavior]).toBeGreaterThanOrEqual(
          STRICTNESS[evaluate(toolCall, generatedSettings).behavior],
        );
      },
    ),
    RUN_OPTIONS,
  );
});

test("a verdict is as strict as its strictest finding, and never an error", async () => {
  await fc.assert(
    fc.property(call, settings, (toolCall, generatedSettings) => {
      const { behavior, reason, findings } = evaluate(toolCall, generatedSettings);
      expect(reason.code).not.toBe("internal-error");
      expect(STRICTNESS[behavior]).toBe(Math.max(0, ...findings.map((finding) => STRICTNESS[finding.behavior])));
    }),
    RUN_OPTIONS,
  );
});

test("after a persistent option is applied, the daemon allows the same call", async () => {
  const client = await createSharedEnvironment().connectClient();
  const appliedOptionIds = new Set();
  let iteration = 0;
  const property = fc.property(call, settings, fc.nat(), async (toolCall, generatedSettings, optionIndex) => {
    // Other verdicts have no options, and an allowed removal would make the daemon take a checkpoint.
    if (evaluate(toolCall, generatedSettings).behavior !== "ask") return;
    // A separate settings directory per iteration isolates the saved rules.
    const settingsDirs = [`.round-${iteration++}`];
    const { sessionId } = await client.request("createSession", { cwd: project, settingsDirs, ...generatedSettings });
    const checkParams = {
      sessionId,
      ...(typeof toolCall === "string" ? { toolName: "Bash", input: { command: toolCall } } : toolCall),
    };
    const { options = [], requestId } = await client.request("checkPermission", checkParams);
    const persistentOptions = options.filter(({ id }) => id !== "once" && id !== "deny");
    const option = persistentOptions[optionIndex % persistentOptions.length];
    if (option) {
      await client.request("applyDecision", { sessionId, requestId, decision: option.decision });
      expect((await client.request("checkPermission", checkParams)).behavior, JSON.stringify(option)).toBe("allow");
      appliedOptionIds.add(option.id);
    }
    await client.request("closeSession", { sessionId });
    rmSync(`${project}/${settingsDirs[0]}`, { recursive: true, force: true });
  });
  await fc.assert(property, { ...RUN_OPTIONS, numRuns: 600 });
  expect(appliedOptionIds).toEqual(new Set(["acceptEdits", "always", "directory", "session"]));
});
