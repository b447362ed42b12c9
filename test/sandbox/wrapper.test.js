// A wrapped command behaves as it would without the wrapper, and a wrapper runs only the call that it was issued for.
import { once } from "node:events";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { hasProcessWithArgument, createSandboxEnvironment } from "./support.js";
import { waitUntil } from "../support/permd.js";

const PROFILES = ["confined", "deny-only"];

test("stdin, output, signals and the exit status pass through each profile", async () => {
  const { runSandboxed, runInShell, wrapCommand, spawnProgram, root, run } = await createSandboxEnvironment();
  const expectedLines = Array.from({ length: 100_000 }, (_, index) => `${index + 1}\n`).join("");
  for (const profile of PROFILES) {
    const result = await runSandboxed(`tr a-z A-Z; echo "it's $0 $#" > /dev/stderr; exit 7`, {
      profile,
      input: "héllo\n",
    });
    expect(result, profile).toEqual({ code: 7, stdout: "HéLLO\n", stderr: "it's bash 0\n" });
    const interleaved = await wrapCommand("for i in 1 2 3; do echo out$i; echo err$i >&2; done", { profile });
    expect((await runInShell(`${interleaved} 2>&1`)).stdout, profile).toBe("out1\nerr1\nout2\nerr2\nout3\nerr3\n");
    const sequence = await wrapCommand("seq 100000", { profile });
    expect((await runInShell(`${sequence}; echo end`)).stdout === `${expectedLines}end\n`, profile).toBe(true);
    const endless = await wrapCommand("yes", { profile });
    expect(await runInShell(`${endless} | head -1`), profile).toEqual({ code: 0, stdout: "y\n", stderr: "" });

    const startCommand = async (command) => {
      const child = spawnProgram("bash", ["-c", `exec ${await wrapCommand(command, { profile })}`]);
      await once(child.stdout, "data");
      return child;
    };
    for (const signal of ["SIGTERM", "SIGINT"]) {
      const trapping = await startCommand(
        `trap 'echo cleanup; exit 5' ${signal}; echo ready; until read -t 0.1; do :; done`,
      );
      trapping.kill(signal);
      expect(await trapping.done, `${profile} ${signal}`).toEqual({ code: 5, stdout: "ready\ncleanup\n", stderr: "" });
    }
    const marker = `marker-${basename(root)}`;
    (await startCommand(`echo ready; exec -a ${marker} sleep 100`)).kill("SIGKILL");
    await waitUntil(() => !hasProcessWithArgument(marker));
  }
  const backgroundJob = await wrapCommand("(until [ -e exited ]; do sleep 0.01; done; echo late) & echo early");
  expect((await runInShell(`${backgroundJob}; echo exited; touch exited`)).stdout).toBe("early\nexited\nlate\n");
  expect(await runSandboxed("echo (")).toMatchObject({ code: 2, stderr: expect.stringContaining("syntax error") });
  expect(await runInShell(`${await wrapCommand("cat; echo done")} <&-`)).toMatchObject({ code: 0, stdout: "done\n" });
  expect(await run(["run", "--", "bash", "-c", "trap -p"])).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("the command gets the caller's variables and shell, and the caller follows a cd", async () => {
  const { runInShell, runSandboxed, wrapCommand, project, home, write } = await createSandboxEnvironment({
    files: { "it's here/a/b.js": "" },
  });
  for (const shell of ["bash", "sh", "zsh"]) {
    const wrapper = await wrapCommand(`cd "it's here" && echo $# && (exit 3)`);
    expect(await runInShell(`${wrapper}; echo $? "$PWD"`, { shell }), shell).toMatchObject({
      stdout: `0\n3 ${project}/it's here\n`,
      stderr: "",
    });
    expect((await runInShell(`${wrapper}; echo $? "$PWD"`, { shell })).stdout, shell).toBe(`126 ${project}\n`);
  }
  const zshWrapper = await wrapCommand('words="x y"; printf "[%s]" **/*.js $words');
  expect((await runInShell(`${zshWrapper}; :`, { shell: "zsh" })).stdout).toBe("[it's here/a/b.js][x y]");

  const env = { argv: "a=b\n'é'", status: "", BASH_ENV: write("startup.sh", `touch ${home}/outside 2>/dev/null`) };
  const variables = await runSandboxed('printf "[%s]" "$argv" "${status-unset}"', { env, shell: "sh" });
  expect([variables.stdout, existsSync(`${home}/outside`)]).toEqual(["[a=b\n'é'][]", false]);
  const descriptors = await runInShell(`${await wrapCommand("ls /dev/fd/")} 4<startup.sh 9<startup.sh 50<startup.sh`);
  // ls reads the directory through descriptor 3.
  expect(descriptors.stdout).toBe("0\n1\n2\n3\n");
  expect(await runInShell(`mkdir gone; cd gone; rmdir ../gone; ${await wrapCommand("true")}`)).toMatchObject({
    code: 126,
    stderr: expect.stringContaining("its directory does not exist"),
  });
});

test("a wrapper runs nothing if it is used or altered, or its session or daemon has ended", async () => {
  const { runInShell, wrapCommand, spawnProgram, killDaemon, read, client, project } = await createSandboxEnvironment({
    env: {},
  });
  const wrapper = await wrapCommand("echo run >> log");
  onTestFinished(() => rmSync(/\/tmp\/permd-sandbox-\w+/.exec(wrapper)[0], { recursive: true }));
  expect((await runInShell(wrapper)).code).toBe(0);
  const otherSession = await client.createSession({ cwd: project });
  const orphanedWrapper = await wrapCommand("echo orphaned >> log", { session: otherSession });
  await otherSession.close();
  const alteredWrapper = (await wrapCommand("echo run >> log")).replace("echo run", "echo altered");
  const wrongTickets = ["00", "../x"].map((ticket) => wrapper.replace(/run \w+/, `run ${ticket}`));
  for (const text of [wrapper, alteredWrapper, orphanedWrapper, ...wrongTickets])
    expect(await runInShell(text)).toMatchObject({ code: 126, stderr: expect.stringContaining("without the wrapper") });

  const unusedWrapper = await wrapCommand("echo late >> log");
  const survivor = await wrapCommand("echo before; read; echo after; exit 4", { profile: "deny-only" });
  const child = spawnProgram("bash", ["-c", survivor]);
  await once(child.stdout, "data");
  await killDaemon();
  child.stdin.end();
  expect(await child.done).toEqual({
    code: 4,
    stdout: "before\nafter\n",
    stderr: expect.stringContaining("daemon stopped during"),
  });
  expect(await runInShell(unusedWrapper)).toMatchObject({ code: 126, stderr: expect.stringContaining("has stopped") });
  expect(read("log")).toBe("run\n");
});

test("files under /tmp are shared with the next call and with the host", async () => {
  const { runSandboxed, root, session } = await createSandboxEnvironment();
  const prefix = `/tmp/shared-${basename(root)}`;
  const [output, directory, script, hostDirectory, unnamed] = ["output", "directory", "script", "host", "unnamed"].map(
    (name) => `${prefix}-${name}`,
  );
  onTestFinished(() =>
    [output, directory, script, hostDirectory, unnamed].forEach((path) =>
      rmSync(path, { recursive: true, force: true }),
    ),
  );
  const temporaryFile = (
    await runSandboxed(
      `echo one > ${output}; mkdir ${directory}; echo two > ${directory}/file; f=$(mktemp); echo three > $f; echo -n $f`,
    )
  ).stdout;
  const paths = [output, `${directory}/file`, temporaryFile];
  expect(paths.map((path) => readFileSync(path, "utf8"))).toEqual(["one\n", "two\n", "three\n"]);
  expect((await runSandboxed(`cat ${paths.join(" ")}; sed -i s/one/four/ ${output}`)).stdout).toBe("one\ntwo\nthree\n");
  expect(readFileSync(output, "utf8")).toBe("four\n");

  mkdirSync(hostDirectory);
  writeFileSync(script, `echo five > ${hostDirectory}/file; cat ${unnamed}`);
  writeFileSync(unnamed, "private");
  expect((await runSandboxed(`ls ${hostDirectory}; bash ${script}; rm ${script}`)).stdout).toBe("");
  expect([readFileSync(`${hostDirectory}/file`, "utf8"), existsSync(script)]).toEqual(["five\n", false]);
  expect(
    await runSandboxed(
      `rm -rf ${hostDirectory} && mkdir ${hostDirectory} && touch ${hostDirectory}/new /var/tmp/kept /dev/shm/kept`,
    ),
  ).toMatchObject({ code: 0 });
  expect(readdirSync(hostDirectory)).toEqual(["new"]);
  expect((await runSandboxed("ls /var/tmp/kept /dev/shm/kept")).code).toBe(0);
  await session.close();
  expect([lstatSync(directory).isDirectory(), existsSync(output), existsSync(temporaryFile)]).toEqual([
    true,
    true,
    false,
  ]);
});
