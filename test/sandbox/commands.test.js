// `permd sandbox`, `permd run` and `doctor`, and real tools in the sandbox.
import { chmodSync, cpSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CLI_PATH, createTestEnvironment } from "../support/permd.js";
import { requirePrograms } from "../support/require-programs.js";
import { createSharedEnvironment } from "../support/shared-environment.js";
import { createSandboxEnvironment, requireSandbox } from "./support.js";

test("permd sandbox enables and disables the sandbox, and lists the accessible paths", async () => {
  requireSandbox();
  const { run, write, read, home, project } = createSharedEnvironment();
  write(".env", "secret");
  const settingsFile = write(join(home, ".permd/settings.json"), "// Comment\n{}");
  expect((await run(["sandbox"])).stdout).toContain("The sandbox is off.");
  expect(await run(["sandbox", "on"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("The sandbox is on."),
  });
  expect(JSON.parse((await run(["sandbox", "--json"])).stdout)).toMatchObject({
    enabled: true,
    writable: [project],
    hidden: expect.arrayContaining([`${project}/.env`]),
  });
  expect((await run(["check", "--", "npm test"])).stdout).toMatch(
    new RegExp(`profile +confined\\n +writes +${project}.*hidden .*\\.env`, "s"),
  );
  expect((await run(["doctor"])).stdout).toMatch(/ok +sandbox +The sandbox is on/);
  expect((await run(["sandbox", "off"])).code).toBe(0);
  expect(read(settingsFile)).toMatch(/^\/\/ Comment\n.*"enabled": false/s);
});

test("where the self-test fails, the sandbox is not enabled, doctor says why, and nothing runs", async () => {
  requireSandbox();
  const { spawnProgram, write, home, project } = createTestEnvironment();
  const script = `permd() { "${process.execPath}" "${CLI_PATH}" "$@"; echo "exit $?"; }
    permd sandbox on; cat ~/.permd/settings.json; echo '{"sandbox":{"enabled":true}}' > ~/.permd/settings.json
    permd doctor; permd run -- touch ran; permd stop`;
  write(join(home, ".permd/settings.json"), "{}\n");
  // No nested user namespace can be created in this namespace.
  const args = ["--unshare-user", "--disable-userns", "--dev-bind", "/", "/", "sh", "-c", script];
  const { stdout, stderr } = await spawnProgram("bwrap", args).done;
  expect(stdout).toMatch(/^The sandbox is off, and cannot run here: .*namespaces\.\nexit 1\n\{\}\n/);
  expect(stdout).toMatch(/fail +sandbox +The sandbox is enabled but not active/);
  expect(stderr).toContain("The sandbox is not available");
  expect(readdirSync(project)).toEqual([".git"]);
});

test("permd run passes its arguments unchanged, and refuses a denied command", async () => {
  const { run } = await createSandboxEnvironment({ permissions: { deny: ["Bash(touch *)"] } });
  const result = await run(
    ["run", "--", "sh", "-c", 'cat; printf "[%s]" "$@"; exit 4', "sh", "a b", "$HOME", "", "it's", "cd"],
    { input: "in" },
  );
  expect(result).toEqual({ code: 4, stdout: "in[a b][$HOME][][it's][cd]", stderr: "" });
  expect(await run(["run", "--", "touch", "x"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Bash(touch *)"),
  });
});

test.each([
  ["npm", "npm test --silent", { "package.json": { scripts: { test: "node -p '6 * 7'" } } }, []],
  ["make", "make -s", { Makefile: "all:\n\t@expr 6 '*' 7 > result; cat result\n" }, ["result"]],
  [
    "python3",
    "python3 -m venv --without-pip .venv && . .venv/bin/activate && python main.py",
    {
      "main.py":
        "import multiprocessing\nif __name__ == '__main__':\n  with multiprocessing.Manager() as m: print(m.list([42])[0])\n",
    },
    [".venv"],
  ],
  ["sh", "tool", { "~/tools/bin/tool": "#!/bin/sh\ncat ~/tools/lib/data\n", "~/tools/lib/data": "42\n" }, []],
])("a %s project runs, and is left without stray files", async (program, command, files, outputs) => {
  requirePrograms(program);
  const { runSandboxed, project, home, env } = await createSandboxEnvironment({ files, session: { agent: "claude" } });
  if (program === "sh") chmodSync(join(home, "tools/bin/tool"), 0o755);
  const expectedEntries = new Set([...readdirSync(project), ...outputs]);
  const result = await runSandboxed(command, { env: { PATH: `${env.PATH}:${home}/tools/bin` } });
  expect(result).toMatchObject({ code: 0, stdout: "42\n", stderr: "" });
  expect(new Set(readdirSync(project))).toEqual(expectedEntries);
});

test.runIf(process.getuid() === 0)("it works for an ordinary user too", async () => {
  requireSandbox();
  const { root, home, project, write, spawnProgram } = createTestEnvironment();
  const packageDirectory = dirname(dirname(CLI_PATH));
  // The checkout may be unreadable for other users.
  for (const path of [
    "package.json",
    "dist",
    "node_modules/@anthropic-ai/sandbox-runtime/package.json",
    "node_modules/@anthropic-ai/sandbox-runtime/dist",
    "node_modules/node-forge",
  ])
    cpSync(join(packageDirectory, path), join(root, "package", path), { recursive: true });
  write("config/.env", "secret\n");
  write(join(home, ".npm/entry"), "cached\n");
  await spawnProgram("chown", ["-R", "65534:65534", root]).done;
  const runAsUser = (...args) =>
    spawnProgram(process.execPath, [join(root, "package/dist/permd.cjs"), ...args], { uid: 65534, gid: 65534 }).done;
  onTestFinished(() => runAsUser("stop"));
  const script = "id -u; cat config/.env; mv config moved; echo new > ~/.npm/entry; cat ~/.npm/entry; echo x > created";
  expect(await runAsUser("run", "--", "sh", "-c", script)).toMatchObject({ code: 0, stdout: "65534\nnew\n" });
  expect(readdirSync(project).sort()).toEqual([".git", "config", "created"]);
});

test("checkPermission returns a wrapper in which allowed code cannot read a denied file", async () => {
  const files = {
    "private.txt": "denied",
    "print.js": `console.log(require("fs").readFileSync("private.txt", "utf8"))`,
  };
  const { session, runInShell } = await createSandboxEnvironment({
    files,
    permissions: { deny: ["Read(private.txt)"] },
  });
  const { behavior, updatedInput } = await session.check({
    toolName: "Bash",
    input: { command: "node print.js" },
    canRewrite: true,
  });
  expect(behavior).toBe("allow");
  expect(await runInShell(updatedInput.command)).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Read(private.txt)"),
  });
});
