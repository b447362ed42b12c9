import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { evaluateCallAsync } from "../../src/daemon/evaluate.ts";
import { proposeRules } from "../../src/daemon/rule-tools/init/propose-rules.ts";
import { SessionRegistry } from "../../src/daemon/sessions/session-registry.ts";
import { loadEngine } from "../../src/policy/decide.ts";
import { runTaskSync } from "../../src/util/scheduler.ts";
import { createBashCall, createTestEnvironment } from "../support/permd.js";

await loadEngine();

/** Returns the proposal for a project with `files`, and a function that gives a command's reason code under it. */
function proposeForProject(files, directory = ".") {
  const { home, project, write } = createTestEnvironment();
  for (const [path, content] of Object.entries(files)) write(path, content);
  const sessions = new SessionRegistry({ home, policyFiles: [], permdPaths: [] });
  onTestFinished(() => sessions.dispose());
  const proposal = runTaskSync(proposeRules(sessions.create({ cwd: join(project, directory) }).resolveState()));
  const lists = Object.entries(Object.groupBy(proposal.rules, ({ behavior }) => behavior));
  const rules = Object.fromEntries(lists.map(([behavior, items]) => [behavior, items.map(({ rule }) => rule)]));
  const snapshot = sessions.create({ cwd: project, ...rules }).getSnapshot();
  const getReasonCode = async (command) => (await evaluateCallAsync(createBashCall(command), snapshot)).reason.code;
  return { proposal, getReasonCode };
}

const MAKEFILE = `\uFEFFGO ?= go\r
include mk/*.mk\r
.PHONY: all build test\r
all: build\r
build: target/release/app ## Compile\r
\t@$(GO) build -o bin/app \\\r
\t  ./cmd/app\r
target/release/app:\r
\tcargo build --profile release\r
test lint:\r
\t$(GO) test ./... && echo "ready to deploy"\r
ci: test site\r
verify:\r
\t$(MAKE) image-prod\r
check: image-dev\r
test-integration:\r
\tdocker compose up -d\r
`;

