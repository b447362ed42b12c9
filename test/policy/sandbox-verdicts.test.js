// Which parts of a shell call run in which sandbox profile.
import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const SANDBOX_SETTINGS = { isEnforcedByPolicy: false, excludedCommands: ["Bash(npm run dev *)"] };
const OUTSIDE = "# permd: outside sandbox\n";
const BYPASS = { mode: "bypassPermissions" };
const scripts = { test: "vitest", dev: "vite", release: "tsc && git push", database: "docker compose up" };
const project = createTestProject({
  files: [".env", "private/key.txt", "node_modules/.bin/tsc"],
  contents: {
    "package.json": JSON.stringify({ scripts }),
    ".gitignore": "*.db\n",
    "data.db": "rows",
    ".git/refs/heads/main": "a".repeat(40),
    ".git/refs/remotes/origin/topic": "b".repeat(40),
  },
});

function evaluate(command, { sandboxState, input, ...settings } = {}, { evaluate: evaluateCall } = project) {
  return evaluateCall(
    { toolName: "Bash", input: { command, ...input }, sandboxState: { hasRunningCommands: false, ...sandboxState } },
    { sandboxSettings: SANDBOX_SETTINGS, ...settings },
  );
}

/** Returns the behavior, followed by the profile and the text of each wrapped part. */
function summarizeSandboxing(command, settings, testProject) {
  const { behavior, sandboxSegments = [] } = evaluate(command, settings, testProject);
  return [
    behavior,
    ...sandboxSegments.map(({ profile, span }) => `${profile}: ${command.slice(span.start, span.end)}`),
  ];
}

test.each([
  "npm test",
  "python3 -c 'print(1)' | tail -3",
  "cd src && make > out.log 2>&1",
  "npx tsc --noEmit",
  "rm -r docs",
  "cat > notes.py <<'EOF'\nprint(1)\nEOF\npython3 notes.py",
  "for file in src/*.ts; do node $file; done",
  "node scripts/build.js > /tmp/permd-test-output.txt",
  "wc -l /usr/bin/env",
  "grep -rn text .",
  "node server.js & sleep 1; curl -s localhost:3000",
])("confines %s", (command) => {
  expect(summarizeSandboxing(command)).toEqual(["allow", `confined: ${command}`]);
});

test.each([
  "git add . && git commit -m x",
  "git switch -c feature",
  "git checkout main",
  "git stash",
  "git commit -m \"$(cat <<'EOF'\nSubject\nEOF\n)\"",
])("gives %s access to the repository", (command) => {
  expect(summarizeSandboxing(command)).toEqual(["allow", `git: ${command}`]);
});

test.each([
  "git push",
  "git fetch",
  "gh pr create",
  "ssh host id",
  "sudo make install",
  "kill 123",
  "docker run image node a.js",

  "git config user.name x",
  "git commit -S -m x",
  "git checkout topic",
  "git switch -c x origin/topic",
  "git branch -m x",

  "curl https://example.com",
  "curl localhost:3000",
  "cat ../outside/notes.txt",
  "cp a.txt ../outside/",
  "cat .env",
  "npm run dev",
  "rm data.db",
  "echo x > .git/hooks/pre-commit",
])("asks for %s and does not wrap it", (command) => {
  expect(summarizeSandboxing(command)).toEqual(["ask"]);
});

test.each([
  "npm install",
  "pnpm add left-pad",
  "python3 -m pip install x",
  "go mod tidy",
  "npx absent-package",
  "npm run release",
  "npm run database",
  "python3 ../outside/x.py",
])("asks for %s, and keeps the deny rules if it is approved", (command) => {
  expect(summarizeSandboxing(command)).toEqual(["ask", `deny-only: ${command}`]);
});

