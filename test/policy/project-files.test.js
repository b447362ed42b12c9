// Verdicts that depend on the content of project files.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const getBehavior = (command, layout, settings) => createTestProject(layout).evaluate(command, settings).behavior;

describe("a command configured by a project file", () => {
  test.each([
    ["npm view react", ".npmrc", "registry=https://a.test", "save-exact=true"],
    ["cd src && pnpm --version", "package.json", '{"packageManager": "pnpm@9.0.0"}', "{}"],
    ["git ls-remote origin", ".git/config", "[core]\nsshCommand = ./x", "[core]\nbare = false"],
    [
      "git remote -v",
      ".git/config",
      '[remote "o"]\nurl = https://a:b12345@a.test/r',
      '[remote "o"]\nurl = https://a@a.test/r',
    ],
    ["git config --list", "../home/.gitconfig", "[github]\ntoken = abc", "[user]\nname = A\nsigningkey = B"],
    ["git config http.extraHeader", ".git/config", "[http]\nextraheader = x", "[github]\ntoken = abc"],
    ["git diff", ".git/config", "[core]\nworktree = ../../outside", "[core]\nworktree = .."],
  ])("%s, with %s", (command, file, harmful, harmless) => {
    expect(getBehavior(command, { contents: { [file]: harmful } })).toBe("ask");
    expect(getBehavior(command, { contents: { [file]: harmless } })).toBe("allow");
  });

  test.each(["[credential]\nhelper = !./x", "[core]\naskPass = ./x"])(
    "git log -p in a partial clone asks if config.worktree has %j",
    (text) => {
      const config = '[extensions]\nworktreeConfig = true\n[remote "o"]\npromisor = true';
      const createLayout = (worktreeConfig) => ({
        contents: { ".git/config": config, ".git/config.worktree": worktreeConfig },
      });
      expect(getBehavior("git log -p", createLayout(text))).toBe("ask");
      expect(getBehavior("git log -p", createLayout("[user]\nname = A"))).toBe("allow");
    },
  );

  test("asks when the same call writes", () => {
    expect(getBehavior("cargo --version | cp a.txt rust-toolchain", {}, { mode: "acceptEdits" })).toBe("ask");
  });
});

describe("ignore files", () => {
  test("can unignore a hidden secret file for a search", () => {
    expect(getBehavior("rg text", { files: [".env"], contents: { ".gitignore": "!.env\n" } })).toBe("ask");
    expect(getBehavior("rg text", { files: [".env"], contents: { ".ignore": "!.env\n" } })).toBe("ask");
    expect(getBehavior("rg text", { files: [".env"], contents: { ".gitignore": "!.env.example\n" } })).toBe("allow");
  });

  test("are overridden by a glob for matching files, but not for ignored directories", () => {
    expect(getBehavior("rg text -g '*.pem'", { files: ["a.pem"], contents: { ".gitignore": "*.pem\n" } })).toBe("ask");
    expect(getBehavior("rg text -g '*.pem'", { files: ["out/a.pem"], contents: { ".gitignore": "out\n" } })).toBe(
      "allow",
    );
  });

  test("do not exclude tracked files from git commands", () => {
    const { evaluate, project, home } = createTestProject({
      files: ["conf/.env"],
      contents: { ".gitignore": "conf/\n" },
    });
    const runGit = (...args) =>
      execFileSync("git", args, { cwd: project, env: { PATH: process.env.PATH, HOME: home } });
    runGit("add", "a.txt");
    expect(evaluate("git grep text; git ls-files | xargs cat").behavior).toBe("allow");
    runGit("add", "--force", "conf/.env");
    expect(evaluate("git grep text").behavior).toBe("ask");
    expect(evaluate("git ls-files | xargs cat").behavior).toBe("ask");
  });
});

test("git diff treats two operands as revisions and paths only inside a repository", () => {
  const { evaluate, outside } = createTestProject({ files: [".env"] });
  expect(evaluate("git diff main .").behavior).toBe("allow");
  expect(evaluate("git diff a .", { cwd: outside }).behavior).toBe("ask");
});

test("a rule with a file name prefix covers sibling files, but not path traversal", () => {
  const { evaluate } = createTestProject();
  const allow = evaluate("python3 tests/test_a.py").options[1].decision.updates[0].rules;
  expect(allow).toEqual(["Bash(python3 tests/test_*)"]);
  expect(evaluate("python3 tests/test_b.py -v", { allow }).behavior).toBe("allow");
  expect(evaluate("python3 tests/test_b/../../a.py", { allow }).behavior).toBe("ask");
});

