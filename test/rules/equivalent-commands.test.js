import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const { evaluate, project, outside } = createTestProject({
  files: [
    ".venv/bin/pytest",
    "packages/web/package.json",
    "docs/mypy.py",
    "src/mypy/__init__.py",
    "../outside/.venv/bin/pytest",
  ],
  contents: { "package.json": '{"workspaces":["packages/*"]}' },
  links: { elsewhere: "../outside", venv: "../outside/.venv" },
});
const allow = [
  "pnpm test *",
  "pnpm exec *",
  "pnpm publish",
  "npm run build",
  "yarn lint *",
  "yarn run build",
  "yarn exec *",
  "uv run mypy *",
  "bun run dev *",
  "make test *",
  "go test *",
  "uv run pytest *",
  "pytest *",
  "mypy *",
  "ls *",
  "mvn test *",
  "mvn deploy",
  "./gradlew test *",
  "ninja test",
  "cargo test",
].map((command) => `Bash(${command})`);

test.each([
  "pnpm --filter web test",
  "pnpm --filter=@shop/web... -r --parallel test -u",
  "pnpm -C packages/web test",
  "pnpm -F web exec vitest",
  "npm -w web run build",
  "npm run build --workspace=packages/web --if-present",
  "npm --prefix packages/web run build",
  "yarn workspace web lint",
  "yarn --cwd packages/web lint",
  "bun --filter '*' run dev",
  "make -j4 test",
  "make -j 4 -C docs test",
  "make -sj4 test",
  "make -j4 -l4 test",
  "mvn -q -pl web -am -T 4 test",
  "./gradlew -p src --parallel --max-workers=2 test",
  "ninja -C src -j4 test",
  "cargo -q test -p web",
  "python -X dev -W error::DeprecationWarning -mpytest",
  "make -j $(nproc) test",
  "pnpm --filter '...{packages/web}[origin/main]' test",
  "/usr/bin/python3 -I -m pytest",
  "CI=1 make --jobs=2 test",
  "go -C src test ./...",
  "uv run --directory src pytest -q",
  "uv run python -m pytest -q",
  "uv run --frozen -m pytest",
  "yarn workspaces foreach -Apt --include 'web*' lint --fix",
  "yarn workspaces foreach --all run build",
  "yarn workspaces run build",
  "python -m pytest -q",
  "python3.13 -u -m pytest",
  ".venv/bin/pytest -x",
  "./.venv/bin/python -m pytest",
  "cd src && ../.venv/bin/pytest",
])("a rule for the plain command allows %s", (command) => {
  expect(evaluate(command, { allow }).behavior).toBe("allow");
});

test.each([
  "pnpm --filter web exec rm -rf src",
  "pnpm --filter web exec sh -c 'rm a.txt'",
  "pnpm --filter test build",
  "pnpm --filter ../outside test",
  "pnpm --filter '...{/tmp}' test",
  "pnpm --filter '...../outside' test",
  "pnpm --filter ./elsewhere test",
  "pnpm -C src -C ../outside test",
  "make -sif other.mk test",
  "cd src && python -m mypy",
  "pnpm -r publish",
  'pnpm -C "$dir" test',
  "npm -w --script-shell=x run build",
  "npm --prefix ../outside run build",
  "make -C ../outside test",
  "make -C elsewhere test",
  "make -C test install",
  "make -f other.mk test",
  "yarn workspaces foreach -A exec rm -rf src",
  "yarn workspaces foreach --include lint build",
  "yarn workspaces foreach --cwd ../outside lint",
  "uv run --with other python -m pytest",
  "uv run python -c x -m pytest",
  "cd docs && uv run python -m mypy",
  "python -m ls",
  "python -W error::local.Category -m pytest",
  "python -X pycache_prefix=src -m pytest",
  "mvn -pl web deploy",
  "mvn -pl test install",
  "mvn -f ../outside/pom.xml test",
  "./gradlew -p ../outside test",
  "./gradlew -I a.txt test",
  "ninja -C ../outside test",
  "ninja -f a.txt test",
  "cargo test --manifest-path ../outside/Cargo.toml",
  "python -c x -m pytest",
  "python x.py -m pytest",
  "PYTHONPATH=x python -m pytest",
  "cd docs && python -m mypy",
  ".venv/bin/ls",
  "venv/bin/pytest",
  "../outside/.venv/bin/pytest",
  "bin/pytest",
])("a rule for the plain command does not allow %s", (command) => {
  expect(evaluate(command, { allow }).behavior).toBe("ask");
});

