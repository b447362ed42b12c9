// Programs that start another command and have no other relevant effect. Allow rules match the nested command.
import { type Argument, UNKNOWN_TEXT } from "../../effects/invocation.ts";
import { createKnownArgument, getKnownPrefix, mayChangeWordCount } from "../argument.ts";
import type { ProgramEntry } from "../entry.ts";
import type { ProgramCall } from "../program-call.ts";
import { createRunnerEntry, inspectRunner, mapNamesToEntry } from "./development/helpers.ts";

const WRAPPER = { category: "wrapper", style: "getopt", operands: "command" } as const;
const UNKNOWN_WORDS: Argument = {
  kind: "unknown",
  text: UNKNOWN_TEXT,
  mayBeFlag: true,
  maySplit: true,
  span: undefined,
};

/**
 * For `env` and `sudo`: adds the nested command that follows any `NAME=value` operands. Returns false if there is none.
 */
export function addCommandAfterAssignments(call: ProgramCall, directory: Argument | undefined): boolean {
  const { operands, operandWordIndexes } = call.parsed;
  const assignmentsStart = operands[0]?.text === "-" ? 1 : 0;
  const index = operands.findIndex(
    (word, operandIndex) =>
      operandIndex >= assignmentsStart && (!getKnownPrefix(word).includes("=") || mayChangeWordCount(word)),
  );
  const wordIndex = operandWordIndexes[index];
  const nested = wordIndex === undefined ? undefined : call.addNestedCommand(wordIndex);
  if (nested) Object.assign(nested, { environment: operands.slice(assignmentsStart, index), directory });
  return nested !== undefined;
}

/** Without PATH, bash looks for programs in the working directory too. Without HOME, `$HOME/x` is `/x`. */
function clearsPathVariables(call: ProgramCall): boolean {
  const unsetsPathVariable = call
    .getFlagValues("-u")
    .some(({ kind, text }) => kind !== "known" || /^(?:PATH|HOME|PWD)$/.test(text));
  return unsetsPathVariable || call.hasFlag("-i") || call.operands[0]?.text === "-";
}

function inspectEnv(call: ProgramCall): void {
  if (clearsPathVariables(call)) call.requireRule("it drops PATH, HOME or PWD");
  if (call.hasFlag("-S")) call.addNestedScript([...call.getFlagValues("-S"), ...call.operands]);
  else if (!addCommandAfterAssignments(call, call.getLastFlagValue("-C"))) {
    call.setCategory("readOnly");
    call.addRisk("secret", "it prints the environment");
  }
}

function getXargsSeparator(call: ProgramCall): "blank" | "line" | "newline" | "nul" | "other" {
  const flag = call.getFlags("-0", "-d").at(-1);
  if (!flag) return call.hasFlag("-I", "-i") ? "line" : "blank";
  if (flag.name === "-0") return "nul";
  return flag.values[0]?.text === "\\n" ? "newline" : "other";
}

function inspectXargs(call: ProgramCall): void {
  const words = call.operands.length > 0 ? call.operands : [createKnownArgument("echo")];
  const replaceFlag = call.getFlags("-I", "-i").at(-1);
  const placeholder = replaceFlag && (replaceFlag.values[0] ?? createKnownArgument("{}"));
  // In GNU xargs, a later -L or -n disables -I.
  const isReplaceDisabled = call
    .getFlags("-L", "-n")
    .some(
      ({ name, values, start }) =>
        start > (replaceFlag?.start ?? Infinity) && (name === "-L" || values[0]?.text !== "1"),
    );
  if (
    call.hasFlag("-a", "-J") ||
    isReplaceDisabled ||
    (placeholder && (placeholder.kind !== "known" || placeholder.text === ""))
  ) {
    call.requireRule("the arguments that it adds cannot be determined");
    call.nestedCommands.push({ kind: "command", words: [...words, UNKNOWN_WORDS], isTransparentWrapper: true });
    return;
  }
  // Versions differ on whether the program's own name is replaced.
  if (placeholder && words[0] && (words[0].kind !== "known" || words[0].text.includes(placeholder.text))) {
    call.addRisk("mayRunUnanalyzedCode", "its program name contains the placeholder", words[0]);
  }
  const separator = getXargsSeparator(call);
  call.nestedCommands.push({
    kind: "perInput",
    words,
    placeholder: placeholder?.text,
    separator,
    isTransparentWrapper: true,
  });
}

