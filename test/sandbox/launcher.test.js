// The launcher loses no output silently, whatever the caller's variables, limits and descriptors are.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, mkdtempDisposableSync, openSync, readdirSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { pollFifo } from "../../src/sandbox/launcher/fifo.ts";
import { killProcessGroup } from "../../src/sandbox/process-group.ts";
import { createSandboxEnvironment } from "./support.js";

test("the caller's variables do not affect the launcher, and its limits get a refusal", async () => {
  const { runSandboxed, runInShell, wrapCommand } = await createSandboxEnvironment();
  const scriptVariables = ["argv", "group_id", "pending_signals", "is_interrupted", "status", "report", "path", "fd"];
  const env = {
    ...Object.fromEntries(scriptVariables.map((name) => [name, "9"])),
    FUNCNEST: "1",
    POSIXLY_CORRECT: "1",
    IFS: "1",
    GLOBIGNORE: "*",
    SHELLOPTS: "noclobber:noglob",
  };
  const command = "printf %s $'a\x01\x7f\r\\\\é'; echo $FUNCNEST$argv; exit 3";
  expect(await runSandboxed(command, { env, shell: "sh" })).toEqual({
    code: 3,
    stdout: "a\x01\x7f\r\\é19\n",
    stderr: "",
  });

  const manyVariables = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`V${index}`, ""]));
  expect(await runSandboxed("true", { env: manyVariables })).toMatchObject({
    code: 126,
    stderr: expect.stringContaining("environment variables"),
  });
  expect(await runInShell(`ulimit -n 32; ${await wrapCommand("true")}`)).toMatchObject({
    code: 126,
    stderr: expect.stringContaining("ulimit -n"),
  });
});

test("a non-blocking pipe gets all output, and a write error is reported", async () => {
  const { runInShell, wrapCommand } = await createSandboxEnvironment();
  // The output exceeds the pipe's capacity, and the reader starts only after the command has written all of it.
  const wrapper = await wrapCommand("head -c 100000 /dev/zero; touch written");
  const reader = "until [ -e written ]; do sleep 0.01; done; wc -c";
  const setNonBlocking = "dd if=/dev/null oflag=nonblock status=none";
  expect(await runInShell(`{ ${setNonBlocking}; ${wrapper}; touch written; } | { ${reader}; }`)).toEqual({
    code: 0,
    stdout: "100000\n",
    stderr: "",
  });
  expect((await runInShell(`${await wrapCommand("echo text")} >/dev/full`)).stderr).toContain("No space left");
});

test("concurrent commands leave no FIFO, and cannot access the runtime directory", async () => {
  const { runSandboxed, listSucceeding, wrapCommand } = await createSandboxEnvironment();
  const [directory] = /\/tmp\/permd-sandbox-\w+/.exec(await wrapCommand("true"));
  const entries = readdirSync(directory);
  const results = await Promise.all([1, 2, 3].map((index) => runSandboxed(`echo ${index}; exit ${index}`)));
  expect(results).toEqual([1, 2, 3].map((index) => ({ code: index, stdout: `${index}\n`, stderr: "" })));
  expect(readdirSync(directory)).toEqual(entries);
  const probes = [`cat ${directory}/launcher`, `test -p ${directory}/control`, `touch ${directory}/new`];
  for (const profile of ["confined", "deny-only"])
    expect(await listSucceeding(probes, { profile }), profile).toEqual([]);
});

test("pollFifo returns the text once the last writer has closed the FIFO", async () => {
  using directory = mkdtempDisposableSync(`${tmpdir()}/permd-fifo-`);
  const path = `${directory.path}/fifo`;
  execFileSync("mkfifo", [path]);
  const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeFd = openSync(path, constants.O_WRONLY);
  const result = pollFifo(readFd);
  writeSync(writeFd, "é\0text");
  closeSync(writeFd);
  expect(await result).toBe("é\0text");
});

test("killProcessGroup kills a leader that has not created its group yet", async () => {
  const child = spawn("cat");
  onTestFinished(() => child.stdin.destroy());
  killProcessGroup(child.pid);
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
});
