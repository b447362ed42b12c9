// A new release reads the files of an earlier release, and replaces its running daemon.
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { isOlderVersion, VERSION } from "../../protocol/wire/version.ts";
import { createCommandOverrides, installHook, parseHookReply } from "../support/hooks.js";
import { CLI_PATH, connectApprover, createTestEnvironment, waitUntil } from "../support/permd.js";

const FIXTURES_DIRECTORY = new URL("../fixtures/stored-0.2.0/", import.meta.url);

test.each([
  ["0.2.0", "0.3.0", true],
  ["0.9.9", "0.10.0", true],
  ["0.3.0", "0.3.0", false],
  ["1.0.0", "0.9.0", false],
  ["0.3.0-beta.1", "0.3.0", false],
  ["unknown", "0.3.0", false],
])("isOlderVersion(%s, %s) is %s", (version, otherVersion, expected) => {
  expect(isOlderVersion(version, otherVersion)).toBe(expected);
});

test("the settings, trust, audit log, policy record and hook script that 0.2.0 wrote all work", async () => {
  const environment = createTestEnvironment();
  const { root, home, project, socket } = environment;
  mkdirSync(dirname(socket), { mode: 0o700 });
  const trustName = createHash("sha256").update(project).digest("hex").slice(0, 32);
  const pathsByFixture = {
    "policy.json": join(root, "policy.json"),
    "socket-policy.txt": `${socket}.policy`,
    "user-settings.json": join(home, ".permd/settings.json"),
    "project-settings.json": ".permd/settings.json",
    "local-settings.json": ".permd/settings.local.json",
    "audit.jsonl": environment.auditFile,
    "claude.sh": join(home, ".permd/hooks/claude.sh"),
    "trust.json": join(home, `.permd/trust/${trustName}.json`),
  };
  for (const [name, path] of Object.entries(pathsByFixture)) {
    const text = readFileSync(new URL(name, FIXTURES_DIRECTORY), "utf8");
    environment.write(
      path,
      text.replaceAll("{root}", root).replace("{node}", process.execPath).replace("{permd}", CLI_PATH),
    );
  }
  const storedEntries = environment.readAuditLog();

  const behaviors = {};
  for (const command of ["whoami", "curl example.com", "make all", "cargo build", "bash run.sh", "npm publish"]) {
    const hook = environment.spawnProgram("/bin/sh", [pathsByFixture["claude.sh"]]);
    const event = { session_id: "s", hook_event_name: "PreToolUse", cwd: project, tool_name: "Bash" };
    hook.stdin.end(JSON.stringify({ ...event, ...createCommandOverrides(command) }));
    behaviors[command.split(" ")[0]] = parseHookReply((await hook.done).stdout).behavior;
  }
  expect(behaviors).toMatchObject({ whoami: "deny", curl: "deny", make: "allow", cargo: "allow", bash: "allow" });
  expect(behaviors.npm).not.toBe("allow");
  expect(environment.readAuditLog().slice(0, storedEntries.length)).toEqual(storedEntries);
  expect((await environment.run(["log"])).stdout).toContain("make test");
});

/** Starts a copy of the build that reports the version 0.2.0. */
async function startOlderDaemon(environment) {
  const directory = join(environment.root, "older");
  cpSync(dirname(CLI_PATH), directory, { recursive: true });
  symlinkSync(join(CLI_PATH, "../../node_modules"), join(directory, "node_modules"));
  for (const name of readdirSync(directory).filter((entry) => entry.endsWith(".cjs"))) {
    const path = join(directory, name);
    writeFileSync(path, readFileSync(path, "utf8").replaceAll(`"${VERSION}"`, '"0.2.0"'));
  }
  const daemon = environment.spawnProgram(process.execPath, [join(directory, "permd.cjs"), "serve"]);
  await waitUntil(() => daemon.output.stderr.includes("Listening"));
  return daemon;
}

test("hooks replace an older daemon, keep its session rules, and let its waiting prompt finish", async () => {
  const environment = await installHook("claude", { approverTimeoutMs: 60_000, permissions: { ask: ["Bash(make)"] } });
  const olderDaemon = await startOlderDaemon(environment);
  // A daemon command that exits immediately cannot replace the daemon, so this client keeps using the older one.
  const options = { command: ["/bin/true"] };
  const connectOlderClient = () => environment.connectClient(options);
  const approver = await connectApprover({ connectClient: connectOlderClient });
  const createPayload = (command) => environment.loadPayload("Bash", createCommandOverrides(command));
  const key = `claude:${createPayload("").session_id}`;
  const params = { agent: "claude", key, cwd: environment.project, deny: ["Bash(ls *)"] };
  const { sessionId } = await approver.client.request("createSession", params);
  const call = { sessionId, toolName: "Bash", input: { command: "make" }, wait: true };
  const waitingCheck = approver.client.request("checkPermission", call);
  const prompt = await approver.waitForPrompt();
  // 0.2.0 stored no sessions.
  rmSync(join(environment.home, ".permd/state"), { recursive: true });

  const commands = ["ls", "pwd", "ls", "pwd"];
  const behaviors = await Promise.all(commands.map((command) => environment.getHookBehavior(createPayload(command))));
  expect(behaviors.map((behavior) => (behavior === "deny" || behavior === "ask" ? behavior : "run"))).toEqual([
    "deny",
    "run",
    "deny",
    "run",
  ]);
  expect(JSON.parse((await environment.run(["status", "--json"])).stdout).version).toBe(VERSION);

  await approver.answerPrompt(prompt, "once");
  expect((await waitingCheck).behavior).toBe("allow");
  expect((await olderDaemon.done).code).toBe(0);
  expect((await approver.client.request("status", {})).version).toBe(VERSION);
});