export const WRAPPERS: ProgramEntry[] = [
  {
    names: "env",
    ...WRAPPER,
    flags: {
      harmless: "-i|--ignore-environment -u|--unset= -C|--chdir= -0|--null",
      runsCode: "-S|--split-string= -P=",
    },
    flagsEndAfter: 1,
    operands: "text...",
    inspect: inspectEnv,
    note: "It may not drop `PATH`, `HOME` or `PWD`, as `-i` does.",
    examples: {
      approved: ["env CI=1 ls", "env -u X ls -l"],
      asks: ["env", "env A=1", "env rm a.txt", "env -S 'rm a.txt'", "env -C /etc ls"],
    },
  },
  {
    names: "xargs",
    ...WRAPPER,
    flags: {
      harmless: `-0|--null -d|--delimiter= -E= -I= -i|--replace=? -J= -L= -n|--max-args= -P|--max-procs= -r|--no-run-if-empty
        -s|--max-chars= -t|--verbose -x|--exit`,
      read: "-a|--arg-file=",
    },
    flagsEndAfter: 1,
    operands: "text...",
    inspect: inspectXargs,
    examples: {
      approved: ["xargs", "find src -print0 | xargs -0 wc -l", "find src -name '*.ts' | xargs -I{} head -1 {}"],
      asks: ["xargs rm", "cat a.txt | xargs cat", "xargs -a a.txt cat", "xargs --process-slot-var=PATH ls"],
    },
  },
  {
    names: "timeout gtimeout",
    ...WRAPPER,
    flags: { harmless: "-s|--signal= -k|--kill-after= -p|--preserve-status -f|--foreground -v|--verbose" },
    operands: "text command",
    examples: { approved: ["timeout -s KILL 5 cat a.txt"], asks: ["timeout 5 rm a.txt"] },
  },
  {
    names: "time",
    ...WRAPPER,
    flags: { harmless: "-p|--portability -v|--verbose -l -h -f|--format= -a|--append", write: "-o|--output=" },
    examples: { approved: ["/usr/bin/time -v ls"], asks: ["/usr/bin/time -o marker ls", "time rm a.txt"] },
  },
  {
    names: "nice",
    ...WRAPPER,
    flags: { harmless: "-n|--adjustment|-NUM=" },
    examples: { approved: ["nice -n 5 ls", "nice -10 ls"], asks: ["nice rm a.txt"] },
  },
  {
    names: "stdbuf",
    ...WRAPPER,
    flags: { harmless: "-i|--input= -o|--output= -e|--error=" },
    examples: { approved: ["stdbuf -oL cat a.txt"], asks: ["stdbuf -oL rm a.txt"] },
  },
  {
    // rtk filters the output of a nested command, and also has its own subcommands.
    names: "rtk",
    reason: "it runs another program",
    flags: { harmless: "-v|--verbose -u|--ultra-compact --skip-env" },
    operands: "command",
    subcommands: {
      ...mapNamesToEntry("proxy run err test summary", createRunnerEntry({ script: "-c|--command=" })),
      ...mapNamesToEntry("read smart json log", {
        flags: { harmless: "-l|--level= -m|--max-lines=" },
        operands: "read...",
      }),
    },
    inspect(call) {
      if (call.parsed.subcommands.length === 0) inspectRunner(call);
    },
    examples: { asks: ["rtk git status", "rtk proxy ls", "rtk read a.txt"] },
  },
  {
    names: "nohup builtin noglob",
    ...WRAPPER,
    infoFlags: "",
    examples: { approved: ["nohup ls", "builtin echo x"], asks: ["nohup rm a.txt"] },
  },
  {
    names: "exec",
    ...WRAPPER,
    flags: { needsRule: "-a= -c -l" },
    examples: { approved: ["exec ls"], asks: ["exec rm a.txt", "exec -a rm ls"] },
  },
  {
    names: "command",
    ...WRAPPER,
    flags: { harmless: "-p", readOnly: "-v -V" },
    flagsEndAfter: 1,
    operands: (call) => (call.hasFlag("-v", "-V") ? "text..." : "command"),
    examples: { approved: ["command -v rm", "command ls"], asks: ["command rm a.txt", "command rm -v a.txt"] },
  },
];
