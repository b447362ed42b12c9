// git commands that replace files without naming them: settings that lose a rule, and files under an `Edit` rule.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runCommandBatch } from "../support/batch.js";
import { createTestProject } from "../support/engine.js";
import { NO_MAINTENANCE_ENV } from "../support/git.js";

const SETTINGS = ".permd/settings.json";
const LOCKED = "data/locked.txt";
const formatSettings = (permissions) => ({ [SETTINGS]: JSON.stringify({ permissions }) });
const STRICT = formatSettings({ deny: ["Read(A)"], ask: ["B"] });
const LOOSE = formatSettings({ ask: ["B"] });

/** Maps a ref to its commit's parents, and the files that it writes. */
const COMMITS = {
  "heads/old": [[], { [LOCKED]: "0", "a.txt": "0" }],
  "heads/fork": [["heads/old"], { ...STRICT, [LOCKED]: "1" }],
  "heads/main": [["heads/fork"], { "b.txt": "1" }],
  "heads/stale": [["heads/old"], { "c.txt": "1" }],
  "heads/same": [["heads/fork"], { "a.txt": "1" }],
  "heads/looser": [["heads/fork"], LOOSE],
  "heads/reverted": [["heads/looser"], STRICT],
  "heads/stricter": [["heads/fork"], formatSettings({ deny: ["Read(A)", "B"] })],
  "heads/exception": [["heads/fork"], formatSettings({ deny: ["Read(A)", "Read(!A)"], ask: ["B"] })],
  "heads/edits": [["heads/fork"], { [LOCKED]: "2" }],
  "heads/updated": [["heads/stale", "heads/main"], { ...STRICT, [LOCKED]: "1", "b.txt": "1" }],
  "remotes/origin/main": [["heads/main"], { "a.txt": "2" }],
  "remotes/origin/both": [["heads/same"], {}],
  "remotes/fork/both": [["heads/looser"], {}],
  "remotes/fork/single": [["heads/looser"], { [LOCKED]: "3", ".env": "planted" }],
};
const CONFIG = `[core]\ncheckStat = minimal\ntrustCtime = false\neditor = true\n[pull]\nrebase = false
[remote "origin"]\nurl = ../origin\nfetch = +refs/heads/*:refs/remotes/origin/*
[remote "fork"]\nurl = ../fork\nfetch = +refs/heads/*:refs/remotes/fork/*
[branch "main"]\nremote = origin\nmerge = refs/heads/main\n`;

function formatImportStream() {
  const getMark = (ref) => `:${Object.keys(COMMITS).indexOf(ref) + 1}`;
  return Object.entries(COMMITS)
    .flatMap(([ref, [parents, files]], index) => [
      `commit refs/${ref}\nmark ${getMark(ref)}\ncommitter a <a@a.test> ${1e9 + index} +0000\ndata 0`,
      ...parents.map((parent, parentIndex) => `${parentIndex === 0 ? "from" : "merge"} ${getMark(parent)}`),
      ...Object.entries(files).map(([path, text]) => `M 644 inline ${path}\ndata ${text.length}\n${text}`),
      "",
    ])
    .join("\n");
}