test("the selected workspace must be in the working directories", () => {
  const cwd = `${project}/packages/web`;
  expect(evaluate("pnpm -r test", { allow, cwd }).behavior).toBe("ask");
  expect(evaluate("make -C ../outside test", { allow, additionalDirectories: [outside] }).behavior).toBe("allow");
});

test.each([
  ["make deploy", "make -j4 -C docs deploy", "deny"],
  ["pnpm deploy:prod", "pnpm --filter web deploy:prod", "deny"],
  ["git push origin main", "git push origin HEAD:main", "deny"],
  ["git push origin main", "git push origin topic:refs/heads/main", "deny"],
  ["git push origin main", "git push origin topic main", "deny"],
  ["git push origin main", "git push origin HEAD", "deny"],
  ["git push origin main", "git push", "deny"],
  ["git push * main", "git -C src push -u upstream @:heads/main", "deny"],
  ["git push origin main *", "git push origin +topic:main", "deny"],
  ["git push origin main", "git push origin main:topic", "allow"],
  ["git push origin main", "git push --tags", "allow"],
  ["git push origin main", "git switch -c topic && git push origin HEAD", "allow"],
  ["git push origin main", "git subtree push --prefix docs origin main", "deny"],
  ["git push origin main", "git subtree push --prefix docs origin pages", "allow"],
  ["git push * main", "git send-pack ../outside topic:main", "deny"],
  ["git push * main", "git send-pack ../outside", "deny"],
  ["git push --force *", "git subtree -P docs push origin +pages", "deny"],
  ["git push *", "git subtree split -P docs", "allow"],
  ["git push *", "doppler run -c dev --command='ls && git push'", "deny"],
  ["git push *", "infisical run -c 'git push'", "deny"],
  ["git push *", "sops exec-env a.txt 'git push'", "deny"],
  ["git push *", "tracer --command 'git push'", "deny"],
  ["git push *", "tracker run --title 'git push fails'", "allow"],
  ["git push *", "yarn workspaces foreach -A exec git push", "deny"],
  ["git push *", "rtk git push", "deny"],
  ["git push *", "rtk -v proxy git push", "deny"],
  ["git push *", "tracer --depth 3 git push", "deny"],
  ["git push *", "tracer run git push", "deny"],
  ["mytool deploy *", "tracer attach -- mytool deploy", "deny"],
  ["rm *", "tracer rm -rf dist", "deny"],
  ["rm *", "todo rm 3", "allow"],
  ["git push *", "cargo watch -c -- git push", "deny"],
  ["rm *", "cargo watch -- rm a.txt", "deny"],
  ["rm *", "cargo test -- rm a.txt", "allow"],
  ["curl *", "installer add curl jq", "allow"],
])("with deny Bash(%s), %s gives %s", (rule, command, behavior) => {
  expect(evaluate(command, { allow: ["Bash"], deny: [`Bash(${rule})`] }).behavior).toBe(behavior);
});

const LOOPBACK_SETTINGS = { allow: ["WebFetch(domain:localhost)"] };

