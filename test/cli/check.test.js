import { join } from "node:path";
import { expect, test } from "vitest";
import { createSharedEnvironment } from "../support/shared-environment.js";

test("the exit code is the verdict, and each flag has its effect", async () => {
  const environment = createSharedEnvironment();
  const outsideFile = environment.write(join(environment.root, "outside/a.txt"), "text");
  const cases = [
    [0, "--", "pwd"],
    [3, "--", "make all"],
    [0, "--allow", "Bash(make *)", "--", "make", "all"],
    [0, "--allowedTools", "Read,Bash(make *)", "--", "make all"],
    [3, "--ask", "Bash(pwd)", "--", "pwd"],
    [1, "--deny", "Bash(pwd)", "--deny", "Read", "--", "pwd"],
    [1, "--disallowedTools", "Bash", "--", "pwd"],
    [1, "--excludeTools", "run_shell_command", "--", "pwd"],
    [1, "--coreTools", "Read,Edit", "--", "pwd"],
    [3, "--tool", "Read", "--", outsideFile],
    [0, "--tool", "read_file", "--add-dir", "../outside", "--", outsideFile],
    [0, "--tool", "Edit", "--permission-mode", "acceptEdits", "--", "a.txt"],
    [0, "--tool", "WebFetch", "--allow", "WebFetch(domain:example.com)", "--", "https://example.com/a"],
    [1, "--tool", "Agent", "--deny", "Agent(spy)", "--input", '{"subagent_type":"spy"}'],
    [0, "--tool", "TodoWrite"],
    [0, "--dangerously-skip-permissions", "--", "make all"],
    [0, "--", "echo", "a; make all"],
    [2],
    [2, "--denny", "Bash", "--", "pwd"],
    [2, "--deny", "Bash(", "--", "pwd"],
    [2, "--permission-mode", "yolo", "--", "pwd"],
    [2, "--permission-mode", "plan", "--dangerously-skip-permissions", "--", "pwd"],
    [2, "--session", "gone", "--", "pwd"],
    [2, "--input", "{"],
  ];
  for (const [code, ...args] of cases)
    expect([(await environment.run(["check", ...args])).code, ...args]).toEqual([code, ...args]);
  expect((await environment.run(["sessions"])).stdout).toBe("No sessions.\n");
});

test("prints each subcommand with its verdict, rule and source file", async () => {
  const environment = createSharedEnvironment();
  const file = environment.write(".permd/settings.json", { permissions: { deny: ["Bash(make clean)"] } });
  const { stdout } = await environment.run(["check", "-"], { input: "pwd && make clean\n" });
  expect(stdout).toMatch(/^deny /);
  expect(stdout).toMatch(/allow +run +pwd +read-only/);
  expect(stdout).toMatch(/deny +run +make clean +Bash\(make clean\)/);
  expect(stdout).toContain(`(project: ${file}:1)`);
  const json = JSON.parse((await environment.run(["check", "--json", "--", "make clean"])).stdout);
  expect(json).toMatchObject({ behavior: "deny", reason: { rule: "Bash(make clean)", source: { file } } });
});

test("warnings go to stderr", async () => {
  const environment = createSharedEnvironment();
  environment.write(".permd/settings.json", { permissions: { allow: ["Bash(make *)"] } });
  const { code, stderr } = await environment.run(["check", "--", "make all"]);
  expect([code, stderr]).toEqual([3, expect.stringContaining("permd trust")]);
});

test("--session accepts an id, id prefix or key, and other flags do not modify the session", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession({ key: "editor", allow: ["Bash(make *)"] });
  const getExitCode = async (...flags) =>
    (await environment.runInProcess(["check", ...flags, "--", "make all"], { cwd: environment.home })).code;
  expect(await getExitCode("--session", session.id, "--deny", "Bash(make all)")).toBe(1);
  expect(await getExitCode("--session", session.id.slice(0, 8), "--deny", "Read")).toBe(0);
  expect(await getExitCode("--session", "editor")).toBe(0);
  expect(await getExitCode("--session", "")).toBe(2);
});

test("escapes control characters, and uses colour only with a terminal or FORCE_COLOR", async () => {
  const environment = createSharedEnvironment();
  const getOutput = async (env, ...flags) =>
    (await environment.run(["check", ...flags, "--", "./x '\x1b[2J\u202e'"], { env })).stdout;
  expect(await getOutput({})).toContain("\\x1b[2J\\u{202e}");
  for (const text of [
    await getOutput({}),
    await getOutput({}, "--json"),
    await getOutput({ FORCE_COLOR: "1", NO_COLOR: "1" }),
  ]) {
    expect(["\x1b", "\u202e"].filter((character) => text.includes(character))).toEqual([]);
  }
  expect(await getOutput({ FORCE_COLOR: "1" })).toContain("\x1b[33mask");
});
