import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { AuditEntry } from "../../protocol/audit.ts";
import { Redactor } from "../../src/daemon/audit/redact.ts";
import { RotatingFile } from "../../src/files/rotating-file.ts";
import { collectNotifications, createBashCall, createTestEnvironment, waitUntil } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

const TOKEN = "Zq81xLmw4Tt7Rr2Kk9Pp";

/** Checks `call` and applies the most persistent option offered: always, then session, then once. */
async function checkAndApprove(session, call) {
  const { requestId, options = [] } = await session.check(call);
  const option = ["always", "session", "once"]
    .map((id) => options.find((candidate) => candidate.id === id))
    .find(Boolean);
  if (option) await session.apply(option.decision, requestId);
}

function readAllFiles({ root, home }) {
  const entries = [root, home]
    .flatMap((directory) => readdirSync(directory, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile());
  return entries.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8")).join("\n");
}

test("decisions, answers and changes are recorded in a private file, and sent to subscribers", async () => {
  const environment = createTestEnvironment();
  const subscriber = await environment.connectClient();
  const notifications = collectNotifications(subscriber, "audited");
  await subscriber.subscribe(["audit"]);
  const session = await environment.createSession({ agent: "robot" });
  await checkAndApprove(session, createBashCall("npm run build"));
  await session.apply({ behavior: "allow", newPermissionMode: "plan" });
  await subscriber.request("trust", { folder: environment.project, trusted: true });

  const entries = environment.readAuditLog();
  const decision = entries.find(({ event }) => event === "decision");
  expect(decision).toMatchObject({
    v: 1,
    sessionId: session.id,
    agent: "robot",
    project: environment.project,
    mode: "default",
    call: createBashCall("npm run build"),
    behavior: "ask",
    reason: { code: "no-rule" },
    suggested: [expect.stringContaining("npm run build")],
  });
  expect(decision.altered).toBeUndefined();
  expect(entries.find(({ event }) => event === "answer")).toMatchObject({ requestId: decision.requestId });
  const changes = entries.map(({ change }) => change?.update?.type ?? change?.type);
  expect(changes).toEqual(expect.arrayContaining(["sessionCreated", "addRules", "setMode", "trustChanged"]));
  const validateEntry = new Ajv().compile(AuditEntry);
  expect(entries.filter((entry) => !validateEntry(entry))).toEqual([]);
  await waitUntil(() => notifications.length >= entries.length);
  expect(entries).toMatchObject(notifications.slice(0, entries.length));
  expect([environment.auditFile, dirname(environment.auditFile)].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o600, 0o700,
  ]);
});

test.each([
  `curl -H "Authorization: Bearer ${TOKEN}" https://api.example.com`,
  `curl -H 'X-Api-Key: ${TOKEN}' https://api.example.com`,
  `API_TOKEN=${TOKEN} ./deploy`,
  `./deploy --password "two ${TOKEN}"`,
  `git clone https://me:${TOKEN}@example.com/r.git`,
  `./deploy ${"x".repeat(180)} ghp_${TOKEN}abcdefghijklmnop`,
  `cat > notes.txt <<'EOF'\n${TOKEN}\nEOF`,
  `python3 - <<EOF\nprint("${TOKEN}")\nEOF\n./deploy`,
  `./deploy "$(cat <<'EOF'\n${TOKEN}\nEOF\n)"`,
  `python3 -c "$(cat <<'EOF'\nimport os\nprint(${TOKEN})\nEOF\n)"`,
])("approving %j persistently writes its secret or script to no file", async (command) => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession();
  await checkAndApprove(session, createBashCall(command));
  expect((await session.check(createBashCall(command))).behavior).toBe("allow");
  expect(readAllFiles(environment)).not.toContain(TOKEN.slice(0, 6));
  expect(environment.readAuditLog().find(({ event }) => event === "decision").altered).toBe(true);
});

test("no tool's file contents are recorded", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession();
  await session.check({ toolName: "Write", input: { file_path: "a.txt", content: TOKEN } });
  await session.check({ toolName: "Edit", input: { file_path: "a.txt", old_string: TOKEN, new_string: TOKEN } });
  await session.check({ toolName: "apply_patch", input: { command: `+${TOKEN}` }, effects: { writes: ["a.txt"] } });
  await session.check(createBashCall(`python3 -c "$(cat <<'EOF'\nprint(${TOKEN})\nEOF\n)"`));
  await session.check({ toolName: "mcp__files__put", input: { body: TOKEN, path: { text: TOKEN } } });
  expect(environment.read(environment.auditFile)).not.toContain(TOKEN);
  expect(environment.readAuditLog()[1].call).toEqual({ toolName: "Write", input: { file_path: "a.txt" } });
});

