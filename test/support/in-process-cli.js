// Runs the built CLI bundle in this process, because starting Node costs more than most commands do.
// Invariants: each run has new module state and its own `process` object; and the worker's real cwd and environment,
// which Node's built-in modules read, are the command's until it finishes. Runs are therefore serialized.
import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Readable, Writable } from "node:stream";
import { compileFunction } from "node:vm";

const BUNDLE_PARAMETERS = ["module", "require", "__filename", "__dirname", "process"];
const INHERITED_PROPERTIES = "arch cwd env execPath getuid kill nextTick pid platform version versions".split(" ");

let evaluateBundle;
let previousRun = Promise.resolve();

function replaceEnvironment(env) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** Has no `exit` or `umask`, so a command that calls one fails instead of changing the worker. */
function createProcessObject(args, output) {
  const createOutputStream = (name) =>
    new Writable({
      write(chunk, _, callback) {
        output[name] += chunk;
        callback();
      },
    });
  return Object.assign(new EventEmitter(), Object.fromEntries(INHERITED_PROPERTIES.map((key) => [key, process[key]])), {
    argv: [process.execPath, ...args],
    execArgv: [],
    stdin: Readable.from([]),
    stdout: createOutputStream("stdout"),
    stderr: createOutputStream("stderr"),
  });
}

async function runBundle(args, { cwd, env }) {
  const bundlePath = join(dirname(args[0]), "cli.cjs");
  evaluateBundle ??= compileFunction(readFileSync(bundlePath, "utf8"), BUNDLE_PARAMETERS, { filename: bundlePath });
  const output = { stdout: "", stderr: "" };
  const processObject = createProcessObject(args, output);
  const requireWithNode = createRequire(bundlePath);
  // `getBuiltinModule` skips Vitest's resolve hooks.
  const requireModule = (name) =>
    /^(?:node:)?process$/.test(name) ? processObject : (process.getBuiltinModule(name) ?? requireWithNode(name));
  const [previousCwd, previousEnv] = [process.cwd(), { ...process.env }];
  try {
    process.chdir(cwd);
    replaceEnvironment(env);
    const module = { exports: {} };
    evaluateBundle(module, requireModule, bundlePath, dirname(bundlePath), processObject);
    await module.exports.completion;
    return { code: processObject.exitCode ?? 0, ...output };
  } finally {
    replaceEnvironment(previousEnv);
    process.chdir(previousCwd);
  }
}

/** `args` starts with the path of the bin. Options: `cwd`, `env`. Resolves to `{ code, stdout, stderr }`. */
export function runCliInProcess(args, options) {
  const result = previousRun.then(() => runBundle(args, options));
  previousRun = result.catch(() => {});
  return result;
}
