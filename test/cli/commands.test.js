import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/commands.ts";
import { CLI_PATH, createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const LOCAL = ".permd/settings.local.json";
const readSavedPermissions = (environment, file = LOCAL) => JSON.parse(environment.read(file)).permissions;
const runJsonCommand = async (environment, ...args) => JSON.parse((await environment.run([...args, "--json"])).stdout);
const createFailureMatcher = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
const getMode = async (session) => (await session.request("getSession", {})).mode;

test("--help and the manual list every command; an unknown command fails with a suggestion", async () => {
  const environment = createSharedEnvironment();
  const { code, stdout } = await environment.run(["--help"]);
  const manual = readFileSync(new URL("../../docs/cli.md", import.meta.url), "utf8");
  expect(code).toBe(0);
  expect(Object.keys(COMMANDS).filter((name) => !stdout.includes(`\n  ${name} `))).toEqual([]);
  expect(Object.keys(COMMANDS).filter((name) => !manual.includes(`permd ${name}`))).toEqual([]);
  expect(await environment.run(["chekc"])).toMatchObject(createFailureMatcher("Did you mean check?"));
});

test("read-only commands do not start a daemon", async () => {
  const environment = createTestEnvironment();
  expect(await runJsonCommand(environment, "sessions")).toEqual({ sessions: [] });
  expect(await runJsonCommand(environment, "pending")).toEqual({ prompts: [] });
  expect(await runJsonCommand(environment, "status")).toEqual({ running: false, socket: environment.socket });
  expect((await environment.run(["stop"])).code).toBe(0);
  expect(existsSync(environment.socket)).toBe(false);
});

describe("rules", () => {
  test("are added, listed with their sources and removed, leaving no session", async () => {
    const environment = createSharedEnvironment();
    await environment.run(["rules", "add", "allow", "Bash(make *)", "Bash(./deploy)"]);
    await environment.runInProcess(["rules", "add", "deny", "Read(.env)", "--scope", "user"]);
    expect(readSavedPermissions(environment).allow).toEqual(["Bash(make *)", "Bash(./deploy)"]);
    expect((await environment.runInProcess(["check", "--", "make all"])).code).toBe(0);
    expect((await runJsonCommand(environment, "rules", "list")).counts).toEqual({ allow: 2, ask: 0, deny: 1 });
    expect((await environment.runInProcess(["rules"])).stdout).toMatch(/user: .*settings\.json\n +deny +Read\(\.env\)/);

    expect((await environment.runInProcess(["rules", "remove", "deny", "Read(.env)"])).code).toBe(0);
    expect(readSavedPermissions(environment, join(environment.home, ".permd/settings.json")).deny).toEqual([]);
    expect(await runJsonCommand(environment, "sessions")).toEqual({ sessions: [] });
  });

  test("apply to a session with --session; an ambiguous removal changes nothing", async () => {
    const environment = createSharedEnvironment();
    const session = await environment.createSession();
    const runRulesCommand = (...args) => environment.runInProcess(["rules", ...args, "--session", session.id]);
    await runRulesCommand("add", "deny", "Bash(pwd)");
    expect((await session.check(createBashCall("pwd"))).reason.source).toEqual({ scope: "session" });
    await runRulesCommand("add", "deny", "Bash(pwd)", "--scope", "project");
    expect(await runRulesCommand("remove", "deny", "Bash(pwd)")).toMatchObject(createFailureMatcher("--scope"));
    expect(await runRulesCommand("remove", "allow", "Bash(pwd)")).toMatchObject(createFailureMatcher("no allow rule"));
    expect(await runRulesCommand("add", "deny", "Bash(")).toMatchObject(createFailureMatcher("not valid"));
    expect((await session.request("listRules", {})).counts.deny).toBe(2);
  });
});

describe("mode", () => {
  test("switches the project's only session, and requires --session if there are two", async () => {
    const environment = createSharedEnvironment();
    expect(await environment.runInProcess(["mode", "plan"])).toMatchObject(createFailureMatcher("--scope"));
    const session = await environment.createSession();
    await environment.runInProcess(["mode", "plan"]);
    expect((await environment.runInProcess(["mode"])).stdout).toBe("plan\n");
    await environment.createSession();
    expect(await environment.runInProcess(["mode", "acceptEdits"])).toMatchObject(createFailureMatcher("--session"));
    expect(await getMode(session)).toBe("plan");
    await environment.runInProcess(["mode", "acceptEdits", "--scope", "local"]);
    expect(readSavedPermissions(environment).defaultMode).toBe("acceptEdits");
  });

  test("bypass needs --yes without a terminal, even while stdin stays open", async () => {
    const environment = createSharedEnvironment();
    const session = await environment.createSession();
    expect(await environment.start(["mode", "bypassPermissions"]).done).toMatchObject(createFailureMatcher("--yes"));
    expect(await getMode(session)).toBe("default");
    await environment.run(["mode", "bypassPermissions", "--yes"]);
    expect(await getMode(session)).toBe("bypassPermissions");
  });

  test.runIf(process.platform === "linux").each([
    ["", "default"],
    ["y", "bypassPermissions"],
  ])("in a terminal, the answer %j to the bypass warning gives %s", async (answer, mode) => {
    const environment = createSharedEnvironment();
    const session = await environment.createSession();
    const terminal = environment.spawnProgram("script", [
      "-qec",
      `'${process.execPath}' '${CLI_PATH}' mode bypassPermissions`,
      "/dev/null",
    ]);
    await waitUntil(() => terminal.output.stdout.includes("[y/N]"));
    terminal.stdin.write(`${answer}\n`);
    await terminal.done;
    expect(await getMode(session)).toBe(mode);
  });
});

test("add-dir adds to the session, saves with --remember, and lists with no argument", async () => {
  const environment = createSharedEnvironment();
  for (const name of ["data", "notes"]) mkdirSync(join(environment.home, name));
  expect(await environment.run(["add-dir", "~/data"])).toMatchObject(createFailureMatcher("--remember"));
  const session = await environment.createSession();
  expect(await environment.runInProcess(["add-dir", "missing"])).toMatchObject(createFailureMatcher("not a directory"));
  await environment.runInProcess(["add-dir", "../home/data"]);
  expect(existsSync(join(environment.project, LOCAL))).toBe(false);
  for (let round = 0; round < 2; round++) await environment.runInProcess(["add-dir", "--remember", "~/notes"]);
  expect(readSavedPermissions(environment).additionalDirectories).toEqual(["~/notes"]);
  expect((await session.request("describeDirectories", {})).directories).toHaveLength(2);
  expect((await environment.runInProcess(["add-dir"])).stdout).toMatch(
    /^Usage: [^]*home\/notes +local: .*\n.*home\/data +session/,
  );
});

test("trust prints the grants it enables, and --revoke reverts it", async () => {
  const environment = createSharedEnvironment();
  environment.write(".permd/settings.json", { permissions: { allow: ["Bash(make *)"] } });
  const getCheckExitCode = async () => (await environment.runInProcess(["check", "--", "make all"])).code;
  expect(await environment.run(["trust", "missing"])).toMatchObject(createFailureMatcher("not a directory"));
  expect((await environment.runInProcess(["trust"])).stdout).toContain("Bash(make *)");
  expect(await getCheckExitCode()).toBe(0);
  await environment.runInProcess(["rules", "add", "allow", "Bash(just *)"]);
  const { stdout } = await environment.runInProcess(["trust", "--revoke"]);
  expect(stdout).toMatch(/wait for trust:\n.*Bash\(make \*\).*\nIn force without trust: 1 grant /);
  expect(await getCheckExitCode()).toBe(3);
});

test("a script follows, lists and answers prompts", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession({ agent: "ro\x1bbot" });
  const followProcess = environment.start(["pending", "--follow", "--json"]);
  await waitUntil(() => followProcess.output.stderr.includes("Waiting"));
  const call = session.check(createBashCall("make all", { wait: true }));
  const { requestId } = JSON.parse(await waitUntil(() => followProcess.output.stdout));
  expect((await environment.run(["pending"])).stdout).toContain(
    `${requestId}  ro\\x1bbot in ${environment.project}\nBash: make all`,
  );

  expect(await environment.run(["answer", requestId, "directory"])).toMatchObject(
    createFailureMatcher("offers once, always"),
  );
  expect((await environment.run(["answer", requestId.slice(0, 6), "deny", "-m", "use ninja"])).code).toBe(0);
  expect((await call).reason.message).toContain("use ninja");
  expect(await environment.run(["answer", requestId, "once"])).toMatchObject(createFailureMatcher("no waiting prompt"));
  await waitUntil(() => followProcess.output.stdout.includes('"event":"settled"'));
});

test("output that cannot be written is an error", async () => {
  const environment = createSharedEnvironment();
  const { code, stderr } = await environment.spawnProgram("/bin/sh", [
    "-c",
    '"$@" > /dev/full',
    "sh",
    process.execPath,
    CLI_PATH,
    "rules",
    "--json",
  ]).done;
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("could not be written") });
});