test.each([
  ["ls src", {}, ["allow"]],
  ["npm test", { mode: "dontAsk" }, ["allow", "confined: npm test"]],
  ["npm test", { mode: "auto" }, ["allow", "confined: npm test"]],
  ["npm test", { mode: "plan" }, ["ask", "deny-only: npm test"]],
  ["npm test", BYPASS, ["allow", "deny-only: npm test"]],
  ["npm test", { allow: ["Bash(npm test)"] }, ["allow", "deny-only: npm test"]],
  ["npm test", { ask: ["Bash(npm *)"] }, ["ask", "deny-only: npm test"]],
  ["npm test", { deny: ["Bash(vitest *)"] }, ["deny"]],
  ["npm test", { checkpointFailure: "the disk is full" }, ["ask", "deny-only: npm test"]],
  ["npm test", { sandbox: "permissive" }, ["allow"]],
  ["npm run dev", BYPASS, ["allow"]],
  ["npm run dev | python3 x.py", BYPASS, ["allow", "deny-only: python3 x.py"]],
  ["npm run database", { allow: ["Bash(npm run *)"] }, ["allow", "deny-only: npm run database"]],
  ["cat private/key.txt", { deny: ["Read(/private/**)"] }, ["deny"]],
  ["grep -r x .", { deny: ["Read(/private/**)"] }, ["allow", "confined: grep -r x ."]],
  ["grep -r x .", { deny: ["Read(/private/**)"], ...BYPASS }, ["allow", "deny-only: grep -r x ."]],
  ["grep -r x .", { ask: ["Read(/private/**)"] }, ["ask"]],
  ["curl localhost:3000", { sandboxState: { hasRunningCommands: true } }, ["allow", "confined: curl localhost:3000"]],
  ["curl https://a.test", { allow: ["WebFetch(domain:a.test)"] }, ["allow", "confined: curl https://a.test"]],
])("%s with %j", (command, settings, expected) => {
  expect(summarizeSandboxing(command, settings)).toEqual(expected);
});

test.each([
  ["npm test && git push", ["allow", "confined: npm test"]],
  ["git stash && npm test; git stash pop", ["allow", "git: git stash", "confined: npm test", "git: git stash pop"]],
  ["gh pr view 1 --json title | python3 x.py", ["allow", "confined: python3 x.py"]],
  ["npm test && kill 123", ["ask", "confined: npm test"]],
  // A wrapper runs once, in a child shell, so these lines cannot be split.
  ['N=a; node "$N.js"; git push', ["ask", 'deny-only: N=a; node "$N.js"; git push']],
  ['git commit -m "$(node a.js)"', ["ask", 'deny-only: git commit -m "$(node a.js)"']],
])("wraps the parts of %s separately where it can", (command, expected) => {
  expect(summarizeSandboxing(command, { allow: ["Bash(git push *)"] })).toEqual(expected);
});

test("a commit that the git config signs is not confined, because signing would fail", () => {
  const signingProject = createTestProject({ contents: { ".git/config": "[commit]\n\tgpgSign = true\n" } });
  expect(summarizeSandboxing("git commit -m x", {}, signingProject)).toEqual(["ask"]);
});

test.each([
  [`${OUTSIDE}npm test`, {}],
  [`${OUTSIDE}npm test`, BYPASS],
  ["npm test", { allow: ["Bash(npm test)"], input: { dangerouslyDisableSandbox: true } }],
])("only the user approves running %j outside the sandbox, once or always", (command, settings) => {
  const { behavior, reason, options, sandboxSegments } = evaluate(command, settings);
  expect([behavior, reason.code, sandboxSegments]).toEqual(["ask", "sandbox", undefined]);
  expect(options.map(({ id }) => id)).toEqual(["once", "always", "deny"]);
  expect(options[1].decision.newExcludedCommands).toEqual(["Bash(npm test)"]);
});

test("a policy that requires the sandbox refuses a run outside it", () => {
  const sandboxSettings = { isEnforcedByPolicy: true, excludedCommands: [] };
  expect(summarizeSandboxing(`${OUTSIDE}npm test`, { sandboxSettings })).toEqual(["deny"]);
});

test.each([{}, BYPASS, { allow: ["Bash(npm test)"] }])("a failed self-test makes code ask with %j", (settings) => {
  const failedSettings = { ...settings, sandboxState: { failure: "bwrap is not installed" } };
  expect(evaluate("npm test", failedSettings)).toMatchObject({
    behavior: "ask",
    reason: { code: "sandbox", message: expect.stringContaining("bwrap is not installed") },
  });
  expect(summarizeSandboxing("ls", failedSettings)).toEqual(["allow"]);
});

test("an altered wrapper is denied", () => {
  expect(summarizeSandboxing("/bin/sh /tmp/permd-sandbox-abc/run 00ff 'ls'; id", BYPASS)).toEqual(["deny"]);
});