const PROJECTS = {
  "npm scripts": {
    files: {
      "package.json": {
        devDependencies: { vitest: "1" },
        scripts: {
          test: "vitest run test/deploy.test.js",
          "build:release": "tsc",
          typeCheck: "tsc --noEmit",
          dev: "vite",
          ship: "node x.js",
          build: "tsc",
          postbuild: "gh-pages -d dist",
          ci: "npm test && npm run online",
          online: "./scripts/online",
          verify: "node scripts/publish-docs.js",
          "db:check": "prisma migrate dev",
          "lint *": "eslint",
          "test) , Bash(*": "x",
        },
      },
      "scripts/online": "#!/bin/sh\nset -e\nrsync -a dist/ web:/srv\n",
    },
    "allow-rule": ["npm test", "npm test -- -t x", "npm run build:release", "npm run typeCheck", "npx vitest run"],
    "ask-rule": ["npm run ship", "npm run build", "npm run ci", "npm run online", "npm run verify"],
    "no-rule": ["npm run dev", "npm run db:check", "npm run lint x", "npm publish", "python x.py"],
  },
  "a pnpm workspace": {
    files: {
      "package.json": { scripts: { lint: "eslint .", build: "tsc" } },
      "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
      "packages/web/package.json": { name: "web", scripts: { test: "jest", build: "wrangler deploy" } },
    },
    "allow-rule": ["pnpm lint", "pnpm --filter web test", "pnpm -r run test"],
    "ask-rule": ["pnpm --filter web build", "pnpm -r run build"],
  },
  "a Makefile and Go": {
    files: {
      "go.mod": "module x\n",
      Makefile: MAKEFILE,
      "mk/cloud.mk":
        "AWS = aws\nsite: ; $(AWS) s3 sync . s3://x\nimage-prod:\n\tdocker push x\nimage-%:\n\tdocker push $*\n",
    },
    "allow-rule": ["make", "make build", "make -j4 test", "make lint", "make lint test", "go test ./...", "gofmt -w ."],
    "ask-rule": ["make site", "make ci", "make verify", "make check", "make test site", "make -j2 site X=1"],
    "no-rule": [
      "make test-integration",
      "make test other",
      "make other test",
      "make test GO=rm",
      "make lint test -f x",
      "go run .",
    ],
  },
  "a justfile and Cargo": {
    files: {
      "Cargo.toml": "[package]\n",
      justfile: `tool := "cargo"\nalias t := test\ntest filter="a:b": fmt\n  {{tool}} test --release {{filter}}\n\n@fmt:\n  cargo fmt\ncheck: test && (crate "x")\ncrate name:\n  {{ tool }} publish\n`,
    },
    "allow-rule": ["just test", "just fmt", "cargo clippy --all-targets -- -D warnings", "cargo build --release"],
    "ask-rule": ["just check", "just crate x"],
    "no-rule": ["cargo publish", "cargo install x"],
  },
  "mise and Python in a subdirectory": {
    files: {
      "mise.toml": `[tasks]\nlint = "ruff check"\n[tasks.ci]\ndepends = ["pkg:*"]\n[tasks."pkg:send"]\nrun = ["uv publish"]\n`,
      "mise-tasks/test/unit": "#!/bin/sh\npytest\n",
      "api/uv.lock": "version = 1\n",
      "api/pyproject.toml": `[tool.ruff]\n[tool.poe.tasks]\nfmt = "ruff format"\ndocs = "mkdocs gh-deploy"\nall = ["fmt", "docs"]\n`,
    },
    "allow-rule": ["mise run lint", "mise run test:unit", "uv run pytest -q", "python -m pytest", "poe fmt"],
    "ask-rule": ["mise run ci", "mise run pkg:send", "uv run poe docs", "poe all"],
    "no-rule": ["uv publish", "uv run python x.py", "mypy ."],
  },
  "nested Makefiles, and targets with a slash or a pattern": {
    files: {
      Makefile: `test/unit:\n\tgo test\nimage/push:\n\t./x\npush-%:\n\t./x $*\ncheck:\n\t$(MAKE) -C a/b html\nverify:\n\tcd a/b && make
lint:\n\thelm lint chart\ncover:\n\topen cover.html\nbuild:\n\tgoreleaser release --snapshot\nbuild-deb:\n\tsudo cp x /usr/bin\n`,
      "a/b/Makefile": "html:\n\taws s3 sync . s3://x\n",
    },
    "allow-rule": ["make test/unit", "make lint", "make cover", "make build"],
    "ask-rule": ["make image/push", "make push-api", "make check", "make verify"],
    "no-rule": ["make build-deb"],
  },
  "just modules and expressions": {
    files: {
      justfile: `mod web\nself := quote(just_executable())\ntest *args:\n  cargo test {{if a {'x'} else {''} }} {{args}}\nlint: web::lint
build: web::build\ncheck:\n  {{self}} crate\nverify:\n  {{quote(just_executable())}} web build\ncrate:\n  cargo publish
ci:\n  #!/usr/bin/env python3\n  subprocess.run(["cargo", "publish"], cwd="x")\n`,
      "web/mod.just": "lint:\n  biome check\nbuild:\n  ./online.sh\n",
      "web/online.sh": "set -e\r\nvercel\r\n",
    },
    "allow-rule": ["just test --lib x", "just lint", "just web lint"],
    "ask-rule": ["just build", "just check", "just verify", "just ci", "just web::build", "just web build"],
    "no-rule": ["just lint crate2"],
  },
  "mise aliases and hatch scripts": {
    files: {
      "mise.toml": `[tasks]\nbuild = { run = "tsc", alias = "b" }\ncut = { run = "gh release create", alias = ["c"] }\ncheck = { depends = ["c"] }\n`,
      "pyproject.toml": `[tool.hatch.envs]\ndefault.scripts.test = "pytest {args}"\ndocs.scripts = { site = "mkdocs gh-deploy", all = ["site"] }\n`,
    },
    "allow-rule": ["mise run b", "mise run build -- -w", "hatch run test", "hatch build"],
    "ask-rule": ["mise c", "mise run check", "hatch run docs:site", "hatch run docs:all"],
  },
  "commands that a JavaScript file starts": {
    files: {
      "yarn.lock": "#",
      "package.json": {
        devDependencies: { jest: "1" },
        scripts: { build: "node site.js", test: "node test.js", check: "npm publish --dry-run" },
      },
      "site.js": 'execSync("vite build");\nspawnSync("npx", [\n  "vercel",\n], { stdio: "inherit" });',
      "test.js": 'pattern.exec(upload); execSync("jest", { cwd: "deploy" });',
    },
    "allow-rule": ["yarn test", "yarn run check", "yarn jest"],
    "ask-rule": ["yarn build", "npm run build"],
  },
  "script files": {
    files: { "scripts/deploy.sh": "", "tools/publish_docs.py": "", RELEASE: "1.0", "scripts/build.sh": "" },
    "ask-rule": [
      "./scripts/deploy.sh",
      "scripts/deploy.sh prod",
      "bash -x ./scripts/deploy.sh",
      "python3 tools/publish_docs.py",
    ],
    "no-rule": ["./scripts/build.sh", "bash RELEASE", "shfmt -w scripts/deploy.sh"],
  },
  "no valid manifest": {
    files: {
      "package.json": "{",
      "mise.toml": "[[",
      Makefile: "A = $(A)$(A)$(A)\nx: x $(A)\n\t$(A)\ninclude Makefile",
    },
    "allow-rule": ["git add -A", "git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\"", "git switch -c x", "git stash"],
    "no-rule": ["git push"],
    destructive: ["git stash clear", "git branch -D x"],
    "deny-rule": ["cat ~/.ssh/id_ed25519", "cat ~/.aws/credentials"],
  },
};

