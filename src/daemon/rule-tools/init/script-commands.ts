// Finds the commands in a script that a task starts.
import { resolve } from "node:path";
import type { RunEffect } from "../../../effects/effects.ts";
import { NodeFileSystem } from "../../../files/node-file-system.ts";
import { listEmbeddedCommands, listScriptCommands } from "../../../shell/tasks/embedded-commands.ts";

const SHELL = /^(?:ba|z|da)?sh$/;
const INTERPRETER = /^(?:node|tsx|ts-node|zx|bun|deno|python[\d.]*|ruby|perl)$/;

/** Returns the shell commands in the script file that the effect runs; empty if it runs no script. */
export function readScriptCommands({ words, invocation: { canonical }, location }: RunEffect, cwd: string): string[] {
  const [program = ""] = canonical.path;
  const [isShell, isInterpreter] = [SHELL.test(program) || program === "source", INTERPRETER.test(program)];
  const operand = words.slice(1).find(({ text }) => !text.startsWith("-") && text !== "run");
  const path = (isShell || isInterpreter ? operand : words[0])?.text;
  if (path === undefined || path.includes("\0") || !(isShell || isInterpreter || path.includes("/"))) return [];
  const text = new NodeFileSystem().readText(resolve(location?.directories[0] ?? cwd, path))?.replace(/^\uFEFF/, "");
  if (!text) return [];
  if (isInterpreter) return listEmbeddedCommands(text);
  return isShell || path.endsWith(".sh") || text.startsWith("#!") ? listScriptCommands(text) : [];
}
