// `canRewrite` and `updatedInput` in the protocol, including execution of the returned commands.
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectApprover, createBashCall } from "../support/permd.js";
import { requirePrograms } from "../support/require-programs.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

async function setUpSandbox(sessionOptions) {
  requirePrograms("bwrap", "python3");
  const environment = createSharedEnvironment();
  environment.write(join(environment.home, ".permd/settings.json"), { sandbox: { enabled: true } });
  environment.write("denied.txt", "hidden-content");
  environment.write("read.py", "print('started')\nprint(open('denied.txt').read())\n");
  const session = await environment.createSession({ deny: ["Read(denied.txt)"], ...sessionOptions });
  const check = (command, params) => session.check(createBashCall(command, { canRewrite: true, ...params }));
  async function runInput({ command }) {
    const child = environment.spawnProgram("bash", ["-c", command]);
    child.stdin.end();
    return (await child.done).stdout;
  }
  return { environment, session, check, runInput };
}

test("code runs in the sandbox without a prompt, after a checkpoint, and is logged as the agent wrote it", async () => {
  const { environment, check, runInput } = await setUpSandbox();
  const result = await check("python3 read.py");
  expect(result).toMatchObject({ behavior: "allow", sandboxProfile: "confined", checkpointId: expect.any(String) });
  expect(environment.readAuditLog().at(-1)).toMatchObject({
    call: { input: { command: "python3 read.py" } },
    sandboxProfile: "confined",
  });

  // A host that evaluates the wrapper again gets the same allow; one that can rewrite gets a new wrapper.
  const repeatedResult = await check(result.updatedInput.command, { canRewrite: false });
  expect([repeatedResult.behavior, repeatedResult.updatedInput]).toEqual(["allow", undefined]);
  expect(await runInput(result.updatedInput)).toBe("started\n");
  expect(await runInput(result.updatedInput)).toBe("");
  expect(await runInput((await check(result.updatedInput.command)).updatedInput)).toBe("started\n");

  const plainResult = await check("python3 read.py", { canRewrite: false });
  expect([plainResult.behavior, plainResult.updatedInput]).toEqual(["ask", undefined]);
  const mixedResult = await check("python3 read.py | cat; ps -p 1 -o pid= | tr -d ' '");
  expect(await runInput(mixedResult.updatedInput)).toBe("started\n1\n");
});

test("approved code cannot read a denied file, unless the user approves running it outside the sandbox", async () => {
  const { environment, check, runInput } = await setUpSandbox({ ask: ["Bash(python3 read.py --ask)"] });
  const approver = await connectApprover(environment);
  const approvedCheck = check("python3 read.py --ask", { wait: true });
  await approver.answerPrompt(await approver.waitForPrompt(), "once");
  expect(await runInput((await approvedCheck).updatedInput)).toBe("started\n");

  const outsideCheck = check("# permd: outside sandbox\npython3 read.py", { wait: true });
  await approver.answerPrompt(await approver.waitForPrompt(1), "always");
  for (const { behavior, updatedInput } of [await outsideCheck, await check("python3 read.py")])
    expect([behavior, updatedInput]).toEqual(["allow", undefined]);
});

test("a command that cannot be wrapped asks, even in bypass mode", async () => {
  const { check } = await setUpSandbox({ mode: "bypassPermissions" });
  const { behavior, reason, requestId } = await check(`python3 read.py ${"x".repeat(125_000)}`);
  expect([behavior, reason.code, typeof requestId]).toEqual(["ask", "sandbox", "string"]);
});
