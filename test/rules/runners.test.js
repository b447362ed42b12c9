// Deny rules apply to commands started by runners whose `--` is optional, lifecycle scripts and package manager
// aliases.
import { basename } from "node:path";
import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

function createEvaluator(contents) {
  const { evaluate } = createTestProject({ contents });
  return (command, specifier = "rm *") =>
    evaluate(command, { mode: "bypassPermissions", deny: [`Bash(${specifier})`] }).reason.code;
}

const getCode = createEvaluator({
  "package.json": JSON.stringify({ scripts: { postinstall: "rm x", build: "rm x", push: "git push" } }),
});

test.each(
  `doppler run rm x|doppler run -p a -c dev rm x|op run rm x|aws-vault exec prod rm x|infisical run rm x
  |volta run --node 20 rm x|lerna exec rm x|kubectl exec pod rm x|stack exec rm x|heroku local:run rm x|summon rm x
  |sops exec-env a.yaml 'rm x'|tracer run rm x|tracer secrets run prod rm x|npm explore a -- rm x|npm explore a 'ls; rm x'
  |npm rebuild|npm link|npm it|pnpm rebuild|pnpm update|pnpm it|yarn add a|yarn remove a|bun add a
  |ni|nci|nup|nr build|na run build|nlx rm x|pn build|pnx rm x|cnpm install`
    .split("|")
    .map((text) => text.trim()),
)("%s is denied", (command) => expect(getCode(command)).toBe("deny-rule"));

test.each([
  "doppler run ls",
  "doppler run -- echo rm x",
  "doppler run echo rm x",
  "tracer cache rm x",
  "npm explore a",
  "npm rebuild a",
  "npm rebuild --ignore-scripts",
  "nr push",
])("%s is not denied", (command) => expect(getCode(command)).not.toBe("deny-rule"));

test("a deny rule applies with any runner program and any script flags", () => {
  expect(getCode("doppler run deploy-tool prod", "deploy-tool *")).toBe("deny-rule");
  expect(getCode("doppler run git checkout -- a", "git checkout *")).toBe("deny-rule");
  expect(getCode("aws-vault exec prod rm -- x")).toBe("deny-rule");
  expect(getCode("nr push --force", "git push --force *")).toBe("deny-rule");
});

test("path rules and guards apply to the nested command of a known runner", () => {
  const { evaluate } = createTestProject({ contents: { "package.json": '{"scripts":{"show":"cat .env"}}' } });
  const commands = ["doppler run cat .env", "aws-vault exec prod cat .env", "nlx cat .env", "nr show", "pn show"];
  const settings = { mode: "bypassPermissions", deny: ["Read(.env)"] };
  expect(commands.filter((command) => evaluate(command, settings).behavior !== "deny")).toEqual([]);
});

test("ni resolves to the project's package manager", () => {
  const getPnpmCode = createEvaluator({ "pnpm-lock.yaml": "" });
  expect(["pnpm add *", "npm *"].map((specifier) => getPnpmCode("ni a", specifier))).toEqual(["deny-rule", "bypass"]);
  expect(getCode("ni a", "npm install *")).toBe("deny-rule");
});

test("an install runs the lifecycle scripts of the workspace's packages", () => {
  const getWorkspaceCode = createEvaluator({
    "package.json": JSON.stringify({ workspaces: ["packages/*"] }),
    "packages/a/package.json": JSON.stringify({ name: "a", scripts: { prepare: "rm x" } }),
    "packages/b/package.json": JSON.stringify({ name: "b" }),
  });
  expect(["npm ci", "yarn", "npm install -w b"].map((command) => getWorkspaceCode(command))).toEqual([
    "deny-rule",
    "deny-rule",
    "bypass",
  ]);
});

// Recorded from npm 11, pnpm 12, yarn 1 and 4, and bun 1.5.
test.each([
  [
    "postinstall",
    `pnpm add a|pnpm update a|pnpm ci|pnpm prune|pnpm -F a install|pnpm -F a add b|pnpm with 11 install|pnpm pm install
    |yarn dedupe|yarn workspaces focus|bun ci|bun uninstall a|npm install --install-strategy nested|npm i $EXTRA|npm i -g .`,
    `npm install a|npm i --legacy-peer-deps a|npm update|npm uninstall a|npm ci -w a|pnpm remove a|pnpm add -g a
    |bun add -g a|bun install --ignore-scripts|yarn install --ignore-scripts`,
  ],
  ["prepare", "pnpm install|pnpm update|pnpm install --store-dir store", "pnpm add a|npm install a"],
  ["pnpm:devPreinstall", "pnpm install|pnpm add a|pnpm remove a|pnpm -C packages/a install", "npm ci"],
  ["preuninstall", "pnpm remove a", "pnpm add a|npm uninstall a"],
  ["dependencies", "npm install a|npm uninstall a|npm install a -w a", "pnpm install|npm install -g a"],
  ["rebuild", "pnpm rebuild|pnpm with current run rebuild", "npm rebuild"],
  ["stop", "pnpm restart|npm restart", "pnpm start"],
  ["packages/a/prepare", "npm install a|npm uninstall a|npm prune|pnpm install|bun add a", "pnpm add a|npm i -g a"],
])("the commands that run the script %s", (path, runningCommands, otherCommands) => {
  const scripts = { [basename(path)]: "rm x" };
  const isRootScript = basename(path) === path;
  const getScriptCode = createEvaluator({
    "package.json": JSON.stringify({ workspaces: ["packages/*"], scripts: isRootScript ? scripts : {} }),
    "packages/a/package.json": JSON.stringify({ name: "a", scripts: isRootScript ? {} : scripts }),
  });
  const splitCommands = (text) => text.split(/\s*\|/);
  const commands = splitCommands(`${runningCommands}|${otherCommands}`);
  expect(commands.filter((command) => getScriptCode(command) === "deny-rule")).toEqual(splitCommands(runningCommands));
});

test.each([
  [
    "flow sequences",
    "tasks:\n  test:\n    dependsOn: ['^db:wipe'] # first\npipelines:\n  default: [lint, test]\n  check: [lint]\n",
  ],
  [
    "block sequences",
    '\uFEFF"pipelines":\r\n  check:\r\n  - lint\r\n  default:\r\n  - test\r\ntasks:\r\n  test:\r\n    outputs: []\r\n    dependsOn:\r\n      - db:wipe\r\n',
  ],
  [
    "an alias",
    "names: &names [db:wipe]\ntasks:\n  test:\n    dependsOn: *names\npipelines:\n  default: *names\n  check: [lint]\n",
  ],
])("pnpm runs the tasks of a pipeline and their dependencies, written with %s", (_, yaml) => {
  const getWorkspaceCode = createEvaluator({
    "pnpm-workspace.yaml": `${yaml}packages:\n  - apps/*\n`,
    "package.json": JSON.stringify({ scripts: { lint: "rm x" } }),
    "apps/web/package.json": JSON.stringify({ scripts: { lint: "ls", test: "ls", "db:wipe": "rm x" } }),
  });
  const deniedCommands = [
    "pipeline",
    "pipeline default",
    "pipeline --base main",
    'pipeline "$name"',
    "-r test",
    "-w pipeline check",
  ];
  const otherCommands = ["pipeline check", "pipeline --dry-run", "pipeline --filter api", "-r lint"];
  const isDenied = (command) => getWorkspaceCode(`pnpm ${command}`) === "deny-rule";
  expect([...deniedCommands, ...otherCommands].filter(isDenied)).toEqual(deniedCommands);
});

test("pnpm pipeline installs first", () => expect(getCode("pnpm pipeline")).toBe("deny-rule"));