test.each([
  ["cat <<E >a\nbody\nE\nrm b", "cat <<E >a\n…\nE\nrm b"],
  ["cat <<-'a.b' <<\\F\n\tone\n\ta.b\ntwo\nF", "cat <<-'a.b' <<\\F\n…\na.b\n…\nF"],
  ["cat <<EOF\nnever ends", "cat <<EOF\n…\nEOF"],
  ["echo $((1 << n))\nrm b", "echo $((1 << n))\nrm b"],
  ["cat <<<word\nrm b", "cat <<<…\nrm b"],
])("%j is recorded as %j", (command, expected) => {
  expect(new Redactor().redact(command)).toBe(expected);
});

test("an audit entry has a bounded length regardless of the call's size", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession();
  const reads = Array.from({ length: 500 }, (_, index) => `${"p".repeat(200)}${index}`);
  await session.check(createBashCall(`echo ${"a".repeat(1e6)}`, { effects: { reads } }));
  const entry = environment.readAuditLog().at(-1);
  expect(JSON.stringify(entry).length).toBeLessThan(20_000);
  expect(entry).toMatchObject({ event: "decision", altered: true, behavior: expect.stringMatching(/^(allow|ask)$/) });
});

test("a preview creates no request id, session or audit entry", async () => {
  const environment = createTestEnvironment();
  const client = await environment.connectClient();
  const result = await client.request("previewPermission", {
    session: { cwd: environment.project },
    ...createBashCall("make all"),
  });
  expect([result.behavior, result.requestId]).toEqual(["ask", undefined]);
  expect(await client.request("listSessions", {})).toEqual({ sessions: [] });
  expect(existsSync(environment.auditFile)).toBe(false);
});

test.runIf(existsSync("/dev/full"))(
  "ENOSPC on the audit log does not block decisions, and is reported by status",
  async () => {
    const environment = createTestEnvironment();
    mkdirSync(dirname(environment.auditFile), { recursive: true });
    symlinkSync("/dev/full", environment.auditFile);
    const session = await environment.createSession();
    expect((await session.check(createBashCall("pwd"))).behavior).toBe("allow");
    expect((await environment.run(["status"])).stdout).toContain("ENOSPC");
    rmSync(environment.auditFile);
    await waitUntil(async () => (await session.check(createBashCall("pwd"))) && existsSync(environment.auditFile));
    expect(environment.readAuditLog().at(-1).event).toBe("decision");
  },
);

test("rotates the log and deletes the oldest file", () => {
  const environment = createTestEnvironment();
  const file = new RotatingFile(environment.auditFile, 20);
  for (let index = 10; index < 24; index++) file.write(`number ${index}\n`);
  file.close();
  expect(readdirSync(dirname(environment.auditFile))).toHaveLength(5);
  expect(environment.read(environment.auditFile)).toBe("number 22\nnumber 23\n");
  expect(environment.read(`${environment.auditFile}.4`)).toBe("number 14\nnumber 15\n");
});

test("stores neither command-line credentials nor text written to a file", async () => {
  const environment = createSharedEnvironment();
  const session = await environment.createSession({ ask: ["Bash(printf *)"] });
  for (const command of [
    `npm config set //r/:_authToken ${TOKEN}`,
    `echo ${TOKEN} | docker login --password-stdin`,
    `gh secret set N --body ${TOKEN}`,
    `curl -b "session=${TOKEN}" https://a.test`,
    `sshpass -p ${TOKEN} ssh a.test`,
    `sshpass -p '${TOKEN}' ssh a.test uptime`,
    `echo 'a > ${TOKEN}' > a.txt`,
    `echo "${TOKEN} $(date)" >> ../b.txt`,
    `echo '${TOKEN} ${"long ".repeat(3000)}' > a.txt`,
    `printf '${TOKEN}\\nline' | tee a`,
    `{ echo ${TOKEN}; echo b; } > a`,
    `cat > a <<< "${TOKEN}"`,
    "echo kept 2>err.txt; echo too >&2; echo this > /dev/null",
  ]) {
    await checkAndApprove(session, createBashCall(command));
  }
  const storedText = readAllFiles(environment);
  expect(storedText.split("\n").filter((line) => line.includes(TOKEN))).toEqual([]);
  for (const text of ["echo …$(date) >> ../b.txt", "echo kept 2>err.txt; echo too >&2; echo this >"])
    expect(storedText).toContain(text);
});
