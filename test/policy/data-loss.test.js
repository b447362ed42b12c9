// Consent to destructive calls, and the classification of what they would lose. The commands are only analyzed.
import { isEligibleForClassifier } from "../../src/daemon/classifier/verdicts.ts";
import { createScriptRunner } from "../checkpoints/support.js";
import { createTestProject } from "../support/engine.js";
import { join } from "node:path";
import { describe, expect, test } from "vitest";

const BYPASS = { mode: "bypassPermissions" };
const { evaluate, project, outside, createSnapshot } = createTestProject({
  files:
    `.env .env.example data/shop.sqlite dist/app.js logs/a.log app/a.ts app/local.db app/cache.tmp lib/a.ts lib/a.log
    vendor/nested/.git/objects/ vendor/nested/.git/refs/ ../outside/.git/objects/ ../outside/.git/refs/`.split(/\s+/),
  links: { "src/external": "../../outside" },
  contents: {
    ".gitignore": ".env\n/data\ndist\nlogs\n*.db\n*.log\n*.tmp\n",
    "vendor/nested/.git/HEAD": "ref: refs/heads/main\n",
    "../outside/.git/HEAD": "ref: refs/heads/main\n",
    "package.json": JSON.stringify({
      scripts: { ship: "git push -f", "db:reset": "dropdb shop", clean: "rm -rf dist" },
    }),
  },
});

const summarizeVerdict = ({ behavior, reason }) => `${behavior} ${reason.code}`;
const getOfferedRules = ({ options }) => options.find(({ id }) => id === "session")?.decision.updates[0].rules;