describe("the proposal of `permd init`", () => {
  test.each(Object.entries(PROJECTS))("for %s", async (_, { files, ...commandsByCode }) => {
    const { getReasonCode } = proposeForProject(files);
    for (const [code, commands] of Object.entries(commandsByCode))
      for (const command of commands) expect.soft(await getReasonCode(command), command).toBe(code);
  });

  test("has an ask rule for an allowed task that now deploys, unless its name indicates a deployment", () => {
    const { proposal } = proposeForProject({
      "package.json": { scripts: { build: "vercel", deploy: "vercel" } },
      "../home/.permd/settings.json": { permissions: { allow: ["Bash(npm run build *)", "Bash(npm run deploy *)"] } },
    });
    expect(proposal.rules.filter(({ behavior }) => behavior === "ask")).toMatchObject([
      { rule: "Bash(npm run build *)" },
    ]);
  });

  test("names the files that it cannot parse", () => {
    const { proposal } = proposeForProject({
      "package.json": '{"scripts":{},}',
      "api/mise.toml": "[[",
      "web/Makefile": `A = ${"a".repeat(1000)}\nB = ${"$(A)".repeat(100)}\ntest:\n\t${"$(B)".repeat(100)}\n`,
    });
    expect(proposal.skipped).toEqual([
      { command: "every task", source: "package.json", evidence: "it is not valid JSON" },
      { command: "every task", source: "api/mise.toml", evidence: "it is not valid TOML" },
      { command: "every task", source: "web/Makefile", evidence: "it expands to too much text" },
    ]);
  });

  test.each([
    ["Makefile", "test:\r\tgo test\rsite:\r\taws s3 sync . s3://x\r", "its lines end with CR instead of LF"],
    ["Makefile", "test:\r\tgo test\n", "its lines end with CR instead of LF"],
    ["justfile", "test:\r  cargo test\r", "its lines end with CR instead of LF"],
    ["Makefile", Buffer.from("\uFEFFtest:\n\tgo test\n", "utf16le").toString(), "it is not UTF-8 text"],
  ])("names the cause for a %s with the text %j", (source, text, evidence) => {
    const { proposal } = proposeForProject({ [source]: text });
    expect(proposal.skipped).toEqual([{ command: "every task", source, evidence }]);
    expect(proposal.rules.filter((rule) => rule.source === source)).toEqual([]);
  });

  test("includes no task from the projects in the home directory", () => {
    const { proposal } = proposeForProject({ "../home/app/package.json": { scripts: { test: "vitest" } } }, "../home");
    expect([...new Set(proposal.rules.map(({ source }) => source))]).toEqual(["git", "credentials"]);
  });

  test("names the tasks that it skips, and masks their secrets", () => {
    const { proposal } = proposeForProject({ Makefile: "x:\ntest:\n\tmysql -phunter2secret -e 'select 1'\n" });
    expect(proposal.skipped).toMatchObject([{ command: "make test", source: "Makefile" }]);
    expect(JSON.stringify(proposal)).not.toContain("hunter2");
  });
});
