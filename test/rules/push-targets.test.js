import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const COMMIT_ID = "a".repeat(40);
const createProject = (branch, config = "") =>
  createTestProject({
    contents: {
      ".git/HEAD": `ref: refs/heads/${branch}\n`,
      ".git/config": config,
      ".git/packed-refs": `${COMMIT_ID} refs/heads/main\n`,
      ".git/refs/heads/team/topic": COMMIT_ID,
      "package.json": '{"scripts":{"ship":"git push origin main","test":"vitest"}}',
    },
  });
const projects = { main: createProject("main"), "team/topic": createProject("team/topic") };
const isDenied = ({ evaluate }, command) =>
  evaluate(command, { allow: ["Bash"], deny: ["Bash(git push origin main)"] }).reason.code === "deny-rule";

test.each([
  ["team/topic", "git push --all", true],
  ["team/topic", "git push origin --branches", true],
  ["team/topic", "git push origin :", true],
  ["team/topic", "git push origin 'refs/heads/*:refs/heads/*'", true],
  ["team/topic", "git push origin 'refs/heads/team/*:refs/heads/team/*'", false],
  ["team/topic", "git -c push.default=matching push", true],
  ["team/topic", "git -c remote.origin.push=HEAD:main push", true],
  ["team/topic", "git push", false],
  ["main", "git push -u origin HEAD", true],
  ["team/topic", "git -C . push -o ci.skip origin HEAD:main", true],
  ["team/topic", "git push origin +HEAD:main", true],
  ["team/topic", "git push -u origin HEAD", false],
  ["main", "git push --dry-run origin main", false],
  ["team/topic", "git checkout main && git merge team/topic && git push", true],
  ["team/topic", "git switch - && git push origin HEAD", true],
  ["team/topic", "git branch -M main && git push origin HEAD", true],
  ["team/topic", "git checkout main -- a.txt && git push", false],
  ["team/topic", "git checkout main && git pull && git checkout team/topic && git push", false],
  ["main", 'git commit -m "Fix the checkout page" && git push', true],
  ["main", "git checkout a.txt && git push", true],
  ["main", "git switch team/topic; git push", true],
  ["main", "git switch team/topic || true && git push", true],
  ["main", "false && git switch -c new; git push", true],
  ["main", "if false; then git switch -c new; fi; git push", true],
  ["main", "git -C ../outside switch -c new && git push", true],
  ["main", "git switch team/topic && git push", false],
  ["main", "git checkout -b new\ngit commit -m x\ngit push origin HEAD", false],
  ["main", "git checkout -b new && git add . && git push origin HEAD 2>&1 | tail", false],
  ["team/topic", 'npm run "$SCRIPT"', true],
  ["team/topic", 'npm run "test:$SUITE"', false],
  ["team/topic", '"$NPM" run ship', true],
  ["team/topic", "deno task ship", true],
])("on branch %s, a rule for pushes to main matches %j: %s", (branch, command, expected) => {
  expect(isDenied(projects[branch], command)).toBe(expected);
});

test.each([
  ['[push]\ndefault = upstream\n[branch "team/topic"]\nmerge = refs/heads/main', true],
  ['[branch "team/topic"]\nmerge = refs/heads/main', false],
  ['[remote "origin"]\npush = refs/heads/team/topic:refs/heads/main', true],
  ['[remote "origin"]\nmirror = true', true],
  ["[push]\ndefault = matching\n[remote]\npushDefault = fork", false],
])("with the git config %j, a rule for pushes to main matches a plain push: %s", (config, expected) => {
  expect(isDenied(createProject("team/topic", config), "git push")).toBe(expected);
});

test("a rule for a remote matches a push to its URL", () => {
  const testProject = createProject("main", '[remote "origin"]\nurl = git@a.test:a/b.git');
  expect(isDenied(testProject, "git send-pack git@a.test:a/b.git main")).toBe(true);
  expect(isDenied(testProject, "git push git@a.test:a/fork.git main")).toBe(false);
});
