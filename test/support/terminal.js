// Runs permd in a real terminal: a dedicated tmux server inside a test environment.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";
import { CLI_PATH } from "./permd.js";
import { requirePrograms } from "./require-programs.js";

/** The shell outlives permd, and prints its exit code and whether the terminal settings were restored. */
const WRAPPER_SCRIPT = `echo before; saved=$(stty -g); "$@"; code=$?
[ "$saved" = "$(stty -g)" ] && echo "exit $code, restored" || echo "exit $code, not restored"; exec cat`;
let serverCount = 0;

/** Quotes `word` for tmux's command parser, with an octal escape for each ASCII character that could be syntax. */
const quoteTmuxWord = (word) =>
  `"${word.replace(/[^\w\P{ASCII}]/gu, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;

/** Returns a function that runs a tmux command through one control-mode client, so that it starts no process. */
function openControlClient(serverArguments, env) {
  const args = [...serverArguments, "-C", "attach-session", "-f", "no-output,ignore-size"];
  const client = spawn("tmux", args, { env, stdio: ["pipe", "pipe", "ignore"] });
  client.stdin.on("error", () => {});
  const closed = once(client, "close");
  onTestFinished(() => {
    client.stdin.write("kill-server\n");
    return closed;
  });
  const pendingCommands = [];
  let reply;
  createInterface({ input: client.stdout }).on("line", (line) => {
    if (!reply) {
      // The flag 1 marks the reply to a command from stdin.
      const id = /^%begin (\d+ \d+ 1)$/.exec(line)?.[1];
      if (id) reply = { id, text: "" };
    } else if (line === `%end ${reply.id}` || line === `%error ${reply.id}`) {
      const command = pendingCommands.shift();
      if (line.startsWith("%end")) command?.resolve(reply.text);
      else command?.reject(new Error(`tmux: ${reply.text}`));
      reply = undefined;
    } else reply.text += `${line}\n`;
  });
  return (...words) =>
    new Promise((resolve, reject) => {
      pendingCommands.push({ resolve, reject });
      client.stdin.write(`${words.map(quoteTmuxWord).join(" ")}\n`);
    });
}

const containsPattern = (text, pattern) => (typeof pattern === "string" ? text.includes(pattern) : pattern.test(text));

/**
 * Input is asynchronous, so the first wait after it throws if the previous wait's screen satisfies it too: such a wait
 * could end before the program has read the input.
 */
export function startTerminal(
  environment,
  args,
  { columns = 80, rows = 24, env = {}, cwd = environment.project, program = [process.execPath, CLI_PATH] } = {},
) {
  requirePrograms("tmux");
  const serverArguments = ["-u", "-f", "/dev/null", "-S", join(environment.root, `tmux-${serverCount++}`)];
  const runTmux = (...words) =>
    execFileSync("tmux", [...serverArguments, ...words], { env: environment.env, encoding: "utf8" });
  const { NODE_COMPILE_CACHE = "" } = process.env;
  const variables = Object.entries({ NODE_COMPILE_CACHE, ...env }).map(([name, value]) => `${name}=${value}`);
  const command = ["sh", "-c", WRAPPER_SCRIPT, "sh", "env", ...variables, ...program, ...args];
  runTmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "-c", cwd, ...command);
  const runControlCommand = openControlClient(serverArguments, environment.env);
  let lastScreen = "";
  let hasSentInput = false;

  async function waitForScreen(isExpected, description, ...captureFlags) {
    if (hasSentInput && isExpected(lastScreen))
      throw new Error(`The screen from before the input also satisfies the wait for ${description}:\n${lastScreen}`);
    hasSentInput = false;
    const captureScreen = async () =>
      isExpected((lastScreen = await runControlCommand("capture-pane", "-p", ...captureFlags)));
    await vi.waitUntil(captureScreen, { timeout: 30_000, interval: 30 }).catch((cause) => {
      throw new Error(`The wait for ${description} failed. The screen was:\n${lastScreen}`, { cause });
    });
    return lastScreen;
  }
  function sendInput(...words) {
    hasSentInput = true;
    void runControlCommand(...words);
  }
  return {
    runTmux,
    /** Waits until the screen contains each string or pattern, and returns the screen text. */
    waitForText: (...expected) =>
      waitForScreen((text) => expected.every((pattern) => containsPattern(text, pattern)), expected.join(", ")),
    /** Like `waitForText`, for the text with its escape sequences. */
    waitForStyledText: (pattern) => waitForScreen((text) => containsPattern(text, pattern), pattern, "-e"),
    /** `presentPattern` excludes the blank screen between two frames. */
    waitForTextAbsent: (pattern, presentPattern) =>
      waitForScreen(
        (text) => containsPattern(text, presentPattern) && !containsPattern(text, pattern),
        `no ${pattern}`,
      ),
    press: (...keys) => sendInput("send-keys", ...keys),
    type: (text) => sendInput("send-keys", "-l", "--", text),
    paste(text) {
      sendInput("set-buffer", "--", text);
      sendInput("paste-buffer", "-p");
    },
    resize: (width, height) => sendInput("resize-window", "-x", String(width), "-y", String(height)),
  };
}
