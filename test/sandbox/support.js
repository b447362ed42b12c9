// Runs commands through real wrappers, as an agent's shell does.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished, TestRunner } from "vitest";
import { createTestEnvironment } from "../support/permd.js";
import { requirePrograms } from "../support/require-programs.js";
import { createSharedEnvironment } from "../support/shared-environment.js";

/** Skips the current test where no sandbox can start. In CI it throws instead. */
export function requireSandbox() {
  requirePrograms("bwrap", "nsenter");
  if (spawnSync("bwrap", ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "true"]).status === 0) return;
  if (process.env.CI) throw new Error("bwrap cannot create namespaces");
  TestRunner.getCurrentTest().context.skip("bwrap cannot create namespaces");
}

/**
 * Creates a test environment with a real git repository, `files` in it, and one session. With `env`, it has its own
 * daemon, and its home directory is in `root`.
 */
export async function createSandboxEnvironment({ permissions, files = {}, env, session: sessionOptions } = {}) {
  requireSandbox();
  const environment = env ? createTestEnvironment(env) : createSharedEnvironment();
  const { project, home, write } = environment;
  const runGit = (...args) => execFileSync("git", args, { cwd: project, env: environment.env, encoding: "utf8" });
  write(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
  write(join(home, ".permd/settings.json"), { sandbox: { enabled: true }, permissions });
  rmSync(join(project, ".git"), { recursive: true });
  runGit("init", "--quiet");
  for (const [path, content] of Object.entries(files)) write(path.replace(/^~/, home), content);
  const client = await environment.connectClient();
  const session = await client.createSession({ cwd: project, ...sessionOptions });
  // A clean stop removes the daemon's directories in /tmp.
  if (env) onTestFinished(() => environment.runInProcess(["stop"]));

  const wrapCommand = async (command, { profile, session: target = session } = {}) =>
    (await client.request("wrapCommand", { sessionId: target.id, command, profile })).command;

  /** Resolves to `{ code, stdout, stderr }`. Options: `input`, `shell`, and those of `spawn`. */
  function runInShell(text, { input, shell = "bash", ...options } = {}) {
    const child = environment.spawnProgram(shell, ["-c", text], options);
    child.stdin.end(input);
    return child.done;
  }

  const runSandboxed = async (command, { profile, session: target, ...options } = {}) =>
    runInShell(await wrapCommand(command, { profile, session: target }), options);

  /** Like `runSandboxed`, but the daemon does not analyze the command, as with project code. */
  const runUnseen = (code, options = {}) =>
    runSandboxed('eval "$PROBE"', { ...options, env: { ...options.env, PROBE: code } });

  /** Runs each of `commands` in one sandbox, and resolves to those that succeed. */
  async function listSucceeding(commands, options) {
    const script = commands.map((command, index) => `(${command}) >/dev/null 2>&1 && echo ${index}`).join("\n");
    const { stdout, stderr } = await runUnseen(`${script}\necho end`, options);
    if (!stdout.endsWith("end\n")) throw new Error(`The sandbox did not run the commands: ${stderr}`);
    return stdout
      .split("\n")
      .slice(0, -2)
      .map((index) => commands[index]);
  }

  return { ...environment, client, session, runGit, wrapCommand, runInShell, runSandboxed, runUnseen, listSucceeding };
}

/** Starts an HTTP server outside the sandbox, on the unix socket `path` or else on the host's loopback. */
export async function startHostServer(path) {
  const requests = [];
  const server = createServer((request, response) => response.end(`host ${requests.push(request.url)}`));
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { port: server.address().port, requests };
}

export function hasProcessWithArgument(text) {
  return spawnSync("pgrep", ["-f", text]).status === 0;
}
