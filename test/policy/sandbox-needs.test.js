// Code is sandboxed at any position in a line, and no command gets a profile in which it would fail.
import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const BYPASS = { mode: "bypassPermissions" };
const DENY = { deny: ["Read(/private/**)"] };
const project = createTestProject({
  files: ["private/key.txt", ".git/hooks/pre-commit"],
  contents: {
    "package.json": JSON.stringify({ scripts: { setup: "node a.js && sudo cp a /etc", ship: "bash upload.sh" } }),
    Makefile: [
      "URL = http://a.test",
      ".PHONY: test",
      "test: dependencies ## Run the tests",
      "\t@pytest",
      "\t-docker stop database",
      "\tkill $$PID",
      "dependencies:\n\tuv sync",
      "image:\n\n\t@docker build \\\n\t  --pull .",
      "ship: test image\n\techo done",
      "install:\n\tsudo cp a /usr/bin\n",
    ].join("\n"),
    justfile: 'name := "a"\ncheck:\n  cargo test\nship target="a": check\n  git push {{target}}\n',
    "mise.toml":
      '[tasks.check]\nrun = "cargo test"\n[tasks.up]\nrun = [\n  "kubectl apply -f a",\n]\n[tasks.all]\ndepends = ["up"]\n',
    "upload.sh": "#!/bin/sh\nset -e\nnpm run build\nscp a host:\n",
    "check.sh": 'command -v docker && docker ps\nif [ -n "$CI" ]; then gh pr view; fi\nopen a.html || true\n',
  },
});

/** Returns the behavior, followed by the profile and the text of each wrapped part. */
function summarizeSandboxing(command, settings) {
  const {
    behavior,
    reason,
    sandboxSegments = [],
  } = project.evaluate(
    { toolName: "Bash", input: { command }, sandboxState: { hasRunningCommands: false } },
    { sandboxSettings: { isEnforcedByPolicy: false, excludedCommands: ["Bash(node dev.js *)"] }, ...settings },
  );
  return [
    behavior === "ask" && reason.code === "sandbox" ? "ask to run outside" : behavior,
    ...sandboxSegments.map(({ profile, span }) => `${profile}: ${command.slice(span.start, span.end)}`),
  ];
}

test.each([
  "strace python3 x.py",
  "op run -- python3 x.py",
  "direnv exec . python3 x.py",
  "strace $COMMAND",
  "gdb --args python3 x.py",
  "git bisect run python3 x.py",
  "git -c alias.x='!python3 x.py' x",
  "./ssh host",
  "scripts/tar",
  "LD_PRELOAD=./a.so ls",
  "PATH=.:$PATH; ls",
  'gh pr comment 1 --body "$(python3 x.py)"',
  "while read line; do python3 x.py; done < a.txt; git push",
])("bypass runs the code in %s under the deny rules", (command) => {
  expect(summarizeSandboxing(command, BYPASS)).toEqual(["allow", `deny-only: ${command}`]);
});

test.each(["/usr/bin/ssh host python3 x.py", "docker run image python3 x.py", "sudo python3 x.py", "git commit -m x"])(
  "bypass does not wrap %s",
  (command) => expect(summarizeSandboxing(command, BYPASS)).toEqual(["allow"]),
);

test.each([
  ["sudo python3 x.py", { ...BYPASS, ...DENY }],
  ["tmux new -d 'python3 x.py'", { ...BYPASS, ...DENY }],
  ["./sudo", BYPASS],
  ["npm run setup", BYPASS],
  ["make install", {}],
  ['node dev.js "$(python3 x.py)"', BYPASS],
  ['N=a; node "$N.js"; sudo ls', BYPASS],
])("only the user approves %s, whose code cannot be sandboxed", (command, settings) => {
  expect(summarizeSandboxing(command, settings)).toEqual(["ask to run outside"]);
});

test.each([BYPASS, { allow: ["Bash(git *)"] }])("deny rules apply to git's hooks with %j", (settings) => {
  expect(summarizeSandboxing("git commit -m x && git push", { ...settings, ...DENY })).toEqual([
    "allow",
    "git: git commit -m x",
  ]);
});

test.each([
  "make",
  "make test",
  "make -n image",
  "just",
  "just check",
  "mise run check",
  "bash check.sh",
  "pipenv run pytest",
])("confines %s", (command) => expect(summarizeSandboxing(command)).toEqual(["allow", `confined: ${command}`]));

test.each([
  "make image",
  "make -j4 ship",
  "make dependencies",
  "make deploy-production",
  "just ship",
  "mise run up",
  "mise all",
  "task deploy",
  "./upload.sh",
  "npm run ship",
  "npm version patch",
  "lint-staged",
  "go run a.test/tool@latest",
])("asks for %s, which would fail confined", (command) => {
  expect(summarizeSandboxing(command)).toEqual(["ask", `deny-only: ${command}`]);
});

test.each([
  ["for n in 1 2; do node a.js $n; done; git push", "for n in 1 2; do node a.js $n; done"],
  ["set -o pipefail; node a.js | tail -1 && git push", "node a.js"],
  ['export CI=1; node a.js "$CI"; git push', 'node a.js "$CI"'],
])("wraps only the code in %s", (command, expectedText) => {
  expect(summarizeSandboxing(command, BYPASS)).toEqual(["allow", `deny-only: ${expectedText}`]);
});

test.each([
  "shopt -s globstar; node **/a.js; git push",
  'ls | cat; node a.js "${PIPESTATUS[0]}"; git push',
  "n=1; node a.js $((n + 1)); git push",
  'for n in 1 2; do node a.js; done; git push origin "v$n"',
  "for n in 1 2; do node a.js || exit 1; done; git push",
])("does not split %s, which would change its meaning", (command) => {
  expect(summarizeSandboxing(command, BYPASS)).toEqual(["allow", `deny-only: ${command}`]);
});

test.each([
  ["Bash(curl *)", ["ask", "confined: node server.js", "confined: curl localhost:3000"]],
  ["Bash(node *)", ["ask", "deny-only: node server.js"]],
])("a request runs on the loopback of its server with the rule %s", (rule, expected) => {
  expect(summarizeSandboxing("node server.js & curl localhost:3000; kill %1", { allow: [rule] })).toEqual(expected);
});

test.each(['cp "$SOURCE" copy', 'cat "$(base64 -d a.txt)"'])(
  "bypass and the rule Bash hide denied files from the unknown paths of %s",
  (command) => {
    expect(summarizeSandboxing(command, { ...BYPASS, ...DENY })).toEqual(["allow", `deny-only: ${command}`]);
    expect(summarizeSandboxing(command, { allow: ["Bash"], ...DENY })).toEqual(["allow", `deny-only: ${command}`]);
    expect(summarizeSandboxing(command, BYPASS)).toEqual(["allow"]);
  },
);

test("an archive is not extracted in the profile that can write the repository", () => {
  expect(summarizeSandboxing("tar xf a.tar && git add .")).toEqual([
    "allow",
    "confined: tar xf a.tar",
    "git: git add .",
  ]);
});

test.each(["mkdocs gh-deploy", "uv run mkdocs gh-deploy", "flit publish", "cargo release patch", "ko apply -f a"])(
  "%s publishes, so it asks instead of running confined",
  (command) => expect(summarizeSandboxing(command)[0]).toBe("ask"),
);