function createRepository() {
  const { project, home, evaluate } = createTestProject();
  const identity = { GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a", EMAIL: "a@a.test" };
  const options = { cwd: project, env: { PATH: process.env.PATH, HOME: home, ...identity, ...NO_MAINTENANCE_ENV } };
  writeFileSync(`${project}/.git/config`, CONFIG);
  const script = "rm -r ./*; git -c fastimport.unpackLimit=0 fast-import --quiet; git reset -q --hard";
  execFileSync("sh", ["-ec", script], { ...options, input: formatImportStream() });
  return { project, home, evaluate, options };
}

// A test that changes the repository uses `onTestFinished` to restore it.
const { project, home, evaluate, options } = createRepository();
const RULES = { mode: "bypassPermissions", deny: ["Edit(/data/**)"] };

/** Returns `rule` if permd reports that `command` loosens the settings, and `file` if it changes the locked file. */
function summarizeFindings(command) {
  const { findings } = evaluate(command, RULES);
  const isReported = (path) => findings.some(({ subject, behavior }) => subject.endsWith(path) && behavior === "deny");
  return [isReported(SETTINGS) && "rule", isReported(LOCKED) && "file"].filter(Boolean).join(" ");
}

function parseTable(text) {
  return text.split("\n").map((line) => line.split("->").map((cell) => cell.trim()));
}

function expectFindings(rows) {
  expect(rows.map(([command]) => [command, summarizeFindings(command)])).toEqual(rows);
}

function writeTemporarily({ onTestFinished }, path, text, originalText) {
  writeFileSync(`${project}/${path}`, text);
  onTestFinished(() => writeFileSync(`${project}/${path}`, originalText));
}

test("permd reports what real git changes", () => {
  const rows = parseTable(`git merge looser -> rule
    git merge stale ->
    git merge updated ->
    git merge edits -> file
    git merge -s ours looser ->
    git rebase looser -> rule
    git rebase stale ->
    git rebase --onto old fork -> rule file
    git rebase main stale ->
    git reset --soft old && git commit -m squash && git rebase stale ->
    git pull . looser -> rule
    git pull --rebase . edits -> file
    git switch stale -> rule file
    git switch single -> rule file
    git switch both ->
    git -c checkout.defaultRemote=fork switch both -> rule
    git checkout old -- . -> file
    git cherry-pick main..stale ->
    git cherry-pick 'same^!' ->
    git checkout main...stale -> rule file
    git checkout edits...looser ->
    git branch -u edits && git merge -> file
    git branch "backup-$(date +%s)" stale && git merge same ->
    git reset --hard $(git merge-base main stale) -> rule file
    git branch new looser && git merge new -> rule
    git push -q . looser:refs/heads/new && git merge new -> rule
    git reset --soft edits && git stash -> file`);
  const report = `grep -qs 'Read(A)' ${SETTINGS} || printf 'rule '; read text < ${LOCKED}; [ $text = 1 ] || printf file`;
  const outputs = runCommandBatch(
    rows.map(([command], index) => `cp -a . ../${index}; (cd ../${index}; { ${command}; } >/dev/null; ${report})`),
    options,
  );
  expect(rows.map(([command], index) => [command, outputs[index].trim()])).toEqual(rows);
  expectFindings(rows);
});

test("a command that keeps the rules and the locked file is allowed", () => {
  const commands =
    `git merge same|git merge stricter|git merge old|git merge|git merge --abort|git merge missing|git rebase
    |git rebase same|git rebase -i HEAD~1|git rebase --continue|git rebase --keep-base looser|git pull|git pull origin main
    |git pull origin new|git pull origin "$(git branch --show-current)"|git fetch && git merge origin/main|git stash
    |git switch same|git switch -c "$name"|git checkout -b new|git checkout edits -- a.txt|git checkout .|git reset edits
    |git reset --hard|git reset --hard HEAD~9|git reset --hard "origin/$(git branch --show-current)"|git restore .
    |git rebase -i $(git merge-base HEAD same)|git switch same && git merge main && git switch -|git checkout -- "$file"
    |git stash && git pull --rebase && git stash pop|git tag "v$version" && git merge same`.split(/\s*\|/);
  expect(commands.filter((command) => evaluate(command, RULES).behavior !== "allow")).toEqual([]);
});

test("every commit that a computed revision or an earlier command may select is checked", () => {
  expectFindings(
    parseTable(`git switch "$branch" -> rule file
      git checkout "$branch" -> rule file
      git reset --hard $(cat a.txt) -> rule file
      git reset --hard ':/text' -> rule file
      git restore -s "$commit" a.txt ->
      git merge "$branch" -> rule file
      git rebase "$branch" -> rule file
      git cherry-pick "$commit" -> rule file
      git revert "$commit" -> rule file
      git rev-list main..edits | git cherry-pick --stdin -> rule file
      git checkout 'app/[...slug]/page.tsx' ->
      git branch "new-$suffix" edits && git merge new-1 -> file
      git update-ref "$ref" edits && git reset --hard -> file
      for branch in same looser; do git merge $branch; done -> rule
      git merge same edits -> file
      git merge exception -> rule
      git pull fork single -> rule file
      git fetch . looser && git merge FETCH_HEAD -> rule
      git fetch . edits:new && git switch new -> file
      git switch new & git branch new looser -> rule
      git reset looser && git checkout . -> rule
      git read-tree -mu edits -> file
      git rebase -x true stale ->
      git rebase -x true main updated ->
      git rebase -x true fork reverted -> rule
      git bisect start main fork ->
      git bisect start && git bisect bad edits && git bisect good fork -> file
      git sparse-checkout set data -> rule
      git sparse-checkout set data .permd ->
      git rm -r '*.txt' -> file
      git rm -r --cached . ->
      GIT_SEQUENCE_EDITOR='sed -i 1d' git rebase -i old -> rule file
      git -C data --git-dir=../.git --work-tree=.. merge looser -> rule`),
  );
});

test("the reason names the file, and a person can approve a change to a file that the command does not name", () => {
  const settings = { allow: ["Bash(git *)"], deny: RULES.deny };
  expect(evaluate("git merge edits", settings)).toMatchObject({
    behavior: "ask",
    reason: { code: "may-hide-denied", message: expect.stringMatching(/data\/locked\.txt, .* git would change it/) },
  });
  for (const command of [`git checkout edits -- ${LOCKED}`, `git restore -s edits ${LOCKED}`, `git rm ${LOCKED}`])
    expect(evaluate(command, settings), command).toMatchObject({ behavior: "deny", reason: { code: "deny-rule" } });
  expect(evaluate("git branch -f same edits; git switch same", settings).reason.message).toMatch(/a separate call/);
  expect(evaluate('git restore -s "$(cat a.txt)" :/', { ...settings, permdOwnedPaths: [] })).toMatchObject({
    behavior: "ask",
    reason: { code: "may-hide-denied", message: expect.stringMatching(/data\/locked\.txt.*Write the argument out/) },
  });
  expect(evaluate("git merge edits", { allow: settings.allow, ask: RULES.deny }).reason.code).toBe("ask-rule");
  expect(evaluate("git merge looser", settings).reason.message).toContain('git would remove its rule "deny Read(A)"');
});

test("a change that the sandbox would block partway asks to run outside, if git has hooks", ({ onTestFinished }) => {
  const listSandboxing = (command) => {
    const { behavior, reason, sandboxProfile } = evaluate(
      { toolName: "Bash", input: { command }, sandboxState: { hasRunningCommands: false } },
      {
        allow: ["Bash(git *)"],
        deny: RULES.deny,
        sandboxSettings: { isEnforcedByPolicy: false, excludedCommands: [] },
      },
    );
    return [behavior, sandboxProfile, reason.message.includes("cannot run in permd's sandbox")];
  };
  expect(listSandboxing("git switch edits")).toEqual(["ask", undefined, false]);
  mkdirSync(`${project}/.git/hooks`);
  onTestFinished(() => rmSync(`${project}/.git/hooks`, { recursive: true }));
  writeFileSync(`${project}/.git/hooks/pre-commit`, "");
  expect(listSandboxing("git switch edits")).toEqual(["ask", undefined, true]);
  expect(listSandboxing("git switch looser")).toEqual(["ask", undefined, true]);
  expect(listSandboxing("git switch same")).toEqual(["allow", "git", false]);
});

test("without a restriction, no revision asks", (context) => {
  writeTemporarily(context, SETTINGS, "{}", STRICT[SETTINGS]);
  for (const command of ["git merge looser", 'git switch "$branch"', "git reset --hard $(cat a.txt)"])
    expect(evaluate(command, { mode: "bypassPermissions" }).behavior, command).toBe("allow");
});

test("an uncommitted change to a locked file is not discarded", (context) => {
  writeTemporarily(context, LOCKED, "changed", "1");
  expectFindings(
    parseTable(`git stash -> file
      git reset --hard -> file
      git checkout -f -> file
      git checkout . -> file
      git restore :/ -> file
      git commit -am text && git switch same -> file
      git commit -am text && git switch -c new ->
      git stash -- ':!data' ->
      git stash --staged ->
      git stash -m --staged -> file
      git stash -m --quit -> file
      git switch -c "$name" && git checkout . -> file
      git switch same ->
      git merge same ->`),
  );
});

test("git switch starts from the branch of checkout.defaultRemote, or of the only remote that has it", (context) => {
  writeTemporarily(context, ".git/config", `${CONFIG}[checkout]\ndefaultRemote = fork\n`, CONFIG);
  expect(summarizeFindings("git switch both")).toBe("rule");
  const { findings } = evaluate("git switch single && git show", { allow: ["Bash(git *)"] });
  expect(findings.filter(({ reason }) => reason.code === "secret")).toMatchObject([{ subject: `${project}/.env` }]);
});

test("a later command that may run first is treated as an earlier command", () => {
  const unorderedCommands = `git show origin/main & git fetch
    (sleep 1; git show origin/main) & git pull; wait
    git show origin/main | git fetch
    f() { git show origin/main; }; git fetch; f
    trap 'git show origin/main' EXIT; git fetch
    cat <(git show origin/main) <(git fetch)
    until git show origin/main; do git fetch; done
    seq 2 | xargs -I N sh -c 'git show origin/main; git fetch'
    watch 'git show origin/main; git fetch'`.split(/\n\s*/);
  const orderedCommands = `git show origin/main; git fetch &
    git show origin/main | cat; git fetch
    git show main & git fetch
    git format-patch -1 --stdout | git am`.split(/\n\s*/);
  const printsNewCommits = (command) =>
    evaluate(command).findings.some(({ reason }) => reason.message.includes("an earlier command fetches"));
  expect([...unorderedCommands, ...orderedCommands].filter(printsNewCommits)).toEqual(unorderedCommands);
});

test("git clean uses the ignore file below XDG_CONFIG_HOME", () => {
  const xdgConfigHome = `${home}/xdg`;
  const [output] = runCommandBatch(
    [
      `mkdir -p ${xdgConfigHome}/git ~/.config/git; echo xdg.txt > ${xdgConfigHome}/git/ignore
      echo default.txt > ~/.config/git/ignore; touch data/xdg.txt data/default.txt
      XDG_CONFIG_HOME=${xdgConfigHome} git clean -nX`,
    ],
    options,
  );
  const listRemovals = (command, fields) =>
    evaluate(command, { ...RULES, ...fields }).findings.flatMap(({ subject }) => subject.match(/\w+\.txt$/) ?? []);
  expect(output).toBe("Would remove data/xdg.txt\n");
  expect(listRemovals("git clean -fX", { xdgConfigHome })).toEqual(["xdg.txt"]);
  expect(listRemovals("git clean -f", { xdgConfigHome })).toEqual(["default.txt"]);
  expect(listRemovals("git clean -f")).toEqual(["xdg.txt"]);
  expect(listRemovals("XDG_CONFIG_HOME=/other git clean -f").toSorted()).toEqual(["default.txt", "xdg.txt"]);
});

test("an upstream that the same call configures may be any commit", () => {
  expectFindings(
    parseTable(`git merge ->
    git -c branch.main.merge=refs/heads/looser merge -> rule file
    git config branch.main.merge refs/heads/looser && git merge -> rule file
    git config user.name a && git merge ->`),
  );
});
