import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const PUSH = "git push --force origin main";
const toManifest = (name, scripts, fields) => JSON.stringify({ name, scripts, ...fields });
const ROOT_SCRIPTS = {
  build: "rm -rf dist && tsc",
  ship: PUSH,
  release: "npm run build && pnpm ship",
  predocs: PUSH,
  docs: "typedoc",
  test: "vitest",
  posttest: `sh -c '${PUSH}'`,
  push: "git push",
  loop: "npm run loop",
  "deploy:prod": PUSH,
  postversion: PUSH,
  show: "cat .env",
  dev: 'eval "$(fnm env)" && dotenv -e .env -- node dist/a.js',
  wipe: "rm -rf ~",
};
const packages = {
  "packages/web/package.json": toManifest("@shop/web", { lint: "eslint .", upload: PUSH }),
  "packages/api/package.json": toManifest("api", { lint: PUSH, upload: "tsc" }),
  "packages/web/src/a.ts": "",
  ".env": "A=1",
};
const projects = {
  "package.json": createTestProject({
    contents: {
      ...packages,
      "package.json": `\uFEFF${toManifest("shop", ROOT_SCRIPTS, { workspaces: ["packages/*"] })}`,
    },
  }),
  "pnpm-workspace.yaml": createTestProject({
    contents: {
      ...packages,
      "package.json": toManifest("shop", ROOT_SCRIPTS),
      "pnpm-workspace.yaml": "packages:\r\n  # all\r\n  - 'packages/**'\r\ncatalog:\r\n  a: 1\r\n",
    },
  }),
};
const { evaluate } = projects["package.json"];
const SETTINGS = { allow: ["Bash"], deny: ["Bash(git push --force *)", "Read(.env)", "Edit(dist/**)"] };

test.each([
  "npm run ship",
  "npm run-script release",
  "pnpm ship",
  "pnpm run ship",
  "yarn ship",
  "yarn run ship",
  "bun ship",
  "bun run ship",
  "node --run ship",
  "npm run docs",
  "npm t",
  "pnpm test",
  "npm run push -- origin -f",
  "yarn push --force",
  "npx run-s build deploy:*",
  "pnpm run-s ship",
  "tracer npm run ship",
  "npm version patch",
  "npm run show",
  "cd src && npm run ship",
])("%s is denied for the script that it runs", (command) => {
  expect(evaluate(command, SETTINGS)).toMatchObject({ behavior: "deny", reason: { code: "deny-rule" } });
});

test.each([
  "npm run build",
  "npm run push",
  "npm run loop",
  "npm run dev",
  "npm run missing",
  "npm run docs --ignore-scripts",
  "node --run docs",
  "npm version",
  "npm install",
  "docker exec app npm run ship",
])("%s is not restricted by other scripts", (command) => {
  expect(evaluate(command, SETTINGS).behavior).toBe("allow");
});

test.each([
  ["npm run lint -w api", "deny"],
  ["npm run lint -w packages/api", "deny"],
  ["npm run lint --workspaces", "deny"],
  ["npm --prefix packages/api run lint", "deny"],
  ["pnpm -r lint", "deny"],
  ["pnpm --filter web upload", "deny"],
  ["pnpm --filter '@shop/*' run upload", "deny"],
  ["pnpm --filter web... lint", "deny"],
  ["cd packages/web/src && pnpm upload", "deny"],
  ["cd packages/web && pnpm -w ship", "deny"],
  ["yarn workspace @shop/web upload", "deny"],
  ["yarn workspaces foreach -A run lint", "deny"],
  ["bun --filter '*' lint", "deny"],
  ["turbo run lint", "deny"],
  ["turbo lint --filter=web", "allow"],
  ["npm run lint -w @shop/web", "allow"],
  ["pnpm --filter api upload", "allow"],
  ["pnpm -r ship", "allow"],
  ["cd packages/web && npm run ship", "allow"],
])("in a workspace, %s gives %s", (command, behavior) => {
  for (const project of Object.values(projects)) expect(project.evaluate(command, SETTINGS).behavior).toBe(behavior);
});

test("the reason names the script and its file", () => {
  expect(evaluate("npm run release", SETTINGS).reason.message).toContain(
    `Running \`${PUSH}\` (in the script ship of package.json) is denied`,
  );
});

test("ask rules and hard guards apply to a script, which needs no allow rule of its own", () => {
  const allow = ["Bash(npm run *)"];
  expect(evaluate("npm run push", { allow }).behavior).toBe("allow");
  expect(evaluate("npm run push", { allow, ask: ["Bash(git push *)"] }).reason.code).toBe("ask-rule");
  expect(evaluate("npm run wipe", { allow }).reason.code).toBe("critical-removal");
});

test("a script that the same call rewrites may hide a denied command", () => {
  for (const command of ["cp a.txt package.json && npm run build", "npm pkg set scripts.build=x && npm run build"]) {
    expect(evaluate(command, SETTINGS).reason.code).toBe("may-hide-denied");
    expect(evaluate(command, { allow: ["Bash"] }).behavior).toBe("allow");
  }
});

const indirectProject = createTestProject({
  contents: {
    "package.json": toManifest(
      "shop",
      { ...ROOT_SCRIPTS, self: "$npm_execpath run ship", upload: "wireit", all: "wireit", types: "wireit" },
      { wireit: { upload: { command: PUSH }, all: { dependencies: ["types", "upload"] }, types: { command: "tsc" } } },
    ),
  },
});

test.each([
  ["npm run self", "deny"],
  ["npm run upload", "deny"],
  ["npm run all", "deny"],
  ["npm run types", "allow"],
  ["npm run docs --ignore-scripts=false", "deny"],
  ["npm run docs --ignore-scripts", "allow"],
  ["concurrently 'pnpm:deploy:*'", "deny"],
  ["concurrently 'pnpm:lint:*'", "allow"],
  ["corepack yarn@4 ship", "deny"],
  ["nr ship", "deny"],
  ["nr build", "allow"],
  ["start-server-and-test ship 3000 build", "deny"],
  [`tsc-watch --onSuccess '${PUSH}'`, "deny"],
  ...["volta run", "volta run --node 26", "arch -arm64", "perf stat", "envchain aws", "timelimit 10s"].map(
    (wrapper) => [`${wrapper} ${PUSH}`, "deny"],
  ),
])("through a script runner or a wrapper, %s gets %s", (command, expected) => {
  expect(indirectProject.evaluate(command, SETTINGS).behavior).toBe(expected);
});
