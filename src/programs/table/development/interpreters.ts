// Programs that run a script. The suggested rule names the script file, or is exact for inline code.
import type { CommandEntry, ProgramEntry } from "../../entry.ts";
import type { FlagTable } from "../../flag-types.ts";
import type { ProgramCall } from "../../program-call.ts";
import {
  checkPathTraversal,
  inspectRunner,
  matchesKnownArgument,
  suggestFirstOperand,
  suggestOperandPrefix,
  suggestPrefixThrough,
} from "./helpers.ts";
import { addPackageScript } from "./package-scripts.ts";

export const INLINE_CODE_REASON = "it runs inline code";
/** Python modules that run the code or script in their arguments. */
const CODE_RUNNING_MODULE =
  /^(?:timeit|pdb|code|runpy|trace|cProfile|profile|asyncio|doctest|IPython|ipdb|debugpy|sqlite3)$/;
/** One suggested rule covers all test files in a directory, as a rule for a test runner would. */
const TEST_FILE_PREFIX = /^(?:[\w-]+\/)*test_(?=\w+\.(?:py|rb)$)/;
const PYTHON_VERSIONS = ["", "2", "2.7", "3", ...Array.from({ length: 10 }, (_, index) => `3.${index + 6}`)];

export function formatVersionedNames(name: string): string {
  return PYTHON_VERSIONS.map((version) => `${name}${version}`).join(" ");
}

