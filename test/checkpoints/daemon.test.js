// Checkpoints through the built daemon and CLI.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MAX_CHECKPOINT_FILE_BYTES } from "../../src/checkpoints/limits.ts";
import { createCommandOverrides, installSharedHook } from "../support/hooks.js";
import { mockModelReply, setUpAutoMode } from "../support/model.js";
import { connectApprover, createBashCall } from "../support/permd.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { createScriptRunner } from "./support.js";

const RESET_CALL = createBashCall("git reset --hard");

function createEnvironment(environment = createSharedEnvironment()) {
  const runScript = createScriptRunner(environment.project, environment.home);
  runScript(
    "git init -q; mkdir src; echo a > src/a; git add -A; git commit -qm first; echo edited > src/a; echo b > b",
  );
  const listCheckpoints = async () =>
    JSON.parse((await environment.runInProcess(["checkpoints", "--json"])).stdout).checkpoints;
  return { ...environment, runScript, listCheckpoints };
}

test("a call in bypass gets a checkpoint, which the CLI lists, previews, restores and reverses", async () => {
  const { runInProcess, runScript, createSession, readAuditLog, project, home } = createEnvironment();
  expect(await runInProcess(["undo"])).toMatchObject({ code: 1, stdout: expect.stringContaining("Nothing to undo") });
  await runInProcess(["check", "--permission-mode", "bypassPermissions", "--", "git reset --hard"]);
  const session = await createSession({ mode: "bypassPermissions", agent: "tester" });
  expect(await session.check(createBashCall("git status"))).not.toHaveProperty("checkpointId");
  expect(existsSync(join(home, ".permd/checkpoints"))).toBe(false);

  const { behavior, checkpointId } = await session.check(createBashCall("API_TOKEN=abcdef123456 git reset --hard"));
  expect([behavior, readAuditLog().at(-1).checkpointId]).toEqual(["allow", expect.stringMatching(/^\w{8}$/)]);
  expect(statSync(join(home, ".permd/checkpoints")).mode & 0o777).toBe(0o700);
  expect((await runInProcess(["checkpoints"])).stdout).toMatch(
    new RegExp(`${checkpointId} .* tester +API_TOKEN=\\*{3} git reset`),
  );

  runScript("git reset --hard; rm b");
  expect((await runInProcess(["undo", "--dry-run"])).stdout).toMatch(/\n {2}restore +b\n {2}revert +src\/a\n$/);
  expect(await runInProcess(["undo"])).toMatchObject({ code: 2, stderr: expect.stringContaining("Add --yes") });
  expect(await runInProcess(["undo", "nosuch", "--yes"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no checkpoint"),
  });
  expect(await runInProcess(["undo", "--yes", "--", ".."])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("outside"),
  });
  await runInProcess(["undo", "--yes", "--", "a"], { cwd: join(project, "src") });
  expect(runScript("cat src/a; ls")).toBe("edited\nsrc\n");
  await runInProcess(["undo", checkpointId.slice(0, 6), "--yes", "--", "b"]);
  expect(runScript("cat b")).toBe("b\n");
  await runInProcess(["undo", "--yes"]);
  expect(runScript("ls")).toBe("src\n");
});

test("an approver's allow gets a checkpoint of the project at the time of approval", async () => {
  const environment = createEnvironment();
  const { answerPrompt, waitForPrompt } = await connectApprover(environment);
  const result = (await environment.createSession()).check({ ...RESET_CALL, wait: true });
  const prompt = await waitForPrompt();
  environment.runScript("echo later > src/a");
  await answerPrompt(prompt, "once");
  const { checkpointId } = await result;
  expect(environment.readAuditLog().at(-1)).toMatchObject({ event: "answer", behavior: "allow", checkpointId });
  environment.runScript("git reset --hard");
  await environment.runInProcess(["undo", checkpointId, "--yes"]);
  expect(environment.read("src/a")).toBe("later\n");
});

test("the classifier's approval gets a checkpoint", async () => {
  const { environment, session } = await setUpAutoMode(mockModelReply("approve"));
  const { listCheckpoints } = createEnvironment(environment);
  const { reason, checkpointId } = await session.check(RESET_CALL);
  expect([reason.code, await listCheckpoints()]).toMatchObject(["classifier-approved", [{ checkpointId }]]);
});

test("an ask that is left to the host's own prompt gets a checkpoint", async () => {
  const { getHookBehavior, loadPayload, listCheckpoints } = createEnvironment(await installSharedHook("claude"));
  expect(await getHookBehavior(loadPayload("Bash", createCommandOverrides("git clean -f")))).toBe("ask");
  expect(await listCheckpoints()).toMatchObject([{ command: "git clean -f", agent: "claude" }]);
});

test("without a checkpoint, only a rule that names the form still allows it", async () => {
  const { createSession, write, home, runScript } = createEnvironment();
  const session = await createSession({ mode: "bypassPermissions" });
  runScript(`truncate -s ${MAX_CHECKPOINT_FILE_BYTES + 1} src/large`);
  const namesFile = { message: expect.stringContaining("src/large") };
  expect(await session.check(createBashCall("rm -r src"))).toMatchObject({ behavior: "ask", reason: namesFile });
  expect(await session.check(RESET_CALL)).toMatchObject({ behavior: "allow", reason: namesFile });
  runScript("git add --intent-to-add src/large");
  expect(await session.check(RESET_CALL)).toMatchObject({ behavior: "ask", reason: namesFile });

  runScript("rm -r ~/.permd/checkpoints");
  write(join(home, ".permd/checkpoints"), "not a directory");
  expect(await session.check(RESET_CALL)).toMatchObject({ behavior: "ask", reason: { code: "destructive" } });
  const { behavior, checkpointId, reason } = await (await createSession({ allow: ["Bash(git reset --hard)"] })).check(
    RESET_CALL,
  );
  expect([behavior, checkpointId, reason.message]).toEqual([
    "allow",
    undefined,
    expect.stringContaining("cannot reverse"),
  ]);
});

test("clients get each file's diff, except that of a secret or binary file", async () => {
  const { connectClient, createSession, runScript, project } = createEnvironment();
  const { checkpointId } = await (await createSession()).check(RESET_CALL);
  runScript(String.raw`echo é > src/a; rm b; echo KEY=1 > .env; printf '\0' > binary`);
  const client = await connectClient();
  const getDiff = (path) => client.request("getCheckpointDiff", { folder: project, checkpointId, path });
  expect(await Promise.all(["src/a", "b", ".env", "binary"].map(getDiff))).toEqual([
    { patch: "@@ -1 +1 @@\n-edited\n+é\n" },
    { patch: "@@ -1 +0,0 @@\n-b\n" },
    { patch: "", withheld: "secret" },
    { patch: "", withheld: "binary" },
  ]);
});

test("an agent can neither undo, nor read or change the store, without a prompt", async () => {
  const { createSession } = createEnvironment();
  const session = await createSession({ allow: ["Bash(permd *)", "Bash(cat *)", "Bash(rm *)", "Read(~/**)"] });
  await session.check(RESET_CALL);
  const expectedCodes = {
    "permd undo --yes": "tampering",
    "rm -r ~/.permd/checkpoints": "tampering",
    "cat ~/.permd/checkpoints/v1/*/cache.json": "secret",
    "permd undo --dry-run": "allow-rule",
  };
  for (const [command, code] of Object.entries(expectedCodes))
    expect((await session.check(createBashCall(command))).reason.code, command).toBe(code);
});
