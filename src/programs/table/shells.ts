import type { Argument } from "../../effects/invocation.ts";
import { mayArgumentMatch } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";

/** Options that change neither how a script is parsed nor what it can do. */
const HARMLESS_OPTION = /^(?:pipefail|errexit|nounset|xtrace|verbose)$/;
const STANDARD_INPUT = /^\/(?:dev\/stdin|dev\/fd\/0|proc\/self\/fd\/0)$/;

function inspectScriptFile(call: ProgramCall, path: Argument): void {
  // zsh's -n still expands some words.
  const isSyntaxCheck = call.hasFlag("-n") && call.hasOnlyFlags("-n") && call.name !== "zsh";
  call.files.push({ access: "read", path, printsNoContent: !call.hasFlag("-n", "-v", "-x") });
  if (isSyntaxCheck) call.setCategory("readOnly");
  else if (/^\/(?:dev|proc)\//.test(path.text))
    call.addRisk("mayRunUnanalyzedCode", "it runs a script from a stream", path);
  else call.requireRule("it runs a script file");
}

function inspectShell(call: ProgramCall): void {
  const [firstOperand, ...parameters] = call.operands.slice(call.operands[0]?.text === "-" ? 1 : 0);
  if (call.getFlagValues("-o").some(({ text }) => !HARMLESS_OPTION.test(text)))
    call.requireRule("-o changes how the script runs");
  // A shell takes an option's value from the next word, even in the middle of a bundle.
  const hasAttachedOptionValue = call.getFlags("-o", "-O").some(({ start, end }) => end === start + 1);
  if (hasAttachedOptionValue || (firstOperand && mayArgumentMatch(firstOperand, /^\+/)))
    call.addRisk("mayRunUnanalyzedCode", "its options could not be read");
  const isTransparentWrapper = call.category === "wrapper";
  if (call.hasFlag("-c")) {
    if (firstOperand)
      call.nestedCommands.push({ kind: "script", script: firstOperand, parameters, isTransparentWrapper });
  } else if (!firstOperand || call.hasFlag("-s") || STANDARD_INPUT.test(firstOperand.text)) {
    if (call.operands.length > 0) call.requireRule("it runs a script from its input");
    call.nestedCommands.push({ kind: "scriptFromInput", isTransparentWrapper: call.category === "wrapper" });
  } else inspectScriptFile(call, firstOperand);
}

export const SHELLS: ProgramEntry[] = [
  {
    names: "sh bash dash zsh",
    category: "wrapper",
    suggestion: "exact",
    flags: {
      harmless: "-c -e -u -x -v -n -s -l|--login -o= --norc --noprofile",
      needsRule: "-i -O= --posix",
      codeFile: "--rcfile|--init-file=",
    },
    flagsEndAfter: 1,
    operands: "text...",
    inspect: inspectShell,
    note: "With `-c`, the script is judged like any other command. `-n FILE` only checks syntax.",
    examples: {
      approved: ["bash -lc 'ls src'", "sh -euo pipefail -c ls", "bash -n a.txt", "bash --version"],
      asks: ["bash a.txt", "sh -c 'rm a.txt'", "cat a.txt | sh", "bash -ic ls", "bash -n +n a.txt", 'sh -c "$x"'],
    },
  },
  {
    names: "ksh mksh ash yash fish csh tcsh nu xonsh elvish",
    suggestion: "exact",
    reason: "it runs a script in another shell's language",
    flags: { needsRule: "-c|--command|--commands -l|--login -i -e -u -x -s -o=" },
    flagsEndAfter: 1,
    inspect: inspectShell,
    examples: { asks: ["fish -c ls", "ksh a.txt"] },
  },
  {
    names: "pwsh powershell pwsh.exe powershell.exe cmd.exe",
    suggestion: "exact",
    reason: "it runs a script in another shell's language",
    style: "none",
    inspect(call) {
      const commandFlagIndex = call.operands.findIndex(({ text }) => /^[-/]+c(?:om\w*)?$/i.test(text));
      // permd has no parser for PowerShell or cmd, but their simple commands parse as POSIX shell.
      if (commandFlagIndex >= 0) call.addNestedScript(call.operands.slice(commandFlagIndex + 1), { isRemote: true });
    },
    examples: { asks: ["pwsh -Command ls", "pwsh a.ps1"] },
  },
];