test.each([["2"], ["4"]])(
  "git status checks the config of a nested repository in an index of version %s",
  (version) => {
    const { evaluate, project, home } = createTestProject({ files: ["vendor/lib/x"] });
    const runGit = (...args) =>
      execFileSync("git", args, { cwd: project, env: { PATH: process.env.PATH, HOME: home } });
    runGit("init", "--quiet", "vendor/lib");
    runGit("add", "a.txt", "src");
    runGit("update-index", "--index-version", version, "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor/lib`);
    expect(evaluate("git status").behavior).toBe("allow");
    runGit("-C", "vendor/lib", "config", "core.fsmonitor", "./x");
    expect(evaluate("git status").behavior).toBe("ask");
  },
);

describe("an invalid repository that git skips does not mask the enclosing repository", () => {
  const head = { "src/.git/HEAD": "ref: refs/heads/main\n" };
  const directories = ["src/.git/objects/", "src/.git/refs/"];
  test.each([
    ["a valid repository", "allow", { files: directories, contents: head }],
    [
      "a valid repository whose HEAD is a symlink",
      "allow",
      { files: directories, links: { "src/.git/HEAD": "refs/heads/main" } },
    ],
    ["a HEAD with invalid content", "ask", { files: directories, contents: { "src/.git/HEAD": "text\n" } }],
    [
      "a HEAD that is a symlink outside refs/",
      "ask",
      { files: directories, links: { "src/.git/HEAD": "../../.git/HEAD" } },
    ],
    [
      "objects as a dangling symlink",
      "ask",
      { files: ["src/.git/refs/"], contents: head, links: { "src/.git/objects": "x" } },
    ],
    ["refs that are a file", "ask", { files: ["src/.git/objects/", "src/.git/refs"], contents: head }],
    ["an empty commondir", "ask", { files: directories, contents: { ...head, "src/.git/commondir": "../../docs\n" } }],
    ["a directory that only resembles a bare repository", "ask", { files: ["src/HEAD", "src/objects/", "src/refs/"] }],
  ])("%s", (_, expected, { contents, ...tree }) => {
    const config = { ".git/config": "[core]\nfsmonitor = ./x\n" };
    const { evaluate, project, home } = createTestProject({ ...tree, contents: { ...config, ...contents } });
    const options = { cwd: join(project, "src"), env: { PATH: process.env.PATH, HOME: home }, encoding: "utf8" };
    const actualGitDirectory = execFileSync("git", ["rev-parse", "--absolute-git-dir"], options).trim();
    expect(actualGitDirectory).toBe(join(project, expected === "ask" ? ".git" : "src/.git"));
    expect(evaluate("cd src && git status").behavior).toBe(expected);
    const rules = { allow: ["Bash(git *)"], deny: ["Read(/docs/guide.md)"] };
    for (const command of ["git show HEAD:docs/guide.md", 'cat "$(git rev-parse --show-toplevel)/docs/guide.md"'])
      expect(evaluate(`cd src && ${command}`, rules).behavior, command).toBe(expected === "ask" ? "deny" : "allow");
  });
});

describe("a restriction that names a symlink", () => {
  const files = ["store/prod/db.yml", "store/dev.cfg", "store/open.txt", "dot/aws/config"];
  const symlinks = {
    secrets: "store/prod",
    ".env": "store/dev.cfg",
    "../home/.aws": "../project/dot/aws",
    "conf/keys": "../store/prod",
    "node_modules/own": "../src",
    blank: "/dev/null",
  };
  const getBehaviorWithDenyRule = (command, rule) =>
    getBehavior(command, { files, links: symlinks }, { deny: [rule], mode: "bypassPermissions" });

  test.each([
    ["Read(./secrets/**)", "cat store/prod/db.yml"],
    ["Read(/secrets/db.yml)", "grep -r x store"],
    ["Read(**/SECRETS/**)", "cat conf/keys/db.yml"],
    ["Read(conf/keys/*.yml)", "cat store/prod/db.yml"],
    ["Edit(./secrets/**)", "echo x > store/prod/new.yml"],
    ["Read(conf/k*)", "cat store/prod/db.yml"],
    ["Read(.env*)", "cat store/dev.cfg"],
    ["Read(~/.aws/**)", "grep -r x ."],
  ])("%s applies to the symlink's target: %s", (rule, command) => {
    expect([getBehaviorWithDenyRule(command, rule), getBehaviorWithDenyRule("cat store/open.txt > out", rule)]).toEqual(
      ["deny", "allow"],
    );
  });

  test.each([
    ["Read(./node_modules/**)", "cat src/index.ts"],
    ["Edit(blank)", "echo > /dev/null; tee /dev/null"],
    ["Read(conf/keys/*.json)", "grep -r x store"],
  ])("%s does not deny %s", (rule, command) => {
    expect(getBehaviorWithDenyRule(command, rule)).toBe("allow");
  });
});

test.each([
  ["git config --list", "secret"],
  ["cat xdg/git/config", "secret"],
  ["cat xdg/gh/hosts.yml", "secret"],
  ["touch xdg/fish/config.fish", "protected-file"],
])("%s is guarded below a relocated XDG_CONFIG_HOME", (command, expectedCode) => {
  const contents = { "xdg/git/config": "[github]\ntoken = abc\n", "xdg/gh/hosts.yml": "a: b\n" };
  const { evaluate, project } = createTestProject({ contents });
  expect(evaluate(command, { mode: "acceptEdits" }).behavior).toBe("allow");
  expect(evaluate(command, { mode: "acceptEdits", xdgConfigHome: `${project}/xdg` }).reason.code).toBe(expectedCode);
});