describe("the class of a loss", () => {
  test.each([
    "git reset --hard",
    "git -C src clean -fd",
    "git -C vendor/nested reset --hard",
    "git clean -fdx lib",
    "rm -rf lib",
    "rm lib/*",
    "ls src | xargs -I{} rm src/{}",
    "echo x > a.txt",
    "echo x > data/shop.sqlite",
    'rm "lib/$name.ts"',
    "pnpm rimraf lib",
    "cp -r lib copy && rm -rf copy",
    `python -c "shutil.rmtree('lib')"`,
    `python -c "os.system('git reset --hard')"`,
  ])("%s is allowed in bypass only after a checkpoint", (command) => {
    expect(evaluate(command, BYPASS)).toMatchObject({
      behavior: "allow",
      dataLoss: { class: "recoverable", directories: [project], requiresCheckpoint: true },
    });
    const verdict = evaluate(command, { ...BYPASS, checkpointFailure: "the disk is full" });
    expect(verdict).toMatchObject({ behavior: "ask", dataLoss: { class: "irreversible", directories: [] } });
    expect(verdict.reason.message).toContain("the disk is full");
  });

  test.each([
    ["rm -rf data", "data/shop.sqlite (ignored by git)"],
    ["rm -rf app", "app/local.db (ignored by git)"],
    ["git clean -fdx app", "app/local.db (ignored by git)"],
    ["rm -rf .git", "the repository data in .git"],
    ["rm -rf vendor", "the repository data in vendor/nested/.git"],
    ["git -C ../outside reset --hard", "uncommitted changes in another repository"],
    ["cd ../outside && git stash clear", "stashed changes in another repository"],
    ["rm .env", "the secret file .env"],
    ["cp .env.example .env", "the content of the secret file .env"],
    ["echo A=1 > .env", "the content of the secret file .env"],
    ["rm ../outside/notes.txt", "notes.txt (outside every checkpoint)"],
    ['rm -rf ~/work/"$name"', "(outside every checkpoint)"],
    ["cp a.txt ../outside/notes.txt", "notes.txt (outside every checkpoint)"],
    [": > ../outside/notes.txt", "notes.txt (outside every checkpoint)"],
    ['rm -rf -- "$directory"', "files whose paths are not known"],
    ['t=$(mktemp -d); rm -rf -- "$t" "$directory"', "files whose paths are not known"],
    ['t=$(mktemp -d); rm -rf -- "$t/../.."', "outside every checkpoint"],
    ['rm -rf "app/$name"', "files whose paths are not known"],
    ['cd "$directory" && git reset --hard', "in a directory that is not known"],
    ['cd "$(mktemp -d)" && cd .. && rm -rf src', "(outside every checkpoint)"],
    ['cd "$(mktemp -d)" || cd "$directory"; rm -rf src', "in a directory that is not known"],
    ['cd "$(mktemp -d)" && cd - && rm -rf data', "ignored by git"],
    ['cd "$TMPDIR" && rm -rf src', "in a directory that is not known"],
    ['cd "$(mktemp -d)" && git --work-tree=/srv reset --hard', "in a directory that is not known"],
    ["rm .gitignore; git clean -fd app", "app/local.db (ignored by git)"],
    ["pnpm rimraf ~/work", "work (outside every checkpoint)"],
    [`python -c "shutil.rmtree('data')"`, "data/shop.sqlite (ignored by git)"],
    ["cat a.txt > /dev/sda", "the data on the device /dev/sda"],
    ["ssh host rm -rf /srv/app", "/srv/app (on another host or in a container)"],
    ["npm run ship", "commits on the remote"],
  ])("%s asks in bypass and under a whole-tool rule", (command, description) => {
    for (const settings of [BYPASS, { allow: ["Bash"] }]) {
      const { behavior, reason, dataLoss } = evaluate(command, settings);
      expect([behavior, dataLoss.class]).toEqual(["ask", "irreversible"]);
      expect(dataLoss.description).toContain(description);
      expect(reason.message).toContain(description);
    }
  });

  test.each([
    "rm -rf dist logs lib/a.log",
    "npm run clean",
    "echo A=1 >> .env",
    "cp .env.example .env.test",
    "mv a.txt c",
    "echo x > ../outside/new.txt",
    't=$(mktemp -d); rm -rf "$t"',
    `t=$(mktemp -d); trap 'rm -rf "$t"' EXIT; f="$t/a"; node -e 1; rm "$f"`,
    'rm -rf "$TMPDIR/build" "${TMPDIR:-/tmp}/build"',
    'cd "$(mktemp -d)" && git init a && cd a && git reset --hard && rm -rf src',
    `cd "$(mktemp -d)" && python -c 'shutil.rmtree("a")'`,
    'rm -rf "dist/$name" "$package/node_modules"',
  ])("%s loses nothing", (command) => expect(evaluate(command, BYPASS).dataLoss).toBeUndefined());

  test("git clean names the directory that its checkpoint must contain completely", () => {
    expect(evaluate("git clean -fd lib", BYPASS).dataLoss.paths).toEqual([join(project, "lib")]);
  });

  test("git clean is irreversible after a reset of the pattern that protects a file", () => {
    const repository = createTestProject({ files: ["app/local.db"], contents: { ".gitignore": "" } });
    const runScript = createScriptRunner(repository.project, repository.home);
    const getLossClass = (command) => repository.evaluate(command, BYPASS).dataLoss.class;
    runScript("git add .gitignore; echo '*.db' > .gitignore");
    expect(getLossClass("git clean -fd")).toBe("recoverable");
    expect(getLossClass("git reset --hard && git clean -fd")).toBe("irreversible");
    runScript("git add .gitignore; git commit -qm ignore");
    expect(getLossClass("git reset --hard && git clean -fd")).toBe("recoverable");
  });

  test("an additional directory has its own checkpoint", () => {
    const { dataLoss } = evaluate("rm ../outside/notes.txt", { ...BYPASS, additionalDirectories: [outside] });
    expect(dataLoss).toMatchObject({
      class: "recoverable",
      directories: [outside],
      paths: [join(outside, "notes.txt")],
    });
  });

  test("nothing is recoverable if the project is the home directory", () => {
    expect(evaluate("rm a.txt", { ...BYPASS, home: project })).toMatchObject({
      behavior: "ask",
      dataLoss: { class: "irreversible", directories: [] },
    });
  });

  test("classifies the losses of file tools", () => {
    const evaluateTool = (toolName, path) =>
      evaluate({ toolName, input: { file_path: path } }, { mode: "acceptEdits" });
    expect(summarizeVerdict(evaluateTool("Write", ".env"))).toBe("ask destructive");
    expect(summarizeVerdict(evaluateTool("Delete", "data"))).toBe("ask destructive");
    expect(evaluateTool("Delete", "a.txt")).toMatchObject({ behavior: "allow", dataLoss: { directories: [project] } });
    expect(evaluateTool("Write", "a.txt").dataLoss).toBeUndefined();
  });
});