/** The first operand is a script file, and the rest are its arguments. */
export function inspectScriptOperand(call: ProgramCall): void {
  const [script] = call.operands;
  if (!script || matchesKnownArgument(script, /^-$|^\/(?:dev|proc)\//)) {
    call.requireRule("it runs code from its input", "exact");
    return;
  }
  if (matchesKnownArgument(script, /^https?:\/\//)) call.urls.push(script);
  else call.files.push({ access: "read", path: script });
  checkPathTraversal(call, script);
  suggestOperandPrefix(call, TEST_FILE_PREFIX);
}

interface InterpreterOptions {
  flags: FlagTable;
  /** Flags whose value is code, or that make the interpreter read code from standard input. */
  inlineCodeFlags: string[];
  /** A flag that only checks the script's syntax, if no other flag is passed. */
  syntaxCheckFlag?: string;
  /** Inspects an invocation that has no script operand. Returns whether `call` is such an invocation. */
  inspectNonScriptForm?: (call: ProgramCall) => boolean;
}

function createInterpreterEntry({
  flags,
  inlineCodeFlags,
  syntaxCheckFlag,
  inspectNonScriptForm,
}: InterpreterOptions): CommandEntry {
  return {
    reason: "it runs a script",
    flags,
    flagsEndAfter: 1,
    inspect(call) {
      reportLineLoopFiles(call, inlineCodeFlags);
      if (call.hasFlag(...inlineCodeFlags)) call.requireRule(INLINE_CODE_REASON, "exact");
      else if (!inspectNonScriptForm?.(call)) inspectScriptOperand(call);
      const isSyntaxCheck =
        syntaxCheckFlag !== undefined && call.hasFlag(syntaxCheckFlag) && call.hasOnlyFlags(syntaxCheckFlag);
      if (isSyntaxCheck && call.operands.length === 1) call.setCategory("readOnly");
    },
  };
}

/** With `-n` or `-p`, perl and ruby read the files after the code, and with `-i` they rewrite them. */
function reportLineLoopFiles(call: ProgramCall, inlineCodeFlags: string[]): void {
  if (call.name !== "perl" && call.name !== "ruby") return;
  if (!call.hasFlag("-n", "-p", "-a", "-i")) return;
  for (const path of call.operands.slice(call.hasFlag(...inlineCodeFlags) ? 0 : 1)) {
    call.files.push({ access: "read", path });
    if (call.hasFlag("-i")) call.files.push({ access: "write", path });
  }
}

function inspectPythonModule(call: ProgramCall): boolean {
  if (!call.innerCommand) return false;
  inspectRunner(call);
  if (matchesKnownArgument(call.innerCommand.words[0], CODE_RUNNING_MODULE)) call.suggestion = "exact";
  return true;
}

function inspectNodeTask(call: ProgramCall): boolean {
  const inlineModule = call
    .getFlagValues("--import", "--loader", "--test-reporter")
    .find((name) => !matchesKnownArgument(name, /^(?!\s*data:)/i));
  if (inlineModule) call.addRisk("runsCode", "it loads a module that may be inline code", inlineModule);
  addPackageScript(call, call.getLastFlagValue("--run"), call.operands);
  const [flag] = call.getFlags("--run", "--test");
  if (flag) suggestPrefixThrough(call, flag.end - 1);
  return flag !== undefined;
}

const NODE: InterpreterOptions = {
  flags: {
    harmless: `-e|--eval= -p|--print=* -pe= -i|--interactive -c|--check --run= --test --test-name-pattern= --test-reporter=
      --watch --input-type= --no-warnings --enable-source-maps --max-old-space-size=? --trace-warnings --expose-gc
      --experimental-strip-types --experimental-vm-modules -C|--conditions= --tsconfig= -r|--require= --import=
      --loader|--experimental-loader=`,
    list: "--env-file= --env-file-if-exists=",
  },
  inlineCodeFlags: ["-e", "-p", "-pe", "-i"],
  inspectNonScriptForm: inspectNodeTask,
};

export const INTERPRETERS: ProgramEntry[] = [
  {
    ...createInterpreterEntry({
      flags: { harmless: "-c= -i -b -B -d -E -I -O -P -q -s -S -u -v -W= -x -X=", command: "-m=" },
      inlineCodeFlags: ["-c", "-i"],
      inspectNonScriptForm: inspectPythonModule,
    }),
    names: `${formatVersionedNames("python")} pypy pypy3`,
    infoFlags: "--version -V -VV --help -h",
    examples: {
      approved: ["python3 --version"],
      asks: ["python3 a.py", "python3 -c 1", "python3 -m json.tool a.json", "python3 -m cat a.txt", "python3 -v"],
    },
  },
  {
    // The nested command of `python -m json.tool`.
    names: "json.tool",
    reason: "Python may load a project module with the same name",
    flags: { harmless: "--indent= --no-indent --tab --compact --sort-keys --no-ensure-ascii --json-lines" },
    operands: "read output",
    examples: { asks: ["json.tool a.json"] },
  },
  {
    ...createInterpreterEntry({ ...NODE, syntaxCheckFlag: "--check" }),
    names: "node nodejs",
    note: "Only `--check` on one file, with no other flag.",
    infoFlags: "--version -v --help -h",
    examples: {
      approved: ["node --version", "node --check a.js"],
      asks: ["node a.js", "node -e 1", "node --check -r ./a.js b.js", "node a.js --check", "node --run build"],
    },
  },
  {
    ...createInterpreterEntry({
      ...NODE,
      inspectNonScriptForm(call) {
        if (!matchesKnownArgument(call.operands[0], /^watch$/)) return inspectNodeTask(call);
        suggestPrefixThrough(
          call,
          matchesKnownArgument(call.operands[1], /^[^-]/) ? call.parsed.operandWordIndexes[1] : undefined,
        );
        return true;
      },
    }),
    names: "tsx ts-node vite-node",
    examples: { asks: ["tsx a.ts", "tsx -e 1"] },
  },
  {
    ...createInterpreterEntry({
      flags: { harmless: "-e= -E= -n -p -a -l -w -W -c -s -t -T -i=? -F=? -I= -M=? -m=? -C=? -0 -1 -2 -3 -4 -5 -6 -7" },
      inlineCodeFlags: ["-e", "-E"],
    }),
    names: "perl",
    style: "getopt",
    infoFlags: "--version -v",
    examples: { approved: ["perl -v"], asks: ["perl -c a.pl", "perl -ne print a.txt", "perl -pi -e s/a/b/ a.txt"] },
  },
  {
    ...createInterpreterEntry({
      flags: { harmless: "-e= -n -p -a -l -w -W=? -c -i=? -F=? -I= -r= -E=", directory: "-C=" },
      inlineCodeFlags: ["-e"],
    }),
    names: "ruby",
    style: "getopt",
    infoFlags: "--version -v",
    examples: { approved: ["ruby -v"], asks: ["ruby a.rb", "ruby -c a.rb", "ruby -e 1"] },
  },
  {
    ...createInterpreterEntry({
      flags: { harmless: "-r= -B= -R= -E= -a -l -n -d= -c= -S= -t= -f" },
      inlineCodeFlags: ["-r", "-B", "-R", "-E", "-a"],
      syntaxCheckFlag: "-l",
      inspectNonScriptForm(call) {
        // The Laravel and Symfony consoles run every task, including a REPL, so the rule includes the task name.
        if (!matchesKnownArgument(call.operands[0], /^(?:artisan|bin\/console)$/)) return false;
        suggestPrefixThrough(
          call,
          matchesKnownArgument(call.operands[1], /^(?!tinker$)\w/) ? call.parsed.operandWordIndexes[1] : undefined,
        );
        return true;
      },
    }),
    names: "php",
    note: "Only `-l` on one file, with no other flag.",
    infoFlags: "--version -v -m",
    examples: { approved: ["php -v", "php -l a.php"], asks: ["php a.php", "php -r 1", "php -l -d a=b a.php"] },
  },
  {
    ...createInterpreterEntry({ flags: { harmless: "-e= -i -l=" }, inlineCodeFlags: ["-e", "-i"] }),
    names: "lua luajit Rscript",
    infoFlags: "--version",
    examples: { asks: ["lua a.lua"] },
  },
  {
    ...createInterpreterEntry({
      flags: { harmless: "-e|--eval= -E|--print= -i --project=? -r= -S" },
      inlineCodeFlags: ["-e", "-E", "-i", "-S"],
    }),
    names: "julia elixir groovy racket guile tclsh",
    examples: { asks: ["julia a.jl", "elixir -e 1"] },
  },
  {
    names: "R",
    reason: INLINE_CODE_REASON,
    infoFlags: "--version",
    suggestion: "exact",
    examples: { approved: ["R --version"], asks: ["R -e 1"] },
  },
  {
    // gdb starts other programs even for `--version`.
    names: "gdb lldb",
    reason: INLINE_CODE_REASON,
    suggestion: "exact",
    examples: { asks: ["gdb a.out", "gdb --version"] },
  },
  {
    names: "osascript irb ipython jshell iex erl ghci expect",
    reason: INLINE_CODE_REASON,
    suggestion: "exact",
    examples: { asks: ["osascript -e 1"] },
  },
  {
    names: "java",
    reason: "it runs a Java program",
    style: "singleDash",
    infoFlags: "-version --version",
    flags: { harmless: "-cp|-classpath|--class-path= -p|--module-path= -jar -m|--module -ea" },
    flagsEndAfter: 1,
    inspect: suggestFirstOperand,
    examples: { approved: ["java -version"], asks: ["java -jar a.jar"] },
  },
];