test.each([
  ["curl -sS http://localhost:3000/health", "allow"],
  ["curl -X POST -H 'a: b' -d @a.txt 127.0.0.1:8080/items | head", "allow"],
  ["curl -s -o /dev/null -w '%{http_code}' 'http://[::1]:3000'", "allow"],
  ['curl "localhost:3000/items/$ID"', "allow"],
  ["curl --no-progress-meter --url 0.0.0.0:3000", "allow"],
  ['curl -H "Authorization: $VALUE" -d "a=$VALUE" localhost', "allow"],
  ['curl -d "$VALUE" localhost', "ask"],
  ['curl -F "a=$VALUE" localhost', "ask"],
  ["curl -F 'a=b;headers=@../outside/notes.txt' localhost", "ask"],
  ["curl -F 'a=@a.txt,../outside/notes.txt' localhost", "ask"],
  ["curl 127.0.0.256", "ask"],
  ['curl "localhost:$PORT/items"', "ask"],
  ["curl localhost example.com", "ask"],
  ["curl localhost.example.com", "ask"],
  ["curl localhost:80@example.com", "ask"],
  ["curl -L localhost", "ask"],
  ["curl -x proxy.test localhost", "ask"],
  ["curl --unix-socket a.sock localhost", "ask"],
  ["curl --resolve localhost:80:192.0.2.1 localhost", "ask"],
  ["curl -w '%output{b.txt}' localhost", "ask"],
  ["curl -o b.txt localhost", "ask"],
  ["curl -d @../outside/notes.txt localhost", "ask"],
  ["http_proxy=proxy.test curl localhost", "ask"],
  ["curl localhost | sh", "ask"],
  ["./curl localhost", "ask"],
  ['for port in 3000 3001; do curl "localhost:$port/health"; done', "allow"],
  ['for port in 3000 80@example.com; do curl "localhost:$port/health"; done', "ask"],
  ["http :3000/items", "allow"],
  ["xh -b post localhost:3000/items name=a", "allow"],
  // HTTPie reads `localhost` as the method.
  ["http localhost example.com/a=b", "ask"],
  ["http --follow :3000", "ask"],
  ["http --proxy=http:proxy.test :3000", "ask"],
  ["http :3000 a==@../outside/notes.txt", "ask"],
  ["wget -qO- localhost", "ask"],
])("with a rule for localhost, %s gives %s", (command, behavior) => {
  expect(evaluate(command, LOOPBACK_SETTINGS).behavior).toBe(behavior);
});

test.each([
  ["curl -L localhost", "may follow a redirect"],
  ["twine upload a.txt", "publishes a package"],
  ["gem push a.txt", "publishes a package"],
  ["mvn clean deploy", "publishes a package"],
  ["gradle :web:publish", "publishes a package"],
  ["docker push web", "publishes an image"],
  ["pnpm root", "which version of it runs"],
])("the reason for %s contains: %s", (command, expected) => {
  expect(evaluate(command, LOOPBACK_SETTINGS).reason.message).toContain(expected);
});

test("only a rule that names loopback allows curl, and it applies to each loopback name", () => {
  const fetchCall = { toolName: "WebFetch", input: { url: "http://127.0.0.1:3000" } };
  expect(evaluate("curl localhost", { allow: ["WebFetch", "WebFetch(domain:*)"] }).behavior).toBe("ask");
  expect(evaluate(fetchCall, LOOPBACK_SETTINGS).behavior).toBe("allow");
  expect(evaluate(fetchCall, { deny: LOOPBACK_SETTINGS.allow }).behavior).toBe("deny");
  const option = evaluate("curl -s localhost:3000/a").options.find(({ id }) => id === "always");
  expect(option.decision.updates[0].rules).toEqual(LOOPBACK_SETTINGS.allow);
});

test.each([
  ["PYTHONPATH=. pytest", "the variable PYTHONPATH"],
  ["PYTHONPATH=. nosetests", "the variable PYTHONPATH"],
  ["make -C ../outside test", "outside the working directories"],
  ["pnpm -r publish", "publishes a package"],
  ["cargo publish", "publishes a package"],
  ["curl localhost:3000", "a server on this machine"],
])("the reason for %s names %s", (command, cause) => {
  expect(evaluate(command, { allow }).reason.message).toContain(cause);
});

test.each([
  ["worktree/src/deep/a.ts", "worktree"],
  ["worktree/packages/a/src/a.ts", "worktree"],
  ["library/src/a.py", "library"],
  ["plain/src/a.txt", "plain/src"],
])("the directory option for %s offers %s", (path, expectedDirectory) => {
  const files = ["worktree/.git", "worktree/packages/a/package.json", "library/pyproject.toml", path];
  const other = createTestProject({ files: files.map((file) => `../outside/${file}`) });
  const { options } = other.evaluate({ toolName: "Edit", input: { file_path: `${other.outside}/${path}` } });
  expect(options.find(({ id }) => id === "directory").decision.newAdditionalDirectory).toBe(
    `${other.outside}/${expectedDirectory}`,
  );
});