describe("consent", () => {
  test.each([
    [["git push --force *"], "git push --force origin main"],
    [["git push origin main *", "git push * --force"], "git push origin main --force"],
    [["rm *"], "rm -rf ../outside"],
    [["aws ec2 terminate-*"], "aws ec2 terminate-instances"],
    [["npx prisma migrate reset *"], "npx prisma migrate reset --force"],
    [["psql -c DROP *"], "psql -c 'DROP TABLE a'"],
    [["npm run db:reset *"], "npm run db:reset"],
    [["npm run ship"], "npm run ship"],
    [["rm -rf src/*"], "rm -rf src/a src/b"],
    [["rm -rf src/*"], "rm -rf src/external"],
    [["cp *"], "cp a.txt ../outside/notes.txt"],
    [["python scripts/*"], "python scripts/a.py --count 1"],
  ])("%j covers %s", (rules, command) => {
    const verdict = evaluate(command, { allow: rules.map((rule) => `Bash(${rule})`), checkpointFailure: "it failed" });
    expect(summarizeVerdict(verdict)).toBe("allow allow-rule");
  });

  test.each([
    ["git push *", "git push --force origin main"],
    ["git push --force-with-lease *", "git push --force-with-lease --force"],
    ["git push --force *", "git push --force --delete origin main"],
    ["git checkout *", "git checkout a.txt"],
    ["find *", "find src -delete"],
    ["uv run *", "uv run alembic downgrade base"],
    ["npm run *", "npm run ship"],
    ["psql -c SELECT *", "psql -c 'SELECT 1; DROP TABLE a'"],
    ["psql", "echo 'DROP TABLE a' | psql"],
    ["docker run --rm *", "docker run --rm -v data:/data alpine rm -rf /data/shop"],
    ["rm -rf src/*", "rm -rf src/a docs"],
    ["rm -rf src/*", "rm -rf src/../docs"],
  ])("Bash(%s) does not cover %s, and the offered rule has no wildcard", (rule, command) => {
    const allow = [`Bash(${rule})`];
    const verdict = evaluate(command, { allow, mode: "acceptEdits" });
    expect(summarizeVerdict(verdict)).toBe("ask destructive");
    const offeredRules = getOfferedRules(verdict);
    expect(offeredRules.join()).not.toContain("*");
    expect(evaluate(command, { allow: [...allow, ...offeredRules], mode: "acceptEdits" }).behavior).toBe("allow");
  });

  test.each([
    ["cat ../outside/*", "cat ../outside/notes.txt /etc/hosts"],
    ["./scripts/*", "./scripts/../../outside/tool"],
    ["cat src/*", "cat src/external/notes.txt"],
    ["rm -rf src/*", "rm -rf src/external/"],
    ["rm -rf src/*", "rm -rf src/external/notes.txt"],
    ["tee src/*", "tee src/external/new.txt"],
    ["acme ./src/*", "acme ./src/a /etc"],
  ])("the wildcard in Bash(%s) does not extend to %s", (rule, command) => {
    expect(evaluate(command, { allow: [`Bash(${rule})`] }).behavior).toBe("ask");
  });

  test.each([
    ["git reset --hard", true],
    ["git push --force", false],
    ["git reset --hard && cat .env", false],
  ])("%s is eligible for the classifier: %s", (command, isEligible) => {
    expect(isEligibleForClassifier(createSnapshot({ mode: "auto" }), evaluate(command, { mode: "auto" }))).toBe(
      isEligible,
    );
  });

  test("a host's sandbox approves only a recoverable loss", () => {
    expect(evaluate("rm a.txt", { sandbox: "permissive" }).dataLoss.requiresCheckpoint).toBe(true);
    expect(summarizeVerdict(evaluate("rm a.txt", { sandbox: "permissive" }))).toBe("allow sandbox");
    expect(summarizeVerdict(evaluate("dropdb shop", { sandbox: "permissive" }))).toBe("ask destructive");
  });
});

describe("replacing the content of a user's file outside the project", () => {
  const createWriteCall = (path) => ({ toolName: "Write", input: { file_path: path, content: "x" } });

  test.each([
    ["sed -i d", "ask"],
    ["sed -i '2,$d'", "ask"],
    ["sed -i '/keep/!d'", "ask"],
    ["sed -i 's/.*/x/'", "ask"],
    ["sed -i 3q", "ask"],
    ["sed -n -i /a/p", "ask"],
    ["gawk -i inplace '{print $1}'", "ask"],
    ["sort a.txt -o", "ask"],
    ["curl https://a.test -o", "ask"],
    ["sed -i.bak d", "allow"],
    ["sed -i 's/^port=.*/port=1/'", "allow"],
    ["sed -i -e '/^$/d' -e '3,5d' -e '$a end'", "allow"],
    ["sed -i '/old/{s/.*/new/;}; s/.*/# &/'", "allow"],
    ["time --append -o ../outside/notes.txt ls", "allow"],
    ["touch", "allow"],
  ])("in bypass, %s gives %s", (command, expected) => {
    expect(evaluate(`${command} ../outside/notes.txt`, BYPASS).behavior).toBe(expected);
  });

  test("the Write tool asks in bypass, unless a rule names the directory or the file is the agent's", () => {
    const path = `${outside}/notes.txt`;
    expect(summarizeVerdict(evaluate(createWriteCall(path), BYPASS))).toBe("ask destructive");
    for (const settings of [{ allow: [`Edit(/${outside}/**)`] }, { planFile: path }, { internalPaths: [outside] }])
      expect(evaluate(createWriteCall(path), { ...BYPASS, ...settings }).behavior).toBe("allow");
    const editCall = { toolName: "Edit", input: { file_path: path } };
    for (const call of [createWriteCall(`${outside}/new.txt`), createWriteCall(`${project}/a.txt`), editCall])
      expect(evaluate(call, BYPASS)).toSatisfy(({ behavior, dataLoss }) => behavior === "allow" && !dataLoss);
  });
});

test.each([
  ["git reset --hard", true],
  ["git -C src checkout -f main", true],
  ["git checkout .", true],
  ["git restore app", true],
  ["git restore src", false],
  ["git checkout main -- src", false],
  ["git branch -D topic", false],
])("%s replaces a changed file that the checkpoint omits: %s", (command, expected) => {
  const path = `${project}/app/a.ts`;
  expect(evaluate(command, { ...BYPASS, omittedChangedFiles: [path] }).dataLoss.paths.includes(path)).toBe(expected);
});
